"""The records of a project: annotations (marks), queries (questions) and answers.

A mark refers to character offsets, so it stays valid when the segmentation of its sentence changes.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from kugiri.formats.jsonl import SYMBOL_BY_GAP
from kugiri.text import attributes
from kugiri.text.constants import OPEN, ROOT
from kugiri.text.doc import Doc

# The components that active learning selects queries for, in pipeline order.
QUERY_COMPONENTS = ("words", "tags", "entities", "trees")
# The columns whose marks apply to exactly one token.
TOKEN_COLUMNS = ("pos", "tag", "lemma", "reading", "head", "dep")
# Every column that a mark may have, and the component that it trains.
COMPONENT_BY_MARK_COLUMN = {
    "gaps": "words",
    **{column: attributes.COMPONENT_BY_COLUMN[column] for column in (*TOKEN_COLUMNS, "entity")},
}
OUTSIDE_LABEL = "O"
SURROGATE_PATTERN = re.compile("[\ud800-\udfff]")


class Mark(NamedTuple):
    """An annotation of `text[start:end]` in one sentence.

    Attributes:
        sentence: The index of the sentence in the project.
        column: `gaps`, `entity`, `pos`, `tag`, `lemma`, `reading`, `head` or `dep`. All but the first two also
            annotate the span as one word.
        start: The start offset, in code points.
        end: The end offset, in code points.
        value: For `gaps`, a boundary label (`|`, `-` or `?`) for each offset from `start` to `end` inclusive. For
            `entity`, a label, or `O` for no entity. For `head`, the head's `(start, end)`, or None for the root.
            Otherwise a string.
    """

    sentence: int
    column: str
    start: int
    end: int
    value: Any


class Spot(NamedTuple):
    """One occurrence of a queried string.

    Attributes:
        sentence: The index of the sentence in the project.
        start: The start offset of the string.
        end: The end offset of the string.
        first: The first offset that an answer annotates.
        last: The last offset that an answer annotates.
    """

    sentence: int
    start: int
    end: int
    first: int
    last: int


class Question(NamedTuple):
    """An active learning query.

    Attributes:
        layer: The component that it is about: `words`, `tags`, `entities` or `trees`.
        key: The text that its occurrences have in common.
        spots: The occurrences to annotate.
        gain: The expected number of errors that an answer removes, per 1,000 words.
    """

    layer: str
    key: str
    spots: tuple[Spot, ...]
    gain: float = 0.0


class Answer(NamedTuple):
    """Marks that were submitted together. An answer with a question and no marks is a skip.

    Attributes:
        id: A unique identifier.
        time: The time of submission, in ISO 8601.
        author: The annotator's name.
        source: `person`, `imported` or `simulated`.
        seconds: The annotation time.
        layer: The component of the question, or else the most downstream one that the marks annotate.
        question: The question that was answered, if any.
        marks: The annotations.
    """

    id: str
    time: str
    author: str
    source: str
    seconds: float
    layer: str
    question: Question | None
    marks: tuple[Mark, ...]


class ReviewItem(NamedTuple):
    """A suspected corpus error, which is asked before any active learning query.

    `details` is a JSON object with the evidence for `suggested_marks`. The HTTP API returns it unchanged.
    """

    question: Question
    suggested_marks: tuple[Mark, ...]
    details: Mapping[str, object]


def infer_component(marks: Sequence[Mark]) -> str:
    """Return the most downstream of the `QUERY_COMPONENTS` that `marks` annotate, or else the first."""
    annotated_components = {COMPONENT_BY_MARK_COLUMN.get(mark.column) for mark in marks}
    for component in reversed(QUERY_COMPONENTS):
        if component in annotated_components:
            return component
    return QUERY_COMPONENTS[0]


def format_boundary_labels(boundary_labels: Sequence[int]) -> str:
    """Convert a slice of `Doc.gaps` to the value of a `gaps` mark."""
    return "".join(SYMBOL_BY_GAP[label] for label in boundary_labels)


def extract_marks(doc: Doc, sentence_index: int) -> Iterator[Mark]:
    """Yield the annotations of `doc` as marks."""
    if doc.gap_constraints and doc.gap_constraints[1:-1].count(OPEN) < len(doc.text) - 1:
        yield Mark(sentence_index, "gaps", 0, len(doc.text), format_boundary_labels(doc.gaps))
    for column in TOKEN_COLUMNS:
        for (start, end), value in zip(doc.offsets, doc.annotations.get(column, ()), strict=False):
            if value is None:
                continue
            if column == "head":
                value = None if value == ROOT else doc.offsets[value]
            yield Mark(sentence_index, column, start, end, value)
    yield from _extract_entity_marks(doc, sentence_index)


def _extract_entity_marks(doc: Doc, sentence_index: int) -> Iterator[Mark]:
    tags = doc.annotations.get("entity")
    if not tags:
        return
    outside_mask = bytearray(len(doc.text))
    for (start, end), tag in zip(doc.offsets, tags, strict=True):
        if tag == OUTSIDE_LABEL:
            outside_mask[start:end] = b"\x01" * (end - start)
    for match in re.finditer(b"\x01+", outside_mask):
        yield Mark(sentence_index, "entity", match.start(), match.end(), OUTSIDE_LABEL)
    for entity in doc.entities:
        if tags[entity.indices.start].startswith("B"):
            yield Mark(sentence_index, "entity", entity.start, entity.end, entity.label)
