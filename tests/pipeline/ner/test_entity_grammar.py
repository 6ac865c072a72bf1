import json
import pickle
import re

import pytest

import kugiri
from kugiri import Doc
from kugiri.formats.jsonl import build_record
from kugiri.text.constants import VALUE_LABELS
from kugiri.text.values import Date, Money

# Model-labelled. Each entity is in brackets, with the first letter of its label.
CHINESE_SENTENCES = """
会议改到[明天D][下午三点半T]，请准时参加。
发票日期：[2026-03-18D]，金额[¥1,980M]。
一共[三十五块五M]，扫码还是现金？
[今年D]营收达到[12.8亿元M]，同比下降[3.2%P]。
營業時間為[上午9點T]至[晚上10點T]。
[周一D]到[周五D][9:00T]-[11:30T]开放。
利率在[3%P]-[5%P]之间。
每月[15号D]发工资。
我[三点T]到。
他吃了[两块Q]蛋糕，花了[二十块M]。
每周[三次Q]，每次[半小时T]。
合同延长[三年D]。
我们一起去三里屯吧。
他在一汽工作，住在七天酒店。
汤有一点咸，万一不行就换一个，十分抱歉。
咱们一块去吧。
我提三点建议。
请坐地铁2号线到南京东路30号。
有一天他上了一年级。
这是第3次提醒，电话是400-820-8820。
早上好，千万别用百度查二元一次方程。
""".split()
JAPANESE_SENTENCES = ["送料は[￥550M]で、納期は[2026/04/30D]です。", "電車は[12:21T]に出ます。"]
MARKUP = re.compile(r"\[(.+?)([DTMPQ])\]")
TEXT = "王小明明天付三十元。"


def get_entities(doc):
    return [(entity.text, entity.label) for entity in doc.entities]


@pytest.mark.parametrize(
    ("language", "markup"),
    [*(("zh", markup) for markup in CHINESE_SENTENCES), *(("ja", markup) for markup in JAPANESE_SENTENCES)],
)
def test_bundled_model_finds_values_but_no_idioms_or_names(request, language, markup):
    doc = request.getfixturevalue(language)(MARKUP.sub(r"\1", markup))
    entities = [entity for entity in doc.entities if entity.label in VALUE_LABELS]
    assert [(entity.text, entity.label[0]) for entity in entities] == MARKUP.findall(markup)
    assert all(entity.value for entity in entities)


def test_other_spans_have_no_value(zh):
    doc = zh("他去了北京。")
    assert [span.value for span in (*doc.entities, *doc.sentences)] == [None, None]


def test_labels_list_the_grammar(zh):
    assert zh.components.get_component("entities").labels["entity"] == ("PER", "LOC", "ORG", *VALUE_LABELS)


def test_currency_depends_on_language_and_script_and_survives_pickling(zh, ja):
    docs = [zh("¥500"), ja("¥500"), zh("這個賣500元")]
    expected = [Money(500, "CNY"), Money(500, "JPY"), Money(500, None)]
    assert [doc.entities[0].value for doc in docs] == expected
    assert [doc.entities[0].value for doc in pickle.loads(pickle.dumps(docs))] == expected


def test_entity_of_a_corpus_has_a_value():
    doc = Doc.from_words(["5月", "に"], {"entity": ["B-DATE", "O"]})
    assert doc.entities[0].value == Date(month=5)


@pytest.mark.parametrize(
    ("annotated", "expected"),
    [
        ([None, None, None, None], ["O", "B-MONEY", "I-MONEY", "O"]),
        ([None, "B-MONEY", None, None], ["O", "B-MONEY", "I-MONEY", "O"]),
        ([None, None, "O", None], ["O", "O", "O", "O"]),
        ([None, "B-PRICE", "I-PRICE", None], ["O", "B-PRICE", "I-PRICE", "O"]),
        ([None, "B-MONEY", "I-MONEY", "I-MONEY"], ["O", "B-MONEY", "I-MONEY", "I-MONEY"]),
    ],
)
def test_annotation_takes_precedence(zh, annotated, expected):
    assert zh(Doc.from_words(["付", "三十", "元", "左右"], {"entity": annotated})).column("entity") == expected


def test_proper_noun_of_the_user_dictionary_is_no_value():
    nlp = kugiri.load("zh")
    assert ("九月", "DATE") in get_entities(nlp("我喜欢九月。"))
    nlp.add_word("九月", pos="PROPN")
    assert ("九月", "DATE") not in get_entities(nlp("我喜欢九月。"))


def test_confidence_is_that_of_the_grammar_for_its_tags(zh):
    doc = zh.from_words(["付", "三十", "元"])
    assert doc.confidence("entity")[1:] == [0.95, 0.95]


def test_batch_equals_single_calls(zh):
    texts = [MARKUP.sub(r"\1", markup) for markup in CHINESE_SENTENCES] + ["", "三", "天"]
    assert [doc.column("entity") for doc in zh.analyze_many(texts)] == [zh(text).column("entity") for text in texts]


def test_saved_and_fine_tuned_models_keep_the_grammar(tmp_path, zh):
    zh.save(tmp_path / "saved.kugiri")
    assert get_entities(kugiri.load(tmp_path / "saved.kugiri")(TEXT)) == get_entities(zh(TEXT))
    doc = Doc.from_words(["每次", "服用", "5", "毫克"], {"entity": ["O", "O", "B-DOSE", "I-DOSE"]})
    tuned = kugiri.train([doc] * 20, base=zh, layers=["entities"])
    assert get_entities(tuned("明天服用5毫克")) == [("明天", "DATE"), ("5毫克", "DOSE")]


def test_stored_file_and_recipe_model_have_no_grammar():
    for model in (kugiri.analyzer.BUNDLED_MODELS["zh"], "recipe-zh"):
        assert not {label for _, label in get_entities(kugiri.load(model)(TEXT))} & set(VALUE_LABELS)


def test_unknown_grammar_is_a_model_error(zh):
    config = {**zh.file.get_json("entities.config"), "grammar": "ko"}
    with pytest.raises(kugiri.ModelError, match="the grammar is 'ko'"):
        kugiri.Analyzer(zh.file.with_arrays({"entities.config": config}))(TEXT).column("entity")


def test_labels_that_a_corpus_never_uses_are_reported_and_not_scored(zh):
    words = ["他", "明天", "在", "北京", "付", "三十", "元", "，", "后天", "走"]
    tags = ["O", "B-DATE", "O", "B-LOC", *["O"] * 6]
    scores = kugiri.score(zh, [Doc.from_words(words, {"entity": tags})])
    counts = scores.layers["entities"]
    assert (counts.gold, counts.found, counts.right) == (2, 3, 2)
    assert scores.as_dict()["unscored_entities"] == {"MONEY": 1}


def test_value_is_in_json_and_arrow(zh):
    text = "在北京花了3-5万元"
    name, money = json.loads(json.dumps(build_record(zh(text))))["entities"]
    assert name["value"] is None
    assert money["value"]["end"] == {"type": "money", "amount": "50000", "currency": "CNY"}
    pa = pytest.importorskip("pyarrow")
    from kugiri.integrations import arrow

    (row,) = arrow.analyze(zh, pa.array([text])).to_pylist()
    assert [entity["value"] and entity["value"]["end"]["amount"] for entity in row["entities"]] == [None, "50000"]
