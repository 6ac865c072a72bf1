"""The training data of the components above the segmenter, and the training loop that they share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from kugiri.errors import KugiriError
from kugiri.ml.cross_validation import NO_GROUP, split_folds
from kugiri.ml.linear.model import LinearModel
from kugiri.ml.linear.training import OptimizerConfig, TrainingState, run_epochs
from kugiri.pipeline.features.token_features import TokenFeatureExtractor, TokenFeatureMatrix
from kugiri.pipeline.loader import ComponentLoader
from kugiri.pipeline.tagger.model import Tagger
from kugiri.text.doc import Doc
from kugiri.text.packed_docs import PackedDocs

# Jackknifing: a component trains on upstream predictions that were made by a model trained on the other folds.
JACKKNIFE_FOLD_COUNT = 4
MAX_JACKKNIFE_EPOCHS = 4
# On a large corpus, a jackknife model trains for only enough epochs to process about this many tokens.
JACKKNIFE_TOKEN_BUDGET = 1_000_000


def ignore_progress(message: str) -> None:
    """The default progress callback."""


@dataclass(frozen=True)
class TrainingOptions:
    """The options that all component trainers share.

    Attributes:
        epochs: An upper bound on each trainer's own number of epochs.
        seed: The seed of shuffling and dropout.
        progress: Called with each progress message.
        learning_rate_multiplier: The factor applied to every trainer's learning rate.
    """

    epochs: int
    seed: int = 0
    progress: Callable[[str], None] = ignore_progress
    learning_rate_multiplier: float = 1.0


class TrainingDataset(PackedDocs):
    """Fully segmented documents, with one weight each. Sentences and tokens are numbered across all documents.

    Attributes:
        sentence_starts: The first token of each sentence, and then the number of tokens.
        repeat_counts: How many times an epoch visits each sentence: its document's weight, rounded up.
        sample_weights: The weight of each such visit.
    """

    def __init__(self, docs: Sequence[Doc], weights: Sequence[float], options: TrainingOptions) -> None:
        super().__init__(docs)
        self.options = options
        self.sentence_starts = [0]
        sentence_weights = []
        for doc, weight in zip(docs, weights, strict=True):
            doc_start = self.sentence_starts[-1]
            for sentence in doc.sentence_indices:
                self.sentence_starts.append(doc_start + sentence.stop)
                sentence_weights.append(weight)
        self.repeat_counts = np.ceil(sentence_weights).astype(np.intp)
        self.sample_weights: list[float] = (np.array(sentence_weights) / self.repeat_counts).tolist()

    def extract_features(self, extractor: TokenFeatureExtractor) -> TokenFeatureMatrix:
        return extractor.extract_features(self.text, self.token_offset_bytes)

    def extract_tagged_features(
        self, components: ComponentLoader, extractor: TokenFeatureExtractor | None = None
    ) -> TokenFeatureMatrix:
        """Return the features with the predicted tags of a model, if it has a tagger. `extractor` replaces its own."""
        features = self.extract_features(extractor or components.feature_extractor)
        tagger = components.find_component(Tagger)
        if tagger:
            tagger.decoder.decode(features)
        return features

    def get_token_slice(self, sentence: int) -> slice:
        return slice(self.sentence_starts[sentence], self.sentence_starts[sentence + 1])

    def find_annotated_sentences(self, values: Sequence[object]) -> NDArray[np.intp]:
        """Return the indices of the sentences in which any token's element of `values` is not None."""
        is_annotated = [value is not None for value in values]
        return np.flatnonzero(np.logical_or.reduceat(is_annotated, self.sentence_starts[:-1]))

    def count_tokens(self, sentences: NDArray[np.intp]) -> int:
        return int(np.diff(self.sentence_starts)[sentences].sum())


@dataclass(frozen=True)
class ComponentTrainer:
    """Trains linear models together. Every run starts again from `initial_models`.

    Attributes:
        update: Trains on one sentence, given its index and one state for each model.
    """

    dataset: TrainingDataset
    initial_models: Sequence[LinearModel]
    optimizer_configs: Sequence[OptimizerConfig]
    update: Callable[[int, Sequence[TrainingState]], object]

    def train(self, sentences: NDArray[np.intp], epoch_count: int) -> list[LinearModel]:
        options = self.dataset.options
        token_count = self.dataset.count_tokens(sentences)
        states = []
        for model, config in zip(self.initial_models, self.optimizer_configs, strict=True):
            config = replace(config, learning_rate=config.learning_rate * options.learning_rate_multiplier)
            states.append(TrainingState(model, config, token_count, options.seed))
        visits = np.repeat(sentences, self.dataset.repeat_counts[sentences])
        epoch_count = min(epoch_count, options.epochs)
        return run_epochs(states, lambda sentence: self.update(sentence, states), visits, epoch_count, options.seed)

    def jackknife(
        self, sentences: NDArray[np.intp], targets: NDArray[np.intp]
    ) -> Iterator[tuple[list[LinearModel], list[int]]]:
        """Yield models trained on `sentences` without one fold of those in `targets`, together with that fold."""
        is_target = np.isin(sentences, targets)
        groups = np.where(is_target, np.cumsum(is_target) - 1, NO_GROUP)
        for train, test in split_folds(groups, JACKKNIFE_FOLD_COUNT, "contiguous", group_count=len(targets)):
            token_count = self.dataset.count_tokens(sentences[train])
            epoch_count = min(1 + JACKKNIFE_TOKEN_BUDGET // (token_count + 1), MAX_JACKKNIFE_EPOCHS)
            yield self.train(sentences[train], epoch_count), sentences[test].tolist()


def check_label_count(description: str, label_count: int, max_count: int) -> None:
    if label_count > max_count:
        raise KugiriError(
            f"the corpus has more than {max_count:,} different {description}, which is the most that a model holds"
        )
