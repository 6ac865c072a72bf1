"""An index of the candidate words of a text, with all their occurrences."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from kugiri.annotation.active_learning.boundary_predictions import BoundaryPredictions
from kugiri.text import characters
from kugiri.util.hashing import HASH_MULTIPLIER

MIN_SUBSTRING_LENGTH = 2


@cache
def get_non_word_table() -> NDArray[np.bool_]:
    """Return, for each code point, whether it is white space, punctuation or a symbol."""
    return characters.build_code_point_table({0: r"\p{L}\p{M}\p{N}·・‧"}, 1).astype(bool)


@cache
def get_whitespace_table() -> NDArray[np.bool_]:
    """Return, for each code point, whether it is white space or a control character."""
    return characters.build_code_point_table({1: r"\s\p{Cc}"}, 0).astype(bool)


def _hash_spans(
    code_points: NDArray[np.integer], starts: NDArray[np.intp], ends: NDArray[np.intp], max_length: int
) -> NDArray[np.uint64]:
    hashes = np.zeros(len(starts), np.uint64)
    unfinished = np.arange(len(starts))
    for position in range(max_length):
        unfinished = unfinished[starts[unfinished] + position < ends[unfinished]]
        products = (hashes[unfinished] + code_points[starts[unfinished] + position]) * np.uint64(HASH_MULTIPLIER)
        hashes[unfinished] = products ^ (products >> np.uint64(29))
    return hashes


class SubstringIndex:
    """The substrings that start and end at candidate boundaries, grouped by their text.

    Attributes:
        starts: The start offset of each occurrence. Occurrences are sorted by substring id.
        ends: The end offset of each occurrence.
        substring_ids: The substring id of each occurrence.
        group_starts: The index of each substring's first occurrence, followed by the number of occurrences.
        counts: The number of occurrences of each substring.
        lengths: The number of characters of each substring.
    """

    def __init__(
        self,
        predictions: BoundaryPredictions,
        is_candidate_boundary: NDArray[np.bool_],
        max_segments: int,
        max_length: int,
        separator_table: NDArray[np.bool_],
    ) -> None:
        """Index the runs of up to `max_segments` segments between candidate boundaries.

        A run has at most `max_length` characters, and no code point that is true in `separator_table`.
        """
        offsets = np.flatnonzero(is_candidate_boundary)
        segment_counts = range(1, max_segments + 1)
        starts = np.concatenate([offsets[:-count] for count in segment_counts])
        ends = np.concatenate([offsets[count:] for count in segment_counts])
        separators_before = np.append(0, np.cumsum(separator_table[predictions.code_points]))
        is_valid = (ends - starts >= MIN_SUBSTRING_LENGTH) & (ends - starts <= max_length)
        is_valid &= separators_before[starts] == separators_before[ends]
        starts = starts[is_valid]
        ends = ends[is_valid]

        hashes = _hash_spans(predictions.code_points, starts, ends, max_length)
        order = np.argsort(hashes)
        hashes = hashes[order]
        is_group_start = np.append(True, hashes[1:] != hashes[:-1])[: len(hashes)]
        self._text = predictions.text
        self.starts = starts[order]
        self.ends = ends[order]
        self.substring_ids = np.cumsum(is_group_start) - 1
        self.group_starts = np.append(np.flatnonzero(is_group_start), len(hashes))
        self.counts = np.diff(self.group_starts)
        self.lengths = (self.ends - self.starts)[self.group_starts[:-1]]

    def sum_by_substring(self, occurrence_values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.bincount(self.substring_ids, occurrence_values, len(self.counts)).astype(np.float64)

    def get_occurrences(self, substring_id: int) -> NDArray[np.intp]:
        """Return the indices of a substring's occurrences, in text order."""
        occurrences = np.arange(self.group_starts[substring_id], self.group_starts[substring_id + 1])
        return occurrences[np.argsort(self.starts[occurrences])]

    def get_text(self, substring_id: int) -> str:
        occurrence = self.group_starts[substring_id]
        return self._text[self.starts[occurrence] : self.ends[occurrence]]
