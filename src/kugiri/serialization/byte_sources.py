"""Byte sources for a model file: an in-memory buffer, or an open file that is read in ranges.

The file is never memory-mapped: if it were overwritten in place, kernels would follow unvalidated indices.
"""

import contextlib
import mmap
import os
import stat
import weakref
from pathlib import Path

# A range of at least this many bytes gets dedicated pages, and is therefore aligned to cache lines.
MIN_PAGED_BYTES = 1 << 14
# macOS refuses to read more than 2 GB in one call.
MAX_READ_BYTES = 1 << 30


class BufferSource:
    """Reads ranges of bytes that are already in memory."""

    def __init__(self, data: bytes) -> None:
        self._data = memoryview(data).toreadonly()
        self.size = len(self._data)

    def read_range(self, start: int, end: int) -> memoryview:
        return self._data[start:end]

    def has_changed(self) -> bool:
        return False


class FileSource:
    """Reads ranges of a file. It owns `descriptor`, so it keeps reading the same file after a rename or a deletion.

    Reads use no file position, so threads and forked processes may share an instance.
    """

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        weakref.finalize(self, os.close, descriptor).atexit = False
        status = os.fstat(descriptor)
        self.size = status.st_size
        self._change_time = status.st_ctime_ns

    def read_range(self, start: int, end: int) -> memoryview:
        """Return a private, read-only copy. It is shorter than `end - start` if the file ends before `end`."""
        buffer = allocate_buffer(end - start, file_backed=self.size > get_memory_size() // 2)
        total_read = 0
        while total_read < len(buffer):
            chunk = buffer[total_read : total_read + MAX_READ_BYTES]
            byte_count = os.preadv(self._descriptor, [chunk], start + total_read)
            if not byte_count:
                break
            total_read += byte_count
        return buffer[:total_read].toreadonly()

    def has_changed(self) -> bool:
        status = os.fstat(self._descriptor)
        return (status.st_size, status.st_ctime_ns) != (self.size, self._change_time)


ByteSource = BufferSource | FileSource


def get_memory_size() -> int:
    """Return the size of the physical memory in bytes."""
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def allocate_buffer(size: int, file_backed: bool) -> memoryview:
    """Allocate `size` bytes. A `file_backed` buffer maps a temporary file, so its pages are evictable without swap."""
    if size < MIN_PAGED_BYTES:
        return memoryview(bytearray(size))
    if file_backed:
        import tempfile

        with tempfile.TemporaryFile() as file:
            file.truncate(size)
            if hasattr(os, "posix_fallocate"):  # A full disk then raises OSError here, not SIGBUS later.
                os.posix_fallocate(file.fileno(), 0, size)
            return memoryview(mmap.mmap(file.fileno(), size))
    pages = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
    # Huge pages avoid most page faults of the copy. An operating system without them rejects the advice.
    with contextlib.suppress(AttributeError, OSError):
        pages.madvise(mmap.MADV_HUGEPAGE)
    return memoryview(pages)


def open_source(path: str) -> ByteSource:
    """Open a file. Windows has no `preadv` and cannot replace an open file, so there it is read whole and closed."""
    with Path(path).open("rb") as file:
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            raise OSError(0, "it is not a regular file")
        if hasattr(os, "preadv"):
            return FileSource(os.dup(file.fileno()))
        return BufferSource(file.read())
