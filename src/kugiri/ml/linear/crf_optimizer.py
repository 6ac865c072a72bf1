"""Stochastic gradient descent for a linear-chain CRF, from full or partial annotation.

The loss of a sequence is log Z(paths that the input allows) - log Z(paths that the annotation allows). The two sums
agree where there is no annotation, so an unannotated position contributes no gradient.
"""

import cython
import numpy as np
from cython.cimports.kugiri.ml.decoding.linear_chain import LinearChainCrf
from cython.cimports.kugiri.ml.linear.adagrad import apply_adagrad_update, scale_adagrad_step
from cython.cimports.kugiri.util.buffers import get_buffer_pointer
from cython.cimports.libc.math import exp
from numpy.typing import NDArray

from kugiri.ml.linear.crf_dataset import ROW_ALIGNMENT, CrfDataset, CrfWeights

# A position whose gradient has a smaller squared norm is skipped.
MIN_SQUARED_NORM = cython.declare(cython.float, 1e-5)


@cython.final
@cython.cclass
class CrfOptimizer:
    """Updates `weights` in place, with AdaGrad and the softmax-margin loss."""

    crf: LinearChainCrf
    buffers: list[object]  # Keeps alive the arrays that the pointers below refer to.
    feature_count: cython.int
    task_count: cython.int
    row_size: cython.int
    sequence_count: cython.Py_ssize_t
    margin_factor: cython.double  # exp(margin)
    learning_rate: cython.float
    transition_learning_rate: cython.double
    # The fields of `CrfDataset` and `CrfWeights`.
    feature_rows: cython.p_int
    sequence_offsets: cython.p_longlong
    gold_masks: cython.p_int
    input_masks: cython.p_int
    task_ids: cython.p_int
    sample_weights: cython.p_float
    emissions: cython.p_float
    transitions: cython.p_double
    # Scratch buffers for one sequence.
    row_buffer: cython.p_float  # [row_size]
    potentials: cython.p_double  # [length, labels]
    model_marginals: cython.p_double  # [length, labels]
    target_marginals: cython.p_double  # [length, labels]
    workspace: cython.p_double  # [2 * labels + length]
    transition_potentials: cython.p_double  # [transitions]
    transition_gradient: cython.p_double  # [transitions]

    def __init__(
        self,
        crf: LinearChainCrf,
        dataset: CrfDataset,
        weights: CrfWeights,
        learning_rate: float,
        transition_learning_rate: float,
        margin: float,
    ) -> None:
        position_count, self.feature_count = dataset.feature_rows.shape
        row_count, self.task_count, self.row_size = weights.emissions.shape
        self.sequence_count = len(dataset.sequence_offsets) - 1
        dataset.validate_indices(row_count, self.task_count)
        crf.validate_constraints(dataset.gold_masks)
        crf.validate_constraints(dataset.input_masks)
        if self.row_size <= crf.label_count or self.row_size % ROW_ALIGNMENT:
            raise ValueError(
                f"weights has rows of {self.row_size}; expected a multiple of {ROW_ALIGNMENT} above {crf.label_count}"
            )
        self.crf = crf
        self.learning_rate = learning_rate
        # Rounded to float32, as `learning_rate` is.
        self.transition_learning_rate = cython.cast(cython.float, transition_learning_rate)
        self.margin_factor = exp(margin)

        self.buffers = []
        count = self.sequence_count
        self.feature_rows = cython.cast(
            cython.p_int, self.retain_buffer(dataset.feature_rows, 4 * position_count * self.feature_count)
        )
        self.sequence_offsets = cython.cast(
            cython.p_longlong, self.retain_buffer(dataset.sequence_offsets, 8 * (count + 1))
        )
        self.gold_masks = cython.cast(cython.p_int, self.retain_buffer(dataset.gold_masks, 4 * position_count))
        self.input_masks = cython.cast(cython.p_int, self.retain_buffer(dataset.input_masks, 4 * position_count))
        self.task_ids = cython.cast(cython.p_int, self.retain_buffer(dataset.task_ids, 4 * count))
        self.sample_weights = cython.cast(cython.p_float, self.retain_buffer(dataset.sample_weights, 4 * count))
        self.emissions = cython.cast(cython.p_float, self.retain_buffer(weights.emissions, 4 * weights.emissions.size))
        self.transitions = cython.cast(
            cython.p_double, self.retain_buffer(weights.transitions, 16 * crf.transition_count)
        )

        max_length = int(np.diff(dataset.sequence_offsets).max())
        self.row_buffer = cython.cast(
            cython.p_float, self.retain_buffer(np.zeros(self.row_size, np.float32), 4 * self.row_size)
        )
        self.potentials = self.allocate_doubles(max_length * crf.label_count)
        self.model_marginals = self.allocate_doubles(max_length * crf.label_count)
        self.target_marginals = self.allocate_doubles(max_length * crf.label_count)
        self.workspace = self.allocate_doubles(2 * crf.label_count + max_length)
        self.transition_potentials = self.allocate_doubles(crf.transition_count)
        self.transition_gradient = self.allocate_doubles(crf.transition_count)

    @cython.cfunc
    def retain_buffer(self, array: object, byte_count: cython.Py_ssize_t) -> cython.p_void:
        self.buffers.append(array)
        return get_buffer_pointer(array, byte_count)

    @cython.cfunc
    def allocate_doubles(self, count: cython.Py_ssize_t) -> cython.p_double:
        return cython.cast(cython.p_double, self.retain_buffer(np.zeros(count), 8 * count))

    def run_epoch(self, sequence_order: NDArray[np.int64]) -> None:
        """Take one gradient step for each sequence index in `sequence_order`."""
        count: cython.Py_ssize_t = len(sequence_order)
        if count and not 0 <= sequence_order.min() <= sequence_order.max() < self.sequence_count:
            raise ValueError(f"sequence_order has an index outside the {self.sequence_count} sequences")
        sequences = cython.cast(cython.p_longlong, get_buffer_pointer(sequence_order, 8 * count))
        i: cython.Py_ssize_t
        with cython.nogil:
            for i in range(count):
                self.update_sequence(sequences[i])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def update_sequence(self, sequence: cython.Py_ssize_t) -> cython.void:
        start: cython.Py_ssize_t = self.sequence_offsets[sequence]
        length: cython.Py_ssize_t = self.sequence_offsets[sequence + 1] - start
        transition_count: cython.int = self.crf.transition_count
        i: cython.int
        self.compute_potentials(start, length, self.task_ids[sequence])
        for i in range(transition_count):
            self.transition_potentials[i] = exp(self.transitions[i])
            self.transition_gradient[i] = 0
        if not self.crf.run_forward_backward(
            length, self.potentials, self.transition_potentials, self.gold_masks + start,
            self.target_marginals, self.workspace, self.transition_gradient, 1,
        ):  # fmt: skip
            return  # No path is consistent with the annotation.
        self.crf.run_forward_backward(
            length, self.potentials, self.transition_potentials, self.input_masks + start,
            self.model_marginals, self.workspace, self.transition_gradient, -1,
        )  # fmt: skip
        self.update_emissions(start, length, self.task_ids[sequence], self.sample_weights[sequence])
        accumulators: cython.p_double = self.transitions + transition_count
        for i in range(transition_count):
            gradient: cython.double = self.transition_gradient[i] * self.sample_weights[sequence]
            apply_adagrad_update(self.transitions + i, accumulators + i, gradient, self.transition_learning_rate)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compute_potentials(self, start: cython.Py_ssize_t, length: cython.Py_ssize_t, task: cython.int) -> cython.void:
        """Fill `potentials`. The margin is added to the score of each label that the annotation excludes."""
        label_count: cython.int = self.crf.label_count
        row_size: cython.Py_ssize_t = self.row_size
        totals = cython.declare(cython.float[8])  # type: ignore[misc, valid-type]
        i: cython.Py_ssize_t
        block: cython.int
        feature: cython.int
        k: cython.int
        for i in range(length):
            rows: cython.p_int = self.feature_rows + (start + i) * self.feature_count
            # A block is ROW_ALIGNMENT values. The literal 8 lets the compiler keep `totals` in registers.
            for block in range(0, self.row_size, 8):
                for k in range(8):
                    totals[k] = 0
                for feature in range(self.feature_count):
                    shared_row: cython.p_float = self.emissions + rows[feature] * row_size * self.task_count
                    for k in range(8):
                        totals[k] += shared_row[block + k]
                    if task:
                        for k in range(8):
                            totals[k] += shared_row[task * row_size + block + k]
                for k in range(8):
                    self.row_buffer[block + k] = totals[k]
            potentials: cython.p_double = self.potentials + i * label_count
            gold_mask: cython.p_double = self.crf.mask_data + self.gold_masks[start + i] * label_count
            self.crf.compute_potentials(self.row_buffer, potentials)
            for k in range(label_count):
                # Branchless: the factor is 1 where the mask is 1, and `margin_factor` where it is 0.
                potentials[k] *= self.margin_factor + gold_mask[k] * (1 - self.margin_factor)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def update_emissions(
        self, start: cython.Py_ssize_t, length: cython.Py_ssize_t, task: cython.int, sample_weight: cython.float
    ) -> cython.void:
        label_count: cython.int = self.crf.label_count
        row_size: cython.Py_ssize_t = self.row_size
        gradient: cython.p_float = self.row_buffer
        i: cython.Py_ssize_t
        feature: cython.int
        k: cython.int
        for k in range(row_size):
            gradient[k] = 0
        for i in range(length):
            squared_norm: cython.float = 0
            for k in range(label_count):
                index: cython.Py_ssize_t = i * label_count + k
                gradient[k] = sample_weight * (self.target_marginals[index] - self.model_marginals[index])
                squared_norm += gradient[k] * gradient[k]
            if squared_norm < MIN_SQUARED_NORM:
                continue
            rows: cython.p_int = self.feature_rows + (start + i) * self.feature_count
            for feature in range(self.feature_count):
                if rows[feature]:
                    shared_row: cython.p_float = self.emissions + rows[feature] * row_size * self.task_count
                    update_row(shared_row, gradient, row_size, squared_norm, self.learning_rate)
                    if task:
                        update_row(shared_row + task * row_size, gradient, row_size, squared_norm, self.learning_rate)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def update_row(
    row: cython.p_float,
    gradient: cython.p_float,
    row_size: cython.Py_ssize_t,
    squared_norm: cython.float,
    learning_rate: cython.float,
) -> cython.void:
    """Apply AdaGrad with one accumulator for the whole row, which is stored in its last element."""
    accumulator: cython.float = row[row_size - 1]
    step_size: cython.float = scale_adagrad_step(learning_rate, squared_norm, cython.address(accumulator))
    k: cython.Py_ssize_t
    for k in range(row_size):
        row[k] += step_size * gradient[k]
    row[row_size - 1] = accumulator
