"""`Label`: a sentence with its edit class (its level), and the readers of label files."""

import ast
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from kugiri.errors import FormatError, KugiriError
from kugiri.formats.delimited import EXTENSION_DELIMITERS, DelimitedTable
from kugiri.formats.documents import read_limited_blocks
from kugiri.proofread.revisions.jsonl import format_field, read_objects
from kugiri.proofread.text_blocks import Context
from kugiri.util import files
from kugiri.util.files import FilePath

# The levels: what a later edit did to a sentence.
KEPT = 0
REWORDED = 1
EXTENDED = 2
CORRECTED = 3
LEVELS = (KEPT, REWORDED, EXTENDED, CORRECTED)
LEVEL_DESCRIPTIONS = ("unchanged", "reworded", "extended", "a fact changed or removed")
REQUIRED_KEYS = {"text", "level", "page"}
# Labels are held in memory.
MAX_LABELS = 2_000_000
# Characters in one label's text, and in one file.
MAX_TEXT_LENGTH = 10_000
MAX_FILE_LENGTH = 500_000_000
# The exclusive upper bound of each number in a context.
MAX_CONTEXT_VALUE = 1e9
INVALID_LABEL_MESSAGE = 'a label is an object with "text", "page" and a "level" from 0 to 3'


class Label(NamedTuple):
    """A sentence and what a later edit did to it. The field names are the keys of label files.

    Attributes:
        text: The sentence before the edit.
        level: 0 (kept), 1 (reworded), 2 (extended with facts) or 3 (a fact changed or removed).
        page: The page's title. Cross-validation keeps a page's labels in one fold.
        after: The sentence after the edit: "" if it was deleted, and None at level 0.
        lost: The facts that the edit removed.
        gained: The facts that the edit added.
        revision: The id of the edit's revision, or at level 0 of the revision that added the sentence.
        timestamp: That revision's timestamp.
        comment: That revision's edit summary.
        context: The sentence's position in the document when it was first written.
    """

    text: str
    level: int
    page: str
    after: str | None = None
    lost: Sequence[str] = ()
    gained: Sequence[str] = ()
    revision: str = ""
    timestamp: str = ""
    comment: str = ""
    context: Context = Context()

    def to_json(self) -> str:
        """Return the label as a line of a label file."""
        return json.dumps(self._asdict() | {"context": self.context._asdict()}, ensure_ascii=False)


LabelSource = FilePath | Iterable[FilePath | Label | Mapping[str, object]]


def parse_context(value: Any) -> Context:
    """Convert a mapping, or a table cell with one, to a `Context`. Missing fields get their defaults."""
    try:
        fields = parse_context_cell(value[:MAX_TEXT_LENGTH]) if isinstance(value, str) else value
        defaults = Context._field_defaults
        context = Context._make(type(default)(fields.get(name, default)) for name, default in defaults.items())
        if all(0 <= field < MAX_CONTEXT_VALUE for field in context if not isinstance(field, str)):
            return context
    except (AttributeError, TypeError, ValueError, OverflowError, SyntaxError, RecursionError, MemoryError):
        pass
    raise FormatError("a label's context must be as kugiri proofread label writes it, or be omitted")


def parse_label(record: Any) -> Label:
    """Validate a record from a label file, and convert it to a `Label`."""
    if not isinstance(record, Mapping) or not record.keys() >= REQUIRED_KEYS:
        raise FormatError(INVALID_LABEL_MESSAGE)
    text = record["text"]
    page = format_field(record["page"])
    if not isinstance(text, str) or not text.strip() or not page:
        raise FormatError(INVALID_LABEL_MESSAGE)
    if len(text) > MAX_TEXT_LENGTH:
        raise FormatError(f"a label's text exceeds the limit of {MAX_TEXT_LENGTH:,} characters")
    level = format_field(record["level"]).removesuffix(".0")
    if len(level) != 1 or not level.isdecimal() or int(level) not in LEVELS:
        raise FormatError(f"{INVALID_LABEL_MESSAGE}, not {record['level']!r:.50}")
    label = Label(**{name: record[name] for name in Label._fields if record.get(name) is not None})
    return label._replace(level=int(level), page=page, context=parse_context(record.get("context") or {}))


def is_label_table(path: FilePath, encoding: str | None) -> bool:
    """Return whether `path` is CSV or TSV. Excel saves TSV as .txt, so there the first character decides."""
    extension = files.get_extension(path)
    if extension != ".txt":
        return extension in EXTENSION_DELIMITERS
    blocks = map(str.lstrip, read_limited_blocks(path, encoding, None, MAX_FILE_LENGTH))
    return not next(filter(None, blocks), "{").startswith(("{", "["))


def read_label_records(path: FilePath, encoding: str | None) -> Iterator[tuple[int, Any]]:
    """Yield each record of a table or a JSON file, with its line number."""
    if not is_label_table(path, encoding):
        yield from read_objects(path, encoding, MAX_FILE_LENGTH)
        return
    blocks = read_limited_blocks(path, encoding, None, MAX_FILE_LENGTH)
    lines = (line for block in blocks for line in block[:-1].split("\n"))
    keys = [*sorted(REQUIRED_KEYS), "context"]
    table = DelimitedTable(lines, files.get_display_name(path), {key: [key] for key in keys}, required=REQUIRED_KEYS)
    if table.header is None:
        raise FormatError(f"{table.name} has no header that names the columns text, level and page")
    for line_number, cells in table.select(keys):
        yield line_number, dict(zip(keys, cells, strict=True))


def parse_context_cell(cell: str) -> Any:
    """Parse a table's `context` cell: JSON, or a Python dict as pandas writes it."""
    try:
        return json.loads(cell)
    except ValueError:
        return ast.literal_eval(cell)


def iter_labels(labels: LabelSource, encoding: str | None) -> Iterator[Label]:
    sources = [labels] if isinstance(labels, str | os.PathLike) else labels
    for source in sources:
        if isinstance(source, Label):
            yield source
        elif isinstance(source, str | os.PathLike):
            for line_number, record in read_label_records(source, encoding):
                try:
                    yield parse_label(record)
                except FormatError as error:
                    raise error.with_location(files.get_display_name(source), line_number) from None
        else:
            yield parse_label(source)


def read_labels(labels: LabelSource, encoding: str | None = None) -> list[Label]:
    """Read and validate labels.

    Args:
        labels: A JSON Lines, CSV or TSV file, or any number of such files, `Label` objects and mappings.
        encoding: The encoding of the files. By default, it is detected.

    Returns:
        The labels, in input order.

    Raises:
        FormatError: If a record is not a valid label.
        KugiriError: If there are no labels, or more than 2,000,000.
    """
    label_list = list(islice(iter_labels(labels, encoding), MAX_LABELS + 1))
    if not label_list:
        raise KugiriError("there are no labels; create them with kugiri proofread label")
    if len(label_list) > MAX_LABELS:
        raise KugiriError(f"the labels exceed the limit of {MAX_LABELS:,}; use a sample of the pages")
    return label_list
