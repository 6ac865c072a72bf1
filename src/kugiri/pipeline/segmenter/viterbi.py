"""Viterbi decoding, unrolled for the six states and twelve transitions of `tag_schemes`.

Every tagging scheme is this lattice with some weights tied. A state's value has its score in the high bits, and in the
low bits the node at which the previous word ends. One `max` therefore also propagates the back pointer, and the
backtrace takes one step per word. Node `2 * i` means that a word of length 1 ends at gap `i`, and node `2 * i + 1`
that a longer word does.
"""

import cython

from kugiri.text import constants

BOUNDARY = cython.declare(cython.uchar, constants.BOUNDARY)


def decode_viterbi(
    count: cython.Py_ssize_t,
    scores: cython.p_const_short,  # [count, 8]: S, B, B2, B3, M, E
    transitions: cython.p_const_short,  # [12], in the order of tag_schemes.TRANSITIONS
    gaps: cython.p_const_uchar,  # [count + 1]: the constraints
    back_pointers: cython.p_uint,  # [2 * count + 2]: a scratch buffer
    boundaries: cython.p_uint,  # [count + 1]: the output
) -> cython.Py_ssize_t:
    """Write the best path's word boundaries, from `count` down to 0, and return the number of words."""
    score_unit: cython.longlong = 1 << 28  # A score of 1. files.MAX_LINE_LENGTH keeps every node below it.
    node_mask: cython.longlong = score_unit - 1
    impossible: cython.longlong = -score_unit << 33
    transition = cython.declare(cython.longlong[12])  # type: ignore[misc, valid-type]
    i: cython.Py_ssize_t
    for i in range(12):
        transition[i] = transitions[i] * score_unit
    # The value of each state at the current position.
    s: cython.longlong = scores[0] * score_unit
    b: cython.longlong = scores[1] * score_unit
    b2: cython.longlong = impossible
    b3: cython.longlong = impossible
    m: cython.longlong = impossible
    e: cython.longlong = impossible
    for i in range(1, count):
        back_pointers[2 * i] = cython.cast(cython.uint, s)
        back_pointers[2 * i + 1] = cython.cast(cython.uint, e)
        after_s: cython.longlong = (s & ~node_mask) + 2 * i
        after_e: cython.longlong = (e & ~node_mask) + 2 * i + 1
        row: cython.p_const_short = scores + 8 * i
        # In this order, each state is overwritten only after its last use.
        e = max(max(b + transition[5], b2 + transition[7]), max(b3 + transition[9], m + transition[11]))
        e += row[5] * score_unit
        m = max(b3 + transition[8], m + transition[10]) + row[4] * score_unit
        b3 = b2 + transition[6] + row[3] * score_unit
        b2 = b + transition[4] + row[2] * score_unit
        b = max(after_s + transition[1], after_e + transition[3]) + row[1] * score_unit
        s = max(after_s + transition[0], after_e + transition[2]) + row[0] * score_unit
        if gaps[i]:
            if gaps[i] & BOUNDARY:
                b2 = b3 = m = e = impossible
            else:
                s = b = impossible
        if not i & 1023:  # Renormalize, to keep the scores far from `impossible` and from overflow.
            best_score: cython.longlong = max(max(s, b), max(e, m)) & ~node_mask
            s -= best_score
            b -= best_score
            b2 -= best_score
            b3 -= best_score
            m -= best_score
            e -= best_score
    back_pointers[2 * count] = cython.cast(cython.uint, s)
    back_pointers[2 * count + 1] = cython.cast(cython.uint, e)

    node: cython.Py_ssize_t = 2 * count + 1 if e > s else 2 * count
    word_count: cython.Py_ssize_t = 0
    while node:
        boundaries[word_count] = node >> 1
        word_count += 1
        node = back_pointers[node] & node_mask
    boundaries[word_count] = 0
    return word_count
