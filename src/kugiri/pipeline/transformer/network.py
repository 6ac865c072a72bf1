"""`Network`: one encoder under a head for each component, and its form in a model file."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from kugiri.ml.transformer.encoder import CharacterStateEncoder, create_transformer, filter_config
from kugiri.ml.transformer.heads import BoundaryHead, ParserHead, create_classifier
from kugiri.ml.transformer.tokenizer import SubwordTokenizer
from kugiri.pipeline.ner.scorer import MAX_ENTITY_TYPES
from kugiri.pipeline.transformer.labels import LabelSet
from kugiri.pipeline.transformer.storage import (
    CONFIG_KEY,
    ENCODER_COMPONENTS,
    TOKENIZER_KEY,
    WEIGHTS_PREFIX,
    StoredTransformerConfig,
)
from kugiri.serialization.model_file import ModelFile


class Network(nn.Module):
    """It has the head of each of `components`. The attribute names of its modules are part of the stored array names.

    Attributes:
        standard: The segmentation standard that `boundary_head` predicts.
    """

    def __init__(
        self, encoder: CharacterStateEncoder, components: Sequence[str], labels: LabelSet, standard: str
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.components = [name for name in ENCODER_COMPONENTS if name in components]
        self.labels = labels
        self.standard = standard
        if len(labels.entity_types) > MAX_ENTITY_TYPES:
            raise ValueError(f"there are {len(labels.entity_types)} entity types; expected at most {MAX_ENTITY_TYPES}")
        if "words" in components:
            self.boundary_head = BoundaryHead(encoder.state_size)
        if "tags" in components:
            self.tag_head = create_classifier(encoder.state_size, len(labels.tag_pairs))
        if "entities" in components:
            self.entity_head = create_classifier(encoder.state_size, 4 * len(labels.entity_types) + 1)
        if "trees" in components:
            self.parser_head = ParserHead(encoder.state_size, len(labels.relations))

    def to_arrays(self) -> dict[str, object]:
        config = StoredTransformerConfig(
            components=self.components,
            standard=self.standard,
            labels=self.labels.stored,
            encoder=filter_config(self.encoder.transformer.config.to_dict()),
            unknown_id=self.encoder.tokenizer.unknown_id,
        )
        arrays = {
            CONFIG_KEY: config,
            TOKENIZER_KEY: np.frombuffer(self.encoder.tokenizer.definition.encode(), np.uint8),
        }
        for name, parameter in self.named_parameters():
            arrays[WEIGHTS_PREFIX + name] = parameter.detach().to("cpu", torch.float16).numpy()
        return arrays


def read_network(file: ModelFile) -> Network:
    """Read what `Network.to_arrays` stored. Invalid contents raise one of `DESERIALIZATION_ERRORS`."""
    config: StoredTransformerConfig = file.get_json(CONFIG_KEY)
    tokenizer = SubwordTokenizer(str(file.get_buffer(TOKENIZER_KEY), "utf-8"), config["unknown_id"])

    def create_network() -> Network:
        encoder = CharacterStateEncoder(create_transformer(config["encoder"]), tokenizer)
        return Network(encoder, config["components"], LabelSet(config["labels"]), config["standard"])

    # The shapes are checked without allocating them, so the configuration cannot claim more memory than the file has.
    with torch.device("meta"):
        shapes = {WEIGHTS_PREFIX + name: tuple(value.shape) for name, value in create_network().named_parameters()}
    for key, shape in shapes.items():
        array = file.get_ndarray(key)
        if array.shape != shape or array.dtype != np.float16:
            raise ValueError(f"{key} is {array.dtype} {array.shape}; expected float16 {shape}")
    with torch.random.fork_rng(devices=[]):
        network = create_network().requires_grad_(False).eval()
    for name, parameter in network.named_parameters():
        parameter.copy_(torch.tensor(file.get_ndarray(WEIGHTS_PREFIX + name)))
        if not parameter.isfinite().all():
            raise ValueError(f"{WEIGHTS_PREFIX}{name} has a value that is not finite")
    return network
