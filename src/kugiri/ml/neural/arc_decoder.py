"""The kernel that scores the arcs within a window by dot products, and passes the probable ones to `MstDecoder`."""

from typing import Any

import cython
import numpy as np
from cython.cimports.kugiri.ml.decoding.mst import ROOT_HEAD, UNKNOWN_HEAD, MstDecoder
from cython.cimports.kugiri.ml.linear.weight_table import softmax
from cython.cimports.kugiri.util.buffers import get_buffer_pointer

# The decoder gets at most this many heads of a token, whose scores are within MAX_SCORE_GAP of the best.
MAX_KEPT_HEADS = cython.declare(cython.int, 8)
MAX_SCORE_GAP = cython.declare(cython.float, 10)
# The score of an arc that is added only so that the pruned graph has a spanning tree.
FALLBACK_ARC_SCORE = cython.declare(cython.double, -1e4)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def compute_dot_product(first: cython.p_float, second: cython.p_float, size: cython.int) -> cython.float:
    """`size` is a multiple of 8. A compiler vectorizes separate sums, but may not reorder a single one."""
    sums = cython.declare(cython.float[8])  # type: ignore[misc, valid-type]
    lane: cython.int
    _block: cython.int
    for lane in range(8):
        sums[lane] = 0
    for _block in range(size // 8):
        for lane in range(8):
            sums[lane] += first[lane] * second[lane]
        first += 8
        second += 8
    return (sums[0] + sums[4]) + (sums[1] + sums[5]) + (sums[2] + sums[6]) + (sums[3] + sums[7])


@cython.final
@cython.cclass
class ArcDecoder:
    """Decodes the sentences of one batch. Threads cannot share an instance.

    The score of an arc is `queries[dependent] @ keys[head] + distance_bias[max_distance + head - dependent]`. A token
    that is its own head is a root.
    """

    arrays: tuple[object, ...]
    queries: cython.p_float
    keys: cython.p_float
    distance_bias: cython.p_float
    scores: cython.p_float
    token_count: cython.Py_ssize_t
    size: cython.int
    max_distance: cython.int
    decoder: MstDecoder

    def __init__(self, queries: Any, keys: Any, distance_bias: Any) -> None:
        self.token_count, self.size = queries.shape
        self.max_distance = len(distance_bias) // 2
        scores = np.empty(2 * self.max_distance + 1, np.float32)
        self.arrays = queries, keys, distance_bias, scores
        self.queries = cython.cast(cython.p_float, get_buffer_pointer(queries, 4 * self.token_count * self.size))
        self.keys = cython.cast(cython.p_float, get_buffer_pointer(keys, 4 * self.token_count * self.size))
        self.distance_bias = cython.cast(cython.p_float, get_buffer_pointer(distance_bias, scores.nbytes))
        self.scores = cython.cast(cython.p_float, get_buffer_pointer(scores, scores.nbytes))
        self.decoder = MstDecoder.__new__(MstDecoder)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score_heads(self, token: cython.Py_ssize_t, first: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.int:
        """Fill `scores` for the heads from `first` to the end of the window or the sentence, and count them."""
        count: cython.int = min(token + self.max_distance + 1, end) - first
        biases: cython.p_float = self.distance_bias + (self.max_distance + first - token)
        index: cython.int
        for index in range(count):
            key: cython.p_float = self.keys + (first + index) * self.size
            self.scores[index] = compute_dot_product(self.queries + token * self.size, key, self.size) + biases[index]
        return count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_arcs(self, token: cython.Py_ssize_t, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.int:
        """Add the root arc of `token` and the arcs from its best heads, of which there is at least one."""
        first: cython.Py_ssize_t = max(token - self.max_distance, start)
        count: cython.int = self.score_heads(token, first, end)
        root_score: cython.float = self.scores[token - first]
        top_score: cython.float = 0
        rank: cython.int
        index: cython.int
        self.scores[token - first] = -1e30
        for rank in range(min(MAX_KEPT_HEADS, count - 1)):
            best: cython.int = 0
            best_score: cython.float = self.scores[0]
            for index in range(1, count):
                if self.scores[index] > best_score:
                    best = index
                    best_score = self.scores[index]
            if rank == 0:
                top_score = best_score
            if best_score < top_score - MAX_SCORE_GAP:
                break
            self.decoder.add_arc(first + best - start, token - start, best_score - top_score)
            self.scores[best] = -1e30
        return self.decoder.add_arc(ROOT_HEAD, token - start, root_score - top_score)

    @cython.cfunc
    def check_sentence(self, start: cython.Py_ssize_t, end: cython.Py_ssize_t, heads: cython.p_int) -> cython.int:
        if not 0 <= start <= end <= self.token_count:
            raise ValueError(f"the token range [{start}, {end}) is outside a batch of {self.token_count} tokens")
        token: cython.Py_ssize_t
        for token in range(start, end):
            head: cython.int = heads[token]
            if head != ROOT_HEAD and head != UNKNOWN_HEAD and (head == token or not start <= head < end):
                raise ValueError(f"token {token} has the head {head}; expected another token in [{start}, {end})")
        return 0

    def decode(self, sentence_starts: list[int], heads: object) -> None:
        """Replace each UNKNOWN_HEAD in `heads`, int32 [token_count], by the head in the best tree with the others."""
        head_data = cython.cast(cython.p_int, get_buffer_pointer(heads, 4 * self.token_count))
        sentence: cython.Py_ssize_t
        token: cython.Py_ssize_t
        head: cython.int
        for sentence in range(len(sentence_starts) - 1):
            start: cython.Py_ssize_t = sentence_starts[sentence]
            end: cython.Py_ssize_t = sentence_starts[sentence + 1]
            self.check_sentence(start, end, head_data)
            with cython.nogil:
                self.decoder.reset(end - start)
                for token in range(start, end):
                    head = head_data[token]
                    if head == UNKNOWN_HEAD:
                        self.add_arcs(token, start, end)
                    else:
                        self.decoder.fix_head(head if head == ROOT_HEAD else head - start, token - start)
                self.decoder.add_fallback_arcs(FALLBACK_ARC_SCORE)
                self.decoder.decode()
                for token in range(start, end):
                    head = self.decoder.get_head(token - start)
                    head_data[token] = head if head == ROOT_HEAD else start + head

    def compute_probabilities(self, sentence_starts: list[int], heads: object) -> list[float]:
        """Return the softmax probability of each of `heads`, which is 0 outside the window."""
        head_data = cython.cast(cython.p_int, get_buffer_pointer(heads, 4 * self.token_count))
        probabilities = []
        sentence: cython.Py_ssize_t
        token: cython.Py_ssize_t
        for sentence in range(len(sentence_starts) - 1):
            start: cython.Py_ssize_t = sentence_starts[sentence]
            end: cython.Py_ssize_t = sentence_starts[sentence + 1]
            self.check_sentence(start, end, head_data)
            for token in range(start, end):
                first: cython.Py_ssize_t = max(token - self.max_distance, start)
                count: cython.int = self.score_heads(token, first, end)
                index: cython.Py_ssize_t = (token if head_data[token] == ROOT_HEAD else head_data[token]) - first
                softmax(self.scores, count, cython.NULL)
                probabilities.append(self.scores[index] if 0 <= index < count else 0.0)
        return probabilities
