"""The base `SentenceScorer` over a quantized table, as proofreading uses it."""

import pytest
from support.reference_lm import train_silently

from kugiri import Doc
from kugiri.lm.scorer import SentenceScorer
from kugiri.lm.storage.quantized_table import QuantizedNgramTable, quantize_ngrams


@pytest.fixture(scope="module")
def model():
    return train_silently(["他 在 图书馆", "她 去 银行"])


@pytest.fixture(scope="module")
def scorer(model):
    unigrams, buckets = quantize_ngrams(model.iter_ngram_entries())
    table = QuantizedNgramTable(len(unigrams), unigrams.ravel().data, buckets.data, model.order)
    return SentenceScorer(model.vocabulary, table)


@pytest.mark.parametrize("word", ["火星", "今天的天气非常好。"])
def test_single_unknown_word_is_scored_as_unk(model, scorer, word):
    expected = pytest.approx(model.score(["<unk>"]))
    assert scorer.score(word) == expected
    assert scorer.score_many([word]) == [expected]
    assert scorer.score(word, bos=False, eos=False) == pytest.approx(model.score(["<unk>"], bos=False, eos=False))


def test_every_sentence_type_is_scored(model, scorer, zh):
    words = ["他", "在", "图书馆"]
    expected = scorer.score(" ".join(words))
    assert scorer.score_many([words, tuple(words), Doc.from_words(words)]) == [expected] * 3
    assert scorer.score("".join(words), model=zh) == expected
    assert scorer.score([]) == scorer.score("") == pytest.approx(model.score([]))


def test_hierarchical_tags_are_not_taken_for_unsegmented_text():
    lines = ["名詞-固有名詞-地名-一般 助詞-格助詞 動詞-非自立可能-五段"] * 3
    assert "助詞-格助詞" in train_silently(lines)
