"""The default back end: logistic regression on token features and on numeric features of the sentence."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from kugiri.analyzer import Analyzer
from kugiri.ml.linear.feature_templates import FeatureTemplates
from kugiri.ml.linear.model import LinearModel
from kugiri.ml.linear.sparse_batch import SparseFeatureBatch
from kugiri.ml.linear.training import OptimizerConfig, TrainingState
from kugiri.pipeline.features.feature_names import WINDOW_FEATURE_NAMES
from kugiri.pipeline.pipeline import get_token_features
from kugiri.proofread.classifier.base import Backend, SaliencyFunction
from kugiri.proofread.classifier.calibration import FloatArray, IndexArray
from kugiri.proofread.labels import KEPT, LEVELS, Label
from kugiri.proofread.text_blocks import ITEM, Context
from kugiri.serialization.model_file import ModelContents, ModelFile
from kugiri.text.doc import Doc
from kugiri.util.hashing import hash_string

ARRAY_PREFIX = "levels.linear"
TOKEN_TEMPLATES = """
    word0 first0 last0 ending0 start0 last0+first1 word0+word1 word-1+word0+word1 word0+first1 last0+word1 tag0 cluster0
""".split()
# The L2 norm of all token features of a sentence.
TOKEN_FEATURE_NORM = 1.2
# The factor applied to each sentence feature.
SENTENCE_FEATURE_SCALE = 0.15
OPTIMIZER_CONFIG = OptimizerConfig(learning_rate=0.08, dropout=0, table_bytes_per_example=64, max_table_bits=21)
DEFAULT_EPOCHS = 20
DEFAULT_PATIENCE = 2


def compute_sentence_features(lengths: FloatArray, contexts: Sequence[Context]) -> dict[str, ArrayLike]:
    """Return each numeric feature's value for every sentence, scaled to about zero mean and unit variance.

    The hash of a key selects its weights, and model files do not store the keys. Renaming one would silently change
    the scores of every trained model.
    """
    columns = map(np.array, zip(*contexts, strict=True))
    kind, position, cited, _, count_before, count_after, mean_length, mean_cited, mean_items = columns
    sentence_count = count_before + count_after + 1
    return {
        "bias": np.ones(len(sentence_count)),
        # The length of the sentence, in characters.
        "length": 1.7 * np.log(lengths / 40),
        # The number of sentences before it, after it, and in the whole document.
        "before": np.log1p(count_before.clip(0, 300)) - 3,
        "after": np.log1p(count_after.clip(0, 300)) - 3,
        "size": np.log(sentence_count.clip(0, 600)) - 4,
        # Its relative position in the document.
        "depth": 3 * count_before / sentence_count - 1.5,
        # Whether it is the first sentence of the document, and of its block.
        "first": count_before == 0,
        "opens": np.where(position == 0, 1, -1),
        # Whether it is in a list item.
        "item": np.where(kind == ITEM, 1.5, -0.5),
        # Whether it has a footnote.
        "cited": np.where(cited, 1.7, -0.3),
        # Of the document: the fraction of sentences with a footnote, their mean length, and the fraction in lists.
        "mean_cited": 4 * np.sqrt(mean_cited) - 1,
        "mean_length": 3 * np.log1p(mean_length.clip(0, 60)) - 10,
        "mean_items": 4 * mean_items - 1.5,
    }


SENTENCE_FEATURE_HASHES = np.array(
    [hash_string(name) for name in compute_sentence_features(np.ones(1), [Context()])], np.uint32
)


class SentenceFeatureBatch:
    """A sparse row for each sentence, in two segments: its sentence features, and then its tokens' features."""

    def __init__(self, contexts: Sequence[Context], docs: Iterable[Doc], templates: FeatureTemplates) -> None:
        sentence_hashes = SENTENCE_FEATURE_HASHES.tobytes()
        lengths: list[int] = []
        segments: list[bytes | bytearray] = []
        for doc in docs:
            lengths.append(len(doc.text))
            segments += [sentence_hashes, get_token_features(doc).hash_features(templates)]
        self.hashes = np.frombuffer(b"".join(segments), np.uint32)
        segment_sizes = np.array(list(map(len, segments)), np.int64) // self.hashes.itemsize
        self.segment_offsets = np.append(0, np.cumsum(segment_sizes))
        row_offsets = self.segment_offsets[::2].copy()
        token_values = TOKEN_FEATURE_NORM / np.sqrt(np.maximum(segment_sizes, 1))
        values = np.repeat(token_values.astype(np.float32), segment_sizes)
        sentence_values = np.column_stack(list(compute_sentence_features(np.array(lengths, float), contexts).values()))
        sentence_indices = row_offsets[:-1, None] + np.arange(len(SENTENCE_FEATURE_HASHES))
        values[sentence_indices] = SENTENCE_FEATURE_SCALE * sentence_values
        self.sparse_batch = SparseFeatureBatch(self.hashes.data, values.data, row_offsets.data)

    def get_token_hashes(self, row: int) -> IndexArray:
        return self.hashes[self.segment_offsets[2 * row + 1] : self.segment_offsets[2 * row + 2]].astype(np.intp)

    def compute_scores(self, model: LinearModel, rows: list[int]) -> FloatArray:
        scores = self.sparse_batch.compute_scores(model.table, rows, len(LEVELS))
        return np.frombuffer(scores, np.float32).reshape(-1, len(LEVELS))


class LinearClassifier:
    """A token's saliency is the amount by which its features favor the predicted level over level 0."""

    def __init__(self, file: ModelFile) -> None:
        self.model = LinearModel.from_file(file, ARRAY_PREFIX, WINDOW_FEATURE_NAMES)
        self.weights = np.frombuffer(self.model.table.data, np.uint8)
        self.hash_mask = 2 ** (len(self.weights).bit_length() - 1) - 1

    def predict(self, contexts: Sequence[Context], docs: Sequence[Doc]) -> tuple[FloatArray, SaliencyFunction]:
        features = SentenceFeatureBatch(contexts, docs, self.model.templates)

        def compute_saliency(index: int, level: int) -> FloatArray:
            offsets = features.get_token_hashes(index) & self.hash_mask
            margins = self.weights[offsets + level].astype(np.float32) - self.weights[offsets + KEPT]
            return np.asarray(margins.reshape(-1, self.model.templates.template_count).sum(axis=1).clip(0))

        return features.compute_scores(self.model, list(range(len(docs)))), compute_saliency


class LinearTrainingRun:
    def __init__(self, features: SentenceFeatureBatch, levels: list[int], seed: int) -> None:
        self.features = features
        self.levels = levels
        self.rng = np.random.default_rng(seed)
        initial_model = LinearModel.zeros(TOKEN_TEMPLATES, WINDOW_FEATURE_NAMES)
        self.state = TrainingState(initial_model, OPTIMIZER_CONFIG, len(levels), seed)
        self.model = self.state.build_model()

    def train_epoch(self, rows: IndexArray) -> None:
        for row in self.rng.permutation(rows).tolist():
            self.features.sparse_batch.update(self.state.optimizer, row, len(LEVELS), self.levels[row])
        self.state.end_epoch()
        self.model = self.state.build_model()

    def compute_scores(self, rows: IndexArray) -> FloatArray:
        return self.features.compute_scores(self.model, rows.tolist())

    def to_arrays(self) -> ModelContents:
        return self.model.to_arrays(ARRAY_PREFIX)


def prepare_backend(labels: Sequence[Label], nlp: Analyzer) -> Backend:
    """Extract the features of all `labels` once, for any number of training runs."""
    templates = FeatureTemplates(TOKEN_TEMPLATES, WINDOW_FEATURE_NAMES)
    docs = (nlp(label.text) for label in labels)
    features = SentenceFeatureBatch([label.context for label in labels], docs, templates)
    levels = [label.level for label in labels]
    return Backend(lambda seed: LinearTrainingRun(features, levels, seed), DEFAULT_EPOCHS, DEFAULT_PATIENCE, refit=True)
