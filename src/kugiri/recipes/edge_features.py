"""The features of the edge model: their names, and the per-node values from the words and tags of the steps."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

import cython

from kugiri.pipeline.features.feature_names import TOKEN_FEATURE_NAMES
from kugiri.pipeline.pipeline import get_token_features
from kugiri.recipes.document_structure import Step, parse_step_reference
from kugiri.recipes.graph import ACTIONS, FOOD, TOOL, Node
from kugiri.text.doc import Doc
from kugiri.util.hashing import hash_string

# Stored templates refer to the feature names below and hash them, so the strings must not change.
NODE_FEATURE_NAMES = (
    "type",  # the entity label
    "text",  # the text, in lower case
    "key",  # the stem of the main word
    "first",  # the first word
    "last",  # the last character
    "cluster",  # the word cluster of the last word
    "tag",  # the tag of an action's first word, or of another node's last word
    "before",  # the preceding word in the sentence
    "before2",  # the word before that
    "after",  # the following word in the sentence
    "after2",  # the word after that
    "marker",  # the particle or preposition that governs the node
    "left",  # up to 3 words between the previous node and this one
    "right",  # up to 3 words between this node and the next
    "type-1",  # the label of the previous node
    "type1",  # the label of the next node
    "key-1",  # the key of the previous node
    "key1",  # the key of the next node
    "action-1",  # the key of the previous action
    "action1",  # the key of the next action
    "place",  # flags: no action precedes it in its sentence, none follows in its sentence, none follows at all
    "seen",  # whether an earlier node has the same key
)
# Of a node, from the tree of the previous stage.
TREE_FEATURE_NAMES = (
    "inputs",  # the classes of its incoming edges
    "child",  # the key of its main argument: the food or tool with the most common edge label
    "child_type",  # the entity label of that argument
    "label",  # the label of its outgoing edge
    "head_type",  # the entity label of its head
    "head_key",  # the key of its head
)
PAIR_FEATURE_NAMES = (
    "way",  # the direction of the edge, and whether it leaves the sentence
    "distance",  # in nodes
    "sentences",  # the distance in sentences
    "clauses",  # the distance in clauses
    "steps",  # the distance in steps
    "actions",  # the number of actions in between, and the direction
    "like_target",  # the number of nodes of the target's kind in between
    "like_source",  # the number of nodes of the source's kind in between
    "match",  # whether the two share characters, words, their key or their text
    "flow",  # how the target relates to what has flowed into the source; see edge_scorer.pxd
    "earlier",  # the number of nodes in between that mention what has flowed into the source
    "was",  # the label of this edge in the previous tree, or whether the reverse edge was in it
    "others",  # the classes of the target's other incoming edges in the previous tree
    "neighbour",  # the label of the edge to the target from the source's neighbor in the previous tree
)
# "s." marks a feature of the source, and "t." one of the target.
EDGE_FEATURE_NAMES = (
    *[f"s.{name}" for name in NODE_FEATURE_NAMES + TREE_FEATURE_NAMES],
    *[f"t.{name}" for name in NODE_FEATURE_NAMES + TREE_FEATURE_NAMES],
    *PAIR_FEATURE_NAMES,
)
# What the kernel compares to compute pair features: the fields of NodeAttributes in edge_scorer.pxd.
NODE_ATTRIBUTE_NAMES = (
    "kind",  # one of the *_KIND constants
    "sentence",  # the index of its sentence
    "clause",  # the index of its clause
    "step",  # the index of its step
    "referenced_step",  # 1 + the index of the step that it refers to, or 0
    "text_hash",
    "key_bits",  # its key, as a bit set over the recipe's words
    "word_bits",  # its key and its words, likewise
    "character_bits",  # its Han characters, as a bit set over the recipe's characters
)
OTHER_KIND = 0
FOOD_KIND = 1
TOOL_KIND = 2
ACTION_KIND = 3
KIND_BY_LABEL = {FOOD: FOOD_KIND, TOOL: TOOL_KIND, **dict.fromkeys(ACTIONS, ACTION_KIND)}

TOKEN_FEATURE_COUNT = len(TOKEN_FEATURE_NAMES)
LAST_CHARACTER_INDEX = TOKEN_FEATURE_NAMES.index("last")
CLUSTER_INDEX = TOKEN_FEATURE_NAMES.index("cluster")
TAG_INDEX = TOKEN_FEATURE_NAMES.index("tag")
CLAUSE_DELIMITERS = frozenset(", ， 、 ; ； : then て で たら ら ば 后 後 再 然后".split())
PARTICLES = frozenset("を で に が は へ も から まで て たら".split())
PREPOSITIONS = frozenset(
    "in into with to on onto over until till for from of at under using once when while if or by"
    " 把 将 將 用 往 在 向 至 到 成 从 從 待 等 入".split()
)
ENGLISH_SUFFIX = re.compile(r"(?<=\w\w)(?:ies|y|e?s|e?d|ing|e)$|(?<=\w(\w))\1(?:ed|ing)$")

hash_cached = lru_cache(1 << 16)(hash_string)


@lru_cache(1 << 16)
def stem_word(word: str) -> str:
    """Return `word` in lower case and, if it is English, without its inflectional suffix."""
    word = word.lower()
    return ENGLISH_SUFFIX.sub("", word) if word.isascii() else word


def find_marker(words: Sequence[str], indices: range, markers: frozenset[str], is_action: Sequence[bool]) -> str:
    """Return the first of `markers` at `indices`. The search crosses a list of foods, but not an action."""
    for index in indices:
        if words[index] in markers:
            return words[index]
        if is_action[index] or words[index] in ("，", ";"):
            break
    return ""


@cython.cfunc
def build_bit_set(items: Sequence[str], bit_indices: dict[str, int]) -> cython.ulonglong:
    """Return a 64-bit set of `items`. An item that is new to `bit_indices` gets the next bit, cyclically."""
    bits: cython.ulonglong = 0
    for item in items:
        bit_index: cython.int = bit_indices.setdefault(item, len(bit_indices) % 64)
        bits |= cython.cast(cython.ulonglong, 1) << bit_index
    return bits


@cython.cfunc
def compute_prefix_counts(flags: list[bool]) -> list[int]:
    """Return the number of true `flags` before each index, followed by their total."""
    return list(accumulate(flags, initial=0))


@cython.final
@cython.cclass
class NodeFeatureExtractor:
    """Aligns one recipe's nodes with its tokens. Padding at the end of a list also serves for negative indices."""

    nodes: list[Node]
    # By token.
    words: list[str]
    sentence_indices: list[int]
    # By node.
    token_spans: list[tuple[int, int]]
    node_sentences: list[int]
    kinds: list[int]
    keys: list[str]

    def __init__(self, doc: Doc, nodes: Sequence[Node]) -> None:
        self.nodes = list(nodes)
        self.words = [word.lower() for word in doc.words]
        self.sentence_indices = []
        for sentence_index, tokens in enumerate(doc.sentence_indices):
            self.sentence_indices += [sentence_index] * len(tokens)
        self.sentence_indices += [-1, -1]
        starts = doc.token_offset_view[::2].tolist()
        self.token_spans = [
            (max(bisect_right(starts, node.start) - 1, 0), bisect_left(starts, node.end)) for node in nodes
        ]
        self.node_sentences = [self.sentence_indices[start] for start, _ in self.token_spans] + [-1]
        self.kinds = [KIND_BY_LABEL.get(node.label, OTHER_KIND) for node in nodes]
        self.keys = []
        for node, kind, (start, end) in zip(nodes, self.kinds, self.token_spans, strict=True):
            if kind != ACTION_KIND:
                main_word = self.words[end - 1]
            elif node.text.isascii():
                main_word = self.words[start]
            else:
                main_word = node.text
            self.keys.append(stem_word(main_word))

    def find_markers(self, sentences: Sequence[range], is_japanese: bool) -> list[str]:
        """Return the particle after each node in Japanese, and otherwise the preposition before it."""
        is_action = [False] * len(self.words)
        for index, (start, end) in enumerate(self.token_spans):
            is_action[start:end] = [self.kinds[index] == ACTION_KIND] * (end - start)
        markers = []
        for index, (start, end) in enumerate(self.token_spans):
            sentence = sentences[self.node_sentences[index]]
            if is_japanese:
                markers.append(find_marker(self.words, range(end, sentence.stop), PARTICLES, is_action))
            else:
                markers.append(
                    find_marker(self.words, range(start - 1, sentence.start - 1, -1), PREPOSITIONS, is_action)
                )
        return markers

    def extract_features(self, token_features: memoryview, markers: list[str]) -> list[int]:
        """Return the values of `NODE_FEATURE_NAMES` for all nodes."""
        node_count: cython.Py_ssize_t = len(self.nodes)
        i: cython.Py_ssize_t
        start: cython.Py_ssize_t
        end: cython.Py_ssize_t
        token: cython.Py_ssize_t
        word_hashes: list[int] = [*map(hash_cached, self.words), 0, 0]
        label_hashes: list[int] = [hash_cached(node.label) for node in self.nodes] + [0]
        key_hashes: list[int] = [*map(hash_cached, self.keys), 0]
        actions: list[int] = [i for i in range(node_count) if self.kinds[i] == ACTION_KIND] + [-1]
        action_counts = compute_prefix_counts([kind == ACTION_KIND for kind in self.kinds])
        seen_keys: set[str] = set()
        features: list[int] = []
        for i, (start, end) in enumerate(self.token_spans):
            sentence = self.node_sentences[i]
            tag_token: cython.Py_ssize_t = start if self.kinds[i] == ACTION_KIND else end - 1
            features += [
                label_hashes[i],
                hash_cached(self.nodes[i].text.lower()),
                key_hashes[i],
                word_hashes[start],
                token_features[(end - 1) * TOKEN_FEATURE_COUNT + LAST_CHARACTER_INDEX],
                token_features[(end - 1) * TOKEN_FEATURE_COUNT + CLUSTER_INDEX],
                token_features[tag_token * TOKEN_FEATURE_COUNT + TAG_INDEX],
            ]
            for token in (start - 1, start - 2, end, end + 1):
                features.append(word_hashes[token] if self.sentence_indices[token] == sentence else 0)
            left = self.words[max(self.token_spans[i - 1][1], start - 3) : start] if i else ["^"]
            right = self.words[end : min(self.token_spans[i + 1][0], end + 3)] if i + 1 < node_count else ["$"]
            previous_action = actions[action_counts[i] - 1]
            next_action = actions[action_counts[i + 1]]
            position_flags = (
                (self.node_sentences[previous_action] != sentence)
                | (self.node_sentences[next_action] != sentence) << 1
                | (next_action < 0) << 2
            )
            features += [
                hash_cached(markers[i]),
                hash_cached(" ".join(left)),
                hash_cached(" ".join(right)),
                label_hashes[i - 1],
                label_hashes[i + 1],
                key_hashes[i - 1],
                key_hashes[i + 1],
                key_hashes[previous_action],
                key_hashes[next_action],
                position_flags,
                self.keys[i] in seen_keys,
            ]
            seen_keys.add(self.keys[i])
        return features

    def extract_attributes(self, steps: Sequence[Step]) -> list[int]:
        """Return the values of `NODE_ATTRIBUTE_NAMES` for all nodes."""
        i: cython.Py_ssize_t
        delimiter_counts = compute_prefix_counts([word in CLAUSE_DELIMITERS for word in self.words])
        step_starts = [step.start for step in steps]
        word_bit_indices: dict[str, int] = {}
        character_bit_indices: dict[str, int] = {}
        attributes: list[int] = []
        for i, (start, end) in enumerate(self.token_spans):
            node = self.nodes[i]
            kind = self.kinds[i]
            sentence = self.node_sentences[i]
            step_index = max(bisect_right(step_starts, node.start) - 1, 0)
            referenced_step = 0
            if kind == FOOD_KIND and (step_number := parse_step_reference(node.text)):
                matches = [index + 1 for index in range(step_index) if steps[index].number == step_number]
                referenced_step = max(matches, default=0)
            key_bits: cython.ulonglong = 0
            word_bits: cython.ulonglong = 0
            character_bits: cython.ulonglong = 0
            if kind != OTHER_KIND:
                key_bits = build_bit_set([self.keys[i]], word_bit_indices)
                word_bits = key_bits | build_bit_set(list(map(stem_word, self.words[start:end])), word_bit_indices)
            if kind in (FOOD_KIND, TOOL_KIND):
                character_bits = build_bit_set([char for char in node.text if char > "㐀"], character_bit_indices)
            attributes += [kind, sentence, delimiter_counts[start] + sentence, step_index, referenced_step]
            attributes += [hash_cached(node.text.lower()), key_bits, word_bits, character_bits]
        return attributes


class NodeFeatures:
    """The input of `EdgeScorer` for one recipe.

    Attributes:
        features: uint32 [nodes, NODE_FEATURE_NAMES].
        attributes: uint64 [nodes, NODE_ATTRIBUTE_NAMES].
        markers: Each node's particle or preposition, or "".
    """

    def __init__(self, doc: Doc, nodes: Sequence[Node], steps: Sequence[Step], is_japanese: bool) -> None:
        extractor = NodeFeatureExtractor(doc, nodes)
        token_features = memoryview(get_token_features(doc).to_bytes()).cast("I")
        self.node_count = len(nodes)
        self.markers = extractor.find_markers(doc.sentence_indices, is_japanese)
        self.features = array("I", extractor.extract_features(token_features, self.markers))
        self.attributes = array("Q", extractor.extract_attributes(steps))
