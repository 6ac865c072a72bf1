"""`load` and `Analyzer`: a model together with a user dictionary and user patterns."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from itertools import chain, groupby
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from kugiri.errors import KugiriError, ModelError
from kugiri.pipeline.loader import ComponentLoader
from kugiri.pipeline.pipeline import Pipeline
from kugiri.pipeline.segmenter.component import BoundaryModel, SegmenterComponent
from kugiri.pipeline.segmenter.model import SegmenterModel
from kugiri.pipeline.segmenter.segmenter import Segmenter, SegmentingBase
from kugiri.serialization.model_file import ModelFile
from kugiri.serialization.patched_model_file import PatchedModelFile
from kugiri.text.attributes import COMPONENT_BY_COLUMN, check_column_name
from kugiri.text.doc import Doc
from kugiri.text.lexicon import Entry, Lexicon, validate_word
from kugiri.util.concurrency import ForkSafeLock
from kugiri.util.files import STANDARD_STREAM, FilePath
from kugiri.util.validation import ensure_str

if TYPE_CHECKING:
    from kugiri.pipeline.segmenter.explain import Explanation
    from kugiri.pipeline.segmenter.search_mode import SubwordSpans

Item = TypeVar("Item")

BUNDLED_MODELS = {name: Path(__file__).with_name("models") / f"{name}.kugiri" for name in ("en", "ja", "zh")}
# The settings that `load` adds to a bundled model's file: the grammar of dates, times and amounts.
BUNDLED_FIELDS = {language: {"entities.config": {"grammar": language}} for language in ("ja", "zh")}
# Each contains only the arrays that differ from the bundled model of its language.
RECIPE_MODELS = {f"recipe-{name}": path.with_stem(f"recipe-{name}") for name, path in BUNDLED_MODELS.items()}
# The characters in one thread's task in `cut_many`.
SEGMENTATION_BATCH_LENGTH = 1 << 15
# The characters in one batch of `analyze_many`.
ANALYSIS_BATCH_LENGTH = 1 << 14
# The array that marks a model which was trained with an encoder.
ENCODER_KEY = "transformer.config"


def load(model: FilePath, *, patterns: bool | None = None, standard: str | None = None) -> "Analyzer":
    """Load a model. Each component is read when it is first used.

    Args:
        model: "zh", "ja" or "en"; one of those with the prefix "recipe-"; or the path of a model file.
        patterns: Whether numbers, URLs and e-mail addresses are kept whole. By default the model decides, and the
            bundled models keep them whole.
        standard: One of the segmentation standards that the model was trained on. By default, its first.

    Returns:
        A new analyzer, without user words.

    Raises:
        ModelError: The file is missing, is not a model or is damaged, or the model lacks `standard`.
        KugiriError: The model was trained with an encoder, and the `neural` extra is not installed.
    """
    if isinstance(model, str) and model in RECIPE_MODELS:
        base = ModelFile.open(BUNDLED_MODELS[model.removeprefix("recipe-")])
        file = base.with_arrays(ModelFile.open(RECIPE_MODELS[model]).get_arrays())
        return Analyzer(file, patterns, standard, bundled=model)
    if isinstance(model, str) and model in BUNDLED_MODELS:
        file = PatchedModelFile.open_with_fields(BUNDLED_MODELS[model], BUNDLED_FIELDS.get(model, {}))
        return Analyzer(file, patterns, standard, bundled=model)
    if not Path(model).exists():
        raise ModelError(f"there is no model at {model}; give {', '.join(BUNDLED_MODELS)} or the path of a model file")
    return Analyzer(ModelFile.open(model), patterns, standard)


class Analyzer(SegmentingBase):
    """Segments and analyzes text. Get one from `load` or `train`. Threads may share one, and it can be pickled."""

    def __init__(
        self,
        file: ModelFile,
        patterns: bool | None = None,
        standard: str | None = None,
        bundled: str | None = None,
    ) -> None:
        self.file = file
        self.segmenter_model = SegmenterModel(file, standard)
        self.bundled = bundled
        self.components = ComponentLoader(file)
        self.word_lists: list[FilePath] = []  # the files that it has read, which no output may overwrite
        self._lock = ForkSafeLock()
        if patterns is None:
            patterns = self.segmenter_model.built_in_patterns
        boundary_model = self._load_boundary_model() if ENCODER_KEY in file.keys else None
        self._segmenter_component = SegmenterComponent(self.segmenter_model, patterns, boundary_model=boundary_model)
        self._pending_words: dict[str, Entry] = {}  # added, but not yet in `_segmenter_component`
        self._pipeline: Pipeline | None = None  # None when it is stale
        self._subword_finder: tuple[Pipeline, Callable[[str], SubwordSpans]] | None = None

    def _load_boundary_model(self) -> BoundaryModel | None:
        from kugiri.util.optional_imports import require_extra

        require_extra("neural", f"{self.file.name} was trained with an encoder, and", "torch", "transformers")
        from kugiri.pipeline.transformer.segmenter import read_boundary_model

        standard = self.segmenter_model.standard
        return self.components.deserialize("encoder arrays", lambda file: read_boundary_model(file, standard))

    @property
    def language(self) -> str | None:
        """The model's language code, if one was given in training."""
        return self.file.language

    @property
    def layers(self) -> list[str]:
        """The names of the model's components."""
        return list(self.components.names)

    @property
    def standards(self) -> list[str]:
        """The names of the model's segmentation standards."""
        return list(self.segmenter_model.standards)

    @property
    def built_in_patterns(self) -> bool:
        """Whether numbers, URLs and e-mail addresses are kept whole."""
        return self._segmenter_component.built_in_patterns

    @property
    def vocabulary(self) -> frozenset[str]:
        """The words of the corpora that the model was trained on."""
        return frozenset(self.segmenter_model.load_vocabulary())

    @property
    def user_words(self) -> Mapping[str, Entry]:
        """A copy of the user dictionary, by word."""
        return dict(self.get_segmenter_component().user_words)

    def get_pipeline(self) -> Pipeline:
        """Return an immutable snapshot of the components, with the current user words and patterns."""
        with self._lock:
            if self._pending_words:
                self._segmenter_component = self._segmenter_component.with_additions(self._pending_words, ())
                self._pending_words = {}
            self._segmenter = self._segmenter_component.segmenter
            self._pipeline = self._pipeline or Pipeline(self._segmenter_component, self.components)
            return self._pipeline

    def get_segmenter_component(self) -> SegmenterComponent:
        """Return the segmenter of `get_pipeline()`."""
        component: SegmenterComponent = self.get_pipeline().segmenter_component
        return component

    def _refresh_segmenter(self) -> Segmenter:
        return self.get_segmenter_component().segmenter

    def cut_many(self, texts: Iterable[str], threads: int | None = None) -> list[list[str]]:
        """Segment many texts in parallel.

        Args:
            texts: The texts.
            threads: The number of threads. By default, one for each core.

        Returns:
            The words of each text, as `cut` returns them.

        Raises:
            TypeError: `texts` is one string, or contains something else than strings.
        """
        from kugiri.util.thread_pool import map_ordered, resolve_thread_count

        if isinstance(texts, str):
            raise TypeError("texts must be an iterable of strings, not a str; for one text, use cut")
        batches = list(split_into_batches(map(ensure_str, texts), len, SEGMENTATION_BATCH_LENGTH))
        thread_count = min(resolve_thread_count(threads), len(batches))
        return list(chain.from_iterable(map_ordered(self._refresh_segmenter().cut_batch, batches, thread_count)))

    def _get_subword_finder(self) -> Callable[[str], "SubwordSpans"]:
        pipeline = self._pipeline or self.get_pipeline()
        cached = self._subword_finder
        if cached is None or cached[0] is not pipeline:
            from kugiri.pipeline.segmenter.search_mode import create_subword_finder

            cached = pipeline, create_subword_finder(pipeline.segmenter_component, self.language)
            self._subword_finder = cached
        return cached[1]

    def cut_for_search(self, text: str) -> list[str]:
        """Segment a text for a search index.

        Args:
            text: The text.

        Returns:
            The words, each preceded by the known words that it contains.
        """
        find_subwords = self._get_subword_finder()
        terms: list[str] = []
        for word in self.cut(text):
            if len(word) > 2:
                terms += [word[start:end] for start, end in find_subwords(word)]
            terms.append(word)
        return terms

    def search_offsets(self, text: str) -> list[tuple[int, int]]:
        """Locate the terms that `cut_for_search` returns.

        Args:
            text: The text.

        Returns:
            The start and end offset of each term, in code points.
        """
        find_subwords = self._get_subword_finder()
        offsets = []
        for token in self(text):
            for start, end in find_subwords(token.text):
                offsets.append((token.start + start, token.start + end))
            offsets.append((token.start, token.end))
        return offsets

    def __call__(self, text: str | Doc) -> Doc:
        """Analyze a text.

        Args:
            text: A string, or a document whose annotation constrains the analysis.

        Returns:
            A new document. Each column is computed when it is first read.
        """
        pipeline = self._pipeline or self.get_pipeline()
        if type(text) is not str and isinstance(text, Doc):
            return text.with_predictor(pipeline)
        doc: Doc = Doc.create_lazy(ensure_str(text), pipeline)
        return doc

    def analyze_many(self, texts: Iterable[str | Doc], *, columns: Iterable[str] | None = None) -> Iterator[Doc]:
        """Analyze many texts, running each component once per batch. The results equal those of single calls.

        Args:
            texts: Strings, or documents whose annotation constrains the analysis.
            columns: The columns to compute in batches; by default, all. Any other is computed when it is read.

        Yields:
            One document for each text, in order.

        Raises:
            TypeError: `texts` is one string.
            KugiriError: `columns` contains an unknown name.
        """
        if isinstance(texts, str):
            raise TypeError("texts must be an iterable of strings, not a str; for one text, call the analyzer")
        column_names = list(COMPONENT_BY_COLUMN if columns is None else columns)
        for name in column_names:
            check_column_name(name)
        for docs in split_into_batches(map(self, texts), lambda doc: len(doc.text), ANALYSIS_BATCH_LENGTH):
            # The pipeline changes within a batch if a user word is added while `texts` is being read.
            for pipeline, group in groupby(docs, attrgetter("predictor")):
                group_docs = list(group)
                prefetch_boundaries(pipeline.segmenter_component, group_docs)
                pipeline.annotate_batch(group_docs, column_names)
            yield from docs

    def from_words(self, words: Iterable[str], *, text: str | None = None) -> Doc:
        """Analyze text that is already segmented.

        Args:
            words: The tokens.
            text: The tokens with the white space between them, if it is known.

        Returns:
            A document with exactly these tokens.

        Raises:
            KugiriError: A word is empty, or `text` does not match `words`.
        """
        from kugiri.formats.base import build_doc_from_words

        pipeline = self.get_pipeline()
        doc = Doc.from_words(words, text=text, predictor=pipeline)
        return doc if text is not None else build_doc_from_words(doc.words).with_predictor(pipeline)

    def explain(self, text: str) -> list["Explanation"]:
        """Explain the segmentation of a text.

        Args:
            text: The text.

        Returns:
            For each gap between characters, the decision, its reason, and the features behind it.
        """
        return list(self.get_segmenter_component().explain(ensure_str(text)))

    def add_word(
        self, word: str, *, pos: str | None = None, lemma: str | None = None, reading: str | None = None
    ) -> None:
        """Add a word to this analyzer's user dictionary, so that it is one token wherever it occurs.

        Args:
            word: The word.
            pos: Its UPOS. Any other part of speech becomes the token's `tag`.
            lemma: Its lemma.
            reading: Its reading.

        Raises:
            KugiriError: `word` is blank or too long.
        """
        self.add_words([Entry(word, None, pos, lemma, reading)])

    def add_words(self, words: Iterable[str | Entry]) -> None:
        """Add words to the user dictionary. If one is invalid, none is added.

        Args:
            words: Strings or entries, or a `Lexicon`.

        Raises:
            TypeError: `words` is one string.
            KugiriError: A word is blank or too long.
        """
        if isinstance(words, str):
            raise TypeError("words must be an iterable of words, not a str; for one word, use add_word")
        entries = {}
        for item in words.get_entries() if isinstance(words, Lexicon) else words:
            entry = (
                item._replace(word=validate_word(item.word)) if isinstance(item, Entry) else Entry(validate_word(item))
            )
            entries[entry.word] = entry
        with self._lock:
            self._segmenter = self._pipeline = None
            self._pending_words.update(entries)

    def load_words(self, path: FilePath, *, encoding: str | None = None) -> None:
        """Add the words of a file to the user dictionary.

        Args:
            path: A word list: one word per line, a jieba dictionary, or a MeCab CSV dictionary.
            encoding: Its encoding. By default it is detected.

        Raises:
            KugiriError: The file cannot be read, or a line is invalid.
        """
        from kugiri.formats.word_lists import read_words

        self.add_words(read_words(path, encoding=encoding, language=self.language))
        self.word_lists.append(path if path == STANDARD_STREAM else Path(path).absolute())

    def add_pattern(self, pattern: str | re.Pattern[str]) -> None:
        """Make each match of a regular expression one token, unless it contains white space or a user word.

        Args:
            pattern: The regular expression.

        Raises:
            KugiriError: `pattern` is not a valid regular expression.
        """
        try:
            compiled = re.compile(pattern)
        except (re.error, ValueError, RecursionError, OverflowError) as error:
            raise KugiriError(f"{pattern!r} is not a regular expression: {error}") from None
        compiled.match("")  # a bytes pattern raises TypeError here, and not in every later call to `cut`
        with self._lock:
            self._segmenter_component = self._segmenter_component.with_additions({}, [compiled])
            self._segmenter = self._pipeline = None

    def without_words(self, words: Container[str]) -> "Analyzer":
        """Copy this analyzer without some of its user words.

        Args:
            words: The user words to leave out.

        Returns:
            A new analyzer.
        """
        component = self.get_segmenter_component()
        kept_entries = {word: entry for word, entry in component.user_words.items() if word not in words}
        nlp = Analyzer(self.file, component.built_in_patterns, self.segmenter_model.standard, self.bundled)
        nlp._segmenter_component = nlp._segmenter_component.with_additions(kept_entries, component.patterns)
        nlp.word_lists = list(self.word_lists)
        return nlp

    def derive_base(self, patterns: bool | None = None) -> "Analyzer":
        """Prepare this model for fine-tuning, so that the result keeps its standard and its `patterns` setting.

        Args:
            patterns: Overrides `built_in_patterns`.

        Returns:
            An analyzer whose file has those two as its defaults. The file contains no user words or user patterns.

        Raises:
            ModelError: The model was trained with an encoder.
        """
        if ENCODER_KEY in self.file.keys:
            raise ModelError(
                f"{self.file.name} was trained with an encoder, so it cannot be fine-tuned or annotated with;"
                " train it again with the new data, or use a model that `kugiri distill` makes from it"
            )
        if patterns is None:
            patterns = self.built_in_patterns
        file = self.segmenter_model.to_file_with_defaults(patterns)
        return self if file is self.file and patterns == self.built_in_patterns else Analyzer(file)

    def save(self, path: FilePath) -> None:
        """Write the model, with the current standard and `built_in_patterns` as its defaults.

        User words and user patterns are not saved.

        Args:
            path: The model file to write.

        Raises:
            KugiriError: `path` cannot be written, or would overwrite a word list or another kind of file.
        """
        self.segmenter_model.to_file_with_defaults(self.built_in_patterns).save(path, self.word_lists)

    def __reduce__(self) -> tuple[Any, ...]:
        # A path may not exist where the pickle is loaded, so only a bundled model is pickled by name.
        component = self.get_segmenter_component()
        model = self.bundled or bytes(self.file.data)
        words = list(component.user_words.values())
        arguments = model, component.built_in_patterns, self.segmenter_model.standard, words, component.patterns
        return restore, arguments, {"word_lists": list(self.word_lists)}

    def __repr__(self) -> str:
        return f"<kugiri.Analyzer {self.bundled or self.file.name}>"


def prefetch_boundaries(component: SegmenterComponent, docs: list[Doc]) -> None:
    """Run a boundary model on `docs` together. It caches its states, and each document is then segmented from those."""
    if component.boundary_model:
        # A long document is a batch by itself, and would evict the others from the cache.
        docs = [doc for doc in docs if len(doc.text) <= ANALYSIS_BATCH_LENGTH]
        texts = [doc.text for doc in docs]
        component.boundary_model.decide_gaps(component.segmenter, texts, [doc.gap_constraints for doc in docs])


def restore(
    model: str | bytes, built_in_patterns: bool, standard: str, words: list[Entry], patterns: Iterable[re.Pattern[str]]
) -> Analyzer:
    """Rebuild a pickled analyzer. Pickles refer to this function by its module and its name."""
    if isinstance(model, str):
        nlp = load(model, patterns=built_in_patterns, standard=standard)
    else:
        nlp = Analyzer(ModelFile(model, "the pickled model"), built_in_patterns, standard)
    nlp.add_words(words)
    for pattern in patterns:
        nlp.add_pattern(pattern)
    return nlp


def split_into_batches(
    items: Iterable[Item], get_length: Callable[[Item], int], batch_length: int
) -> Iterator[list[Item]]:
    """Yield lists of `items` whose lengths add up to about `batch_length`. No items give one empty list."""
    batch: list[Item] = []
    total_length = 0
    for item in items:
        if total_length >= batch_length:
            yield batch
            batch = []
            total_length = 0
        batch.append(item)
        total_length += get_length(item) + 1
    yield batch
