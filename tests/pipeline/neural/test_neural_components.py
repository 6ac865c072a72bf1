"""The neural components, on a random encoder whose heads are trained without PyTorch."""

import pickle
import subprocess
import sys
from itertools import chain

import numpy as np
import pytest
from support import reference_neural as reference
from support.synthetic_corpus import generate_treebank

import kugiri
from kugiri import Analyzer, Doc, ModelError
from kugiri.ml.linear.model import LinearModel
from kugiri.pipeline.dataset import TrainingDataset, TrainingOptions
from kugiri.pipeline.features.feature_names import WINDOW_FEATURE_NAMES
from kugiri.pipeline.ner.trainer import TEMPLATES
from kugiri.pipeline.neural.calibration import calibrate_parser, calibrate_recognizer
from kugiri.pipeline.neural.encoder import compute_feature_keys
from kugiri.pipeline.neural.entities import NeuralEntityRecognizer
from kugiri.pipeline.neural.parser import NeuralDependencyParser

COLUMNS = ("head", "dep", "entity")
TEST_DOCS = generate_treebank(40, seed=1)


@pytest.fixture(scope="module")
def student(small_analyzer):
    rng = np.random.default_rng(0)
    docs = generate_treebank(200)
    batch = small_analyzer.get_pipeline().build_batch([small_analyzer(doc) for doc in docs])
    encoder = reference.create_encoder(rng, np.unique(compute_feature_keys(batch.features.tokens)), width=64)
    parser = NeuralDependencyParser(["case"], encoder, reference.create_tree_head(rng, 64, 1))
    sparse = LinearModel.zeros(TEMPLATES, WINDOW_FEATURE_NAMES)
    recognizer = NeuralEntityRecognizer([], sparse, encoder, reference.create_output_layer(rng, 64, 1))
    file = small_analyzer.file.with_arrays(parser.to_arrays(), drop_prefix="trees.").with_arrays(recognizer.to_arrays())
    return kugiri.train(docs, base=Analyzer(file), layers=["entities", "trees"])


def get_results(doc):
    return [(doc.column(name), doc.confidence(name)) for name in COLUMNS]


def compute_accuracy(nlp, name):
    pairs = [zip(nlp.from_words(doc.words).column(name), doc.column(name), strict=True) for doc in TEST_DOCS]
    return np.mean([predicted == expected for predicted, expected in chain.from_iterable(pairs)])


@pytest.mark.parametrize("name", COLUMNS)
def test_fine_tuning_learns_new_labels(student, name):
    assert compute_accuracy(student, name) > (0.95 if name == "entity" else 0.8)
    assert {student.components.get_component(name).architecture for name in ("entities", "trees")} == {"neural"}


def test_results_do_not_depend_on_batch(student):
    columns = {"head": [2, 0, None], "entity": [None, "I-X", None]}
    texts = [
        *(doc.text for doc in TEST_DOCS),
        "",
        " ",
        "鳥",
        Doc.from_words(["鳥", "が", "見る"], columns),
        "甲氏が寝た。鳥を",
    ]
    assert list(map(get_results, student.analyze_many(texts))) == [get_results(student(text)) for text in texts]
    docs = list(map(student, texts))
    for name in ("entities", "trees"):
        component = student.components.get_component(name)
        separate = [component.predict_proba(student.get_pipeline().build_batch([doc])) for doc in docs]
        for column, values in component.predict_proba(student.get_pipeline().build_batch(docs)).items():
            assert values == [value for columns in separate for value in columns[column]]


def test_components_share_one_pass_of_encoder(student, monkeypatch):
    encoder_class = type(student.components.get_component("trees").encoder)
    calls = []
    encode = encoder_class.encode
    monkeypatch.setattr(encoder_class, "encode", lambda *arguments: calls.append(1) or encode(*arguments))
    list(student.analyze_many(["鳥が見る", "甲氏を見た"]))
    get_results(student("鳥が見る"))
    assert len(calls) == 2


def test_annotation_constrains_results(student):
    columns = {"dep": ["root", None, None], "head": [None, 2, None], "entity": [None, "I-WHO", None]}
    doc = student(Doc.from_words(["鳥", "が", "見る"], columns))
    assert doc.column("head") == [-1, 2, 0]
    assert doc.confidence("head")[:2] == [1, 1]
    assert doc.column("entity")[:2] == ["B-WHO", "I-WHO"]


def test_partial_annotation_adds_labels_and_keeps_encoder(student):
    words = ["草花", "を", "鳥", "が", "得る"]
    unannotated = [None] * 4
    columns = {"head": [4, *unannotated], "dep": ["plant", *unannotated], "entity": ["B-PLANT", "O", None, None, None]}
    tuned = kugiri.train([kugiri.Corpus([Doc.from_words(words, columns)], weight=5)], base=student)
    doc = tuned.from_words(words)
    assert (doc[0].dep, [(span.text, span.label) for span in doc.entities]) == ("plant", [("草花", "PLANT")])
    assert doc.column("dep")[1::2] == ["case", "case"]
    for key, array in student.file.get_arrays("student.").items():
        assert np.array_equal(tuned.file.get_ndarray(key), array)


def test_calibration_lowers_confidence_of_wrong_predictions(student):
    docs = []
    for doc in TEST_DOCS:
        columns = {"head": [*range(1, len(doc)), -1], "dep": ["case"] * len(doc), "entity": ["B-WHO"] * len(doc)}
        docs += [doc, Doc.from_words(doc.words, columns)]
    dataset = TrainingDataset(docs, [1] * len(docs), TrainingOptions(1))
    features = dataset.extract_tagged_features(student.components)
    parser = calibrate_parser(student.components.get_component("trees"), dataset, features)
    recognizer = calibrate_recognizer(student.components.get_component("entities"), dataset, features)
    calibrated = Analyzer(student.file.with_arrays(parser.to_arrays() | recognizer.to_arrays()))
    before, after = student(TEST_DOCS[0].text), calibrated(TEST_DOCS[0].text)
    assert after.column("head") == before.column("head")
    for name in COLUMNS:
        assert sum(after.confidence(name)) < sum(before.confidence(name)) - 0.1


def test_saved_and_pickled_models_give_same_results(student, tmp_path):
    student.save(tmp_path / "student.kugiri")
    for restored in (kugiri.load(tmp_path / "student.kugiri"), pickle.loads(pickle.dumps(student))):
        assert get_results(restored(TEST_DOCS[0].text)) == get_results(student(TEST_DOCS[0].text))


def test_every_damaged_array_is_reported(student):
    arrays = student.file.get_arrays()
    keys = [key for key in arrays if key.startswith(("student.", "trees.", "entities.head."))]
    for key in keys:
        array = arrays[key]
        variants = [array[:-1], array[None], array.astype(np.float64)]
        if key.endswith(".config"):
            variants = [{"architecture": "neural", "layer_count": count, "relations": []} for count in (0, 10**9, "2")]
        elif array.dtype == np.float32:
            variants += [np.full_like(array, value) for value in (np.nan, np.inf, -1e30)]
        for variant in variants:
            with pytest.raises(ModelError, match="is damaged"):
                get_results(Analyzer(student.file.with_arrays({key: variant}))("鳥が見る"))


def test_project_retrains_heads_without_torch(student, tmp_path):
    student.save(tmp_path / "student.kugiri")
    script = """
import sys, kugiri
with kugiri.Project("a.project", "student.kugiri") as project:
    project.add_text(["草花を鳥が得る"])
    project.add_label("PLANT")
    project.answer([kugiri.Mark(0, "entity", 0, 2, "PLANT"), kugiri.Mark(0, "head", 3, 4, (0, 2))])
    assert project.base_model("草花を鳥が得る")[2].head.text != "草花"
    doc = project.update()("草花を鳥が得る")
assert (doc.entities[0].text, doc.entities[0].label) == ("草花", "PLANT")
assert doc[2].head.text == "草花"
assert "torch" not in sys.modules
"""
    result = subprocess.run([sys.executable, "-X", "utf8", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
