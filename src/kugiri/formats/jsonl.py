"""JSON Lines with one object for each document. It can represent every `Doc`."""

import json
from collections.abc import Iterator
from typing import Any

from kugiri.errors import FormatError
from kugiri.formats.base import CorpusFormat, LineReader, drop_empty_columns, make_writer
from kugiri.formats.documents import parse_json_line
from kugiri.text.attributes import COLUMNS
from kugiri.text.constants import BOUNDARY, JOINED, OPEN
from kugiri.text.doc import Doc
from kugiri.text.views import Span

# "gaps" has one of these between every two characters.
SYMBOL_BY_GAP = {OPEN: "?", BOUNDARY: "|", JOINED: "-"}
GAP_BY_SYMBOL = {symbol: value for value, symbol in SYMBOL_BY_GAP.items()}
INVALID_RECORD_MESSAGE = 'a line is an object with "tokens" (strings, or objects with "text"), or with "text"'
INVALID_ENTITIES_MESSAGE = (
    '"entities" lists objects with a "label", and a "start" and an "end" on token boundaries, without overlap'
)
INVALID_PREDICATES_MESSAGE = '"predicates" lists objects with a "token" number and a list of "arguments"'
TOKEN_KEYS = [name for name in COLUMNS if name != "arguments"]


def parse_columns(tokens: list[dict[str, Any]], predicates: Any) -> dict[str, list[Any]]:
    """Return the columns for the "tokens" and "predicates" of a record."""
    columns = {name: [token.get(name) for token in tokens] for name in COLUMNS}
    try:
        for predicate in predicates:
            token_index = range(len(tokens)).index(predicate["token"])  # Raises if it is out of range.
            columns["arguments"][token_index] = list(map(parse_argument, predicate["arguments"]))
    except (LookupError, TypeError, AttributeError, ValueError):
        raise FormatError(INVALID_PREDICATES_MESSAGE) from None
    return drop_empty_columns(columns)


def parse_argument(argument: dict[str, Any]) -> list[Any]:
    """Return the fields of a `Link`, which `Doc` validates."""
    return [argument.get(key) for key in ("role", "start", "end", "head", "active_role")]


def parse_entities(doc: Doc, entities: Any) -> list[str]:
    """Convert the "entities" of a record to one BIO tag for each token of `doc`."""
    tags = ["O"] * len(doc)
    start_indices = {start: index for index, (start, _) in enumerate(doc.offsets)}
    end_indices = {end: index + 1 for index, (_, end) in enumerate(doc.offsets)}
    try:
        for entity in entities:
            start = start_indices[entity["start"]]
            end = end_indices[entity["end"]]
            label = entity["label"]
            if set(tags[start:end]) != {"O"} or not label:
                raise FormatError(INVALID_ENTITIES_MESSAGE)
            tags[start:end] = ["B-" + label] + ["I-" + label] * (end - start - 1)
    except (LookupError, TypeError):
        raise FormatError(INVALID_ENTITIES_MESSAGE) from None
    return tags


def parse_record(record: Any) -> Doc:
    """Convert a decoded JSON value to a document. The known keys are removed from `record`, and the rest is `meta`."""
    if isinstance(record, list):
        record = {"tokens": record}
    if not isinstance(record, dict):
        raise FormatError(INVALID_RECORD_MESSAGE)
    text = record.pop("text", None)
    gap_symbols = record.pop("gaps", None)
    tokens = record.pop("tokens") if "tokens" in record else record.pop("words", None)
    if not isinstance(text, str | None) or not isinstance(tokens, list | None):
        raise FormatError(INVALID_RECORD_MESSAGE)
    entities = record.pop("entities", None)
    one_sentence = record.pop("one_sentence", False) is True
    if tokens is None and gap_symbols is None:
        if text is None:
            raise FormatError(INVALID_RECORD_MESSAGE)
        if entities is None:
            return Doc(text, meta=record, one_sentence=one_sentence)
        tokens = list("".join(text.split()))
    tokens = [token if isinstance(token, dict) else {"text": token} for token in tokens or ()]
    words = [token.get("text") for token in tokens]
    if not all(isinstance(word, str) for word in words):
        raise FormatError(INVALID_RECORD_MESSAGE)
    columns = parse_columns(tokens, record.pop("predicates", None) or ())
    if gap_symbols is None:
        doc = Doc.from_words(words, columns, text=text, meta=record, one_sentence=one_sentence)
        if entities is not None and "entity" not in columns:
            doc.annotations = {**doc.annotations, "entity": parse_entities(doc, entities)}
        return doc
    is_valid = isinstance(gap_symbols, str) and set(gap_symbols) <= GAP_BY_SYMBOL.keys()
    if not text or not is_valid or len(gap_symbols) != len(text) - 1:
        raise FormatError('"gaps" has one of |, - and ? between every two characters of "text"')
    gaps = [BOUNDARY, *map(GAP_BY_SYMBOL.__getitem__, gap_symbols), BOUNDARY]
    if words and Doc(text, gaps).words != words:
        raise FormatError('"tokens" differs from the words that "gaps" marks')
    return Doc(text, gaps, columns, meta=record, one_sentence=one_sentence)


def is_document(item: Any) -> bool:
    """Return whether an array's item is a document, as when a whole corpus is one array, rather than a token."""
    return isinstance(item, list) or (
        isinstance(item, dict) and bool(item.keys() & {"tokens", "words", "gaps", "entities"})
    )


def read_docs(lines: LineReader) -> Iterator[Doc]:
    for line in lines.iter_nonblank():
        record = parse_json_line(line)
        is_corpus = isinstance(record, list) and record and all(map(is_document, record))
        yield from map(parse_record, record if is_corpus else [record])


def build_span_record(span: Span, **extra_fields: object) -> dict[str, object]:
    return {"text": span.text, "start": span.start, "end": span.end, **extra_fields}


def build_entity_record(entity: Span) -> dict[str, object]:
    value = entity.value
    return build_span_record(entity, label=entity.label, value=value and value.as_dict())


def build_record(doc: Doc) -> dict[str, Any]:
    """Convert `doc` to a JSON object."""
    record: dict[str, Any] = {**doc.meta, "text": doc.text}
    if doc.one_sentence:
        record["one_sentence"] = True
    if doc.is_partial:
        record["gaps"] = "".join(SYMBOL_BY_GAP[gap] for gap in doc.gaps[1:-1])
    tokens = [
        {"text": word, "start": start, "end": end} for word, (start, end) in zip(doc.words, doc.offsets, strict=True)
    ]
    record["tokens"] = tokens
    for name in TOKEN_KEYS:
        for token, value in zip(tokens, doc.column(name) or (), strict=False):
            if value is not None:
                token[name] = value
    if doc.predictor is not None:
        record["sentences"] = [build_span_record(span) for span in doc.sentences]
    if doc.column("entity") is not None:
        record["entities"] = [build_entity_record(span) for span in doc.entities]
    if doc.column("arguments") is not None:
        record["predicates"] = [
            {
                "token": predicate.token.index,
                "text": predicate.token.text,
                "arguments": [
                    build_span_record(
                        argument, role=argument.role, head=argument.head.start, active_role=argument.active_role
                    )
                    for argument in predicate.arguments
                ],
            }
            for predicate in doc.predicates
        ]
    return record


def format_doc(doc: Doc) -> list[str]:
    return [json.dumps(build_record(doc), ensure_ascii=False)]


JSONL = CorpusFormat(read_docs, make_writer(format_doc))
