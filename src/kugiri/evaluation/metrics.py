"""Task-independent metrics: precision, recall, F1 and ROC AUC."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, NotRequired, TypedDict

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


def safe_divide(numerator: float, denominator: float) -> float | None:
    """Return the quotient, or None if `denominator` is 0."""
    return float(numerator / denominator) if denominator else None


class PrecisionRecall(ABC):
    """Derives precision, recall and F1 from `get_counts`. Each is from 0 to 1, and 0 if it is undefined."""

    @abstractmethod
    def get_counts(self) -> tuple[int, int, int]:
        """Return the numbers of gold, predicted and correct items."""

    @property
    def precision(self) -> float:
        """The fraction of predicted items that are correct."""
        _, predicted_count, correct_count = self.get_counts()
        return safe_divide(correct_count, predicted_count) or 0.0

    @property
    def recall(self) -> float:
        """The fraction of gold items that are predicted."""
        gold_count, _, correct_count = self.get_counts()
        return safe_divide(correct_count, gold_count) or 0.0

    @property
    def f1(self) -> float:
        """The harmonic mean of `precision` and `recall`."""
        gold_count, predicted_count, correct_count = self.get_counts()
        return safe_divide(2 * correct_count, gold_count + predicted_count) or 0.0


class MatchCountsDict(TypedDict):
    """The JSON form of `MatchCounts`. `labels` has the counts for each label, if the task has labels."""

    precision: float
    recall: float
    f1: float
    gold: int
    found: int
    right: int
    labels: NotRequired[dict[str, "MatchCountsDict"]]


@dataclass
class MatchCounts(PrecisionRecall):
    """The counts of one task or label, with its precision, recall and F1.

    Attributes:
        gold: The number of gold items.
        found: The number of predicted items.
        right: The number of correct predictions (true positives).
    """

    gold: int = 0
    found: int = 0
    right: int = 0

    def add(self, gold_count: int, predicted_count: int, correct_count: int) -> None:
        self.gold += gold_count
        self.found += predicted_count
        self.right += correct_count

    def get_counts(self) -> tuple[int, int, int]:
        return self.gold, self.found, self.right

    def as_dict(self) -> MatchCountsDict:
        """Return the metrics and the counts, for JSON output."""
        return {
            "precision": self.precision,
            "recall": self.recall,
            "f1": self.f1,
            "gold": self.gold,
            "found": self.found,
            "right": self.right,
        }


def compute_roc_auc(scores: "NDArray[np.floating]", is_positive: "NDArray[np.bool_]") -> float | None:
    """Return the probability that a positive example outscores a negative one, or None if either class is empty.

    A tie counts as one half.
    """
    positive_scores = scores[is_positive]
    negative_scores = scores[~is_positive]
    negative_scores.sort()
    lower_count = negative_scores.searchsorted(positive_scores, "left").sum()
    lower_or_equal_count = negative_scores.searchsorted(positive_scores, "right").sum()
    return safe_divide(int(lower_count + lower_or_equal_count) / 2, len(negative_scores) * len(positive_scores))
