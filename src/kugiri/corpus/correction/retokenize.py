"""Applying corrected boundaries and tags to a document, and projecting its other annotation onto the new tokens."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from kugiri.annotation.records import Mark, format_boundary_labels
from kugiri.annotation.sentence_annotation import SentenceAnnotation
from kugiri.corpus.indexed_corpus import TAG_COLUMNS
from kugiri.errors import KugiriError
from kugiri.text.constants import BOUNDARY, ROOT
from kugiri.text.doc import Doc

# The relation of a new token to the head token of its group.
UNSPECIFIED_RELATION = "dep"
# From a column name and a word to the word's most frequent tag in the corpus.
MajorityTagLookup = Callable[[str, str], str | None]


class RetokenizationError(KugiriError):
    """A correction that cannot be applied without losing annotation."""


class TokenGroup(NamedTuple):
    """The old and the new tokens between two boundaries that both segmentations have.

    Attributes:
        old_head: The old token that is highest in the dependency tree.
        new_head: The new token that takes over its arcs.
    """

    old_tokens: range
    new_tokens: range
    old_head: int
    new_head: int

    @property
    def is_resegmented(self) -> bool:
        return len(self.old_tokens) + len(self.new_tokens) > 2


def compute_depth(heads: Sequence[int | None], token: int | None) -> int:
    depth = 0
    while token is not None and token != ROOT:
        token = heads[token]
        depth += 1
    return depth


def align_tokens(old: Doc, new: Doc) -> Iterator[TokenGroup]:
    """The groups in order. If `old` is partially segmented, only the tokens that both documents have."""
    new_stop_by_offset = {end: index + 1 for index, (_, end) in enumerate(new.offsets)}
    heads = old.annotations.get("head") or [None] * len(old)
    is_partial = old.is_partial
    old_start = new_start = 0
    for old_stop, (start_offset, end_offset) in enumerate(old.offsets, 1):
        new_stop = new_stop_by_offset.get(end_offset)
        if new_stop is None:
            continue
        if is_partial:
            old_start, new_start = old_stop - 1, new_stop - 1
            if new.offsets[new_start][0] != start_offset:
                continue
        old_tokens = range(old_start, old_stop)
        new_tokens = range(new_start, new_stop)
        old_head = min(reversed(old_tokens), key=lambda token: compute_depth(heads, token))
        new_head = next(token for token in new_tokens if new.offsets[token][1] >= old.offsets[old_head][1])
        yield TokenGroup(old_tokens, new_tokens, old_head, new_head)
        old_start, new_start = old_stop, new_stop


def project_value(name: str, value: Any, group: TokenGroup, token: int) -> Any:
    """The value of column `name` for a new `token` of a resegmented `group`, whose old head had `value`."""
    if name == "entity":
        return value and "O"  # Entities are then projected by their offsets.
    if token == group.new_head:
        return value if name in ("head", "dep", "arguments") else None
    return {"head": group.old_head, "dep": UNSPECIFIED_RELATION}.get(name)


def project_annotations(old: Doc, new: Doc, get_majority_tag: MajorityTagLookup) -> dict[str, list[Any]]:
    """The columns of `old` on the tokens of `new`. A new word takes its majority tag, or else the old head's tag."""
    columns: dict[str, list[Any]] = {name: [None] * len(new) for name in old.annotations}
    new_index_by_old: dict[int | None, int] = {ROOT: ROOT}
    for group in align_tokens(old, new):
        new_index_by_old.update(dict.fromkeys(group.old_tokens, group.new_head))
        for name, values in columns.items():
            value = old.annotations[name][group.old_head]
            for token in group.new_tokens:
                if not group.is_resegmented:
                    values[token] = value
                elif name in TAG_COLUMNS:
                    values[token] = value and (get_majority_tag(name, new.words[token]) or value)
                else:
                    values[token] = project_value(name, value, group, token)
    if "head" in columns:
        columns["head"] = list(map(new_index_by_old.get, columns["head"]))
    for entity in old.entities:
        if not new.gaps[entity.start] == new.gaps[entity.end] == BOUNDARY:
            raise RetokenizationError(f"the new segmentation crosses the edge of the entity {entity.text!r}")
        tokens = new.get_span(entity.start, entity.end).indices
        for token in tokens:
            columns["entity"][token] = f"{'B' if token == tokens.start else 'I'}-{entity.label}"
    return columns


def apply_corrections(doc: Doc, marks: Sequence[Mark], get_majority_tag: MajorityTagLookup) -> Doc | None:
    """`doc` with these annotations of boundaries and tags, or None if they change nothing."""
    existing = Mark(0, "gaps", 0, len(doc.text), format_boundary_labels(doc.gaps))
    annotation = SentenceAnnotation(doc.text, [existing, *marks])
    resegmented = Doc(doc.text, annotation.boundary_labels)
    columns = project_annotations(doc, resegmented, get_majority_tag)
    for name, corrected_tags in annotation.project_onto_tokens(resegmented, ["tags"]).items():
        projected_tags = columns.get(name) or [None] * len(resegmented)
        columns[name] = [new or old for new, old in zip(corrected_tags, projected_tags, strict=True)]
    if resegmented.gaps == doc.gaps and columns == dict(doc.annotations):
        return None
    return Doc(doc.text, resegmented.gaps, columns, meta=doc.meta, one_sentence=doc.one_sentence)
