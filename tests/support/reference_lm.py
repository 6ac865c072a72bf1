"""Slow reference implementations of n-gram counting and smoothing, and helpers for the language model tests."""

from collections import Counter
from functools import cache

from kugiri import lm


def train_silently(text, **options):
    """Train without the warning about fallback discounts, which small test corpora cause."""
    return lm.train(text, warn=lambda message: None, **options)


def sum_next_word_probabilities(model, context, bos=True):
    return sum(probability for _, probability in model.next_words(context, None, bos))


def count_ngrams(sentences, order):
    counts = Counter()
    for words in sentences:
        tokens = ("<s>", *words, "</s>")
        for length in range(1, order + 1):
            counts.update(tokens[start : start + length] for start in range(len(tokens) - length + 1))
    return counts


def build_kneser_ney(sentences, order):
    """Return a function for P(word | context), by the formulas of Chen and Goodman."""
    raw_counts = count_ngrams(sentences, order)
    del raw_counts["<s>",]
    continuation_counts = Counter(ngram[1:] for ngram in raw_counts)
    counts = {
        ngram: count if len(ngram) == order or ngram[0] == "<s>" else continuation_counts[ngram]
        for ngram, count in raw_counts.items()
    }
    vocabulary_size = len({"<unk>", *(ngram[0] for ngram in raw_counts if len(ngram) == 1)})

    @cache
    def compute_discounts(length):
        n = Counter(count for ngram, count in counts.items() if len(ngram) == length)
        if n[1] and n[2] and n[3]:
            discounts = [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)]
            if min(discounts) > 0:
                return [0, *discounts]
        return [0, 0.5, 1, 1.5]

    def compute_probability(context, word):
        lower_probability = compute_probability(context[1:], word) if context else 1 / vocabulary_size
        successor_counts = {ngram[-1]: count for ngram, count in counts.items() if ngram[:-1] == context}
        if not successor_counts:
            return lower_probability
        discounts = compute_discounts(len(context) + 1)
        discounted_mass = sum(discounts[min(count, 3)] for count in successor_counts.values())
        count = successor_counts.get(word, 0)
        return (count - discounts[min(count, 3)] + lower_probability * discounted_mass) / sum(successor_counts.values())

    return compute_probability
