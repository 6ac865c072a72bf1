"""Reading and writing ARPA, the text format of back-off models."""

import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from kugiri.errors import FormatError
from kugiri.formats.base import LineReader
from kugiri.lm.builder.binarizer import CONTEXT_ONLY, NgramEntries, NgramIndex
from kugiri.lm.builder.memory_budget import iter_slices
from kugiri.lm.builder.smoothing import NgramProbabilities
from kugiri.lm.constants import BEGIN, DEFAULT_UNIT, END, MAX_ORDER, SPECIAL_TOKENS, UNITS, UNKNOWN
from kugiri.util import files
from kugiri.util.files import FilePath

COUNT_LINE = re.compile(r"ngram\s*(\d{1,4})\s*=\s*(\d{1,18})", re.IGNORECASE)
SECTION_HEADING = re.compile(r"\\(\d{1,4})\s*-\s*grams\s*:", re.IGNORECASE)
# The log10 probability of <unk> if the file does not list it, as in KenLM.
DEFAULT_UNKNOWN_LOG10 = -100.0
# The range of log10 values, within which their powers are finite and nonzero.
MAX_LOG10_BACKOFF = 100
MIN_LOG10 = -300
# The number of non-blank lines that are searched for \data\.
MAX_PREAMBLE_LINES = 1000
UPPERCASE_UNKNOWN = b"<UNK>"
# The start of the first line, which records a token type other than the default.
UNIT_COMMENT = "# unit: "


class ArpaModel(NamedTuple):
    """The words in id order, the n-grams of each order, and the token type if the file records one."""

    words: list[str]
    orders: Iterator[NgramProbabilities]
    unit: str | None


def format_arpa(words: Sequence[str], orders: Sequence[NgramEntries], unit: str) -> Iterator[str]:
    """Yield an ARPA file in blocks of lines. N-grams that are stored only as contexts are omitted."""
    if unit != DEFAULT_UNIT:
        yield UNIT_COMMENT + unit
    yield "\\data\\"
    for order, entries in enumerate(orders, 1):
        yield f"ngram {order}={np.count_nonzero(entries.probabilities <= 0)}"
    word_array = np.array(words, object)
    for order, entries in enumerate(orders, 1):
        yield f"\n\\{order}-grams:"
        has_backoffs = order < len(orders)
        row_format = "%.9g\t" + " ".join(["%s"] * order) + ("\t%.9g" if has_backoffs else "")
        for block in iter_slices(len(entries.words)):
            rows = np.flatnonzero(entries.probabilities[block] <= 0) + block.start
            columns = [entries.probabilities[rows].tolist(), *word_array[entries.words[rows].T].tolist()]
            if has_backoffs:
                columns.append(entries.backoffs[rows].tolist())
            if len(rows):
                yield "\n".join(map(row_format.__mod__, zip(*columns, strict=True)))
    yield "\n\\end\\"


class ArpaSection:
    """Accumulates the n-grams of one `order`. The unigram section adds its words to `word_ids`."""

    def __init__(self, order: int, word_ids: dict[bytes, int]) -> None:
        self.order = order
        self.word_ids = word_ids
        self.ngram_ids = array("I")  # [n-grams, order]
        self.log_values = array("d")  # [n-grams, 2]: the probability and the back-off weight
        self.line_numbers = array("q")

    def add_ngram(self, fields: list[bytes], line_number: int) -> None:
        order = self.order
        if not order < len(fields) <= order + 2:
            raise FormatError(
                f"a {order}-gram is a probability, {order} words and an optional back-off weight,"
                f" but the line has {len(fields)} fields"
            )
        try:
            probability = float(fields[0])
            backoff = float(fields[-1]) if len(fields) > order + 1 else 0
        except ValueError:
            raise FormatError(f"a {order}-gram's probability or back-off weight is not a number") from None
        if not (probability <= 0 and backoff < MAX_LOG10_BACKOFF):
            raise FormatError(
                f"a probability must be at most 0 and a back-off weight below {MAX_LOG10_BACKOFF}, in log10,"
                f" but they are {probability} and {backoff}"
            )
        if order == 1:
            self.word_ids.setdefault(fields[1], len(self.word_ids))
        try:
            self.ngram_ids.extend(map(self.word_ids.__getitem__, fields[1 : order + 1]))
        except KeyError as error:
            raise FormatError(f"the word {error.args[0].decode()!r} is not among the 1-grams") from None
        self.log_values.extend((probability, backoff))
        self.line_numbers.append(line_number)

    def resolve_uppercase_unknown(self) -> None:
        """Map <UNK> to the id of <unk> in `word_ids`, unless this unigram section lists both."""
        uppercase_id = self.word_ids.get(UPPERCASE_UNKNOWN)
        if uppercase_id is not None and UNKNOWN not in self.ngram_ids:
            del self.word_ids[UPPERCASE_UNKNOWN]
            self.word_ids.update({word: word_id for word_id, word in enumerate(self.word_ids)})
            for index, word_id in enumerate(self.ngram_ids):
                if word_id == uppercase_id:
                    self.ngram_ids[index] = UNKNOWN
                elif word_id > uppercase_id:
                    self.ngram_ids[index] = word_id - 1
        self.word_ids.setdefault(UPPERCASE_UNKNOWN, UNKNOWN)


def read_header(lines: Iterator[str]) -> tuple[list[int], str]:
    """Return the declared number of n-grams of each order, and the first line after the header."""
    if not any(line.strip().lower() == "\\data\\" for line in islice(lines, MAX_PREAMBLE_LINES)):
        raise FormatError("it is neither a Kugiri language model nor ARPA, which begins with \\data\\")
    counts: list[int] = []
    for line in map(str.strip, lines):
        match = COUNT_LINE.fullmatch(line)
        if not match and counts:
            return counts, line
        if not match or int(match[1]) != len(counts) + 1 or len(counts) == MAX_ORDER:
            raise FormatError(f"expected ngram {len(counts) + 1}=COUNT, for up to {MAX_ORDER} orders, not {line!r:.40}")
        counts.append(int(match[2]))
    raise FormatError("the file ends in its header; is it truncated?")


def read_sections(reader: LineReader, word_ids: dict[bytes, int]) -> list[ArpaSection]:
    lines = reader.iter_nonblank()
    counts, heading = read_header(lines)
    sections = [ArpaSection(order, word_ids) for order in range(1, len(counts) + 1)]
    for section, expected_count in zip(sections, counts, strict=True):
        match = SECTION_HEADING.fullmatch(heading)
        if match and int(match[1]) == section.order:
            for line in lines:
                fields = line.encode().split()  # In ARPA, only ASCII whitespace separates words.
                if fields[0][0] == ord("\\"):
                    heading = line.strip()
                    break
                section.add_ngram(fields, reader.line_number)
            else:
                raise FormatError("the file ends without \\end\\; is it truncated?")
        elif expected_count:
            raise FormatError(f"expected \\{section.order}-grams:, not {heading:.40}")
        count = len(section.line_numbers)
        if count != expected_count:
            raise FormatError(f"there are {count:,} {section.order}-grams, but the header declares {expected_count:,}")
        if section.order == 1:
            section.resolve_uppercase_unknown()
    if heading.lower() != "\\end\\":
        raise FormatError(f"expected \\end\\, not {heading:.40}")
    return sections


def convert_sections(sections: Sequence[ArpaSection], vocabulary_size: int, name: str) -> Iterator[NgramProbabilities]:
    """Yield each order's probabilities. A context that the file does not list is added as CONTEXT_ONLY."""
    ngrams = [np.array(section.ngram_ids, np.uint32).reshape(-1, section.order) for section in sections]
    index = NgramIndex(ngrams, len(sections))
    for section, keys, rows in zip(sections, [None, *index.keys], index.indices, strict=True):
        permutation = np.argsort(rows, kind="stable")
        duplicates = permutation[1:][np.diff(rows[permutation]) == 0]
        if len(duplicates):
            line_number = section.line_numbers[duplicates.min()]
            raise FormatError(f"this {section.order}-gram is listed twice").with_location(name, line_number)
        values = np.tile([CONTEXT_ONLY, 1], (vocabulary_size if keys is None else len(keys), 1))
        if keys is None:
            values[UNKNOWN, 0] = 10**DEFAULT_UNKNOWN_LOG10
        values[rows] = 10 ** np.array(section.log_values).reshape(-1, 2).clip(MIN_LOG10)
        if keys is None and CONTEXT_ONLY in values[[BEGIN, END], 0]:
            raise FormatError(f"{name} lacks <s> or </s> among its 1-grams")
        yield NgramProbabilities(keys, values[:, 0], values[:, 1] if section.order < len(sections) else None)


def read_arpa(path: FilePath, encoding: str | None) -> ArpaModel:
    name = files.get_display_name(path)
    word_ids = {token.encode(): word_id for word_id, token in enumerate(SPECIAL_TOKENS)}
    lines = files.read_lines(path, encoding)
    first_line = next(lines, "")
    unit = next((unit for unit in UNITS if first_line.strip() == UNIT_COMMENT + unit), None)
    reader = LineReader(chain([first_line], lines))
    with reader.locate_errors(name):
        sections = read_sections(reader, word_ids)
    if word_ids[UPPERCASE_UNKNOWN] == UNKNOWN:
        del word_ids[UPPERCASE_UNKNOWN]
    return ArpaModel([word.decode() for word in word_ids], convert_sections(sections, len(word_ids), name), unit)
