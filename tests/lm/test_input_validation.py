"""Validation of sentences and of output paths."""

import pytest
from support.reference_lm import train_silently

import kugiri
from kugiri import KugiriError, lm

TEXT = ["他在图书馆看书。", "她去银行。", "我爱你"]


@pytest.fixture(scope="module")
def nlp():
    return kugiri.load("zh")


@pytest.fixture(scope="module")
def model(nlp):
    return train_silently([*TEXT[:2], ["我", "爱", "你"]], model=nlp)


@pytest.mark.parametrize("text", [*TEXT, "他在图书馆看书", "她用 iPhone 在图书馆看书。"])
def test_raw_text_requires_analyzer(model, nlp, text):
    for call in (model.score, model.word_scores, model.next_words, lambda sentence: model.score_many([sentence])):
        with pytest.raises(KugiriError, match="model="):
            call(text)
    with pytest.raises(KugiriError, match="model="):
        model.evaluate([text])
    expected = model.score(nlp(text).words)
    assert model.score(text, model=nlp) == expected
    assert model.score_many([text], model="zh") == [pytest.approx(expected)]


def test_unknown_words_are_not_raw_text(model):
    expected = model.score("<unk>")
    assert [model.score(sentence) for sentence in ("火星", "张小明", "インターナショナル", ["中华人民共和国"])] == [
        expected
    ] * 4
    assert model.score_many(["她 去", "他 在", "中华人民共和国"])[2] == pytest.approx(expected)


def test_training_rejects_raw_strings():
    with pytest.raises(KugiriError, match="model="):
        lm.train(TEXT)


@pytest.mark.parametrize("unit", ["word", "character", "id", "reading"])
def test_docs_spans_and_tokens_are_scored_in_model_unit(nlp, unit):
    doc = nlp("".join(TEXT[:2]))
    model = train_silently(doc.sentences, unit=unit)
    expected = model.evaluate([TEXT[1]], model=nlp)
    assert expected.unknown_words == 0
    for sentence in (doc.sentences[1], list(doc.sentences[1]), nlp(TEXT[1])):
        assert model.score(sentence) == pytest.approx(expected.log10)
    assert lm.accuracy(doc.sentences, TEXT[:2], model=nlp).ids.accuracy == 100


def test_id_model_rejects_untagged_words():
    with pytest.raises(KugiriError, match="lacks tags"):
        train_silently(["他/r 来/v"], unit="id").score("他 来")


@pytest.mark.parametrize("name", ["a.lm.gz", "a.csv", "a.jsonl"])
def test_misleading_extension_is_rejected(model, tmp_path, name):
    with pytest.raises(KugiriError, match="cannot write"):
        model.save(tmp_path / name)
    with pytest.raises(KugiriError, match="cannot write"):
        lm.train(tmp_path / "missing.txt", tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_writers_never_replace_input_or_other_file_kind(model, tmp_path):
    corpus, saved = tmp_path / "corpus.txt", tmp_path / "a.lm"
    corpus.write_text("他 来\n", "utf-8")
    model.save(saved)
    original_contents = corpus.read_bytes(), saved.read_bytes()
    for write in (
        lambda: model.save(corpus),
        lambda: lm.train([corpus], corpus),
        lambda: lm.train(iter([corpus]), corpus),
        lambda: lm.mix([model, model], corpus, dev=corpus),
        lambda: lm.mix([saved, model], saved, weights=[1, 1]),
        lambda: lm.mix([lm.load(saved), model], saved, weights=[1, 1]),
    ):
        with pytest.raises(KugiriError, match="would be lost"):
            write()
    assert (corpus.read_bytes(), saved.read_bytes()) == original_contents


def test_string_in_list_is_sentence_even_if_it_names_output(model, tmp_path):
    model.save(tmp_path / "a.lm")
    train_silently([str(tmp_path / "a.lm")], output=tmp_path / "a.lm", unit="character")
    assert lm.load(tmp_path / "a.lm").unit == "character"


@pytest.mark.parametrize("sentence", ["中华人民共和国 成立", "ありがとう ござい ます"])
def test_a_segmented_sentence_with_a_long_unknown_word_is_scored(sentence):
    lm = kugiri.lm.train(["他 来 了", "她 走 了"], warn=lambda message: None)
    assert lm.score(sentence) == lm.score(sentence.split())


def test_an_analyzer_name_is_not_taken_for_an_input_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "zh").mkdir()
    for sentence in ("他来了。", "她走了。"):
        kugiri.lm.train([sentence], "zh/a.arpa", model="zh", warn=lambda message: None)
    assert "她" in kugiri.lm.load("zh/a.arpa")
