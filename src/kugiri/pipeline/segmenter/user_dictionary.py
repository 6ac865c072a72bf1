"""Leftmost-longest matching of user dictionary words in a line."""

from __future__ import annotations

from collections.abc import Iterable

import cython
from cython.cimports.kugiri.pipeline.segmenter.patterns import is_inside_number
from cython.cimports.kugiri.text.graphemes import CharacterEncoder, Graphemes
from cython.cimports.kugiri.util.hashing import HASH_MULTIPLIER
from cython.cimports.libc.stdlib import calloc, free
from cython.cimports.libc.string import memcpy

from kugiri.text import constants

IS_LATIN = cython.declare(cython.uint, constants.IS_LATIN)
USER_BOUNDARY = cython.declare(cython.uchar, constants.BOUNDARY | constants.GapReason.USER_WORD)
USER_JOINED = cython.declare(cython.uchar, constants.JOINED | constants.GapReason.USER_WORD)
TERM_JOINED = cython.declare(cython.uchar, constants.JOINED | constants.GapReason.TERM)
INITIAL_SLOT_COUNT = 1024
# A key and a child.
SLOT_BYTES = cython.declare(cython.Py_ssize_t, 8 + 4)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def compute_edge_key(line: Graphemes, index: cython.Py_ssize_t, node: cython.ulonglong) -> cython.ulonglong:
    """Return the key of the edge from `node` for a grapheme and, inside a word, whether whitespace precedes it."""
    return (node << 1 | (node > 1 and line.follows_space(index))) << 32 | line.hash_grapheme(index)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def allows_boundary(line: Graphemes, gap: cython.Py_ssize_t) -> cython.bint:
    """Return False inside a Latin word or a number."""
    if line.follows_space(gap):
        return True
    return not (line.properties[gap - 1] & line.properties[gap] & IS_LATIN or is_inside_number(line, gap))


class UserDictionary:
    """An immutable trie of `words` and of the words of `base`. The root is node 1.

    The edges are in a hash table with linear probing. `keys` [slot_count] is 0 in an empty slot.
    `children` [slot_count] is twice the child's node number, plus 1 if a word ends at the child.
    """

    def __init__(self, encoder: CharacterEncoder, words: Iterable[str], base: UserDictionary | None = None) -> None:
        self.node_count = 1 if base is None else base.node_count
        self.rehash(base, INITIAL_SLOT_COUNT if base is None else base.slot_count)
        for word in words:
            self.insert_word(encoder.encode_text(word))

    def __dealloc__(self) -> None:
        free(self.keys)

    def find_slot(self, key: cython.ulonglong) -> cython.Py_ssize_t:
        """Return the slot that holds `key`, or the empty slot where it belongs."""
        slot: cython.Py_ssize_t = (key * HASH_MULTIPLIER >> 32) & (self.slot_count - 1)
        while self.keys[slot] and self.keys[slot] != key:
            slot = (slot + 1) & (self.slot_count - 1)
        return slot

    def rehash(self, source: UserDictionary | None, slot_count: cython.Py_ssize_t) -> cython.int:
        """Replace the table by one of `slot_count` slots with the edges of `source`, which may be this trie."""
        table = cython.cast(cython.p_ulonglong, calloc(slot_count, SLOT_BYTES))
        if not table:
            raise MemoryError
        previous_table: cython.p_ulonglong = self.keys
        source_keys: cython.p_ulonglong = cython.NULL if source is None else source.keys
        source_children: cython.p_uint = cython.NULL if source is None else source.children
        source_slot_count: cython.Py_ssize_t = 0 if source is None else source.slot_count
        self.keys = table
        self.children = cython.cast(cython.p_uint, table + slot_count)
        self.slot_count = slot_count
        source_slot: cython.Py_ssize_t
        if source_slot_count == slot_count:
            memcpy(table, source_keys, SLOT_BYTES * slot_count)
        else:
            for source_slot in range(source_slot_count):
                if source_keys[source_slot]:
                    slot: cython.Py_ssize_t = self.find_slot(source_keys[source_slot])
                    self.keys[slot] = source_keys[source_slot]
                    self.children[slot] = source_children[source_slot]
        free(previous_table)
        return 0

    def insert_word(self, word: Graphemes) -> cython.int:
        # The load factor stays at or below 1/3, since most lookups miss.
        while 3 * (self.node_count + word.count) > self.slot_count:
            self.rehash(self, 2 * self.slot_count)
        node: cython.uint = 1
        index: cython.Py_ssize_t
        for index in range(word.count):
            key: cython.ulonglong = compute_edge_key(word, index, node)
            slot: cython.Py_ssize_t = self.find_slot(key)
            if not self.keys[slot]:
                self.node_count += 1
                self.keys[slot] = key
                self.children[slot] = 2 * self.node_count
            if index == word.count - 1:
                self.children[slot] |= 1
            node = self.children[slot] >> 1
        return 0

    def find_longest_match(self, line: Graphemes, start: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Return the end of the longest word from `start` whose end allows a boundary, or `start` if there is none."""
        end: cython.Py_ssize_t = start
        node: cython.uint = 1
        index: cython.Py_ssize_t
        for index in range(start, line.count):
            child: cython.uint = self.children[self.find_slot(compute_edge_key(line, index, node))]
            if not child:
                break
            if child & 1 and allows_boundary(line, index + 1):
                end = index + 1
            node = child >> 1
        return end

    def apply_matches(self, line: Graphemes) -> cython.void:
        """Constrain each match to be one word, overriding the existing constraints on its gaps."""
        start: cython.Py_ssize_t = 0
        gap: cython.Py_ssize_t
        while start < line.count:
            end: cython.Py_ssize_t = self.find_longest_match(line, start)
            if end == start or not allows_boundary(line, start):
                start += 1
                continue
            line.gaps[start] = USER_BOUNDARY
            for gap in range(start + 1, end):
                line.gaps[gap] = USER_JOINED
            line.gaps[end] = USER_BOUNDARY
            # A match inside a term releases the adjacent connector, so that GPT in GPT-4 does not leave "-4".
            if start > 0 and line.gaps[start - 1] == TERM_JOINED:
                line.gaps[start - 1] = 0
            if end < line.count and line.gaps[end + 1] == TERM_JOINED:
                line.gaps[end + 1] = 0
            start = end
