"""Hash functions and constants. Model files store their results, so none of them may change."""

import zlib

# 2**64 divided by the golden ratio (Fibonacci hashing). Kernels cimport it from hashing.pxd.
HASH_MULTIPLIER = 0x9E3779B97F4A7C15


def hash_string(text: str) -> int:
    """Return a 32-bit hash of `text` that is the same in every process."""
    return zlib.crc32(text.encode("utf-8", "surrogatepass"))
