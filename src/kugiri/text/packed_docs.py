"""Many texts or documents concatenated into one string, so that a kernel processes them in one call."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kugiri.text.constants import ROOT
from kugiri.text.doc import Doc
from kugiri.util.concurrency import cached_property


def compute_start_offsets(lengths: Iterable[int]) -> NDArray[np.intp]:
    """Return the start of each item in a concatenation of items with these `lengths`, followed by the total."""
    return np.append(np.intp(0), np.cumsum(np.fromiter(lengths, np.intp)))


class PackedTexts:
    """Texts joined by line feeds.

    Attributes:
        texts: The separate texts.
        text_starts: The offset of each of `texts` in `text`, followed by `len(text) + 1`.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        self.text_starts = compute_start_offsets(len(text) + 1 for text in texts)

    @cached_property
    def text(self) -> str:
        """The concatenation."""
        return "\n".join(self.texts)

    def find_text_indices(self, offsets: NDArray[np.integer] | int) -> NDArray[np.intp]:
        """Return the index of the text that contains each of `offsets`, which are relative to `text`."""
        return np.asarray(np.searchsorted(self.text_starts, offsets, "right") - 1)

    def shift_offsets(self, offsets: NDArray[np.intp], group_starts: ArrayLike) -> NDArray[np.intp]:
        """Make `offsets` relative to `text`. Those from `group_starts[i]` to `group_starts[i + 1]` are in text `i`."""
        return offsets + np.repeat(self.text_starts[:-1], np.diff(group_starts))


class PackedDocs(PackedTexts):
    """Documents whose tokens are numbered consecutively.

    Attributes:
        docs: The separate documents.
        doc_starts: The index of each document's first token, followed by the number of tokens.
    """

    def __init__(self, docs: Sequence[Doc]) -> None:
        super().__init__([doc.text for doc in docs])
        self.docs = docs
        self.doc_starts = compute_start_offsets(map(len, docs))

    @property
    def token_offset_bytes(self) -> bytes:
        """As `Doc.token_offset_bytes`, relative to `text`."""
        offsets = np.frombuffer(b"".join(doc.token_offset_bytes for doc in self.docs), np.intp)
        return self.shift_offsets(offsets, 2 * self.doc_starts).tobytes()

    @cached_property
    def words(self) -> list[str]:
        """The text of every token."""
        return [word for doc in self.docs for word in doc.words]

    def get_annotations(self, name: str) -> list[Any]:
        """Return every token's annotation in the column `name`, or None. A head is an index among all tokens."""
        values: list[Any] = []
        for doc in self.docs:
            annotations = doc.annotations.get(name) or [None] * len(doc)
            if name == "head":
                doc_start = len(values)
                annotations = [head if head in (None, ROOT) else head + doc_start for head in annotations]
            values += annotations
        return values
