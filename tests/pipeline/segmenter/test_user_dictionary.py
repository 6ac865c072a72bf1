import pytest
from hypothesis import given
from hypothesis import strategies as st

import kugiri
from kugiri import FormatError

UNUSUAL_WORDS = ["Blue Fern咖啡", "C++/CLI", "[偷笑]", "𠮷村商店", "😂😂"]


def load_with_words(*words):
    nlp = kugiri.load("zh")
    nlp.add_words(words)
    return nlp


@pytest.mark.parametrize("word", UNUSUAL_WORDS)
def test_a_user_word_is_one_token_wherever_it_occurs(word, tmp_path):
    (tmp_path / "words.txt").write_text("\n".join(UNUSUAL_WORDS), encoding="utf-8")
    from_file = kugiri.load("zh")
    from_file.load_words(tmp_path / "words.txt")
    for nlp in (from_file, load_with_words(word)):
        text = f"{word}我喜欢{word}和 {word}"
        assert nlp.cut(text).count(word) == nlp(text).words.count(word) == 3


@given(words=st.lists(st.text("甲乙丙", min_size=1, max_size=4), max_size=6), text=st.text("甲乙丙", max_size=20))
def test_matching_is_leftmost_longest(small_segmenter, words, text):
    nlp = kugiri.Analyzer(small_segmenter.file)
    for word in words:
        nlp.add_word(word)
        nlp.cut(text)
    spans = nlp(text).offsets
    start = 0
    while start < len(text):
        length = max((len(word) for word in words if text.startswith(word, start)), default=0)
        assert not length or (start, start + length) in spans
        start += length or 1


def test_a_user_word_does_not_split_a_latin_word_a_number_or_a_grapheme(zh):
    nlp = load_with_words("AI", "PODS", "14", "3", "508", "か", "👩")
    for text in ("我用AIRPODS", "约3.14和2014和4,508", "か\u3099っこう", "👩🏽‍🚀"):
        assert nlp.cut(text) == zh.cut(text)
    assert nlp.cut("AI手机AI2") == ["AI", "手机", "AI", "2"]


def test_a_user_word_matches_any_width_and_composition():
    nlp = load_with_words("ABC公司", "葛飾区役所", "ガス屋さん", "Café店员")
    for word in ("ＡＢＣ公司", "葛\U000e0100飾区役所", "ｶﾞｽ屋さん", "カ\u3099ス屋さん", "Cafe\u0301店员"):
        assert nlp.cut(f"在{word}") == ["在", word]


def test_a_space_in_a_user_word_must_be_in_the_text():
    assert load_with_words("图书 馆长").cut("图书馆长大了")[0] != "图书馆长"
    assert load_with_words("图书馆长").cut("图书 馆长") == ["图书", "馆长"]


def test_a_low_count_never_splits_a_word(tmp_path):
    (tmp_path / "words.txt").write_text("天气 1 n\n今天 0\n", encoding="utf-8")
    nlp = kugiri.load("zh")
    nlp.load_words(tmp_path / "words.txt")
    assert [(token.text, token.tag) for token in nlp("今天天气")] == [("今天", "NN"), ("天气", "n")]


def test_words_added_between_calls_all_match_and_affect_only_their_analyzer(zh):
    nlp = kugiri.load("zh")
    words = [f"甲{chr(0x4E00 + index)}的了" for index in range(3000)]
    for start in range(0, 3000, 7):
        nlp.add_words(words[start : start + 7])
        nlp.cut("")
    assert nlp.cut("".join(words)) == words
    assert set(nlp.user_words) == set(words)
    assert not zh.user_words


@pytest.mark.parametrize("word", ["", " ", "a\nb", "长" * 257])
def test_no_word_is_added_if_one_is_invalid(word):
    nlp = kugiri.load("zh")
    with pytest.raises(FormatError):
        nlp.add_words(["好词", word])
    assert not nlp.user_words
