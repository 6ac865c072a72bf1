import math

import pytest
from support.reference_lm import train_silently

from kugiri import KugiriError, lm

ARPA = """\\data\\
ngram 1=5
ngram 2=3
ngram 3=1

\\1-grams:
-2\t<unk>
-99\t<s>\t-0.5
-1\t</s>
-0.5\t甲\t-0.25
-0.75\t乙\t-0.125

\\2-grams:
-0.25\t<s> 甲\t-1
-0.5\t甲 乙\t-2
-0.125\t乙 </s>

\\3-grams:
-0.0625\t<s> 甲 乙

\\end\\
"""


@pytest.fixture
def load_arpa(tmp_path):
    def load_text(text, encoding="utf-8"):
        (tmp_path / "model.arpa").write_bytes(text.encode(encoding))
        return lm.load(tmp_path / "model.arpa")

    return load_text


def test_scores_match_manual_backoff_computation(load_arpa):
    model = load_arpa(ARPA)
    assert model.word_scores("甲 乙") == [
        ("甲", -0.25, 2, False),
        ("乙", -0.0625, 3, False),
        ("</s>", -2.125, 2, False),
    ]
    assert model.score("乙 丙") == (-0.5 - 0.75) + (-0.125 - 2) + -1
    assert model.score("甲 乙", bos=False, eos=False) == -1
    assert model.score("") == -1.5
    assert model.next_words("甲", 1) == [("乙", pytest.approx(10**-0.0625))]
    result = model.evaluate(["甲 乙", "乙 丙"])
    assert (result.sentences, result.words, result.unknown_words) == (2, 4, 1)
    assert (result.perplexity, result.known_perplexity) == pytest.approx((10 ** (6.8125 / 6), 10 ** (4.6875 / 5)))
    assert result.bits_per_sentence == pytest.approx(6.8125 * math.log2(10) / 2)


@pytest.mark.parametrize(
    "text",
    [
        "made by a tool\n\n" + ARPA.replace("\t", "   ").replace("=", " = ").replace("\n", " \r\n"),
        ARPA.replace("\n\n", "\n"),
        ARPA.replace("<s> 甲 乙", "<s> 甲 乙\t-0.3"),
        ARPA.replace("3=1", "3=1\nngram 4=0").replace("\\end", "\\4-grams:\n\\end"),
        ARPA.replace("3=1", "3=1\nngram 4=0"),
        ARPA.replace("1=5", "1=4").replace("-2\t<unk>\n", ""),
    ],
)
def test_arpa_with_irregular_layout_loads(load_arpa, text):
    assert load_arpa(text).score("甲 乙") == load_arpa(text, "utf-16").score("甲 乙") == -2.4375


def test_arpa_accepts_uppercase_unk_and_records_unit(load_arpa, tmp_path):
    assert load_arpa(ARPA.replace("<unk>", "<UNK>")).score("丙") == load_arpa(ARPA).score("丙")
    model = train_silently(["图书馆"], output=tmp_path / "chars.arpa", unit="character")
    assert lm.load(tmp_path / "chars.arpa").score("图书") == model.score("图书")


def test_arpa_distinguishes_uppercase_unk_from_unk(tmp_path):
    sentences = ["<UNK> 甲", "<UNK> <UNK>/名詞 <unk>/名詞"]
    model = train_silently(sentences, output=tmp_path / "a.arpa")
    loaded = lm.load(tmp_path / "a.arpa")
    assert loaded.words == model.words
    assert loaded.score_many(sentences) == pytest.approx(model.score_many(sentences))


def test_ngram_without_listed_context_is_scored_and_saved(load_arpa, tmp_path):
    model = load_arpa(ARPA.replace("2=3", "2=2").replace("-0.25\t<s> 甲\t-1\n", ""))
    assert [score.log10 for score in model.word_scores("甲 乙", eos=False)] == [-1, -0.0625]
    model.save(tmp_path / "reloaded.arpa")
    assert lm.load(tmp_path / "reloaded.arpa").score("甲 乙") == model.score("甲 乙")
    assert lm.mix([model, model], weights=[1, 1]).model.word_scores("甲 乙")[1].log10 == pytest.approx(-0.0625)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-0.5\t甲 乙", "x\t甲 乙", "line 15: .* not a number"),
        ("-0.5\t甲 乙", "nan\t甲 乙", "line 15: a probability"),
        ("\t甲 乙\t", "\t甲 丙\t", "line 15: the word '丙'"),
        ("乙 </s>", "甲 乙", "line 16: this 2-gram is listed twice"),
        ("<s> 甲 乙", "<s>", "line 19: a 3-gram is"),
        ("2=3", "2=4", "line 18: there are 3 2-grams, but the header declares 4"),
        ("\\end\\", "", "truncated"),
        ("\\data\\", "", "neither"),
    ],
)
def test_malformed_arpa_error_names_line(load_arpa, old, new, message):
    with pytest.raises(KugiriError, match=message):
        load_arpa(ARPA.replace(old, new))
