"""Maximum spanning tree decoding: the Chu-Liu-Edmonds algorithm with Tarjan's heaps, in O(E log E) for E arcs."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import cython
from cython.cimports.kugiri.ml.decoding.mst import ROOT_HEAD, UNKNOWN_HEAD, Arc, Supernode
from cython.cimports.kugiri.util.buffers import resize_block
from cython.cimports.libc.stdlib import free

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# Subtracted from the score of each root arc, so that the best tree has as few roots as the arcs allow.
ROOT_PENALTY = cython.declare(cython.double, 1e12)
# Rounds of pointer jumping that reach the top of any chain of at most 2 ** 32 nodes.
POINTER_JUMP_ROUNDS = cython.declare(cython.int, 32)


class MstDecoder:
    """The decoder as kernels use it: `reset`, then `add_arc` or `fix_head` for each arc, `decode` and `get_head`.

    Its methods do not check node indices.
    """

    def __dealloc__(self) -> None:
        free(self.arcs)
        free(self.supernodes)

    def reset(self, node_count: cython.int) -> cython.int:
        """Start a graph of `node_count` nodes and no arcs."""
        size: cython.Py_ssize_t = 2 * cython.sizeof(Supernode) * node_count
        self.supernodes = cython.cast(cython.pointer[Supernode], resize_block(self.supernodes, size))
        self.node_count = node_count
        self.arc_count = 0
        self.has_fixed_heads = False
        index: cython.int
        for index in range(2 * node_count):
            self.supernodes[index] = Supernode(
                heap=-1,
                chosen_arc=-1,
                parent=-1,
                representative=index,
                visited_from=-1,
                fixed_head=UNKNOWN_HEAD,
                subtree_root=index,
            )
        return 0

    def add_arc(self, head: cython.int, dependent: cython.int, score: cython.double) -> cython.int:
        if self.arc_count == self.arc_capacity:
            capacity: cython.int = 2 * self.arc_capacity + 256
            self.arcs = cython.cast(cython.pointer[Arc], resize_block(self.arcs, cython.sizeof(Arc) * capacity))
            self.arc_capacity = capacity
        if head == ROOT_HEAD:
            score -= ROOT_PENALTY
        self.arcs[self.arc_count] = Arc(score, 0, head, dependent, -1, -1)
        self.supernodes[dependent].heap = self.merge_heaps(self.supernodes[dependent].heap, self.arc_count)
        self.arc_count += 1
        return 0

    def fix_head(self, head: cython.int, dependent: cython.int) -> cython.int:
        """Constrain `dependent` to `head`. The caller adds no other arc into `dependent`."""
        self.supernodes[dependent].fixed_head = head
        if head != ROOT_HEAD:
            self.supernodes[dependent].subtree_root = head
            self.has_fixed_heads = True
        return self.add_arc(head, dependent, 0)

    def add_fallback_arcs(self, score: cython.double) -> cython.int:
        """Add arcs with the negative `score`, so that a pruned graph has a spanning tree that keeps the fixed heads.

        The top node of each fixed subtree gets an arc from each node adjacent to the subtree, and one from the root
        with twice the score.
        """
        nodes: cython.pointer[Supernode] = self.supernodes
        node: cython.int
        neighbor: cython.int
        _round: cython.int
        if self.has_fixed_heads:
            for _round in range(POINTER_JUMP_ROUNDS):
                for node in range(self.node_count):
                    nodes[node].subtree_root = nodes[nodes[node].subtree_root].subtree_root
        for node in range(self.node_count):
            top: cython.int = nodes[node].subtree_root
            if nodes[top].fixed_head != UNKNOWN_HEAD:
                continue
            for neighbor in range(max(node - 1, 0), min(node + 2, self.node_count)):
                if neighbor == top:
                    self.add_arc(ROOT_HEAD, top, 2 * score)
                elif nodes[neighbor].subtree_root != top:
                    self.add_arc(neighbor, top, score)
        return 0

    def apply_pending_offset(self, arc: cython.int) -> cython.void:
        top: cython.pointer[Arc] = self.arcs + arc
        if top.pending_offset:
            if top.left >= 0:
                self.arcs[top.left].pending_offset += top.pending_offset
            if top.right >= 0:
                self.arcs[top.right].pending_offset += top.pending_offset
            top.score += top.pending_offset
            top.pending_offset = 0

    def merge_heaps(self, first: cython.int, second: cython.int) -> cython.int:
        """Merge two skew heaps, each given by its top arc or -1, and return the new top."""
        merged: cython.int = -1
        link: cython.p_int = cython.address(merged)
        while first >= 0 and second >= 0:
            self.apply_pending_offset(first)
            self.apply_pending_offset(second)
            if self.arcs[first].score < self.arcs[second].score:
                first, second = second, first
            link[0] = first
            top: cython.pointer[Arc] = self.arcs + first
            first = top.right
            top.right = top.left
            link = cython.address(top.left)
        link[0] = max(first, second)
        return merged

    def find_representative(self, supernode: cython.int) -> cython.int:
        """Return the outermost supernode that contains `supernode`."""
        nodes: cython.pointer[Supernode] = self.supernodes
        while nodes[supernode].representative != supernode:
            nodes[supernode].representative = nodes[nodes[supernode].representative].representative
            supernode = nodes[supernode].representative
        return supernode

    def decode(self) -> cython.int:
        """Choose one arc into each node. Raises ValueError if the graph has no spanning tree."""
        nodes: cython.pointer[Supernode] = self.supernodes
        supernode_count: cython.int = self.node_count
        start: cython.int
        for start in range(self.node_count):
            # Follow the best incoming arcs until the root, or a supernode that an earlier search connected to it.
            current: cython.int = self.find_representative(start)
            while current >= 0 and nodes[current].visited_from < 0:
                arc: cython.int = nodes[current].heap
                if arc < 0:
                    with cython.gil:
                        raise ValueError(f"node {start} cannot be reached from the root")
                self.apply_pending_offset(arc)
                best: cython.pointer[Arc] = self.arcs + arc
                nodes[current].heap = self.merge_heaps(best.left, best.right)
                source: cython.int = self.find_representative(best.head) if best.head >= 0 else -1
                if source == current:
                    continue
                nodes[current].chosen_arc = arc
                nodes[current].visited_from = start
                if nodes[current].heap >= 0:
                    self.arcs[nodes[current].heap].pending_offset -= best.score
                current = source
                if source >= 0 and nodes[source].visited_from == start:
                    # Contract the cycle into a new supernode.
                    current = supernode_count
                    supernode_count += 1
                    while source != current:
                        nodes[current].heap = self.merge_heaps(nodes[current].heap, nodes[source].heap)
                        nodes[source].parent = current
                        nodes[source].representative = current
                        source = self.find_representative(self.arcs[nodes[source].chosen_arc].head)
        # Expand each cycle: its incoming arc replaces those of the supernodes between it and the arc's dependent.
        for current in range(supernode_count - 1, self.node_count - 1, -1):
            arc = nodes[current].chosen_arc
            inner: cython.int = self.arcs[arc].dependent
            while nodes[current].visited_from >= 0 and inner != current:
                nodes[inner].chosen_arc = arc
                nodes[inner].visited_from = -1
                inner = nodes[inner].parent
        return 0

    def get_head(self, node: cython.int) -> cython.int:
        return self.arcs[self.supernodes[node].chosen_arc].head


def decode_sparse_mst(node_count: int, arcs: Iterable[tuple[int, int, float]]) -> list[int]:
    """Return each node's head in the highest-scoring tree among those with the fewest roots.

    Args:
        node_count: The number of nodes.
        arcs: The allowed arcs, as (head, dependent, score). The head of a root is -1.

    Raises:
        ValueError: An arc names a node out of range, or the arcs contain no spanning tree.
    """
    decoder: MstDecoder = MstDecoder.__new__(MstDecoder)
    decoder.reset(node_count)
    for head, dependent, score in arcs:
        if not (ROOT_HEAD <= head < node_count and 0 <= dependent < node_count):
            raise ValueError(f"the arc from {head} to {dependent} is out of range for node_count={node_count}")
        decoder.add_arc(head, dependent, score)
    decoder.decode()
    return [decoder.get_head(node) for node in range(node_count)]


def decode_mst(scores: "NDArray[np.float32]", fixed_heads: Sequence[int | None] | None = None) -> list[int]:
    """Return what `decode_sparse_mst` does, for a dense score matrix.

    Args:
        scores: [node_count, node_count]. `scores[dependent, head]` is the score of an arc, and the diagonal holds each
            node's score as a root. Minus infinity forbids an arc.
        fixed_heads: For each node, the head that it must have (-1 for a root), or None.
    """
    node_count = len(scores)
    if scores.shape != (node_count, node_count):
        raise ValueError(f"scores has the shape {scores.shape}; expected a square matrix")
    if fixed_heads is None:
        fixed_heads = [None] * node_count
    arcs = []
    for dependent, (row, fixed_head) in enumerate(zip(scores.tolist(), fixed_heads, strict=True)):
        if fixed_head is not None:
            arcs.append((fixed_head, dependent, 0.0))
            continue
        for head, score in enumerate(row):
            if score > -math.inf:
                arcs.append((ROOT_HEAD if head == dependent else head, dependent, score))
    return decode_sparse_mst(node_count, arcs)
