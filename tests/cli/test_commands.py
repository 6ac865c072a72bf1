import json
import subprocess
import sys

import pytest
from hypothesis import given
from support.synthetic_corpus import any_text, generate_corpus, generate_treebank

import kugiri

KUGIRI_COMMAND = [sys.executable, "-m", "kugiri"]


def test_cut_gives_a_line_for_each_line(run_command):
    assert run_command("cut", "-m", "zh", stdin="\ufeff在图书馆\r\n\n 　\n科学家 来") == "在 图书馆\n\n\n科学家 来\n"
    assert run_command("cut", "-m", "zh") == ""


@given(text=any_text.filter(lambda text: "\ud800" not in text))
def test_segmenting_lines_to_bytes_equals_cut(zh, text):
    text = text.replace("\r", "\n")
    expected = "\n".join("｜".join(zh.cut(line)) for line in text.split("\n"))
    assert zh.get_segmenter_component().segmenter.cut_lines(text, "｜".encode()).decode() == expected


def test_cut_keeps_the_order_of_a_large_file_on_threads(run_command, tmp_path, zh):
    lines = [f"第{n}位科学家在图书馆" for n in range(60_000)]
    (tmp_path / "in.txt").write_bytes("\n".join(lines).encode("gbk"))
    run_command("cut", "-m", "zh", "in.txt", "--threads", "4", "-o", "out.txt")
    assert (tmp_path / "out.txt").read_text("utf-8").splitlines() == [" ".join(zh.cut(line)) for line in lines]


def test_cut_answers_each_line_at_once_and_ends_quietly_when_its_reader_does():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*KUGIRI_COMMAND, "cut", "-m", "zh", "--threads", "2"], bufsize=0, **pipes) as process:
        process.stdin.write("在图书馆\n".encode())
        assert process.stdout.readline().decode() == "在 图书馆\n"
        process.stdout.close()
        process.stdin.write("在图书馆\n".encode())
        process.stdin.close()
        assert process.stderr.read() == b""


def test_cut_with_words_patterns_and_a_delimiter(run_command, tmp_path):
    (tmp_path / "words.txt").write_text("Blue Fern咖啡\n", encoding="utf-8")
    options = ["-w", "words.txt", "--pattern", "#.+#", "--delimiter", r"\t"]
    assert (
        run_command("cut", "-m", "zh", *options, stdin="去Blue Fern咖啡#今天真好#") == "去\tBlue Fern咖啡\t#今天真好#\n"
    )


def test_explain_shows_each_boundary_and_its_reason(run_command):
    words, cut, join, *rest = run_command("cut", "-m", "zh", "--explain", stdin="在图书馆 42").splitlines()
    assert words == "在 图书馆 42"
    assert "在|图书馆" in cut
    assert "在图-书馆" in join
    assert "lexicon" in join
    assert [line.split()[-1] for line in rest[1:3]] == ["space", "number"]


def test_train_convert_and_eval(run_command, tmp_path):
    kugiri.write_corpus(generate_corpus(200), tmp_path / "train.txt")
    kugiri.write_corpus(generate_corpus(50, seed=1), tmp_path / "test.txt")
    run_command("convert", "test.txt", "-o", "test.conllu.gz")
    assert run_command("train", "train.txt", "-o", "a.kugiri", "--tags", "4", "--standard", "other=test.txt") == ""
    run_command("train", "test.conllu.gz", "-o", "b.kugiri", "--from", "a.kugiri", "--epochs", "2")
    assert json.loads(run_command("eval", "-m", "b.kugiri", "test.conllu.gz", "--json"))["words"]["f1"] > 0.98
    assert "图书|馆 → 图书馆    在【图书馆】" in run_command("eval", "-m", "zh", stdin="在 图书 馆\n")


def test_analyze_writes_conllu_unless_told_otherwise(run_command, tmp_path):
    rows = run_command("analyze", "-m", "ja", stdin="雨が降る。風が吹く。\n\n").splitlines()
    assert rows[:2] == ["# sent_id = 1", "# text = 雨が降る。"]
    assert rows[2].split("\t")[:8] == ["1", "雨", "雨", "NOUN", "名詞-普通名詞-一般", "_", "3", "nsubj"]
    assert "# sent_id = 2" in rows
    run_command("analyze", "-m", "ja", "-o", "out.html", stdin="雨が降る。")
    assert "<ruby>雨<rt>アメ</rt></ruby>" in (tmp_path / "out.html").read_text("utf-8")


def test_analyze_gives_an_object_for_each_line_with_confidences(run_command):
    first, blank = map(
        json.loads, run_command("analyze", "-m", "zh", "-f", "jsonl", "--confidence", stdin="他来了\n\n").splitlines()
    )
    assert [token["reading"] for token in first["tokens"]] == ["tā", "lái", "le"]
    assert min(first["confidence"]["pos"]) > 0.5
    assert blank["tokens"] == []


def test_analyze_completes_a_corpus(run_command):
    rows = run_command(
        "analyze", "-m", "ja", "--input-format", "words", "-f", "mecab", stdin="図書館 へ\n"
    ).splitlines()
    assert [row.split("\t")[0] for row in rows] == ["図書館", "へ", "EOS"]


def test_analyze_answers_each_line_at_once():
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([*KUGIRI_COMMAND, "analyze", "-m", "zh", "-f", "jsonl"], bufsize=0, **pipes) as process:
        process.stdin.write("在图书馆\n".encode())
        assert json.loads(process.stdout.readline())["text"] == "在图书馆"


def test_every_component_is_trained_and_scored(run_command, tmp_path):
    kugiri.write_corpus(generate_treebank(200), tmp_path / "train.conllu")
    kugiri.write_corpus(generate_treebank(30, seed=1), tmp_path / "test.conllu")
    run_command("train", "train.conllu", "-o", "a.kugiri")
    scores = json.loads(run_command("eval", "-m", "a.kugiri", "test.conllu", "--json"))
    assert min(scores[name]["f1"] for name in ("upos", "xpos", "lemmas", "las", "entities")) > 0.95
    assert scores["readings"]["error_rate"] < 0.05
    assert "\nlas " in run_command("eval", "-m", "a.kugiri", "test.conllu")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("cut -m nowhere", "no model at nowhere"),
        ("cut -m zh missing.txt -o out", "cannot read missing.txt"),
        ("cut -m zh a.txt --encoding klingon", "no text encoding"),
        ("cut -m zh -o out", "standard input, line 2"),
        ("cut -m zh a.txt -o a.txt", "would be lost"),
        ("analyze -m zh a.txt -f knp -o out", "for input only"),
        ("analyze -m zh a.txt --confidence -o out", "--format jsonl"),
        ("train a.txt -o out --input-format slash --layers words,trees", "annotates no trees"),
        ("train a.txt -o a.txt", "would be lost"),
        ("train a.txt -o out", "--input-format slash"),
        ("train a.txt -o out --standard ud", "a name and a corpus"),
        ("eval -m a.txt a.txt", "not a Kugiri model"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_no_file(run_command, tmp_path, arguments, message):
    (tmp_path / "a.txt").write_text("他/r 来/v\n", encoding="utf-8")
    error = run_command(*arguments.split(), stdin=b"ok\n\xff\n", fails=True)
    assert message in error
    assert error.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["a.txt"]
