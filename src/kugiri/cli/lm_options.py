"""The arguments and options that the language model commands share."""

from collections.abc import Callable
from typing import Annotated, TypeVar

import typer

from kugiri.errors import KugiriError

Number = TypeVar("Number", int, float)

LanguageModelArgument = Annotated[str, typer.Argument(metavar="LM", help="A binary or ARPA language model file.")]
SegmenterOption = Annotated[
    str | None, typer.Option("--model", "-m", metavar="MODEL", help="Segment raw text with this model.")
]
ArpaUnitOption = Annotated[
    str | None,
    typer.Option(
        "--unit",
        metavar="UNIT",
        help="The token type of an ARPA file: word, character, id or reading.",
        show_default="word",
    ),
]


def parse_number_list(option: str, text: str, number_type: Callable[[str], Number]) -> list[Number]:
    """Parse `text`, the value of `option`, as numbers separated by commas or spaces."""
    try:
        return [number_type(item) for item in text.replace(",", " ").split()]
    except ValueError:
        raise KugiriError(f"{option} takes numbers separated by commas, not {text!r}") from None
