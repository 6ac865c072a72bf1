"""Tagging schemes. Each assigns a tag to the six states of one lattice; a smaller scheme ties several states."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kugiri.ml.decoding.linear_chain import LinearChainCrf
from kugiri.text.constants import BOUNDARY, JOINED, OPEN

# A word of length 1; the first, second and third grapheme of a longer word; any later inner grapheme; the last.
STATE_NAMES = ("S", "B", "B2", "B3", "M", "E")
S, B, B2, B3, M, E = range(len(STATE_NAMES))
TRANSITIONS = ((S, S), (S, B), (E, S), (E, B), (B, B2), (B, E), (B2, B3), (B2, E), (B3, M), (B3, E), (M, M), (M, E))
# The tag of each state, by the number of tags in the scheme.
STATE_TAGS = {2: "B B I I I I", 3: "O B I I I I", 4: "S B M M M E", 6: "S B B2 B3 M E"}
# OPEN, BOUNDARY and JOINED.
GAP_VALUE_COUNT = 3


def encode_masks(gaps: NDArray[np.uint8]) -> NDArray[np.int32]:
    """Return each grapheme's CRF mask index, from the `gaps` [graphemes + 1] on its two sides."""
    return gaps[:-1].astype(np.int32) * GAP_VALUE_COUNT + gaps[1:]


def decode_left_gaps(masks: NDArray[np.int32]) -> NDArray[np.int32]:
    """Return the gap before each grapheme, from the result of `encode_masks`."""
    return masks // GAP_VALUE_COUNT


def compute_states(gaps: NDArray[np.uint8]) -> list[int]:
    """Return each grapheme's state. No gap may be open."""
    states = []
    index_in_word = 0
    for left_gap, right_gap in itertools.pairwise(gaps.tolist()):
        index_in_word = 0 if left_gap == BOUNDARY else index_in_word + 1
        if right_gap == BOUNDARY:
            states.append(E if index_in_word else S)
        else:
            states.append(min(B + index_in_word, M))
    return states


class TagScheme:
    """The CRF of a tagging scheme, and the mapping between its parameters and those of the six-state lattice.

    Attributes:
        state_to_label: The CRF label of each state.
        label_to_state: One state for each CRF label.
        lattice_to_crf_transition: The CRF transition of each of `TRANSITIONS`.
        crf_to_lattice_transition: One of `TRANSITIONS` for each CRF transition.
    """

    def __init__(self, tag_count: int) -> None:
        state_tags = STATE_TAGS[tag_count].split()
        tags = list(dict.fromkeys(state_tags))
        self.state_to_label = [tags.index(tag) for tag in state_tags]
        self.label_to_state = [self.state_to_label.index(label) for label in range(tag_count)]
        self.word_initial_labels = sorted({self.state_to_label[S], self.state_to_label[B]})

        label_pairs = [(self.state_to_label[source], self.state_to_label[target]) for source, target in TRANSITIONS]
        crf_transitions = list(dict.fromkeys(label_pairs))
        self.lattice_to_crf_transition = [crf_transitions.index(pair) for pair in label_pairs]
        self.crf_to_lattice_transition = [label_pairs.index(pair) for pair in crf_transitions]

        masks = np.zeros((GAP_VALUE_COUNT, GAP_VALUE_COUNT, tag_count), bool)
        for state, label in enumerate(self.state_to_label):
            left_gaps = (OPEN, BOUNDARY if state in (S, B) else JOINED)
            right_gaps = (OPEN, BOUNDARY if state in (S, E) else JOINED)
            for left_gap, right_gap in itertools.product(left_gaps, right_gaps):
                masks[left_gap, right_gap, label] = True
        self.crf = LinearChainCrf(crf_transitions, masks.reshape(-1, tag_count))

    def compute_boundary_probabilities(
        self,
        scores: NDArray[np.floating],
        transitions: NDArray[np.floating],
        masks: NDArray[np.int32],
        sequence_starts: Sequence[int] = (0,),
    ) -> NDArray[np.float64]:
        """Return the probability of a boundary before each grapheme, from `scores` [graphemes, labels]."""
        marginals = self.crf.compute_marginals(
            np.ascontiguousarray(scores, np.float32), transitions.astype(np.float32), masks, sequence_starts
        )
        return np.asarray(marginals[:, self.word_initial_labels].sum(axis=1).clip(0, 1))
