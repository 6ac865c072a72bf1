from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kugiri import KugiriError, Mark
from kugiri.annotation.records import extract_marks
from kugiri.annotation.sentence_annotation import SentenceAnnotation
from kugiri.annotation.validation import validate_mark

TEXT = "科学家在图书馆看书"
EDGE_CASE_TEXT = "他 在👩🏽‍🚀Ab 1.5看か\u3099书\n了"


def merge_marks(*mark_fields):
    return SentenceAnnotation(TEXT, [Mark(0, *fields) for fields in mark_fields])


def test_later_boundary_discards_annotations_of_the_split_word():
    annotation = merge_marks(("pos", 0, 3, "NOUN"), ("head", 3, 4, (0, 3)), ("pos", 4, 7, "NOUN"), ("gaps", 2, 2, "|"))
    assert annotation.values_by_column == {"pos": {(4, 7): "NOUN"}}


def test_later_entity_replaces_overlapping_entities(zh):
    annotation = merge_marks(("entity", 0, 9, "O"), ("entity", 0, 3, "A"), ("entity", 4, 7, "B"), ("entity", 2, 4, "C"))
    entities = annotation.analyze(zh.get_pipeline()).entities
    assert [(entity.text, entity.label) for entity in entities] == [("家在", "C"), ("图书馆", "B")]


def test_later_arc_breaks_a_cycle():
    first, second, third = (0, 3), (3, 4), (4, 7)
    annotation = merge_marks(("head", *first, second), ("head", *second, third), ("head", *third, first))
    assert annotation.values_by_column["head"] == {first: second, third: first}


def test_later_root_replaces_the_previous_root():
    assert merge_marks(("head", 0, 3, None), ("head", 3, 4, None)).values_by_column["head"] == {(3, 4): None}


def test_changed_pos_discards_the_dependent_tag():
    annotation = merge_marks(("pos", 0, 3, "NOUN"), ("tag", 0, 3, "NN"), ("pos", 0, 3, "VERB"))
    assert annotation.values_by_column == {"pos": {(0, 3): "VERB"}}


@pytest.mark.parametrize(
    ("mark_fields", "expected_message"),
    [
        (("gaps", 0, 10, "|" * 11), "outside"),
        (("gaps", 1, 3, "||"), "need 3"),
        (("gaps", 0, 1, "-|"), "ends of a sentence"),
        (("color", 0, 1, "red"), "column"),
        (("pos", 2, 2, "NOUN"), "start=2 and end=2 must be a non-empty span"),
        (("pos", 0, 1, ""), "1 to 200"),
        (("pos", 0, 1, "\ud800"), "1 to 200"),
        (("head", 0, 3, (2, 4)), "overlaps its head"),
        (("head", 0, 3, 4), "a head is"),
    ],
)
def test_invalid_mark_is_rejected(mark_fields, expected_message):
    with pytest.raises(KugiriError, match=expected_message):
        validate_mark(Mark(0, *mark_fields), TEXT)


@st.composite
def generate_span(draw):
    start = draw(st.integers(0, len(EDGE_CASE_TEXT)))
    return start, start + draw(st.integers(1, 4))


@st.composite
def generate_mark(draw):
    start, end = draw(generate_span())
    column = draw(st.sampled_from(["gaps", "entity", "head", "pos"]))
    if column == "gaps":
        labels = draw(st.text("|-?", min_size=1, max_size=4))
        return Mark(0, column, start, start + len(labels) - 1, labels)
    values = {
        "entity": st.sampled_from(["O", "PER", "NEW"]),
        "head": st.none() | generate_span(),
        "pos": st.just("NOUN"),
    }
    return Mark(0, column, start, end, draw(values[column]))


@given(marks=st.lists(generate_mark(), max_size=12))
def test_any_valid_marks_round_trip_through_a_doc(zh, marks):
    valid_marks = []
    for mark in marks:
        with suppress(KugiriError):
            valid_marks.append(validate_mark(mark, EDGE_CASE_TEXT))
    annotation = SentenceAnnotation(EDGE_CASE_TEXT, valid_marks)
    assert None not in annotation.analyze(zh.get_pipeline()).column("head")
    expected = annotation.to_doc(zh.get_pipeline())
    actual = SentenceAnnotation(EDGE_CASE_TEXT, extract_marks(expected, 0)).to_doc(zh.get_pipeline())
    assert (actual.words, actual.annotations) == (expected.words, expected.annotations)
