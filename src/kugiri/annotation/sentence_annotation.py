"""The marks of one sentence, merged into a consistent partial annotation."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from kugiri.annotation.records import COMPONENT_BY_MARK_COLUMN, OUTSIDE_LABEL, Mark
from kugiri.formats.base import drop_empty_columns
from kugiri.formats.jsonl import GAP_BY_SYMBOL
from kugiri.text.constants import BOUNDARY, JOINED, OPEN, ROOT
from kugiri.text.doc import Doc, Predictor

Offsets = tuple[int, int]
ALL_COMPONENTS = frozenset(COMPONENT_BY_MARK_COLUMN.values())
# When a token's value in the key column changes, its value in the dependent column is discarded.
DEPENDENT_COLUMNS = {"pos": "tag", "head": "dep"}


def _make_word_labels(length: int) -> bytes:
    return bytes([BOUNDARY, *[JOINED] * (length - 1), BOUNDARY])


class SentenceAnnotation:
    """An immutable merge of marks, in which a later mark overrides any earlier one that conflicts with it.

    Attributes:
        text: The sentence.
        boundary_labels: A label for each offset, as in `Doc.gaps`.
        outside_mask: For each character, 1 if it is annotated as outside any entity.
        values_by_column: The annotated values of each column, keyed by span.
    """

    def __init__(self, text: str, marks: Iterable[Mark] = ()) -> None:
        self.text = text
        self.outside_mask = bytearray(len(text))
        self.values_by_column: dict[str, dict[Offsets, Any]] = defaultdict(dict)
        boundary_labels = bytearray(len(text) + 1)
        for mark in marks:
            if mark.column == "gaps":
                self._apply_boundary_mark(mark, boundary_labels)
            elif mark.column == "entity":
                self._apply_entity_mark(mark, boundary_labels)
            else:
                self._apply_token_mark(mark, boundary_labels)
        self.boundary_labels = bytes(boundary_labels)
        self.values_by_column = self._select_consistent_values()

    @staticmethod
    def _apply_boundary_mark(mark: Mark, boundary_labels: bytearray) -> None:
        for offset, symbol in enumerate(mark.value, mark.start):
            if GAP_BY_SYMBOL[symbol] != OPEN:
                boundary_labels[offset] = GAP_BY_SYMBOL[symbol]

    def _apply_entity_mark(self, mark: Mark, boundary_labels: bytearray) -> None:
        _, _, start, end, label = mark
        entities = self.values_by_column["entity"]
        overlapping_spans = [span for span in entities if span[0] < end and start < span[1]]
        for span in overlapping_spans:
            del entities[span]
        is_outside = label == OUTSIDE_LABEL
        self.outside_mask[start:end] = bytes([is_outside]) * (end - start)
        if not is_outside:
            entities[start, end] = label
            boundary_labels[start] = boundary_labels[end] = BOUNDARY

    def _apply_token_mark(self, mark: Mark, boundary_labels: bytearray) -> None:
        _, column, start, end, value = mark
        values = self.values_by_column[column]
        boundary_labels[start : end + 1] = _make_word_labels(end - start)
        if column in DEPENDENT_COLUMNS and values.get((start, end), value) != value:
            self.values_by_column[DEPENDENT_COLUMNS[column]].pop((start, end), None)
        if column == "head":
            if value is not None:
                head_start, head_end = value
                boundary_labels[head_start : head_end + 1] = _make_word_labels(head_end - head_start)
            for dependent in self._find_conflicting_arcs((start, end), value):
                del values[dependent]
        values[start, end] = value

    def _find_conflicting_arcs(self, dependent: Offsets, head: Offsets | None) -> list[Offsets]:
        """Return the dependents of the arcs that conflict with a new one: a previous root, or one closing a cycle."""
        heads = self.values_by_column["head"]
        if head is None:
            return [span for span, other_head in heads.items() if other_head is None]
        ancestor = head
        while ancestor in heads and heads[ancestor] != dependent:
            ancestor = heads[ancestor]
        return [ancestor] if ancestor in heads else []

    def _select_consistent_values(self) -> dict[str, dict[Offsets, Any]]:
        """Return `values_by_column` without the values whose spans later boundary labels have invalidated."""
        consistent_values: dict[str, dict[Offsets, Any]] = {}
        for column, values in self.values_by_column.items():
            for span, value in values.items():
                if self._is_consistent(column, span, value):
                    consistent_values.setdefault(column, {})[span] = value
        return consistent_values

    def _is_consistent(self, column: str, span: Offsets, value: Any) -> bool:
        if column == "entity":
            return self.boundary_labels[span[0]] == self.boundary_labels[span[1]] == BOUNDARY
        if column == "head" and value is not None:
            return self._is_word(span) and self._is_word(value)
        return self._is_word(span)

    def _is_word(self, span: Offsets) -> bool:
        start, end = span
        return self.boundary_labels[start : end + 1] == _make_word_labels(end - start)

    def get_component_annotations(self, component: str) -> tuple[object, ...]:
        """Return a comparable value with all that is annotated for `component`. It is empty if nothing is."""
        if component == "words":
            return (self.boundary_labels,) if any(self.boundary_labels[1:-1]) else ()
        annotations: list[object] = [
            (column, values)
            for column, values in self.values_by_column.items()
            if COMPONENT_BY_MARK_COLUMN[column] == component
        ]
        if component == "entities" and any(self.outside_mask):
            annotations.append(self.outside_mask)
        return tuple(annotations)

    def has_annotations(self, component: str) -> bool:
        return bool(self.get_component_annotations(component))

    def project_onto_tokens(self, doc: Doc, components: Collection[str]) -> dict[str, list[Any]]:
        """Return the annotations of `components` as token columns of `doc`, which must obey `boundary_labels`."""
        columns: dict[str, list[Any]] = {}
        for column, values in self.values_by_column.items():
            if column == "entity" or COMPONENT_BY_MARK_COLUMN[column] not in components:
                continue
            if column == "head":
                columns[column] = self._build_head_column(doc)
            else:
                columns[column] = [values.get(span) for span in doc.offsets]
        if "entities" in components:
            columns["entity"] = self._build_entity_column(doc)
        return drop_empty_columns(columns)

    def _build_head_column(self, doc: Doc) -> list[int | None]:
        heads = self.values_by_column["head"]
        index_by_span: dict[Offsets | None, int] = {span: index for index, span in enumerate(doc.offsets)}
        index_by_span[None] = ROOT
        return [index_by_span.get(heads[span]) if span in heads else None for span in doc.offsets]

    def _build_entity_column(self, doc: Doc) -> list[str | None]:
        tags = [OUTSIDE_LABEL if all(self.outside_mask[start:end]) else None for start, end in doc.offsets]
        for (start, end), label in self.values_by_column.get("entity", {}).items():
            for position, token_index in enumerate(doc.get_span(start, end).indices):
                tags[token_index] = f"I-{label}" if position else f"B-{label}"
        return tags

    def segment(self, predictor: Predictor) -> Doc:
        """Return the sentence as segmented by `predictor`, with `boundary_labels` as constraints."""
        return Doc(self.text, self.boundary_labels, one_sentence=True, predictor=predictor)

    def to_doc(self, predictor: Predictor, components: Collection[str] = ALL_COMPONENTS) -> Doc:
        """Return the segmented sentence with the annotations of `components`, and no other predictions."""
        doc = self.segment(predictor)
        return Doc(self.text, doc.gaps, self.project_onto_tokens(doc, components), one_sentence=True)

    def analyze(self, predictor: Predictor) -> Doc:
        """Return the sentence with its annotations, and with predictions for everything else."""
        if self.values_by_column or any(self.outside_mask):
            return self.to_doc(predictor).with_predictor(predictor)
        return self.segment(predictor)
