"""`LanguageModel`: sentence scores, perplexity and next-word prediction."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kugiri.analyzer import Analyzer
from kugiri.errors import KugiriError, ModelError
from kugiri.lm import arpa
from kugiri.lm.builder.binarizer import NgramEntries, build_backoff_model, read_ngram_entries
from kugiri.lm.builder.corpus_reader import Sentence, TextSource, TokenReader, create_reader
from kugiri.lm.builder.memory_budget import UNLIMITED_MEMORY, MemoryBudget
from kugiri.lm.builder.ngram_counts import IdArray
from kugiri.lm.constants import BACK_OFF, BEGIN, DEFAULT_UNIT, END, NO_TOKEN, SPECIAL_TOKENS, UNITS, UNKNOWN
from kugiri.lm.loader import ROOT_PREFIX, load_table, resolve_analyzer
from kugiri.lm.scorer import SentenceScorer, escape_whitespace
from kugiri.lm.validation import MIN_INVALID_SHARE, MIN_PHRASE_LENGTH, check_token_type, check_unit, is_unsegmented
from kugiri.serialization.model_file import DESERIALIZATION_ERRORS, ModelFile, check_model_output
from kugiri.text.doc import Doc
from kugiri.util import files, outputs
from kugiri.util.files import FilePath
from kugiri.util.outputs import FileKind

# Perplexity is capped at 10 to this power, so that it is a finite float.
MAX_LOG10_PERPLEXITY = 300


class WordScore(NamedTuple):
    """The score of one word in its context.

    Attributes:
        word: The word as it was given.
        log10: Its log10 probability.
        length: The length of the longest n-gram of the model that ends in the word.
        unknown: Whether the word is out of vocabulary.
    """

    word: str
    log10: float
    length: int
    unknown: bool


@dataclass
class Perplexity:
    """The totals of a text under a language model.

    Attributes:
        sentences: The number of sentences. The end of each is also predicted.
        words: The number of words, not counting sentence ends.
        unknown_words: The number of out-of-vocabulary words.
        log10: The total log10 probability.
        unknown_log10: The part of `log10` that the unknown words contribute.
    """

    sentences: int = 0
    words: int = 0
    unknown_words: int = 0
    log10: float = 0.0
    unknown_log10: float = 0.0

    @property
    def perplexity(self) -> float:
        """The perplexity per word, counting each sentence end as a word."""
        return math.pow(10, min(-self.log10 / (self.words + self.sentences), MAX_LOG10_PERPLEXITY))

    @property
    def known_perplexity(self) -> float:
        """The perplexity without the scores of unknown words."""
        known_count = self.words + self.sentences - self.unknown_words
        return math.pow(10, min((self.unknown_log10 - self.log10) / known_count, MAX_LOG10_PERPLEXITY))

    @property
    def bits_per_sentence(self) -> float:
        """The mean negative log2 probability of a sentence."""
        return -self.log10 * math.log2(10) / self.sentences

    def as_dict(self) -> dict[str, float]:
        """Return the values that `kugiri lm eval --json` prints."""
        return {
            "sentences": self.sentences,
            "words": self.words,
            "unknown_words": self.unknown_words,
            "log10": self.log10,
            "perplexity": self.perplexity,
            "known_perplexity": self.known_perplexity,
            "bits_per_sentence": self.bits_per_sentence,
        }


def check_arpa_support(kind: str) -> None:
    if kind != BACK_OFF:
        raise KugiriError(f"ARPA cannot represent a {kind} model; use a file name that does not end in .arpa")


def check_lm_output(output: FilePath | None, kind: str, inputs: Iterable[object] = ()) -> None:
    """Raise if a model of this `kind` cannot be written to `output`, or if that would replace one of `inputs`."""
    if output is None:
        return
    if files.get_extension(output) == ".arpa":
        check_arpa_support(kind)
        outputs.check_output(output, FileKind.LANGUAGE_MODEL, inputs)
    elif Path(output).suffix.lower() in files.COMPRESSORS:
        raise KugiriError(f"cannot write {output}: only ARPA is compressed, as in .arpa.gz; a model file ends in .lm")
    else:
        check_model_output(output, FileKind.LANGUAGE_MODEL, inputs)


@contextmanager
def report_corruption(file: ModelFile) -> Iterator[None]:
    """Convert an error from reading the tables of `file` to a `ModelError`."""
    try:
        yield
    except KugiriError:
        raise
    except DESERIALIZATION_ERRORS as error:
        raise file.make_corruption_error(f"its n-gram tables are invalid ({error})") from None


class LanguageModel(SentenceScorer):
    """An immutable language model, from `load`, `train` or `mix`. It is thread-safe and can be pickled.

    Attributes:
        kind: "back-off", "multi-class", "composite" or "mixture".
        order: The maximum n-gram length.
        unit: The token type: "word", "character", "id" or "reading".
        counts: The number of n-grams of each order.
        parameters: The total number of n-grams, including class bigrams.
    """

    path: Path | None = None  # The file that `load` read.

    def __init__(self, file: ModelFile) -> None:
        if "lm.config" not in file.keys:
            raise ModelError(f"{file.name} is a text analysis model, not a language model")
        self.file = file
        config = file.get_json("lm.config")
        with report_corruption(file):
            self.kind: str = config["kind"]
            self.unit: str = config["unit"]
            if self.unit not in UNITS:
                raise ValueError(f"unit is {self.unit!r:.40}")
            super().__init__(*load_table(file, ROOT_PREFIX, self.unit == "character"))
            self.counts = [int(count) for count in config["counts"]]
            self.parameters = int(config.get("parameters", sum(self.counts)))

    @property
    def words(self) -> list[str]:
        """The vocabulary in id order, starting with `<unk>`, `<s>` and `</s>`."""
        return list(self.vocabulary.words)

    def __contains__(self, word: str) -> bool:
        """Return whether `word` is in the vocabulary."""
        return bool(self.vocabulary.get_id(escape_whitespace(word)) != UNKNOWN)

    def score_id_array(self, ids: IdArray) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
        """Return each id's log10 probability given the preceding ids, and the length of its matched n-gram."""
        scores = np.empty(ids.shape, np.float32)
        lengths = np.empty(ids.shape, np.uint8)
        self.score_ids(np.ascontiguousarray(ids, np.uint32).ravel().data, scores.ravel().data, lengths.ravel().data)
        return scores, lengths

    def score_ngrams(self, ngrams: IdArray) -> NDArray[np.float32]:
        """Return the log10 probability of the last id of each row of `ngrams`, given the rest of that row."""
        scores, _ = self.score_id_array(np.pad(ngrams, ((0, 0), (1, 0)), constant_values=NO_TOKEN))
        return scores[:, -1]

    def is_raw_text(self, line: str) -> bool:
        """Return whether `line` appears not to be segmented into this model's words."""
        if is_unsegmented(line, self.__contains__):
            return True
        # A token that is too short to judge by its length is raw text if it spells an n-gram of the model.
        line = line.strip()
        if not 2 < len(line) < MIN_PHRASE_LENGTH or line.isascii() or " " in line or line in self:
            return False
        words = self._segment_by_longest_match(line)
        if self.kind != BACK_OFF or len(words) < 3:
            return False
        return all(score.length > 1 for score in self.word_scores(words, bos=False, eos=False)[1:])

    def _segment_by_longest_match(self, text: str) -> list[str]:
        """Split `text` greedily into known words. Returns an empty list if that fails."""
        words = []
        while text:
            length = next((length for length in range(len(text), 0, -1) if text[:length] in self), 0)
            if not length:
                return []
            words.append(text[:length])
            text = text[length:]
        return words

    def check_sentences(self, suspects: list[str], sentence_count: int) -> None:
        """Raise if `suspects` are most of `sentence_count` sentences, and do not have this model's token type."""
        if len(suspects) >= MIN_INVALID_SHARE * sentence_count:
            check_token_type(suspects, "the text", self.unit, self.is_raw_text)

    def format_sentence(self, sentence: Sentence, model: Analyzer | FilePath | None) -> str:
        """Return the tokens of `sentence` in this model's token type, separated by whitespace."""
        reader = TokenReader(self.unit)
        if model is not None and isinstance(sentence, str):
            sentence = resolve_analyzer(model)(sentence)
        return reader.format_doc(sentence) if isinstance(sentence, Doc) else reader.format_sentence(sentence)

    def _format_and_validate(self, sentence: Sentence, model: Analyzer | FilePath | None) -> str:
        """`format_sentence`, with the same check for unsegmented text as in `score`."""
        text = self.format_sentence(sentence, model)
        if model is None and isinstance(sentence, str):
            self.score(text)
        return text

    def _encode_text(self, text: str, bos: bool, eos: bool) -> IdArray:
        ids = np.frombuffer(self.encode_sentence(text), np.uint32)
        return ids[0 if bos else 1 : None if eos else -1]

    def word_scores(
        self, sentence: Sentence, bos: bool = True, eos: bool = True, *, model: Analyzer | FilePath | None = None
    ) -> list[WordScore]:
        """Score each word of a sentence. The scores sum to `score(sentence)`.

        Args:
            sentence: A string of tokens separated by whitespace, a list of tokens, a `Doc` or a `Span`.
            bos: Whether the first token is conditioned on `<s>`.
            eos: Whether `</s>` is scored too.
            model: An analyzer, or its name or path, that segments `sentence` if that is a string.

        Returns:
            One score for each word, followed by one for `</s>` if `eos` is true.

        Raises:
            KugiriError: `sentence` looks unsegmented and `model` is None, or it has `<s>` or `</s>` in the middle.
        """
        text = self._format_and_validate(sentence, model)
        ids = self._encode_text(text, bos, eos)
        scores, lengths = self.score_id_array(ids)
        tokens = list("".join(text.split())) if self.unit == "character" else text.split()
        words = [token for token in tokens if token not in (SPECIAL_TOKENS[BEGIN], SPECIAL_TOKENS[END])]
        words.append(SPECIAL_TOKENS[END])
        start = 1 if bos else 0
        is_unknown = ids[start:] == UNKNOWN
        rows = zip(words, scores[start:].tolist(), lengths[start:].tolist(), is_unknown.tolist(), strict=False)
        return [WordScore(*row) for row in rows]

    def next_words(
        self,
        context: Sentence = "",
        top: int | None = 10,
        bos: bool = True,
        *,
        model: Analyzer | FilePath | None = None,
    ) -> list[tuple[str, float]]:
        """Predict the next word.

        Args:
            context: The preceding words, in any form that `score` accepts.
            top: The number of words to return, or None for the whole vocabulary.
            bos: Whether `context` begins a sentence.
            model: An analyzer, or its name or path, that segments `context` if that is a string.

        Returns:
            Pairs of a word and its probability, most likely first. They may include `</s>` and `<unk>`.

        Raises:
            KugiriError: `top` is negative, or `context` looks unsegmented and `model` is None.
        """
        if top is not None and top < 0:
            raise KugiriError(f"top cannot be negative, but it is {top}")
        context_ids = self._encode_text(self._format_and_validate(context, model), bos, eos=False)
        context_ids = context_ids[max(len(context_ids) - self.order + 1, 0) :]
        words = self.vocabulary.words
        candidate_ids = np.delete(np.arange(len(words), dtype=np.uint32), BEGIN)
        scores = self.score_ngrams(np.column_stack([np.tile(context_ids, (len(candidate_ids), 1)), candidate_ids]))
        ranking = np.argsort(-scores, kind="stable")[:top]
        return [(words[candidate_ids[index]], 10 ** float(scores[index])) for index in ranking]

    def evaluate(
        self,
        text: TextSource,
        *,
        model: Analyzer | FilePath | None = None,
        input_format: str | None = None,
        encoding: str | None = None,
        column: str | None = None,
    ) -> Perplexity:
        """Compute the perplexity of a text, which is read as `train` reads it.

        Args:
            text: A path, or an iterable of sentences and `Path` objects.
            model: An analyzer, or its name or path, that segments raw text.
            input_format: The format of the files. By default it is inferred from their extensions.
            encoding: The encoding of the files. By default it is detected.
            column: The text column, if the files are tables.

        Returns:
            The perplexity and the totals that it is computed from.

        Raises:
            KugiriError: `text` is empty or unreadable, or looks unsegmented and `model` is None.
        """
        totals = Perplexity()
        reader = create_reader(self.unit, model, input_format, encoding, column, self.is_raw_text)
        for ids in reader.read_ids(text, self.vocabulary, add_unknown=False):
            scores, _ = self.score_id_array(ids)
            is_unknown = ids == UNKNOWN
            sentence_count = int(np.count_nonzero(ids == BEGIN))
            totals.sentences += sentence_count
            totals.words += len(ids) - 2 * sentence_count
            totals.unknown_words += int(np.count_nonzero(is_unknown))
            totals.log10 += float(scores.sum(dtype=np.float64))
            totals.unknown_log10 += float(scores[is_unknown].sum(dtype=np.float64))
        return totals

    def iter_ngram_entries(self) -> Iterator[NgramEntries]:
        """Yield the n-grams of each order of a back-off model."""
        check_arpa_support(self.kind)
        with report_corruption(self.file):
            for entries in read_ngram_entries(self.file, self.order):
                max_id = entries.words.max(initial=0)
                if max_id >= len(self.vocabulary):
                    raise ValueError(f"the word id {max_id} exceeds the vocabulary size {len(self.vocabulary)}")
                yield entries

    def save(self, path: FilePath) -> None:
        """Write the model to a file.

        Args:
            path: An ARPA file if it ends in `.arpa`, optionally compressed. Otherwise a binary model file.

        Raises:
            KugiriError: `path` has an unsuitable extension or holds another kind of file, or it is an ARPA file and
                this is not a back-off model.
        """
        check_lm_output(path, self.kind)
        if files.get_extension(path) == ".arpa":
            lines = arpa.format_arpa(self.vocabulary.words, list(self.iter_ngram_entries()), self.unit)
            outputs.write_lines(path, lines, FileKind.LANGUAGE_MODEL)
        else:
            self.file.save(path)

    def __reduce__(self) -> tuple[Callable[[bytes], "LanguageModel"], tuple[bytes]]:
        return restore, (bytes(self.file.data),)

    def __repr__(self) -> str:
        return f"<kugiri.lm.LanguageModel of {self.unit} {self.order}-grams, {self.kind}>"


def restore(data: bytes) -> LanguageModel:
    """Unpickle a model. Stored pickles refer to this function by its module and name."""
    return LanguageModel(ModelFile(data, "the pickled model"))


def load(path: FilePath, *, unit: str | None = None, encoding: str | None = None) -> LanguageModel:
    """Load a language model from a binary model file or an ARPA file.

    Args:
        path: The file.
        unit: The token type of an ARPA file that does not record one; by default "word".
        encoding: The encoding of an ARPA file. By default it is detected.

    Returns:
        The model.

    Raises:
        KugiriError: The file is missing or corrupt, is not a language model, or has a token type other than `unit`.
    """
    check_unit(unit or DEFAULT_UNIT)
    if not Path(path).exists():
        raise ModelError(f"there is no language model at {path}")
    if files.get_extension(path) != ".arpa" and ModelFile.is_model_file(path):
        file = ModelFile.open(path)
    else:
        words, orders, stored_unit = arpa.read_arpa(path, encoding)
        file = build_backoff_model(words, orders, stored_unit or unit or DEFAULT_UNIT, MemoryBudget(UNLIMITED_MEMORY))
    model = LanguageModel(file)
    if unit not in (None, model.unit):
        raise KugiriError(f"the unit of {path} is {model.unit}, not {unit}")
    model.path = Path(path).absolute()
    return model


def resolve_language_model(lm: LanguageModel | FilePath, unit: str | None = None) -> LanguageModel:
    """Return `lm` if it is a `LanguageModel`, and otherwise load it with this `unit`."""
    return lm if isinstance(lm, LanguageModel) else load(lm, unit=unit)
