"""Detecting words that one document spells in more than one way."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from kugiri.text.doc import Doc
from kugiri.text.normalization import LOANWORD, normalize_spelling
from kugiri.text.tokens import Token

# Readings, quotations and titles keep their original spelling.
QUOTED_TEXT = re.compile("[（(][ぁ-んァ-ヶー][^（()）]*|「[^「」]*」|『[^『』]*』|“[^“”]*”|《[^《》]*》")


def get_canonical_spelling(word: str, canonical_spellings: Mapping[str, str]) -> str | None:
    """Return the spelling that identifies all variants of `word`, if it is in the dictionary or is a loanword."""
    if canonical := canonical_spellings.get(word):
        return canonical
    if "ァ" <= word[0] <= "ヺ" and LOANWORD.fullmatch(word):
        return normalize_spelling(word, {})
    return None


def find_minority_spellings(
    docs: Sequence[Doc], canonical_spellings: Mapping[str, str]
) -> Iterator[tuple[int, Token, str]]:
    """Yield the sentence index, the token and the majority spelling, for each token spelled in a rarer way."""
    sentences = [doc.words for doc in docs]
    variants = defaultdict(list)
    for word in set(chain.from_iterable(sentences)):
        if canonical := get_canonical_spelling(word, canonical_spellings):
            variants[canonical].append(word)
    canonical_by_word = {word: canonical for canonical, words in variants.items() if len(words) > 1 for word in words}
    occurrences = []
    for index, (doc, words) in enumerate(zip(docs, sentences, strict=True)):
        if canonical_by_word.keys().isdisjoint(words):
            continue
        quoted_offsets = {offset for match in QUOTED_TEXT.finditer(doc.text) for offset in range(*match.span())}
        for token in doc:
            if token.text in canonical_by_word and token.start not in quoted_offsets:
                occurrences.append((index, token))
    majority_spellings: dict[str, str] = {}
    for word, _ in Counter(token.text for _, token in occurrences).most_common():
        majority_spellings.setdefault(canonical_by_word[word], word)
    for index, token in occurrences:
        majority_spelling = majority_spellings[canonical_by_word[token.text]]
        if token.text != majority_spelling:
            yield index, token, majority_spelling
