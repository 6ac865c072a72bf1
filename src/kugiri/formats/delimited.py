"""The reader and writer of delimited files: CSV and TSV as spreadsheets and programs write them.

    table = read_table(path, {"id": ["id", "utt"], "text": ["text", "sentence"]})
    for line_number, (key, text) in table.select(["id", "text"]):
        ...
    write_table(output, [["id", "text"], ["u1", "=1+1"]], inputs=[path])

Every error is a `FormatError` that names the file and the line.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from unicodedata import normalize

from kugiri.errors import FormatError
from kugiri.util import files, outputs
from kugiri.util.files import FilePath

# The line number on which a row begins, and its cells.
Row = tuple[int, list[str]]
# For each key, the names that its column may have in a header.
ColumnNames = Mapping[str, Collection[str]]

# In order of preference, since text holds commas more often than semicolons, and semicolons more often than tabs.
DELIMITERS = "\t;,"
EXTENSION_DELIMITERS = {".csv": ",", ".tsv": "\t"}
# The limits of the sample from which the delimiter and the quoting are detected.
SAMPLE_LINES = 1000
SAMPLE_CHARACTERS = 1 << 18
# A header is among this many first rows.
HEADER_ROWS = 20
FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r", "＝", "＋", "－", "＠")
DELIMITER_DECLARATION = re.compile(r'"?sep=([^"])"?[\t;, ]*', re.IGNORECASE)
QUOTED_CELL = re.compile('"(?:[^"]++|"")*+"')
TSV_CELL = rf'(?:{QUOTED_CELL.pattern}|(?!")[^\t\n]*+)'
TSV_RECORD = re.compile(rf"{TSV_CELL}(?:\t{TSV_CELL})*+")
UNCLOSED_TSV_RECORD = re.compile(rf'(?:{TSV_CELL}\t)*+"(?:[^"]++|"")*+')
CELL_CONTINUATION = re.compile('(?:[^"]++|"")*+')


def normalize_name(name: str) -> str:
    """Normalize the letter case, character width and surrounding white space of a column's `name`."""
    return normalize("NFKC", name).strip().casefold()


def match_names(names: Iterable[str], columns: ColumnNames) -> dict[str, int]:
    """For each key of `columns`, return the index in `names` of its first normalized name that is present."""
    index_by_name: dict[str, int] = {}
    for index, name in enumerate(names):
        index_by_name.setdefault(normalize_name(name), index)
    indices = {}
    for key, preferred_names in columns.items():
        for name in preferred_names:
            if name in index_by_name:
                indices[key] = index_by_name[name]
                break
    return indices


def count_nonblank(cells: Iterable[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def split_line(line: str, delimiter: str) -> list[str]:
    """Return the cells of one line, for files whose lines differ in layout. With tabs, malformed quoting is text."""
    if '"' not in line or (delimiter == "\t" and not TSV_RECORD.fullmatch(line)):
        return line.split(delimiter)
    csv.field_size_limit(max(csv.field_size_limit(), files.MAX_LINE_LENGTH))
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=delimiter != "\t"))


def parse_csv(lines: Iterable[str], delimiter: str, name: str, skip_spaces: bool) -> Iterator[Row]:
    line_number = 1
    record_size = 0

    def limit_record() -> Iterator[str]:
        nonlocal record_size
        for line in lines:
            record_size += len(line)
            if record_size > files.MAX_LINE_LENGTH:
                raise csv.Error(f"a row has more than {files.MAX_LINE_LENGTH:,} characters")
            yield f"{line}\n"

    csv.field_size_limit(max(csv.field_size_limit(), files.MAX_LINE_LENGTH))
    reader = csv.reader(limit_record(), delimiter=delimiter, strict=True, skipinitialspace=skip_spaces)
    try:
        for cells in reader:
            yield line_number, cells
            line_number = reader.line_num + 1
            record_size = 0
    except csv.Error as error:
        remedy = 'a cell that begins with " must end with one, and any " inside it is doubled'
        raise FormatError(f"the CSV cannot be read: {error}; {remedy}").with_location(name, line_number) from None


def group_tsv_records(lines: Iterable[str], width: int) -> Iterator[tuple[int, str]]:
    """Yield each record's line number and text.

    Lines are joined only if they are a well-formed quoted record, and have too few tabs to be two rows of `width`
    cells. So a quotation mark in raw text never merges rows.
    """
    numbered = enumerate(lines, 1)
    for first in numbered:
        group = [first]
        while group:
            if '"' in group[0][1] and UNCLOSED_TSV_RECORD.fullmatch(group[0][1]):
                tab_count = group[0][1].count("\t")
                size = len(group[0][1])
                for following in numbered:
                    group.append(following)
                    line = following[1]
                    tab_count += line.count("\t")
                    size += len(line) + 1
                    is_open = CELL_CONTINUATION.fullmatch(line) or UNCLOSED_TSV_RECORD.fullmatch(f'"{line}')
                    if not is_open or tab_count >= 2 * (width - 1) or size > files.MAX_LINE_LENGTH:
                        break
                record = "\n".join(line for _, line in group)
                if tab_count < 2 * (width - 1) and TSV_RECORD.fullmatch(record):
                    yield group[0][0], record
                    break
            if len(group) == 1:
                yield group.pop()
            else:  # The line that ended the search may open a quoted cell itself.
                yield from group[:-1]
                group = group[-1:]


def is_fully_quoted(records: Sequence[str]) -> bool:
    """Whether the first row, or a column below it, is quoted throughout, as by writers that quote every string."""
    split_records = (record.split("\t") for record in records)
    rows = [cells for cells in split_records if count_nonblank(cells) > 1]
    rows = rows or [[record] for record in records if record.strip()]
    columns: dict[int, list[str]] = {}
    for cells in rows[1:]:
        for index, cell in enumerate(cells):
            columns.setdefault(index, []).append(cell)
    groups = (*rows[:1], *columns.values())
    return any(any(cells) and all(map(QUOTED_CELL.fullmatch, filter(None, cells))) for cells in groups)


def detect_tsv_quoting(records: Iterable[str]) -> bool | None:
    """Whether quotation marks around a cell are syntax (True) or text (False). None if `records` do not show it."""
    quoting = None
    for record in records:
        if '"' not in record:
            continue
        if not TSV_RECORD.fullmatch(record) or any(
            '"' in cell[1:] for cell in re.findall(TSV_CELL, record) if cell[:1] != '"'
        ):
            return False
        if any(character in cell for cell in split_line(record, "\t") for character in '"\t\n,'):
            quoting = True
    return quoting


def read_sample(lines: Iterator[str]) -> list[str]:
    """Consume and return the first `lines`, up to `SAMPLE_LINES` or `SAMPLE_CHARACTERS`."""
    sample = []
    size = 0
    for line in lines:
        sample.append(line)
        size += len(line)
        if len(sample) >= SAMPLE_LINES or size >= SAMPLE_CHARACTERS:
            break
    return sample


class DelimitedTable:
    """A delimited file, whose rows are read once, as a stream. Iterating gives `(line_number, cells)`.

    Rows without content, a `sep=` line, and the header and any titles above it are skipped. A row may have any number
    of cells; `select` gives a fixed number.

    Args:
        lines: The file's lines, without line ends.
        name: The file's name in messages. Its extension decides the delimiter if the contents do not.
        column_names: For each key, the names of its column, such as `{"word": ["word", "词语"]}`. They match in any
            letter case. If a header has several of them, the one that is listed first is used.
        required: The keys that a row must name to be the header; by default all. With none, any one key suffices.
        delimiters: The candidates, unless a `sep=` line names another.
        strip: Whether white space around each cell is removed.

    Attributes:
        delimiter: The delimiter in use.
        is_delimited: Whether it is declared, or splits the header or most rows. If not, this may be plain lines.
        quoted: False if quotation marks are text, as in raw TSV. None while no row has shown it.
        header: The header's cells, or None if there is no header.
        header_line: The header's line number, or 0.
        columns: The index of each key that the header names.
        sample: The first rows below the header, for inspection. Iterating gives them too.
    """

    def __init__(
        self,
        lines: Iterable[str],
        name: str,
        column_names: ColumnNames | None = None,
        *,
        required: Collection[str] | None = None,
        delimiters: str = DELIMITERS,
        strip: bool = True,
    ) -> None:
        self.name = name
        self._strip = strip
        self._skip_spaces = strip
        self._column_names = {key: list(map(normalize_name, names)) for key, names in (column_names or {}).items()}
        self._required = set(column_names or () if required is None else required)
        remaining = iter(lines)
        head = read_sample(remaining)
        declaration = DELIMITER_DECLARATION.fullmatch(head[0]) if head else None
        if declaration:
            delimiters = declaration[1]
            head[0] = ""
        self._width = self._estimate_tsv_width(head)
        records = [record for _, record in group_tsv_records(head, self._width)]
        tsv_quoting = is_fully_quoted(records) or detect_tsv_quoting(records)
        self.header: list[str] | None = None
        self.quoted = tsv_quoting
        samples = {delimiter: self._parse_sample(head, delimiter) for delimiter in delimiters}
        scores = {delimiter: self._score_sample(rows) for delimiter, rows in samples.items()}
        self.delimiter = max(delimiters, key=scores.__getitem__)
        self.is_delimited = bool(declaration) or any(scores[self.delimiter])
        if not self.is_delimited:
            default = EXTENSION_DELIMITERS.get(files.get_extension(name), ",")
            self.delimiter = default if default in delimiters else delimiters[0]
        self.quoted = tsv_quoting if self.delimiter == "\t" else True
        header_row = self._find_header(samples[self.delimiter])
        self.header_line, self.header = header_row or (0, None)
        self.columns = match_names(self.header or (), self._column_names)
        self.sample = [row for row in samples[self.delimiter] if row[0] > self.header_line]
        # After a header like "id, text", a space before a quoted cell is not text.
        self._skip_spaces |= bool(self.header and self.header[1:] and all(cell[:1] == " " for cell in self.header[1:]))
        self._rows = self._parse(chain(head, remaining), self.delimiter)

    def __iter__(self) -> Iterator[Row]:
        return (row for row in self._rows if row[0] > self.header_line)

    def select(self, keys: Sequence[str]) -> Iterator[Row]:
        """Yield each row's cells for `keys`, with "" for a missing one. A repeated header is skipped.

        Without a header, `keys` are the columns in order, not counting empty columns on the left. A row with content
        beyond the header's columns, or beyond `keys`, is an error.
        """
        if self.header is None:
            offset = min(
                (next(i for i, cell in enumerate(cells) if cell.strip()) for _, cells in self.sample), default=0
            )
            columns = {key: index for index, key in enumerate(keys, offset)}
            width = offset + len(keys)
            remedy = f"add a header that names {', '.join(keys)}, or quote a cell that holds {self.delimiter!r}"
        else:
            offset = 0
            columns = self.columns
            width = len(self.header)
            remedy = f"quote a cell that holds {self.delimiter!r}"
        indices = [columns.get(key, -1) for key in keys]
        for line_number, cells in self:
            if any(cells[width:]) or any(cells[:offset]):
                message = f"the row has {len(cells)} cells, and {width - offset} are expected; {remedy}"
                raise FormatError(message).with_location(self.name, line_number)
            if cells != self.header:
                yield line_number, [cells[index] if 0 <= index < len(cells) else "" for index in indices]

    def _parse(self, lines: Iterable[str], delimiter: str) -> Iterator[Row]:
        if delimiter == "\t":
            rows = self._parse_tsv(lines)
        else:
            rows = parse_csv(lines, delimiter, self.name, self._skip_spaces)
        if self._strip:
            rows = ((line_number, [cell.strip() for cell in cells]) for line_number, cells in rows)
        # In a table of one column, "" is a row with an empty cell.
        return (row for row in rows if any(map(str.strip, row[1])) or self._is_empty_value(row[1], delimiter))

    def _is_empty_value(self, cells: list[str], delimiter: str) -> bool:
        return not self._strip and delimiter != "\t" and len(cells) == len(self.header or ()) == 1

    def _parse_tsv(self, lines: Iterable[str]) -> Iterator[Row]:
        for line_number, record in group_tsv_records(lines, self._width):
            cells = record.split("\t")
            if '"' in record:
                if self.quoted is None:
                    self.quoted = detect_tsv_quoting([record])
                if self.quoted or "\n" in record or len(cells) > self._width:
                    unquoted = split_line(record, "\t")
                    # Quotation marks in two cells of a whole row do not merge those cells.
                    cells = cells if len(unquoted) < len(cells) == self._width else unquoted
            yield line_number, cells

    def _estimate_tsv_width(self, head: list[str]) -> int:
        """Return the header's cell count, or else the most frequent one among lines with balanced quotes."""
        complete = (line for line in head if "\t" in line and not line.count('"') % 2)
        rows = [(0, split_line(line, "\t")) for line in complete]
        header_row = self._find_header(rows)
        if header_row:
            return len(header_row[1])
        widths = Counter(len(cells) for _, cells in rows)
        return max(widths, key=lambda width: (widths[width], width), default=2)

    def _parse_sample(self, head: list[str], delimiter: str) -> list[Row]:
        rows: list[Row] = []
        with suppress(FormatError):  # The sample may end inside a cell. A real error recurs when the rows are read.
            rows.extend(self._parse(head, delimiter))
        return rows

    def _score_sample(self, rows: list[Row]) -> tuple[int, int]:
        """Score a delimiter by the header's width, and then by the number of equally wide `rows`."""
        _, header = self._find_header(rows) or (0, [])
        widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
        if header:
            return (len(header), widths[len(header)]) if len(header) > 1 else (0, 0)
        return 0, max(widths.values()) if widths and 2 * widths.total() >= len(rows) else 0

    def _find_header(self, rows: list[Row]) -> Row | None:
        """Return the first widest row that names the required keys. A title above it has one cell, or fewer than it."""
        header = None
        header_width = 0
        title_width = 0
        for row in islice(rows, HEADER_ROWS):
            width = count_nonblank(row[1])
            columns = match_names(row[1], self._column_names)
            is_below_titles = title_width <= 1 or title_width < width
            if columns and self._required <= columns.keys() and is_below_titles and header_width < min(width, 2):
                header = row
                header_width = width
            elif header:
                break  # This row is data, so no row below it is the header.
            title_width = max(title_width, width)
        return header


def read_table(
    path: FilePath,
    column_names: ColumnNames | None = None,
    *,
    required: Collection[str] | None = None,
    delimiters: str = DELIMITERS,
    strip: bool = True,
    encoding: str | None = None,
    language: str | None = None,
) -> DelimitedTable:
    """Open a file, or standard input for "-", as a `DelimitedTable`. See also `files.read_blocks`."""
    lines = files.read_lines(path, encoding, language)
    return DelimitedTable(
        lines, files.get_display_name(path), column_names, required=required, delimiters=delimiters, strip=strip
    )


def escape_formula(text: str) -> str:
    """Prefix ' to text that a spreadsheet would evaluate."""
    return f"'{text}" if text.lstrip(" ").startswith(FORMULA_PREFIXES) else text


def unescape_formula(cell: str) -> str:
    """The inverse of `escape_formula`, for a reader of files that Kugiri writes."""
    return cell[1:] if cell.startswith("'") and escape_formula(cell[1:]) == cell else cell


def join_rows(rows: Iterable[Sequence[object]], delimiter: str) -> str:
    """Format `rows` as quoted records that each end in CR LF. Formulas are not escaped."""
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter).writerows(rows)
    return stream.getvalue()


def join_raw_tsv(rows: Iterable[Sequence[str]]) -> str:
    """As `join_rows`, for TSV in which quotation marks are text. Only a row with a tab or a line end is quoted."""
    records = []
    for cells in rows:
        line = "\t".join(cells)
        needs_quoting = "\n" in line or line.count("\t") >= len(cells)
        records.append(join_rows([cells], "\t") if needs_quoting else f"{line}\r\n")
    return "".join(records)


def format_rows(rows: Iterable[Sequence[object]], delimiter: str = ",", *, bom: bool = True) -> Iterator[str]:
    """Yield each row as a quoted record without a line end. Strings are formula-escaped, and numbers are not.

    With `bom`, the first has a byte order mark, which tells Excel the encoding.
    """
    for index, row in enumerate(rows):
        cells = [escape_formula(cell) if isinstance(cell, str) else cell for cell in row]
        prefix = "\ufeff" if bom and index == 0 else ""
        yield prefix + join_rows([cells], delimiter).removesuffix("\r\n")


def get_delimiter(output: FilePath) -> str | None:
    """Return the delimiter that the extension of `output` names, or None unless it is .csv or .tsv."""
    return EXTENSION_DELIMITERS.get(files.get_extension(output))


def write_table(output: FilePath, rows: Iterable[Sequence[object]], inputs: Iterable[object] = ()) -> None:
    """Write `format_rows` atomically: TSV to a .tsv file, and otherwise CSV. `inputs` is as for `check_output`."""
    outputs.write_lines(output, format_rows(rows, get_delimiter(output) or ","), inputs=inputs)
