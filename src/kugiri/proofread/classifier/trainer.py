"""Training either back end: a validation split by page, resampling, early stopping and calibration."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kugiri.analyzer import load
from kugiri.errors import KugiriError
from kugiri.ml.cross_validation import assign_folds
from kugiri.proofread.classifier import linear
from kugiri.proofread.classifier.base import LINEAR_BACKEND, NEURAL_BACKEND
from kugiri.proofread.classifier.calibration import Calibration, FloatArray, IndexArray, softmax
from kugiri.proofread.labels import LEVEL_DESCRIPTIONS, LEVELS, Label
from kugiri.serialization.model_file import ModelContents
from kugiri.text.language_detection import detect_language

ProgressCallback = Callable[[str], object]
BALANCE_METHODS = ("none", "down", "mean", "up")
DEFAULT_ENCODERS = {"ja": "sbintuitions/modernbert-ja-130m", "zh": "hfl/chinese-macbert-base"}
# The training pages are split into this many folds. One is used for early stopping and calibration.
VALIDATION_FOLD_COUNT = 10
# One page each for training, validation and testing.
MIN_PAGE_COUNT = 3
# The training loss is estimated from at most this many labels.
LOSS_SAMPLE_SIZE = 300


@dataclass(frozen=True)
class ClassifierConfig:
    """The validated parameters of `kugiri.proofread.train`. None selects a default."""

    backend: str | None = None
    encoder: str | None = None
    balance: str = "none"
    epochs: int | None = None
    patience: int | None = None
    language: str | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for name, value, choices in (
            ("backend", self.backend, (LINEAR_BACKEND, NEURAL_BACKEND)),
            ("balance", self.balance, BALANCE_METHODS),
            ("language", self.language, tuple(DEFAULT_ENCODERS)),
        ):
            if value is not None and value not in choices:
                raise KugiriError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
        if self.encoder and self.backend == LINEAR_BACKEND:
            raise KugiriError(f"encoder={self.encoder!r} requires the neural back end, but backend is 'linear'")
        for name, number, minimum in (
            ("epochs", self.epochs, 1),
            ("patience", self.patience, 1),
            ("seed", self.seed, 0),
        ):
            if number is not None and number < minimum:
                raise KugiriError(f"{name} must be at least {minimum}, not {number}")


class EpochLoss(NamedTuple):
    training: float
    validation: float


class FitResult(NamedTuple):
    """A model as of its best epoch. `losses` covers all epochs."""

    arrays: ModelContents
    test_scores: FloatArray
    calibration: Calibration
    losses: list[EpochLoss]
    validation_rows: IndexArray
    validation_scores: FloatArray


def ignore_progress(message: str) -> None:
    pass


def assign_ids(values: Iterable[str]) -> IndexArray:
    """Return an id for each of `values`, numbering distinct values in order of first appearance."""
    ids: dict[str, int] = {}
    return np.array([ids.setdefault(value, len(ids)) for value in values])


def resample_rows(rows: IndexArray, levels: IndexArray, balance: str, seed: int) -> IndexArray:
    """Drop or repeat `rows` so that each level has the minimum, mean or maximum of the levels' counts."""
    if balance == "none":
        return rows
    counts = np.bincount(levels[rows])
    target_count = int({"down": counts.min(), "mean": counts.mean(), "up": counts.max()}[balance])
    rng = np.random.default_rng(seed)
    return np.concatenate([np.resize(rng.permutation(rows[levels[rows] == level]), target_count) for level in LEVELS])


def check_all_levels_present(levels: IndexArray, description: str) -> None:
    for level in LEVELS:
        if level not in levels:
            raise KugiriError(
                f"{description} have no sentence of level {level} ({LEVEL_DESCRIPTIONS[level]}); label a longer history"
            )


class ClassifierTrainer:
    """Preprocesses `labels` once, and fits models to subsets of them. A row is an index into `labels`."""

    def __init__(self, labels: list[Label], config: ClassifierConfig) -> None:
        self.config = config
        self.levels = np.array([label.level for label in labels])
        self.page_ids = assign_ids(label.page for label in labels)
        self.text_ids = assign_ids(label.text for label in labels)
        check_all_levels_present(self.levels, "the labels")
        self.page_count = int(self.page_ids.max()) + 1
        if self.page_count < MIN_PAGE_COUNT:
            raise KugiriError(
                f"the labels must come from at least {MIN_PAGE_COUNT} pages, not {self.page_count}, since whole pages"
                " are held out"
            )
        language_counts = Counter(detect_language([label.text]) for label in labels)
        self.language = config.language or ("ja" if language_counts["ja"] > language_counts["zh"] else "zh")
        self.backend_name = config.backend or (NEURAL_BACKEND if config.encoder else LINEAR_BACKEND)
        if self.backend_name == LINEAR_BACKEND:
            self.backend = linear.prepare_backend(labels, load(self.language))
        else:
            from kugiri.proofread.classifier import transformer

            self.backend = transformer.prepare_backend(labels, config.encoder or DEFAULT_ENCODERS[self.language])

    def exclude_overlap(self, rows: IndexArray, held_out_rows: IndexArray) -> IndexArray:
        """Return the `rows` that share neither a page nor a text with `held_out_rows`."""
        shares_text = np.isin(self.text_ids[rows], self.text_ids[held_out_rows])
        shares_page = np.isin(self.page_ids[rows], self.page_ids[held_out_rows])
        return rows[~shares_text & ~shares_page]

    def compute_loss(self, scores: FloatArray, rows: IndexArray, level_weights: FloatArray) -> float:
        """Return the weighted mean cross-entropy of `scores`."""
        levels = self.levels[rows]
        gold_probabilities = softmax(scores)[np.arange(len(rows)), levels]
        return float(np.average(-np.log(gold_probabilities + 1e-9), weights=level_weights[levels]))

    def fit(
        self, rows: IndexArray, test_rows: IndexArray, balance: str, progress: ProgressCallback = ignore_progress
    ) -> FitResult:
        """Train and validate on `rows` only, and score `test_rows`."""
        seed = self.config.seed
        folds = assign_folds(self.page_ids[rows], VALIDATION_FOLD_COUNT, "balanced", seed)
        # The largest page is in fold 0, and the last fold has the most small pages.
        validation_rows = rows[folds == folds.max()]
        training_rows = self.exclude_overlap(rows, validation_rows)
        check_all_levels_present(self.levels[training_rows], "the pages that remain for training")
        training_rows = resample_rows(training_rows, self.levels, balance, seed)
        prior = np.bincount(self.levels[rows]) / len(rows)
        # These weights give the validation loss the level distribution of the resampled training rows.
        level_weights = np.bincount(self.levels[training_rows]) / prior
        sample_rows = training_rows[:: len(training_rows) // LOSS_SAMPLE_SIZE + 1]
        patience = self.config.patience or self.backend.default_patience

        run = self.backend.start_run(seed)
        losses: list[EpochLoss] = []
        best = None
        best_epoch = 0
        for epoch in range(1, (self.config.epochs or self.backend.default_epochs) + 1):
            run.train_epoch(training_rows)
            scores = run.compute_scores(validation_rows)
            loss = EpochLoss(
                training=self.compute_loss(run.compute_scores(sample_rows), sample_rows, np.ones(len(LEVELS))),
                validation=self.compute_loss(scores, validation_rows, level_weights),
            )
            losses.append(loss)
            progress(f"epoch {epoch}: training loss {loss.training:.4f}, validation loss {loss.validation:.4f}")
            if best is None or loss.validation < losses[best_epoch - 1].validation:
                calibration = Calibration.fit(scores, self.levels[validation_rows], prior)
                test_scores = run.compute_scores(test_rows)
                best = FitResult(run.to_arrays(), test_scores, calibration, losses, validation_rows, scores)
                best_epoch = epoch
            elif epoch - best_epoch >= patience:
                break
        assert best
        if not self.backend.refit:
            return best

        run = self.backend.start_run(seed)
        training_rows = resample_rows(rows, self.levels, balance, seed)
        for _ in range(best_epoch):
            run.train_epoch(training_rows)
        calibration = best.calibration.match_prior(run.compute_scores(rows), prior)
        return best._replace(arrays=run.to_arrays(), test_scores=run.compute_scores(test_rows), calibration=calibration)
