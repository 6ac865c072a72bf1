"""The built-in patterns: Latin words, numbers, URLs and e-mail addresses. They constrain gaps that are still open.

A match is either all ASCII or all full-width, so the full-width comma of a Chinese sentence is never part of an ASCII
match. A `width_offset` parameter selects the form: it is 0 or `FULL_WIDTH_OFFSET`. Gap `i` precedes grapheme `i`.
"""

import string

import cython
from cython.cimports.kugiri.text.graphemes import Graphemes

from kugiri.text import constants

IS_DIGIT = cython.declare(cython.uint, constants.IS_DIGIT)
IS_LATIN = cython.declare(cython.uint, constants.IS_LATIN)
STARTS_PATTERN = cython.declare(cython.uint, constants.STARTS_PATTERN)
BOUNDARY = cython.declare(cython.uchar, constants.BOUNDARY)
JOINED = cython.declare(cython.uchar, constants.JOINED)
NUMBER = cython.declare(cython.uchar, constants.GapReason.NUMBER)
LATIN_WORD = cython.declare(cython.uchar, constants.GapReason.LATIN_WORD)
URL = cython.declare(cython.uchar, constants.GapReason.URL)
EMAIL = cython.declare(cython.uchar, constants.GapReason.EMAIL)
# The bits of a grapheme's properties that the model reads: its symbol and its character class.
MODEL_INPUT_MASK = cython.declare(cython.uint, (constants.MAX_CHAR_CLASSES << constants.CLASS_SHIFT) - 1)
# The code point of a full-width form minus that of its ASCII form.
FULL_WIDTH_OFFSET = cython.declare(cython.uint, 0xFEE0)
# The range of code points that has kana and the common Han characters, and no symbol of a term.
FIRST_KANA = cython.declare(cython.uint, 0x3041)
LAST_HAN = cython.declare(cython.uint, 0x9FFF)

# Sets of ASCII characters. Each is one bit in `ASCII_SETS`, which is indexed by code point.
LETTERS = cython.declare(cython.uchar, 1)
HOST_CHARS = cython.declare(cython.uchar, 2)
LOCAL_PART_CHARS = cython.declare(cython.uchar, 4)
URL_CHARS = cython.declare(cython.uchar, 8)
TRAILING_PUNCTUATION = cython.declare(cython.uchar, 16)
ASCII_SETS = cython.declare(cython.uchar[128])  # type: ignore[misc, valid-type]


def initialize_ascii_sets() -> None:
    alphanumeric = string.ascii_letters + string.digits
    for bit, members in (
        (LETTERS, string.ascii_letters),
        (HOST_CHARS, alphanumeric + ".-"),
        (LOCAL_PART_CHARS, alphanumeric + "._%+-"),
        (URL_CHARS, alphanumeric + "-._~:/?#[]@!$&'()*+,;=%|"),
        (TRAILING_PUNCTUATION, ".,;:!?'*(["),
    ):
        for code_point in members.encode():
            ASCII_SETS[code_point] |= bit


initialize_ascii_sets()


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def get_ascii(line: Graphemes, index: cython.Py_ssize_t, width_offset: cython.uint) -> cython.uint:
    """Return the grapheme at `index` as ASCII if it has the form that `width_offset` selects, and otherwise 0."""
    code_point: cython.uint = line.get_code_point(index) - width_offset
    return code_point if code_point < 128 else 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def get_adjacent_index(gap: cython.Py_ssize_t, direction: cython.int) -> cython.Py_ssize_t:
    """Return the index of the grapheme to the right (`direction` 1) or to the left (-1) of `gap`."""
    return gap - 1 if direction < 0 else gap


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def skip_chars(
    line: Graphemes, gap: cython.Py_ssize_t, direction: cython.int, char_set: cython.uchar, width_offset: cython.uint
) -> cython.Py_ssize_t:
    """Move from `gap` in `direction` past the members of `char_set`, up to whitespace, and return the gap reached."""
    while not line.follows_space(gap):
        if not ASCII_SETS[get_ascii(line, get_adjacent_index(gap, direction), width_offset)] & char_set:
            break
        gap += direction
    return gap


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def count_digits(line: Graphemes, gap: cython.Py_ssize_t, direction: cython.int) -> cython.int:
    """Count the consecutive digits on one side of `gap`, up to four."""
    count: cython.int = 0
    while count < 4 and not line.follows_space(gap) and line.properties[get_adjacent_index(gap, direction)] & IS_DIGIT:
        gap += direction
        count += 1
    return count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def is_digit_separator(line: Graphemes, index: cython.Py_ssize_t) -> cython.bint:
    """Return whether the grapheme at `index` is a decimal point or a thousands separator."""
    digits_before: cython.int = count_digits(line, index, -1)
    digits_after: cython.int = count_digits(line, index + 1, 1)
    code_point: cython.uint = line.get_code_point(index)
    if not digits_before or not digits_after:
        return False
    if code_point == ord(".") or code_point == ord("．"):
        return True
    is_comma: cython.bint = code_point == ord(",") or (
        code_point == ord("，") and line.get_code_point(index + 1) > FULL_WIDTH_OFFSET
    )
    return is_comma and digits_before <= 3 and digits_after == 3


def is_inside_number(line: Graphemes, gap: cython.Py_ssize_t) -> cython.bint:
    """Return whether `gap` is inside a number such as 2024, 7.25 or 4,508."""
    if line.follows_space(gap):
        return False
    if line.properties[gap - 1] & IS_DIGIT:
        return line.properties[gap] & IS_DIGIT != 0 or is_digit_separator(line, gap)
    return line.properties[gap] & IS_DIGIT != 0 and is_digit_separator(line, gap - 1)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def find_url_end(line: Graphemes, body_start: cython.Py_ssize_t, width_offset: cython.uint) -> cython.Py_ssize_t:
    """Return the end of a URL, which excludes an unmatched closing bracket and trailing punctuation."""
    bracket_depth: cython.Py_ssize_t = 0
    end: cython.Py_ssize_t = body_start
    index: cython.Py_ssize_t = body_start
    while not line.follows_space(index):
        code_point: cython.uint = get_ascii(line, index, width_offset)
        if code_point == ord("(") or code_point == ord("["):
            bracket_depth += 1
        elif code_point == ord(")") or code_point == ord("]"):
            bracket_depth -= 1
        is_punctuation: cython.bint = ASCII_SETS[code_point] & TRAILING_PUNCTUATION != 0
        if bracket_depth < 0 or not ASCII_SETS[code_point] & URL_CHARS:
            break
        if index == body_start and is_punctuation and not bracket_depth:
            break
        index += 1
        if not is_punctuation:
            end = index
    return end


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def find_host_end(line: Graphemes, host_start: cython.Py_ssize_t, width_offset: cython.uint) -> cython.Py_ssize_t:
    """Return the end of a host name that contains a dot, or `host_start` if there is none."""
    end: cython.Py_ssize_t = skip_chars(line, host_start, 1, HOST_CHARS, width_offset)
    while end > host_start and not ASCII_SETS[get_ascii(line, end - 1, width_offset)] & LETTERS:
        end -= 1
    index: cython.Py_ssize_t
    for index in range(host_start + 1, end - 2):
        if get_ascii(line, index, width_offset) == ord("."):
            return end
    return host_start


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def is_www(line: Graphemes, start: cython.Py_ssize_t, end: cython.Py_ssize_t, width_offset: cython.uint) -> cython.bint:
    """Return whether the graphemes in [start, end) are "www", in either letter case."""
    index: cython.Py_ssize_t
    for index in range(start, end):
        if get_ascii(line, index, width_offset) | 32 != ord("w"):
            return False
    return end - start == 3


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def is_double_slash(line: Graphemes, index: cython.Py_ssize_t, width_offset: cython.uint) -> cython.bint:
    """Return whether "//" starts at `index`, with no whitespace before either slash."""
    if get_ascii(line, index, width_offset) != ord("/") or get_ascii(line, index + 1, width_offset) != ord("/"):
        return False
    return not (line.follows_space(index) or line.follows_space(index + 1))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def is_negation_clitic(line: Graphemes, index: cython.Py_ssize_t) -> cython.bint:
    """Return whether "n't", which English treebanks treat as a separate token, starts at `index`."""
    return line.get_code_point(index) | 32 == ord("n") and line.get_code_point(index + 1) in (0x27, 0x2019)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def constrain_digit(line: Graphemes, index: cython.Py_ssize_t) -> cython.void:
    """Constrain the gaps around the digit at `index`."""
    gap: cython.Py_ssize_t
    for gap in range(index, index + 2):
        if not line.gaps[gap] and is_inside_number(line, gap):
            line.gaps[gap] = JOINED | NUMBER
    if (
        line.get_code_point(index + 1) == ord("，")
        and line.get_code_point(index) < FULL_WIDTH_OFFSET
        and not line.gaps[index + 1]
    ):
        # A full-width comma after an ASCII digit is sentence punctuation.
        line.gaps[index + 1] = BOUNDARY | NUMBER
        if not line.gaps[index + 2]:
            line.gaps[index + 2] = BOUNDARY | NUMBER
    elif line.gaps[index + 1] == JOINED | NUMBER:
        # The model reads "3.5" as three digits. A model that was trained to split at the decimal point would
        # otherwise misjudge the words on both sides.
        digit_bits: cython.uint = line.properties[index] & MODEL_INPUT_MASK
        line.properties[index + 1] = (line.properties[index + 1] & ~MODEL_INPUT_MASK) | digit_bits


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def constrain_address(line: Graphemes, index: cython.Py_ssize_t, previous_end: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """Make one word of the URL or e-mail address, if any, around the ":", "." or "@" at `index`.

    Returns the end of the match, or `previous_end` if there is none. A match does not start before `previous_end`.
    """
    width_offset: cython.uint = FULL_WIDTH_OFFSET if line.get_code_point(index) > FULL_WIDTH_OFFSET else 0
    separator: cython.uint = get_ascii(line, index, width_offset)
    is_email: cython.bint = separator == ord("@")
    prefix_chars: cython.uchar = LOCAL_PART_CHARS if is_email else LETTERS
    start: cython.Py_ssize_t = max(previous_end, skip_chars(line, index, -1, prefix_chars, width_offset))
    if start == index:
        return previous_end
    body_start: cython.Py_ssize_t = index + 1
    end: cython.Py_ssize_t = body_start
    if is_email:
        while start < index - 1 and get_ascii(line, start, width_offset) == ord("."):
            start += 1
        end = find_host_end(line, body_start, width_offset)
    elif separator == ord(":"):
        if is_double_slash(line, body_start, width_offset):
            body_start += 2
            end = find_url_end(line, body_start, width_offset)
    elif is_www(line, start, index, width_offset):
        end = find_url_end(line, body_start, width_offset)
    if end <= body_start:
        return previous_end
    reason: cython.uchar = EMAIL if is_email else URL
    gap: cython.Py_ssize_t
    for gap in range(start, end + 1):
        if line.gaps[gap] in (0, JOINED | NUMBER, JOINED | LATIN_WORD):
            line.gaps[gap] = reason | (JOINED if start < gap < end else BOUNDARY)
    return end


def apply_built_in_patterns(line: Graphemes) -> cython.bint:
    """Forbid boundaries inside every match. A URL or an address is a whole word; a number may be part of one.

    Returns whether the line has a Latin letter or a symbol between digits. Otherwise `terms` has no match in it.
    """
    may_have_terms: cython.bint = line.combined_properties & IS_LATIN != 0
    address_end: cython.Py_ssize_t = 0
    all_properties: cython.p_uint = line.properties
    pattern_properties: cython.uint = IS_LATIN | STARTS_PATTERN
    index: cython.Py_ssize_t
    for index in range(line.count):
        properties: cython.uint = all_properties[index]
        if not properties & pattern_properties:
            continue
        if (
            properties & line.properties[index - 1] & IS_LATIN
            and not line.gaps[index]
            and not is_negation_clitic(line, index)
        ):
            line.gaps[index] = JOINED | LATIN_WORD
        if not properties & STARTS_PATTERN or index < address_end:
            continue
        if properties & IS_DIGIT:
            constrain_digit(line, index)
            if all_properties[index + 2] & IS_DIGIT and not line.gaps[index + 1]:
                may_have_terms |= not FIRST_KANA <= line.get_code_point(index + 1) <= LAST_HAN
        else:
            address_end = constrain_address(line, index, address_end)
    return may_have_terms
