import subprocess
import sys

import pytest

import kugiri


@pytest.fixture(autouse=True)
def input_files(tmp_path):
    (tmp_path / "a.txt").write_text("他 来 了\n她 走 了\n", "utf-8")
    kugiri.lm.train(tmp_path / "a.txt", tmp_path / "a.lm", warn=lambda message: None)


@pytest.mark.parametrize("command", [["discover"], ["proofread", "check"], ["lm", "score", "a.lm"]])
def test_a_model_name_is_not_taken_for_an_input_directory(run_command, tmp_path, command):
    (tmp_path / "zh").mkdir()
    (tmp_path / "zh/result.jsonl").write_text("earlier\n")
    run_command(*command, "-m", "zh", "a.txt", "-o", "zh/result.jsonl")
    assert "earlier" not in (tmp_path / "zh/result.jsonl").read_text("utf-8")


def test_labels_in_a_repository_can_be_replaced_but_its_documents_cannot(run_command, tmp_path):
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for city in ("北京", "上海"):
        (tmp_path / "a.txt").write_text(f"店主在{city}开了第一家书店。\n", "utf-8")
        for arguments in (["init"], ["add", "a.txt"], ["commit", "-m", "Edit a.txt"]):
            subprocess.run([*git, *arguments], cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "labels.jsonl").write_text("earlier\n")
    run_command("proofread", "label", ".", "--lang", "zh", "-o", "labels.jsonl")
    assert "北京" in (tmp_path / "labels.jsonl").read_text("utf-8")
    assert "also an input" in run_command("proofread", "label", ".", "-o", "a.txt", fails=True)


@pytest.mark.parametrize("arguments", [["eval", "a.lm", "a.txt"], ["accuracy", "a.txt", "a.txt"]])
def test_a_report_is_not_appended_to_its_input(tmp_path, arguments):
    with (tmp_path / "a.txt").open("ab") as file:
        command = [sys.executable, "-m", "kugiri", "lm", *arguments]
        process = subprocess.run(command, cwd=tmp_path, stdout=file, stderr=subprocess.PIPE, check=False)
    assert b"also an input" in process.stderr
    assert (tmp_path / "a.txt").read_text("utf-8") == "他 来 了\n她 走 了\n"


def test_an_extension_admits_each_format_that_fits_it(zh, tmp_path):
    kugiri.cut_files(zh, tmp_path / "a.txt", tmp_path / "a.md")
    assert (tmp_path / "a.md").read_text("utf-8") == "他 来 了\n她 走 了\n"
    kugiri.analyze_files(zh, tmp_path / "a.txt", tmp_path / "a.tsv", output_format="iob")
    assert "他\tO\n" in (tmp_path / "a.tsv").read_text("utf-8")


@pytest.mark.parametrize("name", ["a.json", "a.conllu"])
def test_cut_rejects_a_structured_file(zh, tmp_path, name):
    (tmp_path / name).write_text('{"text": "他来了"}\n', "utf-8")
    with pytest.raises(kugiri.FormatError, match=f"{name} is not plain text"):
        kugiri.cut_files(zh, tmp_path / name, tmp_path / "b.txt")
