import json

from support.domain_corpus import GOLD_DOCS, NAME, TEXTS

import kugiri


def test_discover_output_is_a_user_dictionary_for_cut(run_command, tmp_path):
    text = "她取出玄霜鉴走了。\n他把玄霜鉴交给了师父\n没有人见过玄霜鉴的样子"
    run_command("discover", "-m", "zh", "-o", "new.csv", stdin=text)
    assert (tmp_path / "new.csv").read_text("utf-8").splitlines()[1].startswith("玄霜鉴,3,")
    assert run_command("cut", "-m", "zh", "-w", "new.csv", stdin="玄霜鉴定") == "玄霜鉴 定\n"


def test_discover_rejects_empty_input(run_command):
    assert "holds no text" in run_command("discover", "-m", "zh", stdin="\n", fails=True)


def test_project_is_not_created_when_an_input_is_missing(run_command, tmp_path):
    assert "cannot read" in run_command("project", "add", "domain", "-m", "zh", "--text", "missing.txt", fails=True)
    assert not (tmp_path / "domain").exists()


def test_project_add_info_export_and_model(run_command, tmp_path):
    (tmp_path / "raw.txt").write_bytes("\r\n".join(TEXTS).encode("utf-16"))
    kugiri.write_corpus(GOLD_DOCS[:9], tmp_path / "marks.part")
    run_command("project", "add", "domain", "-m", "zh", "--text", "raw.txt", "--import", "marks.part", "--author", "甲")
    summary = json.loads(run_command("project", "info", "domain", "--json"))
    assert (summary["sentences"], summary["answers"], summary["authors"]) == (24, {"words": 9}, {"甲": 9})
    expected_export = (tmp_path / "marks.part").read_text("utf-8")
    assert run_command("project", "export", "domain", "-f", "kytea-partial") == expected_export
    run_command("project", "model", "domain", "-o", "my.kugiri")
    assert NAME in run_command("cut", "-m", "my.kugiri", stdin=TEXTS[-3]).split()
    assert "project itself" in run_command("annotate", "domain", "-o", "./domain", fails=True)


def test_simulate_reports_both_strategies(run_command, tmp_path):
    kugiri.write_corpus(GOLD_DOCS[:18], tmp_path / "train.txt")
    kugiri.write_corpus(GOLD_DOCS[18:], tmp_path / "test.txt")
    output = run_command("simulate", "-m", "zh", "train.txt", "--test", "test.txt", "--budgets", "30", "--json")
    base_record, active_record, _, random_record = map(json.loads, output.splitlines())
    assert (active_record["way"], random_record["way"]) == ("chosen", "random")
    assert active_record["simulated_answers"] > 0
    assert random_record["simulated_answers"] > 0
    assert active_record["f1"] > base_record["f1"]
