"""A lossy back-off model at a fifth of the size, with 16-bit fingerprints and 8-bit values. It can only score.

A bucket is one cache line of 16 n-grams. N-grams that overflow their bucket are dropped, and about one lookup in 5,000
is a false positive.
"""

from collections.abc import Iterable

import cython
import numpy as np
from cython.cimports.kugiri.lm.storage.probing_table import SCORE_BLOCK_SIZE, ProbingNgramTable
from cython.cimports.kugiri.util.buffers import get_buffer_pointer, prefetch
from cython.cimports.kugiri.util.hashing import HASH_MULTIPLIER
from cython.cimports.libc.string import memcpy
from numpy.typing import NDArray

from kugiri.lm import constants
from kugiri.lm.builder.binarizer import NgramEntries

BEGIN = cython.declare(cython.uint, constants.BEGIN)
# A stored byte b means the log10 value -b * QUANTIZATION_STEP.
QUANTIZATION_STEP = cython.declare(cython.float, 0.03125)
# Constants for four 16-bit SIMD lanes in one 64-bit integer.
LANE_ONES = cython.declare(cython.ulonglong, 0x0001000100010001)
LANE_LOW_BITS = cython.declare(cython.ulonglong, 0x7FFF7FFF7FFF7FFF)
# Multiplying by it puts the 1-based position of the lane that is 1 into the top lane.
LANE_POSITIONS = cython.declare(cython.ulonglong, 0x0001000200030004)
BUCKET_CAPACITY = 16
# The mean number of n-grams in a bucket.
MEAN_BUCKET_LOAD = 12
BUCKET_DTYPE = np.dtype([("fingerprints", "<u2", 16), ("probabilities", "u1", 16), ("backoffs", "u1", 16)])
Bucket = cython.struct(fingerprints=cython.ushort[16], probabilities=cython.uchar[16], backoffs=cython.uchar[16])  # type: ignore[misc, valid-type]


def hash_ngrams(ngrams: NDArray[np.uint32]) -> NDArray[np.uint64]:
    """Hash each row of word ids, as `QuantizedNgramTable.score_block` does incrementally."""
    multiplier = np.uint64(HASH_MULTIPLIER)
    hashes = ngrams[:, 0].astype(np.uint64)
    for words in ngrams.T[1:]:
        hashes = (((hashes + np.uint64(1)) * multiplier) ^ words) * multiplier
        hashes ^= hashes >> np.uint64(29)
    return hashes


def quantize_values(log_values: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.rint(-log_values / QUANTIZATION_STEP).clip(0, 255)


def quantize_ngrams(orders: Iterable[NgramEntries]) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
    """Return the `unigrams` and `buckets` of a `QuantizedNgramTable`. A full bucket drops its longest n-grams."""
    unigrams, *higher_orders = orders
    hashes = np.concatenate([hash_ngrams(entries.words) for entries in higher_orders])
    probabilities = np.concatenate([entries.probabilities for entries in higher_orders])
    backoffs = np.concatenate([entries.backoffs for entries in higher_orders])

    buckets = np.zeros(len(hashes) // MEAN_BUCKET_LOAD + 1, BUCKET_DTYPE)
    bucket_indices = (((hashes >> np.uint64(32)) * np.uint64(len(buckets))) >> np.uint64(32)).astype(np.intp)
    permutation = np.argsort(bucket_indices, kind="stable")
    sorted_buckets = bucket_indices[permutation]
    positions = np.arange(len(permutation)) - np.searchsorted(sorted_buckets, sorted_buckets)
    fits = positions < BUCKET_CAPACITY
    kept = permutation[fits]
    slots = (bucket_indices[kept], positions[fits])
    buckets["fingerprints"][slots] = hashes[kept].astype(np.uint16) | 1  # 0 marks an empty slot.
    buckets["probabilities"][slots] = quantize_values(probabilities[kept])
    buckets["backoffs"][slots] = quantize_values(backoffs[kept])
    return np.column_stack([unigrams.probabilities, unigrams.backoffs]).astype(np.float32), buckets.view(np.uint8)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def find_fingerprint(bucket: cython.pointer[Bucket], fingerprint: cython.ulonglong) -> cython.int:
    """Return the 1-based position of `fingerprint` in `bucket`, or 0. Four lanes are compared at once, branchlessly."""
    lanes: cython.ulonglong = 0
    position: cython.ulonglong = 0
    k: cython.int
    for k in range(4):
        memcpy(cython.address(lanes), bucket.fingerprints + 4 * k, 8)
        lanes ^= fingerprint * LANE_ONES
        matches: cython.ulonglong = ~(((lanes & LANE_LOW_BITS) + LANE_LOW_BITS) | lanes | LANE_LOW_BITS) >> 15
        position = max(position, (matches * (LANE_POSITIONS + 4 * k * LANE_ONES)) >> 48)
    return position if position <= 16 else 0


@cython.final
@cython.cclass
class QuantizedNgramTable(ProbingNgramTable):  # type: ignore[misc]
    """Scores with the `unigrams` and `buckets` that `quantize_ngrams` returns for a model of this `order`."""

    buckets: cython.pointer[Bucket]
    bucket_count: cython.ulonglong

    def __init__(self, vocabulary_size: int, unigrams: memoryview, buckets: memoryview, order: int) -> None:
        super().__init__(vocabulary_size, unigrams, [])
        if not 1 < order <= constants.MAX_ORDER:
            raise ValueError(f"order is {order}; expected 2 to {constants.MAX_ORDER}")
        if not 64 <= buckets.nbytes < 1 << 37:
            raise ValueError(f"buckets has {buckets.nbytes} bytes; expected at least 64 and fewer than 2**37")
        self.buffers.append(buckets)
        self.order = order
        self.bucket_count = buckets.nbytes // 64
        self.buckets = cython.cast(cython.pointer[Bucket], get_buffer_pointer(buckets, 64 * self.bucket_count))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score_block(
        self, ids: cython.p_const_uint, count: cython.int, scores: cython.p_float, lengths: cython.p_uchar
    ) -> cython.void:
        # A query extends an n-gram that matched in the previous order by the word at its position.
        positions = cython.declare(cython.int[SCORE_BLOCK_SIZE])  # type: ignore[misc]
        hashes = cython.declare(cython.ulonglong[SCORE_BLOCK_SIZE])  # type: ignore[misc]
        backoffs = cython.declare(cython.float[SCORE_BLOCK_SIZE])  # type: ignore[misc]
        query_count: cython.int = 0
        i: cython.int
        j: cython.int
        length: cython.int
        ProbingNgramTable.score_block(self, ids, count, scores, lengths)
        for i in range(count - 1):
            if ids[i] < self.vocabulary_size and ids[i + 1] < self.vocabulary_size and ids[i + 1] != BEGIN:
                positions[query_count] = i + 1
                hashes[query_count] = ids[i]
                backoffs[query_count] = self.unigrams[ids[i]].backoff
                query_count += 1
        for length in range(2, self.order + 1):
            for j in range(query_count):
                key: cython.ulonglong = (((hashes[j] + 1) * HASH_MULTIPLIER) ^ ids[positions[j]]) * HASH_MULTIPLIER
                hashes[j] = key ^ (key >> 29)
                prefetch(self.buckets + (((hashes[j] >> 32) * self.bucket_count) >> 32))
            next_query_count: cython.int = 0
            for j in range(query_count):
                bucket: cython.pointer[Bucket] = self.buckets + (((hashes[j] >> 32) * self.bucket_count) >> 32)
                match: cython.int = find_fingerprint(bucket, cython.cast(cython.ushort, hashes[j] | 1))
                i = positions[j]
                if not match:
                    scores[i] += backoffs[j]
                    continue
                scores[i] = -QUANTIZATION_STEP * bucket.probabilities[match - 1]
                lengths[i] = length
                positions[next_query_count] = i + 1
                hashes[next_query_count] = hashes[j]
                backoffs[next_query_count] = -QUANTIZATION_STEP * bucket.backoffs[match - 1]
                next_query_count += i + 1 < count and ids[i + 1] < self.vocabulary_size and ids[i + 1] != BEGIN
            query_count = next_query_count
