"""The four models of the ATR study beside Kneser-Ney, the Anthy test, and docs/classes.svg. Takes about 10 minutes."""

import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import matplotlib.pyplot as plt
from common import PROJECT_ROOT, parse_corpora_directory, print_table
from conversion_accuracy import (
    ConversionTask,
    compute_character_accuracy,
    decode_lines,
    read_kyoto_task,
    read_peoples_daily_task,
)

from kugiri import lm
from kugiri.lm.asr.error_classifier import ERROR_KINDS
from kugiri.pipeline.segmenter.lexicon_lookup import ModelLexicon
from kugiri.util.files import read_lines

MODELS = {
    "bigram, Good-Turing": {"order": 2, "smoothing": "good-turing"},
    "trigram, Good-Turing": {"smoothing": "good-turing", "cutoffs": (0, 0, 1)},
    "multi-class bigram": {"kind": "multi-class"},
    "composite bigram": {"kind": "composite"},
    "bigram, Kneser-Ney": {"order": 2},
    "trigram, Kneser-Ney": {},
}
# Tuned on the 5% of People's Daily before its test.
MIXTURE_WEIGHTS = (0.7, 0.3)
CLASS_COUNTS = (50, 100, 200, 500, 1000, 2000, 4000)


def train_models(task: ConversionTask) -> Iterator[tuple[str, lm.LanguageModel, float, lm.LanguageModel | None]]:
    """Each model, the seconds that it took, and a model of characters to use beside it."""
    models = {}
    for name, options in MODELS.items():
        start = time.perf_counter()
        models[name] = lm.train(task.training, unit="id", **options)
        yield name, models[name], time.perf_counter() - start, None
    mixed = lm.mix([models[name], models["composite bigram"]], weights=MIXTURE_WEIGHTS).model
    characters = lm.train(task.training, unit="character", order=5)
    yield "that, mixed with composite", mixed, 0.0, None
    yield "that, with characters", mixed, 0.0, characters
    with mock.patch.object(ModelLexicon, "iter_words", lambda _: iter(())):
        yield "that, without jieba's words", mixed, 0.0, characters


def score_models(task: ConversionTask) -> Iterator[list[object]]:
    for name, model, seconds, characters in train_models(task):
        conversions, speed = decode_lines(model, task.phonetic_lines, characters)
        scores, texts = (
            lm.accuracy(task.test, [conversion.words for conversion in conversions]),
            [doc.text for doc in task.test],
        )
        yield [
            name,
            f"{model.parameters:,}",
            model.evaluate(task.test).known_perplexity,
            *(compute_character_accuracy(texts, conversions, han_only) for han_only in (False, True)),
            scores.words.accuracy,
            scores.ids.accuracy,
            " / ".join(f"{count:,}" for count in scores.errors.values()),
            seconds,
            round(speed),
        ]


def score_anthy(corpora_directory: Path) -> Iterator[list[object]]:
    data_directory = corpora_directory / "data/open"
    rows = [line.split("| |") for line in read_lines(data_directory / "ja/anthy/corpus.1.txt") if line.startswith("|")]
    kana, references = ([row[side].replace("|", "") for row in rows if len(row) == 2] for side in (0, 1))
    text = [
        *read_lines(data_directory / "ja/raw-wikipedia/paragraphs.txt.xz"),
        *read_lines(data_directory / "ja/raw-chat/utterances.txt.xz"),
    ]
    text += (row.split("\t")[1] for row in read_lines(data_directory / "parallel/tanaka/en-ja.tsv.xz"))
    for unit, order in (("word", 3), ("reading", 3), ("character", 5)):
        conversions, speed = decode_lines(lm.train(text, model="ja", unit=unit, order=order, warn=print), kana)
        sentence_accuracy = (
            100
            * sum(conversion.text == reference for conversion, reference in zip(conversions, references, strict=True))
            / len(kana)
        )
        yield [
            unit,
            order,
            len(kana),
            compute_character_accuracy(references, conversions),
            sentence_accuracy,
            round(speed),
        ]


def plot_perplexities(tasks: dict[str, ConversionTask]) -> None:
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "kugiri"}
    figure, panels = plt.subplots(1, len(tasks), figsize=(9, 3.2), layout="constrained")
    for panel, (title, task) in zip(panels, tasks.items(), strict=True):

        def compute_perplexity(task: ConversionTask = task, **options: object) -> float:
            return lm.train(task.training, unit="id", **options).evaluate(task.test).known_perplexity

        for kind in ("multi-class", "composite"):
            panel.plot(
                CLASS_COUNTS, [compute_perplexity(kind=kind, classes=count) for count in CLASS_COUNTS], "o-", label=kind
            )
        for order, style in ((2, "--"), (3, ":")):
            panel.axhline(
                compute_perplexity(order=order), color="grey", linestyle=style, label=f"Kneser-Ney {order}-gram"
            )
        panel.set(title=title, xlabel="classes", ylabel="perplexity", xscale="log")
        panel.set_xticks(CLASS_COUNTS, map(str, CLASS_COUNTS))
    panels[0].legend(frameon=False)
    figure.savefig(PROJECT_ROOT / "docs/classes.svg", metadata={"Date": None, "Creator": None})


def main() -> None:
    corpora_directory = parse_corpora_directory(__doc__)
    tasks = {"Chinese": read_peoples_daily_task(corpora_directory), "Japanese": read_kyoto_task(corpora_directory)}
    header = [
        "model",
        "parameters",
        "perplexity",
        "characters",
        "Han",
        "words",
        "ids",
        " / ".join(ERROR_KINDS),
        "s",
        "chars/s",
    ]
    for title, task in tasks.items():
        print_table(f"{title}, {sum(map(len, task.training)):,} words", header, score_models(task))
    print_table(
        "Anthy",
        ["unit", "order", "sentences", "characters", "whole sentences", "chars/s"],
        score_anthy(corpora_directory),
    )
    plot_perplexities(tasks)


if __name__ == "__main__":
    main()
