"""The AdaGrad kernels against a reference implementation.

The optimizer's methods are C functions, so the tests call them through the kernels that wrap them.
"""

import numpy as np
import pytest

from kugiri import Doc
from kugiri.ml.linear.adagrad import AdaGradOptimizer
from kugiri.ml.linear.model import LinearModel
from kugiri.ml.linear.sparse_batch import SparseFeatureBatch, hash_contexts
from kugiri.ml.linear.weight_table import PADDING_BYTES
from kugiri.pipeline.features.candidate_ranker import CandidateRanker, build_ranker_feature_names
from kugiri.pipeline.features.feature_names import WINDOW_FEATURE_NAMES
from kugiri.pipeline.features.lexeme_table import LexemeTable
from kugiri.pipeline.tagger.decoder import GreedyTagDecoder, TagScorer

# Small enough for features to collide.
TABLE_SIZE = 64
LABEL_COUNT = 4
LEARNING_RATE = 0.3
SEED = 7
MIN_GRADIENT = 0.01


def compute_softmax(scores, mask=True):
    potentials = np.exp(scores - scores.max()) * mask
    return potentials / potentials.sum()


class ReferenceOptimizer:
    def __init__(self, dropout):
        self.weights = np.zeros(TABLE_SIZE + PADDING_BYTES)
        self.accumulators = np.ones(TABLE_SIZE + PADDING_BYTES)
        self.dropout = dropout
        self.random_state = SEED

    def sample_active_features(self, count):
        is_active = []
        for _ in range(count):
            self.random_state = (self.random_state * 6364136223846793005 + 1) % 2**64
            is_active.append((self.random_state >> 48) / 2**16 >= self.dropout)
        return np.array(is_active)

    def update_weight(self, index, gradient):
        self.accumulators[index] += gradient**2
        self.weights[index] += LEARNING_RATE * gradient / np.sqrt(self.accumulators[index])

    def update_options(self, weight_indices, gold_mask, sample_weight):
        """Train on one example. `weight_indices` is [options, features]; an option is a label or a candidate."""
        weight_indices = weight_indices[:, self.sample_active_features(weight_indices.shape[1])]
        if gold_mask is None:
            return
        scores = self.weights[weight_indices].sum(axis=1) / (1 - self.dropout)
        gradients = sample_weight * (compute_softmax(scores, gold_mask) - compute_softmax(scores))
        for indices, gradient in zip(weight_indices, gradients, strict=True):
            if abs(gradient) >= MIN_GRADIENT:
                for index in indices:
                    self.update_weight(index, gradient)

    def update_sparse(self, hashes, values, gold_label):
        weight_indices = get_label_indices(hashes)
        residuals = np.eye(LABEL_COUNT)[gold_label] - compute_softmax(self.weights[weight_indices] @ values)
        for feature, value in enumerate(values):
            for label in range(LABEL_COUNT):
                self.update_weight(weight_indices[label, feature], residuals[label] * value)


class OptimizerPair:
    """The compiled optimizer and the reference, in the same initial state."""

    def __init__(self, dropout):
        self.reference = ReferenceOptimizer(dropout)
        self.weights = self.reference.weights.astype(np.float32)
        self.accumulators = self.reference.accumulators.astype(np.float32)
        self.compiled = AdaGradOptimizer(self.weights.data, self.accumulators.data, LEARNING_RATE, dropout, SEED)

    def assert_equal(self):
        assert np.count_nonzero(self.weights) > LABEL_COUNT
        assert self.weights == pytest.approx(self.reference.weights, abs=1e-4)
        assert self.accumulators == pytest.approx(self.reference.accumulators, abs=1e-4)


def get_label_indices(hashes):
    """Return the weight index [labels, features] of each label and feature."""
    return np.arange(LABEL_COUNT)[:, None] + hashes % TABLE_SIZE


def generate_gold_mask(rng):
    """Allow one or two options, as full or partial annotation does."""
    mask = np.zeros(LABEL_COUNT, np.uint8)
    mask[rng.integers(LABEL_COUNT, size=2)] = 1
    return mask


def extract_token_features(words):
    doc = Doc.from_words(words)
    return LexemeTable.create_empty({}).create_extractor().extract_features(doc.text, doc.token_offset_bytes)


@pytest.mark.parametrize("dropout", [0, 0.3])
def test_multiclass_updates_match_the_reference_implementation(dropout):
    rng = np.random.default_rng(0)
    model = LinearModel.zeros(["bias", "word0", "word-1+word0", "shape1"], WINDOW_FEATURE_NAMES)
    features = extract_token_features(rng.choice(["山", "川上", "ab", "12"], 60).tolist())
    token_hashes = np.frombuffer(features.hash_features(model.templates), np.uint32).reshape(len(features), -1)
    scorer = TagScorer(model.templates, model.table, LABEL_COUNT, memoryview(bytes(8)))
    decoder = GreedyTagDecoder(scorer, [("X", None, "X", None)] * LABEL_COUNT)
    optimizers = OptimizerPair(dropout)
    for token, hashes in enumerate(token_hashes):
        gold_mask = generate_gold_mask(rng) if token % 5 else None
        sample_weight = rng.choice([1, 0.5, 0.04])
        mask_bytes = None if gold_mask is None else gold_mask.tobytes()
        decoder.update(optimizers.compiled, features, token, [mask_bytes], sample_weight)
        optimizers.reference.update_options(get_label_indices(hashes), gold_mask, sample_weight)
    optimizers.assert_equal()


@pytest.mark.parametrize("dropout", [0, 0.3])
def test_ranking_updates_match_the_reference_implementation(dropout):
    rng = np.random.default_rng(0)
    template_texts = ["first", "second", "first+second"]
    model = LinearModel.zeros(template_texts, build_ranker_feature_names(["first", "second"]))
    ranker = CandidateRanker(model.templates, model.table, candidate_width=2)
    candidate_templates = LinearModel.zeros(template_texts, ["first", "second"]).templates
    features = extract_token_features(["山"])
    optimizers = OptimizerPair(dropout)
    for _ in range(60):
        candidates = rng.integers(5, size=(LABEL_COUNT, 2), dtype=np.uint32)
        contexts = np.pad(candidates, ((0, 0), (0, 1)))
        hashes = np.frombuffer(hash_contexts(candidate_templates, contexts.data), np.uint32).reshape(LABEL_COUNT, -1)
        gold_mask = generate_gold_mask(rng)
        sample_weight = rng.choice([1, 0.5, 0.04])
        ranker.update(optimizers.compiled, gold_mask.tobytes(), sample_weight, features, 0, candidates.tobytes())
        optimizers.reference.update_options(hashes % TABLE_SIZE, gold_mask, sample_weight)
    optimizers.assert_equal()


def test_sparse_updates_match_the_reference_implementation():
    rng = np.random.default_rng(0)
    row_offsets = np.cumsum([0, *rng.integers(6, size=40)], dtype=np.int64)
    hashes = rng.integers(2**32, size=row_offsets[-1], dtype=np.uint32)
    values = rng.normal(size=row_offsets[-1]).astype(np.float32)
    batch = SparseFeatureBatch(hashes.data, values.data, row_offsets.data)
    optimizers = OptimizerPair(dropout=0)
    for row in range(batch.row_count):
        gold_label = int(rng.integers(LABEL_COUNT))
        entries = slice(row_offsets[row], row_offsets[row + 1])
        batch.update(optimizers.compiled, row, LABEL_COUNT, gold_label)
        optimizers.reference.update_sparse(hashes[entries], values[entries], gold_label)
    optimizers.assert_equal()
