"""Tables that are composed of other tables: class-based models and query-time mixtures."""

from collections.abc import Sequence

import cython
from cython.cimports.kugiri.lm.storage.probing_table import SCORE_BLOCK_SIZE, ProbingNgramTable
from cython.cimports.kugiri.util.buffers import get_buffer_pointer
from cython.cimports.libc.math import exp, log10

from kugiri.lm import constants

UNKNOWN = cython.declare(cython.uint, constants.UNKNOWN)
BEGIN = cython.declare(cython.uint, constants.BEGIN)
NO_TOKEN = cython.declare(cython.uint, constants.NO_TOKEN)
LOG_ZERO = cython.declare(cython.double, constants.LOG_ZERO)
LN_10 = cython.declare(cython.double, 2.302585092994046)


@cython.cclass
class ClassNgramTable(ProbingNgramTable):  # type: ignore[misc]
    """A back-off model whose lowest order is P(to(w) | from(v)) · P(w | to(w)).

    Args:
        vocabulary_size: The number of word ids.
        unigrams: The emission probabilities P(w | to(w)).
        tables: The frequent word sequences of each order from 2.
        classes: Each word's "to" class and "from" class (uint32), of shape [vocabulary_size, 2].
        transitions: The class bigram model P(to(w) | from(v)).
    """

    transitions: ProbingNgramTable
    classes: cython.p_uint

    def __init__(
        self,
        vocabulary_size: int,
        unigrams: memoryview,
        tables: Sequence[memoryview],
        classes: memoryview,
        transitions: ProbingNgramTable,
    ) -> None:
        ProbingNgramTable.__init__(self, vocabulary_size, unigrams, tables)
        self.classes = cython.cast(cython.p_uint, get_buffer_pointer(classes, 8 * self.vocabulary_size))
        self.buffers.append(classes)
        self.transitions = transitions
        self.order = max(self.order, 2)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score_block(
        self, ids: cython.p_const_uint, count: cython.int, scores: cython.p_float, lengths: cython.p_uchar
    ) -> cython.void:
        # Three ids for each word that backs off to its class: NO_TOKEN, the previous "from" class, and its "to" class.
        class_ids = cython.declare(cython.uint[SCORE_BLOCK_SIZE])  # type: ignore[misc]
        class_scores = cython.declare(cython.float[SCORE_BLOCK_SIZE])  # type: ignore[misc]
        class_lengths = cython.declare(cython.uchar[SCORE_BLOCK_SIZE])  # type: ignore[misc]
        positions = cython.declare(cython.int[SCORE_BLOCK_SIZE])  # type: ignore[misc]
        pending_count: cython.int = 0
        i: cython.int
        j: cython.int
        ProbingNgramTable.score_block(self, ids, count, scores, lengths)
        for i in range(count):
            if lengths[i] == 1 and ids[i] < self.vocabulary_size and ids[i] != BEGIN:
                has_context: cython.bint = i > 0 and ids[i - 1] < self.vocabulary_size
                class_ids[3 * pending_count] = NO_TOKEN
                class_ids[3 * pending_count + 1] = self.classes[2 * ids[i - 1] + 1] if has_context else NO_TOKEN
                class_ids[3 * pending_count + 2] = self.classes[2 * ids[i]]
                positions[pending_count] = i
                pending_count += 1
            if 3 * pending_count + 3 > SCORE_BLOCK_SIZE or i + 1 == count:
                self.transitions.score_block(class_ids, 3 * pending_count, class_scores, class_lengths)
                for j in range(pending_count):
                    scores[positions[j]] += class_scores[3 * j + 2]
                    lengths[positions[j]] = class_lengths[3 * j + 2]
                pending_count = 0


@cython.cclass
class MixtureNgramTable(ProbingNgramTable):  # type: ignore[misc]
    """A linear interpolation, as a linked list: `weight` times the probability in `member`, plus that in `tail`.

    Args:
        member: One model. It gives zero probability to a word that is not in its vocabulary.
        member_ids: For each word id of the mixture, its id in `member` (uint32).
        weight: The interpolation weight of `member`.
        tail: The other members, or None.
    """

    member: ProbingNgramTable
    tail: ProbingNgramTable
    member_ids: cython.p_uint
    weight: cython.double

    def __init__(
        self, member: ProbingNgramTable, member_ids: memoryview, weight: float, tail: ProbingNgramTable | None
    ) -> None:
        self.buffers = [member_ids]
        self.vocabulary_size = member_ids.nbytes // 4
        self.member_ids = cython.cast(cython.p_uint, get_buffer_pointer(member_ids, 4 * self.vocabulary_size))
        self.member = member
        self.weight = weight
        self.tail = tail
        self.order = member.order if tail is None else max(member.order, tail.order)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def score_block(
        self, ids: cython.p_const_uint, count: cython.int, scores: cython.p_float, lengths: cython.p_uchar
    ) -> cython.void:
        mapped_ids = cython.declare(cython.uint[SCORE_BLOCK_SIZE])  # type: ignore[misc]
        member_scores = cython.declare(cython.float[SCORE_BLOCK_SIZE])  # type: ignore[misc]
        member_lengths = cython.declare(cython.uchar[SCORE_BLOCK_SIZE])  # type: ignore[misc]
        i: cython.int
        mapped_ids[0] = NO_TOKEN
        for i in range(count):
            mapped_ids[i] = self.member_ids[ids[i]] if ids[i] < self.vocabulary_size else NO_TOKEN
            scores[i] = LOG_ZERO
            lengths[i] = 1
        self.member.score_block(mapped_ids, count, member_scores, member_lengths)
        if self.tail is not None:
            self.tail.score_block(ids, count, scores, lengths)
        for i in range(count):
            if mapped_ids[i] == NO_TOKEN or mapped_ids[i] == BEGIN:
                scores[i] = 0
            elif mapped_ids[i] != UNKNOWN or ids[i] == UNKNOWN:
                scores[i] = log10(self.weight * exp(LN_10 * member_scores[i]) + exp(LN_10 * scores[i]))
                lengths[i] = max(lengths[i], member_lengths[i])
