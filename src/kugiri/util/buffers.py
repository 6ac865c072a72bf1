"""Memory access for kernels: pointers into Python buffers, and heap allocation."""

import cython
from cython.cimports.cpython.buffer import PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cython.cimports.libc.stdlib import realloc


def get_buffer_pointer(buffer: object, size: cython.Py_ssize_t) -> cython.p_void:
    """Return a pointer to `buffer`, which must have exactly `size` bytes.

    The caller keeps `buffer` alive, and does not resize it, while the pointer is in use.
    """
    view = cython.declare(cython.Py_buffer)
    PyObject_GetBuffer(buffer, cython.address(view), PyBUF_C_CONTIGUOUS)
    pointer: cython.p_void = view.buf
    actual_size: cython.Py_ssize_t = view.len
    PyBuffer_Release(cython.address(view))
    if actual_size != size:
        raise ValueError(f"an array has {actual_size} bytes; expected {size}")
    return pointer


def resize_block(block: cython.p_void, size: cython.Py_ssize_t) -> cython.p_void:
    """Reallocate `block` to `size` bytes. On failure, raise `MemoryError` and leave `block` valid."""
    resized: cython.p_void = realloc(block, size if size else 1)
    if not resized:
        with cython.gil:
            raise MemoryError
    return resized
