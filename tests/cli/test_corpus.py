import csv
import json


def test_a_corpus_is_described_compared_and_reported(run_command, tmp_path):
    (tmp_path / "a").write_text("=1+1 在 图书馆\n" * 30 + "=1 +1 在 图书馆\n", "utf-8")
    (tmp_path / "b").write_text("=1+1 在 图书 馆\n" * 31, "utf-8")
    statistics = json.loads(run_command("corpus", "stats", "a", "--json"))
    assert (statistics["words"], statistics["vocabulary"], len(statistics["weighted_length"])) == (94, 5, 6)
    assert "Weighted word length" in run_command("corpus", "stats", stdin="[red]甲 乙\n")
    assert "图书 馆" in run_command("corpus", "compare", "a", "second=b")
    header, row = list(csv.reader(run_command("corpus", "mistakes", "a", "--csv").lstrip("\ufeff").splitlines()))
    assert {name: cell for name, cell in zip(header, row, strict=True) if name in ("line", "suggested")} == {
        "line": "31",
        "suggested": "'=1+1",
    }
    run_command("corpus", "report", "a", "b", "--as", "annotations")
    assert "Disagreements" in (tmp_path / "report.html").read_text("utf-8")
    assert "would be lost" in run_command("corpus", "report", "a", "-o", "a", fails=True)
