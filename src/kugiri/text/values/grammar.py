"""Matching the rules at an offset, and parsing the text of an entity."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from kugiri.text.constants import VALUE_LABELS
from kugiri.text.numerals import HAN_DIGITS, parse_number
from kugiri.text.values import amounts, dates, times
from kugiri.text.values.records import Duration, Money, Percent, Quantity, Range, Value
from kugiri.text.values.syntax import DIGITS, NUMBER, NoMatchError, Rule, UnknownValueError, normalize_text

# In characters. A longer entity has no value.
MAX_ENTITY_LENGTH = 80
# The characters after an entity that `parse_value` needs.
FOLLOWING_TEXT_LENGTH = 3

# The rules that may begin with a number or its sign, and those that may begin with a word.
NUMBER_RULES = (*dates.NUMBER_DATE_RULES, *times.CLOCK_RULES, *amounts.AMOUNT_RULES, amounts.DAYS_WITHIN)
WORD_RULES = (*dates.WORD_DATE_RULES, *times.CLOCK_RULES, times.PERIOD_RULE, amounts.MONEY_WITH_SIGN)
# With these, the forms that are ambiguous in running text.
PARSING_RULES = (
    *dict.fromkeys([*NUMBER_RULES, *WORD_RULES]),
    *dates.SHORT_NUMERIC_DATES,
    amounts.BARE_MINUTES,
    amounts.BARE_DAYS,
)
RULES_BY_LABEL = {label: [rule for rule in PARSING_RULES if rule.label == label] for label in VALUE_LABELS}
# A model may give a value the label of a similar kind.
COMPATIBLE_LABELS = {"DATE": ("DATE", "TIME"), "TIME": ("TIME", "DATE"), "QUANTITY": ("QUANTITY", "MONEY", "PERCENT")}

_RANGE = re.compile(f"(?P<start>{NUMBER}) ?(?:[-~至到]|から) ?(?=(?P<end>{NUMBER}))")
# 两三 and 十五六.
_ADJACENT_DIGIT_RANGE = re.compile(
    "(?P<tens>[二三四五六七八九]?十)?(?P<start>[一二两三四五六七八])(?P<end>[二两三四五六七八九])"
)
_MANTISSA = re.compile(f"{DIGITS}|[一二两三四五六七八九十]+")
_AFFIXES = re.compile(
    "(?P<prefix>(?:大?约|およそ|ほぼ) ?)?(?:[毎每][日周月年]の?|同[年月]|翌(?=[0-9]))?(?P<core>.*?)"
    "(?:(?P<suffix>ごろ|頃|ころ|くらい|ぐらい|ほど|程度|前后|左右|余り|あまり|近く)|(?<=月)期|(?<=日)(?:午[前后]|未明|早?朝|夕方?|深?夜))?",
    re.DOTALL,
)
# After one of these, 3日 is three days and not the third day of a month.
_DURATION_SUFFIX = re.compile("で(?![すしあ]|は?な)|も?かか|ほど|程度|[くぐ]らい|以[内上]|連続|経|ぶり|おき|分")


class Match(NamedTuple):
    """A match of the grammar: the offset of its end, its label, and its value unless that is unknown."""

    end: int
    label: str
    value: Value | None


def match_longest(rules: Sequence[Rule], text: str, start: int, end: int, locale: str) -> Match | None:
    """Return the longest match at `start` of the normalized `text[:end]`, or of several the first."""
    longest = None
    for label, pattern, build_value in rules:
        match = pattern.match(text, start, end)
        if match and (longest is None or match.end() > longest.end):
            try:
                longest = Match(match.end(), label, build_value(match, locale))
            except UnknownValueError:
                longest = Match(match.end(), label, None)
            except NoMatchError:
                continue
    return longest


def complete_range_start(start_number: str, end_number: str) -> str | None:
    """Return the first number of a range, with the multipliers that it shares, or None if it is not the smaller."""
    if set(start_number + end_number) & set("多余几数"):
        return None
    start_number = start_number.replace(" ", "")
    end_number = end_number.replace(" ", "")
    mantissa = _MANTISSA.match(end_number)
    # The 3 of 3-5万 is 3万, and the 5000 of 5000-1万 is not.
    if mantissa and _MANTISSA.fullmatch(start_number) and parse_number(start_number) < parse_number(mantissa[0]):
        multipliers = end_number[mantissa.end() :]
        if not multipliers.strip("十百千万亿兆"):
            return start_number + multipliers
    return start_number if parse_number(start_number) < parse_number(end_number) else None


def match_range(rules: Sequence[Rule], text: str, start: int, end: int, locale: str) -> Match | None:
    """Match two numbers with one unit, by parsing each number with that unit."""
    if match := _RANGE.match(text, start, end):
        start_number = complete_range_start(match["start"], match["end"])
        end_number = match["end"]
        unit_start = match.end("end")
    elif (match := _ADJACENT_DIGIT_RANGE.match(text, start, end)) and locale != "ja":
        is_ascending = HAN_DIGITS[match["start"]] + 1 == HAN_DIGITS[match["end"]] or match[0] == "三五"
        start_number = (match["tens"] or "") + match["start"] if is_ascending else None
        end_number = (match["tens"] or "") + match["end"]
        unit_start = match.end()
    else:
        return None
    if start_number is None:
        return None
    end_text = end_number + text[unit_start:end]
    last = match_longest(rules, end_text, 0, len(end_text), locale)
    if not last or last.end <= len(end_number):
        return None
    unit = end_text[len(end_number) : last.end]
    first = match_longest(rules, start_number + unit, 0, len(start_number + unit), locale)
    if not first or first.end < len(start_number + unit) or type(first.value) is not type(last.value):
        return None
    return Match(unit_start + len(unit), last.label, first.value and last.value and Range(first.value, last.value))


def match_value(rules: Sequence[Rule], text: str, start: int, end: int, locale: str) -> Match | None:
    """Return the longest match of `rules`, or of a range of them, at `start` of the normalized `text[:end]`."""
    single = match_longest(rules, text, start, end, locale)
    range_match = match_range(rules, text, start, end, locale)
    return range_match if range_match and (not single or range_match.end > single.end) else single


def complete_value(value: Value, text: str, *, is_approximate: bool) -> Value:
    """Return `value` with a unit that has no symbol spelled as at the end of `text`, and marked if `is_approximate`."""
    if isinstance(value, Range):
        return Range(
            *(complete_value(bound, text, is_approximate=is_approximate) for bound in (value.start, value.end))
        )
    if isinstance(value, Quantity) and not value.unit.isascii():
        spelling = text.removesuffix("半")[-len(value.unit) :]
        value = replace(value, unit=spelling) if normalize_text(spelling) == value.unit else value
    if is_approximate and isinstance(value, Duration | Money | Percent | Quantity):
        return replace(value, is_approximate=True)
    return value


def parse_value(text: str, label: str, locale: str, following_text: str = "") -> Value | None:
    """Parse the whole text of an entity.

    Args:
        text: The entity's text.
        label: One of `VALUE_LABELS`. It decides between readings, such as minutes and points for 30分.
        locale: "ja", "zh-Hans" or "zh-Hant".
        following_text: The `FOLLOWING_TEXT_LENGTH` characters after the entity.

    Returns:
        The value, or None if `text` is not in the grammar or has no definite value.
    """
    if len(text) > MAX_ENTITY_LENGTH:
        return None
    if locale == "ja":
        # Half-width katakana and signs such as ㍻ and ㈫. Superscripts belong to the names of units.
        text = re.sub("[ｦ-ﾟ㈪-㈰㋿㍻-㍾]+", lambda match: unicodedata.normalize("NFKC", match[0]), text)
    normalized = normalize_text(text)
    affixes = _AFFIXES.fullmatch(normalized)
    assert affixes  # The pattern matches any text.
    start, end = affixes.span("core")
    is_approximate = bool(affixes["prefix"] or affixes["suffix"])
    rule_groups = [RULES_BY_LABEL[name] for name in COMPATIBLE_LABELS.get(label, (label,))]
    if _DURATION_SUFFIX.match(text[end:] + following_text):
        rule_groups.insert(0, [amounts.BARE_DAYS])
    if label == "QUANTITY":
        rule_groups.append([amounts.ANY_COUNTER])
    for rules in rule_groups:
        match = match_value(rules, normalized, start, end, locale)
        if match and match.end == end:
            return match.value and complete_value(match.value, text[:end], is_approximate=is_approximate)
    return None
