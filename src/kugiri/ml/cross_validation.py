"""Grouped k-fold cross-validation: all items of a group fall in the same fold."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

# The group, and the fold, of an item that is in every training set and in no test set.
NO_GROUP = -1

FoldStrategy = Literal["interleaved", "contiguous", "balanced"]


class Split(NamedTuple):
    """The item indices of one fold, in ascending order."""

    train: NDArray[np.intp]
    test: NDArray[np.intp]


def assign_folds(
    groups: ArrayLike,
    fold_count: int,
    strategy: FoldStrategy = "interleaved",
    seed: int = 0,
    group_count: int | None = None,
) -> NDArray[np.intp]:
    """Assign each item to a fold.

    Args:
        groups: The group id of each item, counted from 0, or `NO_GROUP`.
        fold_count: The number of folds. Some stay empty if there are fewer groups than folds.
        strategy: "interleaved" puts group `g` in fold `g % fold_count`. "contiguous" keeps consecutive groups
            together. "balanced" gives each group, largest first, to the fold that has the fewest items.
        seed: Breaks ties between groups of equal size under "balanced".
        group_count: The number of group ids. By default, the largest id plus one.

    Returns:
        The fold of each item, or `NO_GROUP`.
    """
    if fold_count < 1:
        raise ValueError(f"fold_count must be at least 1, not {fold_count}")
    group_ids = np.asarray(groups, np.intp)
    is_grouped = group_ids != NO_GROUP
    group_sizes = np.bincount(group_ids[is_grouped], minlength=group_count or 0)
    all_groups = np.arange(len(group_sizes))
    if strategy == "interleaved":
        group_folds = all_groups % fold_count
    elif strategy == "contiguous":
        group_folds = (all_groups + 1) * fold_count // (len(all_groups) + 1)
    elif strategy == "balanced":
        group_folds = _balance_groups(group_sizes, fold_count, seed)
    else:
        raise ValueError(f"strategy must be 'interleaved', 'contiguous' or 'balanced', not {strategy!r}")
    folds = np.full(len(group_ids), NO_GROUP, np.intp)
    folds[is_grouped] = group_folds[group_ids[is_grouped]]
    return folds


def split_folds(
    groups: ArrayLike,
    fold_count: int,
    strategy: FoldStrategy = "interleaved",
    seed: int = 0,
    group_count: int | None = None,
) -> Iterator[Split]:
    """Yield a `Split` for each non-empty fold, in fold order. The parameters are those of `assign_folds`."""
    folds = assign_folds(groups, fold_count, strategy, seed, group_count)
    for fold in range(fold_count):
        is_test = folds == fold
        if is_test.any():
            yield Split(train=np.flatnonzero(~is_test), test=np.flatnonzero(is_test))


def _balance_groups(group_sizes: NDArray[np.intp], fold_count: int, seed: int) -> NDArray[np.intp]:
    """Return the fold of each group, by greedy multiway partitioning."""
    shuffled_groups = np.random.default_rng(seed).permutation(len(group_sizes))
    largest_first = shuffled_groups[np.argsort(-group_sizes[shuffled_groups], kind="stable")]
    group_folds = np.zeros(len(group_sizes), np.intp)
    fold_sizes = np.zeros(fold_count, np.intp)
    for group in largest_first:
        smallest_fold = fold_sizes.argmin()
        group_folds[group] = smallest_fold
        fold_sizes[smallest_fold] += group_sizes[group]
    return group_folds
