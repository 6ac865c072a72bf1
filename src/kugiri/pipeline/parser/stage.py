"""The parsing kernel. A stage scores each candidate arc, prunes the heads, decodes a tree and labels its arcs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import cython
from cython.cimports.kugiri.ml.decoding.mst import ROOT_HEAD, UNKNOWN_HEAD, MstDecoder
from cython.cimports.kugiri.ml.linear.adagrad import AdaGradOptimizer
from cython.cimports.kugiri.ml.linear.feature_templates import FeatureTemplates
from cython.cimports.kugiri.ml.linear.weight_table import MAX_FEATURES, MAX_LABELS, HashedWeightTable, softmax
from cython.cimports.kugiri.pipeline.features.token_features import TokenFeatureMatrix
from cython.cimports.kugiri.pipeline.parser.sentence_features import (
    ARC_CONTEXT_FEATURE_COUNT,
    MAX_CANDIDATE_HEADS,
    MAX_HEAD_DISTANCE,
    MAX_KEPT_HEADS,
    ArcContext,
    HeadPrediction,
    SentenceFeatures,
)
from cython.cimports.kugiri.util.buffers import get_buffer_pointer
from cython.cimports.libc.math import logf
from cython.cimports.libc.string import memset

from kugiri.util.hashing import hash_string

# The score of an arc that is added only so that the pruned graph has a spanning tree.
FALLBACK_ARC_SCORE = cython.declare(cython.double, -1e4)
# A less probable head is pruned even by the last stage.
MIN_HEAD_PROBABILITY = cython.declare(cython.double, 1e-6)


@cython.final
@cython.cclass
class ParserWorkspace:
    """The predictions for every token of `features`, and the state of the current sentence. Not thread-safe."""

    features: TokenFeatureMatrix
    prediction_buffer: bytearray
    all_predictions: cython.pointer[HeadPrediction]
    annotation_buffers: tuple[object, object]
    annotated_heads: cython.p_int
    annotated_relations: cython.p_int
    # The current sentence. Token indices in the methods of this class and of `ParserStage` are relative to `start`.
    start: cython.int
    sentence: SentenceFeatures
    predictions: cython.pointer[HeadPrediction]
    decoder: MstDecoder
    candidate_heads = cython.declare(cython.int[MAX_CANDIDATE_HEADS])  # type: ignore[misc]
    hash_buffer: bytearray  # only for training

    def __init__(self, features: TokenFeatureMatrix) -> None:
        size: cython.Py_ssize_t = features.token_count * cython.sizeof(HeadPrediction)
        self.features = features
        self.prediction_buffer = bytearray(size)
        self.all_predictions = cython.cast(
            cython.pointer[HeadPrediction], get_buffer_pointer(self.prediction_buffer, size)
        )
        self.sentence = SentenceFeatures.__new__(SentenceFeatures)
        self.decoder = MstDecoder.__new__(MstDecoder)

    def set_annotations(self, heads: object, relations: object) -> None:
        """Set the constraints of parsing and the targets of training. Each is int32 [token_count], or None."""
        size: cython.Py_ssize_t = 4 * self.features.token_count
        self.annotated_heads = self.annotated_relations = cython.NULL
        self.annotation_buffers = heads, relations
        self.sentence.token_count = 0  # `start_sentence` validates the heads
        if heads is not None:
            self.annotated_heads = cython.cast(cython.p_int, get_buffer_pointer(heads, size))
        if relations is not None:
            self.annotated_relations = cython.cast(cython.p_int, get_buffer_pointer(relations, size))

    @cython.ccall
    def start_sentence(self, start: cython.int, end: cython.int) -> cython.void:
        self.features.check_range(start, end)
        token: cython.int
        if self.annotated_heads:
            for token in range(start, end):
                head: cython.int = self.annotated_heads[token]
                if head >= 0 and (head == token or not start <= head < end):
                    raise ValueError(f"token {token} has the head {head}; expected another token in [{start}, {end})")
        self.start = start
        self.predictions = self.all_predictions + start
        self.sentence.load_sentence(self.features.rows + start, end - start)

    def parse(self, stages: list[ParserStage], sentence_starts: list[int]) -> None:
        """Run all `stages` on each sentence."""
        stage: ParserStage
        sentence: cython.Py_ssize_t
        stage_index: cython.Py_ssize_t
        for sentence in range(len(sentence_starts) - 1):
            self.start_sentence(sentence_starts[sentence], sentence_starts[sentence + 1])
            for stage_index in range(len(stages)):
                stage = stages[stage_index]
                if stage_index > 0:
                    stage.load_previous_tree(self)
                stage.parse_sentence(self)

    def get_arcs(
        self, sentence_starts: list[int], relation_names: list[str], root_relation: str
    ) -> tuple[list[int], list[str]]:
        """Return each token's head, as a token index in `features`, and its relation."""
        heads, relations = [], []
        sentence: cython.Py_ssize_t
        token: cython.Py_ssize_t
        for sentence in range(len(sentence_starts) - 1):
            start: cython.Py_ssize_t = sentence_starts[sentence]
            end: cython.Py_ssize_t = sentence_starts[sentence + 1]
            self.features.check_range(start, end)
            for token in range(start, end):
                prediction: cython.pointer[HeadPrediction] = self.all_predictions + token
                if prediction.head == ROOT_HEAD:
                    heads.append(prediction.head)
                    relations.append(root_relation)
                else:
                    heads.append(start + prediction.head)
                    relations.append(relation_names[prediction.relation])
        return heads, relations

    def get_probabilities(self) -> tuple[list[float], list[float]]:
        """Return the probability of each token's head, and that of its relation given the head."""
        heads, relations = [], []
        token: cython.Py_ssize_t
        for token in range(self.features.token_count):
            heads.append(self.all_predictions[token].head_probability)
            relations.append(self.all_predictions[token].relation_probability)
        return heads, relations

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def get_annotated_head(self, token: cython.int) -> cython.int:
        """Return a token index, ROOT_HEAD or UNKNOWN_HEAD."""
        if not self.annotated_heads:
            return UNKNOWN_HEAD
        head: cython.int = self.annotated_heads[self.start + token]
        return head - self.start if head >= 0 else max(head, UNKNOWN_HEAD)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def get_annotated_relation(self, token: cython.int) -> cython.int:
        """Return a relation index, or a negative number."""
        return self.annotated_relations[self.start + token] if self.annotated_relations else -1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def collect_candidate_heads(self, token: cython.int) -> cython.int:
        """Fill `candidate_heads` with those that the previous stage kept, or all nearby ones, and count them."""
        prediction: cython.pointer[HeadPrediction] = self.predictions + token
        index: cython.int
        if self.sentence.has_tree:
            for index in range(prediction.candidate_count):
                self.candidate_heads[index] = prediction.candidates[index]
            return prediction.candidate_count
        first: cython.int = max(token - MAX_HEAD_DISTANCE, 0)
        count: cython.int = min(token + MAX_HEAD_DISTANCE + 1, self.sentence.token_count) - first
        for index in range(count):
            self.candidate_heads[index] = first + index
        self.candidate_heads[token - first] = ROOT_HEAD
        return count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def write_candidate_context(
        self, token: cython.int, index: cython.int, context: cython.pointer[ArcContext]
    ) -> cython.void:
        """Write the context of the arc from `candidate_heads[index]`, with the previous stage's opinion of it."""
        self.sentence.write_arc_context(token, self.candidate_heads[index], context)
        if self.sentence.has_tree:
            probability: cython.float = self.predictions[token].probabilities[index]
            context.arc.previous_rank = 1 + min(index, 4)
            context.arc.previous_log_odds = cython.cast(
                cython.uint, 10 + logf((probability + 1e-3) / (1.001 - probability))
            )

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def decode_tree(self) -> cython.int:
        """Set each token's head to that of the best tree over the kept candidates."""
        token: cython.int
        index: cython.int
        self.decoder.reset(self.sentence.token_count)
        for token in range(self.sentence.token_count):
            prediction: cython.pointer[HeadPrediction] = self.predictions + token
            if self.get_annotated_head(token) != UNKNOWN_HEAD:
                self.decoder.fix_head(self.get_annotated_head(token), token)
                continue
            for index in range(prediction.candidate_count):
                self.decoder.add_arc(prediction.candidates[index], token, logf(prediction.probabilities[index]))
        self.decoder.add_fallback_arcs(FALLBACK_ARC_SCORE)
        self.decoder.decode()
        for token in range(self.sentence.token_count):
            assign_head(self.predictions + token, self.decoder.get_head(token))
        return 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def assign_head(prediction: cython.pointer[HeadPrediction], head: cython.int) -> cython.void:
    """Set the head and its probability. The head of a fallback arc joins the candidates with probability 0."""
    index: cython.int = 0
    while index < prediction.candidate_count and prediction.candidates[index] != head:
        index += 1
    if index == prediction.candidate_count:
        prediction.candidates[index] = head
        prediction.probabilities[index] = 0
        prediction.candidate_count += 1
    prediction.head = head
    prediction.head_probability = prediction.probabilities[index] * prediction.retained_probability


@cython.final
@cython.cclass
class ParserStage:
    """One coarse-to-fine stage: two `LinearModel`s, for arcs and for relations.

    It prunes the heads whose probability is below `pruning_threshold`, which is 0 for the last stage.
    """

    arc_templates: FeatureTemplates
    arc_table: HashedWeightTable
    relation_templates: FeatureTemplates
    relation_table: HashedWeightTable
    relation_count: cython.int
    pruning_threshold: cython.float
    is_last: cython.bint
    relation_hashes = cython.declare(cython.uint[MAX_LABELS])  # type: ignore[misc]

    def __init__(self, arc_model: Any, relation_model: Any, relations: Sequence[str], pruning_threshold: float) -> None:
        if not 0 < len(relations) <= MAX_LABELS:
            raise ValueError(f"the parser has {len(relations)} relations; expected 1 to {MAX_LABELS}")
        self.arc_templates = arc_model.templates
        self.arc_table = arc_model.table
        self.relation_templates = relation_model.templates
        self.relation_table = relation_model.table
        for feature_count in (self.arc_templates.feature_count, self.relation_templates.feature_count):
            if feature_count != ARC_CONTEXT_FEATURE_COUNT:
                raise ValueError(f"templates are over {feature_count} features; expected {ARC_CONTEXT_FEATURE_COUNT}")
        self.relation_count = len(relations)
        self.pruning_threshold = pruning_threshold
        self.is_last = self.pruning_threshold == 0
        for index, name in enumerate(relations):
            # The top five bits are the relation's position in a bit set of relations.
            self.relation_hashes[index] = hash_string(name) >> 5 | index % 32 << 27

    @cython.ccall
    def load_previous_tree(self, workspace: ParserWorkspace) -> cython.void:
        """Make the current sentence's predictions, from a stage with the same relations, the input of this stage."""
        workspace.sentence.load_tree(workspace.predictions, self.relation_hashes)

    @cython.ccall
    def parse_sentence(self, workspace: ParserWorkspace) -> cython.void:
        """Replace the predictions of the current sentence."""
        scores = cython.declare(cython.float[MAX_CANDIDATE_HEADS])  # type: ignore[misc]
        token: cython.int
        for token in range(workspace.sentence.token_count):
            candidate_count: cython.int = self.score_arcs(workspace, token, scores)
            self.prune_heads(workspace, token, scores, candidate_count)
        workspace.decode_tree()
        for token in range(workspace.sentence.token_count):
            self.assign_relation(workspace, token)

    @cython.cfunc
    @cython.exceptval(check=False)
    def score_arcs(self, workspace: ParserWorkspace, token: cython.int, scores: cython.p_float) -> cython.int:
        """Fill `workspace.candidate_heads` and their `scores`, and count them. An annotated head is the only one."""
        context = cython.declare(ArcContext)
        hashes = cython.declare(cython.uint[MAX_FEATURES])  # type: ignore[misc]
        index: cython.int
        scores[0] = 0
        workspace.candidate_heads[0] = workspace.get_annotated_head(token)
        if workspace.candidate_heads[0] != UNKNOWN_HEAD:
            return 1
        count: cython.int = workspace.collect_candidate_heads(token)
        if count > 1:
            context.dependent = workspace.sentence.nodes[token]
            for index in range(count):
                workspace.write_candidate_context(token, index, cython.address(context))
                self.arc_templates.compute_hashes(cython.cast(cython.p_uint, cython.address(context)), hashes)
                scores[index] = self.arc_table.compute_score(hashes, self.arc_templates.template_count)
        return count

    @cython.cfunc
    @cython.exceptval(check=False)
    def prune_heads(
        self, workspace: ParserWorkspace, token: cython.int, scores: cython.p_float, count: cython.int
    ) -> cython.void:
        """Keep the token's most probable heads, down to `pruning_threshold`, and at least one."""
        prediction: cython.pointer[HeadPrediction] = workspace.predictions + token
        best: cython.int = softmax(scores, count, cython.NULL)
        index: cython.int
        retained_probability: cython.float = 1
        if self.is_last and workspace.sentence.has_tree:
            retained_probability = 0
            for index in range(prediction.candidate_count):
                retained_probability += prediction.probabilities[index]
        prediction.retained_probability = min(retained_probability, 1)
        min_probability: cython.double = max(self.pruning_threshold, MIN_HEAD_PROBABILITY)
        kept_count: cython.int = 0
        # One element stays free for `assign_head`.
        while kept_count == 0 or (kept_count < MAX_KEPT_HEADS - 1 and scores[best] >= min_probability):
            prediction.candidates[kept_count] = workspace.candidate_heads[best]
            prediction.probabilities[kept_count] = scores[best]
            kept_count += 1
            scores[best] = -1
            for index in range(count):
                best = index if scores[index] > scores[best] else best
        prediction.candidate_count = kept_count

    @cython.cfunc
    @cython.exceptval(check=False)
    def hash_relation_features(
        self, workspace: ParserWorkspace, token: cython.int, head: cython.int, hashes: cython.p_uint
    ) -> cython.void:
        context = cython.declare(ArcContext)
        context.dependent = workspace.sentence.nodes[token]
        workspace.sentence.write_arc_context(token, head, cython.address(context))
        self.relation_templates.compute_hashes(cython.cast(cython.p_uint, cython.address(context)), hashes)

    @cython.cfunc
    @cython.exceptval(check=False)
    def assign_relation(self, workspace: ParserWorkspace, token: cython.int) -> cython.void:
        """Label the arc into `token`. Only the last stage computes the label's probability."""
        hashes = cython.declare(cython.uint[MAX_FEATURES])  # type: ignore[misc]
        scores = cython.declare(cython.float[MAX_LABELS])  # type: ignore[misc]
        prediction: cython.pointer[HeadPrediction] = workspace.predictions + token
        template_count: cython.int = self.relation_templates.template_count
        relation: cython.int = workspace.get_annotated_relation(token)
        prediction.relation_probability = 1
        if 0 <= relation < self.relation_count:
            prediction.relation = relation
        elif prediction.head == ROOT_HEAD:
            prediction.relation = 0
        else:
            self.hash_relation_features(workspace, token, prediction.head, hashes)
            if self.is_last:
                self.relation_table.compute_scores(hashes, template_count, self.relation_count, scores)
                prediction.relation = softmax(scores, self.relation_count, cython.NULL)
                prediction.relation_probability = scores[prediction.relation]
            else:
                prediction.relation = self.relation_table.predict_label(hashes, template_count, self.relation_count)

    def update(
        self,
        arc_optimizer: AdaGradOptimizer,
        relation_optimizer: AdaGradOptimizer,
        workspace: ParserWorkspace,
        sample_weight: cython.float,
    ) -> None:
        """Train on each annotated head of the current sentence, and on its relation if that is annotated too."""
        context = cython.declare(ArcContext)
        gold_mask = cython.declare(cython.uchar[MAX_LABELS])  # type: ignore[misc]
        if workspace.hash_buffer is None:
            workspace.hash_buffer = bytearray(4 * MAX_CANDIDATE_HEADS * MAX_FEATURES)
        hashes = cython.cast(cython.p_uint, get_buffer_pointer(workspace.hash_buffer, len(workspace.hash_buffer)))
        template_count: cython.int = self.arc_templates.template_count
        token: cython.int
        index: cython.int
        memset(gold_mask, 0, MAX_LABELS)
        for token in range(workspace.sentence.token_count):
            head: cython.int = workspace.get_annotated_head(token)
            if head == UNKNOWN_HEAD:
                continue
            count: cython.int = workspace.collect_candidate_heads(token)
            gold_index: cython.int = -1
            for index in range(count):
                if workspace.candidate_heads[index] == head:
                    gold_index = index
            # A gold head that the previous stage pruned cannot be chosen, so it gives no update.
            if gold_index >= 0 and count > 1:
                context.dependent = workspace.sentence.nodes[token]
                for index in range(count):
                    workspace.write_candidate_context(token, index, cython.address(context))
                    self.arc_templates.compute_hashes(
                        cython.cast(cython.p_uint, cython.address(context)), hashes + index * template_count
                    )
                gold_mask[gold_index] = 1
                arc_optimizer.update_ranking(hashes, template_count, count, gold_mask, sample_weight)
                gold_mask[gold_index] = 0
            relation: cython.int = workspace.get_annotated_relation(token)
            if head >= 0 and 0 <= relation < self.relation_count:
                self.hash_relation_features(workspace, token, head, hashes)
                gold_mask[relation] = 1
                relation_optimizer.update_multiclass(
                    hashes, self.relation_templates.template_count, self.relation_count, gold_mask, sample_weight
                )
                gold_mask[relation] = 0
