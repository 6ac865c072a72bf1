"""The NER kernels: a linear scorer of BILOU states, and the loops that pass its score matrices to `BilouDecoder`.

Tag arrays are int32, with one BIO tag or constraint per token, encoded as `kugiri.ml.decoding.bilou` describes.
"""

import cython
from cython.cimports.kugiri.ml.decoding.bilou import BilouDecoder
from cython.cimports.kugiri.ml.linear.adagrad import AdaGradOptimizer
from cython.cimports.kugiri.ml.linear.feature_templates import FeatureTemplates
from cython.cimports.kugiri.ml.linear.weight_table import MAX_FEATURES, MAX_LABELS, HashedWeightTable
from cython.cimports.kugiri.pipeline.features.token_features import TokenFeatureMatrix
from cython.cimports.kugiri.util.buffers import get_buffer_pointer
from cython.cimports.libc.math import expf
from cython.cimports.libc.string import memset

from kugiri.pipeline.features.token_features import check_window_templates

MAX_ENTITY_TYPES: int = MAX_LABELS // 5 - 1
# The most rows of a score matrix for Viterbi, which keeps the matrix in the L1 cache.
VITERBI_BLOCK_SIZE = cython.declare(cython.Py_ssize_t, 16)
# The most tokens in one forward-backward pass. A longer sentence is split, which bounds the memory.
MARGINAL_BLOCK_SIZE = cython.declare(cython.Py_ssize_t, 256)


@cython.final
@cython.cclass
class EntityScorer:
    """Scores the BILOU states of tokens.

    The linear model has one output for O, one for each of the four prefixes, and for each type one of its own and one
    for each prefix. A state's score is the sum of the outputs of its prefix, of its type, and of both together.
    """

    templates: FeatureTemplates
    table: HashedWeightTable
    type_count: cython.int
    output_count: cython.int
    state_count: cython.int

    def __init__(self, templates: FeatureTemplates, table: HashedWeightTable, type_count: int) -> None:
        check_window_templates(templates)
        if not 0 <= type_count <= MAX_ENTITY_TYPES:
            raise ValueError(f"there are {type_count} entity types; expected at most {MAX_ENTITY_TYPES}")
        self.templates = templates
        self.table = table
        self.type_count = type_count
        self.output_count = 5 + 5 * type_count
        self.state_count = 4 * type_count + 1

    @cython.cfunc
    @cython.exceptval(check=False)
    def score_tokens(
        self,
        features: TokenFeatureMatrix,
        start: cython.Py_ssize_t,
        token_count: cython.Py_ssize_t,
        optimizer: AdaGradOptimizer | None,
        scores: cython.p_float,
    ) -> cython.void:
        """Write the score matrix [token_count, state_count], with the weights of `optimizer` if there is one."""
        hashes = cython.declare(cython.uint[MAX_FEATURES])  # type: ignore[misc]
        outputs = cython.declare(cython.float[MAX_LABELS])  # type: ignore[misc]
        token: cython.Py_ssize_t
        entity_type: cython.Py_ssize_t
        prefix: cython.Py_ssize_t
        for token in range(start, start + token_count):
            features.compute_hashes(token, self.templates, hashes)
            if optimizer is None:
                self.table.compute_scores(hashes, self.templates.template_count, self.output_count, outputs)
            else:
                optimizer.sample_dropout_mask(self.templates.template_count)
                optimizer.compute_scores(hashes, self.output_count, outputs)
            for entity_type in range(self.type_count):
                type_outputs: cython.p_float = outputs + 5 + 5 * entity_type
                for prefix in range(4):
                    scores[4 * entity_type + prefix] = outputs[1 + prefix] + type_outputs[0] + type_outputs[1 + prefix]
            scores[4 * self.type_count] = outputs[0]
            scores += self.state_count

    @cython.cfunc
    @cython.exceptval(check=False)
    def apply_gradient(
        self,
        optimizer: AdaGradOptimizer,
        features: TokenFeatureMatrix,
        token: cython.Py_ssize_t,
        target_marginals: cython.p_double,
        model_marginals: cython.p_double,
        sample_weight: cython.float,
    ) -> cython.void:
        """Update the weights of one token by the difference between its two rows of state marginals."""
        hashes = cython.declare(cython.uint[MAX_FEATURES])  # type: ignore[misc]
        gradient = cython.declare(cython.float[MAX_LABELS])  # type: ignore[misc]
        outside: cython.int = self.state_count - 1
        state: cython.int
        output: cython.int
        memset(gradient, 0, 4 * self.output_count)
        gradient[0] = target_marginals[outside] - model_marginals[outside]
        for state in range(outside):
            difference: cython.float = target_marginals[state] - model_marginals[state]
            prefix: cython.int = state % 4
            type_gradient: cython.p_float = gradient + 5 + 5 * (state // 4)
            gradient[1 + prefix] += difference
            type_gradient[0] += difference
            type_gradient[1 + prefix] = difference
        features.compute_hashes(token, self.templates, hashes)
        optimizer.sample_dropout_mask(self.templates.template_count)
        for output in range(self.output_count):
            optimizer.apply_gradient(hashes, output, sample_weight * gradient[output])


@cython.final
@cython.cclass
class EntityWorkspace:
    """Runs a scorer and a decoder over the sentences of one feature matrix. Threads cannot share an instance.

    `added_scores` is None, or another model's scores as float32 [token_count, state_count], which training keeps fixed.
    """

    scorer: EntityScorer
    decoder: BilouDecoder
    features: TokenFeatureMatrix
    added_score_buffer: object
    added_scores: cython.p_float
    buffer: bytearray
    # Each is [row_count, state_count], inside `buffer`.
    scores: cython.p_float
    potentials: cython.p_double
    model_marginals: cython.p_double
    target_marginals: cython.p_double

    def __init__(self, scorer: EntityScorer, features: TokenFeatureMatrix, added_scores: object = None) -> None:
        self.scorer = scorer
        self.decoder = BilouDecoder(scorer.type_count)
        self.features = features
        if added_scores is not None:
            size: cython.Py_ssize_t = 4 * features.token_count * scorer.state_count
            self.added_score_buffer = added_scores
            self.added_scores = cython.cast(cython.p_float, get_buffer_pointer(added_scores, size))

    @cython.cfunc
    @cython.exceptval(check=False)
    def score_block(
        self, start: cython.Py_ssize_t, row_count: cython.Py_ssize_t, optimizer: AdaGradOptimizer | None
    ) -> cython.void:
        """Fill `scores` for `row_count` tokens from `start`."""
        index: cython.Py_ssize_t
        self.scorer.score_tokens(self.features, start, row_count, optimizer, self.scores)
        if self.added_scores:
            for index in range(row_count * self.scorer.state_count):
                self.scores[index] += self.added_scores[start * self.scorer.state_count + index]

    @cython.cfunc
    def allocate(self, max_rows: cython.Py_ssize_t, with_marginals: cython.bint) -> cython.void:
        size: cython.Py_ssize_t = min(self.features.token_count, max_rows) * self.scorer.state_count
        double_count: cython.Py_ssize_t = 3 * size if with_marginals else 0
        byte_count: cython.Py_ssize_t = 8 * double_count + 4 * size
        if self.buffer is None or len(self.buffer) != byte_count:
            self.buffer = bytearray(byte_count)
        self.potentials = cython.cast(cython.p_double, get_buffer_pointer(self.buffer, byte_count))
        self.scores = cython.cast(cython.p_float, self.potentials + double_count)
        if with_marginals:
            self.model_marginals = self.potentials + size
            self.target_marginals = self.potentials + 2 * size

    @cython.cfunc
    def get_tag_pointer(self, tags: object) -> cython.p_int:
        return cython.cast(cython.p_int, get_buffer_pointer(tags, 4 * self.features.token_count))

    def decode(self, sentence_starts: list[int], tags: object) -> None:
        """Replace the constraints in `tags` by the best tags that satisfy them."""
        tag_data: cython.p_int = self.get_tag_pointer(tags)
        self.allocate(VITERBI_BLOCK_SIZE, False)
        sentence: cython.Py_ssize_t
        for sentence in range(len(sentence_starts) - 1):
            start: cython.Py_ssize_t = sentence_starts[sentence]
            end: cython.Py_ssize_t = sentence_starts[sentence + 1]
            self.features.check_range(start, end)
            self.decoder.start_sequence(end - start)
            block_start: cython.Py_ssize_t = start
            while block_start < end:
                row_count: cython.Py_ssize_t = min(end - block_start, VITERBI_BLOCK_SIZE)
                self.score_block(block_start, row_count, None)
                self.decoder.advance(self.scores, row_count, tag_data + start)
                block_start += row_count
            self.decoder.backtrack(tag_data + start)

    def compute_probabilities(self, sentence_starts: list[int], constraints: object, tags: object) -> list[float]:
        """Return the marginal probability of each of `tags`, among the sequences that satisfy `constraints`."""
        constraint_data: cython.p_int = self.get_tag_pointer(constraints)
        tag_data: cython.p_int = self.get_tag_pointer(tags)
        self.allocate(MARGINAL_BLOCK_SIZE, True)
        probabilities = []
        sentence: cython.Py_ssize_t
        row: cython.Py_ssize_t
        for sentence in range(len(sentence_starts) - 1):
            start: cython.Py_ssize_t = sentence_starts[sentence]
            end: cython.Py_ssize_t = sentence_starts[sentence + 1]
            self.features.check_range(start, end)
            block_start: cython.Py_ssize_t = start
            while block_start < end:
                row_count: cython.Py_ssize_t = min(end - block_start, MARGINAL_BLOCK_SIZE)
                self.score_block(block_start, row_count, None)
                self.decoder.compute_potentials(self.scores, row_count, self.potentials)
                self.decoder.apply_constraints(constraint_data + block_start, row_count, self.potentials)
                self.decoder.run_forward_backward(
                    self.potentials, row_count, block_start > start, block_start + row_count < end, self.model_marginals
                )
                for row in range(row_count):
                    tag: cython.int = tag_data[block_start + row]
                    if not 0 <= tag <= 2 * self.scorer.type_count:
                        raise ValueError(f"tags has the value {tag}; expected 0 to {2 * self.scorer.type_count}")
                    marginals: cython.p_double = self.model_marginals + row * self.scorer.state_count
                    probabilities.append(self.decoder.sum_tag_marginals(marginals, tag))
                block_start += row_count
        return probabilities

    def update(
        self,
        optimizer: AdaGradOptimizer,
        start: cython.Py_ssize_t,
        end: cython.Py_ssize_t,
        gold_tags: object,
        sample_weight: cython.float,
        margin: cython.float,
    ) -> None:
        """Train on the sentence [start, end). `margin` is added to the score of O at each token of a gold entity."""
        gold: cython.p_int = self.get_tag_pointer(gold_tags)
        state_count: cython.Py_ssize_t = self.scorer.state_count
        self.features.check_range(start, end)
        self.allocate(MARGINAL_BLOCK_SIZE, True)
        block_start: cython.Py_ssize_t = start
        row: cython.Py_ssize_t
        while block_start < end:
            row_count: cython.Py_ssize_t = min(end - block_start, MARGINAL_BLOCK_SIZE)
            open_start: cython.bint = block_start > start
            open_end: cython.bint = block_start + row_count < end
            random_state: cython.ulonglong = optimizer.random_state
            self.score_block(block_start, row_count, optimizer)
            optimizer.random_state = random_state  # so that each token's update has the dropout mask of its score
            self.decoder.compute_potentials(self.scores, row_count, self.potentials)
            for row in range(row_count):
                if gold[block_start + row] > 0:
                    self.potentials[(row + 1) * state_count - 1] *= expf(margin)
            self.decoder.run_forward_backward(self.potentials, row_count, open_start, open_end, self.model_marginals)
            self.decoder.apply_constraints(gold + block_start, row_count, self.potentials)
            if self.decoder.run_forward_backward(
                self.potentials, row_count, open_start, open_end, self.target_marginals
            ):
                for row in range(row_count):
                    self.scorer.apply_gradient(
                        optimizer,
                        self.features,
                        block_start + row,
                        self.target_marginals + row * state_count,
                        self.model_marginals + row * state_count,
                        sample_weight,
                    )
            block_start += row_count
