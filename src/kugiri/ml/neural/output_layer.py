"""The last layer of a head, which can be fine-tuned without PyTorch."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from kugiri.ml.neural.layers import MAX_PARAMETER, Floats, QuantizedLinear, compute_softmax, read_tensor
from kugiri.serialization.model_file import ModelFile

# Given the indices of some examples and their outputs, returns the gradient of the loss with respect to the outputs.
GradientFunction = Callable[[NDArray[np.intp], Floats], Floats]

# Added to the diagonal of the inputs' second moment, so that it has an inverse.
PRECISION_DAMPING = 0.01
BATCH_SIZE = 16
# With more examples than this, the learning rate is divided by the square root of the ratio.
FULL_RATE_EXAMPLE_COUNT = 200


@dataclass(frozen=True)
class FineTuningConfig:
    """`learning_rate` is the change in an example's own outputs for a gradient of 1."""

    learning_rate: float
    epochs: int
    seed: int


def append_ones(inputs: Floats) -> Floats:
    return np.append(inputs, np.ones((len(inputs), 1), np.float32), axis=1)


@dataclass(frozen=True)
class OutputLayer:
    """An affine layer, with the inverse second moment of its inputs in training.

    Fine-tuning preconditions each step by `precision`. Of all steps with the same effect on the example, that one
    changes the outputs on the training text the least, so little is forgotten although that text is not available.
    """

    linear: QuantizedLinear
    precision: Floats  # [input_count + 1, input_count + 1]; the last input is the constant of the bias

    @classmethod
    def from_sample(cls, linear: QuantizedLinear, inputs: Floats) -> Self:
        """Estimate `precision` from a sample of the training inputs."""
        sample = append_ones(inputs).astype(np.float64)
        moment = sample.T @ sample / len(sample) + PRECISION_DAMPING * np.eye(sample.shape[1])
        return cls(linear, np.linalg.inv(moment).astype(np.float32))

    @classmethod
    def from_file(cls, file: ModelFile, prefix: str, input_count: int, output_count: int | None = None) -> Self:
        precision = read_tensor(file, f"{prefix}.precision", np.float32, (input_count + 1, input_count + 1))
        return cls(QuantizedLinear.from_file(file, prefix, input_count, output_count), precision)

    def to_arrays(self, prefix: str) -> dict[str, object]:
        return {**self.linear.to_arrays(prefix), f"{prefix}.precision": self.precision}

    def scale_outputs(self, factor: float) -> Self:
        return replace(self, linear=self.linear.scale_outputs(factor))

    def insert_outputs(self, index: int, count: int) -> Self:
        """Return a layer with `count` new outputs before `index`. Each starts just below the mean of the others."""
        if not count:
            return self
        parameters = self._get_parameters()
        column = parameters.mean(axis=1, keepdims=True)
        column[-1] -= 1
        return self._with_parameters(np.insert(parameters, [index] * count, column, axis=1))

    def fine_tune(
        self, inputs: Floats, weights: Floats, compute_gradient: GradientFunction, config: FineTuningConfig
    ) -> Self:
        """Return the layer after stochastic gradient descent on the rows of `inputs`, which have these `weights`."""
        if not len(inputs):
            return self
        inputs = append_ones(inputs)
        directions = inputs @ self.precision
        directions /= np.maximum((directions * inputs).sum(axis=1, keepdims=True), 1)
        visits = np.repeat(np.arange(len(inputs)), np.ceil(weights).astype(np.intp))
        rate = config.learning_rate * min(1, FULL_RATE_EXAMPLE_COUNT / len(visits)) ** 0.5
        directions *= (rate * weights / np.ceil(weights))[:, None]
        parameters = self._get_parameters()
        rng = np.random.default_rng(config.seed)
        for epoch in range(config.epochs):
            decay = np.float32(1 - epoch / config.epochs)
            for rows in np.array_split(rng.permutation(visits), -(-len(visits) // BATCH_SIZE)):
                parameters -= directions[rows].T @ (decay * compute_gradient(rows, inputs[rows] @ parameters))
        return self._with_parameters(parameters)

    def fine_tune_classifier(
        self, inputs: Floats, weights: Floats, allowed: NDArray[np.bool_], config: FineTuningConfig
    ) -> Self:
        """Run `fine_tune` on the probability of the `allowed` outputs, which is [example_count, output_count]."""

        def compute_gradient(rows: NDArray[np.intp], scores: Floats) -> Floats:
            return compute_softmax(scores) - compute_softmax(np.where(allowed[rows], scores, -np.inf))

        return self.fine_tune(inputs, weights, compute_gradient, config)

    def _get_parameters(self) -> Floats:
        """Return the weights, with the bias as their last row."""
        return np.vstack([self.linear.weights * self.linear.scales, self.linear.bias])

    def _with_parameters(self, parameters: Floats) -> Self:
        parameters = parameters.clip(-MAX_PARAMETER / 2, MAX_PARAMETER / 2)
        return replace(self, linear=QuantizedLinear.from_floats(parameters[:-1].T, parameters[-1]))
