"""The neural `entities` component."""

from collections.abc import Sequence
from typing import ClassVar, Self

from kugiri.ml.linear.model import LinearModel
from kugiri.ml.neural.encoder import BiLstmEncoder
from kugiri.ml.neural.output_layer import OutputLayer
from kugiri.pipeline.batch import DocBatch
from kugiri.pipeline.component import build_config_entry, validate_labels
from kugiri.pipeline.features.feature_names import WINDOW_FEATURE_NAMES
from kugiri.pipeline.ner.grammar import EntityGrammar
from kugiri.pipeline.ner.model import EntityRecognizer
from kugiri.pipeline.ner.scorer import EntityWorkspace
from kugiri.pipeline.neural.encoder import ENCODER_PREFIX, NEURAL_ARCHITECTURE, encode_batch, load_encoder
from kugiri.serialization.model_file import ModelFile


class NeuralEntityRecognizer(EntityRecognizer):
    """The score of a BILOU state is the sum of the sparse linear scorer and of a head over the encoder's states."""

    architecture: ClassVar[str] = NEURAL_ARCHITECTURE

    def __init__(
        self,
        entity_types: Sequence[str],
        model: LinearModel,
        encoder: BiLstmEncoder,
        head: OutputLayer,
        grammar: EntityGrammar | None = None,
    ) -> None:
        super().__init__(entity_types, model, grammar)
        self.encoder = encoder
        self.head = head

    @classmethod
    def from_arrays(cls, file: ModelFile) -> Self:
        config = file.get_json("entities.config")
        entity_types = validate_labels(config["entity_types"])
        grammar = EntityGrammar(config["grammar"]) if "grammar" in config else None
        encoder = load_encoder(file)
        head = OutputLayer.from_file(file, "entities.head", encoder.width, 4 * len(entity_types) + 1)
        model = LinearModel.from_file(file, "entities.scorer", WINDOW_FEATURE_NAMES)
        return cls(entity_types, model, encoder, head, grammar)

    def to_arrays(self) -> dict[str, object]:
        # The key differs from the linear recognizer's, so that a release without heads fails instead of omitting one.
        config: dict[str, object] = {"entity_types": self.entity_types}
        if self.grammar:
            config["grammar"] = self.grammar.language
        return {
            **build_config_entry(self, config),
            **self.model.to_arrays("entities.scorer"),
            **self.encoder.to_arrays(ENCODER_PREFIX),
            **self.head.to_arrays("entities.head"),
        }

    def create_workspace(self, batch: DocBatch) -> EntityWorkspace:
        head_scores = self.head.linear.compute_outputs(encode_batch(self.encoder, batch))
        return EntityWorkspace(self.scorer, batch.features.tokens, head_scores)
