"""Counting on a cluster. Workers read the files twice, for words and then for n-grams, and send back only counts."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kugiri.errors import KugiriError
from kugiri.lm.builder.corpus_reader import TextSource, TokenReader
from kugiri.lm.builder.memory_budget import MemoryBudget
from kugiri.lm.builder.ngram_counts import (
    NgramCounts,
    add_unigram_counts,
    count_chunk,
    merge_counts,
    split_into_chunks,
)
from kugiri.lm.constants import SPECIAL_TOKENS
from kugiri.lm.vocabulary import Vocabulary
from kugiri.util.thread_pool import DistributedExecutor

# Each task counts several files, so that there are few runs to merge.
TASKS_PER_WORKER = 2


class DistributedCounter:
    """Counts the files of `text` with `executor`. Each worker may use `memory_bytes`."""

    def __init__(self, text: TextSource, reader: TokenReader, executor: DistributedExecutor, memory_bytes: int) -> None:
        items = [Path(text)] if isinstance(text, str | os.PathLike) else list(text)
        paths = [item for item in items if isinstance(item, os.PathLike) and Path(item).exists()]
        if not items or len(paths) < len(items):
            raise KugiriError("on a cluster, text must be files or directories that every machine can reach")
        self.paths = [str(Path(path).resolve()) for path in reader.expand_paths(paths)]
        self.reader = reader
        self.executor = executor
        self.memory_bytes = memory_bytes

    def count_words(self) -> tuple[list[str], NDArray[np.int64]]:
        """Return the words in order of first occurrence, and their counts."""
        totals: dict[str, int] = {}
        for words, counts in self.executor.map(partial(count_file_words, self.reader), self.paths):
            for word, count in zip(words, counts.tolist(), strict=True):
                totals[word] = totals.get(word, 0) + count
        return list(totals), np.array(list(totals.values()), np.int64)

    def count_ngrams(self, words: list[str], order: int, budget: MemoryBudget) -> list[NgramCounts]:
        """Return the counts of orders 2 to `order`, over the final vocabulary `words`."""
        task_count = min(len(self.paths), TASKS_PER_WORKER * self.executor.worker_count)
        tasks = [self.paths[index::task_count] for index in range(task_count)]
        results = self.executor.map(partial(count_file_ngrams, self.reader, words, order, self.memory_bytes), tasks)
        return merge_counts([[counts.retain(budget) for counts in orders] for orders in results], budget)


def count_file_words(reader: TokenReader, path: str) -> Iterator[tuple[list[str], NDArray[np.int64]]]:
    """On a worker, yield the words of one file in order of first occurrence, and their counts."""
    vocabulary = Vocabulary(SPECIAL_TOKENS, reader.unit == "character")
    counts = np.zeros(0, np.int64)
    for ids in reader.read_ids(path, vocabulary, add_unknown=True):
        counts = add_unigram_counts(counts, ids, len(vocabulary))
    yield vocabulary.words, counts


def count_file_ngrams(
    reader: TokenReader, words: list[str], order: int, memory_bytes: int, paths: Sequence[str]
) -> Iterator[list[NgramCounts]]:
    """On a worker, yield the n-gram counts of each chunk of `paths`."""
    vocabulary = Vocabulary(words, reader.unit == "character")
    budget = MemoryBudget(memory_bytes)
    blocks = (ids for path in paths for ids in reader.read_ids(path, vocabulary, add_unknown=False))
    for chunk in split_into_chunks(blocks, budget.chunk_size):
        yield count_chunk(chunk, order, budget)
