"""Reading and pairing the transcripts that speech toolkits write. docs/guides/recognition.md gives the formats."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from kugiri.errors import FormatError, KugiriError
from kugiri.evaluation.edit_alignment import MAX_SEQUENCE_LENGTH
from kugiri.formats.base import LineReader
from kugiri.formats.delimited import ColumnNames, normalize_name
from kugiri.formats.format_detection import check_not_other_format
from kugiri.formats.jsonl import parse_record
from kugiri.formats.registry import read_corpus, resolve_format
from kugiri.lm.asr.records import (
    HYPOTHESIS_COLUMNS,
    REFERENCE_COLUMNS,
    has_header,
    is_json_lines,
    is_text_first,
    parse_json_record,
    peek_lines,
    read_table_rows,
)
from kugiri.lm.totals_row import TOTALS_LABEL, drop_totals_row
from kugiri.lm.utterance_ids import (
    ID_FORMATS,
    IDS,
    TRN,
    detect_id_format,
    filter_content,
    has_distinct_ids,
    split_utterance,
)
from kugiri.lm.validation import STRUCTURED_FORMATS
from kugiri.text.doc import Doc
from kugiri.text.views import Span
from kugiri.util import files
from kugiri.util.files import FilePath

Utterance = str | Doc | Span | Sequence[str]
TranscriptSource = FilePath | Mapping[str, Utterance] | Iterable[Utterance]
LINES = "lines"
CSV = "csv"
JSONL = "jsonl"
# The formats that --input-format accepts in addition to the corpus formats.
TRANSCRIPT_FORMATS = (*ID_FORMATS, LINES, CSV)
UNSUPPORTED_EXTENSIONS = (".ctm", ".stm", ".srt", ".vtt", ".textgrid", ".parquet", ".xlsx", ".xls")
# An id with a digit before a comma or a semicolon, other than the start of a number such as 1,000.
CSV_ID = re.compile(r'^"?((?=[\w./-]*\d)[\w./-]++)"?[,;](?!\d{3})', re.ASCII)
# The same before a separator that no transcript format has.
UNSUPPORTED_SEPARATOR_ID = re.compile(r"^((?=[\w./-]*\d)(?=[\w./-]*[A-Za-z])[\w./-]++)[|:]", re.ASCII)
DIGIT = re.compile(r"\d")
# The maximum number of characters of an utterance in a file: with a space after each word, and with a tag too.
MAX_SPACED_LENGTH = 2 * MAX_SEQUENCE_LENGTH
MAX_TAGGED_LENGTH = 50 * MAX_SEQUENCE_LENGTH


class Hypothesis(NamedTuple):
    """One entry of an n-best list.

    Attributes:
        text: The recognized text.
        score: Its score. Higher is better.
    """

    text: str
    score: float


class Transcript(NamedTuple):
    """The `utterances` of the source called `name`, by id. Unless it `has_ids`, they are numbered from 1."""

    name: str
    utterances: dict[str, Utterance]
    has_ids: bool

    def describe_utterance(self, utterance_id: str) -> str:
        return f"the utterance {utterance_id}" if self.has_ids else f"line {utterance_id}"


def is_text_column(sample: Sequence[str]) -> bool:
    """Return whether `sample` begins with the header of a table that has only a text column."""
    return bool(sample) and normalize_name(sample[0].strip('"')) in HYPOTHESIS_COLUMNS["text"]


def detect_transcript_format(sample: list[str], path: FilePath) -> str:
    """Return JSONL or one of `TRANSCRIPT_FORMATS`, from the first content lines of a file."""
    name = files.get_display_name(path)
    extension = files.get_extension(path)
    if extension == ".json" or is_json_lines(sample):
        return JSONL
    check_not_other_format(sample, name, STRUCTURED_FORMATS)
    if has_header(sample, name, ["id", "text"]):
        return CSV
    if len(sample) > 1 and has_distinct_ids(sample, UNSUPPORTED_SEPARATOR_ID) and not detect_id_format(sample):
        raise FormatError(
            f"{name} seems to have | or : after its ids; use a tab or a space, or pass --input-format lines"
        )
    if extension == ".csv" or (extension == ".tsv" and (is_text_column(sample) or "\t" in "".join(sample))):
        return CSV
    if extension == ".trn":
        return TRN
    if len(sample) > 2 and TOTALS_LABEL.match(sample[-1]):
        sample = sample[:-1]  # A totals row has no id, and would hide the ids of a short file.
    if id_format := detect_id_format(sample):
        return id_format
    if has_distinct_ids(sample, CSV_ID):
        return CSV
    if len(sample) > 2 and (detect_id_format(sample[1:]) or has_distinct_ids(sample[1:], CSV_ID)):
        raise make_title_error(name, sample[0])
    if len(sample) > 1 and is_text_column(sample) and sample[0].isascii() and not sample[1].isascii():
        raise make_title_error(name, sample[0])
    return LINES


def make_title_error(name: str, text: str) -> FormatError:
    return FormatError(
        f"{name} begins with {text[:30]!r}, which looks like a title or a header;"
        " delete it, call the columns id and text, or name the format with --input-format"
    )


def extract_utterance(doc: Doc) -> tuple[str | None, Utterance]:
    """Return the id of `doc` or None, and `doc` itself if it is segmented or else its text."""
    doc_id = doc.meta.get("id")
    utterance = doc if doc.gap_constraints else doc.text
    return (None if doc_id is None else str(doc_id)), utterance


def parse_utterances(
    sample: Sequence[str], reader: LineReader, name: str, file_format: str, columns: ColumnNames
) -> Iterator[tuple[str | None, Utterance]]:
    """Yield each utterance's id, or None, and its text. `sample` has the first content lines of `reader`."""
    if file_format == LINES:
        return ((None, line) for line in reader)
    if file_format == JSONL:
        records = (parse_json_record(line, columns) for line in reader.iter_nonblank())
        return (extract_utterance(parse_record(record)) for record in records)
    if file_format in ID_FORMATS:
        return (split_utterance(line, file_format) for line in filter_content(reader))
    if is_text_column(sample):
        return ((None, text) for (text,) in read_table_rows(reader, name, ["text"], columns))
    return ((utterance_id, text) for utterance_id, text in read_table_rows(reader, name, ["id", "text"], columns))


def read_transcript(
    source: TranscriptSource, input_format: str | None, encoding: str | None, *, is_reference: bool
) -> Transcript:
    """Read a file, a mapping or a list. `is_reference` selects the text column of a table that has both sides."""
    if isinstance(source, str | os.PathLike):
        columns = REFERENCE_COLUMNS if is_reference else HYPOTHESIS_COLUMNS
        return read_transcript_file(source, input_format, encoding, columns)
    name = "the references" if is_reference else "the hypotheses"
    if isinstance(source, Mapping):
        return Transcript(name, {str(key): utterance for key, utterance in source.items()}, has_ids=True)
    return Transcript(name, {str(number): utterance for number, utterance in enumerate(source, 1)}, has_ids=False)


def read_transcript_file(
    path: FilePath, input_format: str | None, encoding: str | None, columns: ColumnNames
) -> Transcript:
    name = files.get_display_name(path)
    extension = files.get_extension(path)
    declared_format = input_format.lower().replace("tsv", CSV) if input_format else None
    if not declared_format and extension in UNSUPPORTED_EXTENSIONS:
        raise FormatError(f"{name} cannot be read: a transcript is text, trn, CSV, TSV or JSON Lines, not {extension}")
    file_format = declared_format if declared_format in TRANSCRIPT_FORMATS else resolve_format(path, declared_format)
    if file_format not in (*TRANSCRIPT_FORMATS, JSONL, "words"):
        return collect_utterances(map(extract_utterance, read_corpus(path, declared_format, encoding=encoding)), name)

    sample, lines = peek_lines(path, encoding)
    if file_format == "words":
        file_format = LINES if declared_format else detect_transcript_format(sample, path)
    if file_format in (IDS, CSV):
        lines = drop_totals_row(lines, name, is_text_first(sample, name))
    reader = LineReader(lines)
    with reader.locate_errors(name):
        transcript = collect_utterances(parse_utterances(sample, reader, name, file_format, columns), name)
    if not declared_format and file_format in (IDS, CSV) and not has_header(sample, name, ["id", "text"]):
        check_first_id(transcript)
    return transcript


def check_first_id(transcript: Transcript) -> None:
    """Raise if the first utterance of a file without a known header looks like a title or a header."""
    if len(transcript.utterances) < 2:
        return
    first_id, *other_ids = transcript.utterances
    first_text = normalize_name(str(transcript.utterances[first_id]))
    later_ids_have_digits = all(map(DIGIT.search, other_ids[len(other_ids) // 2 :]))
    is_header = not DIGIT.search(first_id) and (first_text in HYPOTHESIS_COLUMNS["text"] or later_ids_have_digits)
    is_title = not first_text and " " in first_id and " " not in other_ids[-1]
    if is_header or is_title:
        raise make_title_error(transcript.name, first_id)


def collect_utterances(pairs: Iterable[tuple[str | None, Utterance]], name: str) -> Transcript:
    """Build a transcript from (id, utterance) `pairs`. Either all ids are None or none is."""
    utterances: dict[str, Utterance] = {}
    has_ids = False
    for utterance_id, utterance in pairs:
        if utterances and has_ids != (utterance_id is not None):
            raise FormatError("some utterances have an id, and others have none")
        if utterance_id == "":
            raise FormatError("the utterance has an empty id")
        if utterance_id in utterances:
            raise FormatError(f"the id {utterance_id} is used twice; for text without ids, see --input-format")
        if isinstance(utterance, str):
            max_length = MAX_TAGGED_LENGTH if "/" in utterance else MAX_SPACED_LENGTH
            if len(utterance) > max_length:
                raise FormatError(f"an utterance has at most {MAX_SEQUENCE_LENGTH:,} words or characters")
        has_ids = utterance_id is not None
        utterances[utterance_id or str(len(utterances) + 1)] = utterance
    return Transcript(name, utterances, has_ids)


def match_utterance_ids(first: Transcript, second: Transcript) -> dict[str, str]:
    """Map each id of `first` to the same id in `second` or else, as sclite does, to one in another letter case.

    Raises `KugiriError` for an unmatched utterance, unless it is a blank line at the end of a file without ids.
    """
    unmatched_ids = {key.casefold(): key for key in second.utterances if key not in first.utterances}
    matches = {}
    for key in first.utterances:
        if key in second.utterances:
            matches[key] = key
        elif key.casefold() in unmatched_ids:
            matches[key] = unmatched_ids.pop(key.casefold())
    check_all_matched(first, set(matches), second)
    check_all_matched(second, set(matches.values()), first)
    return matches


def check_all_matched(transcript: Transcript, matched_ids: set[str], other: Transcript) -> None:
    for key, utterance in transcript.utterances.items():
        if key not in matched_ids and (transcript.has_ids or str(utterance).strip()):
            hint = "" if transcript.has_ids == other.has_ids else "; one has ids and the other has none"
            location = f"{transcript.describe_utterance(key)} of {transcript.name}"
            raise KugiriError(f"{location} has no match in {other.name}{hint}")
