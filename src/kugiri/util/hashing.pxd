cdef extern from *:
    # The value in hashing.py, as a literal that the C compiler can fold.
    const unsigned long long HASH_MULTIPLIER "0x9E3779B97F4A7C15ULL"
