"""The linear `tags` component."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import ClassVar, NamedTuple, Self

import numpy as np

from kugiri.ml.linear.model import LinearModel
from kugiri.pipeline.batch import DocBatch
from kugiri.pipeline.component import LINEAR_ARCHITECTURE, Columns, Component, build_config_entry, validate_labels
from kugiri.pipeline.features.feature_names import WINDOW_FEATURE_NAMES
from kugiri.pipeline.tagger.decoder import GreedyTagDecoder, TagScorer
from kugiri.serialization.model_file import ModelFile
from kugiri.util.concurrency import cached_property

EMPTY_TAG_DICTIONARY = memoryview(bytes(8))
MASK_CACHE_SIZE = 4096


class JointLabel(NamedTuple):
    """A UPOS and a corpus-specific tag that occur together.

    `feature_pos` and `feature_tag` are the values that features see. For a label added by fine-tuning they are those
    of a label of the base model, on which the downstream components were trained.
    """

    pos: str | None
    tag: str | None
    feature_pos: str | None
    feature_tag: str | None


class Tagger(Component):
    """A greedy tagger. It needs untagged features, and writes its tags into them for the other components."""

    name: ClassVar[str] = "tags"
    architecture: ClassVar[str] = LINEAR_ARCHITECTURE
    requires: ClassVar[tuple[str, ...]] = ("words",)
    provides: ClassVar[tuple[str, ...]] = ("pos", "tag")

    def __init__(
        self, joint_labels: Sequence[JointLabel], model: LinearModel, tag_dictionary: memoryview = EMPTY_TAG_DICTIONARY
    ) -> None:
        self.joint_labels = list(joint_labels)
        self.model = model
        self.tag_dictionary = tag_dictionary
        scorer = TagScorer(model.templates, model.table, len(joint_labels), tag_dictionary)
        self.decoder = GreedyTagDecoder(scorer, joint_labels)
        self.get_mask = lru_cache(MASK_CACHE_SIZE)(self._build_mask)
        self._names_by_column = {
            "pos": [label.pos for label in joint_labels],
            "tag": [label.tag for label in joint_labels],
        }
        self._has_pos = any(self._names_by_column["pos"])
        self._has_tag = any(self._names_by_column["tag"])

    @classmethod
    def from_arrays(cls, file: ModelFile) -> Self:
        labels = [JointLabel(*fields) for fields in file.get_json("tags.config")["labels"]]
        for label in labels:
            validate_labels([name for name in label if name is not None])
        model = LinearModel.from_file(file, "tags.scorer", WINDOW_FEATURE_NAMES)
        return cls(labels, model, file.get_buffer("tags.shortlists"))

    def to_arrays(self) -> dict[str, object]:
        return {
            **build_config_entry(self, {"labels": self.joint_labels}),
            "tags.shortlists": np.frombuffer(self.tag_dictionary, np.uint32),
            **self.model.to_arrays("tags.scorer"),
        }

    @property
    def labels(self) -> Mapping[str, tuple[str, ...]]:
        return {column: tuple(sorted(set(filter(None, names)))) for column, names in self._names_by_column.items()}

    def predict(self, batch: DocBatch) -> Columns:
        masks = self._build_masks(batch) if batch.annotations else None
        pos, tags = self.decoder.decode(batch.features.tokens, masks)
        if not self._has_tag:
            return {"pos": pos}
        return {"pos": pos, "tag": tags} if self._has_pos else {"tag": tags}

    def predict_proba(self, batch: DocBatch) -> Columns:
        """The probability of a UPOS or a tag is the sum over the joint labels that have it."""
        rows: list[bytes] = []
        predictions = self.decoder.decode(batch.features.tokens, self._build_masks(batch), rows)
        probabilities = np.frombuffer(b"".join(rows), np.float32).reshape(-1, len(self.joint_labels))
        columns = {}
        for column, values in zip(self.provides, predictions, strict=True):
            if any(self._names_by_column[column]):
                masks = np.frombuffer(b"".join(self._masks_by_value[column][value] for value in values), np.uint8)
                columns[column] = (probabilities * masks.reshape(probabilities.shape)).sum(axis=1).clip(0, 1).tolist()
        return columns

    def _build_mask(self, pos: str | None, tag: str | None) -> bytes | None:
        """Return the mask of the labels that match both values or, if there is none, one. None is no constraint."""
        for required_pos, required_tag in ((pos, tag), (pos, None), (None, tag)):
            if required_pos or required_tag:
                mask = bytes(
                    required_pos in (None, label.pos) and required_tag in (None, label.tag)
                    for label in self.joint_labels
                )
                if any(mask):
                    return mask
        return None

    def _build_masks(self, batch: DocBatch) -> list[bytes | None] | None:
        annotations = batch.annotations
        if "pos" not in annotations and "tag" not in annotations:
            return None
        unannotated = [None] * len(batch.features.tokens)
        return list(map(self.get_mask, annotations.get("pos", unannotated), annotations.get("tag", unannotated)))

    @cached_property
    def _masks_by_value(self) -> dict[str, dict[str | None, bytes]]:
        """For each value of each column, the mask of the joint labels that have it."""
        masks = {}
        for column, names in self._names_by_column.items():
            masks[column] = {value: bytes(name == value for name in names) for value in set(names)}
        return masks
