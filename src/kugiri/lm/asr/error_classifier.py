"""Classifying recognition errors as segmentation, part-of-speech, homophone or other errors."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from kugiri.analyzer import Analyzer
from kugiri.lm.conversion.phonetic_input import build_literal_key
from kugiri.lm.conversion.pronunciation_lexicon import PronunciationLexicon
from kugiri.lm.loader import resolve_analyzer
from kugiri.util.files import FilePath

# These strings are public: they are values of `Confusion.kind` and JSON keys.
SEGMENTATION = "segmentation"
PART_OF_SPEECH = "part of speech"
HOMOPHONE = "homophone or variant"
OTHER = "other"
ERROR_KINDS = (SEGMENTATION, PART_OF_SPEECH, HOMOPHONE, OTHER)
# The maximum number of words on each side of one classified error.
MAX_SPAN_LENGTH = 8
# The maximum number of pronunciations of a span that are compared.
MAX_PRONUNCIATIONS = 200


class ClassifiedError(NamedTuple):
    """The `kind` of an error, and the number of words that it covers on each side."""

    kind: str
    reference_length: int
    hypothesis_length: int


class ErrorClassifier:
    """Splits a run of errors into the shortest pairs of spans that have the same spelling or pronunciation.

    Args:
        model: The analyzer, or its name, that provides readings. It is loaded on first use. Without one, only
            differences of character width and letter case are variants.
    """

    def __init__(self, model: Analyzer | FilePath | None) -> None:
        self._model = model
        self._lexicon: PronunciationLexicon | None = None
        self._get_keys = cache(self._build_keys)

    def classify_run(self, reference: Sequence[str], hypothesis: Sequence[str]) -> Iterator[ClassifiedError]:
        """Yield consecutive errors that together cover the untagged words of `reference` and `hypothesis`."""
        while reference and hypothesis:
            error = self._classify_prefix(reference[:MAX_SPAN_LENGTH], hypothesis[:MAX_SPAN_LENGTH])
            if error is None:
                break
            yield error
            reference = reference[error.reference_length :]
            hypothesis = hypothesis[error.hypothesis_length :]
        if reference or hypothesis:
            yield ClassifiedError(OTHER, len(reference), len(hypothesis))

    def _classify_prefix(self, reference: Sequence[str], hypothesis: Sequence[str]) -> ClassifiedError | None:
        length_pairs = list(product(range(1, len(reference) + 1), range(1, len(hypothesis) + 1)))
        for reference_length, hypothesis_length in length_pairs:
            if "".join(reference[:reference_length]) == "".join(hypothesis[:hypothesis_length]):
                kind = PART_OF_SPEECH if reference_length == hypothesis_length == 1 else SEGMENTATION
                return ClassifiedError(kind, reference_length, hypothesis_length)
        reference_keys = list(self._iter_prefix_keys(reference))
        hypothesis_keys = list(self._iter_prefix_keys(hypothesis))
        for reference_length, hypothesis_length in length_pairs:
            if reference_keys[reference_length - 1] & hypothesis_keys[hypothesis_length - 1]:
                return ClassifiedError(HOMOPHONE, reference_length, hypothesis_length)
        return None

    def _iter_prefix_keys(self, words: Sequence[str]) -> Iterator[set[str]]:
        """Yield the phonetic keys of each non-empty prefix of `words`."""
        keys = {""}
        for word in words:
            keys = set(sorted(prefix + key for prefix in keys for key in self._get_keys(word))[:MAX_PRONUNCIATIONS])
            yield keys

    def _build_keys(self, word: str) -> set[str]:
        if self._model and not self._lexicon:
            self._lexicon = PronunciationLexicon(resolve_analyzer(self._model))
        pronunciations = self._lexicon.get_pronunciations(word) if self._lexicon else []
        return {build_literal_key(word), *(pronunciation.key for pronunciation in pronunciations)}
