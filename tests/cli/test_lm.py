import json

import pytest


def test_train_convert_score_and_mix(run_command, tmp_path):
    (tmp_path / "raw.txt").write_bytes("他在图书馆看书。她在图书馆睡觉。\r\n".encode("gbk") * 3)
    run_command("lm", "train", "raw.txt", "-m", "zh", "-o", "a.arpa", "--order", "2")
    run_command("lm", "convert", "a.arpa", "-o", "a.lm")
    assert run_command("lm", "next", "a.lm", "他 在", "--top", "1").split()[1] == "图书馆"
    result = json.loads(run_command("lm", "eval", "a.lm", "--json", stdin="他 在 火星\n\n"))
    assert (result["sentences"], result["words"], result["unknown_words"]) == (1, 3, 1)
    scores = run_command("lm", "score", "a.arpa", stdin="他 在 火星\n\n").split()
    assert (len(scores), float(scores[0])) == (2, pytest.approx(result["log10"]))
    assert json.loads(run_command("lm", "score", "a.lm", "-m", "zh", "--words", stdin="他在火星"))["words"][2][
        "unknown"
    ]
    assert run_command("lm", "next", "a.lm", "他在", "-m", "zh", "--top", "1").split()[1] == "图书馆"
    assert "with -m" in run_command("lm", "score", "a.lm", "raw.txt", fails=True)
    run_command("lm", "train", "-o", "b.lm", stdin="火星 很 远\n")
    weights = run_command("lm", "mix", "a.lm", "b.lm", "--dev", "raw.txt", "-m", "zh", "-o", "mixed.lm").split()
    assert float(weights[0]) > 0.9


def test_raw_or_empty_text_is_rejected(run_command):
    raw = "今天的天气非常好我们一起去公园散步吧然后回家吃饭\n" * 5
    assert "with -m" in run_command("lm", "train", "-o", "a.lm", stdin=raw, fails=True)
    assert "contains no sentences" in run_command("lm", "train", "-o", "a.lm", fails=True)


def test_decode_rescore_and_accuracy(run_command, tmp_path):
    (tmp_path / "raw.txt").write_text("他在图书馆看书。\n她去银行。\n" * 3, "utf-8")
    (tmp_path / "references.txt").write_text("他在图书馆\n她去银行\n", "utf-8")
    run_command("lm", "train", "raw.txt", "-m", "zh", "--kind", "composite", "-o", "a.lm")
    assert run_command("lm", "decode", "a.lm", "--units", stdin="ta zai tushuguan\n\n") == "他 在 图书馆\n\n"
    run_command("lm", "decode", "a.lm", "--top", "5", "-o", "n.tsv", stdin="ta zai tu shu guan\nta qu yin hang\n")
    best = run_command("lm", "rescore", "a.lm", "n.tsv", "-m", "zh", "--dev", "n.tsv", "--references", "references.txt")
    assert best == "1\t他在图书馆\n2\t她去银行\n"
    assert (
        json.loads(run_command("lm", "accuracy", "references.txt", "--json", stdin=best))["characters"]["accuracy"]
        == 100
    )
    report = run_command("lm", "accuracy", "references.txt", "-m", "zh", stdin="他在图书馆\n他去银行\n")
    assert "(homophone or variant)  2: [她] 去 银行" in report
    assert "either --dev" in run_command("lm", "rescore", "a.lm", "n.tsv", fails=True)
