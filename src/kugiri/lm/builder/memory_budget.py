"""Allocating arrays within a memory budget. Those that do not fit are memory-mapped from temporary files."""

import mmap
import os
import re
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from kugiri.errors import KugiriError

Item = TypeVar("Item")
MIN_MEMORY_BYTES = 1 << 20
# A budget in bytes under which nothing is spilled.
UNLIMITED_MEMORY = 1 << 62
# The working memory for counting one word of a chunk.
SORT_BYTES_PER_WORD = 64
# The maximum number of words in a chunk, so that positions fit in 32 bits.
MAX_CHUNK_SIZE = 1 << 30
# Long arrays are processed in slices of about this many elements, which fit in the CPU cache.
SLICE_LENGTH = 1 << 16
# The number of slices between releases of the pages of temporary files.
RELEASE_INTERVAL = 24
MEMORY_SIZE = re.compile(r"(\d{1,15}(?:\.\d+)?) ?(?:([KMGT])I?)?B?")
BYTES_BY_PREFIX = {None: 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}


def parse_memory_size(memory: int | str) -> int:
    """Return the number of bytes for an integer, or for a string such as "500M" or "2GB"."""
    match = MEMORY_SIZE.fullmatch(str(memory).strip().upper())
    size = int(float(match[1]) * BYTES_BY_PREFIX[match[2]]) if match else 0
    if size < MIN_MEMORY_BYTES:
        raise KugiriError(f"memory must be a size of at least 1M, such as 500M or 2G, not {memory!r}")
    return size


def iter_slices(length: int) -> Iterator[slice]:
    return (slice(start, min(start + SLICE_LENGTH, length)) for start in range(0, length, SLICE_LENGTH))


class MemoryBudget:
    """Divides `total_bytes`: half for sorting, a quarter for long-lived arrays, and the rest for mapped pages.

    Attributes:
        chunk_size: The number of words that can be sorted at once.
        available_bytes: The unused part of the quarter for long-lived arrays.
    """

    def __init__(self, total_bytes: int) -> None:
        self.available_bytes = total_bytes // 4
        self.chunk_size = min(total_bytes // 2 // SORT_BYTES_PER_WORD, MAX_CHUNK_SIZE)
        self._mappings = weakref.WeakSet[mmap.mmap]()

    def release_pages(self) -> None:
        """Drop the resident pages of the temporary files. They are read again on access."""
        if hasattr(mmap, "MADV_DONTNEED"):
            for mapping in self._mappings:
                mapping.madvise(mmap.MADV_DONTNEED)

    def iter_with_page_release(self, items: Iterable[Item], interval: int = RELEASE_INTERVAL) -> Iterator[Item]:
        """Yield `items`, releasing pages after every `interval` of them and at the end."""
        for index, item in enumerate(items):
            if index % interval == 0:
                self.release_pages()
            yield item
        self.release_pages()

    def allocate(self, length: int, dtype: DTypeLike) -> NDArray[Any]:
        """Return a long-lived array of zeros."""
        size = length * np.dtype(dtype).itemsize
        if size <= self.available_bytes:
            return self.retain(np.zeros(length, dtype))
        return np.frombuffer(self.map_temporary_file(size), dtype)

    def allocate_scratch(self, length: int, dtype: DTypeLike) -> NDArray[Any]:
        """Return zeros for random access, in the sorting memory if they fit. `retain` them before the next sort."""
        if length * np.dtype(dtype).itemsize <= self.chunk_size * SORT_BYTES_PER_WORD:
            return np.zeros(length, dtype)
        return self.allocate(length, dtype)

    def retain(self, array: NDArray[Any]) -> NDArray[Any]:
        """Charge `array` to the budget until it is freed and return it, or return a memory-mapped copy."""
        if array.nbytes > self.available_bytes:
            if isinstance(array.base, memoryview):
                return array  # It is already memory-mapped.
            return np.frombuffer(self.map_temporary_file(array.nbytes, array.view(np.uint8).data), array.dtype)
        self.available_bytes -= array.nbytes
        weakref.finalize(array, self._release_bytes, array.nbytes)
        return array

    def _release_bytes(self, size: int) -> None:
        self.available_bytes += size

    def map_temporary_file(self, size: int, data: memoryview | bytes = b"") -> mmap.mmap:
        """Return a mapping of `size` bytes that begins with `data`."""
        try:
            with tempfile.TemporaryFile() as file:
                file.write(data)
                file.truncate(size)
                if hasattr(os, "posix_fallocate"):  # A full disk then raises here, instead of SIGBUS on a later write.
                    os.posix_fallocate(file.fileno(), 0, size)
                mapping = mmap.mmap(file.fileno(), size)
        except OSError as error:
            remedy = "set TMPDIR to a larger disk, or allow more memory"
            raise KugiriError(f"cannot spill to {tempfile.gettempdir()}: {error.strerror}; {remedy}") from None
        self._mappings.add(mapping)
        return mapping
