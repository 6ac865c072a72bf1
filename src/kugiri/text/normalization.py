"""Spelling normalization, and detection of spelling variants."""

import re
import string
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import combinations

from kugiri.text.kana import to_katakana

KANA = re.compile("[ぁ-ゖァ-ヺ]")
KATAKANA = re.compile("[ァ-ヴ]")
HAN = re.compile("[㐀-鿿]")
WIDTH_VARIANTS = re.compile("[！-ﾟ]+")
# For `str.translate`. Unlike `str.lower`, it never changes the length of a text.
ASCII_LOWERCASE_TABLE = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
# The spelling variations of katakana loanwords, each with its normalized form.
LOANWORD_REPLACEMENTS = {
    "ヴァ": "バ",
    "ヴィ": "ビ",
    "ヴェ": "ベ",
    "ヴォ": "ボ",
    "ヴ": "ブ",
    "ウィ": "ウイ",
    "ウェ": "ウエ",
    "ウォ": "ウオ",
    "フィル": "フイル",
    "・": "",
}
LOANWORD_VARIATION = re.compile("|".join(LOANWORD_REPLACEMENTS))
LOANWORD = re.compile("[ァ-ヺー・]{3,}")
FINAL_LONG_VOWEL = re.compile("(?<=[ァ-ヺー]{2}[アカガサザタダナハバパマヤラワァャィリ])ー$")
# An all-kana word is matched with a kanji spelling only from this length. Shorter ones are too often homophones.
MIN_KANA_WORD_LENGTH = 4
# The number of words with the same reading that are compared pairwise.
MAX_HOMOPHONES = 30


def normalize_spelling(word: str, variants: Mapping[int, str]) -> str:
    """Normalize the character width and the loanword spelling of `word`, and translate it with `variants`."""
    word = WIDTH_VARIANTS.sub(lambda match: unicodedata.normalize("NFKC", match[0]), word)
    word = unicodedata.normalize("NFC", word).translate(variants)
    if not LOANWORD.fullmatch(word):
        return word
    normalized = LOANWORD_VARIATION.sub(lambda match: LOANWORD_REPLACEMENTS[match[0]], word)
    return FINAL_LONG_VOWEL.sub("", normalized) or word


def is_kana_variant(first: str, second: str) -> bool:
    """Return whether two Japanese homophones differ only in how much is written in kana, as 子供 and 子ども do."""
    fewer_kanji, more_kanji = sorted((HAN.findall(first), HAN.findall(second)), key=len)
    if more_kanji and KATAKANA.findall(first) != KATAKANA.findall(second):
        return False  # ヨウ素 is not 要素.
    if not fewer_kanji:
        kana_word = second if HAN.search(first) else first
        return len(kana_word) >= MIN_KANA_WORD_LENGTH
    remaining_kanji = iter(more_kanji)
    is_subsequence = all(character in remaining_kanji for character in fewer_kanji)
    return is_subsequence and bool(KANA.search(first + second))


def find_spelling_variants(
    words: Iterable[str], variants: Mapping[str, str], get_reading: Callable[[str], str] | None
) -> Iterator[tuple[str, str]]:
    """Yield pairs of `words` that are spellings of the same word, each pair in the order of `words`.

    Args:
        words: Distinct words.
        variants: Maps characters to their variant forms, such as traditional to simplified.
        get_reading: Returns the kana reading of a Japanese word. None for other languages.
    """
    # A character that simplified Chinese also uses, such as 著 or 乾, is not treated as a variant.
    translation = {
        ord(character): variant
        for character, variant in variants.items()
        if HAN.match(character) and not character.encode("gb2312", "ignore")
    }
    first_spellings: dict[str, str] = {}
    words_by_reading: defaultdict[str, list[str]] = defaultdict(list)
    for word in words:
        first_spelling = first_spellings.setdefault(normalize_spelling(word, translation), word)
        if first_spelling != word:
            yield first_spelling, word
        elif get_reading and len(word) > 1 and (KANA.search(word) or HAN.search(word)):
            words_by_reading[to_katakana(get_reading(word))].append(word)
    for homophones in words_by_reading.values():
        yield from pair_kana_variants(homophones)


def pair_kana_variants(homophones: list[str]) -> Iterator[tuple[str, str]]:
    kanji_words = [word for word in homophones if HAN.search(word)]
    paired = set()
    for first, second in combinations(homophones[:MAX_HOMOPHONES], 2):
        # With two kanji spellings, an all-kana word could be a variant of either.
        is_unambiguous = len(kanji_words) < 2 or (first in kanji_words and second in kanji_words)
        if is_unambiguous and second not in paired and is_kana_variant(first, second):
            paired.add(second)
            yield first, second
