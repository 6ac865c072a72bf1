"""Corpora, peers and timing functions that the benchmarks share."""

import argparse
import json
import lzma
import os
import platform
import random
import statistics
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import kugiri
from kugiri import Doc
from kugiri.util.files import read_lines

PROJECT_ROOT = Path(__file__).resolve().parent.parent
SegmentFunction = Callable[[str], list[str]]
# For `expand_tenfold`: the share of words that are replaced, and of those that become new words.
REPLACEMENT_RATE = 0.3
NEW_WORD_RATE = 0.003


def parse_corpora_directory(description: str | None) -> Path:
    """The directory with `data/` and `peers/`, from the command line."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpora", type=Path, help="the directory that holds data/ and peers/")
    return parser.parse_args().corpora


def read_pku(corpora_directory: Path) -> tuple[list[Doc], list[Doc]]:
    """The reconstructed PKU training corpus, and the gold test."""
    directory = corpora_directory / "data/measure-only/sighan2005"
    names = ("pku_training.reconstructed.utf8.xz", "pku_test_gold.utf8")
    training, test = (list(kugiri.read_corpus(directory / name)) for name in names)
    return training, [Doc.from_words(doc.words) for doc in test]


def read_unseen_sentences(corpora_directory: Path, language: str) -> list[str]:
    """Distinct sentences of news, and of everyday text, that no bundled model has seen."""
    data_directory = corpora_directory / "data"
    column, suffix = {"ja": (1, "jpn"), "zh": (3, "zho-CN")}[language]
    texts = [row.split("\t")[column] for row in read_lines(data_directory / "open/parallel/jec/jec.tsv")]
    texts += read_lines(data_directory / f"open/parallel/ntrex/newstest2019-ref.{suffix}.txt")
    if language == "zh":
        for name in ("pku_training.reconstructed.utf8.xz", "pku_test_gold.utf8", "msr_test_gold.utf8"):
            texts += (doc.text for doc in kugiri.read_corpus(data_directory / "measure-only/sighan2005" / name))
    else:
        rows = read_lines(data_directory / "measure-only/kwdlc/train.knp.xz")
        morphemes = ("\n" if row == "EOS" else row.split(" ")[0] for row in rows if row[:2] not in ("# ", "* ", "+ "))
        texts += "".join(morphemes).split("\n")
    return list(dict.fromkeys(sentence.text for text in texts for sentence in Doc(text).sentences))


def load_peers(corpora_directory: Path, language: str) -> dict[str, SegmentFunction]:
    """Each peer's fastest way from a string to a list of words."""
    if language == "zh":
        import jieba
        import rjieba

        jieba.setLogLevel(60)
        jieba.initialize()
        return {"rjieba": rjieba.cut, "jieba": jieba.lcut}
    import fugashi
    import vaporetto

    model = lzma.decompress((corpora_directory / "peers/ja-gsd-unidic.kytea.xz").read_bytes())
    tokenize = vaporetto.Vaporetto.create_from_kytea_model(model, norm=True).tokenize_to_string
    parse = fugashi.Tagger("-Owakati").parse
    return {"Vaporetto": lambda text: tokenize(text).split(" "), "MeCab": lambda text: parse(text).split(" ")}


def time_interleaved(runs: Mapping[str, Callable[[], object]], round_count: int) -> dict[str, float]:
    """Each run's median seconds. The runs alternate, so that noise affects all of them."""
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(round_count):
        for name, run in runs.items():
            start = time.perf_counter()
            result = run()
            seconds[name].append(time.perf_counter() - start)
            del result
    return {name: statistics.median(times) for name, times in seconds.items()}


def measure_commands(*commands: list[str]) -> tuple[float, float]:
    """The total seconds of the commands, and their highest peak memory in MB."""
    start, peak = time.perf_counter(), 0
    for command in commands:
        process = subprocess.Popen(command, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            sys.exit(f"{command[0]} failed")
        peak = max(peak, usage.ru_maxrss)
    return time.perf_counter() - start, peak / 1024


class ApiClient:
    def __init__(self, url: str) -> None:
        self.connection = HTTPConnection(urlsplit(url).netloc)

    def call(self, path: str, body: object = None, parse: Callable[[bytes], Any] = json.loads) -> Any:
        data = None if body is None else json.dumps(body, ensure_ascii=False).encode()
        self.connection.request("POST" if data else "GET", f"/api/{path}", data, {"content-type": "application/json"})
        response = self.connection.getresponse()
        content = response.read()
        if response.status != 200:
            raise RuntimeError(content)
        return parse(content)


@contextmanager
def run_server(*arguments: str, directory: str | None = None) -> Iterator[tuple[subprocess.Popen, str]]:
    """A server of the `kugiri` command on a free port, and its address."""
    command = [sys.executable, "-m", "kugiri", *arguments, "--port", "0"]
    with subprocess.Popen(command, cwd=directory, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server, next(word for line in server.stderr for word in line.split() if "://" in word)
        finally:
            server.terminate()
            server.communicate()


def expand_tenfold(lines: list[str]) -> Iterator[str]:
    """The text, and nine copies in which three words in ten are replaced, so that n-grams keep being new."""
    rng = random.Random(0)
    words = [word for line in lines for word in line.split()]

    def perturb_word(word: str) -> str:
        draw = rng.random()
        if draw < NEW_WORD_RATE:
            return "子" + rng.choice(words)
        return rng.choice(words) if draw < REPLACEMENT_RATE else word

    yield from lines
    for line in lines * 9:
        yield " ".join(map(perturb_word, line.split()))


def discard_results(function: Callable[[str], object], texts: Iterable[str]) -> None:
    """Call `function` on each text, and free each result at once."""
    deque(map(function, texts), maxlen=0)


def format_speedups(seconds_by_peer: Mapping[str, float], kugiri_seconds: float, million_characters: float) -> str:
    return ", ".join(
        f"{seconds / kugiri_seconds:.2f}x {name} ({million_characters / seconds:.2f})"
        for name, seconds in seconds_by_peer.items()
    )


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, with each row shown as soon as it is known."""
    print(f"\n{title} (Python {platform.python_version()}, {platform.machine()})\n")
    print(f"| {' | '.join(header)} |\n|{' --- |' * len(header)}", flush=True)
    for row in rows:
        print(
            f"| {' | '.join(f'{cell:.2f}' if isinstance(cell, float) else str(cell) for cell in row)} |",
            flush=True,
        )
