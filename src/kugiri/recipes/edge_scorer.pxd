cdef enum:
    NODE_FEATURE_COUNT = 22  # len(edge_features.NODE_FEATURE_NAMES)
    TREE_FEATURE_COUNT = 6  # len(TREE_FEATURE_NAMES)
    PAIR_FEATURE_COUNT = 14  # len(PAIR_FEATURE_NAMES)
    NODE_WIDTH = NODE_FEATURE_COUNT + TREE_FEATURE_COUNT
    # The source's features, the target's features, the pair's features, and a zero for unused template slots.
    CONTEXT_WIDTH = 2 * NODE_WIDTH + PAIR_FEATURE_COUNT + 1
    # Indices into edge_features.NODE_FEATURE_NAMES.
    TYPE_FEATURE = 0
    KEY_FEATURE = 2
    LABEL_CAPACITY = 32
    # The maximum length of an edge, in nodes: forwards from an action, forwards from another node, and backwards.
    MAX_ACTION_DISTANCE = 100
    MAX_FORWARD_DISTANCE = 30
    MAX_BACKWARD_DISTANCE = 16
    # The length of a node's row in a candidate mask.
    WINDOW_SIZE = MAX_ACTION_DISTANCE + MAX_BACKWARD_DISTANCE + 1

# The values of the feature "flow": how the target relates to the foods and tools that have flowed into the source.
cdef enum:
    NO_FLOW = 0
    NAMES_DIRECT_INPUT = 1
    NAMES_INPUT = 2
    SHARES_INPUT_WORD = 3
    SHARES_INPUT_CHARACTER = 4
    # The target is an action, and one of its direct inputs is a direct or an indirect input of the source.
    TAKES_DIRECT_INPUT = 5
    TAKES_INPUT = 6
    REFERS_TO_SOURCE_STEP = 7
    REFERS_TO_OTHER_STEP = 8

# One row of NodeFeatures.attributes. The fields are described at edge_features.NODE_ATTRIBUTE_NAMES.
cdef struct NodeAttributes:
    long long kind, sentence, clause, step, referenced_step
    unsigned long long text_hash, key_bits, word_bits, character_bits

# A node's position in the tree of the previous stage.
cdef struct TreeNode:
    int head, label, main_argument
    # A bit for each class of edge that enters the node, and for each class that enters it more than once.
    unsigned int input_classes, repeated_input_classes
    # The keys of the foods and tools that are the node itself or its children.
    unsigned long long direct_key_bits
    # The words and characters of all foods and tools in its subtree.
    unsigned long long word_bits, character_bits

# The values of TREE_FEATURE_NAMES, in the same order.
cdef struct TreeFeatures:
    unsigned int input_classes, argument_key, argument_type, label, head_type, head_key

# The values of PAIR_FEATURE_NAMES, in the same order.
cdef struct PairFeatures:
    unsigned int direction, node_distance, sentence_distance, clause_distance, step_distance, action_distance
    unsigned int target_kind_count, source_kind_count, text_match, flow, earlier_mentions
    unsigned int previous_edge, other_inputs, neighbor_label
