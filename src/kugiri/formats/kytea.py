"""KyTea's full annotation (space-separated `word/tag/reading`) and partial annotation (a symbol in every gap)."""

import re
from collections.abc import Iterator
from typing import Any

from kugiri.errors import FormatError
from kugiri.formats.annotated_gaps import find_annotated_gaps
from kugiri.formats.base import (
    CorpusFormat,
    LineReader,
    drop_empty_columns,
    get_column_values,
    get_writable_words,
    make_writer,
)
from kugiri.text.constants import BOUNDARY, JOINED, OPEN
from kugiri.text.doc import Doc

GAP_BY_SYMBOL = {"|": BOUNDARY, "-": JOINED, " ": OPEN, "?": OPEN}
SYMBOL_BY_GAP = {BOUNDARY: "|", JOINED: "-", OPEN: " "}
ESCAPE_SEQUENCE = re.compile(r"\\(.)")
# KyTea separates words only at ASCII spaces, so U+3000 may be in a word. A line without any may use U+3000 for them.
FULL_WORD_PATTERNS = {
    has_ascii_space: re.compile(rf"((?:\\.|[^{spaces}\\/])++)((?:/(?:\\.|[^\s\\/])*+)*+)(?:[^\S \t]*+[ \t]++|\s++|$)")
    for has_ascii_space, spaces in ((True, r" \t"), (False, r"\s"))
}
# A character; its word's tags, if it is the last; then the symbol of the next gap.
PARTIAL_CHARACTER = re.compile(r"(?:\\(.)|([^\\|/ -]))(?:((?:/(?:\\.|[^\\/|])*)+)(?=\||$))?([-| ?]|$)")
# Of a tag's alternatives, separated by "&", the first is kept.
TAG = re.compile(r"/((?:\\.|[^\\/&])*)(?:\\.|[^\\/])*")
FULL_SPECIAL_CHARACTERS = re.compile(r"[\s\\/&]")
PARTIAL_SPECIAL_CHARACTERS = re.compile(r"[\s\\/&|?-]")
FULL_SYNTAX = "a word is word/tag/reading, with \\ before /, & and spaces"
PARTIAL_SYNTAX = "|, - or a space stands between every two characters"


def parse_tag_suffixes(suffixes: list[str]) -> dict[str, list[Any]]:
    """Return the `tag` and `reading` columns from each word's `/tag/reading` suffix."""
    columns: dict[str, list[Any]] = {"tag": [], "reading": []}
    for suffix in suffixes:
        tag, reading, *_ = [*TAG.findall(suffix), "", ""]
        columns["tag"].append(unescape_text(tag) or None)
        columns["reading"].append(unescape_text(reading) or None)
    return drop_empty_columns(columns)


def unescape_text(text: str) -> str:
    return ESCAPE_SEQUENCE.sub(r"\1", text) if "\\" in text else text


def escape_text(text: str, special_characters: re.Pattern[str]) -> str:
    if "\n" in text or "\r" in text:
        raise FormatError("KyTea's formats cannot hold a line end; use jsonl")
    return special_characters.sub(r"\\\g<0>", text)


def format_tag_suffixes(doc: Doc, special_characters: re.Pattern[str]) -> list[str]:
    """Return each word's `/tag/reading` suffix, without trailing empty fields."""
    suffixes = []
    for tag, reading in zip(get_column_values(doc, "tag", "pos"), get_column_values(doc, "reading"), strict=True):
        suffix = "/" + escape_text(tag or "", special_characters) if tag or reading else ""
        if reading:
            suffix += "/" + escape_text(reading, special_characters)
        suffixes.append(suffix)
    return suffixes


def scan_line(pattern: re.Pattern[str], line: str, syntax: str) -> Iterator[re.Match[str]]:
    """Yield consecutive matches of `pattern` that cover `line`. If there is none, the error describes the `syntax`."""
    offset = 0
    while offset < len(line):
        match = pattern.match(line, offset)
        if not match:
            raise FormatError(f"{line[offset : offset + 8]!r} at column {offset + 1} breaks the format: {syntax}")
        yield match
        offset = match.end()


def read_full(lines: LineReader) -> Iterator[Doc]:
    for line in lines.iter_nonblank():
        line = line.lstrip(" \t")
        has_ascii_space = " " in line.strip() or "\t" in line.strip() or line.lstrip().startswith("/")
        if not has_ascii_space:
            line = line.lstrip()
        text = ""
        words = []
        suffixes = []
        for match in scan_line(FULL_WORD_PATTERNS[has_ascii_space], line, FULL_SYNTAX):
            surface = unescape_text(match[1])
            text += surface
            if surface.strip():  # White space is not a token.
                words.append(surface.strip())
                suffixes.append(match[2])
        yield Doc.from_words(words, parse_tag_suffixes(suffixes), text=text)


def format_full(doc: Doc) -> list[str]:
    words = get_writable_words(doc, allow_spaces=True)
    pairs = zip(words, format_tag_suffixes(doc, FULL_SPECIAL_CHARACTERS), strict=True)
    return [" ".join(escape_text(word, FULL_SPECIAL_CHARACTERS) + suffix for word, suffix in pairs)]


def read_partial(lines: LineReader) -> Iterator[Doc]:
    for line in lines.iter_nonblank():
        line = re.sub(r"(?<![\\ \t])[ \t]+$", "", line.lstrip(" \t"))
        matches = list(scan_line(PARTIAL_CHARACTER, line, PARTIAL_SYNTAX))
        text = "".join(match[1] or match[2] for match in matches)
        gaps = [BOUNDARY, *(GAP_BY_SYMBOL[match[4]] for match in matches[:-1]), BOUNDARY]
        suffixes = [matches[end - 1][3] or "" for _, end in Doc(text, gaps).offsets]
        yield Doc(text, gaps, parse_tag_suffixes(suffixes))


def format_partial(doc: Doc) -> list[str]:
    suffixes = format_tag_suffixes(doc, PARTIAL_SPECIAL_CHARACTERS)
    suffix_by_end = {end: suffix for (_, end), suffix in zip(doc.offsets, suffixes, strict=True)}
    gaps = find_annotated_gaps(doc)
    parts = [
        escape_text(character, PARTIAL_SPECIAL_CHARACTERS) + suffix_by_end.get(end, "") + SYMBOL_BY_GAP[gaps[end]]
        for end, character in enumerate(doc.text, 1)
    ]
    return ["".join(parts)[:-1]]  # The gap after the last character is not written.


FULL = CorpusFormat(read_full, make_writer(format_full))
PARTIAL = CorpusFormat(read_partial, make_writer(format_partial))
