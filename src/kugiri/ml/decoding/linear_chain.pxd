cimport cython
from libc.math cimport expf

@cython.final
cdef class LinearChainCrf:
    cdef readonly int label_count, transition_count, mask_count
    cdef readonly object sources, targets, masks
    cdef int* source_data
    cdef int* target_data
    cdef double* mask_data

    cdef void compute_potentials(self, const float* scores, double* potentials) noexcept nogil
    cdef bint run_forward_backward(
        self, Py_ssize_t length, const double* potentials, const double* transition_potentials, const int* constraints,
        double* marginals, double* workspace, double* transition_counts, double count_weight) noexcept nogil

# Writes exp(score - highest score) for each of `count` scores, with the exponent clamped at `min_exponent`.
cdef inline void exponentiate_scores(
    const float* scores, int count, float min_exponent, double* potentials
) noexcept nogil:
    cdef int index
    cdef float max_score = scores[0]
    for index in range(1, count):
        max_score = max(max_score, scores[index])
    for index in range(count):
        potentials[index] = expf(max(scores[index] - max_score, min_exponent))
