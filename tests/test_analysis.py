"""`nlp(text)` with the bundled models: what holds for any text."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from support.synthetic_corpus import any_text

import kugiri
from kugiri import Doc
from kugiri.text.attributes import COMPONENT_BY_COLUMN


def get_columns(doc):
    return {name: doc.column(name) for name in COMPONENT_BY_COLUMN}


def assert_well_formed(doc):
    """Building a document checks for cycles, illegal entities and offsets outside the text."""
    columns = {name: values for name, values in get_columns(doc).items() if values}
    Doc(doc.text, doc.gaps, columns)
    assert all(None not in values for name, values in columns.items() if name != "arguments")
    for sentence in doc.sentence_indices:
        heads = columns["head"][sentence.start : sentence.stop]
        assert heads.count(-1) == 1
        assert all(head == -1 or head in sentence for head in heads)


@pytest.mark.parametrize("language", ["ja", "zh", "en"])
@settings(max_examples=60)
@given(text=any_text)
def test_any_text_has_every_column_on_the_words_of_cut(request, language, text):
    nlp = request.getfixturevalue(language)
    doc = nlp(text)
    assert [token.text for token in doc] == [text[token.start : token.end] for token in doc] == nlp.cut(text)
    assert_well_formed(doc)
    assert all(0 <= (value or 0) <= 1 for name in COMPONENT_BY_COLUMN for value in doc.confidence(name) or ())


@pytest.mark.parametrize("text", ["雨が降る。" * 4000, "哈" * 20_000, "雨が降り、" * 4000, "1" * 20_000], ids=range(4))
def test_long_texts_are_covered(ja, zh, text):
    assert_well_formed(ja(text))
    assert_well_formed(zh(text))


def test_a_quotation_is_part_of_one_tree(ja):
    doc = ja("姉は「寒いね。もう帰ろう」と言った。")
    assert [token.text for token in doc if token.head is None] == ["言っ"]


def test_presegmented_words_are_analyzed(ja):
    doc = ja.from_words(["新幹線", "で", "帰る"])
    assert [(token.pos, token.reading, token.dep) for token in doc] == [
        ("NOUN", "シンカンセン", "obl"),
        ("ADP", "デ", "case"),
        ("VERB", "カエル", "root"),
    ]


def test_annotation_is_kept_and_constrains_the_predictions(ja):
    columns = {"pos": [None, None, "NOUN"], "head": [-1, None, None], "entity": [None, "I-GPE", None]}
    doc = ja(Doc.from_words(["雨", "が", "降る"], columns))
    assert_well_formed(doc)
    assert (doc[2].pos, doc[2].tag[:2], doc[0].dep, doc.entities[0].text) == ("NOUN", "名詞", "root", "雨が")
    assert doc[2].confidence("pos") == doc[0].confidence("head") == 1


def test_an_annotated_root_and_an_unknown_entity_leave_a_legal_analysis(ja):
    doc = ja(
        Doc.from_words(
            ["東京", "大学", "に", "行く"], {"entity": [None, "I-X", None, None], "dep": ["root", *[None] * 3]}
        )
    )
    assert_well_formed(doc)
    assert (doc[0].head, doc[0].entity) == (None, "B-X")


def test_presegmented_latin_words_are_separated_by_spaces(en):
    assert en.from_words(["I", "saw", "the", "dog"]).predicates[0].arguments[1].text == "the dog"


def test_a_user_word_provides_its_tag_lemma_and_reading():
    nlp = kugiri.load("ja")
    earlier = nlp("星屑珈琲でＫ２本をググる")
    nlp.add_word("星屑珈琲", pos="PROPN", reading="スターダスト")
    nlp.add_word("K2本", pos="brand", lemma="ケーツー", reading="ケーツーボン")
    first, _, second, *_ = doc = nlp(earlier.text)
    assert (first.pos, first.tag[:7], first.reading, first.lemma) == (
        "PROPN",
        "名詞-固有名詞",
        "スターダスト",
        "星屑珈琲",
    )
    assert (second.text, second.tag, second.lemma, second.reading) == ("Ｋ２本", "brand", "ケーツー", "ケーツーボン")
    assert_well_formed(doc)
    assert earlier[0].reading != "スターダスト"


def test_other_spellings_get_the_same_analysis(ja, zh):
    for nlp, texts in (
        (ja, ["葛飾区のがっこうでガスを3回使う", "葛\U000e0100飾区のか\u3099っこうでｶﾞｽを３回使う"]),
        (zh, ["这个银行的发展很快", "這個銀行的發展很快"]),
    ):
        first, second = ([(token.pos, token.reading, token.dep) for token in nlp(text)] for text in texts)
        assert first == second


def test_threads_give_the_serial_results():
    texts = [f"第{n}回の会議で田中さんが{n}本の論文を読んだ。" for n in range(200)]
    nlp = kugiri.load("ja")
    shared = [nlp(text) for text in texts]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(get_columns, [doc for doc in shared for _ in range(4)]))
    assert results[::4] == results[3::4] == [get_columns(nlp(text)) for text in texts]


def test_batches_give_the_results_of_single_calls(ja):
    texts = [f"第{n}回の会議で田中さんが論文を読んだ。" for n in range(1000)] + [""]
    assert list(map(get_columns, ja.analyze_many(texts))) == [get_columns(ja(text)) for text in texts]


def test_a_pickled_doc_keeps_every_column(zh):
    doc = zh("他在北京买了一本书。很好！")
    restored, token = pickle.loads(pickle.dumps((doc, doc[2])))
    assert (get_columns(restored), restored.sentence_indices) == (get_columns(doc), doc.sentence_indices)
    assert (token, token.confidence("head")) == (restored[2], doc[2].confidence("head"))


def test_a_component_is_imported_only_when_it_is_read():
    code = "import kugiri, sys; doc = kugiri.load('ja')('雨が降る'); doc[0].pos; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "kugiri.pipeline.tagger.model" in modules
    assert not [
        name for name in modules if name.startswith(("kugiri.pipeline.parser", "kugiri.pipeline.form_selection"))
    ]
