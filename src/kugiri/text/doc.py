"""`Doc`: a text with its analysis. It represents raw text, partial annotation, gold corpora and predictions."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from types import MappingProxyType
from typing import Any, Protocol

from kugiri.errors import KugiriError
from kugiri.text.attribute_validation import validate_columns
from kugiri.text.attributes import COLUMNS, check_column_name
from kugiri.text.constants import BOUNDARY, JOINED, OPEN, ROOT
from kugiri.text.sentence_splitter import find_sentence_ends
from kugiri.text.tokens import DocBase, Token, compute_gaps
from kugiri.text.views import Argument, Predicate, Span
from kugiri.util.concurrency import cached_property

_BOUNDARY_BYTE = bytes([BOUNDARY])
_JOINED_BYTE = bytes([JOINED])
_WHITESPACE = re.compile(r"\s+")


class Predictor(Protocol):
    """The source of the values that a `Doc` is not annotated with. Its results must not change over time."""

    @property
    def language(self) -> str | None:
        """The model's language code, if it has one."""

    def segment(self, text: str, gap_constraints: bytes | None) -> tuple[bytes, list[str]]:
        """Return `Doc.token_offset_bytes` and `Doc.words`, consistent with `gap_constraints`."""

    def predict_gap_probabilities(self, text: str, gap_constraints: bytes | None) -> list[float]:
        """Return the probability that each gap is a word boundary."""

    def predict_columns(self, doc: "Doc", name: str) -> Mapping[str, list[Any]]:
        """Return the column `name` if it is available, and possibly others, consistent with `doc.annotations`."""

    def predict_confidences(self, doc: "Doc", name: str) -> Mapping[str, list[Any]]:
        """As `predict_columns`, with the probability that each value is correct."""


class Doc(DocBase, Sequence[Token]):
    """A sequence of tokens over an unmodified text.

    A gap is a position before a character or at the end of the text. Its label is `BOUNDARY`, `JOINED` (inside a
    word) or `OPEN` (unknown). A token is a run of characters whose gaps are all known. A column is a token attribute,
    stored as a list with one value for each token.

    Args:
        text: The text.
        gaps: The `len(text) + 1` gap labels. By default, only the gaps at white space and at the ends are known.
        columns: Annotations by column name, with None for a token that is not annotated.
        meta: Metadata, such as the comments of a CoNLL-U sentence.
        one_sentence: Whether the text is a single sentence, which disables sentence splitting.
        predictor: Predicts the values that are not annotated, when they are first read.

    Attributes:
        text: The original text. All offsets count its code points.
        annotations: The validated `columns`. They constrain the predictions.
        line_numbers: In the file that the document was read from, each token's line, or one line for all tokens.

    Raises:
        KugiriError: `gaps` or `columns` has the wrong length or an invalid value.
    """

    one_sentence = False
    line_numbers: Sequence[int] = ()
    annotations: Mapping[str, list[Any]] = MappingProxyType({})

    def __init__(
        self,
        text: str,
        gaps: Iterable[int] | None = None,
        columns: Mapping[str, Sequence[Any]] | None = None,
        *,
        meta: Mapping[str, Any] | None = None,
        one_sentence: bool = False,
        predictor: Predictor | None = None,
    ) -> None:
        constraints = None if gaps is None else bytes(gaps)
        super().__init__(text if type(text) is str else str.__str__(text), constraints, predictor)
        if constraints is not None:
            if len(constraints) != len(text) + 1:
                raise KugiriError(f"{len(text)} characters need {len(text) + 1} gaps, not {len(constraints)}")
            invalid_labels = constraints.translate(None, bytes([OPEN, BOUNDARY, JOINED]))
            if invalid_labels:
                raise KugiriError(f"a gap must be OPEN, BOUNDARY or JOINED, not {invalid_labels[0]}")
        self.meta.update(meta or ())
        self.one_sentence = one_sentence
        if columns:
            self.annotations = validate_columns(columns, self.words, len(text))

    @classmethod
    def from_words(
        cls,
        words: Iterable[str],
        columns: Mapping[str, Sequence[Any]] | None = None,
        *,
        text: str | None = None,
        meta: Mapping[str, Any] | None = None,
        one_sentence: bool = False,
        predictor: Predictor | None = None,
    ) -> "Doc":
        """Create a document from segmented text.

        Args:
            words: The text of each token.
            columns: Annotations by column name, with None for a token that is not annotated.
            text: The words with any white space between them. By default, they are concatenated.
            meta: Metadata.
            one_sentence: Whether the text is a single sentence.
            predictor: Predicts the values that are not annotated.

        Returns:
            A document with exactly these tokens.

        Raises:
            TypeError: `words` is a single string.
            KugiriError: A word is empty or has white space at an end, or `text` does not match `words`.
        """
        if isinstance(words, str):
            raise TypeError(f"words must be a list of strings, not the string {words!r:.40}")
        words = list(words)
        concatenated = "".join(words)
        if not all(words) or _WHITESPACE.search(concatenated):
            for word in words:
                if not word or word != word.strip():
                    raise KugiriError(f"a word cannot be empty, nor begin or end with white space; got {word!r:.40}")
        if text is None or text == concatenated:
            text = concatenated
            inner_gaps = [_JOINED_BYTE * (len(word) - 1) for word in words]
        else:
            inner_gaps = _align_words(words, text)
        gaps = _BOUNDARY_BYTE.join([b"", *inner_gaps, b""])
        return cls(text, gaps, columns, meta=meta, one_sentence=one_sentence, predictor=predictor)

    def with_predictor(self, predictor: Predictor) -> "Doc":
        """Return a copy that keeps the annotated gaps and values, and gets the others from `predictor`."""
        constraints = self.gap_constraints
        if constraints is not None and self.predictor is None:
            constraints = self.gaps
        doc = Doc(self.text, constraints, meta=self.meta, one_sentence=self.one_sentence, predictor=predictor)
        if self.annotations:
            is_same_segmentation = doc.token_offset_bytes == self.token_offset_bytes
            doc.annotations = self.annotations if is_same_segmentation else self._project_annotations(doc)
        return doc

    def _project_annotations(self, target: "Doc") -> dict[str, list[Any]]:
        """Return `annotations` reindexed for the tokens of `target` that have the same offsets."""
        index_by_offsets = {offsets: index for index, offsets in enumerate(target.offsets)}
        target_indices = [index_by_offsets.get(offsets) for offsets in self.offsets]
        projected: dict[str, list[Any]] = {name: [None] * len(target) for name in self.annotations}
        for name, values in self.annotations.items():
            for index, value in zip(target_indices, values, strict=True):
                if index is not None:
                    is_token_index = name == "head" and value not in (None, ROOT)
                    projected[name][index] = target_indices[value] if is_token_index else value
        return projected

    @cached_property
    def meta(self) -> dict[str, Any]:
        """Metadata, such as the comments or the extra JSON keys in the file that the document was read from."""
        return {}

    @cached_property
    def locale(self) -> str:
        """The conventions by which `Span.value` reads currencies and numbers: "ja", "zh-Hans" or "zh-Hant"."""
        from kugiri.text.language_detection import detect_locale

        return detect_locale(self.text, None if self.predictor is None else self.predictor.language)

    @property
    def _has_predicted_gaps(self) -> bool:
        return self.predictor is not None and (self.gap_constraints is None or OPEN in self.gap_constraints)

    @cached_property
    def gaps(self) -> bytes:
        """The `len(text) + 1` gap labels. The ends are boundaries, and so is white space unless it is `JOINED`."""
        if self._has_predicted_gaps:
            return compute_gaps(self.token_offset_bytes, len(self.text))
        gaps = bytearray(self.gap_constraints or len(self.text) + 1)
        for whitespace in _WHITESPACE.finditer(self.text):
            start, end = whitespace.span()
            is_inside_word = JOINED in (gaps[start], gaps[end]) and start > 0 and end < len(self.text)
            gaps[start : end + 1] = (_JOINED_BYTE if is_inside_word else _BOUNDARY_BYTE) * (end - start + 1)
        gaps[0] = gaps[-1] = BOUNDARY
        return bytes(gaps)

    @cached_property
    def gap_probabilities(self) -> list[float | None]:
        """The probability that each gap is a word boundary. Without a model, an `OPEN` gap has None."""
        if self._has_predicted_gaps:
            return list(self.predictor.predict_gap_probabilities(self.text, self.gap_constraints))
        return [None if gap == OPEN else float(gap == BOUNDARY) for gap in self.gaps]

    @property
    def is_partial(self) -> bool:
        """Whether any gap is `OPEN`."""
        return OPEN in self.gaps

    @property
    def token_offset_view(self) -> memoryview:
        """`token_offset_bytes` as integers: token `i` starts at item `2 * i` and ends at item `2 * i + 1`."""
        view: memoryview = memoryview(self.token_offset_bytes).cast("n")  # type: ignore[call-overload]
        return view

    @cached_property
    def offsets(self) -> list[tuple[int, int]]:
        """The start and the end of each token in `text`."""
        flat_offsets = self.token_offset_view.tolist()
        return list(zip(flat_offsets[::2], flat_offsets[1::2], strict=True))

    @cached_property
    def _confidences(self) -> dict[str, list[Any] | None]:
        return {}

    def confidence(self, name: str) -> Sequence[float | None] | None:
        """Return the probability that each value of a column is correct.

        Args:
            name: The column's name, such as "pos" or "head".

        Returns:
            One probability for each token, which is 1 for an annotated value; or None if the column is unavailable.

        Raises:
            KugiriError: There is no column called `name`.
        """
        check_column_name(name)
        if name not in self._confidences:
            if self.predictor is not None:
                self._confidences.update(self.predictor.predict_confidences(self, name))
            elif name in self.annotations:
                self._confidences[name] = [None if value is None else 1.0 for value in self.annotations[name]]
        return self._confidences.setdefault(name)

    def get_span(self, start: int, end: int, label: str | None = None) -> Span:
        """Return the span with `label` of the tokens that begin between the offsets `start` and `end`."""
        indices = range(bisect_left(self.offsets, (start,)), bisect_left(self.offsets, (end,)))
        return Span(self, start, end, indices, label)

    @cached_property
    def _sentence_ends(self) -> list[int]:
        ends = [len(self.text)] if self.one_sentence else find_sentence_ends(self.text, self.gaps)
        if len(ends) < 2 or not self.annotations.keys() & {"head", "entity"}:
            return ends
        is_splittable = self._find_splittable_positions()
        return [end for end in ends if is_splittable[bisect_left(self.offsets, (end,))]]

    def _find_splittable_positions(self) -> list[bool]:
        """For each token index and the end, return whether no annotated arc or entity crosses the gap before it."""
        # The leftmost token that each token is linked to.
        leftmost = list(range(len(self) + 1))
        for index, head in enumerate(self.annotations.get("head", ())):
            if head not in (None, ROOT):
                right = max(index, head)
                leftmost[right] = min(leftmost[right], index, head)
        for index, tag in enumerate(self.annotations.get("entity", ())):
            if tag and tag.startswith("I"):
                leftmost[index] = min(leftmost[index], index - 1)
        # The suffix minimum includes the links of all later tokens.
        for index in reversed(range(len(self))):
            leftmost[index] = min(leftmost[index], leftmost[index + 1])
        return [linked == index for index, linked in enumerate(leftmost)]

    @cached_property
    def sentence_indices(self) -> list[range]:
        """The token indices of each sentence that has tokens."""
        token_starts = self.token_offset_view[::2]
        boundaries = [0, *(bisect_left(token_starts, end) for end in self._sentence_ends[:-1]), len(token_starts)]
        return [range(start, end) for start, end in pairwise(boundaries) if start < end]

    @cached_property
    def sentences(self) -> list[Span]:
        """The sentences, without surrounding white space. None ends inside a word or an annotated arc or entity."""
        spans = []
        for start, end in pairwise([0, *self._sentence_ends]):
            sentence = self.text[start:end]
            if sentence.strip():
                spans.append(self.get_span(end - len(sentence.lstrip()), start + len(sentence.rstrip())))
        return spans

    @cached_property
    def entities(self) -> list[Span]:
        """The named entities, decoded from the BIO tags of the `entity` column."""
        entities: list[tuple[int, int, str]] = []
        previous_tag = "O"
        for (start, end), value in zip(self.offsets, self.column("entity") or (), strict=False):
            tag = value or "O"
            if tag[0] == "I" and tag[2:] == previous_tag[2:] and entities:
                entities[-1] = (entities[-1][0], end, tag[2:])
            elif tag != "O":
                entities.append((start, end, tag[2:]))
            previous_tag = tag
        return [self.get_span(*entity) for entity in entities]

    @cached_property
    def predicates(self) -> list[Predicate]:
        """The predicates with their arguments, in text order."""
        predicates = []
        for index, links in enumerate(self.column("arguments") or ()):
            if links is None:
                continue
            arguments = []
            for role, start, end, head_offset, active_role in links:
                head = self[max(bisect_left(self.offsets, (head_offset + 1,)) - 1, 0)]
                indices = self.get_span(start, end).indices
                arguments.append(Argument(self, start, end, indices, role, head, active_role or role))
            predicates.append(Predicate(self[index], arguments))
        return predicates

    def __reduce__(self) -> tuple[Any, ...]:
        # The predictor is not pickled, so every column is computed first. The keys are attribute names, and existing
        # pickles contain them.
        columns = {name: self.column(name) for name in COLUMNS if self.column(name)}
        state = {
            "meta": self.meta,
            "one_sentence": self.one_sentence,
            "locale": self.locale,
            "gap_probabilities": self.gap_probabilities,
            "_sentence_ends": self._sentence_ends,
            "_confidences": {name: self.confidence(name) for name in columns},
        }
        return Doc, (self.text, self.gaps, columns), state

    def __str__(self) -> str:
        return str(self.text)

    def __repr__(self) -> str:
        return f"Doc({self.text!r})"


def _align_words(words: list[str], text: str) -> list[bytes]:
    """Return the inner gaps of each word and each white space character of `text`, in order."""
    inner_gaps = []
    offset = 0
    # The empty sentinel consumes trailing white space, and must be at the end of the text.
    for word in [*words, ""]:
        whitespace = _WHITESPACE.match(text, offset)
        start = whitespace.end() if whitespace else offset
        if not text.startswith(word, start) or (not word and start < len(text)):
            raise KugiriError(f"the text has {text[start : start + 10]!r} where the words have {word!r}")
        inner_gaps += [b""] * (start - offset)
        if word:
            inner_gaps.append(_JOINED_BYTE * (len(word) - 1))
        offset = start + len(word)
    return inner_gaps
