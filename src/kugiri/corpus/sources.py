"""Reading the files and documents that a corpus is given as, annotated or raw."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kugiri.analyzer import Analyzer, load
from kugiri.errors import UnsegmentedTextError
from kugiri.formats.registry import read_corpus, resolve_format
from kugiri.text.doc import Doc
from kugiri.text.language_detection import detect_language
from kugiri.util import files
from kugiri.util.files import FilePath

# One file, or any number of files and documents.
CorpusInput = FilePath | Iterable[FilePath | Doc]
Source = FilePath | list[Doc]
# Chinese or Japanese whose space-separated strings are longer than this on average (in characters) is unsegmented.
MAX_MEAN_WORD_LENGTH = 3.5


class ReadOptions(NamedTuple):
    """How a corpus is read.

    Attributes:
        model: If set, the corpus is raw text for this model to analyze.
        tag_column: "pos" or "tag". By default "pos" if the corpus has it.
    """

    model: Analyzer | FilePath | None = None
    tag_column: str | None = None
    input_format: str | None = None
    encoding: str | None = None

    def load_analyzer(self) -> Analyzer | None:
        if self.model is None or isinstance(self.model, Analyzer):
            return self.model
        return load(self.model)


def list_sources(corpus: CorpusInput) -> list[tuple[str, Source]]:
    """Each file with its display name, and then all in-memory documents as one source."""
    items = [corpus] if isinstance(corpus, str | os.PathLike | Doc) else list(corpus)
    docs = [item for item in items if isinstance(item, Doc)]
    sources: list[tuple[str, Source]] = [
        (files.get_display_name(item), item) for item in items if not isinstance(item, Doc)
    ]
    if docs or not sources:
        sources.append(("the list of documents", docs))
    return sources


def is_unsegmented(words: Sequence[str]) -> bool:
    """Whether `words` are Chinese or Japanese, and too long to be the result of segmentation."""
    non_ascii = [word for word in words if not word.isascii()]
    return bool(detect_language(non_ascii)) and len("".join(non_ascii)) > MAX_MEAN_WORD_LENGTH * len(non_ascii)


def analyze_lines(numbered_lines: Iterable[tuple[int, str]], nlp: Analyzer) -> Iterator[Doc]:
    for line_number, line in numbered_lines:
        doc = nlp(line)
        doc.line_numbers = [line_number]
        yield doc


def read_docs(source: Source, options: ReadOptions) -> Iterator[Doc]:
    """The documents of `source`. With `options.model`, any annotation is replaced by the model's analysis."""
    nlp = options.load_analyzer()
    if isinstance(source, list):
        yield from analyze_lines(enumerate((doc.text for doc in source), 1), nlp) if nlp else source
    elif nlp and resolve_format(source, options.input_format) == "words":
        yield from analyze_lines(enumerate(files.read_lines(source, options.encoding, nlp.language), 1), nlp)
    else:
        language = nlp.language if nlp else None
        docs = read_corpus(source, options.input_format, encoding=options.encoding, language=language)
        try:
            yield from analyze_lines(((doc.line_numbers[0], doc.text) for doc in docs), nlp) if nlp else docs
        except UnsegmentedTextError as error:
            raise UnsegmentedTextError(f"{error}; for raw text, see -m") from None
