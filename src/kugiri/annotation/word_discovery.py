"""Unsupervised discovery of out-of-vocabulary words in raw text."""

import json
from collections.abc import Container, Iterable, Iterator
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kugiri.analyzer import Analyzer, load, split_into_batches
from kugiri.annotation.active_learning.boundary_predictions import CODE_POINT_BITS, BoundaryPredictions
from kugiri.annotation.active_learning.substring_index import SubstringIndex, get_non_word_table
from kugiri.annotation.text_input import Texts, read_text_lines
from kugiri.errors import KugiriError
from kugiri.formats.base import escape_control_characters
from kugiri.formats.delimited import format_rows
from kugiri.pipeline.segmenter.training.dataset import encode_words
from kugiri.pipeline.segmenter.training.trainable_model import TrainableSegmenterModel
from kugiri.util.files import FilePath

# The text is processed in batches of this size, which bounds the memory use.
BATCH_CHARACTERS = 1_000_000
UNCERTAINTY_TEMPERATURE = 2.0
# A predicted non-boundary with a higher error probability may start or end a candidate.
MIN_CANDIDATE_BOUNDARY_UNCERTAINTY = 0.15
MAX_CANDIDATE_SEGMENTS = 4
MAX_CANDIDATE_LENGTH = 12
# The threshold on the mean score over all batches, and the lower one for a batch to count toward that mean.
MIN_SCORE = 0.2
MIN_BATCH_SCORE = MIN_SCORE / 4
# Words are ranked by their score times their count to this power.
RANKING_COUNT_EXPONENT = 0.05
MAX_CONTEXTS = 3
MAX_CONTEXT_CANDIDATES = 6
CONTEXT_CHARACTERS = 10


class Discovery(NamedTuple):
    """A likely word that the model does not know.

    Attributes:
        word: Its text.
        times: Its number of occurrences between likely word boundaries.
        belief: A score from 0 to 1, for ranking. It is not a calibrated probability.
        contexts: The text before and the text after each of up to three occurrences.
    """

    word: str
    times: int
    belief: float
    contexts: list[tuple[str, str]]


def _score_substrings(
    predictions: BoundaryPredictions, index: SubstringIndex, uncertainty: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return each substring's score as a word, from the boundary probabilities and from its distribution."""
    starts = index.starts
    ends = index.ends
    counts = index.counts
    boundary_probabilities = np.where(predictions.is_boundary, 1 - uncertainty, uncertainty)
    cumulative_log_joined = np.cumsum(np.log1p(-boundary_probabilities.clip(0, 1 - 1e-6)))
    # The mean probabilities that it has no inner boundary, and that it starts and ends at boundaries.
    cohesion = index.sum_by_substring(np.exp(cumulative_log_joined[ends - 1] - cumulative_log_joined[starts])) / counts
    start_totals = index.sum_by_substring(boundary_probabilities[starts])
    end_totals = index.sum_by_substring(boundary_probabilities[ends])
    edge_probability = start_totals * end_totals / counts**2

    # A fragment of a word always has the same neighbor on one side, whereas a word has many.
    padded_code_points = np.pad(predictions.code_points, 1).astype(np.int64)
    max_neighbor_counts = np.ones(len(counts))
    for neighbors in (padded_code_points[starts], padded_code_points[ends + 1]):
        pairs = index.substring_ids << CODE_POINT_BITS | neighbors
        unique_pairs, pair_counts = np.unique(pairs[~get_non_word_table()[neighbors]], return_counts=True)
        np.maximum.at(max_neighbor_counts, unique_pairs >> CODE_POINT_BITS, pair_counts)
    neighbor_diversity = (counts - max_neighbor_counts + 0.25) / (counts - 0.75)

    # A phrase has a frequent character at one end, whereas a word accounts for much of its characters' occurrences.
    character_counts = np.bincount(padded_code_points)
    first_starts = starts[index.group_starts[:-1]]
    first_character_counts = character_counts[padded_code_points[first_starts + 1]]
    last_character_counts = character_counts[padded_code_points[first_starts + index.lengths]]
    character_share = counts / np.maximum(first_character_counts, last_character_counts)

    boundary_odds = 150 * (cohesion + 0.01) ** 3 * (edge_probability + 0.01) ** 2
    odds = boundary_odds * neighbor_diversity * np.sqrt(counts * (character_share + 0.01))
    return np.asarray(odds / (1 + odds))


def _get_context(text: str, start: int, end: int) -> tuple[str, str]:
    left_context = text[max(start - CONTEXT_CHARACTERS, 0) : start].rpartition("\n")[2]
    right_context = text[end : end + CONTEXT_CHARACTERS].partition("\n")[0]
    return left_context, right_context


def _find_candidates(analyzer: Analyzer, text: str, encoded_lexicon: Container[str]) -> Iterator[Discovery]:
    predictions = BoundaryPredictions(analyzer, text)
    uncertainty = predictions.compute_uncertainty(UNCERTAINTY_TEMPERATURE)
    is_candidate_boundary = predictions.is_boundary | (uncertainty > MIN_CANDIDATE_BOUNDARY_UNCERTAINTY)
    index = SubstringIndex(
        predictions, is_candidate_boundary, MAX_CANDIDATE_SEGMENTS, MAX_CANDIDATE_LENGTH, get_non_word_table()
    )
    scores = _score_substrings(predictions, index, uncertainty)
    # A substring whose inner offsets are all decided by rules or user words needs no lexicon entry.
    cumulative_unconstrained = np.cumsum(predictions.is_unconstrained)
    unconstrained_counts = cumulative_unconstrained[index.ends - 1] - cumulative_unconstrained[index.starts]
    has_unconstrained_offset = index.sum_by_substring(unconstrained_counts.astype(float)) > 0

    substring_ids = np.flatnonzero((scores > MIN_BATCH_SCORE) & has_unconstrained_offset).tolist()
    words = [index.get_text(substring_id) for substring_id in substring_ids]
    encoded_words = encode_words(analyzer.segmenter_model.alphabet, words)
    for substring_id, word, encoded_word in zip(substring_ids, words, encoded_words, strict=False):
        if encoded_word in encoded_lexicon or word.isnumeric() or word.isascii():
            continue
        starts = index.starts[index.get_occurrences(substring_id)]
        sampled_starts = starts[:: len(starts) // MAX_CONTEXT_CANDIDATES + 1].tolist()
        contexts = dict.fromkeys(_get_context(text, start, start + len(word)) for start in sampled_starts)
        yield Discovery(word, len(starts), float(scores[substring_id]), list(contexts)[:MAX_CONTEXTS])


def _merge_discoveries(first: Discovery, second: Discovery) -> Discovery:
    count = first.times + second.times
    mean_score = (first.belief * first.times + second.belief * second.times) / count
    contexts = list(dict.fromkeys(first.contexts + second.contexts))[:MAX_CONTEXTS]
    return Discovery(first.word, count, mean_score, contexts)


def _split_long_lines(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        for start in range(0, len(line), BATCH_CHARACTERS):
            yield line[start : start + BATCH_CHARACTERS]


def _remove_fragments(ranked_words: Iterable[Discovery]) -> Iterator[Discovery]:
    """Drop each string that occurs only inside a higher-ranked word."""
    containing_word_counts: dict[str, int] = {}
    for discovery in ranked_words:
        if containing_word_counts.get(discovery.word) == discovery.times:
            continue
        for start, end in combinations(range(len(discovery.word) + 1), 2):
            fragment = discovery.word[start:end]
            containing_word_counts[fragment] = max(discovery.times, containing_word_counts.get(fragment, 0))
        yield discovery


def discover(
    model: Analyzer | FilePath, texts: Texts, *, top: int | None = 200, min_count: int = 2, encoding: str | None = None
) -> list[Discovery]:
    """Find the likely words of a raw text that are in neither the model's lexicon nor its user dictionary.

    Args:
        model: An analyzer, a model file or the name of a bundled model.
        texts: A path, or an iterable of lines and `Path` objects.
        top: The maximum number of words, or None for all.
        min_count: The minimum number of occurrences of a word.
        encoding: The encoding of the files. By default it is detected.

    Returns:
        The words, most likely first, each with its `word`, `times`, `belief` and `contexts`.

    Raises:
        KugiriError: If `top` or `min_count` is below 1, or a file is unreadable, empty or a table.
    """
    if min_count < 1:
        raise KugiriError(f"min_count must be above 0, not {min_count}")
    if top is not None and top < 1:
        raise KugiriError(f"top must be above 0 or None, not {top}")
    analyzer = model if isinstance(model, Analyzer) else load(model)
    encoded_lexicon = TrainableSegmenterModel.from_model(analyzer.segmenter_model).words
    lines = _split_long_lines(read_text_lines(texts, encoding, analyzer.language))
    totals: dict[str, Discovery] = {}
    for batch in filter(None, split_into_batches(lines, len, BATCH_CHARACTERS)):
        for candidate in _find_candidates(analyzer, "\n".join(batch), encoded_lexicon):
            total = totals.get(candidate.word, Discovery(candidate.word, 0, 0, []))
            totals[candidate.word] = _merge_discoveries(total, candidate)

    vocabulary = analyzer.vocabulary
    discoveries = [
        discovery
        for discovery in totals.values()
        if discovery.times >= min_count and discovery.belief >= MIN_SCORE and discovery.word not in vocabulary
    ]
    discoveries.sort(key=lambda discovery: discovery.belief * discovery.times**RANKING_COUNT_EXPONENT, reverse=True)
    return list(islice(_remove_fragments(discoveries), top))


def format_word_list(discoveries: Iterable[Discovery], separator: str) -> Iterator[str]:
    """Return the lines of a TSV or CSV word list that `read_words` accepts. CSV gets a BOM, for spreadsheets."""
    context_headers = [f"context {number}" for number in range(1, MAX_CONTEXTS + 1)]
    rows: list[list[object]] = [["word", "count", "belief", *context_headers]]
    for word, count, score, contexts in discoveries:
        context_cells = [escape_control_characters(f"…{left}【{word}】{right}…") for left, right in contexts]
        context_cells += [""] * (MAX_CONTEXTS - len(context_cells))
        rows.append([word, count, f"{score:.2f}", *context_cells])
    return format_rows(rows, separator, bom=separator == ",")


def format_json_lines(discoveries: Iterable[Discovery]) -> Iterator[str]:
    for word, count, score, contexts in discoveries:
        record = {"word": word, "count": count, "belief": round(score, 4), "contexts": contexts}
        yield json.dumps(record, ensure_ascii=False)
