"""Sentence splitting that respects quotes, brackets and words."""

import re

from kugiri.text.constants import JOINED
from kugiri.text.punctuation import MARK_START, PERIODS, TERMINATORS

_LINE = re.compile(r"[^\n\r\x0b\x0c\x85\u2028\u2029]+")
# A line without one of these before its last character is one sentence.
_INNER_CANDIDATE = re.compile(f"[{TERMINATORS}{PERIODS}…⋯」{MARK_START}]")


def find_sentence_ends(text: str, gaps: bytes) -> list[int]:
    """Return the end offset of each sentence of `text`. A terminator inside a word, by `gaps`, does not count."""
    ends: list[int] = []
    for line in _LINE.finditer(text):
        start, end = line.span()
        if _INNER_CANDIDATE.search(text, start, end - 1):
            # Compiling its regular expressions would slow the import of the package.
            from kugiri.text.line_splitter import LineSplitter

            ends.extend(offset for offset in LineSplitter(text, gaps, start, end).iter_ends() if offset < end)
        if gaps[end] != JOINED:
            ends.append(end)
    return ends
