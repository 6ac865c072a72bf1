"""The head that scores dependency arcs and their relations from the encoder's states."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from kugiri.ml.neural.arc_decoder import ArcDecoder
from kugiri.ml.neural.kernels import apply_tanh
from kugiri.ml.neural.layers import MAX_INPUT_SUM, Floats, QuantizedLinear, compute_softmax, read_tensor
from kugiri.ml.neural.output_layer import FineTuningConfig, OutputLayer
from kugiri.serialization.model_file import ModelFile
from kugiri.text.constants import ROOT

# A token's head is at most this many tokens away, so that time is linear in the length of a sentence.
MAX_HEAD_DISTANCE = 100


def compute_relation_inputs(
    dependent_layer: QuantizedLinear, head_layer: QuantizedLinear, dependent_states: Floats, head_states: Floats
) -> Floats:
    """Return the hidden layer of the relation classifier, for one arc in each row."""
    hidden = dependent_layer.compute_outputs(dependent_states)
    hidden += head_layer.compute_outputs(head_states)
    apply_tanh(hidden)
    return hidden


@dataclass(frozen=True)
class TreeHead:
    """A bilinear arc scorer with a distance bias (see `ArcDecoder`), and a relation classifier with a hidden layer."""

    query_layer: OutputLayer
    key_layer: QuantizedLinear
    distance_bias: Floats  # [2 * MAX_HEAD_DISTANCE + 1]
    dependent_layer: QuantizedLinear
    head_layer: QuantizedLinear
    relation_layer: OutputLayer

    @classmethod
    def from_file(cls, file: ModelFile, prefix: str, width: int, relation_count: int) -> Self:
        key_layer = QuantizedLinear.from_file(file, f"{prefix}.key", width)
        dependent_layer = QuantizedLinear.from_file(file, f"{prefix}.dependent", width)
        for size in (key_layer.output_count, dependent_layer.output_count):
            if size % 8 or size > MAX_INPUT_SUM:
                raise ValueError(f"a hidden layer has {size} units; expected a multiple of 8 up to {MAX_INPUT_SUM}")
        return cls(
            OutputLayer.from_file(file, f"{prefix}.query", width, key_layer.output_count),
            key_layer,
            read_tensor(file, f"{prefix}.distance_bias", np.float32, (2 * MAX_HEAD_DISTANCE + 1,)),
            dependent_layer,
            QuantizedLinear.from_file(file, f"{prefix}.head", width, dependent_layer.output_count),
            OutputLayer.from_file(file, f"{prefix}.relation", dependent_layer.output_count, relation_count),
        )

    def to_arrays(self, prefix: str) -> dict[str, object]:
        return {
            **self.query_layer.to_arrays(f"{prefix}.query"),
            **self.key_layer.to_arrays(f"{prefix}.key"),
            f"{prefix}.distance_bias": self.distance_bias,
            **self.dependent_layer.to_arrays(f"{prefix}.dependent"),
            **self.head_layer.to_arrays(f"{prefix}.head"),
            **self.relation_layer.to_arrays(f"{prefix}.relation"),
        }

    def compute_keys(self, states: Floats) -> Floats:
        keys = self.key_layer.compute_outputs(states)
        apply_tanh(keys)
        return keys

    def create_decoder(self, states: Floats) -> ArcDecoder:
        queries = self.query_layer.linear.compute_outputs(states)
        return ArcDecoder(queries, self.compute_keys(states), self.distance_bias)

    def score_relations(self, states: Floats, heads: NDArray[np.int32]) -> Floats:
        """Return the scores [token_count, relation_count]. The row of a token without a head is meaningless."""
        head_states = states.take(heads, axis=0, mode="clip")
        hidden = compute_relation_inputs(self.dependent_layer, self.head_layer, states, head_states)
        return self.relation_layer.linear.compute_outputs(hidden)

    def apply_temperatures(self, arc_temperature: float, relation_temperature: float) -> Self:
        """Return a head whose scores are divided by the temperatures."""
        return replace(
            self,
            query_layer=self.query_layer.scale_outputs(1 / arc_temperature),
            distance_bias=self.distance_bias / np.float32(arc_temperature),
            relation_layer=self.relation_layer.scale_outputs(1 / relation_temperature),
        )

    def fine_tune_arcs(
        self,
        states: Floats,
        sentence_starts: Sequence[int],
        heads: NDArray[np.int32],
        weights: Floats,
        config: FineTuningConfig,
    ) -> Self:
        """Train the queries on each token whose element of `heads` is ROOT or a token within the window."""
        offsets = np.where(heads == ROOT, 0, heads - np.arange(len(heads)))
        tokens = np.flatnonzero((heads >= ROOT) & (np.abs(offsets) <= MAX_HEAD_DISTANCE))
        starts = np.array(sentence_starts)
        sentences = starts.searchsorted(tokens, "right") - 1
        keys = self.compute_keys(states)

        def compute_gradient(rows: NDArray[np.intp], queries: Floats) -> Floats:
            dependents = tokens[rows, None]
            first, end = starts[sentences[rows], None], starts[sentences[rows] + 1, None]
            radius = min(int((end - first).max()), MAX_HEAD_DISTANCE)
            window = np.arange(-radius, radius + 1)
            candidates = dependents + window
            candidate_keys = keys.take(candidates, axis=0, mode="clip")
            scores = (candidate_keys @ queries[:, :, None])[:, :, 0] + self.distance_bias[window + MAX_HEAD_DISTANCE]
            scores[(candidates < first) | (candidates >= end)] = -np.inf
            errors = compute_softmax(scores) - (window == offsets[dependents])
            gradient: Floats = (errors[:, None] @ candidate_keys)[:, 0]
            return gradient

        layer = self.query_layer.fine_tune(states[tokens], weights[tokens], compute_gradient, config)
        return replace(self, query_layer=layer)

    def fine_tune_relations(
        self,
        states: Floats,
        heads: NDArray[np.int32],
        relations: NDArray[np.int32],
        weights: Floats,
        config: FineTuningConfig,
    ) -> Self:
        """Train the classifier on each token with a head and a relation. Ids beyond its outputs are new relations."""
        tokens = np.flatnonzero((heads >= 0) & (relations >= 0))
        old_count = self.relation_layer.linear.output_count
        layer = self.relation_layer.insert_outputs(old_count, max(int(relations.max()) + 1 - old_count, 0))
        hidden = compute_relation_inputs(self.dependent_layer, self.head_layer, states[tokens], states[heads[tokens]])
        allowed = relations[tokens, None] == np.arange(layer.linear.output_count)
        return replace(self, relation_layer=layer.fine_tune_classifier(hidden, weights[tokens], allowed, config))
