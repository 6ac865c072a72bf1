"""Lookups in the lexicon of a segmenter model, which is stored in its trie."""

from collections.abc import Iterator
from typing import NamedTuple

from kugiri.pipeline.segmenter.double_array import FIELD_MASK, DoubleArray, to_symbol_strings, unpack_trie
from kugiri.pipeline.segmenter.model import SegmenterModel
from kugiri.pipeline.segmenter.schemas import LexiconWordClass, StoredSegmenterSource, convert_deserialization_errors
from kugiri.pipeline.segmenter.training.dataset import encode_words
from kugiri.text.characters import FIRST_SYMBOL
from kugiri.text.constants import SYMBOL_MASK


class LexiconMatch(NamedTuple):
    """The result of looking up a string.

    Attributes:
        frequency_band: As in `LexiconWordClass`, or None if the string is not a lexicon word.
        is_prefix: Whether a longer word or n-gram starts with the string.
    """

    frequency_band: int | None
    is_prefix: bool


NO_MATCH = LexiconMatch(None, False)


class ModelLexicon:
    """The lexicon words of a model. They all have two or more characters.

    Attributes:
        characters: The characters that the model knows, the most frequent first.
        variants: The characters that the model reads as other characters, such as traditional as simplified.
    """

    def __init__(self, model: SegmenterModel) -> None:
        self._model = model
        self._symbols: dict[str, int] = {}
        # Scalar reads are faster from a memoryview than from NumPy. A cell is three uint32 values.
        self._roots = model.file.get_buffer("words.roots").cast("I")
        self._cells = model.file.get_buffer("words.cells").cast("I")
        with convert_deserialization_errors(model.file):
            source: StoredSegmenterSource = model.file.get_json("words.source")
            bands = [int(LexiconWordClass(*fields).frequency_band) for fields in source["kinds"]]
            self.characters = str(source["chars"])
            self.variants = dict(source["variants"])
        # Every possible result, by word class and `is_prefix`, so that a lookup allocates nothing. Class 0 is no word.
        self._matches = [(LexiconMatch(band, False), LexiconMatch(band, True)) for band in [None, *bands[1:]]]

    def iter_words(self) -> Iterator[str]:
        """Yield every word in its normalized form."""
        char_by_symbol = "\0" * FIRST_SYMBOL + self.characters
        for keys, cells in unpack_trie(DoubleArray.from_file(self._model.file)):
            for word in to_symbol_strings(keys[cells["word_class"] > 0]):
                yield word.translate(char_by_symbol)

    def get_symbol(self, char: str) -> int:
        """Return the model's symbol for `char`."""
        if char not in self._symbols:
            encoded = encode_words(self._model.alphabet, [char])[0]
            self._symbols[char] = ord(encoded[0]) if encoded else 0
        return self._symbols[char]

    def get_character_rank(self, char: str) -> int:
        """Return a number that is lower for a more frequent character, and highest for an unknown one."""
        symbol = self.get_symbol(char)
        return symbol if symbol >= FIRST_SYMBOL else len(self._roots) // 2

    def lookup(self, word: str) -> LexiconMatch:
        """Look up a non-empty string."""
        base = self._roots[self.get_symbol(word[0])]
        word_class = 0
        for char in word[1:]:
            symbol = self.get_symbol(char)
            cell_offset = 3 * (base + symbol)
            symbol_and_class = self._cells[cell_offset + 2]
            if symbol_and_class & SYMBOL_MASK != symbol:
                return NO_MATCH
            base = self._cells[cell_offset] & FIELD_MASK
            word_class = symbol_and_class >> 16
        return self._matches[word_class if word_class < len(self._matches) else 0][base > 0]
