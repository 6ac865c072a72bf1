"""Whole texts and JSON values from files, with size limits that apply while reading."""

import json
import re
from collections.abc import Iterator
from typing import Any

from kugiri.errors import FormatError
from kugiri.util import files
from kugiri.util.files import FilePath

NON_SPACE = re.compile(r"\S")
# Characters of source for one JSON value.
MAX_VALUE_LENGTH = 50_000_000


def read_limited_blocks(
    path: FilePath, encoding: str | None, language: str | None, max_length: int | None
) -> Iterator[str]:
    """As `files.read_blocks`, but raise `FormatError` as soon as the text exceeds `max_length` characters."""
    length = -1  # The last line feed may not be in the file.
    for block in files.read_blocks(path, encoding, language):
        length += len(block)
        if max_length is not None and length > max_length:
            raise FormatError(
                f"{files.get_display_name(path)} exceeds the limit of {max_length:,} characters; split it"
            )
        yield block


def read_text(path: FilePath, encoding: str | None, language: str | None, *, max_length: int) -> str:
    """Return the text of a file of at most `max_length` characters."""
    return "".join(read_limited_blocks(path, encoding, language, max_length))


def parse_json_line(line: str) -> Any:
    """Decode one line of a JSON Lines file. The caller adds the location to a `FormatError`."""
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", error)
        raise FormatError(f"the line is not JSON: {reason}; JSON Lines has one whole value on each line") from None


class JsonScanner:
    """A cursor over `blocks` of whole lines. It buffers only the value that is being decoded."""

    def __init__(self, blocks: Iterator[str], name: str) -> None:
        self.blocks = blocks
        self.name = name
        self.decoder = json.JSONDecoder()
        self.buffer = ""
        self.offset = 0
        self.line_number = 1

    def advance_to(self, offset: int) -> None:
        self.line_number += self.buffer.count("\n", self.offset, offset)
        self.offset = offset

    def extend_buffer(self) -> bool:
        """Double the unread text, so that repeated decoding is linear in total. False at the end of the file."""
        parts = [self.buffer[self.offset :]]
        added_length = 0
        for block in self.blocks:
            parts.append(block)
            added_length += len(block)
            if added_length >= len(parts[0]):
                break
        self.buffer = "".join(parts)
        self.offset = 0
        return added_length > 0

    def peek_character(self) -> str:
        """Skip white space and return the next character, or "" at the end of the file."""
        while not (match := NON_SPACE.search(self.buffer, self.offset)):
            self.advance_to(len(self.buffer))
            if not self.extend_buffer():
                return ""
        self.advance_to(match.start())
        return match[0]

    def skip_character(self, character: str) -> bool:
        """Consume `character` if it is next."""
        is_next = self.peek_character() == character
        if is_next:
            self.offset += 1
        return is_next

    def build_error(self, reason: object, line_number: int) -> FormatError:
        return FormatError(f"this is not JSON, or it is truncated: {reason}").with_location(self.name, line_number)

    def decode_value(self) -> tuple[int, Any]:
        """Return the line number at which the next value begins, and that value."""
        self.peek_character()
        line_number = self.line_number
        while True:
            try:
                value, end = self.decoder.raw_decode(self.buffer, self.offset)
            except json.JSONDecodeError as error:
                # No JSON token spans lines, so only an error at the end of the buffer can mean an incomplete value.
                if error.pos < len(self.buffer):
                    error_line = line_number + self.buffer.count("\n", self.offset, error.pos)
                    raise self.build_error(error.msg, error_line) from None
                if len(self.buffer) - self.offset > MAX_VALUE_LENGTH:
                    message = f"a JSON value exceeds the limit of {MAX_VALUE_LENGTH:,} characters"
                    raise FormatError(message).with_location(self.name, line_number) from None
                if not self.extend_buffer():
                    raise self.build_error(error.msg, line_number) from None
            except (ValueError, RecursionError) as error:
                raise self.build_error(error, line_number) from None
            else:
                self.advance_to(end)
                return line_number, value


def read_json_values(path: FilePath, encoding: str | None, max_length: int | None = None) -> Iterator[tuple[int, Any]]:
    """Yield each value of a file with its line number. Values may be JSON Lines, indented, or the elements of arrays.

    `max_length` limits the characters of the whole file.
    """
    scanner = JsonScanner(read_limited_blocks(path, encoding, None, max_length), files.get_display_name(path))
    while scanner.peek_character():
        if scanner.skip_character("["):
            while not scanner.skip_character("]"):
                yield scanner.decode_value()
                scanner.skip_character(",")
        else:
            yield scanner.decode_value()
        scanner.skip_character(",")
