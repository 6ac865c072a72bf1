"""Comparing the languages of a parallel corpus."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from kugiri.corpus import lm_statistics, statistics
from kugiri.corpus.indexed_corpus import IndexedCorpus
from kugiri.corpus.results import LanguageStatistics, ParallelComparison
from kugiri.errors import KugiriError


def get_doc_line_numbers(corpus: IndexedCorpus) -> NDArray[np.uint32] | None:
    """Each document's line number, or None if a document spans several lines."""
    first_lines = corpus.line_numbers[corpus.doc_starts[:-1]]
    is_one_line_each = np.array_equal(corpus.line_numbers, np.repeat(first_lines, np.diff(corpus.doc_starts)))
    return first_lines if is_one_line_each else None


def check_aligned(first: IndexedCorpus, other: IndexedCorpus) -> None:
    """Blank lines are ignored if only one file has any. Otherwise they are missing translations."""
    longer, shorter = sorted((first, other), key=lambda corpus: -len(corpus.texts))
    longer_lines = get_doc_line_numbers(longer)
    shorter_lines = get_doc_line_numbers(shorter)
    shared_count = len(shorter.texts)
    is_aligned = len(longer.texts) == shared_count
    unmatched_index = shared_count
    if longer_lines is not None and shorter_lines is not None:
        line_differs = longer_lines[:shared_count] != shorter_lines
        if line_differs.any():
            min_line_span = min(longer_lines[-1] - longer_lines[0], shorter_lines[-1] - shorter_lines[0])
            is_aligned = is_aligned and min_line_span < shared_count
            unmatched_index = int(np.argmax(line_differs))
            if longer_lines[unmatched_index] > shorter_lines[unmatched_index]:
                longer, shorter = shorter, longer
    if not is_aligned:
        raise KugiriError(f"{longer.format_doc_location(unmatched_index)} has no translation in {shorter.name}")


def compute_language_statistics(corpus: IndexedCorpus) -> LanguageStatistics:
    sizes = statistics.compute_size_statistics(corpus)
    # A translation may split its sentences differently, so here a sentence is an aligned line.
    sizes["sentences"] = len(corpus.texts)
    sizes["sentence_length"] = statistics.compute_histogram(np.diff(corpus.doc_starts))
    ngram_statistics = lm_statistics.compute_ngram_statistics(corpus)
    curve = ngram_statistics["learning_curve"]
    return {
        "language": corpus.language or "en",
        **sizes,
        "tags": statistics.compute_tag_statistics(corpus),
        **ngram_statistics,
        "class_curve": lm_statistics.compute_class_curve(corpus),
        "perplexity": curve[-1]["perplexity"] if curve else None,
        "bits_per_sentence": curve[-1]["bits_per_document"] if curve else None,
    }


def compare_languages(corpora: Mapping[str, IndexedCorpus]) -> ParallelComparison:
    first, *others = corpora.values()
    for other in others:
        check_aligned(first, other)
    return {
        "kind": "parallel",
        "names": list(corpora),
        "language": first.language,
        "languages": list(map(compute_language_statistics, corpora.values())),
    }
