"""What holds for every component, and how the loader selects one."""

import pytest

import kugiri
from kugiri import Analyzer, Doc, KugiriError, ModelError
from kugiri.pipeline.loader import COMPONENT_NAMES, IMPLEMENTATIONS, get_component_class
from kugiri.pipeline.parser.model import DependencyParser
from kugiri.pipeline.pipeline import get_token_features
from kugiri.text.attributes import COMPONENT_BY_COLUMN

NAMES = COMPONENT_NAMES[1:]
TEXTS = ["田中さんは東京", "大学で三本の論文を", "", "読んだ。姉が3人来た。\n雨だ", " ", "1"]


def create_docs(nlp):
    """Return fragments that would affect each other if they were joined, with and without annotation."""
    columns = {"pos": [None, None, "NOUN"], "head": [2, 0, None], "entity": [None, "I-X", None]}
    return [nlp(text) for text in [*TEXTS, Doc.from_words(["雨", "が", "降る"], columns), *TEXTS]]


def get_columns(doc):
    return {name: doc.column(name) for name in COMPONENT_BY_COLUMN}


@pytest.mark.parametrize(("name", "architecture"), IMPLEMENTATIONS)
def test_a_class_declares_what_it_is_registered_for(name, architecture):
    if architecture == "transformer":
        pytest.importorskip("torch")
    component_class = get_component_class(name, architecture)
    assert (component_class.name, component_class.architecture) == (name, architecture)
    assert set(component_class.provides) == {column for column, owner in COMPONENT_BY_COLUMN.items() if owner == name}
    assert set(component_class.requires) <= set(COMPONENT_NAMES[: COMPONENT_NAMES.index(name)])


@pytest.mark.parametrize("name", NAMES)
def test_probabilities_do_not_depend_on_the_batch(ja, name):
    def predict_proba(docs):
        return ja.components.get_component(name).predict_proba(
            ja.get_pipeline().build_batch(docs, tagged=name != "tags")
        )

    docs = create_docs(ja)
    separate = [predict_proba([doc]) for doc in docs]
    for column, values in predict_proba(docs).items():
        assert values == [value for columns in separate for value in columns[column]]


@pytest.mark.parametrize("columns", [None, [], ["arguments"], ["dep", "misc"], ["reading"]])
def test_values_depend_neither_on_the_batch_nor_on_the_requested_columns(columns):
    nlp = kugiri.load("ja")
    nlp.add_word("論文", pos="PROPN", reading="ペーパー")
    for batched, single in zip(nlp.analyze_many(create_docs(nlp), columns=columns), create_docs(nlp), strict=True):
        assert get_columns(batched) == get_columns(single)
        assert batched.confidence("head") == single.confidence("head")


def test_a_batch_calls_each_required_component_once(monkeypatch):
    nlp = kugiri.load("ja")
    calls = []
    for name in NAMES:
        component = nlp.components.get_component(name)

        def predict(batch, name=name, original=component.predict):
            calls.append(name)
            return original(batch)

        monkeypatch.setattr(component, "predict", predict)
    for doc in nlp.analyze_many(TEXTS, columns=["arguments"]):
        doc.column("arguments")
        doc.column("pos")
    assert calls == ["tags", "entities", "trees", "predicates"]


def test_a_word_added_during_a_batch_applies_only_to_later_texts():
    nlp = kugiri.load("ja")

    def generate_texts():
        yield "論文"
        nlp.add_word("論文", reading="ペーパー")
        yield "論文"

    assert [doc[0].reading for doc in nlp.analyze_many(generate_texts())] == ["ロンブン", "ペーパー"]


def test_an_unknown_column_is_rejected(ja):
    with pytest.raises(KugiriError, match="'color'"):
        list(ja.analyze_many(["雨"], columns=["color"]))


def test_predictions_are_among_the_labels(ja):
    doc = ja("".join(TEXTS))
    for name, column in (("tags", "pos"), ("tags", "tag"), ("trees", "dep")):
        assert set(doc.column(column)) <= set(ja.components.get_component(name).labels[column])
    assert (
        set() < {span.label for span in doc.entities} <= set(ja.components.get_component("entities").labels["entity"])
    )


@pytest.mark.parametrize("name", NAMES)
def test_stored_arrays_name_the_architecture_and_give_the_same_predictions(ja, name):
    arrays = ja.components.get_component(name).to_arrays()
    assert arrays[f"{name}.config"]["architecture"] == "linear"
    restored = Analyzer(ja.file.with_arrays(arrays, drop_prefix=f"{name}."))
    assert list(map(get_columns, create_docs(restored))) == list(map(get_columns, create_docs(ja)))


def with_parser_architecture(nlp, architecture):
    config = nlp.file.get_json("trees.config") | {"architecture": architecture}
    return Analyzer(nlp.file.with_arrays({"trees.config": config}))


@pytest.mark.parametrize("architecture", ["quantum", None, ["linear"]])
def test_an_unknown_architecture_fails_only_when_its_component_is_read(ja, architecture):
    doc = with_parser_architecture(ja, architecture)("雨が降る")
    assert doc[0].pos == "NOUN"
    with pytest.raises(
        ModelError, match=r"the trees component .* has the architecture .* supports 'linear'.*; upgrade"
    ):
        doc.column("head")


def test_a_missing_component_is_named_in_the_error(small_segmenter):
    assert small_segmenter.components.find_component(DependencyParser) is None
    with pytest.raises(ModelError, match="has no trees component; it has words"):
        small_segmenter.components.get_component("trees")


class LeftBranchingParser:
    name = "trees"
    architecture = "left-branching"
    requires = ("words",)

    @classmethod
    def from_arrays(cls, file):
        return cls()

    def predict(self, batch):
        sentence_ends = set(batch.sentence_starts)
        return {"head": [-1 if end in sentence_ends else end for end in range(1, batch.doc_starts[-1] + 1)]}


def test_the_stored_architecture_selects_the_implementation(ja, monkeypatch):
    monkeypatch.setitem(IMPLEMENTATIONS, ("trees", "left-branching"), (__name__, "LeftBranchingParser"))
    nlp = with_parser_architecture(ja, "left-branching")
    docs = list(nlp.analyze_many(["雨が降る", "本を"], columns=["head"]))
    assert [doc.column("head") for doc in docs] == [[1, 2, -1], [1, -1]]
    assert docs[0].column("entity") == ja("雨が降る").column("entity")
    with pytest.raises(ModelError, match="this operation needs 'linear'"):
        nlp.components.require_component(DependencyParser)


def test_token_features_need_a_document_from_an_analyzer(ja):
    assert len(get_token_features(ja("雨が降る"))) == 3
    with pytest.raises(ValueError, match="no predictor"):
        get_token_features(Doc.from_words(["雨"]))
