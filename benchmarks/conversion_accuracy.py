"""Checks that toneless pinyin is decoded well enough. It also holds the tests that class_models.py uses."""

import re
import sys
import time
import unicodedata
from pathlib import Path
from typing import NamedTuple

import pypinyin
from common import parse_corpora_directory, print_table

import kugiri
from kugiri import Doc, lm

TARGET_ACCURACY = 92.0
NOT_HAN = re.compile("[^㐀-鿿]")


class ConversionTask(NamedTuple):
    training: list[Doc]
    test: list[Doc]
    phonetic_lines: list[str]


def read_peoples_daily_task(corpora_directory: Path) -> ConversionTask:
    """The last 5% of the lines are held out, and their pinyin is pypinyin's."""
    docs = list(kugiri.read_corpus(corpora_directory / "data/measure-only/peoples-daily-1998/199801.txt.xz", "slash"))
    training, test = docs[: len(docs) * 95 // 100], docs[len(docs) * 95 // 100 :]
    return ConversionTask(training, test, [" ".join(pypinyin.lazy_pinyin(doc.text)) for doc in test])


def read_kyoto_task(corpora_directory: Path) -> ConversionTask:
    """KWDLC and WAC, in Juman's units. The test is KWDLC's, with its own readings."""
    names = ("measure-only/kwdlc/train", "open/ja/wac/train", "measure-only/kwdlc/test")
    kwdlc_docs, wac_docs, test = (list(kugiri.read_corpus(corpora_directory / f"data/{name}.knp.xz")) for name in names)
    return ConversionTask(kwdlc_docs + wac_docs, test, ["".join(doc.column("reading")) for doc in test])


def decode_lines(
    model: lm.LanguageModel, phonetic_lines: list[str], characters: lm.LanguageModel | None = None
) -> tuple[list[lm.Conversion], float]:
    """The best conversions, and how many characters of them were written in a second."""
    decoder = lm.Decoder(model, characters=characters)
    start = time.perf_counter()
    conversions = [decoder.decode(line)[0] for line in phonetic_lines]
    return conversions, sum(len(conversion.text) for conversion in conversions) / (time.perf_counter() - start)


def compute_character_accuracy(
    references: list[str], conversions: list[lm.Conversion], han_only: bool = False
) -> float:
    """Widths are normalized, since neither pinyin nor kana shows them."""

    def normalize_text(text: str) -> str:
        return NOT_HAN.sub("", text) if han_only else unicodedata.normalize("NFKC", text)

    hypotheses = [normalize_text(conversion.text) for conversion in conversions]
    scores = lm.accuracy(list(map(normalize_text, references)), hypotheses, language="", case_sensitive=True)
    return scores.characters.accuracy


def main() -> None:
    task = read_peoples_daily_task(parse_corpora_directory(__doc__))
    conversions, _ = decode_lines(
        lm.train(task.training), task.phonetic_lines, lm.train(task.training, unit="character", order=5)
    )
    scores = [
        compute_character_accuracy([doc.text for doc in task.test], conversions, han_only) for han_only in (False, True)
    ]
    print_table(
        "People's Daily, by a trigram of words and a 5-gram of characters",
        ["characters", "Han alone", "target"],
        [[*scores, TARGET_ACCURACY]],
    )
    if scores[0] < TARGET_ACCURACY:
        sys.exit("decoding is below its target")


if __name__ == "__main__":
    main()
