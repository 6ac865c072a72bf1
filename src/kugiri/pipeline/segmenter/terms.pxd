from kugiri.text.graphemes cimport Graphemes

cdef void apply_term_patterns(Graphemes line) noexcept nogil
cdef void apply_english_patterns(Graphemes line) noexcept nogil
