"""Amounts and durations as numbers and units."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from kugiri.text.numerals import HAN_DIGITS, HAN_NUMERAL, parse_number

# Characters that are read from the first number on. This bounds the recursion in `amount_of`.
MAX_AMOUNT_LENGTH = 100
SMALL_NUMBER_WORDS = "one two three four five six seven eight nine ten eleven twelve".split()
TENS_WORDS = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90}
NUMBER_WORDS = {
    **{f"{tens}{dash}five": value + 5 for tens, value in TENS_WORDS.items() for dash in "- "},
    **{word: value for value, word in enumerate(SMALL_NUMBER_WORDS, 1)},
    **{**TENS_WORDS, "fifteen": 15, "a couple of": 2, "a dozen": 12},
    **{"half an": 0.5, "half a": 0.5, "half": 0.5, "a quarter of an": 0.25, "a quarter": 0.25, "an": 1, "a": 1},
}  # fmt: skip
PLAIN_NUMBER = (
    rf"\d{{1,3}}(?:,\d{{3}})+|\d{{0,9}}\.\d{{1,9}}|\d{{1,9}}(?:,\d{{1,2}}(?!\d))?"
    rf"|[十百千]?{HAN_NUMERAL}{{1,6}}?(?=两(?!{HAN_NUMERAL}))|{HAN_NUMERAL}{{1,7}}"
)
NUMBER = re.compile(
    rf"(?:(?P<whole>\d{{1,9}})(?:\s+and\s+|[\sと・又+]+|-(?=[123]/)))?(?P<numerator>\d{{1,4}})\s?/\s?(?P<denominator>[1-9]\d{{0,3}})"
    rf"|(?P<han_denominator>[1-9]\d?|{HAN_NUMERAL}{{1,2}})分[の之](?P<han_numerator>\d{{1,2}}|{HAN_NUMERAL})"
    rf"|(?P<plain>{PLAIN_NUMBER})|(?P<half>半)|\b(?P<word>{'|'.join(NUMBER_WORDS)})\b(?! (?:few|little|bit|while|lot))"
)
RANGE_SEPARATOR = re.compile(r"\s*(?:[-‐–—~〜、至到]|から|to\b|or\b)\s*")
MULTIPLICATION_SIGN = re.compile(r"\s*[x×]\s*(?=\d)")
# Japanese units that precede their number.
LEADING_UNIT = re.compile("[大小中](?:さじ|匙)|カップ")
AND_A_HALF = re.compile(r"(?:\s*and a half|個半|个半(?=小|[钟鐘])|個半(?=小))\s*")
UNIT = re.compile(r"\s*((?:fl\.? )?[a-z]+|%|[^\W\d_a-z]+)?")
# Approximation words and particles that are stripped from a unit.
UNIT_AFFIX = re.compile("(?:ほど|くらい|ぐらい|程度|程|ずつ|以上|以内|前後|左右|上下|多|強|弱|間?の|的)+$|^(?:半|of$)")
SIZE_ADJECTIVE = re.compile(r"\b(?:more|further|heaped|heaping|level|rounded|large|small|medium|generous|scant)\b ?")
SECONDS_PER_UNIT = {
    unit: seconds
    for seconds, units in {
        1: "s sec secs second seconds 秒 秒間 秒钟 秒鐘",
        60: "min mins minute minutes 分 分間 分钟 分鐘",
        900: "刻钟 刻鐘",
        3600: "h hr hrs hour hours 時間 小时 小時 个小时 個小時 钟头 个钟头",
        86400: "day days 日 日間 天",
        604800: "week weeks 週間 周 星期 个星期",
    }.items()
    for unit in units.split()
}


class Amount(NamedTuple):
    """A parsed quantity or duration.

    Attributes:
        value: The number, or the lower bound of a range.
        maximum: The upper bound of a range, or None.
        unit: The unit as written, after normalization, or None.
        seconds: For a duration, `value` in seconds.
    """

    value: float
    maximum: float | None
    unit: str | None
    seconds: float | None = None


def parse_han_values(text: str) -> list[float]:
    """Return the value of a Han numeral, or both bounds of a range such as 两三 or 二三十."""
    if len(text) > 1 and text[0] in HAN_DIGITS and HAN_DIGITS.get(text[1]) == HAN_DIGITS[text[0]] + 1:
        return [parse_han_values(digit + text[2:])[0] for digit in text[:2]]
    return [int(parse_number(text, allow_abbreviation=True))]


def parse_plain_values(text: str) -> list[float]:
    if not text[-1].isdigit():
        return parse_han_values(text)
    # A comma before three digits separates thousands, and any other is a decimal comma.
    return [float(re.sub(r",(?=\d{3})", "", text).replace(",", "."))]


def parse_values(match: re.Match[str]) -> list[float]:
    """Return the value of a match of `NUMBER`, or both bounds if it is a range."""
    if match["numerator"]:
        return [int(match["whole"] or 0) + int(match["numerator"]) / int(match["denominator"])]
    if match["han_denominator"]:
        return [parse_plain_values(match["han_numerator"])[0] / max(parse_plain_values(match["han_denominator"])[0], 1)]
    if match["plain"]:
        return parse_plain_values(match["plain"])
    return [0.5 if match["half"] else NUMBER_WORDS[match["word"]]]


def normalize_amount_text(text: str) -> str:
    # Without the space, NFKC would turn 1½ into 11/2.
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text)
    text = unicodedata.normalize("NFKC", text).replace("⁄", "/").lower()
    text = SIZE_ADJECTIVE.sub("", text).replace("ひと", "一")
    # These contain a numeral but state no number.
    return re.sub(r"\ba (?=\d)|一[点些下会會][儿兒]?|十[几幾数]", "", text)


def match_upper_bound(text: str, offset: int) -> re.Match[str] | None:
    """Match the second number of a range whose first number ends at `offset`, as in 10-15 min or 10分〜15分."""
    unit = UNIT.match(text, offset)
    assert unit  # The pattern matches the empty string.
    for separator_start in (offset, unit.end()):
        separator = RANGE_SEPARATOR.match(text, separator_start)
        upper_bound = NUMBER.match(text, separator.end()) if separator else None
        if upper_bound:
            # "30 seconds to 1 minute" is not a range in one unit.
            first_unit = text[offset:separator_start].strip()
            return upper_bound if text[upper_bound.end() :].removeprefix(" ").startswith(first_unit) else None
    return None


@lru_cache(1 << 12)
def amount_of(text: str, duration: bool = False) -> Amount | None:
    """Parse the first number in a text, with its unit.

    Args:
        text: An amount in Japanese, Chinese or English, such as 大さじ1と1/2 or "10-15 minutes".
        duration: Whether `text` is a duration. If so, the result has `seconds`.

    Returns:
        The amount, or None if `text` states no number, as 少々 and "a few minutes" do not.
    """
    text = normalize_amount_text(text)
    number = NUMBER.search(text)
    if not number:
        return None
    text = text[: number.start() + MAX_AMOUNT_LENGTH]
    values = parse_values(number)
    offset = number.end()
    multiplication = MULTIPLICATION_SIGN.match(text, offset)
    if multiplication and (factor := amount_of(text[multiplication.end() :], duration)):
        return Amount(values[0] * factor.value, None, factor.unit)
    if len(values) == 1 and (upper_bound := match_upper_bound(text, offset)):
        values += parse_values(upper_bound)
        offset = upper_bound.end()
    half = AND_A_HALF.match(text, offset)
    if half:
        values[-1] += 0.5
        # In 1個半, 個 is the unit, unless a unit of time follows.
        if half[0] != "個半" or duration:
            offset = half.end()
    unit_match = UNIT.match(text, offset)
    assert unit_match
    unit = UNIT_AFFIX.sub("", unit_match[1] or "")
    remainder = text[unit_match.end() :]
    if not half and (unit.endswith("半") or remainder.startswith(" and a half")):
        values[-1] += 0.5
        remainder = ""
    if leading_unit := LEADING_UNIT.search(text, 0, number.start()):
        unit = leading_unit[0]
    elif unit == "分" and not duration:
        unit = ""
    else:
        unit = unit.removesuffix("半")
    seconds = values[0] * SECONDS_PER_UNIT[unit] if duration and unit in SECONDS_PER_UNIT else None
    if seconds and not RANGE_SEPARATOR.match(remainder):
        # A smaller unit may follow, as in 1 hour 30 minutes.
        next_part = amount_of(remainder, True)
        if next_part and next_part.seconds and next_part.seconds < SECONDS_PER_UNIT[unit]:
            seconds += next_part.seconds
            values = [seconds / SECONDS_PER_UNIT[unit]]
    return Amount(values[0], values[-1] if len(values) > 1 else None, unit or None, seconds)
