"""The lexeme table: the context-independent features of each known word, keyed by the word's hash."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from kugiri.errors import KugiriError
from kugiri.pipeline.features.feature_names import (
    FULL_STOP_FLAG,
    IGNORED_FLAG,
    LEXEME_FEATURE_NAMES,
    MAX_PROBE_DISTANCE,
    TOKEN_FEATURE_NAMES,
)
from kugiri.pipeline.features.token_features import TokenFeatureExtractor, TokenFeatureMatrix
from kugiri.serialization.model_file import ModelFile
from kugiri.text.lexicon import Entry, Lexicon
from kugiri.util.hashing import hash_string

LOAD_FACTOR = 0.8
EMPTY_SLOT_HASH = 0xFFFFFFFF
# A lexicon entry's tag is ignored if the word's most frequent entry is more than this many times as frequent.
MAX_FREQUENCY_RATIO = 12
# The most tags in a word's lexicon tag set.
MAX_LEXICON_TAGS = 3


def get_feature_column(features: TokenFeatureMatrix, name: str) -> NDArray[np.uint32]:
    """Return every token's value of the feature `name`, which is one of `TOKEN_FEATURE_NAMES`."""
    return np.frombuffer(features.to_bytes(), np.uint32)[TOKEN_FEATURE_NAMES.index(name) :: len(TOKEN_FEATURE_NAMES)]


@dataclass(frozen=True)
class LexemeTable:
    """An immutable hash table with linear probing, whose slots are sorted by hash.

    A word's home slot is `hash * (len(slots) - MAX_PROBE_DISTANCE) >> 32`.
    """

    characters: NDArray[np.uint32]  # [65536]: the normalized form, class and flags of each character
    slots: NDArray[np.uint32]  # [slot_count, 2]: a word's hash or EMPTY_SLOT_HASH, and an index of `feature_rows`
    feature_rows: NDArray[np.uint32]  # [row_count, len(LEXEME_FEATURE_NAMES)]; row 0, for unknown words, is zero

    @classmethod
    def from_arrays(cls, file: ModelFile) -> "LexemeTable":
        characters = np.frombuffer(file.get_buffer("traits.characters"), np.uint32)
        slots = np.frombuffer(file.get_buffer("traits.slots"), np.uint32)
        feature_rows = np.frombuffer(file.get_buffer("traits.kinds"), np.uint32)
        return cls(characters, slots.reshape(-1, 2), feature_rows.reshape(-1, len(LEXEME_FEATURE_NAMES)))

    def to_arrays(self) -> dict[str, object]:
        return {"traits.characters": self.characters, "traits.slots": self.slots, "traits.kinds": self.feature_rows}

    @classmethod
    def create_empty(cls, variants: Mapping[str, str]) -> "LexemeTable":
        """Return a table without words. `variants` maps characters to the characters that they normalize to."""
        from kugiri.text import characters

        normalized = characters.build_normalization_table(variants)[:0x10000]
        lowercase = np.array([ord(chr(point).lower()[0]) & 0xFFFF for point in normalized.tolist()], np.uint32)
        table = (lowercase | characters.get_char_classes()[normalized] << 16).astype(np.uint32)
        table[[unicodedata.category(chr(point)) == "Mn" for point in range(0x10000)]] = IGNORED_FLAG
        # A voicing mark's low bits are added to the preceding kana: the voiced kana is 1 after the unvoiced one, and
        # the semi-voiced kana is 2 after it.
        table[[0x3099, 0xFF9E]] = IGNORED_FLAG + 1
        table[[0x309A, 0xFF9F]] = IGNORED_FLAG + 2
        table[characters.to_code_points("。｡")] |= FULL_STOP_FLAG
        return cls(table, create_empty_slots(1), np.zeros((1, len(LEXEME_FEATURE_NAMES)), np.uint32))

    def create_extractor(self) -> TokenFeatureExtractor:
        return TokenFeatureExtractor(self.characters.data, self.slots.data, self.feature_rows.data)

    def hash_words(self, words: Sequence[str]) -> NDArray[np.uint32]:
        offsets = np.cumsum([0, *map(len, words)], dtype=np.intp)
        token_offsets = np.stack([offsets[:-1], offsets[1:]], axis=1)
        features = self.create_extractor().extract_features("".join(words), token_offsets.tobytes())
        return get_feature_column(features, "word")

    def with_feature(self, name: str, word_hashes: NDArray[np.uint32], values: Iterable[int]) -> "LexemeTable":
        """Return a table in which each of `word_hashes` has its value of the feature `name`.

        A word that already has a value keeps it, because weights have been trained on that value.
        """
        occupied = self.slots[self.slots[:, 1] > 0]
        hashes = np.sort(np.append(occupied[:, 0], word_hashes), kind="stable")  # fast on the sorted first part
        hashes = hashes[np.diff(hashes.astype(np.int64), prepend=-1) > 0]
        old_rows = np.zeros(len(hashes), np.uint64)
        old_rows[np.searchsorted(hashes, occupied[:, 0])] = occupied[:, 1]
        new_values = np.zeros(len(hashes), np.uint64)
        new_values[np.searchsorted(hashes, word_hashes)] = np.fromiter(values, np.uint64, len(word_hashes))
        column = LEXEME_FEATURE_NAMES.index(name)
        old_values = self.feature_rows[old_rows, column]

        # Each distinct (old row, value) pair, packed into 64 bits, becomes one new row.
        pairs = old_rows << 32 | np.where(old_values, old_values, new_values)
        distinct_pairs, new_rows = np.unique(np.append(np.uint64(0), pairs), return_inverse=True)
        feature_rows = self.feature_rows[distinct_pairs >> 32]
        feature_rows[:, column] = distinct_pairs & 0xFFFFFFFF
        return replace(self, slots=build_slots(hashes, new_rows[1:]), feature_rows=feature_rows)

    def with_lexicons(self, lexicons: Sequence[Lexicon]) -> "LexemeTable":
        """Return a table with the lexicon tag, lexicon tag set and coarse tag set of each word of `lexicons`."""
        entries_by_hash: dict[int, dict[int, list[Entry]]] = defaultdict(dict)
        for lexicon_index, lexicon in enumerate(lexicons):
            for word, word_hash in zip(lexicon, self.hash_words(list(lexicon)).tolist(), strict=True):
                entries_by_hash[word_hash].setdefault(lexicon_index, []).extend(lexicon.get_homographs(word))
        if not entries_by_hash:
            return self
        hashes = np.fromiter(entries_by_hash, np.uint32)
        columns = zip(*map(compute_lexicon_features, entries_by_hash.values()), strict=True)
        table = self
        for name, values in zip(("listed", "senses", "coarse"), columns, strict=True):
            table = table.with_feature(name, hashes, map(hash_string, values))
        return table


def create_empty_slots(bucket_count: int) -> NDArray[np.uint32]:
    return np.full((bucket_count + MAX_PROBE_DISTANCE, 2), (EMPTY_SLOT_HASH, 0), np.uint32)


def build_slots(sorted_hashes: NDArray[np.uint32], row_indices: NDArray[np.intp]) -> NDArray[np.uint32]:
    """Put each hash in its home slot or, if that is taken, in the next free slot."""
    bucket_count = int(len(sorted_hashes) / LOAD_FACTOR) + 1
    ranks = np.arange(len(sorted_hashes))
    home_slots = (sorted_hashes.astype(np.uint64) * np.uint64(bucket_count) >> 32).astype(np.intp)
    slot_indices = np.maximum.accumulate(home_slots - ranks) + ranks
    probe_distance = (slot_indices - home_slots).max(initial=0)
    if probe_distance >= MAX_PROBE_DISTANCE - 1:
        raise KugiriError(
            f"too many words have nearly the same hash: the probe distance is {probe_distance},"
            f" and the limit is {MAX_PROBE_DISTANCE - 2}"
        )
    slots = create_empty_slots(bucket_count)
    slots[slot_indices] = np.stack([sorted_hashes, row_indices], axis=1)
    return slots


def compute_lexicon_features(entries_by_lexicon: Mapping[int, list[Entry]]) -> tuple[str, str, str]:
    """Return one word's lexicon tag, lexicon tag set and coarse tag set."""
    tags: list[str] = []
    for entries in entries_by_lexicon.values():
        min_frequency = max(entry.frequency or 0 for entry in entries) / MAX_FREQUENCY_RATIO
        tags.extend(entry.pos for entry in entries if entry.pos and (entry.frequency or 0) >= min_frequency)
    tags = list(dict.fromkeys(tags))[:MAX_LEXICON_TAGS] or ["-"]
    coarse_tags = sorted({tag.partition("-")[0] + tag.rpartition("-")[2] for tag in tags})
    return tags[0], " ".join([*map(str, entries_by_lexicon), *sorted(tags)]), " ".join(coarse_tags)
