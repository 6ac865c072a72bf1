"""Checks that input text has the expected file format and token type."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from kugiri.errors import FormatError, KugiriError
from kugiri.formats.delimited import DelimitedTable
from kugiri.formats.format_detection import check_not_other_format
from kugiri.lm.constants import SPECIAL_TOKENS, UNITS
from kugiri.lm.utterance_ids import IDS, TRN, filter_content, has_distinct_ids


class LabelDescription(NamedTuple):
    """How error messages describe the labels of a token type."""

    name: str
    syntax: str


# The token types that have a label after a slash.
LABELED_UNITS = {
    "id": LabelDescription("tags", "a word id is word/TAG"),
    "reading": LabelDescription("readings", "this unit is word/READING"),
}
# The corpus formats that raw text never resembles.
STRUCTURED_FORMATS = ("conllu", "jsonl", "knp")
SEGMENTER_ADVICE = "for raw text, name a model that segments it with -m, or with model= in Python"
# Names of a table's text column.
REFERENCE_NAMES = ("reference", "ref")
HYPOTHESIS_NAMES = ("hypothesis", "hyp", "prediction", "pred", "pred_text")
TEXT_NAMES = tuple(
    "text txt sentence transcript transcription content 文本 句子 内容 內容 テキスト 本文 書き起こし".split()
)
# A token with this many Han and hiragana characters is rarely one word. Katakana is not counted, as loanwords are long.
MIN_PHRASE_LENGTH = 5
# The same in a line that has spaces between its tokens, where 中华人民共和国 and ありがとう are probably words.
MIN_SPACED_PHRASE_LENGTH = 8
# The number of characters at the start of a token in which they are counted.
MAX_INSPECTED_LENGTH = 200
# Input is rejected if at least this share of its sampled lines is invalid.
MIN_INVALID_SHARE = 0.6
HAN_OR_HIRAGANA = re.compile("[ぁ-ゖ㐀-鿿\U00020000-\U0003ffff]")
# A token may be a label of several fields, such as the tag 名詞-固有名詞-地名-一般.
FIELD_SEPARATOR = re.compile("[-/_|+]")
LETTER_BEFORE_PUNCTUATION = re.compile("[ぁ-ヺー㐀-鿿][。，、！？]")
# Stricter than the patterns for transcripts: a corpus line may begin with a year, or end with one in parentheses.
UTTERANCE_ID = r"(?=[\w.-]*\d)(?=[\w.-]*(?:[A-Za-z_]|\d-\d++-))[\w.-]++"
STRICT_ID_PATTERNS = {
    IDS: re.compile(rf"^({UTTERANCE_ID}(?=\s)|\d++(?=\t[^\t]*+$))", re.ASCII),
    TRN: re.compile(rf"\s\(({UTTERANCE_ID})\)$", re.ASCII),
}


def check_unit(unit: str) -> None:
    if unit not in UNITS:
        raise KugiriError(f"unit must be one of {', '.join(UNITS)}, not {unit!r}")


def is_phrase(token: str, min_length: int) -> bool:
    """Return whether `token` looks like several words."""
    if LETTER_BEFORE_PUNCTUATION.search(token):
        return True
    fields = FIELD_SEPARATOR.split(token[:MAX_INSPECTED_LENGTH])
    return any(len(HAN_OR_HIRAGANA.findall(field)) >= min_length for field in fields)


def is_unsegmented(line: str, is_known: Callable[[str], bool] = lambda token: False) -> bool:
    """Return whether at least half of `line`, ignoring ASCII tokens, is in phrases that fail `is_known`."""
    tokens = [token for token in line.split() if not token.isascii()]
    min_length = MIN_SPACED_PHRASE_LENGTH if len(tokens) > 1 else MIN_PHRASE_LENGTH
    phrase_length = sum(len(token) for token in tokens if is_phrase(token, min_length) and not is_known(token))
    return 2 * phrase_length >= sum(map(len, tokens)) > 0


def check_token_type(lines: Sequence[str], name: str, unit: str, is_raw_text: Callable[[str], bool]) -> None:
    """Raise if most tokens of `lines` lack the label of `unit`, or if `unit` is "word" and most lines are raw text."""
    lines = [line for line in lines if line.strip()]
    if unit in LABELED_UNITS:
        tokens = [token for line in lines for token in line.split() if token not in SPECIAL_TOKENS]
        if 2 * sum("/" in token for token in tokens) < len(tokens):
            label = LABELED_UNITS[unit]
            raise FormatError(f"{name} lacks {label.name}, and {label.syntax}; {SEGMENTER_ADVICE}")
    elif unit == "word" and lines and sum(map(is_raw_text, lines)) >= MIN_INVALID_SHARE * len(lines):
        raise FormatError(f"{name} is not segmented into words, as in {lines[0][:20]!r}; {SEGMENTER_ADVICE}")


def check_plain_lines(lines: list[str], name: str) -> None:
    """Raise if `lines`, the start of a file with no declared format, are a table, a transcript or a corpus format."""
    check_not_other_format(lines, name, STRUCTURED_FORMATS)
    content = list(filter_content(lines))
    override = "(--input-format words reads it as plain lines)"
    table = DelimitedTable(content, name, {"text": (*TEXT_NAMES, *REFERENCE_NAMES, *HYPOTHESIS_NAMES)})
    # Tab-separated words are a valid corpus, so a header must also be as wide as most rows.
    if table.header and len(table.header) > 1:
        widths = [len(cells) for _, cells in table.sample]
        if widths and widths.count(len(table.header)) >= MIN_INVALID_SHARE * len(widths):
            column = table.header[table.columns["text"]]
            raise FormatError(f"{name} looks like a table; pass --input-format csv --column {column} {override}")
    for id_format, pattern in STRICT_ID_PATTERNS.items():
        if len(content) > 1 and has_distinct_ids(content, pattern):
            raise FormatError(f"{name} looks like a transcript with ids; pass --input-format {id_format} {override}")
