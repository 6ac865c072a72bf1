"""Integer constants shared by the kernels, the Python code and the model file format."""

from enum import IntEnum

# The labels of a gap, the position between two characters: unknown, a word boundary, and inside a word.
OPEN = 0
BOUNDARY = 1
JOINED = 2
# The bits of a gap's byte that hold its label.
GAP_MASK = 3

# The head of a sentence's root.
ROOT = -1

# Padding graphemes on each side of a line, so that feature extraction needs no bounds checks.
PADDING = 3
# Longer lexicon words are not used as features.
MAX_LEXICON_WORD_LENGTH = 16
# In characters.
MAX_USER_WORD_LENGTH = 256

# A character's properties are 32 bits: symbol (0-15), class (16-20), flags (21-23) and grapheme property (24-31).
SYMBOL_MASK = 0xFFFF
CLASS_SHIFT = 16
MAX_CHAR_CLASSES = 32
IS_LATIN = 1 << 21
IS_DIGIT = 1 << 22
STARTS_PATTERN = 1 << 23
GRAPHEME_PROPERTY_SHIFT = 24


class GapReason(IntEnum):
    """What determined a gap's label. Kernels store it above `GAP_MASK`, and `explain` outputs its name."""

    MODEL = 0
    EDGE = 4
    SPACE = 8
    EMOJI = 12
    NUMBER = 16
    URL = 20
    EMAIL = 24
    PATTERN = 28
    USER_WORD = 32
    MARK = 36
    LATIN_WORD = 40
    TERM = 44
    FINAL_PERIOD = 48


class CharClass(IntEnum):
    """Character classes, mostly scripts. Higher values are a model's learned clusters of Han characters."""

    EDGE = 0
    OTHER = 1
    CONNECTOR = 2
    DIGIT = 3
    NUMERAL = 4
    UPPER = 5
    LETTER = 6
    HIRAGANA = 7
    KATAKANA = 8
    HAN = 9


class GraphemeProperty(IntEnum):
    """A character's role in grapheme cluster segmentation (Unicode Standard Annex 29)."""

    OTHER = 0
    SPACE = 1
    CONTROL = 2
    PICTOGRAPH = 3
    REGIONAL_INDICATOR = 4
    PREPEND = 5
    CONSONANT = 6
    BASE_LINKER = 7
    HANGUL_L = 8
    HANGUL_V = 9
    HANGUL_T = 10
    HANGUL_LV = 11
    HANGUL_LVT = 12
    # These always attach to what precedes them.
    SPACING_MARK = 13
    NON_JOINER = 14
    EXTEND = 15
    LINKER = 16
    JOINER = 17


# The labels of the entities that have a parsed value.
VALUE_LABELS = ("DATE", "TIME", "MONEY", "PERCENT", "QUANTITY")
