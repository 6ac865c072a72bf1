cimport cython
from kugiri.ml.linear.feature_templates cimport FeatureTemplates

# One row of the matrix. `feature_names.TOKEN_FEATURE_NAMES` gives each field's stored name and meaning, in this order.
cdef struct TokenFeatures:
    unsigned int segment, word, first_character, last_character, prefix2, suffix2, suffix3, shape, length
    unsigned int lexicon_tag, lexicon_tag_set, coarse_tag_set, ambiguity_class, cluster, pos, tag

cdef enum:
    TOKEN_FEATURE_COUNT = 16
    LEXEME_FEATURE_COUNT = 5
    WINDOW_FEATURE_COUNT = 5 * TOKEN_FEATURE_COUNT
    WINDOW_CONTEXT_SIZE = WINDOW_FEATURE_COUNT + 1   # a context ends with a zero

@cython.final
cdef class TokenFeatureMatrix:
    cdef readonly Py_ssize_t token_count
    cdef TokenFeatures* rows

    cdef int check_range(self, Py_ssize_t start, Py_ssize_t end) except -1
    cdef void write_window(self, Py_ssize_t token, unsigned int* context) noexcept nogil
    cdef void compute_hashes(self, Py_ssize_t token, FeatureTemplates templates, unsigned int* hashes) noexcept nogil

@cython.final
cdef class TokenFeatureExtractor:
    cdef object buffers
    cdef const unsigned int* characters
    cdef const unsigned int* slots
    cdef const unsigned int* feature_rows
    cdef unsigned long long bucket_count

    cdef bint write_surface_features(
        self, int kind, const void* text, Py_ssize_t start, Py_ssize_t end, TokenFeatures* row) noexcept nogil
    cdef void write_lexeme_features(self, TokenFeatures* rows, Py_ssize_t token_count) noexcept nogil
    cdef int write_rows(self, str text, bytes token_offsets, unsigned int segment, TokenFeatures* rows) except -1
