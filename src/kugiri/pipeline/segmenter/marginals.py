"""The marginal probability that each gap is a word boundary."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from kugiri.pipeline.segmenter.model import SegmenterModel
from kugiri.pipeline.segmenter.segmenter import Segmenter
from kugiri.pipeline.segmenter.tag_schemes import TagScheme, encode_masks
from kugiri.pipeline.segmenter.templates import ROW_SIZE, STATE_COUNT
from kugiri.text.constants import BOUNDARY, GAP_MASK, PADDING

# Stored weights are always those of the six-state lattice, whichever scheme was trained.
LATTICE_SCHEME = TagScheme(STATE_COUNT)
# This many lines are scored together, which keeps their arrays in the CPU cache.
LINES_PER_BATCH = 512


class LineBatch:
    """The concatenated graphemes of some lines from `Segmenter.encode_lines`, with their features.

    Attributes:
        offsets: The offset of each grapheme in the text.
        constraints: [graphemes + 1]. The constraint on each gap, with its `GapReason`.
        line_starts: The index of each line's first grapheme.
        feature_ids: [feature types, positions], with `PADDING` positions before, between and after the lines.
        positions: The position of each grapheme in `feature_ids`.
    """

    def __init__(self, model: SegmenterModel, lines: Sequence[tuple[bytes, bytes, bytes]]) -> None:
        properties, offsets, gaps = zip(*lines, strict=True)
        self.model = model
        self.weights = np.frombuffer(model.weights, np.int16).reshape(-1, ROW_SIZE)
        self.offsets = np.frombuffer(b"".join(offsets), np.intp)
        left_gaps = b"".join([line_gaps[:-1] for line_gaps in gaps])
        self.constraints = np.frombuffer(left_gaps + bytes([BOUNDARY]), np.uint8)
        lengths = np.array([len(line_gaps) - 1 for line_gaps in gaps])
        self.line_starts = np.cumsum(lengths) - lengths
        self.positions = np.arange(len(self.offsets)) + PADDING * np.repeat(np.arange(len(lengths)) + 1, lengths)
        padded_properties = bytes(4 * PADDING).join([b"", *properties, b""])
        ids, stride = model.scorer.extract_feature_ids(memoryview(padded_properties))
        self.feature_ids = np.frombuffer(ids, np.uint32).reshape(-1, stride)

    def iter_template_rows(self) -> Iterator[NDArray[np.uint32]]:
        """For each template, yield the weight row of each grapheme."""
        for feature_type, shift, stride, first_row in self.model.layout.templates:
            yield first_row + stride * self.feature_ids[feature_type].take(self.positions + shift)

    def compute_boundary_probabilities(self) -> NDArray[np.float64]:
        """Return the probability of a boundary before each grapheme."""
        divisor = self.model.score_divisor
        scores = np.zeros((len(self.offsets), ROW_SIZE), np.int16)
        for rows in self.iter_template_rows():
            scores += self.weights.take(rows, axis=0)
        gaps = self.constraints & np.uint8(GAP_MASK)
        probabilities = LATTICE_SCHEME.compute_boundary_probabilities(
            scores[:, :STATE_COUNT] / np.float32(divisor),
            np.divide(self.model.transitions, divisor),
            encode_masks(gaps),
            self.line_starts.tolist(),
        )
        return np.where(gaps[:-1] == BOUNDARY, 1.0, probabilities)


def compute_gap_probabilities(
    model: SegmenterModel, segmenter: Segmenter, text: str, annotated_gaps: bytes | None
) -> NDArray[np.float64]:
    """Return the probability of a boundary at each of the `len(text) + 1` gaps. It is 0 or 1 at a constrained gap."""
    predicted_gaps = np.frombuffer(segmenter.predict_gaps(text, annotated_gaps), np.uint8)
    probabilities: NDArray[np.float64] = (predicted_gaps == BOUNDARY).astype(float)
    lines = segmenter.encode_lines(text, annotated_gaps)
    for start in range(0, len(lines), LINES_PER_BATCH):
        batch = LineBatch(model, lines[start : start + LINES_PER_BATCH])
        probabilities[batch.offsets] = batch.compute_boundary_probabilities()
    return probabilities
