"""An aligned table for a terminal. Output only."""

from collections.abc import Iterator

from kugiri.formats.base import CorpusFormat, escape_control_characters, get_arguments_by_token, make_writer
from kugiri.text.doc import Doc

DISPLAYED_COLUMNS = ("lemma", "reading", "pos", "tag", "head", "dep", "entity")
# In terminal cells. A longer value shifts the rest of its row, instead of widening the column.
MAX_COLUMN_WIDTH = 40


def format_value(column: str, value: str | int | None, sentence_start: int) -> str:
    """Format a table cell. A head becomes its row number, or 0 for the root."""
    if value is None or (column, value) == ("entity", "O"):
        return ""
    return str(max(value - sentence_start + 1, 0)) if isinstance(value, int) else value


def align_rows(rows: list[list[str]]) -> Iterator[str]:
    from rich.cells import cell_len

    rows = [list(map(escape_control_characters, row)) for row in rows]
    cell_widths = [list(map(cell_len, row)) for row in rows]
    column_widths = [min(max(column), MAX_COLUMN_WIDTH) for column in zip(*cell_widths, strict=True)]
    for row, widths in zip(rows, cell_widths, strict=True):
        cells = zip(row, widths, column_widths, strict=True)
        yield "  ".join(cell + " " * (column_width - width) for cell, width, column_width in cells).rstrip()


def format_doc(doc: Doc) -> Iterator[str]:
    words = doc.words
    arguments_by_token = get_arguments_by_token(doc)
    columns = {name: doc.column(name) for name in DISPLAYED_COLUMNS if doc.column(name)}
    for indices in doc.sentence_indices:
        rows = [["#", "word", *columns]]
        for row_number, index in enumerate(indices, 1):
            cells = [format_value(name, values[index], indices.start) for name, values in columns.items()]
            rows.append([str(row_number), words[index], *cells])
        yield from align_rows(rows)
        for index in indices:
            if arguments_by_token.get(index):
                arguments = ", ".join(f"{argument.role}: {argument.text}" for argument in arguments_by_token[index])
                yield escape_control_characters(f"{words[index]}({arguments})")
        yield ""


TABLE = CorpusFormat(read=None, write=make_writer(format_doc))
