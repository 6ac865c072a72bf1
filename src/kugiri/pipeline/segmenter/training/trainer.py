"""Training the segmenter, from scratch or from a base model."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from kugiri.errors import KugiriError
from kugiri.ml.linear.crf_dataset import CrfDataset, CrfWeights
from kugiri.ml.linear.crf_trainer import CrfTrainer
from kugiri.pipeline.segmenter.tag_schemes import TagScheme, encode_masks
from kugiri.pipeline.segmenter.training import feature_index
from kugiri.pipeline.segmenter.training.config import SegmenterConfig
from kugiri.pipeline.segmenter.training.crf_weights import copy_base_weights, store_trained_weights
from kugiri.pipeline.segmenter.training.dataset import SegmenterDataset
from kugiri.pipeline.segmenter.training.feature_matrix import JackknifedLexicon, extract_feature_rows
from kugiri.pipeline.segmenter.training.parameter_tying import build_feature_columns
from kugiri.pipeline.segmenter.training.trainable_model import TrainableSegmenterModel
from kugiri.pipeline.segmenter.training.validation import ValidationSet, select_held_out
from kugiri.text.constants import BOUNDARY
from kugiri.text.doc import Doc
from kugiri.text.lexicon import Lexicon

# With held-out training data, each epoch is run a second time on the whole corpus. To be worth that, an epoch must
# reduce the error rate by this fraction.
MIN_HELD_OUT_IMPROVEMENT = 0.01
# The maximum number of epochs if early stopping is requested but there is no validation data.
MAX_UNVALIDATED_EPOCHS = 15


class NoTrainingSignalError(KugiriError):
    """The annotation of a corpus adds nothing to the boundaries that its text implies."""


@dataclass(frozen=True)
class TrainingCorpus:
    """Documents in one segmentation standard.

    Attributes:
        weight: The number of times that each document counts. It may be fractional.
        gold: Whether the words of the documents may be added to the lexicon and the vocabulary.
    """

    docs: Sequence[Doc]
    standard: str
    weight: float = 1.0
    gold: bool = True


def train_segmenter(
    corpora: Sequence[TrainingCorpus],
    dev_docs: Sequence[Doc],
    lexicons: Sequence[Lexicon],
    base: TrainableSegmenterModel | None,
    config: SegmenterConfig,
    progress: Callable[[str], None],
) -> TrainableSegmenterModel:
    """Train a model whose default standard is that of the first corpus. `base` is not modified."""
    main_standard = corpora[0].standard
    # The gold corpora in the main standard come first, and the development documents last.
    corpora = sorted(corpora, key=lambda corpus: (corpus.standard != main_standard, not corpus.gold))
    train_docs = [doc for corpus in corpora for doc in _group_duplicates(corpus.docs)]
    docs = [*train_docs, *dev_docs]
    main_docs = range(sum(len(corpus.docs) for corpus in corpora if corpus.standard == main_standard and corpus.gold))

    model = _create_initial_model(base, config)
    standards = list(dict.fromkeys(corpus.standard for corpus in corpora))
    dropped_standards = [name for name in model.standards if name not in standards]
    if dropped_standards:
        progress(f"dropping the base model's standard {', '.join(dropped_standards)}: no corpus of this run is in it")
    model.standards = standards

    feature_index.add_characters(model, ["".join(doc.text for doc in docs), *map("".join, lexicons)])
    lexicon_words = feature_index.classify_lexicon_words(model, lexicons)
    if base is None:
        feature_index.cluster_han_characters(model, lexicon_words, config.seed)

    dataset = SegmenterDataset(model.build_encoder(), docs)
    sequence_starts = dataset.sequence_offsets[:-1]
    # The corpus of each sequence. The development documents have the index `len(corpora)`.
    corpus_ends = np.cumsum([len(corpus.docs) for corpus in corpora])
    corpus_indices = np.searchsorted(corpus_ends, dataset.doc_indices[sequence_starts], "right")
    is_dev = corpus_indices == len(corpora)
    is_annotated = (dataset.gold_gaps != dataset.input_gaps)[:-1]
    annotated_gap_counts = np.add.reduceat(is_annotated, sequence_starts, dtype=np.int64)
    if not annotated_gap_counts[~is_dev].any():
        raise NoTrainingSignalError("the corpus annotates no gap other than white space, so there is nothing to learn")
    if dev_docs and not annotated_gap_counts[is_dev].any():
        raise KugiriError("the development corpus annotates no gap other than white space")

    feature_index.add_ngrams(model, dataset)
    lexicon = JackknifedLexicon(model, lexicon_words, dataset, main_docs if config.corpus_words else range(0))
    model.vocabulary = sorted({*model.vocabulary, *dataset.iter_words(main_docs)})
    progress(f"{len(train_docs):,} sentences, {len(dataset.symbols):,} characters, {len(model.words):,} lexicon words")

    # A corpus of weight w is repeated ceil(w) times in each epoch, with a sample weight of at most 1.
    corpus_weights = np.array([*(corpus.weight for corpus in corpora), 0])
    repeat_counts = np.ceil(corpus_weights).astype(int)
    sample_weights = (corpus_weights / np.maximum(repeat_counts, 1)).astype(np.float32)
    task_count, task_ids = _assign_tasks(corpora, standards)
    columns, row_count = build_feature_columns(model, lexicon_words)
    input_gaps = dataset.input_gaps.copy()
    input_gaps[dataset.sequence_offsets] = BOUNDARY
    crf_dataset = CrfDataset(
        feature_rows=extract_feature_rows(model, dataset, lexicon, columns),
        gold_masks=encode_masks(dataset.gold_gaps),
        input_masks=encode_masks(input_gaps),
        sequence_offsets=dataset.sequence_offsets,
        task_ids=task_ids[corpus_indices],
        sample_weights=sample_weights[corpus_indices],
    )

    scheme = TagScheme(model.tag_count)
    initial_weights = CrfWeights.zeros(row_count, task_count, model.tag_count, scheme.crf.transition_count)
    if base is not None:
        copy_base_weights(initial_weights, model, base, lexicon.previous_classes, scheme, columns)
    trainer = CrfTrainer(
        scheme.crf,
        crf_dataset,
        initial_weights,
        learning_rate=config.rate,
        transition_learning_rate=0.0 if model.template_set == "pointwise" else config.rate,
        margin=config.margin,
        seed=config.seed,
    )
    is_validation = is_dev
    if config.stop_early and not dev_docs:
        is_validation = select_held_out(np.where(corpus_indices == 0, annotated_gap_counts, 0))
    validation = ValidationSet(trainer, scheme, is_validation)
    weights, temperature = _fit_weights(trainer, validation, repeat_counts[corpus_indices], config, progress)

    if temperature is None:
        # A margin inflates the scores, typically by this factor.
        temperature = base.temperature if base else 1 + config.margin / 2
    model.temperature = temperature
    store_trained_weights(model, weights, scheme, columns)
    if not config.all_standards:
        model.standards = model.standards[:1]
        model.weights = model.weights[:, :1]
    return model.prune_ngrams(config.prune)


def _group_duplicates(docs: Sequence[Doc]) -> list[Doc]:
    """Make documents with equal text adjacent, so that a held-out range has no duplicates in the training set."""
    docs_by_text: dict[str, list[Doc]] = {}
    for doc in docs:
        docs_by_text.setdefault(doc.text, []).append(doc)
    return [doc for duplicates in docs_by_text.values() for doc in duplicates]


def _create_initial_model(base: TrainableSegmenterModel | None, config: SegmenterConfig) -> TrainableSegmenterModel:
    """Return an empty model, or a copy of `base` that may be extended."""
    if base is None:
        tag_count = config.tags or (2 if config.templates == "pointwise" else 6)
        model = TrainableSegmenterModel(tag_count, config.templates or "six", dict(config.variants or {}))
    else:
        for option, value, base_value in (
            ("tags", config.tags, base.tag_count),
            ("templates", config.templates, base.template_set),
            ("variants", config.variants, base.variants),
        ):
            if value not in (None, base_value):
                raise KugiriError(f"{option} differs from that of the base model, and cannot be changed; omit it")
        model = replace(base, **{name: copy.copy(attribute) for name, attribute in vars(base).items()})
    model.run_count += 1
    if config.patterns is not None:
        model.built_in_patterns = config.patterns
    return model


def _assign_tasks(corpora: Sequence[TrainingCorpus], standards: list[str]) -> tuple[int, NDArray[np.int32]]:
    """Return the number of CRF tasks, and the task of each corpus followed by that of the development documents.

    Several standards share task 0 and have one further task each. A single standard needs only task 0.
    """
    if len(standards) == 1:
        return 1, np.zeros(len(corpora) + 1, np.int32)
    task_ids = [standards.index(corpus.standard) + 1 for corpus in corpora]
    return len(standards) + 1, np.array([*task_ids, 1], np.int32)


def _fit_weights(
    trainer: CrfTrainer,
    validation: ValidationSet,
    repeat_counts: NDArray[np.int64],
    config: SegmenterConfig,
    progress: Callable[[str], None],
) -> tuple[CrfWeights, float | None]:
    """Return the trained weights, and their temperature if there is validation data."""

    def compute_error(epoch: int, weights: CrfWeights) -> float:
        error_rate = validation.compute_error_rate(weights)
        progress(f"epoch {epoch}: {error_rate:.3%} of development gaps wrong")
        # Without early stopping, every epoch counts as an improvement.
        return error_rate if config.stop_early else -epoch

    sequences = np.arange(len(repeat_counts), dtype=np.int64)
    epoch_count = config.epochs
    temperature = None
    if validation.gap_count:
        is_held_out = repeat_counts[validation.sequence_mask].any()
        train_sequences = np.repeat(sequences, np.where(validation.sequence_mask, 0, repeat_counts))
        min_improvement = MIN_HELD_OUT_IMPROVEMENT if is_held_out else 0
        epoch_count, weights = trainer.train_with_early_stopping(
            train_sequences, config.epochs, compute_error, min_improvement
        )
        temperature = validation.fit_temperature(weights)
        if not is_held_out:
            progress(f"kept epoch {epoch_count}")
            return weights, temperature
    elif config.stop_early:
        epoch_count = min(epoch_count, MAX_UNVALIDATED_EPOCHS)

    epochs = trainer.iter_epochs(np.repeat(sequences, repeat_counts))
    for epoch in range(1, epoch_count + 1):
        weights = next(epochs)
        progress(f"epoch {epoch} of {epoch_count} on the whole corpus")
    return weights, temperature
