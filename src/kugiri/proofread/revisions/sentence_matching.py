"""Matching sentences between revisions, and removing reverted revisions."""

from collections.abc import Iterable, Sequence

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Postfix, Prefix

from kugiri.proofread.revisions.pages import Revision

# Restoring an earlier text within this many revisions is a revert.
REVERT_WINDOW = 15
# Similarities range from 0 to 100. A sentence at least this similar is the next version.
MIN_VERSION_SIMILARITY = 55
# A sentence whose best match is less similar than this was deleted.
DELETION_SIMILARITY = 40
# The partial similarity at which one sentence is a part of another, after a split or a merge.
MIN_PART_SIMILARITY = 75
# Characters. Shorter sentences are not labeled, and are not treated as parts of others.
MIN_SENTENCE_LENGTH = 8
# Characters. Fuzzy matching is quadratic in length, so a longer text is not matched to other versions.
MAX_COMPARED_LENGTH = 2000


def find_difference(before: str, after: str) -> tuple[int, str, str]:
    """Return the length of the common prefix, and each text without the common prefix and suffix."""
    start = Prefix.similarity(before, after)
    suffix_length = Postfix.similarity(before[start:], after[start:])
    return start, before[start : len(before) - suffix_length], after[start : len(after) - suffix_length]


def remove_reverts(revisions: Iterable[Revision]) -> list[Revision]:
    """Return `revisions` without the reverted ones and the ones that reverted them."""
    kept: list[Revision] = []
    for revision in revisions:
        if kept and revision.sentences and revision.sentences != kept[-1].sentences:
            window = reversed(range(max(len(kept) - REVERT_WINDOW, 0), len(kept) - 1))
            restored_index = next((index for index in window if kept[index].sentences == revision.sentences), None)
            if restored_index is not None:
                del kept[restored_index + 1 :]
                continue
        kept.append(revision)
    return kept


def is_overlapping(first: str, second: str) -> bool:
    """Whether one sentence approximately contains the other."""
    if min(len(first), len(second)) < MIN_SENTENCE_LENGTH:
        return False
    return fuzz.partial_ratio(first, second) >= MIN_PART_SIMILARITY


def match_sentence_versions(removed: Sequence[str], added: Sequence[str]) -> dict[str, str]:
    """Map each `removed` sentence to its next version among `added`, or to "" if it was deleted.

    A split sentence maps to the concatenation of its parts, and a merged one to the merged sentence. A sentence
    whose fate is unclear is omitted.
    """
    next_versions = {}
    candidates = [text for text in added if len(text) <= MAX_COMPARED_LENGTH]
    for text in removed:
        if len(text) > MAX_COMPARED_LENGTH:
            continue
        best_text, similarity, _ = process.extractOne(text, candidates, scorer=fuzz.ratio) or ("", 0, 0)
        parts = [candidate for candidate in candidates if is_overlapping(text, candidate)]
        if similarity >= MIN_VERSION_SIMILARITY:
            is_split = len(parts) > 1 and fuzz.ratio(text, "".join(parts)) > similarity
            if not is_split:
                parts = [best_text]
        if parts or similarity < DELETION_SIMILARITY:
            next_versions[text] = "".join(parts)
    return next_versions
