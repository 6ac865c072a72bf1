"""The encoder of a model file, and its states for a batch."""

from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from kugiri.ml.neural.encoder import BiLstmEncoder
from kugiri.ml.neural.layers import Floats
from kugiri.pipeline.batch import DocBatch
from kugiri.pipeline.features.feature_names import TOKEN_FEATURE_NAMES
from kugiri.pipeline.features.token_features import TokenFeatureMatrix
from kugiri.serialization.model_file import ModelFile
from kugiri.util.hashing import hash_string

NEURAL_ARCHITECTURE = "neural"
ENCODER_PREFIX = "student"
# The token features that have embeddings. Stored vocabularies depend on these names.
EMBEDDED_FEATURE_NAMES = tuple("word first last start ending shape length listed senses usual cluster pos tag".split())
FEATURE_COLUMNS = np.array([TOKEN_FEATURE_NAMES.index(name) for name in EMBEDDED_FEATURE_NAMES])
FEATURE_SEEDS = np.array([hash_string(name) for name in EMBEDDED_FEATURE_NAMES], np.uint32)

_encoders: WeakKeyDictionary[ModelFile, BiLstmEncoder] = WeakKeyDictionary()


def load_encoder(file: ModelFile) -> BiLstmEncoder:
    """Return the encoder of `file`. All its components get the same instance."""
    return _encoders.get(file) or _encoders.setdefault(file, BiLstmEncoder.from_file(file, ENCODER_PREFIX))


def compute_feature_keys(features: TokenFeatureMatrix) -> NDArray[np.uint32]:
    """Return the encoder's input, [token_count, len(EMBEDDED_FEATURE_NAMES)]."""
    rows = np.frombuffer(features.to_bytes(), np.uint32).reshape(-1, len(TOKEN_FEATURE_NAMES))
    return rows.take(FEATURE_COLUMNS, axis=1) ^ FEATURE_SEEDS


def encode_batch(encoder: BiLstmEncoder, batch: DocBatch) -> Floats:
    """Return the states of the tokens of `batch`, which are computed once for all components."""
    cached = batch.features.states
    if cached is None or cached[0] is not encoder:
        cached = encoder, encoder.encode(compute_feature_keys(batch.features.tokens), batch.sentence_starts)
        batch.features.states = cached
    states: Floats = cached[1]
    return states
