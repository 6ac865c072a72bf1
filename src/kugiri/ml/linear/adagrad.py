"""Logistic regression on a hashed weight table, with AdaGrad and feature dropout.

Gradients are those of the log-likelihood, so updates add them. The update rule itself is in adagrad.pxd.
"""

import cython
from cython.cimports.kugiri.ml.linear.adagrad import apply_adagrad_update
from cython.cimports.kugiri.ml.linear.weight_table import MAX_LABELS, softmax
from cython.cimports.kugiri.util.buffers import get_buffer_pointer, prefetch
from cython.cimports.libc.math import fabsf
from cython.cimports.libc.string import memcpy

# A gradient of smaller magnitude is skipped, which leaves most of a table at zero.
MIN_GRADIENT = cython.declare(cython.float, 0.01)


class AdaGradOptimizer:
    """Updates `weights` and `accumulators` (sums of squared gradients) in place.

    Both are float32 arrays with the layout of a `HashedWeightTable`.
    """

    def __init__(
        self, weights: memoryview, accumulators: memoryview, learning_rate: float, dropout: float, seed: int
    ) -> None:
        size = weights.nbytes // 4 - MAX_LABELS
        if size <= 0 or size & (size - 1):
            raise ValueError(f"weights has {size} entries before its padding; expected a power of two")
        self.buffers = weights, accumulators
        self.weights = cython.cast(cython.p_float, get_buffer_pointer(weights, weights.nbytes))
        self.accumulators = cython.cast(cython.p_float, get_buffer_pointer(accumulators, weights.nbytes))
        self.mask = size - 1
        self.learning_rate = learning_rate
        self.dropout = dropout
        self.random_state = seed % 2**64

    def sample_dropout_mask(self, count: cython.int) -> cython.void:
        """Choose which of the `count` features of the next example are active."""
        feature: cython.int
        self.active_count = 0
        for feature in range(count):
            # A linear congruential generator with Knuth's MMIX multiplier. Its top 16 bits are the sample.
            self.random_state = self.random_state * cython.cast(cython.ulonglong, 6364136223846793005) + 1
            # A branchless append, since the outcome is unpredictable.
            self.active_features[self.active_count] = feature
            self.active_count += (self.random_state >> 48) >= self.dropout * 65536

    def compute_scores(
        self, hashes: cython.p_const_uint, label_count: cython.int, scores: cython.p_float
    ) -> cython.void:
        """Write each label's score from the active features, divided by `1 - dropout` (inverted dropout)."""
        i: cython.int
        label: cython.Py_ssize_t
        for label in range(label_count):
            scores[label] = 0
        for i in range(self.active_count):
            row: cython.p_float = self.weights + (hashes[self.active_features[i]] & self.mask)
            for label in range(label_count):
                scores[label] += row[label]
        for label in range(label_count):
            scores[label] /= 1 - self.dropout

    def apply_gradient(self, hashes: cython.p_const_uint, label: cython.int, gradient: cython.float) -> cython.void:
        """Update the weight that each active feature has for `label`."""
        i: cython.int
        if fabsf(gradient) >= MIN_GRADIENT:
            for i in range(self.active_count):
                index: cython.uint = (hashes[self.active_features[i]] & self.mask) + label
                apply_adagrad_update(self.weights + index, self.accumulators + index, gradient, self.learning_rate)

    def update_multiclass(
        self,
        hashes: cython.p_const_uint,  # [count]
        count: cython.int,
        label_count: cython.int,
        gold_mask: cython.p_const_uchar,  # [label_count]: the labels that the annotation allows; NULL if unannotated
        sample_weight: cython.float,
    ) -> cython.int:
        """Train on one classification example. Returns the label that was predicted before the update."""
        model_marginals = cython.declare(cython.float[MAX_LABELS])  # type: ignore[misc]
        target_marginals = cython.declare(cython.float[MAX_LABELS])  # type: ignore[misc]
        label: cython.int
        self.sample_dropout_mask(count)
        self.compute_scores(hashes, label_count, model_marginals)
        memcpy(target_marginals, model_marginals, 4 * label_count)
        prediction: cython.int = softmax(model_marginals, label_count, cython.NULL)
        if gold_mask:
            softmax(target_marginals, label_count, gold_mask)
            for label in range(label_count):
                self.apply_gradient(hashes, label, sample_weight * (target_marginals[label] - model_marginals[label]))
        return prediction

    def update_ranking(
        self,
        hashes: cython.p_const_uint,  # [candidate_count, count]
        count: cython.int,
        candidate_count: cython.int,  # At most MAX_LABELS.
        gold_mask: cython.p_const_uchar,  # [candidate_count]
        sample_weight: cython.float,
    ) -> cython.void:
        """Train on one ranking example, in which each candidate has separate features and a single score."""
        model_marginals = cython.declare(cython.float[MAX_LABELS])  # type: ignore[misc]
        target_marginals = cython.declare(cython.float[MAX_LABELS])  # type: ignore[misc]
        i: cython.int
        self.sample_dropout_mask(count)
        for i in range(candidate_count * count):
            prefetch(self.weights + (hashes[i] & self.mask))
        for i in range(candidate_count):
            self.compute_scores(hashes + i * count, 1, model_marginals + i)
        memcpy(target_marginals, model_marginals, 4 * candidate_count)
        softmax(model_marginals, candidate_count, cython.NULL)
        softmax(target_marginals, candidate_count, gold_mask)
        for i in range(candidate_count):
            self.apply_gradient(hashes + i * count, 0, sample_weight * (target_marginals[i] - model_marginals[i]))
