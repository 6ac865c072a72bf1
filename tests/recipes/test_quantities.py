import pytest

from kugiri.recipes import amount_of


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("大さじ1と1/2", (1.5, None, "大さじ")),
        ("小さじ１／２", (0.5, None, "小さじ")),
        ("400cc", (400, None, "cc")),
        ("2〜3個", (2, 3, "個")),
        ("1個半", (1.5, None, "個")),
        ("4分の1本", (0.25, None, "本")),
        ("半分", (0.5, None, None)),
        ("1½ cups", (1.5, None, "cups")),
        ("1 1/2 heaped tbsp", (1.5, None, "tbsp")),
        ("1,000 ml", (1000, None, "ml")),
        ("两三勺", (2, 3, "勺")),
        ("二两", (2, None, "两")),
        ("二百五十克", (250, None, "克")),
        ("少々", None),
        ("一点", None),
        ("a little", None),
    ],
)
def test_quantity_is_parsed(text, amount):
    assert amount_of(text) == (None if amount is None else (*amount, None))


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("半小时", (0.5, None, "小时", 1800)),
        ("一个半小时", (1.5, None, "小时", 5400)),
        ("10-15 min", (10, 15, "min", 600)),
        ("10分〜15分ほど", (10, 15, "分", 600)),
        ("1時間半", (1.5, None, "時間", 5400)),
        ("1 hour 30 minutes", (1.5, None, "hour", 5400)),
        ("half an hour", (0.5, None, "hour", 1800)),
        ("30 seconds to 1 minute", (30, None, "seconds", 30)),
        ("十五分钟左右", (15, None, "分钟", 900)),
        ("a few minutes", None),
    ],
)
def test_duration_is_parsed(text, amount):
    assert amount_of(text, duration=True) == amount


@pytest.mark.parametrize(
    ("text", "values"),
    [("forty-five minutes", (45, None)), ("一百五", (150, None)), ("1〜1時間半", (1, 1.5)), ("2 x 400g", (800, None))],
)
def test_compound_numbers_are_parsed(text, values):
    assert amount_of(text, duration=True)[:2] == values


@pytest.mark.parametrize("repeated_text", ["1x", "1分", "の"])
def test_long_amount_gives_its_first_number(repeated_text):
    assert amount_of("1分 " + repeated_text * 100_000 + "あ", True).value == 1
