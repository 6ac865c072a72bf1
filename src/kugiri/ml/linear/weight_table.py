"""Hashed linear weights, quantized to one byte each.

The low bits of a feature hash are an offset in the table. The feature's weight for label `k` is at `offset + k`.
In every method, `hashes` has `count` entries, at most `MAX_FEATURES`, and `label_count` is at most `MAX_LABELS`.
"""

import cython
from cython.cimports.kugiri.ml.linear.weight_table import MAX_FEATURES, MAX_LABELS
from cython.cimports.kugiri.util.buffers import get_buffer_pointer, prefetch
from cython.cimports.libc.math import expf
from cython.cimports.libc.string import memcpy, memset

# The bytes after the last offset, so that the weights of every label lie inside the table.
PADDING_BYTES: int = MAX_LABELS
# The stored byte for a weight of 0.
ZERO_POINT = 128
MAX_TABLE_BYTES = 1 << 30
# A scale of this size or more indicates a corrupt model.
MAX_SCALE = 100

C_ZERO_POINT = cython.declare(cython.int, ZERO_POINT)
ZERO_ROW = cython.declare(cython.uchar[MAX_LABELS])  # type: ignore[misc]
memset(ZERO_ROW, C_ZERO_POINT, MAX_LABELS)


class HashedWeightTable:
    """`data` [a power of two + PADDING_BYTES] holds `ZERO_POINT + weight / scale`. No hash can index outside it."""

    def __init__(self, data: memoryview, scale: float) -> None:
        size = data.nbytes - PADDING_BYTES
        if not 0 < size <= MAX_TABLE_BYTES or size & (size - 1):
            raise ValueError(f"the weight table has size {size}; expected a power of two up to {MAX_TABLE_BYTES}")
        if not 0 < scale < MAX_SCALE:
            raise ValueError(f"the weight table has scale {scale}; expected a value between 0 and {MAX_SCALE}")
        self.data = data
        self.scale = scale
        self.mask = size - 1
        self.weights = cython.cast(cython.p_uchar, get_buffer_pointer(data, size + PADDING_BYTES))

    def compute_score(self, hashes: cython.p_const_uint, count: cython.int) -> cython.float:
        """Return the score under a model that has a single label."""
        total: cython.int = 0
        feature: cython.int
        for feature in range(count):
            total += self.weights[hashes[feature] & self.mask]
        return (total - C_ZERO_POINT * count) * self.scale

    def prefetch_weights(self, hashes: cython.p_const_uint, count: cython.int, label_count: cython.int) -> cython.void:
        feature: cython.Py_ssize_t
        for feature in range(count):
            prefetch(self.weights + (hashes[feature] & self.mask))
            prefetch(self.weights + (hashes[feature] & self.mask) + label_count - 1)

    def compute_quantized_scores(
        self, hashes: cython.p_const_uint, count: cython.int, label_count: cython.int, scores: cython.p_short
    ) -> cython.void:
        """Write each label's score divided by `scale`. `scores` has `label_count` rounded up to a multiple of 16."""
        rows = cython.declare(cython.p_const_uchar[MAX_FEATURES])
        totals = cython.declare(cython.short[MAX_LABELS])  # type: ignore[misc]
        padded_label_count: cython.Py_ssize_t = (label_count + 15) & ~15
        row_count: cython.Py_ssize_t = (count + 3) & ~3
        i: cython.Py_ssize_t
        label: cython.Py_ssize_t
        self.prefetch_weights(hashes, count, label_count)
        for i in range(count):
            rows[i] = self.weights + (hashes[i] & self.mask)
        for i in range(count, row_count):
            rows[i] = ZERO_ROW
        for label in range(padded_label_count):
            totals[label] = -C_ZERO_POINT * row_count
        # Four rows at a time, into a local array that nothing can alias: the compiler vectorizes this form.
        for i in range(row_count // 4):
            row0: cython.p_const_uchar = rows[4 * i]
            row1: cython.p_const_uchar = rows[4 * i + 1]
            row2: cython.p_const_uchar = rows[4 * i + 2]
            row3: cython.p_const_uchar = rows[4 * i + 3]
            for label in range(padded_label_count):
                totals[label] += row0[label] + row1[label] + row2[label] + row3[label]
        memcpy(scores, totals, 2 * padded_label_count)

    def compute_scores(
        self, hashes: cython.p_const_uint, count: cython.int, label_count: cython.int, scores: cython.p_float
    ) -> cython.void:
        """Write each label's score to `scores` [label_count]."""
        totals = cython.declare(cython.short[MAX_LABELS])  # type: ignore[misc]
        scale: cython.float = self.scale
        label: cython.Py_ssize_t
        self.compute_quantized_scores(hashes, count, label_count, totals)
        for label in range(label_count):
            scores[label] = totals[label] * scale

    def predict_label(self, hashes: cython.p_const_uint, count: cython.int, label_count: cython.int) -> cython.int:
        """Return the first label that has the highest score."""
        totals = cython.declare(cython.short[MAX_LABELS])  # type: ignore[misc]
        best_score: cython.short = -32768
        best_label: cython.short = MAX_LABELS
        label: cython.short = 0
        padded_label_count: cython.Py_ssize_t = (label_count + 15) & ~15
        i: cython.Py_ssize_t
        self.compute_quantized_scores(hashes, count, label_count, totals)
        for i in range(label_count, padded_label_count):
            totals[i] = best_score
        # An argmax as two 16-bit reductions, both of which the compiler vectorizes.
        for i in range(padded_label_count):
            best_score = max(best_score, totals[i])
        for i in range(padded_label_count):
            candidate: cython.short = label if totals[i] == best_score else cython.cast(cython.short, MAX_LABELS)
            best_label = min(best_label, candidate)
            label += 1  # noqa: SIM113
        return best_label

    def predict_among_three(
        self, hashes: cython.p_const_uint, count: cython.int, labels: cython.p_const_uint
    ) -> cython.int:
        """Return the first of `labels` [3] that has the highest score."""
        score0: cython.int = 0
        score1: cython.int = 0
        score2: cython.int = 0
        feature: cython.Py_ssize_t
        for feature in range(count):
            row: cython.p_const_uchar = self.weights + (hashes[feature] & self.mask)
            score0 += row[labels[0]]
            score1 += row[labels[1]]
            score2 += row[labels[2]]
        if score0 >= max(score1, score2):
            return labels[0]
        return labels[1] if score1 >= score2 else labels[2]


def softmax(scores: cython.p_float, count: cython.int, allowed: cython.p_const_uchar) -> cython.int:
    """Convert `scores` in place to probabilities over the `allowed` entries (NULL for all), and return the argmax."""
    best_index: cython.int = 0
    i: cython.int
    for i in range(count):
        if allowed and not allowed[i]:
            scores[i] = -1e30
        if scores[i] > scores[best_index]:
            best_index = i
    best_score: cython.float = scores[best_index]
    total: cython.float = 0
    for i in range(count):
        # exp(-16) is below float32 precision, so the call is skipped.
        scores[i] = expf(scores[i] - best_score) if scores[i] > best_score - 16 else 0
        total += scores[i]
    for i in range(count):
        scores[i] /= total
    return best_index
