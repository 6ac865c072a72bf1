"""The neural runtime in plain float64 NumPy, one token at a time, and random weights for it."""

import numpy as np

from kugiri.ml.neural.encoder import BiLstmEncoder, BiLstmLayer
from kugiri.ml.neural.layers import QuantizedLinear, quantize_rows
from kugiri.ml.neural.output_layer import OutputLayer
from kugiri.ml.neural.tree_head import MAX_HEAD_DISTANCE, TreeHead


def create_linear(rng, input_count, output_count):
    weights = rng.normal(0, input_count**-0.5, (output_count, input_count)).astype(np.float32)
    return QuantizedLinear.from_floats(weights, rng.normal(0, 0.3, output_count))


def create_output_layer(rng, input_count, output_count):
    sample = rng.normal(0, 0.6, (500, input_count)).astype(np.float32)
    return OutputLayer.from_sample(create_linear(rng, input_count, output_count), sample)


def create_encoder(rng, vocabulary, width=32):
    embeddings, scales = quantize_rows(rng.normal(0, 0.3, (len(vocabulary), width)).astype(np.float32))
    layers = [
        BiLstmLayer(create_linear(rng, width, 4 * width), create_linear(rng, width // 2, 4 * width)) for _ in range(2)
    ]
    return BiLstmEncoder(np.asarray(vocabulary, np.uint32), embeddings, scales, layers)


def create_tree_head(rng, width, relation_count, size=64):
    return TreeHead(
        create_output_layer(rng, width, size).scale_outputs(0.2),
        create_linear(rng, width, size),
        rng.normal(0, 0.3, 2 * MAX_HEAD_DISTANCE + 1).astype(np.float32),
        create_linear(rng, width, size),
        create_linear(rng, width, size),
        create_output_layer(rng, size, relation_count),
    )


def apply_linear(layer, inputs):
    return inputs @ (layer.weights.astype(np.float64) * layer.scales) + layer.bias


def compute_sigmoid(values):
    return 1 / (1 + np.exp(-values))


def run_lstm(layer, inputs, direction):
    hidden = cell = np.zeros(inputs.shape[1] // 2)
    outputs = []
    for row in inputs:
        gates = apply_linear(layer.input_layer, row) + apply_linear(layer.recurrent_layer, hidden)
        input_gate, forget_gate, candidate, output_gate = gates.reshape(2, 4, -1)[direction]
        cell = compute_sigmoid(forget_gate) * cell + compute_sigmoid(input_gate) * np.tanh(candidate)
        hidden = compute_sigmoid(output_gate) * np.tanh(cell)
        outputs.append(hidden)
    return np.array(outputs)


def encode_sentence(encoder, keys):
    table = encoder.embeddings * encoder.embedding_scales[:, None].astype(np.float64)
    embeddings = dict(zip(encoder.vocabulary.tolist(), table, strict=True))
    states = np.tanh([sum(embeddings.get(key, np.zeros(encoder.width)) for key in row) for row in keys.tolist()])
    for layer in encoder.layers:
        states = states + np.hstack([run_lstm(layer, states, 0), run_lstm(layer, states[::-1], 1)[::-1]])
    return states


def score_arcs(head, states):
    """Return the matrix that `decode_mst` takes."""
    products = apply_linear(head.query_layer.linear, states) @ np.tanh(apply_linear(head.key_layer, states)).T
    scores = np.full(products.shape, -np.inf)
    for dependent, candidate in np.ndindex(products.shape):
        if abs(candidate - dependent) <= MAX_HEAD_DISTANCE:
            bias = head.distance_bias[MAX_HEAD_DISTANCE + candidate - dependent]
            scores[dependent, candidate] = products[dependent, candidate] + bias
    return scores


def score_relations(head, states, heads):
    hidden = np.tanh(apply_linear(head.dependent_layer, states) + apply_linear(head.head_layer, states[heads]))
    return apply_linear(head.relation_layer.linear, hidden)
