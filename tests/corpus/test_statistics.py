import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.synthetic_corpus import generate_corpus

import kugiri
from kugiri import Doc, KugiriError, corpus

sentences = st.lists(
    st.lists(st.text("甲乙丙𠮷", min_size=1, max_size=7), min_size=1, max_size=6), min_size=1, max_size=9
)


def list_positions(word):
    return ["S"] if len(word) == 1 else [*["B", "B2", "B3", *"M" * 9][: len(word) - 1], "E"]


@given(rows=sentences)
def test_statistics_equal_plain_counting(rows):
    statistics = json.loads(json.dumps(corpus.stats(map(Doc.from_words, rows)), allow_nan=False))
    words = [word for row in rows for word in row]
    assert (statistics["words"], statistics["vocabulary"], statistics["sentences"]) == (
        len(words),
        len(set(words)),
        len(rows),
    )
    assert statistics["weighted_length"] == pytest.approx(
        [sum(len(word) for word in words if len(word) >= k) / len(words) for k in range(1, 7)]
    )
    assert all(size == len(set(words[:seen])) for seen, size in statistics["vocabulary_growth"])
    bigrams = Counter(pair for row in rows for pair in zip(["<s>", *row], [*row, "</s>"], strict=True))
    assert statistics["ngrams"][1]["distinct"] == len(bigrams)
    assert statistics["ngrams"][1]["seen"][0] == pytest.approx(list(bigrams.values()).count(1) / len(bigrams))
    for row in statistics["positions"]["table"]:
        counts = Counter(
            position
            for word in words
            for char, position in zip(word, list_positions(word), strict=True)
            if char == row["character"]
        )
        assert row["shares"] == pytest.approx(
            {position: counts[position] / counts.total() for position in row["shares"]}, abs=1e-4
        )
        assert row["bound_to"] == next((position for position in counts if 2 * counts[position] > counts.total()), None)
        assert all(words.count(word) == count for pairs in row["examples"].values() for word, count in pairs)


def test_tags_leaks_and_unknown_words_have_their_lines(tmp_path):
    (tmp_path / "train").write_bytes("他/r 在/p 家/n 。/w 他/r 在/v ！/w\r\n\r\n有/v １/m 个/q\r\n".encode("gbk"))
    (tmp_path / "test").write_text("她/r 在/v\n有/v 1/m 个/q\n", "utf-8")
    statistics = corpus.stats(tmp_path / "train", test=tmp_path / "test", input_format="slash")
    assert (statistics["documents"], statistics["sentences"], statistics["suggested_tag_set"]) == (2, 3, 2)
    assert statistics["tags"]["examples"] == [{"word": "在", "tags": {"p": 1, "v": 1}}]
    assert statistics["test"]["unknown_word_rate"] == 2 / 5
    assert [(leak["test"]["line"], leak["corpus"]["line"]) for leak in statistics["test"]["leaks"]] == [(2, 3)]


def test_more_text_lowers_perplexity():
    curve = corpus.stats([Doc.from_words(sorted(doc.words)) for doc in generate_corpus(3000)])["learning_curve"]
    assert len(curve) == 6
    assert [point["perplexity"] for point in curve] == sorted((point["perplexity"] for point in curve), reverse=True)


def test_raw_text_needs_a_model_and_an_empty_corpus_is_named(tmp_path):
    (tmp_path / "raw").write_text("科学家 Li 在图书馆研究生命的 RNA 起源和宇宙的历史以及未来。\n" * 3, "utf-8")
    assert corpus.stats(tmp_path / "raw", model="zh")["repeated_sentences"] == 2
    with pytest.raises(KugiriError, match="see -m"):
        corpus.stats(tmp_path / "raw")
    with pytest.raises(KugiriError, match="holds no words"):
        kugiri.corpus.stats([])
