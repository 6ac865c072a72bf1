"""Report sections as aligned text for a terminal."""

import sys
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table

from kugiri.corpus.reporting.sections import Section, format_cell, is_numeric

# In terminal columns.
REDIRECTED_WIDTH = 200
MAX_DESCRIPTION_WIDTH = 110


def format_sections(sections: Iterable[Section], max_row_count: int) -> list[str]:
    """The lines of the sections, except those that are only a plot. A table with a header is cut to `max_row_count`."""
    width = None if sys.stdout.isatty() else REDIRECTED_WIDTH
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    with console.capture() as captured:
        for section in sections:
            if section.plot and not section.rows:
                continue
            table = Table(box=box.SIMPLE_HEAD, show_header=bool(section.header), show_edge=False)
            first_row = section.rows[0] if section.rows else ()
            for name, cell in zip(section.header or ["", ""], first_row, strict=False):
                table.add_column(format_cell(name), justify="right" if is_numeric(cell) else "left", overflow="fold")
            rows = section.rows[:max_row_count] if section.header else section.rows
            for row in rows:
                table.add_row(*map(format_cell, row))
            console.print(section.title, style="bold")
            description_width = min(console.width, MAX_DESCRIPTION_WIDTH)
            console.print(format_cell(section.description), style="dim", width=description_width)
            console.print(table)
            if omitted_count := len(section.rows) - len(rows):
                console.print(f" … and {omitted_count:,} more")
            console.print()
    return [line.rstrip() for line in captured.get().splitlines()]
