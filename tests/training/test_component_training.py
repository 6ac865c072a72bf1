"""Every component trains on full or partial annotation, can be fine-tuned, and reports its confidence."""

import json
import random

import pytest
from support.synthetic_corpus import generate_treebank

import kugiri
from kugiri import Doc, Entry, KugiriError

TEST_DOCS = generate_treebank(40, seed=1)
ALL_COMPONENTS = ["words", "tags", "lemmas", "readings", "entities", "trees", "predicates"]


def compute_lowest_score(nlp, gold=TEST_DOCS):
    scores = kugiri.score(nlp, gold)
    assert list(scores.layers) == ["upos", "xpos", "lemmas", "uas", "las", "entities"]
    return min(1 - scores.reading_error_rate, *(counts.f1 for counts in scores.layers.values()))


def test_full_annotation_trains_every_component(small_analyzer):
    assert small_analyzer.layers == ALL_COMPONENTS
    assert compute_lowest_score(small_analyzer) > 0.99


def test_one_annotated_token_in_each_sentence_is_enough():
    rng = random.Random(0)
    docs = []
    for doc in generate_treebank(1200):
        token = rng.randrange(len(doc))
        columns = {name: [None] * len(doc) for name in doc.annotations}
        for name, values in doc.annotations.items():
            columns[name][token] = values[token]
        docs.append(Doc(doc.text, doc.gaps, columns))
    assert compute_lowest_score(kugiri.train(docs)) > 0.95


def test_the_same_seed_gives_the_same_file():
    assert len({bytes(kugiri.train(generate_treebank(20)).file.data) for _ in range(2)}) == 1


def test_fine_tuning_adds_labels_and_keeps_the_other_components(small_analyzer):
    def keep_only_entities(doc):
        return Doc(doc.text, doc.gaps, {"entity": doc.annotations["entity"]})

    nlp = kugiri.train(map(keep_only_entities, generate_treebank(100, label="NEW")), base=small_analyzer)
    assert nlp.layers == ALL_COMPONENTS
    assert compute_lowest_score(nlp, generate_treebank(40, seed=1, label="NEW")) > 0.95


def test_entities_on_characters_are_projected_onto_words_and_train_no_segmenter(small_analyzer, tmp_path):
    record = {"text": "鳥が亀の子を見た", "entities": [{"start": 2, "end": 5, "label": "PET"}]}
    (tmp_path / "a.jsonl").write_text(f"{json.dumps(record)}\n" * 30)
    doc = kugiri.train(tmp_path / "a.jsonl", base=small_analyzer)("亀の子を鳥が見た")
    assert [(span.label, [token.text for token in span]) for span in doc.entities] == [("PET", ["亀の子"])]
    with pytest.raises(KugiriError, match="a row for each character"):
        kugiri.train(tmp_path / "a.jsonl")


def test_a_model_has_only_the_kind_of_tag_that_it_learned():
    doc = kugiri.train(Doc.from_words(["本を", "読む"], {"pos": ["NOUN", "VERB"]}))("本を読む")
    assert (doc.column("pos"), doc.column("tag"), doc.confidence("tag")) == (["NOUN", "VERB"], None, None)


def test_the_script_of_readings_and_the_rules_for_roles_follow_the_corpus():
    docs = [Doc(doc.text, doc.gaps, doc.annotations | {"reading": ["ア"] * len(doc)}) for doc in generate_treebank(30)]
    doc = kugiri.train(docs).from_words(["鳥", "が", "3", "を", "見た"])
    assert (doc[2].reading, doc.predicates[0].arguments[0].role) == ("サン", "ガ")


def test_a_new_tag_set_leaves_the_trees_and_upos_working(small_analyzer):
    docs = [
        Doc(doc.text, doc.gaps, {"tag": [tag.upper() for tag in doc.annotations["tag"]]})
        for doc in generate_treebank(100)
    ]
    nlp = kugiri.train(docs, base=small_analyzer, layers=["tags"])
    assert [(token.pos, token.tag) for token in nlp("鳥が甲を見た")][:2] == [("NOUN", "NOUN"), ("ADP", "PARTICLE")]
    assert kugiri.score(nlp, TEST_DOCS).layers["las"].f1 > 0.99


def test_a_model_with_only_upos_gains_tags_by_fine_tuning():
    base = kugiri.train(Doc.from_words(["本を", "読む"], {"pos": ["NOUN", "VERB"]}))
    doc = kugiri.train([Doc.from_words(["本を", "読む"], {"tag": ["n", "v"]})] * 20, base=base)("本を読む")
    assert (doc.column("pos"), doc.column("tag")) == (["NOUN", "VERB"], ["n", "v"])


def test_lemmas_of_unseen_words_follow_the_corpus(small_analyzer):
    assert small_analyzer.from_words(["鳥", "が", "甲", "を", "着た"])[-1].lemma == "着る"


def test_a_lexicon_provides_lemmas_and_readings(small_analyzer):
    nlp = kugiri.train(
        Doc.from_words(["鶴", "が", "見た"]),
        base=small_analyzer,
        lexicons=[[Entry("鶴", lemma="つる", reading="ツル")]],
    )
    token = nlp.from_words(["鶴", "が", "見た"])[0]
    assert (token.lemma, token.reading) == ("つる", "ツル")


def test_roles_are_learned_where_the_rules_are_wrong(small_analyzer):
    def rename_subject_role(doc):
        analysis = small_analyzer(doc.text)
        column = []
        for links in analysis.column("arguments"):
            column.append(links and [link._replace(role=link.role.replace("ガ", "agent")) for link in links])
        return Doc(doc.text, analysis.gaps, {"arguments": column})

    assert [argument.role for argument in small_analyzer("鳥が甲を見た").predicates[0].arguments] == ["ガ", "ヲ"]
    nlp = kugiri.train(map(rename_subject_role, generate_treebank(60)), base=small_analyzer, layers="predicates")
    assert [argument.role for argument in nlp("鳥が甲を見た").predicates[0].arguments] == ["agent", "ヲ"]


def test_confidence_is_lower_where_the_corpus_disagrees_with_itself():
    docs = [
        Doc.from_words(["鳥", "が", "甲"], {"pos": ["NOUN", "ADP", pos], "entity": ["O", "O", entity], "lemma": lemmas})
        for pos, entity, lemmas in [("NOUN", "O", "鳥が甲"), ("PROPN", "B-WHO", "鳥が乙")] * 30
    ]
    doc = kugiri.train(docs).from_words(["鳥", "が", "甲"])
    for name in ("pos", "entity", "lemma"):
        assert doc[0].confidence(name) > 0.9
        assert 0.3 < doc[2].confidence(name) < 0.8
    assert doc[0].confidence("head") is None


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"pos": ["X"] * 1100}, {"layers": ["tags"]}, "must include words"),
        ({"pos": ["X"] * 1100}, {"layers": ["words", "colors"]}, "no layer called"),
        ({"arguments": [[]] * 1100}, {}, "predicates require trees"),
        ({"tag": list(map(str, range(1100)))}, {}, "more than 1,024 different tags"),
        ({"entity": [f"B-{n}" for n in range(1100)]}, {}, "more than 203 different entity types"),
    ],
)
def test_untrainable_input_is_rejected(columns, options, message):
    with pytest.raises(KugiriError, match=message):
        kugiri.train(Doc.from_words(["山川"] * 1100, columns), epochs=1, **options)
