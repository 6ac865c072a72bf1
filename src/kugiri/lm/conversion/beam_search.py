"""Beam search through a lattice of candidate words, scored by one or two language models."""

from collections.abc import Sequence
from typing import Any

import cython
from cython.cimports.kugiri.lm.conversion.beam_search import (
    ID_BUFFER_SIZE,
    MAX_MODELS,
    BeamHypothesis,
    Expansion,
    PackedCandidate,
)
from cython.cimports.kugiri.lm.storage.probing_table import SCORE_BLOCK_SIZE, ProbingNgramTable
from cython.cimports.kugiri.util.buffers import resize_block
from cython.cimports.kugiri.util.hashing import HASH_MULTIPLIER
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memset

from kugiri.lm import constants

BEGIN = cython.declare(cython.uint, constants.BEGIN)
END = cython.declare(cython.uint, constants.END)
NO_TOKEN = cython.declare(cython.uint, constants.NO_TOKEN)
MIN_SCORE = cython.declare(cython.double, -1e300)
# The maximum number of ids of a candidate in one model. With a state, they must fit in one score block.
MAX_CANDIDATE_IDS = 512


@cython.cclass
class CandidateList:
    """The candidates of one lattice edge, packed into C arrays.

    Args:
        candidates: Tuples that begin with the text, its word ids in each model, and its log10 weight.
    """

    candidates = cython.declare(list, visibility="readonly")
    packed: cython.pointer[PackedCandidate]
    ids: cython.p_uint
    count: cython.int

    def __init__(self, candidates: Sequence[Sequence[Any]]) -> None:
        self.count = 0
        self.candidates = list(candidates)
        total_id_count = sum([len(ids) for candidate in self.candidates for ids in candidate[1]])
        self.packed = cython.cast(
            cython.pointer[PackedCandidate],
            resize_block(self.packed, len(self.candidates) * cython.sizeof(PackedCandidate)),
        )
        self.ids = cython.cast(cython.p_uint, resize_block(self.ids, 4 * total_id_count))
        id_offset: cython.int = 0
        model_index: cython.int
        character: cython.Py_UCS4
        for candidate in self.candidates:
            text: str = candidate[0]
            packed: cython.pointer[PackedCandidate] = self.packed + self.count
            memset(packed, 0, cython.sizeof(PackedCandidate))
            packed.weight = candidate[2]
            for model_index, ids in enumerate(candidate[1]):
                if model_index >= MAX_MODELS or len(ids) > MAX_CANDIDATE_IDS:
                    raise ValueError(f"the candidate {text!r:.40} has too many ids ({len(ids)}) in model {model_index}")
                packed.id_offset[model_index] = id_offset
                packed.id_count[model_index] = len(ids)
                for word_id in ids:
                    self.ids[id_offset] = word_id
                    id_offset += 1
            # The hash is polynomial, so that it does not depend on how a text is segmented.
            packed.hash_factor = 1
            for character in text:
                packed.text_hash = packed.text_hash * HASH_MULTIPLIER + ord(character) + 1
                packed.hash_factor *= HASH_MULTIPLIER
            self.count += 1

    def __dealloc__(self) -> None:
        free(self.packed)
        free(self.ids)


@cython.final
@cython.cclass
class BeamSearch:
    """An n-best beam search with hypothesis recombination.

    The state of a hypothesis is the longest n-gram that it matched, because no earlier word can affect a later score.

    Args:
        models: The table of each language model, with the weight of its scores.
        top: The number of results, and the maximum number of hypotheses with one state at one position.
        beam_width: The maximum number of hypotheses at one position.
        beam_threshold: A hypothesis that is this far below the best at its position is pruned, in log10.
    """

    tables: list[ProbingNgramTable]
    model_count: cython.int
    model_weights = cython.declare(cython.double[MAX_MODELS])  # type: ignore[misc]
    top: cython.int
    beam_width: cython.int
    beam_threshold: cython.double
    max_state_length: cython.int
    hypotheses: cython.pointer[BeamHypothesis]  # [positions, beam_width]
    states: cython.p_uint  # [positions, beam_width, model_count, max_state_length]
    beam_sizes: cython.p_int  # [positions]
    score_cutoffs: cython.p_double  # [positions]: the score that a new hypothesis must exceed
    # Expansions are scored in batches. Each adds NO_TOKEN, its state and its new ids to each model's row of ids.
    expansions = cython.declare(Expansion[SCORE_BLOCK_SIZE])
    expansion_count: cython.int
    pending_ids = cython.declare(cython.uint[ID_BUFFER_SIZE])  # type: ignore[misc]  # [MAX_MODELS, SCORE_BLOCK_SIZE]
    pending_id_counts = cython.declare(cython.int[MAX_MODELS])  # type: ignore[misc]

    def __init__(
        self, models: Sequence[tuple[ProbingNgramTable, float]], top: int, beam_width: int, beam_threshold: float
    ) -> None:
        model_index: cython.int
        table: ProbingNgramTable
        self.top = top
        self.beam_width = beam_width
        self.beam_threshold = beam_threshold
        self.tables = []
        for model_index, (table, weight) in enumerate(models[:MAX_MODELS]):
            self.tables.append(table)
            self.model_weights[model_index] = weight
            self.max_state_length = max(self.max_state_length, table.order - 1)
        self.model_count = len(self.tables)

    def __dealloc__(self) -> None:
        free(self.hypotheses)
        free(self.states)
        free(self.beam_sizes)
        free(self.score_cutoffs)

    def find_best_paths(
        self, edges: list[tuple[int, int, CandidateList]], final_position: cython.Py_ssize_t
    ) -> list[tuple[float, list[tuple[int, int]]]]:
        """Return the `top` paths from position 0 to `final_position`, best first.

        `edges` are (start, end, candidates), sorted by start. A path is its score and its steps, each of which is an
        (edge index, candidate index).
        """
        start: cython.Py_ssize_t
        end: cython.Py_ssize_t
        candidates: CandidateList
        current_position: cython.Py_ssize_t = 0
        self.initialize_beams(final_position + 1)
        for edge_index, (start, end, candidates) in enumerate(edges):
            if not current_position <= start < end <= final_position:
                raise ValueError(f"edge {edge_index}, from {start} to {end}, is unsorted or out of range")
            if not self.model_count or candidates is None:
                raise ValueError(f"edge {edge_index} has no candidates, or there is no model to score them")
            if start > current_position:
                self.score_expansions()
                current_position = start
            self.expand_edge(start, end, candidates, edge_index)
        self.score_expansions()
        paths = [self.trace_path(final_position * self.beam_width + i) for i in range(self.beam_sizes[final_position])]
        return sorted(paths, reverse=True)[: self.top]

    @cython.cfunc
    def initialize_beams(self, position_count: cython.Py_ssize_t) -> cython.int:
        """Allocate empty beams, and put the hypothesis with the state <s> at position 0."""
        capacity: cython.Py_ssize_t = position_count * self.beam_width
        state_capacity: cython.Py_ssize_t = capacity * self.model_count * self.max_state_length + 1
        i: cython.Py_ssize_t
        self.hypotheses = cython.cast(
            cython.pointer[BeamHypothesis], resize_block(self.hypotheses, capacity * cython.sizeof(BeamHypothesis))
        )
        self.states = cython.cast(cython.p_uint, resize_block(self.states, 4 * state_capacity))
        self.beam_sizes = cython.cast(cython.p_int, resize_block(self.beam_sizes, 4 * position_count))
        self.score_cutoffs = cython.cast(cython.p_double, resize_block(self.score_cutoffs, 8 * position_count))
        for i in range(position_count):
            self.beam_sizes[i] = 0
            self.score_cutoffs[i] = MIN_SCORE
        memset(self.hypotheses, 0, cython.sizeof(BeamHypothesis))
        self.hypotheses[0].backpointer = -1
        self.beam_sizes[0] = 1
        for i in range(self.model_count):
            self.hypotheses[0].state_length[i] = min(self.max_state_length, 1)
            self.states[i * self.max_state_length] = BEGIN
        return 0

    @cython.cfunc
    def trace_path(self, index: cython.Py_ssize_t) -> tuple[float, list[tuple[int, int]]]:
        """Follow the backpointers from the hypothesis at `index`."""
        score = self.hypotheses[index].score
        steps = []
        while self.hypotheses[index].backpointer >= 0:
            steps.append((self.hypotheses[index].edge_index, self.hypotheses[index].candidate_index))
            index = self.hypotheses[index].backpointer
        return score, steps[::-1]

    @cython.cfunc
    @cython.exceptval(check=False)
    def expand_edge(
        self, start: cython.Py_ssize_t, end: cython.Py_ssize_t, candidates: CandidateList, edge_index: cython.int
    ) -> cython.void:
        """Queue an expansion for each pair of a hypothesis at `start` and one of `candidates`."""
        parent_index: cython.Py_ssize_t
        candidate_index: cython.int
        model: cython.int
        k: cython.int
        for parent_index in range(start * self.beam_width, start * self.beam_width + self.beam_sizes[start]):
            parent: cython.pointer[BeamHypothesis] = self.hypotheses + parent_index
            if parent.score < self.score_cutoffs[start]:
                continue
            for candidate_index in range(candidates.count):
                candidate: cython.pointer[PackedCandidate] = candidates.packed + candidate_index
                for model in range(self.model_count):
                    id_count: cython.int = 1 + parent.state_length[model] + candidate.id_count[model]
                    if self.pending_id_counts[model] + id_count > SCORE_BLOCK_SIZE:
                        self.score_expansions()
                expansion: cython.pointer[Expansion] = self.expansions + self.expansion_count
                expansion.position = end
                child: cython.pointer[BeamHypothesis] = cython.address(expansion.hypothesis)
                child.score = parent.score + candidate.weight
                child.text_hash = parent.text_hash * candidate.hash_factor + candidate.text_hash
                child.state_hash = 0
                child.backpointer = parent_index
                child.edge_index = edge_index
                child.candidate_index = candidate_index
                for model in range(self.model_count):
                    ids: cython.p_uint = self.pending_ids + model * SCORE_BLOCK_SIZE + self.pending_id_counts[model]
                    state_length: cython.int = parent.state_length[model]
                    ids[0] = NO_TOKEN
                    for k in range(state_length):
                        ids[1 + k] = self.states[(parent_index * self.model_count + model) * self.max_state_length + k]
                    for k in range(candidate.id_count[model]):
                        ids[1 + state_length + k] = candidates.ids[candidate.id_offset[model] + k]
                    expansion.id_start[model] = self.pending_id_counts[model] + 1 + state_length
                    expansion.id_end[model] = expansion.id_start[model] + candidate.id_count[model]
                    self.pending_id_counts[model] = expansion.id_end[model]
                self.expansion_count += 1

    @cython.cfunc
    @cython.exceptval(check=False)
    def score_expansions(self) -> cython.void:
        """Score the queued expansions in one block for each model, and add them to their beams."""
        scores = cython.declare(cython.float[SCORE_BLOCK_SIZE])  # type: ignore[misc]
        lengths = cython.declare(cython.uchar[SCORE_BLOCK_SIZE])  # type: ignore[misc]
        expansion: cython.pointer[Expansion]
        table: ProbingNgramTable
        model: cython.int
        i: cython.int
        k: cython.int
        for model, table in enumerate(self.tables):
            ids: cython.p_uint = self.pending_ids + model * SCORE_BLOCK_SIZE
            table.score_block(ids, self.pending_id_counts[model], scores, lengths)
            for i in range(self.expansion_count):
                expansion = self.expansions + i
                hypothesis: cython.pointer[BeamHypothesis] = cython.address(expansion.hypothesis)
                end: cython.int = expansion.id_end[model]
                for k in range(expansion.id_start[model], end):
                    hypothesis.score += self.model_weights[model] * scores[k]
                state_length: cython.int = 0 if ids[end - 1] == END else min(lengths[end - 1], table.order - 1)
                hypothesis.state_length[model] = state_length
                for k in range(end - state_length, end):
                    hypothesis.state_hash = (hypothesis.state_hash + ids[k] + 1) * HASH_MULTIPLIER
            self.pending_id_counts[model] = 0
        for i in range(self.expansion_count):
            if self.expansions[i].hypothesis.score > self.score_cutoffs[self.expansions[i].position]:
                self.add_to_beam(self.expansions + i)
        self.expansion_count = 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_to_beam(self, expansion: cython.pointer[Expansion]) -> cython.void:
        """Append a hypothesis to its beam, or let it replace one with a lower score.

        It competes with the one that has the same state and text; else with the worst of `top` that have the same
        state; else, if the beam is full, with the worst in the beam.
        """
        position: cython.Py_ssize_t = expansion.position
        hypothesis: cython.pointer[BeamHypothesis] = cython.address(expansion.hypothesis)
        beam: cython.pointer[BeamHypothesis] = self.hypotheses + position * self.beam_width
        beam_size: cython.int = self.beam_sizes[position]
        same_state_count: cython.int = 0
        slot: cython.int = 0
        worst_slot: cython.int = 0
        model: cython.int
        i: cython.int
        for i in range(beam_size):
            if beam[i].score < beam[worst_slot].score:
                worst_slot = i
            if beam[i].state_hash == hypothesis.state_hash:
                if beam[i].text_hash == hypothesis.text_hash:
                    slot = i
                    same_state_count = self.top
                    break
                if not same_state_count or beam[i].score < beam[slot].score:
                    slot = i
                same_state_count += 1
        if same_state_count < self.top:
            if beam_size < self.beam_width:
                slot = beam_size
            else:
                slot = worst_slot
                self.score_cutoffs[position] = max(self.score_cutoffs[position], beam[worst_slot].score)
        if slot == beam_size or hypothesis.score > beam[slot].score:
            beam[slot] = expansion.hypothesis
            if slot == beam_size:
                self.beam_sizes[position] += 1
            self.score_cutoffs[position] = max(self.score_cutoffs[position], hypothesis.score - self.beam_threshold)
            for model in range(self.model_count):
                state_index: cython.Py_ssize_t = (position * self.beam_width + slot) * self.model_count + model
                state: cython.p_uint = self.states + state_index * self.max_state_length
                state_start: cython.int = expansion.id_end[model] - hypothesis.state_length[model]
                for i in range(hypothesis.state_length[model]):
                    state[i] = self.pending_ids[model * SCORE_BLOCK_SIZE + state_start + i]
