"""The model file: one safetensors file, read without NumPy. See docs/reference/model-file.md."""

import json
import math
import os
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

from kugiri.errors import KugiriError, ModelError
from kugiri.serialization.byte_sources import BufferSource, ByteSource, open_source
from kugiri.util import files
from kugiri.util.concurrency import cached_property
from kugiri.util.files import FilePath
from kugiri.util.outputs import FileKind, check_output, get_model_kind, open_atomic_writer
from kugiri.util.signatures import is_safetensors

if TYPE_CHECKING:
    from numpy.typing import NDArray

# A file is written with the lowest version that covers its contents, so that older releases can still read it.
INITIAL_FORMAT_VERSION = 1
# A model with a neural network, whose arrays a release that reads only version 1 would ignore.
NEURAL_FORMAT_VERSION = 2
# The highest version that this release reads.
LATEST_FORMAT_VERSION = 2
# A file starts with the size of its JSON header, as a little-endian integer of this many bytes.
SIZE_PREFIX_BYTES = 8
MAX_HEADER_BYTES = 1 << 20
# The limit of NumPy 1.
MAX_DIMENSIONS = 32
CACHE_LINE_BYTES = 64
# What error messages call a model that has no path.
UNSAVED_MODEL_NAME = "the new model"
# NumPy's type code for each safetensors dtype that it supports. The number in a code is the item size in bytes.
NUMPY_DTYPES = {
    "BOOL": "b1",
    "C64": "c8",
    "U8": "u1",
    "U16": "u2",
    "U32": "u4",
    "U64": "u8",
    "I8": "i1",
    "I16": "i2",
    "I32": "i4",
    "I64": "i8",
    "F16": "f2",
    "F32": "f4",
    "F64": "f8",
}
SAFETENSORS_DTYPES = {numpy_code: name for name, numpy_code in NUMPY_DTYPES.items()}
# The exceptions that reading a stored value of the wrong type or shape may raise.
DESERIALIZATION_ERRORS = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)

# Each value is a NumPy array or a JSON-serializable value.
ModelContents = Mapping[str, object]


class StoredMetadata(TypedDict):
    """The JSON value under the safetensors metadata key `kugiri`."""

    format: int
    checksums: dict[str, int]  # The CRC-32 of each array.


class StoredArrayEntry(TypedDict):
    """The safetensors header entry of one array. The offsets are relative to the end of the header."""

    dtype: str
    shape: list[int]
    data_offsets: list[int]


class ArrayInfo(NamedTuple):
    """A validated header entry. `start` and `end` are file offsets, and `dtype` is a NumPy type code."""

    start: int
    end: int
    checksum: int
    dtype: str
    shape: tuple[int, ...]


def parse_array_info(entry: StoredArrayEntry, checksum: int, header_end: int) -> ArrayInfo:
    """Validate a header entry. Raises one of `DESERIALIZATION_ERRORS` if its offsets, dtype and shape disagree."""
    start, end = entry["data_offsets"]
    dtype = NUMPY_DTYPES[entry["dtype"]]
    shape = tuple(entry["shape"])
    item_size = int(dtype[1:])
    if not all(type(value) is int and value >= 0 for value in (start, end, *shape)) or len(shape) > MAX_DIMENSIONS:
        raise ValueError(
            f"data_offsets is {[start, end]!r:.60} and shape is {shape!r:.60}; expected non-negative integers"
        )
    if end - start != math.prod(shape) * item_size:
        raise ValueError(f"{end - start} bytes do not match dtype {dtype} and shape {shape}")
    if start % item_size or header_end % 8:
        raise ValueError(f"offset {header_end + start} is misaligned for dtype {dtype}")
    return ArrayInfo(header_end + start, header_end + end, checksum, dtype, shape)


class ModelFile:
    """Named read-only arrays. Each is read and verified against its checksum on first use, and never changes after.

    Attributes:
        name: The path or description that error messages use.
        format_version: The version of this file, which may be lower than `LATEST_FORMAT_VERSION`.
    """

    format_version: int

    def __init__(self, data: bytes | ByteSource, name: str) -> None:
        self.name = name
        self._source = data if isinstance(data, ByteSource) else BufferSource(data)
        self._loaded_arrays: dict[str, memoryview] = {}
        self._header = self._read_header()
        try:
            self.format_version, self._array_infos = self._parse_header()
            expected_size = max(info.end for info in self._array_infos.values())
            if sum(info.end - info.start for info in self._array_infos.values()) > expected_size:
                raise ValueError("the arrays overlap")
        except ModelError:
            raise
        except DESERIALIZATION_ERRORS:
            raise self.make_corruption_error("its header cannot be read") from None
        if self._source.size < expected_size:
            raise ModelError(
                f"{name} is truncated: it has {self._source.size:,} of {expected_size:,} bytes; copy it again"
            )

    @classmethod
    def open(cls, path: FilePath) -> "ModelFile":
        """Open the file at `path` and read its header. Raises `ModelError` if it is not a valid model file."""
        name = os.fspath(path)
        try:
            source = open_source(name)
        except OSError as error:
            raise ModelError(f"cannot open the model {name}: {error.strerror}") from None
        if not source.size:
            raise ModelError(f"{name} is empty, not a Kugiri model")
        return cls(source, name)

    @classmethod
    def build(cls, contents: ModelContents, format_version: int = INITIAL_FORMAT_VERSION) -> "ModelFile":
        """Serialize `contents` into one in-memory buffer."""
        import safetensors.numpy

        arrays = encode_arrays(contents)
        metadata = build_metadata(InMemoryModelFile(arrays, format_version=format_version))
        return cls(safetensors.numpy.save(arrays, metadata), UNSAVED_MODEL_NAME)

    @staticmethod
    def is_model_file(path: FilePath) -> bool:
        """Return whether `path` is a file that starts like a safetensors file."""
        if not Path(path).is_file():
            return False
        with Path(path).open("rb") as file:
            return is_safetensors(file.read(SIZE_PREFIX_BYTES + 1))

    @property
    def keys(self) -> Collection[str]:
        return self._array_infos.keys()

    @property
    def data(self) -> memoryview:
        """The bytes of the whole file, as it was when it was opened."""
        return memoryview(b"".join(self._iter_chunks()))

    def get_buffer(self, key: str) -> memoryview:
        """Return the bytes of an array."""
        if key not in self._array_infos:
            raise self.make_corruption_error(f"it lacks {key}")
        if key not in self._loaded_arrays:
            # If two threads read the array at once, both get the first copy.
            self._loaded_arrays.setdefault(key, self._read_array(key))
        return self._loaded_arrays[key][:]

    @property
    def language(self) -> str | None:
        """The model's language code, if one was given in training."""
        about = self.get_json("about") if "about" in self.keys else None
        language = about.get("language") if isinstance(about, dict) else None
        return language if isinstance(language, str) else None

    def get_json(self, key: str) -> Any:
        """Return a value that was stored as JSON."""
        data = self.get_buffer(key)
        try:
            return json.loads(bytes(data))
        except (ValueError, RecursionError):
            raise self.make_corruption_error(f"{key} cannot be read") from None

    def get_ndarray(self, key: str) -> "NDArray[Any]":
        """Return a view of an array, with its stored dtype and shape."""
        import numpy as np

        data = self.get_buffer(key)
        info = self._array_infos[key]
        try:
            return np.frombuffer(data, f"<{info.dtype}").reshape(info.shape)
        except ValueError:  # The other dimensions of an empty array may be too large for NumPy.
            raise self.make_corruption_error(f"{key} has an invalid shape") from None

    def get_arrays(self, prefix: str = "") -> dict[str, "NDArray[Any]"]:
        """Return views of the arrays whose keys start with `prefix`."""
        return {key: self.get_ndarray(key) for key in self.keys if key.startswith(prefix)}

    def with_arrays(
        self, contents: ModelContents, drop_prefix: str | None = None, min_format_version: int = INITIAL_FORMAT_VERSION
    ) -> "ModelFile":
        """Return a model with `contents` added. Unchanged arrays are shared, not copied.

        Args:
            contents: The values to add or replace.
            drop_prefix: Existing arrays whose keys start with this prefix are omitted.
            min_format_version: The version that `contents` needs. The result has this version or that of this
                file, whichever is higher.
        """
        arrays = {
            key: self.get_ndarray(key)
            for key in self.keys
            if key not in contents and not (drop_prefix and key.startswith(drop_prefix))
        }
        format_version = max(self.format_version, min_format_version)
        return InMemoryModelFile(arrays | encode_arrays(contents), format_version=format_version)

    def save(self, path: FilePath, inputs: Iterable[object] = ()) -> None:
        """Write the file atomically, one array at a time, so that it need not fit in memory.

        `path` must not be one of `inputs`; see `check_output`.
        """
        kind = get_model_kind(self.keys)
        check_model_output(path, kind, inputs)
        with open_atomic_writer(path, kind, compress=False) as stream:
            stream.writelines(self._iter_chunks())

    def make_corruption_error(self, detail: str) -> ModelError:
        """Return the error to raise when the contents of this file are invalid."""
        return ModelError(f"{self.name} is damaged: {detail}; copy or train it again")

    def _read_header(self) -> bytes:
        """Return the size prefix and the JSON header."""
        prefix = bytes(self._read_range(0, SIZE_PREFIX_BYTES + 1))
        json_size = int.from_bytes(prefix[:SIZE_PREFIX_BYTES], "little")
        if not 0 < json_size <= MAX_HEADER_BYTES or prefix[SIZE_PREFIX_BYTES:] not in (b"{", b""):
            raise ModelError(f"{self.name} is not a Kugiri model")
        header = bytes(self._read_range(0, SIZE_PREFIX_BYTES + json_size))
        if len(header) < SIZE_PREFIX_BYTES + json_size:
            raise ModelError(f"{self.name} is truncated: it ends inside its header; copy it again")
        return header

    def _parse_header(self) -> tuple[int, dict[str, ArrayInfo]]:
        """Return the format version and the location of each array."""
        entries = json.loads(self._header[SIZE_PREFIX_BYTES:])
        metadata_json = entries.pop("__metadata__", {}).get("kugiri")
        if metadata_json is None:
            raise ModelError(f"{self.name} is a safetensors file, but not a Kugiri model")
        metadata: StoredMetadata = json.loads(metadata_json)
        version = metadata["format"]
        if type(version) is not int or version < INITIAL_FORMAT_VERSION:
            raise ValueError(f"format is {version!r}; expected a positive integer")
        if version > LATEST_FORMAT_VERSION:
            raise ModelError(
                f"{self.name} is from a newer Kugiri: it has format {version}, and this release reads"
                f" up to {LATEST_FORMAT_VERSION}; upgrade Kugiri"
            )
        array_infos = {
            key: parse_array_info(entries[key], checksum, len(self._header))
            for key, checksum in metadata["checksums"].items()
        }
        return version, array_infos

    def _iter_chunks(self) -> Iterator[bytes | memoryview]:
        """Yield the bytes of the file in order. Arrays that are not loaded yet are verified, but not cached."""
        yield self._header
        offset = len(self._header)
        for key, info in sorted(self._array_infos.items(), key=lambda item: item[1]):
            if info.start != offset:
                raise self.make_corruption_error(f"{key} starts at offset {info.start}; expected {offset}")
            yield self._loaded_arrays.get(key) or self._read_array(key)
            offset = info.end

    def _read_range(self, start: int, end: int) -> memoryview:
        try:
            return self._source.read_range(start, end)
        except OSError as error:
            raise ModelError(f"cannot read the model {self.name}: {error.strerror}") from None

    def _read_array(self, key: str) -> memoryview:
        info = self._array_infos[key]
        data = self._read_range(info.start, info.end)
        if len(data) == info.end - info.start and zlib.crc32(data) == info.checksum:
            return data
        if self._source.has_changed():
            raise ModelError(
                f"{self.name} has changed since it was opened, so {key} cannot be read; load the model again"
            )
        raise self.make_corruption_error(f"{key} does not match its checksum")


class InMemoryModelFile(ModelFile):
    """A model whose arrays stay separate until it is saved, so that replacing one component is cheap.

    `release_pages` is called before each array is read, so that memory-mapped arrays need not all be resident at once.
    """

    def __init__(
        self,
        arrays: dict[str, "NDArray[Any]"],
        release_pages: Callable[[], None] | None = None,
        format_version: int = INITIAL_FORMAT_VERSION,
    ) -> None:
        self.name = UNSAVED_MODEL_NAME
        self.format_version = format_version
        self._arrays = arrays
        self._release_pages = release_pages

    @cached_property
    def data(self) -> memoryview:
        return ModelFile.build(self._arrays, self.format_version).data

    @property
    def keys(self) -> Collection[str]:
        return self._arrays.keys()

    def get_ndarray(self, key: str) -> "NDArray[Any]":
        if key not in self._arrays:
            raise self.make_corruption_error(f"it lacks {key}")
        return self._arrays[key]

    def get_buffer(self, key: str) -> memoryview:
        array = self.get_ndarray(key)
        if self._release_pages:
            self._release_pages()
        return array.reshape(-1).view("u1").data.toreadonly()

    def _iter_chunks(self) -> Iterator[bytes | memoryview]:
        """Arrays of whole cache lines come first and stay aligned to them. The rest follow by descending item size."""
        arrays = self._arrays
        keys = sorted(arrays, key=lambda key: (arrays[key].nbytes % CACHE_LINE_BYTES > 0, -arrays[key].itemsize, key))
        entries: dict[str, object] = {"__metadata__": build_metadata(self)}
        offset = 0
        for key in keys:
            array = arrays[key]
            entries[key] = StoredArrayEntry(
                dtype=SAFETENSORS_DTYPES[array.dtype.str[1:]],
                shape=list(array.shape),
                data_offsets=[offset, offset + array.nbytes],
            )
            offset += array.nbytes
        header = json.dumps(entries).encode()
        header += b" " * (-(SIZE_PREFIX_BYTES + len(header)) % CACHE_LINE_BYTES)
        yield len(header).to_bytes(SIZE_PREFIX_BYTES, "little") + header
        yield from map(self.get_buffer, keys)


def check_model_output(path: FilePath | None, kind: FileKind, inputs: Iterable[object] = ()) -> None:
    """Run `check_output` for a model file, and reject an extension that names another format or a compression."""
    check_output(path, kind, inputs)
    suffix = "" if path is None else Path(path).suffix.lower()
    if suffix in files.COMPRESSORS or suffix[1:] in files.KNOWN_FORMATS - {"kugiri"}:
        raise KugiriError(f"cannot write {path}: a model is not a {suffix} file; use an extension such as .kugiri")


def build_metadata(file: ModelFile) -> dict[str, str]:
    """Return the safetensors metadata of `file`."""
    checksums = {key: zlib.crc32(file.get_buffer(key)) for key in sorted(file.keys)}
    return {"kugiri": json.dumps(StoredMetadata(format=file.format_version, checksums=checksums))}


def encode_arrays(contents: ModelContents) -> dict[str, "NDArray[Any]"]:
    """Convert each array to contiguous little-endian form, and any other value to the bytes of its JSON."""
    import numpy as np

    arrays = {}
    for key, value in contents.items():
        if isinstance(value, np.ndarray):
            arrays[key] = np.asarray(value, value.dtype.newbyteorder("<"), order="C")
        else:
            json_bytes = json.dumps(value, ensure_ascii=False).encode("utf-8", "surrogatepass")
            arrays[key] = np.frombuffer(json_bytes, np.uint8)
    return arrays
