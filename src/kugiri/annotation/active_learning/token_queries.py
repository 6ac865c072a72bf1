"""Query selection for the tagger, the entity recognizer and the parser. Similar uncertain spans form one query."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kugiri.analyzer import Analyzer
from kugiri.annotation.active_learning.boundary_predictions import predict_constrained_boundaries
from kugiri.annotation.records import OUTSIDE_LABEL, Question, Spot
from kugiri.annotation.sentence_annotation import SentenceAnnotation
from kugiri.text.doc import Doc

# An uncertainty is the probability that the prediction for one token is wrong.
MISSING_COMPONENT_UNCERTAINTY = 0.5
# Added to every prediction, since the model can be confidently wrong.
BASE_UNCERTAINTY = 0.005
# Added by part of speech, since a noun may be an entity of a type that the model does not have.
ENTITY_UNCERTAINTY_BY_POS = {"PROPN": 0.05, "NOUN": 0.01}
# Adjacent tokens with a higher uncertainty are merged into one entity candidate.
MIN_ENTITY_MERGE_UNCERTAINTY = 0.2
# A longer sentence takes longer to read, so its head queries are discounted by a power of its length in tokens.
MAX_UNDISCOUNTED_SENTENCE_TOKENS = 20
SENTENCE_LENGTH_DISCOUNT_EXPONENT = 0.3
MAX_KEY_LENGTH = 60
MAX_CONTEXT_CANDIDATES = 30


class QueryCandidate(NamedTuple):
    """An uncertain span. Candidates with equal `key` form one query, which prefers distinct `diversity_key`s."""

    key: str
    uncertainty: float
    spot: Spot
    diversity_key: object = None


def get_tag_column(analyzer: Analyzer) -> str:
    """Return "pos", or "tag" if the model's tagger has no UPOS labels."""
    if "tags" in analyzer.layers and not analyzer.components.get_component("tags").labels["pos"]:
        return "tag"
    return "pos"


def get_query_column(analyzer: Analyzer, component: str) -> str:
    """Return the column of the marks that answer a query about `component`."""
    if component == "tags":
        return get_tag_column(analyzer)
    return {"words": "gaps", "entities": "entity", "trees": "head"}[component]


def _compute_uncertainties(doc: Doc, column: str) -> list[float]:
    """Return the uncertainty of each token's value in `column`. It is 0 for an annotated token."""
    confidences = doc.confidence(column) or [None] * len(doc)
    annotations = doc.annotations.get(column) or [None] * len(doc)
    uncertainties = []
    for confidence, annotation in zip(confidences, annotations, strict=True):
        if annotation is not None:
            uncertainties.append(0.0)
        elif confidence is None:
            uncertainties.append(MISSING_COMPONENT_UNCERTAINTY)
        else:
            uncertainties.append(1 - confidence + BASE_UNCERTAINTY)
    return uncertainties


def _compute_boundary_confidences(
    analyzer: Analyzer, annotations: Sequence[SentenceAnnotation]
) -> Iterator[list[float]]:
    """Yield, for each sentence, the probability that the segmentation is correct at each offset."""
    sentences, predictions = predict_constrained_boundaries(analyzer, annotations)
    confidences = 1 - predictions.compute_uncertainty(temperature=1)
    for start, end in pairwise(sentences.text_starts.tolist()):
        yield confidences[start:end].tolist()


def _contains_alphanumeric(text: str) -> bool:
    return any(map(str.isalnum, text))


def _generate_tag_candidates(doc: Doc, sentence_index: int, column: str) -> Iterator[QueryCandidate]:
    tags = doc.column(column) or [None] * len(doc)
    uncertainties = _compute_uncertainties(doc, column)
    for word, (start, end), tag, uncertainty in zip(doc.words, doc.offsets, tags, uncertainties, strict=True):
        yield QueryCandidate(word, uncertainty, Spot(sentence_index, start, end, start, end), tag)


def _generate_entity_candidates(doc: Doc, sentence_index: int, column: str) -> Iterator[QueryCandidate]:
    """Yield each entity, run of uncertain tokens or other token. An answer also covers the chunk on each side."""
    words = doc.words
    offsets = doc.offsets
    tags = [tag or OUTSIDE_LABEL for tag in doc.column(column) or [None] * len(doc)]
    uncertainties = _compute_uncertainties(doc, column)
    for token_index, pos in enumerate(doc.column("pos") or ()):
        if uncertainties[token_index]:
            uncertainties[token_index] += ENTITY_UNCERTAINTY_BY_POS.get(pos, 0)
    is_mergeable = [MIN_ENTITY_MERGE_UNCERTAINTY < value < MISSING_COMPONENT_UNCERTAINTY for value in uncertainties]

    # A chunk is a predicted entity, or one token outside any.
    chunk_starts = [token_index for token_index, tag in enumerate(tags) if not tag.startswith("I")]
    chunk_count = len(chunk_starts)
    chunk_starts.append(len(doc))
    split_chunks = [
        chunk_index
        for chunk_index, token_index in enumerate(chunk_starts)
        if token_index in (0, len(doc)) or not (is_mergeable[token_index - 1] and is_mergeable[token_index])
    ]
    for start_chunk, end_chunk in pairwise(split_chunks):
        first_token = chunk_starts[start_chunk]
        last_token = chunk_starts[end_chunk] - 1
        start = offsets[first_token][0]
        end = offsets[last_token][1]
        if not _contains_alphanumeric(doc.text[start:end]):
            continue
        first_covered_token = chunk_starts[max(start_chunk - 1, 0)]
        last_covered_token = chunk_starts[min(end_chunk + 1, chunk_count)] - 1
        spot = Spot(sentence_index, start, end, offsets[first_covered_token][0], offsets[last_covered_token][1])
        uncertainty = max(uncertainties[first_token : last_token + 1])
        yield QueryCandidate(doc.text[start:end], uncertainty, spot, (tags[first_token], words[last_covered_token]))


def _generate_head_candidates(doc: Doc, sentence_index: int, column: str) -> Iterator[QueryCandidate]:
    """The key is a word and the next one, such as a noun and its particle."""
    words = doc.words
    if len(words) < 2:
        return
    next_words = [*words[1:], ""]
    length_discount = min(1, (MAX_UNDISCOUNTED_SENTENCE_TOKENS / len(words)) ** SENTENCE_LENGTH_DISCOUNT_EXPONENT)
    uncertainties = _compute_uncertainties(doc, column)
    for word, next_word, (start, end), uncertainty in zip(words, next_words, doc.offsets, uncertainties, strict=True):
        if _contains_alphanumeric(word):
            spot = Spot(sentence_index, start, end, start, end)
            yield QueryCandidate(f"{word} {next_word}", uncertainty * length_discount, spot)


class QueryStrategy(NamedTuple):
    """How the queries of one component are selected.

    Attributes:
        generate_candidates: A function of a document, its sentence index and the queried column.
        context_count: The most occurrences in one query.
        segmentation_confidence_exponent: A candidate is weighted by the confidence of its segmentation to this power,
            since a wrongly segmented token cannot be annotated.
        count_damping_exponent: A query's priority is its gain divided by its number of occurrences to this power.
    """

    generate_candidates: Callable[[Doc, int, str], Iterator[QueryCandidate]]
    context_count: int
    segmentation_confidence_exponent: int
    count_damping_exponent: float


QUERY_STRATEGIES = {
    "tags": QueryStrategy(
        _generate_tag_candidates, context_count=3, segmentation_confidence_exponent=3, count_damping_exponent=0.2
    ),
    "entities": QueryStrategy(
        _generate_entity_candidates, context_count=2, segmentation_confidence_exponent=0, count_damping_exponent=0.4
    ),
    "trees": QueryStrategy(
        _generate_head_candidates, context_count=1, segmentation_confidence_exponent=3, count_damping_exponent=0.3
    ),
}


def select_token_queries(
    analyzer: Analyzer,
    component: str,
    annotations: Mapping[int, SentenceAnnotation],
    key_weights: Mapping[str, float],
    rng: np.random.Generator,
    should_cancel: Callable[[], bool],
) -> Iterator[Question]:
    """Yield queries whose spots do not overlap, best first, or none if `should_cancel` returns true meanwhile.

    A key's gain is multiplied by its entry in `key_weights`, if it has one.
    """
    strategy = QUERY_STRATEGIES[component]
    pipeline = analyzer.get_pipeline()
    column = get_query_column(analyzer, component)
    boundary_confidences = _compute_boundary_confidences(analyzer, list(annotations.values()))
    candidates_by_key: dict[str, list[QueryCandidate]] = defaultdict(list)
    word_count = 0
    for (sentence_index, annotation), confidences in zip(annotations.items(), boundary_confidences, strict=True):
        if should_cancel():
            return
        doc = annotation.analyze(pipeline)
        if len(doc) == 0:
            continue
        word_count += len(doc)
        for key, uncertainty, spot, diversity_key in strategy.generate_candidates(doc, sentence_index, column):
            if uncertainty:
                weight = min(confidences[spot.start : spot.end + 1]) ** strategy.segmentation_confidence_exponent
                candidate = QueryCandidate(key, uncertainty * weight, spot, diversity_key)
                candidates_by_key[key[:MAX_KEY_LENGTH]].append(candidate)

    gains = {}
    priorities = {}
    for key, candidates in candidates_by_key.items():
        gains[key] = sum(candidate.uncertainty for candidate in candidates) * key_weights.get(key, 1)
        priorities[key] = gains[key] / len(candidates) ** strategy.count_damping_exponent

    selected_spots: dict[int, list[Spot]] = defaultdict(list)
    for key in sorted(priorities, key=priorities.__getitem__, reverse=True):
        candidates = [
            candidate
            for candidate in candidates_by_key[key]
            if not _overlaps_any(candidate.spot, selected_spots[candidate.spot.sentence])
        ]
        if candidates and gains[key]:
            spots = _select_contexts(candidates, strategy.context_count, rng)
            for spot in spots:
                selected_spots[spot.sentence].append(spot)
            yield Question(component, key, tuple(spots), 1000 * gains[key] / word_count)


def _overlaps_any(spot: Spot, other_spots: Sequence[Spot]) -> bool:
    return any(spot.first <= other.last and other.first <= spot.last for other in other_spots)


def _select_contexts(candidates: Sequence[QueryCandidate], max_count: int, rng: np.random.Generator) -> list[Spot]:
    """Return uncertain spots from different sentences, with as many distinct diversity keys as possible."""
    noisy_scores = (0.5 + rng.random(len(candidates))) * [candidate.uncertainty for candidate in candidates]
    remaining = [candidates[index] for index in np.argsort(-noisy_scores)[:MAX_CONTEXT_CANDIDATES].tolist()]
    diversity_counts: Counter[object] = Counter()
    spots: list[Spot] = []
    while remaining and len(spots) < max_count:
        best = min(remaining, key=lambda candidate: diversity_counts[candidate.diversity_key])
        diversity_counts[best.diversity_key] += 1
        spots.append(best.spot)
        remaining = [candidate for candidate in remaining if candidate.spot.sentence != best.spot.sentence]
    return spots
