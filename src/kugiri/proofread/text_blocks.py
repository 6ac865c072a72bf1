"""The prose of a document without its markup, in blocks and sentences."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kugiri.text.sentence_splitter import find_sentence_ends

# Replaces code, a formula or a URL in the prose, so that the sentence keeps its structure.
PLACEHOLDER = "Ⓧ"
SENTENCE_END = re.compile("[。．！？!?][」』）)”]*$")
DASHED_DATE = re.compile(r"[-/／.](?<=\d{4}.)\d\d?[-/／.]\d")
# The kinds of block. They are stored in label files.
TEXT = "text"
ITEM = "item"
HEADING = "heading"
CELL = "cell"
# Characters of the heading that a context keeps.
MAX_HEADING_LENGTH = 40


class Sentence(NamedTuple):
    """`kind` is its block's kind, `position` its index in the block, and `cited` whether it has a footnote."""

    text: str
    kind: str = TEXT
    position: int = 0
    cited: bool = False


def is_complete_sentence(sentence: Sentence) -> bool:
    """Whether `sentence` ends with sentence-final punctuation."""
    return bool(SENTENCE_END.search(sentence.text[-8:]))


class Context(NamedTuple):
    """The position of a sentence in its document. The field names are the keys of `context` in label files.

    Attributes:
        kind: The kind of its block: "text", "item", "heading" or "cell".
        place: Its index among the sentences of its block.
        cited: Whether it has a footnote.
        heading: The start of the last heading before it.
        before: The number of sentences before it.
        after: The number of sentences after it.
        mean_length: The mean sentence length of the document, in characters.
        mean_cited: The fraction of the document's sentences that have a footnote.
        mean_items: The fraction of the document's sentences that are in list items.
    """

    kind: str = TEXT
    place: int = 0
    cited: bool = False
    heading: str = ""
    before: int = 0
    after: int = 0
    mean_length: float = 0.0
    mean_cited: float = 0.0
    mean_items: float = 0.0


def compute_contexts(sentences: Sequence[Sentence]) -> Iterator[Context]:
    """Yield the context of each of a document's `sentences`."""
    if not sentences:
        return
    count = len(sentences)
    mean_length = round(sum(len(sentence.text) for sentence in sentences) / count, 2)
    mean_cited = round(sum(sentence.cited for sentence in sentences) / count, 2)
    mean_items = round(sum(sentence.kind == ITEM for sentence in sentences) / count, 2)
    heading = ""
    for index, (text, kind, position, cited) in enumerate(sentences):
        if kind == HEADING:
            heading = text[:MAX_HEADING_LENGTH]
        yield Context(kind, position, cited, heading, index, count - 1 - index, mean_length, mean_cited, mean_items)


class Block:
    """A paragraph, heading, list item or table cell, concatenated from pieces of its source."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.length = 0
        self.pieces: list[str] = []
        self.piece_offsets: list[int] = []
        self.source_spans: list[tuple[int, int]] = []  # One for each piece.
        self.footnote_offsets: list[int] = []
        self.link_spans: list[range] = []

    def append(self, text: str, source_start: int = 0, source_end: int | None = None) -> None:
        """Append `text`, which is copied from `source_start`, or replaces the source up to `source_end`."""
        if text:
            self.pieces.append(text)
            self.piece_offsets.append(self.length)
            self.source_spans.append((source_start, source_start + len(text) if source_end is None else source_end))
            self.length += len(text)

    def map_to_source(self, start: int, end: int) -> tuple[int, int]:
        """Return the source span of the non-empty span of prose from `start` to `end`."""
        first_piece = bisect_right(self.piece_offsets, start) - 1
        last_piece = bisect_left(self.piece_offsets, end) - 1
        leading_length = start - self.piece_offsets[first_piece]
        trailing_length = self.piece_offsets[last_piece] + len(self.pieces[last_piece]) - end
        return self.source_spans[first_piece][0] + leading_length, self.source_spans[last_piece][1] - trailing_length

    def split_sentences(self) -> Iterator[tuple[int, Sentence]]:
        """Yield each sentence that contains a letter or a date, with its offset in the block."""
        text = "".join(self.pieces)
        start = position = 0
        for end in find_sentence_ends(text, bytes(len(text) + 1)):
            sentence_text = text[start:end].lstrip()
            if any(map(str.isalpha, sentence_text)) or DASHED_DATE.search(sentence_text):
                cited = bisect_right(self.footnote_offsets, end) > bisect_right(self.footnote_offsets, start)
                yield end - len(sentence_text), Sentence(sentence_text.rstrip(), self.kind, position, cited)
                position += 1
            start = end
