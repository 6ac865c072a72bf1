"""A slow reference implementation of `kugiri.recipes.edge_scorer`, with features looked up by name."""

from array import array
from bisect import bisect_right
from dataclasses import dataclass

import numpy as np

from kugiri.ml.linear.sparse_batch import hash_contexts
from kugiri.ml.linear.weight_table import ZERO_POINT
from kugiri.recipes.edge_features import ACTION_KIND, EDGE_FEATURE_NAMES, FOOD_KIND, TOOL_KIND

ROOT = -1
# The largest distance from a source to a target: forwards from an action, forwards otherwise, and backwards.
MAX_ACTION_DISTANCE = 100
MAX_FORWARD_DISTANCE = 30
MAX_BACKWARD_DISTANCE = 16
MENTION_FLOWS = (1, 2, 3, 4)
SOURCE_STEP_FLOW = 7


@dataclass
class ReferenceNode:
    """`head` and `label` are the node's edge in the previous tree. Words and characters are sets of small integers."""

    features: dict
    kind: int
    sentence: int
    clause: int
    step: int
    referenced_step: int
    text_hash: int
    keys: set
    words: set
    characters: set
    head: int = ROOT
    label: int = -1


def bin_distance(distance):
    return bisect_right([1, 2, 3, 4, 5, 8, 13, 26], abs(distance)) + (16 if distance < 0 else 0)


class ReferenceEdgeScorer:
    """`allowed_edges` is a set of (source, target) pairs that survived pruning, or None for all."""

    def __init__(self, nodes, allowed_edges=None):
        self.nodes = nodes
        self.allowed_edges = allowed_edges
        self.children = [[child for child, node in enumerate(nodes) if node.head == i] for i in range(len(nodes))]

    def is_food_or_tool(self, index):
        return self.nodes[index].kind in (FOOD_KIND, TOOL_KIND)

    def get_subtree(self, index):
        subtree = [index]
        for child in self.children[index]:
            subtree += self.get_subtree(child)
        return subtree

    def collect(self, attribute, indices):
        """Return the union of `attribute` over the foods and tools among `indices`."""
        return set().union(*(getattr(self.nodes[i], attribute) for i in indices if self.is_food_or_tool(i)))

    def get_direct_keys(self, index):
        return self.collect("keys", [index, *self.children[index]])

    def encode_edge_classes(self, indices):
        classes = {4 * self.nodes[i].kind + min(self.nodes[i].label, 3) for i in indices}
        return sum(2**edge_class for edge_class in classes)

    def get_node_features(self, index):
        node = self.nodes[index]
        arguments = [self.nodes[child] for child in self.children[index] if self.is_food_or_tool(child)]
        argument = min(arguments, key=lambda child: child.label).features if arguments else {}
        head = self.nodes[node.head].features if node.head != ROOT else {}
        return node.features | {
            "inputs": self.encode_edge_classes(self.children[index]),
            "child": argument.get("key", 0),
            "child_type": argument.get("type", 0),
            "label": node.label + 1,
            "head_type": head.get("type", 0),
            "head_key": head.get("key", 0),
        }

    def classify_flow(self, source, target):
        mention = self.nodes[target]
        if mention.referenced_step:
            return SOURCE_STEP_FLOW if mention.referenced_step - 1 == self.nodes[source].step else 8
        direct_keys = self.get_direct_keys(source)
        words = self.collect("words", self.get_subtree(source))
        characters = self.collect("characters", self.get_subtree(source))
        if mention.kind == ACTION_KIND:
            overlaps = {5: self.get_direct_keys(target) & direct_keys, 6: self.get_direct_keys(target) & words}
        else:
            overlaps = {
                1: mention.keys & direct_keys,
                2: mention.keys & words,
                3: mention.words & words,
                4: mention.characters & characters,
            }
        return next((flow for flow, overlap in overlaps.items() if overlap), 0)

    def get_pair_features(self, source, target):
        source_node, target_node = self.nodes[source], self.nodes[target]
        is_backward = target < source
        between = range(min(source, target) + 1, max(source, target))
        kinds = [self.nodes[index].kind for index in between]
        neighbor = self.nodes[source - 1 if is_backward else source + 1]
        overlap = (
            bool(source_node.characters & target_node.characters)
            + 2 * bool(source_node.words & target_node.words)
            + 2 * bool(source_node.keys & target_node.keys)
        )
        return {
            "way": (2 if is_backward else 1) + (2 if source_node.sentence != target_node.sentence else 0),
            "distance": bin_distance(target - source),
            "sentences": bin_distance(target_node.sentence - source_node.sentence),
            "clauses": bin_distance(target_node.clause - source_node.clause),
            "steps": min(bin_distance(target_node.step - source_node.step), 2),
            "actions": bin_distance(kinds.count(ACTION_KIND)) + (32 if is_backward else 0),
            "like_target": min(kinds.count(target_node.kind), 3),
            "like_source": min(kinds.count(source_node.kind), 3),
            "match": 7 if source_node.text_hash == target_node.text_hash else overlap,
            "flow": self.classify_flow(source, target),
            "earlier": min(sum(self.classify_flow(source, index) in MENTION_FLOWS for index in between), 2),
            "was": 2 + source_node.label if source_node.head == target else int(target_node.head == source),
            "others": self.encode_edge_classes(child for child in self.children[target] if child != source),
            "neighbour": 1 + neighbor.label if neighbor.head == target else 0,
        }

    def is_candidate(self, source, target, pair_features):
        if self.allowed_edges is None or (source, target) in self.allowed_edges or abs(target - source) == 1:
            return True
        is_early_mention = pair_features["flow"] in MENTION_FLOWS and pair_features["earlier"] < 2
        return target > source and (is_early_mention or pair_features["flow"] == SOURCE_STEP_FLOW)

    def extract_candidates(self, source):
        """Return the features of each candidate target of `source`. Those that are absent have the value 0."""
        source_features = {f"s.{name}": value for name, value in self.get_node_features(source).items()}
        max_distance = MAX_ACTION_DISTANCE if self.nodes[source].kind == ACTION_KIND else MAX_FORWARD_DISTANCE
        candidates = {ROOT: source_features}
        for target in range(len(self.nodes)):
            if target == source or not -MAX_BACKWARD_DISTANCE <= target - source <= max_distance:
                continue
            pair_features = self.get_pair_features(source, target)
            if self.is_candidate(source, target, pair_features):
                target_features = {f"t.{name}": value for name, value in self.get_node_features(target).items()}
                candidates[target] = source_features | target_features | pair_features
        return candidates

    def compute_probabilities(self, templates, table, label_count):
        """Return the probability of each label, by (source, target). Each source's probabilities sum to 1."""
        weights = (np.frombuffer(table.data, np.uint8) - float(ZERO_POINT)) * table.scale
        table_size = 2 ** (len(weights).bit_length() - 1)
        probabilities = {}
        for source in range(len(self.nodes)):
            exponentials = {}
            for target, features in self.extract_candidates(source).items():
                context = array("I", [*(features.get(name, 0) for name in EDGE_FEATURE_NAMES), 0])
                offsets = np.frombuffer(hash_contexts(templates, memoryview(context)), np.uint32) % table_size
                exponentials[target] = np.exp([weights[offsets + label].sum() for label in range(label_count)])
            total = np.sum(list(exponentials.values()))
            probabilities |= {(source, target): values / total for target, values in exponentials.items()}
        return probabilities
