"""Writing the results of `score`, `decode` and `rescore` in the format of the output's extension."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from kugiri.formats.delimited import format_rows
from kugiri.util import files, outputs
from kugiri.util.files import FilePath

OUTPUT_FORMATS = ("txt", "tsv", "csv", "jsonl")
Record = Mapping[str, object]


def format_cell(value: object, decimals: int) -> str:
    return f"{value:.{decimals}f}" if isinstance(value, float) else str(value)


def round_cell(value: object, decimals: int) -> object:
    return round(value, decimals) if isinstance(value, float) else value


def format_records(
    records: Iterable[Record], output_format: str, columns: Sequence[str], plain_columns: Sequence[str], decimals: int
) -> Iterator[str]:
    if output_format == "jsonl":
        return (json.dumps(record, ensure_ascii=False) for record in records)
    if output_format == "txt":
        return ("\t".join([format_cell(record[name], decimals) for name in plain_columns]) for record in records)
    names = columns if output_format == "csv" else plain_columns
    rows = ([round_cell(record[name], decimals) for name in names] for record in records)
    if output_format == "csv":
        return format_rows(chain([names], rows))
    return format_rows(rows, "\t", bom=False)


def resolve_results_format(output: FilePath, inputs: Iterable[object]) -> str:
    """Return the one of `OUTPUT_FORMATS` for `output`. Raises if its extension is unsupported or it is an input."""
    outputs.check_output(output, inputs=inputs)
    return files.resolve_output_format(output, None, OUTPUT_FORMATS)


def write_records(
    output: FilePath,
    records: Iterable[Record],
    output_format: str,
    columns: Sequence[str],
    *,
    plain_columns: Sequence[str] | None = None,
    decimals: int = 4,
) -> None:
    """Write `records` atomically.

    Args:
        output: A path that has passed `resolve_results_format`.
        records: The results. JSON Lines output has all their keys.
        output_format: One of `OUTPUT_FORMATS`.
        columns: The keys to write to CSV, which has a header.
        plain_columns: The keys to write to plain text and TSV, which have no header. By default `columns`.
        decimals: The number of digits after the decimal point, except in JSON Lines.
    """
    outputs.write_lines(output, format_records(records, output_format, columns, plain_columns or columns, decimals))
