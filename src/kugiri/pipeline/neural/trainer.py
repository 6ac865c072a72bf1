"""Fine-tuning the neural components without PyTorch. The encoder is frozen, so its states are computed once."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from kugiri.ml.linear.model import LinearModel
from kugiri.ml.neural.layers import Floats
from kugiri.ml.neural.output_layer import FineTuningConfig
from kugiri.pipeline.component import Component, encode_constraints
from kugiri.pipeline.dataset import TrainingDataset
from kugiri.pipeline.features.feature_names import WINDOW_FEATURE_NAMES
from kugiri.pipeline.features.token_features import TokenFeatureMatrix
from kugiri.pipeline.loader import ComponentLoader
from kugiri.pipeline.ner.model import EntityRecognizer
from kugiri.pipeline.ner.trainer import OPTIMIZER_CONFIG, TEMPLATES, collect_entity_types, train_entity_recognizer
from kugiri.pipeline.neural.encoder import compute_feature_keys
from kugiri.pipeline.neural.entities import NeuralEntityRecognizer
from kugiri.pipeline.neural.parser import NeuralDependencyParser
from kugiri.pipeline.parser.model import DependencyParser
from kugiri.pipeline.parser.trainer import encode_relations, train_parser
from kugiri.text.constants import ROOT

# The `FineTuningConfig.learning_rate` of each output layer.
ARC_LEARNING_RATE = 0.025
RELATION_LEARNING_RATE = 0.2
ENTITY_LEARNING_RATE = 0.05
EPOCHS = 15
# Calibration has scaled the sparse scorer's weights down, so it forgets more at the linear recognizer's rate.
SPARSE_OPTIMIZER_CONFIG = replace(OPTIMIZER_CONFIG, learning_rate=0.08)


def get_token_weights(dataset: TrainingDataset) -> Floats:
    sentence_weights = dataset.repeat_counts * dataset.sample_weights
    return np.repeat(sentence_weights, np.diff(dataset.sentence_starts)).astype(np.float32)


def create_config(dataset: TrainingDataset, learning_rate: float) -> FineTuningConfig:
    options = dataset.options
    return FineTuningConfig(learning_rate * options.learning_rate_multiplier, min(EPOCHS, options.epochs), options.seed)


def build_state_targets(
    dataset: TrainingDataset, entity_types: Sequence[str]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return two BILOU states for each token, either of which its annotation allows. Both are negative without one.

    They differ where the next token is not annotated, so that the entity may or may not end.
    """
    recognizer = EntityRecognizer(entity_types, LinearModel.zeros(TEMPLATES, WINDOW_FEATURE_NAMES))
    tags = np.array(recognizer.encode_tags(dataset.get_annotations("entity")), np.intp)
    next_tags = np.append(tags[1:], 0)
    next_tags[np.array(dataset.sentence_starts[1:]) - 1] = 0
    is_first = tags % 2 == 1
    continues = next_tags == tags + is_first
    open_states = (tags - 1) // 2 * 4 + np.where(is_first, 0, 1)  # Begin or Inside
    closed_states = (tags - 1) // 2 * 4 + np.where(is_first, 3, 2)  # Unit or Last
    outside_states = np.where(tags == 0, 4 * len(entity_types), tags)
    return (
        np.where(tags > 0, np.where(continues, open_states, closed_states), outside_states),
        np.where(tags > 0, np.where(continues | (next_tags < 0), open_states, closed_states), outside_states),
    )


def train_entities(dataset: TrainingDataset, features: TokenFeatureMatrix, components: ComponentLoader) -> Component:
    """Fine-tune the entity recognizer of `components` in its own architecture, or train a linear one."""
    base = components.find_component(EntityRecognizer)
    if not isinstance(base, NeuralEntityRecognizer):
        return train_entity_recognizer(dataset, features, base)
    entity_types = collect_entity_types(dataset, base)
    head = base.head.insert_outputs(4 * len(base.entity_types), 4 * (len(entity_types) - len(base.entity_types)))
    states = base.encoder.encode(compute_feature_keys(features), dataset.sentence_starts)
    first_targets, second_targets = build_state_targets(dataset, entity_types)
    tokens = np.flatnonzero(first_targets >= 0)
    all_states = np.arange(head.linear.output_count)
    allowed = (first_targets[tokens, None] == all_states) | (second_targets[tokens, None] == all_states)
    config = create_config(dataset, ENTITY_LEARNING_RATE)
    head = head.fine_tune_classifier(states[tokens], get_token_weights(dataset)[tokens], allowed, config)
    sparse = train_entity_recognizer(
        dataset, features, base, SPARSE_OPTIMIZER_CONFIG, head.linear.compute_outputs(states)
    )
    return NeuralEntityRecognizer(entity_types, sparse.model, base.encoder, head, base.grammar)


def train_trees(dataset: TrainingDataset, features: TokenFeatureMatrix, components: ComponentLoader) -> Component:
    """Fine-tune the parser of `components` in its own architecture, or train a linear one."""
    base = components.get_component("trees") if "trees" in components.names else None
    if not isinstance(base, NeuralDependencyParser):
        return train_parser(dataset, features, components.find_component(DependencyParser))
    heads = np.array(encode_constraints(dataset.get_annotations("head")), np.int32)
    relations, relation_ids = encode_relations(dataset, base.relations)
    dataset.options.progress(f"trees: {len(relations)} relations, {np.count_nonzero(heads >= ROOT):,} arcs")
    states = base.encoder.encode(compute_feature_keys(features), dataset.sentence_starts)
    weights = get_token_weights(dataset)
    arc_config = create_config(dataset, ARC_LEARNING_RATE)
    relation_config = create_config(dataset, RELATION_LEARNING_RATE)
    head = base.head.fine_tune_arcs(states, dataset.sentence_starts, heads, weights, arc_config)
    head = head.fine_tune_relations(states, heads, np.array(relation_ids, np.int32), weights, relation_config)
    return NeuralDependencyParser(relations, base.encoder, head)
