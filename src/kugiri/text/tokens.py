"""`Token`, and the compiled base class of `Doc`: the code that runs once for each token."""

import operator
from collections.abc import Iterator, Mapping
from typing import Any

import cython
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.libc.string import memset

from kugiri.text import constants
from kugiri.text.attributes import COLUMNS, check_column_name

BOUNDARY = cython.declare(cython.char, constants.BOUNDARY)
JOINED = cython.declare(cython.char, constants.JOINED)
# The size of one token's start and end offsets.
OFFSET_PAIR_BYTES = cython.declare(cython.Py_ssize_t, 2 * cython.sizeof(cython.Py_ssize_t))


@cython.cclass
class DocBase:
    """The base class of `Doc`. It computes the segmentation and each column on first access."""

    text = cython.declare(str, visibility="readonly")
    gap_constraints = cython.declare(bytes, visibility="readonly")
    predictor = cython.declare(object, visibility="readonly")
    feature_cache = cython.declare(object, visibility="public")  # State that `predictor` keeps between its calls.
    _token_offsets: bytes | None
    _words: list[str]
    _columns: dict[str, Any]
    _pos_column: Any  # The most frequently read column, cached outside `_columns`.

    def __init__(self, text: str, gap_constraints: bytes | None, predictor: object) -> None:
        self.text = text
        self.gap_constraints = gap_constraints
        self.predictor = predictor
        self._token_offsets = None
        self._columns = {}

    @classmethod
    def create_lazy(cls, text: str, predictor: object) -> Any:
        """Create a document without annotations. It is faster than the constructor, since it validates nothing."""
        doc: DocBase = DocBase.__new__(cls)
        doc.text = text
        doc.predictor = predictor
        doc._columns = {}
        return doc

    @cython.cfunc
    def ensure_segmented(self) -> bytes:
        """Compute `_token_offsets` and `_words` if necessary, and return the former."""
        if self._token_offsets is None:
            if self.predictor is not None and (self.gap_constraints is None or constants.OPEN in self.gap_constraints):
                offsets, self._words = self.predictor.segment(self.text, self.gap_constraints)
            else:
                offsets, self._words = split_at_gaps(self.text, self.gaps)
            if len(offsets) != OFFSET_PAIR_BYTES * len(self._words):
                raise ValueError(f"{len(offsets)} bytes of token offsets do not match {len(self._words)} words")
            self._token_offsets = offsets
        return self._token_offsets

    @property
    def token_offset_bytes(self) -> bytes:
        """The start and the end of each token, packed as native `ssize_t`."""
        return self.ensure_segmented()

    @property
    def words(self) -> list[str]:
        """The text of each token."""
        self.ensure_segmented()
        return self._words[:]

    @cython.ccall
    def column(self, name: str) -> Any:
        """Return one attribute of all tokens. The caller must not modify the list.

        Args:
            name: One of "lemma", "reading", "pos", "tag", "features", "head", "dep", "entity", "arguments" and "misc".

        Returns:
            A list with each token's value or None; or None if the column is neither annotated nor predicted.

        Raises:
            KugiriError: There is no column called `name`.
        """
        values = self._columns.get(name, self)  # `self` is the sentinel, since None is a cached result.
        if values is self:
            if name not in COLUMNS:
                check_column_name(name)
            if self.predictor is None:
                self._columns.update(self.annotations)
            else:
                self._columns.update(self.predictor.predict_columns(self, name))
            values = self._columns.setdefault(name)
        return values

    def store_columns(self, columns: Mapping[str, list[Any]]) -> None:
        """Cache `columns` that `predictor` computed for a batch of documents, so that `column` returns them."""
        self._columns.update(columns)

    @cython.cfunc
    def create_token(self, index: cython.Py_ssize_t) -> Any:
        """Create the token at `index`, which must be in range."""
        offsets = cython.cast(cython.p_Py_ssize_t, PyBytes_AS_STRING(self._token_offsets)) + 2 * index
        token: Token = Token.__new__(Token)
        token.doc = self
        token.index = index
        token.start = offsets[0]
        token.end = offsets[1]
        token.text = self._words[index]
        return token

    def __len__(self) -> int:
        self.ensure_segmented()
        return len(self._words)

    def __iter__(self) -> Iterator["Token"]:
        self.ensure_segmented()
        iterator: TokenIterator = TokenIterator.__new__(TokenIterator)
        iterator.doc = self
        return iterator

    def __getitem__(self, index: Any) -> Any:
        selection = range(len(self))[index]
        if isinstance(selection, range):
            return [self.create_token(i) for i in selection]
        return self.create_token(selection)


@cython.final
@cython.cclass
class TokenIterator:
    doc: DocBase
    index: cython.Py_ssize_t

    def __iter__(self) -> "TokenIterator":
        return self

    def __next__(self) -> "Token":
        if self.doc is None or self.index >= len(self.doc._words):
            raise StopIteration
        self.index += 1
        return self.doc.create_token(self.index - 1)


@cython.final
@cython.freelist(16)
@cython.cclass
class Token:
    """A word of a `Doc`. An attribute that is neither annotated nor predicted is None.

    Attributes:
        doc: The `Doc` that contains the token.
        text: `doc.text[start:end]`.
        index: The token's index in `doc`.
        start: The offset of its first character in `doc.text`, in code points.
        end: The offset after its last character.
    """

    doc = cython.declare(DocBase, visibility="readonly")
    text = cython.declare(str, visibility="readonly")
    index = cython.declare(cython.Py_ssize_t, visibility="readonly")
    start = cython.declare(cython.Py_ssize_t, visibility="readonly")
    end = cython.declare(cython.Py_ssize_t, visibility="readonly")

    def __init__(self) -> None:
        raise TypeError("tokens come from a Doc")

    @cython.cfunc
    def get_value(self, name: str) -> Any:
        values = self.doc._columns.get(name) or self.doc.column(name)
        return None if values is None else values[self.index]

    @property
    def lemma(self) -> str | None:
        """The dictionary form."""
        return self.get_value("lemma")

    @property
    def reading(self) -> str | None:
        """The reading: katakana in Japanese, and pinyin in Chinese."""
        return self.get_value("reading")

    @property
    def pos(self) -> str | None:
        """The Universal Dependencies part-of-speech tag (UPOS)."""
        if self.doc._pos_column is None:
            self.doc._pos_column = self.doc.column("pos")
        return None if self.doc._pos_column is None else self.doc._pos_column[self.index]

    @property
    def tag(self) -> str | None:
        """The language-specific part-of-speech tag (XPOS)."""
        return self.get_value("tag")

    @property
    def entity(self) -> str | None:
        """The named entity tag in the BIO scheme, such as "B-PER" or "O"."""
        return self.get_value("entity")

    @property
    def dep(self) -> str | None:
        """The dependency relation to `head`."""
        return self.get_value("dep")

    @property
    def head(self) -> "Token | None":
        """The token that this one depends on, or None for the root of a sentence."""
        head = self.get_value("head")
        return self.doc.create_token(head) if head is not None and 0 <= head < len(self.doc._words) else None

    def confidence(self, name: str) -> float | None:
        """Return the probability that one of the token's attributes is correct.

        Args:
            name: The attribute's name, such as "pos" or "head".

        Returns:
            The probability, which is 1 for an annotated value; or None if the attribute is unavailable.

        Raises:
            KugiriError: There is no column called `name`.
        """
        values = self.doc.confidence(name)
        return None if values is None else values[self.index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Token) and self.doc is other.doc and self.index == other.index

    def __hash__(self) -> int:
        return hash((id(self.doc), self.index))

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (self.doc, self.index)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Token({self.text!r}, {self.start}, {self.end})"


@cython.cfunc
def split_at_gaps(text: str, gaps: bytes) -> tuple[bytes, list[str]]:
    """Return the packed offsets and the text of each run of characters whose `gaps` are all known, except spaces."""
    if len(gaps) != len(text) + 1:
        raise ValueError(f"gaps has {len(gaps)} labels; expected {len(text) + 1}")
    labels: cython.p_char = gaps
    buffer = PyBytes_FromStringAndSize(cython.NULL, OFFSET_PAIR_BYTES * len(text))
    offsets = cython.cast(cython.p_Py_ssize_t, PyBytes_AS_STRING(buffer))
    words: list[str] = []
    start: cython.Py_ssize_t = 0
    end: cython.Py_ssize_t
    for end in range(1, len(text) + 1):
        if labels[end] != JOINED:
            if labels[start] == labels[end] == BOUNDARY and not text[start].isspace():
                offsets[2 * len(words)] = start
                offsets[2 * len(words) + 1] = end
                words.append(text[start:end])
            start = end
    return buffer[: OFFSET_PAIR_BYTES * len(words)], words


def compute_gaps(token_offset_bytes: bytes, text_length: cython.Py_ssize_t) -> bytes:
    """Return the `text_length + 1` gap labels of a text whose tokens have these offsets."""
    gaps = PyBytes_FromStringAndSize(cython.NULL, text_length + 1)
    labels: cython.p_char = PyBytes_AS_STRING(gaps)
    memset(labels, BOUNDARY, text_length + 1)
    offsets = cython.cast(cython.p_Py_ssize_t, PyBytes_AS_STRING(token_offset_bytes))
    i: cython.Py_ssize_t
    for i in range(len(token_offset_bytes) // OFFSET_PAIR_BYTES):
        start: cython.Py_ssize_t = offsets[2 * i]
        end: cython.Py_ssize_t = offsets[2 * i + 1]
        if not 0 <= start < end <= text_length:
            raise ValueError(f"token {i} spans {start} to {end} in a text of {text_length} characters")
        memset(labels + start + 1, JOINED, end - start - 1)
    return gaps
