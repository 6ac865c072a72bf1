"""The interface of every pipeline component above the segmenter."""

from array import array
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Protocol, Self

from kugiri.pipeline.batch import DocBatch
from kugiri.serialization.model_file import ModelFile

# For each column name, one value per token of a batch.
Columns = dict[str, list[Any]]
# The architecture of a component whose stored config names none.
LINEAR_ARCHITECTURE = "linear"
# In an array of constraints for a kernel, a token without annotation.
UNANNOTATED = -2


class Component(Protocol):
    """A trained, immutable pipeline component. Its predictions for a document never depend on the rest of the batch.

    Attributes:
        name: The component's name, which is also the prefix of its arrays in a model file.
        architecture: The name of the implementation, which is stored in `<name>.config`.
        requires: The components whose predictions it reads. They run first, if the model has them.
        provides: The columns of a `Doc` that it predicts.
    """

    name: ClassVar[str]
    architecture: ClassVar[str]
    requires: ClassVar[tuple[str, ...]]
    provides: ClassVar[tuple[str, ...]]

    @property
    def labels(self) -> Mapping[str, tuple[str, ...]]:
        """The labels of each provided column whose label set is closed."""

    def predict(self, batch: DocBatch) -> Columns:
        """Return the best values for the tokens of `batch`, with `batch.annotations` as constraints."""

    def predict_proba(self, batch: DocBatch) -> Columns:
        """Return the probability of each value that `predict` returns."""

    def to_arrays(self) -> dict[str, object]:
        """Return the arrays and JSON values that a model file stores for the component."""

    @classmethod
    def from_arrays(cls, file: ModelFile) -> Self:
        """Read what `to_arrays` stored. Invalid contents raise one of `DESERIALIZATION_ERRORS`."""


def build_config_entry(component: Component, config: Mapping[str, object]) -> dict[str, object]:
    """Return the `<name>.config` entry of a model file: `config` with the component's architecture."""
    return {f"{component.name}.config": {**config, "architecture": component.architecture}}


def encode_constraints(values: Iterable[int | None]) -> "array[int]":
    """Return `values` as int32, with `UNANNOTATED` for None."""
    return array("i", [UNANNOTATED if value is None else value for value in values])


def validate_labels(labels: object) -> list[str]:
    """Return a stored list of labels, or raise ValueError if it is not a list of nonempty strings."""
    if not isinstance(labels, list):
        raise ValueError(f"the labels are a {type(labels).__name__}; expected a list")
    for label in labels:
        if not isinstance(label, str) or not label:
            raise ValueError(f"a label is {label!r:.40}; expected a nonempty string")
    return labels
