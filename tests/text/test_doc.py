import pickle

import pytest

from kugiri import BOUNDARY, JOINED, OPEN, Doc, KugiriError


def test_raw_text_has_known_gaps_only_at_white_space():
    doc = Doc("ab c")
    assert list(doc.gaps) == [BOUNDARY, OPEN, BOUNDARY, BOUNDARY, BOUNDARY]
    assert doc.gap_probabilities == [1, None, 1, 1, 1]
    assert doc.is_partial
    assert doc.words == ["c"]


def test_a_token_requires_all_its_gaps_to_be_known():
    assert Doc("甲乙丙丁戊", [OPEN, JOINED, BOUNDARY, JOINED, OPEN, OPEN]).words == ["甲乙"]


def test_from_words_aligns_words_with_a_text_that_has_spaces():
    doc = Doc.from_words(["Blue Fern", "で", "会う"], text=" Blue Fern　で会う\n")
    assert doc.offsets == [(1, 10), (11, 12), (12, 14)]
    assert not doc.is_partial


def test_tokens_and_entities_expose_the_columns():
    columns = {"head": [2, 0, -1], "dep": ["obl", "case", None], "entity": ["B-GPE", "I-GPE", "B-X"]}
    doc = Doc.from_words(["東京", "都", "へ"], columns)
    assert [token.head for token in doc] == [doc[-1], doc[0], None]
    assert [token.dep for token in doc[1:]] == ["case", None]
    assert doc[0].pos is None
    assert [(entity.text, entity.label, entity.start, entity.end, len(entity)) for entity in doc.entities] == [
        ("東京都", "GPE", 0, 3, 2),
        ("へ", "X", 3, 4, 1),
    ]


@pytest.mark.parametrize(
    ("create_doc", "message"),
    [
        (lambda: Doc("ab", [1, 1]), "need 3 gaps"),
        (lambda: Doc("ab", [1, 3, 1]), "must be OPEN"),
        (lambda: Doc.from_words(["a", ""]), "cannot be empty"),
        (lambda: Doc.from_words(["a ", "b"]), "white space"),
        (lambda: Doc.from_words(["a", "b"], text="a c"), "where the words have 'b'"),
        (lambda: Doc.from_words(["a"], text="a b"), "the text has 'b'"),
        (lambda: Doc.from_words(["a"], {"pos": []}), "0 values for 1 words"),
        (lambda: Doc.from_words(["a"], {"color": [1]}), "no column called"),
        (lambda: Doc.from_words(["a"], {"pos": [1]}), "1 cannot be a token's pos"),
        (lambda: Doc.from_words(["a", "b"], {"head": [2, -1]}), "2 cannot be a token's head"),
        (lambda: Doc.from_words(["a", "b", "c"], {"head": [-1, 2, 1]}), "cycle: 'b'"),
        (lambda: Doc.from_words(["a", "b"], {"entity": ["B-X", "I-Y"]}), "continues no Y"),
        (lambda: Doc.from_words(["a"], {"entity": ["PER"]}), "not an entity tag"),
        (lambda: Doc.from_words(["a"], {"arguments": [[("subject", 0, 5, 0)]]}), "offsets in the text"),
    ],
)
def test_invalid_arguments_raise(create_doc, message):
    with pytest.raises(KugiriError, match=message):
        create_doc()


def test_no_sentence_ends_inside_an_annotated_arc_or_entity():
    words = ["a", "！", "b", "。", "c", "。", "d"]
    assert len(Doc.from_words(words).sentences) == 4
    columns = {"entity": ["B-X", "I-X", "I-X", *[None] * 4], "head": [*[None] * 6, 4]}
    assert [sentence.text for sentence in Doc.from_words(words, columns).sentences] == ["a！b。", "c。d"]


def test_a_pickled_doc_keeps_its_annotations_and_metadata():
    doc = Doc.from_words(["雨", "だ"], {"head": [-1, 0]}, meta={"id": 7}, one_sentence=True)
    restored = pickle.loads(pickle.dumps(doc))
    assert (restored.words, restored.column("head"), restored.meta) == (["雨", "だ"], [-1, 0], {"id": 7})
    assert restored.confidence("head") == [1, 1]
