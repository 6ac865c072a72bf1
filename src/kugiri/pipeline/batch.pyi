# The Python interface of batch.py, for mypy, which cannot read the attributes that batch.pxd declares.
from collections.abc import Mapping
from typing import Any

from kugiri.pipeline.features.token_features import TokenFeatureMatrix
from kugiri.text.doc import Doc

class SharedFeatures:
    states: Any
    @property
    def tokens(self) -> TokenFeatureMatrix: ...

class DocBatch:
    @property
    def docs(self) -> list[Doc]: ...
    @property
    def annotations(self) -> Mapping[str, list[Any]]: ...
    @property
    def features(self) -> SharedFeatures: ...
    @property
    def doc_starts(self) -> list[int]: ...
    @property
    def sentence_starts(self) -> list[int]: ...
    @property
    def words(self) -> list[str]: ...
