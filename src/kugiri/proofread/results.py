"""The results of a check: a `Review` for the document, and a `Checked` for each sentence.

Stored pickles refer to these classes and their attributes by name.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypedDict

from kugiri.proofread.findings.finding import Finding
from kugiri.proofread.labels import CORRECTED
from kugiri.proofread.phrases import Highlight
from kugiri.util.concurrency import cached_property


class HighlightRecord(TypedDict):
    text: str
    start: int
    end: int
    weight: float


class FindingRecord(TypedDict):
    kind: str
    start: int
    end: int
    message: str
    suggestion: str | None
    line: int
    column: int


class SentenceRecord(TypedDict):
    text: str
    start: int
    end: int
    line: int
    column: int
    level: int
    risk: float
    probabilities: list[float]
    highlights: list[HighlightRecord]
    findings: list[FindingRecord]


@dataclass
class Checked:
    """The result for one sentence. All offsets refer to the document.

    Attributes:
        text: The source text of the sentence, including markup.
        start: The offset of its first character.
        end: The offset after its last character.
        level: The predicted edit class: 0 (kept), 1 (reworded), 2 (extended) or 3 (a fact corrected).
        probabilities: The calibrated probability of each level.
        findings: The likely errors in the sentence, in text order.
    """

    text: str
    start: int
    end: int
    level: int
    probabilities: list[float]
    findings: list[Finding]
    # Computes `highlights` if its argument is true, and otherwise `shades`.
    explain: Callable[[bool], list[Highlight]] = field(repr=False, compare=False)

    @property
    def risk(self) -> float:
        """The probability that a later edit would replace or remove one of the sentence's facts."""
        return self.probabilities[CORRECTED]

    @cached_property
    def highlights(self) -> list[Highlight]:
        """The phrases to check first, computed on first access. Empty at level 0."""
        return self.explain(True) if self.level else []

    @cached_property
    def shades(self) -> list[Highlight]:
        """The saliency of each token from 0 to 1, computed on first access. Empty at level 0."""
        return self.explain(False) if self.level else []

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"highlights": self.highlights, "shades": self.shades, "explain": None}


@dataclass
class Review:
    """The result for a document.

    Attributes:
        text: The document.
        language: The language of the model.
        sentences: The result for each sentence, in text order.
        strength: The model's metrics on held-out pages, if they were measured.
    """

    text: str
    language: str
    sentences: list[Checked]
    strength: dict[str, float] | None = None

    @property
    def ranked(self) -> list[Checked]:
        """The sentences with findings, and then the others, each group by descending risk."""
        return sorted(self.sentences, key=lambda sentence: (not sentence.findings, -sentence.risk))

    @cached_property
    def line_starts(self) -> Sequence[int]:
        """The offset of each line of `text`."""
        return [0, *(match.end() for match in re.finditer("\r\n?|\n", self.text))]

    def position(self, offset: int) -> tuple[int, int]:
        """Convert an offset to a line and a column.

        Args:
            offset: A character offset in `text`.

        Returns:
            The line and the column, both counted from 1. Columns count characters.
        """
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def serialize_sentence(self, sentence: Checked) -> SentenceRecord:
        """Convert a sentence's result to a JSON object.

        Args:
            sentence: One of `sentences`.

        Returns:
            A record of the `jsonl` report, without its `file` key.
        """
        line, column = self.position(sentence.start)
        return {
            "text": sentence.text,
            "start": sentence.start,
            "end": sentence.end,
            "line": line,
            "column": column,
            "level": sentence.level,
            "risk": sentence.risk,
            "probabilities": sentence.probabilities,
            "highlights": [
                {"text": self.text[start:end], "start": start, "end": end, "weight": round(weight, 2)}
                for start, end, weight in sentence.highlights
            ],
            "findings": [self._serialize_finding(finding) for finding in sentence.findings],
        }

    def _serialize_finding(self, finding: Finding) -> FindingRecord:
        line, column = self.position(finding.start)
        return {
            "kind": finding.kind,
            "start": finding.start,
            "end": finding.end,
            "message": finding.message,
            "suggestion": finding.suggestion,
            "line": line,
            "column": column,
        }
