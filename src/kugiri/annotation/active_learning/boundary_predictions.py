"""A segmenter's predictions and their uncertainty, at every offset of a text."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kugiri.analyzer import Analyzer
from kugiri.annotation.sentence_annotation import SentenceAnnotation
from kugiri.pipeline.segmenter.marginals import compute_gap_probabilities
from kugiri.text import characters
from kugiri.text.constants import BOUNDARY
from kugiri.text.packed_docs import PackedTexts

# An offset whose error probability is not above this is decided by an annotation or a rule.
MIN_ERROR_PROBABILITY = 1e-13
CODE_POINT_BITS = 21


class BoundaryPredictions:
    """Each array but `code_points` has the shape [len(text) + 1].

    Attributes:
        text: The segmented text.
        code_points: The code points of `text`.
        is_boundary: Whether the best segmentation has a word boundary at the offset.
        is_unconstrained: Whether the model decides the offset, and not an annotation or a rule.
        log_odds: The log odds that `is_boundary` is correct.
    """

    def __init__(self, analyzer: Analyzer, text: str, constraints: bytes | None = None) -> None:
        component = analyzer.get_segmenter_component()
        self.text = text
        self.code_points = characters.to_code_points(text)
        self.is_boundary = np.frombuffer(component.segmenter.predict_gaps(text, constraints), np.uint8) == BOUNDARY
        boundary_probabilities = compute_gap_probabilities(component.model, component.segmenter, text, constraints)
        error_probabilities = np.where(self.is_boundary, 1 - boundary_probabilities, boundary_probabilities)
        self.is_unconstrained = error_probabilities > MIN_ERROR_PROBABILITY
        self.log_odds = np.log(1 / error_probabilities.clip(MIN_ERROR_PROBABILITY, 0.5) - 1)

    def compute_uncertainty(self, temperature: float) -> NDArray[np.float64]:
        """Return each offset's error probability. A `temperature` above 1 corrects overconfidence in a new domain."""
        return np.where(self.is_unconstrained, 1 / (1 + np.exp(self.log_odds / temperature)), 0.0)

    def compute_bigram_association(self) -> NDArray[np.float64]:
        """Return, from 0 to 1, how exclusively the two characters around each offset occur with each other."""
        code_points = self.code_points.astype(np.int64)
        bigrams = code_points[:-1] << CODE_POINT_BITS | code_points[1:]
        _, bigram_ids, bigram_counts = np.unique(bigrams, return_inverse=True, return_counts=True)
        unigram_counts = np.bincount(code_points)[code_points]
        return np.pad((bigram_counts[bigram_ids] - 1) / np.sqrt(unigram_counts[:-1] * unigram_counts[1:]), 1)


def predict_constrained_boundaries(
    analyzer: Analyzer, annotations: Sequence[SentenceAnnotation]
) -> tuple[PackedTexts, BoundaryPredictions]:
    """Concatenate the sentences, and segment them with their annotated boundaries as constraints."""
    sentences = PackedTexts([annotation.text for annotation in annotations])
    constraints = b"".join(annotation.boundary_labels for annotation in annotations)
    return sentences, BoundaryPredictions(analyzer, sentences.text, constraints)
