"""Spans, predicates and arguments: views of a `Doc` with offsets into its text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from kugiri.text.constants import VALUE_LABELS
from kugiri.text.tokens import DocBase, Token

if TYPE_CHECKING:
    from kugiri.text.values.records import Value


class Link(NamedTuple):
    """The record of one argument in the `arguments` column. Pickles refer to this class by name.

    The fields are those of `Argument`, except that `head` is the start offset of the head token.
    """

    role: str
    start: int
    end: int
    head: int
    active_role: str | None = None


@dataclass(frozen=True, slots=True, repr=False)
class Span:
    """A sequence of consecutive tokens, such as a sentence or a named entity. It can be iterated and indexed.

    Attributes:
        doc: The `Doc` that contains the span.
        start: The offset of its first character in `doc.text`, in code points.
        end: The offset after its last character.
        indices: The indices of its tokens in `doc`.
        label: An entity's type, or None for a sentence.
    """

    doc: DocBase
    start: int
    end: int
    indices: range
    label: str | None = field(compare=False)

    @property
    def text(self) -> str:
        """`doc.text[start:end]`."""
        text: str = self.doc.text[self.start : self.end]
        return text

    @property
    def value(self) -> "Value | None":
        """The parsed date, time or amount of an entity; None for any other span, or if its text is ambiguous."""
        if self.label not in VALUE_LABELS:
            return None
        # Imported here, so that a program that only segments does not compile the grammar.
        from kugiri.text.values.grammar import FOLLOWING_TEXT_LENGTH, parse_value

        following_text = self.doc.text[self.end : self.end + FOLLOWING_TEXT_LENGTH]
        locale: str = self.doc.locale  # type: ignore[attr-defined]  # `Doc` imports this module
        return parse_value(self.text, self.label, locale, following_text)

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[Token]:
        return map(self.doc.__getitem__, self.indices)

    def __getitem__(self, index: int | slice) -> Token | list[Token]:
        if isinstance(index, slice):
            return [self.doc[token_index] for token_index in self.indices[index]]
        token: Token = self.doc[self.indices[index]]
        return token

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        label = f", {self.label!r}" if self.label else ""
        return f"{type(self).__name__}({self.text!r}, {self.start}, {self.end}{label})"


@dataclass(frozen=True, slots=True, repr=False)
class Argument(Span):
    """An argument of a predicate: a whole phrase, without the particle or preposition that marks it.

    Attributes:
        head: The head token of the phrase.
        active_role: The role that the argument would have if the clause were in the active voice.
    """

    head: Token
    active_role: str

    @property
    def role(self) -> str:
        """The argument's role, which is also its `label`."""
        return self.label or ""


@dataclass(frozen=True, slots=True)
class Predicate:
    """A predicate and its arguments.

    Attributes:
        token: The predicate's token.
        arguments: Its arguments, in text order.
    """

    token: Token
    arguments: list[Argument]
