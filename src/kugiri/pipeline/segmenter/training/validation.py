"""Validation data for segmenter training: early stopping and temperature calibration."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kugiri.ml.linear.crf_dataset import CrfWeights
from kugiri.ml.linear.crf_trainer import CrfTrainer
from kugiri.pipeline.segmenter.tag_schemes import TagScheme, decode_left_gaps
from kugiri.text.constants import BOUNDARY, OPEN

# Without development data, this final fraction of the main corpus's annotated gaps is held out.
HELD_OUT_FRACTION = 0.1
# Nothing is held out if that fraction has fewer annotated gaps than this.
MIN_HELD_OUT_GAPS = 3000
MAX_HELD_OUT_GAPS = 100_000
CANDIDATE_TEMPERATURES = 2 ** np.linspace(-1, 3, 17)


def select_held_out(annotated_gap_counts: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Return which sequences to hold out, from each one's number of annotated gaps (0 if it is ineligible)."""
    suffix_totals = np.cumsum(annotated_gap_counts[::-1])[::-1]
    max_gap_count = min(suffix_totals[0] * HELD_OUT_FRACTION, MAX_HELD_OUT_GAPS)
    is_held_out: NDArray[np.bool_] = (annotated_gap_counts > 0) & (suffix_totals <= max_gap_count)
    if annotated_gap_counts[is_held_out].sum() < MIN_HELD_OUT_GAPS:
        return np.zeros_like(is_held_out)
    return is_held_out


class ValidationSet:
    """Evaluates weights on the annotated gaps of the sequences that `sequence_mask` selects."""

    def __init__(self, trainer: CrfTrainer, scheme: TagScheme, sequence_mask: NDArray[np.bool_]) -> None:
        dataset = trainer.dataset
        self.sequence_mask = sequence_mask
        self._trainer = trainer
        self._scheme = scheme
        self._task = int(dataset.task_ids[sequence_mask].max(initial=0))
        self._positions = np.flatnonzero(np.repeat(sequence_mask, np.diff(dataset.sequence_offsets)))
        self._input_masks = dataset.input_masks[self._positions]
        gold_gaps = decode_left_gaps(dataset.gold_masks[self._positions])
        self._is_annotated = (gold_gaps != OPEN) & (decode_left_gaps(self._input_masks) == OPEN)
        self._is_boundary = gold_gaps[self._is_annotated] == BOUNDARY

    @property
    def gap_count(self) -> int:
        return len(self._is_boundary)

    def compute_error_rate(self, weights: CrfWeights) -> float:
        return float((self._compute_gold_probabilities(weights, [1.0]) < 0.5).mean())

    def fit_temperature(self, weights: CrfWeights) -> float:
        """Return the divisor of scores that maximizes the likelihood of the annotated gaps."""
        probabilities = self._compute_gold_probabilities(weights, CANDIDATE_TEMPERATURES.tolist())
        log_likelihoods = np.log(probabilities + 1e-6).sum(axis=1)
        return float(CANDIDATE_TEMPERATURES[log_likelihoods.argmax()])

    def _compute_gold_probabilities(self, weights: CrfWeights, temperatures: Sequence[float]) -> NDArray[np.float64]:
        """Return the probability of each annotated gap's gold label [temperatures, gaps]."""
        scores = self._trainer.compute_scores(weights, self._positions, self._task)
        rows = []
        for temperature in temperatures:
            probabilities = self._scheme.compute_boundary_probabilities(
                scores / temperature, weights.transitions[0] / temperature, self._input_masks
            )
            rows.append(probabilities)
        boundary_probabilities = np.array(rows)[:, self._is_annotated]
        return np.where(self._is_boundary, boundary_probabilities, 1 - boundary_probabilities)
