"""The registry of corpus formats, and `read_corpus` and `write_corpus`. A new format is an entry in `FORMATS`."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from kugiri.errors import KugiriError
from kugiri.formats import analysis_html, conllu, iob, jsonl, knp, kytea, mecab, segmented_text, terminal
from kugiri.formats.base import LineReader
from kugiri.formats.format_detection import SAMPLE_LINE_COUNT, check_not_other_format, check_not_structured_data
from kugiri.text.doc import Doc
from kugiri.util import files, outputs
from kugiri.util.files import FilePath

FORMATS = {
    "words": segmented_text.WORDS,
    "slash": segmented_text.SLASH,
    "underscore": segmented_text.UNDERSCORE,
    "kytea": kytea.FULL,
    "kytea-partial": kytea.PARTIAL,
    "conllu": conllu.CONLLU,
    "iob": iob.IOB,
    "jsonl": jsonl.JSONL,
    "knp": knp.KNP,
    "mecab": mecab.MECAB,
    "wakati": mecab.WAKATI,
    "yomi": mecab.YOMI,
    "chasen": mecab.CHASEN,
    "sentences": segmented_text.SENTENCES,
    "table": terminal.TABLE,
    "html": analysis_html.HTML,
}
EXTENSIONS = {
    ".conllu": "conllu",
    ".conll": "conllu",
    ".conllx": "conllu",
    ".iob": "iob",
    ".iob2": "iob",
    ".bio": "iob",
    ".bmes": "iob",
    ".bioes": "iob",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".knp": "knp",
    ".html": "html",
    ".htm": "html",
    ".mecab": "mecab",
    ".kytea": "kytea",
    ".part": "kytea-partial",
}
# Extensions that select a format only for output. As an input's, they also occur on plain text or another format.
OUTPUT_EXTENSIONS = {".json": "jsonl", ".wakati": "wakati", ".yomi": "yomi", ".chasen": "chasen"}
# The formats that an extension also admits, if they are named.
COMPATIBLE_FORMATS = {".conll": ("iob",), ".kytea": ("kytea-partial",), ".mecab": ("wakati", "yomi", "chasen")}
# The formats that a .tsv output admits, if they are named.
TAB_SEPARATED_FORMATS = ("conllu", "iob", "chasen")


def resolve_format(path: FilePath, name: str | None, default: str = "words") -> str:
    """Return the format `name` if it is given, else the one for the extension of `path`, else `default`."""
    if name is not None and name.lower() not in FORMATS:
        raise KugiriError(f"there is no format called {name!r}; the formats are {', '.join(FORMATS)}")
    return name.lower() if name else EXTENSIONS.get(files.get_extension(path), default)


def resolve_writable_format(path: FilePath, name: str | None, default: str = "words") -> str:
    """As `resolve_format`, for an output. Raise if the extension of `path` implies a different format."""
    extension = files.get_extension(path)
    implied_format = EXTENSIONS.get(extension) or OUTPUT_EXTENSIONS.get(extension)
    format_name = resolve_format(path, name, implied_format or default)
    if FORMATS[format_name].write is None:
        raise KugiriError(f"{format_name} is a format for input only; conllu and jsonl hold what is read from it")
    if extension == ".tsv" and name and format_name in TAB_SEPARATED_FORMATS:
        return format_name
    if implied_format is None and extension[1:] in files.KNOWN_FORMATS:
        raise KugiriError(
            f"cannot write {files.get_display_name(path)}: {extension} is not a corpus format; "
            "use .conllu, .jsonl, .iob, .kytea, .part or .html, or .txt with any --format"
        )
    if implied_format not in (None, format_name) and format_name not in COMPATIBLE_FORMATS.get(extension, ()):
        raise KugiriError(
            f"cannot write {files.get_display_name(path)} as {format_name}: "
            f"{extension} implies {implied_format}; use another extension"
        )
    return format_name


def read_docs(path: FilePath, format: str | None, encoding: str | None, language: str | None) -> Iterator[Doc]:
    format_name = resolve_format(path, format)
    name = files.get_display_name(path)
    read = FORMATS[format_name].read
    if read is None:
        raise KugiriError(f"{name} cannot be read as {format_name}, which is a format for output only")
    remaining_lines = files.read_lines(path, encoding, language)
    head = list(islice(remaining_lines, SAMPLE_LINE_COUNT))
    if format is None and format_name == "words":
        check_not_other_format(head, name)
        check_not_structured_data(path, head)
    elif format is None:
        check_not_other_format(head, name, COMPATIBLE_FORMATS.get(files.get_extension(path), ()))
    lines = LineReader(chain(head, remaining_lines))
    with lines.locate_errors(name):
        for doc in read(lines):
            doc.line_numbers = doc.line_numbers or [lines.line_number]
            yield doc


class CorpusReader(Iterator[Doc]):
    """The documents of the file at `path`, which `write_corpus` therefore treats as an input."""

    def __init__(self, path: FilePath, docs: Iterator[Doc]) -> None:
        self.path = path
        self._docs = docs

    def __next__(self) -> Doc:
        return next(self._docs)


def read_corpus(
    path: FilePath, format: str | None = None, *, encoding: str | None = None, language: str | None = None
) -> Iterator[Doc]:
    """Read a corpus file as a stream of documents.

    Args:
        path: The file, which may be compressed with gzip, bzip2 or xz; or "-" for standard input.
        format: The format's name, such as "conllu". By default it follows from the extension, or else is "words".
        encoding: The file's encoding. By default it is detected.
        language: "zh", "ja" or "en", to restrict detection to Unicode and the legacy encodings of that language.

    Returns:
        An iterator over the documents. The file is read, and errors are raised, during iteration.

    Raises:
        FormatError: The file is malformed. The message names the line.
        KugiriError: The file cannot be read, or `format` is not an input format.
    """
    return CorpusReader(path, read_docs(path, format, encoding, language))


def write_corpus(
    docs: Doc | Iterable[Doc], path: FilePath, format: str | None = None, *, inputs: Iterable[FilePath | None] = ()
) -> None:
    """Write documents to a corpus file, atomically and in UTF-8.

    Args:
        docs: The documents. If they come straight from `read_corpus`, that file is one of the `inputs`.
        path: The output, or "-" for standard output. A model or a project there is never replaced.
        format: The format's name. By default it follows from the extension of `path`, or else is "words".
        inputs: Files that `path` must not replace, with "-" for standard input.

    Raises:
        FormatError: The format cannot represent a document.
        KugiriError: `path` cannot be written, would replace an input, or has the extension of another format.
    """
    sources: list[object] = [inputs if isinstance(inputs, str | os.PathLike) else list(inputs)]
    if isinstance(docs, CorpusReader):
        sources.append(docs.path)
    outputs.check_output(path, inputs=sources)
    write = FORMATS[resolve_writable_format(path, format)].write
    assert write
    outputs.write_lines(path, write([docs] if isinstance(docs, Doc) else docs), inputs=sources)
