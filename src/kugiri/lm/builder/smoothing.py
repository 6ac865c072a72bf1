"""Smoothing: interpolated modified Kneser-Ney, as in KenLM, and Katz back-off with Good-Turing discounts."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kugiri.lm.builder.memory_budget import MemoryBudget, iter_slices
from kugiri.lm.builder.ngram_counts import CountArray, KeyArray, NgramCounts, iter_context_blocks
from kugiri.lm.constants import BEGIN, UNKNOWN

FloatArray = NDArray[np.float64]
# The discounts for counts of 0, 1, 2, and 3 or more, if they cannot be estimated.
FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)
# Good-Turing does not discount counts above this.
MAX_DISCOUNTED_COUNT = 7
# If the lower order has less probability mass than this for a context's unseen words, the context has every word.
MIN_UNSEEN_MASS = 1e-12


class NgramProbabilities(NamedTuple):
    """One order of a back-off model, in linear (not log) space.

    Attributes:
        keys: As in `NgramCounts`, or None for unigrams.
        probabilities: An n-gram with probability 0 is pruned from the model.
        backoffs: The back-off weights, or None for the highest order.
    """

    keys: KeyArray | None
    probabilities: FloatArray
    backoffs: FloatArray | None


def compute_count_of_counts(counts: CountArray, max_count: int) -> list[int]:
    """Return the number of n-grams with each count from 0 to `max_count`."""
    histogram = np.zeros(max_count + 2, np.int64)
    for block in iter_slices(len(counts)):
        histogram += np.bincount(np.minimum(counts[block], max_count + 1), minlength=max_count + 2)
    return list(histogram[:-1].tolist())


def estimate_kneser_ney_discounts(counts: CountArray) -> FloatArray | None:
    """Return the discounts for counts of 0, 1, 2, and 3 or more, or None if one is undefined or not positive.

    This is equation 26 of Chen and Goodman (1998), where n[k] is the number of n-grams with count k.
    """
    n = compute_count_of_counts(counts, 4)
    if not all(n[1:4]):
        return None
    discounts = [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)]
    return np.array([0, *discounts]) if min(discounts) > 0 else None


def estimate_good_turing_discounts(counts: CountArray) -> FloatArray | None:
    """Return the discounts for counts of 0 to k, then 0 for higher counts.

    k is the largest count for which all of Katz's discount ratios are between 0 and 1. Returns None if there is none.
    """
    n = compute_count_of_counts(counts, MAX_DISCOUNTED_COUNT + 1)
    for k in range(MAX_DISCOUNTED_COUNT, 1, -1):
        if not all(n[1 : k + 1]):
            continue
        correction = (k + 1) * n[k + 1] / n[1]
        if correction >= 1:
            continue
        ratios = [((r + 1) * n[r + 1] / (r * n[r]) - correction) / (1 - correction) for r in range(1, k + 1)]
        if all(0 < ratio < 1 for ratio in ratios):
            return np.array([0, *(r * (1 - ratio) for r, ratio in enumerate(ratios, 1)), 0])
    return None


def apply_discounts(counts: CountArray, discounts: FloatArray) -> FloatArray:
    """Subtract `discounts[count]` from each count. The last discount applies to all higher counts."""
    return counts - discounts.take(counts, mode="clip")


def compute_adjusted_counts(
    raw_counts: CountArray, higher_order: NgramCounts, sentence_initial: slice, budget: MemoryBudget
) -> CountArray:
    """Return Kneser-Ney's continuation counts: the number of distinct words that precede each n-gram.

    The n-grams in `sentence_initial` begin with <s>, which nothing precedes, so they keep their raw counts.
    """
    counts = budget.allocate(len(raw_counts), raw_counts.dtype)
    for block in budget.iter_with_page_release(iter_slices(len(higher_order.suffixes))):
        np.add.at(counts, higher_order.suffixes[block], raw_counts.dtype.type(1))
    counts[sentence_initial] = raw_counts[sentence_initial]
    return counts


def compute_backoff_weights(
    probabilities: FloatArray, lower_probabilities: FloatArray, context_starts: NDArray[np.intp]
) -> FloatArray:
    """Return the back-off weight that makes each context's distribution sum to 1.

    `lower_probabilities` are those of the same words in the order below. If a context has every word, its
    `probabilities` are normalized in place instead.
    """
    seen_mass = np.add.reduceat(probabilities, context_starts)
    unseen_lower_mass = 1 - np.add.reduceat(lower_probabilities * (probabilities > 0), context_starts)
    is_complete = unseen_lower_mass < MIN_UNSEEN_MASS
    if is_complete.any():
        context_sizes = np.diff(context_starts, append=len(probabilities))
        probabilities /= np.repeat(np.where(is_complete, seen_mass, 1), context_sizes)
    return np.where(is_complete, 1, (1 - seen_mass).clip(0) / unseen_lower_mass.clip(MIN_UNSEEN_MASS))


def estimate_unigrams(counts: CountArray, discounts: FloatArray, use_kneser_ney: bool) -> FloatArray:
    """Kneser-Ney spreads the discounted mass uniformly. Good-Turing gives it to <unk>."""
    probabilities = apply_discounts(counts, discounts)
    total = counts.sum()
    if use_kneser_ney:
        probabilities /= total
        probabilities += (1 - probabilities.sum()) / (len(probabilities) - 1)
        probabilities[BEGIN] = 0
    else:
        # If nothing was discounted, one extra count reserves mass for <unk>.
        probabilities /= total + 1 if probabilities.sum() == total else total
        probabilities[UNKNOWN] += 1 - probabilities.sum()
    return probabilities


def estimate_probabilities(
    unigram_counts: CountArray,
    ngram_counts: list[NgramCounts],
    use_kneser_ney: bool,
    cutoffs: Sequence[int],
    budget: MemoryBudget,
    on_fallback: Callable[[int], None] | None = None,
) -> Iterator[NgramProbabilities]:
    """Yield each order of a back-off model, from the unigrams up.

    Args:
        unigram_counts: The count of each word id.
        ngram_counts: The counts of each order from 2. The list is emptied to free memory.
        use_kneser_ney: Whether to use Kneser-Ney smoothing instead of Good-Turing.
        cutoffs: For each order from 1, n-grams with at most this count are pruned. The first is applied by the caller.
        budget: Allocates the arrays.
        on_fallback: Called with each order that gets `FALLBACK_DISCOUNTS`.
    """

    def estimate_discounts(counts: CountArray, order: int) -> FloatArray:
        discounts = estimate_kneser_ney_discounts(counts) if use_kneser_ney else estimate_good_turing_discounts(counts)
        if discounts is not None:
            return discounts
        if on_fallback and len(counts):
            on_fallback(order)
        return np.array(FALLBACK_DISCOUNTS)

    sentence_initial = slice(BEGIN, BEGIN + 1)
    if use_kneser_ney and ngram_counts:
        counts = compute_adjusted_counts(unigram_counts, ngram_counts[0], sentence_initial, budget)
    else:
        counts = unigram_counts.copy()
    counts[BEGIN] = 0
    lower_probabilities = estimate_unigrams(counts, estimate_discounts(counts, 1), use_kneser_ney)
    lower_keys: KeyArray | None = None

    for order in range(2, len(ngram_counts) + 2):
        ngrams = ngram_counts.pop(0)
        key_range = np.array([sentence_initial.start << 32, sentence_initial.stop << 32], np.uint64)
        sentence_initial = slice(*np.searchsorted(ngrams.keys, key_range).tolist())
        counts = ngrams.counts
        if use_kneser_ney and ngram_counts:
            counts = compute_adjusted_counts(ngrams.counts, ngram_counts[0], sentence_initial, budget)
        discounts = estimate_discounts(counts, order)
        backoffs = budget.allocate(len(lower_probabilities), np.float64)
        backoffs[:] = 1
        probabilities = budget.allocate(len(counts), np.float64)
        for block, contexts, context_starts in budget.iter_with_page_release(iter_context_blocks(ngrams.keys)):
            is_kept = ngrams.counts[block] > cutoffs[order - 1]
            estimates = apply_discounts(counts[block], discounts) * is_kept
            suffix_probabilities = lower_probabilities.take(ngrams.suffixes[block])
            context_sizes = np.diff(context_starts, append=len(estimates))
            totals = np.add.reduceat(counts[block], context_starts, dtype=np.float64)
            discounted_totals = np.add.reduceat(estimates, context_starts)
            if use_kneser_ney:
                weights = 1 - discounted_totals / totals
                estimates /= np.repeat(totals, context_sizes)
                estimates += np.repeat(weights, context_sizes) * suffix_probabilities * is_kept
            else:
                # If nothing was discounted in a context, one extra count reserves mass for its unseen words.
                estimates /= np.repeat(totals + (discounted_totals == totals), context_sizes)
                weights = compute_backoff_weights(estimates, suffix_probabilities, context_starts)
            backoffs[contexts] = weights
            probabilities[block] = estimates
        yield NgramProbabilities(lower_keys, lower_probabilities, backoffs)
        lower_keys = ngrams.keys
        lower_probabilities = probabilities
    yield NgramProbabilities(lower_keys, lower_probabilities, None)
