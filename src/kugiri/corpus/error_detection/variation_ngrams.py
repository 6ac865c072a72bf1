"""Variation n-grams: strings that a corpus annotates in more than one way, and their counts in context."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kugiri.corpus.indexed_corpus import IndexedCorpus
from kugiri.text.characters import to_code_points
from kugiri.util.hashing import HASH_MULTIPLIER

Hashes = NDArray[np.uint64]
MULTIPLIER = np.uint64(HASH_MULTIPLIER)
MAX_NGRAM_TOKENS = 4
# The boundaries inside an n-gram are the bits of a 32-bit mask.
MAX_NGRAM_LENGTH = 31
# The most frequent labels of a string that are tried as its alternative.
MAX_ALTERNATIVE_RANK = 4
FILTER_BITS = 24


def combine_hash_arrays(*arrays: NDArray[np.integer]) -> Hashes:
    hashes = np.zeros(len(arrays[0]), np.uint64)
    for values in arrays:
        hashes = (hashes ^ hashes >> np.uint64(31)) * MULTIPLIER + values.astype(np.uint64) + np.uint64(1)
    return hashes


def compute_multiplier_powers(max_exponent: int) -> Hashes:
    return np.cumprod(np.append(np.uint64(1), np.full(max_exponent, MULTIPLIER)), dtype=np.uint64)


def hash_strings(strings: Sequence[str]) -> Hashes:
    """Polynomial hashes, so that the hash of a concatenation follows from those of its parts."""
    lengths = np.fromiter(map(len, strings), np.int64, len(strings))
    ends = np.cumsum(lengths)
    exponents = np.repeat(ends, lengths) - 1 - np.arange(lengths.sum())
    coefficients = to_code_points("".join(strings)).astype(np.uint64) + np.uint64(1)
    terms = coefficients * compute_multiplier_powers(lengths.max(initial=0))[exponents]
    prefix_sums = np.append(np.uint64(0), np.cumsum(terms))
    return np.asarray(prefix_sums[ends] - prefix_sums[ends - lengths])


def split_at_boundaries(string: str, boundary_mask: int) -> list[str]:
    offsets = [0, *(offset for offset in range(len(string)) if boundary_mask >> offset & 1), len(string)]
    return [string[start:end] for start, end in pairwise(offsets)]


def is_in(hashes: Hashes, members: Hashes) -> NDArray[np.bool_]:
    """A faster `np.isin` for hashes. A bit filter rejects most non-members before the binary search."""
    shift = np.uint64(64 - FILTER_BITS)
    members = np.unique(members)
    bit_filter = np.zeros(1 << FILTER_BITS, bool)
    bit_filter[members * MULTIPLIER >> shift] = True
    is_member = bit_filter[hashes * MULTIPLIER >> shift]
    candidates = hashes[is_member]
    is_member[is_member] = members.take(np.searchsorted(members, candidates), mode="clip") == candidates
    return np.asarray(is_member)


class NgramOccurrences(NamedTuple):
    """Occurrences of token n-grams, as parallel arrays.

    Attributes:
        starts: The index of the first token.
        token_counts: The number of tokens.
        string_hashes: The hash of the concatenated words.
        labels: The annotation: a mask of the boundaries inside the n-gram, or the tag id of a single token.
    """

    starts: NDArray[np.int32]
    token_counts: NDArray[np.int32]
    string_hashes: Hashes
    labels: NDArray[np.uint32]

    def select(self, selection: NDArray[np.bool_] | NDArray[np.intp]) -> "NgramOccurrences":
        return NgramOccurrences._make(values[selection] for values in self)

    @classmethod
    def concatenate(cls, parts: Iterable["NgramOccurrences"]) -> "NgramOccurrences":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))


def collect_segmentation_ngrams(corpus: IndexedCorpus, long_string_hashes: Hashes) -> NgramOccurrences:
    """All unigrams, all bigrams without white space, and the longer n-grams that are in `long_string_hashes`."""
    word_hashes = hash_strings(corpus.words)
    powers = compute_multiplier_powers(MAX_NGRAM_LENGTH)
    adjoins_next = np.append(corpus.token_ends[:-1] == corpus.token_starts[1:], False)
    ngrams = NgramOccurrences(
        np.arange(len(corpus), dtype=np.int32),
        np.ones(len(corpus), np.int32),
        word_hashes[corpus.word_ids],
        np.zeros(len(corpus), np.uint32),
    )
    parts = [ngrams]
    for order in range(2, MAX_NGRAM_TOKENS + 1):
        ngrams = ngrams.select(adjoins_next[ngrams.starts + order - 2])
        lengths = corpus.token_ends[ngrams.starts + order - 1] - corpus.token_starts[ngrams.starts]
        ngrams = ngrams.select(lengths <= MAX_NGRAM_LENGTH)
        last_tokens = ngrams.starts + order - 1
        last_word_ids = corpus.word_ids[last_tokens]
        hashes = ngrams.string_hashes * powers[corpus.word_lengths[last_word_ids]] + word_hashes[last_word_ids]
        last_offsets = (corpus.token_starts[last_tokens] - corpus.token_starts[ngrams.starts]).astype(np.uint32)
        boundary_masks = ngrams.labels | np.uint32(1) << last_offsets
        ngrams = NgramOccurrences(ngrams.starts, ngrams.token_counts + np.int32(1), hashes, boundary_masks)
        parts.append(ngrams if order == 2 else ngrams.select(is_in(hashes, long_string_hashes)))
    return NgramOccurrences.concatenate(parts)


def collect_tagged_tokens(corpus: IndexedCorpus) -> NgramOccurrences:
    """Every tagged token as a unigram. Its word id serves as its hash."""
    tokens = np.flatnonzero(corpus.tag_ids).astype(np.int32)
    word_ids = corpus.word_ids[tokens].astype(np.uint64)
    return NgramOccurrences(tokens, np.ones(len(tokens), np.int32), word_ids, corpus.tag_ids[tokens])


class ContextCounter:
    """Counts a string with a label in four contexts: any, after the same word, before the same word, and both."""

    def __init__(self, corpus: IndexedCorpus, ngrams: NgramOccurrences) -> None:
        self.previous_word_ids = np.roll(corpus.word_ids, 1)
        self.previous_word_ids[corpus.doc_starts[:-1]] = 0
        self.next_word_ids = np.roll(corpus.word_ids, -1)
        self.next_word_ids[corpus.doc_starts[1:] - 1] = 0
        self.count_tables = [np.unique(keys, return_counts=True) for keys in self.hash_contexts(ngrams)]

    def hash_contexts(self, ngrams: NgramOccurrences) -> list[Hashes]:
        keys = combine_hash_arrays(ngrams.string_hashes, ngrams.labels)
        previous_ids = self.previous_word_ids[ngrams.starts]
        next_ids = self.next_word_ids[ngrams.starts + ngrams.token_counts - 1]
        return [
            keys,
            combine_hash_arrays(keys, previous_ids),
            combine_hash_arrays(keys, next_ids),
            combine_hash_arrays(keys, previous_ids, next_ids),
        ]

    def get_counts(self, ngrams: NgramOccurrences) -> NDArray[np.int64]:
        """The counts, with the shape [n-grams, contexts]."""
        result = np.zeros((len(ngrams.starts), len(self.count_tables)), np.int64)
        for context, keys in enumerate(self.hash_contexts(ngrams)):
            known_keys, counts = self.count_tables[context]
            if len(known_keys):
                indices = np.searchsorted(known_keys, keys).clip(0, len(known_keys) - 1)
                result[:, context] = np.where(known_keys[indices] == keys, counts[indices], 0)
        return result


def find_alternative_labels(
    ngrams: NgramOccurrences, *, are_boundary_masks: bool
) -> tuple[NgramOccurrences, NDArray[np.uint32]]:
    """The n-grams whose string also occurs with another label, and the most frequent such label.

    Two segmentations that share a boundary are not alternatives, since shorter n-grams cover their difference.
    """
    # A type is a distinct pair of a string and a label.
    keys = combine_hash_arrays(ngrams.string_hashes, ngrams.labels)
    _, first_indices, type_ids, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    order = np.lexsort([-counts, ngrams.string_hashes[first_indices]])
    hashes = ngrams.string_hashes[first_indices[order]]
    labels = ngrams.labels[first_indices[order]]
    group_starts = np.searchsorted(hashes, hashes)
    alternatives = np.zeros(len(order), np.uint32)
    has_alternative = np.zeros(len(order), bool)
    for rank in range(MAX_ALTERNATIVE_RANK):
        other = np.minimum(group_starts + rank, len(order) - 1)
        is_alternative = ~has_alternative[order] & (hashes[other] == hashes) & (labels[other] != labels)
        if are_boundary_masks:
            is_alternative &= (labels[other] & labels) == 0
        alternatives[order[is_alternative]] = labels[other[is_alternative]]
        has_alternative[order[is_alternative]] = True
    selected = has_alternative[type_ids]
    return ngrams.select(selected), alternatives[type_ids[selected]]
