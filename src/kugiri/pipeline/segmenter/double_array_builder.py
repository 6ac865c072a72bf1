"""Assigning the bases of a double-array trie, so that no two nodes share a base or a cell."""

import cython
import numpy as np
from cython.cimports.kugiri.util.buffers import get_buffer_pointer
from numpy.typing import NDArray

# A block is 64 consecutive bases: one word of a bitmap. The bitmaps extend this many blocks past the one being
# searched, which covers any 16-bit symbol.
LOOKAHEAD_BLOCKS = cython.declare(cython.Py_ssize_t, 65536 // 64 + 2)
# The search for a node starts this many blocks before the base of the previous node with as many children.
BACKTRACK_BLOCKS = cython.declare(cython.Py_ssize_t, 32)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def read_bits(bitmap: cython.p_ulonglong, start: cython.Py_ssize_t) -> cython.ulonglong:
    """Return the 64 bits from index `start`. The left shift has two steps, since a shift by 64 is undefined."""
    shift: cython.int = start & 63
    return bitmap[start >> 6] >> shift | (bitmap[(start >> 6) + 1] << 1) << (63 - shift)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def set_bit(bitmap: cython.p_ulonglong, index: cython.Py_ssize_t) -> cython.void:
    bitmap[index >> 6] |= cython.cast(cython.ulonglong, 1) << (index & 63)


def assign_bases(symbols: NDArray[np.uint16], child_offsets: NDArray[np.int64], min_base: int) -> NDArray[np.uint32]:
    """Return a base of at least `min_base` for each node.

    The children of node `i` are `symbols[child_offsets[i] : child_offsets[i + 1]]`. The algorithm is first-fit in
    descending order of child count, and tests 64 bases at a time.
    """
    node_count: cython.Py_ssize_t = len(child_offsets) - 1
    child_counts = np.diff(child_offsets)
    if node_count and (child_offsets[0] or child_offsets[-1] != len(symbols) or child_counts.min() < 1):
        raise ValueError(f"child_offsets must increase strictly from 0 to {len(symbols)}")
    order = np.argsort(-child_counts, kind="stable").astype(np.int64)
    bases = np.zeros(node_count, np.uint32)
    symbol_data = cython.cast(cython.p_ushort, get_buffer_pointer(symbols, 2 * len(symbols)))
    offset_data = cython.cast(cython.p_longlong, get_buffer_pointer(child_offsets, 8 * (node_count + 1)))
    order_data = cython.cast(cython.p_longlong, get_buffer_pointer(order, 8 * node_count))
    base_data = cython.cast(cython.p_uint, get_buffer_pointer(bases, 4 * node_count))

    bitmaps = np.zeros((2, 0), np.uint64)
    used_cells: cython.p_ulonglong = cython.NULL
    used_bases: cython.p_ulonglong = cython.NULL
    block_count: cython.Py_ssize_t = 0
    min_block: cython.Py_ssize_t = min_base // 64 + 1
    block: cython.Py_ssize_t = min_block
    previous_child_count: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    child: cython.Py_ssize_t
    for i in range(node_count):
        node: cython.Py_ssize_t = order_data[i]
        start: cython.Py_ssize_t = offset_data[node]
        end: cython.Py_ssize_t = offset_data[node + 1]
        block = max(min_block, block - BACKTRACK_BLOCKS) if end - start == previous_child_count else min_block
        previous_child_count = end - start
        while True:
            if block + LOOKAHEAD_BLOCKS > block_count:
                bitmaps = np.pad(bitmaps, ((0, 0), (0, block + LOOKAHEAD_BLOCKS)))
                block_count = bitmaps.shape[1]
                used_cells = cython.cast(cython.p_ulonglong, get_buffer_pointer(bitmaps, 16 * block_count))
                used_bases = used_cells + block_count
            candidates: cython.ulonglong = ~used_bases[block]
            for child in range(start, end):
                candidates &= ~read_bits(used_cells, 64 * block + symbol_data[child])
                if not candidates:
                    break
            if candidates:
                break
            block += 1
        base: cython.Py_ssize_t = 64 * block
        while not candidates >> (base & 63) & 1:
            base += 1
        base_data[node] = base
        set_bit(used_bases, base)
        for child in range(start, end):
            set_bit(used_cells, base + symbol_data[child])
    return bases
