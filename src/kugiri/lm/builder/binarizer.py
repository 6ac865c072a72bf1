"""Converting the n-grams of a back-off model to and from the hash tables of its model file."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray

from kugiri.lm.builder.memory_budget import MemoryBudget, iter_slices
from kugiri.lm.builder.ngram_counts import IdArray, KeyArray, pack_keys, unpack_keys
from kugiri.lm.builder.smoothing import FloatArray, NgramProbabilities
from kugiri.lm.constants import BACK_OFF, LOG_ZERO, NO_TOKEN
from kugiri.lm.storage import probing_table
from kugiri.serialization.model_file import InMemoryModelFile, ModelContents, ModelFile, encode_arrays

# The NgramSlot struct of probing_table.pxd.
SLOT_DTYPE = np.dtype([("context", "<u4"), ("word", "<u4"), ("probability", "<f4"), ("backoff", "<f4")])
SLOTS_PER_BUCKET = 4
# The inverse of a hash table's load factor.
SLOTS_PER_NGRAM = 1.6
# A sentinel for the linear probability of an n-gram that is stored only as the context of longer ones.
CONTEXT_ONLY = 10.0


class StoredConfig(TypedDict):
    """The value of `lm.config` in a model file."""

    kind: str
    unit: str
    weights: NotRequired[list[float]]
    counts: list[int]
    parameters: NotRequired[int]


class NgramEntries(NamedTuple):
    """The n-grams of one order: `words` of shape [n-grams, order], with log10 probabilities and back-off weights."""

    words: IdArray
    probabilities: NDArray[np.floating]
    backoffs: NDArray[np.floating]


def to_log10(values: FloatArray) -> NDArray[np.float32]:
    with np.errstate(divide="ignore"):
        return np.asarray(np.where(values > 0, np.log10(values), LOG_ZERO), np.float32)


def to_log_probabilities(values: FloatArray) -> NDArray[np.float32]:
    """`to_log10`, clipping rounding errors above 1, which would be mistaken for CONTEXT_ONLY."""
    return to_log10(np.where(values == CONTEXT_ONLY, CONTEXT_ONLY, np.minimum(values, 1)))


def build_tables(
    orders: Iterable[NgramProbabilities], budget: MemoryBudget, prefix: str = "lm"
) -> tuple[dict[str, object], list[int]]:
    """Return each order's table under its array name, and the number of n-grams in each."""
    arrays: dict[str, object] = {}
    ngram_counts = []
    context_slots = np.zeros(0, np.uint32)  # the slot of each n-gram of the previous order
    for order, (keys, probabilities, backoffs) in enumerate(orders, 1):
        if keys is None:
            log_backoffs = np.zeros(len(probabilities), np.float32) if backoffs is None else to_log10(backoffs)
            arrays[f"{prefix}.1"] = np.column_stack([to_log_probabilities(probabilities), log_backoffs])
            ngram_counts.append(len(probabilities))
            context_slots = np.arange(len(probabilities), dtype=np.uint32)
            continue
        ngram_count = int(np.count_nonzero(probabilities))
        ngram_counts.append(ngram_count)
        bucket_count = int(SLOTS_PER_NGRAM * ngram_count) // SLOTS_PER_BUCKET + 1
        table = budget.allocate_scratch(bucket_count * SLOTS_PER_BUCKET, SLOT_DTYPE)
        slots = budget.allocate(len(keys), np.uint32)
        table["word"] = NO_TOKEN
        for block in budget.iter_with_page_release(iter_slices(len(keys))):
            kept = slice(None) if ngram_count == len(keys) else np.flatnonzero(probabilities[block])
            contexts, words = unpack_keys(keys[block][kept])
            entries = np.empty(len(words), SLOT_DTYPE)
            entries["context"] = context_slots.take(contexts)
            entries["word"] = words
            entries["probability"] = to_log_probabilities(probabilities[block][kept])
            entries["backoff"] = 0 if backoffs is None else to_log10(backoffs[block][kept])
            block_slots = np.empty(len(words), np.uint32)
            probing_table.insert_ngrams(table.view(np.uint32).data, entries.view(np.uint32).data, block_slots.data)
            slots[block][kept] = block_slots
        arrays[f"{prefix}.{order}"] = budget.retain(table).view(np.uint32)
        context_slots = slots
        del table  # If it was spilled, free the original before the next order is estimated.
    return arrays, ngram_counts


def build_model_file(
    words: Sequence[str], arrays: ModelContents, config: StoredConfig, budget: MemoryBudget | None = None
) -> ModelFile:
    word_bytes = np.frombuffer("\n".join(words).encode("utf-8", "surrogatepass"), np.uint8)
    contents = {**arrays, "lm.words": word_bytes, "lm.config": config}
    return InMemoryModelFile(encode_arrays(contents), budget.release_pages if budget else None)


def build_backoff_model(
    words: Sequence[str], orders: Iterable[NgramProbabilities], unit: str, budget: MemoryBudget
) -> ModelFile:
    arrays, ngram_counts = build_tables(orders, budget)
    return build_model_file(words, arrays, {"kind": BACK_OFF, "unit": unit, "counts": ngram_counts}, budget)


def read_ngram_entries(file: ModelFile, max_order: int) -> Iterator[NgramEntries]:
    """Yield the n-grams of each order, sorted by word ids. Those that are only contexts are included."""
    unigrams = np.frombuffer(file.get_buffer("lm.1"), np.float32).reshape(-1, 2)
    row_by_slot = np.arange(len(unigrams), dtype=np.uint32)  # for the previous order
    words = row_by_slot[:, None]
    yield NgramEntries(words, unigrams[:, 0], unigrams[:, 1])
    for order in range(2, max_order + 1):
        table = np.frombuffer(file.get_buffer(f"lm.{order}"), SLOT_DTYPE)
        slots = np.flatnonzero(table["word"] != NO_TOKEN)
        slots = slots[np.argsort(pack_keys(row_by_slot[table["context"][slots]], table["word"][slots]))]
        entries = table[slots]
        words = np.column_stack([words[row_by_slot[entries["context"]]], entries["word"]])
        row_by_slot = np.full(len(table), NO_TOKEN, np.uint32)
        row_by_slot[slots] = np.arange(len(slots))
        yield NgramEntries(words, entries["probability"], entries["backoff"])


class NgramIndex:
    """Assigns indices to the n-grams in `ngram_arrays`, each of shape [n-grams, order], and to all their prefixes.

    Attributes:
        keys: For each order from 2 to `max_order`, the sorted keys, as in `NgramCounts`.
        indices: For each of `ngram_arrays`, the index of each n-gram within its order.
    """

    def __init__(self, ngram_arrays: Sequence[IdArray], max_order: int) -> None:
        self.keys: list[KeyArray] = []
        self.indices = [ngrams[:, 0] for ngrams in ngram_arrays]
        for column in range(1, max_order):
            active = [i for i, ngrams in enumerate(ngram_arrays) if ngrams.shape[1] > column]
            key_arrays = [pack_keys(self.indices[i], ngram_arrays[i][:, column]) for i in active]
            unique_keys, inverse = np.unique(np.concatenate(key_arrays), return_inverse=True)
            ends = np.cumsum([len(keys) for keys in key_arrays])
            for i, indices in zip(active, np.split(inverse, ends), strict=False):
                self.indices[i] = indices.astype(np.uint32)
            self.keys.append(unique_keys)
