"""The compiled path from a sentence to its score, for any type of n-gram table."""

from collections.abc import Iterable
from typing import Any

import cython
from cython.cimports.kugiri.lm.storage.probing_table import SCORE_BLOCK_SIZE, ProbingNgramTable
from cython.cimports.kugiri.lm.vocabulary import IdBuffer, Vocabulary
from cython.cimports.kugiri.util.buffers import get_buffer_pointer

from kugiri.lm import constants
from kugiri.lm.loader import resolve_analyzer
from kugiri.lm.vocabulary import make_boundary_token_error
from kugiri.text.doc import Doc
from kugiri.text.views import Span

BEGIN = cython.declare(cython.uint, constants.BEGIN)
UNKNOWN = cython.declare(cython.uint, constants.UNKNOWN)
# The number of sentences at the start of a batch that are checked for unsegmented text.
VALIDATED_SENTENCE_COUNT = cython.declare(cython.int, 200)


@cython.cclass
class SentenceScorer:
    """Scores sentences with a `vocabulary` and an n-gram `table`.

    `LanguageModel` overrides `format_sentence` and `check_sentences` to support token types and to reject raw text.
    """

    vocabulary = cython.declare(Vocabulary, visibility="readonly")
    table = cython.declare(ProbingNgramTable, visibility="readonly")
    order = cython.declare(cython.int, visibility="readonly")
    shared_buffer: IdBuffer  # Reused between calls, and accessed only while the GIL is held.

    def __init__(self, vocabulary: Vocabulary, table: ProbingNgramTable) -> None:
        self.table = table
        self.order = table.order
        self.shared_buffer = IdBuffer.__new__(IdBuffer)
        self.vocabulary = vocabulary

    def score_ids(self, ids: memoryview, scores: memoryview, lengths: memoryview) -> None:
        """Fill `scores` (float32) and `lengths` (uint8) for `ids`. <s> scores 0, and NO_TOKEN resets the context."""
        count: cython.Py_ssize_t = ids.nbytes // 4
        id_data = cython.cast(cython.p_uint, get_buffer_pointer(ids, 4 * count))
        score_data = cython.cast(cython.p_float, get_buffer_pointer(scores, 4 * count))
        length_data = cython.cast(cython.p_uchar, get_buffer_pointer(lengths, count))
        with cython.nogil:
            self.table.score_all(id_data, count, score_data, length_data)

    def format_sentence(self, sentence: Any, model: Any) -> str:
        """Return the tokens of `sentence`, separated by whitespace. If `model` is given, it segments a string."""
        if model is not None and isinstance(sentence, str):
            sentence = resolve_analyzer(model)(sentence)
        return join_tokens(sentence)

    def check_sentences(self, suspects: list[str], sentence_count: int) -> None:
        """A hook to reject input in which `suspects`, out of `sentence_count` sentences, are mostly unknown tokens.

        The base class accepts all input, and scores those tokens as <unk>.
        """

    @cython.cfunc
    def get_text(self, sentence: object, model: object) -> str:
        """`format_sentence`, with fast paths for a string and a list of strings."""
        if model is None:
            if type(sentence) is str:
                return sentence
            if type(sentence) is list and sentence and type(sentence[0]) is str:
                return join_tokens(sentence)
        return self.format_sentence(sentence, model)

    @cython.cfunc
    def append_ids(self, text: str, buffer: IdBuffer, sentence_index: cython.Py_ssize_t) -> cython.int:
        """Append the ids of `text` to `buffer`.

        Returns 1 if the text may be unsegmented: at least half of its tokens are unknown, including the first or last.
        """
        start: cython.Py_ssize_t = buffer.count
        unknown_count: cython.Py_ssize_t = 0
        i: cython.Py_ssize_t
        if self.vocabulary is None:
            raise ValueError("the scorer has no vocabulary, because __init__ was not called")
        if self.vocabulary.encode_sentence(text, 0, len(text), buffer, False):
            raise make_boundary_token_error(sentence_index)
        if buffer.values[start + 1] != UNKNOWN and buffer.values[buffer.count - 2] != UNKNOWN:
            return 0
        for i in range(start, buffer.count):
            unknown_count += buffer.values[i] == UNKNOWN
        return 2 * unknown_count >= buffer.count - start - 2

    def encode_sentence(self, text: str) -> bytes:
        """Return the ids (uint32) of the tokens of `text`, between those of <s> and </s>."""
        buffer: IdBuffer = IdBuffer.__new__(IdBuffer)
        self.append_ids(text, buffer, 0)
        return cython.cast(cython.p_char, buffer.values)[: 4 * buffer.count]

    def score(
        self, sentence: str | Iterable[Any], bos: cython.bint = True, eos: cython.bint = True, *, model: Any = None
    ) -> float:
        """Compute the log10 probability of a sentence.

        Args:
            sentence: A string of tokens separated by whitespace, a list of tokens, a `Doc` or a `Span`.
            bos: Whether the first token is conditioned on `<s>`.
            eos: Whether the probability of `</s>` is included.
            model: An analyzer, or its name or path, that segments `sentence` if that is a string.

        Returns:
            The log10 probability.

        Raises:
            KugiriError: `sentence` looks unsegmented and `model` is None, or it has `<s>` or `</s>` in the middle.
        """
        text: str = self.get_text(sentence, model)
        return self.score_text(text, bos, eos, model is None and isinstance(sentence, str))

    def score_units(self, text: str) -> float:
        """`score` without the check for unsegmented text, for a caller that has already validated its input."""
        return self.score_text(text, True, True, False)

    @cython.cfunc
    def score_text(self, text: str, bos: cython.bint, eos: cython.bint, validate: cython.bint) -> cython.double:
        # A long text gets a temporary buffer, so that the shared one stays small.
        buffer: IdBuffer = self.shared_buffer if len(text) < SCORE_BLOCK_SIZE else IdBuffer.__new__(IdBuffer)
        buffer.count = 0
        is_suspect: cython.int = self.append_ids(text, buffer, 0)
        start: cython.Py_ssize_t = 0 if bos else 1
        end: cython.Py_ssize_t = buffer.count if eos else buffer.count - 1
        total: cython.double = self.table.score_all(buffer.values + start, end - start, cython.NULL, cython.NULL)
        # This comes last, because Python code may release the GIL to a thread that overwrites `shared_buffer`.
        if is_suspect and validate:
            self.check_sentences([text], 1)
        return total

    def score_many(self, sentences: Iterable[str | Iterable[Any]], *, model: Any = None) -> list[float]:
        """Compute the log10 probability of each sentence. This is faster than calling `score` in a loop.

        Args:
            sentences: Sentences in any form that `score` accepts.
            model: An analyzer, or its name or path, that segments the sentences that are strings.

        Returns:
            The log10 probability of each sentence, between `<s>` and `</s>`.

        Raises:
            KugiriError: Most sentences look unsegmented and `model` is None, or one has `<s>` or `</s>` in the middle.
            TypeError: `sentences` is a single string.
        """
        if isinstance(sentences, str):
            raise TypeError("sentences is a str; score_many takes an iterable of sentences, and score takes one")
        buffer: IdBuffer = IdBuffer.__new__(IdBuffer)
        totals: list[float] = []
        suspects: list[str] = []
        sentence_count: cython.Py_ssize_t = 0
        if model is not None:
            model = resolve_analyzer(model)
        for sentence in sentences:
            start: cython.Py_ssize_t = buffer.count
            text: str = self.get_text(sentence, model)
            is_suspect: cython.int = self.append_ids(text, buffer, sentence_count)
            if is_suspect and sentence_count < VALIDATED_SENTENCE_COUNT and model is None and isinstance(sentence, str):
                suspects.append(text)
            sentence_count += 1
            if buffer.count > SCORE_BLOCK_SIZE:
                # The earlier sentences fit in one block. The last one may have any length.
                self.append_totals(buffer.values, start, totals)
                totals.append(
                    self.table.score_all(buffer.values + start, buffer.count - start, cython.NULL, cython.NULL)
                )
                buffer.count = 0
        self.append_totals(buffer.values, buffer.count, totals)
        if suspects:
            self.check_sentences(suspects, min(sentence_count, VALIDATED_SENTENCE_COUNT))
        return totals

    @cython.cfunc
    def append_totals(self, ids: cython.p_const_uint, count: cython.int, totals: list[float]) -> cython.int:
        """Append the score of each sentence in one block of `ids` to `totals`."""
        scores = cython.declare(cython.float[SCORE_BLOCK_SIZE])  # type: ignore[misc]
        lengths = cython.declare(cython.uchar[SCORE_BLOCK_SIZE])  # type: ignore[misc]
        total: cython.double = 0
        i: cython.int
        self.table.score_block(ids, count, scores, lengths)
        for i in range(count):
            total += scores[i]
            if i + 1 == count or ids[i + 1] == BEGIN:
                totals.append(total)
                total = 0
        return 0


def join_tokens(sentence: object) -> str:
    """Return the words of a `Doc`, a `Span` or an iterable, separated by spaces. A string is returned unchanged."""
    if isinstance(sentence, str):
        return str.__str__(sentence)  # Compiled code requires an exact str, not a subclass.
    if isinstance(sentence, bytes) or not isinstance(sentence, Iterable):
        raise TypeError(f"a sentence is a str or a list of words, not {type(sentence).__name__}")
    if isinstance(sentence, Span):
        sentence = [token.text for token in sentence]
    return " ".join(map(escape_whitespace, sentence.words if isinstance(sentence, Doc) else sentence))


def escape_whitespace(word: str) -> str:
    """Replace the whitespace inside `word` with "_", so that it remains one token."""
    return "_".join(word.split())
