"""Segmentation metrics as the SIGHAN Bakeoff scorer defines them, and the most frequent segmentation errors."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypedDict

from kugiri.errors import KugiriError
from kugiri.evaluation.metrics import PrecisionRecall, safe_divide
from kugiri.text.constants import BOUNDARY, OPEN
from kugiri.text.doc import Doc

# The number of characters of context on each side of an error.
CONTEXT_LENGTH = 8


class SegmentationMistake(NamedTuple):
    """A string that is segmented incorrectly.

    Attributes:
        times: The number of occurrences.
        gold: The gold words.
        found: The predicted words.
        before: The text before the first occurrence.
        after: The text after the first occurrence.
    """

    times: int
    gold: tuple[str, ...]
    found: tuple[str, ...]
    before: str
    after: str


class SegmentationMistakeDict(TypedDict):
    """The JSON form of `SegmentationMistake`."""

    times: int
    gold: tuple[str, ...]
    found: tuple[str, ...]
    before: str
    after: str


class WordScoresDict(TypedDict):
    """The JSON form of `WordScores`."""

    precision: float
    recall: float
    f1: float
    oov_rate: float
    oov_recall: float | None
    iv_recall: float | None
    gold_words: int
    found_words: int
    right_words: int
    mistakes: list[SegmentationMistakeDict]


@dataclass
class WordScores(PrecisionRecall):
    """Segmentation metrics, each from 0 to 1. A word is correct if both of its boundaries are.

    Attributes:
        gold_words: The number of gold words.
        found_words: The number of predicted words.
        right_words: The number of correct words.
        oov_words: The number of out-of-vocabulary gold words.
        right_oov_words: The number of those that are predicted correctly.
        mistakes: The errors, by descending frequency.
    """

    gold_words: int = 0
    found_words: int = 0
    right_words: int = 0
    oov_words: int = 0
    right_oov_words: int = 0
    mistakes: list[SegmentationMistake] = field(default_factory=list, repr=False)

    def get_counts(self) -> tuple[int, int, int]:
        return self.gold_words, self.found_words, self.right_words

    @property
    def oov_rate(self) -> float:
        """The fraction of gold words that are out of vocabulary."""
        return safe_divide(self.oov_words, self.gold_words) or 0.0

    @property
    def oov_recall(self) -> float | None:
        """The recall of out-of-vocabulary words, or None if there are none."""
        return safe_divide(self.right_oov_words, self.oov_words)

    @property
    def iv_recall(self) -> float | None:
        """The recall of in-vocabulary words, or None if there are none."""
        return safe_divide(self.right_words - self.right_oov_words, self.gold_words - self.oov_words)

    def as_dict(self, max_mistakes: int = 20) -> WordScoresDict:
        """Return the metrics and the `max_mistakes` most frequent errors, for JSON output."""
        return {
            "precision": self.precision,
            "recall": self.recall,
            "f1": self.f1,
            "oov_rate": self.oov_rate,
            "oov_recall": self.oov_recall,
            "iv_recall": self.iv_recall,
            "gold_words": self.gold_words,
            "found_words": self.found_words,
            "right_words": self.right_words,
            "mistakes": [
                {"times": count, "gold": gold, "found": predicted, "before": before, "after": after}
                for count, gold, predicted, before, after in self.mistakes[:max_mistakes]
            ],
        }


def find_differing_spans(gold: Doc, predicted: Doc) -> Iterator[tuple[int, int]]:
    """Yield each minimal span between shared boundaries that is segmented differently and has no open gold gap."""
    if gold.gaps == predicted.gaps:
        return
    start = 0
    differs = False
    has_open_gap = False
    for offset, (gold_gap, predicted_gap) in enumerate(zip(gold.gaps, predicted.gaps, strict=True)):
        if gold_gap == predicted_gap == BOUNDARY:
            if differs and not has_open_gap:
                yield start, offset
            start = offset
            differs = False
            has_open_gap = False
        elif gold_gap != predicted_gap:
            differs = True
            has_open_gap = has_open_gap or gold_gap == OPEN


def score_words(pairs: Iterable[tuple[Doc, Doc]], vocabulary: Container[str] = ()) -> WordScores:
    """Score (gold, predicted) `pairs` of documents with equal texts. Words at an open gold gap are not counted."""
    scores = WordScores()
    error_counts: Counter[tuple[tuple[str, ...], tuple[str, ...]]] = Counter()
    contexts = {}
    for gold, predicted in pairs:
        text = gold.text
        if text != predicted.text:
            raise KugiriError(f"the two documents differ in their text: {text[:20]!r} and {predicted.text[:20]!r}")
        predicted_spans = set(predicted.offsets)
        if gold.is_partial:
            scores.found_words += sum(OPEN not in gold.gaps[start : end + 1] for start, end in predicted_spans)
        else:
            scores.found_words += len(predicted_spans)
        oov_spans = [(start, end) for start, end in gold.offsets if text[start:end] not in vocabulary]
        scores.gold_words += len(gold)
        scores.right_words += len(predicted_spans.intersection(gold.offsets))
        scores.oov_words += len(oov_spans)
        scores.right_oov_words += len(predicted_spans.intersection(oov_spans))
        for start, end in find_differing_spans(gold, predicted):
            gold_words = tuple(token.text for token in gold.get_span(start, end))
            predicted_words = tuple(token.text for token in predicted.get_span(start, end))
            error = (gold_words, predicted_words)
            error_counts[error] += 1
            if error not in contexts:
                contexts[error] = (text[max(start - CONTEXT_LENGTH, 0) : start], text[end : end + CONTEXT_LENGTH])
    scores.mistakes = [
        SegmentationMistake(count, *error, *contexts[error]) for error, count in error_counts.most_common()
    ]
    return scores
