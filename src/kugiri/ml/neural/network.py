"""The student network in PyTorch, and its conversion to the runtime's layers."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from kugiri.ml.neural.encoder import BiLstmEncoder, BiLstmLayer
from kugiri.ml.neural.layers import Floats, QuantizedLinear, quantize_rows
from kugiri.ml.neural.output_layer import OutputLayer
from kugiri.ml.neural.tree_head import MAX_HEAD_DISTANCE, TreeHead, compute_relation_inputs

WIDTH = 128
LAYER_COUNT = 2
ARC_SIZE = 64
RELATION_SIZE = 96
# The probability that training omits one of a token's embeddings, which prepares the network for unknown words.
FEATURE_DROPOUT = 0.15
DROPOUT = 0.15
EMBEDDING_STANDARD_DEVIATION = 0.05
# Distances share a bias if this many times their base-2 logarithm rounds to the same integer.
DISTANCE_BUCKETS_PER_DOUBLING = 3
MASKED_SCORE = -1e9


class Batch(NamedTuple):
    """Padded sequences. Each tensor starts with [sequence_count, length], and a negative target is unannotated."""

    rows: Tensor  # [..., feature_count]: embedding rows, or UNKNOWN_ROW
    mask: Tensor  # false for padding
    heads: Tensor  # the head's position in the sequence; a root's own position
    relations: Tensor
    entity_states: Tensor  # [..., 2]: the states that are correct, which may be equal


def to_numpy(tensor: Tensor) -> Floats:
    return tensor.detach().cpu().numpy()


def export_linear(layer: nn.Linear) -> QuantizedLinear:
    return QuantizedLinear.from_floats(to_numpy(layer.weight), to_numpy(layer.bias))


def gather_rows(values: Tensor, positions: Tensor) -> Tensor:
    """Return `values[sequence, positions[sequence, index]]` for each sequence and index."""
    return values.gather(1, positions[:, :, None].expand_as(values))


class ResidualBiLstm(nn.Module):
    """Two separate LSTMs over padded sequences, which is faster on a CPU than one over packed sequences."""

    def __init__(self) -> None:
        super().__init__()
        self.forward_lstm = nn.LSTM(WIDTH, WIDTH // 2, batch_first=True)
        self.backward_lstm = nn.LSTM(WIDTH, WIDTH // 2, batch_first=True)

    def forward(self, states: Tensor, reversed_positions: Tensor) -> Tensor:
        inputs = functional.dropout(states, DROPOUT, self.training)
        backward_outputs = self.backward_lstm(gather_rows(inputs, reversed_positions))[0]
        return states + torch.cat([self.forward_lstm(inputs)[0], gather_rows(backward_outputs, reversed_positions)], 2)

    def export(self) -> BiLstmLayer:
        def concatenate(name: str) -> Floats:
            return to_numpy(torch.cat([lstm.get_parameter(name) for lstm in (self.forward_lstm, self.backward_lstm)]))

        return BiLstmLayer(
            QuantizedLinear.from_floats(concatenate("weight_ih_l0"), concatenate("bias_ih_l0")),
            QuantizedLinear.from_floats(concatenate("weight_hh_l0"), concatenate("bias_hh_l0")),
        )


class StudentNetwork(nn.Module):
    """The encoder with both heads. It computes what `BiLstmEncoder`, `TreeHead` and the entity head do."""

    distance_buckets: Tensor

    def __init__(self, row_count: int, relation_count: int, entity_state_count: int) -> None:
        super().__init__()
        # Row 0 is zero, and stands for UNKNOWN_ROW.
        self.embeddings = nn.EmbeddingBag(row_count + 1, WIDTH, mode="sum", padding_idx=0)
        with torch.no_grad():
            self.embeddings.weight *= EMBEDDING_STANDARD_DEVIATION
        self.layers = [ResidualBiLstm() for _ in range(LAYER_COUNT)]
        self.layer_modules = nn.ModuleList(self.layers)
        self.query_layer = nn.Linear(WIDTH, ARC_SIZE)
        self.key_layer = nn.Linear(WIDTH, ARC_SIZE)
        offsets = torch.arange(-MAX_HEAD_DISTANCE, MAX_HEAD_DISTANCE + 1)
        buckets = (offsets.sign() * DISTANCE_BUCKETS_PER_DOUBLING * (offsets.abs() + 1).log2()).round().long()
        self.register_buffer("distance_buckets", buckets - buckets.min())
        # Nearer heads start as more probable.
        bucket_distances = torch.arange(int(buckets.min()), int(buckets.max()) + 1).abs()
        self.distance_bias = nn.Parameter(-bucket_distances / DISTANCE_BUCKETS_PER_DOUBLING)
        self.dependent_layer = nn.Linear(WIDTH, RELATION_SIZE)
        self.head_layer = nn.Linear(WIDTH, RELATION_SIZE)
        self.relation_layer = nn.Linear(RELATION_SIZE, relation_count)
        self.entity_layer = nn.Linear(WIDTH, entity_state_count)

    def encode(self, rows: Tensor, mask: Tensor) -> Tensor:
        indices = rows + 1
        if self.training:
            indices = indices * (torch.rand(rows.shape, device=rows.device) >= FEATURE_DROPOUT)
        states: Tensor = self.embeddings(indices.flatten(0, 1)).unflatten(0, mask.shape).tanh()
        positions = torch.arange(mask.shape[1], device=mask.device)
        reversed_positions = torch.where(mask, mask.sum(1, keepdim=True) - 1 - positions, positions)
        for layer in self.layers:
            states = layer(states, reversed_positions)
        return functional.dropout(states, DROPOUT, self.training)

    def score_arcs(self, states: Tensor, mask: Tensor) -> Tensor:
        """Return the scores [sequence, dependent, head], with those of roots on the diagonal."""
        positions = torch.arange(mask.shape[1], device=mask.device)
        offsets = positions - positions[:, None]
        buckets = self.distance_buckets[offsets.clamp(-MAX_HEAD_DISTANCE, MAX_HEAD_DISTANCE) + MAX_HEAD_DISTANCE]
        scores: Tensor = self.query_layer(states) @ self.key_layer(states).tanh().mT + self.distance_bias[buckets]
        return scores.masked_fill(~mask[:, None] | (offsets.abs() > MAX_HEAD_DISTANCE), MASKED_SCORE)

    def score_relations(self, states: Tensor, heads: Tensor) -> Tensor:
        hidden = self.dependent_layer(states) + gather_rows(self.head_layer(states), heads.clamp(min=0))
        scores: Tensor = self.relation_layer(hidden.tanh())
        return scores

    def compute_loss(self, batch: Batch) -> Tensor:
        """Return the negative log-likelihood of the annotated values, per token."""
        states = self.encode(batch.rows, batch.mask)
        loss = states.new_zeros(())
        for scores, targets in (
            (self.score_arcs(states, batch.mask), batch.heads),
            (self.score_relations(states, batch.heads), batch.relations),
        ):
            loss += functional.cross_entropy(
                scores.flatten(0, 1), targets.flatten().clamp(min=-1), ignore_index=-1, reduction="sum"
            )
        targets = batch.entity_states
        first, second = self.entity_layer(states).log_softmax(2).gather(2, targets.clamp(min=0)).unbind(2)
        log_likelihoods = torch.where(targets[:, :, 0] == targets[:, :, 1], first, first.logaddexp(second))
        return (loss - (log_likelihoods * (targets[:, :, 0] >= 0)).sum()) / batch.mask.sum()

    def export_encoder(self, vocabulary: NDArray[np.uint32]) -> BiLstmEncoder:
        embeddings, scales = quantize_rows(to_numpy(self.embeddings.weight[1:]))
        return BiLstmEncoder(vocabulary, embeddings, scales, [layer.export() for layer in self.layers])

    def export_tree_head(self, states: Floats, head_states: Floats) -> TreeHead:
        """`states` is a sample of the encoder's output, and `head_states` has the state of each row's head."""
        dependent_layer = export_linear(self.dependent_layer)
        head_layer = export_linear(self.head_layer)
        hidden = compute_relation_inputs(dependent_layer, head_layer, states, head_states)
        return TreeHead(
            OutputLayer.from_sample(export_linear(self.query_layer), states),
            export_linear(self.key_layer),
            to_numpy(self.distance_bias[self.distance_buckets]),
            dependent_layer,
            head_layer,
            OutputLayer.from_sample(export_linear(self.relation_layer), hidden),
        )

    def export_entity_head(self, states: Floats) -> OutputLayer:
        return OutputLayer.from_sample(export_linear(self.entity_layer), states)
