"""The offsets of a text's words, and their conversion to strings or to delimited UTF-8."""

import cython
from cython.cimports.cpython.list import PyList_New, PyList_SET_ITEM
from cython.cimports.cpython.object import PyObject
from cython.cimports.cpython.ref import Py_INCREF, Py_XDECREF
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_KIND, PyUnicode_Substring
from cython.cimports.kugiri.util.buffers import read_code_point, resize_block
from cython.cimports.kugiri.util.hashing import HASH_MULTIPLIER
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy

# Creating strings costs as much as segmentation, so short words are kept in a direct-mapped cache, which the GIL
# protects. The key is the word itself: up to four 16-bit characters, padded with U+FFFF.
CacheEntry = cython.struct(key=cython.ulonglong, word=cython.pointer[PyObject])
STRING_CACHE = cython.declare(CacheEntry[1 << 13])
# The four entries from index `4 - length` are the padding mask of a word of that length.
KEY_PADDING = cython.declare(cython.ushort[8], [0, 0, 0, 0, 0xFFFF, 0xFFFF, 0xFFFF, 0xFFFF])  # type: ignore[misc, valid-type]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def write_utf8(output: cython.p_uchar, code_point: cython.uint) -> cython.p_uchar:
    """Encode `code_point` at `output`, and return the address after it. The most frequent case is tested first."""
    if 0x800 <= code_point < 0x10000:
        output[0] = 0xE0 | code_point >> 12
        output[1] = 0x80 | code_point >> 6 & 63
        output[2] = 0x80 | code_point & 63
        return output + 3
    if code_point < 0x80:
        output[0] = code_point
        return output + 1
    if code_point < 0x800:
        output[0] = 0xC0 | code_point >> 6
        output[1] = 0x80 | code_point & 63
        return output + 2
    output[0] = 0xF0 | code_point >> 18
    output[1] = 0x80 | code_point >> 12 & 63
    output[2] = 0x80 | code_point >> 6 & 63
    output[3] = 0x80 | code_point & 63
    return output + 4


class WordSpans:
    """A growable array `offsets` [count, 2] with the start and the end of each word."""

    def __dealloc__(self) -> None:
        free(self.offsets)

    def reserve(self, extra_count: cython.Py_ssize_t) -> cython.int:
        if self.count + extra_count > self.capacity:
            capacity: cython.Py_ssize_t = 2 * self.count + extra_count
            self.offsets = cython.cast(cython.p_Py_ssize_t, resize_block(self.offsets, 16 * capacity))
            self.capacity = capacity
        return 0

    def to_strings(self, text: str, start_word: cython.Py_ssize_t, end_word: cython.Py_ssize_t) -> list[str]:
        """Return the words with indices in [start_word, end_word), whose offsets refer to `text`."""
        words: list[str] = PyList_New(end_word - start_word)
        offsets: cython.p_Py_ssize_t = self.offsets + 2 * start_word
        chars = cython.cast(cython.p_ushort, PyUnicode_DATA(text))
        # A key is read as four characters at once, of which the last may be the string's terminating NUL.
        cacheable_limit: cython.Py_ssize_t = len(text) - 2 if PyUnicode_KIND(text) == 2 else 0
        key: cython.ulonglong = 0
        padding: cython.ulonglong = 0
        i: cython.Py_ssize_t
        for i in range(end_word - start_word):
            start: cython.Py_ssize_t = offsets[2 * i]
            end: cython.Py_ssize_t = offsets[2 * i + 1]
            if end - start <= 4 and start < cacheable_limit and chars[end - 1] != 0xFFFF:
                memcpy(cython.address(key), chars + start, 8)
                memcpy(cython.address(padding), KEY_PADDING + 4 - (end - start), 8)
                key |= padding
                entry: cython.pointer[CacheEntry] = STRING_CACHE + (key * HASH_MULTIPLIER >> (64 - 13))
                if entry.key != key or not entry.word:
                    word = PyUnicode_Substring(text, start, end)
                    Py_INCREF(word)
                    Py_XDECREF(entry.word)
                    entry.key = key
                    entry.word = cython.cast(cython.pointer[PyObject], word)
                word = cython.cast(str, entry.word)
            else:
                word = PyUnicode_Substring(text, start, end)
            Py_INCREF(word)
            PyList_SET_ITEM(words, i, word)
        return words

    def to_strings_with_spaces(self, text: str) -> list[str]:
        """Return the words and, between them, each whitespace character as a token. CR LF is one token."""
        words: list[str] = self.to_strings(text, 0, self.count)
        total_word_length: cython.Py_ssize_t = 0
        position: cython.Py_ssize_t = 0
        i: cython.Py_ssize_t
        for i in range(self.count):
            total_word_length += self.offsets[2 * i + 1] - self.offsets[2 * i]
        if total_word_length == len(text):
            return words
        tokens: list[str] = []
        for i in range(self.count + 1):
            start: cython.Py_ssize_t = self.offsets[2 * i] if i < self.count else len(text)
            while position < start:
                is_crlf: cython.bint = position + 1 < start and text[position] == "\r" and text[position + 1] == "\n"
                length: cython.Py_ssize_t = 2 if is_crlf else 1
                tokens.append(text[position : position + length])
                position += length
            if i < self.count:
                tokens.append(words[i])
                position = self.offsets[2 * i + 1]
        return tokens

    def to_delimited_utf8(self, text: str, delimiter: bytes) -> bytes:
        """Return the words in UTF-8, separated by `delimiter`. Of the text's whitespace, only line feeds are kept."""
        length: cython.Py_ssize_t = len(text)
        data: cython.p_void = PyUnicode_DATA(text)
        kind: cython.int = PyUnicode_KIND(text)
        delimiter_data: cython.p_char = delimiter
        delimiter_size: cython.Py_ssize_t = len(delimiter)
        buffer = cython.cast(cython.p_uchar, resize_block(cython.NULL, 4 * length + delimiter_size * self.count))
        output: cython.p_uchar = buffer
        end: cython.Py_ssize_t = 0
        word: cython.Py_ssize_t
        i: cython.Py_ssize_t
        with cython.nogil:
            for word in range(self.count + 1):
                start: cython.Py_ssize_t = self.offsets[2 * word] if word < self.count else length
                previous_output: cython.p_uchar = output
                for i in range(end, start):  # A branchless append of each line feed.
                    output[0] = ord("\n")
                    output += read_code_point(kind, data, i) == ord("\n")
                if word == self.count:
                    break
                if word and output == previous_output:
                    for i in range(delimiter_size):
                        output[i] = delimiter_data[i]
                    output += delimiter_size
                end = self.offsets[2 * word + 1]
                for i in range(start, end):
                    output = write_utf8(output, read_code_point(kind, data, i))
        try:
            return cython.cast(cython.p_char, buffer)[: output - buffer]
        finally:
            free(buffer)
