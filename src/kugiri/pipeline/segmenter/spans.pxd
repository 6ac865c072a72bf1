cimport cython

@cython.final
cdef class WordSpans:
    cdef Py_ssize_t count, capacity
    cdef Py_ssize_t* offsets

    cdef int reserve(self, Py_ssize_t extra_count) except -1 nogil
    cdef list to_strings(self, str text, Py_ssize_t start_word, Py_ssize_t end_word)
    cdef list to_strings_with_spaces(self, str text)
    cdef bytes to_delimited_utf8(self, str text, bytes delimiter)
