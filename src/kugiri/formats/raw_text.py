"""Reading a file as unannotated text."""

from collections.abc import Iterable, Iterator

from kugiri.errors import KugiriError
from kugiri.formats.registry import EXTENSIONS, read_corpus
from kugiri.formats.tabular import is_table
from kugiri.util import files
from kugiri.util.files import FilePath


def read_raw_lines(path: FilePath, encoding: str | None, language: str | None) -> Iterator[str]:
    """Yield the non-blank lines of a text file, or the texts of a corpus file. A table or no text is an error."""
    name = files.get_display_name(path)
    lines: Iterable[str]
    if files.get_extension(path) in EXTENSIONS:
        lines = (doc.text for doc in read_corpus(path, encoding=encoding, language=language))
    elif is_table(path, encoding, language):
        raise KugiriError(f"{name} is a table; save its column of text as a text file, and give that")
    else:
        lines = files.read_lines(path, encoding, language)
    is_empty = True
    for line in filter(str.strip, lines):
        is_empty = False
        yield line
    if is_empty:
        raise KugiriError(f"{name} holds no text")
