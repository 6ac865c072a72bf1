import pytest

from kugiri import Doc
from kugiri.pipeline.readings.japanese_rules import apply_counter_rules, read_kana_or_number


@pytest.mark.parametrize(
    ("word", "reading"),
    [
        ("0", "ゼロ"),
        ("11", "ジュウイチ"),
        ("368", "サンビャクロクジュウハチ"),
        ("3,600", "サンゼンロッピャク"),
        ("10000", "イチマン"),
        ("100020003", "イチオクニマンサン"),
        ("1000000000000", "イッチョウ"),
        ("0.5", "レイテンゴ"),
        ("10.25", "ジュッテンニゴ"),
        ("007", "ゼロゼロナナ"),
        ("9" * 5000, "キュウ" * 5000),
        ("がっこう", "ガッコウ"),
        ("1,23", None),
    ],
    ids=lambda value: str(value)[:12],
)
def test_numbers_and_kana_are_read_by_rule(word, reading):
    assert read_kana_or_number(word) == reading


@pytest.mark.parametrize(
    ("words", "readings"),
    [
        ("1 本", "イッ ポン"),
        ("三 本", "サン ボン"),
        ("４ 本", "ヨン ホン"),
        ("4 分", "ヨン プン"),
        ("6 歳", "ロク サイ"),
        ("8 歳", "ハッ サイ"),
        ("100 回", "ヒャッ カイ"),
        ("何 匹", "ナン ビキ"),
        ("2 人", "フタ リ"),
        ("4 人", "ヨ ニン"),
        ("9 時", "ク ジ"),
        ("7 月 1 日", "シチ ガツ ツイ タチ"),
        ("1 日", "イチ ニチ"),
        ("3 日間", "ミッ カカン"),
        ("24 日", "ニジュウヨッ カ"),
        ("二十 二 日", "二十 ニ ニチ"),
        ("3 分 の 1", "3 ブン の 1"),
        ("十 一人", "十 イチニン"),
        ("3 千 円", "サン ゼン エン"),
        ("8 百 本", "ハッ ピャッ ポン"),
        ("1 ヶ月 1 日", "イッ カゲツ イチ ニチ"),
        ("3,000 本", "サンゼン ボン"),
        ("2.5 本", "ニテンゴ ホン"),
        ("二人 の", "フタリ の"),
        ("5本", "ゴホン"),
        ("十分", "十分"),
        ("統一 本", "統一 本"),
    ],
)
def test_a_number_is_read_with_its_counter(words, readings):
    actual = words.split()
    apply_counter_rules(Doc.from_words(actual), actual)
    assert actual == readings.split()
