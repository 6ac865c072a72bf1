"""Mapping text to word ids. Words are identified by a 64-bit hash, so no string is allocated for a known word."""

from collections.abc import Iterable

import cython
from cython.cimports.cpython.unicode import Py_UNICODE_ISSPACE, PyUnicode_DATA, PyUnicode_KIND
from cython.cimports.kugiri.lm.vocabulary import Slot
from cython.cimports.kugiri.util.buffers import read_code_point, resize_block
from cython.cimports.kugiri.util.hashing import HASH_MULTIPLIER
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memset

from kugiri.errors import AnnotationError
from kugiri.lm import constants

BEGIN = cython.declare(cython.uint, constants.BEGIN)
END = cython.declare(cython.uint, constants.END)
MIN_SLOT_COUNT = cython.declare(cython.Py_ssize_t, 1024)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def update_hash(word_hash: cython.ulonglong, code_point: cython.uint) -> cython.ulonglong:
    word_hash = (word_hash + code_point + 1) * HASH_MULTIPLIER
    return word_hash ^ (word_hash >> 32)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def is_space(code_point: cython.uint) -> cython.bint:
    # U+3000 is the highest whitespace character.
    return code_point == 32 or (code_point <= 0x3000 and Py_UNICODE_ISSPACE(code_point))


@cython.cfunc
def hash_word(word: str) -> cython.ulonglong:
    word_hash: cython.ulonglong = 0
    i: cython.Py_ssize_t
    for i in range(len(word)):
        word_hash = update_hash(word_hash, read_code_point(PyUnicode_KIND(word), PyUnicode_DATA(word), i))
    return word_hash


class IdBuffer:
    """A growable array of word ids."""

    def __dealloc__(self) -> None:
        free(self.values)

    def reserve(self, extra_count: cython.Py_ssize_t) -> cython.int:
        """Ensure capacity for `extra_count` more ids."""
        if self.count + extra_count > self.capacity:
            capacity: cython.Py_ssize_t = 2 * (self.count + extra_count)
            self.values = cython.cast(cython.p_uint, resize_block(self.values, 4 * capacity))
            self.capacity = capacity
        return 0


class Vocabulary:
    """A hash table from words to ids, with linear probing.

    Args:
        words: The words in id order, starting with `SPECIAL_TOKENS`.
        is_character_level: Whether each character of a text is a word. Otherwise whitespace separates words.
    """

    def __init__(self, words: Iterable[str] = constants.SPECIAL_TOKENS, is_character_level: bool = False) -> None:
        self.words = list[str]()
        self.is_character_level = is_character_level
        for word in words:
            self.add_word(word, hash_word(word))
        if tuple(self.words[:3]) != constants.SPECIAL_TOKENS:
            raise ValueError(f"words begins with {self.words[:3]!r:.60}; expected {constants.SPECIAL_TOKENS}")

    def __dealloc__(self) -> None:
        free(self.slots)

    def __len__(self) -> int:
        return len(self.words)

    def get_id(self, word: str) -> int:
        """Return the id of `word`, or that of <unk> if it is out of vocabulary."""
        return self.find_slot(hash_word(word)).word_id

    def find_slot(self, word_hash: cython.ulonglong) -> cython.pointer[Slot]:
        """Return the slot of `word_hash`, or the empty slot where it belongs. An empty slot has the id of <unk>."""
        index: cython.Py_ssize_t = word_hash & self.slot_mask
        while self.slots[index].word_hash != word_hash and self.slots[index].word_hash:
            index = (index + 1) & self.slot_mask
        return self.slots + index

    def grow_table(self) -> cython.int:
        """Double the number of slots and rehash."""
        old_slots: cython.pointer[Slot] = self.slots
        old_slot_count: cython.Py_ssize_t = self.slot_mask + 1 if old_slots else 0
        slot_count: cython.Py_ssize_t = max(2 * old_slot_count, MIN_SLOT_COUNT)
        i: cython.Py_ssize_t
        self.slots = cython.cast(cython.pointer[Slot], resize_block(cython.NULL, slot_count * cython.sizeof(Slot)))
        memset(self.slots, 0, slot_count * cython.sizeof(Slot))
        self.slot_mask = slot_count - 1
        for i in range(old_slot_count):
            if old_slots[i].word_hash:
                self.find_slot(old_slots[i].word_hash)[0] = old_slots[i]
        free(old_slots)
        return 0

    def add_word(self, word: str, word_hash: cython.ulonglong) -> cython.uint:
        """Append `word` and return its id. The load factor stays below one third."""
        word_id: cython.Py_ssize_t = len(self.words)
        if 3 * word_id >= self.slot_mask:
            self.grow_table()
        self.words.append(word)
        self.find_slot(word_hash)[0] = Slot(word_hash, word_id)
        return word_id

    def encode_sentence(
        self, text: str, start: cython.Py_ssize_t, end: cython.Py_ssize_t, buffer: IdBuffer, add_unknown: cython.bint
    ) -> cython.int:
        """Append the ids of `text[start:end]` to `buffer`, between <s> and </s>, which the text may already include.

        With `add_unknown`, unknown words are added to the vocabulary. Returns 1 if <s> or </s> is inside the sentence.
        """
        kind: cython.int = PyUnicode_KIND(text)
        data: cython.p_void = PyUnicode_DATA(text)
        buffer.reserve(end - start + 2)
        ids: cython.p_uint = buffer.values + buffer.count
        ids[0] = BEGIN
        count: cython.Py_ssize_t = 1
        boundary_token_count: cython.Py_ssize_t = 0
        i: cython.Py_ssize_t = start
        while i < end:
            code_point: cython.uint = read_code_point(kind, data, i)
            word_start: cython.Py_ssize_t = i
            i += 1
            if is_space(code_point):
                continue
            word_hash: cython.ulonglong = update_hash(0, code_point)
            while i < end and not self.is_character_level:
                code_point = read_code_point(kind, data, i)
                if is_space(code_point):
                    break
                word_hash = update_hash(word_hash, code_point)
                i += 1
            slot: cython.pointer[Slot] = self.find_slot(word_hash)
            word_id: cython.uint = slot.word_id
            if add_unknown and not slot.word_hash:
                word_id = self.add_word(text[word_start:i], word_hash)
            if not self.is_character_level:
                i += 1  # Skip the space that ended the word.
            if word_id != BEGIN or count > 1:
                ids[count] = word_id
                count += 1
                boundary_token_count += word_id in (BEGIN, END)
        if ids[count - 1] == END:
            count -= 1
            boundary_token_count -= 1
        ids[count] = END
        buffer.count += count + 1
        return boundary_token_count > 0

    def encode_lines(self, text: str, add_unknown: bool) -> bytes:
        """Return the ids (uint32) of the non-blank lines of `text`, each of which ends in a line feed."""
        buffer: IdBuffer = IdBuffer.__new__(IdBuffer)
        start: cython.Py_ssize_t = 0
        end: cython.Py_ssize_t = text.find("\n")
        while end >= 0:
            previous_count: cython.Py_ssize_t = buffer.count
            if self.encode_sentence(text, start, end, buffer, add_unknown):
                raise make_boundary_token_error(text.count("\n", 0, start))
            if buffer.count == previous_count + 2:
                buffer.count = previous_count
            start = end + 1
            end = text.find("\n", start)
        return cython.cast(cython.p_char, buffer.values)[: 4 * buffer.count] if buffer.count else b""


def make_boundary_token_error(sentence_index: int) -> AnnotationError:
    return AnnotationError("<s> or </s> is inside a sentence; they may only begin and end one", sentence_index)
