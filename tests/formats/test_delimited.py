import csv
import io
import random

import pytest

from kugiri.errors import FormatError
from kugiri.formats.delimited import DelimitedTable, read_table, unescape_formula, write_table
from kugiri.util import files

NAMES = {"id": ["id", "编号"], "text": ["text"]}


def select_rows(text, name="a.csv"):
    return [cells for _, cells in DelimitedTable(text.split("\n"), name, NAMES).select(["id", "text"])]


@pytest.mark.parametrize(
    "text",
    [
        'id,text\n1,"茶, 水"\n2,书',
        "ID;Text\n1;茶, 水\n2;书",
        "text\t编号\n茶, 水\t1\n书\t2",
        "sep=|\nid|text\n1|茶, 水\n2|书",
        'Notes,,\n\n,ｉｄ, text \n,1, "茶, 水"\n,,\n,2,书',
        'Exported,today\nid,text,note\n1,"茶, 水"\nid,text,note\n2,书,x',
        '"id"\t"text"\n"1"\t"茶, 水"\n"2"\t"书"',
        '1\t"茶, 水"\n2\t"书"',
        "1\t茶, 水\n2\t书",
        ',1,"茶, 水",\n,2,书,',
    ],
)
def test_layouts_give_the_same_rows(text):
    assert select_rows(text) == [["1", "茶, 水"], ["2", "书"]]


@pytest.mark.parametrize(
    "texts", [['"早', "午", '晚"', ""], ['"早"', "午", "晚"], ['"早"他说', '"午"', '5"'], ['"早', '"午', '"晚']]
)
def test_quotation_marks_in_raw_tsv_are_text(texts):
    lines = [f"{index}\t{text}".strip() for index, text in enumerate(texts)]
    assert [text for _, text in select_rows("\n".join(["id\ttext", *lines]), "a.tsv")] == texts


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("plain_count", [0, 1200])
def test_quoted_files_round_trip(delimiter, quoting, plain_count):
    generator = random.Random(1)
    for _ in range(10):
        texts = ["".join(generator.choices('书茶,;"\n', k=5)) for _ in range(12)]
        rows = [["0", "书", "茶"]] * plain_count + [["1", *pair] for pair in zip(texts[:6], texts[6:], strict=True)]
        stream = io.StringIO()
        csv.writer(stream, delimiter=delimiter, quoting=quoting).writerows([["id", "text", "note"], *rows])
        table = DelimitedTable(stream.getvalue().splitlines(), "a.txt", NAMES, strip=False)
        assert [cells for _, cells in table] == rows


@pytest.mark.parametrize(
    ("text", "message"),
    [('id,text\n1,"a\nb"\n2,"c\n3,d', "line 4: the CSV cannot"), ("id,text\n\n1,a,b", "line 3: the row has 3 cells")],
)
def test_errors_name_the_first_line_of_the_row(text, message):
    with pytest.raises(FormatError, match=f"a.csv, {message}"):
        select_rows(text)


def test_an_endless_row_is_refused_while_reading(monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE_LENGTH", 1000)
    with pytest.raises(FormatError, match="more than 1,000 characters"):
        list(DelimitedTable(iter(lambda: 'a","b","', None), "a.csv"))


@pytest.mark.parametrize(("name", "line"), [("a.csv", "-1,'=1+1"), ("a.TSV", "-1\t'=1+1")])
def test_written_text_is_not_a_formula(tmp_path, name, line):
    write_table(tmp_path / name, [["id", "text"], [-1, "=1+1"]])
    assert (tmp_path / name).read_text("utf-8").splitlines()[1] == line
    assert [unescape_formula(text) for _, (text,) in read_table(tmp_path / name, NAMES).select(["text"])] == ["=1+1"]


def test_a_data_row_that_begins_with_the_column_name_is_not_the_header():
    table = DelimitedTable(["text", "看书", "text,写字"], "a.csv", {"text": ["text"]})
    assert table.header_line == 1
