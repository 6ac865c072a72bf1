"""Validation of the token attributes (columns) that a `Doc` is annotated with."""

from collections.abc import Mapping, Sequence
from typing import Any

from kugiri.errors import AnnotationError, KugiriError
from kugiri.text.attributes import check_column_name
from kugiri.text.constants import ROOT
from kugiri.text.views import Link


def validate_columns(
    columns: Mapping[str, Sequence[Any]], words: Sequence[str], text_length: int
) -> dict[str, list[Any]]:
    """Return a validated copy of `columns`, in which empty strings are None and arguments are `Link`s."""
    validated = {name: list(values) for name, values in columns.items()}
    for name, values in validated.items():
        check_column_name(name)
        if len(values) != len(words):
            raise KugiriError(f"{name} has {len(values)} values for {len(words)} words")
        if name == "arguments":
            for index, arguments in enumerate(values):
                if arguments is not None:
                    values[index] = validate_links(arguments, text_length, index)
            continue
        check_value_types(name, values)
        if "" in values:
            values[:] = [value or None for value in values]
    check_heads(validated.get("head", ()), words)
    check_entities(validated.get("entity", ()), words)
    return validated


def check_value_types(name: str, values: Sequence[Any]) -> None:
    value_type = int if name == "head" else str
    if set(map(type, values)) <= {value_type, type(None)}:
        return
    for index, value in enumerate(values):
        if isinstance(value, bool) or not (value is None or isinstance(value, value_type)):
            raise AnnotationError(f"{value!r} cannot be a token's {name}", index)


def is_valid_link(link: Link, text_length: int) -> bool:
    return (
        isinstance(link.role, str)
        and link.role != ""
        and isinstance(link.active_role, str | None)
        and {type(link.start), type(link.end), type(link.head)} == {int}
        and 0 <= link.start <= link.head < link.end <= text_length
    )


def validate_links(arguments: Any, text_length: int, token_index: int) -> tuple[Link, ...]:
    """Convert the `arguments` of the predicate at `token_index` to `Link`s."""
    try:
        links = tuple(Link(*argument) for argument in arguments)
    except TypeError:
        links = None
    if links is None or not all(is_valid_link(link, text_length) for link in links):
        expected = "an argument has a role, and a start, an end and a head that are offsets in the text"
        raise AnnotationError(f"{expected}; got {arguments!r:.200}", token_index)
    return links


def check_heads(heads: Sequence[int | None], words: Sequence[str]) -> None:
    """Raise `AnnotationError` unless each of `heads` is a token index, ROOT or None, and there is no cycle."""
    for index, head in enumerate(heads):
        if head is not None and not ROOT <= head < len(heads):
            raise AnnotationError(f"{head} cannot be a token's head among {len(heads)} words", index)
    # For each token, the start of the first path toward the root that visited it.
    visited_from: list[int | None] = [None] * len(heads)
    for start in range(len(heads)):
        token: int | None = start
        while token is not None and token != ROOT and visited_from[token] is None:
            visited_from[token] = start
            token = heads[token]
        if token is not None and token != ROOT and visited_from[token] == start:
            raise AnnotationError(f"the heads make a cycle: {words[token]!r} depends on itself", token)


def check_entities(tags: Sequence[str | None], words: Sequence[str]) -> None:
    """Raise `AnnotationError` unless `tags` is a valid BIO sequence. Any tag may follow an unannotated token."""
    previous: str | None = "O"
    for index, tag in enumerate(tags):
        if tag is not None and tag != "O":
            if tag[:2] not in ("B-", "I-") or not tag[2:]:
                raise AnnotationError(f"{tag!r} is not an entity tag such as O, B-PER or I-PER", index)
            if tag[0] == "I" and previous is not None and previous[2:] != tag[2:]:
                message = f"{words[index]!r} is {tag} but continues no {tag[2:]} entity; an entity begins with B-"
                raise AnnotationError(message, index)
        previous = tag
