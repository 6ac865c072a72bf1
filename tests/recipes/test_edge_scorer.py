import random
from array import array
from types import SimpleNamespace

import numpy as np
import pytest
from support.reference_edge_scorer import ROOT, ReferenceEdgeScorer, ReferenceNode

from kugiri.ml.linear.feature_templates import FeatureTemplates
from kugiri.ml.linear.weight_table import PADDING_BYTES, HashedWeightTable
from kugiri.recipes.edge_features import EDGE_FEATURE_NAMES, NODE_FEATURE_NAMES
from kugiri.recipes.edge_scorer import EdgeScorer

LABEL_COUNT = 5
# One template for each feature, so that any wrong value changes a score.
TEMPLATES = FeatureTemplates(EDGE_FEATURE_NAMES, EDGE_FEATURE_NAMES)
TABLE = HashedWeightTable(memoryview(random.Random(0).randbytes(2**14 + PADDING_BYTES)), 0.002)


def generate_nodes(count, has_tree):
    rng = random.Random(count)
    nodes = []
    for index in range(count):
        key = rng.randrange(40)
        node = ReferenceNode(
            features={name: rng.randrange(1, 1000) for name in NODE_FEATURE_NAMES},
            kind=rng.randrange(4),
            sentence=index // 4,
            clause=index // 2,
            step=index // 9,
            referenced_step=rng.choice([0] * 8 + [1, 2]),
            text_hash=rng.randrange(30),
            keys={key},
            words={key, rng.randrange(64)},
            characters=set(rng.sample(range(64), rng.randrange(3))),
        )
        nodes.append(node)
    if has_tree:
        order = rng.sample(range(count), count)
        for position, index in enumerate(order):
            nodes[index].head = rng.choice(order[:position]) if position else ROOT
            nodes[index].label = rng.randrange(LABEL_COUNT)
    return nodes


def create_scorer(nodes, has_tree, candidate_mask=None):
    packed = SimpleNamespace(node_count=len(nodes), features=array("I"), attributes=array("Q"))
    for node in nodes:
        packed.features.extend(node.features.values())
        packed.attributes.extend(
            [node.kind, node.sentence, node.clause, node.step, node.referenced_step, node.text_hash]
        )
        packed.attributes.extend(sum(2**bit for bit in bits) for bits in (node.keys, node.words, node.characters))
    return EdgeScorer(packed, [(node.head, node.label) for node in nodes] if has_tree else [], candidate_mask)


def assert_scores_match(scorer, reference):
    expected = reference.compute_probabilities(TEMPLATES, TABLE, LABEL_COUNT)
    edges = scorer.score_edges(TEMPLATES, TABLE, LABEL_COUNT, 0, False)
    assert sorted(edge[:2] for edge in edges) == sorted(expected)
    for source, target, label, score in edges:
        probabilities = expected[source, target]
        assert probabilities[label] == pytest.approx(probabilities.max(), rel=1e-4)
        assert score == pytest.approx(np.log((probabilities.max() + probabilities.sum()) / 2 + 1e-9), abs=1e-3)


@pytest.mark.parametrize("has_tree", [False, True])
@pytest.mark.parametrize("node_count", [1, 2, 7, 40])
def test_scores_match_the_reference(node_count, has_tree):
    nodes = generate_nodes(node_count, has_tree)
    assert_scores_match(create_scorer(nodes, has_tree), ReferenceEdgeScorer(nodes))


def test_pruning_matches_the_reference():
    nodes = generate_nodes(30, True)
    min_probability = 0.08
    unlabeled = ReferenceEdgeScorer(nodes).compute_probabilities(TEMPLATES, TABLE, 1)
    allowed_edges = {edge for edge, (probability,) in unlabeled.items() if probability >= min_probability}
    assert 0 < len(allowed_edges) < len(unlabeled)
    candidate_mask = create_scorer(nodes, True).prune_targets(TEMPLATES, TABLE, min_probability)
    assert_scores_match(create_scorer(nodes, True, candidate_mask), ReferenceEdgeScorer(nodes, allowed_edges))


def test_keep_connected_returns_the_edges_to_neighbors_and_to_the_root():
    edges = create_scorer(generate_nodes(3, False), False).score_edges(TEMPLATES, TABLE, LABEL_COUNT, 2, True)
    assert {edge[:2] for edge in edges} == {(0, ROOT), (1, ROOT), (2, ROOT), (0, 1), (1, 0), (1, 2), (2, 1)}
