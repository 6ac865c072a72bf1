"""Runs the documented example of the extra that is named, in the current directory. `.ci/versions` calls it."""

import doctest
import json
import re
import subprocess
import sys
import urllib.request
from pathlib import Path

import kugiri

ROOT = Path(__file__).resolve().parent.parent
COMMAND = [sys.executable, "-m", "kugiri"]


def run_command(arguments: str) -> str:
    return subprocess.check_output([*COMMAND, *arguments.split()], encoding="utf-8")


def run_doc_section(page: str, title: str) -> None:
    section = (ROOT / "docs" / page).read_text("utf-8").split(f"\n## {title}\n")[1].split("\n## ")[0]
    result = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(section, {}, title, page, 0))
    assert result.attempted and not result.failed


def check_arrow() -> None:
    import pyarrow.parquet

    from kugiri.integrations import arrow

    texts, expected = pyarrow.array(["在图书馆", None]), [["在", "图书馆"], None]
    assert arrow.cut(kugiri.load("zh"), texts).to_pylist() == expected
    pyarrow.parquet.write_table(pyarrow.table({"body": texts}), "posts.parquet")
    run_command("cut -m zh posts.parquet --column body -o cut.parquet")
    assert pyarrow.parquet.ParquetFile("cut.parquet").read()["words"].to_pylist() == expected


def check_huggingface() -> None:
    import tokenizers

    from kugiri.integrations import huggingface

    run_doc_section("guides/integrations.md", "Hugging Face tokenizers")
    nlp = kugiri.load("zh")
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({"在": 0, "图书馆": 1}))
    tokenizer.pre_tokenizer = huggingface.pre_tokenizer(nlp)
    huggingface.save(tokenizer, "tokenizer.json")
    assert huggingface.load("tokenizer.json", nlp).encode("在图书馆").ids == [0, 1]


def check_neural() -> None:
    labels = [
        {"text": f"第{index}の町には森がある。", "level": index % 4, "page": str(index % 7)} for index in range(56)
    ]
    Path("labels.jsonl").write_text("".join(f"{json.dumps(label)}\n" for label in labels))
    encoder = "distilbert/distilbert-base-multilingual-cased"
    run_command(f"proofread train labels.jsonl --backend neural --balance up --encoder {encoder} -o mine.kugiri")
    from kugiri.proofread import Checker

    assert Checker("mine.kugiri")("第3の町には森がある。").sentences[0].level in range(4)


def check_ray() -> None:
    Path("corpus").mkdir()
    Path("corpus/a.txt").write_text("本を買った。\n", "utf-8")
    run_command("analyze -m ja corpus/ -o analysed/ --format jsonl --ray")
    assert Path("analysed/a.jsonl").read_text("utf-8") == run_command("analyze -m ja corpus/a.txt --format jsonl")


def check_report() -> None:
    Path("raw.txt").write_bytes((ROOT / "examples/ja.txt").read_bytes())
    run_command("analyze -m ja raw.txt -o corpus.conllu")
    run_command("corpus report corpus.conllu -o report.html")
    assert "<svg" in Path("report.html").read_text("utf-8")


def check_spacy() -> None:
    run_doc_section("guides/integrations.md", "spaCy")


def check_web() -> None:
    with subprocess.Popen([*COMMAND, "serve", "-m", "zh", "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            origin = next(match[0] for line in server.stderr or () if (match := re.search(r"http://[\w.:]+", line)))
            body, headers = json.dumps({"texts": ["在图书馆"]}).encode(), {"Content-Type": "application/json"}
            with urllib.request.urlopen(urllib.request.Request(f"{origin}/api/cut", body, headers)) as response:
                assert json.load(response) == {"words": [["在", "图书馆"]]}
        finally:
            server.terminate()


def check_wiki() -> None:
    revisions = "".join(
        f"<revision><id>{index}</id><text>この[[神社]]は'''{year}年'''に町の北側に建てられた。</text></revision>"
        for index, year in enumerate((1850, 1862), 1)
    )
    export = f"<mediawiki><page><title>神社</title><ns>0</ns><id>1</id>{revisions}</page></mediawiki>"
    Path("export.xml").write_text(export, "utf-8")
    run_command("proofread label export.xml -o labels.jsonl")
    label = json.loads(Path("labels.jsonl").read_text("utf-8"))
    assert (label["text"], label["level"]) == ("この神社は1850年に町の北側に建てられた。", 3)


if __name__ == "__main__":
    globals()[f"check_{sys.argv[1]}"]()
