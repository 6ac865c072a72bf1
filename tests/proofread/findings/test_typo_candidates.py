import random

import pytest

from kugiri.proofread.checker import get_error_detector
from kugiri.proofread.findings.typo_candidates import EDIT_KINDS
from kugiri.proofread.findings.typo_features import EditCandidate

WORDS = ["神社", "が", "以外", "と", "いる", "の", "😀", "サーバ", "られ"]


def test_base_gain_equals_the_change_in_the_sentence_score():
    detector = get_error_detector("ja").typo_detector
    model = detector.feature_extractor.character_model
    rng = random.Random(0)
    for _ in range(20):
        text = "".join(rng.choices(WORDS, k=rng.randrange(1, 30)))
        candidates = detector.create_generator([text]).generate_candidates(text, 0, (-99.0,) * len(EDIT_KINDS))
        assert candidates
        for candidate in map(EditCandidate._make, candidates):
            edited = text[: candidate.start] + candidate.replacement + text[candidate.end :]
            assert candidate.base_gain == pytest.approx(model.score(edited) - model.score(text), abs=1e-3)
