"""A spaCy tokenizer that sets every attribute. spaCy knows it as "kugiri.Tokenizer.v1", by an entry point."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, cast

from kugiri import analyzer
from kugiri.analyzer import Analyzer
from kugiri.errors import ModelError
from kugiri.integrations.noun_chunks import find_noun_chunks
from kugiri.text.lexicon import Entry
from kugiri.util import outputs
from kugiri.util.concurrency import cached_property
from kugiri.util.files import FilePath
from kugiri.util.optional_imports import require_extra
from kugiri.util.outputs import FileKind

require_extra("spacy", "the spaCy tokenizer", "spacy")

import spacy  # noqa: E402
import srsly  # noqa: E402
from spacy.language import Language  # noqa: E402
from spacy.tokens import Doc  # noqa: E402
from spacy.vocab import Vocab  # noqa: E402

from kugiri.integrations.spacy_conversion import convert_doc  # noqa: E402

REGISTERED_NAME = "kugiri.Tokenizer.v1"
# How `Tokenizer.to_bytes` begins, in MessagePack: a short array, then a bundled model's name or a model file's bytes.
STATE_SIGNATURE = re.compile(rb"[\x90-\x9f](\xa2[a-z]{2}|\xa9recipe-[a-z]{2}|(\xc5..|\xc6....)....\0{4}\{)", re.DOTALL)


def is_saved_tokenizer(path: FilePath) -> bool:
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as stream:
        return bool(STATE_SIGNATURE.match(stream.read(16)))


class Tokenizer:
    """A spaCy tokenizer. `analyzer` is loaded on first use, since a saved pipeline brings its own."""

    def __init__(self, vocab: Vocab, model: str, every_layer: bool = True) -> None:
        self.vocab = vocab
        self.model = model
        self.every_layer = every_layer
        if every_layer:
            vocab.get_noun_chunks = find_noun_chunks  # type: ignore[assignment]

    @cached_property
    def analyzer(self) -> Analyzer:
        return analyzer.load(self.model)

    def __call__(self, text: str) -> Doc:
        return convert_doc(self.analyzer(text), self.vocab, self.every_layer)

    def pipe(self, texts: Iterable[str], batch_size: int = 1000) -> Iterator[Doc]:
        """A `Doc` for each text. `batch_size` is accepted as by spaCy's tokenizer; batches are sized in characters."""
        docs = self.analyzer.analyze_many(texts, columns=None if self.every_layer else ())
        return (convert_doc(doc, self.vocab, self.every_layer) for doc in docs)

    def to_bytes(self, **_: Any) -> bytes:
        """The model, its user words and its patterns, without pickle."""
        *state, patterns = self.analyzer.__reduce__()[1]
        return bytes(srsly.msgpack_dumps([*state, [(pattern.pattern, pattern.flags) for pattern in patterns]]))

    def from_bytes(self, data: bytes, **_: Any) -> "Tokenizer":
        try:
            model, built_in_patterns, standard, words, patterns = srsly.msgpack_loads(data)
            entries = [Entry(*fields) for fields in words]
            compiled = [re.compile(pattern, flags) for pattern, flags in patterns]
        except (ValueError, TypeError, re.error):
            raise ModelError(f"the saved tokenizer is damaged, or was not saved by {REGISTERED_NAME}") from None
        self.analyzer = analyzer.restore(model, built_in_patterns, standard, entries, compiled)
        return self

    def to_disk(self, path: FilePath, **_: Any) -> None:
        """Write `to_bytes` atomically. A model, a project or a text file at `path` is not replaced."""
        # An earlier save passes for text if it names a bundled model, and for binary if it holds one.
        kind = outputs.read_kind(path) if is_saved_tokenizer(path) else FileKind.OTHER
        with outputs.open_atomic_writer(path, kind, compress=False) as stream:
            stream.write(self.to_bytes())

    def from_disk(self, path: FilePath, **_: Any) -> "Tokenizer":
        return self.from_bytes(Path(path).read_bytes())


def create_tokenizer(model: str, every_layer: bool = True) -> Callable[[Language], Tokenizer]:
    """The factory that spaCy's registry calls with the settings of a pipeline's config."""
    return lambda nlp: Tokenizer(nlp.vocab, model, every_layer)


def load(model: Analyzer | FilePath, *, every_layer: bool = True) -> Language:
    """Create a blank spaCy pipeline of the model's language, with Kugiri as its tokenizer.

    Args:
        model: An analyzer, or its name or path.
        every_layer: Whether tags, lemmas, readings, entities, trees and predicates are set, or only the words.

    Returns:
        The pipeline.
    """
    kugiri_analyzer = model if isinstance(model, Analyzer) else analyzer.load(model)
    model_name = kugiri_analyzer.bundled or kugiri_analyzer.file.name
    config = {"@tokenizers": REGISTERED_NAME, "model": model_name, "every_layer": every_layer}
    language = kugiri_analyzer.language if kugiri_analyzer.language in ("ja", "zh", "en") else "xx"
    nlp = spacy.blank(language, config={"nlp": {"tokenizer": config}})
    cast(Tokenizer, nlp.tokenizer).analyzer = kugiri_analyzer
    return nlp
