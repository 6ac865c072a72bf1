"""One grammar of dates, times, money, percentages and quantities in Chinese and Japanese."""

from kugiri.text.values.records import Date, Duration, Money, Percent, Quantity, Range, Time, Value

__all__ = ["Date", "Duration", "Money", "Percent", "Quantity", "Range", "Time", "Value"]
