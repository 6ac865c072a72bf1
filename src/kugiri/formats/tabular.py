"""Tables with a named text column: CSV, JSON Lines and Parquet. They are read in chunks that keep all other columns."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from kugiri.errors import FormatError, KugiriError
from kugiri.formats import delimited, parquet
from kugiri.formats.documents import parse_json_line
from kugiri.util import files
from kugiri.util.files import FilePath

CSV = "csv"
JSONL = "jsonl"
PARQUET = "parquet"
TABLE_FORMATS = (CSV, JSONL, PARQUET)
EXTENSIONS = {".csv": CSV, ".tsv": CSV, ".jsonl": JSONL, ".ndjson": JSONL, ".parquet": PARQUET, ".pq": PARQUET}
# For files that are neither plain text nor a table by their extension, how to get at their text.
REMEDY_BY_EXTENSION = {
    ".json": "for JSON Lines, give --input-format jsonl and --column",
    **dict.fromkeys((".conllu", ".conll", ".conllx", ".knp", ".iob"), "read a corpus with convert or analyze"),
}


def resolve_table_format(path: FilePath, format_name: str | None) -> str:
    """Return the one of `TABLE_FORMATS` that `format_name`, or else the extension of `path`, selects."""
    table_format = format_name.lower().replace("tsv", CSV) if format_name else EXTENSIONS.get(files.get_extension(path))
    if table_format is None or table_format not in TABLE_FORMATS:
        name = files.get_display_name(path)
        raise KugiriError(f"a column is read from csv, jsonl or parquet; name the format of {name} with --input-format")
    return table_format


def find_column_index(column: str, header: Sequence[str], source_name: str) -> int:
    """Return the index of `column` in `header`. Without an exact match, letter case and width are ignored."""
    indices = [index for index, name in enumerate(header) if name == column]
    if not indices:
        normalized = delimited.normalize_name(column)
        indices = [index for index, name in enumerate(header) if delimited.normalize_name(name) == normalized]
    if len(indices) != 1:
        quantity = "several columns" if indices else "no column"
        raise FormatError(f"{source_name} has {quantity} called {column!r}; it has {', '.join(header):.300}")
    return indices[0]


def check_new_column(into: str, header: Sequence[str], source_name: str) -> None:
    if into in header:
        raise FormatError(f"{source_name} has a column {into!r} already; name the new one with --into")


def is_table(path: FilePath, encoding: str | None, language: str | None) -> bool:
    """Return whether `path` is a table. A .csv or .tsv file without delimiters is plain text."""
    table_format = EXTENSIONS.get(files.get_extension(path))
    if table_format is None or not Path(path).is_file():
        return False
    return table_format != CSV or delimited.read_table(path, encoding=encoding, language=language).is_delimited


def check_plain_text(path: FilePath, encoding: str | None, language: str | None) -> None:
    """Raise `FormatError` if `path` is a table, JSON or a corpus, whose syntax would otherwise be analyzed as text."""
    if is_table(path, encoding, language):
        message = f"{files.get_display_name(path)} is a table; name its column of text with --column"
        if resolve_table_format(path, None) != PARQUET:
            message += ", or pass it on standard input to read its lines as text"
        raise FormatError(message)
    if remedy := REMEDY_BY_EXTENSION.get(files.get_extension(path)):
        raise FormatError(
            f"{files.get_display_name(path)} is not plain text; {remedy}, "
            "or pass it on standard input to read its lines as text"
        )


class CsvChunk(NamedTuple):
    """Consecutive rows of a delimited file. If `quoted` is False, it is raw TSV, in which quotation marks are text."""

    name: str
    header: list[str]
    delimiter: str
    column_index: int
    quoted: bool
    rows: list[list[str]]

    def get_texts(self) -> list[str | None]:
        return [row[self.column_index] for row in self.rows]

    def convert_delimiter(self, delimiter: str | None) -> "CsvChunk":
        """Return this chunk for an output whose extension implies `delimiter`. A .csv file keeps semicolons."""
        if delimiter in (None, self.delimiter) or (delimiter, self.delimiter) == (",", ";"):
            return self
        return self._replace(delimiter=str(delimiter), quoted=True)

    def format_rows(self, rows: Sequence[Sequence[str]]) -> str:
        return delimited.join_rows(rows, self.delimiter) if self.quoted else delimited.join_raw_tsv(rows)

    def format_header(self, into: str) -> str:
        """Format the header with the new column `into`, after a byte order mark that tells Excel the encoding."""
        check_new_column(into, self.header, self.name)
        return "\ufeff" + self.format_rows([[*self.header, into]])

    def format_with_column(self, values: Sequence[str]) -> str:
        """Format the rows with `values` as an additional column."""
        if not self.quoted:
            values = [value.replace("\t", " ") for value in values]
        cells = map(delimited.escape_formula, values)
        return self.format_rows([[*row, cell] for row, cell in zip(self.rows, cells, strict=True)])


def read_csv_chunks(path: FilePath, column: str, encoding: str | None, language: str | None) -> Iterator[CsvChunk]:
    table = delimited.read_table(path, {column: [column]}, strip=False, encoding=encoding, language=language)
    header = table.header
    if header is None:
        candidates = [cells for _, cells in table.sample[: delimited.HEADER_ROWS]] or [cells for _, cells in table]
        if not candidates:
            raise FormatError(f"{table.name} is empty")
        names = ", ".join(max(candidates, key=delimited.count_nonblank))
        raise FormatError(f"{table.name} has no column called {column!r}; it has {names:.300}")
    column_index = find_column_index(column, header, table.name)
    width = len(header)
    rows: list[list[str]] = []
    size = 0
    for line_number, cells in table:
        if len(cells) != width:
            if delimited.count_nonblank(cells[width:]):
                remedy = f"quote a cell that holds {table.delimiter!r}"
                message = f"a row has {len(cells)} cells, and the header {width}; {remedy}"
                raise FormatError(message).with_location(table.name, line_number)
            cells = cells[:width] + [""] * (width - len(cells))
        if size >= files.BLOCK_SIZE:
            yield CsvChunk(table.name, header, table.delimiter, column_index, bool(table.quoted), rows)
            rows = []
            size = 0
        rows.append(cells)
        size += sum(map(len, cells)) + width
    yield CsvChunk(table.name, header, table.delimiter, column_index, bool(table.quoted), rows)


class JsonChunk(NamedTuple):
    """Consecutive lines of a JSON Lines file. They are kept verbatim, so that no number loses precision."""

    name: str
    first_line_number: int
    column: str
    block: str

    def iter_lines(self) -> Iterator[tuple[int, str]]:
        """Yield each nonblank line, stripped, with its line number."""
        for line_number, line in enumerate(map(str.strip, self.block.split("\n")), self.first_line_number):
            if line:
                yield line_number, line

    def get_texts(self, into: str | None = None) -> list[str | None]:
        """Return each record's text. Raise `FormatError` if a record already has the key `into`."""
        texts = []
        for line_number, line in self.iter_lines():
            try:
                texts.append(self._extract_text(parse_json_line(line), into))
            except FormatError as error:
                raise error.with_location(self.name, line_number) from None
        return texts

    def _extract_text(self, record: object, into: str | None) -> str | None:
        if not isinstance(record, dict):
            raise FormatError(f"a line must be a JSON object, not {record!r:.30}")
        key = self.column
        if key not in record:
            keys = list(record)
            key = keys[find_column_index(self.column, keys, "the row")]
        text = record[key]
        if not isinstance(text, str | None):
            raise FormatError(f"{key!r} must hold a string or null, not {text!r:.30}")
        if into and into in record:
            check_new_column(into, list(record), "the row")
        return text

    def format_with_column(self, into: str, values: Sequence[Any]) -> str:
        """Format the lines with `values` under the additional key `into`."""
        encode = json.JSONEncoder(ensure_ascii=False).encode
        key = encode(into)
        pairs = zip(self.iter_lines(), values, strict=True)
        return "".join(f"{line[:-1]}, {key}: {encode(value)}}}\n" for (_, line), value in pairs)


def read_json_chunks(path: FilePath, column: str, encoding: str | None, language: str | None) -> Iterator[JsonChunk]:
    line_number = 1
    for block in files.read_blocks(path, encoding, language):
        yield JsonChunk(files.get_display_name(path), line_number, column, block)
        line_number += block.count("\n")


class ParquetChunk(NamedTuple):
    """An Arrow record batch. `int96` is whether the file stores its timestamps as INT96."""

    name: str
    column_index: int
    batch: Any
    int96: bool

    def get_texts(self) -> list[str | None]:
        texts: list[str | None] = self.batch.column(self.column_index).to_pylist()
        if not all(isinstance(text, str | None) for text in texts):
            column_type = self.batch.schema[self.column_index].type
            raise FormatError(f"{self.name}: the column must hold strings, not {column_type}")
        return texts


def read_parquet_chunks(path: FilePath, column: str) -> Iterator[ParquetChunk]:
    name = files.get_display_name(path)
    for batch, int96 in parquet.read_batches(path):
        yield ParquetChunk(name, find_column_index(column, batch.schema.names, name), batch, int96)


Chunk = CsvChunk | JsonChunk | ParquetChunk


def read_chunks(
    path: FilePath, column: str, format_name: str | None, encoding: str | None, language: str | None
) -> Iterator[Chunk]:
    """Yield the rows of the table at `path`, whose texts are in `column`, in chunks of bounded size."""
    table_format = resolve_table_format(path, format_name)
    if table_format == CSV:
        yield from read_csv_chunks(path, column, encoding, language)
    elif table_format == JSONL:
        yield from read_json_chunks(path, column, encoding, language)
    else:
        yield from read_parquet_chunks(path, column)
