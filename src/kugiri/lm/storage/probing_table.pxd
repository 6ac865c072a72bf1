cdef enum:
    # The maximum number of ids in one call of score_block.
    SCORE_BLOCK_SIZE = 1024
    # Equal to constants.MAX_ORDER.
    MAX_TABLE_COUNT = 32

# Probabilities and back-off weights are log10.
cdef struct Unigram:
    float probability, backoff

cdef struct NgramSlot:
    unsigned int context, word
    float probability, backoff

cdef class ProbingNgramTable:
    cdef list buffers  # keeps the memory behind the pointers alive
    cdef readonly int order
    cdef readonly Py_ssize_t vocabulary_size
    cdef Unigram* unigrams
    # The hash tables of orders 2 and up.
    cdef int table_count
    cdef NgramSlot* tables[MAX_TABLE_COUNT]
    cdef Py_ssize_t slot_counts[MAX_TABLE_COUNT]

    cdef void score_block(self, const unsigned int* ids, int count, float* scores, unsigned char* lengths) noexcept nogil
    cdef double score_all(
        self, const unsigned int* ids, Py_ssize_t count, float* scores, unsigned char* lengths
    ) noexcept nogil
