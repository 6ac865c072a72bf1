"""Out-of-fold predictions of a corpus's word boundaries and tags."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from kugiri.analyzer import Analyzer
from kugiri.corpus.indexed_corpus import IndexedCorpus
from kugiri.ml.cross_validation import split_folds
from kugiri.pipeline.segmenter.marginals import compute_gap_probabilities
from kugiri.pipeline.segmenter.training.trainer import NoTrainingSignalError
from kugiri.text.constants import OPEN
from kugiri.text.doc import Doc
from kugiri.text.packed_docs import PackedTexts
from kugiri.training.api import train
from kugiri.util.thread_pool import map_ordered, resolve_thread_count

# A large corpus is cross-validated in blocks of about this many tokens, so that time is linear and memory constant.
BLOCK_SIZE = 1_200_000
# A block gets as many folds as it takes to train on about this many tokens in all.
TRAINING_TOKEN_BUDGET = 1_000_000
MAX_FOLD_COUNT = 5
EPOCH_COUNT = 3
TAG_TEMPLATE_COUNT = 24
# Probabilities are clipped to this distance from 0 and 1.
MIN_PROBABILITY = 1e-6
# Each training thread holds a model in memory.
MAX_THREAD_COUNT = 2


def resolve_training_threads() -> int:
    return min(resolve_thread_count(None), MAX_THREAD_COUNT)


def train_small_model(docs: Sequence[Doc], epoch_count: int = EPOCH_COUNT, language: str | None = None) -> Analyzer:
    """Train a segmenter, and a tagger if `docs` have tags, with settings that favor speed."""
    train_on = partial(
        train,
        layers=["words", "tags"] if any(doc.annotations for doc in docs) else ["words"],
        language=language,
        epochs=epoch_count,
        stop_early=False,
        tag_templates=TAG_TEMPLATE_COUNT,
    )
    try:
        return train_on(docs)
    except NoTrainingSignalError:
        # White space decides every boundary, as in English. The segmenter needs one example that it does not decide.
        return train_on([*docs, Doc.from_words(["a", "."])])


def compute_log_odds(probabilities: NDArray[np.floating]) -> NDArray[np.floating]:
    clipped = probabilities.clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY)
    return np.asarray(np.log(clipped / (1 - clipped)))


class OutOfFoldPredictions:
    """What models that were trained without a document predict for it.

    Attributes:
        boundary_log_odds: For each offset of the corpus's joined text. 0 where no model made a decision.
        tag_ids: Each token's predicted tag, or 0.
        tag_log_odds: The log odds that the predicted tag is correct.
    """

    def __init__(self, corpus: IndexedCorpus) -> None:
        self.corpus = corpus
        self.boundary_log_odds = np.zeros(corpus.text_starts[-1], np.float32)
        self.tag_ids = np.zeros(len(corpus), np.uint32)
        self.tag_log_odds = np.zeros(len(corpus), np.float32)
        folds = []
        for block in corpus.split_into_blocks(BLOCK_SIZE):
            token_count = corpus.doc_starts[block.stop] - corpus.doc_starts[block.start]
            fold_count = min(max(1 + round(TRAINING_TOKEN_BUDGET / token_count), 2), MAX_FOLD_COUNT, len(block))
            if fold_count > 1:
                for training_indices, test_indices in split_folds(range(len(block)), fold_count):
                    folds.append((block.start + training_indices, block.start + test_indices))
        list(map_ordered(self.predict_fold, folds, resolve_training_threads()))

    def predict_fold(self, fold: tuple[NDArray[np.intp], NDArray[np.intp]]) -> None:
        training_indices, test_indices = fold
        nlp = train_small_model([self.corpus.build_doc(index) for index in training_indices.tolist()])
        self.predict_boundaries(nlp, test_indices.tolist())
        if self.corpus.tag_column and "tags" in nlp.layers:
            self.predict_tags(nlp, test_indices.tolist(), self.corpus.tag_column)

    def predict_boundaries(self, nlp: Analyzer, doc_indices: list[int]) -> None:
        component = nlp.get_segmenter_component()
        packed = PackedTexts([self.corpus.texts[index] for index in doc_indices])
        probabilities = compute_gap_probabilities(component.model, component.segmenter, packed.text, None)
        is_model_decision = (probabilities > 0) & (np.frombuffer(Doc(packed.text).gaps, np.uint8) == OPEN)
        log_odds = np.where(is_model_decision, compute_log_odds(probabilities), 0)
        text_starts = self.corpus.text_starts
        for index, (start, end) in zip(doc_indices, pairwise(packed.text_starts.tolist()), strict=True):
            self.boundary_log_odds[text_starts[index] : text_starts[index + 1]] = log_odds[start:end]

    def predict_tags(self, nlp: Analyzer, doc_indices: list[int], tag_column: str) -> None:
        id_by_tag = {tag: tag_id for tag_id, tag in enumerate(self.corpus.tags)}
        pipeline = nlp.get_pipeline()
        for index in doc_indices:
            untagged = self.corpus.build_doc(index, with_tags=False)
            if not untagged.is_partial:
                doc = untagged.with_predictor(pipeline)
                tokens = slice(self.corpus.doc_starts[index], self.corpus.doc_starts[index + 1])
                self.tag_log_odds[tokens] = compute_log_odds(np.array(doc.confidence(tag_column), float))
                self.tag_ids[tokens] = [id_by_tag[tag] for tag in doc.column(tag_column)]
