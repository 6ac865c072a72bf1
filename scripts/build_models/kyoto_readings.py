"""The Kyoto corpora's annotation, projected from Juman's words onto a model's words."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from kugiri import Doc
from kugiri.text.kana import to_katakana

MAX_GROUP_SIZE = 6


def align_readings(gold: Doc, doc: Doc) -> Iterator[tuple[range, str]]:
    """The tokens of `doc` between each two boundaries that both have, with their gold reading."""
    ends = {token.end: token.index + 1 for token in doc}
    start, readings = 0, []
    for token in gold:
        readings.append(token.reading)
        if token.end in ends:
            if all(readings):
                yield range(start, ends[token.end]), "".join(readings)
            start, readings = ends[token.end], []


def split_reading(reading: str, candidates: Sequence[Sequence[str]]) -> list[str] | None:
    """One candidate of each word, such that together they spell the reading."""
    if not candidates:
        return None if reading else []
    for candidate in dict.fromkeys(candidates[0]):
        if (
            reading.startswith(candidate)
            and (rest := split_reading(reading[len(candidate) :], candidates[1:])) is not None
        ):
            return [candidate, *rest]
    return None


def project_readings(pairs: Iterable[tuple[Doc, Doc]], get_candidates: Callable[[str], Sequence[str]]) -> list[Doc]:
    """Each `doc` of the (gold, doc) pairs, with the readings that its words' candidates can spell.

    A reading that is not a candidate is also used if it is in katakana and occurs at least twice in the corpus.
    """
    docs, unlisted = [], []
    for gold, doc in pairs:
        column: list[str | None] = [None] * len(doc)
        words = doc.words
        for tokens, reading in align_readings(gold, doc):
            group_words = words[tokens.start : tokens.stop]
            if len(group_words) <= MAX_GROUP_SIZE and (
                parts := split_reading(reading, [get_candidates(word) for word in group_words])
            ):
                column[tokens.start : tokens.stop] = parts
            elif (
                len(group_words) == 1
                and not group_words[0].isdigit()
                and not "ぁ" <= to_katakana(group_words[0])[0] <= "ヶ"
            ):
                unlisted.append((column, tokens.start, group_words[0], reading))
        docs.append((doc, column))
    counts = Counter((word, reading) for _, _, word, reading in unlisted)
    for column, token, word, reading in unlisted:
        if counts[word, reading] > 1 and all("ァ" <= char <= "ー" for char in reading):
            column[token] = reading
    return [Doc(doc.text, doc.gaps, {"reading": column}, one_sentence=True) for doc, column in docs]
