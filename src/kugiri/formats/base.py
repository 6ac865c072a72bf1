"""The interface of a corpus format, and helpers that the readers and writers share."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from kugiri.errors import AnnotationError, FormatError, KugiriError
from kugiri.text.doc import Doc
from kugiri.text.views import Argument

# In words joined by line feeds, a line feed between two Latin letters or digits.
LATIN_BOUNDARY = re.compile(r"\n(?<=[A-Za-zÀ-ÖØ-öø-ɏ0-9]\n)(?=[A-Za-zÀ-ÖØ-öø-ɏ0-9])")
# Characters that a terminal or a browser would interpret or could not display.
CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

NumberedLine = tuple[int, str]
CorpusWriter = Callable[[Iterable[Doc]], Iterable[str]]


class LineReader:
    """An iterable over a file's lines that tracks the line number for error messages.

    Attributes:
        line_number: The line that an error refers to. It is the last one read, unless a parser sets it.
    """

    def __init__(self, lines: Iterable[str]) -> None:
        self._numbered_lines = enumerate(lines, 1)
        self.line_number = 0

    def __iter__(self) -> Iterator[str]:
        for line_number, line in self._numbered_lines:
            self.line_number = line_number
            yield line

    @contextmanager
    def locate_token_errors(self, line_numbers: Sequence[int]) -> Iterator[None]:
        """Make an `AnnotationError` refer to the line of its token. `line_numbers` has one for each token."""
        try:
            yield
        except AnnotationError as error:
            self.line_number = line_numbers[error.index]
            raise

    @contextmanager
    def locate_errors(self, name: str) -> Iterator[None]:
        """Prefix the file's `name` and `line_number` to a `KugiriError` that has no location yet."""
        try:
            yield
        except KugiriError as error:
            if str(error).startswith((f"{name}, line", f"cannot read {name}")):
                raise
            raise FormatError(str(error)).with_location(name, self.line_number) from None

    def iter_nonblank(self) -> Iterator[str]:
        return (line for line in self if line.strip())

    def iter_blocks(self) -> Iterator[list[NumberedLine]]:
        """Yield each run of lines between blank lines, with their line numbers."""
        block = []
        for line in self:
            if line.strip():
                block.append((self.line_number, line))
            elif block:
                yield block
                block = []
        if block:
            yield block


class CorpusFormat(NamedTuple):
    """A corpus format. `registry.FORMATS` lists them by name.

    Attributes:
        read: Parses a file's lines, or None for an output-only format.
        write: Returns the lines of a whole file, or None for an input-only format.
        columns: The columns that `write` uses, or None for all.
        write_part: If a file is more than the concatenation of its documents, returns the lines for some documents.
        join: Returns the lines of a whole file from the results of `write_part`.
    """

    read: Callable[[LineReader], Iterator[Doc]] | None
    write: CorpusWriter | None
    columns: Sequence[str] | None = None
    write_part: CorpusWriter | None = None
    join: Callable[[Iterable[str]], Iterable[str]] | None = None


def make_writer(format_doc: Callable[[Doc], Iterable[str]]) -> CorpusWriter:
    """Return a writer that concatenates the lines that `format_doc` returns for each document."""
    return lambda docs: (line for doc in docs for line in format_doc(doc))


def build_doc_from_words(words: list[str], columns: dict[str, list[Any]] | None = None) -> Doc:
    """Build a document for a format that has no raw text, with a space between adjacent Latin words or numbers.

    Without the space, a model would learn to split YouTube as it splits AppleWatch.
    """
    joined = "\n".join(words)
    text = LATIN_BOUNDARY.sub(" ", joined).replace("\n", "") if LATIN_BOUNDARY.search(joined) else None
    return Doc.from_words(words, columns, text=text)


def get_writable_words(doc: Doc, allow_spaces: bool = False) -> list[str]:
    """Return `doc.words`. Raise `FormatError` at an open gap, or at white space in a word other than allowed spaces."""
    if doc.is_partial:
        raise FormatError("this format cannot hold open gaps; use kytea-partial or jsonl")
    words = doc.words
    for word in words:
        if len(word.split()) > 1 and (not allow_spaces or "\t" in word or len(word.splitlines()) > 1):
            raise FormatError(f"this format cannot hold the white space in the word {word!r}; use jsonl")
    return words


def get_column_values(doc: Doc, *names: str) -> Sequence[Any]:
    """Return the first of the columns `names` that `doc` has, or else None for each token."""
    for name in names:
        values: Sequence[Any] | None = doc.column(name)
        if values:
            return values
    return [None] * len(doc)


def get_arguments_by_token(doc: Doc) -> dict[int, list[Argument]]:
    """Return the arguments of each predicate, by the index of its token."""
    return {predicate.token.index: predicate.arguments for predicate in doc.predicates}


def escape_control_characters(text: str) -> str:
    """Replace each control character in `text` with its Python escape sequence."""
    return CONTROL_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], text)


def drop_empty_columns(columns: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """Return the `columns` that have a value other than None."""
    return {name: values for name, values in columns.items() if values.count(None) < len(values)}


def iter_sentences(doc: Doc) -> Iterator[tuple[str, range]]:
    """Yield each sentence's text, on one line, and its token indices."""
    offsets = doc.token_offset_view
    for indices in doc.sentence_indices:
        text = doc.text[offsets[2 * indices.start] : offsets[2 * indices.stop - 1]]
        yield " ".join(text.splitlines()), indices


def parse_text_comment(comments: Sequence[str], words: Sequence[str]) -> str | None:
    """Return the value of a `# text = ...` comment if it equals `words` apart from white space, or else None."""
    for comment in comments:
        key, _, text = comment.lstrip("# ").partition("=")
        if key.strip() == "text" and "".join(text.split()) == "".join("".join(words).split()):
            return text.strip()
    return None


def format_comments(doc: Doc, text: str) -> list[str]:
    """Return the comment lines of a sentence: those in `doc.meta`, with a `# text` comment that matches `text`."""
    stored = doc.meta.get("comments") if doc.one_sentence else None
    comments = []
    if isinstance(stored, list):
        comments = ["#" + " ".join(str(line).lstrip("#").splitlines()) for line in stored]
    if has_comment(comments, "text") and parse_text_comment(comments, [text]):
        return comments
    return [*(line for line in comments if not has_comment([line], "text")), f"# text = {text}"]


def has_comment(comments: Sequence[str], key: str) -> bool:
    return any(line.lstrip("# ").partition("=")[0].strip() == key for line in comments)
