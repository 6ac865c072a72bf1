"""Classification examples that have any number of real-valued hashed features, in compressed sparse row form."""

import cython
from cython.cimports.kugiri.ml.linear.adagrad import AdaGradOptimizer, apply_adagrad_update
from cython.cimports.kugiri.ml.linear.feature_templates import FeatureTemplates
from cython.cimports.kugiri.ml.linear.weight_table import MAX_LABELS, HashedWeightTable, softmax
from cython.cimports.kugiri.util.buffers import get_buffer_pointer, prefetch

from kugiri.ml.linear import weight_table as weight_table_module

ZERO_POINT = cython.declare(cython.int, weight_table_module.ZERO_POINT)
# Scoring prefetches the weights of the feature that lies this many entries ahead.
PREFETCH_DISTANCE = cython.declare(cython.Py_ssize_t, 24)


def hash_contexts(templates: FeatureTemplates, contexts: memoryview) -> bytearray:
    """Return the feature hashes (uint32 [rows, template_count]) of `contexts` (uint32 [rows, feature_count + 1])."""
    context_size: cython.Py_ssize_t = templates.feature_count + 1
    row_count: cython.Py_ssize_t = contexts.nbytes // (4 * context_size)
    values = cython.cast(cython.p_uint, get_buffer_pointer(contexts, 4 * row_count * context_size))
    output = bytearray(4 * row_count * templates.template_count)
    hashes = cython.cast(cython.p_uint, get_buffer_pointer(output, len(output)))
    row: cython.Py_ssize_t
    for row in range(row_count):
        templates.compute_hashes(values + row * context_size, hashes + row * templates.template_count)
    return output


@cython.final
@cython.cclass
class SparseFeatureBatch:
    """Row `r` has the `hashes` (uint32) and `values` (float32) from `row_offsets[r]` (int64) to the next offset."""

    buffers: object
    row_count = cython.declare(cython.Py_ssize_t, visibility="readonly")
    hashes: cython.p_uint
    values: cython.p_float
    row_offsets: cython.p_longlong

    def __init__(self, hashes: memoryview, values: memoryview, row_offsets: memoryview) -> None:
        offsets = row_offsets.tolist()
        if offsets[:1] != [0] or offsets != sorted(offsets):
            raise ValueError(f"row_offsets is {offsets!r:.60}; expected a non-decreasing sequence from 0")
        self.buffers = hashes, values, row_offsets
        self.row_count = len(offsets) - 1
        self.hashes = cython.cast(cython.p_uint, get_buffer_pointer(hashes, 4 * offsets[-1]))
        self.values = cython.cast(cython.p_float, get_buffer_pointer(values, 4 * offsets[-1]))
        self.row_offsets = cython.cast(cython.p_longlong, get_buffer_pointer(row_offsets, 8 * len(offsets)))

    @cython.cfunc
    def check_bounds(self, row: cython.Py_ssize_t, label_count: cython.int) -> cython.int:
        if not 0 <= row < self.row_count:
            raise ValueError(f"row {row} is out of range for a batch of {self.row_count} rows")
        if not 0 < label_count <= MAX_LABELS:
            raise ValueError(f"label_count {label_count} is out of range; expected 1 to {MAX_LABELS}")
        return 0

    def compute_scores(self, table: HashedWeightTable, rows: list[int], label_count: cython.int) -> bytearray:
        """Return the scores of `rows`, as float32 [len(rows), label_count]."""
        output = bytearray(4 * len(rows) * label_count)
        scores = cython.cast(cython.p_float, get_buffer_pointer(output, len(output)))
        last_feature: cython.Py_ssize_t = self.row_offsets[self.row_count] - 1
        row: cython.Py_ssize_t
        feature: cython.Py_ssize_t
        label: cython.int
        for row in rows:
            self.check_bounds(row, label_count)
            for feature in range(self.row_offsets[row], self.row_offsets[row + 1]):
                prefetch(table.weights + (self.hashes[min(feature + PREFETCH_DISTANCE, last_feature)] & table.mask))
                weights: cython.p_const_uchar = table.weights + (self.hashes[feature] & table.mask)
                for label in range(label_count):
                    scores[label] += (weights[label] - ZERO_POINT) * self.values[feature] * table.scale
            scores += label_count
        return output

    def update(
        self, optimizer: AdaGradOptimizer, row: cython.Py_ssize_t, label_count: cython.int, gold_label: cython.int
    ) -> None:
        """Take one step of logistic regression on `row`, without dropout."""
        scores = cython.declare(cython.float[MAX_LABELS])  # type: ignore[misc]
        residuals = cython.declare(cython.float[MAX_LABELS])  # type: ignore[misc]
        feature: cython.Py_ssize_t
        label: cython.int
        self.check_bounds(row, label_count)
        for label in range(label_count):
            scores[label] = 0
        for feature in range(self.row_offsets[row], self.row_offsets[row + 1]):
            prefetch(optimizer.accumulators + (self.hashes[feature] & optimizer.mask))
            weights: cython.p_float = optimizer.weights + (self.hashes[feature] & optimizer.mask)
            for label in range(label_count):
                scores[label] += weights[label] * self.values[feature]
        softmax(scores, label_count, cython.NULL)
        for label in range(label_count):
            target: cython.float = label == gold_label
            residuals[label] = target - scores[label]
        for feature in range(self.row_offsets[row], self.row_offsets[row + 1]):
            weights = optimizer.weights + (self.hashes[feature] & optimizer.mask)
            accumulators: cython.p_float = optimizer.accumulators + (self.hashes[feature] & optimizer.mask)
            for label in range(label_count):
                gradient: cython.float = residuals[label] * self.values[feature]
                apply_adagrad_update(weights + label, accumulators + label, gradient, optimizer.learning_rate)
