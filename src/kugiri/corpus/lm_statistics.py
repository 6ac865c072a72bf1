"""A corpus as a language model sees it: its n-gram sparsity, and its held-out perplexity."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from kugiri.corpus.indexed_corpus import FIRST_WORD_ID, IndexedCorpus
from kugiri.corpus.results import ClassCurvePoint, FrequencySpectrum, LearningCurvePoint, NgramStatistics
from kugiri.lm.builder.binarizer import build_backoff_model
from kugiri.lm.builder.memory_budget import UNLIMITED_MEMORY, MemoryBudget
from kugiri.lm.builder.ngram_counts import IdArray, count_ngrams, split_into_chunks
from kugiri.lm.builder.smoothing import compute_count_of_counts, estimate_probabilities
from kugiri.lm.class_based.model import ClassModelConfig, build_class_model
from kugiri.lm.constants import BEGIN, END, SPECIAL_TOKENS
from kugiri.lm.model import LanguageModel
from kugiri.ml.cross_validation import assign_folds

MAX_SPECTRUM_ORDER = 4
# A frequency spectrum has a bin for each count up to this, and one for all higher counts.
MAX_SPECTRUM_COUNT = 4
MEMORY_BYTES = 1 << 31
# Neighboring documents share names and topics, so they are held out together, in up to this many groups.
MAX_GROUP_COUNT = 200
FOLD_COUNT = 10
# Folds are held out in turn until this many tokens have been tested.
MIN_TEST_TOKENS = 100_000
# The shares of the training text on the learning curve.
TRAINING_SHARES = (1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)
CLASS_COUNTS = (10, 25, 50, 100, 200, 500)
MAX_CLUSTERING_TOKENS = 500_000


def encode_documents(corpus: IndexedCorpus) -> IdArray:
    """The word ids, with BEGIN and END around each document."""
    return np.insert(corpus.word_ids, np.repeat(corpus.doc_starts, 2)[1:-1], [BEGIN, END] * len(corpus.texts))


class HeldOutEvaluator:
    """Cross-validates language models. Every model has the whole vocabulary, so their perplexities are comparable."""

    def __init__(self, corpus: IndexedCorpus) -> None:
        self.doc_lengths = np.diff(corpus.doc_starts)
        self.word_ids = encode_documents(corpus)
        self.words = [*SPECIAL_TOKENS, *("_".join(word.split()) for word in corpus.words[FIRST_WORD_ID:])]
        doc_count = len(self.doc_lengths)
        group_count = min(MAX_GROUP_COUNT, doc_count)
        # The group ids are shuffled, so the groups with the lowest ids are a random sample.
        shuffled_ids = np.random.default_rng(0).permutation(group_count)
        self.group_ids = shuffled_ids[np.arange(doc_count) * group_count // doc_count]
        self.fold_count = min(FOLD_COUNT, group_count)

    def select_word_ids(self, is_selected: NDArray[np.bool_]) -> IdArray:
        """The ids of the selected documents, each with its BEGIN and END."""
        return self.word_ids[np.repeat(is_selected, self.doc_lengths + 2)]

    def train_model(self, word_ids: IdArray, class_count: int | None) -> LanguageModel:
        """A Kneser-Ney trigram model or, with `class_count`, a multi-class bigram model."""
        budget = MemoryBudget(UNLIMITED_MEMORY if class_count else MEMORY_BYTES)
        unigram_counts = np.bincount(word_ids, minlength=len(self.words))
        ngram_counts = count_ngrams(split_into_chunks([word_ids], budget.chunk_size), 2 if class_count else 3, budget)
        if class_count:
            config = ClassModelConfig(
                "word", class_count, min_sequence_count=None, use_kneser_ney=True, cutoff=0, budget=budget
            )
            return LanguageModel(build_class_model(self.words, unigram_counts, ngram_counts, config))
        orders = estimate_probabilities(
            unigram_counts, ngram_counts, use_kneser_ney=True, cutoffs=[0, 0, 0], budget=budget
        )
        return LanguageModel(build_backoff_model(self.words, orders, "word", budget))

    def iter_test_folds(self) -> Iterator[NDArray[np.bool_]]:
        """For each fold that is tested, whether each document is in it."""
        if self.fold_count < 2:
            return
        folds = assign_folds(self.group_ids, self.fold_count)
        tested_token_count = 0
        for fold in range(self.fold_count):
            if tested_token_count < MIN_TEST_TOKENS:
                tested_token_count += self.doc_lengths[folds == fold].sum()
                yield folds == fold

    def evaluate(self, training_share: float, class_count: int | None = None) -> LearningCurvePoint | None:
        """The held-out perplexity of models that are trained on `training_share` of the other folds."""
        fold_totals = []
        for is_test in self.iter_test_folds():
            max_group_id = np.quantile(self.group_ids[~is_test], training_share, method="lower")
            is_training = ~is_test & (self.group_ids <= max_group_id)
            model = self.train_model(self.select_word_ids(is_training), class_count)
            test_ids = self.select_word_ids(is_test)
            log10_probability = model.score_id_array(test_ids)[0].sum(dtype=np.float64)
            training_size = self.doc_lengths[is_training].sum()
            fold_totals.append([training_size, log10_probability, np.count_nonzero(test_ids != BEGIN), is_test.sum()])
        if not fold_totals:
            return None
        training_size, log10_probability, prediction_count, doc_count = np.mean(fold_totals, axis=0).tolist()
        return {
            "words": round(training_size),
            "perplexity": 10 ** (-log10_probability / prediction_count),
            "bits_per_document": -log10_probability * math.log2(10) / doc_count,
        }


def compute_spectrum(order: int, counts: NDArray[np.integer]) -> FrequencySpectrum:
    low_bins = compute_count_of_counts(counts, MAX_SPECTRUM_COUNT)[1:]
    bins = [*low_bins, len(counts) - sum(low_bins)]
    return {"order": order, "distinct": len(counts), "seen": [size / max(len(counts), 1) for size in bins]}


def compute_spectra(corpus: IndexedCorpus, word_ids: IdArray) -> list[FrequencySpectrum]:
    budget = MemoryBudget(MEMORY_BYTES)
    higher_orders = count_ngrams(split_into_chunks([word_ids], budget.chunk_size), MAX_SPECTRUM_ORDER, budget)
    counts_by_order = [corpus.word_counts[FIRST_WORD_ID:], *(ngrams.counts for ngrams in higher_orders)]
    return [compute_spectrum(order, counts) for order, counts in enumerate(counts_by_order, 1)]


def compute_ngram_statistics(corpus: IndexedCorpus) -> NgramStatistics:
    evaluator = HeldOutEvaluator(corpus)
    spectra = compute_spectra(corpus, evaluator.word_ids)
    # In a small corpus, several shares select the same text.
    point_by_size = {point["words"]: point for point in map(evaluator.evaluate, TRAINING_SHARES) if point}
    return {"ngrams": spectra, "learning_curve": list(point_by_size.values())}


def compute_class_curve(corpus: IndexedCorpus) -> list[ClassCurvePoint]:
    evaluator = HeldOutEvaluator(corpus)
    training_share = min(MAX_CLUSTERING_TOKENS / len(corpus), 1)
    curve: list[ClassCurvePoint] = []
    for class_count in CLASS_COUNTS:
        if point := evaluator.evaluate(training_share, class_count):
            curve.append({"classes": class_count, "perplexity": point["perplexity"]})
    return curve
