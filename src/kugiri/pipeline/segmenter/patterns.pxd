from kugiri.text.graphemes cimport Graphemes

cdef bint is_inside_number(Graphemes line, Py_ssize_t gap) noexcept nogil
cdef bint apply_built_in_patterns(Graphemes line) noexcept nogil
