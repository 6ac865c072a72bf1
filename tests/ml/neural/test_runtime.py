"""The encoder and the heads agree with their reference implementations."""

from itertools import pairwise

import numpy as np
import pytest
from support import reference_neural as reference

from kugiri.ml.decoding.mst import decode_mst
from kugiri.ml.neural.encoder import MAX_SEQUENCE_LENGTH
from kugiri.ml.neural.kernels import ACTIVATION_LEVELS, apply_tanh
from kugiri.ml.neural.layers import compute_softmax
from kugiri.ml.neural.output_layer import FineTuningConfig, OutputLayer
from kugiri.ml.neural.tree_head import MAX_HEAD_DISTANCE


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def generate_keys(rng, lengths):
    """A sixth of the keys is outside a vocabulary of range(5, 55)."""
    return rng.integers(0, 60, (sum(lengths), 4), np.uint32), [0, *np.cumsum(lengths).tolist()]


def test_tanh_is_rounded_to_activation_levels():
    values = np.concatenate([np.linspace(-8, 8, 1001), [-1e6, 1e6]]).astype(np.float32)[None]
    expected = np.tanh(values)
    apply_tanh(values)
    assert np.abs(values - expected).max() < 0.55 / ACTIVATION_LEVELS
    assert (values * ACTIVATION_LEVELS % 1 == 0).all()


def test_states_match_reference(rng):
    encoder = reference.create_encoder(rng, range(5, 55))
    keys, starts = generate_keys(rng, [3, 1, 40, 7, 7, 2])
    expected = np.vstack([reference.encode_sentence(encoder, keys[start:end]) for start, end in pairwise(starts)])
    assert np.abs(encoder.encode(keys, starts) - expected).max() < 0.015


def test_states_are_bitwise_independent_of_batch(rng):
    encoder = reference.create_encoder(rng, range(5, 55), width=128)
    keys, starts = generate_keys(rng, [*rng.integers(1, 40, 70).tolist(), MAX_SEQUENCE_LENGTH + 9])
    separate = [encoder.encode(keys[start:end], [0, end - start]) for start, end in pairwise(starts)]
    assert np.array_equal(encoder.encode(keys, starts), np.vstack(separate))


@pytest.mark.parametrize("fixed_heads", [{}, {0: 5, 3: -1}, {2: 1, 1: 0}])
def test_tree_and_scores_match_reference(rng, fixed_heads):
    head = reference.create_tree_head(rng, 32, 5)
    for _ in range(20):
        states = rng.normal(size=(8, 32)).astype(np.float32)
        scores = reference.score_arcs(head, states)
        heads = np.array([fixed_heads.get(token, -2) for token in range(8)], np.int32)
        decoder = head.create_decoder(states)
        decoder.decode([0, 8], heads)
        expected = np.array(decode_mst(scores, [fixed_heads.get(token) for token in range(8)]))
        arcs, expected_arcs = ((np.arange(8), np.where(tree < 0, np.arange(8), tree)) for tree in (heads, expected))
        assert scores[arcs].sum() == pytest.approx(scores[expected_arcs].sum(), abs=0.02)
        assert all(heads[token] == fixed_head for token, fixed_head in fixed_heads.items())
        assert decoder.compute_probabilities([0, 8], heads) == pytest.approx(compute_softmax(scores)[arcs], abs=0.01)
        difference = head.score_relations(states, heads) - reference.score_relations(head, states, heads)
        assert np.abs(difference[heads >= 0]).max() < 0.01


def test_long_sentence_has_one_root_and_only_annotated_arcs_beyond_window(rng):
    heads = np.full(3000, -2, np.int32)
    heads[0] = 2999
    decoder = reference.create_tree_head(rng, 32, 5).create_decoder(rng.normal(size=(3000, 32)).astype(np.float32))
    decoder.decode([0, 3000], heads)
    assert np.count_nonzero(heads == -1) == 1
    assert np.flatnonzero((heads >= 0) & (np.abs(heads - np.arange(3000)) > MAX_HEAD_DISTANCE)).tolist() == [0]


def test_head_in_another_sentence_is_rejected(rng):
    decoder = reference.create_tree_head(rng, 32, 5).create_decoder(np.zeros((4, 32), np.float32))
    with pytest.raises(ValueError, match="token 0 has the head 3"):
        decoder.decode([0, 2, 4], np.array([3, -2, -2, -2], np.int32))


def test_fine_tuning_fits_new_label_and_keeps_other_outputs(rng):
    # All inputs share a large mean, so a step without preconditioning would change every output.
    inputs = rng.normal(1, 0.3, (1000, 64)).astype(np.float32)
    layer = OutputLayer.from_sample(reference.create_linear(rng, 64, 4).scale_outputs(3), inputs)
    allowed = np.tile(np.arange(5) == 4, (3, 1))
    config = FineTuningConfig(learning_rate=1, epochs=10, seed=0)
    tuned = layer.insert_outputs(4, 1).fine_tune_classifier(inputs[:3], np.ones(3, np.float32), allowed, config)
    labels = tuned.linear.compute_outputs(inputs).argmax(axis=1)
    assert labels[:3].tolist() == [4, 4, 4]
    assert (labels == layer.linear.compute_outputs(inputs).argmax(axis=1)).mean() > 0.85
