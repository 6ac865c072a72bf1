"""The candidate words for a phonetic key, from the language model, the user dictionary and the analyzer's dictionary.

All weights are log10, and are added to the language model's score.
"""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kugiri.analyzer import Analyzer
from kugiri.lm.builder.corpus_reader import strip_label
from kugiri.lm.constants import SPECIAL_TOKENS, UNKNOWN
from kugiri.lm.conversion.beam_search import CandidateList
from kugiri.lm.conversion.phonetic_input import ANY_TONE, HIRAGANA, KANA, NEUTRAL_TONE, build_literal_key
from kugiri.lm.conversion.pronunciation_lexicon import Pronunciation, PronunciationLexicon
from kugiri.lm.model import LanguageModel
from kugiri.lm.validation import LABELED_UNITS
from kugiri.pipeline.segmenter.lexicon_lookup import ModelLexicon
from kugiri.text.constants import MAX_USER_WORD_LENGTH
from kugiri.text.kana import to_katakana

# The weight of an out-of-vocabulary (OOV) word in a word model is the sum of the next five terms.
OOV_WEIGHT = -6.2
# Times the word's frequency band in the analyzer's lexicon.
OOV_BAND_WEIGHT = 0.28
# Times the mean log10 frequency of the word's characters in the vocabulary.
OOV_CHARACTER_WEIGHT = 0.5
# Times log10(REFERENCE_VOCABULARY_SIZE / vocabulary size), since a smaller vocabulary has more OOV words.
OOV_VOCABULARY_WEIGHT = 0.7
# In Chinese, if a second model of characters also scores the word's spelling.
OOV_CHARACTER_MODEL_BONUS = 1.5
REFERENCE_VOCABULARY_SIZE = 50_000
# Smaller vocabularies are treated as having this size.
MIN_VOCABULARY_SIZE = 1000
# The frequency band of a single character.
SINGLE_CHARACTER_BAND = 3
# The total pseudo-count of the character prior, which follows Zipf's law over the analyzer's character ranks.
CHARACTER_PRIOR_COUNT = 20_000
# The factor on the prior of a traditional character in a simplified vocabulary, and vice versa.
MINORITY_SCRIPT_FACTOR = 0.001

USER_WORD_WEIGHT = -3.5
# Input that is copied unconverted, and the extra weight if it is hiragana.
VERBATIM_WEIGHT = -7.0
VERBATIM_HIRAGANA_WEIGHT = -2
# An unlisted katakana word: once, and for each kana.
LOANWORD_WEIGHT = -4.0
LOANWORD_KANA_WEIGHT = -1.7

# If the main model is a character model, it scores every spelling itself, and these weights apply instead.
# A dictionary word: once, and for each frequency band.
SPELLED_WORD_WEIGHT = -0.3
SPELLED_WORD_BAND_WEIGHT = 0.15
# For each character of a user word.
SPELLED_USER_WORD_BONUS = 2
OOV_CHARACTER_SCORE = -7.0

TONE_MISMATCH_WEIGHT = -4.0
NEUTRAL_TONE_MISMATCH_WEIGHT = -0.7
# Their tone depends on the next syllable, so they match any tone.
TONE_SANDHI_CHARACTERS = frozenset("一不")

MAX_CANDIDATES_PER_KEY = 30
# The sizes of the LRU caches, in entries.
KEY_CACHE_SIZE = 1 << 17
FALLBACK_CACHE_SIZE = 1 << 14


class Candidate(NamedTuple):
    """A way to write a span of the input. `CandidateList` reads the first three fields by position.

    Attributes:
        text: The surface form.
        ids: Its word ids in the main model, and in the character model if there is one.
        weight: Its log10 weight.
        token: The text in the main model's token type, such as word/TAG. An OOV word has the label "?".
    """

    text: str
    ids: tuple[tuple[int, ...], ...]
    weight: float
    token: str


class KeyLookup(NamedTuple):
    candidates: CandidateList | None
    is_prefix: bool  # Whether a longer key begins with this one.


def score_tones(text: str, typed_tones: str, expected_tones: str) -> float:
    """Return the total weight of the mismatches between `typed_tones` and the `expected_tones` of `text`."""
    weight = 0.0
    for index, (typed, expected) in enumerate(zip(typed_tones, expected_tones, strict=False)):
        if typed == expected or ANY_TONE in (typed, expected) or text[index : index + 1] in TONE_SANDHI_CHARACTERS:
            continue
        weight += NEUTRAL_TONE_MISMATCH_WEIGHT if NEUTRAL_TONE in (typed, expected) else TONE_MISMATCH_WEIGHT
    return weight


class CandidateGenerator:
    """Generates the candidates of lattice edges for `lm` and the optional `character_lm`, with the readings of `nlp`.

    Attributes:
        look_up_key: Takes a key and its typed tones, and returns a `KeyLookup`. Cached.
        get_loanword: Takes hiragana, and returns it as one katakana candidate. Cached.
        get_verbatim: Takes input text, and returns it as one unconverted candidate. Cached.
    """

    def __init__(self, lm: LanguageModel, nlp: Analyzer, character_lm: LanguageModel | None) -> None:
        self.lm = lm
        self.character_lm = character_lm
        self.pronunciations = PronunciationLexicon(nlp)
        self.parser = self.pronunciations.parser
        self.lexicon = ModelLexicon(nlp.segmenter_model)
        self.tokens = lm.words
        self.surfaces = [strip_label(token, lm.unit) for token in self.tokens]
        self.unigram_scores: list[float] = lm.score_ngrams(
            np.arange(len(self.tokens), dtype=np.uint32)[:, None]
        ).tolist()

        self.vocabulary_index: dict[str, list[tuple[int, Pronunciation]]] = defaultdict(list)
        for word_id in range(len(SPECIAL_TOKENS), len(self.tokens)):
            for pronunciation in self._get_token_pronunciations(word_id):
                self.vocabulary_index[pronunciation.key].append((word_id, pronunciation))
        self.user_word_index: dict[str, list[str]] = defaultdict(list)
        for word in self.pronunciations.user_readings:
            for pronunciation in self.pronunciations.get_pronunciations(word):
                self.user_word_index[pronunciation.key].append(word)
        self.homophone_index = self.pronunciations.build_homophone_index(self.lexicon)
        self.sorted_keys = sorted([*self.vocabulary_index, *self.user_word_index, *self.homophone_index])

        self.character_counts = Counter("".join(self.surfaces[len(SPECIAL_TOKENS) :]))
        self.character_total = self.character_counts.total() + CHARACTER_PRIOR_COUNT
        traditional = set(self.lexicon.variants)
        simplified = set(self.lexicon.variants.values()) - traditional
        self.minority_script = min(
            traditional, simplified, key=lambda script: sum(self.character_counts[char] for char in script)
        )
        size_ratio = REFERENCE_VOCABULARY_SIZE / max(len(self.tokens), MIN_VOCABULARY_SIZE)
        self.oov_weight = OOV_WEIGHT + OOV_VOCABULARY_WEIGHT * math.log10(size_ratio)
        if character_lm is not None and self.parser.script != KANA:
            self.oov_weight += OOV_CHARACTER_MODEL_BONUS

        self.look_up_key = lru_cache(KEY_CACHE_SIZE)(self._look_up_key)
        self.get_loanword = lru_cache(FALLBACK_CACHE_SIZE)(self._build_loanword)
        self.get_verbatim = lru_cache(FALLBACK_CACHE_SIZE)(self._build_verbatim)

    def _get_token_pronunciations(self, word_id: int) -> list[Pronunciation]:
        """Return the pronunciations of a vocabulary word. It also matches its own spelling."""
        surface = self.surfaces[word_id]
        if len(surface) > MAX_USER_WORD_LENGTH:
            return []
        if self.lm.unit == "reading":
            reading = self.tokens[word_id][len(surface) + 1 :].replace("_", " ").strip()
            parses = self.parser.parse_user_reading(reading or surface)
            pronunciations = [Pronunciation(key, tones, 0) for key, tones in parses]
        else:
            pronunciations = self.pronunciations.get_pronunciations(surface)
        variants = self.pronunciations.generate_variants(surface, pronunciations[0])
        return [*pronunciations, *variants, Pronunciation(build_literal_key(surface), "", 0)]

    def _build_oov_candidate(
        self, text: str, weight: float, word_model_weight: float, character_model_weight: float
    ) -> Candidate:
        """Add the weight for the main model's token type to `weight`, and cancel the unigram score of <unk>."""
        unknown_score = self.unigram_scores[UNKNOWN]
        if self.lm.unit != "character":
            token = f"{text}/?" if self.lm.unit in LABELED_UNITS else text
            return Candidate(text, ((UNKNOWN,),), weight + word_model_weight - unknown_score, token)
        ids = tuple(map(self.lm.vocabulary.get_id, text[:MAX_USER_WORD_LENGTH]))
        weight += character_model_weight + ids.count(UNKNOWN) * (OOV_CHARACTER_SCORE - unknown_score)
        return Candidate(text, (ids,), weight, text)

    def _pack_candidates(self, candidates: list[Candidate]) -> CandidateList:
        """Add the ids in the character model, if there is one, and pack `candidates` for the beam search."""
        if self.character_lm is None:
            return CandidateList(candidates)
        extended = []
        for candidate in candidates:
            character_ids = tuple(map(self.character_lm.vocabulary.get_id, candidate.text[:MAX_USER_WORD_LENGTH]))
            extended.append(candidate._replace(ids=(*candidate.ids, character_ids)))
        return CandidateList(extended)

    def _score_character(self, char: str) -> float:
        """Return the smoothed log10 frequency of `char` in the vocabulary."""
        # A Zipf-Mandelbrot distribution with offset 100. Dividing by 5 approximately normalizes it.
        prior = CHARACTER_PRIOR_COUNT / 5 / (self.lexicon.get_character_rank(char) + 100)
        if char in self.minority_script:
            prior *= MINORITY_SCRIPT_FACTOR
        return math.log10((self.character_counts[char] + prior) / self.character_total)

    def _build_dictionary_candidate(self, word: str, weight: float) -> Candidate:
        if word in self.pronunciations.user_readings:
            return self._build_oov_candidate(word, weight, USER_WORD_WEIGHT, SPELLED_USER_WORD_BONUS * len(word))
        spelling_weight = OOV_CHARACTER_WEIGHT * sum(map(self._score_character, word)) / len(word)
        if len(word) > 1:
            band = self.lexicon.lookup(word).frequency_band or 0
            character_model_weight = SPELLED_WORD_WEIGHT + SPELLED_WORD_BAND_WEIGHT * band
        else:
            band = SINGLE_CHARACTER_BAND
            character_model_weight = spelling_weight
        word_model_weight = self.oov_weight + OOV_BAND_WEIGHT * band + spelling_weight
        return self._build_oov_candidate(word, weight, word_model_weight, character_model_weight)

    def _build_loanword(self, kana: str) -> CandidateList:
        word_model_weight = LOANWORD_WEIGHT + LOANWORD_KANA_WEIGHT * len(kana)
        candidate = self._build_oov_candidate(to_katakana(kana), 0, word_model_weight, LOANWORD_WEIGHT / 2)
        return self._pack_candidates([candidate])

    def _build_verbatim(self, text: str) -> CandidateList:
        word_model_weight = VERBATIM_WEIGHT + (VERBATIM_HIRAGANA_WEIGHT if HIRAGANA.match(text) else 0)
        character_model_weight = VERBATIM_WEIGHT / 2 if text.isascii() else 0
        return self._pack_candidates([self._build_oov_candidate(text, 0, word_model_weight, character_model_weight)])

    def _generate_candidates(self, key: str, tones: str, kana_words: list[str]) -> Iterator[Candidate]:
        in_vocabulary = set()
        for word_id, pronunciation in self.vocabulary_index.get(key, ()):
            surface = self.surfaces[word_id]
            in_vocabulary.add(surface)
            weight = pronunciation.weight + score_tones(surface, tones, pronunciation.tones)
            yield Candidate(surface, ((word_id,),), weight, self.tokens[word_id])
        homophones = self.homophone_index.get(key, "").split("\t")[1:]
        for word in dict.fromkeys([*self.user_word_index.get(key, ()), *homophones, *kana_words]):
            if word in in_vocabulary:
                continue
            for pronunciation in self.pronunciations.get_pronunciations(word):
                if pronunciation.key == key:
                    weight = pronunciation.weight + score_tones(word, tones, pronunciation.tones)
                    yield self._build_dictionary_candidate(word, weight)

    def _look_up_key(self, key: str, tones: str) -> KeyLookup:
        next_index = bisect_right(self.sorted_keys, key)
        is_prefix = next_index < len(self.sorted_keys) and self.sorted_keys[next_index].startswith(key)
        kana_words = []
        if self.parser.script == KANA and HIRAGANA.match(key):
            # The dictionary of readings omits words that are all kana, but the segmenter's lexicon has them.
            hiragana = key.replace(" ", "")
            for word in (hiragana, to_katakana(hiragana)):
                match = self.lexicon.lookup(word)
                is_prefix = is_prefix or match.is_prefix
                if match.frequency_band is not None:
                    kana_words.append(word)
        best_by_token: dict[str, Candidate] = {}
        candidates = self._generate_candidates(key, tones, kana_words)
        for candidate in sorted(candidates, key=self._estimate_score, reverse=True):
            best_by_token.setdefault(candidate.token, candidate)
        if not best_by_token:
            return KeyLookup(None, is_prefix)
        return KeyLookup(self._pack_candidates(list(best_by_token.values())[:MAX_CANDIDATES_PER_KEY]), is_prefix)

    def _estimate_score(self, candidate: Candidate) -> float:
        """Return a context-free score for pruning: the weight plus the mean unigram score."""
        ids = candidate.ids[0]
        return candidate.weight + sum(self.unigram_scores[word_id] for word_id in ids) / len(ids)
