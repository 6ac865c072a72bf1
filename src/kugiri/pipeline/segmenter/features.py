"""Feature extraction and scoring for one line.

N-grams and lexicon words share one double-array trie: a node's child for a symbol is the cell `base + symbol`,
provided that this cell stores the symbol. The trie is walked one level at a time for the whole line, without branching
on the outcome, so that the cache misses of all positions overlap. Each pass prefetches what a later pass reads.

A cell's link holds its base (24 bits), its n-gram id (24 bits), and a 16-bit filter with a bit for each child's symbol
modulo 16. The filter ends most walks without reading another cell.
"""

import cython
from cython.cimports.kugiri.pipeline.segmenter.features import Cell, TemplateStruct
from cython.cimports.kugiri.util.buffers import get_buffer_pointer, prefetch, resize_block
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memset

from kugiri.pipeline.segmenter.templates import (
    CLASS_TRIGRAM_ID_COUNT,
    COVERAGE_ID_COUNT,
    WORD_CLASS_TYPES,
    FeatureType,
    WeightLayout,
)
from kugiri.text import constants

# The size of `FeatureScorer.templates` in features.pxd.
MAX_TEMPLATES = 64

PADDING = cython.declare(cython.int, constants.PADDING)
MAX_WORD_LENGTH = cython.declare(cython.int, constants.MAX_LEXICON_WORD_LENGTH)
FEATURE_TYPE_COUNT = cython.declare(cython.int, len(FeatureType))
CLASS_TRIGRAM = cython.declare(cython.int, FeatureType.CLASS_TRIGRAM)
COVERAGE = cython.declare(cython.int, FeatureType.COVERAGE)
BIGRAM = cython.declare(cython.int, FeatureType.BIGRAM)
SKIP_BIGRAM = cython.declare(cython.int, FeatureType.SKIP_BIGRAM)
TRIGRAM = cython.declare(cython.int, FeatureType.TRIGRAM)
SHORT_WORD = cython.declare(cython.int, FeatureType.SHORT_WORD)
WORD_START = cython.declare(cython.int, FeatureType.WORD_START)
WORD_END = cython.declare(cython.int, FeatureType.WORD_END)


class LineFeatures:
    """The buffers for one line of `count` graphemes.

    Attributes:
        ids: [feature types, stride]. The feature ids, starting with `PADDING` positions before the line.
        walk_starts: The start position of each unfinished trie walk.
        walk_bases: The base of the node that each unfinished walk has reached.
        scores: [count, 8]. The score of each state.
    """

    def __dealloc__(self) -> None:
        free(self.ids)
        free(self.walk_starts)
        free(self.walk_bases)
        free(self.scores)

    def reserve(self, count: cython.Py_ssize_t) -> cython.int:
        # A walk may continue for a word's length past the padding.
        self.stride = count + 2 * PADDING + MAX_WORD_LENGTH
        if count > self.capacity or not self.scores:
            self.ids = cython.cast(cython.p_uint, resize_block(self.ids, 4 * FEATURE_TYPE_COUNT * self.stride))
            self.walk_starts = cython.cast(cython.p_uint, resize_block(self.walk_starts, 4 * self.stride))
            self.walk_bases = cython.cast(cython.p_uint, resize_block(self.walk_bases, 4 * self.stride))
            self.scores = cython.cast(cython.p_short, resize_block(self.scores, 16 * count))
            self.capacity = count
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def find_child(cells: cython.pointer[cython.const[Cell]], base: cython.uint, symbol: cython.uint) -> cython.uint:
    """Return the index of the child's cell, or of the empty cell 0 if there is no such child. Branchless."""
    return (base + symbol) & -cython.cast(cython.uint, cells[base + symbol].symbol == symbol)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def get_base(link: cython.ulonglong) -> cython.uint:
    return link & 0xFFFFFF


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def get_ngram_id(link: cython.ulonglong, max_id: cython.uint) -> cython.uint:
    """The feature type of an id depends on the walk, so the id is clamped here and not validated on loading."""
    ngram_id: cython.uint = link >> 24 & 0xFFFFFF
    return min(max_id, ngram_id)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def may_have_child(link: cython.ulonglong, symbol: cython.uint) -> cython.uint:
    """Return 1 if `symbol` passes the node's filter, and otherwise 0."""
    return link >> (48 + (symbol & 15)) & 1


class FeatureScorer:
    """A model's trie and weights, validated so that no text can cause an out-of-bounds read.

    `roots` [2, symbols] holds the base for each first symbol: first of n-grams and words, then of skip bigrams.
    `weights` is int16 [layout.row_count, 8], or None if only features are extracted.
    """

    def __init__(self, layout: WeightLayout, roots: memoryview, cells: memoryview, weights: memoryview | None) -> None:
        self.buffers = roots, cells, weights
        id_counts = layout.id_counts
        self.symbol_count = id_counts[FeatureType.UNIGRAM]
        if (
            min(id_counts) < 1
            or id_counts[CLASS_TRIGRAM] != CLASS_TRIGRAM_ID_COUNT
            or id_counts[COVERAGE] != COVERAGE_ID_COUNT
        ):
            raise ValueError(f"the feature id counts {id_counts} are invalid")
        if not 0 < len(layout.templates) <= MAX_TEMPLATES:
            raise ValueError(f"there are {len(layout.templates)} templates; expected 1 to {MAX_TEMPLATES}")
        self.template_count = len(layout.templates)
        # In reverse, so that each type's first template is assigned last.
        for index in reversed(range(self.template_count)):
            feature_type, shift, stride, first_row = layout.templates[index]
            if abs(shift) > PADDING:
                raise ValueError(f"a template has shift {shift}; expected at most {PADDING} in either direction")
            self.templates[index] = TemplateStruct(feature_type, shift, stride, first_row)
            self.first_templates[feature_type] = self.templates[index]
        for index, id_count in enumerate(id_counts):
            self.max_ids[index] = id_count - 1
        if weights is not None:
            self.weights = cython.cast(cython.p_short, get_buffer_pointer(weights, 16 * layout.row_count))

        cell_count: cython.Py_ssize_t = cells.nbytes // cython.sizeof(Cell)
        self.roots = cython.cast(cython.p_uint, get_buffer_pointer(roots, 8 * id_counts[FeatureType.UNIGRAM]))
        self.cells = cython.cast(cython.pointer[Cell], get_buffer_pointer(cells, cell_count * cython.sizeof(Cell)))
        word_class_count: cython.int = min([id_counts[word_type] for word_type in WORD_CLASS_TYPES])
        max_base: cython.Py_ssize_t = 0
        max_word_class: cython.int = 0
        i: cython.Py_ssize_t
        for i in range(2 * self.symbol_count):
            max_base = max(max_base, self.roots[i])
        for i in range(cell_count):
            max_base = max(max_base, get_base(self.cells[i].link))
            max_word_class = max(max_word_class, self.cells[i].word_class)
        if max_base + self.symbol_count > cell_count:
            raise ValueError(f"the trie has base {max_base}, which leads outside its {cell_count} cells")
        if max_word_class >= word_class_count:
            raise ValueError(f"the trie has word class {max_word_class}; expected less than {word_class_count}")

    def extract_features(
        self, properties: cython.p_const_uint, count: cython.Py_ssize_t, line: LineFeatures
    ) -> cython.int:
        """Fill `line.ids` for `count` graphemes, whose `properties` have `PADDING` entries on each side."""
        line.reserve(count)
        length: cython.Py_ssize_t = count + 2 * PADDING
        symbols: cython.p_uint = line.ids
        class_trigrams: cython.p_uint = line.ids + CLASS_TRIGRAM * line.stride
        i: cython.Py_ssize_t
        memset(line.ids, 0, 4 * FEATURE_TYPE_COUNT * line.stride)
        properties -= PADDING
        for i in range(length):
            symbols[i] = properties[i] & 0xFFFF
        for i in range(length - 1):
            prefetch(self.cells + self.roots[symbols[i]] + symbols[i + 1])
        if self.max_ids[SKIP_BIGRAM]:
            for i in range(length - 2):
                prefetch(self.cells + self.roots[self.symbol_count + symbols[i]] + symbols[i + 2])
        # A character class is bits 16 to 20 of a grapheme's properties.
        for i in range(length - 2):
            class_trigrams[i] = (
                (properties[i] >> 6 & 0x7C00) | (properties[i + 1] >> 11 & 0x3E0) | (properties[i + 2] >> 16 & 0x1F)
            )
        self.match_longer_keys(self.match_bigrams(length, line), line)
        return 0

    def match_bigrams(self, length: cython.Py_ssize_t, line: LineFeatures) -> cython.Py_ssize_t:
        """Look up the trie's second level at every position. Returns the number of unfinished walks."""
        cells: cython.pointer[cython.const[Cell]] = self.cells
        roots: cython.p_const_uint = self.roots
        symbols: cython.p_uint = line.ids
        coverage: cython.p_uint = line.ids + COVERAGE * line.stride
        ngram_ids: cython.p_uint = line.ids + BIGRAM * line.stride
        short_words: cython.p_uint = line.ids + SHORT_WORD * line.stride
        walk_starts: cython.p_uint = line.walk_starts
        walk_bases: cython.p_uint = line.walk_bases
        max_id: cython.uint = self.max_ids[BIGRAM]
        weights: cython.p_const_short = self.weights + 8 * self.first_templates[BIGRAM].first_row
        weights_per_id: cython.Py_ssize_t = 8 * self.first_templates[BIGRAM].stride
        walk_count: cython.Py_ssize_t = 0
        i: cython.Py_ssize_t
        for i in range(length - 1):
            node: cython.pointer[cython.const[Cell]] = cells + find_child(cells, roots[symbols[i]], symbols[i + 1])
            link: cython.ulonglong = node.link
            short_words[i] = node.word_class
            ngram_id: cython.uint = get_ngram_id(link, max_id)
            ngram_ids[i] = ngram_id
            prefetch(weights + weights_per_id * ngram_id)
            # A branchless append: the entry is overwritten unless the walk continues.
            walk_starts[walk_count] = i
            walk_bases[walk_count] = get_base(link)
            walk_count += may_have_child(link, symbols[i + 2])
        for i in range(walk_count):
            prefetch(cells + walk_bases[i] + symbols[walk_starts[i] + 2])

        max_id = self.max_ids[SKIP_BIGRAM]
        if max_id:
            ngram_ids = line.ids + SKIP_BIGRAM * line.stride
            weights = self.weights + 8 * self.first_templates[SKIP_BIGRAM].first_row
            roots += self.symbol_count
            for i in range(length - 2):
                ngram_ids[i] = get_ngram_id(cells[find_child(cells, roots[symbols[i]], symbols[i + 2])].link, max_id)
                prefetch(weights + 8 * ngram_ids[i])
        coverage[0] = short_words[0] != 0
        for i in range(1, length):
            coverage[i] = (short_words[i - 1] != 0) << 4 | (short_words[i] != 0)
        return walk_count

    def match_longer_keys(self, walk_count: cython.Py_ssize_t, line: LineFeatures) -> cython.void:
        """Advance the unfinished walks, one level at a time, to find trigrams and words of length 3 or more."""
        cells: cython.pointer[cython.const[Cell]] = self.cells
        symbols: cython.p_uint = line.ids
        coverage: cython.p_uint = line.ids + COVERAGE * line.stride
        trigram_ids: cython.p_uint = line.ids + TRIGRAM * line.stride
        word_starts: cython.p_uint = line.ids + WORD_START * line.stride
        word_ends: cython.p_uint = line.ids + WORD_END * line.stride
        walk_starts: cython.p_uint = line.walk_starts
        walk_bases: cython.p_uint = line.walk_bases
        walk: cython.Py_ssize_t
        offset: cython.Py_ssize_t
        depth: cython.Py_ssize_t
        for depth in range(2, MAX_WORD_LENGTH):  # The length of the key, minus 1.
            if not walk_count:
                break
            max_id: cython.uint = self.max_ids[TRIGRAM] if depth == 2 else 0
            length_bit: cython.uint = 1 << min(depth - 1, 3)
            next_walk_count: cython.Py_ssize_t = 0
            for walk in range(walk_count):
                start: cython.Py_ssize_t = walk_starts[walk]
                node: cython.pointer[cython.const[Cell]] = cells + find_child(
                    cells, walk_bases[walk], symbols[start + depth]
                )
                link: cython.ulonglong = node.link
                word_class: cython.uint = node.word_class
                if max_id:
                    trigram_ids[start] = get_ngram_id(link, max_id)
                # All ones if the key is a word, which then replaces any shorter match; otherwise 0.
                word_mask: cython.uint = -cython.cast(cython.uint, word_class != 0)
                word_starts[start] = word_class | (word_starts[start] & ~word_mask)
                word_ends[start + depth] = word_class | (word_ends[start + depth] & ~word_mask)
                coverage_bit: cython.uint = word_mask & length_bit
                coverage[start] |= coverage_bit
                coverage[start + depth] |= coverage_bit << 4
                for offset in range(1, depth):
                    coverage[start + offset] |= coverage_bit << 8
                walk_starts[next_walk_count] = start
                walk_bases[next_walk_count] = get_base(link)
                next_walk_count += may_have_child(link, symbols[start + depth + 1])
            walk_count = next_walk_count

    def compute_scores(self, count: cython.Py_ssize_t, line: LineFeatures) -> cython.void:
        """Fill `line.scores`. A row of eight 16-bit weights is one SIMD vector, and each pass adds four templates.

        The entries of `templates` after the last are all zeros, so they add the empty row 0.
        """
        scores: cython.p_short = line.scores
        ids = cython.declare(cython.p_uint[4])
        weights = cython.declare(cython.p_const_char[4])
        byte_strides = cython.declare(cython.uint[4])  # type: ignore[misc, valid-type]
        totals = cython.declare(cython.short[8])  # type: ignore[misc, valid-type]
        i: cython.Py_ssize_t
        first_template: cython.int
        slot: cython.int
        lane: cython.int
        memset(scores, 0, 16 * count)
        for first_template in range(0, self.template_count, 4):
            for slot in range(4):
                template: cython.pointer[TemplateStruct] = self.templates + first_template + slot
                ids[slot] = line.ids + template.feature_type * line.stride + PADDING + template.shift
                weights[slot] = cython.cast(cython.p_const_char, self.weights + 8 * template.first_row)
                byte_strides[slot] = 16 * template.stride
            for i in range(count):
                row0 = cython.cast(cython.p_const_short, weights[0] + byte_strides[0] * ids[0][i])
                row1 = cython.cast(cython.p_const_short, weights[1] + byte_strides[1] * ids[1][i])
                row2 = cython.cast(cython.p_const_short, weights[2] + byte_strides[2] * ids[2][i])
                row3 = cython.cast(cython.p_const_short, weights[3] + byte_strides[3] * ids[3][i])
                for lane in range(8):
                    totals[lane] = scores[8 * i + lane] + row0[lane] + row1[lane] + row2[lane] + row3[lane]
                for lane in range(8):
                    scores[8 * i + lane] = totals[lane]

    def extract_feature_ids(self, padded_properties: memoryview) -> tuple[bytes, int]:
        """Return `LineFeatures.ids` and its stride. `padded_properties` (uint32) includes the padding on each side."""
        length: cython.Py_ssize_t = padded_properties.nbytes // 4
        properties = cython.cast(cython.p_uint, get_buffer_pointer(padded_properties, 4 * length))
        i: cython.Py_ssize_t
        for i in range(length):
            if cython.cast(cython.int, properties[i] & 0xFFFF) >= self.symbol_count:
                raise ValueError(f"symbol {properties[i] & 0xFFFF} is out of range for {self.symbol_count} symbols")
        if length < 2 * PADDING:
            raise ValueError(f"padded_properties has {length} entries; expected at least {2 * PADDING}")
        line: LineFeatures = LineFeatures.__new__(LineFeatures)
        self.extract_features(properties + PADDING, length - 2 * PADDING, line)
        return cython.cast(cython.p_char, line.ids)[: 4 * FEATURE_TYPE_COUNT * line.stride], line.stride
