"""`Pipeline`: runs a model's components on documents. Compiled, because every sentence passes through it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import cython
from cython.cimports.kugiri.pipeline.batch import (
    DocBatch,
    SharedFeatures,
    concatenate_annotations,
    create_batch,
    create_shared_features,
)

from kugiri.pipeline.loader import ComponentLoader
from kugiri.pipeline.segmenter.component import SegmenterComponent
from kugiri.text.attributes import COMPONENT_BY_COLUMN
from kugiri.text.doc import Doc

if TYPE_CHECKING:
    from kugiri.pipeline.component import Columns
    from kugiri.pipeline.features.token_features import TokenFeatureMatrix

Annotations = Mapping[str, list[Any]]


@cython.final
@cython.cclass
class Pipeline:
    """The `Predictor` of an analyzer's documents. It is immutable, so a `Doc` can keep one.

    The tagger runs before every other component, because it writes its tags into the shared token features.
    """

    segmenter_component = cython.declare(object, visibility="readonly")
    components = cython.declare(object, visibility="readonly")
    segment = cython.declare(object, visibility="readonly")
    predict_gap_probabilities = cython.declare(object, visibility="readonly")
    component_names: frozenset[str]
    has_user_words: cython.bint
    # Bound methods, which are None until a document needs them.
    extract_features: Any
    predict_tags: Any

    def __init__(self, segmenter_component: SegmenterComponent, components: ComponentLoader) -> None:
        self.segmenter_component = segmenter_component
        self.components = components
        self.component_names = frozenset(components.names)
        self.has_user_words = bool(segmenter_component.user_words)
        self.segment = segmenter_component.segmenter.segment
        self.predict_gap_probabilities = segmenter_component.compute_gap_probabilities

    @property
    def language(self) -> str | None:
        """The model's language code, if one was given in training."""
        about = self.components.file.get_json("about")
        language = about.get("language") if isinstance(about, dict) else None
        return language if isinstance(language, str) else None

    def predict_columns(self, doc: Doc, name: str) -> Annotations:
        """Return the column `name` with the other columns of its component, or only its annotation without one."""
        annotations = self.collect_annotations(doc)
        component_name = COMPONENT_BY_COLUMN.get(name)
        if component_name not in self.component_names or (name in annotations and None not in annotations[name]):
            return {name: annotations[name]} if name in annotations else {}
        if component_name == "tags":
            columns = self.tag_doc(doc, annotations)
        else:
            columns = self.components.get_component(component_name).predict(self.build_doc_batch(doc, annotations))
        return apply_annotations(columns, annotations) if annotations else columns

    def predict_confidences(self, doc: Doc, name: str) -> Columns:
        """Return the probability of each value that `predict_columns` returns. An annotated value has 1."""
        annotations = self.collect_annotations(doc)
        component_name = COMPONENT_BY_COLUMN.get(name)
        confidences: Columns = {}
        if component_name in self.component_names:
            if component_name == "tags":
                # The tagger needs untagged features, and must not write to those that another thread may be reading.
                batch = self.build_untagged_doc_batch(doc, annotations)
            else:
                batch = self.build_doc_batch(doc, annotations)
            confidences = self.components.get_component(component_name).predict_proba(batch)
        for column_name in annotations.keys() & {name, *confidences}:
            certain = [None if value is None else 1.0 for value in annotations[column_name]]
            confidences[column_name] = merge_columns(certain, confidences.get(column_name))
        return confidences

    def annotate_batch(self, docs: list[Doc], column_names: Iterable[str]) -> None:
        """Compute columns of documents whose predictor is this pipeline, with one call to each component."""
        component_names = self.resolve_components(column_names)
        if not component_names:
            return
        annotations_by_doc = [self.collect_annotations(doc) for doc in docs]
        batch: DocBatch = self.build_untagged_batch(docs, annotations_by_doc)
        for name in component_names:
            store_columns(batch, self.components.get_component(name).predict(batch), annotations_by_doc)
        starts: list[int] = batch.doc_starts
        index: cython.Py_ssize_t
        for index in range(len(docs)):
            docs[index].feature_cache = batch.features.copy_rows(starts[index], starts[index + 1])

    def build_batch(self, docs: list[Doc], *, tagged: bool = True) -> DocBatch:
        """Return the input of a component for `docs`. The tagger's input is not `tagged`, and all others' is."""
        batch = self.build_untagged_batch(docs, [self.collect_annotations(doc) for doc in docs])
        if tagged and "tags" in self.component_names:
            self.components.get_component("tags").predict(batch)
        return batch

    def get_shared_features(self, doc: Doc) -> SharedFeatures:
        """Return the tagged features of `doc`, which are computed once."""
        return self.build_doc_batch(doc, self.collect_annotations(doc)).features

    @cython.cfunc
    def resolve_components(self, column_names: Iterable[str]) -> list[str]:
        """Return the components that predict `column_names` and those that they require, in running order."""
        required = {COMPONENT_BY_COLUMN.get(name) for name in column_names}
        names = [name for name in self.components.names if name != "words"]
        for name in reversed(names):
            if name in required:
                required.update(self.components.get_component(name).requires)
        return [name for name in names if name in required]

    @cython.cfunc
    def collect_annotations(self, doc: Doc) -> Annotations:
        """Return the document's annotations, completed by the attributes of its user words."""
        if not self.has_user_words:
            return doc.annotations
        columns: Columns = self.segmenter_component.get_user_attributes(doc.words)
        for name, values in doc.annotations.items():
            columns[name] = merge_columns(values, columns.get(name))
        return columns

    @cython.cfunc
    def build_untagged_batch(self, docs: list[Doc], annotations_by_doc: list[Annotations]) -> DocBatch:
        features = create_shared_features(self.components.feature_extractor.extract_batch_features(docs))
        return create_batch(docs, concatenate_annotations(docs, annotations_by_doc), features)

    @cython.cfunc
    def build_untagged_doc_batch(self, doc: Doc, annotations: Annotations) -> DocBatch:
        if self.extract_features is None:
            self.extract_features = self.components.feature_extractor.extract_features
        features = create_shared_features(self.extract_features(doc.text, doc.token_offset_bytes))
        return create_batch([doc], annotations, features)

    @cython.cfunc
    def build_doc_batch(self, doc: Doc, annotations: Annotations) -> DocBatch:
        if doc.feature_cache is None:
            self.tag_doc(doc, annotations)
        return create_batch([doc], annotations, doc.feature_cache)

    @cython.cfunc
    def tag_doc(self, doc: Doc, annotations: Annotations) -> Columns:
        """Return the tagger's columns, if the model has a tagger, and cache the tagged features in `doc`."""
        if self.predict_tags is None and "tags" in self.component_names:
            self.predict_tags = self.components.get_component("tags").predict
        batch: DocBatch = self.build_untagged_doc_batch(doc, annotations)
        columns = {} if self.predict_tags is None else self.predict_tags(batch)
        doc.feature_cache = batch.features
        return columns


def get_token_features(doc: Doc) -> TokenFeatureMatrix:
    """Return the tagged token features of a document that an `Analyzer` returned."""
    pipeline: Pipeline = doc.predictor
    if pipeline is None:
        raise ValueError(f"{doc!r:.60} has no predictor, so it has no token features; pass it to an Analyzer first")
    features: TokenFeatureMatrix = pipeline.get_shared_features(doc).tokens
    return features


@cython.cfunc
def store_columns(batch: DocBatch, columns: Columns, annotations_by_doc: list[Annotations]) -> cython.void:
    """Give each document of `batch` its part of `columns`."""
    parts_by_name: dict[str, Any] = {name: batch.split_column(name, values) for name, values in columns.items()}
    index: cython.Py_ssize_t
    for index in range(len(batch.docs)):
        doc_columns = {name: parts[index] for name, parts in parts_by_name.items()}
        annotations = annotations_by_doc[index]
        batch.docs[index].store_columns(apply_annotations(doc_columns, annotations) if annotations else doc_columns)


@cython.cfunc
def apply_annotations(columns: Columns, annotations: Annotations) -> Columns:
    """Return `columns` with each annotated value in place of the prediction, since a component may lack its label."""
    return {name: merge_columns(annotations.get(name), values) for name, values in columns.items()}


@cython.cfunc
def merge_columns(preferred: list[Any] | None, fallback: list[Any] | None) -> list[Any]:
    """Return each token's value from `preferred`, or from `fallback` where that is None."""
    if preferred is None or fallback is None:
        return preferred or fallback or []
    return [default if value is None else value for value, default in zip(preferred, fallback, strict=True)]
