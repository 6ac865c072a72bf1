"""Calibration: converting a classifier's scores to probabilities."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.floating]
IndexArray = NDArray[np.intp]
NEWTON_ITERATIONS = 25
PRIOR_MATCHING_ITERATIONS = 20


def softmax(scores: FloatArray) -> FloatArray:
    exponentials = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(exponentials / exponentials.sum(axis=1, keepdims=True))


class Calibration(NamedTuple):
    """Temperature scaling by `slope`, with a bias for each level (`shifts`) that undoes resampling."""

    slope: float
    shifts: list[float]

    @classmethod
    def fit(cls, scores: FloatArray, levels: IndexArray, prior: FloatArray) -> "Calibration":
        """Maximize the likelihood of `levels` by Newton's method, with an L2 penalty towards predicting `prior`."""
        level_count = len(prior)
        # [sentences, levels, parameters]: the score, then a one-hot encoding of the level.
        inputs = np.concatenate([scores[:, :, None], np.tile(np.eye(level_count), (len(scores), 1, 1))], axis=2)
        initial_parameters = np.append(0, np.log(prior))
        parameters = initial_parameters
        for _ in range(NEWTON_ITERATIONS):
            probabilities = softmax(inputs @ parameters)
            centered = inputs - np.einsum("nk,nkv->nv", probabilities, inputs)[:, None]
            gradient = centered[np.arange(len(levels)), levels].sum(axis=0) - (parameters - initial_parameters)
            hessian = np.einsum("nk,nkv,nkw->vw", probabilities, centered, centered) + np.eye(level_count + 1)
            step = np.linalg.solve(hessian, gradient)
            parameters = parameters + step / max(1, np.abs(step).max())
        return cls(max(float(parameters[0]), 0), parameters[1:].tolist())

    def predict_proba(self, scores: FloatArray) -> FloatArray:
        return softmax(self.slope * scores.astype(np.float64) + np.array(self.shifts))

    def match_prior(self, scores: FloatArray, prior: FloatArray) -> "Calibration":
        """Return a copy whose mean probabilities on `scores` equal `prior`, which a few pages estimate poorly."""
        calibration = self
        for _ in range(PRIOR_MATCHING_ITERATIONS):
            correction = np.log(prior / calibration.predict_proba(scores).mean(axis=0))
            calibration = calibration._replace(shifts=(calibration.shifts + correction).tolist())
        return calibration
