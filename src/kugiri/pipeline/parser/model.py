"""The linear `trees` component."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple, Self

from kugiri.ml.linear.model import LinearModel
from kugiri.pipeline.batch import DocBatch
from kugiri.pipeline.component import (
    LINEAR_ARCHITECTURE,
    Columns,
    Component,
    build_config_entry,
    encode_constraints,
    validate_labels,
)
from kugiri.pipeline.parser.stage import ParserStage, ParserWorkspace
from kugiri.pipeline.parser.templates import ARC_CONTEXT_FEATURE_NAMES
from kugiri.serialization.model_file import ModelFile
from kugiri.text.constants import ROOT

ROOT_RELATION = "root"
MAX_STAGES = 8
# Training needs improbable candidates too, but inference loses no accuracy with thresholds this many times as high.
INFERENCE_THRESHOLD_MULTIPLIER = 20


class StageParameters(NamedTuple):
    """What a model file stores for one stage. The last stage has a `pruning_threshold` of 0."""

    arc_model: LinearModel
    relation_model: LinearModel
    pruning_threshold: float


def get_head_constraints(batch: DocBatch) -> list[int | None] | None:
    """Return the annotated heads, if there are any. The relation `root` implies the head ROOT."""
    heads = batch.annotations.get("head")
    relations = batch.annotations.get("dep")
    if relations and ROOT_RELATION in relations:
        arcs = zip(heads or [None] * len(relations), relations, strict=True)
        return [ROOT if head is None and relation == ROOT_RELATION else head for head, relation in arcs]
    return heads


class DependencyParser(Component):
    """A graph-based parser whose stages each rescore the heads that the previous stage kept."""

    name: ClassVar[str] = "trees"
    architecture: ClassVar[str] = LINEAR_ARCHITECTURE
    requires: ClassVar[tuple[str, ...]] = ("words", "tags")
    provides: ClassVar[tuple[str, ...]] = ("head", "dep")

    def __init__(self, relations: Sequence[str], parameters: Sequence[StageParameters]) -> None:
        self.relations = list(relations)
        self.parameters = list(parameters)
        self.relation_ids = {relation: relation_id for relation_id, relation in enumerate(relations)}
        self.stages = [
            ParserStage(arc_model, relation_model, relations, INFERENCE_THRESHOLD_MULTIPLIER * threshold)
            for arc_model, relation_model, threshold in parameters
        ]

    @classmethod
    def from_arrays(cls, file: ModelFile) -> Self:
        config = file.get_json("trees.config")
        thresholds = config["floors"]
        if not 0 < len(thresholds) <= MAX_STAGES:
            raise ValueError(f"the parser has {len(thresholds)} stages; expected 1 to {MAX_STAGES}")
        parameters = []
        for index, threshold in enumerate(thresholds):
            arc_model = LinearModel.from_file(file, f"trees.{index}.arcs", ARC_CONTEXT_FEATURE_NAMES)
            relation_model = LinearModel.from_file(file, f"trees.{index}.relations", ARC_CONTEXT_FEATURE_NAMES)
            parameters.append(StageParameters(arc_model, relation_model, threshold))
        return cls(validate_labels(config["relations"]), parameters)

    def to_arrays(self) -> dict[str, object]:
        thresholds = [stage.pruning_threshold for stage in self.parameters]
        arrays = build_config_entry(self, {"relations": self.relations, "floors": thresholds})
        for index, stage in enumerate(self.parameters):
            arrays.update(stage.arc_model.to_arrays(f"trees.{index}.arcs"))
            arrays.update(stage.relation_model.to_arrays(f"trees.{index}.relations"))
        return arrays

    @property
    def labels(self) -> Mapping[str, tuple[str, ...]]:
        return {"dep": tuple(dict.fromkeys([*self.relations, ROOT_RELATION]))}

    def predict(self, batch: DocBatch) -> Columns:
        heads, relations = self._parse(batch).get_arcs(batch.sentence_starts, self.relations, ROOT_RELATION)
        return {"head": heads, "dep": relations}

    def predict_proba(self, batch: DocBatch) -> Columns:
        """The probability of a relation is conditional on the predicted head."""
        heads, relations = self._parse(batch).get_probabilities()
        return {"head": heads, "dep": relations}

    def _parse(self, batch: DocBatch) -> ParserWorkspace:
        workspace = ParserWorkspace(batch.features.tokens)
        heads = get_head_constraints(batch)
        relations = batch.annotations.get("dep")
        if heads or relations:
            workspace.set_annotations(
                encode_constraints(heads) if heads else None,
                encode_constraints(map(self.relation_ids.get, relations)) if relations else None,
            )
        workspace.parse(self.stages, batch.sentence_starts)
        return workspace
