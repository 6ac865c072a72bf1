import pytest

import kugiri
from kugiri import KugiriError


def format_allowed_boundaries(nlp, text):
    """Return `text` with "|" at each gap where the patterns allow a boundary."""
    joined_offsets = {gap.offset for gap in nlp.explain(text) if not gap.cut and gap.reason != "model"}
    result = text[0]
    for offset in range(1, len(text)):
        result += text[offset] if offset in joined_offsets else f"|{text[offset]}"
    return result


@pytest.mark.parametrize(
    "expected",
    [
        "收|4,508|万",
        "1,234,567.89|元",
        "长|7.25|%|.",
        "１，０００|円|と|３．５",
        "192.168.0.1",
        "98|，|100|分",
        "1|,|2|,|3",
        "2019|,|200|人",
        "1|,|2345",
        "7| |2.5",
        "见|https://example.org/a?b=1&c=2|或|给|li@example.org|。",
        "(|http://a.cn/x_(y)|)|.",
        "见|HTTP://A.CN|，|好|？",
        "www.example.co.jp/a|,| |好",
        "ｈｔｔｐ：／／ａ．ｊｐ|だ",
        "http|:|/|/|中",
        "a.b+c@x-y.example.com|.",
        "mmHg|和|do|n|'|t",
        "@|ab|和|a|@|b",
    ],
)
def test_built_in_patterns_forbid_boundaries_inside_a_match(zh, expected):
    assert format_allowed_boundaries(zh, expected.replace("|", "")) == expected


def test_urls_and_email_addresses_are_tokens(zh, ja):
    for nlp in (zh, ja):
        words = nlp.cut("详见https://example.org/a?b=1&c=2或写信给li@example.org。")
        assert {"https://example.org/a?b=1&c=2", "li@example.org"} <= set(words)


def test_numbers_are_neither_split_nor_merged(zh):
    assert {"7", "2.5"} <= set(zh.cut("买了型号7 2.5米的线"))
    assert "，" in zh.cut("排名10，2005年")
    first, second = (word for word in zh.cut("营收4,508万元，增长7.25%") if word[0].isdigit())
    assert (first[:5], second[:4]) == ("4,508", "7.25")


@pytest.mark.parametrize("words", ["約 3.5 倍 に なる", "計 4,508 円 です", "最大 12.75 キロ", "全 1,200 巻"])
def test_a_model_trained_on_split_numbers_segments_their_neighbors_correctly(ja, words):
    assert ja.cut(words.replace(" ", "")) == words.split()


def test_built_in_patterns_can_be_disabled():
    assert {gap.reason for gap in kugiri.load("ja", patterns=False).explain("約3.5倍")} == {"model"}


def test_earlier_patterns_whitespace_and_user_words_override_a_user_pattern():
    nlp = kugiri.load("zh")
    for pattern in (r"#[^#]+#", r"[A-Z]{2}-\d+号", r"^话.", r"x*"):
        nlp.add_pattern(pattern)
    assert nlp.cut("看#今天的AB-1号#和CD-23号\n话他") == ["看", "#今天的AB-1号#", "和", "CD-23号", "话他"]
    assert nlp.cut("#今天😀好™#") == ["#今天😀好™#"]
    assert nlp.cut("#今天 的话#") == ["#今天", "的话#"]
    nlp.add_word("天的")
    assert nlp.cut("#今天的话#") == ["#今", "天的", "话#"]
    with pytest.raises(KugiriError, match="not a regular expression"):
        nlp.add_pattern("(")
