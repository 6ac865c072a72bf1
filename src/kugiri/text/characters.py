"""Character classes, character normalization, and the property tables of `graphemes.CharacterEncoder`."""

import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from kugiri.text import grapheme_rules
from kugiri.text.constants import (
    CLASS_SHIFT,
    GRAPHEME_PROPERTY_SHIFT,
    IS_DIGIT,
    IS_LATIN,
    STARTS_PATTERN,
    SYMBOL_MASK,
    CharClass,
    GraphemeProperty,
)

CODE_POINT_COUNT = 0x110000
# The first symbols stand for "an unknown character of this class".
FIRST_SYMBOL = len(CharClass)
MAX_SYMBOLS = SYMBOL_MASK

# The contents of a regular expression set for each value. Later entries override earlier ones.
CLASS_SETS = {
    CharClass.LETTER: r"\p{L}",
    CharClass.UPPER: r"\p{Lu}",
    CharClass.HAN: r"\p{Han}〆",
    CharClass.HIRAGANA: r"\p{Hiragana}",
    CharClass.KATAKANA: r"\p{Katakana}ー",
    CharClass.DIGIT: r"\p{Nd}",
    CharClass.NUMERAL: "〇○零一二三四五六七八九十百千万萬亿億两兩",
    CharClass.CONNECTOR: r".·・•‧\-%",
}
GRAPHEME_PROPERTY_SETS = {
    GraphemeProperty.PICTOGRAPH: r"\p{Extended_Pictographic}",
    GraphemeProperty.CONSONANT: r"\p{InCB=Consonant}",
    GraphemeProperty.BASE_LINKER: r"\p{InCB=Linker}",
    GraphemeProperty.CONTROL: r"\p{GCB=Control}",
    GraphemeProperty.REGIONAL_INDICATOR: r"\p{GCB=Regional_Indicator}",
    GraphemeProperty.PREPEND: r"\p{GCB=Prepend}",
    GraphemeProperty.HANGUL_L: r"\p{GCB=L}",
    GraphemeProperty.HANGUL_V: r"\p{GCB=V}",
    GraphemeProperty.HANGUL_T: r"\p{GCB=T}",
    GraphemeProperty.HANGUL_LV: r"\p{GCB=LV}",
    GraphemeProperty.HANGUL_LVT: r"\p{GCB=LVT}",
    GraphemeProperty.SPACING_MARK: r"\p{GCB=SpacingMark}",
    GraphemeProperty.NON_JOINER: r"\p{GCB=Extend}",
    GraphemeProperty.EXTEND: r"\p{InCB=Extend}",
    GraphemeProperty.LINKER: r"\p{InCB=Linker}&&\p{GCB=Extend}",
    GraphemeProperty.JOINER: r"\p{GCB=ZWJ}",
    GraphemeProperty.SPACE: r"\s\x1c-\x1f",  # as str.isspace
}


def to_code_points(text: str) -> NDArray[np.uint32]:
    """Return the code points of `text` as an array."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def from_code_points(code_points: NDArray[np.integer]) -> str:
    """The inverse of `to_code_points`."""
    return code_points.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")


def build_code_point_table(sets: Mapping[Any, str], default: int) -> NDArray[np.uint32]:
    """Return each code point's value: the last key in `sets` whose character set contains it, or `default`."""
    all_characters = from_code_points(np.arange(CODE_POINT_COUNT))
    values = np.full(CODE_POINT_COUNT, default, np.uint32)
    for value, members in sets.items():
        for match in regex.finditer(f"(?V1)[{members}]+", all_characters):
            values[match.start() : match.end()] = value
    return values


@cache
def get_char_classes() -> NDArray[np.uint32]:
    """Return the `CharClass` of every code point."""
    return build_code_point_table(CLASS_SETS, CharClass.OTHER)


@cache
def get_static_properties() -> NDArray[np.uint32]:
    """Return the model-independent property bits of every code point."""
    flags = build_code_point_table(
        {IS_LATIN: r"\p{Latin}", IS_DIGIT | STARTS_PATTERN: "0-9０-９", STARTS_PATTERN: ".．:：@＠"}, 0
    )
    return flags | build_code_point_table(GRAPHEME_PROPERTY_SETS, GraphemeProperty.OTHER) << np.uint32(
        GRAPHEME_PROPERTY_SHIFT
    )


@cache
def get_base_forms() -> NDArray[np.uint32]:
    """Return every code point's base form: width-normalized, without diacritics, and with any digit as 0."""
    forms = np.arange(CODE_POINT_COUNT, dtype=np.uint32)
    for code_point in range(0x30000):
        decomposition = unicodedata.decomposition(chr(code_point)).split()
        if decomposition and decomposition[0] in ("<wide>", "<narrow>"):
            forms[code_point] = int(decomposition[1], 16)
        elif decomposition and not decomposition[0].startswith("<") and not 0x3040 <= code_point < 0x3100:
            forms[code_point] = ord(unicodedata.normalize("NFD", chr(code_point))[0])
    forms[get_char_classes() == CharClass.DIGIT] = ord("0")
    return forms


def build_normalization_table(variants: Mapping[str, str]) -> NDArray[np.uint32]:
    """Return `get_base_forms`, composed with the mapping from each key of `variants` to its value."""
    base_forms = get_base_forms()
    mapping = np.arange(CODE_POINT_COUNT, dtype=np.uint32)
    mapping[base_forms[to_code_points("".join(variants))]] = base_forms[to_code_points("".join(variants.values()))]
    return mapping[base_forms]


def build_encoder_tables(
    characters: str, char_classes: Sequence[int], variants: Mapping[str, str]
) -> dict[str, NDArray[np.integer]]:
    """Build the encoder's tables for a model whose symbols from `FIRST_SYMBOL` are `characters`."""
    symbol_bits = get_char_classes() | get_char_classes() << CLASS_SHIFT
    symbols = np.arange(FIRST_SYMBOL, FIRST_SYMBOL + len(characters))
    symbol_bits[to_code_points(characters)] = symbols | np.array(char_classes, int) << CLASS_SHIFT
    pages = (symbol_bits[build_normalization_table(variants)] | get_static_properties()).reshape(-1, 256)
    page_numbers: dict[bytes, int] = {}
    page_index = [page_numbers.setdefault(page.tobytes(), len(page_numbers)) for page in pages]
    return {
        "page_index": np.array(page_index, np.uint16),
        "pages": np.frombuffer(b"".join(page_numbers), np.uint32).reshape(-1, 256),
        "cluster_rules": np.frombuffer(grapheme_rules.build_transition_table(), np.uint8),
    }
