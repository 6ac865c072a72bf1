"""Heuristics that reject a file in another format before it is misread as space-separated words."""

import re
from collections.abc import Collection
from typing import NamedTuple

from kugiri.errors import FormatError, UnsegmentedTextError
from kugiri.util import files
from kugiri.util.files import FilePath

# The number of lines from the start of a file that are examined.
SAMPLE_LINE_COUNT = 200
# The fraction of the sample that must match a signature.
MIN_MATCHING_FRACTION = 0.6
# Lines of this many characters or more are not matched, which bounds the time of the regular expressions.
MAX_MATCHED_LINE_LENGTH = 5000
# In unsegmented text, this fraction of the lines begins with more than MAX_TYPICAL_WORD_LENGTH characters.
MIN_LONG_WORD_FRACTION = 0.8
MAX_TYPICAL_WORD_LENGTH = 4


class FormatSignature(NamedTuple):
    """The `pattern` of most lines in a format. `format_name` is None if Kugiri cannot read that format."""

    pattern: str
    description: str
    format_name: str | None


UNSEGMENTED_TEXT = FormatSignature(r"\S{20,}", "unsegmented text", None)
SIGNATURES = (
    FormatSignature(r"\d+([-.]\d+)?(\t[^\t]*){9}", "CoNLL-U", "conllu"),
    FormatSignature(r'\{\s*".*\}|\[\s*".*\]', "JSON Lines", "jsonl"),
    FormatSignature(r"\S+(\s+\S+){0,8}?\s+(O|[BIESULM](-\S+)?)(\s+[-_O])*", "IOB columns", "iob"),
    FormatSignature(r"(?=.*\S[-|]\S)(\\?.(/[^|]*+)?[-| ?])++\\?.(/[^|]*+)?", "KyTea's partial format", "kytea-partial"),
    FormatSignature(r"([^\s/]++/[^\s/]++/[^\s/]++\s*+)+.*", "KyTea's full format", "kytea"),
    FormatSignature(r"(\S+/[^\s/\d]\S*+\s++)*+\S*/\S+|(\S+/[^\s/\d]\S*+\s*+)++", "word/TAG", "slash"),
    FormatSignature(r"(\S+_[^\s_]\S*+\s*+)++", "word_TAG", "underscore"),
    FormatSignature(r"EOS|[*+] -?\d+[DPAI].*|(\S+ ){3}\S+ \d+ \S+ \d+ .*", "KNP", "knp"),
    FormatSignature(r"EOS|\S+\t(\S*?,){6}.*", "MeCab output", None),
    FormatSignature(r"\S+\t[A-Za-z]{1,5}", "a column of words and a column of tags", None),
    FormatSignature(r"(\S+/ +)++\S+", "slash-separated words", None),
    UNSEGMENTED_TEXT,
)
# For each extension, characters that most lines of such a file contain.
SYNTAX_MARKERS = {".csv": ',;\t"', ".tsv": "\t", ".json": '"[]{}', ".xml": "<"}


def is_mostly_unsegmented(lines: list[str]) -> bool:
    """Return whether most `lines` have no space and are longer than a typical word."""
    rows = [line.split() for line in lines]
    return (
        len(rows) > 2
        and sum(len(row[0]) > MAX_TYPICAL_WORD_LENGTH for row in rows) >= MIN_LONG_WORD_FRACTION * len(rows)
        and sum(len(row) == 1 for row in rows) >= MIN_MATCHING_FRACTION * len(rows)
    )


def matches_signature(lines: list[str], signature: FormatSignature) -> bool:
    if signature is UNSEGMENTED_TEXT and is_mostly_unsegmented(lines):
        return True
    matches = [line for line in lines if len(line) < MAX_MATCHED_LINE_LENGTH and re.fullmatch(signature.pattern, line)]
    return bool(lines) and len(matches) >= MIN_MATCHING_FRACTION * len(lines)


def check_not_other_format(head: list[str], name: str, candidates: Collection[str] | None = None) -> None:
    """Raise `FormatError` if the file `name`, which begins with the lines `head`, matches one of `SIGNATURES`.

    `candidates` restricts the check to the formats with these names.
    """
    lines = [line.strip() for line in head if line.strip() and not line.startswith("# ")]
    for signature in SIGNATURES:
        if (candidates is None or signature.format_name in candidates) and matches_signature(lines, signature):
            if signature.format_name:
                remedy = f"pass --input-format {signature.format_name}"
            else:
                remedy = "a corpus has white space between its words"
            error_type = UnsegmentedTextError if signature is UNSEGMENTED_TEXT else FormatError
            raise error_type(
                f"{name} looks like {signature.description}; {remedy} (--input-format words reads it as it is)"
            )


def check_not_structured_data(path: FilePath, head: list[str]) -> None:
    """Raise `FormatError` if the extension of `path` and its first lines `head` indicate a table, JSON or XML."""
    extension = files.get_extension(path)
    markers = SYNTAX_MARKERS.get(extension, "")
    lines = [line for line in head if line.strip()]
    if 2 * sum(any(marker in line for marker in markers) for line in lines) > len(lines):
        raise FormatError(
            f"{files.get_display_name(path)} is a {extension} file, which is not a corpus format; "
            "save one sentence on each line, as words or JSON Lines (--input-format words reads it as it is)"
        )
