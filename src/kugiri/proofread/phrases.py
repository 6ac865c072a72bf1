"""Highlights: the phrases around the tokens that contribute most to a sentence's level."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from kugiri.analyzer import Analyzer
from kugiri.text.constants import ROOT
from kugiri.text.doc import Doc

PHRASE_INTERNAL_RELATIONS = frozenset("compound nummod flat fixed clf case mark aux cop det goeswith".split())
MODIFIER_RELATIONS = frozenset(("nmod", "amod"))
CONTENT_POS = frozenset(("NOUN", "PROPN", "NUM", "VERB", "ADJ", "ADV", "X"))
CLAUSE_DELIMITERS = frozenset("、，,。．；;：:！？!?「」『』（）()“”《》")
# Characters. A phrase includes a noun's modifiers only if it stays within this length.
MAX_PHRASE_LENGTH = 16
# Tokens on each side of the seed token. Parsing only this window costs a third of parsing the sentence.
MIN_WINDOW_RADIUS = 3
MAX_WINDOW_RADIUS = 18
MAX_HIGHLIGHTS = 2
# The saliency that an additional highlight needs, relative to the first one.
MIN_RELATIVE_WEIGHT = 0.85


class Highlight(NamedTuple):
    """A span to check.

    Attributes:
        start: The offset of its first character.
        end: The offset after its last character.
        weight: Its saliency, which is 1 for the most salient span of its sentence.
    """

    start: int
    end: int
    weight: float


def find_connected_tokens(
    heads: Sequence[int], relations: Sequence[str], allowed_relations: Collection[str], seed: int
) -> range:
    """Return the contiguous tokens around `seed` that are connected to it by `allowed_relations`."""

    def find_phrase_head(token: int) -> int:
        while heads[token] != ROOT and relations[token].partition(":")[0] in allowed_relations:
            token = heads[token]
        return token

    phrase_head = find_phrase_head(seed)
    start, end = seed, seed + 1
    while start > 0 and find_phrase_head(start - 1) == phrase_head:
        start -= 1
    while end < len(heads) and find_phrase_head(end) == phrase_head:
        end += 1
    return range(start, end)


def find_phrase(doc: Doc, seed: int) -> tuple[int, int]:
    """Return the character span of the phrase that contains the token `seed`."""
    heads = doc.column("head") or ()
    relations = doc.column("dep") or ()
    offsets = doc.offsets
    tokens = find_connected_tokens(heads, relations, PHRASE_INTERNAL_RELATIONS | MODIFIER_RELATIONS, seed)
    if offsets[tokens[-1]][1] - offsets[tokens[0]][0] > MAX_PHRASE_LENGTH:
        tokens = find_connected_tokens(heads, relations, PHRASE_INTERNAL_RELATIONS, seed)
    return offsets[tokens[0]][0], offsets[tokens[-1]][1]


def find_parse_window(words: Sequence[str], pos: Sequence[str], seed: int) -> range:
    """Return the tokens around `seed`, up to a clause delimiter or a likely phrase boundary on each side."""

    def is_boundary(index: int) -> bool:
        if index in (0, len(words)) or words[index - 1] in CLAUSE_DELIMITERS or words[index] in CLAUSE_DELIMITERS:
            return True
        distance = abs(index - seed)
        starts_phrase = (
            pos[index] in CONTENT_POS and pos[index - 1] not in CONTENT_POS and words[index - 1] not in "の的"
        )
        return distance >= MAX_WINDOW_RADIUS or (distance >= MIN_WINDOW_RADIUS and starts_phrase)

    start = next(filter(is_boundary, range(seed, -1, -1)))
    end = next(filter(is_boundary, range(seed + 1, len(words) + 1)))
    return range(start, end)


def find_highlights(nlp: Analyzer, doc: Doc, saliency: Sequence[float]) -> list[Highlight]:
    """Return disjoint phrases around the content words of `doc` with the highest `saliency`, in text order."""
    pos = doc.column("pos") or ()
    token_offsets = doc.token_offset_view
    seeds = sorted(range(len(doc)), key=lambda token: (pos[token] not in CONTENT_POS, -saliency[token]))
    highlights: list[Highlight] = []
    for seed in seeds[:MAX_HIGHLIGHTS]:
        weight: float = 1
        if highlights:
            weight = saliency[seed] / saliency[seeds[0]] if saliency[seeds[0]] else 0
            is_covered = highlights[0].start <= token_offsets[2 * seed] < highlights[0].end
            if is_covered or not MIN_RELATIVE_WEIGHT <= weight <= 1:
                continue
        window = find_parse_window(doc.words, pos, seed)
        window_start = token_offsets[2 * window.start]
        window_end = token_offsets[2 * window.stop - 1]
        window_gaps = doc.gaps[window_start : window_end + 1]
        window_doc = nlp(Doc(doc.text[window_start:window_end], window_gaps, one_sentence=True))
        start, end = find_phrase(window_doc, seed - window.start)
        highlight = Highlight(window_start + start, window_start + end, weight)
        if all(highlight.end <= other.start or other.end <= highlight.start for other in highlights):
            highlights.append(highlight)
    return sorted(highlights)
