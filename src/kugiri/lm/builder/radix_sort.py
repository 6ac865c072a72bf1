"""LSD radix sort of 64-bit integers. On many processors it is several times as fast as NumPy's sort."""

import cython
from cython.cimports.kugiri.util.buffers import get_buffer_pointer
from cython.cimports.libc.string import memcpy, memset

# The maximum number of bits that one pass sorts by. The histogram has 2 ** 11 entries.
MAX_DIGIT_BITS = cython.declare(cython.int, 11)


def sort_by_bits(values: memoryview, scratch: memoryview, start_bit: cython.int, end_bit: cython.int) -> None:
    """Sort `values` stably and in place by the bits in [start_bit, end_bit). `scratch` has the size of `values`."""
    if not 0 <= start_bit <= end_bit <= 64:
        raise ValueError(f"start_bit is {start_bit} and end_bit is {end_bit}; expected 0 <= start_bit <= end_bit <= 64")
    count: cython.Py_ssize_t = values.nbytes // 8
    output = cython.cast(cython.p_ulonglong, get_buffer_pointer(values, 8 * count))
    source = output
    target = cython.cast(cython.p_ulonglong, get_buffer_pointer(scratch, 8 * count))
    offsets = cython.declare(cython.Py_ssize_t[2048])  # type: ignore[misc, valid-type]
    shift: cython.int = start_bit
    i: cython.Py_ssize_t
    with cython.nogil:
        while shift < end_bit:
            # Divide the remaining bits evenly among the remaining passes.
            pass_count: cython.int = (end_bit - shift + MAX_DIGIT_BITS - 1) // MAX_DIGIT_BITS
            digit_bits: cython.int = (end_bit - shift + pass_count - 1) // pass_count
            mask: cython.Py_ssize_t = (1 << digit_bits) - 1
            memset(offsets, 0, cython.sizeof(offsets))
            for i in range(count):
                offsets[(source[i] >> shift) & mask] += 1
            total: cython.Py_ssize_t = 0
            for i in range(mask + 1):
                digit_count: cython.Py_ssize_t = offsets[i]
                offsets[i] = total
                total += digit_count
            for i in range(count):
                digit: cython.Py_ssize_t = (source[i] >> shift) & mask
                target[offsets[digit]] = source[i]
                offsets[digit] += 1
            source, target = target, source
            shift += digit_bits
        if source != output:
            memcpy(output, source, 8 * count)
