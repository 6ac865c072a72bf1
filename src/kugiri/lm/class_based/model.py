"""Estimating the multi-class bigram model and the multi-class composite model.

A composite model also stores frequent word sequences. Inside a sequence, a word has its n-gram probability. Any other
word backs off to the classes, so a sequence has the "to" class of its first word and the "from" class of its last.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kugiri.lm.builder.binarizer import StoredConfig, build_model_file, build_tables
from kugiri.lm.builder.memory_budget import MemoryBudget
from kugiri.lm.builder.ngram_counts import CountArray, IdArray, NgramCounts, iter_context_blocks, pack_keys, unpack_keys
from kugiri.lm.builder.smoothing import FloatArray, NgramProbabilities, compute_backoff_weights, estimate_probabilities
from kugiri.lm.class_based.clustering import BigramCounts, cluster_words, sum_pair_counts
from kugiri.lm.constants import BEGIN, COMPOSITE, MULTI_CLASS
from kugiri.serialization.model_file import ModelFile

DEFAULT_CLASS_COUNT = 2000
DEFAULT_SEQUENCE_COUNT = 5
# The absolute discount of a sequence's count, which reserves probability mass for the class model.
SEQUENCE_DISCOUNT = 1.0
# The classes model only what backs off, so a bigram that is stored as a sequence has this count in their statistics.
SEQUENCE_BIGRAM_COUNT = 2


class ClassModelConfig(NamedTuple):
    """The options of a class-based model.

    Attributes:
        unit: The token type.
        class_count: The number of classes on each side.
        min_sequence_count: The minimum count of a stored sequence, or None for a multi-class bigram model.
        use_kneser_ney: Whether class bigrams use Kneser-Ney smoothing instead of Good-Turing.
        cutoff: Class bigrams with at most this count are pruned.
        budget: Allocates the arrays.
    """

    unit: str
    class_count: int
    min_sequence_count: int | None
    use_kneser_ney: bool
    cutoff: int
    budget: MemoryBudget


def estimate_transitions(
    bigrams: BigramCounts, to_classes: IdArray, from_classes: IdArray, config: ClassModelConfig
) -> list[NgramProbabilities]:
    """Estimate P(to | from), as a back-off bigram model whose contexts are "from" classes and words "to" classes."""
    keys, counts = sum_pair_counts(from_classes[bigrams.left_ids], to_classes[bigrams.right_ids], bigrams.counts)
    _, targets = unpack_keys(keys)
    class_counts = np.bincount(targets, counts, int(to_classes.max()) + 1).astype(np.int64)
    # Fallback discounts are not reported: with few classes, no pair is rare, however large the text is.
    orders = estimate_probabilities(
        class_counts, [NgramCounts(keys, targets, counts)], config.use_kneser_ney, [0, config.cutoff], config.budget
    )
    return list(orders)


def estimate_emissions(word_counts: CountArray, to_classes: IdArray) -> FloatArray:
    """Estimate P(word | its "to" class)."""
    word_counts = word_counts.clip(1)  # A special token may have no occurrences.
    emissions = np.asarray(word_counts / np.bincount(to_classes, word_counts)[to_classes])
    emissions[BEGIN] = 0
    return emissions


def look_up_transitions(
    transitions: Sequence[NgramProbabilities], from_classes: IdArray, to_classes: IdArray
) -> FloatArray:
    """Return P(to | from) for class pairs that occur in the text. A pruned pair backs off."""
    unigrams, bigrams = transitions
    assert unigrams.backoffs is not None and bigrams.keys is not None
    probabilities = bigrams.probabilities[np.searchsorted(bigrams.keys, pack_keys(from_classes, to_classes))]
    return np.where(
        probabilities > 0, probabilities, unigrams.backoffs[from_classes] * unigrams.probabilities[to_classes]
    )


def estimate_sequences(
    emissions: FloatArray, class_probabilities: FloatArray, ngram_counts: Sequence[NgramCounts], min_count: int
) -> Iterator[NgramProbabilities]:
    """Yield `emissions` as the first order, then each order of the sequences with at least `min_count` occurrences.

    `class_probabilities` are those that the class model gives to each word bigram.
    """
    lower_keys = None
    lower_probabilities = emissions
    for order, ngrams in enumerate(ngram_counts, 2):
        probabilities = np.zeros(len(ngrams.keys))
        backoffs = np.ones(len(lower_probabilities))
        suffix_probabilities = class_probabilities if order == 2 else lower_probabilities[ngrams.suffixes]
        for block, contexts, context_starts in iter_context_blocks(ngrams.keys):
            counts = ngrams.counts[block]
            context_totals = np.add.reduceat(counts, context_starts, dtype=np.float64)
            totals = np.repeat(context_totals, np.diff(context_starts, append=len(counts)))
            estimates = (counts - SEQUENCE_DISCOUNT) * (counts >= min_count) / totals
            backoffs[contexts] = compute_backoff_weights(estimates, suffix_probabilities[block], context_starts)
            probabilities[block] = estimates
        if not probabilities.any():
            break
        yield NgramProbabilities(lower_keys, lower_probabilities, backoffs)
        lower_keys = ngrams.keys
        lower_probabilities = probabilities
    yield NgramProbabilities(lower_keys, lower_probabilities, None)


def build_class_model(
    words: Sequence[str], unigram_counts: CountArray, ngram_counts: Sequence[NgramCounts], config: ClassModelConfig
) -> ModelFile:
    """Cluster `words`, and estimate a multi-class or composite model from the counts of each order."""
    bigram_counts = ngram_counts[0].counts
    if config.min_sequence_count:
        bigram_counts = np.where(bigram_counts >= config.min_sequence_count, SEQUENCE_BIGRAM_COUNT, bigram_counts)
    bigrams = BigramCounts(*unpack_keys(ngram_counts[0].keys), bigram_counts)
    to_classes, from_classes = cluster_words(words, bigrams, config.unit, config.class_count)
    transitions = estimate_transitions(bigrams, to_classes, from_classes, config)
    emissions = estimate_emissions(np.bincount(bigrams.right_ids, bigrams.counts, len(unigram_counts)), to_classes)

    orders: Iterable[NgramProbabilities] = [NgramProbabilities(None, emissions, None)]
    if config.min_sequence_count:
        pair_probabilities = look_up_transitions(
            transitions, from_classes[bigrams.left_ids], to_classes[bigrams.right_ids]
        )
        class_probabilities = pair_probabilities * emissions[bigrams.right_ids]
        orders = estimate_sequences(emissions, class_probabilities, ngram_counts, config.min_sequence_count)

    word_tables, order_sizes = build_tables(orders, config.budget)
    class_tables, (_, class_bigram_count) = build_tables(transitions, config.budget, "lm.classes")
    arrays = {**word_tables, **class_tables, "lm.classes": np.column_stack([to_classes, from_classes])}
    stored_config: StoredConfig = {
        "kind": COMPOSITE if config.min_sequence_count else MULTI_CLASS,
        "unit": config.unit,
        "counts": order_sizes,
        "parameters": sum(order_sizes) + class_bigram_count,
    }
    return build_model_file(words, arrays, stored_config)
