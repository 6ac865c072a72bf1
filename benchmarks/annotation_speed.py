"""The latency of the annotation page, over HTTP, with 100,000 sentences loaded and with ten times that."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from common import ApiClient, parse_corpora_directory, print_table, read_unseen_sentences, run_server

import kugiri
from kugiri.annotation.records import QUERY_COMPONENTS
from kugiri.util.outputs import write_lines

# Retraining is timed for this many answers, after the warm-up answers.
TIMED_ANSWER_COUNT = 15
WARMUP_ANSWER_COUNT = 200
POLL_SECONDS = 0.02


def build_marks(question: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """An annotation for each occurrence in `question`. Its correctness does not affect the time."""
    for occurrence, sentence in zip(question["spots"], question["sentences"], strict=True):
        start, end, column, value = occurrence["start"], occurrence["end"], "pos", "NOUN"
        if question["layer"] == "words":
            column, value = "gaps", "|" + "-" * (end - start - 1) + "|"
        elif question["layer"] == "entities":
            column, value = "entity", "TERM"
        elif question["layer"] == "trees":
            column, value = "head", None
        yield {"sentence": sentence["id"], "column": column, "start": start, "end": end, "value": value}


def measure_latencies(client: ApiClient, component: str) -> list[str]:
    """A question is fetched just after each answer, and so while the model retrains."""
    save_seconds, query_seconds, update_seconds = [], [], []
    question = client.call(f"project/question?layer={component}")["question"]
    for answer_index in range(WARMUP_ANSWER_COUNT + TIMED_ANSWER_COUNT):
        start = time.perf_counter()
        revision = client.call("project/answers", {"question": question, "marks": list(build_marks(question))})[
            "revision"
        ]
        saved = time.perf_counter()
        question = client.call(f"project/question?layer={component}")["question"]
        save_seconds.append(saved - start)
        query_seconds.append(time.perf_counter() - saved)
        if answer_index >= WARMUP_ANSWER_COUNT - 1:
            while client.call("project")["learned"] < revision:
                time.sleep(POLL_SECONDS)
            update_seconds.append(time.perf_counter() - start)
            time.sleep(0.5)
    percentiles = (
        " / ".join(f"{1000 * value:.0f}" for value in np.percentile(latencies, [50, 95, 100]))
        for latencies in (save_seconds, query_seconds)
    )
    return [*percentiles, f"{statistics.median(update_seconds[1:]):.2f} / {max(update_seconds[1:]):.2f}"]


def generate_distinct_sentences(sentences: list[str], count: int) -> list[str]:
    """Further sentences are made of the halves of two."""
    halves = (
        first[: len(first) // 2] + second[len(second) // 2 :]
        for shift in range(len(sentences))
        for first, second in zip(sentences, sentences[shift:], strict=False)
    )
    return list(islice(dict.fromkeys(islice(halves, count * 11 // 10)), count))


def time_annotation(corpora_directory: Path) -> Iterator[list[object]]:
    for language, count, components in (
        ("zh", 100_000, QUERY_COMPONENTS),
        ("ja", 100_000, QUERY_COMPONENTS),
        ("zh", 1_000_000, QUERY_COMPONENTS[:1]),
    ):
        texts = generate_distinct_sentences(read_unseen_sentences(corpora_directory, language), count)
        with tempfile.TemporaryDirectory() as directory:
            write_lines(f"{directory}/raw.txt", texts)
            options = ["-m", language, "--text", "raw.txt", "--label", "TERM", "--no-browser"]
            start = time.perf_counter()
            with run_server("annotate", "project", *options, directory=directory) as (_, url):
                client, startup_seconds = ApiClient(url), time.perf_counter() - start
                for component in components:
                    yield [language, f"{count:,}", startup_seconds, component, *measure_latencies(client, component)]


def time_discovery(corpora_directory: Path) -> Iterator[list[object]]:
    for count in (10_000, 100_000):
        texts, start = (
            generate_distinct_sentences(read_unseen_sentences(corpora_directory, "zh"), count),
            time.perf_counter(),
        )
        kugiri.discover("zh", texts)
        yield [f"{sum(map(len, texts)):,}", time.perf_counter() - start]


def main() -> None:
    corpora_directory = parse_corpora_directory(__doc__)
    header = [
        "model",
        "sentences",
        "seconds to start",
        "component",
        "saving, ms",
        "next question, ms",
        "updated model, s",
    ]
    print_table(
        "Median / 95th percentile / maximum; for the model, median / maximum",
        header,
        time_annotation(corpora_directory),
    )
    print_table("discover", ["characters", "seconds"], time_discovery(corpora_directory))


if __name__ == "__main__":
    main()
