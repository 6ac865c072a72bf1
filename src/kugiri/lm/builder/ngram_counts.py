"""Counting n-grams: each chunk of the text is counted by sorting, and the sorted runs are merged."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kugiri.analyzer import split_into_batches
from kugiri.errors import KugiriError
from kugiri.lm.builder.memory_budget import SLICE_LENGTH, MemoryBudget, iter_slices
from kugiri.lm.builder.radix_sort import sort_by_bits
from kugiri.lm.constants import BEGIN, END

IdArray = NDArray[np.uint32]
KeyArray = NDArray[np.uint64]
CountArray = NDArray[np.integer]
# The maximum number of distinct n-grams of one order, so that slot indices fit in 32 bits.
MAX_NGRAMS = 2_000_000_000
# The bits of a key that hold the last word.
WORD_MASK = 0xFFFFFFFF
# The maximum number of keys that one merge step sorts.
MAX_MERGE_SIZE = 16 * SLICE_LENGTH


class NgramCounts(NamedTuple):
    """The n-grams of one order above the first, sorted by key.

    An n-gram's index is its position in these arrays. A unigram's index is its word id.

    Attributes:
        keys: The index of the context in the order below, in the high 32 bits, and the last word's id.
        suffixes: The index, in the order below, of the n-gram without its first word.
        counts: The number of occurrences.
    """

    keys: KeyArray
    suffixes: IdArray
    counts: CountArray

    def retain(self, budget: MemoryBudget) -> "NgramCounts":
        return NgramCounts(budget.retain(self.keys), budget.retain(self.suffixes), budget.retain(self.counts))


class KeyGroups(NamedTuple):
    """The result of `group_keys`.

    Attributes:
        unique_keys: The distinct keys, sorted.
        permutation: The original position of each sorted key.
        starts: The position of each group's first key among the sorted keys.
        inverse: The index in `unique_keys` of each original key.
    """

    unique_keys: KeyArray
    permutation: IdArray
    starts: NDArray[np.intp]
    inverse: IdArray


def pack_keys(contexts: NDArray[np.integer], words: NDArray[np.integer]) -> KeyArray:
    keys = contexts.astype(np.uint64)
    keys <<= np.uint64(32)
    keys |= words.astype(np.uint32, copy=False)
    return keys


def unpack_keys(keys: KeyArray) -> tuple[IdArray, IdArray]:
    """Return the context indices and the word ids."""
    return (keys >> np.uint64(32)).astype(np.uint32), keys.astype(np.uint32)


def sort_keys(keys: KeyArray) -> IdArray:
    """Sort `keys` in place, and return the original position of each.

    If the context, the word and the position fit in 64 bits, they are radix-sorted together, which beats `argsort`.
    """
    position_bits = (len(keys) - 1).bit_length()
    word_bits = int(np.bitwise_or.reduce(keys) & WORD_MASK).bit_length()
    context_bits = int(keys.max(initial=0) >> 32).bit_length()
    total_bits = context_bits + word_bits + position_bits
    if total_bits > 64:
        permutation = np.argsort(keys).astype(np.uint32)
        keys[:] = keys[permutation]
        return permutation
    for block in iter_slices(len(keys)):
        narrow_keys = ((keys[block] >> 32) << word_bits) | (keys[block] & WORD_MASK)
        keys[block] = (narrow_keys << position_bits) | np.arange(block.start, block.stop, dtype=np.uint64)
    sort_by_bits(keys.data, np.empty_like(keys).data, position_bits, total_bits)
    permutation = np.empty(len(keys), np.uint32)
    for block in iter_slices(len(keys)):
        permutation[block] = keys[block] & ((1 << position_bits) - 1)
        narrow_keys = keys[block] >> position_bits
        keys[block] = ((narrow_keys >> word_bits) << 32) | (narrow_keys & ((1 << word_bits) - 1))
    return permutation


def group_keys(keys: KeyArray) -> KeyGroups:
    """Sort `keys` in place, and group the equal ones."""
    permutation = sort_keys(keys)
    is_group_start = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=is_group_start[1:])
    group_indices = np.cumsum(is_group_start, dtype=np.uint32)
    group_indices -= np.uint32(1)
    inverse = np.empty(len(keys), np.uint32)
    inverse[permutation] = group_indices
    starts = np.flatnonzero(is_group_start)
    return KeyGroups(keys[starts], permutation, starts, inverse)


def split_into_chunks(blocks: Iterable[IdArray], chunk_size: int) -> Iterator[IdArray]:
    """Regroup `blocks` of whole sentences into chunks of whole sentences, of up to about `chunk_size` ids."""
    segment_size = max(chunk_size // 4, 1)

    def iter_segments() -> Iterator[IdArray]:
        for ids in blocks:
            sentence_starts = np.flatnonzero(ids == BEGIN)
            yield from np.split(ids, sentence_starts[1:][np.diff(sentence_starts // segment_size) > 0])

    return (np.concatenate(batch) for batch in split_into_batches(iter_segments(), len, chunk_size * 3 // 4))


def add_unigram_counts(counts: NDArray[np.int64], ids: IdArray, vocabulary_size: int) -> NDArray[np.int64]:
    """Return `counts` plus the occurrences in `ids`. The vocabulary may have grown since `counts` was computed."""
    return np.pad(counts, (0, vocabulary_size - len(counts))) + np.bincount(ids, minlength=vocabulary_size)


def count_chunk(ids: IdArray, order: int, budget: MemoryBudget) -> list[NgramCounts]:
    """Count the n-grams of orders 2 to `order` in `ids`, which are whole sentences between <s> and </s>."""
    orders = []
    positions = np.arange(len(ids), dtype=np.int32)  # where an n-gram of the current order starts
    ngram_indices = ids.copy()  # for each position, the index of the n-gram that starts there
    for context_length in range(1, order):
        positions = positions[ids[context_length - 1 :][positions] != END]
        groups = group_keys(pack_keys(ngram_indices[positions], ids[context_length:][positions]))
        suffixes = ngram_indices[1:][positions[groups.permutation[groups.starts]]]
        counts = np.diff(groups.starts, append=len(positions)).astype(np.uint32)
        orders.append(NgramCounts(groups.unique_keys, suffixes, counts).retain(budget))
        ngram_indices[positions] = groups.inverse
        del groups, suffixes, counts  # Free them before the next sort.
    return orders


def iter_key_ranges(runs: Sequence[KeyArray], range_size: int) -> Iterator[list[slice]]:
    """Partition the key space into ranges of about `range_size` keys, and yield each range's slice of every run."""
    samples_per_range = 4 * len(runs)
    sample_step = max(range_size // samples_per_range, 1)
    samples = np.sort(np.concatenate([run[::sample_step] for run in runs]))
    pivots = np.unique(samples[::samples_per_range])
    boundaries = [[*np.searchsorted(run, pivots).tolist(), len(run)] for run in runs]
    for starts, ends in pairwise(zip(*boundaries, strict=True)):
        yield list(map(slice, starts, ends))


def concatenate_slices(arrays: Sequence[NDArray[np.integer]], slices: Sequence[slice]) -> NDArray[np.integer]:
    return np.concatenate([array[block] for array, block in zip(arrays, slices, strict=True)])


def merge_order(runs: Sequence[NgramCounts], budget: MemoryBudget) -> tuple[NgramCounts, list[IdArray]]:
    """Merge `runs` of one order, whose keys refer to the same lower order.

    Returns the merged counts, and for each run the merged index of each of its n-grams.
    """
    capacity = sum(len(run.keys) for run in runs)
    keys = budget.allocate(capacity, np.uint64)
    suffixes = budget.allocate(capacity, np.uint32)
    counts = budget.allocate(capacity, np.int64)
    index_maps = [budget.allocate(len(run.keys), np.uint32) for run in runs]
    key_ranges = iter_key_ranges([run.keys for run in runs], min(budget.chunk_size, MAX_MERGE_SIZE))
    end = 0
    for slices in budget.iter_with_page_release(key_ranges, interval=1):
        groups = group_keys(concatenate_slices([run.keys for run in runs], slices).view(np.uint64))
        range_suffixes = concatenate_slices([run.suffixes for run in runs], slices)
        range_counts = concatenate_slices([run.counts for run in runs], slices)
        start = end
        end += len(groups.unique_keys)
        if end > MAX_NGRAMS:
            raise KugiriError(f"an order has more than {MAX_NGRAMS:,} distinct n-grams; use less text or a lower order")
        keys[start:end] = groups.unique_keys
        suffixes[start:end] = range_suffixes[groups.permutation[groups.starts]]
        counts[start:end] = np.add.reduceat(range_counts[groups.permutation], groups.starts, dtype=np.int64)
        run_ends = np.cumsum([block.stop - block.start for block in slices])
        for index_map, block, indices in zip(index_maps, slices, np.split(groups.inverse, run_ends), strict=False):
            index_map[block] = indices + np.uint32(start)
    return NgramCounts(keys[:end], suffixes[:end], counts[:end]), index_maps


def merge_counts(chunk_counts: list[list[NgramCounts]], budget: MemoryBudget) -> list[NgramCounts]:
    """Merge the counts of each order over all chunks. The lists in `chunk_counts` are emptied to free memory."""
    if len(chunk_counts) == 1:
        return chunk_counts[0]
    orders = []
    index_maps: list[IdArray] = []
    while chunk_counts[0]:
        runs = [chunk_orders.pop(0) for chunk_orders in chunk_counts]
        # Refer to the merged lower order. The index maps are monotonic, so the keys stay sorted.
        for run, index_map in zip(runs, index_maps, strict=False):
            for block in budget.iter_with_page_release(iter_slices(len(run.keys))):
                contexts, words = unpack_keys(run.keys[block])
                run.keys[block] = pack_keys(index_map[contexts], words)
                run.suffixes[block] = index_map[run.suffixes[block]]
        merged, index_maps = merge_order(runs, budget)
        orders.append(merged)
    return orders


def count_ngrams(chunks: Iterable[IdArray], order: int, budget: MemoryBudget) -> list[NgramCounts]:
    """Return the counts of orders 2 to `order`."""
    return merge_counts([count_chunk(ids, order, budget) for ids in chunks], budget)


def iter_context_blocks(keys: KeyArray) -> Iterator[tuple[slice, IdArray, NDArray[np.intp]]]:
    """Yield slices of sorted `keys` that hold whole contexts, with those contexts and their offsets in the slice."""
    start = 0
    while start < len(keys):
        max_key = keys[min(start + SLICE_LENGTH, len(keys)) - 1] | np.uint64(WORD_MASK)
        block = slice(start, int(np.searchsorted(keys, max_key, "right")))
        contexts, _ = unpack_keys(keys[block])
        context_starts = np.flatnonzero(np.append(True, contexts[1:] != contexts[:-1]))
        yield block, contexts[context_starts], context_starts
        start = block.stop
