"""`train` and `evaluate`: the public entry points for sentence classifiers."""

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kugiri.proofread.checker import Checker
from kugiri.proofread.classifier.evaluation import CrossValidationResult, compute_ranking_metrics, cross_validate
from kugiri.proofread.classifier.trainer import ClassifierConfig, ClassifierTrainer, ProgressCallback, ignore_progress
from kugiri.proofread.labels import CORRECTED, LabelSource, read_labels
from kugiri.serialization.model_file import ModelFile, check_model_output
from kugiri.util import outputs
from kugiri.util.files import FilePath


def train(
    labels: LabelSource,
    output: FilePath | None = None,
    *,
    backend: str | None = None,
    encoder: str | None = None,
    balance: str = "none",
    epochs: int | None = None,
    patience: int | None = None,
    language: str | None = None,
    seed: int = 0,
    encoding: str | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Checker:
    """Train a proofreading model that predicts each sentence's level.

    Args:
        labels: A label file, or any number of label files, `Label` objects and mappings.
        output: The path to save the model to, if any.
        backend: "linear" or "neural". The default is "neural" if `encoder` is given, and otherwise "linear".
        encoder: The name or directory of a Hugging Face encoder, for the neural back end.
        balance: How to resample the levels to equal sizes: "none", "down", "mean" or "up".
        epochs: The maximum number of epochs. The default is 20, or 50 for the neural back end.
        patience: Stop after this many epochs without improvement. The default is 2, or 15 for the neural back end.
        language: "ja" or "zh". By default, it is detected from the labels.
        seed: The seed for the validation split, resampling and shuffling.
        encoding: The encoding of the label files. By default, it is detected.
        progress: Called with a message after each epoch.

    Returns:
        A checker that uses the new model.

    Raises:
        KugiriError: If a parameter is invalid, or the labels lack a level or come from fewer than 3 pages.
    """
    config = ClassifierConfig(backend, encoder, balance, epochs, patience, language, seed)
    sources = [labels] if isinstance(labels, str | os.PathLike) else list(labels)
    paths = [source for source in sources if isinstance(source, str | os.PathLike)]
    check_model_output(output, outputs.FileKind.PROOFREADING_MODEL, [*paths, encoder])
    trainer = ClassifierTrainer(read_labels(sources, encoding), config)
    result = trainer.fit(np.arange(len(trainer.levels)), np.arange(0), balance, progress)
    risks = result.calibration.predict_proba(result.validation_scores)[:, CORRECTED]
    metrics = compute_ranking_metrics(risks, trainer.levels[result.validation_rows])
    validation_metrics = {
        "roc_auc": metrics["roc_auc"],
        "top_fifth": metrics["found_in_top"]["20%"],
        "sentences": len(result.validation_rows),
    }
    stored_config = {
        "language": trainer.language,
        "backend": trainer.backend_name,
        "strength": validation_metrics if metrics["roc_auc"] else None,
        "slope": result.calibration.slope,
        "shifts": result.calibration.shifts,
    }
    file = ModelFile.build({**result.arrays, "levels.config": stored_config})
    if output is not None:
        file.save(output)
    return Checker(file)


def evaluate(
    labels: LabelSource,
    *,
    folds: int = 10,
    curve: bool = False,
    backend: str | None = None,
    encoder: str | None = None,
    balance: str | Sequence[str] = "none",
    epochs: int | None = None,
    patience: int | None = None,
    language: str | None = None,
    seed: int = 0,
    encoding: str | None = None,
    progress: ProgressCallback = ignore_progress,
) -> list[CrossValidationResult]:
    """Cross-validate a proofreading model, with all labels of a page in one fold.

    Args:
        labels: A label file, or any number of label files, `Label` objects and mappings.
        folds: The number of folds.
        curve: Whether to compute a learning curve, by also training on 1/8, 1/4 and 1/2 of the labels.
        backend: As for `train`.
        encoder: As for `train`.
        balance: A resampling method as for `train`, or several to compare.
        epochs: As for `train`.
        patience: As for `train`.
        language: As for `train`.
        seed: The seed for the folds, resampling and shuffling.
        encoding: The encoding of the label files. By default, it is detected.
        progress: Called with a message after each fold.

    Returns:
        The metrics for each method in `balance`.

    Raises:
        KugiriError: If a parameter is invalid, or the labels lack a level or come from too few pages.
    """
    config = ClassifierConfig(backend, encoder, "none", epochs, patience, language, seed)
    methods = [balance] if isinstance(balance, str) else balance
    # Creating a config validates its method, before the labels are read.
    configs = [replace(config, balance=method) for method in methods]
    label_list = read_labels(labels, encoding)
    trainer = ClassifierTrainer(label_list, config)
    lengths = np.array([len(label.text) for label in label_list], float)
    return [cross_validate(trainer, lengths, config.balance, folds, curve, progress) for config in configs]
