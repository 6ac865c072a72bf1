"""Word clustering. Each word gets a "to" class by the words that precede it, and a "from" class by those after it."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kugiri.lm.builder.corpus_reader import strip_label
from kugiri.lm.builder.ngram_counts import CountArray, IdArray, KeyArray, group_keys, pack_keys, unpack_keys
from kugiri.lm.class_based.exchange_algorithm import ExchangeOptimizer
from kugiri.lm.constants import SPECIAL_TOKENS

# A less frequent word has too few contexts to cluster alone, so it is tied to other words of its shape.
MIN_WORD_COUNT = 5
# Longer words have the same shape as words of this length.
MAX_SHAPE_LENGTH = 3
MAX_ITERATIONS = 8
# Clustering stops when at most this share of the class assignments changes in an iteration.
CONVERGENCE_SHARE = 0.005
# Each special token is alone in a class with its id, and never moves.
FIXED_CLASS_COUNT = len(SPECIAL_TOKENS)


class BigramCounts(NamedTuple):
    left_ids: IdArray
    right_ids: IdArray
    counts: CountArray


def sum_pair_counts(left_ids: IdArray, right_ids: IdArray, counts: CountArray) -> tuple[KeyArray, NDArray[np.int64]]:
    """Return the sorted keys of the distinct pairs, and the sum of `counts` for each."""
    groups = group_keys(pack_keys(left_ids, right_ids))
    return groups.unique_keys, np.add.reduceat(counts[groups.permutation], groups.starts, dtype=np.int64)


def get_word_shape(word: str, unit: str) -> Hashable:
    """Return the features by which rare words are tied: the tag, the last character and the capped length."""
    surface = strip_label(word, unit)
    tag = word[len(surface) :] if unit == "id" else ""
    last_character = "0" if surface[-1].isdigit() else surface[-1]
    return tag, last_character, min(len(surface), MAX_SHAPE_LENGTH)


def assign_groups(words: Sequence[str], counts: CountArray, unit: str, class_count: int) -> IdArray:
    """Return each word's group, which moves between classes as a whole.

    The special tokens are the first groups, and the others are in order of descending count.
    """
    group_ids: dict[Hashable, int] = {}
    group_list = []
    for word_id, (word, count) in enumerate(zip(words, counts.tolist(), strict=True)):
        is_untied = count >= MIN_WORD_COUNT or word_id < FIXED_CLASS_COUNT + class_count
        key = word if is_untied else get_word_shape(word, unit)
        group_list.append(group_ids.setdefault(key, len(group_ids)))
    groups = np.array(group_list, np.uint32)
    ranking = np.argsort(-np.bincount(groups, counts)[FIXED_CLASS_COUNT:], kind="stable")
    ranks = np.arange(len(group_ids), dtype=np.uint32)
    ranks[FIXED_CLASS_COUNT + ranking] = np.arange(FIXED_CLASS_COUNT, len(group_ids))
    return ranks[groups]


def run_exchange_pass(
    group_classes: IdArray, groups: IdArray, context_classes: IdArray, counts: CountArray, class_count: int
) -> int:
    """Update one side's `group_classes` in place, and return the number of groups that moved.

    `groups[i]` occurs `counts[i]` times next to `context_classes[i]`. `class_count` includes the fixed classes.
    """
    keys, counts = sum_pair_counts(groups, context_classes, counts)
    first_movable = np.searchsorted(keys, FIXED_CLASS_COUNT << 32)
    groups, context_classes = unpack_keys(keys[first_movable:])
    counts = counts[first_movable:].astype(np.uint32)
    row_offsets = np.searchsorted(groups, np.arange(FIXED_CLASS_COUNT, len(group_classes) + 1)).astype(np.uint32)

    # The optimizer sees only the movable groups and classes, numbered from 0.
    assignments = group_classes[FIXED_CLASS_COUNT:] - np.uint32(FIXED_CLASS_COUNT)
    movable_class_count = class_count - FIXED_CLASS_COUNT
    pair_counts = np.zeros((class_count, movable_class_count), np.uint32)
    np.add.at(pair_counts, (context_classes, assignments[groups - FIXED_CLASS_COUNT]), counts)
    optimizer = ExchangeOptimizer(pair_counts.data, np.empty(pair_counts.shape, np.float32).data, movable_class_count)
    moved_count = optimizer.reassign_words(row_offsets.data, context_classes.data, counts.data, assignments.data)
    group_classes[FIXED_CLASS_COUNT:] = assignments + FIXED_CLASS_COUNT
    return moved_count


def cluster_words(words: Sequence[str], bigrams: BigramCounts, unit: str, class_count: int) -> tuple[IdArray, IdArray]:
    """Return the "to" class and the "from" class of each of `words`, which are in order of descending count."""
    groups = assign_groups(words, np.bincount(bigrams.right_ids, bigrams.counts, len(words)), unit, class_count)
    group_count = int(groups.max()) + 1
    total_class_count = min(FIXED_CLASS_COUNT + class_count, group_count)
    # Initially each of the most frequent groups is alone in a class, and all others share the last class.
    to_classes = np.minimum(np.arange(group_count), total_class_count - 1).astype(np.uint32)
    from_classes = to_classes.copy()
    if FIXED_CLASS_COUNT + 1 < total_class_count < group_count:
        keys, counts = sum_pair_counts(groups[bigrams.left_ids], groups[bigrams.right_ids], bigrams.counts)
        left, right = unpack_keys(keys)
        for _ in range(MAX_ITERATIONS):
            moved_count = run_exchange_pass(to_classes, right, from_classes[left], counts, total_class_count)
            moved_count += run_exchange_pass(from_classes, left, to_classes[right], counts, total_class_count)
            if moved_count <= CONVERGENCE_SHARE * 2 * group_count:
                break
    return to_classes[groups], from_classes[groups]
