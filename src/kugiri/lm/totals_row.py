"""Removing a spreadsheet's totals row from the end of a transcript or an n-best list."""

import re
from collections.abc import Iterable, Iterator

from kugiri.errors import FormatError
from kugiri.formats.word_lists import TOTALS_LABELS

# A first non-empty cell that is a totals label.
TOTALS_LABEL = re.compile(rf'[\s,;"]*+(?:{"|".join(TOTALS_LABELS)})(?:[:：]|(?![^\s,;"]))', re.IGNORECASE)
EMPTY_ROW = re.compile(r'[\s,;"]*+')


def is_numeric_totals_row(line: str) -> bool:
    """Return whether `line` has a totals label and no other letters."""
    label = TOTALS_LABEL.match(line)
    return label is not None and not any(char.isalpha() for char in line[label.end() :])


def drop_totals_row(lines: Iterable[str], name: str, starts_with_text: bool = False) -> Iterator[str]:
    """Yield the lines of the file `name`, except for trailing rows that have only a totals label and numbers.

    A single last row with a totals label could also be an utterance if it has other text, or if the first column is
    the text (`starts_with_text`). That raises `FormatError`.
    """
    pending_lines: list[str] = []  # A row with a totals label, and the labeled or empty rows that follow it.
    line_count = 0
    for line in lines:
        line_count += 1
        if TOTALS_LABEL.match(line) or (pending_lines and EMPTY_ROW.fullmatch(line)):
            pending_lines.append(line)
        else:
            yield from pending_lines
            pending_lines.clear()
            yield line
    rows = [line for line in pending_lines if not EMPTY_ROW.fullmatch(line)]
    if not starts_with_text and all(map(is_numeric_totals_row, rows)):
        return
    if len(rows) == 1 or (rows and is_numeric_totals_row(rows[-1])):
        error = FormatError(
            f"{rows[0][:30]!r} looks like a totals row; delete it or, if it is an utterance, move it above another row"
        )
        raise error.with_location(name, line_count - len(pending_lines) + 1)
    yield from pending_lines
