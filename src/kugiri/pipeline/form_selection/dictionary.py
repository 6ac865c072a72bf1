"""The dictionary of each word's lemmas or readings, sorted by word and compressed in small blocks."""

import re
import unicodedata
import zlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kugiri.serialization.model_file import ModelFile

WORDS_PER_BLOCK = 48
MAX_ENTRIES_PER_WORD = 40
MAX_FIELD_LENGTH = 400  # in characters
# The most bytes that a block may decompress to. The limits above keep valid blocks below it.
MAX_BLOCK_BYTES = 4 * WORDS_PER_BLOCK * MAX_ENTRIES_PER_WORD * (MAX_FIELD_LENGTH + 20)
RAW_DEFLATE_WINDOW_BITS = -15
LINE_PATTERN = re.compile(r"\n([^\t\n]*)\t?([^\n]*)")
VARIATION_SELECTOR_DELETIONS = dict.fromkeys([*range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0)])


class DictionaryEntry(NamedTuple):
    """One lemma or reading of a word.

    Attributes:
        value: The lemma or reading.
        kind: Its part of speech in the lexicon, or the name of another source.
        rarity: The base-2 logarithm of how many times more frequent the word's most frequent entry is.
    """

    value: str
    kind: str
    rarity: int


def normalize_key(word: str) -> str:
    """Return the dictionary key of `word`: its NFKC form, without variation selectors."""
    return unicodedata.normalize("NFKC", word.translate(VARIATION_SELECTOR_DELETIONS) or word)


def is_storable(text: str) -> bool:
    return len(text) <= MAX_FIELD_LENGTH and "\t" not in text and "\n" not in text


class FormDictionary:
    """An immutable dictionary whose lookups each decompress one block.

    A block has one line per word: the word, and each entry's value, kind and rarity, all separated by tabs. A value
    is empty if it equals the word, and a kind is an index of `kinds`.

    Args:
        first_words: The first word of each block. That of block 0 is empty.
        kinds: The distinct kinds.
        block_offsets: The start of each block in `data`, and then the end of the last.
        data: The blocks, in UTF-16 and compressed with raw deflate.
    """

    def __init__(
        self, first_words: list[str], kinds: list[str], block_offsets: Sequence[int], data: memoryview
    ) -> None:
        if len(block_offsets) != len(first_words) + 1 or not first_words or first_words[0]:
            raise ValueError(
                f"the dictionary has {len(block_offsets)} block offsets for {len(first_words)} blocks,"
                " or its first block does not start at the empty word"
            )
        self.first_words = first_words
        self.kinds = kinds
        self.block_offsets = block_offsets
        self.data = data

    @classmethod
    def create_empty(cls) -> "FormDictionary":
        return cls([""], [], [0, 0], memoryview(b""))

    @classmethod
    def from_arrays(cls, file: ModelFile, prefix: str) -> "FormDictionary":
        index = file.get_json(f"{prefix}.index")
        block_offsets = file.get_buffer(f"{prefix}.ends").cast("I")
        data = file.get_buffer(f"{prefix}.blocks")
        return cls(index["firsts"].split("\n"), index["kinds"].split("\n"), block_offsets, data)

    def to_arrays(self, prefix: str) -> dict[str, object]:
        return {
            f"{prefix}.index": {"firsts": "\n".join(self.first_words), "kinds": "\n".join(self.kinds)},
            f"{prefix}.ends": np.array(self.block_offsets, np.uint32),
            f"{prefix}.blocks": np.frombuffer(self.data, np.uint8),
        }

    def get_entries(self, word: str) -> list[DictionaryEntry]:
        text = self._decompress_block(self._find_block(word))
        line = text.partition(f"\n{word}\t")[2].partition("\n")[0]
        return self.parse_entries(word, line) if line and is_storable(word) else []

    def parse_entries(self, word: str, line: str) -> list[DictionaryEntry]:
        """Parse the part of a line that follows `word`."""
        fields = line.split("\t")
        return [
            DictionaryEntry(value or word, self.kinds[int(kind)], int(rarity))
            for value, kind, rarity in zip(fields[::3], fields[1::3], fields[2::3], strict=False)
        ]

    def with_entries(self, new_entries: Mapping[str, Iterable[DictionaryEntry]]) -> "FormDictionary":
        """Return a dictionary that also has `new_entries`, after the entries that each word already has."""
        kind_ids = {kind: kind_id for kind_id, kind in enumerate(self.kinds)}
        new_words_by_block: dict[int, list[str]] = defaultdict(list)
        for word in filter(is_storable, new_entries):
            new_words_by_block[self._find_block(word)].append(word)
        first_words = []
        blocks: list[bytes | memoryview] = []
        for block_index, first_word in enumerate(self.first_words):
            if block_index not in new_words_by_block:
                first_words.append(first_word)
                blocks.append(self._get_block(block_index))
                continue
            lines = dict(LINE_PATTERN.findall(self._decompress_block(block_index)))
            for word in new_words_by_block[block_index]:
                entries = [*self.parse_entries(word, lines.get(word, "")), *new_entries[word]]
                lines[word] = format_entries(word, entries, kind_ids)
            words = sorted(lines)
            for start in range(0, len(words), WORDS_PER_BLOCK):
                first_words.append(words[start] if start else first_word)
                text = "".join(f"\n{word}\t{lines[word]}" for word in words[start : start + WORDS_PER_BLOCK])
                blocks.append(zlib.compress(text.encode("utf-16-le", "surrogatepass"), 9, RAW_DEFLATE_WINDOW_BITS))
        block_offsets = np.cumsum([0, *map(len, blocks)]).tolist()
        return FormDictionary(first_words, list(kind_ids), block_offsets, memoryview(b"".join(blocks)))

    def _find_block(self, word: str) -> int:
        return bisect_right(self.first_words, word) - 1

    def _get_block(self, index: int) -> memoryview:
        return self.data[self.block_offsets[index] : self.block_offsets[index + 1]]

    def _decompress_block(self, index: int) -> str:
        """Return a block's lines, each preceded by a line feed."""
        data = zlib.decompressobj(RAW_DEFLATE_WINDOW_BITS).decompress(self._get_block(index), MAX_BLOCK_BYTES)
        return data.decode("utf-16-le", "surrogatepass")


class DecompressedFormDictionary(FormDictionary):
    """A dictionary with all its blocks decompressed, for looking up very many words."""

    def __init__(self, source: FormDictionary) -> None:
        super().__init__(source.first_words, source.kinds, source.block_offsets, source.data)
        text = "".join(map(self._decompress_block, range(len(self.first_words))))
        self.lines_by_word: dict[str, str] = dict(LINE_PATTERN.findall(text))

    def get_entries(self, word: str) -> list[DictionaryEntry]:
        return self.parse_entries(word, self.lines_by_word[word]) if word in self.lines_by_word else []


def format_entries(word: str, entries: Iterable[DictionaryEntry], kind_ids: dict[str, int]) -> str:
    """Return the part of a line that follows `word`, without duplicates. New kinds are added to `kind_ids`."""
    distinct_entries: dict[tuple[str, str], DictionaryEntry] = {}
    for entry in entries:
        if is_storable(entry.value) and is_storable(entry.kind):
            distinct_entries.setdefault((entry.value, entry.kind), entry)
    return "\t".join(
        f"{'' if value == word else value}\t{kind_ids.setdefault(kind, len(kind_ids))}\t{rarity}"
        for value, kind, rarity in list(distinct_entries.values())[:MAX_ENTRIES_PER_WORD]
    )
