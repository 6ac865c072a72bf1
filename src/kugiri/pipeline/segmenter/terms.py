"""The built-in patterns that depend on the language. They run after `patterns`, and constrain the gaps still open.

A term is a date, a time, or a name such as COVID-19, C++ or Node.js. English has no terms, since its treebank splits
at hyphens. Its only pattern splits off a sentence's final period. Character width is ignored. Gap `i` precedes
grapheme `i`.
"""

from collections.abc import Iterable

import cython
from cython.cimports.kugiri.pipeline.segmenter.patterns import is_inside_number
from cython.cimports.kugiri.text.graphemes import Graphemes

from kugiri.text import constants
from kugiri.text.abbreviations import ABBREVIATIONS, add_upper_case

IS_DIGIT = cython.declare(cython.uint, constants.IS_DIGIT)
IS_LATIN = cython.declare(cython.uint, constants.IS_LATIN)
TERM_BOUNDARY = cython.declare(cython.uchar, constants.BOUNDARY | constants.GapReason.TERM)
TERM_JOINED = cython.declare(cython.uchar, constants.JOINED | constants.GapReason.TERM)
PERIOD_BOUNDARY = cython.declare(cython.uchar, constants.BOUNDARY | constants.GapReason.FINAL_PERIOD)

# A number before one of these is a quantity, so 2L is not a term as 3D is.
UNITS = add_upper_case("a b c f h l m t v w x am pm cc cm mm km kg mg ml dl kw gb kb mb tb mL kW Hz kcal") | {"g"}
# A number before one of these counts something, so DVD2枚 is not a term as MP3 is.
COUNTERS = "%％万萬億亿千円元年月日時时分秒歳岁歲人名件個个台枚本冊册点點回次倍位社家张張部条條份杯つ"

# A hash set of keys from `compute_word_key` and code points, with linear probing. An empty slot is 0.
KEY_SLOT_COUNT = cython.declare(cython.int, 1021)
KEY_SLOTS = cython.declare(cython.ulonglong[1021])  # type: ignore[misc, valid-type]
# The low two bits of a key name the list that has it.
UNIT_LIST = cython.declare(cython.int, 1)
COUNTER_LIST = cython.declare(cython.int, 2)
ABBREVIATION_LIST = cython.declare(cython.int, 3)
# A key has six bits for each letter.
MAX_KEY_LENGTH = cython.declare(cython.int, 10)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def find_slot(key: cython.ulonglong, list_id: cython.int) -> cython.Py_ssize_t:
    """Return the slot that holds `key` for the list `list_id`, or the empty slot where it belongs."""
    entry: cython.ulonglong = key << 2 | list_id
    slot: cython.Py_ssize_t = entry % KEY_SLOT_COUNT
    while KEY_SLOTS[slot] and KEY_SLOTS[slot] != entry:
        slot = (slot + 1) % KEY_SLOT_COUNT
    return slot


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def contains_key(key: cython.ulonglong, list_id: cython.int) -> cython.bint:
    entry: cython.ulonglong = KEY_SLOTS[find_slot(key, list_id)]
    return entry != 0


def insert_keys(keys: Iterable[int], list_id: int) -> None:
    for key in keys:
        KEY_SLOTS[find_slot(key, list_id)] = key << 2 | list_id


def compute_word_key(word: str) -> int:
    key = 0
    for code_point in word.encode():
        key = key << 6 | code_point & 63
    return key


insert_keys(map(compute_word_key, UNITS), UNIT_LIST)
insert_keys(map(ord, COUNTERS), COUNTER_LIST)
insert_keys(map(compute_word_key, filter(str.isalpha, ABBREVIATIONS)), ABBREVIATION_LIST)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def get_character(line: Graphemes, index: cython.Py_ssize_t) -> cython.uint:
    """Return the code point of grapheme `index`, with full-width forms and hyphens converted to ASCII."""
    code_point: cython.uint = line.get_code_point(index)
    if 0xFF01 <= code_point <= 0xFF5E:
        return code_point - 0xFEE0
    # Shift_JIS decodes its full-width hyphen as U+2212.
    return ord("-") if code_point in (0x2010, 0x2011, 0x2212) else code_point


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def get_attached_character(line: Graphemes, index: cython.Py_ssize_t) -> cython.uint:
    """As `get_character`, but 0 after whitespace and at the end of the line."""
    return 0 if line.follows_space(index) else get_character(line, index)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_attached(line: Graphemes, index: cython.Py_ssize_t, properties: cython.uint) -> cython.bint:
    """Return whether grapheme `index` has one of `properties`, and no whitespace precedes it."""
    result: cython.bint = line.properties[index] & properties != 0 and line.ends[index - 1] == line.starts[index]
    return result


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def find_run_end(line: Graphemes, start: cython.Py_ssize_t, properties: cython.uint) -> cython.Py_ssize_t:
    """Return the end of the run of graphemes with one of `properties` that continues the grapheme at `start`."""
    end: cython.Py_ssize_t = start + 1
    while is_attached(line, end, properties):
        end += 1
    return end


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def find_segment_end(line: Graphemes, start: cython.Py_ssize_t, properties: cython.uint) -> cython.Py_ssize_t:
    """As `find_run_end`, but the run also includes the separators inside a number."""
    end: cython.Py_ssize_t = find_run_end(line, start, properties)
    while line.properties[end + 1] & IS_DIGIT and is_inside_number(line, end):
        end = find_run_end(line, end, properties)
    return end


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def is_upper_case(line: Graphemes, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.bint:
    """Return whether all graphemes in [start, end) are the letters A to Z."""
    while start < end and ord("A") <= get_character(line, start) <= ord("Z"):
        start += 1
    return start == end


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def is_lower_case(line: Graphemes, index: cython.Py_ssize_t) -> cython.bint:
    return ord("a") <= get_character(line, index) <= ord("z")


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def is_listed(line: Graphemes, start: cython.Py_ssize_t, end: cython.Py_ssize_t, list_id: cython.int) -> cython.bint:
    """Return whether the letters in [start, end) are a word of the list `list_id`."""
    if end - start > MAX_KEY_LENGTH:
        return False
    key: cython.ulonglong = 0
    index: cython.Py_ssize_t
    for index in range(start, end):
        key = key << 6 | get_character(line, index) & 63
    return contains_key(key, list_id)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def parse_field(line: Graphemes, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.int:
    """Return the value of the digits in [start, end), or -1 if there are none or more than four."""
    if not 0 < end - start <= 4:
        return -1
    value: cython.int = 0
    index: cython.Py_ssize_t
    for index in range(start, end):
        value = 10 * value + get_character(line, index) - ord("0")
    return value


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def find_field_end(line: Graphemes, index: cython.Py_ssize_t, separator: cython.uint) -> cython.Py_ssize_t:
    """Return the end of the digits after a `separator` at `index`, or `index` if either is missing."""
    if get_attached_character(line, index) != separator or not is_attached(line, index + 1, IS_DIGIT):
        return index
    return find_run_end(line, index + 1, IS_DIGIT)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def find_time_end(line: Graphemes, start: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """Return the end of a time such as 9:05 or 12:21:05.5 at the digit `start`, or `start` if there is none."""
    hour_end: cython.Py_ssize_t = find_run_end(line, start, IS_DIGIT)
    end: cython.Py_ssize_t = find_field_end(line, hour_end, ord(":"))
    # Japanese schedules count the hours after midnight from 24 to 29.
    if hour_end - start > 2 or end - hour_end != 3 or parse_field(line, start, hour_end) >= 30:
        return start
    if parse_field(line, end - 2, end) >= 60 or is_inside_number(line, end):
        return start
    if find_field_end(line, end, ord(":")) == end + 3:
        return find_segment_end(line, end + 1, IS_DIGIT)
    return end


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def find_date_end(line: Graphemes, start: cython.Py_ssize_t, separator: cython.uint) -> cython.Py_ssize_t:
    """Return the end of a date whose first or last field is a four-digit year, or `start` if there is none."""
    first_end: cython.Py_ssize_t = find_run_end(line, start, IS_DIGIT)
    second_end: cython.Py_ssize_t = find_field_end(line, first_end, separator)
    end: cython.Py_ssize_t = find_field_end(line, second_end, separator)
    first: cython.int = parse_field(line, start, first_end)
    second: cython.int = parse_field(line, first_end + 1, second_end)
    third: cython.int = parse_field(line, second_end + 1, end)
    is_year_first: cython.bint = first >= 1000 and 1 <= second <= 12 and 1 <= third <= 31
    is_year_last: cython.bint = third >= 1000 and 1 <= min(first, second) <= 12 and max(first, second) <= 31
    return end if (is_year_first or is_year_last) and not is_inside_number(line, end) else start


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def is_connector(
    line: Graphemes, name_start: cython.Py_ssize_t, left_start: cython.Py_ssize_t, index: cython.Py_ssize_t
) -> cython.bint:
    """Return whether grapheme `index` connects the segment from `left_start` to the next segment of one name."""
    if not is_attached(line, index + 1, IS_LATIN | IS_DIGIT):
        return False
    connector: cython.uint = get_attached_character(line, index)
    if connector not in (ord("-"), ord("."), ord("&")):
        return connector == ord("_")
    right_end: cython.Py_ssize_t = find_run_end(line, index + 1, IS_LATIN | IS_DIGIT)
    left_length: cython.Py_ssize_t = index - left_start
    right_length: cython.Py_ssize_t = right_end - index - 1
    if connector == ord("&"):  # R&D and AT&T, but not CD&DVD
        return min(left_length, right_length) == 1 and is_upper_case(line, index - 1, index)
    if connector == ord("."):  # Node.js and ASP.NET, but not end.Next or No.1
        is_upper_suffix: cython.bint = 2 <= right_length <= 4 and is_upper_case(line, index + 1, right_end)
        return is_lower_case(line, index + 1) or (is_upper_suffix and not is_lower_case(line, index - 1))
    if left_start > name_start:
        return True
    precedes_digit: cython.bint = line.properties[index + 1] & IS_DIGIT != 0
    if precedes_digit and find_time_end(line, index + 1) > index + 1:
        return False
    if line.properties[index - 1] & IS_DIGIT:  # not the ranges P10-15 and Q1-Q3
        if precedes_digit:
            return find_run_end(line, index + 1, IS_DIGIT) < right_end
        is_same_letter: cython.bint = get_character(line, left_start) == get_character(line, index + 1)
        return not (is_same_letter and line.properties[right_end - 1] & IS_DIGIT)
    if left_length > 1:
        return True
    # F-16 and e-mail, but not n-1 or A-Z
    return not is_lower_case(line, left_start) if precedes_digit else right_length > 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def is_word_with_quantity(
    line: Graphemes, start: cython.Py_ssize_t, digit_start: cython.Py_ssize_t, end: cython.Py_ssize_t
) -> cython.bint:
    """Return whether the segment [start, end) is letters and then a quantity, as in DVD2枚, SSD512GB or x2."""
    number_end: cython.Py_ssize_t = find_segment_end(line, digit_start, IS_DIGIT)
    if number_end < end:
        return digit_start - start > 1 and is_listed(line, number_end, end, UNIT_LIST)
    if end - start == 2 and get_character(line, start) == ord("x"):
        return True
    return contains_key(get_attached_character(line, end), COUNTER_LIST)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def constrain_term(line: Graphemes, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.void:
    gap: cython.Py_ssize_t
    for gap in range(start, end + 1):
        if not line.gaps[gap]:
            line.gaps[gap] = TERM_JOINED if start < gap < end else TERM_BOUNDARY


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def constrain_name(line: Graphemes, start: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """Make one word of the name, if any, at the letter `start`. Return the index from which the search continues."""
    letters_end: cython.Py_ssize_t = find_run_end(line, start, IS_LATIN)
    first_end: cython.Py_ssize_t = find_segment_end(line, letters_end - 1, IS_LATIN | IS_DIGIT)
    if first_end > letters_end and find_time_end(line, letters_end) > letters_end:  # PM3:30
        return letters_end
    segment_start: cython.Py_ssize_t = start
    end: cython.Py_ssize_t = first_end
    while is_connector(line, start, segment_start, end):
        segment_start = end + 1
        end = find_segment_end(line, segment_start, IS_LATIN | IS_DIGIT)
    suffix: cython.uint = get_attached_character(line, end)
    if suffix == ord("+") and line.properties[end - 1] & IS_LATIN and get_attached_character(line, end + 1) == suffix:
        if not is_attached(line, end + 2, IS_LATIN) and get_attached_character(line, end + 2) != suffix:
            end += 2
    elif suffix == ord("#") and end == start + 1 and get_character(line, start) | 32 in (ord("c"), ord("f")):
        end += 1
    if end > first_end or (end > letters_end and not is_word_with_quantity(line, start, letters_end, end)):
        constrain_term(line, start, end)
    return end


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def constrain_numeric_term(line: Graphemes, start: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """As `constrain_name`, for a date, a time or a name such as 5G at the digit `start`."""
    digits_end: cython.Py_ssize_t = find_run_end(line, start, IS_DIGIT)
    end: cython.Py_ssize_t = start
    if line.properties[digits_end + 1] & IS_DIGIT:
        separator: cython.uint = get_character(line, digits_end)
        if separator == ord(":"):
            end = find_time_end(line, start)
        elif separator in (ord("-"), ord("/")):
            end = find_date_end(line, start, separator)
    if end == start:
        end = find_segment_end(line, digits_end - 1, IS_LATIN | IS_DIGIT)
        if digits_end > start + 1 or end == digits_end:
            return end
        if not is_upper_case(line, digits_end, end) or is_listed(line, digits_end, end, UNIT_LIST):
            return end
    constrain_term(line, start, end)
    return end


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def is_operator(line: Graphemes, start: cython.Py_ssize_t, index: cython.Py_ssize_t) -> cython.bint:
    """Return whether grapheme `index` separates the segment from `start` and the next: 3-5, a+b or end.Next."""
    operator: cython.uint = get_attached_character(line, index)
    if operator == ord("."):
        is_capitalized: cython.bint = is_upper_case(line, index + 1, index + 2) and is_lower_case(line, index + 2)
        is_word: cython.bint = is_lower_case(line, index - 1) and not is_listed(line, start, index, ABBREVIATION_LIST)
        return is_capitalized and is_word
    if operator != ord("-") or not line.properties[start] & line.properties[index + 1] & IS_DIGIT:
        return operator in (ord("+"), ord("="), ord("*"))
    # A telephone or serial number, which has a long field or a third one, is left to the model.
    end: cython.Py_ssize_t = find_run_end(line, index + 1, IS_DIGIT)
    has_third_field: cython.bint = operator in (get_character(line, start - 1), get_character(line, end))
    return end - index <= 6 and not has_third_field


def apply_term_patterns(line: Graphemes) -> cython.void:
    """Make one word of every term, and of every operator between letters or digits."""
    properties: cython.p_uint = line.properties
    alphanumeric: cython.uint = IS_LATIN | IS_DIGIT
    count: cython.Py_ssize_t = line.count
    index: cython.Py_ssize_t = 0
    while index < count:
        if not properties[index] & alphanumeric:
            index += 1
            continue
        start: cython.Py_ssize_t = index
        index = constrain_numeric_term(line, start) if properties[start] & IS_DIGIT else constrain_name(line, start)
        if properties[index + 1] & alphanumeric and is_operator(line, start, index):
            constrain_term(line, index, index + 1)


def apply_english_patterns(line: Graphemes) -> cython.void:
    """Split off the period that ends a word, unless the word is an initial or an abbreviation."""
    end: cython.Py_ssize_t = 0
    while end < line.count:
        start: cython.Py_ssize_t = end
        if not line.properties[start] & IS_LATIN:
            end += 1
            continue
        end = find_run_end(line, start, IS_LATIN)
        if line.gaps[end] or get_character(line, end) != ord(".") or is_attached(line, end + 1, IS_LATIN | IS_DIGIT):
            continue
        is_initial: cython.bint = end - start == 1 and get_character(line, start - 1) not in (ord("'"), 0x2019)
        if not is_initial and not is_listed(line, start, end, ABBREVIATION_LIST):
            line.gaps[end] = PERIOD_BOUNDARY
