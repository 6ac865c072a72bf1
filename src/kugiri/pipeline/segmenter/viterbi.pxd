cdef Py_ssize_t decode_viterbi(
    Py_ssize_t count, const short* scores, const short* transitions, const unsigned char* gaps,
    unsigned int* back_pointers, unsigned int* boundaries) noexcept nogil
