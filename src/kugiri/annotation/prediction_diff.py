"""The differences between the predictions of two models on a project's sentences."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kugiri.analyzer import Analyzer
from kugiri.annotation.active_learning.token_queries import get_tag_column
from kugiri.text.doc import Doc

MAX_DIFF_EXAMPLES = 6


class SpanChange(NamedTuple):
    """The old and the new predictions for `text[start:end]` of one sentence, formatted for display."""

    sentence_index: int
    start: int
    end: int
    before: tuple[str, ...]
    after: tuple[str, ...]


class PredictionDiff(NamedTuple):
    """The sentences, among `compared_count`, whose predictions changed when `component` was retrained at `revision`."""

    revision: int
    component: str
    compared_count: int
    changed_indices: Sequence[int]
    examples: Sequence[SpanChange]


class FormattedSpan(NamedTuple):
    start: int
    end: int
    description: str


def _predict_spans(analyzer: Analyzer, text: str, component: str) -> set[FormattedSpan]:
    doc = Doc(text, one_sentence=True, predictor=analyzer.get_pipeline())
    if component == "entities":
        return {FormattedSpan(entity.start, entity.end, f"{entity.text}/{entity.label}") for entity in doc.entities}
    descriptions = doc.words
    if component == "tags":
        tags = doc.column(get_tag_column(analyzer)) or ["?"] * len(doc)
        descriptions = [f"{word}/{tag}" for word, tag in zip(doc.words, tags, strict=True)]
    elif component == "trees":
        descriptions = [f"{token.text}→{token.head or 'ROOT'}" for token in doc]
    return {FormattedSpan(*span, description) for span, description in zip(doc.offsets, descriptions, strict=True)}


def _describe_range(spans: set[FormattedSpan], start: int, end: int) -> tuple[str, ...]:
    return tuple(span.description for span in sorted(spans) if start <= span.start < end)


def find_changes(
    texts: Sequence[str], sentence_indices: Iterable[int], component: str, old_model: Analyzer, new_model: Analyzer
) -> list[SpanChange]:
    """Return the first changed span of each sentence in `sentence_indices` that has one."""
    changes = []
    for sentence_index in sentence_indices:
        old_spans = _predict_spans(old_model, texts[sentence_index], component)
        new_spans = _predict_spans(new_model, texts[sentence_index], component)
        changed_spans = sorted(old_spans ^ new_spans)
        if not changed_spans:
            continue
        start, end, _ = changed_spans[0]
        for span in changed_spans:
            if span.start < end:
                end = max(end, span.end)
        before = _describe_range(old_spans, start, end)
        after = _describe_range(new_spans, start, end)
        changes.append(SpanChange(sentence_index, start, end, before, after))
    return changes


def select_examples(changes: Sequence[SpanChange]) -> list[SpanChange]:
    """Return the first instance of each of the most frequent changes."""
    first_instances = {(change.before, change.after): change for change in reversed(changes)}
    counts = Counter((change.before, change.after) for change in changes)
    return [first_instances[key] for key, _ in counts.most_common(MAX_DIFF_EXAMPLES)]
