import gzip
import json
import sys
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import kugiri
from kugiri import KugiriError
from kugiri.util import files

CLEAN_CSV = 'id,text\n007,"在图书馆,\n看书"\n8,=1\n9,\n'
SEGMENTED_CSV = '\ufeffid,text,words\r\n007,"在图书馆,\n看书","在 图书馆 , 看书"\r\n8,=1,\'= 1\r\n9,,\r\n'


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN_CSV, "utf-8"),
        (CLEAN_CSV.replace("\n", "\r\n"), "utf-16"),
        ("图书馆的读者意见汇总表\n\n" + CLEAN_CSV.replace("9,", ",\n9"), "gb18030"),
    ],
)
def test_csv_keeps_its_cells_however_it_was_saved(zh, tmp_path, text, encoding):
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    kugiri.cut_files(zh, tmp_path / "a.csv", tmp_path / "b.csv", column="Text")
    assert (tmp_path / "b.csv").read_bytes().decode() == SEGMENTED_CSV


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "a.tsv",
            'id\ttext\n1\t"看书\n2\t"书"\n3\t15"\n',
            'id\ttext\twords\n1\t"看书\t" 看书\n2\t"书"\t" 书 "\n3\t15"\t15 "\n',
        ),
        ("a.tsv", 'id\ttext\n1\t"书\n报"\n', 'id\ttext\twords\n1\t"书\n报"\t书 报\n'),
        ("a.csv", '"备\n注";text\n1;书\n', '"备\n注";text;words\n1;书;书\n'),
        ("a.tsv", 'id\ttext\n1\t"书\n2\t报"\n3\n', 'id\ttext\twords\n1\t"书\t" 书\n2\t报"\t报 "\n3\t\t\n'),
        ("a.tsv", 'id\ttext\n1\t"书"\n', "id\ttext\twords\n1\t书\t书\n"),
        ("a.csv", "sep=;\n日期;今天\nid;text;n\n1;书;1,5\n", "id;text;n;words\n1;书;1,5;书\n"),
        ("a.csv", "id\ttext\n1\t书,报\n", 'id,text,words\n1,"书,报","书 , 报"\n'),
        ("a.csv", 'id, text\n1, "书,报"\n', 'id, text,words\n1,"书,报","书 , 报"\n'),
        ("a.csv", 'text\n""\n书\n', "text,words\n,\n书,书\n"),
    ],
)
def test_quotes_and_line_ends_in_cells(zh, tmp_path, name, text, expected):
    (tmp_path / name).write_text(text, "utf-8")
    kugiri.cut_files(zh, tmp_path / name, tmp_path / f"new.{name}", column="text")
    assert (tmp_path / f"new.{name}").read_text("utf-8-sig") == expected


def test_no_output_replaces_an_input_or_treats_a_file_as_a_directory(tmp_path):
    for name in ("raw/a.txt", "raw/words.txt", "lists/words.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("图书馆的书\n", "utf-8")
    (tmp_path / "chosen").mkdir()
    (tmp_path / "chosen/a.txt").symlink_to(tmp_path / "raw/a.txt")
    nlp = kugiri.load("zh")
    nlp.load_words(tmp_path / "lists/words.txt")
    for source, output in (("chosen", "raw"), ("raw", "lists"), ("chosen", "lists/words.txt/"), ("raw", "raw/all.txt")):
        with pytest.raises(KugiriError, match=r"also an input|it is a file|mix with"):
            kugiri.cut_files(nlp, tmp_path / source, f"{tmp_path}/{output}")


def test_json_lines_keep_their_formatting(zh, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"n": 1.10, "text": "图书馆的书"}\n\n{"text":null} \n', "utf-8")
    kugiri.cut_files(zh, tmp_path / "a.jsonl", tmp_path / "b.jsonl", column="text")
    expected = '{"n": 1.10, "text": "图书馆的书", "words": ["图书馆", "的", "书"]}\n{"text":null, "words": null}\n'
    assert (tmp_path / "b.jsonl").read_text("utf-8") == expected
    kugiri.analyze_files(zh, tmp_path / "b.jsonl", tmp_path / "c.jsonl", column="text")
    assert json.loads(next(files.read_lines(tmp_path / "c.jsonl")))["analysis"]["tokens"][0]["pos"] == "NOUN"


@pytest.mark.parametrize("texts", [["图书馆的书", None] * 3000, []])
def test_parquet_keeps_its_columns_and_its_nulls(zh, tmp_path, texts):
    table = pa.table({"id": pa.array(range(len(texts)), pa.uint16()), "text": pa.array(texts, pa.string())})
    pq.write_table(table, tmp_path / "a.parquet")
    kugiri.cut_files(zh, tmp_path / "a.parquet", tmp_path / "b.parquet", column="text", into="tokens")
    result = pq.read_table(tmp_path / "b.parquet")
    assert result.drop_columns("tokens") == table
    assert result["tokens"].to_pylist() == [text and zh.cut(text) for text in texts]


def test_a_directory_is_written_to_a_directory_or_one_file(ja, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_SIZE", 64)
    (tmp_path / "in/b").mkdir(parents=True)
    (tmp_path / "in/a.txt").write_text("雨が降る。\n" * 20, "utf-8")
    (tmp_path / "in/b/c.txt.gz").write_bytes(gzip.compress("本を読む。".encode()))
    (tmp_path / "in/aa.txt").touch()
    (tmp_path / "in/_SUCCESS").write_text("x")
    kugiri.cut_files(ja, tmp_path / "in", tmp_path / "out", threads=2)
    result = {
        name.as_posix(): list(files.read_lines(path)) for path, name in files.expand_directories([tmp_path / "out"])
    }
    assert result == {"a.txt": ["雨 が 降る 。"] * 20, "aa.txt": [], "b/c.txt.gz": ["本 を 読む 。"]}
    for name in ("all.conllu", "all.html"):
        kugiri.analyze_files(ja, tmp_path / "in", tmp_path / name)
        kugiri.write_corpus(map(ja, [*["雨が降る。"] * 20, "本を読む。"]), tmp_path / f"whole.{name}")
        assert (tmp_path / name).read_bytes() == (tmp_path / f"whole.{name}").read_bytes()
    for output in ("in", "in/b", "in/a.txt"):
        with pytest.raises(KugiriError, match=r"mix with the inputs|also an input"):
            kugiri.cut_files(ja, tmp_path / "in", tmp_path / output)


@pytest.mark.parametrize(
    ("name", "text", "output", "message"),
    [
        ("a.csv", "id,body\n1,书", "b.csv", "no column called 'text'; it has id, body"),
        ("a.csv", "id,type\n1,image\n2,text", "b.csv", "no column called 'text'"),
        ("a.csv", "text,words\n书,", "b.csv", "--into"),
        ("a.csv", "id,text\n1,书,报", "b.csv", "line 2: .*has 3 cells"),
        ("a.csv", 'id,text\n1,"书\n2,报', "b.csv", "unexpected end"),
        ("a.csv", "text\n书", "b.parquet", "its own format"),
        ("a.csv", "text\n书", "b.xlsx", "its own format"),
        ("a.csv", "text\n书", "b.iob", "its own format"),
        ("a.parquet", "PAR1", "b.parquet.gz", "compressed internally"),
        ("a.jsonl", '{"text": "书"}\n{"text": 3}', "b.jsonl", "line 2: 'text' must hold a string"),
        ("a.parquet", "PAR1", "b.parquet", "as Parquet"),
        ("a.txt", "text", "b.txt", "--input-format"),
    ],
)
def test_an_invalid_table_is_reported_and_nothing_is_written(zh, tmp_path, name, text, output, message):
    (tmp_path / name).write_text(text, "utf-8")
    with pytest.raises(KugiriError, match=message):
        kugiri.cut_files(zh, tmp_path / name, tmp_path / output, column="text")
    assert not (tmp_path / output).exists()


@pytest.mark.parametrize(
    ("name", "delimiter", "expected"),
    [
        ("b.csv", " ", '\'= 1\n""\n"书 , 报"\n'),
        ("b.csv", ",", '\'=,1\n\n书,",",报\n'),
        ("b.tsv", "\t", "'=\t1\n\n书\t,\t报\n"),
    ],
)
def test_plain_text_segmented_into_a_table_is_quoted_and_escaped(zh, tmp_path, name, delimiter, expected):
    (tmp_path / "a.txt").write_text("=1\n\n书,报\n", "utf-8")
    kugiri.cut_files(zh, tmp_path / "a.txt", tmp_path / name, delimiter=delimiter)
    assert (tmp_path / name).read_text("utf-8") == "\ufeff" + expected


@pytest.mark.parametrize("process", [kugiri.cut_files, kugiri.analyze_files])
class TestRefusals:
    @pytest.mark.parametrize("extension", ["parquet", "pq", "xlsx", "xml", "knp"])
    def test_extension_of_another_format(self, zh, tmp_path, process, extension):
        (tmp_path / "a.txt").write_text("看书\n", "utf-8")
        with pytest.raises(KugiriError, match=extension):
            process(zh, tmp_path / "a.txt", tmp_path / f"b.{extension}")

    def test_table_without_column(self, zh, tmp_path, process):
        (tmp_path / "a.csv").write_text(CLEAN_CSV, "utf-8")
        with pytest.raises(KugiriError, match="--column"):
            process(zh, tmp_path / "a.csv", tmp_path / "b.txt")

    @pytest.mark.parametrize(("source", "output"), [("a.txt", "-"), (".", "-"), ("-", "-"), ("-", "a.txt")])
    def test_standard_stream_redirected_to_an_input(self, zh, tmp_path, monkeypatch, process, source, output):
        monkeypatch.chdir(tmp_path)
        (path := tmp_path / "a.txt").write_text("看书\n", "utf-8")
        with path.open() as stdin, path.open("a") as stdout, monkeypatch.context() as patch:
            patch.setattr(sys, "stdin", stdin)
            patch.setattr(sys, "stdout", stdout)
            with pytest.raises(KugiriError, match="also an input"):
                process(zh, source, output)
        assert path.read_text("utf-8") == "看书\n"


@pytest.mark.parametrize(
    ("values", "unit"),
    [
        (pa.array([datetime(9999, 12, 31), None]), "us"),
        (pa.array([[{"at": datetime(1, 1, 2)}], None]), "us"),
        (pa.array([1_700_000_000_123_456_789, None], pa.timestamp("ns")), "ns"),
        (pa.array([[("at", 123_456_789)], None], pa.map_(pa.string(), pa.timestamp("ns"))), "ns"),
    ],
)
def test_int96_timestamps_keep_their_values_and_type(zh, tmp_path, values, unit):
    table = pa.table({"time": values, "text": ["书", "报"]})
    pq.write_table(table, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    kugiri.cut_files(zh, tmp_path / "a.parquet", tmp_path / "b.parquet", column="text")
    with pq.ParquetFile(tmp_path / "b.parquet", coerce_int96_timestamp_unit=unit) as file:
        assert "INT96" in [column.physical_type for column in file.schema]
        assert file.read()["time"].to_pylist() == values.to_pylist()


def test_the_new_column_is_in_the_schema_that_spark_reads(zh, tmp_path):
    key = b"org.apache.spark.sql.parquet.row.metadata"
    field = {"name": "text", "type": "string", "nullable": True, "metadata": {}}
    table = pa.table({"text": ["书"]}, metadata={key: json.dumps({"type": "struct", "fields": [field]})})
    pq.write_table(table, tmp_path / "a.parquet")
    kugiri.cut_files(zh, tmp_path / "a.parquet", tmp_path / "b.parquet", column="text")
    words = field | {"name": "words", "type": {"type": "array", "elementType": "string", "containsNull": True}}
    assert json.loads(pq.read_metadata(tmp_path / "b.parquet").metadata[key])["fields"] == [field, words]
