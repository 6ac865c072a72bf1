"""Quantized layers, and reading their weights from a model file."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kugiri.ml.neural.kernels import ACTIVATION_LEVELS
from kugiri.serialization.model_file import ModelFile

Floats = NDArray[np.float32]

MAX_QUANTIZED_WEIGHT = 127
# The largest product of a layer's input count and input magnitude for which float32 holds every sum exactly.
MAX_INPUT_SUM = 2**24 // (ACTIVATION_LEVELS * 128)
# The largest magnitude of a stored weight or bias. It keeps every score finite.
MAX_PARAMETER = 1e3


def read_tensor(
    file: ModelFile, key: str, dtype: type[np.generic], shape: tuple[int | None, ...], limit: float = MAX_PARAMETER
) -> NDArray[Any]:
    """Return a stored array. None in `shape` is any positive size.

    Raises:
        ValueError: It has another type or shape, or a float that is not finite or whose magnitude exceeds `limit`.
    """
    array = file.get_ndarray(key)
    has_shape = array.ndim == len(shape) and all(
        size > 0 and expected in (None, size) for size, expected in zip(array.shape, shape, strict=True)
    )
    if array.dtype != dtype or not has_shape:
        raise ValueError(f"{key} is {array.dtype} {array.shape}; expected {np.dtype(dtype)} {shape}")
    if array.dtype.kind == "f" and not (np.abs(array) <= limit).all():
        raise ValueError(f"{key} has a value that is not a number between {-limit:g} and {limit:g}")
    return array


def read_scales(file: ModelFile, key: str, count: int) -> Floats:
    return read_tensor(file, key, np.float32, (count,), MAX_PARAMETER / MAX_QUANTIZED_WEIGHT)


def quantize_rows(matrix: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Return `matrix` as int8, and the factor that restores each row."""
    scales = (np.maximum(np.abs(matrix).max(axis=1), 1e-8) / MAX_QUANTIZED_WEIGHT).astype(np.float32)
    return np.rint(matrix / scales[:, None]).astype(np.int8, order="C"), scales


def compute_softmax(scores: Floats) -> Floats:
    """Return the softmax of each row. A score of minus infinity gets the probability 0."""
    exponentials: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
    exponentials /= exponentials.sum(axis=1, keepdims=True)
    return exponentials


@dataclass(frozen=True)
class QuantizedLinear:
    """An affine layer with int8 weights.

    BLAS adds in an order that depends on the size of the batch. But the weights are integers and the inputs are
    multiples of 1 / ACTIVATION_LEVELS, so every partial sum is exact in float32 and the order has no effect.
    """

    weights: Floats  # [input_count, output_count], with integer values
    scales: Floats  # [output_count]
    bias: Floats  # [output_count]

    @classmethod
    def from_floats(cls, weights: Floats, bias: Floats) -> Self:
        """Quantize `weights`, which are [output_count, input_count]."""
        integers, scales = quantize_rows(weights)
        return cls(integers.T.astype(np.float32, order="C"), scales, bias.astype(np.float32))

    @classmethod
    def from_file(cls, file: ModelFile, prefix: str, input_count: int, output_count: int | None = None) -> Self:
        weights = read_tensor(file, f"{prefix}.weights", np.int8, (input_count, output_count))
        scales = read_scales(file, f"{prefix}.scales", weights.shape[1])
        return cls(weights.astype(np.float32), scales, read_tensor(file, f"{prefix}.bias", np.float32, scales.shape))

    def to_arrays(self, prefix: str) -> dict[str, object]:
        return {
            f"{prefix}.weights": self.weights.astype(np.int8),
            f"{prefix}.scales": self.scales,
            f"{prefix}.bias": self.bias,
        }

    @property
    def output_count(self) -> int:
        return len(self.bias)

    def compute_outputs(self, inputs: Floats) -> Floats:
        outputs = inputs @ self.weights
        outputs *= self.scales
        outputs += self.bias
        return outputs

    def scale_outputs(self, factor: float) -> Self:
        return replace(self, scales=self.scales * np.float32(factor), bias=self.bias * np.float32(factor))
