"""Constrained forward-backward for a linear-chain CRF with an explicit list of scored transitions."""

from collections.abc import Sequence

import cython
import numpy as np
from cython.cimports.kugiri.ml.decoding.linear_chain import exponentiate_scores
from cython.cimports.kugiri.util.buffers import get_buffer_pointer
from numpy.typing import NDArray

# Lower bound of a score relative to the highest one, so that a label forced by a constraint has a nonzero potential.
MIN_RELATIVE_SCORE = cython.declare(cython.float, -40.0)


class LinearChainCrf:
    """The structure of a linear-chain CRF: its labels, its legal transitions and its possible constraints.

    Args:
        transitions: The legal (source label, target label) pairs.
        masks: Boolean [mask_count, label_count]. Each row is a set of labels to which a position can be limited.
            A constraint on a sequence is one row index per position.
    """

    def __init__(self, transitions: Sequence[tuple[int, int]], masks: NDArray[np.bool_]) -> None:
        self.mask_count, self.label_count = masks.shape
        self.transition_count = len(transitions)
        pairs = np.array(transitions, np.int32)
        if pairs.min() < 0 or pairs.max() >= self.label_count:
            raise ValueError(
                f"transitions has labels from {pairs.min()} to {pairs.max()}; expected 0 to {self.label_count - 1}"
            )
        self.sources, self.targets = pairs.T.copy()
        self.masks = np.array(masks, np.float64, order="C")
        self.source_data = cython.cast(cython.p_int, get_buffer_pointer(self.sources, 4 * self.transition_count))
        self.target_data = cython.cast(cython.p_int, get_buffer_pointer(self.targets, 4 * self.transition_count))
        self.mask_data = cython.cast(cython.p_double, get_buffer_pointer(self.masks, self.masks.nbytes))

    def validate_constraints(self, constraints: NDArray[np.int32]) -> None:
        """Raise ValueError unless every element of `constraints` is a row index of `masks`."""
        if len(constraints) and not 0 <= constraints.min() <= constraints.max() < self.mask_count:
            raise ValueError(
                f"constraints has mask indices from {constraints.min()} to {constraints.max()};"
                f" expected 0 to {self.mask_count - 1}"
            )

    def compute_marginals(
        self,
        scores: NDArray[np.float32],
        transition_scores: NDArray[np.float32],
        constraints: NDArray[np.int32],
        starts: Sequence[int] = (0,),
    ) -> NDArray[np.float64]:
        """Return the marginal probability of each label at each position, as [length, label_count].

        Args:
            scores: Emission scores, [length, label_count].
            transition_scores: One score for each transition.
            constraints: One row index of `masks` for each position.
            starts: The first position of each sequence, if several are concatenated.
        """
        self.validate_constraints(constraints)
        length: cython.Py_ssize_t = len(constraints)
        size: cython.Py_ssize_t = length * self.label_count
        relative_scores = np.maximum(transition_scores - transition_scores.max(), MIN_RELATIVE_SCORE)
        transition_potentials = np.exp(relative_scores, dtype=np.float64)
        potentials = np.empty((length, self.label_count))
        marginals = np.empty((length, self.label_count))
        scratch = np.empty(self.transition_count + 2 * self.label_count + length)
        score_data = cython.cast(cython.p_float, get_buffer_pointer(scores, 4 * size))
        potential_data = cython.cast(cython.p_double, get_buffer_pointer(potentials, 8 * size))
        marginal_data = cython.cast(cython.p_double, get_buffer_pointer(marginals, 8 * size))
        transition_data = cython.cast(
            cython.p_double, get_buffer_pointer(transition_potentials, 8 * self.transition_count)
        )
        constraint_data = cython.cast(cython.p_int, get_buffer_pointer(constraints, 4 * length))
        unused_counts = cython.cast(cython.p_double, get_buffer_pointer(scratch, scratch.nbytes))
        position: cython.Py_ssize_t
        start: cython.Py_ssize_t
        end: cython.Py_ssize_t
        with cython.nogil:
            for position in range(length):
                offset: cython.Py_ssize_t = position * self.label_count
                self.compute_potentials(score_data + offset, potential_data + offset)
        for start, end in zip(starts, [*starts[1:], length], strict=True):
            if not 0 <= start <= end <= length:
                raise ValueError(f"starts gives the sequence [{start}, {end}), outside the {length} positions")
            offset = start * self.label_count
            self.run_forward_backward(
                end - start,
                potential_data + offset,
                transition_data,
                constraint_data + start,
                marginal_data + offset,
                unused_counts + self.transition_count,
                unused_counts,
                0.0,
            )
        return marginals

    def compute_potentials(self, scores: cython.p_const_float, potentials: cython.p_double) -> cython.void:
        """Convert one position's `label_count` scores to potentials."""
        exponentiate_scores(scores, self.label_count, MIN_RELATIVE_SCORE, potentials)

    def run_forward_backward(
        self,
        length: cython.Py_ssize_t,
        potentials: cython.p_const_double,  # [length, label_count]
        transition_potentials: cython.p_const_double,  # [transition_count]
        constraints: cython.p_const_int,  # [length]
        marginals: cython.p_double,  # [length, label_count], output
        workspace: cython.p_double,  # [2 * label_count + length]
        transition_counts: cython.p_double,  # [transition_count]; count_weight * each expected count is added
        count_weight: cython.double,
    ) -> cython.bint:
        """Compute the marginals of one sequence. Return False if no path satisfies `constraints`."""
        label_count: cython.int = self.label_count
        beta: cython.p_double = workspace
        next_beta: cython.p_double = workspace + label_count
        scale: cython.p_double = workspace + 2 * label_count
        position: cython.Py_ssize_t
        label: cython.int
        transition: cython.int

        # alpha[i, k] = scale[i] * potential[i, k] * sum over transitions j -> k of alpha[i - 1, j] * potential[j -> k]
        for position in range(length):
            alpha: cython.p_double = marginals + position * label_count
            mask: cython.p_double = self.mask_data + constraints[position] * label_count
            for label in range(label_count):
                alpha[label] = 1 if position == 0 else 0
            if position > 0:
                for transition in range(self.transition_count):
                    previous_alpha: cython.double = alpha[self.source_data[transition] - label_count]
                    alpha[self.target_data[transition]] += previous_alpha * transition_potentials[transition]
            total: cython.double = 0
            for label in range(label_count):
                alpha[label] *= potentials[position * label_count + label] * mask[label]
                total += alpha[label]
            if not total > 0:
                return False
            scale[position] = 1 / total
            for label in range(label_count):
                alpha[label] *= scale[position]

        # beta[i - 1, j] = sum over transitions j -> k of potential[j -> k] * scale[i] * potential[i, k] * beta[i, k]
        for label in range(label_count):
            beta[label] = 1
        for position in range(length - 1, -1, -1):
            alpha = marginals + position * label_count
            mask = self.mask_data + constraints[position] * label_count
            for label in range(label_count):
                potential: cython.double = potentials[position * label_count + label]
                alpha[label] *= beta[label]
                next_beta[label] = scale[position] * potential * mask[label] * beta[label]
                beta[label] = 0
            if position > 0:
                for transition in range(self.transition_count):
                    source: cython.int = self.source_data[transition]
                    term: cython.double = transition_potentials[transition] * next_beta[self.target_data[transition]]
                    beta[source] += term
                    transition_counts[transition] += count_weight * alpha[source - label_count] * term
        return True
