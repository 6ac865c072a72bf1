"""Cross-validation by page, and its metrics. The keys of the records are those of `kugiri proofread eval --json`."""

from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from kugiri.errors import KugiriError
from kugiri.evaluation.metrics import compute_roc_auc, safe_divide
from kugiri.ml.cross_validation import split_folds
from kugiri.proofread.classifier.calibration import FloatArray, IndexArray
from kugiri.proofread.classifier.trainer import ClassifierTrainer, ProgressCallback
from kugiri.proofread.labels import CORRECTED, LEVELS

# Recall is reported for these top fractions of the ranking.
RECALL_CUTOFFS = (0.1, 0.2, 0.5)
# The fractions of the labels at which a learning curve is computed, besides all of them.
LEARNING_CURVE_FRACTIONS = (0.125, 0.25, 0.5)
# The risks that separate the bins of the calibration table.
CALIBRATION_BIN_EDGES = (0.1, 0.2, 0.3, 0.5)


class RankingMetrics(TypedDict):
    """How well a score ranks the sentences of level 3. `found_in_top` is the recall at each cutoff."""

    roc_auc: float | None
    found_in_top: dict[str, float | None]


class LevelMetrics(TypedDict):
    sentences: int
    precision: float | None
    recall: float | None
    roc_auc: float | None


class CalibrationBin(TypedDict):
    """`expected` is the mean predicted risk, and `found` the observed frequency of level 3."""

    sentences: int
    expected: float
    found: float


class Baselines(TypedDict):
    majority: dict[str, float]
    length: RankingMetrics


class ClassificationMetrics(RankingMetrics):
    """`confusion` has a row for each true level."""

    sentences: int
    accuracy: float
    levels: list[LevelMetrics]
    confusion: list[list[int]]
    calibration: list[CalibrationBin]
    baselines: Baselines


class LearningCurvePoint(TypedDict):
    share: float
    accuracy: float
    roc_auc: float | None


class LearningCurves(TypedDict):
    """`by_epoch` has the "training" and "validation" loss of each epoch of each fold."""

    by_size: list[LearningCurvePoint]
    by_epoch: list[list[dict[str, float]]]


class CrossValidationResult(ClassificationMetrics):
    balance: str
    folds: int
    curves: LearningCurves


def compute_recall_at(scores: FloatArray, is_positive: NDArray[np.bool_], fraction: float) -> float | None:
    """Return the recall within the top `fraction` of `scores`, averaged over the orders of ties."""
    count = fraction * len(scores)
    cutoff_score = np.sort(scores)[::-1][int(count)]
    is_above = scores > cutoff_score
    tied_positives = (count - is_above.sum()) * is_positive[scores == cutoff_score].mean()
    return safe_divide(float(is_positive[is_above].sum() + tied_positives), int(is_positive.sum()))


def compute_ranking_metrics(scores: FloatArray, levels: IndexArray) -> RankingMetrics:
    is_positive = levels == CORRECTED
    recalls = {f"{fraction:.0%}": compute_recall_at(scores, is_positive, fraction) for fraction in RECALL_CUTOFFS}
    return {"roc_auc": compute_roc_auc(scores, is_positive), "found_in_top": recalls}


def compute_calibration_bins(risks: FloatArray, levels: IndexArray) -> list[CalibrationBin]:
    bin_indices = np.digitize(risks, CALIBRATION_BIN_EDGES)
    masks = [bin_indices == index for index in np.unique(bin_indices)]
    return [
        {
            "sentences": int(mask.sum()),
            "expected": float(risks[mask].mean()),
            "found": float(np.mean(levels[mask] == CORRECTED)),
        }
        for mask in masks
    ]


def compute_classification_metrics(
    levels: IndexArray, predictions: IndexArray, probabilities: FloatArray, lengths: FloatArray
) -> ClassificationMetrics:
    """Compare `predictions` with the true `levels`. The sentences' `lengths` serve as a baseline ranking."""
    level_count = len(LEVELS)
    confusion = np.bincount(levels * level_count + predictions, minlength=level_count**2).reshape(level_count, -1)
    risks = probabilities[:, CORRECTED]
    return {
        "sentences": len(levels),
        "accuracy": float(np.mean(levels == predictions)),
        **compute_ranking_metrics(risks, levels),
        "levels": [
            {
                "sentences": int(confusion[level].sum()),
                "precision": safe_divide(int(confusion[level, level]), int(confusion[:, level].sum())),
                "recall": safe_divide(int(confusion[level, level]), int(confusion[level].sum())),
                "roc_auc": compute_roc_auc(probabilities[:, level], levels == level),
            }
            for level in LEVELS
        ],
        "confusion": confusion.tolist(),
        "calibration": compute_calibration_bins(risks, levels),
        "baselines": {
            "majority": {"accuracy": float(np.bincount(levels).max() / len(levels))},
            "length": compute_ranking_metrics(lengths, levels),
        },
    }


def cross_validate(
    trainer: ClassifierTrainer,
    lengths: FloatArray,
    balance: str,
    fold_count: int,
    with_learning_curve: bool,
    progress: ProgressCallback,
) -> CrossValidationResult:
    """Score every label once, with a model trained on the pages of the other folds."""
    if not 2 <= fold_count <= trainer.page_count:
        raise KugiriError(f"folds must be from 2 to the number of pages ({trainer.page_count}), not {fold_count}")
    levels = trainer.levels
    seed = trainer.config.seed
    # A label is in the training sample of each fraction above its key, so the samples are nested.
    sampling_keys = np.random.default_rng(seed).random(len(levels))
    fractions = (*LEARNING_CURVE_FRACTIONS, 1) if with_learning_curve else (1,)
    learning_curve: list[LearningCurvePoint] = []
    for fraction in fractions:
        predictions = np.zeros_like(levels)
        probabilities = np.zeros((len(levels), len(LEVELS)))
        losses = []
        for fold, (train_rows, test_rows) in enumerate(split_folds(trainer.page_ids, fold_count, "balanced", seed), 1):
            sampled_rows = train_rows[sampling_keys[train_rows] < fraction]
            result = trainer.fit(trainer.exclude_overlap(sampled_rows, test_rows), test_rows, balance)
            predictions[test_rows] = result.test_scores.argmax(axis=1)
            probabilities[test_rows] = result.calibration.predict_proba(result.test_scores)
            losses.append([{"training": loss.training, "validation": loss.validation} for loss in result.losses])
            epoch_count = len(result.losses)
            progress(
                f"fold {fold} of {fold_count}, balance {balance}, {fraction:.0%} of the labels: {epoch_count} epochs"
            )
        metrics = compute_classification_metrics(levels, predictions, probabilities, lengths)
        learning_curve.append({"share": fraction, "accuracy": metrics["accuracy"], "roc_auc": metrics["roc_auc"]})
    curves: LearningCurves = {"by_size": learning_curve, "by_epoch": losses}
    return {"balance": balance, "folds": fold_count, **metrics, "curves": curves}
