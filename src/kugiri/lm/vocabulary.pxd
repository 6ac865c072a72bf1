cimport cython

cdef struct Slot:
    unsigned long long word_hash  # 0 in an empty slot
    unsigned int word_id

@cython.final
cdef class IdBuffer:
    cdef unsigned int* values
    cdef Py_ssize_t count, capacity

    cdef int reserve(self, Py_ssize_t extra_count) except -1

@cython.final
cdef class Vocabulary:
    cdef readonly list words
    cdef readonly bint is_character_level
    cdef Slot* slots
    cdef Py_ssize_t slot_mask

    cdef Slot* find_slot(self, unsigned long long word_hash) noexcept
    cdef int grow_table(self) except -1
    cdef unsigned int add_word(self, str word, unsigned long long word_hash) except? 0
    cdef int encode_sentence(
        self, str text, Py_ssize_t start, Py_ssize_t end, IdBuffer buffer, bint add_unknown
    ) except -1
