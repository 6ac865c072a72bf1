"""Comparing segmentation standards: cross-corpus F1, and the strings that corpora segment differently."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kugiri.corpus.error_detection.cross_validation import resolve_training_threads, train_small_model
from kugiri.corpus.error_detection.variation_ngrams import (
    NgramOccurrences,
    collect_segmentation_ngrams,
    combine_hash_arrays,
    hash_strings,
    is_in,
    split_at_boundaries,
)
from kugiri.corpus.indexed_corpus import IndexedCorpus
from kugiri.corpus.results import SegmentationCount, StandardComparison, StandardDifference
from kugiri.errors import KugiriError
from kugiri.evaluation.segmentation import score_words
from kugiri.util.thread_pool import map_ordered

# A larger corpus is sampled down to about this many training tokens.
MAX_TRAINING_TOKENS = 1_200_000
# The test split is the last tenth of a corpus, up to this many tokens.
MAX_TEST_TOKENS = 100_000
EPOCH_COUNT = 5
# A segmentation of a string is a corpus's convention if it has this count, and this share of the string's occurrences.
MIN_CONVENTION_COUNT = 3
MIN_CONVENTION_SHARE = 0.8
MAX_LISTED_DIFFERENCES = 200


class Convention(NamedTuple):
    """`boundary_mask` has a bit for each boundary inside the string."""

    boundary_mask: int
    occurrence_count: int


def split_corpus(corpus: IndexedCorpus) -> tuple[range, range]:
    """The document indices of the training split and of the test split."""
    doc_count = len(corpus.texts)
    if doc_count < 2:
        raise KugiriError(f"{corpus.name} has one line, and a part of each corpus must be held out")
    test_size = min(len(corpus) // 10, MAX_TEST_TOKENS)
    test_start = min(max(corpus.find_doc_index(len(corpus) - test_size - 1), 1), doc_count - 1)
    return range(0, test_start, len(corpus) // MAX_TRAINING_TOKENS + 1), range(test_start, doc_count)


def compute_cross_f1(corpora: Sequence[IndexedCorpus]) -> list[list[float]]:
    """The word F1, by training corpus and then by test corpus."""
    splits = list(map(split_corpus, corpora))
    test_sets = []
    for corpus, (_, test_indices) in zip(corpora, splits, strict=True):
        test_sets.append([corpus.build_doc(index, with_tags=False) for index in test_indices])

    def train_and_score(corpus_index: int) -> list[float]:
        training_indices, _ = splits[corpus_index]
        docs = [corpora[corpus_index].build_doc(index, with_tags=False) for index in training_indices]
        nlp = train_small_model(docs, EPOCH_COUNT)
        return [score_words((doc, nlp(doc.text)) for doc in test_set).f1 for test_set in test_sets]

    return list(map_ordered(train_and_score, range(len(corpora)), resolve_training_threads()))


def find_conventions(ngrams: NgramOccurrences) -> dict[int, Convention]:
    """The convention of each string that has one, by the string's hash."""
    keys = combine_hash_arrays(ngrams.string_hashes, ngrams.labels)
    _, first_indices, counts = np.unique(keys, return_index=True, return_counts=True)
    _, string_ids = np.unique(ngrams.string_hashes[first_indices], return_inverse=True)
    string_totals = np.bincount(string_ids, counts)[string_ids]
    is_convention = (counts >= MIN_CONVENTION_COUNT) & (counts >= MIN_CONVENTION_SHARE * string_totals)
    selected = ngrams.select(first_indices[is_convention])
    conventions = map(Convention, selected.labels.tolist(), counts[is_convention].tolist())
    return dict(zip(selected.string_hashes.tolist(), conventions, strict=True))


def find_differences(corpora: Mapping[str, IndexedCorpus]) -> list[StandardDifference]:
    """The words of one corpus that another splits by convention, the best attested on both sides first."""
    words = list(dict.fromkeys(word for corpus in corpora.values() for word in corpus.words if len(word) > 1))
    word_hashes = hash_strings(words)
    conventions_by_corpus = {}
    for name, corpus in corpora.items():
        ngrams = collect_segmentation_ngrams(corpus, word_hashes)
        conventions_by_corpus[name] = find_conventions(ngrams.select(is_in(ngrams.string_hashes, word_hashes)))

    differences: list[tuple[int, StandardDifference]] = []
    for word, word_hash in zip(words, word_hashes.tolist(), strict=True):
        conventions = {name: table[word_hash] for name, table in conventions_by_corpus.items() if word_hash in table}
        whole_count = sum(count for boundary_mask, count in conventions.values() if not boundary_mask)
        split_count = sum(count for boundary_mask, count in conventions.values() if boundary_mask)
        if whole_count and split_count:
            segmentations: dict[str, SegmentationCount] = {
                name: {"cut": " ".join(split_at_boundaries(word, boundary_mask)), "times": count}
                for name, (boundary_mask, count) in conventions.items()
            }
            differences.append((min(whole_count, split_count), {"string": word, "ways": segmentations}))
    return [difference for _, difference in sorted(differences, key=lambda pair: -pair[0])]


def compare_standards(corpora: Mapping[str, IndexedCorpus]) -> StandardComparison:
    scores = np.array(compute_cross_f1(list(corpora.values())))
    differences = find_differences(corpora)
    return {
        "kind": "standards",
        "names": list(corpora),
        "language": next(iter(corpora.values())).language,
        "words": [len(corpus) for corpus in corpora.values()],
        "f1": scores.tolist(),
        "consistency": (scores / scores.diagonal().clip(1e-9)).tolist(),
        "different_strings": len(differences),
        "differences": differences[:MAX_LISTED_DIFFERENCES],
    }
