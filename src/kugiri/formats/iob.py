"""IOB columns: one word and its entity tag on each row, and a blank line after each sentence."""

import re
from collections.abc import Iterator
from itertools import islice

from kugiri.errors import FormatError
from kugiri.formats.base import (
    CorpusFormat,
    LineReader,
    drop_empty_columns,
    format_comments,
    get_column_values,
    get_writable_words,
    iter_sentences,
    make_writer,
    parse_text_comment,
)
from kugiri.text.attribute_validation import check_entities
from kugiri.text.constants import OPEN
from kugiri.text.doc import Doc

ENTITY_TAG = re.compile(r"O|[BIESULM]-.+")
SPACE_ROW = re.compile(r"(\s)[ \t]++(\S++)\s*")
# A tag without a type is a character's position in its word, in a file with one character on each row.
POSITION_TAG = re.compile(r"[BIMES]")
BIO_PREFIXES = {"U": "B", "S": "B", "L": "I", "E": "I", "M": "I"}
UNKNOWN_TAG = "_"
# Sentences that are read ahead to determine whether a file has entity tags.
LOOKAHEAD_SENTENCES = 1000


def convert_to_bio(tag: str) -> str:
    """Convert a `tag` of the BIO, BILOU, BIOES or BMES scheme to BIO."""
    return BIO_PREFIXES.get(tag[0], tag[0]) + tag[1:] if tag[1:2] in ("-", "") else tag


def move_entity_start(tags: list[str | None], index: int) -> None:
    """Before the row at `index` is deleted, let the entity that it begins start at the next row."""
    tag = tags[index] or "O"
    if tag[0] == "B" and tags[index + 1 : index + 2] == [f"I{tag[1:]}"]:
        tags[index + 1] = tag


def fill_outside_tags(docs: Iterator[Doc], lines: LineReader) -> Iterator[Doc]:
    """Tag the untagged tokens as O, if the file has entity tags but never uses O. `docs` have their `line_numbers`."""
    prefixes: set[str] = set()
    while batch := list(islice(docs, LOOKAHEAD_SENTENCES)):
        for doc in batch:
            prefixes.update(tag[0] for tag in doc.annotations.get("entity", ()) if tag)
            if OPEN in (doc.gap_constraints or b""):
                prefixes.add("O")  # In a partial annotation, an untagged word is not annotated.
        for doc in batch:
            if prefixes and "O" not in prefixes:
                tags = [tag or "O" for tag in doc.annotations.get("entity") or [None] * len(doc)]
                with lines.locate_token_errors(doc.line_numbers):
                    check_entities(tags, doc.words)
                doc.annotations = {**doc.annotations, "entity": tags}
            yield doc


def is_tag(cell: str) -> bool:
    return bool(cell == UNKNOWN_TAG or ENTITY_TAG.fullmatch(cell) or POSITION_TAG.fullmatch(cell))


def is_comment(line: str) -> bool:
    """Return whether `line` is a comment, and not the row of a word that begins with "#"."""
    return line.startswith("#") and ("=" in line.split("\t")[0] or not is_tag(line.split()[-1]))


def split_row(line: str) -> list[str]:
    """Return a row's cells. The word may be white space, as in a file with a row for each character."""
    space_row = SPACE_ROW.fullmatch(line)
    if space_row:
        return list(space_row.groups())
    cells = line.strip().split("\t" if "\t" in line.strip() else None)
    row = [cell.strip() for cell in cells]
    if len(row) > 2 and row[0].isdigit():
        row[1] = row[1] or cells[1]
    return row


def parse_rows(rows: list[tuple[int, list[str]]], lines: LineReader) -> tuple[list[str], list[str | None], list[int]]:
    """Return the words of a sentence's `rows`, their entity tags, and their line numbers.

    The word is the first cell, or the second after a row number. The tag is the last cell that is a valid tag.
    """
    has_row_numbers = all(len(row) > 2 and row[0] == str(number) for number, (_, row) in enumerate(rows, 1))
    word_parts: list[list[str]] = []
    tags: list[str | None] = []
    line_numbers = []
    has_position_tags = False
    has_entity_tags = False
    for line_number, row in rows:
        lines.line_number = line_number
        word, *other_cells = row[1:] if has_row_numbers else row
        tag_cells = [cell for cell in other_cells if is_tag(cell)]
        if not word or not tag_cells:
            raise FormatError("an IOB row has a word and then a tag such as O, B-PER or I-PER")
        tag = next((convert_to_bio(cell) for cell in reversed(tag_cells) if cell != UNKNOWN_TAG), None)
        is_position_tag = tag in ("B", "I")
        if is_position_tag:
            has_position_tags = True
        elif tag:
            has_entity_tags = True
        if has_position_tags and has_entity_tags:
            raise FormatError("a bare B or I is a position in a word; with O tags, an entity needs a type, as in B-PER")
        if tag == "I" and word_parts:
            word_parts[-1].append(word)
        else:
            word_parts.append([word])
            line_numbers.append(line_number)
            tags.append(None if is_position_tag else tag)
    return list(map("".join, word_parts)), tags, line_numbers


def read_docs(lines: LineReader) -> Iterator[Doc]:
    for block in lines.iter_blocks():
        comments = []
        rows = []
        for line_number, line in block:
            if is_comment(line):
                comments.append(line.rstrip())
            elif not line.startswith("-DOCSTART-"):
                rows.append((line_number, split_row(line)))
        words, tags, line_numbers = parse_rows(rows, lines)
        text = "".join(words)
        if any(word != word.strip() for word in words):
            for index, word in enumerate(words):
                if word.isspace():
                    move_entity_start(tags, index)
            kept_indices = [index for index, word in enumerate(words) if not word.isspace()]
            words = [words[index].strip() for index in kept_indices]
            tags = [tags[index] for index in kept_indices]
            line_numbers = [line_numbers[index] for index in kept_indices]
        if words:
            text = parse_text_comment(comments, words) or text
            columns = drop_empty_columns({"entity": tags})
            with lines.locate_token_errors(line_numbers):
                doc = Doc.from_words(words, columns, text=text, meta={"comments": comments}, one_sentence=True)
            doc.line_numbers = line_numbers
            yield doc


def format_doc(doc: Doc) -> Iterator[str]:
    words = get_writable_words(doc, allow_spaces=True)
    tags = get_column_values(doc, "entity")
    for text, indices in iter_sentences(doc):
        yield from format_comments(doc, text)
        for row_number, index in enumerate(indices, 1):
            yield f"{row_number}\t{words[index]}\t{tags[index] or UNKNOWN_TAG}"
        yield ""


IOB = CorpusFormat(read_docs, make_writer(format_doc))
