"""The kernel that scores each node's outgoing edges: every label to every candidate target, and to the root."""

import cython
from cython.cimports.kugiri.ml.linear.adagrad import AdaGradOptimizer
from cython.cimports.kugiri.ml.linear.feature_templates import FeatureTemplates
from cython.cimports.kugiri.ml.linear.weight_table import MAX_FEATURES, HashedWeightTable, softmax
from cython.cimports.kugiri.recipes.edge_scorer import (
    CONTEXT_WIDTH,
    KEY_FEATURE,
    LABEL_CAPACITY,
    MAX_ACTION_DISTANCE,
    MAX_BACKWARD_DISTANCE,
    MAX_FORWARD_DISTANCE,
    NAMES_DIRECT_INPUT,
    NAMES_INPUT,
    NO_FLOW,
    NODE_FEATURE_COUNT,
    NODE_WIDTH,
    REFERS_TO_OTHER_STEP,
    REFERS_TO_SOURCE_STEP,
    SHARES_INPUT_CHARACTER,
    SHARES_INPUT_WORD,
    TAKES_DIRECT_INPUT,
    TAKES_INPUT,
    TYPE_FEATURE,
    WINDOW_SIZE,
    NodeAttributes,
    PairFeatures,
    TreeFeatures,
    TreeNode,
)
from cython.cimports.kugiri.util.buffers import get_buffer_pointer
from cython.cimports.libc.math import logf
from cython.cimports.libc.string import memcpy, memset

from kugiri.recipes import edge_features

MAX_LABEL_COUNT: int = LABEL_CAPACITY
FOOD = cython.declare(cython.uint, edge_features.FOOD_KIND)
TOOL = cython.declare(cython.uint, edge_features.TOOL_KIND)
ACTION = cython.declare(cython.uint, edge_features.ACTION_KIND)


@cython.cfunc
@cython.exceptval(check=False)
def bin_distance(distance: cython.longlong) -> cython.uint:
    """Return a bin for each magnitude below 5, and for 5-7, 8-12, 13-25 and above. A negative sign adds 16."""
    magnitude: cython.longlong = abs(distance)
    if magnitude > 5:
        magnitude = 5 + (magnitude > 7) + (magnitude > 12) + (magnitude > 25)
    return magnitude + 16 if distance < 0 else magnitude


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def get_mask_index(source: cython.int, target: cython.int) -> cython.int:
    return source * WINDOW_SIZE + MAX_BACKWARD_DISTANCE + target - source


def validate_model(templates: FeatureTemplates, label_count: int) -> None:
    if not 0 < label_count <= LABEL_CAPACITY:
        raise ValueError(f"label_count must be from 1 to {LABEL_CAPACITY}, not {label_count}")
    if templates.feature_count != CONTEXT_WIDTH - 1:
        raise ValueError(f"templates must read {CONTEXT_WIDTH - 1} features, not {templates.feature_count}")


@cython.final
@cython.cclass
class EdgeScorer:
    """Scores the edges of one recipe. The root is the target -1.

    Args:
        nodes: The features of the recipe's nodes.
        previous_tree: Each node's head and label index from the previous stage, or an empty list.
        candidate_mask: bytes [nodes, WINDOW_SIZE] that mark the targets to score, or None for all.
    """

    buffers: list[object]  # Keeps the memory behind the pointers alive.
    node_count: cython.int
    node_features: cython.p_uint  # [nodes, NODE_WIDTH]
    attributes: cython.pointer[NodeAttributes]
    tree: cython.pointer[TreeNode]
    candidate_mask: cython.p_uchar
    # The workspace for one source node.
    targets: cython.p_int
    hashes: cython.p_uint  # [targets, MAX_FEATURES]
    scores: cython.p_float  # [targets, labels]

    def __init__(
        self, nodes: edge_features.NodeFeatures, previous_tree: list[tuple[int, int]], candidate_mask: bytes | None
    ) -> None:
        count: cython.int = nodes.node_count
        max_targets: cython.Py_ssize_t = min(count + 1, WINDOW_SIZE)
        self.node_count = count
        self.buffers = [nodes.attributes, candidate_mask]
        self.node_features = cython.cast(cython.p_uint, self.allocate(4 * NODE_WIDTH * count))
        self.tree = cython.cast(cython.pointer[TreeNode], self.allocate(cython.sizeof(TreeNode) * count))
        self.targets = cython.cast(cython.p_int, self.allocate(4 * max_targets))
        self.hashes = cython.cast(cython.p_uint, self.allocate(4 * MAX_FEATURES * max_targets))
        self.scores = cython.cast(cython.p_float, self.allocate(4 * LABEL_CAPACITY * max_targets))
        self.attributes = cython.cast(
            cython.pointer[NodeAttributes], get_buffer_pointer(nodes.attributes, cython.sizeof(NodeAttributes) * count)
        )
        if candidate_mask is not None:
            self.candidate_mask = cython.cast(cython.p_uchar, get_buffer_pointer(candidate_mask, WINDOW_SIZE * count))
        features = cython.cast(cython.p_uint, get_buffer_pointer(nodes.features, 4 * NODE_FEATURE_COUNT * count))
        node: cython.int
        for node in range(count):
            memcpy(self.node_features + node * NODE_WIDTH, features + node * NODE_FEATURE_COUNT, 4 * NODE_FEATURE_COUNT)
            self.tree[node].head, self.tree[node].label = previous_tree[node] if previous_tree else (-1, -1)
            self.tree[node].main_argument = -1
            if not -1 <= self.tree[node].head < count:
                raise ValueError(f"previous_tree has the head {self.tree[node].head}, but there are {count} nodes")
        for node in range(count):
            self.propagate_to_ancestors(node)
        for node in range(count):
            self.write_tree_features(node)

    @cython.cfunc
    def allocate(self, size: cython.Py_ssize_t) -> cython.p_void:
        """Return `size` zeroed bytes that live as long as this object."""
        buffer = bytearray(size)
        self.buffers.append(buffer)
        return cython.cast(cython.p_void, get_buffer_pointer(buffer, size))

    @cython.cfunc
    @cython.exceptval(check=False)
    def get_edge_class_bit(self, node: cython.int) -> cython.uint:
        """Classify the tree edge of `node` by the node's kind, and by its label if that is one of the 3 most common."""
        if self.tree[node].head < 0:
            return 0
        return 1 << (self.attributes[node].kind * 4 + min(self.tree[node].label, 3))

    @cython.cfunc
    @cython.exceptval(check=False)
    def propagate_to_ancestors(self, node: cython.int) -> cython.void:
        """Record `node` as an input of its head and, if it is a food or a tool, as flowing into its ancestors."""
        attributes: cython.pointer[NodeAttributes] = self.attributes + node
        is_food_or_tool: cython.bint = attributes.kind in (FOOD, TOOL)
        if self.tree[node].head >= 0:
            head: cython.pointer[TreeNode] = self.tree + self.tree[node].head
            head.repeated_input_classes |= head.input_classes & self.get_edge_class_bit(node)
            head.input_classes |= self.get_edge_class_bit(node)
            if is_food_or_tool and (
                head.main_argument < 0 or self.tree[node].label < self.tree[head.main_argument].label
            ):
                head.main_argument = node
        ancestor: cython.int = node
        depth: cython.int = 0
        while is_food_or_tool and ancestor >= 0 and depth < MAX_ACTION_DISTANCE:
            if depth < 2:
                self.tree[ancestor].direct_key_bits |= attributes.key_bits
            self.tree[ancestor].word_bits |= attributes.word_bits
            self.tree[ancestor].character_bits |= attributes.character_bits
            ancestor = self.tree[ancestor].head
            depth += 1

    @cython.cfunc
    @cython.exceptval(check=False)
    def write_tree_features(self, node: cython.int) -> cython.void:
        tree_node: cython.pointer[TreeNode] = self.tree + node
        features = cython.cast(
            cython.pointer[TreeFeatures], self.node_features + node * NODE_WIDTH + NODE_FEATURE_COUNT
        )
        features.input_classes = tree_node.input_classes
        features.label = tree_node.label + 1
        if tree_node.main_argument >= 0:
            features.argument_key = self.node_features[tree_node.main_argument * NODE_WIDTH + KEY_FEATURE]
            features.argument_type = self.node_features[tree_node.main_argument * NODE_WIDTH + TYPE_FEATURE]
        if tree_node.head >= 0:
            features.head_type = self.node_features[tree_node.head * NODE_WIDTH + TYPE_FEATURE]
            features.head_key = self.node_features[tree_node.head * NODE_WIDTH + KEY_FEATURE]

    @cython.cfunc
    @cython.exceptval(check=False)
    def classify_flow(self, source: cython.int, target: cython.int) -> cython.uint:
        inputs: cython.pointer[TreeNode] = self.tree + source
        mention: cython.pointer[NodeAttributes] = self.attributes + target
        if mention.referenced_step:
            if mention.referenced_step == self.attributes[source].step + 1:
                return REFERS_TO_SOURCE_STEP
            return REFERS_TO_OTHER_STEP
        if mention.kind == ACTION:
            if self.tree[target].direct_key_bits & inputs.direct_key_bits:
                return TAKES_DIRECT_INPUT
            return TAKES_INPUT if self.tree[target].direct_key_bits & inputs.word_bits else NO_FLOW
        if mention.key_bits & inputs.word_bits:
            return NAMES_DIRECT_INPUT if mention.key_bits & inputs.direct_key_bits else NAMES_INPUT
        if mention.word_bits & inputs.word_bits:
            return SHARES_INPUT_WORD
        return SHARES_INPUT_CHARACTER if mention.character_bits & inputs.character_bits else NO_FLOW

    @cython.cfunc
    @cython.exceptval(check=False)
    def write_pair_features(
        self, source: cython.int, target: cython.int, pair: cython.pointer[PairFeatures]
    ) -> cython.void:
        """Write the pair features that do not depend on the nodes between `source` and `target`."""
        source_attributes: cython.pointer[NodeAttributes] = self.attributes + source
        target_attributes: cython.pointer[NodeAttributes] = self.attributes + target
        pair.direction = 2 if target < source else 1
        if target_attributes.sentence != source_attributes.sentence:
            pair.direction += 2
        pair.node_distance = bin_distance(target - source)
        pair.sentence_distance = bin_distance(target_attributes.sentence - source_attributes.sentence)
        pair.clause_distance = bin_distance(target_attributes.clause - source_attributes.clause)
        pair.step_distance = min(bin_distance(target_attributes.step - source_attributes.step), 2)
        if target_attributes.text_hash == source_attributes.text_hash:
            pair.text_match = 7
        else:
            pair.text_match = 1 if target_attributes.character_bits & source_attributes.character_bits else 0
            pair.text_match += 2 if target_attributes.word_bits & source_attributes.word_bits else 0
            pair.text_match += 2 if target_attributes.key_bits & source_attributes.key_bits else 0
        pair.other_inputs = self.tree[target].input_classes
        if self.tree[source].head == target:
            pair.previous_edge = 2 + self.tree[source].label
            pair.other_inputs &= ~self.get_edge_class_bit(source) | self.tree[target].repeated_input_classes
        else:
            pair.previous_edge = self.tree[target].head == source
        neighbor: cython.pointer[TreeNode] = self.tree + source + (1 if source < target else -1)
        pair.neighbor_label = 1 + neighbor.label if neighbor.head == target else 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def hash_candidates(self, source: cython.int, templates: FeatureTemplates) -> cython.int:
        """Fill `targets` and `hashes` with the candidates of `source`, the root first, and return their number."""
        context = cython.declare(cython.uint[CONTEXT_WIDTH])  # type: ignore[misc]
        # The number of nodes of each kind between the source and the target.
        kind_counts = cython.declare(cython.uint[4])  # type: ignore[misc, valid-type]
        memset(context, 0, 4 * CONTEXT_WIDTH)
        memcpy(context, self.node_features + source * NODE_WIDTH, 4 * NODE_WIDTH)
        templates.compute_hashes(context, self.hashes)
        self.targets[0] = -1
        target_count: cython.int = 1
        pair = cython.cast(cython.pointer[PairFeatures], context + 2 * NODE_WIDTH)
        source_kind: cython.longlong = self.attributes[source].kind
        max_distance: cython.int = MAX_ACTION_DISTANCE if source_kind == ACTION else MAX_FORWARD_DISTANCE
        direction: cython.int
        for direction in range(1, -2, -2):  # Forwards, then backwards.
            target: cython.int = source + direction
            mention_count: cython.uint = 0
            memset(kind_counts, 0, 4 * 4)
            while 0 <= target < self.node_count and -MAX_BACKWARD_DISTANCE <= target - source <= max_distance:
                target_kind: cython.longlong = self.attributes[target].kind
                flow: cython.uint = self.classify_flow(source, target)
                is_mention: cython.bint = NAMES_DIRECT_INPUT <= flow <= SHARES_INPUT_CHARACTER
                # The neighbors, references to the source's step, and the next two mentions are never pruned.
                is_required: cython.bint = target == source + direction or (
                    direction > 0 and (flow == REFERS_TO_SOURCE_STEP or (is_mention and mention_count < 2))
                )
                if is_required or not self.candidate_mask or self.candidate_mask[get_mask_index(source, target)]:
                    memcpy(context + NODE_WIDTH, self.node_features + target * NODE_WIDTH, 4 * NODE_WIDTH)
                    self.write_pair_features(source, target, pair)
                    pair.action_distance = bin_distance(kind_counts[ACTION]) + (32 if direction < 0 else 0)
                    pair.target_kind_count = min(kind_counts[target_kind], 3)
                    pair.source_kind_count = min(kind_counts[source_kind], 3)
                    pair.flow = flow
                    pair.earlier_mentions = min(mention_count, 2)
                    templates.compute_hashes(context, self.hashes + target_count * MAX_FEATURES)
                    self.targets[target_count] = target
                    target_count += 1
                kind_counts[target_kind] += 1
                mention_count += is_mention
                target += direction
        return target_count

    def prune_targets(
        self, templates: FeatureTemplates, table: HashedWeightTable, min_probability: cython.float
    ) -> bytes:
        """Return the candidate mask of the targets that reach `min_probability` under an unlabeled model."""
        validate_model(templates, 1)
        mask = bytearray(WINDOW_SIZE * self.node_count)
        mask_data = cython.cast(cython.p_uchar, get_buffer_pointer(mask, WINDOW_SIZE * self.node_count))
        source: cython.int
        i: cython.int
        for source in range(self.node_count):
            target_count: cython.int = self.hash_candidates(source, templates)
            for i in range(target_count):
                self.scores[i] = table.compute_score(self.hashes + i * MAX_FEATURES, templates.template_count)
            softmax(self.scores, target_count, cython.NULL)
            for i in range(1, target_count):
                mask_data[get_mask_index(source, self.targets[i])] = self.scores[i] >= min_probability
        return bytes(mask)

    def build_candidate_mask(self, edges: list[tuple[int, int, int, float]]) -> bytes:
        """Return the candidate mask of `edges` from `score_edges`."""
        mask = bytearray(WINDOW_SIZE * self.node_count)
        for source, target, _, _ in edges:
            if target >= 0:
                mask[get_mask_index(source, target)] = 1
        return bytes(mask)

    def score_edges(
        self,
        templates: FeatureTemplates,
        table: HashedWeightTable,
        label_count: cython.int,
        min_probability: cython.float,
        keep_connected: cython.bint,
    ) -> list[tuple[int, int, int, float]]:
        """Return the source, target, best label and score of each edge that reaches `min_probability`.

        The score is the log of the mean of the labeled and the unlabeled probability. With `keep_connected`, the
        edges to a node's neighbors and to the root are always returned, so that a spanning tree exists.
        """
        validate_model(templates, label_count)
        edges: list[tuple[int, int, int, float]] = []
        source: cython.int
        i: cython.int
        label: cython.int
        for source in range(self.node_count):
            target_count: cython.int = self.hash_candidates(source, templates)
            for i in range(target_count):
                table.prefetch_weights(self.hashes + i * MAX_FEATURES, templates.template_count, 1)
            for i in range(target_count):
                table.compute_scores(
                    self.hashes + i * MAX_FEATURES, templates.template_count, label_count, self.scores + i * label_count
                )
            softmax(self.scores, target_count * label_count, cython.NULL)
            for i in range(target_count):
                probabilities: cython.p_float = self.scores + i * label_count
                best_label: cython.int = 0
                total: cython.float = 0
                for label in range(label_count):
                    total += probabilities[label]
                    if probabilities[label] > probabilities[best_label]:
                        best_label = label
                if total >= min_probability or (keep_connected and (i == 0 or abs(self.targets[i] - source) == 1)):
                    score: cython.float = logf((probabilities[best_label] + total) / 2 + 1e-9)
                    edges.append((source, self.targets[i], best_label, score))
        return edges

    def update(
        self,
        optimizer: AdaGradOptimizer,
        templates: FeatureTemplates,
        label_count: cython.int,
        gold_labels: dict[int, dict[int, int]],
    ) -> None:
        """For each source in `gold_labels`, take a gradient step on the total probability of its gold edges.

        `gold_labels` maps a source to the label index of each correct target. A `label_count` of 1 ignores labels.
        """
        validate_model(templates, label_count)
        source: cython.int
        i: cython.int
        label: cython.int
        for source, labels in gold_labels.items():
            if not 0 <= source < self.node_count:
                raise ValueError(f"gold_labels has the source {source}, but there are {self.node_count} nodes")
            target_count: cython.int = self.hash_candidates(source, templates)
            optimizer.sample_dropout_mask(templates.template_count)
            gold_indices = [
                i * label_count + labels[self.targets[i]] % label_count
                for i in range(target_count)
                if self.targets[i] in labels
            ]
            if not gold_indices:
                continue
            for i in range(target_count):
                optimizer.compute_scores(self.hashes + i * MAX_FEATURES, label_count, self.scores + i * label_count)
            softmax(self.scores, target_count * label_count, cython.NULL)
            # Turn the probabilities into the gradient of the loss.
            gold_probability: cython.float = 0
            for i in gold_indices:
                gold_probability += self.scores[i] + 1e-6
            for i in gold_indices:
                self.scores[i] -= (self.scores[i] + 1e-6) / gold_probability
            for i in range(target_count):
                for label in range(label_count):
                    optimizer.apply_gradient(
                        self.hashes + i * MAX_FEATURES, label, -self.scores[i * label_count + label]
                    )
