"""The transformer `tags` component."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import torch

from kugiri.pipeline.batch import DocBatch
from kugiri.pipeline.component import Columns, build_config_entry
from kugiri.pipeline.tagger.model import Tagger
from kugiri.pipeline.transformer.component import Prediction, TransformerComponent
from kugiri.pipeline.transformer.runtime import EncodedSentence
from kugiri.serialization.model_file import ModelFile


class TransformerTagger(TransformerComponent):
    """Classifies each token. A linear tagger, constrained to the result, writes it into the token features."""

    name: ClassVar[str] = "tags"
    provides: ClassVar[tuple[str, ...]] = ("pos", "tag")

    def __init__(self, file: ModelFile) -> None:
        super().__init__(file)
        self.linear_tagger = Tagger.from_arrays(file)
        self._names_by_column = {
            column: np.array(names, object) for column, names in self.network.labels.tag_names.items() if any(names)
        }

    def to_arrays(self) -> dict[str, object]:
        return self.linear_tagger.to_arrays() | build_config_entry(self, {"labels": self.linear_tagger.joint_labels})

    @property
    def labels(self) -> Mapping[str, tuple[str, ...]]:
        return {name: tuple(sorted(set(filter(None, names)))) for name, names in self.network.labels.tag_names.items()}

    def get_columns(self) -> tuple[str, ...]:
        return tuple(self._names_by_column)

    def predict(self, batch: DocBatch) -> Columns:
        columns = super().predict(batch)
        unknown: list[Any] = [None] * len(batch.features.tokens)
        masks = list(map(self.linear_tagger.get_mask, columns.get("pos", unknown), columns.get("tag", unknown)))
        self.linear_tagger.decoder.decode(batch.features.tokens, masks)
        return columns

    def decode_sentence(self, sentence: EncodedSentence) -> Prediction:
        """The probability of a UPOS or a tag is the sum over the pairs that have it."""
        masks = self.network.labels.build_tag_masks(sentence.get_annotations("pos"), sentence.get_annotations("tag"))
        logits = self.network.tag_head(sentence.tokens).cpu()
        probabilities = logits.masked_fill(torch.from_numpy(~masks), -torch.inf).softmax(1).numpy()
        best_labels = probabilities.argmax(1)
        result = Prediction({}, {})
        for column, names in self._names_by_column.items():
            values = names[best_labels]
            result.values[column] = values.tolist()
            result.probabilities[column] = (probabilities * (names == values[:, None])).sum(1).clip(0, 1).tolist()
        return result
