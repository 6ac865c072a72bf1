"""Rows of other tools' user dictionaries: MeCab's, Sudachi's, Kuromoji's, Janome's and input methods'."""

import re
from unicodedata import normalize

from kugiri.errors import FormatError
from kugiri.text.kana import to_katakana
from kugiri.text.lexicon import Entry, validate_word

INTEGER = re.compile(r"-?\d{0,9}")
KANA = re.compile("[ぁ-ゖァ-ヺー・]+")
HIRAGANA = re.compile("[ぁ-ゖ][ぁ-ゖー゛ヴ]*")
TONELESS_PINYIN = re.compile(r"'?[a-zü]{1,6}(?:[ '][a-zü]{1,6})++'?")
LOCALE = re.compile("[a-z]{2}[-_][A-Z]{2}")
WORD_CLASS = re.compile("(?:名|代名|動|形容|形状|副|助|助動|連体|接続|感動|接頭)詞|接[頭尾]辞|(?:補助)?記号|空白")
SUDACHI_ESCAPE = re.compile(r"\\u(?![Dd][89A-Fa-f])([0-9A-Fa-f]{4})")
# With this cost, Sudachi estimates the cost itself.
SUDACHI_AUTOMATIC_COST = "-32768"
# An entry with this left context ID is only a part of other entries.
SUDACHI_UNINDEXED = "-1"
# Mozc's class for a word that it must never offer.
SUPPRESSED_CLASS = "抑制単語"
# MeCab's costs are scaled negative logarithms: this one becomes a count of 1, and each 1,000 less doubles it.
MAX_COST = 16000
# Indices among UniDic's features.
LEMMA_READING_INDEX = 6
PRONUNCIATION_INDEX = 9
WRITTEN_BASE_INDEX = 10
# The kana spelling is at 17 in UniDic 2.1, at 20 from 2.2 on, or absent.
KANA_INDICES = (17, 20)
MIN_UNIDIC_FEATURE_COUNT = 13
# For a character of a pronunciation, those that it may be spelled with.
KANA_SPELLINGS = {"ー": "アイウエオ", "ズ": "ヅ", "ジ": "ヂ", "ワ": "ハ", "エ": "ヘ", "オ": "ヲ"}


def convert_cost(cost: str) -> int | None:
    """Return the count for a MeCab cost, or None for an empty cell."""
    if not cost.strip("-"):
        return None
    return max(1, round(2 ** ((MAX_COST - max(int(cost), -MAX_COST)) / 1000)))


def find_unidic_reading(features: list[str | None]) -> str | None:
    """Return the kana spelling, or else the pronunciation respelled as far as the lemma's reading agrees with it."""
    for index in KANA_INDICES:
        if KANA.fullmatch(features[index] or ""):
            return features[index]
    characters = list(features[PRONUNCIATION_INDEX] or "")
    for index, (pronounced, spelled) in enumerate(zip(characters, features[LEMMA_READING_INDEX] or "", strict=False)):
        if spelled not in pronounced + KANA_SPELLINGS.get(pronounced, ""):
            break
        characters[index] = spelled
    return "".join(characters) or features[LEMMA_READING_INDEX]


def parse_mecab_row(cells: list[str]) -> Entry:
    """Parse a row with IPADIC's features, which have the lemma and the reading at 6 and 7, or with UniDic's."""
    features = [None if cell in ("*", "") else cell for cell in cells[4:]]
    # Where IPADIC has the lemma, UniDic has its reading. IPADIC's rows may have further cells of the user's.
    is_unidic = len(features) >= MIN_UNIDIC_FEATURE_COUNT and (features[8] == cells[0] or len(features) >= 17)
    features += [None] * (max(KANA_INDICES) + 1)
    lemma, reading = (features[WRITTEN_BASE_INDEX], find_unidic_reading(features)) if is_unidic else features[6:8]
    tag = "-".join(filter(None, features[:4])) or None
    return Entry(validate_word(cells[0]), convert_cost(cells[3]), tag, lemma, reading)


def parse_sudachi_row(cells: list[str]) -> list[Entry] | None:
    """Parse a Sudachi row, which repeats the word in its original case before the features; None for other rows."""
    if len(cells) < 12 or (not WORD_CLASS.fullmatch(cells[5]) and (len(cells) < 18 or WORD_CLASS.fullmatch(cells[4]))):
        return None
    key, surface = (SUDACHI_ESCAPE.sub(lambda match: chr(int(match[1], 16)), cells[index]) for index in (0, 4))
    is_same_word = normalize("NFKC", key).lower() == normalize("NFKC", surface).lower()
    if not is_same_word and (WORD_CLASS.fullmatch(surface) or not WORD_CLASS.fullmatch(cells[5])):
        return None
    if cells[1] == SUDACHI_UNINDEXED or key.isspace():
        return []
    cost = "" if cells[3] == SUDACHI_AUTOMATIC_COST else cells[3]
    return [parse_mecab_row([surface if is_same_word else key, "", "", cost, *cells[5:11], "*", cells[11]])]


def parse_costed_row(cells: list[str]) -> list[Entry] | None:
    """Return the entries of a row with two context ids and a cost after the word; None for any other row."""
    if len(cells) < 5 or not all(map(INTEGER.fullmatch, cells[1:4])):
        return None
    if not cells[0]:  # A row for white space, which is never a token
        return [] if all(cells[1:4]) else None
    entries = parse_sudachi_row(cells)
    return [parse_mecab_row(cells)] if entries is None else entries


def parse_kuromoji_row(cells: list[str]) -> list[Entry] | None:
    """Return the words of `surface,words,readings,tag`; None for any other row."""
    if len(cells) != 4 or "".join(cells[1].split()) != "".join(cells[0].split()):
        return None
    words, readings = cells[1].split(), cells[2].split()
    if len(words) != len(readings):
        raise FormatError(f"a Kuromoji row has {len(words)} words and {len(readings)} readings")
    return [
        Entry(validate_word(word), None, cells[3], None, reading) for word, reading in zip(words, readings, strict=True)
    ]


def parse_japanese_ime_row(cells: list[str]) -> list[Entry]:
    """Parse `reading, word, class, comment`, as Microsoft IME, Mozc, ATOK, macOS and Gboard export it."""
    reading, word, word_class, *_ = *cells, "", ""
    word_class = "" if LOCALE.fullmatch(word_class) else word_class.rstrip("*$")
    if word_class == SUPPRESSED_CLASS:
        return []
    pronounced = to_katakana(reading) if HIRAGANA.fullmatch(reading) else None
    return [Entry(validate_word(word), None, word_class or None, None, pronounced)]


def parse_pinyin_row(cells: list[str]) -> list[Entry] | None:
    """Parse a word, its pinyin and perhaps a count, in any order; None for any other row.

    An input method's pinyin has no tones, so it is not kept as the reading.
    """
    spellings = [cell for cell in cells if TONELESS_PINYIN.fullmatch(cell)]
    counts = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 19]
    words = [cell for cell in cells if not cell.isascii() and cell not in spellings]
    if len(spellings) != 1 or len(words) != 1 or len(counts) > 1 or len(cells) != 2 + len(counts):
        return None
    if len(spellings[0].replace("'", " ").split()) != len(words[0]):
        return None
    return [Entry(validate_word(words[0]), counts[0] if counts else None)]
