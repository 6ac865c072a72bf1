"""The segmentation kernel. For each line, rules constrain some gaps, and the model decodes the rest."""

import re
from collections.abc import Sequence
from typing import Any

import cython
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_FromKindAndData, PyUnicode_KIND
from cython.cimports.kugiri.pipeline.segmenter.features import FeatureScorer, LineFeatures
from cython.cimports.kugiri.pipeline.segmenter.patterns import apply_built_in_patterns
from cython.cimports.kugiri.pipeline.segmenter.segmenter import TextView
from cython.cimports.kugiri.pipeline.segmenter.spans import WordSpans
from cython.cimports.kugiri.pipeline.segmenter.terms import apply_english_patterns, apply_term_patterns
from cython.cimports.kugiri.pipeline.segmenter.user_dictionary import UserDictionary
from cython.cimports.kugiri.pipeline.segmenter.utf8 import Utf8Batch
from cython.cimports.kugiri.pipeline.segmenter.viterbi import decode_viterbi
from cython.cimports.kugiri.text.graphemes import CharacterEncoder, Graphemes
from cython.cimports.kugiri.util.buffers import resize_block
from cython.cimports.kugiri.util.validation import ensure_str
from cython.cimports.libc.stdlib import free

from kugiri.text import constants
from kugiri.text.tokens import compute_gaps

# No built-in pattern matches in a line that has none of these properties.
PATTERN_PROPERTIES = cython.declare(cython.uint, constants.STARTS_PATTERN | constants.IS_LATIN)
BOUNDARY = cython.declare(cython.uchar, constants.BOUNDARY)
JOINED = cython.declare(cython.uchar, constants.JOINED)
PATTERN_REASON = cython.declare(cython.uchar, constants.GapReason.PATTERN)
ANNOTATION_REASON = cython.declare(cython.uchar, constants.GapReason.MARK)
# For a text of at least this many code points, the GIL is released and the workspace is not cached.
LONG_TEXT_LENGTH = cython.declare(cython.Py_ssize_t, 4096)


@cython.final
@cython.cclass
class SegmenterWorkspace:
    """The buffers that one call writes to."""

    line: Graphemes
    features: LineFeatures
    spans: WordSpans

    def __init__(self) -> None:
        self.line = Graphemes.__new__(Graphemes)
        self.features = LineFeatures.__new__(LineFeatures)
        self.spans = WordSpans.__new__(WordSpans)


@cython.final
@cython.cclass
class Segmenter:
    """A model with its user dictionary and patterns. It is immutable, so any number of threads may share it.

    An `annotated_gaps` parameter is None, or has OPEN, BOUNDARY or JOINED for each of the `len(text) + 1` gaps.

    Attributes:
        boundary_model: None, or a `BoundaryModel` that decides the open gaps instead of the linear scorer. It is set
            before the segmenter is shared.
    """

    boundary_model = cython.declare(object, visibility="public")
    encoder: CharacterEncoder
    scorer: FeatureScorer
    transitions = cython.declare(cython.short[12])  # type: ignore[misc, valid-type]
    built_in_patterns: cython.bint
    is_english: cython.bint
    user_patterns: tuple[re.Pattern[str], ...]
    user_dictionary: UserDictionary
    cached_workspace: SegmenterWorkspace | None

    def __init__(
        self,
        encoder: CharacterEncoder,
        scorer: FeatureScorer,
        transitions: Sequence[int],
        built_in_patterns: bool,
        user_patterns: Sequence[re.Pattern[str]],
        user_dictionary: UserDictionary | None,
        language: str | None = None,
    ) -> None:
        if encoder.symbol_count != scorer.symbol_count:
            raise ValueError(f"encoder has {encoder.symbol_count} symbols, but scorer has {scorer.symbol_count}")
        if not scorer.weights:
            raise ValueError("scorer has no weights")
        self.encoder = encoder
        self.scorer = scorer
        self.transitions = transitions
        self.built_in_patterns = built_in_patterns
        self.is_english = language == "en"
        self.user_patterns = tuple(user_patterns)
        self.user_dictionary = user_dictionary

    @cython.ccall
    def cut(self, text: object, keep_spaces: cython.bint = False) -> list[str]:
        """Return the words of `text`, and with `keep_spaces` also its whitespace."""
        string: str = ensure_str(text)
        workspace: SegmenterWorkspace = self.decode_text(string, None)
        if keep_spaces:
            words = workspace.spans.to_strings_with_spaces(string)
        else:
            words = workspace.spans.to_strings(string, 0, workspace.spans.count)
        if len(string) < LONG_TEXT_LENGTH:
            self.cached_workspace = workspace
        return words

    def cut_batch(self, texts: Sequence[object]) -> list[list[str]]:
        """Return the words of each text. The GIL is released during decoding."""
        strings = [ensure_str(text) for text in texts]
        pattern_gaps = [self.match_user_patterns(string) for string in strings]
        count: cython.Py_ssize_t = len(strings)
        decided_gaps: list[Any] = [None] * count
        if self.boundary_model is not None:
            decided_gaps = self.boundary_model.decide_gaps(self, strings, decided_gaps)
        workspace: SegmenterWorkspace = SegmenterWorkspace()
        views = cython.cast(cython.pointer[TextView], resize_block(cython.NULL, count * cython.sizeof(TextView)))
        start_word: cython.Py_ssize_t = 0
        i: cython.Py_ssize_t
        try:
            for i in range(count):
                views[i] = create_text_view(strings[i], pattern_gaps[i], decided_gaps[i])
            with cython.nogil:
                for i in range(count):
                    self.decode_lines(views + i, workspace)
                    views[i].cumulative_word_count = workspace.spans.count
            results = []
            for i in range(count):
                results.append(workspace.spans.to_strings(strings[i], start_word, views[i].cumulative_word_count))
                start_word = views[i].cumulative_word_count
            return results
        finally:
            free(views)

    def cut_rows(self, batch: Utf8Batch) -> None:
        """Fill the output buffers of `batch`. The GIL is held only for user patterns and a boundary model."""
        workspace: SegmenterWorkspace = SegmenterWorkspace()
        view = TextView(batch.code_points, 4, 0, cython.NULL, cython.NULL, 0)
        needs_gil: cython.bint = len(self.user_patterns) > 0 or self.boundary_model is not None
        row: cython.Py_ssize_t
        pattern_gaps: bytes | None
        decided_gaps: bytes | None
        with cython.nogil:
            for row in range(batch.row_count):
                view.length = batch.decode_row(row)
                workspace.spans.count = 0
                if needs_gil:
                    with cython.gil:
                        text = PyUnicode_FromKindAndData(4, view.data, view.length)
                        pattern_gaps = self.match_user_patterns(text)
                        if pattern_gaps is not None:
                            view.pattern_gaps = pattern_gaps
                        if self.boundary_model is not None:
                            decided_gaps = self.boundary_model.decide_gaps(self, [text], [None])[0]
                            view.annotated_gaps = decided_gaps
                self.decode_lines(cython.address(view), workspace)
                batch.append_words(row, workspace.spans)

    def cut_lines(self, text: str, delimiter: bytes) -> bytes:
        """Return `text` in UTF-8, line for line, with `delimiter` between its words."""
        return self.decode_text(text, None).spans.to_delimited_utf8(text, delimiter)

    def segment(self, text: str, annotated_gaps: bytes | None) -> tuple[bytes, list[str]]:
        """Return the start and end offset of each word (native `ssize_t`), and the words."""
        workspace: SegmenterWorkspace = self.decode_text(text, annotated_gaps)
        result = copy_offsets(workspace.spans), workspace.spans.to_strings(text, 0, workspace.spans.count)
        if len(text) < LONG_TEXT_LENGTH:
            self.cached_workspace = workspace
        return result

    def predict_gaps(self, text: str, annotated_gaps: bytes | None) -> bytes:
        """Return BOUNDARY or JOINED for each of the `len(text) + 1` gaps."""
        return compute_gaps(copy_offsets(self.decode_text(text, annotated_gaps).spans), len(text))

    def encode_lines(self, text: str, annotated_gaps: bytes | None) -> list[tuple[bytes, bytes, bytes]]:
        """Return `Graphemes.to_arrays()` for each non-blank line, with all constraints applied to its gaps."""
        pattern_gaps = self.match_user_patterns(text)
        view = create_text_view(text, pattern_gaps, annotated_gaps)
        line: Graphemes = Graphemes.__new__(Graphemes)
        lines = []
        start: cython.Py_ssize_t = 0
        while start < view.length:
            start = self.encode_line(cython.address(view), start, line)
            if line.count:
                lines.append(line.to_arrays())
        return lines

    @cython.cfunc
    def decode_text(self, text: str, annotated_gaps: bytes | None) -> SegmenterWorkspace:
        """Return a workspace whose `spans` are the words of `text`."""
        if self.boundary_model is not None:
            annotated_gaps = self.boundary_model.decide_gaps(self, [text], [annotated_gaps])[0]
        # Taking the cached workspace is atomic under the GIL, so no two calls ever share it.
        workspace: SegmenterWorkspace | None = self.cached_workspace
        self.cached_workspace = None
        if workspace is None:
            workspace = SegmenterWorkspace()
        workspace.spans.count = 0
        pattern_gaps = self.match_user_patterns(text)
        view = create_text_view(text, pattern_gaps, annotated_gaps)
        if view.length < LONG_TEXT_LENGTH:
            self.decode_lines(cython.address(view), workspace)
        else:
            with cython.nogil:
                self.decode_lines(cython.address(view), workspace)
        return workspace

    @cython.cfunc
    def match_user_patterns(self, text: str) -> bytes | None:
        """Return the gap constraints of the user patterns. They match line by line, and earlier patterns prevail."""
        if not len(self.user_patterns):
            return None
        gaps = bytearray(len(text) + 1)
        for pattern in self.user_patterns:
            line_start = 0
            for line in text.replace("\r", "\n").split("\n"):
                for match in pattern.finditer(line):
                    start = line_start + match.start()
                    end = line_start + match.end()
                    overlaps = JOINED in (gaps[start], gaps[end]) or any(gaps[start + 1 : end])
                    if start < end and not overlaps:
                        gaps[start : end + 1] = bytes([BOUNDARY, *[JOINED] * (end - start - 1), BOUNDARY])
                line_start += len(line) + 1
        return bytes(gaps)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def encode_line(
        self, view: cython.pointer[TextView], start: cython.Py_ssize_t, line: Graphemes
    ) -> cython.Py_ssize_t:
        """Encode the line at offset `start` into `line`, constrain its gaps, and return the next line's offset."""
        line.text = view.data
        line.kind = view.kind
        end: cython.Py_ssize_t = self.encoder.encode(line, start, view.length, True)
        i: cython.Py_ssize_t
        if view.pattern_gaps:
            for i in range(1, line.count):
                if view.pattern_gaps[line.starts[i]] and not line.follows_space(i):
                    line.gaps[i] = view.pattern_gaps[line.starts[i]] | PATTERN_REASON
        if self.built_in_patterns and line.combined_properties & PATTERN_PROPERTIES:
            may_have_terms: cython.bint = apply_built_in_patterns(line)
            if self.is_english:
                apply_english_patterns(line)
            elif may_have_terms:
                apply_term_patterns(line)
        if self.user_dictionary is not None:
            self.user_dictionary.apply_matches(line)
        if view.annotated_gaps:
            for i in range(1, line.count):
                if view.annotated_gaps[line.starts[i]]:
                    line.gaps[i] = view.annotated_gaps[line.starts[i]] | ANNOTATION_REASON
        return end + 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def decode_lines(self, view: cython.pointer[TextView], workspace: SegmenterWorkspace) -> cython.int:
        """Append the words of a text to `workspace.spans`."""
        start: cython.Py_ssize_t = 0
        while start < view.length:
            start = self.encode_line(view, start, workspace.line)
            count: cython.Py_ssize_t = workspace.line.count
            if not count:
                continue
            self.scorer.extract_features(workspace.line.properties, count, workspace.features)
            self.scorer.compute_scores(count, workspace.features)
            # Once the line is scored, the decoder reuses the feature buffers.
            back_pointers: cython.p_uint = workspace.features.ids
            boundaries: cython.p_uint = workspace.features.walk_starts
            word_count: cython.Py_ssize_t = decode_viterbi(
                count, workspace.features.scores, self.transitions, workspace.line.gaps, back_pointers, boundaries
            )
            workspace.spans.reserve(word_count)
            offsets: cython.p_Py_ssize_t = workspace.spans.offsets + 2 * workspace.spans.count
            starts: cython.p_Py_ssize_t = workspace.line.starts
            ends: cython.p_Py_ssize_t = workspace.line.ends
            i: cython.Py_ssize_t
            for i in range(word_count):  # `boundaries` is in descending order.
                offsets[2 * i] = starts[boundaries[word_count - i]]
                offsets[2 * i + 1] = ends[boundaries[word_count - i - 1] - 1]
            workspace.spans.count += word_count
        return 0


@cython.cclass
class SegmentingBase:
    """The base class of `Analyzer`. It is compiled, so that a call to `cut` creates no Python frame."""

    _segmenter = cython.declare(Segmenter, visibility="public")  # None when it must be rebuilt.

    def _refresh_segmenter(self) -> Segmenter:
        raise NotImplementedError

    def cut(self, text: object) -> list[str]:
        """Segment a text into words.

        Args:
            text: The string to segment. It may have any number of lines.

        Returns:
            The words in order, without the whitespace between them.

        Raises:
            TypeError: If `text` is not a `str`.
        """
        segmenter: Segmenter = self._segmenter
        if segmenter is None:
            segmenter = self._refresh_segmenter()
        return segmenter.cut(text)

    def cut_keeping_space(self, text: object) -> list[str]:
        """Segment a text into tokens whose concatenation is the text.

        Args:
            text: The string to segment.

        Returns:
            The words, and each whitespace character between them as a separate token. CR LF is one token.

        Raises:
            TypeError: If `text` is not a `str`.
        """
        segmenter: Segmenter = self._segmenter
        if segmenter is None:
            segmenter = self._refresh_segmenter()
        return segmenter.cut(text, True)


@cython.cfunc
@cython.inline
def copy_offsets(spans: WordSpans) -> bytes:
    size: cython.Py_ssize_t = 2 * cython.sizeof(cython.Py_ssize_t) * spans.count
    return cython.cast(cython.p_char, spans.offsets)[:size] if size else b""


@cython.cfunc
def create_text_view(text: str, pattern_gaps: bytes | None, annotated_gaps: bytes | None) -> TextView:
    """The view borrows the memory of the arguments, so the caller must keep them alive."""
    view = TextView(PyUnicode_DATA(text), PyUnicode_KIND(text), len(text), cython.NULL, cython.NULL, 0)
    if pattern_gaps is not None:
        view.pattern_gaps = pattern_gaps
    if annotated_gaps is not None:
        if len(annotated_gaps) != len(text) + 1:
            raise ValueError(f"annotated_gaps has {len(annotated_gaps)} values; expected {len(text) + 1}")
        view.annotated_gaps = annotated_gaps
    return view
