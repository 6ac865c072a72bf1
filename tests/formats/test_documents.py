import gzip
import json

import pytest

from kugiri import KugiriError
from kugiri.formats import documents
from kugiri.formats.documents import read_json_values, read_text
from kugiri.util import files

VALUES = [{"text": "雨\n" * index, "items": [index, None]} for index in range(20)]


@pytest.mark.parametrize(
    "text",
    [
        "\n\n".join(map(json.dumps, VALUES)),
        "\n".join(json.dumps(value, indent=2) for value in VALUES),
        json.dumps(VALUES),
        json.dumps(VALUES, indent=1),
    ],
    ids=["lines", "indented", "array", "indented array"],
)
def test_values_are_read_across_blocks(tmp_path, monkeypatch, text):
    monkeypatch.setattr(files, "BLOCK_SIZE", 16)
    (path := tmp_path / "a.json").write_text(text, "utf-8")
    line_numbers, values = zip(*read_json_values(path, "utf-8"), strict=True)
    assert list(values) == VALUES
    assert all("{" in text.split("\n")[line_number - 1] for line_number in line_numbers)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{}\n{"a": 1', "line 2: this is not JSON"),
        ("[{},\n{}", "truncated"),
        ('{\n"a": no}', "line 2: this is not JSON"),
        ('{"a": [\n' + "1,\n" * 100, "line 1: a JSON value exceeds the limit of 50"),
    ],
)
def test_invalid_json_names_its_line(tmp_path, monkeypatch, text, message):
    monkeypatch.setattr(documents, "MAX_VALUE_LENGTH", 50)
    (path := tmp_path / "a.json").write_text(text, "utf-8")
    with pytest.raises(KugiriError, match=message):
        list(read_json_values(path, None))


def test_the_length_limit_applies_before_the_end_of_the_file_is_read(tmp_path):
    (path := tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"line\n" * 1_000_000)[:-20])
    with pytest.raises(KugiriError, match="limit of 100 characters"):
        read_text(path, None, None, max_length=100)
