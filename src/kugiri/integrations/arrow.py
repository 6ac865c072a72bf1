"""Segmenting and analyzing columns of Arrow, Polars and pandas."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from kugiri.analyzer import Analyzer
from kugiri.errors import KugiriError
from kugiri.formats import jsonl
from kugiri.pipeline.segmenter.utf8 import Utf8Batch
from kugiri.util.optional_imports import require_extra
from kugiri.util.thread_pool import map_ordered, resolve_thread_count

require_extra("arrow", "working on Arrow and Parquet", "pyarrow")

import numpy as np  # noqa: E402
import pyarrow as pa  # noqa: E402
from numpy.typing import NDArray  # noqa: E402

# The bytes of text in one thread's unit of work.
CHUNK_BYTES = 1 << 19
# Arrow's 32-bit offsets limit the text of one chunk.
MAX_STRING_BYTES = (1 << 31) - 1
WORDS = pa.list_(pa.string())
SPAN_FIELDS = [("text", pa.string()), ("start", pa.int32()), ("end", pa.int32())]
TOKEN_FIELDS = [
    *SPAN_FIELDS,
    *((name, pa.string()) for name in ("lemma", "reading", "pos", "tag")),
    ("head", pa.int32()),
    ("dep", pa.string()),
    ("entity", pa.string()),
]
ARGUMENT_FIELDS = [*SPAN_FIELDS, ("role", pa.string()), ("head", pa.int32()), ("active_role", pa.string())]
PREDICATE_FIELDS = [("token", pa.int32()), ("text", pa.string()), ("arguments", pa.list_(pa.struct(ARGUMENT_FIELDS)))]
# The fields of all the records of `Span.value`. Those of another `type` are null.
VALUE_FIELDS = [
    *((name, pa.string()) for name in "type amount currency unit part offset_unit period".split()),
    *(
        (name, pa.int64())
        for name in "year month day weekday quarter decade century offset hour minute second day_offset".split()
    ),
    ("is_approximate", pa.bool_()),
]
ENTITY_VALUE = pa.struct([*VALUE_FIELDS, ("start", pa.struct(VALUE_FIELDS)), ("end", pa.struct(VALUE_FIELDS))])
ANALYSIS = pa.struct(
    [
        ("tokens", pa.list_(pa.struct(TOKEN_FIELDS))),
        ("sentences", pa.list_(pa.struct(SPAN_FIELDS))),
        ("entities", pa.list_(pa.struct([*SPAN_FIELDS, ("label", pa.string()), ("value", ENTITY_VALUE)]))),
        ("predicates", pa.list_(pa.struct(PREDICATE_FIELDS))),
    ]
)


def get_string_offsets(strings: pa.LargeStringArray) -> NDArray[np.int64]:
    return np.frombuffer(strings.buffers()[1], np.int64, len(strings) + 1, 8 * strings.offset)


def split_into_chunks(column: pa.ChunkedArray) -> Iterator[pa.LargeStringArray]:
    value_type = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    is_string = value_type in (pa.string(), pa.large_string(), pa.string_view(), pa.null())
    if not is_string and column.null_count < len(column):
        raise KugiriError(f"the column must hold strings, not {value_type}")
    for array in filter(len, column.chunks):
        if pa.types.is_dictionary(array.type):
            array = pa.DictionaryArray.from_arrays(array.indices, array.dictionary.cast(pa.large_string()))
        if array.null_count == len(array):
            strings = pa.nulls(len(array), pa.large_string())
        else:
            strings = array.cast(pa.large_string())
        offsets = get_string_offsets(strings)
        inner_rows = np.searchsorted(offsets, range(offsets[0] + CHUNK_BYTES, offsets[-1], CHUNK_BYTES))
        for start, end in pairwise(np.unique([0, *inner_rows, len(strings)])):
            yield strings[start:end]


def segment_chunk(nlp: Analyzer, chunk: pa.LargeStringArray) -> pa.ListArray:
    offsets = get_string_offsets(chunk)
    if offsets[-1] - offsets[0] > MAX_STRING_BYTES:
        raise KugiriError(f"a string has {offsets[-1] - offsets[0]:,} bytes; the limit is {MAX_STRING_BYTES:,}")
    text = memoryview(chunk.buffers()[2] or b"")[offsets[0] : offsets[-1]]
    batch = Utf8Batch((offsets - offsets[0]).astype(np.int32).data, text, partial(pa.allocate_buffer, resizable=True))
    nlp.get_segmenter_component().segmenter.cut_rows(batch)
    list_offsets, word_offsets, word_data = batch.output_buffers
    word_offsets.resize(4 * (batch.word_count + 1), shrink_to_fit=True)
    words = pa.StringArray.from_buffers(batch.word_count, word_offsets, word_data)
    validity = chunk.is_valid().buffers()[1] if chunk.null_count else None
    return pa.Array.from_buffers(WORDS, len(chunk), [validity, list_offsets], children=[words])


def segment_chunk_for_search(nlp: Analyzer, chunk: pa.LargeStringArray) -> pa.ListArray:
    return pa.array([None if text is None else nlp.cut_for_search(text) for text in chunk.to_pylist()], WORDS)


def analyze_chunk(nlp: Analyzer, chunk: pa.LargeStringArray) -> pa.StructArray:
    texts = chunk.to_pylist()
    docs = nlp.analyze_many(text for text in texts if text is not None)
    return pa.array([None if text is None else jsonl.build_record(next(docs)) for text in texts], ANALYSIS)


def map_column(process: Callable[[Any], Any], result_type: pa.DataType, column: Any, thread_count: int) -> Any:
    """Apply `process` to each chunk of `column`. The result is a column of the same library as the input."""
    library = type(column).__module__.partition(".")[0]
    if isinstance(column, str | pa.Table | pa.RecordBatch) or hasattr(column, "columns"):
        raise TypeError(f"column must be one column of strings, such as table['text'], not {type(column).__name__}")
    try:
        strings = column if library in ("pyarrow", "polars") else pa.array(column, from_pandas=True)
    except (pa.ArrowTypeError, pa.ArrowInvalid) as error:
        raise KugiriError(f"the column must hold only strings and nulls: {error}") from None
    chunks = list(split_into_chunks(pa.chunked_array([strings] if isinstance(strings, pa.Array) else strings)))
    results = list(map_ordered(process, chunks, min(thread_count, len(chunks))))
    chunked = pa.chunked_array(results, result_type)
    if library == "polars":
        import polars

        return polars.Series(column.name, chunked)
    if library == "pandas":
        import pandas

        index = column.to_series().index if isinstance(column, pandas.Index) else column.index
        return pandas.Series(pandas.arrays.ArrowExtensionArray(chunked), index, name=column.name)
    if isinstance(column, pa.ChunkedArray):
        return chunked
    return results[0] if len(results) == 1 else chunked.combine_chunks()


def cut(nlp: Analyzer, column: Any, *, search: bool = False, threads: int | None = None) -> Any:
    """Segment each string of a column. Except in search mode, no Python string is created and the GIL is released.

    Args:
        nlp: The analyzer.
        column: An Arrow array, a Polars or pandas series, or a list of strings. A null stays a null.
        search: Whether each word is preceded by the known words within it, for a search index.
        threads: The number of threads. By default one for each core.

    Returns:
        A column of the same library, of the Arrow type `WORDS`: a list of strings.

    Raises:
        KugiriError: The column holds values other than strings and nulls.
    """
    if search:
        return map_column(partial(segment_chunk_for_search, nlp), WORDS, column, 1)
    return map_column(partial(segment_chunk, nlp), WORDS, column, resolve_thread_count(threads))


def analyze(nlp: Analyzer, column: Any) -> Any:
    """Analyze each string of a column.

    Args:
        nlp: The analyzer.
        column: An Arrow array, a Polars or pandas series, or a list of strings. A null stays a null.

    Returns:
        A column of the same library, of the Arrow type `ANALYSIS`: tokens, sentences, entities and predicates.

    Raises:
        KugiriError: The column holds values other than strings and nulls.
    """
    return map_column(partial(analyze_chunk, nlp), ANALYSIS, column, 1)
