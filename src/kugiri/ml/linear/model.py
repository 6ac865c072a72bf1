"""A hashed linear model in its stored, quantized form."""

from collections.abc import Callable, Sequence
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from kugiri.ml.linear.feature_templates import FeatureTemplates
from kugiri.ml.linear.weight_table import PADDING_BYTES, ZERO_POINT, HashedWeightTable
from kugiri.serialization.model_file import ModelFile

# The base-2 logarithm of the size of an untrained weight table.
MIN_TABLE_BITS = 14


class StoredLinearConfig(TypedDict):
    """The JSON value `PREFIX.config` of a model file."""

    templates: list[str]
    scale: float


class LinearModel:
    """Feature templates and their weights.

    `load_accumulators` returns the packed AdaGrad accumulators (see `training.pack_accumulators`). Only continued
    training needs them, so they are read on demand.
    """

    def __init__(
        self,
        templates: FeatureTemplates,
        table: HashedWeightTable,
        load_accumulators: Callable[[], NDArray[np.uint32]],
    ) -> None:
        self.templates = templates
        self.table = table
        self.load_accumulators = load_accumulators

    @classmethod
    def from_file(cls, file: ModelFile, prefix: str, feature_names: Sequence[str]) -> "LinearModel":
        """Read the model that `to_arrays(prefix)` stored. Its templates are resolved against `feature_names`."""
        config: StoredLinearConfig = file.get_json(f"{prefix}.config")
        table = HashedWeightTable(file.get_buffer(f"{prefix}.weights"), float(config["scale"]))
        templates = FeatureTemplates(config["templates"], feature_names)
        return cls(templates, table, lambda: np.frombuffer(file.get_buffer(f"{prefix}.evidence"), "<u4"))

    @classmethod
    def zeros(
        cls, template_texts: Sequence[str], feature_names: Sequence[str], table_bits: int = MIN_TABLE_BITS
    ) -> "LinearModel":
        """Return an untrained model with `2 ** table_bits` weights."""
        weights = np.full(2**table_bits + PADDING_BYTES, ZERO_POINT, np.uint8)
        templates = FeatureTemplates(template_texts, feature_names)
        return cls(templates, HashedWeightTable(weights.data, 1.0), lambda: np.zeros(0, np.uint32))

    def to_arrays(self, prefix: str) -> dict[str, object]:
        """Return the model file entries of this model, with keys that start with `prefix`."""
        return {
            f"{prefix}.config": StoredLinearConfig(templates=self.templates.texts, scale=self.table.scale),
            f"{prefix}.weights": np.frombuffer(self.table.data, np.uint8),
            f"{prefix}.evidence": self.load_accumulators(),
        }
