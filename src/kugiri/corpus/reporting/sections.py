"""The parts of a report, which the terminal and the HTML page both render."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from kugiri.formats.base import escape_control_characters


class Plot(NamedTuple):
    """Each series is a sequence of (x, y) pairs. In "bars" and "matrix", an x is a category."""

    kind: Literal["lines", "bars", "matrix"]
    x_label: str
    y_label: str
    series: Mapping[str, Sequence[Sequence[Any]]]
    has_log_x_axis: bool = False


class Concordance(NamedTuple):
    """A table cell with a span in its context."""

    before: str
    text: str
    after: str

    def __str__(self) -> str:
        return f"{self.before} [{self.text}] {self.after}".strip()


class Section(NamedTuple):
    """A table, a plot or both. `description` tells how to interpret them."""

    title: str
    description: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()
    plot: Plot | None = None


def format_cell(cell: object) -> str:
    if cell is None:
        return "–"
    if isinstance(cell, float):
        return f"{cell:,.2f}" if abs(cell) < 100 else f"{cell:,.1f}"
    return f"{cell:,}" if isinstance(cell, int) else escape_control_characters(str(cell))


def is_numeric(cell: object) -> bool:
    return isinstance(cell, int | float) or (isinstance(cell, str) and cell.rstrip("%").replace(".", "").isdigit())


def format_percentage(share: float) -> str:
    return f"{share:.1%}"
