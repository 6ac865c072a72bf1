"""The parser's atomic features for one sentence: each token's context, and the previous stage's tree."""

import cython
from cython.cimports.kugiri.ml.linear.feature_templates import combine_hashes
from cython.cimports.kugiri.pipeline.features.token_features import TokenFeatures
from cython.cimports.kugiri.pipeline.parser.sentence_features import (
    MAX_HEAD_DISTANCE,
    ArcContext,
    ArcFeatures,
    HeadPrediction,
    NodeFeatures,
    TokenState,
)
from cython.cimports.kugiri.util.buffers import resize_block
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memset

from kugiri.pipeline.features.feature_names import UPOS_IDS


def build_upos_set(names: str) -> int:
    """Return a bit set of UPOS ids."""
    return sum(1 << UPOS_IDS[name] for name in names.split())


VERB = cython.declare(cython.uint, build_upos_set("VERB"))
PUNCTUATION = cython.declare(cython.uint, build_upos_set("PUNCT"))
FUNCTION_WORD = cython.declare(cython.uint, build_upos_set("ADP AUX SCONJ PART CCONJ"))
NOMINAL = cython.declare(cython.uint, build_upos_set("NOUN PROPN PRON"))
CASE_MARKER = cython.declare(cython.uint, build_upos_set("ADP SCONJ"))
CONJUNCTION = cython.declare(cython.uint, build_upos_set("CCONJ"))
PARTICLE = cython.declare(cython.uint, build_upos_set("PART SCONJ"))
ADPOSITION = cython.declare(cython.uint, build_upos_set("ADP"))
CLOSED_CLASS = cython.declare(cython.uint, build_upos_set("ADP AUX SCONJ PART CCONJ PUNCT"))
# The most ancestors whose subtree extent a token updates, so that a long chain takes linear time.
MAX_ANCESTORS = cython.declare(cython.int, 24)
# The `word` features of eight opening brackets, and then of the eight closing ones.
BRACKET_HASHES = cython.declare(
    cython.uint[16],  # type: ignore[misc, valid-type]
    [combine_hashes(0, ord(character)) for character in "(「『“《〈【[)」』”》〉】]"],
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def has_upos(pos: cython.uint, upos_set: cython.uint) -> cython.bint:
    return upos_set >> (pos & 31) & 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def bucketize_count(count: cython.int) -> cython.uint:
    """Return counts below 6 unchanged, and one value for each of 6-7, 8-11, 12-19, 20-31 and the rest."""
    return count if count < 6 else 6 + (count >= 8) + (count >= 12) + (count >= 20) + (count >= 32)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def pack_flags(bit0: cython.bint, bit1: cython.bint, bit2: cython.bint, bit3: cython.bint) -> cython.uint:
    return bit0 | bit1 << 1 | bit2 << 2 | bit3 << 3


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def conjoin_direction(direction: cython.uint, value: cython.uint) -> cython.uint:
    return direction | value << 2


class SentenceFeatures:
    """`nodes` and `states` have `token_count` elements, and zeroed sentinels at -1 (the root) and `token_count`."""

    def __dealloc__(self) -> None:
        if self.nodes:
            free(self.nodes - 1)

    def load_sentence(self, rows: cython.pointer[cython.const[TokenFeatures]], token_count: cython.int) -> cython.int:
        """Start a sentence, without a tree."""
        size: cython.Py_ssize_t = (cython.sizeof(NodeFeatures) + cython.sizeof(TokenState)) * (token_count + 2)
        if token_count > self.capacity or not self.nodes:
            block: cython.pointer[NodeFeatures] = self.nodes - 1 if self.nodes else cython.NULL
            self.nodes = cython.cast(cython.pointer[NodeFeatures], resize_block(block, size)) + 1
            self.capacity = token_count
        self.states = cython.cast(cython.pointer[TokenState], self.nodes + token_count + 1) + 1
        memset(self.nodes - 1, 0, size)
        self.token_count = token_count
        self.has_tree = False
        self.compute_left_context(rows)
        self.compute_right_context()
        return 0

    def compute_left_context(self, rows: cython.pointer[cython.const[TokenFeatures]]) -> cython.void:
        """Fill the features and the prefix sums that depend on a token and on those before it."""
        previous_function_or_verb: cython.uint = 0
        clause_first_word: cython.uint = 0
        token: cython.int
        bracket: cython.int
        for token in range(self.token_count):
            node: cython.pointer[NodeFeatures] = self.nodes + token
            previous: cython.pointer[NodeFeatures] = node - 1
            node.word = rows[token].word
            node.first_character = rows[token].first_character
            node.last_character = rows[token].last_character
            node.shape = rows[token].shape
            node.pos = rows[token].pos
            node.tag = rows[token].tag
            node.cluster = rows[token].cluster
            node.lexicon_tag = rows[token].lexicon_tag
            is_closed_class: cython.bint = has_upos(node.pos, CLOSED_CLASS)
            node.lexical_tag = combine_hashes(node.word, node.pos) if is_closed_class else node.tag
            node.previous_pos = previous.pos
            node.second_previous_pos = previous.previous_pos
            node.previous_word = previous.word
            node.previous_lexical_tag = previous.lexical_tag
            if token == 0 or has_upos(previous.pos, PUNCTUATION):
                node.clause_position = 1
                clause_first_word = node.word
            node.clause_first_word = clause_first_word
            node.previous_function_or_verb = previous_function_or_verb
            if is_closed_class or has_upos(node.pos, VERB):
                previous_function_or_verb = node.lexical_tag

            sums: cython.pointer[TokenState] = self.states + token + 1
            sums[0] = self.states[token]
            sums.verb_count += has_upos(node.pos, VERB)
            sums.phrase_count += not is_closed_class and (token == 0 or has_upos(previous.pos, CLOSED_CLASS))
            sums.pos_counts += has_upos(node.pos, NOMINAL)
            sums.pos_counts += cython.cast(cython.ulonglong, has_upos(node.pos, ADPOSITION)) << 16
            sums.pos_counts += cython.cast(cython.ulonglong, has_upos(node.pos, PARTICLE)) << 32
            sums.pos_counts += cython.cast(cython.ulonglong, has_upos(node.pos, CONJUNCTION)) << 48
            if has_upos(node.pos, PUNCTUATION):
                for bracket in range(16):
                    if node.word == BRACKET_HASHES[bracket]:
                        sums.bracket_depth += 1 if bracket < 8 else -1
                if sums.bracket_depth == self.states[token].bracket_depth:
                    sums.punctuation_count += 1

    def compute_right_context(self) -> cython.void:
        """Fill the features that depend on the following tokens, and link each token to the nearest similar ones."""
        # The nearest following token with each part of speech (0 to 63), and with each last function word (64 to 127).
        nearest = cython.declare(cython.int[128])  # type: ignore[misc, valid-type]
        totals: cython.pointer[TokenState] = self.states + self.token_count
        clause_ending: cython.uint = 0
        token: cython.int
        bucket: cython.int
        for bucket in range(128):
            nearest[bucket] = self.token_count
        for token in range(self.token_count - 1, -1, -1):
            node: cython.pointer[NodeFeatures] = self.nodes + token
            following: cython.pointer[NodeFeatures] = node + 1
            node.next_pos = following.pos
            node.second_next_pos = following.next_pos
            node.next_word = following.word
            node.next_lexical_tag = following.lexical_tag
            if has_upos(following.pos, CLOSED_CLASS):
                node.function_words = combine_hashes(following.word, following.function_words)
                if has_upos(following.pos, FUNCTION_WORD):
                    node.last_function_word = following.last_function_word or following.lexical_tag
            is_closed_class: cython.bint = has_upos(node.pos, CLOSED_CLASS)
            if token + 1 == self.token_count or has_upos(following.pos, PUNCTUATION):
                clause_ending = combine_hashes(following.word, node.lexical_tag if is_closed_class else 0)
                node.clause_position |= 2
            node.clause_ending = clause_ending

            state: cython.pointer[TokenState] = self.states + token
            sums: cython.pointer[TokenState] = state + 1
            node.clause_position |= min(state.punctuation_count, 2) << 2
            node.clause_position |= min(totals.punctuation_count - sums.punctuation_count, 3) << 4
            node.following_counts = min(totals.verb_count - sums.verb_count, 3)
            node.following_counts |= min(totals.phrase_count - sums.phrase_count, 3) << 2

            state.previous_same_pos = -1
            bucket = node.pos & 31 or node.pos >> 26
            state.next_same_pos = nearest[bucket]
            nearest[bucket] = token
            self.states[state.next_same_pos].previous_same_pos = token
            state.previous_same_function_word = -1
            state.next_same_function_word = self.token_count
            if node.last_function_word and not is_closed_class:
                bucket = 64 + (node.last_function_word >> 26)
                state.next_same_function_word = nearest[bucket]
                nearest[bucket] = token
                self.states[state.next_same_function_word].previous_same_function_word = token

    def load_tree(
        self, predictions: cython.pointer[cython.const[HeadPrediction]], relation_hashes: cython.p_const_uint
    ) -> cython.void:
        """Fill the features that describe the tree in `predictions`."""
        nodes: cython.pointer[NodeFeatures] = self.nodes
        states: cython.pointer[TokenState] = self.states
        token: cython.int
        _step: cython.int
        self.has_tree = True
        for token in range(self.token_count):
            states[token].head = predictions[token].head
            states[token].subtree_first = states[token].subtree_last = token
            nodes[token].adpositions = nodes[token].left_relations = nodes[token].right_relations = 0
        for token in range(self.token_count):
            node: cython.pointer[NodeFeatures] = nodes + token
            head: cython.int = states[token].head
            head_node: cython.pointer[NodeFeatures] = nodes + head
            node.relation = relation_hashes[predictions[token].relation] if head >= 0 else 0
            node.head_pos = head_node.pos + 1 if head < token else head_node.pos
            node.head_word = head_node.word
            if head >= 0 and has_upos(node.pos, CASE_MARKER):
                head_node.adpositions = combine_hashes(head_node.adpositions, node.word)
            if head > token:
                head_node.left_relations |= 1 << (node.relation >> 27)
            elif head >= 0:
                head_node.right_relations |= 1 << (node.relation >> 27)
            for _step in range(MAX_ANCESTORS):
                if head < 0:
                    break
                states[head].subtree_first = min(states[head].subtree_first, token)
                states[head].subtree_last = max(states[head].subtree_last, token)
                head = states[head].head
        for token in range(self.token_count):
            node = nodes + token
            first: cython.int = states[token].subtree_first
            last: cython.int = states[token].subtree_last
            ends_in_punctuation: cython.bint = last > token and has_upos(nodes[last].pos, PUNCTUATION)
            last_word: cython.int = last - 1 if ends_in_punctuation else last
            second_last_tag: cython.uint = nodes[last_word - 1].lexical_tag if last_word > token + 1 else 0
            node.subtree_first = nodes[first].lexical_tag if first < token else 0
            node.subtree_last = nodes[last_word].lexical_tag if last_word > token else 0
            node.subtree_ending = combine_hashes(second_last_tag, node.subtree_last) + ends_in_punctuation
            node.before_subtree = nodes[first - 1].lexical_tag
            node.after_subtree = nodes[last + 1].lexical_tag
            node.subtree_size = bucketize_count(last - first)

    def write_arc_context(
        self, dependent: cython.int, head: cython.int, context: cython.pointer[ArcContext]
    ) -> cython.void:
        """Fill all of `context` but `dependent`, which the caller sets once for all candidate heads."""
        dependent_node: cython.pointer[NodeFeatures] = self.nodes + dependent
        head_node: cython.pointer[NodeFeatures] = self.nodes + head
        arc: cython.pointer[ArcFeatures] = cython.address(context.arc)
        context.head = head_node[0]
        memset(arc, 0, cython.sizeof(ArcFeatures))
        context.zero = 0
        if head >= 0:
            dependent_state: cython.pointer[TokenState] = self.states + dependent
            head_state: cython.pointer[TokenState] = self.states + head
            # The differences between these two prefix sums count the tokens strictly between head and dependent.
            low: cython.pointer[TokenState] = self.states + min(head, dependent) + 1
            high: cython.pointer[TokenState] = self.states + max(head, dependent)
            direction: cython.uint = 2 if head > dependent else 1
            pos_counts: cython.ulonglong = high.pos_counts - low.pos_counts
            pos_flags: cython.uint = pack_flags(
                (pos_counts & 0xFFFF) > 0,
                (pos_counts >> 16 & 0xFFFF) > 0,
                (pos_counts >> 32 & 0xFFFF) > 0,
                pos_counts >> 48 > 0,
            )
            similarity_flags: cython.uint = pack_flags(
                dependent_node.tag == head_node.tag,
                dependent_node.last_character == head_node.last_character,
                dependent_node.cluster == head_node.cluster,
                dependent_node.shape == head_node.shape,
            )
            depth_change: cython.int = head_state.bracket_depth - dependent_state.bracket_depth
            punctuation_count: cython.int = high.punctuation_count - low.punctuation_count
            arc.direction = direction
            arc.distance = conjoin_direction(direction, bucketize_count(high - low))
            arc.verbs_between = conjoin_direction(direction, min(high.verb_count - low.verb_count, 3))
            arc.punctuation_between = conjoin_direction(direction, min(punctuation_count, 3))
            arc.phrases_between = conjoin_direction(direction, bucketize_count(high.phrase_count - low.phrase_count))
            arc.pos_between = conjoin_direction(direction, pos_flags)
            arc.bracket_depth = conjoin_direction(direction, min(max(depth_change, -1), 1))
            arc.similarity = conjoin_direction(direction, similarity_flags)
            if head > dependent:
                arc.same_pos_between = pack_flags(
                    dependent_state.next_same_pos < head, head_state.previous_same_pos > dependent, False, False
                )
                arc.same_function_word_between = dependent_state.next_same_function_word < head
            else:
                arc.same_pos_between = pack_flags(
                    dependent_state.previous_same_pos > head, head_state.next_same_pos < dependent, True, False
                )
                arc.same_function_word_between = pack_flags(
                    dependent_state.previous_same_function_word > head, True, False, False
                )
        if self.has_tree:
            self.write_tree_features(dependent, head, arc)

    def write_tree_features(
        self, dependent: cython.int, head: cython.int, arc: cython.pointer[ArcFeatures]
    ) -> cython.void:
        """Fill the features that relate a candidate arc to the previous stage's tree."""
        nodes: cython.pointer[NodeFeatures] = self.nodes
        states: cython.pointer[TokenState] = self.states
        dependent_node: cython.pointer[NodeFeatures] = nodes + dependent
        previous_head: cython.int = states[dependent].head
        token: cython.int
        step_count: cython.int
        arc.in_previous_tree = previous_head == head
        if head < 0:
            return
        head_is_right: cython.bint = head > dependent
        head_in_subtree: cython.bint = states[dependent].subtree_first <= head <= states[dependent].subtree_last
        arc.tree_relationship = pack_flags(
            states[head].head == dependent,
            head_in_subtree,
            states[head].head == previous_head,
            previous_head >= 0 and states[previous_head].head == head,
        )

        # The tokens between: arcs that would cross this one, and the head's child nearest to the dependent.
        low: cython.int = min(head, dependent)
        high: cython.int = max(head, dependent)
        crossing_count: cython.uint = 0
        sibling_count: cython.uint = 0
        for token in range(low + 1, min(high, low + MAX_HEAD_DISTANCE)):
            crossing_count += not low <= states[token].head <= high
            if states[token].head == head and not has_upos(nodes[token].pos, PUNCTUATION):
                sibling_count += 1
                if not head_is_right or not arc.inner_sibling:
                    arc.inner_sibling = combine_hashes(nodes[token].relation, nodes[token].adpositions)
                    arc.inner_sibling_word = nodes[token].word
        arc.crossings = min(crossing_count, 3)
        arc.siblings_between = conjoin_direction(arc.direction, min(sibling_count, 3))

        # The head's other children: the nearest beyond the dependent, and any with its relation or its adpositions.
        first: cython.int = max(states[head].subtree_first, head - MAX_HEAD_DISTANCE)
        last: cython.int = min(states[head].subtree_last, head + MAX_HEAD_DISTANCE)
        for token in range(first, last + 1):
            if states[token].head == head and token != dependent:
                if nodes[token].relation == dependent_node.relation:
                    arc.duplicate_role |= 1
                if dependent_node.adpositions != 0 and nodes[token].adpositions == dependent_node.adpositions:
                    arc.duplicate_role |= 2
                is_beyond: cython.bint = token < dependent if head_is_right else token > dependent
                if is_beyond and (head_is_right or not arc.outer_sibling):
                    arc.outer_sibling = combine_hashes(nodes[token].relation, nodes[token].adpositions)

        # The token next to the dependent's subtree on the head's side, and how far above it the head is.
        token = states[dependent].subtree_last + 1 if head_is_right else states[dependent].subtree_first - 1
        if 0 <= token < self.token_count and not head_in_subtree:
            arc.adjacent_token = nodes[token].lexical_tag
            arc.subtree_adjacency = 2 if states[head].subtree_first <= token <= states[head].subtree_last else 1
            for step_count in range(1, 8):
                if token == head:
                    arc.steps_to_head = step_count
                    break
                if token < 0:
                    break
                token = states[token].head
        similarity_flags: cython.uint = pack_flags(
            dependent_node.left_relations == nodes[head].left_relations,
            dependent_node.subtree_last == nodes[head].subtree_last,
            dependent_node.previous_word == nodes[head].previous_word,
            dependent_node.subtree_first == nodes[head].subtree_first,
        )
        arc.subtree_similarity = conjoin_direction(arc.direction, similarity_flags)
