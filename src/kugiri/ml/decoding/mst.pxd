cimport cython

cdef enum:
    ROOT_HEAD = -1      # the head of a root
    UNKNOWN_HEAD = -2   # a head that no constraint fixes

# An arc, which is also a node of a skew heap. Indices are -1 where there is none.
cdef struct Arc:
    double score
    double pending_offset   # still to be added to the scores of this arc and of those below it in its heap
    int head, dependent, left, right

# A node of the graph, or a contracted cycle. Indices are -1 where there is none.
cdef struct Supernode:
    int heap             # the best incoming arc that has not been tried
    int chosen_arc
    int parent           # the cycle that directly contains it
    int representative   # its union-find link
    int visited_from     # the node whose search reached it
    int fixed_head       # for a node: its constraint
    int subtree_root     # for a node: the highest ancestor that fixed heads lead to

@cython.final
cdef class MstDecoder:
    cdef Arc* arcs
    cdef Supernode* supernodes
    cdef int node_count, arc_count, arc_capacity
    cdef bint has_fixed_heads

    cdef int reset(self, int node_count) except -1 nogil
    cdef int add_arc(self, int head, int dependent, double score) except -1 nogil
    cdef int fix_head(self, int head, int dependent) except -1 nogil
    cdef int add_fallback_arcs(self, double score) except -1 nogil
    cdef void apply_pending_offset(self, int arc) noexcept nogil
    cdef int merge_heaps(self, int first, int second) noexcept nogil
    cdef int find_representative(self, int supernode) noexcept nogil
    cdef int decode(self) except -1 nogil
    cdef int get_head(self, int node) noexcept nogil
