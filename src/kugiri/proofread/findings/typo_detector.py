"""Detecting typos: a wrong homophone, or a dropped, doubled, extra, wrong or transposed character."""

import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from kugiri.analyzer import Analyzer
from kugiri.lm.loader import load_vocabulary
from kugiri.lm.scorer import SentenceScorer
from kugiri.lm.storage.quantized_table import QuantizedNgramTable
from kugiri.ml.linear.feature_templates import FeatureTemplates
from kugiri.ml.linear.model import LinearModel
from kugiri.ml.linear.sparse_batch import SparseFeatureBatch, hash_contexts
from kugiri.proofread.classifier.calibration import FloatArray, softmax
from kugiri.proofread.findings.normalization import BMP_SIZE, TextNormalizer
from kugiri.proofread.findings.typo_candidates import EDIT_KINDS, TypoCandidateGenerator
from kugiri.proofread.findings.typo_features import (
    FEATURE_NAMES,
    PREFILTER_FEATURE_NAMES,
    EditCandidate,
    TypoFeatureExtractor,
    extract_prefilter_features,
)
from kugiri.serialization.model_file import ModelFile

# The classes of a candidate edit.
FALSE_ALARM = 0  # The text has no typo there.
WRONG_CORRECTION = 1  # It has a typo, which this edit does not fix.
CORRECT_EDIT = 2
CANDIDATE_CLASSES = (FALSE_ALARM, WRONG_CORRECTION, CORRECT_EDIT)
# The negated log10 probability that a span needs for edits to be tried.
MIN_SPAN_COST = 6.0
# The gain in log10 probability that an edit needs to become a candidate, for each of EDIT_KINDS.
MIN_GAINS = (5.0, 1.0, 2.5, 3.0, 2.0, -1.5)
# The n-gram models, as the model file names them.
LANGUAGE_MODEL_NAMES = ("characters", "words", "grammar")
MAX_OVERLAPPING_CANDIDATES = 2
# A year with its era year, as in 1995（平成7）年, after normalization.
GLOSSED_YEAR = re.compile("0（.{0,4}0）")


class Typo(NamedTuple):
    """A detected typo and its correction. Offsets refer to the normalized sentence."""

    kind: str
    start: int
    end: int
    replacement: str
    probability: float


def load_ngram_model(file: ModelFile, name: str, order: int) -> SentenceScorer:
    prefix = f"slips.{name}"
    vocabulary = load_vocabulary(file, prefix, name == "characters")
    unigrams = file.get_buffer(f"{prefix}.unigrams")
    buckets = file.get_buffer(f"{prefix}.buckets")
    return SentenceScorer(vocabulary, QuantizedNgramTable(len(vocabulary), unigrams, buckets, order))


def build_feature_batch(templates: FeatureTemplates, rows: Sequence[list[int]]) -> SparseFeatureBatch:
    """Hash `rows` of feature values. Values beyond those that `templates` read are ignored."""
    contexts = array("I", chain.from_iterable([*row[: templates.feature_count], 0] for row in rows))
    hashes = np.frombuffer(hash_contexts(templates, memoryview(contexts)), np.uint32)
    row_offsets = np.arange(0, len(hashes) + 1, templates.template_count, dtype=np.int64)
    return SparseFeatureBatch(hashes.data, np.ones(len(hashes), np.float32).data, row_offsets.data)


def predict_probabilities(model: LinearModel, rows: Sequence[list[int]]) -> FloatArray:
    """Return the probabilities [rows, CANDIDATE_CLASSES] of `rows` of feature values."""
    batch = build_feature_batch(model.templates, rows)
    scores = batch.compute_scores(model.table, list(range(len(rows))), len(CANDIDATE_CLASSES))
    return softmax(np.frombuffer(scores, np.float32).reshape(-1, len(CANDIDATE_CLASSES)))


class TypoDetector:
    """A cascade: candidate generation, a `prefilter` on character features, and a `classifier` on all features.

    The model file stores its parts under the prefix "slips", and calls the prefilter "sieve".
    """

    def __init__(self, file: ModelFile, nlp: Analyzer) -> None:
        config = file.get_json("slips.config")
        self.prefilter_threshold: float = config["sieve"]
        self.threshold: float = config["threshold"]
        self.normalizer = TextNormalizer(config["variants"])
        self.homophones: dict[str, str] = dict(file.get_json("slips.homophones"))
        self.fillers = file.get_buffer("slips.fillers")
        ngram_models = [load_ngram_model(file, name, config["orders"][name]) for name in LANGUAGE_MODEL_NAMES]
        self.feature_extractor = TypoFeatureExtractor(nlp, *ngram_models)
        self.token_ids = array("I", [0]) * BMP_SIZE
        for token_id, token in enumerate(self.feature_extractor.character_model.vocabulary.words):
            if len(token) == 1 and ord(token) < BMP_SIZE:
                self.token_ids[ord(token)] = token_id
        self.prefilter = LinearModel.from_file(file, "slips.sieve", PREFILTER_FEATURE_NAMES)
        self.classifier = LinearModel.from_file(file, "slips.scorer", FEATURE_NAMES)

    def create_generator(self, texts: Sequence[str]) -> TypoCandidateGenerator:
        """Create a generator that is adapted to a document with the normalized sentences `texts`."""
        table = self.feature_extractor.character_model.table
        return TypoCandidateGenerator(table, memoryview(self.token_ids), self.fillers, self.homophones, texts)

    def select_candidates(self, generator: TypoCandidateGenerator, text: str) -> list[tuple[int, EditCandidate]]:
        """Return the best distinct edits at each position of `text`, each with its rank among overlapping ones."""
        generated = generator.generate_candidates(text, MIN_SPAN_COST, MIN_GAINS)
        if not generated:
            return []
        candidates = sorted(
            map(EditCandidate._make, generated),
            key=lambda candidate: MIN_GAINS[candidate.kind] - (candidate.gain + candidate.base_gain) / 2,
        )
        selected = []
        seen_results = set()
        next_ranks: dict[int, int] = {}  # by offset
        for candidate in candidates:
            start, end = candidate.start, candidate.end
            if GLOSSED_YEAR.search(text, max(start - 6, 0), end + 6):
                continue
            # Different edits can yield the same text. An aligned window of the result identifies them.
            window_start = max(start - 8, 0) // 8 * 8
            result = window_start, text[window_start:start] + candidate.replacement + text[end : window_start + 32]
            offsets = range(start - 1, end + 1)
            rank = max(next_ranks.get(offset, 0) for offset in offsets)
            if rank < MAX_OVERLAPPING_CANDIDATES and result not in seen_results:
                seen_results.add(result)
                next_ranks |= dict.fromkeys(offsets, rank + 1)
                selected.append((rank, candidate))
        return selected

    def find_typos(self, texts: Sequence[str], sentence_indices: Sequence[int]) -> Iterator[tuple[int, Typo]]:
        """Yield each typo in the given sentences of a normalized document, with the index of its sentence."""
        generator = self.create_generator(texts)
        candidates = []
        features = []
        for index in sentence_indices:
            for rank, candidate in self.select_candidates(generator, texts[index]):
                candidates.append((index, candidate))
                features.append(extract_prefilter_features(texts[index], rank, candidate))
        prefilter_probabilities = 1 - predict_probabilities(self.prefilter, features)[:, FALSE_ALARM]
        kept_rows = np.flatnonzero(prefilter_probabilities >= self.prefilter_threshold).tolist()
        for row in kept_rows:
            index, candidate = candidates[row]
            features[row] += self.feature_extractor.extract_context_features(texts[index], candidate)
        probabilities = predict_probabilities(self.classifier, [features[row] for row in kept_rows])
        reported_positions: set[tuple[int, int]] = set()
        for kept_index in np.argsort(-probabilities[:, CORRECT_EDIT], kind="stable").tolist():
            index, candidate = candidates[kept_rows[kept_index]]
            positions = {(index, offset) for offset in range(candidate.start - 1, candidate.end + 2)}
            probability = 1 - probabilities[kept_index, FALSE_ALARM]
            if probability >= self.threshold and reported_positions.isdisjoint(positions):
                reported_positions |= positions
                kind = EDIT_KINDS[candidate.kind]
                yield index, Typo(kind, candidate.start, candidate.end, candidate.replacement, float(probability))
