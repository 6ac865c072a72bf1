"""Segmentation speed beside the peers: per sentence, in batches, from a file, and from a cold start."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from common import (
    SegmentFunction,
    discard_results,
    format_speedups,
    load_peers,
    parse_corpora_directory,
    print_table,
    read_unseen_sentences,
    time_interleaved,
)

import kugiri

ROUND_COUNT = 9
FILE_MEGABYTES = (50, 500)
# A process of its own reports its child's peak memory, which would otherwise start from this one's.
PEAK_MEMORY_SCRIPT = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)
COLD_START_SCRIPTS = {
    "Kugiri zh": "import kugiri; kugiri.load('zh').cut('他在图书馆看书')",
    "Kugiri ja": "import kugiri; kugiri.load('ja').cut('図書館で本を読む')",
    "rjieba": "import rjieba; rjieba.cut('他在图书馆看书')",
    "empty Python": "pass",
}


def keep_results(segment: SegmentFunction, sentences: list[str]) -> list[list[str]]:
    return [segment(sentence) for sentence in sentences]


def time_python_calls(corpora_directory: Path, texts: dict[str, list[str]]) -> Iterator[list[object]]:
    for language, sentences in texts.items():
        nlp = kugiri.load(language)
        segmenters = {"Kugiri": nlp.cut, **load_peers(corpora_directory, language)}
        million_characters = sum(map(len, sentences)) / 1e6
        for method, loop in (
            ("one call a sentence", discard_results),
            ("the same, keeping every result", keep_results),
        ):
            runs = {
                name: partial(loop, segment, sentences)
                for name, segment in segmenters.items()
                if name != "jieba" or loop is discard_results
            }
            seconds = time_interleaved(runs, ROUND_COUNT)
            kugiri_seconds = seconds.pop("Kugiri")
            yield [
                language,
                method,
                million_characters / kugiri_seconds,
                format_speedups(seconds, kugiri_seconds, million_characters),
            ]
        runs = {f"cut_many, threads={threads}": partial(nlp.cut_many, sentences, threads) for threads in (1, 2)}
        yield from (
            [language, method, million_characters / elapsed, ""]
            for method, elapsed in time_interleaved(runs, ROUND_COUNT).items()
        )


def measure_peak_megabytes(command: list[str]) -> int:
    """A command's peak resident memory."""
    return round(int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY_SCRIPT, *command])) / 1024)


def run_on_cores(cores: list[int], command: list[str]) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, preexec_fn=lambda: os.sched_setaffinity(0, cores))


def time_file_segmentation(texts: dict[str, list[str]]) -> Iterator[list[object]]:
    """The file repeats the sentences, but only megabytes apart."""
    cores = sorted(os.sched_getaffinity(0))
    for language, sentences in texts.items():
        text = "\n".join(sentences) + "\n"
        for size in FILE_MEGABYTES:
            with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
                copy_count = round(size * 1e6 / len(text.encode()))
                file.writelines([text] * copy_count)
                file.flush()
                os.sync()
                command = [sys.executable, "-m", "kugiri", "cut", "-m", language, file.name]
                one_core_seconds, two_core_seconds = time_interleaved(
                    {str(core_count): partial(run_on_cores, cores[:core_count], command) for core_count in (1, 2)}, 3
                ).values()
                million_characters = copy_count * len(text) / 1e6
                yield [
                    language,
                    size,
                    million_characters / one_core_seconds,
                    million_characters / two_core_seconds,
                    f"{one_core_seconds / two_core_seconds:.2f}x",
                    measure_peak_megabytes(command),
                ]


def time_cold_starts() -> Iterator[list[object]]:
    commands = {name: [sys.executable, "-c", code] for name, code in COLD_START_SCRIPTS.items()}
    commands["kugiri cut -m zh, one line"] = [
        "sh",
        "-c",
        f"echo 他在看书 | {sys.executable} -m kugiri cut -m zh",
    ]
    runs = {name: partial(subprocess.check_output, command) for name, command in commands.items()}
    for name, seconds in time_interleaved(runs, 2 * ROUND_COUNT).items():
        yield [name, f"{seconds:.3f}", measure_peak_megabytes(commands[name])]


def main() -> None:
    corpora_directory = parse_corpora_directory(__doc__)
    texts = {language: read_unseen_sentences(corpora_directory, language) for language in ("zh", "ja")}
    for language, sentences in texts.items():
        print(f"{language}: {len(sentences):,} distinct sentences, {sum(map(len, sentences)):,} characters")
    print_table(
        "From Python",
        ["model", "how", "M chars/s", "against peers (M chars/s)"],
        time_python_calls(corpora_directory, texts),
    )
    header = ["model", "MB", "M chars/s, one core", "two cores", "gain", "peak MB"]
    print_table("A file through `kugiri cut`, start-up included", header, time_file_segmentation(texts))
    print_table("A new process to its first cut", ["", "seconds", "peak MB"], time_cold_starts())


if __name__ == "__main__":
    main()
