"""The rules for calendar dates."""

import calendar
import re
from dataclasses import replace

from kugiri.text.eras import ERA_START_YEARS
from kugiri.text.numerals import parse_numeral
from kugiri.text.values import units
from kugiri.text.values.records import Date, Value
from kugiri.text.values.syntax import (
    HAN_DIGIT,
    NUMBER,
    SMALL_INTEGER,
    NoMatchError,
    Rule,
    UnknownValueError,
    build_alternation,
    index_by_word,
    normalize_text,
    parse_amount,
)

LEAP_YEAR = 2000
MAX_MONTH_DAYS = 31
# It covers the age of the universe in years, and fits in a 64-bit integer.
MAX_OFFSET = 10**12
# Without an era, a month or another sign of a date, a number of years outside this range is a duration.
PLAUSIBLE_YEARS = range(1001, 2200)
# Below this, a year without an era may be abbreviated, or count from an era that the text leaves out.
MIN_UNAMBIGUOUS_YEAR = 200

YEAR_OFFSETS = index_by_word(
    {-3: "大前年", -2: "前年 一昨年 おととし", -1: "去年 昨年", 0: "今年 本年", 1: "明年 来年", 2: "后年 再来年"}
)
MONTH_OFFSETS = index_by_word(
    {
        -2: "上上个月 先々月",
        -1: "上个月 上月 先月",
        0: "这个月 这月 本月 今月",
        1: "下个月 下月 来月",
        2: "下下个月 再来月",
    }
)
DAY_OFFSETS = index_by_word(
    {
        -3: "大前天",
        -2: "前天 一昨日 おととい",
        -1: "昨天 昨日 きのう",
        0: "今天 今日 本日 きょう",
        1: "明天 明日 あした あす",
        2: "后天 明后日 あさって",
        3: "大后天",
    }
)
# These precede 周 and 季度.
PREFIX_OFFSETS = index_by_word({-2: "上上 先々", -1: "上 先", 0: "这 本 今", 1: "下 来", 2: "下下 再来"})
PARTS = index_by_word(
    {
        "early": "初 初期 初め 初头 上旬",
        "middle": "中旬 中期 半ば",
        "late": "底 末 末期 下旬",
        "first_half": "上半年 上半期 上期 前半",
        "second_half": "下半年 下半期 下期 后半",
        "fiscal_year": "度",
    }
)
WEEKDAYS = {"天": 7} | {
    name: day for names in ("一二三四五六日", "月火水木金土日") for day, name in enumerate(names, 1)
}
ERAS = {
    language: {normalize_text(name): year for name, year in start_years.items()}
    for language, start_years in ERA_START_YEARS.items()
}
GREGORIAN_ERAS = {"公元": 1, "西元": 1, "西历": 1}

PART = f"(?P<part>{build_alternation(PARTS)})"
WEEK = "(?:周|星期|礼拜)"
WEEKDAY = f"(?:{WEEK}[一二三四五六日天]|[月火水木金土日]曜日?)"
WEEKDAY_SUFFIX = rf"(?: ?(?P<weekday>{WEEKDAY}|\((?:{WEEKDAY}|[月火水木金土日一二三四五六])\)))?"
YEAR_NUMBER = (
    f"[0-9]{{1,4}}|{HAN_DIGIT}{{2,4}}|[二三四五六七八九]?[十百千][零一二三四五六七八九十百]{{0,5}}|{HAN_DIGIT}"
)
YEAR = (
    rf"(?:(?P<relative_year>{build_alternation(YEAR_OFFSETS)})|(?P<era>[一-鿿]{{2,4}}?|[MTSHR])?? ?"
    rf"(?P<year>{YEAR_NUMBER}|元)(?:\([^()]{{2,10}}\))? ?(?P<fiscal>财)?年)"
)
MONTH = f"(?:(?P<relative_month>{build_alternation(MONTH_OFFSETS)})|(?P<month>{SMALL_INTEGER}) ?月份?)"
DAY = f"(?P<day>{SMALL_INTEGER}) ?[日号]"
QUARTER = "(?P<quarter>第?[1-4一二三四] ?(?:季度|四半期)|Q[1-4])"
LATIN_ERAS = {"M": "明治", "T": "大正", "S": "昭和", "H": "平成", "R": "令和"}
_NUMERAL = re.compile("[1-4一二三四]")


def parse_weekday(text: str | None) -> int | None:
    if not text:
        return None
    name = text.strip("()")
    return WEEKDAYS[name[0] if "曜" in name else name[-1]]


def parse_year(text: str, era: str | None, locale: str) -> int | None:
    """Return the Gregorian year, or None if its century or its era is not stated."""
    number = 1 if text == "元" else parse_numeral(text)
    if era:
        name = LATIN_ERAS.get(era, era) if locale == "ja" else era
        start_year = GREGORIAN_ERAS.get(name) or ERAS[locale[:2]].get(name)
        if not start_year:
            raise NoMatchError(era)
        return start_year + number - 1
    if text == "元":
        raise NoMatchError(text)
    return number if number >= MIN_UNAMBIGUOUS_YEAR else None


def validate_date(date: Date) -> Date:
    if (date.month is not None and not 1 <= date.month <= 12) or (
        date.day is not None and not 1 <= date.day <= MAX_MONTH_DAYS
    ):
        raise NoMatchError(date)
    if date == Date() or (
        date.month and date.day and date.day > calendar.monthrange(date.year or LEAP_YEAR, date.month)[1]
    ):
        raise UnknownValueError(date)
    return date


def check_bare_year(text: str, locale: str) -> None:
    """Raise unless a number before 年, with no other sign of a date, is a year rather than a duration."""
    number = parse_numeral(text)
    is_positional = not set(text) & set("十百千")
    if is_positional and number in PLAUSIBLE_YEARS:
        return
    if is_positional and locale == "ja" and number >= MIN_UNAMBIGUOUS_YEAR and number % 50:
        return
    # 08年 and 九八年 are years without a century, and 98年 and 112年 may be.
    if is_positional and len(text) > 1 and (text[0] in "0〇零" or (number > 60 and number % 10)):
        raise UnknownValueError(text)
    raise NoMatchError(text)


def build_date(match: re.Match[str], locale: str) -> Value:
    """Return the date of a match that has any of the groups of this module's patterns."""
    groups = {name: text for name, text in match.groupdict().items() if text}
    if groups.keys() == {"year"} and groups["year"] != "元":
        check_bare_year(groups["year"], locale)
    if locale == "ja" and groups.get("relative_year") == "前年":
        raise UnknownValueError(match[0])  # the year before another one, and not before this one
    if "year" in groups and "relative_month" in groups:
        raise NoMatchError(match[0])
    date = Date(
        year=parse_year(groups["year"], groups.get("era"), locale) if "year" in groups else None,
        month=parse_numeral(groups["month"]) if "month" in groups else None,
        day=parse_numeral(groups["day"]) if "day" in groups else None,
        weekday=parse_weekday(groups.get("weekday")),
        quarter=parse_numeral(_NUMERAL.findall(groups["quarter"])[0]) if "quarter" in groups else None,
        part="fiscal_year" if "fiscal" in groups else PARTS.get(groups.get("part", "")),
    )
    if date.part == "fiscal_year" and (date.month or date.quarter) and "fiscal" not in groups:
        raise NoMatchError(match[0])
    for unit, offsets in (("year", YEAR_OFFSETS), ("month", MONTH_OFFSETS), ("day", DAY_OFFSETS)):
        if word := groups.get(f"relative_{unit}"):
            date = replace(date, offset=offsets[word], offset_unit=unit)
    return validate_date(date)


def build_part(match: re.Match[str], locale: str) -> Value:
    """Return a date such as 年底, which is in the current year or month."""
    return Date(part=PARTS[match["part"]], offset=0, offset_unit="month" if match[0][0] == "月" else "year")


def build_weekday(match: re.Match[str], locale: str) -> Value:
    prefix = match["prefix"]
    part = "weekend" if match["weekend"] else None
    weekday = parse_weekday(match["weekday"] or match["japanese_weekday"])
    if not prefix:
        return validate_date(Date(weekday=weekday, part=part)) if weekday or part else reject_match(match, locale)
    return Date(weekday=weekday, part=part, offset=PREFIX_OFFSETS[prefix], offset_unit="week")


def build_relative_quarter(match: re.Match[str], locale: str) -> Value:
    return Date(offset=PREFIX_OFFSETS[match["prefix"]], offset_unit="quarter")


def build_distance(match: re.Match[str], locale: str) -> Value:
    """Return a date such as 三天后."""
    amount, is_approximate = parse_amount(match["number"], locale)
    unit = units.DAY_UNITS.get(match["unit"], "day")
    # 2030年前 and, in Chinese, 15日前 are deadlines.
    is_deadline = int(amount) in PLAUSIBLE_YEARS if unit == "year" else match["unit"] == "日" and locale != "ja"
    if is_deadline or is_approximate or amount != int(amount) or amount > MAX_OFFSET:
        raise NoMatchError(match[0])
    return Date(offset=-int(amount) if match["direction"] == "前" else int(amount), offset_unit=unit)


def build_decade(match: re.Match[str], locale: str) -> Value:
    century = parse_numeral(match["century"]) if match["century"] else None
    decade = parse_numeral(match["decade"]) if match["decade"] else None
    if decade is not None and decade < 100:
        if not century:
            raise UnknownValueError(match[0])
        decade += 100 * (century - 1)
    return Date(decade=decade, century=century, part=PARTS.get(match["part"]))


def reject_match(match: re.Match[str], locale: str) -> Value:
    raise NoMatchError(match[0])


def reject_value(match: re.Match[str], locale: str) -> Value:
    """Accept a date of a calendar that `Date` does not represent."""
    raise UnknownValueError(match[0])


def create_date_rule(pattern: str) -> Rule:
    return Rule("DATE", re.compile(pattern), build_date)


PREFIX = f"(?P<prefix>{build_alternation(PREFIX_OFFSETS)})"
DISTANCE_UNIT = build_alternation("天 日 周 周间 星期 个星期 个礼拜 个月 ヶ月 ケ月 か月 カ月 ヵ月 年".split())
NUMERIC_DATE = create_date_rule(
    r"(?P<year>(?:1[89]|2[01])[0-9]{2})([-/.])(?P<month>[01]?[0-9])\2(?P<day>[0-3]?[0-9])(?![0-9]|[-/.][0-9])"
    + WEEKDAY_SUFFIX
)
# Only with its label is 3/18 known to be a date, and not a fraction.
SHORT_NUMERIC_DATES = (
    create_date_rule(f"(?P<month>[01]?[0-9])/(?P<day>[0-3]?[0-9]){WEEKDAY_SUFFIX}"),
    create_date_rule("(?P<year>(?:19|20)[0-9]{2})[-/.](?P<month>[01]?[0-9])"),
    create_date_rule("(?P<year>(?:19|20)[0-9]{2})"),
)
YEAR_RULE = create_date_rule(
    rf"{YEAR}(?:\([^()]{{2,10}}年\))?(?: ?[的の]?(?:{MONTH}(?: ?{DAY}{WEEKDAY_SUFFIX})?|{QUARTER}))?"
    f"(?:(?:(?<=年)年(?=[初底末]))?{PART})?"
)
# The rules that may begin with a number, and those that may begin with a word.
MONTH_RULE = create_date_rule(f"{MONTH}(?: ?[的の]?{DAY}{WEEKDAY_SUFFIX}|(?:月(?=[初底末]))?{PART})?")
DECADE_RULE = Rule(
    "DATE",
    re.compile(
        f"(?=.{{1,6}}?(?:世纪|年代))(?:(?P<century>{SMALL_INTEGER}) ?世纪|[上本]个?世纪)?"
        f"(?:(?P<decade>(?:1[0-9]|20)?[0-9]0|[二三四五六七八九]十|一九{HAN_DIGIT}[〇零]) ?年代)?(?<=[纪代]){PART}?"
    ),
    lambda match, locale: (
        build_decade(match, locale) if match["century"] or match["decade"] else reject_value(match, locale)
    ),
)
QUARTER_RULE = create_date_rule(f"{QUARTER}{PART}?")
NUMBER_DATE_RULES = (
    NUMERIC_DATE,
    YEAR_RULE,
    MONTH_RULE,
    create_date_rule(f"{DAY}{WEEKDAY_SUFFIX}"),
    QUARTER_RULE,
    DECADE_RULE,
    Rule(
        "DATE",
        re.compile(f"(?P<number>{NUMBER}) ?(?P<unit>{DISTANCE_UNIT})[以之]?(?P<direction>[前后])"),
        build_distance,
    ),
)
WORD_DATE_RULES = (
    YEAR_RULE,
    MONTH_RULE,
    QUARTER_RULE,
    DECADE_RULE,
    create_date_rule(f"(?P<relative_day>{build_alternation(DAY_OFFSETS)}){WEEKDAY_SUFFIX}"),
    Rule(
        "DATE",
        re.compile(
            f"(?:(?:{PREFIX}个?)?{WEEK}(?:[的の]?{WEEK}(?=[一二三四五六日天末]))?|(?=.曜))"
            "(?:の?(?P<japanese_weekday>[月火水木金土日]曜日?)|(?P<weekday>[一二三四五六日天])|(?P<weekend>末))?"
        ),
        build_weekday,
    ),
    Rule("DATE", re.compile(f"{PREFIX}个?季度"), build_relative_quarter),
    Rule("DATE", re.compile("[年月](?=[初底末])(?P<part>.)"), build_part),
    Rule("DATE", re.compile("(?P<part>[上下]半[年期])"), build_part),
    Rule(
        "DATE",
        re.compile(
            f"(?:[农阴旧]历闰?(?:{SMALL_INTEGER}|[正腊冬])|[正腊])月(?:初?{SMALL_INTEGER}日?)?|大年(?:初{SMALL_INTEGER}|三十)"
            "|(?:公元|西元|纪元)前[0-9]{1,5}(?:年|世纪)"
        ),
        reject_value,
    ),
)
# Each of `WORD_DATE_RULES` begins with one of these in Chinese.
DATE_PREFIXES = [
    *YEAR_OFFSETS,
    *MONTH_OFFSETS,
    *DAY_OFFSETS,
    *ERAS["zh"],
    *GREGORIAN_ERAS,
    *(prefix + unit for prefix in "上 上上 这 本 下 下下".split() for unit in "个 周 星期 礼拜 季度 世纪".split()),
    *"周 星期 礼拜 年初 年底 年末 月初 月底 月末 上半年 下半年 第 Q 农历 阴历 旧历 正月 腊月 大年".split(),
]
