"""The tables and JSON Lines files that hold transcripts and n-best lists, and their column names."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from kugiri.formats.base import LineReader
from kugiri.formats.delimited import ColumnNames, DelimitedTable, match_names, unescape_formula
from kugiri.formats.documents import parse_json_line
from kugiri.formats.format_detection import SAMPLE_LINE_COUNT
from kugiri.lm.utterance_ids import filter_content
from kugiri.lm.validation import HYPOTHESIS_NAMES, REFERENCE_NAMES, TEXT_NAMES
from kugiri.util import files
from kugiri.util.files import FilePath

# For each column or JSON key, the names that speech toolkits give it, in order of preference.
HYPOTHESIS_COLUMNS = {
    "id": (
        *"id utt_id uttid utt utterance_id key audio_filepath audio_path".split(),
        *"audio wav path file file_name filename 编号 編號 文件名 番号 ファイル名".split(),
    ),
    "score": tuple("score am_score logprob log_prob 得分 分数 分數 スコア".split()),
    "text": (*HYPOTHESIS_NAMES, *TEXT_NAMES, *REFERENCE_NAMES),
}
# The preference is reversed, so that a table with both a reference and a hypothesis column can be read as either.
REFERENCE_COLUMNS = HYPOTHESIS_COLUMNS | {"text": (*REFERENCE_NAMES, *TEXT_NAMES, *HYPOTHESIS_NAMES)}


def peek_lines(path: FilePath, encoding: str | None) -> tuple[list[str], Iterator[str]]:
    """Return a sample of the first content lines of a file, and an iterator over all its lines."""
    lines = files.read_lines(path, encoding)
    first_lines = list(islice(lines, SAMPLE_LINE_COUNT))
    return list(filter_content(first_lines)), chain(first_lines, lines)


def has_header(sample: Sequence[str], name: str, keys: Sequence[str]) -> bool:
    return DelimitedTable(sample, name, HYPOTHESIS_COLUMNS, required=keys).header is not None


def is_text_first(sample: Sequence[str], name: str) -> bool:
    """Return whether `sample` has a header whose first column is the text."""
    return DelimitedTable(sample, name, HYPOTHESIS_COLUMNS, required=["text"]).columns.get("text") == 0


def is_json_lines(sample: Sequence[str]) -> bool:
    return bool(sample) and sample[0].replace(" ", "").startswith('{"')


def add_standard_keys(record: Any, columns: ColumnNames = HYPOTHESIS_COLUMNS) -> Any:
    """Return a JSON object with its values also under the keys of `columns`. Any other value is returned unchanged."""
    if not isinstance(record, dict):
        return record
    values = list(record.values())
    return record | {key: values[index] for key, index in match_names(record, columns).items()}


def parse_json_record(line: str, columns: ColumnNames = HYPOTHESIS_COLUMNS) -> Any:
    return add_standard_keys(parse_json_line(line), columns)


def read_table_rows(reader: LineReader, name: str, keys: Sequence[str], columns: ColumnNames) -> Iterator[list[str]]:
    """Yield each row's cells for `keys`, with escaped formulas restored."""
    table = DelimitedTable(reader, name, columns, required=keys)
    for line_number, cells in table.select(keys):
        reader.line_number = line_number  # The table reads ahead.
        yield list(map(unescape_formula, cells))
