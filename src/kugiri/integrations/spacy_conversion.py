"""Converting a Kugiri document to a spaCy document."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from spacy.tokens import Doc as SpacyDoc
from spacy.tokens import Span as SpacySpan
from spacy.vocab import Vocab

from kugiri.text.constants import ROOT
from kugiri.text.doc import Doc

# For each column: the keyword of spaCy's `Doc`, and the value for a white space token. None means the token's text.
SPACY_COLUMNS = {"lemma": ("lemmas", None), "pos": ("pos", "SPACE"), "tag": ("tags", "_SP"), "dep": ("deps", "dep")}


class SpacyTokens(NamedTuple):
    """spaCy's tokens, among which any white space but one trailing space is a token too.

    Attributes:
        indices: The index among them of each Kugiri token.
    """

    words: list[str]
    spaces: list[bool]
    indices: list[int]

    def expand_column(self, values: Sequence[Any], defaults: Sequence[Any]) -> list[Any]:
        """A value for each spaCy token: that of its Kugiri token in `values`, or else its own in `defaults`."""
        expanded = list(defaults)
        for index, value in zip(self.indices, values, strict=True):
            if value is not None:
                expanded[index] = value
        return expanded


def build_tokens(doc: Doc) -> SpacyTokens:
    words: list[str] = []
    spaces: list[bool] = []
    indices: list[int] = []

    def add_whitespace(whitespace: str) -> None:
        if words and whitespace.startswith(" "):
            spaces[-1] = True
            whitespace = whitespace[1:]
        if whitespace:
            words.append(whitespace)
            spaces.append(False)

    previous_end = 0
    for word, (start, end) in zip(doc.words, doc.offsets, strict=True):
        if previous_end < start:
            add_whitespace(doc.text[previous_end:start])
        indices.append(len(words))
        words.append(word)
        spaces.append(False)
        previous_end = end
    add_whitespace(doc.text[previous_end:])
    return SpacyTokens(words, spaces, indices)


def build_token_attributes(doc: Doc, tokens: SpacyTokens) -> dict[str, Any]:
    """The keyword arguments for spaCy's `Doc`."""
    token_count = len(tokens.words)
    attributes = {}
    for name, (keyword, space_value) in SPACY_COLUMNS.items():
        if values := doc.column(name):
            defaults = [space_value] * token_count if space_value else tokens.words
            attributes[keyword] = tokens.expand_column(values, defaults)
    if readings := doc.column("reading"):
        morphs = [reading and f"Reading={re.sub('[=|,]', '_', reading)}" for reading in readings]
        attributes["morphs"] = tokens.expand_column(morphs, [""] * token_count)
    if heads := doc.column("head"):
        # In spaCy a root is its own head. White space attaches to the previous token, or at the start to the next.
        spacy_heads = [tokens.indices[index if head == ROOT else head] for index, head in enumerate(heads)]
        attributes["heads"] = tokens.expand_column(spacy_heads, [1, *range(token_count - 1)])
        attributes["deps"] = ["ROOT" if relation == "root" else relation for relation in attributes["deps"]]
    else:
        sentence_starts = {0, *(tokens.indices[sentence.start] for sentence in doc.sentence_indices[1:])}
        attributes["sent_starts"] = [index in sentence_starts for index in range(token_count)]
    return attributes


def add_predicate_spans(doc: Doc, tokens: SpacyTokens, spacy_doc: SpacyDoc) -> None:
    """An argument's label is its role, and its id is the index of its predicate."""
    predicates = []
    arguments: list[SpacySpan] = []
    for predicate in doc.predicates:
        index = tokens.indices[predicate.token.index]
        predicates.append(spacy_doc[index : index + 1])
        for argument in predicate.arguments:
            span = spacy_doc.char_span(
                argument.start, argument.end, argument.role, span_id=str(index), alignment_mode="expand"
            )
            assert span is not None
            arguments.append(span)
    spacy_doc.spans["predicates"] = predicates
    spacy_doc.spans["arguments"] = arguments


def convert_doc(doc: Doc, vocab: Vocab, with_attributes: bool) -> SpacyDoc:
    tokens = build_tokens(doc)
    if not with_attributes or not tokens.indices:
        spacy_doc = SpacyDoc(vocab, tokens.words, tokens.spaces)
        spacy_doc.spans["predicates"] = []
        spacy_doc.spans["arguments"] = []
        return spacy_doc
    spacy_doc = SpacyDoc(vocab, tokens.words, tokens.spaces, **build_token_attributes(doc, tokens))
    if doc.column("entity"):
        spans = (spacy_doc.char_span(entity.start, entity.end, entity.label or "") for entity in doc.entities)
        spacy_doc.set_ents([span for span in spans if span is not None])
    if doc.column("arguments"):
        add_predicate_spans(doc, tokens, spacy_doc)
    return spacy_doc
