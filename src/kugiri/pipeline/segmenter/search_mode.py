"""Search mode: the known subwords of each word, so that a query for a subword finds the whole word."""

from collections.abc import Callable
from functools import lru_cache

from kugiri.pipeline.segmenter.component import SegmenterComponent
from kugiri.pipeline.segmenter.lexicon_lookup import ModelLexicon
from kugiri.text.normalization import HAN, KANA

# The start and the end of each subword, relative to its word.
SubwordSpans = tuple[tuple[int, int], ...]
# A longer word is not searched for subwords.
MAX_WORD_LENGTH = 32
# The number of words whose subwords are cached.
CACHE_SIZE = 1 << 16


def find_short_subwords(word: str, is_known: Callable[[str], object]) -> SubwordSpans:
    """Return the known proper substrings of length 2 and then those of length 3, as jieba does."""
    spans = []
    for length in (2, 3):
        if length < len(word):
            for start in range(len(word) - length + 1):
                if is_known(word[start : start + length]):
                    spans.append((start, start + length))
    return tuple(spans)


def find_covering_subwords(word: str, is_known: Callable[[str], object]) -> SubwordSpans:
    """Return the shortest sequence of known subwords whose concatenation is `word`, if there is one."""
    best_by_end: dict[int, SubwordSpans] = {0: ()}
    for end in range(2, len(word) + 1):
        candidates = []
        for start, prefix_spans in best_by_end.items():
            # Almost any two kana form a word, so a subword without a Han character needs three.
            min_length = 2 if HAN.search(word, start, end) else 3
            if min_length <= end - start < len(word) and is_known(word[start:end]):
                candidates.append((*prefix_spans, (start, end)))
        if candidates:
            best_by_end[end] = min(candidates, key=len)
    return best_by_end.get(len(word), ())


def create_subword_finder(component: SegmenterComponent, language: str | None) -> Callable[[str], SubwordSpans]:
    """Return a cached function from a word to its subwords in the model's lexicon or the user dictionary."""
    lexicon = ModelLexicon(component.model)
    user_words = component.user_words
    find_spans = find_covering_subwords if language == "ja" else find_short_subwords

    def is_known(subword: str) -> bool:
        if subword in user_words:
            return True
        return bool(HAN.search(subword) or KANA.search(subword)) and lexicon.lookup(subword).frequency_band is not None

    @lru_cache(CACHE_SIZE)
    def find_subwords(word: str) -> SubwordSpans:
        return find_spans(word, is_known) if len(word) <= MAX_WORD_LENGTH else ()

    return find_subwords
