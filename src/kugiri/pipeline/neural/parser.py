"""The neural `trees` component."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from kugiri.ml.neural.encoder import BiLstmEncoder
from kugiri.ml.neural.layers import compute_softmax
from kugiri.ml.neural.tree_head import TreeHead
from kugiri.pipeline.batch import DocBatch
from kugiri.pipeline.component import (
    UNANNOTATED,
    Columns,
    Component,
    build_config_entry,
    encode_constraints,
    validate_labels,
)
from kugiri.pipeline.neural.encoder import ENCODER_PREFIX, NEURAL_ARCHITECTURE, encode_batch, load_encoder
from kugiri.pipeline.parser.model import ROOT_RELATION, get_head_constraints
from kugiri.serialization.model_file import ModelFile
from kugiri.text.constants import ROOT


class NeuralDependencyParser(Component):
    """A graph-based parser over the states of the shared encoder."""

    name: ClassVar[str] = "trees"
    architecture: ClassVar[str] = NEURAL_ARCHITECTURE
    requires: ClassVar[tuple[str, ...]] = ("words", "tags")
    provides: ClassVar[tuple[str, ...]] = ("head", "dep")

    def __init__(self, relations: Sequence[str], encoder: BiLstmEncoder, head: TreeHead) -> None:
        self.relations = list(relations)
        self.encoder = encoder
        self.head = head
        self._relation_names = np.array([*relations, ROOT_RELATION], object)

    @classmethod
    def from_arrays(cls, file: ModelFile) -> Self:
        relations = validate_labels(file.get_json("trees.config")["relations"])
        encoder = load_encoder(file)
        return cls(relations, encoder, TreeHead.from_file(file, "trees", encoder.width, len(relations)))

    def to_arrays(self) -> dict[str, object]:
        return {
            **build_config_entry(self, {"relations": self.relations}),
            **self.encoder.to_arrays(ENCODER_PREFIX),
            **self.head.to_arrays("trees"),
        }

    @property
    def labels(self) -> Mapping[str, tuple[str, ...]]:
        return {"dep": tuple(dict.fromkeys([*self.relations, ROOT_RELATION]))}

    def predict(self, batch: DocBatch) -> Columns:
        states = encode_batch(self.encoder, batch)
        heads = self._build_constraints(batch)
        self.head.create_decoder(states).decode(batch.sentence_starts, heads)
        relation_ids = self.head.score_relations(states, heads).argmax(axis=1)
        relation_ids[heads == ROOT] = len(self.relations)
        return {"head": heads.tolist(), "dep": self._relation_names[relation_ids].tolist()}

    def predict_proba(self, batch: DocBatch) -> Columns:
        """The probability of a relation is conditional on the predicted head."""
        states = encode_batch(self.encoder, batch)
        heads = self._build_constraints(batch)
        is_fixed = heads != UNANNOTATED
        decoder = self.head.create_decoder(states)
        decoder.decode(batch.sentence_starts, heads)
        head_probabilities = np.where(is_fixed, 1.0, decoder.compute_probabilities(batch.sentence_starts, heads))
        relation_probabilities = compute_softmax(self.head.score_relations(states, heads)).max(axis=1)
        relation_probabilities[heads == ROOT] = 1
        return {"head": head_probabilities.tolist(), "dep": relation_probabilities.tolist()}

    def _build_constraints(self, batch: DocBatch) -> NDArray[np.int32]:
        heads = get_head_constraints(batch)
        if heads:
            return np.array(encode_constraints(heads), np.int32)
        return np.full(len(batch.features.tokens), UNANNOTATED, np.int32)
