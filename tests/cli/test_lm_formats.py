"""The formats that `kugiri lm` reads and writes. The commands run in this process, since there are many."""

import json

import pytest
from typer.testing import CliRunner

from kugiri import KugiriError
from kugiri.cli.main import app

WORDS = "他 在 图书馆\n她 去 银行\n"
CONLLU = "".join(
    "".join(f"{index}\t{word}" + "\t_" * 8 + "\n" for index, word in enumerate(line.split(), 1)) + "\n"
    for line in WORDS.splitlines()
)
JSON_LINES = '{"text": "他 在 图书馆"}\n{"text": "她 去 银行"}\n'
TABLE = "id,text\n1,他 在 图书馆\n2,她 去 银行\n"
KALDI = "utt1 他 在 图书馆\nutt2 她 去 银行\n"


@pytest.fixture
def run_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, stdin="", fails=False):
        result = CliRunner().invoke(app, arguments, input=stdin)
        assert isinstance(result.exception, KugiriError) if fails else result.exit_code == 0, result.exception
        return str(result.exception) if fails else result.stdout

    return invoke


@pytest.fixture
def trained_model(run_command):
    run_command("lm", "train", "-o", "a.lm", stdin=WORDS)


@pytest.mark.usefixtures("trained_model")
@pytest.mark.parametrize("segmenter_options", [[], ["-m", "zh"]])
@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("a.jsonl", JSON_LINES, []),
        ("a.conllu", CONLLU, []),
        ("a.csv", "Posts\n" + TABLE, ["--column", "text"]),
        ("a.trn", "他 在 图书馆 (u1)\n她 去 银行 (u2)\n", []),
        ("text", KALDI, ["--input-format", "ids"]),
    ],
    ids=["jsonl", "conllu", "csv", "trn", "kaldi"],
)
def test_all_commands_read_each_format_identically(run_command, tmp_path, name, text, options, segmenter_options):
    (tmp_path / name).write_text(text, "utf-8")
    for command in ("score", "eval"):
        assert run_command("lm", command, "a.lm", name, *options, *segmenter_options) == run_command(
            "lm", command, "a.lm", stdin=WORDS
        )
    run_command("lm", "train", name, *options, *segmenter_options, "-o", "b.lm")
    assert (tmp_path / "b.lm").read_bytes() == (tmp_path / "a.lm").read_bytes()
    assert run_command(
        "lm", "mix", "a.lm", "b.lm", "--dev", name, *options, *segmenter_options, "-o", "c.lm"
    ).startswith("0.5000")


@pytest.mark.usefixtures("trained_model")
@pytest.mark.parametrize("segmenter_options", [[], ["-m", "zh"]])
@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("a.csv", TABLE, "--column"),
        ("a.txt", TABLE, "--column text"),
        ("a.txt", JSON_LINES, "--input-format jsonl"),
        ("a.txt", CONLLU, "--input-format conllu"),
        ("a.txt", KALDI, "--input-format ids"),
    ],
    ids=["csv", "table", "jsonl", "conllu", "kaldi"],
)
def test_file_syntax_is_never_read_as_text(run_command, tmp_path, name, text, advice, segmenter_options):
    (tmp_path / name).write_text(text, "utf-8")
    assert advice in run_command("lm", "train", name, *segmenter_options, "-o", "b.lm", fails=True)
    assert advice in run_command("lm", "score", "a.lm", name, *segmenter_options, fails=True)


@pytest.mark.usefixtures("trained_model")
def test_raw_cells_require_analyzer(run_command, tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n1,他在图书馆看书\n", "utf-8")
    assert "with -m" in run_command("lm", "train", "a.csv", "--column", "text", "-o", "b.lm", fails=True)
    assert "with -m" in run_command("lm", "score", "a.lm", stdin="他在图书馆。\n", fails=True)


@pytest.mark.usefixtures("trained_model")
def test_result_files_follow_extension_and_round_trip(run_command, tmp_path):
    (tmp_path / "nbest.txt").write_text('u1,-1,= 他 在\nu2,-1,"她 , 去 ""银行"""\n', "utf-8")
    (tmp_path / "references.txt").write_text('u1 = 他 在\nu2 她 , 去 "银行"\n', "utf-8")
    for name in ("best.csv", "best.tsv", "best.jsonl", "best.txt"):
        run_command("lm", "rescore", "a.lm", "nbest.txt", "--weight", "1", "-o", name)
        assert json.loads(run_command("lm", "accuracy", "references.txt", name, "--json"))["right_sentences"] == 2
        run_command("lm", "rescore", "a.lm", "nbest.txt", "--weight", "1", "--top", "2", "-o", name)
        assert run_command("lm", "rescore", "a.lm", name, "--weight", "1") == 'u1\t= 他 在\nu2\t她 , 去 "银行"\n'
    run_command("lm", "rescore", "a.lm", "nbest.txt", "--weight", "1", "-o", "best.csv")
    assert (tmp_path / "best.csv").read_text("utf-8-sig").splitlines()[:2] == ["id,text", "u1,'= 他 在"]
    run_command("lm", "score", "a.lm", "-o", "scores.jsonl", stdin="他 在\n")
    log10 = json.loads((tmp_path / "scores.jsonl").read_text("utf-8"))["log10"]
    run_command("lm", "score", "a.lm", "-o", "scores.csv", stdin="他 在\n")
    assert (tmp_path / "scores.csv").read_text("utf-8-sig") == f"text,log10\n他 在,{round(log10, 6)}\n"
    assert "parquet" in run_command("lm", "score", "a.lm", "-o", "scores.parquet", stdin="他 在\n", fails=True)
    assert "not csv" in run_command("lm", "score", "a.lm", "--json", "-o", "scores.csv", stdin="他 在\n", fails=True)
    assert "also an input" in run_command(
        "lm", "rescore", "a.lm", "nbest.txt", "--weight", "1", "-o", "nbest.txt", fails=True
    )


@pytest.mark.usefixtures("trained_model")
def test_decode_reads_json_lines_and_full_width_pinyin(run_command, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "ｔａ１　ｚａｉ tushuguan ＤＮＡ ｘｙｚ３"}\n', "utf-8")
    run_command("lm", "decode", "a.lm", "a.jsonl", "-o", "out.csv")
    assert (tmp_path / "out.csv").read_text("utf-8-sig") == "id,text\n1,他在图书馆ＤＮＡｘｙｚ３\n"
