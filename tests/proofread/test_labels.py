import pytest

from kugiri.proofread import Label, read_labels


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '[\n  {\n    "Text": "雨だ。",\n    "Level": "3",\n    "Page": 7\n  },\n  {}\n]'),
        ("a.jsonl", '{"text": "雨だ。", "level": 3.0, "page": 7.0, "context": null, "lost": null}'),
        ("a.csv", "Labels\n\nPage;Text;Level\n7;雨だ。;3\n;;\n"),
        ("a.tsv", "\ttext\tlevel\tpage\tcontext\n0\t雨だ。\t3.0\t7\t{'kind': 'text', 'cited': False}\n"),
    ],
)
def test_label_files_from_other_programs_are_read(tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8-sig")
    assert read_labels(tmp_path / name) == [Label("雨だ。", 3, "7")]


@pytest.mark.parametrize(
    "text", ["page\ttext\tlevel\r\na\t門がある。\t3\r\n", '\n{"page": "a", "text": "門がある。", "level": 3}\n']
)
def test_a_txt_file_may_hold_a_table_or_json(tmp_path, text):
    (tmp_path / "labels.txt").write_bytes(text.encode("utf-16"))
    assert [(label.page, label.level) for label in read_labels(tmp_path / "labels.txt")] == [("a", 3)]
