from itertools import pairwise, product

import numpy as np
import pytest

from kugiri.ml.decoding.linear_chain import LinearChainCrf

TRANSITIONS = [(0, 0), (0, 1), (1, 2), (2, 0), (2, 2), (1, 0)]
MASKS = np.array([[1, 1, 1], [1, 0, 0], [0, 1, 1]], bool)
CRF = LinearChainCrf(TRANSITIONS, MASKS)


def enumerate_marginals(scores, transition_scores, constraints):
    weights = np.zeros(scores.shape)
    positions = range(len(scores))
    for path in product(range(3), repeat=len(scores)):
        if all(step in TRANSITIONS for step in pairwise(path)) and MASKS[constraints, path].all():
            transition_score = sum(transition_scores[TRANSITIONS.index(step)] for step in pairwise(path))
            weights[positions, path] += np.exp(scores[positions, path].sum() + transition_score)
    return weights / weights.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("seed", range(20))
def test_marginals_match_enumeration(seed):
    rng = np.random.default_rng(seed)
    scores = rng.normal(0, 3, (1 + seed % 6, 3)).astype(np.float32)
    transition_scores = rng.normal(size=6).astype(np.float32)
    constraints = rng.integers(3, size=len(scores), dtype=np.int32)
    expected = enumerate_marginals(scores, transition_scores, constraints)
    assert CRF.compute_marginals(scores, transition_scores, constraints) == pytest.approx(expected, abs=1e-5)


def test_a_mask_index_out_of_range_is_rejected():
    with pytest.raises(ValueError, match="mask indices from 0 to 3"):
        CRF.compute_marginals(np.zeros((2, 3), np.float32), np.zeros(6, np.float32), np.int32([0, 3]))
