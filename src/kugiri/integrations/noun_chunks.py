"""spaCy's `noun_chunks` for Universal Dependencies trees. spaCy's own iterators expect other labels, such as dobj."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from kugiri.errors import KugiriError

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

NOMINAL_TAGS = {"NOUN", "PROPN", "PRON"}
MODIFIER_LABELS = {"amod", "clf", "compound", "det", "nummod"}
# A name or a fixed expression has its head first.
CONTINUATION_LABELS = {"fixed", "flat"}


def get_base_label(token: "Token") -> str:
    return token.dep_.partition(":")[0]


def is_premodifier(token: "Token") -> bool:
    """Whether `token`, a left child of a noun, belongs to that noun's chunk."""
    label = get_base_label(token)
    if label == "nmod":
        # With a case marker, as in 京都の, it is a chunk of its own.
        return token.dep_ == "nmod:poss" or all(child.dep_ != "case" for child in token.children)
    # Japanese attaches an attributive adjective as a clause.
    return label in MODIFIER_LABELS or (label == "acl" and token.pos_ == "ADJ")


def find_chunk_bounds(head: "Token") -> tuple[int, int]:
    """The start and end token indices of the base noun phrase of `head`."""
    start, end = head.i, head.i + 1
    for child in reversed(list(head.lefts)):
        if is_premodifier(child):
            start = child.left_edge.i
        elif child.dep_ != "punct":
            break
    for child in head.rights:
        if get_base_label(child) in CONTINUATION_LABELS:
            end = child.i + 1
    while start < head.i and head.doc[start].is_space:
        start += 1
    return start, end


def find_noun_chunks(tokens: "Doc | Span") -> Iterator[tuple[int, int, int]]:
    """The start, end and label of each base noun phrase, in order and without overlap."""
    doc = tokens.doc
    if len(doc) and not doc.has_annotation("DEP"):
        raise KugiriError("noun_chunks needs dependency trees, and the model has no parser")
    label = doc.vocab.strings.add("NP")
    chunks, next_start = [], len(doc)
    for token in reversed(list(tokens)):
        if token.i < next_start and token.pos_ in NOMINAL_TAGS and get_base_label(token) not in CONTINUATION_LABELS:
            start, end = find_chunk_bounds(token)
            chunks.append((start, min(end, next_start), label))
            next_start = start
    return reversed(chunks)
