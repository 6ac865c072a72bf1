"""The transformer `trees` component."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

import numpy as np

from kugiri.ml.decoding.mst import decode_sparse_mst
from kugiri.ml.transformer.heads import ArcBlock
from kugiri.pipeline.parser.model import ROOT_RELATION
from kugiri.pipeline.transformer.component import Prediction, TransformerComponent
from kugiri.pipeline.transformer.runtime import EncodedSentence
from kugiri.text.constants import ROOT

# The decoder receives this many of a token's most probable heads, and always its neighbors and the root.
CANDIDATE_COUNT = 16
# The log probability of an arc that the decoder may choose only if the constraints leave no other tree.
FALLBACK_SCORE = -1e4


def iter_candidate_arcs(block: ArcBlock, fixed_heads: Sequence[int | None]) -> Iterator[tuple[int, int, float]]:
    """Yield (head, dependent, score) for the dependents of `block` whose head is not fixed."""
    scores = block.log_probabilities.numpy()
    thresholds = np.sort(scores, 1)[:, -CANDIDATE_COUNT:][:, :1]
    is_adjacent = abs(np.array(block.heads) - np.array(block.dependents)[:, None]) <= 1
    rows, columns = np.nonzero((scores >= thresholds) | is_adjacent)
    for row, column, score in zip(rows.tolist(), columns.tolist(), scores[rows, columns].tolist(), strict=True):
        dependent, head = block.dependents[row], block.heads[column]
        if fixed_heads[dependent] is None:
            yield ROOT if head == dependent else head, dependent, score


def iter_fallback_arcs(fixed_heads: Sequence[int | None]) -> Iterator[tuple[int, int, float]]:
    """Yield arcs that connect the subtrees of the fixed arcs, so that a tree with one root exists after pruning."""
    tops = [token for token, head in enumerate(fixed_heads) if head is None]
    anchor = fixed_heads.index(ROOT) if ROOT in fixed_heads else next(iter(tops), None)
    for token in tops:
        if anchor is not None and token != anchor:
            yield anchor, token, FALLBACK_SCORE


def decode_heads(blocks: Sequence[ArcBlock], fixed_heads: Sequence[int | None]) -> list[int]:
    """Return each token's head in the best tree that has `fixed_heads`."""
    arcs = [(head, dependent, 0.0) for dependent, head in enumerate(fixed_heads) if head is not None]
    if arcs:
        arcs += iter_fallback_arcs(fixed_heads)
    for block in blocks:
        arcs += iter_candidate_arcs(block, fixed_heads)
    return decode_sparse_mst(len(fixed_heads), arcs)


def iter_head_probabilities(blocks: Sequence[ArcBlock], heads: Sequence[int]) -> Iterator[float]:
    for block in blocks:
        for dependent, row in zip(block.dependents, block.log_probabilities.exp().numpy(), strict=True):
            head = dependent if heads[dependent] == ROOT else heads[dependent]
            yield float(row[head - block.heads.start]) if head in block.heads else 0.0


class TransformerParser(TransformerComponent):
    """A graph-based parser: the maximum spanning tree with one root, and then a relation for each arc."""

    name: ClassVar[str] = "trees"
    provides: ClassVar[tuple[str, ...]] = ("head", "dep")

    @property
    def labels(self) -> Mapping[str, tuple[str, ...]]:
        return {"dep": tuple(dict.fromkeys([*self.network.labels.relations, ROOT_RELATION]))}

    def decode_sentence(self, sentence: EncodedSentence) -> Prediction:
        """The probability of a relation is conditional on the predicted head."""
        fixed_heads: list[int | None] = []
        for head, relation in zip(sentence.get_annotations("head"), sentence.get_annotations("dep"), strict=True):
            if head is None:
                fixed_heads.append(ROOT if relation == ROOT_RELATION else None)
            else:
                fixed_heads.append(head if head == ROOT else head - sentence.start)
        blocks = [
            block._replace(log_probabilities=block.log_probabilities.cpu())
            for block in self.network.parser_head.iter_arc_blocks(sentence.tokens)
        ]
        heads = decode_heads(blocks, fixed_heads)
        best = self.network.parser_head.score_relations(sentence.tokens, heads).softmax(1).max(1)
        relations = [self.network.labels.relations[index] for index in best.indices.tolist()]
        relation_probabilities = best.values.tolist()
        for token, head in enumerate(heads):
            if head == ROOT:
                relations[token] = ROOT_RELATION
                relation_probabilities[token] = 1.0
        return Prediction(
            {"head": [head if head == ROOT else head + sentence.start for head in heads], "dep": relations},
            {"head": list(iter_head_probabilities(blocks, heads)), "dep": relation_probabilities},
        )
