"""Training a `LinearModel`: dequantization, the epoch loop, weight averaging and quantization."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kugiri.ml.linear.adagrad import AdaGradOptimizer
from kugiri.ml.linear.model import LinearModel
from kugiri.ml.linear.weight_table import PADDING_BYTES, ZERO_POINT, HashedWeightTable

# Only large accumulators are stored: they belong to the weights that continued training must change slowly.
MIN_STORED_ACCUMULATOR = 4.0
# The maximum fraction of a table's accumulators that is stored.
MAX_STORED_FRACTION = 1 / 16
# An accumulator is stored as its natural logarithm times this factor, rounded to an integer.
LOG_ACCUMULATOR_SCALE = 16
MAX_QUANTIZED_WEIGHT = 127


@dataclass(frozen=True)
class OptimizerConfig:
    """The hyperparameters of one `LinearModel`.

    Attributes:
        learning_rate: The AdaGrad step size.
        dropout: The probability that a feature is omitted from an example.
        table_bytes_per_example: The weight table grows to this size, rounded up to a power of two.
        max_table_bits: The weight table does not grow beyond `2 ** max_table_bits` bytes.
    """

    learning_rate: float
    dropout: float
    table_bytes_per_example: float
    max_table_bits: int


def pack_accumulators(accumulators: NDArray[np.float32]) -> NDArray[np.uint32]:
    """Encode each accumulator that is worth storing as `index * 256 + quantized logarithm`."""
    threshold = np.quantile(accumulators, 1 - MAX_STORED_FRACTION)
    indices = np.flatnonzero((accumulators > threshold) & (accumulators > MIN_STORED_ACCUMULATOR))
    levels = np.rint(np.log(accumulators[indices]) * LOG_ACCUMULATOR_SCALE).clip(0, 255)
    return np.asarray(indices * 256 + levels.astype(np.int64)).astype(np.uint32)


def unpack_accumulators(packed: NDArray[np.uint32], size: int) -> NDArray[np.float32]:
    """Invert `pack_accumulators`. An accumulator that was not stored gets the initial value, 1."""
    accumulators = np.ones(size, np.float32)
    accumulators[(packed >> 8) % size] = np.exp((packed & 255) / LOG_ACCUMULATOR_SCALE)
    return accumulators


def grow_table(values: NDArray[np.float32], table_bits: int) -> NDArray[np.float32]:
    """Return a copy of a padded table that has at least `2 ** table_bits` entries before its padding.

    A feature's offset is the low bits of its hash, so tiling the table preserves the scores. Only rows that
    extended into the padding meet other weights, as in any hash collision.
    """
    size = len(values) - PADDING_BYTES
    copy_count = max(2**table_bits // size, 1)
    return np.append(np.tile(values[:size], copy_count), values[size:])


class TrainingState:
    """The float32 weights of a model in training, with their average over every epoch but the first."""

    def __init__(self, initial_model: LinearModel, config: OptimizerConfig, example_count: int, seed: int) -> None:
        table = initial_model.table
        weights = (np.frombuffer(table.data, np.uint8).astype(np.float32) - ZERO_POINT) * table.scale
        accumulators = unpack_accumulators(initial_model.load_accumulators(), len(weights))
        table_bits = min(int(example_count * config.table_bytes_per_example).bit_length(), config.max_table_bits)
        self.templates = initial_model.templates
        self.weights = grow_table(weights, table_bits)
        self.accumulators = grow_table(accumulators, table_bits)
        self.optimizer = AdaGradOptimizer(
            self.weights.data, self.accumulators.data, config.learning_rate, config.dropout, seed
        )
        self.averaged_weights = self.weights.copy()
        self.epoch_count = 0

    def end_epoch(self) -> None:
        """Add the current weights to the running average."""
        self.epoch_count += 1
        self.averaged_weights += (self.weights - self.averaged_weights) / np.float32(max(1, self.epoch_count - 1))

    def build_model(self) -> LinearModel:
        """Quantize the averaged weights."""
        scale = float(np.float32(max(np.abs(self.averaged_weights).max(), 1) / MAX_QUANTIZED_WEIGHT))
        quantized_weights = (np.rint(self.averaged_weights / scale) + ZERO_POINT).astype(np.uint8)
        packed_accumulators = pack_accumulators(self.accumulators)
        table = HashedWeightTable(quantized_weights.data, scale)
        return LinearModel(self.templates, table, lambda: packed_accumulators)


def run_epochs(
    states: Sequence[TrainingState],
    update: Callable[[int], object],
    items: NDArray[np.intp],
    epoch_count: int,
    seed: int,
) -> list[LinearModel]:
    """Call `update` on each of `items`, reshuffled in every epoch, and return the trained model of each state."""
    rng = np.random.default_rng(seed)
    for _ in range(epoch_count):
        for item in rng.permutation(items).tolist():
            update(item)
        for state in states:
            state.end_epoch()
    return [state.build_model() for state in states]
