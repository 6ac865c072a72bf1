"""Language models beside KenLM: agreement, training and scoring. Needs `lmplz`, `build_binary` and `kenlm`."""

import os
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import kenlm
from common import expand_tenfold, measure_commands, parse_corpora_directory, print_table, time_interleaved

from kugiri import lm
from kugiri.util.files import read_lines
from kugiri.util.outputs import write_lines

KENLM_PERPLEXITIES = {3: (743.257, 477.258), 5: (727.795, 467.264)}


def time_training() -> Iterator[list[object]]:
    for name, round_count in (("1M", 3), ("10M", 1)):
        for order in map(str, KENLM_PERPLEXITIES):
            kugiri_command = [
                sys.executable,
                "-m",
                "kugiri",
                "lm",
                "train",
                name,
                "--order",
                order,
                "-o",
                f"{name}.{order}.lm",
            ]
            lmplz = [
                "lmplz",
                "-o",
                order,
                "-S",
                "2G",
                "-T",
                ".",
                "--discount_fallback",
                "--text",
                name,
                "--arpa",
                "k.arpa",
            ]
            binary = ["build_binary", "k.arpa", f"{name}.{order}.binary"]
            runs = [(*measure_commands(kugiri_command), *measure_commands(lmplz, binary)) for _ in range(round_count)]
            seconds, memory, kenlm_seconds, kenlm_memory = map(statistics.median, zip(*runs, strict=True))
            yield [
                name,
                order,
                seconds,
                kenlm_seconds,
                f"{kenlm_seconds / seconds:.1f}x",
                round(memory),
                round(kenlm_memory),
            ]


def measure_agreement(test: list[str]) -> Iterator[list[object]]:
    for order, published in KENLM_PERPLEXITIES.items():
        model = lm.load(f"1M.{order}.lm")
        model.save("ours.arpa")
        result, scores = model.evaluate(test), model.score_many(test)
        differences = []
        for path in ("ours.arpa", f"1M.{order}.binary"):
            reference = kenlm.Model(path)
            differences.append(
                max(abs(reference.score(text) / score - 1) for text, score in zip(test, scores, strict=True))
            )
        yield [
            order,
            f"{result.perplexity:.3f} / {result.known_perplexity:.3f}",
            published,
            *(f"{difference:.0e}" for difference in differences),
        ]


def time_scoring(test: list[str]) -> Iterator[list[object]]:
    sentences = [part for line in test for part in line.replace("。", "。\n").splitlines() if part.strip()]
    million_words = sum(len(text.split()) for text in sentences) / 1e6
    for name in ("1M.3", "1M.5", "10M.5"):
        model, kenlm_model = lm.load(f"{name}.lm"), kenlm.Model(f"{name}.binary")
        runs = {
            "kenlm": lambda score=kenlm_model.score: [score(text) for text in sentences],
            "score": lambda score=model.score: [score(text) for text in sentences],
            "score_many": lambda score_many=model.score_many: score_many(sentences),
        }
        seconds = time_interleaved(runs, 15)
        yield [
            name,
            *(f"{million_words / elapsed:.1f} ({seconds['kenlm'] / elapsed:.1f}x)" for elapsed in seconds.values()),
        ]


def main() -> None:
    directory = (parse_corpora_directory(__doc__) / "data/measure-only/sighan2005").resolve()
    lines = list(read_lines(directory / "pku_training.reconstructed.utf8.xz"))
    test = [line for line in read_lines(directory / "pku_test_gold.utf8") if line.strip()]
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        write_lines("1M", lines)
        write_lines("10M", expand_tenfold(lines))
        print_table("Training", ["words", "order", "seconds", "KenLM's", "ratio", "MB", "KenLM's"], time_training())
        header = ["order", "perplexity", "KenLM's", "largest relative difference: our ARPA in kenlm", "lmplz's model"]
        print_table("Agreement on PKU", header, measure_agreement(test))
        print_table("M words a second", ["model", "kenlm", "score", "score_many"], time_scoring(test))
        os.chdir(Path.home())


if __name__ == "__main__":
    main()
