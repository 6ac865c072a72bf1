"""What is done to each chunk of a file. A job can be pickled, so a worker on any machine runs the same code."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from kugiri.analyzer import Analyzer, split_into_batches
from kugiri.formats import delimited, parquet, tabular
from kugiri.formats.tabular import CsvChunk, JsonChunk, ParquetChunk
from kugiri.text.attributes import COMPONENT_BY_COLUMN
from kugiri.text.doc import Doc
from kugiri.util import files

# Characters in a chunk of annotated documents.
CORPUS_CHUNK_LENGTH = files.BLOCK_SIZE // 16
CONFIDENCE_DIGITS = 4


class ChunkResult(NamedTuple):
    """`body` is UTF-8, or a batch of Parquet rows. An output begins with the `header` of its first result."""

    body: Any
    header: bytes = b""
    int96: bool = False  # As for `parquet.write_batches`.


class LinesForTable(NamedTuple):
    """Lines of text whose results become the rows of a file with this `delimiter`."""

    block: str
    delimiter: str


class Partition(NamedTuple):
    """A worker's share of a file: its chunks from index `start` up to `end`, or to the end of the file."""

    file_index: int
    path: str
    start: int = 0
    end: int | None = None


def encode_utf8(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")


@dataclass(frozen=True)
class Job(ABC):
    """Turns the chunks of input files into chunks of output.

    Attributes:
        column: If set, the files are tables with their text in this column.
        result_column: The column that is added to a table.
        output: The output path, or None if each input is written to a separate file in an output directory.
    """

    nlp: Analyzer
    column: str | None
    result_column: str
    input_format: str | None
    encoding: str | None
    output: str | None

    def read_chunks(self, path: str) -> Iterable[Any]:
        if self.column is None:
            tabular.check_plain_text(path, self.encoding, self.nlp.language)
            return files.read_blocks(path, self.encoding, self.nlp.language)
        return tabular.read_chunks(path, self.column, self.input_format, self.encoding, self.nlp.language)

    def process_chunk(self, chunk: Any) -> ChunkResult:
        if isinstance(chunk, CsvChunk):
            chunk = chunk.convert_delimiter(delimited.get_delimiter(self.output or ""))
            header = chunk.format_header(self.result_column)
            cells = list(map(self.format_cell, self.process_texts(chunk.get_texts())))
            return ChunkResult(encode_utf8(chunk.format_with_column(cells)), encode_utf8(header))
        if isinstance(chunk, JsonChunk):
            texts = chunk.get_texts(self.result_column)
            results = iter(self.process_texts([text for text in texts if text is not None]))
            values = [None if text is None else next(results) for text in texts]
            return ChunkResult(encode_utf8(chunk.format_with_column(self.result_column, values)))
        if isinstance(chunk, ParquetChunk):
            tabular.check_new_column(self.result_column, chunk.batch.schema.names, chunk.name)
            array = self.process_arrow_column(chunk.batch.column(chunk.column_index))
            return ChunkResult(parquet.append_column(chunk.batch, self.result_column, array), int96=chunk.int96)
        return ChunkResult(self.process_plain_chunk(chunk))

    def process_partition(self, partition: Partition) -> Iterator[tuple[int, ChunkResult]]:
        """Each chunk's result with its file index. A worker of a cluster runs this."""
        for chunk in islice(self.read_chunks(partition.path), partition.start, partition.end):
            yield partition.file_index, self.process_chunk(chunk)

    def join_bodies(self, bodies: Iterable[bytes]) -> Iterable[bytes]:
        """The contents of one output, from the results of its chunks."""
        return bodies

    @abstractmethod
    def process_plain_chunk(self, chunk: Any) -> bytes:
        """The output for a chunk that is not part of a table."""

    @abstractmethod
    def process_texts(self, texts: Sequence[str]) -> list[Any]:
        """A value that JSON can hold for each text."""

    @abstractmethod
    def process_arrow_column(self, column: Any) -> Any:
        """An Arrow array of results for an Arrow array of strings."""

    def format_cell(self, value: Any) -> str:
        """A result of `process_texts` as a CSV cell."""
        return json.dumps(value, ensure_ascii=False)


@dataclass(frozen=True)
class SegmentationJob(Job):
    word_delimiter: str
    search_mode: bool
    splits_sentences: bool

    def read_chunks(self, path: str) -> Iterable[Any]:
        table_delimiter = delimited.get_delimiter(self.output or path) if self.column is None else None
        chunks = super().read_chunks(path)
        return (LinesForTable(block, table_delimiter) for block in chunks) if table_delimiter else chunks

    def process_chunk(self, chunk: Any) -> ChunkResult:
        if not isinstance(chunk, LinesForTable):
            return super().process_chunk(chunk)
        rows = self.segment_block(chunk.block)
        # If words are separated by the table's own delimiter, each word is a cell.
        if self.word_delimiter != chunk.delimiter:
            rows = [[self.format_cell(words)] for words in rows]
        escaped_rows = [list(map(delimited.escape_formula, cells)) for cells in rows]
        return ChunkResult(encode_utf8(delimited.join_rows(escaped_rows, chunk.delimiter)), encode_utf8("\ufeff"))

    def process_plain_chunk(self, chunk: str) -> bytes:
        if self.search_mode or self.splits_sentences:
            lines = self.segment_block(chunk)
            return encode_utf8("".join(f"{self.format_cell(words)}\n" for words in lines))
        delimiter = self.word_delimiter.encode(errors="surrogateescape")
        return self.nlp.get_segmenter_component().segmenter.cut_lines(chunk, delimiter)

    def segment_block(self, block: str) -> list[list[str]]:
        """The words of each output line, for a `block` of input lines that each end with a line feed."""
        lines = block[:-1].split("\n")
        if not self.splits_sentences:
            return self.process_texts(lines)
        docs = map(self.nlp, lines)
        if self.search_mode:
            return self.process_texts([sentence.text for doc in docs for sentence in doc.sentences])
        return [doc.words[indices.start : indices.stop] for doc in docs for indices in doc.sentence_indices]

    def process_texts(self, texts: Sequence[str]) -> list[Any]:
        return list(map(self.nlp.cut_for_search, texts)) if self.search_mode else self.nlp.cut_many(texts, threads=1)

    def process_arrow_column(self, column: Any) -> Any:
        from kugiri.integrations import arrow

        return arrow.cut(self.nlp, column, search=self.search_mode, threads=1)

    def format_cell(self, value: list[str]) -> str:
        return self.word_delimiter.join(value)


def add_confidences(doc: Doc) -> Doc:
    """Store each predicted column's confidences in `doc.meta`, where the JSON Lines writer finds them."""
    doc.meta["confidence"] = {}
    for name in COMPONENT_BY_COLUMN:
        if values := doc.confidence(name):
            doc.meta["confidence"][name] = [value and round(value, CONFIDENCE_DIGITS) for value in values]
    return doc


@dataclass(frozen=True)
class AnalysisJob(Job):
    """An input that is an annotated corpus keeps its annotation, and gains the rest."""

    output_format: str
    with_confidences: bool

    def read_chunks(self, path: str) -> Iterable[Any]:
        from kugiri.formats.registry import EXTENSIONS, read_corpus

        if self.column is not None or not (self.input_format or files.get_extension(path) in EXTENSIONS):
            return super().read_chunks(path)
        docs = read_corpus(path, self.input_format, encoding=self.encoding, language=self.nlp.language)
        return split_into_batches(docs, lambda doc: len(doc.text), CORPUS_CHUNK_LENGTH)

    def analyze_texts(self, texts: Iterable[str | Doc], columns: Sequence[str] | None = None) -> Iterator[Doc]:
        docs = self.nlp.analyze_many(texts, columns=columns)
        return map(add_confidences, docs) if self.with_confidences else docs

    def process_plain_chunk(self, chunk: str | list[Doc]) -> bytes:
        from kugiri.formats.registry import FORMATS

        corpus_format = FORMATS[self.output_format]
        write = corpus_format.write_part or corpus_format.write
        assert write
        docs = self.analyze_texts(chunk[:-1].split("\n") if isinstance(chunk, str) else chunk, corpus_format.columns)
        return encode_utf8("\n".join([*write(docs), ""]))

    def join_bodies(self, bodies: Iterable[bytes]) -> Iterable[bytes]:
        from kugiri.formats.registry import FORMATS

        join = FORMATS[self.output_format].join
        if not join or self.column is not None:
            return bodies
        return (encode_utf8(f"{text}\n") for text in join(body[:-1].decode() for body in bodies if body))

    def process_texts(self, texts: Sequence[str]) -> list[Any]:
        from kugiri.formats.jsonl import build_record

        records = map(build_record, self.analyze_texts(texts))
        return [{key: value for key, value in record.items() if key != "text"} for record in records]

    def process_arrow_column(self, column: Any) -> Any:
        from kugiri.integrations import arrow

        return arrow.analyze(self.nlp, column)
