"""The hash tables of a back-off model, and the scoring loop.

Each order above the first is a hash table with linear probing, in buckets of four slots that fill one cache line. The
key of an n-gram is its last word and the slot of its context in the order below. Keys are therefore exact, and the
n-grams can be enumerated. A block of ids is scored one order at a time with prefetching, so that cache misses overlap.
"""

from collections.abc import Sequence

import cython
from cython.cimports.kugiri.lm.storage.probing_table import MAX_TABLE_COUNT, SCORE_BLOCK_SIZE, NgramSlot, Unigram
from cython.cimports.kugiri.util.buffers import get_buffer_pointer, prefetch
from cython.cimports.kugiri.util.hashing import HASH_MULTIPLIER

from kugiri.lm import constants

BEGIN = cython.declare(cython.uint, constants.BEGIN)
NO_TOKEN = cython.declare(cython.uint, constants.NO_TOKEN)
# How many lookups, and how many insertions, ahead of the current one a bucket is prefetched.
LOOKUP_PREFETCH_DISTANCE = cython.declare(cython.int, 16)
INSERT_PREFETCH_DISTANCE = cython.declare(cython.int, 24)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def compute_bucket_index(context: cython.ulonglong, word: cython.uint, slot_count: cython.ulonglong) -> cython.uint:
    """Return the index of the first slot of the n-gram's bucket. Model files depend on this function."""
    key: cython.ulonglong = ((context << 32) | word) * HASH_MULTIPLIER
    hash_value: cython.ulonglong = ((key ^ (key >> 32)) * HASH_MULTIPLIER) >> 32
    return ((hash_value * slot_count) >> 34) << 2


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def find_in_bucket(bucket: cython.pointer[NgramSlot], context: cython.uint, word: cython.uint) -> cython.int:
    """Return the n-gram's 1-based position in `bucket`, or 0. It is branchless, because matches are unpredictable."""
    position: cython.int = 0
    k: cython.int
    for k in range(4):
        position += (k + 1) * (((bucket[k].word ^ word) | (bucket[k].context ^ context)) == 0)
    return position


def insert_ngrams(table: memoryview, entries: memoryview, slot_indices: memoryview) -> None:
    """Insert `entries` into `table`, which must have enough empty slots, and fill `slot_indices` (uint32)."""
    slot_size: cython.Py_ssize_t = cython.sizeof(NgramSlot)
    slot_count: cython.Py_ssize_t = table.nbytes // slot_size
    entry_count: cython.Py_ssize_t = entries.nbytes // slot_size
    slots = cython.cast(cython.pointer[NgramSlot], get_buffer_pointer(table, slot_count * slot_size))
    ngrams = cython.cast(cython.pointer[NgramSlot], get_buffer_pointer(entries, entry_count * slot_size))
    indices = cython.cast(cython.p_uint, get_buffer_pointer(slot_indices, 4 * entry_count))
    i: cython.Py_ssize_t
    with cython.nogil:
        for i in range(entry_count):
            indices[i] = compute_bucket_index(ngrams[i].context, ngrams[i].word, slot_count)
        for i in range(entry_count):
            prefetch(slots + indices[min(i + INSERT_PREFETCH_DISTANCE, entry_count - 1)])
            while slots[indices[i]].word != NO_TOKEN:
                indices[i] = indices[i] + 1 if indices[i] + 1 < slot_count else 0
            slots[indices[i]] = ngrams[i]


class ProbingNgramTable:
    """The n-grams of a back-off model. Other table types subclass it and override `score_block`.

    Args:
        vocabulary_size: The number of word ids.
        unigrams: `Unigram` structs, of shape [vocabulary_size].
        tables: For each order from 2, `NgramSlot` structs, of shape [slot count].
    """

    def __init__(self, vocabulary_size: int, unigrams: memoryview, tables: Sequence[memoryview]) -> None:
        if len(tables) >= MAX_TABLE_COUNT:
            raise ValueError(f"the order is {len(tables) + 1}; expected at most {constants.MAX_ORDER}")
        self.buffers = [unigrams, *tables]
        self.vocabulary_size = vocabulary_size
        self.unigrams = cython.cast(
            cython.pointer[Unigram], get_buffer_pointer(unigrams, self.vocabulary_size * cython.sizeof(Unigram))
        )
        for k, table in enumerate(tables):
            slot_count: cython.Py_ssize_t = table.nbytes // cython.sizeof(NgramSlot)
            if not 0 < slot_count < NO_TOKEN or slot_count % 4:
                raise ValueError(f"order {k + 2} has {slot_count} slots; expected a positive 32-bit multiple of 4")
            self.slot_counts[k] = slot_count
            self.tables[k] = cython.cast(
                cython.pointer[NgramSlot], get_buffer_pointer(table, slot_count * cython.sizeof(NgramSlot))
            )
        self.table_count = len(tables)
        self.order = len(tables) + 1

    def score_block(
        self, ids: cython.p_const_uint, count: cython.int, scores: cython.p_float, lengths: cython.p_uchar
    ) -> cython.void:
        """Write the log10 probability and the matched n-gram length of each of up to SCORE_BLOCK_SIZE `ids`."""
        # A query extends an n-gram that matched in the previous order by the word at its position.
        positions = cython.declare(cython.int[SCORE_BLOCK_SIZE])  # type: ignore[misc]
        contexts = cython.declare(cython.uint[SCORE_BLOCK_SIZE])  # type: ignore[misc]
        backoffs = cython.declare(cython.float[SCORE_BLOCK_SIZE])  # type: ignore[misc]
        buckets = cython.declare(cython.uint[SCORE_BLOCK_SIZE])  # type: ignore[misc]
        has_successor = cython.declare(cython.uchar[SCORE_BLOCK_SIZE])  # type: ignore[misc]
        # The score after a miss and after a hit. Indexing it avoids an unpredictable branch.
        outcomes = cython.declare(cython.float[2])  # type: ignore[misc, valid-type]
        query_count: cython.int = 0
        i: cython.int
        j: cython.int
        k: cython.int
        for i in range(count):
            word: cython.uint = ids[i]
            scores[i] = 0
            lengths[i] = 1
            if word < self.vocabulary_size:
                scores[i] = self.unigrams[word].probability if word != BEGIN else 0
                positions[query_count] = i + 1
                contexts[query_count] = word
                backoffs[query_count] = self.unigrams[word].backoff
                has_successor[i] = i + 1 < count and ids[i + 1] != BEGIN and ids[i + 1] < self.vocabulary_size
                query_count += has_successor[i]
        for k in range(self.table_count):
            table: cython.pointer[NgramSlot] = self.tables[k]
            slot_count: cython.Py_ssize_t = self.slot_counts[k]
            for j in range(query_count):
                buckets[j] = compute_bucket_index(contexts[j], ids[positions[j]], slot_count)
            for j in range(min(query_count, LOOKUP_PREFETCH_DISTANCE)):
                prefetch(table + buckets[j])
                prefetch(table + buckets[j] + 4)
            next_query_count: cython.int = 0
            for j in range(query_count):
                upcoming_bucket: cython.uint = buckets[min(j + LOOKUP_PREFETCH_DISTANCE, query_count - 1)]
                prefetch(table + upcoming_bucket)
                prefetch(table + upcoming_bucket + 4)
                i = positions[j]
                word = ids[i]
                slot: cython.Py_ssize_t = buckets[j]
                unprobed_count: cython.Py_ssize_t = slot_count  # Ends the probe in a corrupt, full table.
                match: cython.int = find_in_bucket(table + slot, contexts[j], word)
                while (match == 0) & (table[slot + 3].word != NO_TOKEN) & (unprobed_count > 0):
                    slot = slot + 4 if slot + 4 < slot_count else 0
                    unprobed_count -= 4
                    match = find_in_bucket(table + slot, contexts[j], word)
                slot += (match - 1) & 3
                # An n-gram that is stored only as a context has a positive log10 probability.
                is_hit: cython.int = (match != 0) & (table[slot].probability <= 0)
                outcomes[0] = scores[i] + backoffs[j]
                outcomes[1] = table[slot].probability
                scores[i] = outcomes[is_hit]
                lengths[i] = max(lengths[i], is_hit * (k + 2))
                positions[next_query_count] = i + 1
                contexts[next_query_count] = slot
                backoffs[next_query_count] = table[slot].backoff
                next_query_count += (match != 0) & has_successor[i]
            query_count = next_query_count

    def score_all(
        self, ids: cython.p_const_uint, count: cython.Py_ssize_t, scores: cython.p_float, lengths: cython.p_uchar
    ) -> cython.double:
        """Return the total log10 probability of any number of `ids`. `scores` and `lengths` may both be NULL."""
        block_scores = cython.declare(cython.float[SCORE_BLOCK_SIZE])  # type: ignore[misc]
        block_lengths = cython.declare(cython.uchar[SCORE_BLOCK_SIZE])  # type: ignore[misc]
        total: cython.double = 0
        scored_count: cython.Py_ssize_t = 0
        i: cython.Py_ssize_t
        while scored_count < count:
            # Consecutive blocks overlap by the length of a context.
            start: cython.Py_ssize_t = max(scored_count - self.order + 1, 0)
            end: cython.Py_ssize_t = min(start + SCORE_BLOCK_SIZE, count)
            self.score_block(ids + start, end - start, block_scores, block_lengths)
            for i in range(scored_count, end):
                total += block_scores[i - start]
                if scores:
                    scores[i] = block_scores[i - start]
                    lengths[i] = block_lengths[i - start]
            scored_count = end
        return total
