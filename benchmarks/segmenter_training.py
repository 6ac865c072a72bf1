"""Training on PKU: the closed track beside CRFsuite, and the open lexicons."""

import tempfile
import time
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import pycrfsuite
from common import parse_corpora_directory, print_table, read_pku
from segmentation_accuracy import compute_word_f1, data_sources

import kugiri
from kugiri import Doc

SIX_TEMPLATES = ((-1,), (0,), (1,), (-1, 0), (0, 1), (-1, 1))
CRFSUITE_PARAMETERS = {"c2": 0.05, "max_iterations": 150}


def extract_crfsuite_features(text: str) -> list[list[str]]:
    chars = ["^", *(unicodedata.normalize("NFKC", char) for char in text), "$"]
    return [
        [
            f"{template_index}{''.join(chars[i + shift] for shift in shifts)}"
            for template_index, shifts in enumerate(SIX_TEMPLATES)
        ]
        for i in range(1, len(text) + 1)
    ]


def get_position_tags(word: str) -> list[str]:
    if len(word) == 1:
        return ["S"]
    non_final_tags = ["B", "B2", "B3"] + ["M"] * len(word)
    return [*non_final_tags[: len(word) - 1], "E"]


def train_crfsuite(training: list[Doc], test: list[Doc]) -> list[object]:
    """Six tags and six templates, timed without feature extraction."""
    trainer = pycrfsuite.Trainer(params=CRFSUITE_PARAMETERS, verbose=False)
    for doc in training:
        trainer.append(
            extract_crfsuite_features(doc.text), [tag for word in doc.words for tag in get_position_tags(word)]
        )
    tagger = pycrfsuite.Tagger()
    with tempfile.TemporaryDirectory() as directory:
        start = time.perf_counter()
        trainer.train(f"{directory}/model")
        seconds = time.perf_counter() - start
        tagger.open(f"{directory}/model")

        def segment(text: str) -> list[str]:
            tags = tagger.tag(extract_crfsuite_features(text))
            return "".join(f" {char}" if tag in "SB" else char for char, tag in zip(text, tags, strict=True)).split()

        return ["CRFsuite, closed", compute_word_f1(segment, test), seconds]


def train_tracks(corpora_directory: Path, training: list[Doc], test: list[Doc]) -> Iterator[list[object]]:
    """Kugiri's time includes reading the corpus and writing the model."""
    corpus = corpora_directory / "data/measure-only/sighan2005/pku_training.reconstructed.utf8.xz"
    for name, lexicons in (
        ("closed", []),
        ("open lexicons", data_sources.read_chinese_lexicons(corpora_directory / "data")),
    ):
        with tempfile.TemporaryDirectory() as directory:
            start = time.perf_counter()
            nlp = kugiri.train(corpus, f"{directory}/model", lexicons=lexicons)
            seconds = time.perf_counter() - start
        yield [f"Kugiri, {name}", compute_word_f1(nlp.cut, test), seconds]
    yield train_crfsuite(training, test)


def main() -> None:
    corpora_directory = parse_corpora_directory(__doc__)
    print_table(
        "Trained on PKU (reconstructed)",
        ["", "F1", "seconds"],
        train_tracks(corpora_directory, *read_pku(corpora_directory)),
    )


if __name__ == "__main__":
    main()
