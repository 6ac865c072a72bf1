"""The `Marked=` attribute in CoNLL-U's MISC, which tells a word's annotated gaps from its predicted ones."""

import re

from kugiri.formats.base import drop_empty_columns
from kugiri.text.constants import BOUNDARY, JOINED, OPEN, ROOT
from kugiri.text.doc import Doc

# One letter for each gap of the word, from its start to its end.
GAP_BY_LETTER = {"x": OPEN, "B": BOUNDARY, "J": JOINED}
MARKED_ATTRIBUTE = re.compile(r"(?:^|\|)Marked=([BJx]+)(?:\||$)")


def find_annotated_gaps(doc: Doc) -> bytes:
    """Return `doc.gaps` with the predicted gaps set to `OPEN`. A `Marked=` value of the wrong length is ignored."""
    gaps = bytearray(doc.gaps)
    for (start, end), misc in zip(doc.offsets, doc.annotations.get("misc", ()), strict=False):
        match = MARKED_ATTRIBUTE.search(misc or "")
        if match and len(match[1]) == end - start + 1:
            gaps[start : end + 1] = map(GAP_BY_LETTER.__getitem__, match[1])
    return bytes(gaps)


def remove_predicted_gaps(doc: Doc) -> Doc:
    """Return `doc` as a partial annotation. A word with any attribute stays a token, so that it can keep it."""
    gaps = bytearray(find_annotated_gaps(doc))
    if OPEN not in gaps:
        return doc
    annotated_indices = {head for head in doc.annotations.get("head", ()) if head not in (None, ROOT)}
    for name in doc.annotations.keys() - {"misc"}:
        annotated_indices.update(index for index, value in enumerate(doc.annotations[name]) if value is not None)
    for index in annotated_indices:
        start, end = doc.offsets[index]
        gaps[start : end + 1] = doc.gaps[start : end + 1]
    partial = Doc(doc.text, gaps, meta=doc.meta, one_sentence=doc.one_sentence)
    old_indices = {offsets: index for index, offsets in enumerate(doc.offsets)}
    new_indices = {offsets: index for index, offsets in enumerate(partial.offsets)}
    source_indices = [old_indices.get(offsets) for offsets in partial.offsets]
    columns = {}
    for name, values in doc.annotations.items():
        columns[name] = [None if index is None else values[index] for index in source_indices]
    if "head" in columns:
        columns["head"] = [head if head in (None, ROOT) else new_indices[doc.offsets[head]] for head in columns["head"]]
    partial.annotations = drop_empty_columns(columns)
    partial.line_numbers = [doc.line_numbers[index or 0] for index in source_indices] or doc.line_numbers[:1]
    return partial
