"""The linear `readings` component. Candidates come from the dictionary, or from the readings of a word's parts."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice, pairwise
from typing import ClassVar

from kugiri.ml.linear.model import LinearModel
from kugiri.pipeline.batch import DocBatch
from kugiri.pipeline.form_selection.dictionary import MAX_FIELD_LENGTH, DictionaryEntry, FormDictionary
from kugiri.pipeline.form_selection.model import CORPUS_KIND, FormSelector, FormSelectorConfig
from kugiri.pipeline.readings import japanese_rules

# The stored kinds of the entries that give a character's reading inside a word, inside a name, and at a word's end.
WORD_INTERNAL_KIND = "bound"
NAME_INTERNAL_KIND = "name"
WORD_FINAL_KIND = "final"
BOUND_KINDS = (WORD_INTERNAL_KIND, NAME_INTERNAL_KIND, WORD_FINAL_KIND)
# The longest part of an unknown word that is looked up, in characters.
MAX_PART_LENGTH = 4
PART_CACHE_SIZE = 1 << 13
# The number of readings from which the script is detected.
SCRIPT_SAMPLE_SIZE = 2000


def detect_script(readings: Iterable[str]) -> str | None:
    """Return "katakana" or "pinyin" if most letters of `readings` are in that script, and otherwise None."""
    letters = list(filter(str.isalpha, "".join(islice(readings, SCRIPT_SAMPLE_SIZE))))
    for script, first_letter, last_letter in (("katakana", "ァ", "ー"), ("pinyin", "A", "ǜ")):
        if 2 * sum(first_letter <= letter <= last_letter for letter in letters) > len(letters):
            return script
    return None


class ReadingPredictor(FormSelector):
    """`config["script"]` is "katakana", "pinyin" (with a space between syllables), or None for any other."""

    name: ClassVar[str] = "readings"
    provides: ClassVar[tuple[str, ...]] = ("reading",)

    def __init__(self, config: FormSelectorConfig, dictionary: FormDictionary, model: LinearModel) -> None:
        super().__init__(config, dictionary, model)
        self.script = config.get("script")
        self._get_part_entries = lru_cache(PART_CACHE_SIZE)(dictionary.get_entries)

    def generate_entries(self, word: str, key: str) -> list[DictionaryEntry]:
        # The kinds "rule", "letters" and "same" are hashed as features.
        if reading := self._read_by_rule(key):
            return [DictionaryEntry(reading, "rule", 0)]
        entries = [entry for entry in self.dictionary.get_entries(key) if entry.kind not in BOUND_KINDS]
        if any(entry.kind != CORPUS_KIND for entry in entries):
            return entries
        if self.script == "katakana" and (letter_names := japanese_rules.read_acronym(key)):
            return [*entries, DictionaryEntry(letter_names, "letters", 0), DictionaryEntry(word, "same", 0)]
        if key.isascii() or len(key) > MAX_FIELD_LENGTH:
            return [*entries, DictionaryEntry(word, "same", 0)]
        for kind in (WORD_INTERNAL_KIND, NAME_INTERNAL_KIND):
            guess = self.guess_reading(key, kind)
            entries.append(DictionaryEntry(word if guess == key else guess, kind, 0))
        return entries

    def needs_entries(self, key: str, entries: list[DictionaryEntry]) -> bool:
        return not self._read_by_rule(key)

    def describe_change(self, key: str, value: str) -> str:
        """The first and last kana of a Japanese reading show sequential voicing and gemination."""
        return f"{value[0] in japanese_rules.VOICED_KANA} {value[-1] == 'ッ'} {key == value}"

    def apply_rules(self, batch: DocBatch, values: list[str]) -> list[str]:
        if self.script != "katakana":
            return values
        readings = []
        for doc, (start, end) in zip(batch.docs, pairwise(batch.doc_starts), strict=True):
            doc_readings = values[start:end]
            japanese_rules.apply_counter_rules(doc, doc_readings)
            readings += doc_readings
        return readings

    def guess_reading(self, key: str, kind: str) -> str:
        """Join the readings of the longest known parts of `key`, preferring entries of `kind`.

        A part without a reading is copied.
        """
        parts = []
        unread_text = ""
        for text, reading in self._split_into_parts(key, kind):
            if reading is None:
                unread_text += text
            else:
                parts += [unread_text, reading]
                unread_text = ""
        parts = [part for part in (*parts, unread_text) if part]
        if self.script == "katakana":
            return japanese_rules.join_part_readings(parts)
        return (" " if self.script == "pinyin" else "").join(parts)

    def _read_by_rule(self, text: str) -> str | None:
        return japanese_rules.read_kana_or_number(text) if self.script == "katakana" else None

    def _split_into_parts(self, key: str, kind: str) -> Iterator[tuple[str, str | None]]:
        """Yield each greedy longest match in the dictionary with its reading, or one character with None."""
        start = 0
        while start < len(key):
            text, reading = key[start], None
            if not text.isascii() and not self._read_by_rule(text):
                text, reading = self._match_longest_part(key, start, kind)
            yield text, reading
            start += len(text)

    def _match_longest_part(self, key: str, start: int, kind: str) -> tuple[str, str | None]:
        for end in range(min(start + MAX_PART_LENGTH, len(key)), start, -1):
            if entries := self._get_part_entries(key[start:end]):
                preferred_kinds = [kind, WORD_INTERNAL_KIND, NAME_INTERNAL_KIND]
                if 0 < start == len(key) - 1:
                    preferred_kinds.insert(0, WORD_FINAL_KIND)
                readings_by_kind = {entry.kind: entry.value for entry in entries}
                return key[start:end], next(filter(None, map(readings_by_kind.get, preferred_kinds)), entries[0].value)
        return key[start], None
