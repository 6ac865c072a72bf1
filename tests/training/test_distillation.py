"""`kugiri.distill` and its command."""

import numpy as np
import pytest
from support.synthetic_corpus import generate_treebank
from typer.testing import CliRunner

pytest.importorskip("torch")

import kugiri
from kugiri import Doc, KugiriError
from kugiri.cli.main import app
from kugiri.training.distillation_labels import label_texts


@pytest.fixture(scope="module")
def raw_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("distillation") / "raw.txt"
    path.write_text("\n\n".join(doc.text for doc in generate_treebank(200, seed=2)), "shift_jis")
    return path


def test_command_trains_accurate_student(small_analyzer, raw_path, tmp_path):
    small_analyzer.save(tmp_path / "teacher.kugiri")
    partial = Doc.from_words(["象", "が", "寝る"], {"entity": ["B-ANIMAL", "O", None], "head": [2, None, None]})
    kugiri.write_corpus([*generate_treebank(20), *[partial] * 10], tmp_path / "gold.jsonl")
    arguments = [tmp_path / "teacher.kugiri", raw_path, "--gold", tmp_path / "gold.jsonl", "--epochs", 12]
    result = CliRunner().invoke(app, ["distill", *map(str, arguments), "-o", str(tmp_path / "student.kugiri")])
    assert result.exit_code == 0, result.exception
    student = kugiri.load(tmp_path / "student.kugiri")
    assert student.layers == small_analyzer.layers
    assert student.components.get_component("trees").architecture == "neural"
    for doc in generate_treebank(20, seed=3):
        for name in ("pos", "lemma", "reading", "head", "dep", "entity"):
            assert student.from_words(doc.words).column(name) == doc.column(name)
    assert student.from_words(partial.words).entities[0].label == "ANIMAL"
    assert list((tmp_path / "student.kugiri.work").glob("labels-*"))


def test_interrupted_run_resumes_to_same_model(small_analyzer, raw_path, tmp_path):
    def interrupt(message):
        if message.startswith("network: step"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        kugiri.distill(small_analyzer, raw_path, work_directory=tmp_path, epochs=2, progress=interrupt)
    messages = []
    resumed = kugiri.distill(small_analyzer, raw_path, work_directory=tmp_path, epochs=2, progress=messages.append)
    assert messages[0].endswith("(cached)")
    assert sum(message.startswith(("network: resuming", "network: step")) for message in messages) == 2
    for key, array in kugiri.distill(small_analyzer, raw_path, epochs=2).file.get_arrays().items():
        assert np.array_equal(resumed.file.get_ndarray(key), array), key

    (checkpoint,) = tmp_path.glob("checkpoint-*")
    checkpoint.write_bytes(checkpoint.read_bytes()[:1000])
    with pytest.raises(KugiriError, match=r"checkpoint .* delete it"):
        kugiri.distill(small_analyzer, raw_path, work_directory=tmp_path, epochs=2)


def test_label_cache_depends_on_teacher_and_text(small_analyzer, tmp_path):
    def get_words(teacher, texts):
        return [doc.words for doc in label_texts(teacher, [texts], tmp_path, lambda message: None)]

    teacher = small_analyzer.without_words(())
    assert get_words(teacher, ["鳥が見る", " ", "鳥が見る"]) == [["鳥", "が", "見る"]]
    assert get_words(teacher, ["鳥を見る"]) == [["鳥", "を", "見る"]]
    teacher.add_word("鳥を")
    assert get_words(teacher, ["鳥を見る"]) == [["鳥を", "見る"]]


def test_invalid_input_is_rejected_before_labelling(small_analyzer, small_segmenter, raw_path, tmp_path):
    teacher_path = tmp_path / "teacher.kugiri"
    small_analyzer.save(teacher_path)
    (tmp_path / "blank.txt").write_text("\n \n")
    for teacher, raw, options, message in [
        (teacher_path, raw_path, {"output": teacher_path}, "is also an input"),
        (teacher_path, raw_path, {"output": raw_path}, "cannot write|is also an input"),
        (teacher_path, [raw_path, tmp_path / "missing.txt"], {}, "missing.txt"),
        (teacher_path, tmp_path / "blank.txt", {}, "holds no text"),
        (teacher_path, raw_path, {"epochs": 0}, "epochs must be at least 1"),
        (teacher_path, raw_path, {"work_directory": raw_path}, "cannot create the work directory"),
        (small_segmenter, raw_path, {}, "neither entities nor trees"),
    ]:
        with pytest.raises(KugiriError, match=message):
            kugiri.distill(teacher, raw, **{"work_directory": tmp_path / "work", **options})
    assert not list(tmp_path.glob("work/*"))


def test_student_keeps_grammar_without_learning_its_types(small_analyzer, tmp_path):
    config = small_analyzer.file.get_json("entities.config") | {"grammar": "zh"}
    teacher = kugiri.Analyzer(small_analyzer.file.with_arrays({"entities.config": config}))
    teacher.add_word("50%", pos="NOUN")
    (tmp_path / "raw.txt").write_text("50%", "utf-8")
    assert [span.label for span in teacher("50%").entities] == ["PERCENT"]
    recognizer = kugiri.distill(teacher, tmp_path / "raw.txt", epochs=1).components.get_component("entities")
    assert "PERCENT" in recognizer.labels["entity"]
    assert "PERCENT" not in recognizer.entity_types


def test_transformer_model_can_be_teacher(raw_path, tmp_path):
    pytest.importorskip("transformers")
    from support.tiny_encoder import save_tiny_encoder

    save_tiny_encoder(tmp_path / "encoder")
    teacher = kugiri.train(generate_treebank(20), encoder=tmp_path / "encoder", epochs=1)
    student = kugiri.distill(teacher, raw_path, epochs=1)
    architectures = [student.components.get_component(name).architecture for name in ("tags", "entities", "trees")]
    assert architectures == ["linear", "neural", "neural"]
    assert not student.file.get_arrays("transformer.")
    assert student("鳥が見る").column("head").count(-1) == 1
