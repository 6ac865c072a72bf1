cimport cython
from kugiri.pipeline.features.token_features cimport TokenFeatures

cdef enum:
    MAX_KEPT_HEADS = 12        # the most candidate heads of a token that a stage passes to the next
    MAX_HEAD_DISTANCE = 100    # in tokens: the farthest head that the first stage scores
    MAX_CANDIDATE_HEADS = 2 * MAX_HEAD_DISTANCE + 2
    ARC_CONTEXT_FEATURE_COUNT = 96

# A stage's prediction for one token. Heads are token indices within the sentence, and the root is -1.
cdef struct HeadPrediction:
    int head, relation
    float head_probability, relation_probability
    float retained_probability   # the factor that accounts for the heads which the previous stage pruned
    int candidate_count
    int candidates[MAX_KEPT_HEADS]   # the most probable first
    float probabilities[MAX_KEPT_HEADS]

# `templates.NODE_FEATURE_NAMES` gives each field's stored name and meaning, in this order.
cdef struct NodeFeatures:
    unsigned int word, first_character, last_character, pos, tag, cluster, lexicon_tag, lexical_tag, shape
    unsigned int previous_pos, next_pos, second_previous_pos, second_next_pos
    unsigned int previous_word, next_word, previous_lexical_tag, next_lexical_tag
    unsigned int last_function_word, function_words, previous_function_or_verb
    unsigned int clause_first_word, clause_ending, clause_position, following_counts
    unsigned int relation, head_pos, head_word, adpositions, left_relations, right_relations
    unsigned int subtree_first, subtree_last, subtree_ending, before_subtree, after_subtree, subtree_size

# `templates.ARC_FEATURE_NAMES` gives each field's stored name and meaning, in this order.
cdef struct ArcFeatures:
    unsigned int direction, distance, verbs_between, punctuation_between, pos_between
    unsigned int same_pos_between, same_function_word_between, bracket_depth, similarity, phrases_between
    unsigned int previous_rank, previous_log_odds, in_previous_tree, tree_relationship, crossings
    unsigned int inner_sibling, inner_sibling_word, outer_sibling, duplicate_role, subtree_adjacency
    unsigned int steps_to_head, siblings_between, adjacent_token, subtree_similarity

# The input of the feature templates: ARC_CONTEXT_FEATURE_COUNT values, and then a zero.
cdef struct ArcContext:
    NodeFeatures dependent, head
    ArcFeatures arc
    unsigned int zero

# What the features are computed from. The counts are prefix sums over the tokens before this one.
cdef struct TokenState:
    int verb_count, punctuation_count, phrase_count, bracket_depth
    unsigned long long pos_counts   # 16 bits each: nominals, adpositions, particles, conjunctions
    int previous_same_pos, next_same_pos
    int previous_same_function_word, next_same_function_word
    int head, subtree_first, subtree_last   # in the previous stage's tree

@cython.final
cdef class SentenceFeatures:
    cdef int token_count, capacity
    cdef bint has_tree
    cdef NodeFeatures* nodes
    cdef TokenState* states

    cdef int load_sentence(self, const TokenFeatures* rows, int token_count) except -1 nogil
    cdef void compute_left_context(self, const TokenFeatures* rows) noexcept nogil
    cdef void compute_right_context(self) noexcept nogil
    cdef void load_tree(self, const HeadPrediction* predictions, const unsigned int* relation_hashes) noexcept nogil
    cdef void write_arc_context(self, int dependent, int head, ArcContext* context) noexcept nogil
    cdef void write_tree_features(self, int dependent, int head, ArcFeatures* arc) noexcept nogil
