"""`Rescorer`: reranking a speech recognizer's n-best lists with a language model."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kugiri.analyzer import Analyzer
from kugiri.errors import AnnotationError, KugiriError
from kugiri.evaluation.edit_alignment import align_sequences
from kugiri.lm.asr.error_rates import tokenize_utterance
from kugiri.lm.asr.nbest import NBestSource, read_nbest_lists
from kugiri.lm.builder.corpus_reader import create_reader, strip_label
from kugiri.lm.builder.smoothing import FloatArray
from kugiri.lm.constants import SPECIAL_TOKENS
from kugiri.lm.model import LanguageModel, resolve_language_model
from kugiri.lm.transcripts import (
    Hypothesis,
    Transcript,
    TranscriptSource,
    Utterance,
    match_utterance_ids,
    read_transcript,
)
from kugiri.lm.validation import SEGMENTER_ADVICE
from kugiri.text.normalization import ASCII_LOWERCASE_TABLE
from kugiri.util.files import FilePath

# The tuning grid, in units of each feature's standard deviation within a list, so that it suits any score scale.
WEIGHT_GRID = np.append(0, np.geomspace(0.01, 100, 41))
PENALTY_GRID = np.linspace(-3, 3, 25)
# A feature with a smaller standard deviation is treated as constant.
MIN_STANDARD_DEVIATION = 1e-9
# Ties on the grid are broken by the errors within this many steps.
NEIGHBORHOOD_RADIUS = 2
# With a larger share of unknown tokens, the hypotheses may not have the model's token type.
MAX_UNKNOWN_SHARE = 0.6
# The number of tokens from which that share is estimated.
SAMPLE_TOKEN_COUNT = 10_000


class TuningResult(NamedTuple):
    """The result of `Rescorer.tune`. Error rates are in percent.

    Attributes:
        weight: The selected language model weight.
        penalty: The selected penalty for each token.
        before: The error rate of the recognizer's best hypotheses.
        after: The error rate after rescoring.
        oracle: The error rate of the most accurate hypothesis in each list.
    """

    weight: float
    penalty: float
    before: float
    after: float
    oracle: float


class Rescorer:
    """Reranks n-best lists by: original score + `weight` × log10 probability − `penalty` × number of tokens.

    Args:
        lm: A language model or its path.
        weight: The weight of the language model's log10 probability.
        penalty: The penalty for each token.
        model: An analyzer, or its name or path, that segments the hypotheses. Without it, they must be segmented.

    Raises:
        KugiriError: `weight` or `penalty` is not finite.
    """

    def __init__(
        self,
        lm: LanguageModel | FilePath,
        weight: float = 1.0,
        penalty: float = 0.0,
        *,
        model: Analyzer | FilePath | None = None,
    ) -> None:
        if not (math.isfinite(weight) and math.isfinite(penalty)):
            raise KugiriError(f"weight and penalty must be finite numbers, not {weight} and {penalty}")
        self.lm = resolve_language_model(lm)
        self.weight = weight
        self.penalty = penalty
        self._reader = create_reader(self.lm.unit, model)

    def rescore(self, hypotheses: Iterable[tuple[str, float]]) -> list[Hypothesis]:
        """Rerank one n-best list.

        Args:
            hypotheses: Pairs of a text and its score. Higher scores are better.

        Returns:
            The hypotheses with their new scores, best first.

        Raises:
            KugiriError: The list is empty, a score is not finite, or the texts look unsegmented.
        """
        return self.rescore_many({"1": hypotheses})["1"]

    def rescore_many(self, lists: NBestSource, *, encoding: str | None = None) -> dict[str, list[Hypothesis]]:
        """Rerank the n-best list of each utterance.

        Args:
            lists: A path, or a mapping from each utterance id to its pairs of text and score.
            encoding: The encoding of the file. By default it is detected.

        Returns:
            For each utterance id, the hypotheses with their new scores, best first.

        Raises:
            KugiriError: `lists` is empty or malformed, or its texts look unsegmented.
        """
        nbest_lists = read_nbest_lists(lists, encoding)
        feature_matrices = self._extract_features(nbest_lists)
        reranked = {}
        for (utterance_id, hypotheses), features in zip(nbest_lists.items(), feature_matrices, strict=True):
            scores = (features @ [1, self.weight, self.penalty]).tolist()
            rescored = [Hypothesis(text, score) for (text, _), score in zip(hypotheses, scores, strict=True)]
            reranked[utterance_id] = sorted(rescored, key=lambda hypothesis: -hypothesis.score)
        return reranked

    def tune(
        self,
        lists: NBestSource,
        references: TranscriptSource,
        *,
        by: str = "character",
        input_format: str | None = None,
        encoding: str | None = None,
    ) -> TuningResult:
        """Set `weight` and `penalty` to the values that minimize the errors on development data.

        Args:
            lists: A path, or a mapping from each utterance id to its pairs of text and score.
            references: The correct texts, as a path, a list or a mapping by utterance id.
            by: "character" or "word", the unit in which errors are counted.
            input_format: The format of the `references` file. By default it is detected.
            encoding: The encoding of the files. By default it is detected.

        Returns:
            The selected values, and the error rates before and after rescoring.

        Raises:
            KugiriError: An input is empty or malformed, or the utterance ids do not match.
        """
        if by not in ("character", "word"):
            raise KugiriError(f"by must be character or word, not {by!r}")
        nbest_lists = read_nbest_lists(lists, encoding)
        transcript = read_transcript(references, input_format, encoding, is_reference=True)
        list_ids = Transcript("the n-best lists", dict.fromkeys(nbest_lists, ""), has_ids=True)
        error_counts = []
        reference_length = 0
        for utterance_id, reference_id in match_utterance_ids(list_ids, transcript).items():
            reference = self._split_for_alignment(transcript.utterances[reference_id], by)
            reference_length += len(reference)
            for hypothesis in nbest_lists[utterance_id]:
                operations = align_sequences(reference, self._split_for_alignment(hypothesis.text, by))
                error_counts.append(len(operations) - operations.count("C"))
        if not reference_length:
            raise KugiriError(f"{transcript.name} contains no words")
        result = search_grid(self._extract_features(nbest_lists), np.array(error_counts), reference_length)
        self.weight = result.weight
        self.penalty = result.penalty
        return result

    def _split_for_alignment(self, utterance: Utterance, by: str) -> Sequence[str]:
        tokens = tokenize_utterance(utterance, self._reader.nlp, include_tags=False)
        words = [strip_label(token, self.lm.unit).translate(ASCII_LOWERCASE_TABLE) for token in tokens]
        return "".join(words) if by == "character" else words

    def _extract_features(self, lists: Mapping[str, Sequence[Hypothesis]]) -> list[FloatArray]:
        """Return a matrix [hypotheses, 3] for each list: the score, the log10 probability, and minus the length."""
        is_character_level = self.lm.unit == "character"
        matrices = []
        sample_tokens: list[str] = []
        for utterance_id, hypotheses in lists.items():
            sentences = [self._reader.format_sentence(hypothesis.text).split() for hypothesis in hypotheses]
            try:
                log_probabilities = self.lm.score_many(sentences)
            except AnnotationError as error:
                raise KugiriError(f"the utterance {utterance_id}: {error}") from None
            negated_lengths = [-len("".join(tokens) if is_character_level else tokens) for tokens in sentences]
            scores = [hypothesis.score for hypothesis in hypotheses]
            matrices.append(np.column_stack([scores, log_probabilities, negated_lengths]))
            if not is_character_level and len(sample_tokens) < SAMPLE_TOKEN_COUNT:
                sample_tokens += sentences[0]
        self._check_unknown_share(sample_tokens, len(lists))
        return matrices

    def _check_unknown_share(self, tokens: list[str], utterance_count: int) -> None:
        """Raise if most of `tokens` are unknown because they are unsegmented or lack their labels."""
        unknown_tokens = [token for token in tokens if token not in self.lm and token not in SPECIAL_TOKENS]
        if len(unknown_tokens) <= MAX_UNKNOWN_SHARE * len(tokens):
            return
        max_length = max(map(len, unknown_tokens))
        is_unsegmented = max_length > 4 or (max_length > 2 and len(tokens) <= utterance_count)
        if self.lm.unit != "word" or is_unsegmented:
            problem = f"the model lacks most words of the hypotheses, such as {unknown_tokens[0]!r}"
            raise KugiriError(f"{problem}; {SEGMENTER_ADVICE}")


def search_grid(
    feature_matrices: Sequence[FloatArray], error_counts: FloatArray, reference_length: int
) -> TuningResult:
    """Return the weight and the penalty with the fewest errors. `error_counts` has one value for each hypothesis.

    Ties go to the point whose neighbors have the fewest errors, which generalizes best, and then to the point nearest
    to weight 1 and penalty 0.
    """
    list_sizes = np.array([len(matrix) for matrix in feature_matrices])
    list_starts = np.cumsum(list_sizes) - list_sizes
    features = np.vstack([matrix - matrix.mean(axis=0) for matrix in feature_matrices])
    deviations = features.std(axis=0)
    score_scale, lm_scale, length_scale = np.where(deviations > MIN_STANDARD_DEVIATION, deviations, 1)

    def count_errors(weight: float, penalty: float) -> float:
        scores = features @ [1, weight, penalty]
        maxima = np.flatnonzero(scores == np.repeat(np.maximum.reduceat(scores, list_starts), list_sizes))
        first_maxima = maxima[np.searchsorted(maxima, list_starts)]
        return float(error_counts[first_maxima].sum())

    points = [
        (float(weight * score_scale / lm_scale), float(penalty * math.hypot(1, weight) * score_scale / length_scale))
        for weight in WEIGHT_GRID
        for penalty in PENALTY_GRID
    ]
    grid_errors = np.array([count_errors(*point) for point in points]).reshape(len(WEIGHT_GRID), len(PENALTY_GRID))
    window_size = 2 * NEIGHBORHOOD_RADIUS + 1
    padded_errors = np.pad(grid_errors, NEIGHBORHOOD_RADIUS, "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded_errors, (window_size, window_size))
    neighborhood_errors = windows.sum(axis=(2, 3))
    distances = np.abs(PENALTY_GRID) + np.abs(np.log(WEIGHT_GRID.clip(1e-3)))[:, None]
    weight, penalty = points[np.lexsort([distances.ravel(), neighborhood_errors.ravel(), grid_errors.ravel()])[0]]
    return TuningResult(
        weight,
        penalty,
        before=100 * count_errors(0, 0) / reference_length,
        after=100 * count_errors(weight, penalty) / reference_length,
        oracle=100 * float(np.minimum.reduceat(error_counts, list_starts).sum()) / reference_length,
    )
