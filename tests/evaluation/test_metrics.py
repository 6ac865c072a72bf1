import numpy as np
import pytest

from kugiri.evaluation.metrics import MatchCounts, compute_roc_auc


def test_roc_auc_equals_the_pairwise_definition():
    generator = np.random.default_rng(0)
    scores = generator.integers(0, 5, 40).astype(float)
    is_positive = generator.random(40) < 0.3
    differences = scores[is_positive][:, None] - scores[~is_positive]
    assert compute_roc_auc(scores, is_positive) == pytest.approx((np.sign(differences).mean() + 1) / 2)


def test_undefined_metrics_do_not_divide_by_zero():
    assert compute_roc_auc(np.ones(3), np.ones(3, bool)) is None
    assert (MatchCounts().precision, MatchCounts().recall, MatchCounts().f1) == (0, 0, 0)
