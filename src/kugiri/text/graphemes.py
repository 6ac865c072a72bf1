"""Encoding of text as grapheme clusters, the units of segmentation. White space is not a grapheme here."""

import unicodedata

import cython
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_KIND
from cython.cimports.kugiri.util.buffers import get_buffer_pointer, read_code_point, resize_block
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memset

from kugiri.errors import KugiriError
from kugiri.text import constants
from kugiri.util import files

PADDING = cython.declare(cython.int, constants.PADDING)
MAX_LINE_LENGTH = cython.declare(cython.Py_ssize_t, files.MAX_LINE_LENGTH)
INITIAL_CAPACITY = cython.declare(cython.Py_ssize_t, 1024)
EDGE_GAP = cython.declare(cython.uchar, constants.BOUNDARY | constants.GapReason.EDGE)
SPACE_GAP = cython.declare(cython.uchar, constants.BOUNDARY | constants.GapReason.SPACE)
EMOJI_GAP = cython.declare(cython.uchar, constants.BOUNDARY | constants.GapReason.EMOJI)
SPACE = cython.declare(cython.uint, constants.GraphemeProperty.SPACE)
PICTOGRAPH = cython.declare(cython.uint, constants.GraphemeProperty.PICTOGRAPH)
REGIONAL_INDICATOR = cython.declare(cython.uint, constants.GraphemeProperty.REGIONAL_INDICATOR)

# The NFKC form of each half-width and full-width form, U+FF00 to U+FFEF.
NORMAL_WIDTH_FORMS = cython.declare(cython.uint[0xF0])  # type: ignore[misc, valid-type]
# For each kana from U+3040, its composition with the voiced and with the semi-voiced mark, or 0.
VOICED_KANA = cython.declare(cython.uint[0x180])  # type: ignore[misc, valid-type]


def initialize_tables() -> None:
    for i in range(0xF0):
        NORMAL_WIDTH_FORMS[i] = ord(unicodedata.normalize("NFKC", chr(0xFF00 + i))[0])
    for i in range(2 * 0xC0):
        composed = unicodedata.normalize("NFC", chr(0x3040 + i // 2) + chr(0x3099 + i % 2))
        VOICED_KANA[i] = ord(composed) if len(composed) == 1 else 0


initialize_tables()


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def normalize_width(code_point: cython.uint) -> cython.uint:
    return NORMAL_WIDTH_FORMS[code_point - 0xFF00] if 0xFF00 <= code_point < 0xFFF0 else code_point


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def compose_voiced_kana(base: cython.uint, mark: cython.uint) -> cython.uint:
    """Return the composition of the kana `base` and the voicing `mark`, both width-normalized, or 0."""
    if 0x3040 <= base < 0x3100 and 0x3099 <= mark <= 0x309A:
        return VOICED_KANA[2 * (base - 0x3040) + mark - 0x3099]
    return 0


class Graphemes:
    """The grapheme clusters of one line, in growable arrays.

    Attributes:
        text: The data of the source string, which the caller keeps alive.
        kind: The string's `PyUnicode_KIND`.
        properties: [count] Each grapheme's character properties (see `constants`), with `PADDING` zeros on each side.
        combined_properties: The bitwise OR of the properties of the characters that `append_simple_run` added.
        starts: [count] Each grapheme's start offset in `text`.
        ends: [count] Each grapheme's end offset.
        gaps: [count + 1] The label of the gap before each grapheme, combined with its `GapReason`.
    """

    def __dealloc__(self) -> None:
        free(self.padded_properties)
        free(self.starts)
        free(self.ends)
        free(self.gaps)

    def reserve(self, count: cython.Py_ssize_t) -> cython.int:
        """Grow the arrays to a capacity of at least `count` graphemes."""
        if count > self.capacity or not self.gaps:
            padded_size: cython.Py_ssize_t = 4 * (count + 2 * PADDING)
            self.padded_properties = cython.cast(cython.p_uint, resize_block(self.padded_properties, padded_size))
            self.properties = self.padded_properties + PADDING
            self.starts = cython.cast(cython.p_Py_ssize_t, resize_block(self.starts, 8 * count))
            self.ends = cython.cast(cython.p_Py_ssize_t, resize_block(self.ends, 8 * count))
            self.gaps = cython.cast(cython.p_uchar, resize_block(self.gaps, count + 1))
            self.capacity = count
        return 0

    def get_code_point(self, index: cython.Py_ssize_t) -> cython.uint:
        """Return the first code point of grapheme `index`, or 0 if `index` is out of range."""
        return read_code_point(self.kind, self.text, self.starts[index]) if 0 <= index < self.count else 0

    def hash_grapheme(self, index: cython.Py_ssize_t) -> cython.uint:
        """Hash all code points of grapheme `index`, ignoring character width and variation selectors."""
        hash_value: cython.uint = normalize_width(self.get_code_point(index))
        offset: cython.Py_ssize_t
        for offset in range(self.starts[index] + 1, self.ends[index]):
            mark: cython.uint = normalize_width(read_code_point(self.kind, self.text, offset))
            if not (0xFE00 <= mark <= 0xFE0F or 0xE0100 <= mark <= 0xE01EF):
                hash_value = compose_voiced_kana(hash_value, mark) or (hash_value * 0x110003 + mark)
        return hash_value

    def follows_space(self, index: cython.Py_ssize_t) -> cython.bint:
        """Return whether the gap before grapheme `index` has white space or is an end of the line."""
        return not 0 < index < self.count or self.ends[index - 1] != self.starts[index]

    def to_arrays(self) -> tuple[bytes, bytes, bytes]:
        """Return copies of `properties` (uint32), `starts` (intp) and `gaps` (uint8)."""
        return (
            cython.cast(cython.p_char, self.properties)[: 4 * self.count],
            cython.cast(cython.p_char, self.starts)[: cython.sizeof(cython.Py_ssize_t) * self.count],
            cython.cast(cython.p_char, self.gaps)[: self.count + 1],
        )


class CharacterEncoder:
    """Converts text to `Graphemes` with a model's tables, which `characters.build_encoder_tables` builds.

    Args:
        page_index: uint16 [0x1100] The page of each block of 256 code points.
        pages: uint32 [page count, 256] The character properties.
        rules: uint8 [32, 32] The transition table of `grapheme_rules`.
        symbol_count: The number of symbols that the model has.
    """

    def __init__(self, page_index: memoryview, pages: memoryview, rules: memoryview, symbol_count: int) -> None:
        self.tables = (page_index, pages, rules)
        self.symbol_count = symbol_count
        page_count: cython.Py_ssize_t = pages.nbytes // 1024
        self.page_index = cython.cast(cython.p_ushort, get_buffer_pointer(page_index, 2 * 0x1100))
        self.pages = cython.cast(cython.p_uint, get_buffer_pointer(pages, 1024 * page_count))
        self.rules = cython.cast(cython.p_uchar, get_buffer_pointer(rules, 32 * 32))
        i: cython.Py_ssize_t
        for i in range(0x1100):
            if self.page_index[i] >= page_count:
                raise ValueError(f"page_index[{i}] is {self.page_index[i]}; expected less than {page_count}")
        for i in range(256 * page_count):
            if cython.cast(cython.int, self.pages[i] & 0xFFFF) >= self.symbol_count or self.pages[i] >> 24 >= 32:
                raise ValueError(f"pages[{i}] is {self.pages[i]:#x}; its symbol or grapheme property is out of range")

    def get_properties(self, code_point: cython.uint) -> cython.uint:
        return self.pages[self.page_index[code_point >> 8] * 256 + (code_point & 255)]

    def encode(
        self, graphemes: Graphemes, start: cython.Py_ssize_t, end: cython.Py_ssize_t, one_line: cython.bint
    ) -> cython.Py_ssize_t:
        """Fill `graphemes` from `graphemes.text[start:end]`, and return the offset at which encoding stopped.

        With `one_line`, it stops at the first line end. Gaps at white space and around emoji are boundaries, and the
        others are open.
        """
        state: cython.uint = SPACE
        next_gap: cython.uchar = 0
        offset: cython.Py_ssize_t = start
        graphemes.count = 0
        graphemes.combined_properties = 0
        graphemes.reserve(min(end - start, INITIAL_CAPACITY))
        while offset < end:
            count: cython.Py_ssize_t = graphemes.count
            if count == graphemes.capacity:
                if one_line and count > MAX_LINE_LENGTH:
                    with cython.gil:
                        raise KugiriError(
                            f"a line has over {MAX_LINE_LENGTH:,} characters; break it into shorter lines"
                        )
                graphemes.reserve(count + min(end - offset, count, MAX_LINE_LENGTH + 1 - count if one_line else count))
            code_point: cython.uint = read_code_point(graphemes.kind, graphemes.text, offset)
            properties: cython.uint = self.get_properties(code_point)
            grapheme_property: cython.uint = properties >> 24
            transition: cython.uint = self.rules[state * 32 + grapheme_property]
            state = transition & 31
            if grapheme_property == SPACE:
                if one_line and (code_point == ord("\n") or code_point == ord("\r")):
                    break
                next_gap = SPACE_GAP
            elif transition & 32 and count:  # grapheme_rules.CONTINUES: extend the last grapheme.
                if graphemes.ends[count - 1] - graphemes.starts[count - 1] == 1:
                    base: cython.uint = normalize_width(graphemes.get_code_point(count - 1))
                    composed: cython.uint = compose_voiced_kana(base, normalize_width(code_point))
                    if composed:
                        graphemes.properties[count - 1] = self.get_properties(composed)
                if code_point == 0x20E3:  # A combining keycap makes its digit an emoji.
                    graphemes.gaps[count - 1] = EMOJI_GAP
                    next_gap = EMOJI_GAP
                graphemes.ends[count - 1] = offset + 1
            elif not grapheme_property:
                offset = self.append_simple_run(graphemes, offset, min(end, offset + graphemes.capacity - count)) - 1
                graphemes.gaps[count] = next_gap
                next_gap = 0
            else:
                emoji_gap: cython.uchar = EMOJI_GAP if grapheme_property in (PICTOGRAPH, REGIONAL_INDICATOR) else 0
                graphemes.properties[count] = properties
                graphemes.starts[count] = offset
                graphemes.ends[count] = offset + 1
                graphemes.gaps[count] = next_gap or emoji_gap
                graphemes.count += 1
                next_gap = emoji_gap
            offset += 1
        graphemes.gaps[0] = EDGE_GAP
        graphemes.gaps[graphemes.count] = EDGE_GAP
        i: cython.int
        for i in range(PADDING):
            graphemes.properties[-1 - i] = 0
            graphemes.properties[graphemes.count + i] = 0
        return offset

    def append_simple_run(
        self, graphemes: Graphemes, start: cython.Py_ssize_t, end: cython.Py_ssize_t
    ) -> cython.Py_ssize_t:
        """The fast path: append the characters from `start` that have no grapheme property, and return their end."""
        text: cython.p_const_void = graphemes.text
        kind: cython.int = graphemes.kind
        run_properties: cython.p_uint = graphemes.properties + graphemes.count
        starts: cython.p_Py_ssize_t = graphemes.starts + graphemes.count
        ends: cython.p_Py_ssize_t = graphemes.ends + graphemes.count
        combined_properties: cython.uint = 0
        run_length: cython.Py_ssize_t = 0
        while run_length < end - start:
            properties: cython.uint = self.get_properties(read_code_point(kind, text, start + run_length))
            if properties >> 24:
                break
            run_properties[run_length] = properties
            combined_properties |= properties
            run_length += 1
        i: cython.Py_ssize_t
        for i in range(run_length):
            starts[i] = start + i
            ends[i] = start + i + 1
        memset(graphemes.gaps + graphemes.count, 0, run_length)
        graphemes.count += run_length
        graphemes.combined_properties |= combined_properties
        return start + run_length

    def encode_text(self, text: str) -> Graphemes:
        """Encode all of `text`, which the caller keeps alive. A line end counts as white space."""
        graphemes: Graphemes = Graphemes.__new__(Graphemes)
        graphemes.text = PyUnicode_DATA(text)
        graphemes.kind = PyUnicode_KIND(text)
        self.encode(graphemes, 0, len(text), False)
        return graphemes

    def encode_to_arrays(self, text: str) -> tuple[bytes, bytes, bytes]:
        """Return `Graphemes.to_arrays` for all of `text`."""
        return self.encode_text(text).to_arrays()
