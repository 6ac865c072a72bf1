"""Reading corpora, tables, transcripts and raw text as a language model's tokens or word ids."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import TypeVar, cast

import numpy as np

from kugiri.analyzer import Analyzer, split_into_batches
from kugiri.errors import AnnotationError, FormatError, KugiriError
from kugiri.formats import tabular
from kugiri.formats.base import LineReader, get_column_values, get_writable_words
from kugiri.formats.format_detection import SAMPLE_LINE_COUNT, check_not_other_format
from kugiri.formats.registry import read_corpus, resolve_format
from kugiri.lm.builder.ngram_counts import IdArray
from kugiri.lm.loader import resolve_analyzer
from kugiri.lm.scorer import escape_whitespace, join_tokens
from kugiri.lm.totals_row import drop_totals_row
from kugiri.lm.utterance_ids import ID_FORMATS, IDS, TRN, filter_content, split_utterance
from kugiri.lm.validation import LABELED_UNITS, SEGMENTER_ADVICE, check_plain_lines, check_token_type, is_unsegmented
from kugiri.lm.vocabulary import Vocabulary
from kugiri.text.doc import Doc
from kugiri.text.tokens import Token
from kugiri.text.views import Span
from kugiri.util import files
from kugiri.util.files import FilePath

Sentence = str | Doc | Span | Iterable[str] | Iterable[Token]
# A path, or an iterable of sentences and paths. In an iterable, a `str` is a sentence, so a path must be a `Path`.
TextSource = FilePath | Iterable[os.PathLike[str] | Sentence]
Item = TypeVar("Item")
# The approximate number of characters in a block of lines that is encoded in one call.
BLOCK_LENGTH = 1 << 16
PLAIN_FORMAT = "words"
TABLE_FORMAT = "table column"


class EmptyTextError(KugiriError):
    """A text has no sentences."""


@dataclass(frozen=True)
class TokenReader:
    """Converts files and sentences to tokens. A record is a line, a table cell or a corpus document.

    Attributes:
        unit: The token type.
        nlp: If given, strings are raw text, which it splits into sentences and words.
        input_format: The format of the files, or None to infer it.
        encoding: The encoding of the files, or None to detect it.
        column: The text column, if the files are tables.
        is_raw_text: Detects a line that needs an analyzer.
    """

    unit: str
    nlp: Analyzer | None = None
    input_format: str | None = None
    encoding: str | None = None
    column: str | None = None
    is_raw_text: Callable[[str], bool] = is_unsegmented

    def format_doc(self, doc: Doc) -> str:
        """Return the tokens of `doc` on one line."""
        if self.unit == "character":
            return " ".join(doc.text.split())
        words = get_writable_words(doc) if doc.is_partial else doc.words
        return self._format_words(words, doc, range(len(doc)))

    def format_sentence(self, sentence: Sentence) -> str:
        """Return the tokens of `sentence`. If an analyzer splits it into several sentences, each is on one line."""
        if isinstance(sentence, str):
            if self.nlp:
                return self._format_doc_sentences(self.nlp(sentence))
            return join_tokens(sentence).replace("\n", " ")
        if isinstance(sentence, Doc):
            return self.format_doc(sentence) if sentence.predictor is None else self._format_doc_sentences(sentence)
        if isinstance(sentence, bytes) or not isinstance(sentence, Iterable):
            return join_tokens(sentence)  # Raises TypeError.
        items = list(sentence)
        if items and isinstance(items[0], Token):
            tokens = cast(list[Token], items)
            words = [token.text for token in tokens]
            return self._format_words(words, cast(Doc, tokens[0].doc), [token.index for token in tokens])
        return join_tokens(items)

    def _format_words(self, words: list[str], doc: Doc, indices: Iterable[int]) -> str:
        """Return the tokens for `words`, which are at `indices` in `doc`, on one line."""
        if self.unit == "character":
            return " ".join(words)
        tokens = map(escape_whitespace, words)
        if self.unit not in LABELED_UNITS:
            return " ".join(tokens)
        column = get_column_values(doc, "tag", "pos") if self.unit == "id" else get_column_values(doc, "reading")
        labels = [column[index] for index in indices]
        if None not in labels:
            return " ".join(f"{token}/{escape_whitespace(label)}" for token, label in zip(tokens, labels, strict=True))
        if all("/" in word for word in words):
            return " ".join(tokens)
        name, syntax = LABELED_UNITS[self.unit]
        raise KugiriError(f"{syntax}, and {''.join(words)[:20]!r} lacks {name}; see -m and --input-format")

    def _format_doc_sentences(self, doc: Doc) -> str:
        """Return the tokens of an analyzer's `doc`, with one line for each sentence."""
        if self.unit == "character":
            return "\n".join(span.text for span in doc.sentences)
        tokens = self.format_doc(doc).split(" ")
        return "\n".join(" ".join(tokens[indices.start : indices.stop]) for indices in doc.sentence_indices)

    def expand_paths(self, paths: Iterable[FilePath]) -> list[str]:
        """Replace each directory in `paths` with its files."""
        extensions = tabular.EXTENSIONS if self.column is not None and not self.input_format else None
        return [path for path, _ in files.expand_directories(paths, extensions)]

    def get_format(self, path: FilePath) -> str:
        """Return TABLE_FORMAT, one of ID_FORMATS, or a corpus format."""
        if self.column is not None:
            return TABLE_FORMAT
        declared_format = (self.input_format or "").lower()
        extension = files.get_extension(path)
        if declared_format in ID_FORMATS:
            return declared_format
        if not declared_format and extension == ".trn":
            return TRN
        if (declared_format or tabular.EXTENSIONS.get(extension)) in ("csv", "tsv", "parquet"):
            raise KugiriError(
                f"{files.get_display_name(path)} is a table; name its text column with --column, or with column= in"
                " Python (--input-format words reads it as plain lines)"
            )
        return resolve_format(path, self.input_format)

    def read_texts(self, path: FilePath, language: str | None) -> Iterator[str]:
        """Yield the raw text of each record."""
        records = self._parse_records(path, language, allow_raw=True)
        return (record if isinstance(record, str) else record.text for record in records)

    def read_records(self, path: FilePath) -> Iterator[str | Doc]:
        """Yield each record, including blank lines. Without `nlp`, the first records must have the token type."""
        if self.nlp:
            return self.read_texts(path, self.nlp.language)
        records = self._parse_records(path, None, allow_raw=False)
        if self.get_format(path) == PLAIN_FORMAT:
            return records
        return self._validate_sentences(records, files.get_display_name(path))

    def split_record(self, record: str | Doc) -> list[str]:
        """Return the tokens of each sentence of `record`. A line break ends a sentence."""
        if isinstance(record, str) and not self.nlp:
            return record.split("\n")
        return self.format_sentence(record).split("\n")

    def format_location(self, path: FilePath, record_number: int) -> str:
        """Return the file name and the 1-based `record_number`, for a message."""
        record_name = "line" if self.get_format(path) == PLAIN_FORMAT else "record"
        return f"{files.get_display_name(path)}, {record_name} {record_number}"

    def _parse_records(self, path: FilePath, language: str | None, allow_raw: bool) -> Iterator[str | Doc]:
        file_format = self.get_format(path)
        if self.column is not None:
            for chunk in tabular.read_chunks(path, self.column, self.input_format, self.encoding, language):
                yield from (text or "" for text in chunk.get_texts())
        elif file_format in ID_FORMATS:
            name = files.get_display_name(path)
            lines = files.read_lines(path, self.encoding, language)
            reader = LineReader(drop_totals_row(lines, name) if file_format == IDS else lines)
            with reader.locate_errors(name):
                yield from (split_utterance(line, file_format)[1] for line in filter_content(reader))
        elif file_format == PLAIN_FORMAT:
            for block in self._read_plain_blocks(path, language, allow_raw):
                yield from block[:-1].split("\n")
        else:
            for doc in read_corpus(path, self.input_format, encoding=self.encoding, language=language):
                yield doc if doc.gap_constraints else doc.text

    def _read_plain_blocks(self, path: FilePath, language: str | None, allow_raw: bool) -> Iterator[str]:
        """Return the blocks of lines of a plain file. The first is validated, unless `input_format` is declared."""
        blocks = files.read_blocks(path, self.encoding, language)
        first_block = next(blocks, "")
        if self.input_format is None:
            sample = first_block.split("\n", SAMPLE_LINE_COUNT)[:SAMPLE_LINE_COUNT]
            name = files.get_display_name(path)
            check_plain_lines(sample, name)
            if not allow_raw:
                check_token_type(sample, name, self.unit, self.is_raw_text)
            if not allow_raw and self.unit == "word":
                try:
                    check_not_other_format(sample, name)
                except FormatError as error:
                    raise FormatError(f"{error}; {SEGMENTER_ADVICE}") from None
        return chain([first_block], blocks) if first_block else blocks

    def _validate_sentences(self, sentences: Iterable[Item], name: str) -> Iterator[Item]:
        """Return `sentences`, after checking the token type of the first strings if they are used as they are."""
        remaining = iter(sentences)
        if self.nlp or self.input_format == PLAIN_FORMAT:
            return remaining
        sample = list(islice(remaining, SAMPLE_LINE_COUNT))
        check_token_type([item for item in sample if isinstance(item, str)], name, self.unit, self.is_raw_text)
        return chain(sample, remaining)

    def read_ids(self, text: TextSource, vocabulary: Vocabulary, add_unknown: bool) -> Iterator[IdArray]:
        """Yield the ids of `text` in blocks of whole sentences. An empty file or text is an error."""
        if isinstance(text, str | os.PathLike):
            for path in self.expand_paths([text]):
                yield from self._read_file_ids(path, vocabulary, add_unknown)
            return
        paths = []

        def iter_sentences() -> Iterator[Sentence]:
            for item in text:
                if isinstance(item, os.PathLike):
                    paths.append(os.fspath(item))
                else:
                    yield item

        try:
            lines = map(self.format_sentence, self._validate_sentences(iter_sentences(), "the text"))
            yield from encode_blocks(join_into_blocks(lines), "the text", "sentence", vocabulary, add_unknown)
        except EmptyTextError:
            if not paths:
                raise
        for path in paths:
            yield from self.read_ids(path, vocabulary, add_unknown)

    def _read_file_ids(self, path: FilePath, vocabulary: Vocabulary, add_unknown: bool) -> Iterator[IdArray]:
        name = files.get_display_name(path)
        if self.get_format(path) == PLAIN_FORMAT and not self.nlp:
            blocks = self._read_plain_blocks(path, None, allow_raw=False)
            return encode_blocks(blocks, name, "line", vocabulary, add_unknown)
        lines = chain.from_iterable(map(self.split_record, self.read_records(path)))
        return encode_blocks(join_into_blocks(lines), name, "sentence", vocabulary, add_unknown)


def create_reader(
    unit: str,
    model: Analyzer | FilePath | None,
    input_format: str | None = None,
    encoding: str | None = None,
    column: str | None = None,
    is_raw_text: Callable[[str], bool] = is_unsegmented,
) -> TokenReader:
    """Create a `TokenReader`, loading the analyzer `model` if it is a name or a path."""
    nlp = None if model is None else resolve_analyzer(model)
    return TokenReader(unit, nlp, input_format, encoding, column, is_raw_text)


def join_into_blocks(lines: Iterable[str]) -> Iterator[str]:
    return ("\n".join([*batch, ""]) for batch in split_into_batches(lines, len, BLOCK_LENGTH))


def encode_blocks(
    blocks: Iterable[str], name: str, line_name: str, vocabulary: Vocabulary, add_unknown: bool
) -> Iterator[IdArray]:
    """Yield the ids of each block of lines. An error message calls the text `name`, and a line `line_name`."""
    line_count = 0
    id_count = 0
    for block in blocks:
        try:
            ids = np.frombuffer(vocabulary.encode_lines(block, add_unknown), np.uint32)
        except AnnotationError as error:
            raise FormatError(f"{name}, {line_name} {line_count + error.index + 1}: {error}") from None
        line_count += block.count("\n")
        id_count += len(ids)
        yield ids
    if not id_count:
        raise EmptyTextError(f"{name} contains no sentences")


def list_paths(text: TextSource | None) -> list[FilePath]:
    """Return the files and directories of `text`, without consuming an iterator."""
    if isinstance(text, str | os.PathLike):
        return [text]
    return [item for item in text if isinstance(item, os.PathLike)] if isinstance(text, Collection) else []


def strip_label(token: str, unit: str) -> str:
    """Return the surface form of `token`, without its tag or reading."""
    if unit not in LABELED_UNITS:
        return token
    return token.rpartition("/")[0] or token
