cimport cython

cdef packed struct Cell:
    unsigned long long link
    unsigned short symbol
    unsigned short word_class

# The fields of templates.Template.
cdef struct TemplateStruct:
    Py_ssize_t feature_type, shift, stride, first_row

@cython.final
cdef class LineFeatures:
    cdef Py_ssize_t capacity, stride
    cdef unsigned int* ids
    cdef unsigned int* walk_starts
    cdef unsigned int* walk_bases
    cdef short* scores

    cdef int reserve(self, Py_ssize_t count) except -1 nogil

@cython.final
cdef class FeatureScorer:
    cdef object buffers
    cdef readonly int symbol_count
    cdef const unsigned int* roots
    cdef const Cell* cells
    cdef const short* weights
    cdef TemplateStruct[64] templates
    cdef int template_count
    # Both are indexed by FeatureType.
    cdef unsigned int[9] max_ids
    cdef TemplateStruct[9] first_templates

    cdef int extract_features(self, const unsigned int* properties, Py_ssize_t count, LineFeatures line) except -1 nogil
    cdef Py_ssize_t match_bigrams(self, Py_ssize_t length, LineFeatures line) noexcept nogil
    cdef void match_longer_keys(self, Py_ssize_t walk_count, LineFeatures line) noexcept nogil
    cdef void compute_scores(self, Py_ssize_t count, LineFeatures line) noexcept nogil
