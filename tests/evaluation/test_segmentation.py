import pytest

from kugiri import BOUNDARY, JOINED, OPEN, Doc
from kugiri.evaluation.segmentation import SegmentationMistake, score_words


def make_pair(gold, predicted):
    return Doc.from_words(gold.split()), Doc.from_words(predicted.split())


def test_metrics_match_a_manual_calculation():
    pairs = [make_pair("他 在 图书馆 看 书", "他 在 图书 馆 看书"), make_pair("图书馆 关门", "图书 馆 关门")]
    scores = score_words(pairs, {"他", "在", "看", "书"})
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx((3 / 8, 3 / 7, 6 / 15))
    assert (scores.oov_rate, scores.oov_recall, scores.iv_recall) == pytest.approx((3 / 7, 1 / 3, 2 / 4))
    assert scores.mistakes == [
        SegmentationMistake(2, ("图书馆",), ("图书", "馆"), "他在", "看书"),
        SegmentationMistake(1, ("看", "书"), ("看书",), "他在图书馆", ""),
    ]


def test_a_word_at_a_different_offset_is_incorrect():
    assert score_words([make_pair("好 好好", "好好 好")]).f1 == 0


def test_words_at_open_gaps_are_not_counted():
    gold = Doc("甲乙丙丁戊", [BOUNDARY, JOINED, BOUNDARY, OPEN, OPEN, BOUNDARY])
    scores = score_words([(gold, Doc.from_words(["甲乙", "丙", "丁戊"]))])
    assert (scores.gold_words, scores.found_words, scores.f1, scores.mistakes) == (1, 1, 1, [])
    assert scores.iv_recall is None
