"""Building, extending and enumerating the double-array trie that `features` walks.

An edge is encoded as `parent << 16 | symbol`, so sorting edges groups them by parent.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kugiri.errors import KugiriError
from kugiri.pipeline.segmenter.double_array_builder import assign_bases
from kugiri.serialization.model_file import ModelFile
from kugiri.text.characters import from_code_points
from kugiri.text.constants import MAX_LEXICON_WORD_LENGTH, SYMBOL_MASK

# The struct `Cell` of features.pxd. A link is the base, the n-gram id and the child filter, from low bits to high.
CELL_DTYPE = np.dtype([("link", "<u8"), ("symbol", "<u2"), ("word_class", "<u2")])
# The width of the base and of the n-gram id.
FIELD_BITS = 24
FIELD_MASK = (1 << FIELD_BITS) - 1
# No symbol has this value, so no walk enters a cell that holds it.
NO_SYMBOL = SYMBOL_MASK
EMPTY_CELL = np.array((0, NO_SYMBOL, 0), CELL_DTYPE)

# [keys, length]. A key has two or more symbols, and the first is an index into `roots`.
Keys = NDArray[np.int64]
Cells = NDArray[np.void]


class DoubleArray(NamedTuple):
    """`roots` [2 * symbol count] holds the base of each first symbol, and `cells` has the dtype `CELL_DTYPE`."""

    roots: NDArray[np.uint32]
    cells: Cells

    @classmethod
    def from_file(cls, file: ModelFile) -> "DoubleArray":
        roots = np.frombuffer(file.get_buffer("words.roots"), np.uint32)
        return cls(roots, np.frombuffer(file.get_buffer("words.cells"), CELL_DTYPE))

    def to_arrays(self) -> dict[str, object]:
        return {"words.roots": self.roots, "words.cells": self.cells.view(np.uint32).reshape(-1, 3)}


def build_trie(key_groups: Sequence[Keys], symbol_count: int) -> tuple[DoubleArray, list[NDArray[np.int64]]]:
    """Return a trie whose cells have no values yet, and for each group the cell index of each key."""
    nodes = [keys[:, 0] for keys in key_groups]  # The node that each key has reached.
    edges_by_level = []  # After the roots, nodes are numbered in the order of their incoming edges.
    root_count = 2 * symbol_count
    node_count = root_count
    for depth in range(1, max(keys.shape[1] for keys in key_groups)):
        active_groups = [group for group, keys in enumerate(key_groups) if keys.shape[1] > depth]
        key_edges = np.concatenate([nodes[group] << 16 | key_groups[group][:, depth] for group in active_groups])
        level_edges, edge_indices = np.unique(key_edges, return_inverse=True)
        _scatter_nodes(nodes, active_groups, edge_indices + node_count)
        edges_by_level.append(level_edges)
        node_count += len(level_edges)

    edges = np.concatenate(edges_by_level)
    parents = edges >> 16
    symbols = (edges & SYMBOL_MASK).astype(np.uint16)
    inner_nodes, child_offsets = np.unique(parents, return_index=True)
    bases = np.zeros(node_count, np.uint32)  # A leaf has base 0, and the first `symbol_count` cells are empty.
    bases[inner_nodes] = assign_bases(symbols, np.append(child_offsets, len(edges)).astype(np.int64), symbol_count)
    links = bases.astype(np.uint64)
    links[inner_nodes] |= _compute_child_filters(symbols, child_offsets)

    cell_indices = bases[parents].astype(np.int64) + symbols
    cells = _pad_cells(np.zeros(0, CELL_DTYPE), int(bases.max()) + symbol_count)
    cells["symbol"][cell_indices] = symbols
    cells["link"][cell_indices] = links[root_count:]
    return DoubleArray(bases[:root_count], cells), [cell_indices[group_nodes - root_count] for group_nodes in nodes]


def extend_trie(
    trie: DoubleArray, key_groups: Sequence[Keys], symbol_count: int
) -> tuple[DoubleArray, list[NDArray[np.int64]]]:
    """Like `build_trie`, but add the keys to a copy of `trie`, which may have fewer symbols.

    Only the children of a node that gains a child are relocated, so the cost depends mostly on the new keys.
    """
    old_cells = np.flatnonzero(trie.cells["symbol"] != NO_SYMBOL)
    old_parent_bases = old_cells - trie.cells["symbol"][old_cells]
    roots = np.pad(trie.roots.reshape(2, -1), ((0, 0), (0, symbol_count - len(trie.roots) // 2))).ravel()
    cells = _pad_cells(trie.cells, len(trie.cells) + symbol_count)
    nodes = [keys[:, 0] for keys in key_groups]  # Root indices at depth 1, and cell indices after that.
    for depth in range(1, max(keys.shape[1] for keys in key_groups)):
        active_groups = [group for group, keys in enumerate(key_groups) if keys.shape[1] > depth]
        parents = np.concatenate([nodes[group] for group in active_groups])
        symbols = np.concatenate([key_groups[group][:, depth] for group in active_groups])
        links = roots if depth == 1 else cells["link"]
        is_new = find_children(cells, links[parents] & FIELD_MASK, symbols) == 0
        new_edges = np.unique((parents << 16 | symbols)[is_new])
        if len(new_edges):
            # Collect the existing edges of each node that gains a child.
            changed_nodes = np.unique(new_edges >> 16)
            node_by_base = np.full(len(cells), -1)
            node_by_base[links[changed_nodes] & FIELD_MASK] = changed_nodes
            is_moved = node_by_base[old_parent_bases] >= 0
            moved_cells = old_cells[is_moved]
            moved_edges = node_by_base[old_parent_bases[is_moved]] << 16 | cells["symbol"][moved_cells]
            edges = np.sort(np.append(new_edges, moved_edges))

            # Give those nodes new bases after the last cell, and move their children.
            child_symbols = (edges & SYMBOL_MASK).astype(np.uint16)
            child_offsets = np.searchsorted(edges, changed_nodes << 16)
            bases = assign_bases(child_symbols, np.append(child_offsets, len(edges)).astype(np.int64), len(cells))
            cells = _pad_cells(cells, int(bases.max()) + symbol_count)
            child_cells = np.repeat(bases, np.diff(child_offsets, append=len(edges))).astype(np.int64) + child_symbols
            cells[child_cells[np.searchsorted(edges, moved_edges)]] = cells[moved_cells]
            cells[moved_cells] = EMPTY_CELL
            cells["symbol"][child_cells] = child_symbols
            if depth == 1:
                roots[changed_nodes] = bases
            else:
                links = cells["link"]
                without_bases = links[changed_nodes] >> FIELD_BITS << FIELD_BITS
                links[changed_nodes] = without_bases | bases | _compute_child_filters(child_symbols, child_offsets)
        _scatter_nodes(nodes, active_groups, find_children(cells, links[parents] & FIELD_MASK, symbols))
    return DoubleArray(roots, cells), nodes


def find_children(cells: Cells, bases: NDArray[np.integer], symbols: NDArray[np.integer]) -> NDArray[np.int64]:
    """Return the cell index of each base's child for its symbol, or 0 (an empty cell) if there is none."""
    indices = bases.astype(np.int64) + symbols
    return np.where(cells["symbol"][indices] == symbols, indices, 0)


def get_ngram_ids(cells: Cells) -> NDArray[np.uint64]:
    return np.asarray(cells["link"] >> FIELD_BITS & FIELD_MASK)


def unpack_trie(trie: DoubleArray) -> list[tuple[Keys, Cells]]:
    """Return the key and the cell of every node, in one group for each key length from 2."""
    cells = trie.cells
    pending_cells = np.flatnonzero(cells["symbol"] != NO_SYMBOL)
    parent_bases = np.maximum(pending_cells - cells["symbol"][pending_cells], 0)
    keys = np.arange(len(trie.roots))[:, None]
    bases = trie.roots
    levels = []
    for _ in range(1, MAX_LEXICON_WORD_LENGTH):
        node_by_base = np.full(len(cells), -1)
        node_by_base[bases] = np.arange(len(bases))
        parents = node_by_base[parent_bases]
        is_in_level = parents >= 0
        level_cells = cells[pending_cells[is_in_level]]
        keys = np.column_stack([keys[parents[is_in_level]], level_cells["symbol"]])
        levels.append((keys, level_cells))
        pending_cells = pending_cells[~is_in_level]
        parent_bases = parent_bases[~is_in_level]
        bases = level_cells["link"] & FIELD_MASK
    return levels


def to_symbol_strings(keys: Keys) -> list[str]:
    """Convert each key to a string whose code points are its symbols."""
    text = from_code_points(keys.ravel())
    length = keys.shape[1]
    return [text[start : start + length] for start in range(0, len(text), length)]


def _scatter_nodes(nodes: list[NDArray[np.int64]], groups: Sequence[int], values: NDArray[np.int64]) -> None:
    """Replace `nodes[group]` for each of `groups` by its slice of the concatenated `values`."""
    start = 0
    for group in groups:
        end = start + len(nodes[group])
        nodes[group] = values[start:end]
        start = end


def _pad_cells(cells: Cells, cell_count: int) -> Cells:
    """Return a copy of `cells` with empty cells appended up to `cell_count`."""
    if cell_count > FIELD_MASK:
        raise KugiriError(f"a model holds at most {FIELD_MASK:,} n-grams and prefixes of words; use less data")
    # As uint32, since NumPy copies structured arrays slowly.
    padding = np.tile(EMPTY_CELL.reshape(1).view(np.uint32), cell_count - len(cells))
    return np.append(cells.view(np.uint32), padding).view(CELL_DTYPE)


def _compute_child_filters(symbols: NDArray[np.uint16], child_offsets: NDArray[np.intp]) -> NDArray[np.uint64]:
    """Return each node's child filter, shifted to its position in a link."""
    return np.asarray(np.bitwise_or.reduceat(np.uint64(1) << (2 * FIELD_BITS + symbols % 16), child_offsets))
