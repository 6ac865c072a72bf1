"""`kugiri eval`."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

import kugiri
from kugiri.cli import options
from kugiri.util import files, outputs

if TYPE_CHECKING:
    from kugiri.evaluation.components import Scores


def evaluate_model(
    model: options.Model,
    gold: Annotated[
        list[str] | None, typer.Argument(metavar="GOLD", help="Gold corpora; by default standard input.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with scores from 0 to 1.")] = False,
    vocabulary: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The vocabulary for OOV metrics; by default the training corpus's."),
    ] = None,
    max_mistakes: Annotated[
        int, typer.Option("--errors", min=0, help="The number of most frequent segmentation errors to show.")
    ] = 20,
    words: options.WordLists = None,
    words_encoding: options.WordsEncoding = None,
    patterns: options.Patterns = None,
    user_patterns: options.UserPatterns = None,
    standard: options.Standard = None,
    input_format: options.InputFormat = None,
    encoding: options.Encoding = None,
) -> None:
    """Analyze the raw text of a gold corpus, and score every component that it has annotations for."""
    inputs = [gold or files.STANDARD_STREAM, vocabulary, words]
    outputs.check_output(files.STANDARD_STREAM, inputs=inputs)
    nlp = options.load_analyzer(model, standard, patterns, user_patterns, words, words_encoding)
    scores = kugiri.score(
        nlp,
        gold or files.STANDARD_STREAM,
        vocabulary=vocabulary,
        input_format=input_format,
        encoding=encoding,
    )
    if as_json:
        lines = [json.dumps(scores.as_dict(max_mistakes), ensure_ascii=False, indent=2)]
    else:
        lines = list(format_scores(scores, max_mistakes))
    outputs.write_lines(files.STANDARD_STREAM, lines)


def format_scores(scores: "Scores", max_mistakes: int) -> Iterator[str]:
    """Yield the lines of the plain-text report."""
    words = scores.words
    yield f"words        {words.gold_words:,} gold, {words.found_words:,} found, {words.right_words:,} right"
    for name, value in (
        ("precision", words.precision),
        ("recall", words.recall),
        ("F1", words.f1),
        ("OOV rate", words.oov_rate),
        ("OOV recall", words.oov_recall),
        ("IV recall", words.iv_recall),
    ):
        percentage = "-" if value is None else f"{100 * value:.2f}"
        yield f"{name:<12} {percentage}"
    if scores.layers:
        yield f"\n{'':<14}  precision  recall      F1     gold"
    for name, counts in scores.layers.items():
        percentages = f"{100 * counts.precision:9.2f}  {100 * counts.recall:6.2f}  {100 * counts.f1:6.2f}"
        yield f"{name:<14}  {percentages}  {counts.gold:7,}"
    if scores.unscored_entities:
        label_counts = ", ".join(f"{count:,} {label}" for label, count in scores.unscored_entities.items())
        yield f"\nentities not scored, because the corpus never uses their label: {label_counts}"
    if scores.reading_error_rate is not None:
        yield f"\nreadings: {scores.reading_error_rate:.2%} of {scores.reading_characters:,} characters wrong"
    mistakes = words.mistakes[:max_mistakes]
    if mistakes:
        yield "\nmost frequent errors in words: times, gold → found, first context"
    for count, gold, predicted, before, after in mistakes:
        yield f"{count:>6}  {'|'.join(gold)} → {'|'.join(predicted)}    {before}【{''.join(gold)}】{after}"
