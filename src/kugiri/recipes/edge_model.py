"""The edge model, a cascade of linear models.

A pruner selects each node's candidate targets. Each tree stage then decodes a maximum spanning tree, with features
of the previous stage's tree. The last model adds secondary edges, which make the tree a directed acyclic graph.
"""

from collections.abc import Collection, Mapping, Sequence

from kugiri.errors import KugiriError
from kugiri.ml.decoding.mst import decode_sparse_mst
from kugiri.ml.linear.model import LinearModel
from kugiri.pipeline.component import validate_labels
from kugiri.recipes.edge_features import ACTION_KIND, EDGE_FEATURE_NAMES, NODE_ATTRIBUTE_NAMES, NodeFeatures
from kugiri.recipes.edge_scorer import MAX_LABEL_COUNT, EdgeScorer
from kugiri.recipes.graph import AcyclicEdges, Edge
from kugiri.serialization.model_file import ModelContents, ModelFile

# The target of the root node's edge.
ROOT = -1
# A less probable edge is pruned.
MIN_EDGE_PROBABILITY = 0.005
MIN_SECONDARY_EDGE_PROBABILITY = 0.25
# Subtracted from the log probability of an edge that makes a raw ingredient the result of an action.
RAW_INGREDIENT_PENALTY = 4.0
# Subtracted from the log probability of a root that is not an action.
NON_ACTION_ROOT_PENALTY = 1e3
# Each node's head and label index.
Tree = list[tuple[int, int]]


def prune_targets(pruner: LinearModel, nodes: NodeFeatures) -> bytes:
    """Return the candidate mask for the first tree stage."""
    return EdgeScorer(nodes, [], None).prune_targets(pruner.templates, pruner.table, MIN_EDGE_PROBABILITY)


def decode_tree(
    model: LinearModel,
    label_count: int,
    nodes: NodeFeatures,
    scorer: EdgeScorer,
    fixed_heads: Mapping[int, tuple[int, int]],
    raw_ingredients: Collection[int] = (),
) -> tuple[Tree, bytes]:
    """Return the best tree that agrees with `fixed_heads`, and the candidate mask for the next stage."""
    scored_edges = scorer.score_edges(model.templates, model.table, label_count, MIN_EDGE_PROBABILITY, True)
    kinds = nodes.attributes[:: len(NODE_ATTRIBUTE_NAMES)]
    labels = {}
    arcs = []
    for source, target, label, score in scored_edges:
        if source in fixed_heads:
            continue
        if kinds[source] == ACTION_KIND:
            if source < target and target in raw_ingredients:
                score -= RAW_INGREDIENT_PENALTY
        elif target == ROOT:
            score -= NON_ACTION_ROOT_PENALTY
        labels[source, target] = label
        arcs.append((target, source, score))
    for source, (target, label) in fixed_heads.items():
        labels[source, target] = label
        arcs.append((target, source, 0))
    heads = decode_sparse_mst(nodes.node_count, arcs)
    tree = [(head, labels[node, head]) for node, head in enumerate(heads)]
    return tree, scorer.build_candidate_mask(scored_edges)


class EdgeModel:
    """`labels` are the edge labels, the most common first."""

    def __init__(
        self,
        labels: Sequence[str],
        pruner: LinearModel,
        tree_stages: Sequence[LinearModel],
        secondary_model: LinearModel,
    ) -> None:
        if not 0 < len(labels) <= MAX_LABEL_COUNT:
            raise KugiriError(f"the graphs must have from 1 to {MAX_LABEL_COUNT} edge labels, not {len(labels)}")
        if not tree_stages:
            raise ValueError("tree_stages is empty")
        self.labels = list(labels)
        self.pruner = pruner
        self.tree_stages = list(tree_stages)
        self.secondary_model = secondary_model

    @classmethod
    def from_arrays(cls, file: ModelFile) -> "EdgeModel":
        config = file.get_json("recipes.config")
        pruner, *tree_stages, secondary_model = (
            LinearModel.from_file(file, f"recipes.{index}", EDGE_FEATURE_NAMES) for index in range(config["scorers"])
        )
        return cls(validate_labels(config["labels"]), pruner, tree_stages, secondary_model)

    def to_arrays(self) -> ModelContents:
        models = [self.pruner, *self.tree_stages, self.secondary_model]
        arrays: dict[str, object] = {"recipes.config": {"labels": self.labels, "scorers": len(models)}}
        for index, model in enumerate(models):
            arrays.update(model.to_arrays(f"recipes.{index}"))
        return arrays

    def predict(
        self, nodes: NodeFeatures, fixed_edges: Sequence[Edge] = (), raw_ingredients: Collection[int] = ()
    ) -> tuple[list[Edge], int]:
        """Return the edges and the root node.

        The source of one of `fixed_edges` gets no predicted edges. `raw_ingredients` are the nodes that come
        directly from the ingredient list.
        """
        label_indices = {label: index for index, label in enumerate(self.labels)}
        # The first fixed edge of a node is its tree edge.
        fixed_heads = {source: (target, label_indices.get(label, 0)) for source, target, label in reversed(fixed_edges)}
        tree: Tree = []
        candidate_mask = prune_targets(self.pruner, nodes)
        for model in self.tree_stages:
            scorer = EdgeScorer(nodes, tree, candidate_mask)
            tree, candidate_mask = decode_tree(model, len(self.labels), nodes, scorer, fixed_heads, raw_ingredients)
        *extra_roots, root = [node for node, (head, _) in enumerate(tree) if head == ROOT]
        tree_edges = [
            Edge(node, head, self.labels[label])
            for node, (head, label) in enumerate(tree)
            if head != ROOT and node not in fixed_heads
        ]
        tree_edges += [Edge(node, root, self.labels[0]) for node in extra_roots]
        tree_edges += [edge for edge in fixed_edges if fixed_heads[edge.source][0] == edge.target]

        graph = AcyclicEdges(tree_edges)
        model = self.secondary_model
        secondary_edges = EdgeScorer(nodes, tree, candidate_mask).score_edges(
            model.templates, model.table, len(self.labels), MIN_SECONDARY_EDGE_PROBABILITY, False
        )
        for source, target, label, _ in secondary_edges:
            is_new_target = target not in (ROOT, tree[source][0]) and target not in raw_ingredients
            if is_new_target and source != root and source not in fixed_heads:
                graph.add_edge(Edge(source, target, self.labels[label]))
        for edge in fixed_edges:
            if fixed_heads[edge.source][0] != edge.target:
                graph.add_edge(edge)
        return graph.edges, root
