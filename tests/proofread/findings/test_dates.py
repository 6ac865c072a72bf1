from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kugiri.proofread.findings.dates import DateChecker


@pytest.mark.parametrize(
    ("language", "text", "kinds"),
    [
        ("ja", "2023年2月29日、4月31日、13月1日、令和5年2月29日、2023-02-30", ["date"] * 5),
        ("ja", "2024年2月29日、2月29日、天保3年2月30日、旧暦2月30日、1月40日間、版1.2024-13-45", []),
        ("ja", "平成4年（1993年）、1988年（平成元年）、慶長五年（1601年）、昭和60年(1984)", ["era"] * 4),
        ("ja", "平成元年（1989年）、2019年（令和元年）、元禄15年（1703年）12月14日、天平勝宝4年（752年）", []),
        ("ja", "令和6年4月1日（火）、2024/4/1(火)、2024年（令和6年）4月1日 火曜日", ["weekday"] * 3),
        ("ja", "1600年10月21日（月）、4月1日（火）、2024年4月1日（月・祝）、2024年4月1日（日本時間）", []),
        ("zh", "民國113年4月1日（二）、二〇二四年四月一日，周日、乾隆三年（1740年）", ["weekday", "weekday", "era"]),
        ("ja", "2024（令和6）年4月1日（火）、令和6（2024）年4月1日㈫、2024.4.1　（火）", ["weekday"] * 3),
        ("ja", "2024年4月1日、金曜ロードショー、2024年4月1日の日曜劇場、版2024.13.1", []),
        ("ja", "平成4年度（1993年度）、元弘3年（1334年）", ["era"] * 2),
        ("zh", "2024年4月1日，周天宇出席。2024年2月30日，闰年。", ["date"]),
        ("zh", "农历二月三十日、2024年3月31日星期天、康熙元年（1662年）、1月35号线", []),
    ],
)
def test_date_errors_are_detected(language, text, kinds):
    assert [finding.kind for finding in DateChecker(language).find_errors(text)] == kinds


@given(st.integers(0, 50_000), st.integers(0, 6))
def test_weekday_is_reported_if_and_only_if_it_is_incorrect(days, weekday):
    day = date(1900, 1, 1) + timedelta(days)
    findings = list(
        DateChecker("ja").find_errors(f"{day.year}年{day.month}月{day.day}日（{'月火水木金土日'[weekday]}）")
    )
    assert bool(findings) == (weekday != day.weekday())
