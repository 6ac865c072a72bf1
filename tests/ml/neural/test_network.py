"""The exported runtime computes what the PyTorch network does."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from kugiri.ml.neural.encoder import find_rows
from kugiri.ml.neural.network import StudentNetwork
from kugiri.ml.neural.training import StudentData


def test_runtime_matches_network():
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    network = StudentNetwork(row_count=50, relation_count=4, entity_state_count=5).eval()
    network.embeddings.weight.data *= 8
    vocabulary = np.arange(5, 55, dtype=np.uint32)
    keys = rng.integers(0, 60, (130, 4), np.uint32)
    starts = [0, 120, 129, 130]
    sequences = [range(120), range(120, 129), range(129, 130)]
    states = network.export_encoder(vocabulary).encode(keys, starts)
    head = network.export_tree_head(states, states)
    heads = np.full(130, -2, np.int32)
    decoder = head.create_decoder(states)
    decoder.decode(starts, heads)

    unannotated = np.full((130, 2), -2, np.int32)
    data = StudentData(find_rows(vocabulary, keys), heads, unannotated[:, 0], unannotated, sequences, 50, 4, 5)
    batch = data.build_batch(sequences, torch.device("cpu"))
    with torch.no_grad():
        padded = network.encode(batch.rows, batch.mask)
        arc_probabilities = network.score_arcs(padded, batch.mask).softmax(2)[batch.mask]
        relation_scores = network.score_relations(padded, batch.heads)[batch.mask].numpy()
        entity_scores = network.entity_layer(padded)[batch.mask].numpy()
    assert np.abs(states - padded[batch.mask].numpy()).max() < 0.03
    expected = arc_probabilities[range(130), batch.heads[batch.mask]].numpy()
    assert decoder.compute_probabilities(starts, heads) == pytest.approx(expected, abs=0.01)
    assert np.abs(head.score_relations(states, heads) - relation_scores)[heads >= 0].max() < 0.03
    assert np.abs(network.export_entity_head(states).linear.compute_outputs(states) - entity_scores).max() < 0.03
