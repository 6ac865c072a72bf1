"""The kernel that ranks a token's candidates, each of which has its own features."""

from collections.abc import Sequence

import cython
from cython.cimports.kugiri.ml.linear.adagrad import AdaGradOptimizer
from cython.cimports.kugiri.ml.linear.feature_templates import FeatureTemplates
from cython.cimports.kugiri.ml.linear.weight_table import MAX_FEATURES, MAX_LABELS, HashedWeightTable, softmax
from cython.cimports.kugiri.pipeline.features.token_features import (
    TOKEN_FEATURE_COUNT,
    WINDOW_FEATURE_COUNT,
    TokenFeatureMatrix,
    TokenFeatures,
)
from cython.cimports.kugiri.util.buffers import get_buffer_pointer
from cython.cimports.libc.string import memcpy

from kugiri.pipeline.features.feature_names import TOKEN_FEATURE_NAMES, WINDOW_FEATURE_NAMES

MAX_CANDIDATES: int = MAX_LABELS
# The index in a context of a candidate's first feature.
CANDIDATE_OFFSET = cython.declare(cython.int, WINDOW_FEATURE_COUNT + TOKEN_FEATURE_COUNT)


def build_ranker_feature_names(candidate_names: Sequence[str], shared_names: Sequence[str] = ()) -> list[str]:
    """Return the names of a context: the token's window, a second token, one candidate, and the shared features."""
    other_token_names = [f"other.{name}" for name in TOKEN_FEATURE_NAMES]
    return [*WINDOW_FEATURE_NAMES, *other_token_names, *candidate_names, *shared_names]


@cython.final
@cython.cclass
class CandidateRanker:
    """A linear ranker.

    In its methods, `candidates` is uint32 [candidate_count, candidate_width], `other_token` is the index of the
    second token, and `shared_features` are further values that are the same for all candidates.
    """

    templates: FeatureTemplates
    table: HashedWeightTable
    candidate_width: cython.int

    def __init__(self, templates: FeatureTemplates, table: HashedWeightTable, candidate_width: int) -> None:
        if candidate_width < 1 or not CANDIDATE_OFFSET + candidate_width <= templates.feature_count < MAX_FEATURES:
            raise ValueError(
                f"templates over {templates.feature_count} features do not fit candidate_width={candidate_width}"
            )
        self.templates = templates
        self.table = table
        self.candidate_width = candidate_width

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def write_shared_context(
        self,
        features: TokenFeatureMatrix,
        token: cython.Py_ssize_t,
        candidates: bytes,
        other_token: cython.Py_ssize_t,
        shared_features: tuple[int, ...],
        context: cython.p_uint,
    ) -> cython.int:
        """Fill the part of `context` that all candidates share, and return the number of candidates."""
        candidate_count: cython.Py_ssize_t = len(candidates) // (4 * self.candidate_width)
        shared_offset: cython.int = CANDIDATE_OFFSET + self.candidate_width
        features.check_range(token, token + 1)
        features.check_range(other_token, other_token + 1)
        if not 0 < candidate_count <= MAX_LABELS:
            raise ValueError(f"there are {candidate_count} candidates; expected 1 to {MAX_LABELS}")
        if shared_offset + len(shared_features) != self.templates.feature_count:
            expected_count = self.templates.feature_count - shared_offset
            raise ValueError(f"shared_features has {len(shared_features)} values; expected {expected_count}")
        features.write_window(token, context)
        cython.cast(cython.pointer[TokenFeatures], context + WINDOW_FEATURE_COUNT)[0] = features.rows[other_token]
        index: cython.int
        for index in range(len(shared_features)):
            context[shared_offset + index] = shared_features[index]
        context[self.templates.feature_count] = 0
        return candidate_count

    @cython.cfunc
    @cython.exceptval(check=False)
    def hash_candidate(
        self, candidates: cython.p_char, index: cython.int, context: cython.p_uint, hashes: cython.p_uint
    ) -> cython.void:
        size: cython.int = 4 * self.candidate_width
        memcpy(context + CANDIDATE_OFFSET, candidates + size * index, size)
        self.templates.compute_hashes(context, hashes)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def score_candidates(
        self,
        features: TokenFeatureMatrix,
        token: cython.Py_ssize_t,
        candidates: bytes,
        other_token: cython.Py_ssize_t,
        shared_features: tuple[int, ...],
        scores: cython.p_float,
    ) -> cython.int:
        """Write each candidate's score, and return the number of candidates."""
        context = cython.declare(cython.uint[MAX_FEATURES])  # type: ignore[misc]
        hashes = cython.declare(cython.uint[MAX_FEATURES])  # type: ignore[misc]
        count: cython.int = self.write_shared_context(
            features, token, candidates, other_token, shared_features, context
        )
        index: cython.int
        for index in range(count):
            self.hash_candidate(candidates, index, context, hashes)
            scores[index] = self.table.compute_score(hashes, self.templates.template_count)
        return count

    def predict(self, features: TokenFeatureMatrix, candidates_by_token: list[bytes | None]) -> list[int]:
        """Return the index of each token's first best candidate, or 0 where `candidates_by_token` has None."""
        scores = cython.declare(cython.float[MAX_LABELS])  # type: ignore[misc]
        best_indices = [0] * len(candidates_by_token)
        token: cython.Py_ssize_t
        for token in range(len(candidates_by_token)):
            candidates = candidates_by_token[token]
            if candidates is not None:
                count: cython.int = self.score_candidates(features, token, candidates, token, (), scores)
                best_indices[token] = softmax(scores, count, cython.NULL)
        return best_indices

    def rank(
        self,
        features: TokenFeatureMatrix,
        token: cython.Py_ssize_t,
        candidates: bytes,
        other_token: cython.Py_ssize_t = 0,
        shared_features: tuple[int, ...] = (),
    ) -> tuple[int, list[float]]:
        """Return the index of one token's first best candidate, and the probability of each candidate."""
        scores = cython.declare(cython.float[MAX_LABELS])  # type: ignore[misc]
        count: cython.int = self.score_candidates(features, token, candidates, other_token, shared_features, scores)
        best_index: cython.int = softmax(scores, count, cython.NULL)
        return best_index, [scores[index] for index in range(count)]

    def update(
        self,
        optimizer: AdaGradOptimizer,
        gold_mask: bytes,
        sample_weight: float,
        features: TokenFeatureMatrix,
        token: cython.Py_ssize_t,
        candidates: bytes,
        other_token: cython.Py_ssize_t = 0,
        shared_features: tuple[int, ...] = (),
    ) -> None:
        """Train on one token. `gold_mask` has one byte per candidate, nonzero if the annotation allows it."""
        context = cython.declare(cython.uint[MAX_FEATURES])  # type: ignore[misc]
        count: cython.int = self.write_shared_context(
            features, token, candidates, other_token, shared_features, context
        )
        template_count: cython.int = self.templates.template_count
        buffer = bytearray(4 * count * template_count)
        hashes = cython.cast(cython.p_uint, get_buffer_pointer(buffer, len(buffer)))
        index: cython.int
        for index in range(count):
            self.hash_candidate(candidates, index, context, hashes + index * template_count)
        mask = cython.cast(cython.p_uchar, get_buffer_pointer(gold_mask, count))
        optimizer.update_ranking(hashes, template_count, count, mask, sample_weight)
