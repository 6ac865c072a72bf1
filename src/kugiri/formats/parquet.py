"""Parquet files as Arrow record batches, read and written so that every column keeps its values and its type."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from kugiri.errors import FormatError
from kugiri.util import files
from kugiri.util.files import FilePath
from kugiri.util.optional_imports import require_extra

# Rows in each record batch that is read.
BATCH_ROWS = 4096
# The approximate size of each row group that is written.
ROW_GROUP_BYTES = 1 << 26
# Spark reads the schema under this metadata key instead of the Parquet schema, and ignores unlisted columns.
SPARK_SCHEMA_KEY = b"org.apache.spark.sql.parquet.row.metadata"
# Other writers' copies of the schema. Their readers derive one from the file if it is absent.
OBSOLETE_SCHEMA_KEYS = (b"parquet.avro.schema", b"avro.schema")


def iter_batches(file: Any, columns: list[str] | None = None) -> Iterator[Any]:
    """No batch spans two row groups: older versions of pyarrow fail if one does and holds a nested dictionary."""
    for group in range(file.num_row_groups):
        yield from file.iter_batches(BATCH_ROWS, [group], columns)


def collect_timestamps(array: Any) -> Iterator[Any]:
    """Yield the timestamps at any depth of `array`, as int64 arrays."""
    import pyarrow

    if pyarrow.types.is_timestamp(array.type):
        yield array.cast(pyarrow.int64())
    elif pyarrow.types.is_struct(array.type):
        for child in array.flatten():
            yield from collect_timestamps(child)
    elif hasattr(array, "values"):
        yield from collect_timestamps(array.values)


def choose_int96_unit(stream: BinaryIO, columns: list[str]) -> str:
    """Return the unit that holds all values of the INT96 `columns`. "ns" covers only the years 1677 to 2262."""
    import pyarrow.compute as pc
    import pyarrow.parquet

    def read_timestamps(unit: str) -> Iterator[Any]:
        file = pyarrow.parquet.ParquetFile(stream, coerce_int96_timestamp_unit=unit)
        for batch in iter_batches(file, columns):
            for array in batch.columns:
                yield from collect_timestamps(array)

    has_nanoseconds = False
    overflows = False
    for microseconds, nanoseconds in zip(read_timestamps("us"), read_timestamps("ns"), strict=True):
        # The product wraps around exactly as the nanoseconds do.
        has_nanoseconds |= bool(pc.any(pc.not_equal(pc.multiply(microseconds, 1000), nanoseconds)).as_py())
        overflows |= (pc.max(pc.abs(microseconds)).as_py() or 0) >= (1 << 63) // 1000
    if has_nanoseconds and overflows:
        raise OSError("its INT96 timestamps have nanoseconds and years outside 1677 to 2262; no Arrow type has both")
    return "ns" if has_nanoseconds else "us"


def read_batches(path: FilePath) -> Iterator[tuple[Any, bool]]:
    """Yield at least one record batch, each with whether all timestamps are INT96, as Spark and Hive write them."""
    require_extra("arrow", "reading Parquet", "pyarrow")
    import pyarrow
    import pyarrow.parquet

    try:
        with Path(path).open("rb") as stream:
            file = pyarrow.parquet.ParquetFile(stream)
            leaves = [file.schema.column(index) for index in range(len(file.schema))]
            int96_columns = [leaf.path for leaf in leaves if leaf.physical_type == "INT96"]
            if int96_columns:
                unit = choose_int96_unit(stream, int96_columns)
                file = pyarrow.parquet.ParquetFile(stream, coerce_int96_timestamp_unit=unit)
            int96 = bool(int96_columns) and all(leaf.logical_type.type != "TIMESTAMP" for leaf in leaves)
            if not file.metadata.num_rows:
                yield pyarrow.RecordBatch.from_pylist([], file.schema_arrow), int96
            for batch in iter_batches(file):
                yield batch, int96
    except (OSError, pyarrow.ArrowException) as error:
        message = getattr(error, "strerror", None) or error
        raise FormatError(f"cannot read {files.get_display_name(path)} as Parquet: {message}") from None


def describe_spark_field(field: Any) -> dict[str, Any]:
    """Describe a field of strings, int32, lists and structs, in the JSON form of Spark's schemas."""
    import pyarrow

    spark_type: object = "string" if pyarrow.types.is_string(field.type) else "integer"
    if pyarrow.types.is_struct(field.type):
        spark_type = {"type": "struct", "fields": [describe_spark_field(child) for child in field.type]}
    elif pyarrow.types.is_list(field.type):
        element_type = describe_spark_field(field.type.value_field)["type"]
        spark_type = {"type": "array", "elementType": element_type, "containsNull": True}
    return {"name": field.name, "type": spark_type, "nullable": True, "metadata": {}}


def append_column(batch: Any, name: str, values: Any) -> Any:
    """Return `batch` with the additional column `name`, and update the copies of the schema in its metadata."""
    batch = batch.append_column(name, values)
    metadata = {key: value for key, value in (batch.schema.metadata or {}).items() if key not in OBSOLETE_SCHEMA_KEYS}
    with suppress(ValueError, LookupError, TypeError, AttributeError):  # It is absent, or not in the JSON form.
        schema = json.loads(metadata.pop(SPARK_SCHEMA_KEY))
        schema["fields"].append(describe_spark_field(batch.schema.field(name)))
        metadata[SPARK_SCHEMA_KEY] = json.dumps(schema)
    return batch.replace_schema_metadata(metadata or None)


def write_batches(batches: Iterable[Any], schema: Any, stream: BinaryIO, int96: bool) -> None:
    """Write row groups of about `ROW_GROUP_BYTES`. With `int96`, timestamps are stored in that type."""
    import pyarrow.parquet

    with pyarrow.parquet.ParquetWriter(stream, schema, use_deprecated_int96_timestamps=int96) as writer:
        group = []
        size = 0
        for batch in batches:
            group.append(batch)
            size += batch.nbytes
            if size > ROW_GROUP_BYTES:
                writer.write_table(pyarrow.Table.from_batches(group))
                group = []
                size = 0
        if group:
            writer.write_table(pyarrow.Table.from_batches(group))
