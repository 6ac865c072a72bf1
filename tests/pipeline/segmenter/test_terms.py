import pytest

import kugiri

TERMS = """
    COVID-19 Wi-Fi GPT-4o SARS-CoV-2 F-16 e-mail i7-13700K C++ g++ C# F# Node.js file.txt data.tar.gz ASP.NET x86_64 R&D
    H5N1 MP3 A4 5G 3D v2.1.0 Python3.11 RMB1,000 192.168.0.1 2026-03-18 2026/3/18 18/3/2026 9:05 12:21 12:21:05.5
    ＧＰＴ－４ｏ Ｃ＋＋ １２：２１
""".split()


@pytest.mark.parametrize(("language", "template"), [("zh", "他提到{}的时候笑了。"), ("ja", "姉は{}について話した。")])
def test_a_term_is_one_token(request, language, template):
    nlp = request.getfixturevalue(language)
    assert [term for term in TERMS if term not in nlp.cut(template.format(term)) or nlp.cut(term) != [term]] == []


@pytest.mark.parametrize("language", ["zh", "ja"])
@pytest.mark.parametrize(
    "expected",
    ["3 - 5", "1.5 - 2", "Q1 - Q3", "9:00 - 17:00", "3 + 4 = 7", "a + b", "end . Next", "PM 3:30", "C++ / C#"],
)
def test_ranges_arithmetic_and_sentence_ends_are_split(request, language, expected):
    assert request.getfixturevalue(language).cut(expected.replace(" ", "")) == expected.split()


@pytest.mark.parametrize(
    "text",
    ["2L", "200g", "SSD512GB", "DVD2枚", "x2", "1/2", "A-Z", "n-1", "No.1", "1:100", "45:30", "2026/13/40", "C ++"],
)
def test_the_model_decides_what_is_not_a_term(ja, text):
    assert "term" not in {gap.reason for gap in ja.explain(text)}


def test_a_user_word_inside_a_term_releases_the_connector():
    nlp = kugiri.load("ja")
    nlp.add_word("GPT")
    assert nlp.cut("GPT-4を使う") == ["GPT", "-", "4", "を", "使う"]


def test_english_keeps_the_tokens_of_its_treebank(en):
    assert en.cut("a well-known fact") == ["a", "well", "-", "known", "fact"]


def test_english_splits_off_a_final_period_but_not_that_of_an_abbreviation(en):
    assert en.cut("Dr. Lee fed the geese. Then he hid.") == "Dr. Lee fed the geese . Then he hid .".split()
