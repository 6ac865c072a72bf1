"""Reading the n-best lists that speech toolkits write. docs/guides/recognition.md gives the formats."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from kugiri.errors import FormatError, KugiriError
from kugiri.formats.base import LineReader
from kugiri.formats.delimited import normalize_name
from kugiri.lm.asr.records import (
    HYPOTHESIS_COLUMNS,
    add_standard_keys,
    has_header,
    is_json_lines,
    is_text_first,
    parse_json_record,
    peek_lines,
    read_table_rows,
)
from kugiri.lm.totals_row import drop_totals_row
from kugiri.lm.transcripts import Hypothesis
from kugiri.util import files
from kugiri.util.files import FilePath

COLUMNS = tuple(HYPOTHESIS_COLUMNS)
INVALID_RECORD_MESSAGE = 'a line is an object with "id", "score" and "text", or with "id" and a list of "hypotheses"'
# An id and a score, with only whitespace between them.
SPACED_HYPOTHESIS = re.compile(r"\s*+[^\s,;]++\s++[-+−]?[\d.]++(?:[eE][-+]?\d++)?(?![^\s])")
# With three digits after it, the comma may be a thousands separator.
DECIMAL_COMMA = re.compile(r"[-+]?\d++,(?!\d{3}$)\d++")
RANK_SUFFIX = re.compile(r"-\d{1,4}$")

NBestSource = FilePath | Mapping[str, Iterable[tuple[str, float]]]


def parse_hypothesis(text: Any, score: Any) -> Hypothesis:
    number = score
    if isinstance(score, str):
        number = unicodedata.normalize("NFKC", score).replace("−", "-")
        if DECIMAL_COMMA.fullmatch(number):
            number = number.replace(",", ".")
    with suppress(TypeError, ValueError, OverflowError):
        if isinstance(text, str) and math.isfinite(float(number)):
            return Hypothesis(text, float(number))
    raise FormatError(
        f"a hypothesis is a text with a finite score, not {text!r:.60} with {score!r:.60};"
        f" the columns are {', '.join(COLUMNS)}"
    )


def parse_json_rows(lines: Iterable[str]) -> Iterator[tuple[Any, Any, Any]]:
    for record in map(parse_json_record, lines):
        try:
            entries = map(add_standard_keys, record.get("hypotheses") or record.get("nbest") or [record])
            rows = [(record["id"], entry["score"], entry["text"]) for entry in entries]
        except (LookupError, TypeError, AttributeError):
            raise FormatError(INVALID_RECORD_MESSAGE) from None
        yield from rows


def parse_rows(sample: Sequence[str], reader: LineReader, name: str) -> Iterator[Sequence[Any]]:
    """Yield the id, the score and the text of each hypothesis. `sample` has the first content lines of `reader`."""
    if is_json_lines(sample):
        return parse_json_rows(reader.iter_nonblank())
    spaced_count = sum(1 for line in sample if SPACED_HYPOTHESIS.match(line) and line.count("\t") < 2)
    if 2 * spaced_count >= len(sample) and not has_header(sample, name, COLUMNS):
        # Only the first two runs of whitespace are delimiters, and a quotation mark is text.
        rows = ([*line.strip().split(None, 2), "", ""][:3] for line in reader.iter_nonblank())
        return (row for row in rows if tuple(map(normalize_name, row)) != COLUMNS)
    return read_table_rows(reader, name, COLUMNS, HYPOTHESIS_COLUMNS)


def read_nbest_lists(source: NBestSource, encoding: str | None = None) -> dict[str, list[Hypothesis]]:
    """Return the hypotheses of each utterance id, in their original order."""
    if not isinstance(source, Mapping):
        return read_nbest_file(source, encoding)
    lists = {str(key): [parse_hypothesis(*pair) for pair in pairs] for key, pairs in source.items()}
    for utterance_id, hypotheses in lists.items():
        if not hypotheses:
            raise KugiriError(f"the utterance {utterance_id} has no hypotheses")
    return lists


def read_nbest_file(path: FilePath, encoding: str | None) -> dict[str, list[Hypothesis]]:
    name = files.get_display_name(path)
    sample, lines = peek_lines(path, encoding)
    reader = LineReader(drop_totals_row(lines, name, is_text_first(sample, name)))
    lists: dict[str, list[Hypothesis]] = {}
    with reader.locate_errors(name):
        for utterance_id, score, text in parse_rows(sample, reader, name):
            if utterance_id in (None, ""):
                raise FormatError("the hypothesis has an empty id")
            if score == text == "":
                raise FormatError(f"{utterance_id!r:.40} has no score or text; if it is a title, add a header below it")
            lists.setdefault(str(utterance_id), []).append(parse_hypothesis(text, score))
    if not lists:
        raise KugiriError(f"{name} contains no hypotheses")
    if len(lists) > 1 and all(len(hypotheses) == 1 and RANK_SUFFIX.search(key) for key, hypotheses in lists.items()):
        first_id, second_id, *_ = lists
        raise FormatError(
            f"every id in {name} has one hypothesis, so none can be reranked; if ids such as {first_id} and {second_id}"
            " end in a rank, as Kaldi's do, remove that suffix"
        )
    return lists
