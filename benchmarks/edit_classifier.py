"""Labeling Japanese Wikipedia's history, and the linear classifier on it, beside baselines on the same ten folds."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from common import measure_commands, parse_corpora_directory, print_table
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

import kugiri
from kugiri.ml.cross_validation import split_folds
from kugiri.proofread.classifier.evaluation import compute_ranking_metrics
from kugiri.proofread.classifier.trainer import ClassifierConfig, ClassifierTrainer
from kugiri.proofread.text_blocks import Context

FOLD_COUNT = 10


def main() -> None:
    exports = sorted((parse_corpora_directory(__doc__) / "data/open/history/ja-wikipedia").glob("*.xz"))
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "labels.jsonl")
        command = [sys.executable, "-m", "kugiri", "proofread", "label", "-o", str(path)]
        runs = [(count, *measure_commands([*command, *map(str, exports[:count])])) for count in (1, 4)]
        print_table("Labeling", ["files", "seconds", "peak MB"], runs)
        labels = kugiri.proofread.read_labels(path)
    trainer = ClassifierTrainer(labels, ClassifierConfig())
    all_rows = np.arange(len(labels))
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(1, 3), min_df=2, sublinear_tf=True)
    vectors = vectorizer.fit_transform([label.text for label in labels])
    scores = np.zeros(len(labels))
    risks = np.zeros(len(labels))
    for _, test_rows in split_folds(trainer.page_ids, FOLD_COUNT, "balanced", 0):
        training_rows = trainer.exclude_overlap(all_rows, test_rows)
        model = LogisticRegression(solver="liblinear").fit(vectors[training_rows], trainer.levels[training_rows] == 3)
        scores[test_rows] = model.decision_function(vectors[test_rows])
        fit = trainer.fit(training_rows, test_rows, "none")
        risks[test_rows] = fit.calibration.predict_proba(fit.test_scores)[:, 3]
    for page_id in np.unique(trainer.page_ids):
        page_rows = np.flatnonzero(trainer.page_ids == page_id)
        risks[page_rows] = (risks[page_rows].argsort().argsort() + 0.5) / len(page_rows)
    (with_context,) = kugiri.proofread.evaluate(labels)
    (without_context,) = kugiri.proofread.evaluate([label._replace(context=Context()) for label in labels])
    metrics_by_model = {
        "linear": with_context,
        "linear, without the context": without_context,
        "linear, by rank within each page": compute_ranking_metrics(risks, trainer.levels),
        "TF-IDF": compute_ranking_metrics(scores, trainer.levels),
        "length": with_context["baselines"]["length"],
    }
    rows = (
        (name, f"{metrics['roc_auc']:.3f}", *(f"{share:.1%}" for share in metrics["found_in_top"].values()))
        for name, metrics in metrics_by_model.items()
    )
    print_table("Level 3", ["model", "ROC-AUC", "top 10%", "top 20%", "top 50%"], rows)
    print(
        {key: with_context[key] for key in ("sentences", "accuracy", "levels", "calibration")},
        with_context["baselines"]["majority"],
    )


if __name__ == "__main__":
    main()
