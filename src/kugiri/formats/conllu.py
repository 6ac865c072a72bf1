"""CoNLL-U, the format of Universal Dependencies."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import count, pairwise
from typing import Any, NamedTuple

from kugiri.errors import FormatError
from kugiri.formats.annotated_gaps import remove_predicted_gaps
from kugiri.formats.base import (
    CorpusFormat,
    LineReader,
    NumberedLine,
    drop_empty_columns,
    format_comments,
    get_column_values,
    get_writable_words,
    has_comment,
    iter_sentences,
    make_writer,
    parse_text_comment,
)
from kugiri.formats.iob import convert_to_bio, fill_outside_tags, move_entity_start
from kugiri.text.attribute_validation import check_heads
from kugiri.text.constants import ROOT
from kugiri.text.doc import Doc

# The columns that map to a dedicated CoNLL-U field, except `head`.
CELL_INDICES = {"lemma": 2, "pos": 3, "tag": 4, "features": 5, "dep": 7}
# The columns that are stored in MISC, with their keys.
MISC_KEYS = {"entity": "NE", "reading": "Reading"}
NO_SPACE_AFTER = "SpaceAfter=No"
# Parts of a file are formatted in parallel, so each sentence begins with a placeholder line until they are joined.
HAS_ID = "="
NEEDS_ID = "?"
ID_PLACEHOLDER = re.compile(r"(?m)^([=?])\n")
ROW_ID = re.compile(r"[0-9]{1,9}([-.][0-9]{1,9})?")
# The escape sequences of a MISC value.
ESCAPES = {"\\\\": "\\", "\\p": "|"}
ESCAPE = re.compile(r"\\[\\p]")
CJK_CHARACTER = re.compile("[\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f\U00020000-\U0003ffff]")


class MultiwordToken(NamedTuple):
    """A row such as `1-2 du` above the words `de` and `le`. `start` is the index of its first word."""

    start: int
    words: list[str]
    form: str
    misc: str | None


def split_row(line: str) -> list[str]:
    """Return the ten cells of a row, stripped, except for a form that is entirely white space."""
    cells = line.rstrip().split("\t")
    if len(cells) != 10:
        raise FormatError(
            f"a CoNLL-U row has a number, a word and 8 more cells between tabs; this has {len(cells)} cells"
        )
    row = [cell.strip() for cell in cells]
    row[1] = row[1] or cells[1]
    if not ROW_ID.fullmatch(row[0]):
        raise FormatError(f"a CoNLL-U row begins with an ID such as 1, 1-2 or 1.1, not {row[0][:20]!r}")
    if not row[1]:
        raise FormatError("a CoNLL-U row's second cell, the word, is empty")
    return row


def remove_space_words(words: list[str], columns: dict[str, list[Any]], line_numbers: list[int]) -> None:
    """Delete the rows whose form is white space, which is no token. Their dependents take their head."""
    heads = columns["head"]
    tags = columns["entity"]
    check_heads(heads, words)
    for index, word in enumerate(words):
        path = [index]
        head = heads[index]
        while head not in (None, ROOT) and words[head].isspace():
            path.append(head)
            head = heads[head]
        for member in path:
            heads[member] = head
        if word.isspace():
            move_entity_start(tags, index)
    kept_indices = [index for index, word in enumerate(words) if not word.isspace()]
    new_indices: dict[int | None, int | None] = {old: new for new, old in enumerate(kept_indices)}
    heads[:] = [new_indices.get(head, head) for head in heads]
    per_word_lists: list[list[Any]] = [words, line_numbers, *columns.values()]
    for values in per_word_lists:
        values[:] = [values[index] for index in kept_indices]


def join_words(spaced_words: list[str], block: list[NumberedLine]) -> str:
    """Reconstruct the text of a sentence that has no usable `# text` comment.

    If no row has SpaceAfter, as in CoNLL-X, there is no space next to Chinese or Japanese: a model learns nothing
    from a boundary at a space.
    """
    if not any("SpaceAfter=" in line for _, line in block):
        spaced_words = [
            word.removesuffix(" ") if CJK_CHARACTER.search(word[-2:] + following[:1]) else word
            for word, following in pairwise([*spaced_words, ""])
        ]
    return "".join(spaced_words).strip()


class SentenceBuilder:
    """Accumulates the rows of one sentence.

    Attributes:
        spaced_words: Each word or completed multiword token, followed by a space if MISC implies one.
        space_after: Whether a space follows the last of them.
        line_numbers: The line of each word.
        head_cells: The HEAD cell of each word, which can be validated only when the sentence is complete.
    """

    def __init__(self) -> None:
        self.words: list[str] = []
        self.spaced_words: list[str] = []
        self.space_after = True
        self.line_numbers: list[int] = []
        self.head_cells: list[str] = []
        self.columns: dict[str, list[Any]] = {name: [] for name in (*CELL_INDICES, *MISC_KEYS, "head", "misc")}
        self.multiword_tokens: list[MultiwordToken] = []
        self.space_word_count = 0
        self.multiword_end = 0
        self.space_after_multiword = True

    def add_row(self, row: list[str], line_number: int) -> None:
        """Add a word or a multiword token. An empty node, such as 1.1, is skipped."""
        row_id, form = row[:2]
        misc_values, other_misc, space_after = parse_misc(row[9])
        if "-" in row_id:
            self.multiword_end = int(row_id.partition("-")[2])
            self.space_after_multiword = space_after
            self.multiword_tokens.append(MultiwordToken(len(self.words) - self.space_word_count, [], form, other_misc))
        if not row_id.isdigit():
            return
        self.add_word(form, space_after)
        if int(row_id) != len(self.words):
            raise FormatError(f"word {len(self.words)} is numbered {row_id}; is a blank line missing before it?")
        self.line_numbers.append(line_number)
        self.head_cells.append(row[6])
        for name, cell_index in CELL_INDICES.items():
            self.columns[name].append(None if row[cell_index] in ("_", "") else row[cell_index])
        for name, value in zip(MISC_KEYS, misc_values, strict=True):
            self.columns[name].append(value)
        self.columns["misc"].append(other_misc)

    def add_word(self, form: str, space_after: bool) -> None:
        self.words.append(form)
        if form.isspace():
            self.space_word_count += 1
        if len(self.words) <= self.multiword_end:
            self.multiword_tokens[-1].words.append(form)
        if len(self.words) == self.multiword_end:
            # "don't" is do + n't without a space, but "du" is not the concatenation of de and le.
            _, members, surface, _ = self.multiword_tokens[-1]
            del self.spaced_words[max(len(self.spaced_words) - len(members) + 1, 0) :]
            form = surface if "".join(members) == surface else " ".join(members)
            space_after = self.space_after_multiword
        self.spaced_words.append(f"{form} " if space_after else form)
        self.space_after = space_after

    def parse_heads(self, lines: LineReader) -> None:
        for line_number, head in zip(self.line_numbers, self.head_cells, strict=True):
            lines.line_number = line_number
            if head != "_" and not (head.isdecimal() and len(head) < 10 and int(head) <= len(self.words)):
                raise FormatError(f"the head {head!r} is not a number from 0 to {len(self.words)}")
            self.columns["head"].append(None if head == "_" else int(head) + ROOT)

    def build_meta(self, comments: list[str]) -> dict[str, Any]:
        meta: dict[str, Any] = {"comments": comments}
        if not self.space_after:
            meta["space_after"] = False
        if self.multiword_tokens:
            meta["multiword_tokens"] = [
                {"start": start, "words": words, "form": form, "misc": misc}
                for start, words, form, misc in self.multiword_tokens
            ]
        return meta


@lru_cache(1 << 12)
def parse_misc(cell: str) -> tuple[tuple[str | None, ...], str | None, bool]:
    """Return the values of `MISC_KEYS` in a MISC `cell`, its other items, and whether a space follows the word."""
    items = [] if cell == "_" else cell.split("|")
    values = []
    for name, key in MISC_KEYS.items():
        value = next((item[len(key) + 1 :] for item in items if item.startswith(f"{key}=")), None)
        if value:
            value = ESCAPE.sub(lambda match: ESCAPES[match[0]], value)
            if name == "entity":
                value = convert_to_bio(value)
        values.append(value)
    others = [item for item in items if item != NO_SPACE_AFTER and item.partition("=")[0] not in MISC_KEYS.values()]
    return tuple(values), "|".join(others) or None, NO_SPACE_AFTER not in items


def parse_sentence(block: list[NumberedLine], lines: LineReader) -> Doc | None:
    """Parse the lines of one sentence. Return None if it has no words."""
    comments = []
    builder = SentenceBuilder()
    for line_number, line in block:
        lines.line_number = line_number
        if line.startswith("#"):
            comments.append(line.rstrip())
        else:
            builder.add_row(split_row(line), line_number)
    builder.parse_heads(lines)
    with lines.locate_token_errors(builder.line_numbers):
        if builder.space_word_count:
            remove_space_words(builder.words, builder.columns, builder.line_numbers)
        if not builder.words:
            return None
        text = parse_text_comment(comments, builder.words) or join_words(builder.spaced_words, block)
        columns = drop_empty_columns(builder.columns)
        doc = Doc.from_words(builder.words, columns, text=text, meta=builder.build_meta(comments), one_sentence=True)
    doc.line_numbers = builder.line_numbers
    if any("Marked=" in misc for misc in builder.columns["misc"] if misc):
        return remove_predicted_gaps(doc)
    return doc


def read_docs(lines: LineReader) -> Iterator[Doc]:
    docs = (parse_sentence(block, lines) for block in lines.iter_blocks())
    return fill_outside_tags((doc for doc in docs if doc is not None), lines)


@lru_cache(1 << 16)
def format_cell(value: str | None) -> str:
    """Format a cell as CoNLL-U requires: in NFC, with no white space but single spaces, and "_" if empty."""
    return unicodedata.normalize("NFC", " ".join((value or "").split())) or "_"


@lru_cache(1 << 16)
def format_misc(other_misc: str | None, space_after: bool, *values: str | None) -> str:
    """Format a MISC cell from the `misc` column, the spacing, and the `values` of `MISC_KEYS`."""
    items = [item for item in (other_misc or "").split("|") if item and item != NO_SPACE_AFTER]
    for key, value in zip(MISC_KEYS.values(), values, strict=True):
        if value:
            items.append(f"{key}=" + value.replace("\\", "\\\\").replace("|", "\\p"))
    if not space_after:
        items.append(NO_SPACE_AFTER)
    item_by_key = {item.partition("=")[0]: item for item in items}
    return format_cell("|".join(item_by_key.values()))


def format_heads(heads: Sequence[int | None], indices: range) -> list[str]:
    """Return the HEAD cells of the sentence whose tokens are `indices`."""
    cells = []
    for head in heads[indices.start : indices.stop]:
        if head is None:
            cells.append("_")
        else:
            cells.append("0" if head == ROOT else str(head - indices.start + 1))
    return cells


def find_multiword_tokens(doc: Doc) -> list[MultiwordToken]:
    """Return the multiword tokens in `doc.meta` that are well formed, in order, and still match the words."""
    records = doc.meta.get("multiword_tokens") if doc.one_sentence else None
    tokens = []
    end = 0
    for record in records if isinstance(records, list) else ():
        match record:
            case {"start": int(start), "words": list(words), "form": str(form), "misc": str() | None as misc}:
                if start >= end and len(words) > 1 and doc.words[start : start + len(words)] == words:
                    tokens.append(MultiwordToken(start, words, form, misc))
                    end = start + len(words)
    return tokens


def build_surface_text(doc: Doc, tokens: Iterable[MultiwordToken]) -> str:
    """Return `doc.text` with each multiword token's form in place of its words."""
    parts = []
    offset = 0
    for start, words, form, _ in tokens:
        parts += [doc.text[offset : doc.offsets[start][0]], form]
        offset = doc.offsets[start + len(words) - 1][1]
    return "".join([*parts, doc.text[offset:]])


def format_sentences(doc: Doc) -> Iterator[str]:
    """Yield each sentence's lines as one string, beginning with `HAS_ID` or `NEEDS_ID`."""
    columns = [get_writable_words(doc, allow_spaces=True), *(get_column_values(doc, name) for name in CELL_INDICES)]
    *leading_cells, relations = (list(map(format_cell, values)) for values in columns)
    spaces_after = [doc.text[end : end + 1].isspace() for _, end in doc.offsets]
    if spaces_after and doc.offsets[-1][1] == len(doc.text):
        spaces_after[-1] = doc.meta.get("space_after") is not False  # By default, a line end follows the text.
    multiword_tokens = find_multiword_tokens(doc)
    range_rows = {}
    for start, words, form, other_misc in multiword_tokens:
        end = start + len(words)
        range_misc = format_misc(other_misc, spaces_after[end - 1], None, None)
        range_rows[start] = "\t".join([f"{start + 1}-{end}", format_cell(form), *["_"] * 7, range_misc])
        spaces_after[start:end] = [True] * len(words)  # Only the range row may have SpaceAfter=No.
    misc_columns = [get_column_values(doc, name) for name in MISC_KEYS]
    misc_cells = list(map(format_misc, get_column_values(doc, "misc"), spaces_after, *misc_columns))
    heads = get_column_values(doc, "head")
    for text, indices in iter_sentences(doc):
        if multiword_tokens:
            text = build_surface_text(doc, multiword_tokens)
        comments = format_comments(doc, " ".join(text.split()))
        comments.insert(0, HAS_ID if has_comment(comments, "sent_id") else NEEDS_ID)
        sentence = slice(indices.start, indices.stop)
        rows = zip(
            map(str, range(1, len(indices) + 1)),
            *(cells[sentence] for cells in leading_cells),
            format_heads(heads, indices),
            relations[sentence],
            ["_"] * len(indices),
            misc_cells[sentence],
            strict=True,
        )
        row_lines = list(map("\t".join, rows))
        for start, range_row in range_rows.items():
            row_lines[start] = f"{range_row}\n{row_lines[start]}"
        yield "\n".join([unicodedata.normalize("NFC", "\n".join(comments)), *row_lines, ""])


def assign_sentence_ids(parts: Iterable[str]) -> Iterator[str]:
    """Remove the placeholders from `parts`, giving each `NEEDS_ID` sentence its position in the file as `sent_id`."""
    positions = count(1)

    def replace_placeholder(match: re.Match[str]) -> str:
        position = next(positions)
        return f"# sent_id = {position}\n" if match[1] == NEEDS_ID else ""

    return (ID_PLACEHOLDER.sub(replace_placeholder, part) for part in parts)


def format_docs(docs: Iterable[Doc]) -> Iterator[str]:
    return assign_sentence_ids(make_writer(format_sentences)(docs))


CONLLU = CorpusFormat(read_docs, format_docs, write_part=make_writer(format_sentences), join=assign_sentence_ids)
