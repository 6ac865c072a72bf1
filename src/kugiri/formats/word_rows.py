"""Parsing of single lines of a word list that has no header."""

import re
from itertools import dropwhile
from typing import NamedTuple

from kugiri.errors import FormatError
from kugiri.formats import dictionaries
from kugiri.formats.delimited import split_line
from kugiri.formats.dictionaries import HIRAGANA, KANA
from kugiri.text.kana import to_katakana
from kugiri.text.lexicon import UPOS_TAGS, Entry, validate_word

COUNT = re.compile(r"\d{1,18}(\.\d+)?([Ee]\+\d\d?)?")
GROUPED_COUNT = re.compile(r"[1-9]\d{0,2}(?:(?:[,\s]\d{3}){1,5}|(?:\.\d{3}){2,5})")
# The period in 1.200 may be a decimal point or a thousands separator.
AMBIGUOUS_COUNT = re.compile(r"[1-9]\d{0,2}\.\d{3}")
MISSING_COUNTS = ("nan", "na", "n/a", "#n/a", "null", "none", "-")
NAMED_TAG = (
    r"(?:カスタム|固有|普通|サ変)?(?:名|動|形容|形状|副|助|助動|代名|連体|接続|感動)詞\S*"
    "|(?:专有|專有|普通)?(?:名|动|動|形容|副|代|数|數|量|介|连|連|助|叹|嘆|拟声|擬聲|语气|語氣|时间|時間|方位|处所|區別|区别)[词詞]"
    "|(?:人|地|组织|組織|机构|機構|专|專)名|成语|成語"
)
# Any of these may follow a count. Without a count only a known tag is taken for one: "Blue fern" is a word.
ANY_TAG = re.compile(rf"[a-z][a-z_]*|[A-Z][A-Z_]+|{NAMED_TAG}")
KNOWN_TAG = re.compile(
    "[a-z]|a[dgn]|d[fg]|eng|m[gq]|n[grstwxz]|nrfg|nrt|r[grz]|tg|u[dgjlvz]|v[dginq]|xc|zg|"
    + "|".join([*UPOS_TAGS[:-1], "N[NRT]", "V[AV]", "JJ", "PER|PERSON|LOC|ORG", NAMED_TAG])
)
CJK = "ぁ-ヺー々〇㐀-鿿豈-﫿\U00020000-\U0003ffff"
# A comma or a semicolon that is part of a word: 4,508, 1,3-丁二烯, N,N-…, "Hello, World", "Steins;Gate".
SEPARATOR_IN_WORD = re.compile(
    r"^\d{1,3}(?:,\d{3}(?!\d))++|(?<![\w',])[\dA-Z]{1,2}'?(?:,[\dA-Z]{1,2}'?)++-"
    r"|^[^,;]*+(?<=[A-Za-z])[,;] ?[A-Z][a-z](?![^,;]*+[,;] ?[A-Z][a-z])"
)
# Control characters replace those separators while the line is split.
MASK_SEPARATORS = str.maketrans(",;", "\1\2")
UNMASK_SEPARATORS = str.maketrans("\1\2", ",;")
# Besides those of CSV, the separators that people type between words or columns.
LIST_SEPARATOR = re.compile("[、，；|｜]")
LIST_MARKER = re.compile(rf"[-*+•●] +|[・•●](?=[{CJK}])|[①-⑳] *|[(（]?\d{{1,5}}(?:[)）、] *|[.．](?: +|(?=[{CJK}])))")
INLINE_COMMENT = re.compile(rf"\s(?:#|//)(?:[\s{CJK}]|$)|(?<=[{CJK}])\s++(?:#(?!\d)|//)")
# After a slash, these tags may be units of measurement, as in 千米/h and 毫克/l.
UNIT = re.compile("[a-mo-uw-z]|mg|ng|ug|ul")
SKK_ROW = re.compile("([ぁ-ゖー]+) /(.+)/")
# Words with white space between, or a word and a tag that is not known: "山田 太郎", "玄霜鉴 brand".
AMBIGUOUS_SPACE = re.compile(rf"[{CJK}]\s++[{CJK}]|^[{CJK}]++\s++[a-z][a-z_' à-ǜ]++$")
# A line without any of these is a word and perhaps a count and a tag, which is the common case.
SPECIAL_CHARACTER = re.compile("[\t,;\"'/、，；|｜#.．)）]|^[-*+•●・①-⑳]")
LAYOUT_HINT = (
    "a line is a word, then perhaps a count, then perhaps a tag; quote a word that holds a separator, "
    "or add a header that names the column of words `word`"
)


class ListStyle(NamedTuple):
    """What the first lines of a file show about its ambiguous lines."""

    # Whether the number in "iPhone 13" is a count.
    has_counts: bool = True
    # Whether most lines hold a `LIST_SEPARATOR`.
    has_separators: bool = False
    # Whether the letter in 千米/h is a tag.
    has_slash_tags: bool = False


def parse_count(cell: str | None) -> int | None:
    """Return the count in `cell`, without any fraction, or None if it is missing."""
    if not cell or cell.lower() in MISSING_COUNTS:
        return None
    if not cell.isdecimal() and GROUPED_COUNT.fullmatch(cell):
        return int("".join(filter(str.isdecimal, cell)))
    if not COUNT.fullmatch(cell):
        raise FormatError(f"{cell[:40]!r} is not a valid count; {LAYOUT_HINT}")
    if AMBIGUOUS_COUNT.fullmatch(cell):
        raise FormatError(
            f"the count {cell!r} is ambiguous, since its period may be a decimal point or a thousands separator; "
            f"write {cell.partition('.')[0]} or {cell.replace('.', '')}"
        )
    return int(float(cell))


def split_cells(line: str) -> list[str] | None:
    """Return a line's columns, or None if it has none. Empty ones at the end are dropped."""
    stripped = line.strip()
    is_quoted = len(stripped) > 1 and stripped[0] == stripped[-1] == '"'
    separator = next((candidate for candidate in "\t,;" if candidate in stripped), "," if is_quoted else None)
    if separator is None:
        return None
    cells = [cell.strip() for cell in split_line(line, separator)]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def parse_reading_row(cells: list[str], has_tabs: bool) -> list[Entry] | None:
    """Return the entry of a Japanese word with its reading and perhaps a tag; None for any other row."""
    word, *rest = cells
    tags = [cell for cell in rest if KNOWN_TAG.fullmatch(cell)]
    is_ime_order = (
        rest and rest[0] and HIRAGANA.fullmatch(word) and not COUNT.fullmatch(rest[0]) and rest[0] not in tags
    )
    if is_ime_order and (has_tabs or tags) and (len(rest) > 1 or not ANY_TAG.fullmatch(rest[0])):
        return dictionaries.parse_japanese_ime_row(cells)
    readings = [cell for cell in rest if KANA.fullmatch(cell)]
    if len(readings) == 1 and len(tags) < 2 and len(rest) == 1 + len(tags) and (tags or not KANA.fullmatch(word)):
        return [Entry(validate_word(word), None, tags[0] if tags else None, None, to_katakana(readings[0]))]
    return None


def parse_columns(cells: list[str], has_tabs: bool) -> list[Entry]:
    cells = list(dropwhile(lambda cell: not cell, cells))
    if not cells:
        return []
    for parse in (dictionaries.parse_costed_row, dictionaries.parse_kuromoji_row, dictionaries.parse_pinyin_row):
        entries = parse(cells)
        if entries is not None:
            return entries
    is_numbered = cells[0].isdecimal() and len(cells) > 1
    entries = None if is_numbered else parse_reading_row(cells, has_tabs)
    if entries is not None:
        return entries
    word, *rest = cells
    if rest and rest[0] and not COUNT.fullmatch(rest[0]) and not GROUPED_COUNT.fullmatch(rest[0]):
        rest.insert(0, "")
    count, tag, *extra = *rest, "", ""
    is_id = is_numbered and not count and not KNOWN_TAG.fullmatch(tag)
    is_split_count = count and len(tag) == 3 and tag.isdecimal()  # An unquoted 1,200
    if (
        any(extra)
        or is_id
        or is_split_count
        or (tag and not ANY_TAG.fullmatch(tag) and (not count or KNOWN_TAG.fullmatch(word)))
    ):
        raise FormatError(f"the columns {', '.join(cells)[:200]} are in the wrong order or too many; {LAYOUT_HINT}")
    return [Entry(validate_word(word), parse_count(count), tag or None)]


def parse_space_separated(line: str, style: ListStyle) -> Entry:
    """A word may hold spaces, so the count and the tag are taken from the end."""
    parts = line.split()
    if len(parts) == 1:
        return Entry(validate_word(line))
    count = tag = None
    # After a Latin word, more may be part of it: "vitamin c", "Windows 10 专业版".
    if len(parts) > 2 and COUNT.fullmatch(parts[-2]):
        is_tag = bool(not parts[-3].isascii() or ANY_TAG.fullmatch(parts[-1]))
    else:
        is_tag = bool(KNOWN_TAG.fullmatch(parts[-1]))
        is_tag = is_tag and (not parts[-2].isascii() or len(parts[-1]) > 1 or parts[-1] in "nv")
    if is_tag:
        tag = parts.pop()
    if len(parts) > 1 and COUNT.fullmatch(parts[-1]) and (tag or style.has_counts or not parts[-2].isascii()):
        count = parts.pop()
    if len(parts) > 1:
        count_first = COUNT.fullmatch(parts[0]) and not count
        tag_first = KNOWN_TAG.fullmatch(parts[0]) and not tag and not parts[-1].isascii()
        count_inside = not parts[0].isascii() and COUNT.fullmatch(parts[1].lstrip("-")) and not count
        if count_first or tag_first or count_inside or (count and not tag and KNOWN_TAG.fullmatch(parts[-1])):
            raise FormatError(
                f"the columns of {line.strip()[:200]!r} are in the wrong order or too many; {LAYOUT_HINT}"
            )
        if not count and not tag and AMBIGUOUS_SPACE.search(line):
            raise FormatError(
                f"{line[:40]!r} may be one word, several words, or a word and a tag; "
                "quote a word that holds a space, write one word a line, or put a count before the tag"
            )
    return Entry(validate_word(line.rsplit(None, bool(tag) + bool(count))[0]), parse_count(count), tag)


def parse_inline_list(line: str, style: ListStyle) -> list[Entry] | None:
    """Parse a line with a `LIST_SEPARATOR`. Return None if that is part of a word, as in 一不做，二不休."""
    items = [item for item in map(str.strip, LIST_SEPARATOR.split(line)) if item]
    if any(COUNT.fullmatch(item) or KNOWN_TAG.fullmatch(item) for item in items[1:3]) and len(items) < 5:
        return parse_columns(items, has_tabs=False)
    *others, last = line.split()
    if others and (COUNT.fullmatch(last) or KNOWN_TAG.fullmatch(last)) and " " not in "".join(items[:-1]):
        return None
    if len(items) == 1:
        return [parse_space_separated(items[0], style)] if style.has_separators else None
    # In Chinese, 、 only ever separates the items of a list. In Japanese it is also the comma.
    if ("、" in line and (style.has_separators or not KANA.search(line))) or (style.has_separators and len(items) > 2):
        return [parse_space_separated(item, style._replace(has_counts=False)) for item in items]
    if style.has_separators:
        raise FormatError(f"{line[:40]!r} may be one word or two; quote the word, or write one word a line")
    return None


def parse_line(line: str, style: ListStyle) -> list[Entry]:
    """Return the entries of a line that is neither blank nor a comment."""
    if not SPECIAL_CHARACTER.search(line):
        return [parse_space_separated(line.strip(), style)]
    cells = split_cells(line)
    entries = dictionaries.parse_costed_row(cells) if cells else None
    if entries is not None:
        return entries
    if '"' not in line:
        line = INLINE_COMMENT.split(line, maxsplit=1)[0].strip()
        marker = LIST_MARKER.match(line)
        if marker and not COUNT.match(line[marker.end() :] or "0"):
            line = line[marker.end() :]
        if "\t" not in line:
            line = SEPARATOR_IN_WORD.sub(lambda match: match[0].translate(MASK_SEPARATORS), line)
        cells = split_cells(line)
        line = line.translate(UNMASK_SEPARATORS)
    skk_row = SKK_ROW.fullmatch(line)
    if skk_row:
        words = (candidate.partition(";")[0] for candidate in skk_row[2].split("/"))
        return [entry for word in words for entry in dictionaries.parse_japanese_ime_row([skk_row[1], word])]
    if cells is not None:
        cells = [cell.translate(UNMASK_SEPARATORS) for cell in cells]
        if len(cells) == 1 and '"' not in line and "、" in line:
            return parse_line(cells[0], style)
        return parse_columns(cells, "\t" in line)
    if LIST_SEPARATOR.search(line):
        entries = parse_inline_list(line, style)
    if entries is None and "'" in line:
        entries = dictionaries.parse_pinyin_row(line.split())
    if entries is not None:
        return entries
    word, _, tag = line.rpartition("/")
    if (
        not word.isascii()
        and KNOWN_TAG.fullmatch(tag)
        and "/" not in word
        and (style.has_slash_tags or not UNIT.fullmatch(tag))
    ):
        return [Entry(validate_word(word), None, tag)]
    return [parse_space_separated(line, style)] if line else []


def detect_style(sample: list[str]) -> ListStyle:
    """Detect the style of a file whose first lines with content are `sample`."""
    rows = [line.split() for line in sample]
    rows_with_count = [row for row in rows if any(map(COUNT.fullmatch, row[1:]))]
    has_clear_count = any(not row[0].isascii() or KNOWN_TAG.fullmatch(row[-1]) for row in rows_with_count)
    separated_count = sum(bool(LIST_SEPARATOR.search(line)) for line in sample)
    suffixes = (line.strip().partition("/")[2] for line in sample)
    return ListStyle(
        has_counts=has_clear_count or 2 * len(rows_with_count) > len(rows),
        has_separators=2 * separated_count > len(rows),
        has_slash_tags=any(KNOWN_TAG.fullmatch(suffix) and not UNIT.fullmatch(suffix) for suffix in suffixes),
    )
