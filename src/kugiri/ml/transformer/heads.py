"""The heads that turn the states of one sentence into scores for the decoders."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn

HIDDEN_SIZE = 384
DROPOUT = 0.15
# Every head within this many tokens is a candidate, so that time is linear in the length of a sentence.
ARC_BLOCK_SIZE = 128
# Longer arcs share one distance bias in each direction.
MAX_BIAS_DISTANCE = 20


class ArcBlock(NamedTuple):
    """The log probabilities [dependents, heads] of some arcs. A token's arc to itself stands for the root."""

    dependents: range
    heads: range
    log_probabilities: Tensor


def create_projection(input_size: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(input_size, HIDDEN_SIZE), nn.GELU(), nn.Dropout(DROPOUT))


def create_classifier(input_size: int, label_count: int) -> nn.Sequential:
    return nn.Sequential(create_projection(input_size), nn.Linear(HIDDEN_SIZE, label_count))


def pool_tokens(characters: Tensor, offsets: list[tuple[int, int]]) -> Tensor:
    """Return [tokens, state_size]: the mean of the states of each token's first and last character."""
    starts, ends = torch.tensor(offsets, device=characters.device).T
    return (characters.index_select(0, starts) + characters.index_select(0, ends - 1)) / 2


class BoundaryHead(nn.Module):
    def __init__(self, state_size: int) -> None:
        super().__init__()
        self.classifier = create_classifier(2 * state_size, 1)

    def forward(self, characters: Tensor) -> Tensor:
        """Return the logit that a word starts at each character."""
        previous = nn.functional.pad(characters[:-1], (0, 0, 1, 0))
        logits: Tensor = self.classifier(torch.cat([previous, characters], 1))
        return logits[:, 0]


class ParserHead(nn.Module):
    """A bilinear arc scorer with a distance bias, and a relation classifier."""

    def __init__(self, state_size: int, relation_count: int) -> None:
        super().__init__()
        self.dependent_projection = create_classifier(state_size, HIDDEN_SIZE)
        self.head_projection = create_projection(state_size)
        # The bias of the distance 0 is the score of being the root.
        self.distance_classifier = create_classifier(state_size, 2 * MAX_BIAS_DISTANCE + 1)
        self.relation_classifier = create_classifier(2 * state_size, relation_count)

    def iter_arc_blocks(self, tokens: Tensor) -> Iterator[ArcBlock]:
        for start in range(0, len(tokens), ARC_BLOCK_SIZE):
            end = min(start + ARC_BLOCK_SIZE, len(tokens))
            head_start = max(start - ARC_BLOCK_SIZE, 0)
            head_end = min(end + ARC_BLOCK_SIZE, len(tokens))
            dependents = tokens[start:end]
            scores = self.dependent_projection(dependents) @ self.head_projection(tokens[head_start:head_end]).T
            distances = (torch.arange(head_start, head_end) - torch.arange(start, end)[:, None]).to(tokens.device)
            buckets = distances.clamp(-MAX_BIAS_DISTANCE, MAX_BIAS_DISTANCE) + MAX_BIAS_DISTANCE
            scores = scores * (distances != 0) / HIDDEN_SIZE**0.5
            scores = scores + self.distance_classifier(dependents).gather(1, buckets)
            yield ArcBlock(range(start, end), range(head_start, head_end), scores.log_softmax(1))

    def score_relations(self, tokens: Tensor, heads: list[int]) -> Tensor:
        """Return the logits [tokens, relations], given each token's head. The row of a root is meaningless."""
        head_states = tokens.index_select(0, torch.tensor(heads, device=tokens.device).clamp(min=0))
        logits: Tensor = self.relation_classifier(torch.cat([tokens, head_states], 1))
        return logits
