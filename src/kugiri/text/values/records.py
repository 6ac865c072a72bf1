"""The values of entities. A field that the text does not state is None."""

from dataclasses import dataclass, fields
from decimal import Decimal
from typing import Any


@dataclass(frozen=True, slots=True, repr=False)
class Value:
    """The base class of the records that `Span.value` returns. They are immutable, and compare by their fields."""

    def _get_stated_fields(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None and value is not False}

    def as_dict(self) -> dict[str, Any]:
        """Return a JSON object of `type` and the stated fields. An amount is a string, so that it stays exact."""
        record: dict[str, Any] = {"type": type(self).__name__.lower()}
        for name, value in self._get_stated_fields().items():
            if isinstance(value, Value):
                record[name] = value.as_dict()
            else:
                record[name] = f"{value:f}" if isinstance(value, Decimal) else value
        return record

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self._get_stated_fields().items())
        return f"{type(self).__name__}({arguments})"


@dataclass(frozen=True, slots=True, repr=False)
class Date(Value):
    """A date, which may be partial, or relative to the day on which the text was written.

    Attributes:
        year: The Gregorian year. The year of an era is converted, and one without its century or era is None.
        month: 1 to 12.
        day: The day of the month.
        weekday: 1 for Monday to 7 for Sunday.
        quarter: 1 to 4.
        decade: The first year of a decade, such as 1990.
        century: Its ordinal number, such as 21.
        part: "early", "middle", "late", "first_half", "second_half", "weekend" or "fiscal_year".
        offset: For a relative date, the number of `offset_unit`s from now. The other fields apply within that unit.
        offset_unit: "day", "week", "month", "quarter" or "year".
    """

    year: int | None = None
    month: int | None = None
    day: int | None = None
    weekday: int | None = None
    quarter: int | None = None
    decade: int | None = None
    century: int | None = None
    part: str | None = None
    offset: int | None = None
    offset_unit: str | None = None


@dataclass(frozen=True, slots=True, repr=False)
class Time(Value):
    """A time of day.

    Attributes:
        hour: On the 24-hour clock if there is a `period`, and otherwise as written. From 24 on, it is in the next day.
        minute: 0 to 59.
        second: 0 to 59.
        period: "early_morning", "morning", "noon", "afternoon", "evening" or "night".
        day_offset: The number of days from today, for a word such as 今晚.
    """

    hour: int | None = None
    minute: int | None = None
    second: int | None = None
    period: str | None = None
    day_offset: int | None = None


@dataclass(frozen=True, slots=True, repr=False)
class Duration(Value):
    """A length of time.

    Attributes:
        amount: The number of `unit`s. Several units are converted to the smallest.
        unit: "millisecond", "second", "minute", "hour", "day", "week", "month", "quarter", "year" or "century".
        is_approximate: Whether the text has a word such as 多 or 約.
    """

    amount: Decimal
    unit: str
    is_approximate: bool = False


@dataclass(frozen=True, slots=True, repr=False)
class Money(Value):
    """An amount of money.

    Attributes:
        amount: In the currency's main unit.
        currency: Its ISO 4217 code, or None if several currencies are called so, as 元 is in traditional script.
        is_approximate: Whether the text has a word such as 多 or 約.
    """

    amount: Decimal
    currency: str | None
    is_approximate: bool = False


@dataclass(frozen=True, slots=True, repr=False)
class Percent(Value):
    """A percentage.

    Attributes:
        amount: In percent: 30 for 3割. For a discount such as 八折, it is the share that is paid.
        is_approximate: Whether the text has a word such as 多 or 約.
    """

    amount: Decimal
    is_approximate: bool = False


@dataclass(frozen=True, slots=True, repr=False)
class Quantity(Value):
    """A measurement or a count.

    Attributes:
        amount: The number of `unit`s.
        unit: A symbol such as "kg" or "°C", or else the unit or counter as written, such as 斤 or 個.
        is_approximate: Whether the text has a word such as 多 or 約.
    """

    amount: Decimal
    unit: str
    is_approximate: bool = False


@dataclass(frozen=True, slots=True, repr=False)
class Range(Value):
    """Two values that share their unit, as in 3-5万元 and 两三天.

    Attributes:
        start: The first value.
        end: The second value, of the same class.
    """

    start: Value
    end: Value
