"""Token alignment between two segmentations of the same text."""

from bisect import bisect_left

from kugiri.text.doc import Doc
from kugiri.text.tokens import Token


def find_overlapping_tokens(doc: Doc, token: Token) -> range:
    """Return the indices of the tokens of `doc` that share a character with `token`, which is another document's."""
    start = bisect_left(doc.offsets, (token.start,))
    end = bisect_left(doc.offsets, (token.end,))
    if start > 0 and doc.offsets[start - 1][1] > token.start:
        start -= 1
    return range(start, end)
