from decimal import Decimal
from random import Random

import pytest

from kugiri.text.numerals import parse_number


def spell_in_han_numerals(number):
    """The Japanese spelling, which has no zeros."""
    parts = []
    for power, myriad in ((12, "兆"), (8, "億"), (4, "万"), (0, "")):
        group = number // 10**power % 10_000
        for digit, multiplier in zip(f"{group:04}", ("千", "百", "十", ""), strict=True):
            if digit != "0":
                parts.append(("" if digit == "1" and multiplier else "〇一二三四五六七八九"[int(digit)]) + multiplier)
        parts.append(myriad if group else "")
    return "".join(parts)


def test_spelled_integers_are_parsed_back():
    rng = Random(0)
    for _ in range(500):
        number = rng.randrange(1, 10 ** rng.randint(1, 16))
        assert parse_number(spell_in_han_numerals(number)) == number


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("二〇二四", "2024"),
        ("一万零五十", "10050"),
        ("三万五千亿", "3500000000000"),
        ("三点五亿", "350000000"),
        ("0.1万", "1000"),
        ("1億2,000万", "120000000"),
        ("3千5百", "3500"),
        ("１２", "12"),
        ("1.50", "1.50"),
    ],
)
def test_mixed_notations_are_exact(text, expected):
    assert str(parse_number(text)) == expected


@pytest.mark.parametrize(
    ("text", "chinese", "japanese"), [("二百五", 250, 205), ("3万5", 35_000, 30_005), ("二十五", 25, 25)]
)
def test_last_digit_is_abbreviated_only_on_request(text, chinese, japanese):
    assert parse_number(text, allow_abbreviation=True) == Decimal(chinese)
    assert parse_number(text) == Decimal(japanese)
