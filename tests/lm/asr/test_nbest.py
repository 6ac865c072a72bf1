import pytest

from kugiri import KugiriError
from kugiri.lm.asr.nbest import read_nbest_lists


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", "u\t-1\t甲 乙\n\nu\t-2.5\t\n"),
        ("b.tsv", "id\tscore\ttext\trank\nu\t-1\t甲 乙\t1\nu\t-2.5\t\t2\n"),
        ("a.txt", "u -1 甲 乙\r\nu -2.5\r\n"),
        ("commas.txt", "u,-1,甲 乙\nu,-2.5,\n"),
        ("spaces.txt", "id score text\nu -1 甲 乙\nu -2.5\n"),
        ("title.csv", "N-best lists\n\nutt_id;score;hypothesis\nu;-1;甲 乙\nu;−2,5;\n"),
        ("quoted.tsv", '"id"\t"score"\t"text"\n"u"\t-1\t"甲 乙"\n"u"\t-2.5\t""\n'),
        ("a.csv", 'Text,ID,Score\n"甲 乙",u,-1\n,,\n,u,-2.5\n'),
        (
            "a.jsonl",
            '{"id": "u", "hypotheses": [{"text": "甲 乙", "score": -1}]}\n{"id": "u", "text": "", "score": -2.5}',
        ),
    ],
)
def test_lists_are_read_in_each_format(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode("utf-8-sig"))
    assert read_nbest_lists(tmp_path / name) == {"u": [("甲 乙", -1), ("", -2.5)]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("u\t1\t甲\nu\t甲\t2\n", "line 2: a hypothesis is"),
        ("u\t1\t-1\t甲", "4 cells.*add a header"),
        ("u\tnan\t甲", "finite"),
        ('{"id": 1}', "line 1: a line is"),
        ("Run\nu\t-1\t甲\nu\t-2\t乙\n", "line 1: 'Run' has no score"),
        ("u;-1,250;甲\n", "finite score"),
        ("u-1 -1 甲\nu-2 -2 乙\n", "end in a rank"),
        ("\n", "no hypotheses"),
    ],
)
def test_malformed_list_error_names_line(tmp_path, text, message):
    (tmp_path / "a").write_text(text, "utf-8")
    with pytest.raises(KugiriError, match=message):
        read_nbest_lists(tmp_path / "a")


def test_malformed_csv_row_error_names_line(tmp_path):
    (tmp_path / "a.csv").write_text("id,score,text\n\nu,x,甲\nu,1,乙\nu,2,丙\n", "utf-8")
    with pytest.raises(KugiriError, match="line 3: a hypothesis"):
        read_nbest_lists(tmp_path / "a.csv")
