"""The ranked queries of each component, and their leases to clients."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from kugiri.analyzer import Analyzer
from kugiri.annotation.active_learning.segmentation_queries import SegmentationQuerySelector
from kugiri.annotation.active_learning.token_queries import select_token_queries
from kugiri.annotation.records import Question
from kugiri.annotation.sentence_pool import SentencePool
from kugiri.annotation.snapshot import ProjectSnapshot
from kugiri.util.concurrency import ForkSafeLock

# The size of the sample that one ranking reads. Each ranking takes a new sample; frequent strings occur in all of them.
SAMPLE_CHARACTERS = {"words": 500_000, "tags": 60_000, "entities": 80_000, "trees": 40_000}
MAX_QUEUE_LENGTH = 200
# The samples of the token components are small, so each also gets the sentences of this many of the previous queries.
CARRIED_OVER_QUERIES = 100
# The factor on a key's gain for each time that it has been answered.
REPEAT_DISCOUNT = 0.3
# A ranking may be cancelled only if the previous one is fewer than this many answers old.
MAX_STALE_ANSWERS = 8
# How long a query that one client has received is withheld from the others.
LEASE_SECONDS = 120


class Ranking(NamedTuple):
    """Queries, best first, with the project state and the model that they were selected for."""

    queries: list[Question]
    snapshot: ProjectSnapshot
    analyzer: Analyzer


class Lease(NamedTuple):
    query: Question
    expiry_time: float


def compute_key_weights(component: str, snapshot: ProjectSnapshot) -> dict[str, float]:
    """Return the factor on the gain of each key that has been asked. It is 0 for a skipped key."""
    weights: dict[str, float] = {}
    for answer in snapshot.answers.values():
        if answer.question and answer.layer == component:
            key = answer.question.key
            weights[key] = weights.get(key, 1) * REPEAT_DISCOUNT if answer.marks else 0.0
    return weights


def get_pending_review_queries(component: str, snapshot: ProjectSnapshot) -> list[Question]:
    if not snapshot.review_items:
        return []
    asked_keys = compute_key_weights(component, snapshot)
    queries = (item.question for item in snapshot.review_items.values())
    return [query for query in queries if query.layer == component and query.key not in asked_keys]


class QueryQueue:
    def __init__(self, seed: int) -> None:
        self.rankings: dict[str, Ranking] = {}
        self._seed = seed
        self._ranking_counts: Counter[str] = Counter()
        self._leases_by_client: dict[str, Lease] = {}
        self._lock = ForkSafeLock()

    def is_up_to_date(self, component: str, analyzer: Analyzer, snapshot: ProjectSnapshot) -> bool:
        ranking = self.rankings.get(component)
        return ranking is not None and ranking.analyzer is analyzer and ranking.snapshot.revision == snapshot.revision

    def rank_queries(
        self,
        component: str,
        analyzer: Analyzer,
        snapshot: ProjectSnapshot,
        pool: SentencePool,
        is_preempted: Callable[[], bool] | None = None,
    ) -> None:
        """Replace the ranking of `component`. If `is_preempted` returns true, a recent ranking is kept instead."""
        previous = self.rankings.get(component)
        is_recent = (
            previous is not None
            and snapshot.last_answer_number - previous.snapshot.last_answer_number < MAX_STALE_ANSWERS
        )

        def should_cancel() -> bool:
            return is_recent and is_preempted is not None and is_preempted()

        if should_cancel():
            return
        sample_index = self._seed + self._ranking_counts[component]
        self._ranking_counts[component] += 1
        sentence_indices = set(pool.sample_sentences(SAMPLE_CHARACTERS[component], sample_index))
        if previous is not None and component != "words":
            for query in previous.queries[:CARRIED_OVER_QUERIES]:
                sentence_indices.update(spot.sentence for spot in query.spots)
        annotations = {
            index: snapshot.get_annotation(index)
            for index in sorted(sentence_indices)
            if not snapshot.overlaps_test_set(index)
        }

        rng = np.random.default_rng([self._seed, sample_index])
        key_weights = compute_key_weights(component, snapshot)
        query_iterator: Iterator[Question]
        if not annotations:
            query_iterator = iter(())
        elif component == "words":
            query_iterator = SegmentationQuerySelector(analyzer, annotations, rng).select_queries(key_weights)
        else:
            query_iterator = select_token_queries(analyzer, component, annotations, key_weights, rng, should_cancel)
        queries = list(islice(query_iterator, MAX_QUEUE_LENGTH))
        if queries or not should_cancel():
            self.rankings[component] = Ranking(queries, snapshot, analyzer)

    def get_pending_queries(self, component: str, snapshot: ProjectSnapshot) -> list[Question]:
        """Return the ranked queries, except those that were answered, edited or held out after the ranking."""
        ranking = self.rankings.get(component)
        if ranking is None:
            return []
        answered_keys = set()
        excluded_sentences = set(snapshot.held_out)
        for number in snapshot.answers.keys() - ranking.snapshot.answers.keys():
            answer = snapshot.answers[number]
            if answer.question is None:
                excluded_sentences.update(mark.sentence for mark in answer.marks)
            elif answer.layer == component:
                answered_keys.add(answer.question.key)
        return [
            query
            for query in ranking.queries
            if query.key not in answered_keys and excluded_sentences.isdisjoint(spot.sentence for spot in query.spots)
        ]

    def lease_query(self, component: str, snapshot: ProjectSnapshot, client_id: str) -> Question | None:
        """Return the best pending query that no other client has leased, or the best of all if all are leased."""
        with self._lock:
            now = time.monotonic()
            self._leases_by_client = {
                other_id: lease
                for other_id, lease in self._leases_by_client.items()
                if other_id != client_id and lease.expiry_time > now
            }
            leased_keys = {
                lease.query.key for lease in self._leases_by_client.values() if lease.query.layer == component
            }
            queries = get_pending_review_queries(component, snapshot) or self.get_pending_queries(component, snapshot)
            if not queries:
                return None
            best_query = next((query for query in queries if query.key not in leased_keys), queries[0])
            self._leases_by_client[client_id] = Lease(best_query, now + LEASE_SECONDS)
            return best_query
