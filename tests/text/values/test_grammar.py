import json
from decimal import Decimal
from random import Random

import pytest

from kugiri import Doc
from kugiri.pipeline.ner.value_finder import find_entities
from kugiri.text.constants import VALUE_LABELS
from kugiri.text.values import Date, Duration, Money, Percent, Quantity, Range, Time
from kugiri.text.values.grammar import parse_value

CHINESE_VALUES = [
    ("2026年3月18日", "DATE", Date(2026, 3, 18)),
    ("2026 年 3 月 18 日", "DATE", Date(2026, 3, 18)),
    ("２０２６／０３／１８", "DATE", Date(2026, 3, 18)),
    ("二〇二四年十月一日", "DATE", Date(2024, 10, 1)),
    ("民國112年5月", "DATE", Date(2023, 5)),
    ("康熙元年", "DATE", Date(1662)),
    ("98年3月", "DATE", Date(month=3)),
    ("3月18日（周三）", "DATE", Date(month=3, day=18, weekday=3)),
    ("去年年底", "DATE", Date(part="late", offset=-1, offset_unit="year")),
    ("下个月5号", "DATE", Date(day=5, offset=1, offset_unit="month")),
    ("下個禮拜四", "DATE", Date(weekday=4, offset=1, offset_unit="week")),
    ("上周末", "DATE", Date(part="weekend", offset=-1, offset_unit="week")),
    ("大前天", "DATE", Date(offset=-3, offset_unit="day")),
    ("两年前", "DATE", Date(offset=-2, offset_unit="year")),
    ("2025年第三季度", "DATE", Date(2025, quarter=3)),
    ("20世纪80年代", "DATE", Date(decade=1980, century=20)),
    ("五十年", "DATE", Duration(50, "year")),
    ("一个半月", "DATE", Duration(Decimal("1.5"), "month")),
    ("30日内", "DATE", Duration(30, "day")),
    ("十五六天", "DATE", Range(Duration(15, "day"), Duration(16, "day"))),
    ("1-3月", "DATE", Range(Date(month=1), Date(month=3))),
    ("2月30日", "DATE", None),
    ("农历八月十五", "DATE", None),
    ("三点半", "TIME", Time(3, 30)),
    ("下午两点一刻", "TIME", Time(14, 15, period="afternoon")),
    ("八点零五", "TIME", Time(8, 5)),
    ("中午一点", "TIME", Time(13, period="noon")),
    ("凌晨12点", "TIME", Time(0, period="early_morning")),
    ("昨晚十二点", "TIME", Time(24, period="evening", day_offset=-1)),
    ("12:21:05", "TIME", Time(12, 21, 5)),
    ("12:05 AM", "TIME", Time(0, 5, period="morning")),
    ("两个半小时", "TIME", Duration(Decimal("2.5"), "hour")),
    ("1小时20分钟", "TIME", Duration(80, "minute")),
    ("3.5万元", "MONEY", Money(35_000, "CNY")),
    ("3，000元", "MONEY", Money(3000, "CNY")),
    ("¥1,980", "MONEY", Money(1980, "CNY")),
    ("三十五块五", "MONEY", Money(Decimal("35.5"), "CNY")),
    ("十块零五分", "MONEY", Money(Decimal("10.05"), "CNY")),
    ("五毛钱", "MONEY", Money(Decimal("0.5"), "CNY")),
    ("壹万贰仟元叁角肆分", "MONEY", Money(Decimal("12000.34"), "CNY")),
    ("一万五美元", "MONEY", Money(15_000, "USD")),
    ("20多亿港元", "MONEY", Money(2_000_000_000, "HKD", is_approximate=True)),
    ("-230万元", "MONEY", Money(-2_300_000, "CNY")),
    ("3-5万元", "MONEY", Range(Money(30_000, "CNY"), Money(50_000, "CNY"))),
    ("5000-1万元", "MONEY", Range(Money(5000, "CNY"), Money(10_000, "CNY"))),
    ("数十亿元", "MONEY", None),
    ("百分之十五点五", "PERCENT", Percent(Decimal("15.5"))),
    ("千分之三", "PERCENT", Percent(Decimal("0.3"))),
    ("77·56％", "PERCENT", Percent(Decimal("77.56"))),
    ("八五折", "PERCENT", Percent(85)),
    ("三成半", "PERCENT", Percent(35)),
    ("2.5公斤", "QUANTITY", Quantity(Decimal("2.5"), "kg")),
    ("5千克", "QUANTITY", Quantity(5, "kg")),
    ("一万五千米", "QUANTITY", Quantity(15_000, "m")),
    ("两斤半", "QUANTITY", Quantity(Decimal("2.5"), "斤")),
    ("一米七五", "QUANTITY", Quantity(Decimal("1.75"), "m")),
    ("零下5℃", "QUANTITY", Quantity(-5, "°C")),
]
JAPANESE_VALUES = [
    ("令和8年4月1日", "DATE", Date(2026, 4, 1)),
    ("平成元年", "DATE", Date(1989)),
    ("1995年(平成7年)1月", "DATE", Date(1995, 1)),
    ("2025年度", "DATE", Date(2025, part="fiscal_year")),
    ("4月1日(水)", "DATE", Date(month=4, day=1, weekday=3)),
    ("来週の水曜日", "DATE", Date(weekday=3, offset=1, offset_unit="week")),
    ("3日前", "DATE", Date(offset=-3, offset_unit="day")),
    ("3/18", "DATE", Date(month=3, day=18)),
    ("6か月", "DATE", Duration(6, "month")),
    ("前年", "DATE", None),
    ("午後3時半", "TIME", Time(15, 30, period="afternoon")),
    ("25時", "TIME", Time(25)),
    ("30分", "TIME", Duration(30, "minute")),
    ("1時間30分", "TIME", Duration(90, "minute")),
    ("1億2000万円", "MONEY", Money(120_000_000, "JPY")),
    ("二千五円", "MONEY", Money(2005, "JPY")),
    ("￥1,980", "MONEY", Money(1980, "JPY")),
    ("約30億ﾄﾞﾙ", "MONEY", Money(3_000_000_000, "USD", is_approximate=True)),
    ("3割2分", "PERCENT", Percent(32)),
    ("10〜20%", "PERCENT", Range(Percent(10), Percent(20))),
    ("二十歳", "QUANTITY", Quantity(20, "歳")),
    ("69チーム", "QUANTITY", Quantity(69, "チーム")),
    ("1,143百万円", "MONEY", Money(1_143_000_000, "JPY")),
    ("同月21日午前", "DATE", Date(day=21)),
    ("二十三", "QUANTITY", None),
    ("3対2", "QUANTITY", None),
]


@pytest.mark.parametrize(("text", "label", "expected"), CHINESE_VALUES)
def test_chinese_entity_is_found_and_parsed(text, label, expected):
    assert parse_value(text, label, "zh-Hans") == expected
    doc = Doc.from_words(list("".join(text.split())), text=text)
    assert find_entities(doc, "zh") == [(range(len(doc)), label)]


@pytest.mark.parametrize(("text", "label", "expected"), JAPANESE_VALUES)
def test_japanese_entity_is_parsed(text, label, expected):
    assert parse_value(text, label, "ja") == expected


def test_following_text_tells_a_number_of_days_from_a_day_of_the_month():
    assert parse_value("3日", "DATE", "ja", "かかる") == Duration(3, "day")
    assert parse_value("3日", "DATE", "ja", "です。") == Date(day=3)


def test_json_form_has_only_stated_fields_and_exact_amounts():
    assert parse_value("0.1-0.3万元", "MONEY", "zh-Hant").as_dict() == {
        "type": "range",
        "start": {"type": "money", "amount": "1000"},
        "end": {"type": "money", "amount": "3000"},
    }
    assert parse_value("今天", "DATE", "zh-Hans").as_dict() == {"type": "date", "offset": 0, "offset_unit": "day"}


def test_random_sequences_of_grammar_words_raise_no_error():
    words = [
        *"0129〇零一两三五十廿百千万亿兆几数多余半点.,-~到:/ 年月日号时分秒天周个元块毛角折成割%¥米前后第度初(水)",
        *"2026 12 30 分之 小时 下午 世纪 年代 季度 令和 民国 去年 上个月 星期 曜日 約".split(),
    ]
    rng = Random(0)
    value_count = 0
    for _ in range(3000):
        text = "".join(rng.choices(words, k=rng.randint(1, 6)))
        for label in VALUE_LABELS:
            value = parse_value(text, label, rng.choice(["ja", "zh-Hans"]))
            value_count += bool(value and json.dumps(value.as_dict()))
        doc = Doc.from_words(list(text.replace(" ", "")))
        indices = [index for entity in find_entities(doc, "zh") for index in entity.indices]
        assert indices == sorted(set(indices))
    assert value_count > 20


@pytest.mark.parametrize("unit", ["1", "一", "1万", "1,", "1-", "一十"])
def test_match_length_is_bounded(unit):
    doc = Doc.from_words([*unit * 1000, "元"])
    assert all(len(entity.indices) < 30 for entity in find_entities(doc, "zh"))
    assert parse_value(doc.text, "MONEY", "zh-Hans") is None
