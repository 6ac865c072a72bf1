cimport cython

cdef enum:
    MAX_LABELS = 1024
    MAX_FEATURES = 256  # Per example. A sum of this many quantized weights fits in 16 bits.

@cython.final
cdef class HashedWeightTable:
    cdef readonly object data
    cdef readonly float scale
    cdef const unsigned char* weights
    cdef unsigned int mask

    cdef float compute_score(self, const unsigned int* hashes, int count) noexcept nogil
    cdef void prefetch_weights(self, const unsigned int* hashes, int count, int label_count) noexcept nogil
    cdef void compute_quantized_scores(
        self, const unsigned int* hashes, int count, int label_count, short* scores
    ) noexcept nogil
    cdef void compute_scores(self, const unsigned int* hashes, int count, int label_count, float* scores) noexcept nogil
    cdef int predict_label(self, const unsigned int* hashes, int count, int label_count) noexcept nogil
    cdef int predict_among_three(self, const unsigned int* hashes, int count, const unsigned int* labels) noexcept nogil

cdef int softmax(float* scores, int count, const unsigned char* allowed) noexcept nogil
