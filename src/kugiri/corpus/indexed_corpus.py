"""A whole corpus as arrays of word and tag ids, with the file and line of every token."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import count, pairwise

import numpy as np
from numpy.typing import NDArray

from kugiri.corpus.results import Location, WordContext
from kugiri.corpus.sources import CorpusInput, ReadOptions, is_unsegmented, list_sources, read_docs
from kugiri.errors import FormatError, KugiriError
from kugiri.formats.registry import resolve_format
from kugiri.lm.constants import SPECIAL_TOKENS
from kugiri.text.doc import Doc
from kugiri.text.language_detection import detect_language
from kugiri.text.packed_docs import PackedTexts
from kugiri.util.concurrency import cached_property

# Word ids are a language model's ids, so the special tokens come first.
FIRST_WORD_ID = len(SPECIAL_TOKENS)
MAX_TOKEN_COUNT = 100_000_000
# Words shown on each side of a span.
CONTEXT_WORDS = 6
# Characters shown on each side of a span.
CONTEXT_LENGTH = 36
# Tokens that decide whether a plain file is unsegmented.
SAMPLE_TOKEN_COUNT = 10_000
TAG_COLUMNS = ("pos", "tag")


class CorpusBuffers:
    """The growing arrays of an `IndexedCorpus`. Ids are in order of first occurrence."""

    def __init__(self, tag_columns: Iterable[str]) -> None:
        self.id_by_word = defaultdict[str, int](count().__next__)
        self.id_by_tag = defaultdict[str | None, int](count(1).__next__, {None: 0})
        self.word_ids = array("I")
        self.tag_ids_by_column = {column: array("I") for column in tag_columns}
        self.line_numbers = array("I")
        self.sentence_lengths = array("I")
        self.sentence_texts: list[str] = []
        self.token_offset_bytes = bytearray()
        self.doc_starts = [0]
        self.texts: list[str] = []
        self.gaps: list[bytes] = []

    def add_doc(self, doc: Doc, default_line_number: int) -> None:
        for column, tag_ids in self.tag_ids_by_column.items():
            if tags := doc.column(column):
                untagged_count = len(self.word_ids) - len(tag_ids)
                tag_ids.frombytes(bytes(tag_ids.itemsize * untagged_count))
                tag_ids.extend(map(self.id_by_tag.__getitem__, tags))
        self.word_ids.extend(map(self.id_by_word.__getitem__, doc.words))
        if len(doc.line_numbers) == len(doc):
            self.line_numbers.extend(doc.line_numbers)
        else:
            self.line_numbers.extend(array("I", doc.line_numbers[:1] or [default_line_number]) * len(doc))
        offsets = doc.token_offset_view
        for sentence in doc.sentence_indices:
            self.sentence_lengths.append(len(sentence))
            self.sentence_texts.append(doc.text[offsets[2 * sentence.start] : offsets[2 * sentence.stop - 1]])
        self.token_offset_bytes += doc.token_offset_bytes
        self.doc_starts.append(len(self.word_ids))
        self.texts.append(doc.text)
        self.gaps.append(doc.gaps)


class IndexedCorpus:
    """A corpus in which token `i` is `words[word_ids[i]]`. A document is a line, or a sentence of a columnar format.

    Attributes:
        words: The special tokens, and then the vocabulary by descending count.
        tags: Each tag by its id. Id 0 is for an untagged token.
        tag_column: The attribute that the tags come from, or None if there are no tags.
        doc_starts: Document `d` has the tokens from `doc_starts[d]` up to `doc_starts[d + 1]`.
        text_starts: The offset of each document in the texts joined by line feeds, and then the total length.
        token_starts: The offset of each token in the same joined text.
        files: Each file's name, with the number of documents up to its end.
    """

    def __init__(self, sources: Iterable[tuple[str, Iterable[Doc]]], tag_column: str | None = None) -> None:
        if tag_column not in (None, *TAG_COLUMNS):
            raise KugiriError(f"tags must be 'pos' or 'tag', not {tag_column!r}")
        buffers = CorpusBuffers([tag_column] if tag_column else TAG_COLUMNS)
        self.files: list[tuple[str, int]] = []
        for name, docs in sources:
            previous_doc_count = len(buffers.texts)
            for doc_number, doc in enumerate(docs, 1):
                if len(doc):
                    buffers.add_doc(doc, doc_number)
                if len(buffers.word_ids) > MAX_TOKEN_COUNT:
                    raise KugiriError(f"{name} takes the corpus past {MAX_TOKEN_COUNT:,} words; give a sample")
            if len(buffers.texts) == previous_doc_count:
                raise KugiriError(f"{name} holds no words")
            self.files.append((name, len(buffers.texts)))

        ids_by_count = np.argsort(-np.bincount(buffers.word_ids), kind="stable")
        words = list(buffers.id_by_word)
        self.words = [*SPECIAL_TOKENS, *(words[word_id] for word_id in ids_by_count.tolist())]
        final_ids = (np.argsort(ids_by_count) + FIRST_WORD_ID).astype(np.uint32)
        self.word_ids: NDArray[np.uint32] = final_ids[np.asarray(buffers.word_ids)]
        self.word_counts = np.bincount(self.word_ids)
        self.word_lengths = np.fromiter(map(len, self.words), np.int64)

        self.tag_column = next((column for column, ids in buffers.tag_ids_by_column.items() if ids), None)
        if tag_column and not self.tag_column:
            raise KugiriError(f"{self.name} has no tags in the column {tag_column}")
        self.tags = list(buffers.id_by_tag)
        tag_ids = buffers.tag_ids_by_column[self.tag_column] if self.tag_column else array("I")
        self.tag_ids: NDArray[np.uint32] = np.pad(np.asarray(tag_ids), (0, len(self) - len(tag_ids)))

        self.texts = buffers.texts
        self.gaps = buffers.gaps
        self.sentence_texts = buffers.sentence_texts
        self.sentence_lengths = np.asarray(buffers.sentence_lengths)
        self.line_numbers = np.asarray(buffers.line_numbers)
        self.doc_starts = np.array(buffers.doc_starts)
        packed = PackedTexts(self.texts)
        self.text_starts = packed.text_starts
        self.token_starts = packed.shift_offsets(
            np.frombuffer(buffers.token_offset_bytes, np.intp)[::2], self.doc_starts
        )

    @classmethod
    def read(cls, corpus: CorpusInput, options: ReadOptions) -> "IndexedCorpus":
        sources = list_sources(corpus)
        indexed = cls(((name, read_docs(source, options)) for name, source in sources), options.tag_column)
        is_format_assumed = not (options.model or options.input_format) and all(
            not isinstance(source, list) and resolve_format(source, None) == "words" for _, source in sources
        )
        if is_format_assumed and is_unsegmented(indexed.get_words(0, SAMPLE_TOKEN_COUNT)):
            raise FormatError(f"{indexed.name} looks like unsegmented text; for raw text, see -m")
        return indexed

    def __len__(self) -> int:
        return len(self.word_ids)

    @property
    def name(self) -> str:
        first_name = self.files[0][0]
        return first_name if len(self.files) == 1 else f"{first_name} and {len(self.files) - 1} more"

    @cached_property
    def language(self) -> str | None:
        return detect_language(self.words[FIRST_WORD_ID:])

    @cached_property
    def token_ends(self) -> NDArray[np.int64]:
        return np.asarray(self.token_starts + self.word_lengths[self.word_ids])

    def find_doc_index(self, token_index: int) -> int:
        return int(np.searchsorted(self.doc_starts, token_index, "right")) - 1

    def build_doc(self, doc_index: int, *, with_tags: bool = True) -> Doc:
        tag_ids = self.tag_ids[self.doc_starts[doc_index] : self.doc_starts[doc_index + 1]]
        columns = {}
        if with_tags and self.tag_column and tag_ids.any():
            columns[self.tag_column] = [self.tags[tag_id] for tag_id in tag_ids.tolist()]
        return Doc(self.texts[doc_index], self.gaps[doc_index], columns)

    def get_words(self, start: int, end: int) -> list[str]:
        """The words of the tokens from index `start` up to `end`."""
        return [self.words[word_id] for word_id in self.word_ids[start:end].tolist()]

    def locate_token(self, token_index: int) -> Location:
        doc_index = self.find_doc_index(token_index)
        name = next(name for name, doc_count in self.files if doc_index < doc_count)
        return {"file": name, "line": int(self.line_numbers[token_index])}

    def format_doc_location(self, doc_index: int) -> str:
        return "{file}, line {line}".format_map(self.locate_token(self.doc_starts[doc_index]))

    def get_context(self, start: int, end: int) -> WordContext:
        """The words on each side of the tokens from index `start` up to `end`, within their document."""
        doc_index = self.find_doc_index(start)
        doc_start, doc_end = self.doc_starts[doc_index : doc_index + 2].tolist()
        before = self.get_words(max(doc_start, start - CONTEXT_WORDS), start)
        after = self.get_words(end, min(doc_end, end + CONTEXT_WORDS))
        return {"before": " ".join(before)[-CONTEXT_LENGTH:], "after": " ".join(after)[:CONTEXT_LENGTH]}

    def split_into_blocks(self, block_size: int) -> list[range]:
        """Ranges of document indices that each hold about `block_size` tokens."""
        block_count = max(round(len(self) / block_size), 1)
        token_boundaries = np.linspace(0, len(self), block_count + 1)
        doc_boundaries = np.unique(np.searchsorted(self.doc_starts, token_boundaries)).tolist()
        return [range(start, end) for start, end in pairwise(doc_boundaries)]
