"""The corpora and word lists that training and scoring accept, and their reader."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from kugiri.errors import KugiriError
from kugiri.formats.registry import read_corpus
from kugiri.formats.word_lists import read_words
from kugiri.text.doc import Doc
from kugiri.text.lexicon import Entry, Lexicon
from kugiri.util.files import FilePath, get_display_name

# In a corpus with fewer tokens, every word may have one character by chance.
MIN_CHARACTER_LEVEL_TOKENS = 10


@dataclass(frozen=True)
class Corpus:
    """A training corpus with its options.

    Attributes:
        source: A corpus file, or documents.
        standard: The name of its segmentation standard. By default, that of the base model, or "main".
        weight: How many times each of its sentences counts: above 0 and at most 100.
        format: The file's format. By default, the `input_format` of the call, or the detected one.
        gold: If false, its words are not added to the model's lexicon and vocabulary.
    """

    source: FilePath | Iterable[Doc]
    standard: str | None = None
    weight: float = 1.0
    format: str | None = None
    gold: bool = True


Corpora = FilePath | Corpus | Doc | Iterable[FilePath | Corpus | Doc]
WordList = FilePath | Iterable[str | Entry]


def normalize_corpora(corpora: Corpora) -> list[Corpus]:
    """Return one `Corpus` for all the separate documents, if there are any, and then one for each other item."""
    items = [corpora] if isinstance(corpora, str | os.PathLike | Corpus | Doc) else list(corpora)
    docs = [item for item in items if isinstance(item, Doc)]
    others = [item if isinstance(item, Corpus) else Corpus(item) for item in items if not isinstance(item, Doc)]
    return [Corpus(docs), *others] if docs else others


def is_character_level(docs: Sequence[Doc]) -> bool:
    """Return whether a corpus annotates only entities, on single characters, and so has no segmentation."""
    for doc in docs:
        if list(doc.annotations) != ["entity"] or len(doc) != len("".join(doc.words)):
            return False
    return sum(map(len, docs)) >= MIN_CHARACTER_LEVEL_TOKENS


@dataclass(frozen=True)
class CorpusReader:
    """Reads corpora and word lists with one set of options."""

    input_format: str | None
    encoding: str | None
    language: str | None

    def read_docs(self, corpus: Corpus) -> Iterator[Doc]:
        """Yield the documents that are not blank. Raises KugiriError if there are none."""
        if isinstance(corpus.source, str | os.PathLike):
            name = get_display_name(corpus.source)
            input_format = corpus.format or self.input_format
            docs: Iterable[Doc] = read_corpus(
                corpus.source, input_format, encoding=self.encoding, language=self.language
            )
        else:
            name = "a corpus"
            docs = corpus.source
        is_empty = True
        for doc in docs:
            if not isinstance(doc, Doc):
                raise TypeError(f"a corpus holds Doc objects, not {type(doc).__name__}; see Doc.from_words")
            if doc.text.strip():
                is_empty = False
                yield doc
        if is_empty:
            raise KugiriError(f"{name} holds no sentences")

    def read_corpora(self, corpora: Corpora) -> Iterator[Doc]:
        for corpus in normalize_corpora(corpora):
            yield from self.read_docs(corpus)

    def read_lexicon(self, words: WordList) -> Lexicon:
        if isinstance(words, str | os.PathLike):
            return read_words(words, encoding=self.encoding, language=self.language)
        return words if isinstance(words, Lexicon) else Lexicon(words)
