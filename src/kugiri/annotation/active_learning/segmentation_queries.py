"""Query selection for the segmenter: the substrings with the most expected errors per annotated boundary."""

import heapq
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from kugiri.analyzer import Analyzer
from kugiri.annotation.active_learning.boundary_predictions import predict_constrained_boundaries
from kugiri.annotation.active_learning.substring_index import SubstringIndex, get_non_word_table, get_whitespace_table
from kugiri.annotation.records import Question, Spot
from kugiri.annotation.sentence_annotation import SentenceAnnotation

# An uncertainty is the probability that the prediction at one offset is wrong.
UNCERTAINTY_TEMPERATURE = 1.2
# The model can be confidently wrong. So this is added at every offset, except between a letter and punctuation.
BASE_UNCERTAINTY = 0.003
# At a predicted boundary, this times the bigram association of its two characters is added too.
ASSOCIATION_UNCERTAINTY_WEIGHT = 0.1
# A predicted non-boundary with a higher uncertainty may start or end a candidate substring.
MIN_CANDIDATE_BOUNDARY_UNCERTAINTY = 0.15
MAX_CANDIDATE_SEGMENTS = 3
MAX_CANDIDATE_LENGTH = 8
MAX_CANDIDATES = 5000
MAX_EXPECTED_ERRORS_PER_OCCURRENCE = 0.7
# A candidate's priority is divided by its count to this power, since rare strings are more informative per occurrence.
COUNT_DAMPING_EXPONENT = 0.3
# A candidate whose updated priority is at least this fraction of the next one's is selected without being requeued.
REQUEUE_TOLERANCE = 0.999

CONTEXTS_PER_QUERY = 2
MAX_CONTEXT_CANDIDATES = 50
# A query gets one more context if its string has this many occurrences, and a boundary inside it has this standard
# deviation among them.
EXTRA_CONTEXT_MIN_OCCURRENCES = 20
EXTRA_CONTEXT_MIN_DEVIATION = 0.3
# The start and the end of a string are queried only if they have this much uncertainty.
FIRST_CONTEXT_MIN_EDGE_UNCERTAINTY = 0.03
OTHER_CONTEXT_MIN_EDGE_UNCERTAINTY = 0.12


class SegmentationQuerySelector:
    """Lazy greedy selection. Each offset's uncertainty counts toward only one query, which keeps them diverse."""

    def __init__(
        self, analyzer: Analyzer, annotations: Mapping[int, SentenceAnnotation], rng: np.random.Generator
    ) -> None:
        self._rng = rng
        self._sentence_indices = list(annotations)
        self._sentences, predictions = predict_constrained_boundaries(analyzer, list(annotations.values()))
        self._is_boundary = predictions.is_boundary

        model_uncertainty = predictions.compute_uncertainty(UNCERTAINTY_TEMPERATURE)
        is_candidate_boundary = self._is_boundary | (model_uncertainty > MIN_CANDIDATE_BOUNDARY_UNCERTAINTY)
        self._index = SubstringIndex(
            predictions, is_candidate_boundary, MAX_CANDIDATE_SEGMENTS, MAX_CANDIDATE_LENGTH, get_whitespace_table()
        )

        association = np.where(self._is_boundary, predictions.compute_bigram_association(), 0.0)
        prior_uncertainty = BASE_UNCERTAINTY + ASSOCIATION_UNCERTAINTY_WEIGHT * association
        is_non_word = np.pad(get_non_word_table()[predictions.code_points], 1)
        prior_uncertainty[is_non_word[:-1] != is_non_word[1:]] = 0
        self._uncertainty = np.where(predictions.is_unconstrained, model_uncertainty + prior_uncertainty, 0.0).clip(
            0, 0.5
        )
        self._uncovered_uncertainty = self._uncertainty.copy()

        # For each occurrence, the probability that both its start and its end are word boundaries.
        boundary_probabilities = np.where(self._is_boundary, 1 - self._uncertainty, self._uncertainty)
        self._edge_probabilities = boundary_probabilities[self._index.starts] * boundary_probabilities[self._index.ends]

    def select_queries(self, key_weights: Mapping[str, float]) -> Iterator[Question]:
        """Yield queries, best first. A string's gain is multiplied by its entry in `key_weights`, if it has one."""
        index = self._index
        costs = self._compute_costs()
        priorities = self._compute_expected_errors() / costs
        candidates = np.argsort(-priorities, kind="stable")[:MAX_CANDIDATES].tolist()
        heap = [(-priorities[substring_id], substring_id) for substring_id in candidates]
        word_count = max(self._is_boundary.sum() - len(self._sentence_indices), 1)
        while heap:
            _, substring_id = heapq.heappop(heap)
            key = index.get_text(substring_id)
            occurrences = index.get_occurrences(substring_id)
            inner_offsets = index.starts[occurrences, None] + np.arange(1, len(key))
            inner_uncertainty = self._uncovered_uncertainty[inner_offsets].sum(axis=1)
            expected_errors = self._edge_probabilities[occurrences] * inner_uncertainty.clip(
                0, MAX_EXPECTED_ERRORS_PER_OCCURRENCE
            )
            gain = float(expected_errors.sum()) * key_weights.get(key, 1)
            if gain <= 0:
                continue
            priority = gain / costs[substring_id]
            if heap and priority < -heap[0][0] * REQUEUE_TOLERANCE:
                heapq.heappush(heap, (-priority, substring_id))
                continue
            self._uncovered_uncertainty[inner_offsets] = 0
            context_count = self._choose_context_count(inner_offsets)
            spots = self._select_contexts(index.starts[occurrences], len(key), expected_errors, context_count)
            yield Question("words", key, tuple(spots), gain * (1000 / word_count))

    def _compute_costs(self) -> NDArray[np.float64]:
        """Return about how many boundaries each substring's query annotates, times the count damping."""
        index = self._index
        second_context_costs = np.where(index.counts > 1, index.lengths - 0.5, 0.0)
        return np.asarray((index.lengths + 1 + second_context_costs) * index.counts**COUNT_DAMPING_EXPONENT)

    def _compute_expected_errors(self) -> NDArray[np.float64]:
        """Return the expected number of errors inside all occurrences of each substring."""
        cumulative_uncertainty = np.cumsum(self._uncertainty)
        inner_uncertainty = cumulative_uncertainty[self._index.ends - 1] - cumulative_uncertainty[self._index.starts]
        occurrence_errors = self._edge_probabilities * inner_uncertainty.clip(0, MAX_EXPECTED_ERRORS_PER_OCCURRENCE)
        return self._index.sum_by_substring(occurrence_errors)

    def _choose_context_count(self, inner_offsets: NDArray[np.intp]) -> int:
        is_frequent = len(inner_offsets) >= EXTRA_CONTEXT_MIN_OCCURRENCES
        if is_frequent and self._is_boundary[inner_offsets].std(axis=0).max() > EXTRA_CONTEXT_MIN_DEVIATION:
            return CONTEXTS_PER_QUERY + 1
        return CONTEXTS_PER_QUERY

    def _select_contexts(
        self, starts: NDArray[np.intp], length: int, expected_errors: NDArray[np.float64], max_count: int
    ) -> list[Spot]:
        """Return uncertain occurrences from different sentences, with different adjacent characters if possible."""
        text = self._sentences.text
        order = np.argsort(-expected_errors * self._rng.random(len(expected_errors)))
        candidate_starts = starts[order[: min(np.count_nonzero(expected_errors), MAX_CONTEXT_CANDIDATES)]].tolist()
        spots: list[Spot] = []
        seen_neighbors: set[tuple[str, str]] = set()

        def get_neighbors(start: int) -> set[tuple[str, str]]:
            return {("left", text[start - 1 : start]), ("right", text[start + length : start + length + 1])}

        while candidate_starts and len(spots) < max_count:
            start = min(candidate_starts, key=lambda candidate: len(get_neighbors(candidate) & seen_neighbors))
            seen_neighbors |= get_neighbors(start)
            text_index = int(self._sentences.find_text_indices(start))
            sentence_start, sentence_end = self._sentences.text_starts[text_index : text_index + 2].tolist()
            candidate_starts = [other for other in candidate_starts if not sentence_start <= other < sentence_end]

            end = start + length
            min_uncertainty = OTHER_CONTEXT_MIN_EDGE_UNCERTAINTY if spots else FIRST_CONTEXT_MIN_EDGE_UNCERTAINTY
            first_queried = start + 1 if self._uncertainty[start] < min_uncertainty else start
            last_queried = end - 1 if self._uncertainty[end] < min_uncertainty else end
            offsets = [offset - sentence_start for offset in (start, end, first_queried, last_queried)]
            spots.append(Spot(self._sentence_indices[text_index], *offsets))
        return spots
