# One text, in a form that can be read without the GIL.
cdef struct TextView:
    void* data
    int kind  # The bytes per code point.
    Py_ssize_t length
    # Gap constraints, each NULL or [length + 1].
    char* pattern_gaps
    char* annotated_gaps
    # In a batch, the number of words in this text and in all those before it.
    Py_ssize_t cumulative_word_count
