"""The training examples of an encoder, and their loss. An unannotated value adds nothing to it."""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from kugiri.analyzer import split_into_batches
from kugiri.ml.decoding.bilou import compute_bilou_marginals
from kugiri.ml.transformer.heads import ParserHead, pool_tokens
from kugiri.pipeline.dataset import check_label_count
from kugiri.pipeline.ner.scorer import MAX_ENTITY_TYPES
from kugiri.pipeline.pipeline import Pipeline
from kugiri.pipeline.transformer.labels import LabelSet
from kugiri.pipeline.transformer.network import Network
from kugiri.pipeline.transformer.runtime import extract_sentence
from kugiri.pipeline.transformer.storage import StoredLabels
from kugiri.text.attributes import COMPONENT_BY_COLUMN
from kugiri.text.constants import BOUNDARY, OPEN, ROOT
from kugiri.text.doc import Doc
from kugiri.training.component_training import complete_segmentation

# A sentence with more characters and tokens in total is split between tokens, which bounds the memory of a step.
MAX_EXAMPLE_LENGTH = 1024
MAX_RELATIONS = 1024


class Example(NamedTuple):
    """A sentence with its annotation.

    Attributes:
        gaps: The label of the gap before each character, or None if the example does not train the segmenter.
        columns: Only the columns that have a value. A head is a token index in the example.
    """

    text: str
    offsets: list[tuple[int, int]]
    gaps: bytes | None
    columns: dict[str, list[Any]]
    weight: float

    def get_annotations(self, column: str) -> list[Any]:
        return self.columns.get(column) or [None] * len(self.offsets)


def slice_columns(doc: Doc, tokens: range, components: Collection[str]) -> dict[str, list[Any]]:
    """Return `Example.columns`. An arc or an entity that starts outside `tokens` becomes unannotated."""
    columns = {
        column: values[tokens.start : tokens.stop]
        for column, values in doc.annotations.items()
        if COMPONENT_BY_COLUMN.get(column) in components
    }
    for index, head in enumerate(columns.get("head", ())):
        if head not in (None, ROOT):
            columns["head"][index] = head - tokens.start if head in tokens else None
    for index, _ in enumerate(takewhile(lambda tag: tag and tag.startswith("I"), columns.get("entity", ()))):
        columns["entity"][index] = None
    return {column: values for column, values in columns.items() if values.count(None) < len(values)}


def iter_examples(doc: Doc, weight: float, components: Collection[str], linear_pipeline: Pipeline) -> Iterator[Example]:
    """Yield the sentences that train any of `components`, each `weight` times, rounded up, with a share of it."""
    segmented = complete_segmentation(doc, linear_pipeline)
    repeat_count = math.ceil(weight)
    lengths = [end - start for start, end in segmented.offsets]
    for sentence in segmented.sentence_indices:
        for indices in split_into_batches(sentence, lengths.__getitem__, MAX_EXAMPLE_LENGTH):
            tokens = range(indices[0], indices[-1] + 1)
            text, offsets = extract_sentence(segmented, tokens)
            start = segmented.offsets[tokens.start][0]
            gaps = doc.gaps[start : start + len(text)]
            has_gaps = "words" in components and gaps.count(OPEN, 1) < len(gaps) - 1
            columns = slice_columns(segmented, tokens, components)
            if has_gaps or columns.keys() - {"dep"}:
                example = Example(text, offsets, gaps if has_gaps else None, columns, weight / repeat_count)
                yield from [example] * repeat_count


def collect_labels(examples: Sequence[Example]) -> LabelSet:
    pairs: set[tuple[str | None, str | None]] = set()
    entity_types: set[str] = set()
    relations: set[str] = set()
    for example in examples:
        pairs.update(zip(example.get_annotations("pos"), example.get_annotations("tag"), strict=True))
        entity_types.update(tag[2:] for tag in example.get_annotations("entity") if tag and tag != "O")
        arcs = zip(example.get_annotations("head"), example.get_annotations("dep"), strict=True)
        relations.update(relation for head, relation in arcs if relation and head not in (None, ROOT))
    # A UPOS or a tag on its own is a partial annotation of the pairs that have it.
    complete_pairs = [pair for pair in pairs if all(pair)]
    pairs -= {(None, None), *((pos, None) for pos, _ in complete_pairs), *((None, tag) for _, tag in complete_pairs)}
    check_label_count("entity types", len(entity_types), MAX_ENTITY_TYPES)
    check_label_count("relations", len(relations), MAX_RELATIONS)
    return LabelSet(
        StoredLabels(
            tags=sorted(pairs, key=str), entity_types=sorted(entity_types), relations=sorted(relations) or ["dep"]
        )
    )


def compute_cross_entropy(scores: Tensor, targets: Sequence[int | None]) -> Tensor:
    """Return the sum over the rows of `scores` whose target is not None."""
    indices = torch.tensor([-1 if target is None else target for target in targets], device=scores.device)
    return nn.functional.cross_entropy(scores, indices, ignore_index=-1, reduction="sum")


def compute_boundary_loss(logits: Tensor, gaps: bytes) -> Tensor:
    labels = torch.tensor(list(gaps), device=logits.device)
    return nn.functional.binary_cross_entropy_with_logits(
        logits, (labels == BOUNDARY).float(), (labels != OPEN).float(), reduction="sum"
    )


def compute_tag_loss(logits: Tensor, masks: Tensor) -> Tensor:
    """Return the negative log probability of the pairs that `masks` allows."""
    return (logits.logsumexp(1) - logits.masked_fill(~masks, -torch.inf).logsumexp(1)).sum()


def compute_entity_loss(scores: Tensor, constraints: list[int]) -> Tensor:
    """Return a value with the gradient of the CRF's negative log marginal likelihood of `constraints`.

    The value itself is the divergence between the constrained and the free marginals.
    """
    matrix = scores.detach().cpu().numpy()
    marginals = compute_bilou_marginals(matrix)
    targets = compute_bilou_marginals(matrix, constraints)
    surrogate = (scores * torch.tensor(marginals - targets, dtype=scores.dtype, device=scores.device)).sum()
    smallest = np.finfo(np.float32).tiny
    divergence = float((targets * np.log((targets + smallest) / (marginals + smallest))).sum())
    return surrogate - surrogate.detach() + divergence


def compute_arc_loss(parser_head: ParserHead, tokens: Tensor, heads: list[Any]) -> Tensor:
    targets = [token if head == ROOT else head for token, head in enumerate(heads)]
    losses = []
    for dependents, candidates, log_probabilities in parser_head.iter_arc_blocks(tokens):
        block_targets = targets[dependents.start : dependents.stop]
        columns = [head - candidates.start if head in candidates else None for head in block_targets]
        losses.append(compute_cross_entropy(log_probabilities, columns))
    return torch.stack(losses).sum()


def iter_losses(network: Network, example: Example, characters: Tensor) -> Iterator[tuple[str, Tensor]]:
    """Yield the name and the loss of each score that `example` annotates, given the states of its characters."""
    labels = network.labels
    tokens = pool_tokens(characters, example.offsets)
    if example.gaps is not None:
        yield "boundaries", compute_boundary_loss(network.boundary_head(characters), example.gaps)
    if example.columns.keys() & {"pos", "tag"}:
        masks = labels.build_tag_masks(example.get_annotations("pos"), example.get_annotations("tag"))
        yield "tags", compute_tag_loss(network.tag_head(tokens), torch.tensor(masks, device=tokens.device))
    if "entity" in example.columns:
        constraints = labels.encode_entity_tags(example.columns["entity"])
        yield "entities", compute_entity_loss(network.entity_head(tokens), constraints)
    if "head" in example.columns:
        heads = example.columns["head"]
        yield "arcs", compute_arc_loss(network.parser_head, tokens, heads)
        arcs = zip(heads, example.get_annotations("dep"), strict=True)
        relations = [None if head in (None, ROOT) else labels.relation_ids.get(relation) for head, relation in arcs]
        logits = network.parser_head.score_relations(tokens, [head or 0 for head in heads])
        yield "relations", compute_cross_entropy(logits, relations)


def compute_loss(network: Network, batch: Sequence[Example]) -> Tensor:
    """Return the weighted sum of the losses of all heads on `batch`."""
    losses = []
    for example, characters in zip(batch, network.encoder([example.text for example in batch]), strict=True):
        losses += [example.weight * loss for _, loss in iter_losses(network, example, characters)]
    return torch.stack(losses).sum()
