"""The linear `entities` component."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar, Self

from kugiri.ml.linear.model import LinearModel
from kugiri.pipeline.batch import DocBatch
from kugiri.pipeline.component import (
    LINEAR_ARCHITECTURE,
    UNANNOTATED,
    Columns,
    Component,
    build_config_entry,
    encode_constraints,
    validate_labels,
)
from kugiri.pipeline.features.feature_names import WINDOW_FEATURE_NAMES
from kugiri.pipeline.ner.grammar import EntityGrammar
from kugiri.pipeline.ner.scorer import EntityScorer, EntityWorkspace
from kugiri.serialization.model_file import ModelFile


class EntityRecognizer(Component):
    """A CRF over BILOU states, whose results are BIO tags. `grammar`, if any, adds dates, times and amounts."""

    name: ClassVar[str] = "entities"
    architecture: ClassVar[str] = LINEAR_ARCHITECTURE
    requires: ClassVar[tuple[str, ...]] = ("words", "tags")
    provides: ClassVar[tuple[str, ...]] = ("entity",)

    def __init__(self, entity_types: Sequence[str], model: LinearModel, grammar: EntityGrammar | None = None) -> None:
        self.entity_types = list(entity_types)
        self.model = model
        self.grammar = grammar
        self.scorer = EntityScorer(model.templates, model.table, len(entity_types))
        self._tags = ["O"]
        for entity_type in entity_types:
            self._tags += [f"B-{entity_type}", f"I-{entity_type}"]
        self._tag_ids = {tag: tag_id for tag_id, tag in enumerate(self._tags)}

    @classmethod
    def from_arrays(cls, file: ModelFile) -> Self:
        config = file.get_json("entities.config")
        entity_types = validate_labels(config["types"])
        grammar = EntityGrammar(config["grammar"]) if "grammar" in config else None
        return cls(entity_types, LinearModel.from_file(file, "entities.scorer", WINDOW_FEATURE_NAMES), grammar)

    def to_arrays(self) -> dict[str, object]:
        config: dict[str, object] = {"types": self.entity_types}
        if self.grammar:
            config["grammar"] = self.grammar.language
        return {**build_config_entry(self, config), **self.model.to_arrays("entities.scorer")}

    @property
    def labels(self) -> Mapping[str, tuple[str, ...]]:
        grammar_labels = self.grammar.labels if self.grammar else ()
        return {"entity": tuple(dict.fromkeys([*self.entity_types, *grammar_labels]))}

    def predict(self, batch: DocBatch) -> Columns:
        tags = self._predict_learned_tags(batch)
        if self.grammar:
            self.grammar.update_tags(batch, tags)
        return {"entity": tags}

    def _predict_learned_tags(self, batch: DocBatch) -> list[str]:
        tag_ids, implied_tags = self._build_constraints(batch)
        self.create_workspace(batch).decode(batch.sentence_starts, tag_ids)
        names = self._tags
        tags = [names[tag_id] for tag_id in tag_ids]
        for token, tag in implied_tags.items():
            tags[token] = tag
        return tags

    def predict_proba(self, batch: DocBatch) -> Columns:
        constraints, _ = self._build_constraints(batch)
        tag_ids = constraints[:]
        workspace = self.create_workspace(batch)
        workspace.decode(batch.sentence_starts, tag_ids)
        probabilities = workspace.compute_probabilities(batch.sentence_starts, constraints, tag_ids)
        if self.grammar:
            self.grammar.update_probabilities(batch, self._predict_learned_tags(batch), probabilities)
        return {"entity": probabilities}

    def create_workspace(self, batch: DocBatch) -> EntityWorkspace:
        return EntityWorkspace(self.scorer, batch.features.tokens)

    def encode_tags(self, tags: Iterable[str | None]) -> "array[int]":
        """Return tags as constraints. An unknown entity type is O, so that no predicted entity overlaps it."""
        return encode_constraints(None if tag is None else self._tag_ids.get(tag, 0) for tag in tags)

    def _build_constraints(self, batch: DocBatch) -> tuple["array[int]", dict[int, str]]:
        """Return the constraints, and by token the B- tags that the annotation implies for unknown entity types."""
        tags = batch.annotations.get("entity")
        if tags is None:
            return array("i", [UNANNOTATED]) * len(batch.features.tokens), {}
        constraints = self.encode_tags(tags)
        implied_tags = {}
        for token, next_tag in enumerate(tags[1:]):
            # The decoder cannot begin an entity of an unknown type, so the unannotated token before its I- begins it.
            if tags[token] is None and next_tag and next_tag.startswith("I") and next_tag not in self._tag_ids:
                implied_tags[token] = f"B{next_tag[1:]}"
                constraints[token] = 0
        return constraints, implied_tags
