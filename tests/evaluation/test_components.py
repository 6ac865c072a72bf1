import io

import pytest
from udtools import udeval

from kugiri import Doc, write_corpus
from kugiri.evaluation.components import score_docs

TEXT = "太郎が書いた本を、花子は東京都の図書館で読まなかったらしい。"


def test_scores_are_those_of_the_conll_2018_scorer(tmp_path, ja, zh):
    # Any two analyses will do, and these differ in everything.
    texts = [TEXT, "北京大学の学生3人、中国語を勉強する", "日本、中国、韓国"]
    sides = [[nlp(Doc(text, one_sentence=True)) for text in texts] for nlp in (ja, zh)]
    loaded = []
    for docs in sides:
        write_corpus(docs, tmp_path / "a.conllu")
        loaded.append(udeval.load_conllu(io.StringIO((tmp_path / "a.conllu").read_text("utf-8")), "a", {}))
    expected, scores = udeval.evaluate(*loaded), score_docs(zip(*sides, strict=True))
    assert scores.words.f1 == pytest.approx(expected["Words"].f1)
    for name in ("UPOS", "XPOS", "Lemmas", "UAS", "LAS"):
        counts = scores.layers[name.lower()]
        assert (counts.precision, counts.recall) == pytest.approx((expected[name].precision, expected[name].recall))
    assert 0 < scores.layers["las"].f1 < scores.layers["upos"].f1 < 1


def test_entities_and_readings_are_matched_by_character():
    gold = Doc.from_words(
        ["東京都", "の", "京都"], {"entity": ["B-A", "O", "B-A"], "reading": ["とうきょうと", "の", "きょうと"]}
    )
    columns = {"entity": ["B-A", "I-A", "O", "B-B"], "reading": ["トウキョウ", "ミヤコ", "ノ", "キョウト"]}
    scores = score_docs([(gold, Doc.from_words(["東京", "都", "の", "京都"], columns))])
    assert (scores.layers["entities"].f1, scores.labels["entities"]["A"].precision) == (0.5, 1)
    assert scores.reading_error_rate == 3 / 11


def test_unannotated_gold_tokens_are_not_counted():
    gold = Doc.from_words(["山", "川", "海"], {"pos": ["NOUN", None, "NOUN"], "entity": [None, "O", "B-A"]})
    predicted = Doc.from_words(["山", "川", "海"], {"pos": ["NOUN", "X", "X"], "entity": ["B-A", "O", "B-A"]})
    layers = score_docs([(gold, predicted)]).layers
    assert (layers["upos"].precision, layers["upos"].recall, layers["entities"].f1) == (0.5, 0.5, 1)


def test_arguments_match_by_head_and_by_span():
    links = [("ガ", 0, 3, 0), ("ヲ", 4, 5, 4), ("ニ", 3, 4, 3)]  # the last is not direct
    columns = {"head": [4, 0, 4, 2, -1], "arguments": [None] * 4 + [links]}
    gold = Doc.from_words(["図書館", "が", "本", "を", "買う"], columns)
    predicted = Doc.from_words(
        ["図書", "館", "が", "本", "を", "買う"], {"arguments": [None] * 5 + [[("ガ", 2, 3, 2), ("ヲ", 4, 5, 4)]]}
    )
    layers = score_docs([(gold, predicted)]).layers
    assert (layers["arguments"].f1, layers["argument_spans"].f1) == (1, 0.5)
