"""The CRF optimizer against a reference implementation that enumerates every path."""

from itertools import pairwise, product

import numpy as np
import pytest

from kugiri.ml.decoding.linear_chain import LinearChainCrf
from kugiri.ml.linear.crf_dataset import CrfDataset, CrfWeights
from kugiri.ml.linear.crf_optimizer import CrfOptimizer

LABEL_COUNT = 3
TRANSITIONS = [(0, 0), (0, 1), (1, 2), (2, 0), (2, 2), (1, 0)]
# Mask 0 allows every label.
MASKS = np.array([[1, 1, 1], [1, 0, 0], [0, 1, 1]], bool)
CRF = LinearChainCrf(TRANSITIONS, MASKS)
ROW_COUNT = 8
TASK_COUNT = 3
LEARNING_RATE = 0.5
TRANSITION_LEARNING_RATE = 0.25


def compute_expectations(scores, transition_scores, masks):
    """Return the label marginals and the expected transition counts."""
    label_totals = np.zeros(scores.shape)
    transition_totals = np.zeros(len(TRANSITIONS))
    partition = 0
    for path in product(range(LABEL_COUNT), repeat=len(scores)):
        if all(pair in TRANSITIONS for pair in pairwise(path)) and MASKS[masks, path].all():
            counts = np.array([list(pairwise(path)).count(transition) for transition in TRANSITIONS])
            potential = np.exp(scores[range(len(path)), path].sum() + counts @ transition_scores)
            label_totals[range(len(path)), path] += potential
            transition_totals += potential * counts
            partition += potential
    return label_totals / partition, transition_totals / partition


def apply_reference_update(weights, dataset, sequence, margin):
    positions = slice(*dataset.sequence_offsets[sequence : sequence + 2])
    feature_rows = dataset.feature_rows[positions]
    gold_masks = dataset.gold_masks[positions]
    tasks = sorted({0, dataset.task_ids[sequence]})
    scores = sum(weights.emissions[feature_rows, task, :LABEL_COUNT].sum(axis=1) for task in tasks)
    scores = scores + margin * ~MASKS[gold_masks]
    target_labels, target_transitions = compute_expectations(scores, weights.transitions[0], gold_masks)
    model_labels, model_transitions = compute_expectations(
        scores, weights.transitions[0], dataset.input_masks[positions]
    )

    sample_weight = dataset.sample_weights[sequence]
    for rows, gradient in zip(feature_rows, sample_weight * (target_labels - model_labels), strict=True):
        if gradient @ gradient < 1e-5:
            continue
        for row, task in product(rows[rows > 0], tasks):
            values = weights.emissions[row, task]
            values[-1] += gradient @ gradient
            values[:LABEL_COUNT] += LEARNING_RATE * gradient / np.sqrt(values[-1])
    gradient = sample_weight * (target_transitions - model_transitions)
    weights.transitions[1] += gradient**2
    weights.transitions[0] += TRANSITION_LEARNING_RATE * gradient / np.sqrt(weights.transitions[1])


def create_weights():
    rng = np.random.default_rng(0)
    weights = CrfWeights.zeros(ROW_COUNT, TASK_COUNT, LABEL_COUNT, len(TRANSITIONS))
    weights.emissions[1:, :, :LABEL_COUNT] = rng.normal(size=(ROW_COUNT - 1, TASK_COUNT, LABEL_COUNT))
    weights.transitions[0] = rng.normal(size=len(TRANSITIONS))
    return weights


def create_dataset(sequences, row_count=ROW_COUNT):
    """Each of `sequences` is a list of gold masks. Features are random, and tasks and sample weights vary."""
    gold_masks = np.concatenate(sequences).astype(np.int32)
    return CrfDataset(
        feature_rows=np.random.default_rng(0).integers(row_count, size=(len(gold_masks), 3), dtype=np.int32),
        gold_masks=gold_masks,
        input_masks=np.zeros_like(gold_masks),
        sequence_offsets=np.cumsum([0, *map(len, sequences)], dtype=np.int64),
        task_ids=np.arange(len(sequences), dtype=np.int32) % TASK_COUNT,
        sample_weights=np.linspace(1, 0.5, len(sequences), dtype=np.float32),
    )


def train_weights(dataset, sequence_order, margin):
    weights = create_weights()
    optimizer = CrfOptimizer(CRF, dataset, weights, LEARNING_RATE, TRANSITION_LEARNING_RATE, margin)
    optimizer.run_epoch(np.int64(sequence_order))
    return weights


@pytest.mark.parametrize("margin", [0, 2])
def test_updates_match_the_reference_implementation(margin):
    dataset = create_dataset([[1, 0, 2, 0, 1], [2], [0, 2, 2, 1]])
    sequence_order = [2, 0, 1, 0, 2]
    expected = create_weights()
    for sequence in sequence_order:
        apply_reference_update(expected, dataset, sequence, margin)
    actual = train_weights(dataset, sequence_order, margin)
    assert actual.emissions == pytest.approx(expected.emissions, abs=1e-4)
    assert actual.transitions == pytest.approx(expected.transitions, abs=1e-4)


def test_an_unannotated_sequence_changes_no_weight():
    weights = train_weights(create_dataset([[0, 0, 0, 0]]), [0], margin=4)
    assert np.array_equal(weights.emissions, create_weights().emissions)
    assert weights.transitions == pytest.approx(create_weights().transitions, abs=1e-12)


def test_out_of_range_indices_are_rejected():
    with pytest.raises(ValueError, match="mask"):
        train_weights(create_dataset([[0, 3]]), [0], margin=0)
    with pytest.raises(ValueError, match="feature_rows"):
        train_weights(create_dataset([[0, 1]], row_count=1000), [0], margin=0)
    with pytest.raises(ValueError, match="sequence_order"):
        train_weights(create_dataset([[0, 1]]), [1], margin=0)
