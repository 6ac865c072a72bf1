"""Reading raw text and corpora as the sentences of a project."""

import os
import re
from collections.abc import Iterable, Iterator

from kugiri.annotation.validation import validate_project_size, validate_sentence
from kugiri.formats.raw_text import read_raw_lines
from kugiri.text.doc import Doc
from kugiri.util.files import FilePath

# A path, or an iterable of lines and paths. A `str` inside the iterable is text, so a path there must be a `Path`.
Texts = FilePath | Iterable[str | os.PathLike[str]]

# A sentence with more characters is split into chunks, after punctuation or white space if possible.
MAX_CHUNK_LENGTH = 300
CHUNK_PATTERN = re.compile(
    rf".{{1,{MAX_CHUNK_LENGTH}}}$"
    rf"|.{{{MAX_CHUNK_LENGTH // 3},{MAX_CHUNK_LENGTH}}}[\s，、,；;。！？]"
    rf"|.{{{MAX_CHUNK_LENGTH}}}",
    re.DOTALL,
)


def read_text_lines(texts: Texts, encoding: str | None, language: str | None) -> Iterator[str]:
    """Yield the non-blank lines of `texts`. A corpus file yields the text of its sentences."""
    if isinstance(texts, str | os.PathLike):
        yield from read_raw_lines(texts, encoding, language)
        return
    for item in texts:
        if isinstance(item, os.PathLike):
            yield from read_raw_lines(item, encoding, language)
        elif not isinstance(item, str):
            raise TypeError(f"texts must contain strings and paths, not {type(item).__name__}")
        elif item.strip():
            yield item


def split_sentences(lines: Iterable[str]) -> Iterator[str]:
    """Yield the stripped, non-empty sentences of `lines`, with long ones split into chunks."""
    for line in map(str.strip, lines):
        for span in Doc(line).sentences:
            sentence = span.text
            chunks = CHUNK_PATTERN.findall(sentence) if len(sentence) > MAX_CHUNK_LENGTH else [sentence]
            yield from filter(None, map(str.strip, chunks))


def collect_sentences(lines: Iterable[str]) -> list[str]:
    """Return the distinct sentences of `lines`. Raises as soon as they exceed the size limit of a project."""
    sentences: dict[str, None] = {}
    character_count = 0
    for sentence in split_sentences(lines):
        if sentence not in sentences:
            sentences[sentence] = None
            character_count += len(sentence)
            validate_project_size(len(sentences), character_count)
    return list(sentences)


def collect_docs(docs: Iterable[Doc]) -> list[Doc]:
    """Return `docs` as a list. Raises as soon as they exceed the size limit of a project, counting duplicates."""
    collected_docs = []
    character_count = 0
    for doc in docs:
        validate_sentence(doc.text)
        collected_docs.append(doc)
        character_count += len(doc.text)
        validate_project_size(len(collected_docs), character_count)
    return collected_docs
