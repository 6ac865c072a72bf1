import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support.synthetic_labels import PHRASE_BY_LEVEL, generate_labels

from kugiri import KugiriError
from kugiri.evaluation.metrics import compute_roc_auc
from kugiri.ml.cross_validation import split_folds
from kugiri.proofread import Checker, evaluate, train
from kugiri.proofread.classifier.calibration import Calibration, softmax
from kugiri.proofread.classifier.evaluation import compute_recall_at
from kugiri.proofread.classifier.trainer import ClassifierConfig, ClassifierTrainer, resample_rows


def test_trained_model_predicts_levels_and_highlights_the_decisive_phrase(tmp_path):
    train(generate_labels(), tmp_path / "custom.kugiri", balance="up")
    review = Checker(tmp_path / "custom.kugiri")("".join(f"その町には{phrase}がある。" for phrase in PHRASE_BY_LEVEL))
    assert [sentence.level for sentence in review.sentences] == [0, 1, 2, 3]
    assert review.ranked[0] is review.sentences[3]
    assert review.serialize_sentence(review.ranked[0])["highlights"][0]["text"] in "確かな数字が"


def test_every_label_is_scored_once_with_each_balance_method():
    counts = np.bincount([label.level for label in generate_labels()]).tolist()
    for result in evaluate(generate_labels(), balance=["none", "down", "mean", "up"], folds=3, epochs=5):
        assert list(map(sum, result["confusion"])) == counts
        assert result["roc_auc"] > 0.95 > result["baselines"]["majority"]["accuracy"]


def test_learning_curve_has_a_point_for_each_fraction():
    (result,) = evaluate(generate_labels(900), folds=2, curve=True, epochs=2)
    assert [point["share"] for point in result["curves"]["by_size"]] == [0.125, 0.25, 0.5, 1]


@pytest.mark.parametrize(
    ("balance", "sizes"), [("none", [9, 4, 2, 1]), ("down", [1] * 4), ("mean", [4] * 4), ("up", [9] * 4)]
)
def test_resampling_equalizes_the_level_counts(balance, sizes):
    levels = np.repeat([3, 0, 1, 2, 3], [5, 9, 4, 2, 1])
    rows = resample_rows(np.arange(5, len(levels)), levels, balance, 0)
    assert np.bincount(levels[rows]).tolist() == sizes and rows.min() >= 5


def test_training_and_test_rows_share_no_page_and_no_text():
    originals = generate_labels()
    all_labels = originals + [label._replace(page="copy") for label in originals[:9]]
    trainer = ClassifierTrainer(all_labels, ClassifierConfig())
    for train_rows, test_rows in split_folds(trainer.page_ids, 10, "balanced"):
        train_labels = [all_labels[row] for row in trainer.exclude_overlap(train_rows, test_rows)]
        test_labels = [all_labels[row] for row in test_rows]
        assert {label.page for label in train_labels}.isdisjoint(label.page for label in test_labels)
        assert {label.text for label in train_labels}.isdisjoint(label.text for label in test_labels)


def test_metrics_match_their_definitions():
    rng = np.random.default_rng(0)
    scores, is_positive = rng.integers(0, 9, 500).astype(float), rng.random(500) < 0.3
    assert compute_roc_auc(scores, is_positive) == pytest.approx(roc_auc_score(is_positive, scores))
    assert compute_recall_at(np.ones(500), is_positive, 0.2) == pytest.approx(0.2)
    assert compute_recall_at(np.arange(10.0), np.arange(10) % 3 == 0, 0.5) == 0.5


def test_calibration_recovers_the_temperature_and_the_biases():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(5000, 4))
    expected = softmax(0.5 * scores + [1, 0, 0, -1])
    levels = (expected.cumsum(axis=1) < rng.random((5000, 1))).sum(axis=1)
    assert np.abs(Calibration.fit(scores, levels, np.full(4, 0.25)).predict_proba(scores) - expected).max() < 0.05


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([label for label in generate_labels() if label.level != 2], {}, "no sentence of level 2"),
        ([label._replace(page="one") for label in generate_labels()], {}, "at least 3 pages"),
        ([], {}, "no labels"),
        ([{"text": "合計", "level": 3, "page": ""}], {}, "a label is an object"),
        ([{"text": "文。", "level": 4, "page": "a"}], {}, "from 0 to 3"),
        (generate_labels(), {"balance": "smote"}, "one of none, down, mean, up"),
    ],
)
def test_invalid_labels_error_names_the_cause(labels, options, message):
    with pytest.raises(KugiriError, match=message):
        train(labels, **options)


def test_training_does_not_overwrite_its_input(tmp_path):
    path = tmp_path / "labels.jsonl"
    content = "\n".join(label.to_json() for label in generate_labels())
    path.write_text(content, "utf-8")
    for source in (path, str(path), iter([path])):
        with pytest.raises(KugiriError, match="is also an input"):
            train(source, path)
    assert path.read_text("utf-8") == content
