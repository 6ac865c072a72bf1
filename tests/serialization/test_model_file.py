import gc
import math
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from support.synthetic_corpus import generate_treebank

import kugiri
from kugiri import ModelError
from kugiri.serialization import model_file
from kugiri.serialization.model_file import NUMPY_DTYPES, ModelFile
from kugiri.text.attributes import COLUMNS

TEXT = "".join(generate_treebank(1)[0].words)


def analyze_all(nlp):
    doc = nlp(TEXT)
    return doc.words, [doc.column(name) for name in COLUMNS]


def overwrite_bytes(data, offset, replacement):
    return data[:offset] + replacement + data[offset + len(replacement) :]


@pytest.fixture
def model_path(small_analyzer, tmp_path):
    path = tmp_path / "model.kugiri"
    small_analyzer.save(path)
    return path


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda data: b"", "empty"),
        (lambda data: data[:5], "truncated"),
        (lambda data: data[:100], "truncated"),
        (lambda data: data[:-1], "truncated"),
        (lambda data: "词 10 n\n".encode() * 9, "not a Kugiri model"),
        (lambda data: pickle.dumps({"a": 1}), "not a Kugiri model"),
        (lambda data: safetensors.numpy.save({"w": np.zeros(3)}), "safetensors file, but not a Kugiri model"),
        (lambda data: data.replace(b'format\\": 1', b'format\\": 9', 1), "newer Kugiri: it has format 9"),
        (lambda data: data.replace(b'format\\": 1', b'format\\": 0', 1), "damaged: its header"),
        (lambda data: overwrite_bytes(data, 20, b"}" * 9), "damaged: its header"),
        (lambda data: overwrite_bytes(data, len(data) // 2, b"\x7f" * 9), "damaged: .* checksum"),
    ],
)
def test_the_error_for_an_invalid_file_names_the_cause(small_segmenter, tmp_path, corrupt, message):
    path = tmp_path / "invalid.kugiri"
    path.write_bytes(corrupt(bytes(small_segmenter.file.data)))
    with pytest.raises(ModelError, match=f"invalid.kugiri.*{message}"):
        kugiri.load(path)


def test_the_error_for_a_missing_model_lists_the_bundled_models():
    with pytest.raises(ModelError, match="ja, zh"):
        kugiri.load("chinese")


def test_a_directory_is_rejected(tmp_path):
    with pytest.raises(ModelError, match="cannot open"):
        kugiri.load(tmp_path)


def test_the_safetensors_library_reads_a_model_file(small_analyzer, model_path):
    arrays = safetensors.numpy.load_file(model_path)
    assert arrays["words.weights.0"].shape == (small_analyzer.segmenter_model.layout.row_count, 8)


@pytest.mark.parametrize("dtype", [*NUMPY_DTYPES.values(), ">i4"])
def test_arrays_keep_their_dtype_and_shape(tmp_path, dtype):
    shapes = {"scalar": (), "empty": (0, 3), "matrix": (3, 5)}
    arrays = {key: np.arange(math.prod(shape)).astype(dtype).reshape(shape) for key, shape in shapes.items()}
    ModelFile.build(arrays).save(tmp_path / "first")
    ModelFile.open(tmp_path / "first").with_arrays({"about": {}}).save(tmp_path / "second")
    for loaded in (ModelFile.open(tmp_path / "second").get_arrays(), safetensors.numpy.load_file(tmp_path / "second")):
        for key, expected in arrays.items():
            assert (loaded[key].dtype, loaded[key].shape) == (expected.dtype.newbyteorder("<"), expected.shape)
            assert np.array_equal(loaded[key], expected)


@pytest.mark.parametrize(("stored", "required", "expected"), [(1, 1, 1), (1, 2, 2), (2, 1, 2)])
def test_an_update_raises_the_format_version_only_if_its_contents_require_it(
    tmp_path, monkeypatch, stored, required, expected
):
    monkeypatch.setattr(model_file, "LATEST_FORMAT_VERSION", 3)
    ModelFile.build({"first": [1]}, format_version=stored).save(tmp_path / "original")
    updated = ModelFile.open(tmp_path / "original").with_arrays({"second": [2]}, min_format_version=required)
    updated.with_arrays({"third": [3]}).save(tmp_path / "updated")
    assert ModelFile.open(tmp_path / "updated").format_version == expected
    assert ModelFile(bytes(updated.data), "copy").format_version == expected


def test_an_update_drops_the_arrays_under_a_prefix():
    file = ModelFile.build({"a.kept": [1], "b.dropped": [2], "b.replaced": [3]})
    updated = file.with_arrays({"b.replaced": [4]}, drop_prefix="b.")
    assert {key: updated.get_json(key) for key in updated.keys} == {"a.kept": [1], "b.replaced": [4]}
    with pytest.raises(ModelError, match=r"lacks b\.dropped"):
        updated.get_ndarray("b.dropped")


@pytest.mark.parametrize("name", ["model.gz", "model.csv", "model.JSONL"])
def test_an_extension_of_another_format_is_rejected(small_segmenter, tmp_path, name):
    with pytest.raises(kugiri.KugiriError, match="a model is not a"):
        small_segmenter.save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_an_open_model_is_unaffected_by_saving_over_its_file(small_segmenter, small_analyzer, model_path):
    original = model_path.read_bytes()
    nlp = kugiri.load(model_path)
    small_segmenter.save(model_path)
    assert analyze_all(nlp) == analyze_all(small_analyzer)
    assert bytes(nlp.file.data) == original


@pytest.mark.parametrize("corrupt", [lambda data: b"", lambda data: data[:999], lambda data: data[::-1]])
def test_a_file_overwritten_in_place_gives_the_original_results_or_an_error(small_analyzer, model_path, corrupt):
    partly_loaded = kugiri.load(model_path)
    fully_loaded = kugiri.load(model_path)
    analyze_all(fully_loaded)
    model_path.write_bytes(corrupt(model_path.read_bytes()))
    assert partly_loaded.cut(TEXT) == small_analyzer.cut(TEXT)
    assert analyze_all(fully_loaded) == analyze_all(small_analyzer)
    copy_path = model_path.with_name("copy.kugiri")
    for operation in (analyze_all, pickle.dumps, lambda nlp: nlp.save(copy_path)):
        with pytest.raises(ModelError, match="has changed since it was opened"):
            operation(partly_loaded)
    assert list(model_path.parent.iterdir()) == [model_path]


def test_a_language_model_is_unaffected_by_the_truncation_of_its_file(tmp_path):
    path = tmp_path / "words.lm"
    kugiri.lm.train(["a b c", "b c a", "c a b"], order=2, warn=lambda message: None).save(path)
    model = kugiri.lm.load(path)
    expected = model.score("a b c")
    path.write_bytes(b"")
    assert model.score("a b c") == expected


def test_a_model_larger_than_memory_is_unaffected_by_the_truncation_of_its_file(
    small_analyzer, model_path, monkeypatch
):
    monkeypatch.setattr("kugiri.serialization.byte_sources.get_memory_size", lambda: 0)
    nlp = kugiri.load(model_path)
    analyze_all(nlp)
    model_path.write_bytes(b"")
    assert analyze_all(nlp) == analyze_all(small_analyzer)


def test_file_descriptors_are_closed(model_path, monkeypatch):
    def count_descriptors():
        gc.collect()
        return len(list(Path("/dev/fd").iterdir()))

    initial_count = count_descriptors()
    expected = analyze_all(kugiri.load(model_path))
    assert count_descriptors() == initial_count
    monkeypatch.delattr(os, "preadv")  # As on Windows, where an open file cannot be replaced.
    nlp = kugiri.load(model_path)
    assert count_descriptors() == initial_count
    model_path.write_bytes(b"")
    assert analyze_all(nlp) == expected


def test_a_stored_model_uses_the_current_grapheme_rules(zh):
    assert zh.cut("😀\u17d2\u1780") == ["😀\u17d2\u1780"]
