"""Training the edge model, stage by stage."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kugiri.ml.cross_validation import split_folds
from kugiri.ml.linear.model import LinearModel
from kugiri.ml.linear.training import OptimizerConfig, TrainingState, run_epochs
from kugiri.recipes.edge_features import EDGE_FEATURE_NAMES, NodeFeatures
from kugiri.recipes.edge_model import ROOT, EdgeModel, Tree, decode_tree, prune_targets
from kugiri.recipes.edge_scorer import EdgeScorer
from kugiri.recipes.edge_templates import BASE_TEMPLATES, PRUNER_TEMPLATES, TREE_TEMPLATES

OPTIMIZER_CONFIG = OptimizerConfig(learning_rate=0.06, dropout=0.2, table_bytes_per_example=256, max_table_bits=21)
EPOCH_COUNT = 6
JACKKNIFE_FOLD_COUNT = 3
SEED = 0
# By source node, then by target node: the label index.
GoldLabels = dict[int, dict[int, int]]


class EdgeExample(NamedTuple):
    """One recipe. `gold_edges` maps each annotated node to the label of each of its targets, which may be `ROOT`."""

    nodes: NodeFeatures
    gold_edges: Mapping[int, Mapping[int, str]]


def create_initial_model(examples: Sequence[EdgeExample], base: EdgeModel | None) -> EdgeModel:
    """Return `base`, or an untrained model, extended with the labels of `examples` by descending frequency."""
    label_counts = Counter[str]()
    for example in examples:
        for targets in example.gold_edges.values():
            label_counts.update(label for target, label in targets.items() if target != ROOT)
    labels = [label for label, _ in label_counts.most_common()]
    if base:
        return EdgeModel(list(dict.fromkeys(base.labels + labels)), base.pruner, base.tree_stages, base.secondary_model)
    pruner = LinearModel.zeros(PRUNER_TEMPLATES, EDGE_FEATURE_NAMES)
    first_stage = LinearModel.zeros(BASE_TEMPLATES, EDGE_FEATURE_NAMES)
    later_stage = LinearModel.zeros(BASE_TEMPLATES + TREE_TEMPLATES, EDGE_FEATURE_NAMES)
    return EdgeModel(labels, pruner, [first_stage, later_stage], later_stage)


def encode_labels(example: EdgeExample, labels: Sequence[str]) -> GoldLabels:
    label_indices = {label: index for index, label in enumerate(labels)}
    gold_labels = {}
    for source, targets in example.gold_edges.items():
        gold_labels[source] = {target: label_indices.get(label, 0) for target, label in targets.items()}
    return gold_labels


def select_secondary_edges(gold_labels: GoldLabels, tree: Tree) -> GoldLabels:
    """Return the gold edges that `tree` lacks, of nodes with several. An edge to `ROOT` means that there is none."""
    secondary_labels = {}
    for source, targets in gold_labels.items():
        missing = {target: label for target, label in targets.items() if target != tree[source][0]}
        secondary_labels[source] = missing if missing and len(targets) > 1 else {ROOT: 0}
    return secondary_labels


def train_edge_model(examples: Sequence[EdgeExample], base: EdgeModel | None) -> EdgeModel:
    """Train a new model, or continue from `base`. Each stage trains on out-of-fold trees of the previous one."""
    initial = create_initial_model(examples, base)
    label_count = len(initial.labels)
    gold_labels = [encode_labels(example, initial.labels) for example in examples]
    annotated_node_count = sum(map(len, gold_labels))
    all_indices = np.arange(len(examples))

    def train_stage(
        model: LinearModel,
        scorers: Sequence[EdgeScorer],
        targets: Sequence[GoldLabels],
        indices: NDArray[np.intp],
        output_count: int,
    ) -> LinearModel:
        # A model with fewer outputs needs a proportionally smaller weight table.
        state = TrainingState(model, OPTIMIZER_CONFIG, annotated_node_count * output_count // label_count, SEED)

        def update(index: int) -> None:
            scorers[index].update(state.optimizer, model.templates, output_count, targets[index])

        return run_epochs([state], update, indices, EPOCH_COUNT, SEED)[0]

    scorers = [EdgeScorer(example.nodes, [], None) for example in examples]
    pruner = train_stage(initial.pruner, scorers, gold_labels, all_indices, 1)
    scorers = [EdgeScorer(example.nodes, [], prune_targets(pruner, example.nodes)) for example in examples]
    trees: list[Tree] = [[] for _ in examples]
    tree_stages = []
    for initial_stage in initial.tree_stages:
        tree_stages.append(train_stage(initial_stage, scorers, gold_labels, all_indices, label_count))
        next_scorers = scorers.copy()
        for train_indices, test_indices in split_folds(all_indices, JACKKNIFE_FOLD_COUNT):
            fold_model = train_stage(initial_stage, scorers, gold_labels, train_indices, label_count)
            for index in test_indices.tolist():
                nodes = examples[index].nodes
                trees[index], candidate_mask = decode_tree(fold_model, label_count, nodes, scorers[index], {})
                next_scorers[index] = EdgeScorer(nodes, trees[index], candidate_mask)
        scorers = next_scorers
    secondary_labels = list(map(select_secondary_edges, gold_labels, trees))
    secondary_model = train_stage(initial.secondary_model, scorers, secondary_labels, all_indices, label_count)
    return EdgeModel(initial.labels, pruner, tree_stages, secondary_model)
