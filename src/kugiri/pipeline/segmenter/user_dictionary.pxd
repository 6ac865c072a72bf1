cimport cython

from kugiri.text.graphemes cimport Graphemes

@cython.final
cdef class UserDictionary:
    cdef unsigned long long* keys
    cdef unsigned int* children
    cdef Py_ssize_t slot_count, node_count

    cdef Py_ssize_t find_slot(self, unsigned long long key) noexcept nogil
    cdef int rehash(self, UserDictionary source, Py_ssize_t slot_count) except -1
    cdef int insert_word(self, Graphemes word) except -1
    cdef Py_ssize_t find_longest_match(self, Graphemes line, Py_ssize_t start) noexcept nogil
    cdef void apply_matches(self, Graphemes line) noexcept nogil
