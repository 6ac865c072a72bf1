"""Keeping the model, its prediction diffs and the query queue up to date with a project's answers."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kugiri.analyzer import Analyzer
from kugiri.annotation.active_learning.query_queue import QueryQueue
from kugiri.annotation.incremental_trainer import (
    TRAINABLE_COMPONENTS,
    BaseModel,
    IncrementalPipelineTrainer,
    TrainedComponent,
)
from kugiri.annotation.prediction_diff import PredictionDiff, find_changes, select_examples
from kugiri.annotation.records import COMPONENT_BY_MARK_COLUMN, OUTSIDE_LABEL, QUERY_COMPONENTS, Mark
from kugiri.annotation.repository import AnnotationRepository
from kugiri.annotation.sentence_pool import SentencePool
from kugiri.annotation.snapshot import ProjectSnapshot
from kugiri.text.constants import JOINED
from kugiri.util.concurrency import ForkSafeLock

MAX_RECENT_DIFFS = 20
# The segmentation diff covers all sentences, and takes its examples from this many of the changed ones.
SEGMENTATION_DIFF_EXAMPLE_SENTENCES = 300
# The diff of a token component covers sentences that contain the newly annotated strings, and a random sample.
TOKEN_DIFF_MAX_STRINGS = 10
TOKEN_DIFF_MAX_MATCHING_SENTENCES = 150
TOKEN_DIFF_SAMPLE_CHARACTERS = 4000


class ModelSnapshot(NamedTuple):
    """A model, and the project revision that it was trained on."""

    analyzer: Analyzer
    revision: int


class CachedBoundaries(NamedTuple):
    pool: SentencePool
    segmenter: TrainedComponent | None
    is_boundary: NDArray[np.bool_]


def _get_changed_marks(old: ProjectSnapshot, new: ProjectSnapshot) -> list[Mark]:
    """Return the marks of the answers that were added or undone."""
    marks: list[Mark] = []
    for number in new.answers.keys() ^ old.answers.keys():
        marks += (new.answers.get(number) or old.answers[number]).marks
    return marks


def _has_missegmented_entity(marks: Sequence[Mark], texts: Sequence[str], analyzer: Analyzer) -> bool:
    for mark in marks:
        if mark.column == "entity" and mark.value != OUTSIDE_LABEL:
            boundary_labels = analyzer(texts[mark.sentence]).gaps
            if JOINED in (boundary_labels[mark.start], boundary_labels[mark.end]):
                return True
    return False


class ModelUpdater:
    """One thread at a time retrains or ranks. Other threads read the attributes without locking.

    Attributes:
        trainer: Holds the fine-tuned components.
        query_queue: The ranked queries.
        snapshot: The latest model.
        records_diffs: Whether retraining computes `recent_diffs`.
        recent_diffs: The latest non-empty prediction diffs, oldest first.
    """

    def __init__(self, repository: AnnotationRepository, base: BaseModel, seed: int) -> None:
        self.trainer = IncrementalPipelineTrainer(base)
        self.query_queue = QueryQueue(seed)
        self.snapshot = ModelSnapshot(base.analyzer, revision=-1)
        self.records_diffs = False
        self.recent_diffs: Sequence[PredictionDiff] = ()
        self._repository = repository
        self._lock = ForkSafeLock()
        self._trained_state = ProjectSnapshot()
        self._pool = SentencePool(())
        self._cached_boundaries: CachedBoundaries | None = None

    def get_pool(self, state: ProjectSnapshot) -> SentencePool:
        pool = self._pool
        if len(pool.texts) != len(state.texts):
            pool = SentencePool(state.texts)
            self._pool = pool
        return pool

    def retrain(self, all_components: bool = True) -> Analyzer:
        """Retrain on the current answers, and return the model.

        Without `all_components`, only those with changed marks are retrained, and the ones downstream stay stale.
        """
        with self._lock:
            state = self._repository.get_snapshot()
            previous_state = self._trained_state
            old_model = self.snapshot.analyzer
            old_segmenter = self._get_segmenter()
            marks = _get_changed_marks(previous_state, state)
            annotated_components = {COMPONENT_BY_MARK_COLUMN[mark.column] for mark in marks}

            components = set(annotated_components)
            if all_components or state.held_out != previous_state.held_out:
                components.update(TRAINABLE_COMPONENTS)
            elif _has_missegmented_entity(marks, state.texts, old_model):
                components.add("words")  # An entity can be recognized only between word boundaries.
            new_model = self.trainer.train(state.training_examples, components)
            self.snapshot = ModelSnapshot(new_model, state.revision)
            self._trained_state = state

            if self.records_diffs and previous_state.revision >= 0 and new_model is not old_model:
                if self._get_segmenter() is not old_segmenter:
                    self._record_diff(self._diff_segmentation(state, old_segmenter, old_model, new_model))
                for component in QUERY_COMPONENTS:
                    if component != "words" and component in annotated_components:
                        self._record_diff(self._diff_token_component(state, component, marks, old_model, new_model))
            return new_model

    def rank_queries(self, component: str, is_preempted: Callable[[], bool] | None = None) -> None:
        """Rank the queries of `component` again, unless they are up to date. See `QueryQueue.rank_queries`."""
        with self._lock:
            state = self._repository.get_snapshot()
            analyzer = self.snapshot.analyzer
            if not self.query_queue.is_up_to_date(component, analyzer, state):
                self.query_queue.rank_queries(component, analyzer, state, self.get_pool(state), is_preempted)

    def _get_segmenter(self) -> TrainedComponent | None:
        return self.trainer.trained_components.get("words")

    def _diff_segmentation(
        self, state: ProjectSnapshot, old_segmenter: TrainedComponent | None, old_model: Analyzer, new_model: Analyzer
    ) -> PredictionDiff:
        pool = self.get_pool(state)
        cached = self._cached_boundaries
        if cached is not None and cached.pool is pool and cached.segmenter is old_segmenter:
            old_boundaries = cached.is_boundary
        else:
            old_boundaries = pool.predict_boundaries(old_model)
        new_boundaries = pool.predict_boundaries(new_model)
        self._cached_boundaries = CachedBoundaries(pool, self._get_segmenter(), new_boundaries)

        changed_offsets = np.flatnonzero(old_boundaries != new_boundaries)
        changed_indices = np.unique(pool.find_text_indices(changed_offsets)).tolist()
        stride = len(changed_indices) // SEGMENTATION_DIFF_EXAMPLE_SENTENCES + 1
        changes = find_changes(pool.texts, changed_indices[::stride], "words", old_model, new_model)
        return PredictionDiff(state.revision, "words", len(pool.texts), changed_indices, select_examples(changes))

    def _diff_token_component(
        self, state: ProjectSnapshot, component: str, marks: Sequence[Mark], old_model: Analyzer, new_model: Analyzer
    ) -> PredictionDiff:
        pool = self.get_pool(state)
        component_marks = [mark for mark in marks if COMPONENT_BY_MARK_COLUMN[mark.column] == component]
        strings = [
            state.texts[mark.sentence][mark.start : mark.end] for mark in component_marks[:TOKEN_DIFF_MAX_STRINGS]
        ]
        sentence_indices = set(pool.sample_sentences(TOKEN_DIFF_SAMPLE_CHARACTERS, sample_index=0))
        for string in strings:
            sentence_indices.update(
                islice(pool.find_sentences(string), TOKEN_DIFF_MAX_MATCHING_SENTENCES // len(strings))
            )
        changes = find_changes(pool.texts, sorted(sentence_indices), component, old_model, new_model)
        changed_indices = [change.sentence_index for change in changes]
        return PredictionDiff(
            state.revision, component, len(sentence_indices), changed_indices, select_examples(changes)
        )

    def _record_diff(self, diff: PredictionDiff) -> None:
        if diff.changed_indices:
            # The sequence is replaced and never mutated, because other threads may be iterating over it.
            self.recent_diffs = (*self.recent_diffs, diff)[-MAX_RECENT_DIFFS:]
