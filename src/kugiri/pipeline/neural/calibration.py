"""Temperature scaling of the neural components, on sentences that they were not trained on."""

from collections.abc import Callable, Sequence
from itertools import product, starmap

import numpy as np
from numpy.typing import ArrayLike

from kugiri.ml.linear.model import LinearModel
from kugiri.ml.linear.weight_table import HashedWeightTable
from kugiri.ml.neural.layers import compute_softmax
from kugiri.pipeline.component import UNANNOTATED, encode_constraints
from kugiri.pipeline.dataset import TrainingDataset
from kugiri.pipeline.features.token_features import TokenFeatureMatrix
from kugiri.pipeline.ner.scorer import EntityWorkspace
from kugiri.pipeline.neural.encoder import compute_feature_keys
from kugiri.pipeline.neural.entities import NeuralEntityRecognizer
from kugiri.pipeline.neural.parser import NeuralDependencyParser
from kugiri.pipeline.parser.trainer import encode_relations
from kugiri.text.constants import ROOT

# The candidates, from 0.5 to 4. The first of equally good ones is chosen, so 1 comes first.
TEMPERATURES = [2 ** (exponent / 6) for exponent in sorted(range(-6, 13), key=abs)]
# The entity recognizer adds two models that are each confident alone, so its candidates are higher.
ENTITY_TEMPERATURES = (2, 1.6, 2.5, 1.25, 3.2, 1, 4.5, 8)
# Bounds the loss of one token.
MIN_PROBABILITY = 1e-4


def compute_log_loss(probabilities: ArrayLike) -> float:
    return float(-np.log(np.maximum(probabilities, MIN_PROBABILITY)).sum())


def find_temperature(compute_confidences: Callable[[float], ArrayLike], is_correct: Sequence[bool]) -> float:
    """Return the temperature whose confidences best predict `is_correct`."""

    def compute_loss(temperature: float) -> float:
        confidences = np.asarray(compute_confidences(temperature))
        return compute_log_loss(np.where(is_correct, confidences, 1 - confidences))

    return min(TEMPERATURES, key=compute_loss)


def calibrate_parser(
    parser: NeuralDependencyParser, dataset: TrainingDataset, features: TokenFeatureMatrix
) -> NeuralDependencyParser:
    """Return `parser` with one temperature for its arcs and one for its relations."""
    head, starts = parser.head, dataset.sentence_starts
    states = parser.encoder.encode(compute_feature_keys(features), starts)
    gold_heads = np.array(encode_constraints(dataset.get_annotations("head")), np.int32)
    gold_relations = np.array(encode_relations(dataset, parser.relations)[1])
    heads = np.full(len(states), UNANNOTATED, np.int32)
    head.create_decoder(states).decode(starts, heads)
    has_head = gold_heads != UNANNOTATED
    has_relation = (gold_relations >= 0) & (heads == gold_heads) & (heads != ROOT)
    relation_scores = head.score_relations(states, heads)[has_relation]

    def compute_head_confidences(temperature: float) -> ArrayLike:
        decoder = head.apply_temperatures(temperature, 1).create_decoder(states)
        return np.compress(has_head, decoder.compute_probabilities(starts, heads))

    arc_temperature = find_temperature(compute_head_confidences, (heads == gold_heads)[has_head].tolist())
    relation_temperature = find_temperature(
        lambda temperature: compute_softmax(relation_scores / np.float32(temperature)).max(axis=1),
        (relation_scores.argmax(axis=1) == gold_relations[has_relation]).tolist(),
    )
    dataset.options.progress(f"trees: {(heads == gold_heads)[has_head].mean():.1%} of held-out heads are correct")
    head = head.apply_temperatures(arc_temperature, relation_temperature)
    return NeuralDependencyParser(parser.relations, parser.encoder, head)


def calibrate_recognizer(
    recognizer: NeuralEntityRecognizer, dataset: TrainingDataset, features: TokenFeatureMatrix
) -> NeuralEntityRecognizer:
    """Return `recognizer` with one temperature for its head and one for its sparse scorer, which weigh the two."""
    states = recognizer.encoder.encode(compute_feature_keys(features), dataset.sentence_starts)
    gold_tags = np.array(recognizer.encode_tags(dataset.get_annotations("entity")), np.int32)
    constraints = np.full_like(gold_tags, UNANNOTATED)
    model = recognizer.model

    def apply_temperatures(head_temperature: float, sparse_temperature: float) -> NeuralEntityRecognizer:
        table = HashedWeightTable(model.table.data, model.table.scale / sparse_temperature)
        sparse = LinearModel(model.templates, table, model.load_accumulators)
        head = recognizer.head.scale_outputs(1 / head_temperature)
        return NeuralEntityRecognizer(recognizer.entity_types, sparse, recognizer.encoder, head, recognizer.grammar)

    def compute_loss(candidate: NeuralEntityRecognizer) -> float:
        workspace = EntityWorkspace(candidate.scorer, features, candidate.head.linear.compute_outputs(states))
        probabilities = workspace.compute_probabilities(dataset.sentence_starts, constraints, gold_tags.clip(0))
        return compute_log_loss(np.array(probabilities)[gold_tags >= 0])

    return min(starmap(apply_temperatures, product(ENTITY_TEMPERATURES, repeat=2)), key=compute_loss)
