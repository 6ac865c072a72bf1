cdef void* get_buffer_pointer(object buffer, Py_ssize_t size) except? NULL
cdef void* resize_block(void* block, Py_ssize_t size) except NULL nogil

cdef extern from "Python.h":
    # Cython declares PyUnicode_READ as needing the GIL, but it only reads a string's immutable data.
    unsigned int read_code_point "PyUnicode_READ" (int kind, const void* data, Py_ssize_t index) noexcept nogil
    # A cache hint that never faults. setup.py defines the macro for each compiler.
    void prefetch "KUGIRI_PREFETCH" (const void* address) noexcept nogil
