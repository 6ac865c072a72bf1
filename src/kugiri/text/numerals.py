"""Parsing of numbers written in decimal digits, in Han numerals, or in both."""

import re
from decimal import Decimal

HAN_DIGITS = {
    "〇": 0, "零": 0, "一": 1, "二": 2, "两": 2, "兩": 2, "三": 3,
    "四": 4, "五": 5, "六": 6, "七": 7, "八": 8, "九": 9,
}  # fmt: skip
HAN_MULTIPLIERS = {"十": 10, "廿": 20, "百": 100, "千": 1000}
MYRIADS = {"万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8, "兆": 10**12}
HAN_NUMERAL = f"[{''.join(HAN_DIGITS)}{''.join(HAN_MULTIPLIERS)}]"
NUMERAL = re.compile(rf"\d{{1,18}}|{HAN_NUMERAL}{{1,18}}")

_MULTIPLIERS = HAN_MULTIPLIERS | MYRIADS
_TO_DECIMAL_DIGITS = str.maketrans({digit: str(value) for digit, value in HAN_DIGITS.items()} | {"点": ".", ",": None})
_TERM = re.compile(r"([\d.]*)(\D|$)")
# The last digit counts tenths of the multiplier before it, as in 一百五 and 3万5.
_ABBREVIATED_NUMBER = re.compile("(.+([百千万萬亿億]))([1-9])")


def parse_number(number: str, *, allow_abbreviation: bool = False) -> Decimal:
    """Return the exact value of a number such as 1,980, 二〇二四, 三点五亿 or 1億2000万.

    Args:
        number: Digits, Han numerals, commas and a decimal point (. or 点) for each term.
        allow_abbreviation: Whether 一百五 is 150, as in Chinese, and not 105, as in Japanese.
    """
    number = number.translate(_TO_DECIMAL_DIGITS)
    if allow_abbreviation and (match := _ABBREVIATED_NUMBER.fullmatch(number)):
        return parse_number(match[1]) + int(match[3]) * _MULTIPLIERS[match[2]] // 10
    total = group = Decimal(0)  # `group` is the sum of the terms since the last myriad
    largest_myriad = 0
    for digits, multiplier in _TERM.findall(number):
        if multiplier in HAN_MULTIPLIERS:
            group += (Decimal(digits or 0) or 1) * HAN_MULTIPLIERS[multiplier]
            continue
        group += Decimal(digits or 0)
        if multiplier:
            myriad = MYRIADS[multiplier]
            # A larger myriad multiplies all that precedes it, as in 三万亿.
            total = ((total + group) or Decimal(1)) * myriad if myriad > largest_myriad else total + group * myriad
            largest_myriad = max(largest_myriad, myriad)
            group = Decimal(0)
    total += group
    # 3.5万 is 35000, and not 35000.0.
    return Decimal(int(total)) if largest_myriad and total == int(total) else total


def parse_numeral(numeral: str) -> int:
    """Return the value of an integer, such as 二〇二四, 二千二十四 or 2024."""
    return int(numeral if numeral.isdecimal() else parse_number(numeral))
