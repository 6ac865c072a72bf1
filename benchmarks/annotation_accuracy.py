"""Adapting `zh` with simulated answers, and discovering words. Exits with 1 if a target is missed."""

import sys
from collections.abc import Iterator
from pathlib import Path

from common import parse_corpora_directory, print_table
from segmentation_accuracy import compute_word_f1, read_test_sets

import kugiri
from kugiri import Doc

ANSWER_COUNT = 500
MIN_ERROR_REDUCTION = 1 / 3
MIN_GOLD_WORD_COUNT = 80


def read_zhuxian(data_directory: Path, split: str) -> list[Doc]:
    docs = kugiri.read_corpus(data_directory / f"measure-only/zhuxian/{split}.zhuxian.wordpos", "underscore")
    return [Doc.from_words(doc.words) for doc in docs]


def score_adaptation(
    data_directory: Path, gold: dict[str, list[Doc]], missed_targets: list[str]
) -> Iterator[list[object]]:
    steps = list(
        kugiri.simulate(
            "zh", read_zhuxian(data_directory, "train"), gold["ZhuXian"], [20, 100, ANSWER_COUNT], count_answers=True
        )
    )
    for step in steps:
        error_reduction = (step.accuracy - steps[0].accuracy) / (1 - steps[0].accuracy)
        yield [
            step.answers,
            step.marked,
            100 * step.accuracy,
            f"{error_reduction:.1%}",
            compute_word_f1(step.model.cut, gold["PKU"]),
        ]
    if error_reduction < MIN_ERROR_REDUCTION:
        missed_targets.append("ZhuXian")


def score_discovery(data_directory: Path, missed_targets: list[str]) -> Iterator[list[object]]:
    for splits in (["train"], ["test"], ["train", "dev", "test"]):
        docs = [doc for split in splits for doc in read_zhuxian(data_directory, split)]
        words = {word for doc in docs for word in doc.words}
        discoveries = kugiri.discover("zh", [doc.text for doc in docs], top=100)
        correct_count = sum(discovery.word in words for discovery in discoveries)
        if len(splits) == 3 and correct_count < MIN_GOLD_WORD_COUNT:
            missed_targets.append("discover")
        yield [", ".join(splits), len(discoveries), correct_count]


def main() -> None:
    data_directory, missed_targets = parse_corpora_directory(__doc__) / "data", []
    gold = read_test_sets(data_directory)
    header = ["simulated answers", "gaps", "F1 on ZhuXian", "fewer errors", "F1 on PKU"]
    print_table(
        "zh, adapted to ZhuXian's training text", header, score_adaptation(data_directory, gold, missed_targets)
    )
    print_table(
        "discover on ZhuXian", ["text", "words listed", "gold words"], score_discovery(data_directory, missed_targets)
    )
    if missed_targets:
        sys.exit(f"missed: {', '.join(missed_targets)}")


if __name__ == "__main__":
    main()
