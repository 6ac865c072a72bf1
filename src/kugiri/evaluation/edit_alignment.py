"""Edit-distance alignment of a hypothesis with a reference, with the costs and tie-breaking of NIST sclite."""

from array import array
from collections.abc import Hashable, Sequence

import cython
from cython.cimports.kugiri.util.buffers import get_buffer_pointer

from kugiri.errors import KugiriError

CORRECT = cython.declare(cython.uchar, ord("C"))
SUBSTITUTION = cython.declare(cython.uchar, ord("S"))
DELETION = cython.declare(cython.uchar, ord("D"))
INSERTION = cython.declare(cython.uchar, ord("I"))
SUBSTITUTION_COST = cython.declare(cython.int, 4)
# The cost of an insertion or a deletion.
INDEL_COST = cython.declare(cython.int, 3)
# In tokens. The backpointer table has one byte for each pair of tokens.
MAX_SEQUENCE_LENGTH = 10_000


def align_sequences(reference: Sequence[Hashable], hypothesis: Sequence[Hashable]) -> str:
    """Return the cheapest edit script, with one letter for each step: Correct, Substitution, Deletion or Insertion."""
    length = max(len(reference), len(hypothesis))
    if length > MAX_SEQUENCE_LENGTH:
        raise KugiriError(f"an utterance has at most {MAX_SEQUENCE_LENGTH:,} words or characters, not {length:,}")
    row_count: cython.Py_ssize_t = len(reference) + 1
    width: cython.Py_ssize_t = len(hypothesis) + 1
    token_ids: dict[Hashable, int] = {}
    reference_array = array("i", [token_ids.setdefault(token, len(token_ids)) for token in reference])
    hypothesis_array = array("i", [token_ids.setdefault(token, len(token_ids)) for token in hypothesis])
    cost_buffer = bytearray(4 * width)
    backpointer_buffer = bytearray(row_count * width)
    reference_ids = cython.cast(cython.p_int, get_buffer_pointer(reference_array, 4 * len(reference)))
    hypothesis_ids = cython.cast(cython.p_int, get_buffer_pointer(hypothesis_array, 4 * len(hypothesis)))
    costs = cython.cast(cython.p_int, get_buffer_pointer(cost_buffer, 4 * width))  # One row, updated in place.
    backpointers = cython.cast(cython.p_uchar, get_buffer_pointer(backpointer_buffer, row_count * width))
    i: cython.Py_ssize_t
    j: cython.Py_ssize_t
    with cython.nogil:
        for j in range(width):
            costs[j] = INDEL_COST * j
            backpointers[j] = INSERTION
        for i in range(1, row_count):
            diagonal_cost: cython.int = costs[0]
            costs[0] = INDEL_COST * i
            backpointers[i * width] = DELETION
            for j in range(1, width):
                differs: cython.bint = reference_ids[i - 1] != hypothesis_ids[j - 1]
                best_cost: cython.int = diagonal_cost + (SUBSTITUTION_COST if differs else 0)
                operation: cython.uchar = SUBSTITUTION if differs else CORRECT
                if costs[j - 1] + INDEL_COST < best_cost:
                    best_cost = costs[j - 1] + INDEL_COST
                    operation = INSERTION
                if costs[j] + INDEL_COST < best_cost:
                    best_cost = costs[j] + INDEL_COST
                    operation = DELETION
                diagonal_cost = costs[j]
                costs[j] = best_cost
                backpointers[i * width + j] = operation
    operations = bytearray()
    i = row_count - 1
    j = width - 1
    while i or j:
        operation = backpointers[i * width + j]
        operations.append(operation)
        if operation != INSERTION:
            i -= 1
        if operation != DELETION:
            j -= 1
    return operations[::-1].decode()
