"""The rules for times of day."""

import re

from kugiri.text.numerals import parse_numeral
from kugiri.text.values.records import Time, Value
from kugiri.text.values.syntax import SMALL_INTEGER, NoMatchError, Rule, build_alternation, index_by_word

# Japanese timetables count on past midnight.
MAX_HOURS = {"ja": 29, "zh": 24}
# In the evening and at night, an hour below this is after midnight.
FIRST_EVENING_HOUR = 5
PERIODS = index_by_word(
    {
        "early_morning": "凌晨 未明",
        "morning": "早上 早晨 清晨 上午 早间 今早 今晨 明早 午前 朝 早朝 今朝 早 AM am",
        "noon": "中午 正午 昼",
        "afternoon": "下午 午后 PM pm",
        "evening": "傍晚 晚上 晚间 今晚 明晚 昨晚 夕方 夜 今晩 昨晩 晩 晚",
        "night": "夜里 夜间 深夜 半夜 午夜 今夜 昨夜 夜中",
    }
)
DAY_OFFSETS = {"昨": -1, "今": 0, "明": 1}
MINUTES_BY_FRACTION = {"半": 30, "一刻": 15, "1刻": 15, "三刻": 45, "3刻": 45, "整": 0}
PERIOD = f"(?P<period>{build_alternation(PERIODS)})"
# Without 分, a minute has two digits: 三点五 is a decimal number.
TWO_DIGIT_MINUTE = "(?:[0-5][0-9](?![0-9])|[二三四五]?十[一二三四五六七八九]?|[零〇][一二三四五六七八九])"


def convert_hour(hour: int, period: str | None) -> int:
    """Return `hour` on the 24-hour clock."""
    if hour > 12 or period is None:
        return hour
    if period in ("evening", "night"):
        return 24 if hour == 12 else hour if hour < FIRST_EVENING_HOUR else hour + 12
    if period == "noon":
        return hour + 12 if hour < FIRST_EVENING_HOUR else hour
    if period == "afternoon":
        return hour % 12 + 12
    return hour % 12 if period == "early_morning" else hour


def build_time(match: re.Match[str], locale: str) -> Value:
    groups = {name: text for name, text in match.groupdict().items() if text}
    word = groups.get("period") or groups.get("suffix", "").upper()
    period = PERIODS.get(word)
    day_offset = DAY_OFFSETS.get(word[:1])
    if "hour" not in groups:
        return Time(period=period, day_offset=day_offset)
    hour = parse_numeral(groups["hour"])
    minute_text = groups.get("minute") or groups.get("bare_minute")
    minute = parse_numeral(minute_text) if minute_text else MINUTES_BY_FRACTION.get(groups.get("fraction", ""))
    second = parse_numeral(groups["second"]) if "second" in groups else None
    if hour > MAX_HOURS[locale[:2]] or (minute or 0) >= 60 or (second or 0) >= 60:
        raise NoMatchError(match[0])
    hour = 0 if hour == 12 and word.upper() == "AM" else convert_hour(hour, period)
    if day_offset is not None and period in ("evening", "night") and hour < FIRST_EVENING_HOUR:
        hour += 24
    return Time(hour, minute, second, period, day_offset)


NUMERIC_TIME = Rule(
    "TIME",
    re.compile(
        f"(?:{PERIOD} ?)?(?P<hour>[0-2]?[0-9]):(?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9]))?(?![0-9]|:[0-9])"
        "(?: ?(?P<suffix>[AP]M|[ap]m)(?![A-Za-z])|时)?"
    ),
    build_time,
)
CLOCK_RULES = (
    NUMERIC_TIME,
    Rule(
        "TIME",
        re.compile(
            f"(?:{PERIOD}[ の]?)?(?P<hour>{SMALL_INTEGER}) ?[点时](?!间)钟?(?: ?(?P<minute>{SMALL_INTEGER}) ?分"
            f"(?: ?(?P<second>{SMALL_INTEGER}) ?秒)?|(?P<fraction>{build_alternation(MINUTES_BY_FRACTION)})钟?"
            f"|(?P<bare_minute>{TWO_DIGIT_MINUTE})|多钟?)?"
        ),
        build_time,
    ),
)
# Alone, a shorter word or a Latin one is no time.
PERIOD_RULE = Rule(
    "TIME", re.compile(f"(?=[一-鿿]{{2}}|[朝昼夜]){PERIOD}(?<![^今明昨傍][早晚])(?<!^[早晚])"), build_time
)
