"""Metrics for the components after the segmenter. Those of tags, lemmas and trees follow the CoNLL 2018 scorer."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NotRequired, TypedDict, cast

from rapidfuzz.distance import Levenshtein

from kugiri.evaluation.metrics import MatchCounts, MatchCountsDict, safe_divide
from kugiri.evaluation.segmentation import WordScores, WordScoresDict, score_words
from kugiri.text.alignment import find_overlapping_tokens
from kugiri.text.attributes import COLUMNS
from kugiri.text.constants import OPEN, ROOT, VALUE_LABELS
from kugiri.text.doc import Doc
from kugiri.text.kana import to_katakana
from kugiri.text.views import Argument, Predicate, Span

METRIC_BY_COLUMN = {"pos": "upos", "tag": "xpos", "lemma": "lemmas"}
# In output order.
METRIC_NAMES = (*METRIC_BY_COLUMN.values(), "uas", "las", "entities", "arguments", "argument_spans")


class ReadingScoresDict(TypedDict):
    """The JSON form of the character error rate of readings."""

    error_rate: float | None
    characters: int
    errors: int


class ScoresDict(TypedDict):
    """The JSON form of `Scores`."""

    words: WordScoresDict
    upos: NotRequired[MatchCountsDict]
    xpos: NotRequired[MatchCountsDict]
    lemmas: NotRequired[MatchCountsDict]
    uas: NotRequired[MatchCountsDict]
    las: NotRequired[MatchCountsDict]
    entities: NotRequired[MatchCountsDict]
    arguments: NotRequired[MatchCountsDict]
    argument_spans: NotRequired[MatchCountsDict]
    readings: NotRequired[ReadingScoresDict]
    unscored_entities: NotRequired[dict[str, int]]


@dataclass
class Scores:
    """The result of evaluating a model on a gold corpus.

    Attributes:
        words: The segmentation metrics.
        layers: The counts of each metric for which both sides have values: "upos", "xpos", "lemmas", "uas", "las",
            "entities", "arguments" and "argument_spans".
        labels: For the last three, the counts of each label.
        unscored_entities: The number of predicted entities of each label of dates, times and amounts that the gold
            corpus never uses. They are not counted as errors.
        reading_characters: The total length of the gold readings.
        reading_errors: The edit distance between the gold and the predicted readings.
    """

    words: WordScores = field(default_factory=WordScores)
    layers: dict[str, MatchCounts] = field(default_factory=lambda: defaultdict(MatchCounts))
    labels: dict[str, dict[str, MatchCounts]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(MatchCounts))
    )
    reading_characters: int = 0
    reading_errors: int = 0
    unscored_entities: dict[str, int] = field(default_factory=dict)

    @property
    def reading_error_rate(self) -> float | None:
        """The character error rate of the readings, or None if the gold corpus has none."""
        return safe_divide(self.reading_errors, self.reading_characters)

    def as_dict(self, max_mistakes: int = 20) -> ScoresDict:
        """Return all metrics and the `max_mistakes` most frequent segmentation errors, for JSON output."""
        metrics = {name: counts.as_dict() for name, counts in self.layers.items()}
        for name, counts_by_label in self.labels.items():
            metrics[name]["labels"] = {label: counts.as_dict() for label, counts in counts_by_label.items()}
        result = cast(ScoresDict, {"words": self.words.as_dict(max_mistakes), **metrics})
        if self.reading_characters:
            result["readings"] = {
                "error_rate": self.reading_error_rate,
                "characters": self.reading_characters,
                "errors": self.reading_errors,
            }
        if self.unscored_entities:
            result["unscored_entities"] = dict(self.unscored_entities)
        return result

    def add_labels(self, metric: str, gold: Iterable[str], predicted: Iterable[str], correct: Iterable[str]) -> None:
        """Count the labels of the `gold`, `predicted` and `correct` items toward `metric`."""
        gold_counts = Counter(gold)
        predicted_counts = Counter(predicted)
        correct_counts = Counter(correct)
        self.layers[metric].add(gold_counts.total(), predicted_counts.total(), correct_counts.total())
        for label in gold_counts | predicted_counts:
            self.labels[metric][label].add(gold_counts[label], predicted_counts[label], correct_counts[label])


def score_tokens(scores: Scores, gold: Doc, predicted: Doc, columns: Collection[str]) -> None:
    """Score tags, lemmas and trees. An annotated token is correct if its offsets and its value are."""
    index_by_offsets = {offsets: index for index, offsets in enumerate(predicted.offsets)}
    # For each gold token, the index of the predicted token with the same offsets, or None.
    alignment = [index_by_offsets.get(offsets) for offsets in gold.offsets]

    def count_matches(metric: str, gold_values: list[Any], predicted_values: list[Any]) -> None:
        annotated = [index for index, value in enumerate(gold_values) if value is not None]
        predicted_count = len(predicted)
        if gold.is_partial or len(annotated) < len(gold_values):
            overlapping = (find_overlapping_tokens(predicted, gold[index]) for index in annotated)
            predicted_count = len(set[int]().union(*overlapping))
        correct_count = sum(
            value is not None and aligned is not None and predicted_values[aligned] == value
            for value, aligned in zip(gold_values, alignment, strict=True)
        )
        scores.layers[metric].add(len(annotated), predicted_count, correct_count)

    for column in METRIC_BY_COLUMN.keys() & columns:
        gold_values = gold.column(column)
        predicted_values = predicted.column(column)
        if column == "lemma" and None not in (gold.column("head") or [None]):
            # In a complete tree, the CoNLL scorer accepts any lemma where the gold one is missing.
            gold_values = [
                value or (aligned is not None and predicted_values[aligned])
                for value, aligned in zip(gold_values, alignment, strict=True)
            ]
        count_matches(METRIC_BY_COLUMN[column], gold_values, predicted_values)
    if "head" in columns:
        # Heads are compared as strings, so that an unaligned head ("None") differs from an unannotated one (None).
        gold_heads = [head if head in (None, ROOT) else str(alignment[head]) for head in gold.column("head")]
        predicted_heads = [head if head in (None, ROOT) else str(head) for head in predicted.column("head")]
        count_matches("uas", gold_heads, predicted_heads)
        if "dep" in columns:
            gold_arcs = build_labeled_arcs(gold_heads, gold.column("dep"))
            count_matches("las", gold_arcs, build_labeled_arcs(predicted_heads, predicted.column("dep")))


def build_labeled_arcs(heads: list[Any], relations: list[str | None]) -> list[Any]:
    """Pair each head with its relation, without any subtype. If either is missing, the arc is None."""
    return [
        None if head is None or not relation else (head, relation.split(":")[0])
        for head, relation in zip(heads, relations, strict=True)
    ]


def is_fully_annotated(gold: Doc, span: Span) -> bool:
    """Return whether `gold` has word boundaries and entity tags throughout a predicted `span`."""
    if OPEN in gold.gaps[span.start : span.end + 1]:
        return False
    tags = gold.column("entity")
    return all(tags[index] for token in span for index in find_overlapping_tokens(gold, token))


def score_entities(scores: Scores, gold: Doc, predicted: Doc) -> None:
    """Score entities by exact label and offsets. A prediction that overlaps unannotated text is not counted."""
    tags = gold.column("entity")
    predicted_entities = {
        (span.label or "", span.start, span.end) for span in predicted.entities if is_fully_annotated(gold, span)
    }
    gold_entities = set()
    for span in gold.entities:
        entity = (span.label or "", span.start, span.end)
        # An entity before an unannotated token may continue there, so it counts only if it is predicted exactly.
        may_continue = span.indices.stop < len(tags) and tags[span.indices.stop] is None
        if not may_continue or entity in predicted_entities:
            gold_entities.add(entity)
    scores.add_labels(
        "entities",
        gold=(label for label, _, _ in gold_entities),
        predicted=(label for label, _, _ in predicted_entities),
        correct=(label for label, _, _ in gold_entities & predicted_entities),
    )


def exclude_unannotated_value_labels(scores: Scores) -> None:
    """Move to `unscored_entities` the predictions of each of `VALUE_LABELS` that no gold entity has."""
    counts_by_label = scores.labels.get("entities", {})
    for label in VALUE_LABELS:
        if label in counts_by_label and not counts_by_label[label].gold:
            scores.unscored_entities[label] = counts_by_label.pop(label).found
            scores.layers["entities"].add(0, -scores.unscored_entities[label], 0)


def get_normalized_reading(doc: Doc, indices: range) -> str:
    """Return the reading of the tokens `indices`, normalized in spaces, width, letter case and kana script."""
    reading = "".join(doc[index].reading or doc[index].text for index in indices)
    return to_katakana(unicodedata.normalize("NFKC", "".join(reading.split()))).casefold()


def align_reading_spans(gold: Doc, predicted: Doc) -> Iterator[tuple[range, range]]:
    """Yield the token indices, in each document, of the maximal spans with shared ends and gold readings."""
    readings = gold.column("reading")
    index_by_start = {start: index for index, (start, _) in enumerate(predicted.offsets)}
    index_by_end = {end: index for index, (_, end) in enumerate(predicted.offsets)}
    first = last = None
    for token in gold:
        has_reading = readings[token.index] is not None
        if has_reading and first is None and token.start in index_by_start:
            first = token
        if has_reading and first is not None and token.end in index_by_end:
            last = token
        # A span ends at the last token, and before text that has no gold tokens.
        is_run_end = token.index + 1 == len(gold) or gold.text[token.end : gold.offsets[token.index + 1][0]].strip()
        if not has_reading or is_run_end:
            if first is not None and last is not None:
                yield range(first.index, last.index + 1), range(index_by_start[first.start], index_by_end[last.end] + 1)
            first = last = None


def score_readings(scores: Scores, gold: Doc, predicted: Doc) -> None:
    for gold_indices, predicted_indices in align_reading_spans(gold, predicted):
        reference = get_normalized_reading(gold, gold_indices)
        scores.reading_characters += len(reference)
        scores.reading_errors += Levenshtein.distance(reference, get_normalized_reading(predicted, predicted_indices))


def get_direct_arguments(predicate: Predicate) -> list[Argument]:
    """Return the arguments that have a dependency arc to or from `predicate`, or all if there is no tree."""
    token = predicate.token
    if not token.doc.column("head"):
        return list(predicate.arguments)
    return [argument for argument in predicate.arguments if token == argument.head.head or token.head == argument.head]


def pop_matching_argument(
    candidates: dict[int, list[Argument]], predicted: Doc, predicate: Predicate, argument: Argument
) -> Argument | None:
    """Remove and return the first of `candidates`, by predicate index, that matches the gold `argument`."""
    head_indices = find_overlapping_tokens(predicted, argument.head)
    for predicate_index in find_overlapping_tokens(predicted, predicate.token):
        for candidate in candidates.get(predicate_index, ()):
            if candidate.role == argument.role and candidate.head.index in head_indices:
                candidates[predicate_index].remove(candidate)
                return candidate
    return None


def score_arguments(scores: Scores, gold: Doc, predicted: Doc) -> None:
    """Score arguments. One is correct if its role is, and its predicate and its head each overlap the gold token."""
    candidates = {predicate.token.index: get_direct_arguments(predicate) for predicate in predicted.predicates}
    predicted_roles = [argument.role for arguments in candidates.values() for argument in arguments]
    gold_roles = []
    head_matches = []
    span_matches = []
    for predicate in gold.predicates:
        for argument in get_direct_arguments(predicate):
            gold_roles.append(argument.role)
            match = pop_matching_argument(candidates, predicted, predicate, argument)
            if match is not None:
                head_matches.append(argument.role)
                if (match.start, match.end) == (argument.start, argument.end):
                    span_matches.append(argument.role)
    scores.add_labels("arguments", gold_roles, predicted_roles, head_matches)
    scores.add_labels("argument_spans", gold_roles, predicted_roles, span_matches)


def has_values(doc: Doc, column: str) -> bool:
    return any(value is not None for value in doc.column(column) or ())


def score_components(scores: Scores, gold: Doc, predicted: Doc) -> None:
    """Add one pair of documents to `scores`, for every column that both have."""
    columns = [name for name in COLUMNS if gold.column(name) and has_values(predicted, name)]
    score_tokens(scores, gold, predicted, columns)
    if "entity" in columns:
        score_entities(scores, gold, predicted)
    if "reading" in columns:
        score_readings(scores, gold, predicted)
    if gold.column("arguments") and predicted.column("arguments"):
        score_arguments(scores, gold, predicted)


def score_docs(pairs: Iterable[tuple[Doc, Doc]], vocabulary: Collection[str] = ()) -> Scores:
    """Score (gold, predicted) `pairs` of documents with equal texts. `vocabulary` defines the known words."""
    scores = Scores()

    def iter_scored_pairs() -> Iterator[tuple[Doc, Doc]]:
        # `pairs` is consumed once, so the components are scored as each pair passes through `score_words`.
        for gold, predicted in pairs:
            yield gold, predicted
            score_components(scores, gold, predicted)

    scores.words = score_words(iter_scored_pairs(), vocabulary)
    exclude_unannotated_value_labels(scores)
    scores.layers = {name: scores.layers[name] for name in METRIC_NAMES if name in scores.layers}
    scores.labels = {name: dict(sorted(counts.items())) for name, counts in scores.labels.items()}
    return scores
