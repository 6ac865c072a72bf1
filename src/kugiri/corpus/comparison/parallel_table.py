"""Reading parallel text from the columns of a CSV or TSV file."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from statistics import mode

from kugiri.analyzer import load
from kugiri.corpus.indexed_corpus import MAX_TOKEN_COUNT, IndexedCorpus
from kugiri.corpus.sources import ReadOptions, analyze_lines
from kugiri.errors import FormatError, KugiriError
from kugiri.formats import delimited
from kugiri.formats.format_detection import SAMPLE_LINE_COUNT
from kugiri.text.language_detection import detect_language
from kugiri.util import files
from kugiri.util.files import FilePath

NumberedRow = tuple[int, list[str]]
# The table is held in memory. Its columns of sentences may have this many characters in all.
MAX_TABLE_LENGTH = 4 * MAX_TOKEN_COUNT
# A column's name in a header consists of these terms, as in 日文原文, 中文(简体) and source_text.
HEADER_TERMS = (
    "日本語 日本语 日语 日語 日文 和文 中文 汉语 漢語 华语 華語 中国語 中國語 英語 英语 英文 简体 簡體 簡体 繁体 繁體 "
    "原文 译文 譯文 訳文 和訳 英訳 中訳 対訳 翻訳 翻译 翻譯 参考 例文 例句 句子 文本 本文 内容 "
    "番号 编号 編號 序号 序號 備考 备注 備註 メモ 出典 来源 來源 日付 日期 分類 分类 类别 テキスト 源语言 目标语言 "
    "japanese chinese english source target translation original sentence text src tgt id no notes note "
    "ja jp zh cn tw en us"
)
HEADER_NAME = re.compile(rf"(?:{'|'.join(HEADER_TERMS.split())}|[-_ .#()\d])*+")


def is_header(cells: list[str], following_rows: list[list[str]]) -> bool:
    """Whether `cells` name the columns of `following_rows`."""
    names = [delimited.normalize_name(cell) for cell in cells if cell]
    if all(HEADER_NAME.fullmatch(name) and not name.isdigit() for name in names):
        return True
    if all(name.isascii() or HEADER_NAME.fullmatch(name) for name in names):
        return bool(detect_language(chain.from_iterable(following_rows)))

    def has_row_numbers(column_index: int) -> bool:
        return all(column_index < len(row) and row[column_index].isdigit() for row in following_rows)

    return len(following_rows) > 1 and any(
        not cell.isdigit() and has_row_numbers(column_index) for column_index, cell in enumerate(cells)
    )


def find_first_data_row(rows: list[list[str]]) -> int:
    """The index of the first row of sentences, below any titles and the header."""
    widths = [delimited.count_nonblank(cells) for cells in rows[: delimited.HEADER_ROWS]]
    first_wide_row = next((index for index, width in enumerate(widths) if width > 1), 0)
    # The header is the first row of several cells, or a wider one just below such a title.
    for index in (widths.index(max(widths[: first_wide_row + 4])), first_wide_row):
        if is_header(rows[index], rows[index + 1 :]):
            return index + 1
    return first_wide_row


def has_sentences(cells: list[str]) -> bool:
    """Whether a column has sentences, rather than ids, dates, a few repeated categories or occasional notes."""
    nonblank = [cell for cell in cells if cell]
    text = " ".join(nonblank)
    if 2 * len(nonblank) < len(cells) or sum(map(str.isalpha, text)) <= sum(map(str.isdigit, text)):
        return False
    if 10 * len(set(nonblank)) <= len(nonblank) and max(map(len, nonblank)) <= 4:
        return False
    return bool(detect_language(nonblank)) or len(text.split()) > 1.5 * len(nonblank)


def select_columns(
    table: delimited.DelimitedTable, rows: Iterable[NumberedRow], columns: Sequence[int], width: int
) -> Iterator[NumberedRow]:
    """The cells of `columns` (from 1) in each row. No cell may be empty, and no row wider than `width`."""
    total_length = 0
    for line_number, cells in rows:
        # A delimiter in unquoted text shifts the cells after it.
        if table.delimiter != "\t" and any(cells[width:]):
            message = f"the row has {len(cells)} cells, and others {width}; quote a cell that holds {table.delimiter!r}"
            raise FormatError(message).with_location(table.name, line_number)
        for column in columns:
            if column > len(cells) or not cells[column - 1]:
                message = f"column {column} is empty, so the languages are not aligned"
                raise FormatError(message).with_location(table.name, line_number)
        selected = [cells[column - 1] for column in columns]
        total_length += sum(map(len, selected))
        if total_length > MAX_TABLE_LENGTH:
            raise KugiriError(f"{table.name} has more than {MAX_TABLE_LENGTH:,} characters of text; give a sample")
        yield line_number, selected


def read_parallel_table(
    path: FilePath, columns: Sequence[int], options: Sequence[ReadOptions]
) -> dict[str, IndexedCorpus]:
    """A corpus for each of `columns` (from 1) or, if there are none, for each column that holds sentences."""
    # Commas separate columns only in a .csv file, since most lines of plain English have one.
    delimiters = delimited.DELIMITERS if files.get_extension(path) == ".csv" else "\t"
    table = delimited.read_table(path, delimiters=delimiters, encoding=options[0].encoding)
    remaining_rows = iter(table)
    sample = list(islice(remaining_rows, SAMPLE_LINE_COUNT))
    header_row_count = find_first_data_row([cells for _, cells in sample]) if sample else 0
    sample = sample[header_row_count:]
    sample_columns = [list(cells) for cells in zip_longest(*(cells for _, cells in sample), fillvalue="")]
    columns = columns or [column for column, cells in enumerate(sample_columns, 1) if has_sentences(cells)]
    if len(columns) < 2 or len(sample_columns) < 2:
        raise KugiriError(
            f"{table.name} lacks two columns of sentences, with tabs between or in a .csv file; "
            "number them with --columns, or give a file for each language"
        )
    if not all(1 <= column <= len(sample_columns) for column in columns):
        raise KugiriError(
            f"{table.name} has the columns 1 to {len(sample_columns)}, not {', '.join(map(str, columns))}"
        )
    if len(options) not in (1, len(columns)):
        raise KugiriError(f"give -m once for each of the {len(columns)} columns")

    widths = [len(cells) for _, cells in table.sample]
    width = max(mode(widths or [0]), *widths[:header_row_count], *columns)
    rows = list(select_columns(table, chain(sample, remaining_rows), columns, width))
    corpora = {}
    for index, column in enumerate(columns):
        column_options = options[index % len(options)]
        language = detect_language(sample_columns[column - 1]) or "en"
        nlp = column_options.load_analyzer() or load(language)
        docs = analyze_lines(((line_number, cells[index]) for line_number, cells in rows), nlp)
        name = f"{nlp.language or language} (column {column})"
        corpora[name] = IndexedCorpus([(table.name, docs)], column_options.tag_column)
    return corpora
