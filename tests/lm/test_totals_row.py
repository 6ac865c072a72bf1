"""A spreadsheet's totals row is never read as an utterance."""

import pytest
from support.reference_lm import train_silently

from kugiri import KugiriError, lm
from kugiri.lm.asr.nbest import read_nbest_lists


@pytest.fixture
def write_file(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write


@pytest.mark.parametrize("label", ["Total", "TOTAL:", "合计", "合計"])
@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.csv", "id,text\nu1,甲 乙\nu2,丙\n{},2\n,\n"),
        ("a.csv", 'u1,甲 乙\nu2,丙\n"{}",\n'),
        ("a.csv", "No,id,text\n1,u1,甲 乙\n2,u2,丙\n{},2,\n"),
        ("a.tsv", "u1\t甲 乙\nu2\t丙\n\n{}\t2\n"),
        ("a.txt", "u1 甲 乙\nu2 丙\n{} 2\n"),
        ("a.txt", "u1,甲 乙\nu2,丙\n{},2\n"),
    ],
)
def test_transcript_totals_row_is_skipped(write_file, name, template, label):
    path = write_file(name, template.format(label))
    result = lm.accuracy(path, {"u1": "甲 乙", "u2": "丙"}, language="")
    assert (result.sentences, result.right_sentences) == (2, 2)


@pytest.mark.parametrize("label", ["Total", "合计", "合計"])
@pytest.mark.parametrize("delimiter", [",", "\t", " "])
@pytest.mark.parametrize("header", ["", "id,score,text\n"])
def test_nbest_totals_row_is_skipped(write_file, header, delimiter, label):
    path = write_file("a.txt", f"{header}u,-1,甲\nu,-2,乙\n{label},-3,\n".replace(",", delimiter))
    assert read_nbest_lists(path) == {"u": [("甲", -1), ("乙", -2)]}


def test_training_skips_totals_row_of_transcript(write_file):
    model = train_silently(write_file("text", "u1 甲\nu2 乙\nTotal 2\n"), input_format="ids")
    assert model.words[3:] == ["甲", "乙"]


@pytest.mark.parametrize("text", ["id,text\nu1,甲\n合计,共1条\n", "text\n甲\n合计\n", "text,id\n甲,1\nTotal,2\n"])
def test_ambiguous_totals_row_is_rejected(write_file, text):
    path = write_file("a.csv", text)
    with pytest.raises(KugiriError, match=r"a.csv, line 3: .* looks like a totals row"):
        lm.accuracy(path, path, language="")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "id,text\ntotal,甲\nu1,乙\n"),
        ("a.csv", "id,text\nu1,甲\ntotal-1,合计\n"),
        ("a.txt", "甲 乙\n合计 100\n"),
        ("a.trn", "甲 (u1)\n合计 100 (2)\n"),
    ],
)
def test_utterance_with_totals_label_is_kept(write_file, name, text):
    path = write_file(name, text)
    assert lm.accuracy(path, path, language="").sentences == 2


def test_nbest_list_with_totals_label_as_id_is_kept(write_file):
    path = write_file("a.tsv", "total\t-1\t甲\ntotal\t-2\t乙\n")
    assert read_nbest_lists(path) == {"total": [("甲", -1), ("乙", -2)]}
