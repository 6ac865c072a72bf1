"""Subword tokenization of raw text, aligned with its characters. It does not depend on word boundaries."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

CHARACTER_CACHE_SIZE = 1 << 16


class Subwords(NamedTuple):
    """The subwords of a text, of which there is at least one.

    Attributes:
        ids: The vocabulary id of each subword, without special tokens.
        indices: For each character, the index of its subword. A character without one has that of the previous one.
    """

    ids: list[int]
    indices: NDArray[np.intp]


class SubwordTokenizer:
    """A tokenizer that is defined by its JSON alone.

    Attributes:
        definition: The contents of a `tokenizer.json` file.
        unknown_id: The id of the unknown token, if the vocabulary has one.
        prefix_ids: The special tokens before a sequence, such as [CLS].
        suffix_ids: The special tokens after a sequence.
        max_id: The highest id in any result.

    Raises:
        ValueError: `definition` is invalid.
    """

    def __init__(self, definition: str, unknown_id: int | None) -> None:
        self.definition = definition
        self.unknown_id = unknown_id
        try:
            self._tokenizer = Tokenizer.from_str(definition)
            self._tokenizer.no_padding()
            self._tokenizer.no_truncation()
            # "[SEP]" in a user's text is text.
            self._tokenizer.encode_special_tokens = True
            sample = self._tokenizer.encode("a")
            start = sample.special_tokens_mask.index(0)
        except Exception as error:  # The library raises no narrower class.
            raise ValueError(f"the tokenizer cannot be read: {error}") from None
        self.prefix_ids: list[int] = sample.ids[:start]
        self.suffix_ids: list[int] = sample.ids[start + sample.special_tokens_mask.count(0) :]
        self.max_id: int = max(*self._tokenizer.get_vocab().values(), *sample.ids)
        self._get_replacement = lru_cache(CHARACTER_CACHE_SIZE)(self._find_replacement)

    def tokenize(self, text: str) -> Subwords:
        encoding = self._tokenizer.encode("".join(map(self._get_replacement, text)), add_special_tokens=False)
        starts = [start for start, _ in encoding.offsets]
        indices = np.searchsorted(starts, np.arange(len(text)), side="right") - 1
        return Subwords(encoding.ids or [0], indices.clip(0))

    def _find_replacement(self, character: str) -> str:
        """Return `character`, or if the vocabulary lacks it, its lowercase compatibility form of equal length."""
        if unicodedata.category(character) == "Cs":  # The library rejects lone surrogates.
            return "?"
        folded = unicodedata.normalize("NFKC", character).lower()
        if folded == character or len(folded) != 1:
            return character
        is_unknown = self.unknown_id in self._tokenizer.encode(character, add_special_tokens=False).ids
        return folded if is_unknown else character
