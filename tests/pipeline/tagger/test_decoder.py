from array import array

import numpy as np
import pytest
from support.reference_linear import (
    WINDOW_TEMPLATES,
    compute_scores,
    create_random_features,
    create_random_model,
    get_window_context,
    softmax,
)

from kugiri.pipeline.features.feature_names import WINDOW_FEATURE_NAMES
from kugiri.pipeline.tagger.model import JointLabel, Tagger


@pytest.mark.parametrize("label_count", [1, 15, 16, 17, 150, 1024])
def test_each_token_gets_the_best_label_that_the_tag_dictionary_allows(label_count):
    model = create_random_model(label_count, WINDOW_TEMPLATES, WINDOW_FEATURE_NAMES)
    features = create_random_features(label_count, 8)
    labels = [JointLabel(str(label), None, "X", None) for label in range(label_count)]
    scores = [compute_scores(model, get_window_context(features, token), label_count) for token in range(8)]
    expected = [str(row.argmax()) for row in scores]
    decoder = Tagger(labels, model).decoder
    probabilities = []
    assert decoder.decode(features)[0] == decoder.decode(features, None, probabilities)[0] == expected
    assert np.frombuffer(probabilities[3], np.float32) == pytest.approx(softmax(scores[3]), abs=1e-5)

    allowed = [label_count - 1, 0, label_count // 2]
    tag_dictionary = array("I", [get_window_context(features, 2)["word0"], allowed[0] | allowed[2] << 20 | 1 << 30])
    decoder = Tagger(labels, model, memoryview(tag_dictionary)).decoder
    assert decoder.decode(features)[0][2] == str(max(allowed, key=scores[2].__getitem__))
