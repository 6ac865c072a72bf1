from array import array

import numpy as np
import pytest
from support.reference_linear import (
    compute_scores,
    create_random_features,
    create_random_model,
    get_window_context,
    softmax,
)

from kugiri.pipeline.features.candidate_ranker import CandidateRanker, build_ranker_feature_names


@pytest.mark.parametrize("seed", range(5))
def test_ranking_matches_the_reference(seed):
    templates = ["value+word0", "value+other.word+shared", "value"]
    model = create_random_model(seed, templates, build_ranker_feature_names(["value"], ["shared"]))
    features = create_random_features(seed, 5)
    context = get_window_context(features, 1) | {"other.word": get_window_context(features, 4)["word0"], "shared": 7}
    expected_scores = np.array([compute_scores(model, context | {"value": value}, 1)[0] for value in range(6)])
    ranker = CandidateRanker(model.templates, model.table, 1)
    best, probabilities = ranker.rank(features, 1, array("I", range(6)).tobytes(), 4, (7,))
    assert best == expected_scores.argmax()
    assert probabilities == pytest.approx(softmax(expected_scores), abs=1e-5)
