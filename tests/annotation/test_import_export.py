import json

import pytest
from support.domain_corpus import GOLD_DOCS, NAME, TEXTS, make_name_marks, make_word_mark

import kugiri
from kugiri import Doc, KugiriError, Mark, Project


@pytest.fixture(scope="module")
def annotated_project():
    with Project(None, "zh") as project:
        project.add_text([*TEXTS, "a | b-c /?\\ 的话"])
        project.add_label("侠客")
        question = project.question()
        marks = [Mark(spot.sentence, "gaps", spot.start + 1, spot.start + 1, "-") for spot in question.spots]
        project.answer(marks, question, author="甲", seconds=2)
        project.answer(make_name_marks(), author="乙")
        project.answer([Mark(3, "entity", 0, len(TEXTS[3]), "O"), make_word_mark(3, TEXTS[3], NAME, "entity", "侠客")])
        project.answer(
            [make_word_mark(0, TEXTS[0], "房间", "pos", "NOUN"), make_word_mark(0, TEXTS[0], NAME, "head", (4, 6))]
        )
        project.answer([make_word_mark(len(TEXTS), project.sentences[-1], "的话")])
        project.undo(project.answer([make_word_mark(1, TEXTS[1], "了房")]))
        project.add_corpus(GOLD_DOCS[-1], held_out=True)
        yield project


def get_annotations_by_text(project, held_out=False):
    snapshot = project.repository.get_snapshot()
    return {
        annotation.text: annotation
        for index, annotation in snapshot.annotations.items()
        if (index in snapshot.held_out) == held_out
    }


def export_and_import(project, path):
    project.export(path)
    imported_project = Project(None, "zh")
    assert imported_project.add_corpus(path) > 0
    assert imported_project.add_corpus(path) == 0
    return imported_project


def normalize_answers(project):
    """Return the answers with texts in place of sentence indices, which differ between projects."""
    answers = []
    for answer in project.answers:
        marks = sorted(mark._replace(sentence=project.sentences[mark.sentence]) for mark in answer.marks)
        answers.append(answer._replace(question=answer.question and answer.question.key, marks=marks))
    return answers


def test_jsonl_round_trip_preserves_answers_and_metadata(annotated_project, tmp_path):
    imported_project = export_and_import(annotated_project, tmp_path / "marks.jsonl")
    assert normalize_answers(imported_project) == normalize_answers(annotated_project)
    assert list(get_annotations_by_text(imported_project, held_out=True)) == [TEXTS[-1]]
    assert imported_project.labels == annotated_project.labels


@pytest.mark.parametrize("file_name", ["marks.part", "marks.conllu"])
def test_round_trip_preserves_exactly_the_annotated_boundaries(annotated_project, tmp_path, file_name):
    expected = get_annotations_by_text(annotated_project)
    actual = get_annotations_by_text(export_and_import(annotated_project, tmp_path / file_name))
    assert actual.keys() == expected.keys()
    for text in expected:
        assert Doc(text, actual[text].boundary_labels).gaps == Doc(text, expected[text].boundary_labels).gaps
        if file_name.endswith("conllu"):
            assert actual[text].values_by_column == expected[text].values_by_column


def test_export_is_readable_as_a_corpus(annotated_project, tmp_path):
    annotated_project.export(tmp_path / "marks.jsonl")
    docs = kugiri.read_corpus(tmp_path / "marks.jsonl")
    assert [(entity.text, entity.label) for doc in docs for entity in doc.entities] == [(NAME, "侠客")]
    annotated_project.export(tmp_path / "gold.conllu", held_out=True)
    assert [doc.words for doc in kugiri.read_corpus(tmp_path / "gold.conllu")] == [GOLD_DOCS[-1].words]


def test_answer_split_across_two_exports_is_imported_completely(project, tmp_path):
    project.answer(make_name_marks())
    project.hold_out(0)
    with Project(None, "zh") as imported_project:
        for held_out in (True, False, False):
            project.export(tmp_path / "marks.jsonl", held_out=held_out)
            imported_project.add_corpus(tmp_path / "marks.jsonl")
        assert len(get_annotations_by_text(imported_project)) == 2
        assert len(get_annotations_by_text(imported_project, held_out=True)) == 1
        assert len(imported_project.answers) == 2


def test_import_does_not_change_gold_text_and_can_be_undone():
    with Project(None, "zh") as project:
        project.add_corpus(GOLD_DOCS[0], held_out=True)
        assert project.add_corpus([Doc.from_words(list(TEXTS[0])), GOLD_DOCS[1]]) == 1
        assert project.analysis(0).words == GOLD_DOCS[0].words
        assert project.undo_import() == 1
        assert len(project.answers) == 1
        assert project.add_corpus(GOLD_DOCS[1]) == 1


def test_oversized_tag_set_is_rejected_on_import_but_can_be_exported():
    tags = [f"T{index}" for index in range(1100)]
    with Project(None, "zh") as project:
        with pytest.raises(KugiriError, match="1,100 different tags"):
            project.add_corpus(Doc.from_words(["字"] * 1100, {"tag": tags}))
        project.add_sentences(["字" * 1100])
        project.answer([Mark(0, "tag", index, index + 1, tag) for index, tag in enumerate(tags)])
        assert project.export_docs()[0].column("tag") == tags


def test_label_with_vertical_bar_round_trips_through_conllu(tmp_path):
    kugiri.write_corpus(Doc.from_words(["字"], {"entity": ["B-a|b\\c"]}), tmp_path / "bar.conllu")
    assert next(kugiri.read_corpus(tmp_path / "bar.conllu"))[0].entity == "B-a|b\\c"


def test_character_level_entities_add_no_boundary_marks(tmp_path):
    tags = ["O", "O", "B-侠客", "I-侠客", "I-侠客", "I-侠客", "O", "O", "O", "O"]
    lines = [f"{char} {tag}\n" for char, tag in zip("昨天听雨不归没有回来", tags, strict=True)]
    (tmp_path / "names.bio").write_text("".join(lines), "utf-8")
    with Project(None, "zh") as project:
        project.add_corpus(tmp_path / "names.bio")
        assert {mark.column for mark in project.answers[0].marks} == {"entity"}
        assert project.labels[-1] == "侠客"


@pytest.mark.parametrize("marks", [[["gaps", 0, 99, "|"]], [[1]], 7, [["entity", 0, 1, ["x"]]]])
def test_corrupt_export_adds_nothing(tmp_path, marks):
    metadata = {"id": "a", "time": "t", "author": "a", "source": "person", "seconds": 0, "layer": "words", "number": 1}
    record = {"text": "图书馆", "answers": [{**metadata, "marks": marks}]}
    (tmp_path / "corrupt.jsonl").write_text(json.dumps(record), "utf-8")
    with Project(None, "zh") as project:
        with pytest.raises(KugiriError):
            project.add_corpus(tmp_path / "corrupt.jsonl")
        assert project.answers == []
        assert list(project.sentences) == []
