"""Runs every command and HTTP route that gives JSON, CSV or TSV, and collects the keys and the header rows."""

import contextlib
import csv
import json
import re
import runpy
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from unittest import mock

import pytest
from data.format_1 import corpora, outputs

import kugiri

RECIPE = (
    "豚汁\n\n材料\n豚肉 100g\n大根 1本\nA みそ 大さじ2\nA 酒 少々\n絹さや 4枚\n\n作り方\n1. 大根を切る。\n"
    "2. 鍋で豚肉を3分炒める。\n3. (1)と水400ccを加え、Aを入れる。\n"
)
# In a command, "> FILE" names the file that holds the output, if that is not standard output.
JSON_COMMANDS = [
    "analyze -m ja.kugiri raw.txt --format jsonl",
    "analyze -m ja.kugiri raw.txt --format jsonl --confidence",
    "analyze -m ja.kugiri table.jsonl --column text",
    "cut -m ja.kugiri table.jsonl --column text",
    "convert treebank.jsonl --format jsonl",
    "convert features.conllu --format jsonl",
    "convert marks.part --format jsonl",
    "eval -m ja.kugiri treebank.jsonl errors.kytea --json",
    "discover -m zh new-words.txt --json",
    "discover -m zh new-words.txt -o words.jsonl > words.jsonl",
    "simulate -m ja.kugiri treebank.jsonl --test errors.kytea --budgets 10 --seeds 1 --json",
    *(
        f"simulate -m ja.kugiri treebank.jsonl --test test.jsonl --layer {layer} --budgets 5 --seeds 1 --json"
        for layer in ("tags", "entities", "trees")
    ),
    "project info custom.project --json",
    "project export custom.project --format jsonl",
    "project export custom.project --format jsonl --held-out",
    "recipe -m ja recipe.txt --format json",
    "recipe -m zh negated.txt --format json",
    "recipes eval -m recipe.kugiri graphs.jsonl --json",
    "proofread check -m proofread.kugiri draft.md --format jsonl",
    "proofread label history.jsonl",
    "proofread eval training-labels.jsonl --folds 2 --epochs 2 --curve --json",
    "corpus stats errors.kytea --test errors.kytea --json",
    "corpus stats marks.part --json",
    "corpus mistakes errors.kytea --json",
    "corpus compare ONE=errors.kytea TWO=retagged.kytea --as annotations --json",
    "corpus compare ONE=coarse.txt TWO=fine.txt --as standards --json",
    "corpus compare ONE=coarse.txt TWO=chinese.txt --as parallel --json",
    "lm eval word.lm chinese.txt --json",
    "lm score word.lm chinese.txt --json",
    "lm accuracy references.txt hypotheses.txt --json",
]
TABLE_COMMANDS = [
    "analyze -m ja.kugiri table.csv --column text",
    "cut -m ja.kugiri table.csv --column text",
    "discover -m zh new-words.txt",
    "discover -m zh new-words.txt -o words.csv > words.csv",
    "corpus mistakes errors.kytea --csv",
]
# Any other key is data, such as a label, a tag, an author or the name of a corpus.
SCHEMA_KEY = re.compile(r"[a-z0-9_%. -]+|[BMES][23]?")


def write_inputs(directory):
    """Write the stored files, and the other inputs of the commands, into `directory`."""
    outputs.extract_files(directory)
    docs = list(kugiri.read_corpus(corpora.write_japanese_treebank(directory / "treebank.jsonl", 60, seed=2)))
    corpora.write_japanese_treebank(directory / "test.jsonl", 5, seed=9)
    errors = (directory / "errors.kytea").read_text("utf-8")
    history = [
        {
            "page": f"{page}.md",
            "text": f"{page}番地には門がある。\n\n人口は{page + (600 if revision else 500)}人である。\n\n`{revision}`",
        }
        for page in range(2)
        for revision in range(11)
    ]
    lines_by_name = {
        "raw.txt": outputs.JA_TEXTS,
        "table.csv": ["id,text", f"1,{outputs.JA_TEXTS[0]}"],
        "table.jsonl": [json.dumps({"id": 1, "text": outputs.JA_TEXTS[0]})],
        "features.conllu": ["# sent_id = 1", "1\t猫\t猫\tNOUN\t名詞\tNumber=Sing\t0\troot\t_\tGloss=cat", ""],
        "marks.part": ["猫 が|図-書-館|で 見 た"],
        "new-words.txt": corpora.NEW_WORD_TEXTS,
        "recipe.txt": [RECIPE],
        "negated.txt": ["鸡蛋打散，倒入锅中，不要翻炒。"],
        "graphs.jsonl": map(json.dumps, corpora.build_recipe_graphs(2)),
        "draft.md": [outputs.DRAFT],
        "history.jsonl": map(json.dumps, history),
        "training-labels.jsonl": map(json.dumps, corpora.build_proofreading_labels(400)),
        "retagged.kytea": errors.replace("図書館/名詞", "図書/名詞 館/名詞").replace("猫/名詞", "猫/動詞").splitlines(),
        "coarse.txt": [" ".join(doc.words) for doc in docs],
        "fine.txt": [" ".join(doc.words) for doc in corpora.build_fine_grained_docs(docs[::-1])],
        "chinese.txt": [" ".join(doc.words) for doc in corpora.build_chinese_treebank(60)],
        "references.txt": ["她/r 在/p 做/v 研究/vn"],
        "hypotheses.txt": ["他/r 在/p 做/v 研究/v"],
    }
    for name, lines in lines_by_name.items():
        (directory / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return directory


def run_command(arguments, directory):
    """Run `python -m kugiri` in this process, and return its standard output."""
    with tempfile.TemporaryFile("w+", encoding="utf-8") as stdout:
        with (
            contextlib.chdir(directory),
            contextlib.redirect_stdout(stdout),
            mock.patch.object(sys, "argv", ["kugiri", *arguments]),
        ):
            try:
                runpy.run_module("kugiri", run_name="__main__")
            except SystemExit as error:
                assert not error.code, f"kugiri {' '.join(arguments)} exited with status {error.code}"
        stdout.seek(0)
        return stdout.read()


def read_command_output(command, directory):
    arguments, _, output_name = command.partition(" > ")
    stdout = run_command(arguments.split(), directory)
    return ((directory / output_name).read_text("utf-8") if output_name else stdout).removeprefix("\ufeff")


def collect_key_paths(value, path=""):
    """Return the path of every nested key, such as `tokens[].text`. A key that is data becomes `*`."""
    paths = set()
    if isinstance(value, list):
        for item in value:
            paths |= collect_key_paths(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            child_path = f"{path}.{key if SCHEMA_KEY.fullmatch(key) else '*'}".removeprefix(".")
            paths |= {child_path} | collect_key_paths(item, child_path)
    return paths


def collect_json_keys(text):
    """Return the sorted key paths of a JSON document, or of all the records of JSON Lines."""
    records = [json.loads(text)] if text.startswith("{\n") else map(json.loads, text.splitlines())
    return sorted(set().union(*map(collect_key_paths, records)))


def collect_command_keys(command, directory):
    return collect_json_keys(read_command_output(command, directory))


def read_header_row(command, directory):
    header = read_command_output(command, directory).splitlines()[0]
    return next(csv.reader([header], delimiter="\t" if "\t" in header else ","))


@contextlib.contextmanager
def run_server(arguments, directory):
    """Start `kugiri serve` on a free loopback port, and yield a function that sends it a request."""
    command = [sys.executable, "-m", "kugiri", "serve", "--port", "0", *arguments]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen(command, cwd=directory, **options) as server:
        try:
            matches = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stdout)
            match = next(filter(None, matches), None)
            assert match, f"kugiri serve exited with status {server.wait()} before it printed its URL"

            def send_request(path, body=None, expected_status=200):
                data = None if body is None else json.dumps(body).encode()
                request = urllib.request.Request(match[0] + path, data, {"Content-Type": "application/json"})
                try:
                    response = opener.open(request, timeout=120)
                except urllib.error.HTTPError as error:
                    response = error
                with response:
                    text = response.read().decode()
                    assert response.status == expected_status, f"{path} gave status {response.status}: {text}"
                    return text

            yield send_request
        finally:
            server.terminate()


def wait_for_update(send_request, revision, timeout_seconds=120):
    """Wait until `updates` lists `revision`. The server computes that diff after it has advanced `learned`."""
    deadline = time.monotonic() + timeout_seconds
    while True:
        updates = json.loads(send_request("/api/project"))["updates"]
        if any(update["revision"] >= revision for update in updates):
            return
        assert time.monotonic() < deadline, f"no update for revision {revision} after {timeout_seconds} s"
        time.sleep(0.05)


def collect_openapi_names(schema):
    names = [
        f"schema {name}.{field}"
        for name, definition in schema["components"]["schemas"].items()
        for field in definition["properties"]
        if "ValidationError" not in name  # FastAPI defines these
    ]
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            names += [route, *(f"{route} {parameter['name']}" for parameter in operation.get("parameters", ()))]
    return sorted(names)


def collect_http_keys(directory):
    """Return the key paths of the response of each route, and the names in the OpenAPI schema."""
    pytest.importorskip("fastapi")
    pytest.importorskip("uvicorn")
    keys = {}

    def record_keys(path, body=None, expected_status=200, suffix=""):
        text = send_request(path, body, expected_status)
        keys[f"{'GET' if body is None else 'POST'} {path}{suffix}"] = collect_json_keys(text)
        return text

    (directory / "served.project").write_bytes((directory / "custom.project").read_bytes())
    arguments = ["-m", "ja.kugiri", "-m", "proofread.kugiri", "--project", "served.project"]
    with run_server(arguments, directory) as send_request:
        keys["GET /api/openapi.json"] = collect_openapi_names(json.loads(send_request("/api/openapi.json")))
        record_keys("/api/about")
        record_keys("/api/cut", {"texts": outputs.JA_TEXTS, "model": "ja"})
        record_keys("/api/cut", {"texts": [], "model": "missing"}, 400, " (error)")
        record_keys("/api/analyze", {"text": outputs.JA_TEXTS[0], "model": "ja"})
        record_keys("/api/proofread", {"text": outputs.DRAFT, "model": "proofread", "markdown": True})
        record_keys("/api/recipe", {"text": RECIPE, "model": "ja", "edges": []})
        question = json.loads(record_keys("/api/project/question?layer=words&holder=a"))["question"]
        skip = {"marks": [], "question": question, "id": "skip", "author": "李", "seconds": 1}
        record_keys("/api/project/answers", skip)
        record_keys("/api/project/undo", {"id": "skip"})
        # These marks contradict the model, so the update lists changed sentences.
        marks = [{"sentence": index, "column": "gaps", "start": 2, "end": 5, "value": "||||"} for index in range(3)]
        answer = json.loads(send_request("/api/project/answers", {"marks": marks}))
        wait_for_update(send_request, answer["revision"])
        record_keys("/api/project")
        record_keys("/api/project/sentences")
        record_keys("/api/project/sentences/0")
        record_keys("/api/project/sentences/1", {"held_out": True})
        record_keys("/api/project/text", {"text": "猫が森で手紙を見た。"})
        record_keys("/api/project/labels", {"name": "FOOD"})
        record_keys("/api/project/progress?layer=words")
        record_keys("/api/project/export?format=jsonl")
    with run_server(["-m", "ja.kugiri", "--project", "review.project"], directory) as send_request:
        record_keys("/api/project/question", suffix=" (review)")
    return keys


def collect_all_keys(directory):
    write_inputs(directory)
    return {
        "commands": {command: collect_command_keys(command, directory) for command in JSON_COMMANDS},
        "headers": {command: read_header_row(command, directory) for command in TABLE_COMMANDS},
        "http": collect_http_keys(directory),
    }
