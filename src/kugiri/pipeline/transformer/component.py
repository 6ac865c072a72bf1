"""What the transformer components above the segmenter have in common."""

from abc import abstractmethod
from typing import ClassVar, NamedTuple, Self

from kugiri.pipeline.batch import DocBatch
from kugiri.pipeline.component import Columns, Component, build_config_entry
from kugiri.pipeline.transformer.runtime import EncodedSentence, get_runtime
from kugiri.pipeline.transformer.storage import TRANSFORMER_ARCHITECTURE
from kugiri.serialization.model_file import ModelFile


class Prediction(NamedTuple):
    """The values of some tokens, and the probability of each."""

    values: Columns
    probabilities: Columns


class TransformerComponent(Component):
    """Decodes each sentence from the states of the shared encoder. Its weights are among the network's arrays."""

    architecture: ClassVar[str] = TRANSFORMER_ARCHITECTURE
    requires: ClassVar[tuple[str, ...]] = ("words",)

    def __init__(self, file: ModelFile) -> None:
        self.runtime = get_runtime(file, self.name)
        self.network = self.runtime.network

    @classmethod
    def from_arrays(cls, file: ModelFile) -> Self:
        return cls(file)

    def to_arrays(self) -> dict[str, object]:
        return build_config_entry(self, {})

    def predict(self, batch: DocBatch) -> Columns:
        return self.decode_batch(batch).values

    def predict_proba(self, batch: DocBatch) -> Columns:
        return self.decode_batch(batch).probabilities

    def get_columns(self) -> tuple[str, ...]:
        """Return the columns that this model predicts."""
        return self.provides

    def decode_batch(self, batch: DocBatch) -> Prediction:
        result = Prediction({name: [] for name in self.get_columns()}, {name: [] for name in self.get_columns()})
        for sentence in self.runtime.iter_sentences(batch):
            for columns, sentence_columns in zip(result, self.decode_sentence(sentence), strict=True):
                for name, values in columns.items():
                    values += sentence_columns[name]
        return result

    @abstractmethod
    def decode_sentence(self, sentence: EncodedSentence) -> Prediction:
        """Return the best values that agree with the sentence's annotation. A head is a token index in the batch."""
