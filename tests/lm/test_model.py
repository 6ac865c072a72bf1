import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from support.reference_lm import train_silently
from support.synthetic_corpus import any_text, generate_corpus

import kugiri
from kugiri import KugiriError, lm
from kugiri.serialization.model_file import ModelFile


@pytest.fixture(scope="module")
def model():
    return train_silently(generate_corpus(500), order=4)


@pytest.mark.parametrize("name", ["model.arpa", "MODEL.ARPA.gz", "模型.lm"])
@pytest.mark.parametrize("order", [1, 4])
def test_saved_model_gives_same_scores(tmp_path, name, order):
    model = train_silently(generate_corpus(200), output=tmp_path / name, order=order)
    texts = generate_corpus(50, 1)
    reloaded = lm.load(tmp_path / name)
    assert reloaded.counts == model.counts
    assert reloaded.score_many(doc.words for doc in texts) == model.score_many(doc.words for doc in texts)


def test_model_file_is_safetensors_and_distinct_from_analyzer(model, tmp_path):
    model.save(tmp_path / "lm")
    assert set(safetensors.numpy.load_file(tmp_path / "lm")) == {
        "lm.config",
        "lm.words",
        "lm.1",
        "lm.2",
        "lm.3",
        "lm.4",
    }
    with pytest.raises(KugiriError, match="is a language model"):
        kugiri.load(tmp_path / "lm")
    with pytest.raises(KugiriError, match="not a language model"):
        lm.load(kugiri.analyzer.BUNDLED_MODELS["en"])


def test_batches_threads_long_sentences_and_pickles_agree(model):
    sentences = [doc.words for doc in generate_corpus(400)]
    sentences[7:7] = [[word for words in sentences for word in words], []]
    expected = [sum(score.log10 for score in model.word_scores(words)) for words in sentences]
    assert pickle.loads(pickle.dumps(model)).score_many(sentences) == pytest.approx(expected)
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(model.score, sentences)) == pytest.approx(expected)
    long_sentence = sentences[7]
    scores = model.word_scores(long_sentence)
    for i in range(1000, 1050):
        assert scores[i] == model.word_scores(long_sentence[i - 3 : i + 1], bos=False)[3]


@given(texts=st.lists(any_text, min_size=1, max_size=4), unit=st.sampled_from(["word", "character"]))
def test_tokenization_matches_str_split(texts, unit):
    tokens = {token for text in texts for token in (text.split() if unit == "word" else "".join(text.split()))}
    if tokens:
        model = pickle.loads(pickle.dumps(train_silently(texts, unit=unit, input_format="words")))
        assert set(model.words[3:]) == tokens
        assert not any(score.unknown for text in texts for score in model.word_scores(text))


def test_corrupt_tables_cause_no_out_of_bounds_access(model, tmp_path):
    rng = random.Random(0)
    for key in ["lm.1", "lm.2", "lm.3"] * 10:
        arrays = {name: array.copy() for name, array in model.file.get_arrays().items()}
        noise = np.frombuffer(rng.randbytes(arrays[key].nbytes), arrays[key].dtype)
        arrays[key] = noise[: rng.choice([len(noise), len(noise) // 2, 4, 0])]
        with suppress(KugiriError):
            corrupt_model = lm.LanguageModel(ModelFile.build(arrays))
            assert len(corrupt_model.score_many(doc.words for doc in generate_corpus(5))) == 5
            corrupt_model.save(tmp_path / "model.arpa")
