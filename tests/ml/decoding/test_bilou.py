import random

import numpy as np
import pytest
from support.reference_decoding import convert_to_bilou_states, sample_bilou_constraints, score_bilou_sequences

from kugiri.ml.decoding.bilou import compute_bilou_marginals, decode_bilou


@pytest.mark.parametrize("seed", range(20))
def test_the_best_sequence_and_the_marginals_match_enumeration(seed):
    type_count = seed % 3
    scores = np.random.default_rng(seed).normal(0, 2, (1 + seed % 5, 4 * type_count + 1)).astype(np.float32)
    constraints = sample_bilou_constraints(random.Random(seed), scores)
    sequence_scores = score_bilou_sequences(scores, constraints)
    assert tuple(decode_bilou(scores, constraints)) == max(sequence_scores, key=sequence_scores.get)
    weights = np.zeros(scores.shape)
    for tags, score in sequence_scores.items():
        weights[range(len(tags)), convert_to_bilou_states(tags, type_count)] += np.exp(score)
    assert compute_bilou_marginals(scores, constraints) == pytest.approx(weights / weights[0].sum(), abs=1e-5)


def test_an_empty_sequence_has_no_tags():
    assert decode_bilou(np.zeros((0, 5))).tolist() == []


def test_invalid_arguments_are_rejected():
    with pytest.raises(ValueError, match=r"shape \(2, 4\)"):
        decode_bilou(np.zeros((2, 4)))
    with pytest.raises(ValueError, match="2 tags of at most 2"):
        decode_bilou(np.zeros((2, 5)), [0, 3])
    with pytest.raises(ValueError, match="no legal tag sequence"):
        compute_bilou_marginals(np.zeros((2, 5)), [0, 2])
