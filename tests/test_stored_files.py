"""Models, projects and pickles written by commit 8ff2f6e still give its outputs. See data/format_1/README.md."""

import json

import pytest
from data.format_1 import outputs

import kugiri

# Training accumulates the rounding differences between platforms; inference does not.
TOLERANCES = {"stored": 1e-4, "bundled": 3e-4, "trained": 5e-3}


def flatten_json(value, path=""):
    """Map the path of each scalar and each empty container to its value."""
    if not value or not isinstance(value, dict | list):
        return {path: json.dumps(value) if isinstance(value, dict | list) else value}
    children = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, child in children for key, leaf in flatten_json(child, f"{path}/{name}").items()}


def read_expected_outputs(group):
    return json.loads((outputs.DATA_DIRECTORY / "expected" / f"{group}.json").read_text("utf-8"))


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return outputs.extract_files(tmp_path_factory.mktemp("format_1"))


@pytest.mark.parametrize(
    ("group", "case"), [(group, case) for group in TOLERANCES for case in read_expected_outputs(group)]
)
def test_stored_file_gives_expected_output(group, case, directory):
    expected = flatten_json(read_expected_outputs(group)[case])
    actual = flatten_json(outputs.compute_output(group, case, directory))
    assert actual == {
        path: pytest.approx(value, rel=1e-5, abs=TOLERANCES[group]) if isinstance(value, float) else value
        for path, value in expected.items()
    }


def test_every_stored_file_has_an_expected_output():
    tested_names = {case.split()[0] for group in TOLERANCES for case in read_expected_outputs(group)}
    stored_names = {path.stem for path in (outputs.DATA_DIRECTORY / "files").iterdir()}
    assert stored_names - tested_names == {"errors.kytea"}  # the corpus of review.project


def test_continued_training_adds_labels_and_keeps_untrained_layers(directory):
    base = kugiri.load(directory / "ja.kugiri")
    doc = kugiri.Doc.from_words(["パン", "を", "見", "た"], {"entity": ["B-FOOD", "O", "O", "O"]})
    nlp = kugiri.train([doc] * 10, base=directory / "ja.kugiri", layers=["entities"])
    text = "山田さんがパンを探した。"
    assert [(span.text, span.label) for span in nlp(text).entities] == [("山田さん", "PERSON"), ("パン", "FOOD")]
    assert nlp(text).confidence("head") == base(text).confidence("head")


@pytest.mark.parametrize("name", ["bundled.project", "custom.project"])
def test_stored_project_accepts_answers_and_undo(name, directory, tmp_path):
    path = tmp_path / name
    path.write_bytes((directory / name).read_bytes())
    marks = [kugiri.Mark(3, "gaps", 2, 5, "|--|")]
    with kugiri.Project(path) as project:
        stored_ids = [answer.id for answer in project.answers]
        assert project.undo(stored_ids[0]).layer == "words"
        new_id = project.answer(marks, author="李")
    with kugiri.Project(path) as project:
        assert [answer.id for answer in project.answers] == [*stored_ids[1:], new_id]
        assert list(project.answers[-1].marks) == marks
