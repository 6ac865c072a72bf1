"""What a model file stores for a fine-tuned encoder, beside its weights."""

from typing import Any, TypedDict

TRANSFORMER_ARCHITECTURE = "transformer"
CONFIG_KEY = "transformer.config"
TOKENIZER_KEY = "transformer.tokenizer"
WEIGHTS_PREFIX = "transformer.weights."
# The components that an encoder can predict. The others stay linear.
ENCODER_COMPONENTS = ("words", "tags", "entities", "trees")


class StoredLabels(TypedDict):
    """The outputs of the heads. A list is empty if the network lacks its head."""

    tags: list[tuple[str | None, str | None]]  # Pairs of a UPOS and a corpus-specific tag.
    entity_types: list[str]
    relations: list[str]


class StoredTransformerConfig(TypedDict):
    """The JSON value under `CONFIG_KEY`."""

    components: list[str]
    standard: str  # The segmentation standard that the `words` head predicts.
    labels: StoredLabels
    encoder: dict[str, Any]  # The Hugging Face configuration.
    unknown_id: int | None
