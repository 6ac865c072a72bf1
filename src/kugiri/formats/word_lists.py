"""Word list files: layout detection, and the layouts with named fields. `word_rows` parses headerless lines."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice, repeat
from typing import Any

from kugiri.errors import FormatError
from kugiri.formats.base import LineReader
from kugiri.formats.delimited import DelimitedTable, match_names, normalize_name, unescape_formula
from kugiri.formats.dictionaries import parse_japanese_ime_row
from kugiri.formats.documents import JsonScanner
from kugiri.formats.word_rows import (
    AMBIGUOUS_COUNT,
    COUNT,
    KNOWN_TAG,
    ListStyle,
    detect_style,
    parse_count,
    parse_line,
    parse_space_separated,
    split_cells,
)
from kugiri.text.lexicon import Entry, Lexicon, validate_word
from kugiri.util import files
from kugiri.util.files import FilePath

# Each column's names, in order of preference.
COLUMN_NAMES = {
    key: names.split()
    for key, names in {
        "word": "word words surface 词 词语 词条 词汇 单词 詞 詞語 詞條 詞彙 單詞 単語 見出し 見出し語 表層形 語 語句"
        " term terms token 新词 术语 術語 用語 表記 keyword keywords 关键词 關鍵詞 キーワード name 名称 名稱",
        "count": "count freq frequency 词频 频率 频次 频数 次数 詞頻 頻率 次數 頻度 回数 出現回数",
        "pos": "tag pos 词性 詞性 品詞",
        "lemma": "lemma 原形 基本形",
        "reading": "reading pinyin 拼音 读音 讀音 読み よみ ヨミ 読み方 読みがな よみがな ふりがな フリガナ",
        "id": "id no no. index 序号 编号 序號 編號 番号",
    }.items()
}
KEY_BY_NAME = {name: key for key, names in COLUMN_NAMES.items() for name in names}
JIEBA_HEADERS = (["word", "count"], ["word", "pos"], ["word", "count", "pos"])
# The number of lines from which the layout is detected.
SAMPLE_LINES = 200
# A header is among this many first lines with content.
HEADER_LINES = 6
# The labels of a spreadsheet's totals row, after `normalize_name`.
TOTALS_LABELS = ("total", "totals", "grand total", "sum", "合计", "总计", "汇总", "合計", "總計", "総計", "集計")
COMMENT = re.compile(r'\s*+(?:#+(?:\s|$)|//|;;|```|[-=*]{3,}\s*$|"?sep=)')
TABLE_SYNTAX = re.compile('[\t,;"]')
JSON_START = re.compile(r'[\[{\s]++(?:"|$)|\[\s*\]$')
IME_SIGNATURE = re.compile("!Microsoft IME|!!ATOK|!!DICUT|# Gboard Dictionary")
# Copying from a page, or concatenating files, leaves these at the ends of lines.
INVISIBLE_CHARACTERS = "\ufeff\u200b"
INVALID_JSON_MESSAGE = (
    'a word in JSON is a string, or an object with "word" and perhaps "count", "tag", "lemma" and "reading"'
)


def build_entry(fields: Mapping[str, str]) -> Entry:
    """Build the entry for the values of `COLUMN_NAMES`' keys."""
    details = (fields.get(key) or None for key in ("pos", "lemma", "reading"))
    return Entry(validate_word(fields.get("word", "")), parse_count(fields.get("count")), *details)


def format_json_scalar(value: str | float) -> str:
    """Convert `value` to a cell. A JSON number has no thousands separator, so 1.234 must not look ambiguous."""
    is_ambiguous = isinstance(value, float) and AMBIGUOUS_COUNT.fullmatch(str(value))
    return f"{value}0" if is_ambiguous else str(value)


def parse_json_value(value: Any, is_nested: bool = False) -> Iterator[Entry]:
    match value:
        case str(word):
            yield Entry(validate_word(word))
        case [str(word), int(count) | float(count)]:
            yield build_entry({"word": word, "count": format_json_scalar(count)})
        case list(items) | {"words": list(items)} if not is_nested:
            for item in items:
                yield from parse_json_value(item, is_nested=True)
        case dict():
            items = list(value.values())
            fields = {key: items[index] for key, index in match_names(value, COLUMN_NAMES).items()}
            if isinstance(fields.get("word"), str):
                yield build_entry(
                    {
                        key: format_json_scalar(item)
                        for key, item in fields.items()
                        if isinstance(item, str | float | int)
                    }
                )
            elif all(type(count) in (int, float) for count in value.values()):
                yield from (
                    build_entry({"word": word, "count": format_json_scalar(count)}) for word, count in value.items()
                )
            else:
                raise FormatError(INVALID_JSON_MESSAGE)
        case _:
            raise FormatError(INVALID_JSON_MESSAGE)


def read_json(lines: LineReader, name: str) -> Iterator[Entry]:
    """Read JSON Lines, or one JSON document."""
    scanner = JsonScanner((f"{line}\n" for line in lines), name)
    while scanner.peek_character():
        line_number, value = scanner.decode_value()
        lines.line_number = line_number
        yield from parse_json_value(value)


def find_header(head: list[str]) -> tuple[int, list[str]]:
    """Return the header's line number and the key, or "", of each column. Without a header, return 0 and no keys."""
    title_width = 0
    content_lines = (
        (line_number, line)
        for line_number, line in enumerate(head, 1)
        if line.strip(",;\t 　") and not COMMENT.match(line)
    )
    for line_number, line in islice(content_lines, HEADER_LINES):
        cells = split_cells(line[:10_000])
        # Below a title, "word count" is more likely a word, and so is anything below a line with a count.
        space_separated = [line] if title_width else line.split()
        names = space_separated if cells is None else cells
        keys = [KEY_BY_NAME.get(normalize_name(name), "") for name in names]
        width = sum(map(bool, names))
        has_values = any(COUNT.fullmatch(name) or KNOWN_TAG.fullmatch(name) for name in names)
        is_widest = width > title_width and not has_values and (cells is not None or width == 1)
        is_named = len(set(keys) - {""}) > 1 and (cells is not None or "word" in keys)
        if is_named or ("word" in keys and is_widest):
            return line_number, keys
        if any(map(COUNT.fullmatch, (cells or line.split())[1:2])) and cells:
            break
        title_width = max(title_width, width if cells else 1)
    return 0, []


def is_totals_label(cell: str) -> bool:
    return normalize_name(cell).rstrip(": ") in TOTALS_LABELS


def drop_totals_row(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Yield `entries`, except for a last one that has only a totals label and the highest count.

    The labels are also ordinary words, so any other entry with one is kept.
    """
    previous = None
    max_count = 0
    for entry in entries:
        if previous is not None:
            max_count = max(max_count, previous.frequency or 0)
            yield previous
        previous = entry
    if previous is not None:
        has_highest_count = 0 < max_count <= (previous.frequency or 0)
        has_details = previous.pos or previous.lemma or previous.reading
        if has_details or not has_highest_count or not is_totals_label(previous.word):
            yield previous


def read_table_entries(lines: Iterable[str], name: str) -> Iterator[Entry]:
    # Lines without a delimiter, such as one in jieba's layout that was appended to the table.
    undelimited_line_numbers = set()

    def track_lines() -> Iterator[str]:
        for line_number, line in enumerate(lines, 1):
            if not TABLE_SYNTAX.search(line) and len(line.split()) > 1:
                undelimited_line_numbers.add(line_number)
            yield line

    table = DelimitedTable(track_lines(), name, COLUMN_NAMES, required=["word"])
    keys = list(table.columns)
    style = ListStyle(has_counts="count" in keys)
    for line_number, cells in table.select(keys):
        fields = dict(zip(keys, map(unescape_formula, cells), strict=True))
        if not fields["word"] and any(map(is_totals_label, cells)):
            continue
        # A spreadsheet may number its empty rows.
        if any(cell for key, cell in fields.items() if key != "id"):
            try:
                is_undelimited = (
                    line_number in undelimited_line_numbers and fields["word"] and "\n" not in "".join(cells)
                )
                yield parse_space_separated(fields["word"], style) if is_undelimited else build_entry(fields)
            except FormatError as error:
                raise error.with_location(name, line_number) from None


def read_rime_entries(lines: Iterator[str]) -> Iterator[Entry]:
    """Read a Rime dictionary: a YAML header that ends in `...`, then rows of a word, its code and a weight."""
    for line in lines:
        if line.strip() == "...":
            break
    for line in lines:
        if not line.startswith("#"):
            word, *rest = line.split("\t")
            yield build_entry({"word": word, "count": next(filter(COUNT.fullmatch, rest), "")})


def read_line_entries(lines: LineReader, head: list[str], header_keys: list[str]) -> Iterator[Entry]:
    """Read a file line by line. `header_keys` are those of a space-separated header, if there is one."""
    sample = [line for line in head if line.strip() and not COMMENT.match(line)]
    style = detect_style(sample)
    if header_keys in JIEBA_HEADERS:
        style = style._replace(has_counts="count" in header_keys)
    is_positional = len(header_keys) > 1 and header_keys not in JIEBA_HEADERS
    is_ime_export = any(map(IME_SIGNATURE.match, head[:3]))
    for line in lines.iter_nonblank():
        if COMMENT.match(line) or (is_ime_export and line.startswith("!")):
            continue
        if is_ime_export:
            yield from parse_japanese_ime_row([cell.strip() for cell in line.split("\t")])
        elif is_positional:
            cells = split_cells(line) or line.split()
            if len(cells) > len(header_keys):
                raise FormatError("the row has more columns than the header; separate the columns with tabs")
            yield build_entry(dict(zip(header_keys, cells, strict=False)))
        else:
            try:
                yield from parse_line(line, style)
            except FormatError:
                if not line.startswith("#"):  # "#话题#" is a word, and "#人名, 地名" a comment
                    raise


def read_entries(path: FilePath, encoding: str | None, language: str | None) -> Iterator[Entry]:
    name = files.get_display_name(path)
    text = (line.strip(INVISIBLE_CHARACTERS) for line in files.read_lines(path, encoding, language))
    head = list(islice(text, SAMPLE_LINES))
    first_line = next((line.strip() for line in head if line.strip()), "")
    if first_line.lower().startswith(("<?xml", "<!doctype", "<html", "{\\rtf")) or any("\0" in line for line in head):
        raise FormatError(f"{name} is not a word list in plain text; save it as text or CSV")
    is_json = JSON_START.match(first_line)
    is_rime = any(line.strip() == "---" for line in head) and any(line.startswith("name:") for line in head)
    header_line, header_keys = (0, []) if is_json or is_rime else find_header(head)
    if header_keys and "word" not in header_keys:
        raise FormatError("the header names no column of words; call that column `word`").with_location(
            name, header_line
        )
    # Blank lines replace the title, which preserves the line numbers.
    if len(header_keys) > 1 and split_cells(head[header_line - 1]):
        rows = ("" if line.startswith("# ") else line for line in chain(head[header_line - 1 :], text))
        yield from drop_totals_row(read_table_entries(chain(repeat("", header_line - 1), rows), name))
        return
    lines = LineReader(chain(repeat("", header_line), head[header_line:], text))
    with lines.locate_errors(name):
        if is_json:
            yield from read_json(lines, name)
        elif is_rime:
            yield from read_rime_entries(lines.iter_nonblank())
        else:
            entries = read_line_entries(lines, head[header_line:], header_keys)
            yield from drop_totals_row(entries) if header_keys else entries


def read_words(path: FilePath, *, encoding: str | None = None, language: str | None = None) -> Lexicon:
    """Read a word list, detecting its layout.

    The layouts include jieba's, MeCab's, Sudachi's and Kuromoji's dictionaries, input method exports, CSV and JSON.

    Args:
        path: The file, or "-" for standard input.
        encoding: The file's encoding. By default it is detected.
        language: "zh", "ja" or "en", to restrict detection to Unicode and the legacy encodings of that language.

    Returns:
        The entries, by word.

    Raises:
        FormatError: A line is malformed or ambiguous. The message names the line.
        KugiriError: The file cannot be read.
    """
    return Lexicon(read_entries(path, encoding, language))
