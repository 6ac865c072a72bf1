"""Viterbi and forward-backward for labeled spans in the BILOU scheme.

A score matrix has a row for each token and a column for each state: `4 * type + prefix`, with the prefixes Begin,
Inside, Last and Unit, and then one column for Outside. Results and constraints are BIO tags: 0 for O, `1 + 2 * type`
for B- and `2 + 2 * type` for I-. A negative constraint leaves its token unconstrained.

Transitions have no scores, and their only rule is that a span which opens must close. A step therefore takes time
linear in the number of types, where `LinearChainCrf` with the same legal transitions would take quadratic time.
"""

import cython
import numpy as np
from cython.cimports.kugiri.ml.decoding.bilou import BEGIN, INSIDE, LAST, MAX_SPAN_TYPES, MAX_STATES, UNIT
from cython.cimports.kugiri.ml.decoding.linear_chain import exponentiate_scores
from cython.cimports.kugiri.util.buffers import get_buffer_pointer, resize_block
from cython.cimports.libc.stdlib import free
from numpy.typing import ArrayLike, NDArray

# Added to the score of a state that a constraint excludes.
FORBIDDEN_SCORE = cython.declare(cython.float, -1e9)
# Lower bound of a score relative to the highest one, so that a state forced by a constraint has a nonzero potential.
MIN_RELATIVE_SCORE = cython.declare(cython.float, -30)


class BilouDecoder:
    """The decoder as kernels use it. It holds the state of one search, so threads cannot share an instance.

    For Viterbi, call `start_sequence`, then `advance` with the rows in blocks of any size, then `backtrack`.
    """

    def __init__(self, type_count: int) -> None:
        if not 0 <= type_count <= MAX_SPAN_TYPES:
            raise ValueError(f"type_count is {type_count}; expected 0 to {MAX_SPAN_TYPES}")
        self.type_count = type_count
        self.state_count = 4 * type_count + 1

    def __dealloc__(self) -> None:
        free(self.span_starts)

    def get_tag(self, state: cython.int) -> cython.int:
        """Return the BIO tag of a BILOU state."""
        if state == 4 * self.type_count:
            return 0
        begin_tag: cython.int = 1 + state // 4 * 2
        return begin_tag + 1 if state % 4 in (INSIDE, LAST) else begin_tag

    def start_sequence(self, length: cython.Py_ssize_t) -> cython.int:
        span_type: cython.int
        if length > self.capacity:
            self.span_starts = cython.cast(cython.p_int, resize_block(self.span_starts, 4 * length))
            self.capacity = length
        self.position = 0
        self.closed_score = 0.0
        for span_type in range(self.type_count):
            self.open_scores[span_type] = FORBIDDEN_SCORE
            self.open_starts[span_type] = 0
        return 0

    def advance(self, scores: cython.p_float, row_count: cython.Py_ssize_t, tags: cython.p_int) -> cython.void:
        """Consume the next `row_count` rows, and overwrite `scores` where a constraint applies.

        `tags` has the constraints of the whole sequence. Each consumed one is replaced by the first tag of the best
        span (or O) that ends at its token, and `span_starts` records where that span starts.
        """
        type_count: cython.int = self.type_count
        closed_score: cython.double = self.closed_score
        position: cython.int
        state: cython.int
        span_type: cython.int
        for position in range(self.position, self.position + row_count):
            if tags[position] >= 0:
                for state in range(self.state_count):
                    if self.get_tag(state) != tags[position]:
                        scores[state] += FORBIDDEN_SCORE
            best_score: cython.double = closed_score + scores[4 * type_count]
            best_tag: cython.int = 0
            best_start: cython.int = position
            for span_type in range(type_count):
                type_scores: cython.p_float = scores + 4 * span_type
                open_score: cython.double = self.open_scores[span_type]
                if open_score + type_scores[LAST] > best_score:
                    best_score = open_score + type_scores[LAST]
                    best_tag = 1 + 2 * span_type
                    best_start = self.open_starts[span_type]
                if closed_score + type_scores[UNIT] > best_score:
                    best_score = closed_score + type_scores[UNIT]
                    best_tag = 1 + 2 * span_type
                    best_start = position
                open_score += type_scores[INSIDE]
                if closed_score + type_scores[BEGIN] > open_score:
                    open_score = closed_score + type_scores[BEGIN]
                    self.open_starts[span_type] = position
                self.open_scores[span_type] = open_score
            tags[position] = best_tag
            self.span_starts[position] = best_start
            closed_score = best_score
            scores += self.state_count
        self.closed_score = closed_score
        self.position += row_count

    def backtrack(self, tags: cython.p_int) -> cython.void:
        """Replace what `advance` left in `tags` by the best tag sequence."""
        last: cython.Py_ssize_t = self.position - 1
        position: cython.Py_ssize_t
        while last >= 0:
            start: cython.Py_ssize_t = self.span_starts[last]
            tags[start] = tags[last]
            for position in range(start + 1, last + 1):
                tags[position] = tags[start] + 1
            last = start - 1

    def compute_potentials(
        self, scores: cython.p_const_float, row_count: cython.Py_ssize_t, potentials: cython.p_double
    ) -> cython.void:
        row: cython.Py_ssize_t
        for row in range(row_count):
            offset: cython.Py_ssize_t = row * self.state_count
            exponentiate_scores(scores + offset, self.state_count, MIN_RELATIVE_SCORE, potentials + offset)

    def apply_constraints(
        self, tags: cython.p_const_int, row_count: cython.Py_ssize_t, potentials: cython.p_double
    ) -> cython.void:
        """Zero the potential of each state that disagrees with its row's tag."""
        row: cython.Py_ssize_t
        state: cython.int
        for row in range(row_count):
            if tags[row] >= 0:
                for state in range(self.state_count):
                    if self.get_tag(state) != tags[row]:
                        potentials[row * self.state_count + state] = 0

    def run_forward_backward(
        self,
        potentials: cython.p_const_double,  # [row_count, state_count]
        row_count: cython.Py_ssize_t,
        open_start: cython.bint,  # whether a span may start before the first row
        open_end: cython.bint,  # whether a span may end after the last row
        marginals: cython.p_double,  # [row_count, state_count], output
    ) -> cython.bint:
        """Compute the marginal of each state. Return False if every sequence has probability 0."""
        # The weight of all paths that have a span of each type open. The backward pass appends that of closed paths.
        open_weights = cython.declare(cython.double[MAX_STATES])  # type: ignore[misc]
        type_count: cython.int = self.type_count
        outside: cython.int = 4 * type_count
        closed_weight: cython.double = 1
        row: cython.Py_ssize_t
        span_type: cython.int
        for span_type in range(type_count):
            open_weights[span_type] = open_start
        for row in range(row_count):
            potential: cython.p_const_double = potentials + row * self.state_count
            alpha: cython.p_double = marginals + row * self.state_count
            alpha[outside] = closed_weight * potential[outside]
            for span_type in range(type_count):
                column: cython.int = 4 * span_type
                alpha[column + BEGIN] = closed_weight * potential[column + BEGIN]
                alpha[column + INSIDE] = open_weights[span_type] * potential[column + INSIDE]
                alpha[column + LAST] = open_weights[span_type] * potential[column + LAST]
                alpha[column + UNIT] = closed_weight * potential[column + UNIT]
            normalize(alpha, self.state_count)
            closed_weight = alpha[outside]
            for span_type in range(type_count):
                column = 4 * span_type
                closed_weight += alpha[column + LAST] + alpha[column + UNIT]
                open_weights[span_type] = alpha[column + BEGIN] + alpha[column + INSIDE]

        for span_type in range(type_count):
            open_weights[span_type] = open_end
        open_weights[type_count] = 1
        is_feasible: cython.bint = True
        for row in range(row_count - 1, -1, -1):
            potential = potentials + row * self.state_count
            alpha = marginals + row * self.state_count
            closed_weight = open_weights[type_count]
            alpha[outside] *= closed_weight
            open_weights[type_count] = potential[outside] * closed_weight
            for span_type in range(type_count):
                column = 4 * span_type
                open_weight: cython.double = open_weights[span_type]
                alpha[column + BEGIN] *= open_weight
                alpha[column + INSIDE] *= open_weight
                alpha[column + LAST] *= closed_weight
                alpha[column + UNIT] *= closed_weight
                open_weights[type_count] += (
                    potential[column + BEGIN] * open_weight + potential[column + UNIT] * closed_weight
                )
                open_weights[span_type] = (
                    potential[column + INSIDE] * open_weight + potential[column + LAST] * closed_weight
                )
            normalize(open_weights, type_count + 1)
            if not normalize(alpha, self.state_count):
                is_feasible = False
        return is_feasible

    def sum_tag_marginals(self, marginals: cython.p_const_double, tag: cython.int) -> cython.double:
        """Return the probability of a BIO tag, from one row of state marginals."""
        if tag == 0:
            return min(marginals[4 * self.type_count], 1.0)
        type_marginals: cython.p_const_double = marginals + 4 * ((tag - 1) // 2)
        if tag % 2 == 1:
            return min(type_marginals[BEGIN] + type_marginals[UNIT], 1.0)
        return min(type_marginals[INSIDE] + type_marginals[LAST], 1.0)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def normalize(values: cython.p_double, count: cython.int) -> cython.bint:
    """Scale `values` to sum to 1. Return False, and leave them unchanged, if their sum underflows."""
    total: cython.double = 0
    index: cython.int
    for index in range(count):
        total += values[index]
    if not total > 1e-300:
        return False
    scale: cython.double = 1 / total
    for index in range(count):
        values[index] *= scale
    return True


def copy_inputs(scores: ArrayLike, constraints: ArrayLike | None) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
    """Return validated, contiguous copies of the arguments of `decode_bilou`."""
    matrix = np.array(scores, np.float32, order="C")
    if matrix.ndim != 2 or matrix.shape[1] % 4 != 1:
        raise ValueError(f"scores has the shape {matrix.shape}; expected (token_count, 4 * type_count + 1)")
    tags = np.full(len(matrix), -1, np.int32) if constraints is None else np.array(constraints, np.int32)
    max_tag = matrix.shape[1] // 2
    if tags.shape != (len(matrix),) or tags.max(initial=0) > max_tag:
        raise ValueError(f"constraints is {tags}; expected {len(matrix)} tags of at most {max_tag}")
    return matrix, tags


def decode_bilou(scores: ArrayLike, constraints: ArrayLike | None = None) -> NDArray[np.int32]:
    """Return the BIO tags of the highest-scoring legal state sequence that satisfies `constraints`.

    Args:
        scores: [token_count, 4 * type_count + 1].
        constraints: For each token, the BIO tag that it must have, or a negative number.
    """
    matrix, tags = copy_inputs(scores, constraints)
    decoder: BilouDecoder = BilouDecoder(matrix.shape[1] // 4)
    tag_data = cython.cast(cython.p_int, get_buffer_pointer(tags, tags.nbytes))
    decoder.start_sequence(len(tags))
    decoder.advance(cython.cast(cython.p_float, get_buffer_pointer(matrix, matrix.nbytes)), len(tags), tag_data)
    decoder.backtrack(tag_data)
    return tags


def compute_bilou_marginals(scores: ArrayLike, constraints: ArrayLike | None = None) -> NDArray[np.float64]:
    """Return the probability of each state at each token, shaped like `scores`. The arguments are `decode_bilou`'s.

    Raises:
        ValueError: No legal sequence satisfies `constraints`.
    """
    matrix, tags = copy_inputs(scores, constraints)
    decoder: BilouDecoder = BilouDecoder(matrix.shape[1] // 4)
    potentials = np.empty(matrix.shape)
    marginals = np.empty(matrix.shape)
    score_data = cython.cast(cython.p_float, get_buffer_pointer(matrix, matrix.nbytes))
    tag_data = cython.cast(cython.p_int, get_buffer_pointer(tags, tags.nbytes))
    potential_data = cython.cast(cython.p_double, get_buffer_pointer(potentials, potentials.nbytes))
    marginal_data = cython.cast(cython.p_double, get_buffer_pointer(marginals, marginals.nbytes))
    decoder.compute_potentials(score_data, len(tags), potential_data)
    decoder.apply_constraints(tag_data, len(tags), potential_data)
    if not decoder.run_forward_backward(potential_data, len(tags), False, False, marginal_data):
        raise ValueError(f"no legal tag sequence satisfies the constraints {tags}")
    return marginals
