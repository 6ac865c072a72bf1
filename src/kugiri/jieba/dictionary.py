"""Reading jieba's dictionary files, and matching their words in a list of tokens."""

import os
import re
from collections.abc import Callable, Container, Iterable, Iterator
from itertools import islice
from pathlib import Path

from kugiri.errors import FormatError
from kugiri.text.lexicon import Entry, validate_word
from kugiri.util import files
from kugiri.util.files import FilePath

Text = str | bytes
COUNT = re.compile(r"\d{1,18}")
FLAG = re.compile("[A-Za-z_]+")
LOWER_CASE_FLAG = re.compile("[a-z]+")
SEPARATOR = re.compile(r'[\t,;]|，\d|^"')
SAMPLE_LINE_COUNT = 20


def decode_text(text: Text) -> str:
    """Bytes are UTF-8, or else GBK, as they are to jieba."""
    if not isinstance(text, bytes):
        return text
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text.decode("gbk", "ignore")


def parse_entry(line: str) -> Entry:
    """Parse `word [count] [flag]` from the end of `line`, since the word may hold spaces."""
    fields = line.rsplit(None, 2)
    has_count_and_flag = len(fields) == 3 and bool(COUNT.fullmatch(fields[1]) and FLAG.fullmatch(fields[2]))
    # Without a count, only a lower-case field is a flag: "Edu Trust" is one word.
    flag = fields.pop() if has_count_and_flag or (len(fields) > 1 and LOWER_CASE_FLAG.fullmatch(fields[-1])) else None
    count = int(fields.pop()) if len(fields) > 1 and COUNT.fullmatch(fields[-1]) else None
    return Entry(validate_word(line.rsplit(None, (flag is not None) + (count is not None))[0]), count, flag)


def is_delimited(path: FilePath) -> bool:
    """Whether most of the first lines of `path` hold a column separator, as a list saved from a spreadsheet does."""
    head = list(islice(filter(str.strip, files.read_lines(path, language="zh")), SAMPLE_LINE_COUNT))
    return 2 * sum(bool(SEPARATOR.search(line)) for line in head) > len(head)


def read_entries(source: FilePath | Iterable[Text]) -> Iterator[Entry]:
    """Read a dictionary from a path or an open file. A path may also name a delimited word list."""
    if isinstance(source, str | os.PathLike):
        Path(source).stat()  # jieba's callers catch FileNotFoundError.
        if Path(source).is_file() and is_delimited(source):
            from kugiri.formats.word_lists import read_words

            yield from read_words(source, language="zh").get_entries()
            return
        name = files.get_display_name(source)
        lines = files.read_lines(source, language="zh")
    else:
        name = str(getattr(source, "name", "the dictionary"))
        lines = map(decode_text, source)
    for line_number, line in enumerate(lines, 1):
        if stripped := line.lstrip("\ufeff").strip():
            try:
                yield parse_entry(stripped)
            except FormatError as error:
                raise error.with_location(name, line_number) from None


def collect_prefixes(words: Iterable[str]) -> set[str]:
    """The proper prefixes of `words` that have two characters or more."""
    return {word[:end] for word in words if len(word) > 2 for end in range(2, len(word))}


def merge_known_words(words: list[str], is_known: Callable[[str], object], prefixes: Container[str]) -> list[str]:
    """Merge each longest run of `words` whose concatenation is known. `prefixes` are those of the known words."""
    merged = []
    next_index = 0
    while next_index < len(words):
        longest = concatenation = words[next_index]
        next_index += 1
        end = next_index
        while end < len(words):
            concatenation += words[end]
            end += 1
            if is_known(concatenation):
                longest = concatenation
                next_index = end
            if concatenation not in prefixes:
                break
        merged.append(longest)
    return merged
