"""Timestamps as people and programs write them, with every interpretation of an ambiguous one."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import NamedTuple

from dateutil import parser, tz

from kugiri.errors import FormatError
from kugiri.text.eras import ERA_START_YEARS
from kugiri.text.numerals import HAN_NUMERAL, parse_numeral

MAX_TIMESTAMP_LENGTH = 100
FIELD_ORDERS = ("ymd", "mdy", "dmy")
# Hours east of UTC. None is an unknown zone: CST is used in both China and North America.
ZONE_OFFSETS = {
    **{"JST": 9, "KST": 9, "HKT": 8, "SGT": 8, "UT": 0, "CET": 1, "CEST": 2, "CST": None},
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}
# Seconds, perhaps with git's raw offset, or milliseconds, microseconds or nanoseconds.
UNIX_TIME = re.compile(r"@?(?P<number>\d{1,19}(?:\.\d+)?)(?: [+-]\d{4})?")
COMPACT_DATE = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d(?:\d{4}|\d{6})?")
NUMERIC_DATE = re.compile(r"(?<![\d:./-])(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d?)(?!\d)")
MODERN_ERA_START_YEARS = {
    name: year for eras in ERA_START_YEARS.values() for name, year in eras.items() if year >= 1912
}
ERA_YEAR = re.compile(rf"({'|'.join(MODERN_ERA_START_YEARS)}) ?(\d+|元) ?年")
WEEKDAY = re.compile(
    r"\([月火水木金土日一二三四五六]\)|\(?(?:[月火水木金土日]曜日?|(?:星期|周|週)[一二三四五六日天])\)?"
)
# Rewrites into spellings that dateutil reads, in order.
REWRITES = [
    (r"(\d{4}) ?年 ?(\d+) ?月 ?(\d+) ?[日号號]?", r"\1-\2-\3 "),
    (r"(\d+)[時时点點] ?(\d+)分? ?(\d+)秒", r"\1:\2:\3"),
    (r"(\d+)[時时点點] ?(\d+)分?", r"\1:\2"),
    (r"(\d+)[時时点點]", r"\1:00"),
    (r"(?:午前|上午|凌晨) ?([\d:]+)", r"\1 AM"),
    (r"(?:午後|下午|晚上) ?([\d:]+)", r"\1 PM"),
    (r"(?<!\d)0?0(:[\d:]+ PM)", r"12\1"),
    # dateutil inverts the sign of GMT+9, as POSIX does. JavaScript's dates mean the usual sign, and add a zone name.
    (r"(?:GMT|UTC) ?([+-][\d:]+)(?: \(.*\))?", r" \1"),
    (r"\(([A-Z]{3,4})\)", r" \1"),
    # Go writes the zone's name after its offset.
    (r"( [+-]\d{4}) [A-Z]{3,4}$", r"\1"),
]


class Timestamp(NamedTuple):
    """`seconds` is the Unix time under each of the `FIELD_ORDERS` that is valid. Without a zone, UTC is assumed."""

    seconds: dict[str, float]
    has_zone: bool


def get_zone(name: str | None, offset: int | None) -> tzinfo | None:
    """dateutil's `tzinfos` callback. It keeps the result independent of the local time zone."""
    if offset is not None:
        return tz.tzoffset(name, offset)
    hours = ZONE_OFFSETS[name] if name else None
    return None if hours is None else tz.tzoffset(name, 3600 * hours)


def normalize_timestamp(text: str) -> str:
    text = WEEKDAY.sub(" ", text)
    text = re.sub(f"{HAN_NUMERAL}+", lambda match: str(parse_numeral(match[0])), text)
    text = ERA_YEAR.sub(
        lambda match: f"{MODERN_ERA_START_YEARS[match[1]] + int(match[2].replace('元', '1')) - 1}年", text
    )
    for pattern, replacement in REWRITES:
        text = re.sub(pattern, replacement, text)
    return text


def parse_datetime(text: str) -> datetime:
    """Raise `ValueError` unless `text` has a year, a month and a day."""
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    # dateutil takes missing fields from `default`, so two different defaults reveal them.
    first, second = (
        parser.parse(text, default=default, tzinfos=get_zone)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    if first != second:
        raise ValueError(text)
    return first


def parse_in_each_order(text: str) -> dict[str, datetime]:
    """Return the value of `text` under each of the `FIELD_ORDERS` that is valid."""
    match = NUMERIC_DATE.search(text)
    if not match:
        with suppress(ValueError, OverflowError, KeyError):
            return dict.fromkeys(FIELD_ORDERS, parse_datetime(text))
        return {}
    values = {}
    for order in FIELD_ORDERS:
        fields = dict(zip(order, match.group(1, 3, 4), strict=True))
        with suppress(ValueError, OverflowError, KeyError):
            year = datetime.strptime(fields["y"], "%Y" if len(fields["y"]) == 4 else "%y").year
            date = datetime(year, int(fields["m"]), int(fields["d"])).date()
            values[order] = parse_datetime(f"{text[: match.start()]}{date}{text[match.end() :]}")
    return values


@lru_cache(1 << 12)
def parse_timestamp(source: str) -> Timestamp:
    """Raise `FormatError` if `source` is not a date with a year, a month and a day, or a Unix time."""
    text = " ".join(unicodedata.normalize("NFKC", source[:MAX_TIMESTAMP_LENGTH]).split())
    if (match := UNIX_TIME.fullmatch(text)) and not COMPACT_DATE.fullmatch(text):
        seconds = float(match["number"])
        while seconds >= 1e11:
            seconds /= 1000
        return Timestamp(dict.fromkeys(FIELD_ORDERS, seconds), True)
    if COMPACT_DATE.fullmatch(text):
        text = f"{text[:8]}T{text[8:] or '00'}"
    values = parse_in_each_order(normalize_timestamp(text)) if len(source) <= MAX_TIMESTAMP_LENGTH else {}
    with suppress(ValueError):  # An offset of 24 hours or more is detected only here.
        if values:
            return Timestamp(
                {order: value.replace(tzinfo=value.tzinfo or UTC).timestamp() for order, value in values.items()},
                any(value.tzinfo for value in values.values()),
            )
    raise FormatError(f"the timestamp {source!r:.100} is not a full date; write it as 2024-03-15T10:00:00+09:00")


def narrow_field_orders(field_orders: set[str], timestamp: str) -> None:
    """Remove from `field_orders` those under which `timestamp` is invalid. Raise `FormatError` if none is left."""
    field_orders.intersection_update(parse_timestamp(timestamp).seconds)
    if not field_orders:
        raise FormatError(f"the timestamp {timestamp!r} orders year, month and day differently from the earlier ones")
