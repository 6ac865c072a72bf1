import random

import numpy as np
import pytest
from support.reference_decoding import find_best_tree, is_tree, rank_tree

from kugiri.ml.decoding.mst import decode_mst, decode_sparse_mst


@pytest.mark.parametrize("seed", range(60))
def test_the_tree_is_the_best_of_those_with_the_fewest_roots(seed):
    rng = random.Random(seed)
    node_count = rng.randint(1, 6)
    density = rng.choice([0.4, 1])
    arcs = []
    arc_scores = [{} for _ in range(node_count)]
    for node in range(node_count):
        for head in range(-1, node_count):
            if head != node and (head < 0 or rng.random() < density):
                arc_scores[node][head] = rng.randint(-5, 5)
                arcs.append((head, node, arc_scores[node][head]))
    heads = decode_sparse_mst(node_count, arcs)
    assert is_tree(heads)
    assert rank_tree(heads, arc_scores) == rank_tree(find_best_tree(arc_scores), arc_scores)


@pytest.mark.parametrize("seed", range(10))
def test_a_score_matrix_is_decoded_under_constraints(seed):
    scores = np.random.default_rng(seed).normal(size=(5, 5)).astype(np.float32)
    scores[0, 1] = -np.inf
    arc_scores = []
    for node, row in enumerate(scores.tolist()):
        arc_scores.append({-1 if head == node else head: score for head, score in enumerate(row)})
    assert decode_mst(scores) == find_best_tree(arc_scores)
    arc_scores[2], arc_scores[4] = {-1: 0}, {3: 0}
    assert decode_mst(scores, [None, None, -1, None, 3]) == find_best_tree(arc_scores)


def test_invalid_graphs_are_rejected():
    with pytest.raises(ValueError, match="cannot be reached"):
        decode_sparse_mst(2, [(0, 1, 1.0), (1, 0, 1.0)])
    with pytest.raises(ValueError, match="from 2 to 0 is out of range"):
        decode_sparse_mst(2, [(2, 0, 1.0)])
    with pytest.raises(ValueError, match="square"):
        decode_mst(np.zeros((2, 3), np.float32))
