"""Pronunciations and homophones, from an analyzer's dictionary of readings."""

import math
import re
import zlib
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from kugiri.analyzer import Analyzer
from kugiri.errors import KugiriError
from kugiri.lm.conversion.phonetic_input import KANA, PINYIN, PhoneticInputParser, build_literal_key, split_tone
from kugiri.pipeline.form_selection.dictionary import DecompressedFormDictionary, normalize_key
from kugiri.pipeline.form_selection.model import CORPUS_KIND
from kugiri.pipeline.readings.japanese_rules import GEMINATED_ENDINGS
from kugiri.pipeline.readings.model import WORD_INTERNAL_KIND, ReadingPredictor
from kugiri.pipeline.segmenter.lexicon_lookup import ModelLexicon
from kugiri.serialization.model_file import DESERIALIZATION_ERRORS
from kugiri.text.normalization import HAN

# The rarity (negative log2 frequency) of a reading that only a corpus has, if the word has other readings.
CORPUS_READING_RARITY = 4
# The log10 weight of a reading that the dictionary lacks, in which one character has another of its readings.
CHARACTER_VARIANT_WEIGHT = -2.5
# The log10 weight of a number whose last mora is geminated, as in いっ for いち.
GEMINATED_WEIGHT = -1
# The log10 weight of a Latin spelling. Someone who types an English word in kana rarely means that spelling.
LATIN_WORD_WEIGHT = -3.0
LATIN_WORD = re.compile("[a-z]|[A-Z]{4}")
# A line of the dictionary has this many tab-separated fields for each entry, starting with the reading.
FIELDS_PER_ENTRY = 3
# The dictionary's placeholder for an unknown pinyin reading.
UNKNOWN_SYLLABLE = "xx"


class Pronunciation(NamedTuple):
    """A phonetic `key`, its `tones`, and the log10 of its probability given the word."""

    key: str
    tones: str
    weight: float


class PronunciationLexicon:
    """The pronunciations of words according to `nlp`, including its user dictionary."""

    def __init__(self, nlp: Analyzer) -> None:
        predictor = nlp.components.find_component(ReadingPredictor)
        if predictor is None or predictor.script not in (PINYIN, KANA):
            raise KugiriError(f"{nlp.bundled or nlp.file.name} has no readings in pinyin or kana; use zh or ja")
        try:
            self.dictionary = DecompressedFormDictionary(predictor.dictionary)
        except (*DESERIALIZATION_ERRORS, zlib.error):
            raise nlp.file.make_corruption_error("its readings cannot be read") from None
        self.predictor = ReadingPredictor(predictor.config, self.dictionary, predictor.model)
        self.script = predictor.script
        self.user_readings = {word: entry.reading for word, entry in nlp.user_words.items()}
        self.parser = PhoneticInputParser(self.script, self._collect_syllables() if self.script == PINYIN else ())
        self._get_character_pronunciations = lru_cache(None)(self.get_pronunciations)

    def _collect_syllables(self) -> set[str]:
        """Return the toneless pinyin of all single characters."""
        syllables: set[str] = set()
        for word, line in self.dictionary.lines_by_word.items():
            if len(word) == 1:
                readings = line.split("\t")[::FIELDS_PER_ENTRY]
                syllables.update(split_tone(reading)[0] for reading in readings if reading.islower())
        return {syllable for syllable in syllables if syllable.isascii() and syllable.isalpha()} - {UNKNOWN_SYLLABLE}

    def get_pronunciations(self, word: str) -> list[Pronunciation]:
        """Return every pronunciation of `word`, most likely first."""
        if user_reading := self.user_readings.get(word):
            return [Pronunciation(key, tones, 0) for key, tones in self.parser.parse_user_reading(user_reading)]
        if self.script == PINYIN and word.isascii():  # The English word "he" is not hé.
            return [Pronunciation(build_literal_key(word), "", 0)]
        normalized_word = normalize_key(word)
        entries = self.predictor.generate_entries(word, normalized_word)
        frequencies: dict[str, float] = {}
        for entry in entries:
            rarity = CORPUS_READING_RARITY if entry.kind == CORPUS_KIND and len(entries) > 1 else entry.rarity
            frequencies[entry.value] = max(frequencies.get(entry.value, 0), 0.5**rarity)
        total = sum(frequencies.values())
        if self.script == KANA and LATIN_WORD.search(normalized_word):
            total *= 10**-LATIN_WORD_WEIGHT
        return [
            Pronunciation(*self.parser.parse_reading(reading), math.log10(frequency / total))
            for reading, frequency in frequencies.items()
        ]

    def generate_variants(self, word: str, primary: Pronunciation) -> list[Pronunciation]:
        """Return variants of the `primary` pronunciation of `word` that the dictionary may lack."""
        if self.script == KANA:
            return self._generate_geminated_variants(primary) if word.isdigit() else []
        return self._generate_character_variants(word, primary)

    def _generate_geminated_variants(self, primary: Pronunciation) -> list[Pronunciation]:
        variants = []
        for ending, geminated_ending in GEMINATED_ENDINGS.items():
            ending_key, _ = self.parser.parse_reading(ending)
            if primary.key.endswith(ending_key):
                geminated_key, _ = self.parser.parse_reading(geminated_ending)
                key = primary.key.removesuffix(ending_key) + geminated_key
                variants.append(Pronunciation(key, "", GEMINATED_WEIGHT))
        return variants

    def _generate_character_variants(self, word: str, primary: Pronunciation) -> list[Pronunciation]:
        """Replace one syllable at a time with each other reading of its character."""
        syllables = primary.key.split()
        if not 1 < len(word) == len(syllables):
            return []
        variants = []
        for index, char in enumerate(word):
            for alternative in self._get_character_pronunciations(char):
                syllable = alternative.key[:-1]
                if syllable != syllables[index] and len(alternative.tones) == 1:
                    key = " ".join([*syllables[:index], syllable, *syllables[index + 1 :], ""])
                    tones = primary.tones[:index] + alternative.tones + primary.tones[index + 1 :]
                    variants.append(Pronunciation(key, tones, CHARACTER_VARIANT_WEIGHT + alternative.weight / 2))
        return variants

    def build_homophone_index(self, lexicon: ModelLexicon) -> dict[str, str]:
        """Map each key to its dictionary words, each preceded by a tab. Strings cause less GC work than lists.

        For pinyin, the words of `lexicon` are included too, with the most common reading of each character.
        """
        words_by_reading = defaultdict[str, str](str)
        for word, line in self.dictionary.lines_by_word.items():
            for reading in line.split("\t")[::FIELDS_PER_ENTRY]:
                words_by_reading[reading] += f"\t{word}"
        words_by_reading.pop("", None)
        words_by_key = defaultdict[str, str](str)
        for key, words in zip(self.parser.build_keys(words_by_reading), words_by_reading.values(), strict=True):
            words_by_key[key] += words
        if self.script == PINYIN:
            key_by_code_point = {
                ord(char): self.parser.parse_reading(self.predictor.guess_reading(char, WORD_INTERNAL_KIND))[0]
                for char in lexicon.characters
            }
            for word in lexicon.iter_words():
                if word not in self.dictionary.lines_by_word and HAN.match(word):
                    words_by_key[word.translate(key_by_code_point)] += f"\t{word}"
        return words_by_key
