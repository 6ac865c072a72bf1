"""Parsing an ingredient list: each food's name, its amount, and its group."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

BULLET = re.compile(r"\s*(?:[-*+]\s+(?:\[[ xX]\]\s*)?|[・•·▢]\s*)")
NUMERAL = r"[\d¼-¾⅐-⅞]"
AMOUNT_WORDS = (
    "適量|適宜|少々|少量|少し|各|約|约|お?好みで?|适量|少许|少許|若干|ひとつまみ|ひと[かつ]|[大小中](?:さじ|匙)|カップ"
)
# In Chinese and Japanese an amount follows the name, and in English it mostly comes first.
TRAILING_AMOUNT = re.compile(
    rf"(?:{AMOUNT_WORDS}|{NUMERAL}|[一二两兩三四五六七八九十半几]{{1,8}}+[大小]?[个個只隻根片块塊勺匙条條颗顆瓣把斤两克杯碗本枚袋盒滴段张粒])"
)
ENGLISH_UNITS = (
    "k?g|grams?|ml|l|litres?|liters?|fl|oz|ounces?|lbs?|pounds?|tbsps?|tsps?|(?:table|tea|dessert)spoons?|cups?|pints?|cloves?|cans?|tins?|jars?"
    "|packets?|packs?|bunch(?:es)?|handfuls?|pinch(?:es)?|dash(?:es)?|sprigs?|slices?|sticks?|knobs?|sheets?|rashers?|splash|cm|inch|pieces?"
)
LEADING_AMOUNT = re.compile(
    rf"(?i)(?:(?:the |grated )*(?:juice|zest|rind)(?: and (?:juice|zest))? of |{NUMERAL}[\d¼-¾⅐-⅞.,/\s–-]*"
    rf"|(?:to|x|an?|half|one|two|three|about|few|of|large|small|heaped|level|{ENGLISH_UNITS})\b\.?\s*"
    r"|\([^)]{0,200}+\)\s*)+"
)
GROUP_MARKER = re.compile(
    r"[(（【\[<＜〈]([A-HＡ-Ｈa-h])[)）】\]>＞〉]|([A-HＡ-Ｈ])(?=[\s:：.)）][^a-z]|[\s:：]*$|[^\x00-\x7f])|([★☆●○◎◆◇■□▲△※♪])"
)
ITEM_NUMBER = re.compile(r"\d{1,2}[.)、]\s+")
SUBHEADING = re.compile(r"[(（【\[<＜〈][^)）】\]>＞〉]{1,12}[)）】\]>＞〉]")
SEPARATOR = re.compile(r"(?:、|；|;|・(?=.{1,30}各)|(?<=[^\x00-\x7f])[，,](?=[^\d]{1,8}\d))(?![^(（]{0,100}[)）])")
DELIMITERS = " \t\u3000:：…‥.・,，。|-—"
PARENTHESIZED = re.compile(r"[(（][^)）]{0,200}+[)）]")
# Sentence punctuation, an object particle, or a Chinese verb phrase.
INSTRUCTION = re.compile(r"[。!！]|\w{3}\.(?:\s|$)|を|[将把倒放加切炒]入?\w{2}.*[，,]")
# The start of a remark after a name. The comma in "boneless, skinless" or "cooked, peeled prawns" is not one.
NAME_END = re.compile(r"(?<!less)(?<!ed),|(?<=ed),(?! \w+ \w)|[，(（:：…|]| (?:to taste|to serve|for) ")
# Characters.
MAX_LINE_LENGTH = 100
MAX_TRAILING_AMOUNT_LENGTH = 14


class Ingredient(NamedTuple):
    """An entry of the ingredient list.

    Attributes:
        name: The name of the food.
        start: The offset of the name's first character.
        end: The offset after the name's last character.
        amount: The amount as written, if there is one.
        group: A marker such as A or ★, by which a step can refer to several ingredients.
    """

    name: str
    start: int
    end: int
    amount: str | None
    group: str | None


def skip_bullet(line: str) -> int:
    """Return the offset in `line` after its indentation and any list bullet."""
    bullet = BULLET.match(line)
    return bullet.end() if bullet else len(line) - len(line.lstrip())


def is_ingredient_line(line: str, in_list: bool = False) -> bool:
    """Whether `line` looks like an ingredient and not like a step. `in_list` relaxes the test."""
    has_bullet = bool(BULLET.match(line))
    text = PARENTHESIZED.sub("", line[skip_bullet(line) :]).strip()
    if len(text) > MAX_LINE_LENGTH or INSTRUCTION.search(text):
        return False
    is_english = text.isascii() or (" " in text and text[-1].isascii() and text[0] < "\u3000")
    leading_amount = LEADING_AMOUNT.match(text) if is_english else None
    if leading_amount and re.match(NUMERAL, leading_amount[0]):
        return True
    word_count = len(text.split())
    amount = TRAILING_AMOUNT.search(text)
    if amount and amount.start() and len(text) - amount.start() <= MAX_TRAILING_AMOUNT_LENGTH:
        is_delimited = text[amount.start() - 1] in DELIMITERS
        if is_delimited or has_bullet or in_list:
            return in_list or not is_english or word_count <= 4
    # Without an amount, only a short line can be a name.
    if is_english:
        return word_count <= 7 if in_list else has_bullet and word_count <= 3
    if has_bullet:
        return len(text) <= (12 if in_list else 8)
    return in_list and len(text) <= 6


def split_amount(text: str) -> tuple[int, str, str]:
    """Return the offset of the food's name in the entry `text`, that name, and the amount or ""."""
    name_start = len(text) - len(text.lstrip(DELIMITERS))
    name_end = len(text)
    amount = ""
    leading = LEADING_AMOUNT.match(text, name_start)
    if leading and leading.end() < len(text) and (text[leading.end()] < "\u3000" or re.match(NUMERAL, leading[0])):
        name_start = leading.end()
        amount = leading[0].removesuffix("of ")
    elif trailing := TRAILING_AMOUNT.search(text, name_start + 1):
        name_end = trailing.start()
        amount = text[name_end:]
    name = NAME_END.split(text[name_start:name_end] + " ")[0].rstrip(DELIMITERS)
    return name_start, name, amount


def parse_ingredient_line(offset: int, line: str, group: str | None) -> Iterator[Ingredient]:
    """Yield the ingredients in `line`, which begins at `offset` of the recipe."""
    entry_starts = [0, *(separator.end() for separator in SEPARATOR.finditer(line)), len(line) + 1]
    # An amount for all entries, as in 塩・こしょう 各少々.
    shared_amount = re.search("各(.+)", line[entry_starts[-2] :])
    for entry_start, next_start in pairwise(entry_starts):
        name_start, name, amount = split_amount(line[entry_start : next_start - 1])
        if not amount and shared_amount:
            amount = shared_amount[1]
        if any(map(str.isalpha, name)):
            start = offset + entry_start + name_start
            yield Ingredient(name, start, start + len(name), amount.strip(DELIMITERS) or None, group)


def parse_line_prefix(line: str) -> tuple[int, str | None]:
    """Return the offset in `line` after its bullet, number and group marker or subheading, and its group."""
    offset = skip_bullet(line)
    if number := ITEM_NUMBER.match(line, offset):
        offset = number.end()
    if marker := GROUP_MARKER.match(line, offset):
        return marker.end(), unicodedata.normalize("NFKC", next(filter(None, marker.groups()))).upper()
    subheading = SUBHEADING.match(line, offset)
    return subheading.end() if subheading else offset, None


def parse_ingredients(lines: Iterable[tuple[int, str]]) -> list[Ingredient]:
    """Parse an ingredient list, given as lines with their offsets.

    A marker alone on its line opens a group, which lasts until the indentation decreases or a heading follows.
    """
    entries: dict[tuple[str, str | None], list[Ingredient]] = {}
    open_group = None
    group_indent = None
    for line_start, line in lines:
        content_start, group = parse_line_prefix(line)
        content = line[content_start:]
        if not content.strip(DELIMITERS) or line.endswith((":", "：")):
            open_group = group
            group_indent = None
            continue
        indent = len(line) - len(line.lstrip())
        if group_indent is None:
            group_indent = indent
        elif indent < group_indent:
            open_group = None
        if line.endswith("。") and not TRAILING_AMOUNT.search(line):
            continue
        for ingredient in parse_ingredient_line(line_start + content_start, content, group or open_group):
            # A food with two amounts is needed twice. A repetition without an amount is a duplicate.
            duplicates = entries.setdefault((ingredient.name, ingredient.group), [])
            if ingredient.amount and duplicates and not duplicates[0].amount:
                duplicates.clear()
            if ingredient.amount or not duplicates:
                duplicates.append(ingredient)
    return sorted(chain.from_iterable(entries.values()), key=lambda ingredient: ingredient.start)
