"""Training the student's tagger, network and sparse entity scorer. It imports PyTorch."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kugiri.errors import KugiriError
from kugiri.ml.neural.encoder import BiLstmEncoder, find_rows, split_sequences
from kugiri.ml.neural.layers import Floats
from kugiri.ml.neural.training import StudentData, train_network
from kugiri.pipeline.component import Component, encode_constraints
from kugiri.pipeline.dataset import TrainingDataset
from kugiri.pipeline.features.token_features import TokenFeatureMatrix
from kugiri.pipeline.loader import ComponentLoader
from kugiri.pipeline.ner.trainer import collect_entity_types, train_entity_recognizer
from kugiri.pipeline.neural.calibration import calibrate_parser, calibrate_recognizer
from kugiri.pipeline.neural.encoder import compute_feature_keys
from kugiri.pipeline.neural.entities import NeuralEntityRecognizer
from kugiri.pipeline.neural.parser import NeuralDependencyParser
from kugiri.pipeline.neural.trainer import build_state_targets
from kugiri.pipeline.parser.trainer import encode_relations
from kugiri.pipeline.tagger.model import Tagger
from kugiri.pipeline.tagger.trainer import add_ambiguity_classes, train_tagger
from kugiri.serialization.model_file import NEURAL_FORMAT_VERSION, ModelFile
from kugiri.text.constants import ROOT
from kugiri.text.doc import Doc
from kugiri.training.component_training import TrainingConfig, build_lexeme_table, get_annotated_components

# A feature value gets an embedding if it occurs this often, and is among the MAX_EMBEDDING_COUNT most frequent.
MIN_FEATURE_COUNT = 3
MAX_EMBEDDING_COUNT = 1 << 16
# The sequences from which the second moment of the encoder's states is estimated.
SAMPLE_SEQUENCE_COUNT = 2000


def train_student_tagger(
    file: ModelFile, dataset: TrainingDataset, config: TrainingConfig
) -> tuple[ModelFile, TokenFeatureMatrix]:
    """Return `file` with its tagger fine-tuned if `dataset` has tags, and the features with out-of-fold tags."""
    base = ComponentLoader(file)
    lexeme_table = build_lexeme_table(base, config)
    if not any("tags" in get_annotated_components(doc) for doc in dataset.docs):
        features = dataset.extract_tagged_features(base, lexeme_table.create_extractor())
        return file.with_arrays(lexeme_table.to_arrays()), features
    lexeme_table = add_ambiguity_classes(lexeme_table, dataset)
    features = dataset.extract_features(lexeme_table.create_extractor())
    sentences = np.arange(len(dataset.sample_weights))
    tagger = train_tagger(dataset, features, base.find_component(Tagger), sentences, config.tag_template_count)
    return file.with_arrays(lexeme_table.to_arrays() | tagger.to_arrays()), features


def build_vocabulary(keys: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Return the keys that get an embedding, in ascending order. There is at least one."""
    distinct_keys, counts = np.unique(keys, return_counts=True)
    row_count = np.clip(np.count_nonzero(counts >= MIN_FEATURE_COUNT), 1, MAX_EMBEDDING_COUNT)
    return np.sort(distinct_keys[np.argsort(-counts, kind="stable")[:row_count]])


def list_sequences(dataset: TrainingDataset, is_annotated: NDArray[np.bool_]) -> list[range]:
    """Return the sequences with an annotated token, each repeated by its weight. A fractional part carries over."""
    sequences: list[range] = []
    total_weight = 0.0
    for sentence, weight in enumerate((dataset.repeat_counts * dataset.sample_weights).tolist()):
        for sequence in split_sequences(dataset.sentence_starts[sentence : sentence + 2]):
            if is_annotated[sequence.start : sequence.stop].any():
                total_weight += weight
                sequences += [sequence] * (math.ceil(total_weight) - len(sequences))
    if not sequences:
        raise KugiriError("no sentence with entities or trees is left after holding some out; annotate more")
    return sequences


def sample_states(encoder: BiLstmEncoder, keys: NDArray[np.uint32], data: StudentData) -> tuple[Floats, Floats]:
    """Return the states of evenly spaced sequences, and the state of each token's head, or its own without one."""
    sequences = data.sequences[:: len(data.sequences) // SAMPLE_SEQUENCE_COUNT + 1]
    states, head_states = [], []
    for sequence in sequences:
        tokens = slice(sequence.start, sequence.stop)
        heads = data.heads[tokens] - sequence.start
        states.append(encoder.encode(keys[tokens], [0, len(sequence)]))
        head_states.append(states[-1][np.where((heads >= 0) & (heads < len(heads)), heads, np.arange(len(heads)))])
    return np.concatenate(states), np.concatenate(head_states)


def build_calibration_data(
    name: str, candidates: Sequence[Sequence[Doc]], file: ModelFile, config: TrainingConfig
) -> tuple[TrainingDataset, TokenFeatureMatrix] | None:
    """Return the documents that annotate the component `name`, from the first of `candidates` that has any."""
    for candidate in candidates:
        docs = [doc for doc in candidate if name in get_annotated_components(doc)]
        if docs:
            dataset = TrainingDataset(docs, [1.0] * len(docs), config.options)
            return dataset, dataset.extract_tagged_features(ComponentLoader(file))
    return None


def train_student(
    file: ModelFile, config: TrainingConfig, held_out: Sequence[Sequence[Doc]], epochs: int, work_directory: Path
) -> ModelFile:
    """Return `file` with a fine-tuned tagger, and the neural components that the documents of `config` annotate.

    Args:
        file: The base model, without entities and trees.
        config: Fully segmented documents, and the options of the linear components.
        held_out: Sets of documents for calibration, in order of preference.
        epochs: The network's number of epochs.
        work_directory: The directory of the checkpoint.
    """
    dataset = TrainingDataset(config.docs, config.weights, config.options)
    file, features = train_student_tagger(file, dataset, config)
    keys = compute_feature_keys(features)
    vocabulary = build_vocabulary(keys)
    heads = np.array(encode_constraints(dataset.get_annotations("head")), np.int32)
    relations, relation_ids = encode_relations(dataset, [])
    entity_types = collect_entity_types(dataset, None)
    entity_states = np.stack(build_state_targets(dataset, entity_types), axis=1).astype(np.int32)
    has_head, has_entity_tag = heads >= ROOT, entity_states[:, 0] >= 0
    data = StudentData(
        rows=np.stack([find_rows(vocabulary, column).astype(np.int32) for column in keys.T], axis=1),
        heads=heads,
        relations=np.array(relation_ids, np.int32),
        entity_states=entity_states,
        sequences=list_sequences(dataset, has_head | has_entity_tag),
        row_count=len(vocabulary),
        relation_count=len(relations),
        entity_state_count=4 * len(entity_types) + 1,
    )
    network = train_network(data, epochs, config.options.seed, work_directory, config.options.progress)
    encoder = network.export_encoder(vocabulary)
    states, head_states = sample_states(encoder, keys, data)
    components: list[Component] = []
    if has_entity_tag.any():
        # The sparse scorer trains alone: beside a head that has fitted the same sentences it would learn nothing.
        sparse = train_entity_recognizer(dataset, features, None)
        recognizer = NeuralEntityRecognizer(entity_types, sparse.model, encoder, network.export_entity_head(states))
        calibration_data = build_calibration_data("entities", held_out, file, config)
        components.append(calibrate_recognizer(recognizer, *calibration_data) if calibration_data else recognizer)
    if has_head.any():
        parser = NeuralDependencyParser(relations, encoder, network.export_tree_head(states, head_states))
        calibration_data = build_calibration_data("trees", held_out, file, config)
        components.append(calibrate_parser(parser, *calibration_data) if calibration_data else parser)
    for component in components:
        file = file.with_arrays(component.to_arrays(), min_format_version=NEURAL_FORMAT_VERSION)
    return file
