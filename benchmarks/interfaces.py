"""Every feature through each of its interfaces, on a short input, a usual one, and one ten times as large.

A cell has the seconds, and then the share of them that the same work takes in Python with the model open. The command
line and Ray include starting up, and HTTP leaves out the client's parsing.
With --no-ray the last is left out. Then eight clients load the HTTP API for a minute.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from common import (
    ApiClient,
    measure_commands,
    parse_corpora_directory,
    print_table,
    read_unseen_sentences,
    run_server,
    time_interleaved,
)
from recipe_corpora import read_english_graphs

import kugiri
from kugiri import jieba
from kugiri.formats import jsonl
from kugiri.integrations import arrow, spacy
from kugiri.util.outputs import write_lines

KUGIRI_COMMAND = [sys.executable, "-m", "kugiri"]
# Each request stays within the limits of the API.
LINES_PER_REQUEST = {"cut": 4000, "analyze": 400, "proofread": 4000}
CLIENT_COUNT = 8
LOAD_SECONDS = 60
Runs = dict[str, Callable[[], object]]


class FeatureRuns:
    """Each method returns the runs of a feature on some lines, which are also in `path`."""

    def __init__(self, directory: Path, url: str, use_ray: bool, sentences: dict[str, list[str]]) -> None:
        self.directory, self.path, self.output_path = directory, str(directory / "in.txt"), str(directory / "out")
        self.url, self.use_ray = url, use_ray
        self.ja, self.zh, self.spacy = kugiri.load("ja"), kugiri.load("zh"), spacy.load("ja")
        self.checker, self.reader = kugiri.proofread.Checker("ja"), kugiri.recipes.Reader("en")
        self.lm = kugiri.lm.train(sentences["ja"][::2], directory / "lm", model=self.ja)
        self.decoder = kugiri.lm.Decoder(self.lm, self.ja)

    def prepare_command(self, *arguments: str, ray: bool = False) -> Runs:
        runs = {"command": lambda: measure_commands([*KUGIRI_COMMAND, *arguments])}
        return runs | (
            {"Ray": lambda: measure_commands([*KUGIRI_COMMAND, *arguments, "--ray"])} if ray and self.use_ray else {}
        )

    def prepare_http(self, route: str, lines: list[str], body: Callable[[list[str]], dict]) -> Runs:
        def run() -> None:
            client, size = ApiClient(self.url), LINES_PER_REQUEST.get(route, 1)
            for start in range(0, len(lines), size):
                client.call(route, body(lines[start : start + size]), bytes)

        return {"HTTP": run}

    def prepare_cut(self, lines: list[str]) -> Runs:
        column, table = pa.array(lines), str(self.directory / "in.parquet")
        pq.write_table(pa.table({"text": column}), table)
        return {
            "Python": lambda: all(map(self.zh.cut, lines)),
            "jieba": lambda: all(map(jieba.lcut, lines)),
            "Arrow": lambda: arrow.cut(self.zh, column, threads=1),
            "Parquet": self.prepare_command(
                "cut", "-m", "zh", table, "--column", "text", "-o", f"{self.output_path}.parquet"
            )["command"],
            **self.prepare_http("cut", lines, lambda batch: {"texts": batch, "model": "zh"}),
            **self.prepare_command("cut", "-m", "zh", self.path, "-o", self.output_path, ray=True),
        }

    def prepare_analyze(self, lines: list[str]) -> Runs:
        return {
            "Python": lambda: all(map(jsonl.build_record, self.ja.analyze_many(lines))),
            "spaCy": lambda: all(self.spacy.pipe(lines)),
            "Arrow": lambda: arrow.analyze(self.ja, pa.array(lines)),
            **self.prepare_http("analyze", lines, lambda batch: {"text": "\n".join(batch), "model": "ja"}),
            **self.prepare_command("analyze", "-m", "ja", self.path, "-o", f"{self.output_path}.jsonl", ray=True),
        }

    def prepare_proofread(self, lines: list[str]) -> Runs:
        def check_and_serialize() -> None:
            review = self.checker("\n\n".join(lines))
            all(map(review.serialize_sentence, review.sentences))

        return {
            "Python": check_and_serialize,
            **self.prepare_http("proofread", lines, lambda batch: {"text": "\n\n".join(batch), "model": "ja"}),
            **self.prepare_command("proofread", "check", "-m", "ja", self.path, "-o", f"{self.output_path}.jsonl"),
        }

    def prepare_recipe(self, texts: list[str]) -> Runs:
        paths = [str(self.directory / f"{index}.txt") for index in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            write_lines(path, [text])
        return {
            "Python": lambda: [self.reader(text).as_dict() for text in texts],
            **self.prepare_http("recipe", texts, lambda batch: {"text": batch[0], "model": "en"}),
            **self.prepare_command("recipe", "-m", "en", *paths, "-o", self.output_path),
        }

    def prepare_lm_train(self, lines: list[str]) -> Runs:
        python = {"Python": lambda: kugiri.lm.train(lines, self.output_path, model=self.zh, warn=lambda message: None)}
        return python | self.prepare_command("lm", "train", "-m", "zh", self.path, "-o", self.output_path, ray=True)

    def prepare_lm_eval(self, lines: list[str]) -> Runs:
        python = {"Python": lambda: self.lm.evaluate(lines, model=self.ja)}
        return python | self.prepare_command("lm", "eval", str(self.directory / "lm"), self.path, "-m", "ja")

    def prepare_lm_decode(self, lines: list[str]) -> Runs:
        readings = ["".join(self.ja(line).column("reading")) for line in lines]
        write_lines(self.path, readings)
        python = {"Python": lambda: list(map(self.decoder.decode, readings))}
        return python | self.prepare_command("lm", "decode", str(self.directory / "lm"), self.path, "-m", "ja")

    def prepare_discover(self, lines: list[str]) -> Runs:
        return {"Python": lambda: kugiri.discover(self.zh, lines)} | self.prepare_command(
            "discover", "-m", "zh", self.path
        )

    def prepare_train(self, lines: list[str]) -> Runs:
        kugiri.write_corpus(map(self.zh, lines), self.path, "words")
        python = {"Python": lambda: kugiri.train(self.path, self.output_path, input_format="words")}
        return python | self.prepare_command("train", self.path, "--input-format", "words", "-o", self.output_path)

    def prepare_corpus_stats(self, lines: list[str]) -> Runs:
        kugiri.write_corpus(map(self.zh, lines), self.path, "words")
        python = {"Python": lambda: kugiri.corpus.stats(self.path, input_format="words")}
        return python | self.prepare_command("corpus", "stats", self.path, "--input-format", "words", "--json")


# Each feature's text, and its sentences or recipes in a short input and in a usual one.
SIZES = {
    "cut": ("zh", 1, 50_000),
    "analyze": ("ja", 1, 1000),
    "proofread": ("ja", 1, 1000),
    "recipe": ("recipes", 1, 30),
    "lm_train": ("zh", 20, 5000),
    "lm_eval": ("ja", 1, 5000),
    "lm_decode": ("ja", 1, 100),
    "discover": ("zh", 20, 5000),
    "train": ("zh", 20, 1000),
    "corpus_stats": ("zh", 20, 2000),
}


def format_timing(seconds: dict[str, float], interface: str) -> str:
    if interface == "Python":
        return f"{seconds[interface]:.3g}"
    return f"{seconds[interface]:.3g} ({min(seconds['Python'] / seconds[interface], 1):.0%})"


def time_features(features: FeatureRuns, texts: dict[str, list[str]]) -> Iterator[list[str]]:
    for name, (kind, short_size, usual_size) in SIZES.items():
        table = []
        for size in (short_size, usual_size, 10 * usual_size):
            lines = list(islice(cycle(texts[kind]), size))
            write_lines(features.path, lines)
            runs = getattr(features, f"prepare_{name}")(lines)
            if size == short_size:
                for interface in ("Python", "HTTP", "Arrow", "spaCy", "jieba"):
                    if interface in runs:
                        runs[interface]()  # A warm-up run, which loads the model.
            table.append(time_interleaved(runs, 1))
        for interface in table[0]:
            title = f"{name.replace('_', ' ')}, {usual_size:,}" if interface == "Python" else ""
            yield [title, interface, *(format_timing(seconds, interface) for seconds in table)]


def run_load_test(url: str, server: subprocess.Popen, texts: dict[str, list[str]]) -> None:
    """A failed request raises."""
    end = time.monotonic() + LOAD_SECONDS

    def send_requests(index: int) -> int:
        client, request_count = ApiClient(url), 0
        while time.monotonic() < end:
            start = (997 * index + 5 * request_count) % 10_000
            request_count += 1
            text, recipe = "".join(texts["ja"][start : start + 5]), texts["recipes"][start % 300]
            bodies = {
                "cut": {"texts": texts["zh"][start : start + 50], "model": "zh"},
                "recipe": {"text": recipe, "model": "en"},
            }
            route = ("cut", "analyze", "proofread", "recipe")[request_count % 4]
            client.call(route, bodies.get(route) or {"text": text, "model": "ja"})
        return request_count

    with ThreadPoolExecutor(CLIENT_COUNT) as pool:
        counts, sizes = pool.map(send_requests, range(CLIENT_COUNT)), []
        for _ in range(6):
            time.sleep(LOAD_SECONDS / 6)
            sizes.append(int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(server.pid)])) // 1024)
        print_table(
            f"{CLIENT_COUNT} clients, no error", ["requests", "the server's MB, every sixth"], [[sum(counts), sizes]]
        )


def main() -> None:
    use_ray = "--no-ray" not in sys.argv
    sys.argv = [argument for argument in sys.argv if argument != "--no-ray"]
    corpora_directory = parse_corpora_directory(__doc__)
    texts = {language: read_unseen_sentences(corpora_directory, language) for language in ("ja", "zh")}
    texts["recipes"] = [
        graph.text for split in ("train", "dev", "test") for graph in read_english_graphs(corpora_directory, split)
    ]
    with tempfile.TemporaryDirectory() as directory, run_server("serve") as (server, url):
        features = FeatureRuns(Path(directory), url, use_ray, texts)
        print_table(
            "Seconds",
            ["feature, usual size", "interface", "short", "usual", "ten times"],
            time_features(features, texts),
        )
        run_load_test(url, server, texts)


if __name__ == "__main__":
    main()
