"""One sentence on each line: as plain text, or with white space between words, word/TAG or word_TAG."""

import re
from collections.abc import Iterator
from functools import partial

from kugiri.errors import FormatError
from kugiri.formats.base import (
    CorpusFormat,
    LineReader,
    build_doc_from_words,
    drop_empty_columns,
    get_column_values,
    get_writable_words,
    make_writer,
)
from kugiri.text.doc import Doc

# People's Daily brackets compound names: [中央/n 电视台/n]nt
GROUP_END = re.compile(r"(/[A-Za-z]+)\]/?[a-z]+$")


def read_words(lines: LineReader) -> Iterator[Doc]:
    for line in lines.iter_nonblank():
        yield build_doc_from_words(line.split())


def format_words(doc: Doc) -> list[str]:
    return [" ".join(get_writable_words(doc))]


def format_sentences(doc: Doc) -> list[str]:
    return [" ".join(sentence.text.splitlines()) for sentence in doc.sentences]


def read_tagged(separator: str, lines: LineReader) -> Iterator[Doc]:
    """Read words whose tag, which may be empty, follows the last `separator`."""
    # A tagged ideographic space, which is not a token.
    space_token = re.compile(rf"(?<![^ \t])\u3000++{separator}[^\s{separator}]*+(?!\S)")
    for line in lines.iter_nonblank():
        words: list[str] = []
        tags: list[str | None] = []
        group_start = None  # The index of the word that may have opened a bracketed group.
        for token in space_token.sub("", line).split():
            if token[0] == "[" and token[1:2] != separator:
                group_start = len(words)
            group_end = GROUP_END.search(token) if group_start is not None and separator == "/" else None
            word, _, tag = (token[: group_end.end(1)] if group_end else token).rpartition(separator)
            if not word:
                raise FormatError(f"{token!r} is not word{separator}TAG")
            words.append(word)
            tags.append(tag or None)
            if group_end and group_start is not None:
                words[group_start] = words[group_start][1:]
                group_start = None
        if words:
            yield build_doc_from_words(words, drop_empty_columns({"tag": tags}))


def format_tagged(separator: str, doc: Doc) -> list[str]:
    tags = [tag or "" for tag in get_column_values(doc, "tag", "pos")]
    for tag in tags:
        if separator in tag or "]" in tag or len(tag.split()) > 1:
            raise FormatError(f"this format cannot hold the tag {tag!r}; use conllu or jsonl")
    return [" ".join(f"{word}{separator}{tag}" for word, tag in zip(get_writable_words(doc), tags, strict=True))]


SENTENCES = CorpusFormat(read=None, write=make_writer(format_sentences), columns=())
WORDS = CorpusFormat(read_words, make_writer(format_words), columns=())
SLASH = CorpusFormat(partial(read_tagged, "/"), make_writer(partial(format_tagged, "/")), columns=("tag",))
UNDERSCORE = CorpusFormat(partial(read_tagged, "_"), make_writer(partial(format_tagged, "_")), columns=("tag",))
