"""The token feature matrix: one row of hashed atomic features per token, shared by all linear components."""

from __future__ import annotations

from typing import Any

import cython
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_KIND
from cython.cimports.kugiri.ml.linear.feature_templates import FeatureTemplates, combine_hashes
from cython.cimports.kugiri.pipeline.features.token_features import (
    LEXEME_FEATURE_COUNT,
    WINDOW_CONTEXT_SIZE,
    WINDOW_FEATURE_COUNT,
    TokenFeatures,
)
from cython.cimports.kugiri.util.buffers import get_buffer_pointer, prefetch, read_code_point, resize_block
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy, memset

from kugiri.pipeline.features import feature_names
from kugiri.text import constants

IGNORED_FLAG = cython.declare(cython.uint, feature_names.IGNORED_FLAG)
FULL_STOP_FLAG = cython.declare(cython.uint, feature_names.FULL_STOP_FLAG)
MAX_PROBE_DISTANCE = cython.declare(cython.Py_ssize_t, feature_names.MAX_PROBE_DISTANCE)
HAN_CLASS = cython.declare(cython.uint, constants.CharClass.HAN)
OTHER_CLASS = cython.declare(cython.uint, constants.CharClass.OTHER)


class TokenFeatureMatrix:
    """`rows` has `token_count` rows. A window never includes a token of another segment."""

    def __dealloc__(self) -> None:
        free(self.rows)

    def __len__(self) -> int:
        return self.token_count

    def check_range(self, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> cython.int:
        if not 0 <= start <= end <= self.token_count:
            raise ValueError(f"the token range [{start}, {end}) is outside a matrix of {self.token_count} tokens")
        return 0

    def write_window(self, token: cython.Py_ssize_t, context: cython.p_uint) -> cython.void:
        """Write the rows from `token - 2` to `token + 2`, and then a zero."""
        window: cython.pointer[TokenFeatures] = cython.cast(cython.pointer[TokenFeatures], context)
        index: cython.Py_ssize_t
        for index in range(token - 2, token + 3):
            if 0 <= index < self.token_count and self.rows[index].segment == self.rows[token].segment:
                window[index - token + 2] = self.rows[index]
            else:
                memset(window + index - token + 2, 0, cython.sizeof(TokenFeatures))
        context[WINDOW_FEATURE_COUNT] = 0

    def compute_hashes(
        self, token: cython.Py_ssize_t, templates: FeatureTemplates, hashes: cython.p_uint
    ) -> cython.void:
        """Write one feature hash for each of `templates`, which are over the token's window."""
        context = cython.declare(cython.uint[WINDOW_CONTEXT_SIZE])  # type: ignore[misc]
        self.write_window(token, context)
        templates.compute_hashes(context, hashes)

    def hash_features(self, templates: FeatureTemplates) -> bytearray:
        """Return every token's feature hashes, as uint32 [token_count, template_count]."""
        check_window_templates(templates)
        buffer = bytearray(4 * self.token_count * templates.template_count)
        hashes = cython.cast(cython.p_uint, get_buffer_pointer(buffer, len(buffer)))
        token: cython.Py_ssize_t
        for token in range(self.token_count):
            self.compute_hashes(token, templates, hashes + token * templates.template_count)
        return buffer

    def to_bytes(self) -> bytes:
        """Return a copy of the rows, as uint32 [token_count, len(TOKEN_FEATURE_NAMES)]."""
        return cython.cast(cython.p_char, self.rows)[: self.token_count * cython.sizeof(TokenFeatures)]

    def copy_rows(self, start: cython.Py_ssize_t, end: cython.Py_ssize_t) -> TokenFeatureMatrix:
        """Return a new matrix of the tokens [start, end)."""
        self.check_range(start, end)
        matrix: TokenFeatureMatrix = allocate_matrix(end - start)
        memcpy(matrix.rows, self.rows + start, (end - start) * cython.sizeof(TokenFeatures))
        return matrix


def check_window_templates(templates: FeatureTemplates) -> None:
    """Raise ValueError unless `templates` are over `WINDOW_FEATURE_NAMES`."""
    if templates.feature_count != WINDOW_FEATURE_COUNT:
        raise ValueError(f"templates are over {templates.feature_count} features; expected {WINDOW_FEATURE_COUNT}")


@cython.cfunc
def allocate_matrix(token_count: cython.Py_ssize_t) -> TokenFeatureMatrix:
    """Return a matrix whose rows are uninitialized."""
    matrix: TokenFeatureMatrix = TokenFeatureMatrix.__new__(TokenFeatureMatrix)
    size: cython.Py_ssize_t = token_count * cython.sizeof(TokenFeatures)
    matrix.rows = cython.cast(cython.pointer[TokenFeatures], resize_block(cython.NULL, size))
    matrix.token_count = token_count
    return matrix


@cython.cfunc
@cython.inline
def count_tokens(token_offsets: bytes) -> cython.Py_ssize_t:
    return len(token_offsets) // (2 * cython.sizeof(cython.Py_ssize_t))


class TokenFeatureExtractor:
    """Builds feature matrices from the three arrays of a `LexemeTable`."""

    def __init__(self, characters: memoryview, slots: memoryview, feature_rows: memoryview) -> None:
        self.buffers = characters, slots, feature_rows
        slot_count: cython.Py_ssize_t = slots.nbytes // 8
        row_count: cython.Py_ssize_t = feature_rows.nbytes // (4 * LEXEME_FEATURE_COUNT)
        if slot_count <= MAX_PROBE_DISTANCE:
            raise ValueError(f"traits.slots has {slot_count} slots; expected more than {MAX_PROBE_DISTANCE}")
        self.bucket_count = slot_count - MAX_PROBE_DISTANCE
        self.characters = cython.cast(cython.p_uint, get_buffer_pointer(characters, 4 * 0x10000))
        self.slots = cython.cast(cython.p_uint, get_buffer_pointer(slots, 8 * slot_count))
        self.feature_rows = cython.cast(
            cython.p_uint, get_buffer_pointer(feature_rows, 4 * LEXEME_FEATURE_COUNT * row_count)
        )
        slot: cython.Py_ssize_t
        for slot in range(slot_count):
            if self.slots[2 * slot + 1] >= row_count:
                raise ValueError(f"traits.slots names row {self.slots[2 * slot + 1]} of {row_count} in traits.kinds")

    def write_surface_features(
        self,
        kind: cython.int,
        text: cython.p_const_void,
        start: cython.Py_ssize_t,
        end: cython.Py_ssize_t,
        row: cython.pointer[TokenFeatures],
    ) -> cython.bint:
        """Fill the fields that depend only on the characters [start, end). Return whether they are a full stop."""
        word: cython.uint = 0
        shape: cython.uint = 0
        length: cython.uint = 0
        first: cython.uint = 0
        second: cython.uint = 0
        voicing: cython.uint = 0
        entry: cython.uint = 0
        offset: cython.Py_ssize_t
        row.last_character = row.suffix2 = row.suffix3 = 0
        # The hash runs backward, so that its intermediate values are the hashes of the suffixes.
        for offset in range(end - 1, start - 1, -1):
            code_point: cython.uint = read_code_point(kind, text, offset)
            if code_point < 0x10000:
                entry = self.characters[code_point]
            elif code_point >= 0xE0100:  # variation selectors
                entry = IGNORED_FLAG
            else:
                entry = (code_point & 0xFFFF) | (HAN_CLASS if code_point >= 0x20000 else OTHER_CLASS) << 16
            if entry & IGNORED_FLAG:
                voicing += entry & 3
                continue
            second = first
            first = (entry & 0xFFFF) + voicing
            voicing = 0
            word = combine_hashes(word, first)
            length += 1
            if length <= 3:
                row.suffix3 = word
                row.suffix2 = word if length <= 2 else row.suffix2
                row.last_character = word if length == 1 else row.last_character
            character_class: cython.uint = entry >> 16 & 15
            if (shape & 15) != character_class:
                shape = shape << 4 | character_class
        row.word = word
        row.first_character = combine_hashes(0, first)
        row.prefix2 = combine_hashes(first, second)
        row.shape = shape & 0xFFF
        row.length = min(length, 8)
        return length == 1 and (entry & FULL_STOP_FLAG) != 0

    def write_lexeme_features(self, rows: cython.pointer[TokenFeatures], token_count: cython.Py_ssize_t) -> cython.void:
        """Look up each row's word in the lexeme table, and clear its `pos` and `tag`."""
        token: cython.Py_ssize_t
        for token in range(token_count):
            word: cython.uint = rows[token].word
            slot: cython.p_const_uint = self.slots + 2 * (word * self.bucket_count >> 32)
            # The slots are sorted by hash, so the probe stops at the first hash that is not smaller.
            offset: cython.Py_ssize_t = 0
            while offset < 2 * (MAX_PROBE_DISTANCE - 1) and slot[offset] < word:
                offset += 2
            row_index: cython.Py_ssize_t = slot[offset + 1] if slot[offset] == word else 0
            rows[token].tag = row_index  # kept here until the prefetched row is copied below
            prefetch(self.feature_rows + LEXEME_FEATURE_COUNT * row_index)
        for token in range(token_count):
            source: cython.p_const_uint = self.feature_rows + LEXEME_FEATURE_COUNT * rows[token].tag
            memcpy(cython.address(rows[token].lexicon_tag), source, 4 * LEXEME_FEATURE_COUNT)
            rows[token].pos = rows[token].tag = 0

    def write_rows(
        self, text: str, token_offsets: bytes, segment: cython.uint, rows: cython.pointer[TokenFeatures]
    ) -> cython.int:
        """Fill one row for each token of `text`, numbering the segments from `segment`."""
        token_count: cython.Py_ssize_t = count_tokens(token_offsets)
        offsets = cython.cast(cython.p_Py_ssize_t, cython.cast(cython.p_char, token_offsets))
        data: cython.p_void = PyUnicode_DATA(text)
        kind: cython.int = PyUnicode_KIND(text)
        previous_end: cython.Py_ssize_t = 0
        token: cython.Py_ssize_t
        offset: cython.Py_ssize_t
        for token in range(token_count):
            start: cython.Py_ssize_t = offsets[2 * token]
            end: cython.Py_ssize_t = offsets[2 * token + 1]
            if not previous_end <= start < end <= len(text):
                raise ValueError(f"token {token} has the offsets [{start}, {end}) in a text of length {len(text)}")
            for offset in range(previous_end, start):
                if read_code_point(kind, data, offset) in (10, 13):  # line feed, carriage return
                    segment += 1
            previous_end = end
            rows[token].segment = segment
            if self.write_surface_features(kind, data, start, end, rows + token):
                segment += 1
            prefetch(self.slots + 2 * (rows[token].word * self.bucket_count >> 32))
        self.write_lexeme_features(rows, token_count)
        return 0

    def extract_features(self, text: str, token_offsets: bytes) -> TokenFeatureMatrix:
        """Return the untagged matrix of one text. `token_offsets` is laid out as `Doc.token_offset_bytes`."""
        matrix: TokenFeatureMatrix = allocate_matrix(count_tokens(token_offsets))
        self.write_rows(text, token_offsets, 1, matrix.rows)
        return matrix

    def extract_batch_features(self, docs: list[Any]) -> TokenFeatureMatrix:
        """Return one untagged matrix with the tokens of all `docs`. No segment spans two documents."""
        all_offsets: list[bytes] = [doc.token_offset_bytes for doc in docs]
        token_count: cython.Py_ssize_t = 0
        for token_offsets in all_offsets:
            token_count += count_tokens(token_offsets)
        matrix: TokenFeatureMatrix = allocate_matrix(token_count)
        start: cython.Py_ssize_t = 0
        index: cython.Py_ssize_t
        for index in range(len(all_offsets)):
            segment: cython.uint = matrix.rows[start - 1].segment + 1 if start > 0 else 1
            self.write_rows(docs[index].text, all_offsets[index], segment, matrix.rows + start)
            start += count_tokens(all_offsets[index])
        return matrix
