"""The chronological order of a page's revisions, which a file may list in any order."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from kugiri.errors import FormatError
from kugiri.proofread.revisions.pages import Revision
from kugiri.proofread.revisions.timestamps import parse_timestamp

# Seconds east of UTC, at both extremes, for a timestamp without a zone.
EXTREME_OFFSETS = (-12 * 3600, 14 * 3600)
# A list is nearly sorted if at most this fraction of its adjacent pairs is out of order.
MAX_DESCENT_FRACTION = 0.25


def count_changed_sentences(revisions: Sequence[Revision], indices: Sequence[int]) -> int:
    """Return the total size of the edits if the revisions came in the order of `indices`."""
    sentence_sets = ({sentence.text for sentence in revisions[index].sentences or ()} for index in indices)
    return sum(len(before ^ after) for before, after in pairwise(sentence_sets))


def sort_indices(revisions: Sequence[Revision], times: Sequence[float]) -> list[int]:
    """Return the indices of `revisions` by `times`. Ties go by revision number, or else by file order."""
    has_numeric_ids = all(revision.id.isdecimal() and len(revision.id) < 20 for revision in revisions)
    keys = [(time, int(revision.id) if has_numeric_ids else 0) for time, revision in zip(times, revisions, strict=True)]
    descent_count = sum(before > after for before, after in pairwise(keys))
    ascent_count = sum(before < after for before, after in pairwise(keys))
    file_order = list(range(len(keys)))
    if descent_count > ascent_count:
        file_order.reverse()
    time_order = sorted(file_order, key=keys.__getitem__)
    if time_order == file_order:
        return time_order
    if min(descent_count, ascent_count) <= MAX_DESCENT_FRACTION * (descent_count + ascent_count):
        # Git's author dates need not rise along a history. The true order has the smaller edits.
        return min(time_order, file_order, key=lambda indices: count_changed_sentences(revisions, indices))
    for before, after in pairwise(time_order):
        if keys[before] == keys[after] and revisions[before].sentences != revisions[after].sentences:
            raise FormatError(
                f"two revisions have the timestamp {revisions[before].timestamp!r}, and the file is not sorted;"
                " add the time of day, or list the revisions oldest first"
            )
    return time_order


def sort_revisions(revisions: Sequence[Revision], field_orders: Collection[str]) -> list[Revision]:
    """Return the revisions, oldest first. Raise `FormatError` if their order is ambiguous.

    `field_orders` are the orders of year, month and day that are valid for every timestamp in the file.
    """
    dated = [revision for revision in revisions if revision.timestamp]
    if not dated:
        return [revisions[index] for index in sort_indices(revisions, [0] * len(revisions))]
    timestamps = [parse_timestamp(revision.timestamp) for revision in dated]
    mixed_zones = len({timestamp.has_zone for timestamp in timestamps}) > 1
    interpretations = {
        tuple(timestamp.seconds[order] - (0 if timestamp.has_zone else offset) for timestamp in timestamps)
        for order in field_orders
        for offset in (EXTREME_OFFSETS if mixed_zones else (0,))
    }
    indices, *alternatives = (sort_indices(dated, times) for times in sorted(interpretations))
    for alternative in alternatives:
        if alternative != indices:
            first, second = next(pair for pair in zip(indices, alternative, strict=True) if pair[0] != pair[1])
            raise FormatError(
                f"the order of the timestamps {dated[first].timestamp!r} and {dated[second].timestamp!r} is ambiguous;"
                " write them year first and with a time zone, as 2024-03-15T10:00:00+09:00"
            )
    if len(dated) == len(revisions):
        return [revisions[index] for index in indices]
    if indices != sorted(indices):
        raise FormatError("some revisions have no timestamp, and the others are not oldest first; give each one")
    return list(revisions)
