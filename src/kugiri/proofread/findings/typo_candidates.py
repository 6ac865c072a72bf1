"""The kernel that generates typo corrections.

Where a character language model assigns a low probability, it tries small edits and keeps those that raise the
probability. The model is adapted to the document: a bigram or trigram that occurs elsewhere in it gets a minimum
probability. All scores are log10 probabilities.
"""

from collections.abc import Iterable

import cython
from cython.cimports.kugiri.lm.storage.probing_table import SCORE_BLOCK_SIZE, ProbingNgramTable
from cython.cimports.kugiri.util.buffers import get_buffer_pointer

from kugiri.lm import constants

# The constants below are indices into this tuple, and feature values of the stored models.
EDIT_KINDS = ("remove", "insert", "replace", "swap", "homophone", "repeat")
REMOVE = cython.declare(cython.int, 0)
INSERT = cython.declare(cython.int, 1)
REPLACE = cython.declare(cython.int, 2)
SWAP = cython.declare(cython.int, 3)
HOMOPHONE = cython.declare(cython.int, 4)
REPEAT = cython.declare(cython.int, 5)

BEGIN_ID = cython.declare(cython.uint, constants.BEGIN)
END_ID = cython.declare(cython.uint, constants.END)
SEPARATOR_ID = cython.declare(cython.uint, constants.NO_TOKEN)
# Characters on each side of an edit that are rescored with it.
CONTEXT_LENGTH = cython.declare(cython.int, 3)
# Characters that an edit removes or inserts.
MAX_EDIT_LENGTH = cython.declare(cython.int, 4)
# The size of `TypoCandidateGenerator.pending_edits`.
MAX_PENDING_EDITS = cython.declare(cython.int, 256)
# The minimum score of a character that ends a trigram, or a bigram, that occurs elsewhere in the document.
MIN_REPEATED_TRIGRAM_SCORE = cython.declare(cython.float, -1.0)
MIN_REPEATED_BIGRAM_SCORE = cython.declare(cython.float, -2.5)
# The filler table has 2 ** FILLER_HASH_BITS rows of FILLERS_PER_CONTEXT characters.
FILLER_HASH_BITS = 18
FILLERS_PER_CONTEXT = 4
FILLER_HASH_SHIFT = cython.declare(cython.int, 32 - FILLER_HASH_BITS)
FILLER_ROW_LENGTH = cython.declare(cython.int, FILLERS_PER_CONTEXT)

# An edit that is queued for scoring. Its window (left context, replacement, right context) begins at `block_offset`.
PendingEdit = cython.struct(
    kind=cython.int,
    start=cython.int,
    end=cython.int,
    block_offset=cython.int,
    left_length=cython.int,
    replacement_length=cython.int,
    right_length=cython.int,
)


@cython.ccall
@cython.exceptval(check=False)
def hash_pair(first: cython.uint, second: cython.uint) -> cython.uint:
    return ((first + 1) * cython.cast(cython.uint, 0x9E3779B1) ^ second) * cython.cast(cython.uint, 0x85EBCA6B)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def is_kana(code_point: cython.uint) -> cython.bint:
    return 0x3041 <= code_point <= 0x30FC and code_point != 0x30FB


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def is_han(code_point: cython.uint) -> cython.bint:
    return 0x3400 <= code_point <= 0x9FFF


@cython.final
@cython.cclass
class TypoCandidateGenerator:
    """Generates edits for the sentences of one document.

    Args:
        table: The n-gram table of the character model.
        token_ids: uint32 [65536], the model's id of each code point.
        fillers: uint16 [rows, FILLERS_PER_CONTEXT]. The row for the `hash_pair` of two code points has the
            characters that most often occur between them.
        homophones: Each word's homophones, separated by spaces.
        texts: The normalized sentences of the document.
    """

    buffers: object  # Keeps the memory behind the pointers alive.
    table: ProbingNgramTable
    homophones: dict[str, str]
    token_ids: cython.p_uint
    fillers: cython.p_ushort
    ngram_counts: cython.p_uchar  # The document's bigrams and trigrams by hash, saturating at 2.
    hash_shift: cython.int
    # The current sentence, with a zero at each end. Each array has `length` elements.
    length: cython.int
    code_points: cython.p_uint
    base_scores: cython.p_float
    adapted_scores: cython.p_float
    ngram_lengths: cython.p_uchar
    # The queue of edits, whose windows are scored in one block.
    pending_edits = cython.declare(PendingEdit[256])
    pending_count: cython.int
    block_ids = cython.declare(cython.uint[SCORE_BLOCK_SIZE])  # type: ignore[misc]
    block_code_points = cython.declare(cython.uint[SCORE_BLOCK_SIZE])  # type: ignore[misc]
    block_length: cython.int
    min_gains = cython.declare(cython.float[6])  # type: ignore[misc, valid-type]
    candidates: list[tuple[float, int, int, int, str, float, float, int, int]]

    def __init__(
        self,
        table: ProbingNgramTable,
        token_ids: memoryview,
        fillers: memoryview,
        homophones: dict[str, str],
        texts: Iterable[str],
    ) -> None:
        text: str = "\0\0" + "\0".join(texts) + "\0"
        hash_bits = min(len(text).bit_length() + 6, 28)
        ngram_counts = bytearray(1 << hash_bits)
        self.buffers = (token_ids, fillers, ngram_counts)
        self.table = table
        self.homophones = homophones
        self.hash_shift = 32 - hash_bits
        self.token_ids = cython.cast(cython.p_uint, get_buffer_pointer(token_ids, 4 << 16))
        filler_bytes = 2 * FILLERS_PER_CONTEXT << FILLER_HASH_BITS
        self.fillers = cython.cast(cython.p_ushort, get_buffer_pointer(fillers, filler_bytes))
        self.ngram_counts = cython.cast(cython.p_uchar, get_buffer_pointer(ngram_counts, 1 << hash_bits))
        i: cython.Py_ssize_t
        for i in range(2, len(text)):
            bigram_hash: cython.uint = hash_pair(ord(text[i - 1]), ord(text[i]))
            self.count_ngram(bigram_hash)
            self.count_ngram(hash_pair(bigram_hash, ord(text[i - 2])))

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def count_ngram(self, ngram_hash: cython.uint) -> cython.void:
        slot: cython.uint = ngram_hash >> self.hash_shift
        self.ngram_counts[slot] = min(self.ngram_counts[slot] + 1, 2)

    @cython.cfunc
    @cython.exceptval(check=False)
    def adapt_score(
        self, score: cython.float, position: cython.p_uint, history_length: cython.int, unedited_length: cython.int
    ) -> cython.float:
        """Raise the `score` of the character at `position` if its n-gram occurs elsewhere in the document.

        `history_length` characters precede it. An n-gram of up to `unedited_length` characters is part of the
        original text, so its own occurrence is discounted.
        """
        bigram_hash: cython.uint = hash_pair(position[-1], position[0])
        if score < MIN_REPEATED_TRIGRAM_SCORE and history_length > 1:
            trigram_slot: cython.uint = hash_pair(bigram_hash, position[-2]) >> self.hash_shift
            if self.ngram_counts[trigram_slot] > (1 if unedited_length >= 3 else 0):
                return MIN_REPEATED_TRIGRAM_SCORE
        if score < MIN_REPEATED_BIGRAM_SCORE:
            bigram_slot: cython.uint = bigram_hash >> self.hash_shift
            if self.ngram_counts[bigram_slot] > (1 if unedited_length >= 2 else 0):
                return MIN_REPEATED_BIGRAM_SCORE
        return score

    @cython.cfunc
    @cython.exceptval(check=False)
    def get_token_id(self, code_point: cython.uint) -> cython.uint:
        return self.token_ids[code_point] if code_point < 0x10000 else 0

    @cython.cfunc
    def queue_edit(
        self,
        kind: cython.int,
        start: cython.int,
        end: cython.int,
        replacement: cython.p_uint,
        replacement_length: cython.int,
    ) -> cython.int:
        """Queue the edit that substitutes `replacement` for the characters from `start` to `end`."""
        max_window_length: cython.int = 2 * CONTEXT_LENGTH + MAX_EDIT_LENGTH + 1
        if self.block_length + max_window_length > SCORE_BLOCK_SIZE or self.pending_count == MAX_PENDING_EDITS:
            self.score_pending_edits()
        left_length: cython.int = min(start, CONTEXT_LENGTH)
        right_length: cython.int = min(self.length - end, CONTEXT_LENGTH)
        self.block_ids[self.block_length] = SEPARATOR_ID
        self.block_length += 1
        self.pending_edits[self.pending_count] = PendingEdit(
            kind, start, end, self.block_length, left_length, replacement_length, right_length
        )
        self.pending_count += 1
        i: cython.int
        code_point: cython.uint
        for i in range(-left_length, replacement_length + right_length):
            if i < 0:
                code_point = self.code_points[start + i]
            elif i < replacement_length:
                code_point = replacement[i]
            else:
                code_point = self.code_points[end + i - replacement_length]
            self.block_code_points[self.block_length] = code_point
            if code_point:
                self.block_ids[self.block_length] = self.get_token_id(code_point)
            else:
                self.block_ids[self.block_length] = BEGIN_ID if i < 0 else END_ID
            self.block_length += 1
        return 0

    @cython.cfunc
    def score_pending_edits(self) -> cython.int:
        """Empty the queue, and add the edits that reach their minimum gain to `candidates`."""
        scores = cython.declare(cython.float[SCORE_BLOCK_SIZE])  # type: ignore[misc]
        ngram_lengths = cython.declare(cython.uchar[SCORE_BLOCK_SIZE])  # type: ignore[misc]
        edit_index: cython.int
        i: cython.int
        self.table.score_block(self.block_ids, self.block_length, scores, ngram_lengths)
        for edit_index in range(self.pending_count):
            edit: cython.pointer[PendingEdit] = self.pending_edits + edit_index
            offset: cython.int = edit.block_offset + edit.left_length
            base_gain: cython.float = 0
            edited_score: cython.float = 0
            original_score: cython.float = 0
            for i in range(edit.replacement_length + edit.right_length):
                base_gain += scores[offset + i]
                edited_score += self.adapt_score(
                    scores[offset + i],
                    self.block_code_points + offset + i,
                    edit.left_length + i,
                    i - edit.replacement_length + 1,
                )
            for i in range(edit.start, edit.end + edit.right_length):
                original_score += self.adapted_scores[i]
                base_gain -= self.base_scores[i]
            gain: cython.float = edited_score - original_score
            if (gain + base_gain) / 2 >= self.min_gains[edit.kind]:
                lengths_before: cython.int = 0
                lengths_after: cython.int = 0
                for i in range(edit.right_length):
                    lengths_before = 8 * lengths_before + self.ngram_lengths[edit.end + i]
                    lengths_after = 8 * lengths_after + ngram_lengths[offset + edit.replacement_length + i]
                replacement = "".join([chr(self.block_code_points[offset + i]) for i in range(edit.replacement_length)])
                start: cython.int = edit.start - 1
                end: cython.int = edit.end - 1
                self.candidates.append(
                    (gain, edit.kind, start, end, replacement, base_gain, edited_score, lengths_before, lengths_after)
                )
        self.pending_count = 0
        self.block_length = 0
        return 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def compute_cost(self, start: cython.int, end: cython.int) -> cython.float:
        """Return the negated score of the characters from `start` to `end`, and of the two that follow."""
        cost: cython.float = 0
        i: cython.int
        for i in range(start, min(end + 2, self.length)):
            cost -= (self.adapted_scores[i] + self.base_scores[i]) / 2
        return cost

    @cython.cfunc
    def queue_fillers(self, kind: cython.int, start: cython.int, end: cython.int) -> cython.int:
        """Queue an edit for each character that is common between the neighbors of the span."""
        row: cython.uint = hash_pair(self.code_points[start - 1], self.code_points[end]) >> FILLER_HASH_SHIFT
        i: cython.int
        for i in range(FILLER_ROW_LENGTH):
            filler: cython.uint = self.fillers[FILLER_ROW_LENGTH * row + i]
            if filler and (kind == INSERT or (is_kana(filler) and filler != self.code_points[start])):
                self.queue_edit(kind, start, end, cython.address(filler), 1)
        return 0

    @cython.cfunc
    def queue_homophones(self, start: cython.int, end: cython.int, homophones: str) -> cython.int:
        replacement = cython.declare(cython.uint[8])  # type: ignore[misc, valid-type]
        replacement_length: cython.int = 0
        char: cython.Py_UCS4
        for char in homophones + " ":
            if char == " ":
                self.queue_edit(HOMOPHONE, start, end, replacement, replacement_length)
                replacement_length = 0
            elif replacement_length < MAX_EDIT_LENGTH:
                replacement[replacement_length] = ord(char)
                replacement_length += 1
        return 0

    @cython.cfunc
    def queue_character_edits(self, index: cython.int, min_cost: cython.float) -> cython.int:
        """Queue the insertions before the character at `index`, and its removal, replacements and swap."""
        swapped = cython.declare(cython.uint[2])  # type: ignore[misc, valid-type]
        current: cython.uint = self.code_points[index]
        following: cython.uint = self.code_points[index + 1]
        if index > 1 and self.compute_cost(index, index) >= min_cost - 1:
            self.queue_fillers(INSERT, index, index)
        if current == self.code_points[index - 1] and 0x3001 <= current < 0xA000:
            self.queue_edit(REPEAT, index, index + 1, cython.NULL, 0)
        elif self.compute_cost(index, index + 1) >= min_cost and (is_kana(current) or is_han(current)):
            self.queue_edit(REMOVE, index, index + 1, cython.NULL, 0)
            if is_kana(current):
                self.queue_fillers(REPLACE, index, index + 1)
            if following > 0x3040 and following != current and is_kana(following) == is_kana(current):
                swapped[0] = following
                swapped[1] = current
                self.queue_edit(SWAP, index, index + 2, swapped, 2)
        return 0

    @cython.cfunc
    def queue_word_edits(self, text: str, start: cython.int, min_cost: cython.float) -> cython.int:
        """Queue the removal of repeated strings, and the homophones of words, that begin at `start`."""
        first: cython.uint = self.code_points[start]
        end: cython.int
        for end in range(start + 1, min(start + MAX_EDIT_LENGTH, self.length - 1) + 1):
            word_length: cython.int = end - start
            previous: cython.int = start - word_length
            may_repeat: cython.bint = 1 < word_length < start and first > 0x3040 and first == self.code_points[previous]
            # Offsets in `text` are one less than those in `code_points`.
            if may_repeat and text[start - 1 : end - 1] == text[previous - 1 : start - 1]:
                self.queue_edit(REPEAT, start, end, cython.NULL, 0)
            if is_han(first) and self.compute_cost(start, end) >= min_cost + end - start - 1:
                homophones: str | None = self.homophones.get(text[start - 1 : end - 1])
                if homophones is not None:
                    self.queue_homophones(start, end, homophones)
        return 0

    def generate_candidates(
        self, text: str, min_cost: cython.float, min_gains: tuple[float, ...]
    ) -> list[tuple[float, int, int, int, str, float, float, int, int]]:
        """Return the fields of an `EditCandidate` for each promising edit of the normalized sentence `text`.

        Only spans that cost at least `min_cost` are edited. `min_gains` has a threshold for each of `EDIT_KINDS`.
        """
        length: cython.int = len(text) + 2
        # Four arrays of 4-byte values, and one of bytes.
        workspace = bytearray(17 * length)
        self.code_points = cython.cast(cython.p_uint, get_buffer_pointer(workspace, 17 * length))
        ids: cython.p_uint = self.code_points + length
        self.base_scores = cython.cast(cython.p_float, ids + length)
        self.adapted_scores = self.base_scores + length
        self.ngram_lengths = cython.cast(cython.p_uchar, self.adapted_scores + length)
        self.length = length
        self.min_gains = min_gains
        self.candidates = []
        self.pending_count = 0
        self.block_length = 0
        i: cython.int
        for i in range(1, length - 1):
            self.code_points[i] = ord(text[i - 1])
            ids[i] = self.get_token_id(self.code_points[i])
        ids[0] = BEGIN_ID
        ids[length - 1] = END_ID
        self.table.score_all(ids, length, self.base_scores, self.ngram_lengths)
        for i in range(1, length):
            self.adapted_scores[i] = self.adapt_score(self.base_scores[i], self.code_points + i, i, 3)
        for i in range(1, length - 1):
            self.queue_character_edits(i, min_cost)
            self.queue_word_edits(text, i, min_cost)
        self.score_pending_edits()
        return self.candidates
