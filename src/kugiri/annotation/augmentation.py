"""Preprocessing and augmentation of sparsely annotated sentences for training."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from random import Random

import numpy as np

from kugiri.analyzer import Analyzer
from kugiri.annotation.active_learning.boundary_predictions import predict_constrained_boundaries
from kugiri.annotation.sentence_annotation import SentenceAnnotation
from kugiri.text.constants import BOUNDARY, JOINED, OPEN
from kugiri.text.doc import Doc

# A boundary that the base model predicts with higher log odds is treated as annotated.
MIN_CONFIDENT_LOG_ODDS = 2
# The tokens that are kept on each side of the annotated ones. More distant tokens contribute no features.
CROP_CONTEXT_TOKENS = 3
MAX_AUGMENTED_ENTITIES = 200
MIN_COPIES_PER_ENTITY = 3
MAX_COPIES_PER_ENTITY = 10
# The random tokens on each side of an entity's copy.
AUGMENTATION_CONTEXT_TOKENS = 2


def add_confident_boundaries(analyzer: Analyzer, annotations: Sequence[SentenceAnnotation]) -> Iterator[Doc]:
    """Yield the annotated boundary labels, plus the confidently predicted boundaries next to annotated non-boundaries.

    Queries omit those boundaries, but a word enters the lexicon only if both its start and its end are labeled.
    """
    sentences, predictions = predict_constrained_boundaries(analyzer, annotations)
    labels = np.frombuffer(b"".join(annotation.boundary_labels for annotation in annotations), np.uint8).copy()
    is_joined = np.pad(labels == JOINED, 1)
    has_joined_neighbor = is_joined[:-2] | is_joined[2:]
    is_confident_boundary = predictions.is_boundary & (predictions.log_odds > MIN_CONFIDENT_LOG_ODDS)
    labels[(labels == OPEN) & has_joined_neighbor & is_confident_boundary] = BOUNDARY
    for text, (start, end) in zip(sentences.texts, pairwise(sentences.text_starts.tolist()), strict=True):
        yield Doc(text, labels[start:end].tobytes())


def crop_to_annotations(doc: Doc) -> Doc:
    """Return the part of `doc` around its annotated tokens."""
    annotated_indices = []
    for values in doc.annotations.values():
        annotated_indices += [index for index, value in enumerate(values) if value is not None]
    start = max(min(annotated_indices) - CROP_CONTEXT_TOKENS, 0)
    end = max(annotated_indices) + CROP_CONTEXT_TOKENS + 1
    offsets = doc.offsets[start:end]
    columns = {name: values[start:end] for name, values in doc.annotations.items()}
    text = doc.text[offsets[0][0] : offsets[-1][1]]
    return Doc.from_words(doc.words[start:end], columns, text=text, one_sentence=True)


def augment_entity_contexts(docs: Sequence[Doc], base_labels: Collection[str]) -> Iterator[Doc]:
    """Yield copies of the consistently annotated entities between random tokens of `docs`.

    A model memorizes two or three contexts easily; in random ones, only the entity's own features are predictive.
    An entity whose label is in `base_labels` needs at least two mentions.
    """
    mention_counts: Counter[tuple[tuple[str, ...], str | None]] = Counter()
    for doc in docs:
        for entity in doc.entities:
            mention_counts[tuple(token.text for token in entity), entity.label] += 1
    analysis_counts = Counter("".join(words) for words, _ in mention_counts)
    entities = []
    for (words, label), mention_count in mention_counts.items():
        min_mention_count = 2 if label in base_labels else 1
        if mention_count >= min_mention_count and analysis_counts["".join(words)] == 1:
            entities.append((words, label))

    copy_count = MAX_AUGMENTED_ENTITIES // (len(entities) + 1)
    copy_count = min(max(copy_count, MIN_COPIES_PER_ENTITY), MAX_COPIES_PER_ENTITY)
    rng = Random(0)
    for words, label in entities[-MAX_AUGMENTED_ENTITIES:] * copy_count:
        context_words = rng.choice(docs).words
        position = rng.randrange(len(context_words) + 1)
        left_words = context_words[max(position - AUGMENTATION_CONTEXT_TOKENS, 0) : position]
        right_words = context_words[position : position + AUGMENTATION_CONTEXT_TOKENS]
        entity_tags = [f"B-{label}"] + [f"I-{label}"] * (len(words) - 1)
        tags = [*[None] * len(left_words), *entity_tags, *[None] * len(right_words)]
        yield Doc.from_words([*left_words, *words, *right_words], {"entity": tags}, one_sentence=True)
