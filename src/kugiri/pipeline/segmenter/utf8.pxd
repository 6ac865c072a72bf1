cimport cython
from kugiri.pipeline.segmenter.spans cimport WordSpans

@cython.final
cdef class Utf8Batch:
    cdef object input_buffers
    cdef readonly list output_buffers
    cdef readonly Py_ssize_t row_count, word_count, output_size
    cdef int* row_offsets
    cdef unsigned char* data
    cdef int* list_offsets
    cdef int* word_offsets
    cdef unsigned char* output
    # The row that was decoded last, and the offset in `data` of each of its code points.
    cdef unsigned int* code_points
    cdef int* byte_offsets

    cdef Py_ssize_t decode_row(self, Py_ssize_t row) noexcept nogil
    cdef void append_words(self, Py_ssize_t row, WordSpans spans) noexcept nogil
