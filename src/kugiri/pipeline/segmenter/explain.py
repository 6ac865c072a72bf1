"""Explanations of segmentation decisions: each gap's probability, and the contribution of each feature."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kugiri.pipeline.segmenter.marginals import LineBatch
from kugiri.pipeline.segmenter.model import SegmenterModel
from kugiri.pipeline.segmenter.segmenter import Segmenter
from kugiri.pipeline.segmenter.tag_schemes import TRANSITIONS, compute_states
from kugiri.pipeline.segmenter.templates import NGRAM_OFFSETS, FeatureType
from kugiri.text.constants import BOUNDARY, GAP_MASK, JOINED, PADDING, GapReason

REASON_NAMES = {
    GapReason.MODEL: "model",
    GapReason.SPACE: "white space",
    GapReason.EMOJI: "emoji",
    GapReason.NUMBER: "number",
    GapReason.LATIN_WORD: "Latin word",
    GapReason.TERM: "term",
    GapReason.FINAL_PERIOD: "final period",
    GapReason.URL: "URL",
    GapReason.EMAIL: "e-mail address",
    GapReason.PATTERN: "pattern",
    GapReason.USER_WORD: "user word",
}
# Flipping a gap changes the state of no grapheme that is farther from it than this.
WINDOW_SIZE = 5


class Explanation(NamedTuple):
    """The segmenter's decision at one gap.

    Attributes:
        offset: The offset of the gap in the text, in code points.
        cut: Whether the gap is a word boundary.
        reason: "model", or the name of the rule that decided the gap.
        probability: The probability that the gap is a word boundary.
        features: Each feature's name and its contribution to the score of the decision over that of flipping this
            gap alone, largest magnitude first. It is empty if a rule decided the gap.
    """

    offset: int
    cut: bool
    reason: str
    probability: float
    features: list[tuple[str, float]]


class LineExplainer(LineBatch):
    """Attributes the decisions in one line of `text` to features."""

    def __init__(self, model: SegmenterModel, text: str, line: tuple[bytes, bytes, bytes]) -> None:
        super().__init__(model, [line])
        self.text = text
        self.template_rows = np.array(list(self.iter_template_rows()))  # [templates, graphemes]

    def format_graphemes(self, *indices: int) -> str:
        """Return the first character of each grapheme, or ␣ for an index outside the line."""
        return "".join(self.text[self.offsets[index]] if 0 <= index < len(self.offsets) else "␣" for index in indices)

    def format_feature(self, feature_type: FeatureType, index: int) -> str:
        """Return a readable name for the feature of `feature_type` at the grapheme `index`."""
        if feature_type == FeatureType.UNIGRAM:
            return self.format_graphemes(index)
        if feature_type == FeatureType.SKIP_BIGRAM:
            return f"{self.format_graphemes(index)}_{self.format_graphemes(index + 2)}"
        if feature_type in NGRAM_OFFSETS:
            return self.format_graphemes(*(index + offset for offset in NGRAM_OFFSETS[feature_type]))
        if feature_type == FeatureType.CLASS_TRIGRAM:
            return "character classes"
        if feature_type == FeatureType.COVERAGE or not self.feature_ids[feature_type, PADDING + index]:
            return "lexicon coverage"
        if feature_type == FeatureType.SHORT_WORD:
            return f"lexicon word {self.format_graphemes(index, index + 1)}"
        preposition = "from" if feature_type == FeatureType.WORD_START else "up to"
        return f"lexicon word {preposition} {self.format_graphemes(index)}"

    def compute_contributions(self, gaps: NDArray[np.uint8], gap: int) -> list[tuple[str, float]]:
        """Return `Explanation.features` for the index `gap` of the predicted `gaps`."""
        start = max(gap - 2 * WINDOW_SIZE, 0)
        predicted = gaps[start : gap + WINDOW_SIZE + 1].copy()
        predicted[0] = BOUNDARY  # It is too far from `gap` to change a state near it.
        flipped = predicted.copy()
        flipped[gap - start] = JOINED if predicted[gap - start] == BOUNDARY else BOUNDARY
        totals: dict[str, float] = defaultdict(float)
        for sign, states in ((1, compute_states(predicted)), (-1, compute_states(flipped))):
            transition_score = sum(
                self.model.transitions[TRANSITIONS.index(pair)] for pair in itertools.pairwise(states)
            )
            totals["word lengths"] += sign * transition_score
            for index in range(gap - 1, start + len(states)):
                weights = self.weights[self.template_rows[:, index], states[index - start]].tolist()
                for template, weight in zip(self.model.layout.templates, weights, strict=True):
                    totals[self.format_feature(template.feature_type, index + template.shift)] += sign * weight
        contributions = [(name, total / self.model.score_divisor) for name, total in totals.items() if total]
        return sorted(contributions, key=lambda contribution: -abs(contribution[1]))


def explain_gaps(model: SegmenterModel, segmenter: Segmenter, text: str) -> Iterator[Explanation]:
    """Yield an explanation for every gap between two graphemes of a line."""
    text_gaps = np.frombuffer(segmenter.predict_gaps(text, None), np.uint8)
    for line in segmenter.encode_lines(text, None):
        explainer = LineExplainer(model, text, line)
        gaps = np.append(text_gaps[explainer.offsets], np.uint8(BOUNDARY))
        probabilities = explainer.compute_boundary_probabilities().tolist()
        for gap in range(1, len(probabilities)):
            reason = GapReason(int(explainer.constraints[gap]) & ~GAP_MASK)
            yield Explanation(
                offset=int(explainer.offsets[gap]),
                cut=bool(gaps[gap] == BOUNDARY),
                reason=REASON_NAMES[reason],
                probability=probabilities[gap],
                features=explainer.compute_contributions(gaps, gap) if reason == GapReason.MODEL else [],
            )
