import pytest

import kugiri
from kugiri import KugiriError


@pytest.fixture
def input_path(tmp_path):
    path = tmp_path / "input.txt"
    path.write_text("他在科学院。 天气很好！\n\n我来了\n", "utf-8")
    return path


@pytest.mark.parametrize(
    ("name", "search", "first_line"),
    [
        ("a.txt", False, "他 在 科学院 。"),
        ("a.txt", True, "他 在 科学 学院 科学院 。"),
        ("a.csv", False, "他 在 科学院 。"),
    ],
)
def test_cut_files_writes_a_line_for_each_sentence(zh, input_path, name, search, first_line):
    output_path = input_path.with_name(name)
    kugiri.cut_files(zh, input_path, output_path, sentences=True, search=search)
    assert output_path.read_text("utf-8-sig").splitlines() == [first_line, "天气 很 好 ！", "我 来 了"]


def test_the_sentences_format_keeps_the_text(zh, input_path):
    output_path = input_path.with_name("a.txt")
    kugiri.analyze_files(zh, input_path, output_path, output_format="sentences")
    assert output_path.read_text("utf-8") == "他在科学院。\n天气很好！\n我来了\n"


def test_sentences_cannot_be_combined_with_a_column(zh, input_path):
    with pytest.raises(KugiriError, match="--sentences cannot be combined with --column"):
        kugiri.cut_files(zh, input_path, "-", sentences=True, column="text")
