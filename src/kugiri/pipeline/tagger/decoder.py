"""The tagging kernels. Decoding is greedy, from left to right.

A token's features include the tags of the tokens before it, so there is no score matrix: the decoder asks the scorer
for one token at a time.
"""

from collections.abc import Sequence

import cython
from cython.cimports.cpython.list import PyList_New, PyList_SET_ITEM
from cython.cimports.cpython.ref import Py_INCREF
from cython.cimports.kugiri.ml.linear.adagrad import AdaGradOptimizer
from cython.cimports.kugiri.ml.linear.feature_templates import FeatureTemplates
from cython.cimports.kugiri.ml.linear.weight_table import MAX_FEATURES, MAX_LABELS, HashedWeightTable, softmax
from cython.cimports.kugiri.pipeline.features.token_features import TokenFeatureMatrix, TokenFeatures
from cython.cimports.kugiri.util.buffers import get_buffer_pointer, prefetch

from kugiri.pipeline.features.feature_names import hash_pos
from kugiri.pipeline.features.token_features import check_window_templates
from kugiri.util.hashing import hash_string

# How many tokens ahead of the decoder the weights and the tag dictionary entries are prefetched.
WEIGHT_PREFETCH_DISTANCE = cython.declare(cython.Py_ssize_t, 3)
DICTIONARY_PREFETCH_DISTANCE = cython.declare(cython.Py_ssize_t, 16)


@cython.final
@cython.cclass
class TagScorer:
    """Scores the labels of one token with a linear model.

    `tag_dictionary` limits frequent words to three labels. It is uint32 [a power of two, 2], indexed by the low bits
    of a key. A slot has the key, and the three labels in 10 bits each with bit 30 set. The key is the word's hash or,
    for a word without a slot, its lexicon tag set. A word whose three labels are equal is not scored.
    """

    templates: FeatureTemplates
    table: HashedWeightTable
    label_count: cython.int
    tag_dictionary: object
    slots: cython.p_uint
    slot_mask: cython.uint

    def __init__(
        self, templates: FeatureTemplates, table: HashedWeightTable, label_count: int, tag_dictionary: memoryview
    ) -> None:
        check_window_templates(templates)
        if not 0 < label_count <= MAX_LABELS:
            raise ValueError(f"the tagger has {label_count} labels; expected 1 to {MAX_LABELS}")
        slot_count: cython.Py_ssize_t = tag_dictionary.nbytes // 8
        if not 0 < slot_count <= 1 << 30 or slot_count & (slot_count - 1):
            raise ValueError(f"tags.shortlists has {slot_count} slots; expected a power of two")
        self.templates = templates
        self.table = table
        self.label_count = label_count
        self.tag_dictionary = tag_dictionary
        self.slot_mask = slot_count - 1
        self.slots = cython.cast(cython.p_uint, get_buffer_pointer(tag_dictionary, 8 * slot_count))
        slot: cython.Py_ssize_t
        for slot in range(slot_count):
            packed: cython.uint = self.slots[2 * slot + 1]
            max_label: cython.int = max(packed & 1023, packed >> 10 & 1023, packed >> 20 & 1023)
            if max_label >= self.label_count:
                raise ValueError(f"tags.shortlists names label {max_label} of {label_count}")

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def get_slot(self, key: cython.uint) -> cython.p_uint:
        return self.slots + 2 * (key & self.slot_mask)

    @cython.cfunc
    @cython.exceptval(check=False)
    def score_labels(
        self, features: TokenFeatureMatrix, token: cython.Py_ssize_t, hashes: cython.p_uint, scores: cython.p_float
    ) -> cython.void:
        """Write the score of every label. `hashes` is scratch space, here and below."""
        features.compute_hashes(token, self.templates, hashes)
        self.table.compute_scores(hashes, self.templates.template_count, self.label_count, scores)

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def find_best_label(
        self, features: TokenFeatureMatrix, token: cython.Py_ssize_t, hashes: cython.p_uint
    ) -> cython.int:
        """Return the highest-scoring label that the tag dictionary allows."""
        labels = cython.declare(cython.uint[3])  # type: ignore[misc, valid-type]
        key: cython.uint = features.rows[token].word
        slot: cython.p_uint = self.get_slot(key)
        if slot[0] != key:
            key = features.rows[token].lexicon_tag_set
            slot = self.get_slot(key)
        in_dictionary: cython.bint = slot[0] == key and slot[1] != 0
        labels[0] = slot[1] & 1023
        labels[1] = slot[1] >> 10 & 1023
        labels[2] = slot[1] >> 20 & 1023
        if in_dictionary and labels[0] == labels[1]:
            return labels[0]
        features.compute_hashes(token, self.templates, hashes)
        if in_dictionary:
            return self.table.predict_among_three(hashes, self.templates.template_count, labels)
        return self.table.predict_label(hashes, self.templates.template_count, self.label_count)

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def prefetch_slots(self, row: cython.pointer[TokenFeatures]) -> cython.void:
        prefetch(self.get_slot(row.word))
        prefetch(self.get_slot(row.lexicon_tag_set))

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def prefetch_weights(
        self, features: TokenFeatureMatrix, token: cython.Py_ssize_t, hashes: cython.p_uint
    ) -> cython.void:
        """Prefetch the weights of a later token. Most of its features do not depend on the tags before it."""
        word: cython.uint = features.rows[token].word
        slot: cython.p_uint = self.get_slot(word)
        is_unambiguous: cython.bint = slot[0] == word and (slot[1] & 1023) == (slot[1] >> 10 & 1023)
        if not is_unambiguous:
            features.compute_hashes(token, self.templates, hashes)
            self.table.prefetch_weights(hashes, self.templates.template_count, self.label_count)


@cython.final
@cython.cclass
class GreedyTagDecoder:
    """Chooses each token's label, and writes it into the token's `pos` and `tag` features.

    `labels` are `JointLabel`s. A mask has one byte per label, nonzero if the label is allowed; None allows all.
    """

    scorer: TagScorer
    pos_names: list[str | None]
    tag_names: list[str | None]
    pos_hashes = cython.declare(cython.uint[MAX_LABELS])  # type: ignore[misc]
    tag_hashes = cython.declare(cython.uint[MAX_LABELS])  # type: ignore[misc]

    def __init__(self, scorer: TagScorer, labels: Sequence[Sequence[str | None]]) -> None:
        if len(labels) != scorer.label_count:
            raise ValueError(f"labels has {len(labels)} elements, and the scorer has {scorer.label_count} labels")
        self.scorer = scorer
        self.pos_names = [label[0] for label in labels]
        self.tag_names = [label[1] for label in labels]
        for index, (_, _, feature_pos, feature_tag) in enumerate(labels):
            self.pos_hashes[index] = hash_pos(feature_pos or feature_tag or "")
            self.tag_hashes[index] = hash_string(f"{feature_pos or ''} {feature_tag or ''}")

    def decode(
        self,
        features: TokenFeatureMatrix,
        masks: list[bytes | None] | None = None,
        probabilities: list[bytes] | None = None,
    ) -> tuple[list[str | None], list[str | None]]:
        """Tag all tokens, and return their UPOS and their tags.

        Each token's distribution over the labels is appended to `probabilities`, as float32.
        """
        return self.decode_range(features, 0, features.token_count, masks, probabilities)

    @cython.ccall
    def decode_range(
        self,
        features: TokenFeatureMatrix,
        start: cython.Py_ssize_t,
        end: cython.Py_ssize_t,
        masks: list[bytes | None] | None,
        probabilities: list[bytes] | None,
    ) -> tuple[list[str | None], list[str | None]]:
        """Do what `decode` does for the tokens [start, end). `masks` begins at `start`."""
        hashes = cython.declare(cython.uint[MAX_FEATURES])  # type: ignore[misc]
        scores = cython.declare(cython.float[MAX_LABELS])  # type: ignore[misc]
        scorer: TagScorer = self.scorer
        features.check_range(start, end)
        pos: list[str | None] = PyList_New(end - start)
        tags: list[str | None] = PyList_New(end - start)
        token: cython.Py_ssize_t
        label: cython.int = 0
        for token in range(start, min(start + DICTIONARY_PREFETCH_DISTANCE, end)):
            scorer.prefetch_slots(features.rows + token)
        for token in range(start, end):
            if token + DICTIONARY_PREFETCH_DISTANCE < end:
                scorer.prefetch_slots(features.rows + token + DICTIONARY_PREFETCH_DISTANCE)
            if token + WEIGHT_PREFETCH_DISTANCE < end:
                scorer.prefetch_weights(features, token + WEIGHT_PREFETCH_DISTANCE, hashes)
            mask = None if masks is None else masks[token - start]
            if mask is not None or probabilities is not None:
                scorer.score_labels(features, token, hashes, scores)
                label = softmax(scores, scorer.label_count, self.get_mask_pointer(mask))
                if probabilities is not None:
                    probabilities.append(cython.cast(cython.p_char, scores)[: 4 * scorer.label_count])
            if mask is None:
                label = scorer.find_best_label(features, token, hashes)
            features.rows[token].pos = self.pos_hashes[label]
            features.rows[token].tag = self.tag_hashes[label]
            initialize_item(pos, token - start, self.pos_names[label])
            initialize_item(tags, token - start, self.tag_names[label])
        return pos, tags

    def update(
        self,
        optimizer: AdaGradOptimizer,
        features: TokenFeatureMatrix,
        start: cython.Py_ssize_t,
        masks: list[bytes | None],
        sample_weight: float,
    ) -> None:
        """Train on the tokens from `start` that have a mask, with the optimizer's own predictions as previous tags."""
        hashes = cython.declare(cython.uint[MAX_FEATURES])  # type: ignore[misc]
        templates: FeatureTemplates = self.scorer.templates
        features.check_range(start, start + len(masks))
        token: cython.Py_ssize_t
        for token in range(start, start + len(masks)):
            features.compute_hashes(token, templates, hashes)
            mask: cython.p_uchar = self.get_mask_pointer(masks[token - start])
            label: cython.int = optimizer.update_multiclass(
                hashes, templates.template_count, self.scorer.label_count, mask, sample_weight
            )
            features.rows[token].pos = self.pos_hashes[label]
            features.rows[token].tag = self.tag_hashes[label]

    @cython.cfunc
    def get_mask_pointer(self, mask: bytes | None) -> cython.p_uchar:
        if mask is None:
            return cython.NULL
        return cython.cast(cython.p_uchar, get_buffer_pointer(mask, self.scorer.label_count))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def initialize_item(values: list[str | None], index: cython.Py_ssize_t, value: object) -> cython.void:
    """Set an element of a list that `PyList_New` returned."""
    Py_INCREF(value)
    PyList_SET_ITEM(values, index, value)
