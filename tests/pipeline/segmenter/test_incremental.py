import pytest
from support.synthetic_corpus import generate_corpus

import kugiri
from kugiri import Doc
from kugiri.pipeline.segmenter.training.config import SegmenterConfig
from kugiri.pipeline.segmenter.training.incremental import IncrementalTrainer, compact_trie
from kugiri.pipeline.segmenter.training.trainable_model import TrainableSegmenterModel


def train_incrementally(base, docs, **options):
    arrays = IncrementalTrainer(base.segmenter_model).train(docs, SegmenterConfig(**options))
    return kugiri.Analyzer(base.file.with_arrays(arrays))


@pytest.mark.parametrize("templates", ["five", "ten", "pointwise"])
def test_training_a_submodel_equals_training_the_full_model(templates):
    options = {"prune": 0, "corpus_words": False}
    base = kugiri.train(generate_corpus(200), templates=templates, **options)
    docs = [*generate_corpus(40, language=1), Doc.from_words(["新しい", "文字"])]
    actual = train_incrementally(base, docs, **options)
    expected = kugiri.train(docs, base=base, **options)
    for doc in generate_corpus(30, 1) + generate_corpus(30, 1, language=1) + docs:
        assert actual(doc.text).gap_probabilities == pytest.approx(expected(doc.text).gap_probabilities, abs=1e-3)


def test_a_merged_model_keeps_its_lexicon_and_survives_compaction(small_segmenter, tmp_path):
    docs = generate_corpus(40, language=1)
    merged = train_incrementally(small_segmenter, docs)
    expected = TrainableSegmenterModel.from_model(kugiri.train(docs, base=small_segmenter).segmenter_model)
    assert TrainableSegmenterModel.from_model(merged.segmenter_model).words == expected.words
    kugiri.Analyzer(merged.file.with_arrays(compact_trie(merged.segmenter_model))).save(tmp_path / "model")
    compacted = kugiri.load(tmp_path / "model")
    assert compacted.vocabulary == set(expected.vocabulary)
    for doc in docs:
        assert compacted(doc.text).gap_probabilities == merged(doc.text).gap_probabilities
