import pytest
from support.domain_corpus import GOLD_DOCS, NAME, NAMES, TEXTS, make_name_marks, make_word_mark
from support.synthetic_corpus import generate_corpus

import kugiri
from kugiri import Doc, Mark, Project
from kugiri.annotation import retraining_config

UNSEEN_TEXT = f"大家都在等{NAME}回家。"


def test_annotated_word_generalizes_and_undo_restores_the_base_model(project, zh):
    assert NAME not in zh.cut(UNSEEN_TEXT)
    answer_id = project.answer(make_name_marks())
    assert NAME in project.update().cut(UNSEEN_TEXT)
    project.undo(answer_id)
    assert project.update() is project.base_model


def test_tagger_recognizer_and_parser_are_fine_tuned(project):
    project.add_label("侠客")
    project.answer(make_name_marks())
    project.answer(make_name_marks("entity", "侠客", count=5))
    project.answer([make_word_mark(index, TEXTS[index], "房间", "pos", "X") for index in range(3)])
    project.answer([make_word_mark(index, TEXTS[index], "房间", "head", (0, len(NAMES[index]))) for index in range(3)])
    analyzer = project.update()
    assert [(entity.text, entity.label) for entity in analyzer(UNSEEN_TEXT).entities] == [(NAME, "侠客")]
    (token,) = [token for token in analyzer(f"{NAME}走进了房间。") if token.text == "房间"]
    assert (token.pos, token.head.text) == ("X", NAME)


@pytest.mark.parametrize(("multiplier", "expected_pos"), [(3.0, "X"), (1e-6, "NOUN")])
def test_learning_rate_multiplier_controls_retraining_strength(project, monkeypatch, multiplier, expected_pos):
    monkeypatch.setitem(retraining_config.LEARNING_RATE_MULTIPLIERS, "tags", multiplier)
    project.answer([make_word_mark(index, TEXTS[index], "房间", "pos", "X") for index in range(3)])
    assert [token.pos for token in project.update()("他走进了房间。") if token.text == "房间"] == [expected_pos]


def test_incrementally_trained_model_equals_model_rebuilt_from_file(project, tmp_path):
    project.add_label("侠客")
    for marks in (make_name_marks("entity", "侠客"), make_name_marks("pos", "PROPN"), make_name_marks(count=5)):
        project.answer(marks)
        project.updater.retrain(all_components=False)
    project.undo(project.answer([make_word_mark(0, TEXTS[0], "了房")]))
    project.save_model(tmp_path / "incremental")
    with Project(project.path) as reopened_project:
        reopened_project.save_model(tmp_path / "rebuilt")
    assert (tmp_path / "incremental").read_bytes() == (tmp_path / "rebuilt").read_bytes()
    assert kugiri.load(tmp_path / "incremental").cut(UNSEEN_TEXT) == project.update().cut(UNSEEN_TEXT)


def test_segmenter_only_model_is_embedded_and_gains_components(small_segmenter, tmp_path):
    model_path = tmp_path / "segmenter"
    small_segmenter.save(model_path)
    with Project(tmp_path / "project", model_path) as project:
        project.add_text(doc.text for doc in generate_corpus(30))
        project.add_label("THING")
        for component, column, value in (
            ("entities", "entity", "THING"),
            ("tags", "pos", "NOUN"),
            ("trees", "head", None),
        ):
            question = project.question(component)
            marks = [Mark(spot.sentence, column, spot.start, spot.end, value) for spot in question.spots]
            project.answer(marks, question)
    model_path.unlink()
    with Project(tmp_path / "project") as project:
        assert project.build_model().layers == ["words", "tags", "entities", "trees", "predicates"]
        project.undo(project.answers[1].id)
        assert project.updater.retrain(all_components=False)("丐丑").column("entity")


def test_held_out_text_is_neither_queried_nor_trained_on(project):
    project.add_corpus(GOLD_DOCS[:-1], held_out=True)
    assert project.update() is project.base_model
    assert {spot.sentence for spot in project.question().spots} == {len(GOLD_DOCS) - 1}


def test_sentence_inside_a_held_out_line_is_not_trained_on(project):
    project.add_corpus(Doc.from_words(GOLD_DOCS[0].words + GOLD_DOCS[1].words), held_out=True)
    project.answer(make_name_marks(count=1))
    assert project.update() is project.base_model


def test_prediction_diff_lists_the_changed_sentences(project, zh):
    project.updater.records_diffs = True
    project.update()
    project.answer(make_name_marks())
    analyzer = project.update()
    (diff,) = project.updater.recent_diffs
    assert diff.changed_indices == [index for index, text in enumerate(TEXTS) if analyzer.cut(text) != zh.cut(text)]
    assert diff.examples[0].after == (NAME,)


def test_learning_curve_rises_on_gold_text(project):
    project.add_corpus(GOLD_DOCS[-9:], held_out=True)
    for name in NAMES:
        for index, text in enumerate(TEXTS[:6]):
            if name in text:
                project.answer([make_word_mark(index, text, name)], seconds=10)
    progress = project.progress("words")
    assert (progress.tested_on, progress.tested, progress.answers, progress.minutes) == ("gold", 9, 6, 1)
    assert progress.points[0].accuracy < 0.9 < progress.points[-1].accuracy


def test_learning_curve_uses_withheld_answers_without_gold_text(small_segmenter):
    docs = generate_corpus(60, language=5)
    with Project(None, small_segmenter) as project:
        for index in project.repository.add_sentences(doc.text for doc in docs):
            project.answer([make_word_mark(index, docs[index].text, docs[index][1].text)], seconds=3, id=str(index))
        progress = project.progress("words")
    assert progress.tested_on == "answers"
    assert 5 < progress.tested < 20
    assert [point.answers for point in progress.points] == [0, 5, 10, 20, 40, 60]
    assert progress.points[0].accuracy < progress.points[-1].accuracy < 1
