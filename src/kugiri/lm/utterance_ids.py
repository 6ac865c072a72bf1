"""Line formats that have an utterance id beside the text: Kaldi's `text` files and sclite's trn."""

import re
from collections.abc import Iterable, Iterator, Sequence

from kugiri.errors import FormatError

TRN = "trn"  # text (id)
IDS = "ids"  # id text
ID_FORMATS = (TRN, IDS)
COMMENT_PREFIX = ";;"
# The share of lines that must match a format's pattern for that format to be detected.
MIN_MATCH_SHARE = 0.9
TRN_ID = re.compile(r"\(([^\s()]++)\)\s*+$")
# For each format, a pattern that captures the id of a line.
ID_PATTERNS = {
    TRN: re.compile(r"\(([!-'*-~]++|(?=[^\s()]*\d)[^\s()]++)\)\s*+$"),
    IDS: re.compile(r"^([!-~]++(?=\t)|\S++(?=\t[^\t]*+$)|(?=[!-~]*[0-9])[!-~]++)(?!\S)"),
}


def filter_content(lines: Iterable[str]) -> Iterator[str]:
    """Yield the lines that are neither blank nor sclite comments."""
    return (line for line in lines if line.strip() and not line.startswith(COMMENT_PREFIX))


def has_distinct_ids(lines: Sequence[str], pattern: re.Pattern[str]) -> bool:
    """Return whether `pattern` captures an id in nearly all `lines`, and most of those ids differ."""
    matches = (pattern.search(line.strip(" ")) for line in lines)
    ids = [match[1] for match in matches if match]
    return len(ids) >= MIN_MATCH_SHARE * len(lines) and 2 * len(set(ids)) > len(ids)


def detect_id_format(lines: Sequence[str]) -> str | None:
    """Return the one of `ID_FORMATS` that these content lines have, or None."""
    return next((id_format for id_format, pattern in ID_PATTERNS.items() if has_distinct_ids(lines, pattern)), None)


def split_utterance(line: str, id_format: str) -> tuple[str, str]:
    """Return the id and the text of a content line."""
    if id_format == IDS:
        utterance_id, *text = line.split(None, 1)
        return utterance_id, "".join(text)
    match = TRN_ID.search(line)
    if not match:
        raise FormatError("the line does not end in an id in parentheses, which the trn format requires")
    return match[1], line[: match.start()].strip()
