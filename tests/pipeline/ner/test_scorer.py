import math
import random
from array import array

import pytest
from support.reference_decoding import sample_bilou_constraints, score_bilou_sequences
from support.reference_linear import (
    WINDOW_TEMPLATES,
    compute_scores,
    create_random_features,
    create_random_model,
    get_window_context,
)

from kugiri.ml.decoding.bilou import decode_bilou
from kugiri.pipeline.features.feature_names import WINDOW_FEATURE_NAMES
from kugiri.pipeline.ner.scorer import EntityScorer, EntityWorkspace

TYPE_COUNT = 2


def create_workspace_and_scores(seed, token_count):
    """Return the kernel's workspace, and the score matrix of the reference implementation."""
    model = create_random_model(seed, WINDOW_TEMPLATES, WINDOW_FEATURE_NAMES)
    features = create_random_features(seed, token_count)
    scores = []
    for token in range(token_count):
        outputs = compute_scores(model, get_window_context(features, token), 5 + 5 * TYPE_COUNT)
        row = []
        for type_outputs in outputs[5:].reshape(TYPE_COUNT, 5):
            row.extend(outputs[1:5] + type_outputs[0] + type_outputs[1:])
        scores.append([*row, outputs[0]])
    return EntityWorkspace(EntityScorer(model.templates, model.table, TYPE_COUNT), features), scores


@pytest.mark.parametrize("seed", range(20))
def test_tags_and_probabilities_match_enumeration(seed):
    workspace, scores = create_workspace_and_scores(seed, 5)
    constraints = array("i", sample_bilou_constraints(random.Random(seed), scores))
    sequence_scores = score_bilou_sequences(scores, constraints)
    tags = constraints[:]
    workspace.decode([0, 5], tags)
    assert sequence_scores[tuple(tags)] == pytest.approx(max(sequence_scores.values()))
    total = sum(map(math.exp, sequence_scores.values()))
    expected = [
        sum(math.exp(score) for sequence, score in sequence_scores.items() if sequence[token] == tag) / total
        for token, tag in enumerate(tags)
    ]
    assert workspace.compute_probabilities([0, 5], constraints, tags) == pytest.approx(expected, abs=1e-4)


def test_each_long_sentence_is_decoded_as_one_score_matrix():
    workspace, scores = create_workspace_and_scores(0, 90)
    tags = array("i", [-2]) * 90
    workspace.decode([0, 37, 90], tags)
    assert tags.tolist() == [*decode_bilou(scores[:37]), *decode_bilou(scores[37:])]
