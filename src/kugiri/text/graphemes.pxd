cimport cython

@cython.final
cdef class Graphemes:
    cdef const void* text
    cdef int kind
    cdef Py_ssize_t count, capacity
    cdef unsigned int combined_properties
    cdef unsigned int* padded_properties
    cdef unsigned int* properties
    cdef Py_ssize_t* starts
    cdef Py_ssize_t* ends
    cdef unsigned char* gaps

    cdef int reserve(self, Py_ssize_t count) except -1 nogil
    cdef unsigned int get_code_point(self, Py_ssize_t index) noexcept nogil
    cdef unsigned int hash_grapheme(self, Py_ssize_t index) noexcept nogil
    cdef bint follows_space(self, Py_ssize_t index) noexcept nogil

@cython.final
cdef class CharacterEncoder:
    cdef readonly int symbol_count
    cdef object tables
    cdef const unsigned short* page_index
    cdef const unsigned int* pages
    cdef const unsigned char* rules

    cdef Py_ssize_t encode(self, Graphemes graphemes, Py_ssize_t start, Py_ssize_t end, bint one_line) except -1 nogil
    cdef unsigned int get_properties(self, unsigned int code_point) noexcept nogil
    cdef Py_ssize_t append_simple_run(self, Graphemes graphemes, Py_ssize_t start, Py_ssize_t end) noexcept nogil
    cdef Graphemes encode_text(self, str text)
