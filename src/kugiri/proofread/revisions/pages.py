"""Pages and revisions, independent of their source format."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from kugiri.errors import FormatError
from kugiri.proofread.markdown import extract_markdown_blocks, extract_plain_blocks
from kugiri.proofread.text_blocks import Block, Sentence
from kugiri.util import files

MARKDOWN = "markdown"
PLAIN_TEXT = "text"
WIKITEXT = "wikitext"
MARKUP_BY_EXTENSION = {".md": MARKDOWN, ".markdown": MARKDOWN, ".mdx": MARKDOWN, ".txt": PLAIN_TEXT, ".wiki": WIKITEXT}
# Characters in one revision.
MAX_REVISION_LENGTH = 10_000_000
# A page is held in memory, with the sentences of all its revisions.
MAX_REVISIONS = 200_000
MAX_PAGE_SENTENCES = 50_000_000
SentenceSplitter = Callable[[str], tuple[Sentence, ...]]


class Revision(NamedTuple):
    """`sentences` is None if its text was deleted or hidden. `changed_page_count` covers the whole commit."""

    id: str
    timestamp: str
    comment: str
    sentences: tuple[Sentence, ...] | None
    changed_page_count: int = 1


class Page(NamedTuple):
    """A page with its revisions, oldest first."""

    title: str
    revisions: list[Revision]


def check_revision_length(length: int) -> None:
    if length > MAX_REVISION_LENGTH:
        raise FormatError(f"a revision exceeds the limit of {MAX_REVISION_LENGTH:,} characters")


def check_page_size(revision_count: int, sentence_count: int = 0) -> None:
    if revision_count > MAX_REVISIONS or sentence_count > MAX_PAGE_SENTENCES:
        raise FormatError(
            f"a page exceeds the limit of {MAX_REVISIONS:,} revisions, or of {MAX_PAGE_SENTENCES:,} sentences in"
            " all its revisions; export a shorter period"
        )


def detect_markup(title: str, text: str) -> str:
    """Return the markup language by the extension of `title`, or else by the syntax of `text`."""
    if markup := MARKUP_BY_EXTENSION.get(files.get_extension(title)):
        return markup
    return WIKITEXT if "[[" in text or "'''" in text else MARKDOWN


def iter_sentences(blocks: Iterable[Block]) -> Iterator[Sentence]:
    for block in blocks:
        for _, sentence in block.split_sentences():
            yield sentence


def create_sentence_splitter(markup: str) -> SentenceSplitter:
    """Return a function from a revision's source to its sentences. Revisions share their equal sentences."""
    if markup == WIKITEXT:
        from kugiri.proofread.revisions.wikitext import parse_logical_line, split_logical_lines

        split_line = lru_cache(1 << 13)(lambda line: tuple(iter_sentences(parse_logical_line(line))))
        return lambda text: tuple(chain.from_iterable(map(split_line, split_logical_lines(text))))
    extract_blocks = extract_markdown_blocks if markup == MARKDOWN else extract_plain_blocks
    intern_sentence = lru_cache(1 << 14)(lambda sentence: sentence)
    return lambda text: tuple(map(intern_sentence, iter_sentences(extract_blocks(text))))
