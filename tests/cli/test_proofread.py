import json


def test_check_reports_findings_and_fail_on_sets_the_exit_status(run_command, tmp_path):
    (tmp_path / "a.md").write_bytes("# 予定\r\n\r\n締切は4月31日です。\r\n".encode("cp932"))
    assert run_command("proofread", "check", "-m", "ja", "a.md", "--level", "4").startswith("a.md:3:4: date: ")
    rows = map(
        json.loads,
        run_command("proofread", "check", "-m", "ja", "a.md", "-f", "jsonl", "--fail-on", "era").splitlines(),
    )
    assert [(row["text"], row["start"], len(row["findings"])) for row in rows] == [
        ("予定", 2, 0),
        ("締切は4月31日です。", 6, 1),
    ]
    assert (
        run_command("proofread", "check", "-m", "ja", "a.md", "-o", "a.html", "--fail-on", "findings", fails=True) == ""
    )
    assert "4月31日" in (tmp_path / "a.html").read_text("utf-8")


def test_label_train_and_eval_work_together(run_command, tmp_path):
    def generate_revision(page, revision):
        endings = (
            "がある。",
            "が残る。" if revision else "が残っている。",
            "と池が見える。" if revision else "が見える。",
        )
        lines = [
            f"{direction}の{page}番地には古い門{ending}" for direction, ending in zip("東西南", endings, strict=True)
        ]
        return "\n\n".join([*lines, f"町の人口は{page + (600 if revision else 500)}人だという。", f"`{revision}`"])

    records = (
        {"page": f"{page}.md", "text": generate_revision(page, revision)}
        for page in range(12)
        for revision in range(11)
    )
    (tmp_path / "history.jsonl").write_text("\n".join(map(json.dumps, records)), "utf-8")
    run_command("proofread", "label", "history.jsonl", "-o", "labels.jsonl")
    run_command("proofread", "train", "labels.jsonl", "-o", "custom.kugiri")
    assert json.loads(run_command("proofread", "eval", "labels.jsonl", "--folds", "3", "--json"))["roc_auc"] == 1
    assert "balance up" in run_command("proofread", "eval", "labels.jsonl", "--folds", "2", "--balance", "all")
    assert ":1:" in run_command(
        "proofread", "check", "-m", "custom.kugiri", "--level", "0", stdin="町の人口は7人だという。"
    )


def test_check_reads_files_with_an_underscore_prefix(run_command, tmp_path):
    for name in ("_posts/a.md", "blog/_index.md", ".cache/b.md"):
        (path := tmp_path / "site" / name).parent.mkdir(parents=True)
        path.write_text("    締切は6月31日です。", "utf-8")
    report = run_command("proofread", "check", "-m", "ja", "site", "--level", "4").replace("\\", "/")
    assert [line.split(":")[0] for line in report.splitlines()] == ["site/_posts/a.md", "site/blog/_index.md"]
