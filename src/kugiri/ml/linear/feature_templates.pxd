cimport cython
from kugiri.ml.linear.weight_table cimport MAX_FEATURES
from kugiri.util.hashing cimport HASH_MULTIPLIER

@cython.final
cdef class FeatureTemplates:
    cdef readonly int template_count, feature_count
    cdef readonly list texts
    cdef unsigned short feature_indices[MAX_FEATURES][4]
    cdef unsigned long long seeds[MAX_FEATURES]

    cdef void compute_hashes(self, const unsigned int* context, unsigned int* hashes) noexcept nogil

# An order-dependent hash of two values. Stored models depend on the result.
cdef inline unsigned int combine_hashes(unsigned int first, unsigned int second) noexcept nogil:
    return ((first + 1ULL) * HASH_MULTIPLIER + (second + 1ULL) * 0xD6E8FEB86659FD93ULL ^ first) >> 32
