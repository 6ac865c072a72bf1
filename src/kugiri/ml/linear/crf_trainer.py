"""The epoch loop of CRF training, with weight averaging and early stopping."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kugiri.ml.decoding.linear_chain import LinearChainCrf
from kugiri.ml.linear.crf_dataset import CrfDataset, CrfWeights
from kugiri.ml.linear.crf_optimizer import CrfOptimizer

# Earlier epochs are too far from the optimum to be included in the average.
FIRST_AVERAGED_EPOCH = 2
# Early stopping never selects an earlier epoch.
MIN_EPOCHS = 5
# Early stopping ends training after this many epochs without improvement.
EARLY_STOPPING_PATIENCE = 3


@dataclass(frozen=True)
class CrfTrainer:
    """A dataset with hyperparameters. Every run starts from `initial_weights`, so runs are reproducible."""

    crf: LinearChainCrf
    dataset: CrfDataset
    initial_weights: CrfWeights
    learning_rate: float
    transition_learning_rate: float
    margin: float
    seed: int

    def iter_epochs(self, sequences: NDArray[np.int64]) -> Iterator[CrfWeights]:
        """Yield the averaged weights after each epoch over `sequences`, indefinitely."""
        weights = CrfWeights(self.initial_weights.emissions.copy(), self.initial_weights.transitions.copy())
        optimizer = CrfOptimizer(
            self.crf, self.dataset, weights, self.learning_rate, self.transition_learning_rate, self.margin
        )
        rng = np.random.default_rng(self.seed)
        average = weights
        for epoch in itertools.count(1):
            optimizer.run_epoch(rng.permutation(sequences))
            fraction = 1 / max(1, epoch - FIRST_AVERAGED_EPOCH + 1)
            # In place, to allocate only one array of this size per epoch.
            emissions = weights.emissions - average.emissions
            emissions *= fraction
            emissions += average.emissions
            transitions = average.transitions + fraction * (weights.transitions - average.transitions)
            average = CrfWeights(emissions, transitions)
            yield average

    def train_with_early_stopping(
        self,
        sequences: NDArray[np.int64],
        max_epochs: int,
        compute_error: Callable[[int, CrfWeights], float],
        min_improvement: float,
    ) -> tuple[int, CrfWeights]:
        """Return the best epoch and its weights.

        An epoch improves on the best if `compute_error(epoch, weights)` is lower by the fraction `min_improvement`.
        """
        best_epoch = 0
        best_weights = self.initial_weights
        best_error = np.inf
        for epoch, weights in enumerate(itertools.islice(self.iter_epochs(sequences), max_epochs), 1):
            error = compute_error(epoch, weights)
            if error < best_error * (1 - min_improvement) or epoch <= MIN_EPOCHS:
                best_epoch = epoch
                best_weights = weights
                best_error = error
            elif epoch - best_epoch >= EARLY_STOPPING_PATIENCE:
                break
        return best_epoch, best_weights

    def compute_scores(self, weights: CrfWeights, positions: NDArray[np.intp], task: int) -> NDArray[np.float32]:
        """Return the emission scores [positions, labels] under the weights of `task`."""
        scores = np.zeros((len(positions), weights.emissions.shape[2]), np.float32)
        for rows in self.dataset.feature_rows[positions].T:
            scores += weights.emissions[rows, 0]
            if task:
                scores += weights.emissions[rows, task]
        return scores[:, : self.crf.label_count].copy()
