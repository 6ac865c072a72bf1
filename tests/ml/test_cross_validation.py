import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kugiri.ml.cross_validation import NO_GROUP, assign_folds, split_folds


@pytest.mark.parametrize("strategy", ["interleaved", "contiguous", "balanced"])
@given(groups=st.lists(st.integers(NO_GROUP, 12), max_size=30), fold_count=st.integers(1, 6))
def test_each_grouped_item_is_tested_once_and_no_group_is_split(strategy, groups, fold_count):
    splits = list(split_folds(groups, fold_count, strategy))
    tested = sorted(index for split in splits for index in split.test)
    assert tested == [index for index, group in enumerate(groups) if group != NO_GROUP]
    assert len(splits) <= fold_count
    for train, test in splits:
        assert len(test) > 0
        assert sorted([*train, *test]) == list(range(len(groups)))
        assert {groups[index] for index in train}.isdisjoint(groups[index] for index in test)


def test_interleaved_folds_cycle_through_the_groups():
    assert assign_folds(range(7), 3).tolist() == [0, 1, 2, 0, 1, 2, 0]


def test_contiguous_folds_keep_consecutive_groups_together():
    groups = [0, NO_GROUP, 1, 2, 3, 4, 5, 6]
    assert assign_folds(groups, 4, "contiguous").tolist() == [0, NO_GROUP, 1, 1, 2, 2, 3, 3]
    assert assign_folds([0, 1, 2], 4, "contiguous", group_count=7).tolist() == [0, 1, 1]


def test_balanced_folds_have_equal_sizes():
    groups = np.repeat(np.arange(9), [10, 6, 4, 3, 3, 1, 1, 1, 1])
    assert np.bincount(assign_folds(groups, 3, "balanced")).tolist() == [10, 10, 10]


def test_the_seed_breaks_ties_between_balanced_groups():
    first, repeated, other = (assign_folds(range(20), 4, "balanced", seed).tolist() for seed in (0, 0, 1))
    assert first == repeated != other


def test_invalid_parameters_are_named_in_the_error():
    with pytest.raises(ValueError, match="fold_count must be at least 1, not 0"):
        assign_folds([0], 0)
    with pytest.raises(ValueError, match=r"strategy must be .*, not 'random'"):
        assign_folds([0], 2, "random")
