"""The loops of the neural runtime around its matrix products. They release the GIL.

Each row is computed by the same instructions wherever it is in a batch, so its result does not depend on the batch.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.kugiri.util.buffers import get_buffer_pointer
from cython.cimports.libc.math import fabsf

# Activations are multiples of 1 / ACTIVATION_LEVELS. `layers.QuantizedLinear` has the reason.
ACTIVATION_LEVELS = 256
# The most units of one LSTM direction, and half of the most embedding dimensions.
MAX_HIDDEN_SIZE = 128


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def approximate_tanh(value: cython.float) -> cython.float:
    """The [7/6] Padé approximant, within 1e-4 of tanh. It has no branch and no call, so that its loops vectorize."""
    limit: cython.float = 4.97
    clipped: cython.float = (fabsf(value + limit) - fabsf(value - limit)) / 2
    square: cython.float = clipped * clipped
    numerator: cython.float = clipped * (135135 + square * (17325 + square * (378 + square)))
    return numerator / (135135 + square * (62370 + square * (3150 + square * 28)))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def round_activation(value: cython.float) -> cython.float:
    """Round a value in [-1, 1] to a multiple of 1 / ACTIVATION_LEVELS."""
    offset: cython.float = 256.5
    return cython.cast(cython.float, cython.cast(cython.int, value * 256 + offset) - 256) / 256


@cython.cfunc
def get_float_pointer(array: Any, count: cython.Py_ssize_t) -> cython.p_float:
    return cython.cast(cython.p_float, get_buffer_pointer(array, 4 * count))


def apply_tanh(values: Any) -> None:
    """Replace each element of a float32 array by its tanh, rounded as an activation."""
    row_count: cython.Py_ssize_t = len(values)
    width: cython.Py_ssize_t = values.shape[1]
    data: cython.p_float = get_float_pointer(values, row_count * width)
    _row: cython.Py_ssize_t
    column: cython.Py_ssize_t
    with cython.nogil:
        for _row in range(row_count):
            for column in range(width):
                data[column] = round_activation(approximate_tanh(data[column]))
            data += width


def sum_embeddings(table: Any, scales: Any, row_indices: Any) -> Any:
    """Return the sum of each token's embeddings, as float32 [token_count, width].

    Args:
        table: int8 [row_count, width].
        scales: float32 [row_count], the factor of each row.
        row_indices: intp [token_count, feature_count]. An index outside the table adds nothing.
    """
    row_count: cython.Py_ssize_t = len(table)
    width: cython.Py_ssize_t = table.shape[1]
    token_count: cython.Py_ssize_t = len(row_indices)
    feature_count: cython.Py_ssize_t = row_indices.shape[1]
    result = np.zeros((token_count, width), np.float32)
    rows = cython.cast(cython.p_schar, get_buffer_pointer(table, row_count * width))
    index_bytes: cython.Py_ssize_t = token_count * feature_count * cython.sizeof(cython.Py_ssize_t)
    indices = cython.cast(cython.p_Py_ssize_t, get_buffer_pointer(row_indices, index_bytes))
    row_scales: cython.p_float = get_float_pointer(scales, row_count)
    sums: cython.p_float = get_float_pointer(result, token_count * width)
    token: cython.Py_ssize_t
    feature: cython.Py_ssize_t
    column: cython.Py_ssize_t
    with cython.nogil:
        for token in range(token_count):
            for feature in range(feature_count):
                index: cython.Py_ssize_t = indices[token * feature_count + feature]
                if 0 <= index < row_count:
                    scale: cython.float = row_scales[index]
                    row: cython.p_schar = rows + index * width
                    for column in range(width):
                        sums[column] += scale * row[column]
            sums += width
    return result


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def update_cell(
    hidden_size: cython.Py_ssize_t,
    input_products: cython.p_float,
    recurrent_products: cython.p_float,
    coefficients: cython.p_float,
    cell: cython.p_float,
    hidden: cython.p_float,
) -> cython.void:
    """Advance one direction of one sequence by a token. sigmoid(x) is (tanh(x / 2) + 1) / 2."""
    gates = cython.declare(cython.float[512])  # type: ignore[misc, valid-type]
    gate_count: cython.Py_ssize_t = 4 * hidden_size
    index: cython.Py_ssize_t
    for index in range(gate_count):
        gates[index] = approximate_tanh(
            input_products[index] * coefficients[index]
            + recurrent_products[index] * coefficients[gate_count + index]
            + coefficients[2 * gate_count + index]
        )
    for index in range(hidden_size):
        retained: cython.float = (gates[hidden_size + index] + 1) * cell[index]
        cell[index] = (retained + (gates[index] + 1) * gates[2 * hidden_size + index]) / 2
    for index in range(hidden_size):
        hidden[index] = round_activation((gates[3 * hidden_size + index] + 1) / 2 * approximate_tanh(cell[index]))


def add_bilstm_outputs(
    states: Any, input_products: Any, recurrent_weights: Any, coefficients: Any, lengths: list[int]
) -> None:
    """Run both directions of an LSTM over consecutive sequences, all at once, and add its outputs to `states`.

    Args:
        states: float32 [token_count, 2 * hidden_size].
        input_products: float32 [token_count, 2, 4 * hidden_size]. The gates are input, forget, cell and output.
        recurrent_weights: float32 [2, hidden_size, 4 * hidden_size].
        coefficients: float32 [2, 3, 4 * hidden_size]: the factor of the input product, the factor of the recurrent
            product, and the bias. Those of the three sigmoid gates are halved.
        lengths: The length of each sequence, in descending order.
    """
    token_count: cython.Py_ssize_t = len(states)
    sequence_count: cython.Py_ssize_t = len(lengths)
    hidden_size: cython.Py_ssize_t = recurrent_weights.shape[1]
    gate_count: cython.Py_ssize_t = 4 * hidden_size
    if hidden_size > MAX_HIDDEN_SIZE:
        raise ValueError(f"hidden_size is {hidden_size}; expected at most {MAX_HIDDEN_SIZE}")
    if sum(lengths) != token_count or lengths != sorted(lengths, reverse=True) or lengths[-1] < 1:
        raise ValueError(f"lengths must be positive and descending, and add up to {token_count}")
    length_array = np.array(lengths, np.int32)
    hidden = np.zeros((2, sequence_count, hidden_size), np.float32)
    cells = np.zeros_like(hidden)
    products = np.zeros((2, sequence_count, gate_count), np.float32)
    length_data = cython.cast(cython.p_int, get_buffer_pointer(length_array, 4 * sequence_count))
    state_data: cython.p_float = get_float_pointer(states, token_count * 2 * hidden_size)
    input_data: cython.p_float = get_float_pointer(input_products, token_count * 2 * gate_count)
    coefficient_data: cython.p_float = get_float_pointer(coefficients, 6 * gate_count)
    hidden_data: cython.p_float = get_float_pointer(hidden, 2 * sequence_count * hidden_size)
    cell_data: cython.p_float = get_float_pointer(cells, 2 * sequence_count * hidden_size)
    product_data: cython.p_float = get_float_pointer(products, 2 * sequence_count * gate_count)
    active_count: cython.Py_ssize_t = sequence_count
    active_hidden, active_products = hidden, products
    matmul = np.matmul
    step: cython.Py_ssize_t
    direction: cython.Py_ssize_t
    sequence: cython.Py_ssize_t
    unit: cython.Py_ssize_t
    for step in range(length_data[0]):
        if length_data[active_count - 1] <= step:
            while length_data[active_count - 1] <= step:
                active_count -= 1
            active_hidden, active_products = hidden[:, :active_count], products[:, :active_count]
        if step > 0:
            matmul(active_hidden, recurrent_weights, active_products)
        with cython.nogil:
            for direction in range(2):
                start: cython.Py_ssize_t = 0
                for sequence in range(active_count):
                    token: cython.Py_ssize_t = start + (length_data[sequence] - 1 - step if direction else step)
                    row: cython.Py_ssize_t = direction * sequence_count + sequence
                    outputs: cython.p_float = hidden_data + row * hidden_size
                    update_cell(
                        hidden_size,
                        input_data + (2 * token + direction) * gate_count,
                        product_data + row * gate_count,
                        coefficient_data + direction * 3 * gate_count,
                        cell_data + row * hidden_size,
                        outputs,
                    )
                    state: cython.p_float = state_data + (2 * token + direction) * hidden_size
                    for unit in range(hidden_size):
                        state[unit] += outputs[unit]
                    start += length_data[sequence]
