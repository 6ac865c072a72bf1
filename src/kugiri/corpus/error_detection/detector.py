"""Suspected annotation errors, ranked by variation n-gram counts and out-of-fold predictions."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from kugiri.corpus.error_detection import variation_ngrams
from kugiri.corpus.error_detection.cross_validation import OutOfFoldPredictions
from kugiri.corpus.error_detection.spelling_variants import find_variant_word_ids
from kugiri.corpus.error_detection.variation_ngrams import ContextCounter, NgramOccurrences, hash_strings
from kugiri.corpus.indexed_corpus import FIRST_WORD_ID, IndexedCorpus
from kugiri.corpus.results import Location, MistakeRecord, WordContext
from kugiri.text.constants import BOUNDARY, OPEN

# The values of `Mistake.kind`.
SEGMENTATION = "cut"
TAG = "tag"
SPELLING = "spelling"
# The weights of a score's features, close to a logistic fit to injected errors. In order: the model's log odds for the
# suggestion; the log counts of the suggestion in the four contexts of `ContextCounter`; those of the label; a bias.
SCORE_WEIGHTS = {
    SEGMENTATION: np.array([0.6, 0.5, 0.35, 0.3, 0.1, -1.3, -0.5, -0.9, -0.4, -3.5]),
    TAG: np.array([0.35, 0.45, 0.2, 0.2, 0.3, -1.0, -0.7, -0.6, -0.6, -1.5]),
}
MIN_SCORE = 2.0
# One correction is reported at most this many times, so that a convention of the corpus cannot fill the list.
MAX_REPEAT_COUNT = 5


class Mistake(NamedTuple):
    """A suspected annotation error.

    Attributes:
        kind: "cut" for segmentation, "tag" or "spelling".
        score: The log odds of an error, roughly. Results are ranked by it.
        file: The name of the corpus file.
        line: The line number in that file.
        before: The preceding words.
        text: The text of the span.
        after: The following words.
        found: The annotation in the corpus: words separated by spaces, or a tag.
        suggested: The suggested annotation, in the same form.
        times: How often the rest of the corpus annotates this string as `found` and as `suggested`.
        times_in_context: The same counts between the same two neighboring words.
        model: The out-of-fold probability of `suggested`, if a model predicted this span.
        document: The index of the document in the corpus.
        start: The start offset of the span in that document.
        end: Its end offset.
    """

    kind: str
    score: float
    file: str
    line: int
    before: str
    text: str
    after: str
    found: str
    suggested: str
    times: tuple[int, int]
    times_in_context: tuple[int, int]
    model: float | None
    document: int
    start: int
    end: int

    def to_record(self) -> MistakeRecord:
        """The fields as a dictionary. Their names are documented JSON keys."""
        return cast(MistakeRecord, self._asdict())


class SpanDescription(Location, WordContext):
    text: str
    document: int
    start: int
    end: int


class ScoredCandidates(NamedTuple):
    """Parallel arrays. The counts have a column for each context of `ContextCounter`."""

    ngrams: NgramOccurrences
    suggested_labels: NDArray[np.uint32]
    log_odds: NDArray[np.float64]
    annotated_counts: NDArray[np.int64]
    suggested_counts: NDArray[np.int64]
    scores: NDArray[np.float64]


def pack_boundary_masks(
    is_boundary: NDArray[np.bool_], starts: NDArray[np.intp], ends: NDArray[np.intp]
) -> NDArray[np.uint32]:
    """For each span of character offsets, a mask of the boundaries inside it."""
    masks = np.zeros(len(starts), np.uint32)
    for offset in range(1, int((ends - starts).max(initial=0))):
        is_set = is_boundary.take(starts + offset, mode="clip") & (starts + offset < ends)
        masks |= is_set.astype(np.uint32) << offset
    return masks


def find_segmentation_disagreements(predictions: OutOfFoldPredictions) -> tuple[NgramOccurrences, NDArray[np.uint32]]:
    """The shortest n-grams that the model segments differently, and its boundary masks."""
    corpus = predictions.corpus
    gaps = np.frombuffer(b"".join(corpus.gaps), np.uint8)
    annotated = gaps == BOUNDARY
    is_undecided = (predictions.boundary_log_odds == 0) | (gaps == OPEN)
    predicted = np.where(is_undecided, annotated, predictions.boundary_log_odds > 0)
    shared_offsets = np.flatnonzero(predicted & annotated)
    end_indices = np.unique(np.searchsorted(shared_offsets, np.flatnonzero(predicted != annotated)))
    starts = shared_offsets[end_indices - 1]
    ends = shared_offsets[end_indices]
    start_tokens = np.searchsorted(corpus.token_starts, starts)
    end_tokens = np.searchsorted(corpus.token_starts, ends)

    length_sums = np.append(0, np.cumsum(corpus.word_lengths[corpus.word_ids]))
    is_contiguous = length_sums[end_tokens] - length_sums[start_tokens] == ends - starts
    is_kept = is_contiguous & (ends - starts <= variation_ngrams.MAX_NGRAM_LENGTH)
    starts, ends, start_tokens, end_tokens = (values[is_kept] for values in (starts, ends, start_tokens, end_tokens))
    strings = ["".join(corpus.get_words(start, end)) for start, end in zip(start_tokens, end_tokens, strict=True)]
    ngrams = NgramOccurrences(
        start_tokens.astype(np.int32),
        (end_tokens - start_tokens).astype(np.int32),
        hash_strings(strings),
        pack_boundary_masks(annotated, starts, ends),
    )
    return ngrams, pack_boundary_masks(predicted, starts, ends)


def compute_segmentation_log_odds(
    predictions: OutOfFoldPredictions, ngrams: NgramOccurrences, suggested_masks: NDArray[np.uint32]
) -> NDArray[np.float64]:
    """The model's mean log odds for each suggestion, over the boundaries that it changes."""
    changed_masks = ngrams.labels ^ suggested_masks
    starts = predictions.corpus.token_starts[ngrams.starts]
    totals = np.zeros(len(suggested_masks))
    for offset in range(1, int(changed_masks.max(initial=0)).bit_length()):
        changed = np.flatnonzero(changed_masks >> offset & 1)
        signs = np.where(suggested_masks[changed] >> offset & 1, 1, -1)
        totals[changed] += predictions.boundary_log_odds[starts[changed] + offset] * signs
    return np.asarray(totals / np.bitwise_count(changed_masks))


def compute_tag_log_odds(
    predictions: OutOfFoldPredictions, tokens: NgramOccurrences, suggested_tag_ids: NDArray[np.uint32]
) -> NDArray[np.float64]:
    """The model's log odds for each suggestion. For a tag that it did not predict, an upper bound."""
    log_odds = predictions.tag_log_odds[tokens.starts].astype(float)
    return np.where(predictions.tag_ids[tokens.starts] == suggested_tag_ids, log_odds, -log_odds.clip(0))


def score_candidates(predictions: OutOfFoldPredictions, kind: str) -> ScoredCandidates:
    """Score each n-gram that the model labels differently, or whose string also occurs with another label."""
    corpus = predictions.corpus
    if kind == SEGMENTATION:
        disputed, predicted_labels = find_segmentation_disagreements(predictions)
        string_hashes = np.append(hash_strings(corpus.words), disputed.string_hashes)
        all_ngrams = variation_ngrams.collect_segmentation_ngrams(corpus, string_hashes)
    else:
        all_ngrams = variation_ngrams.collect_tagged_tokens(corpus)
        predicted_tag_ids = predictions.tag_ids[all_ngrams.starts]
        disputed = all_ngrams.select((predicted_tag_ids != all_ngrams.labels) & (predicted_tag_ids > 0))
        predicted_labels = predictions.tag_ids[disputed.starts]
    varying, alternative_labels = variation_ngrams.find_alternative_labels(
        all_ngrams, are_boundary_masks=kind == SEGMENTATION
    )
    candidates = NgramOccurrences.concatenate([disputed, varying])
    suggested_labels = np.append(predicted_labels, alternative_labels)

    is_relevant = variation_ngrams.is_in(all_ngrams.string_hashes, candidates.string_hashes)
    counter = ContextCounter(corpus, all_ngrams.select(is_relevant))
    annotated_counts = (counter.get_counts(candidates) - 1).clip(0)  # Without the candidate itself.
    suggested_counts = counter.get_counts(candidates._replace(labels=suggested_labels))
    compute_log_odds = compute_segmentation_log_odds if kind == SEGMENTATION else compute_tag_log_odds
    log_odds = compute_log_odds(predictions, candidates, suggested_labels)
    features = [log_odds, np.log(suggested_counts + 0.5), np.log(annotated_counts + 0.5), np.ones(len(log_odds))]
    scores = np.column_stack(features) @ SCORE_WEIGHTS[kind]
    return ScoredCandidates(candidates, suggested_labels, log_odds, annotated_counts, suggested_counts, scores)


def describe_span(corpus: IndexedCorpus, start_token: int, end_token: int) -> SpanDescription:
    doc_index = corpus.find_doc_index(start_token)
    start = int(corpus.token_starts[start_token] - corpus.text_starts[doc_index])
    end = int(corpus.token_ends[end_token - 1] - corpus.text_starts[doc_index])
    return {
        **corpus.locate_token(start_token),
        **corpus.get_context(start_token, end_token),
        "text": corpus.texts[doc_index][start:end],
        "document": doc_index,
        "start": start,
        "end": end,
    }


def rank_candidates(corpus: IndexedCorpus, candidates: ScoredCandidates, kind: str) -> Iterator[Mistake]:
    """The candidates by descending score, without overlaps."""
    reported_tokens = set[int]()
    correction_counts = Counter[tuple[str, str, str]]()
    likely = np.flatnonzero(candidates.scores >= MIN_SCORE)
    for index in likely[np.argsort(-candidates.scores[likely], kind="stable")].tolist():
        start = int(candidates.ngrams.starts[index])
        end = start + int(candidates.ngrams.token_counts[index])
        words = corpus.get_words(start, end)
        string = "".join(words)
        suggested_label = int(candidates.suggested_labels[index])
        if kind == SEGMENTATION:
            annotated = " ".join(words)
            suggested = " ".join(variation_ngrams.split_at_boundaries(string, suggested_label))
        else:
            annotated = str(corpus.tags[candidates.ngrams.labels[index]])
            suggested = str(corpus.tags[suggested_label])
        correction = string, annotated, suggested
        if not reported_tokens.isdisjoint(range(start, end)) or correction_counts[correction] >= MAX_REPEAT_COUNT:
            continue
        reported_tokens.update(range(start, end))
        correction_counts[correction] += 1
        annotated_counts = candidates.annotated_counts[index].tolist()
        suggested_counts = candidates.suggested_counts[index].tolist()
        log_odds = candidates.log_odds[index]
        yield Mistake(
            kind=kind,
            score=round(float(candidates.scores[index]), 2),
            found=annotated,
            suggested=suggested,
            times=(annotated_counts[0], suggested_counts[0]),
            times_in_context=(annotated_counts[-1], suggested_counts[-1]),
            model=round(float(1 / (1 + np.exp(-log_odds))), 4) if log_odds else None,
            **describe_span(corpus, start, end),
        )


def find_spelling_mistakes(corpus: IndexedCorpus) -> Iterator[Mistake]:
    """The first occurrence of each less frequent spelling. It may be in the source text, so it scores low."""
    _, first_occurrences = np.unique(corpus.word_ids, return_index=True)
    for variant_id, preferred_id in find_variant_word_ids(corpus):
        variant_count = int(corpus.word_counts[variant_id])
        preferred_count = int(corpus.word_counts[preferred_id])
        token = int(first_occurrences[variant_id - FIRST_WORD_ID])
        yield Mistake(
            kind=SPELLING,
            score=round(MIN_SCORE + float(np.log((preferred_count + 0.5) / (variant_count + 0.5))) / 2, 2),
            found=corpus.words[variant_id],
            suggested=corpus.words[preferred_id],
            times=(variant_count - 1, preferred_count),
            times_in_context=(0, 0),
            model=None,
            **describe_span(corpus, token, token + 1),
        )


def find_mistakes(corpus: IndexedCorpus, max_count: int | None) -> list[Mistake]:
    """Up to `max_count` suspected errors of each kind, all by descending score."""
    predictions = OutOfFoldPredictions(corpus)
    mistakes = sorted(find_spelling_mistakes(corpus), key=lambda mistake: -mistake.score)[:max_count]
    for kind in (SEGMENTATION, TAG) if corpus.tag_column else (SEGMENTATION,):
        mistakes += islice(rank_candidates(corpus, score_candidates(predictions, kind), kind), max_count)
    return sorted(mistakes, key=lambda mistake: -mistake.score)
