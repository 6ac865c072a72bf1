"""`DocBatch`: the input of a component. Compiled, because reading a column of one sentence also creates one."""

from __future__ import annotations

from typing import Any

import cython

from kugiri.text.constants import ROOT


@cython.freelist(8)
@cython.cclass
class SharedFeatures:
    """What the pipeline computes once for all components. A `Doc` keeps its own in `feature_cache`.

    `tokens` is a `TokenFeatureMatrix`. `states` is None, or an encoder with its output. `copy_rows` omits it, since
    it is large and can be computed again.
    """

    def copy_rows(self, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> SharedFeatures:
        """Return the features of the tokens [start, end)."""
        return create_shared_features(self.tokens.copy_rows(start, end))


@cython.freelist(8)
@cython.cclass
class DocBatch:
    """Documents whose tokens are numbered consecutively. `Pipeline.build_batch` creates one.

    In `annotations` and in a component's result, a column has one value per token of the batch, and a head is a
    token index in the batch.

    Attributes:
        docs: The documents.
        annotations: The columns that any document annotates, with None for each token without annotation.
        features: The `SharedFeatures` of all tokens.
    """

    @property
    def doc_starts(self) -> list[int]:
        """The first token of each document, and then the number of tokens."""
        if self._doc_starts is None:
            starts = [0]
            for doc in self.docs:
                starts.append(starts[-1] + len(doc))
            self._doc_starts = starts
        return self._doc_starts

    @property
    def sentence_starts(self) -> list[int]:
        """The first token of each sentence, and then the number of tokens."""
        if self._sentence_starts is None:
            starts = [0]
            for doc in self.docs:
                doc_start = starts[-1]
                for sentence in doc.sentence_indices:
                    starts.append(doc_start + sentence.stop)
            self._sentence_starts = starts
        return self._sentence_starts

    @property
    def words(self) -> list[str]:
        """The text of each token."""
        words: list[str] = []
        for doc in self.docs:
            words.extend(doc.words)
        return words

    def split_column(self, name: str, values: list[Any]) -> list[list[Any]]:
        """Return each document's part of a column of the batch."""
        starts: list[int] = self.doc_starts
        parts = []
        index: cython.Py_ssize_t
        for index in range(len(self.docs)):
            part = values[starts[index] : starts[index + 1]]
            parts.append(shift_heads(part, -starts[index]) if name == "head" else part)
        return parts


def create_shared_features(tokens: object) -> SharedFeatures:
    features: SharedFeatures = SharedFeatures.__new__(SharedFeatures)
    features.tokens = tokens
    return features


def create_batch(docs: list[Any], annotations: object, features: SharedFeatures) -> DocBatch:
    batch: DocBatch = DocBatch.__new__(DocBatch)
    batch.docs = docs
    batch.annotations = annotations
    batch.features = features
    return batch


def concatenate_annotations(docs: list[Any], annotations_by_doc: list[Any]) -> dict[str, list[Any]]:
    """Return the `annotations` of a batch, from those of each document."""
    columns: dict[str, list[Any]] = {}
    for doc_annotations in annotations_by_doc:
        for name in doc_annotations:
            columns[name] = []
    for name, column in columns.items():
        for doc, doc_annotations in zip(docs, annotations_by_doc, strict=True):
            values = doc_annotations.get(name) or [None] * len(doc)
            column.extend(shift_heads(values, len(column)) if name == "head" else values)
    return columns


@cython.cfunc
def shift_heads(heads: list[Any], offset: object) -> list[Any]:
    root = ROOT
    return [head if head is None or head == root else head + offset for head in heads]
