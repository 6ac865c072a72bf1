"""A model file with further fields in its JSON values. Unlike `with_arrays`, opening one reads no array."""

import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from kugiri.serialization.model_file import InMemoryModelFile, ModelFile
from kugiri.util.files import FilePath

if TYPE_CHECKING:
    from numpy.typing import NDArray

FieldsByKey = Mapping[str, Mapping[str, object]]


class PatchedModelFile(ModelFile):
    """Every copy of it, saved or derived, contains the added fields."""

    _fields_by_key: FieldsByKey

    @classmethod
    def open_with_fields(cls, path: FilePath, fields_by_key: FieldsByKey) -> ModelFile:
        """Open the file at `path`, and add fields to the JSON object of each key of `fields_by_key`."""
        if not fields_by_key:
            return ModelFile.open(path)
        file = cls.open(path)
        assert isinstance(file, cls)
        file._fields_by_key = fields_by_key
        return file

    def get_buffer(self, key: str) -> memoryview:
        data = super().get_buffer(key)
        if key not in self._fields_by_key:
            return data
        value = {**json.loads(bytes(data)), **self._fields_by_key[key]}
        return memoryview(json.dumps(value, ensure_ascii=False).encode())

    def get_ndarray(self, key: str) -> "NDArray[Any]":
        import numpy as np

        return np.frombuffer(self.get_buffer(key), np.uint8) if key in self._fields_by_key else super().get_ndarray(key)

    def _iter_chunks(self) -> Iterator[bytes | memoryview]:
        return InMemoryModelFile(self.get_arrays(), format_version=self.format_version)._iter_chunks()
