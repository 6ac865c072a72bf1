"""Annotated documents as arrays over their graphemes."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kugiri.text.characters import from_code_points
from kugiri.text.constants import BOUNDARY, GAP_MASK, JOINED, OPEN, PADDING, SYMBOL_MASK
from kugiri.text.doc import Doc
from kugiri.text.graphemes import CharacterEncoder
from kugiri.text.packed_docs import PackedTexts

# A long document is split, at annotated boundaries, into training sequences of about this many graphemes.
SEQUENCE_LENGTH = 64


class EncodedTexts(NamedTuple):
    """The graphemes of a `PackedTexts`."""

    properties: NDArray[np.uint32]  # [graphemes]
    offsets: NDArray[np.intp]  # [graphemes]: the offset in the packed text
    gaps: NDArray[np.uint8]  # [graphemes + 1]: the constraints that the text implies
    text_starts: NDArray[np.intp]  # [texts + 1]: the index of each text's first grapheme


def encode_texts(encoder: CharacterEncoder, packed: PackedTexts) -> EncodedTexts:
    properties, offset_bytes, gaps = encoder.encode_to_arrays(packed.text)
    offsets = np.frombuffer(offset_bytes, np.intp)
    return EncodedTexts(
        properties=np.frombuffer(properties, np.uint32),
        offsets=offsets,
        gaps=np.frombuffer(gaps, np.uint8) & np.uint8(GAP_MASK),
        text_starts=np.searchsorted(offsets, packed.text_starts),
    )


def encode_words(encoder: CharacterEncoder, words: Sequence[str]) -> list[str]:
    """Convert each word to a string whose code points are its symbols. Spellings that the model equates are equal."""
    encoded = encode_texts(encoder, PackedTexts(words))
    symbols = from_code_points(encoded.properties & SYMBOL_MASK)
    return [symbols[start:end] for start, end in itertools.pairwise(encoded.text_starts.tolist())]


class SegmenterDataset:
    """Concatenated documents.

    Attributes:
        symbols: [graphemes]. The symbol of each grapheme.
        doc_starts: [documents + 1]. The index of each document's first grapheme.
        doc_indices: [graphemes]. The document of each grapheme.
        gold_gaps: [graphemes + 1]. The constraints of the annotation and the text together.
        input_gaps: [graphemes + 1]. The constraints of the text alone.
        padded_properties: The grapheme properties, with `PADDING` zeros before, between and after the documents.
        positions: [graphemes]. The index of each grapheme in `padded_properties`.
        sequence_offsets: [sequences + 1]. The index of each training sequence's first grapheme.
    """

    def __init__(self, encoder: CharacterEncoder, docs: Sequence[Doc]) -> None:
        packed = PackedTexts([doc.text for doc in docs])
        encoded = encode_texts(encoder, packed)
        grapheme_count = len(encoded.properties)
        self._text = packed.text
        self._offsets = encoded.offsets
        self.symbols = encoded.properties & SYMBOL_MASK
        self.doc_starts = encoded.text_starts
        self.doc_indices = np.repeat(np.arange(len(docs)), np.diff(self.doc_starts))

        annotated_gaps = np.frombuffer(b"".join(doc.gaps for doc in docs), np.uint8)[encoded.offsets]
        annotated_gaps = np.append(annotated_gaps, np.uint8(BOUNDARY))
        self.gold_gaps = np.where(annotated_gaps == OPEN, encoded.gaps, annotated_gaps)
        # An annotated word may contain whitespace, which overrides the boundary that whitespace implies.
        self.input_gaps = np.where(self.gold_gaps == JOINED, np.uint8(OPEN), encoded.gaps)

        self.positions = np.arange(grapheme_count) + PADDING * (self.doc_indices + 1)
        self.padded_properties = np.zeros(grapheme_count + PADDING * (len(docs) + 1), np.uint32)
        self.padded_properties[self.positions] = encoded.properties

        boundaries = np.flatnonzero(self.gold_gaps[:-1] == BOUNDARY)
        boundary_docs = self.doc_indices[boundaries]
        chunks = (boundaries - self.doc_starts[boundary_docs]) // SEQUENCE_LENGTH
        starts_sequence = (np.diff(chunks, prepend=-1) != 0) | (np.diff(boundary_docs, prepend=-1) != 0)
        self.sequence_offsets = np.append(boundaries[starts_sequence], grapheme_count).astype(np.int64)

    def iter_encoded_words(self, docs: range) -> Iterator[str]:
        """Yield the fully annotated words of `docs`, in the form that `encode_words` returns."""
        offset = self.doc_starts[docs.start]
        symbols = from_code_points(self.symbols[offset : self.doc_starts[docs.stop]])
        starts, ends = self._find_word_spans(docs)
        for start, end in zip((starts - offset).tolist(), (ends - offset).tolist(), strict=True):
            yield symbols[start:end]

    def iter_words(self, docs: range) -> Iterator[str]:
        """Yield the fully annotated words of `docs`, in their original spelling."""
        offsets = np.append(self._offsets, len(self._text))
        starts, ends = self._find_word_spans(docs)
        for start, end in zip(offsets[starts].tolist(), offsets[ends].tolist(), strict=True):
            yield self._text[start:end].rstrip()

    def _find_word_spans(self, docs: range) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the start and end grapheme indices of the words of `docs` whose gaps are all annotated."""
        first_gap = self.doc_starts[docs.start]
        last_gap = self.doc_starts[docs.stop]
        unjoined_gaps = first_gap + np.flatnonzero(self.gold_gaps[first_gap : last_gap + 1] != JOINED)
        starts = unjoined_gaps[:-1]
        ends = unjoined_gaps[1:]
        is_word = (self.gold_gaps[starts] == BOUNDARY) & (self.gold_gaps[ends] == BOUNDARY)
        return starts[is_word], ends[is_word]
