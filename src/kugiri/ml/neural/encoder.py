"""The shared encoder: a sum of feature embeddings, and residual bidirectional LSTM layers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from kugiri.ml.neural.kernels import MAX_HIDDEN_SIZE, add_bilstm_outputs, apply_tanh, sum_embeddings
from kugiri.ml.neural.layers import MAX_INPUT_SUM, Floats, QuantizedLinear, read_scales, read_tensor
from kugiri.serialization.model_file import ModelFile

# A longer sentence is encoded in separate sequences of this many tokens, which bounds the scratch memory.
MAX_SEQUENCE_LENGTH = 512
# The tokens whose sequences advance together. Their gates fit in the processor's cache.
GROUP_TOKEN_COUNT = 1024
UNKNOWN_ROW = -1


def find_rows(vocabulary: NDArray[np.uint32], keys: NDArray[np.uint32]) -> NDArray[np.intp]:
    """Return the index of each of `keys` in the sorted `vocabulary`, or UNKNOWN_ROW."""
    rows = vocabulary.searchsorted(keys)
    rows[vocabulary.take(rows, mode="clip") != keys] = UNKNOWN_ROW
    return rows


def split_sequences(sentence_starts: Sequence[int]) -> list[range]:
    """Return the token indices of each sequence that is encoded separately."""
    return [
        range(start, min(start + MAX_SEQUENCE_LENGTH, end))
        for sentence_start, end in pairwise(sentence_starts)
        for start in range(sentence_start, end, MAX_SEQUENCE_LENGTH)
    ]


def group_sequences(sequences: Sequence[range], max_token_count: int) -> Iterator[list[range]]:
    """Yield `sequences` by descending length, in groups of one sequence or of at most `max_token_count` tokens."""
    group: list[range] = []
    token_count = 0
    for sequence in sorted(sequences, key=len, reverse=True):
        if group and token_count + len(sequence) > max_token_count:
            yield group
            group = []
            token_count = 0
        group.append(sequence)
        token_count += len(sequence)
    if group:
        yield group


class BiLstmLayer:
    """Each of the two affine layers has the gates of the forward direction, and then those of the backward one."""

    def __init__(self, input_layer: QuantizedLinear, recurrent_layer: QuantizedLinear) -> None:
        self.input_layer = input_layer
        self.recurrent_layer = recurrent_layer
        hidden_size = len(recurrent_layer.weights)
        self._recurrent_weights = recurrent_layer.weights.reshape(hidden_size, 2, -1).transpose(1, 0, 2).copy()
        coefficients = np.stack([input_layer.scales, recurrent_layer.scales, input_layer.bias + recurrent_layer.bias])
        gate_factors = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), hidden_size)
        self._coefficients = (coefficients.reshape(3, 2, -1) * gate_factors).transpose(1, 0, 2).copy()

    def add_outputs(self, states: Floats, lengths: list[int]) -> None:
        """Add the layer's outputs to its inputs `states`, which hold sequences of descending `lengths`."""
        products = states @ self.input_layer.weights
        add_bilstm_outputs(states, products, self._recurrent_weights, self._coefficients, lengths)


@dataclass(frozen=True, eq=False)
class BiLstmEncoder:
    """Maps each token's feature keys to a state vector. A key outside `vocabulary` has no embedding."""

    vocabulary: NDArray[np.uint32]  # [row_count], sorted
    embeddings: NDArray[np.int8]  # [row_count, width]
    embedding_scales: Floats  # [row_count]
    layers: Sequence[BiLstmLayer]

    @classmethod
    def from_file(cls, file: ModelFile, prefix: str) -> Self:
        vocabulary = read_tensor(file, f"{prefix}.vocabulary", np.uint32, (None,))
        if (vocabulary[1:] <= vocabulary[:-1]).any():
            raise ValueError(f"{prefix}.vocabulary is not in ascending order")
        embeddings = read_tensor(file, f"{prefix}.embeddings", np.int8, (len(vocabulary), None))
        width = embeddings.shape[1]
        if width % 2 or width > 2 * MAX_HIDDEN_SIZE:
            raise ValueError(f"the encoder's width is {width}; expected an even number up to {2 * MAX_HIDDEN_SIZE}")
        layer_count = file.get_json(f"{prefix}.config")["layer_count"]
        # The embedding and each layer add at most 1 to the magnitude of a state.
        if not 0 < layer_count < MAX_INPUT_SUM // width:
            raise ValueError(f"layer_count is {layer_count!r:.40}; expected 1 to {MAX_INPUT_SUM // width - 1}")
        layers = [
            BiLstmLayer(
                QuantizedLinear.from_file(file, f"{prefix}.{index}.input", width, 4 * width),
                QuantizedLinear.from_file(file, f"{prefix}.{index}.recurrent", width // 2, 4 * width),
            )
            for index in range(layer_count)
        ]
        return cls(vocabulary, embeddings, read_scales(file, f"{prefix}.scales", len(vocabulary)), layers)

    def to_arrays(self, prefix: str) -> dict[str, object]:
        arrays: dict[str, object] = {
            f"{prefix}.config": {"layer_count": len(self.layers)},
            f"{prefix}.vocabulary": self.vocabulary,
            f"{prefix}.embeddings": self.embeddings,
            f"{prefix}.scales": self.embedding_scales,
        }
        for index, layer in enumerate(self.layers):
            arrays.update(layer.input_layer.to_arrays(f"{prefix}.{index}.input"))
            arrays.update(layer.recurrent_layer.to_arrays(f"{prefix}.{index}.recurrent"))
        return arrays

    @property
    def width(self) -> int:
        return int(self.embeddings.shape[1])

    def encode(self, keys: NDArray[np.uint32], sentence_starts: Sequence[int]) -> Floats:
        """Return the states [token_count, width] for `keys`, which is [token_count, feature_count]."""
        states = np.empty((len(keys), self.width), np.float32)
        for group in group_sequences(split_sequences(sentence_starts), GROUP_TOKEN_COUNT):
            tokens = np.concatenate([np.arange(sequence.start, sequence.stop) for sequence in group])
            rows = find_rows(self.vocabulary, keys[tokens])
            group_states = sum_embeddings(self.embeddings, self.embedding_scales, rows)
            apply_tanh(group_states)
            lengths = list(map(len, group))
            for layer in self.layers:
                layer.add_outputs(group_states, lengths)
            states[tokens] = group_states
        return states
