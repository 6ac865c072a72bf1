cimport cython

cdef enum:
    MAX_SPAN_TYPES = 255
    MAX_STATES = 4 * MAX_SPAN_TYPES + 1

# The column of each BILU prefix among the four columns of a span type.
cdef enum:
    BEGIN = 0
    INSIDE = 1
    LAST = 2
    UNIT = 3

@cython.final
cdef class BilouDecoder:
    cdef readonly int type_count, state_count
    # The Viterbi state: the best score with every span closed, and with a span of each type still open.
    cdef Py_ssize_t position, capacity
    cdef double closed_score
    cdef double open_scores[MAX_SPAN_TYPES]
    cdef int open_starts[MAX_SPAN_TYPES]
    cdef int* span_starts

    cdef int start_sequence(self, Py_ssize_t length) except -1 nogil
    cdef void advance(self, float* scores, Py_ssize_t row_count, int* tags) noexcept nogil
    cdef void backtrack(self, int* tags) noexcept nogil
    cdef void compute_potentials(self, const float* scores, Py_ssize_t row_count, double* potentials) noexcept nogil
    cdef void apply_constraints(self, const int* tags, Py_ssize_t row_count, double* potentials) noexcept nogil
    cdef bint run_forward_backward(
        self, const double* potentials, Py_ssize_t row_count, bint open_start, bint open_end, double* marginals
    ) noexcept nogil
    cdef double sum_tag_marginals(self, const double* marginals, int tag) noexcept nogil
    cdef int get_tag(self, int state) noexcept nogil
