"""`kugiri proofread`."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import kugiri
from kugiri.cli import options
from kugiri.cli.options import AsJson
from kugiri.errors import KugiriError
from kugiri.util import files, outputs

if TYPE_CHECKING:
    from kugiri.proofread import Review
    from kugiri.proofread.classifier.evaluation import CrossValidationResult, RankingMetrics

app = typer.Typer(no_args_is_help=True, help="Rank sentences by their need for checking, and find typos.")

# The exit status when a --fail-on condition is met.
FAIL_ON_EXIT_STATUS = 3
DOCUMENT_EXTENSIONS = (".md", ".markdown", ".mdx", ".txt")
LabelFiles = Annotated[list[str], typer.Argument(metavar="LABELS", help="JSON Lines from kugiri proofread label.")]
Backend = Annotated[
    str | None, typer.Option(metavar="linear|neural", help="By default linear, or neural with --encoder.")
]
Encoder = Annotated[str | None, typer.Option(metavar="NAME", help="A Hugging Face encoder's name or directory.")]
Epochs = Annotated[int | None, typer.Option(help="The maximum number of epochs.", show_default="20; neural 50")]
Patience = Annotated[
    int | None, typer.Option(help="Stop after this many epochs without improvement.", show_default="2; neural 15")
]
Language = Annotated[
    str | None, typer.Option("--lang", metavar="ja|zh", help="The language. By default, it is detected.")
]
Seed = Annotated[int, typer.Option(help="The random seed for folds, resampling and shuffling.")]


@app.command("check")
def check_documents(
    model: Annotated[
        str, typer.Option("--model", "-m", metavar="MODEL", help="ja, zh or a proofreading model's path.")
    ],
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILE", help="Documents, or directories of them; by default standard input."),
    ] = None,
    output_format: Annotated[str | None, options.make_format_option("lines, jsonl or html", "lines")] = None,
    level: Annotated[
        int, typer.Option(min=0, max=4, help="The lowest level that the lines format lists; 4 lists only findings.")
    ] = 3,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CONDITION",
            help=(
                f"Exit with {FAIL_ON_EXIT_STATUS} on any finding (findings), on one kind of finding, or at or"
                " above a level (1 to 3). May be repeated."
            ),
        ),
    ] = None,
    markdown: Annotated[
        bool | None, typer.Option("--markdown/--plain", help="By default all but .txt is Markdown.", show_default=False)
    ] = None,
    words: Annotated[
        list[str] | None,
        typer.Option(
            "--words", "-w", metavar="FILE", help="A list of words that are never reported as typos. May be repeated."
        ),
    ] = None,
    words_encoding: options.WordsEncoding = None,
    encoding: options.Encoding = None,
    output: options.Output = files.STANDARD_STREAM,
) -> None:
    """Check documents. A level is a priority for review, not a claim that a sentence is false."""
    from kugiri.formats.documents import read_text
    from kugiri.proofread.checker import MAX_DOCUMENT_LENGTH
    from kugiri.proofread.findings.finding import MESSAGE_TEMPLATES
    from kugiri.proofread.reports import FORMATS

    # Static site generators keep documents under names such as _posts and _index.md.
    paths = [
        path for path, _ in files.expand_directories(paths or [files.STANDARD_STREAM], DOCUMENT_EXTENSIONS, (".",))
    ]
    resolved_format = files.resolve_output_format(output, output_format, FORMATS)
    valid_conditions = ("findings", "1", "2", "3", *MESSAGE_TEMPLATES)
    for condition in fail_on or ():
        if condition not in valid_conditions:
            raise KugiriError(f"--fail-on must be one of {', '.join(valid_conditions)}, not {condition!r}")
    outputs.check_output(output, inputs=[*paths, *(words or ())])
    user_words = [word for path in words or () for word in kugiri.read_words(path, encoding=words_encoding)]
    checker = kugiri.proofread.Checker(model, user_words)
    met_conditions: set[str] = set()

    def generate_reviews() -> Iterator[tuple[str, "Review"]]:
        for path in paths:
            text = read_text(path, encoding, checker.language, max_length=MAX_DOCUMENT_LENGTH)
            try:
                review = checker(text, markdown=files.get_extension(path) != ".txt" if markdown is None else markdown)
            except KugiriError as error:
                raise KugiriError(f"{files.get_display_name(path)}: {error}") from None
            if not review.sentences:
                options.print_warning(f"{files.get_display_name(path)} has no Japanese or Chinese prose")
            for sentence in review.sentences:
                met_conditions.update(map(str, range(1, sentence.level + 1)))
                for finding in sentence.findings:
                    met_conditions.update(("findings", finding.kind))
            yield path, review

    outputs.write_lines(output, kugiri.proofread.report(generate_reviews(), resolved_format, level))
    if not met_conditions.isdisjoint(fail_on or ()):
        raise typer.Exit(FAIL_ON_EXIT_STATUS)


@app.command("label")
def label_histories(
    histories: Annotated[
        list[str],
        typer.Argument(metavar="HISTORY", help="A MediaWiki export, a git repository, or revisions as JSON Lines."),
    ],
    language: Language = None,
    encoding: options.Encoding = None,
    output: options.Output = files.STANDARD_STREAM,
) -> None:
    """Label sentences with levels, by what later edits did to them."""
    from kugiri.proofread.labels import LEVELS

    files.resolve_output_format(output, None, ["jsonl"])
    # In a repository only the documents are inputs, so that earlier labels beside them can be replaced.
    documents = [
        file
        for history in histories
        if Path(history).is_dir()
        for file in files.list_files(history, (".",))
        if files.get_extension(file) in (*DOCUMENT_EXTENSIONS, ".wiki")
    ]
    outputs.check_output(output, inputs=[documents, [path for path in histories if not Path(path).is_dir()]])
    counts = Counter[int]()

    def generate_lines() -> Iterator[str]:
        for label in kugiri.proofread.label(
            histories, language=language, encoding=encoding, warn=options.print_warning
        ):
            counts[label.level] += 1
            yield label.to_json()

    outputs.write_lines(output, generate_lines())
    level_counts = ", ".join(f"{counts[level]:,} of level {level}" for level in LEVELS)
    options.print_message(f"{counts.total():,} labels: {level_counts}")


@app.command("train")
def train_classifier(
    labels: LabelFiles,
    output: options.ModelOutput,
    backend: Backend = None,
    encoder: Encoder = None,
    balance: Annotated[
        str, typer.Option(metavar="METHOD", help="Resample the levels to equal sizes: none, down, mean or up.")
    ] = "none",
    epochs: Epochs = None,
    patience: Patience = None,
    language: Language = None,
    seed: Seed = 0,
    encoding: options.Encoding = None,
) -> None:
    """Train a model that predicts each sentence's level."""
    checker = kugiri.proofread.train(
        labels,
        output,
        backend=backend,
        encoder=encoder,
        balance=balance,
        epochs=epochs,
        patience=patience,
        language=language,
        seed=seed,
        encoding=encoding,
        progress=options.print_message,
    )
    message = f"wrote {output}"
    if metrics := checker.strength:
        message += (
            f"; on {metrics['sentences']:,.0f} held-out sentences, level 3 has a ROC-AUC of {metrics['roc_auc']:.2f}"
        )
    options.print_message(message)


def format_percentage(value: float | None) -> str:
    return "     -" if value is None else f"{value:6.1%}"


def format_ranking(metrics: "RankingMetrics") -> str:
    recalls = ", ".join(f"{cutoff}: {recall:.1%}" for cutoff, recall in metrics["found_in_top"].items())
    return f"ROC-AUC {metrics['roc_auc']:.3f}, recall in the top {recalls}"


def format_result(result: "CrossValidationResult") -> Iterator[str]:
    baselines = result["baselines"]
    yield f"balance {result['balance']}: {result['sentences']:,} sentences in {result['folds']} folds by page"
    yield f"  accuracy {result['accuracy']:.1%}; majority baseline {baselines['majority']['accuracy']:.1%}"
    yield f"  level 3:          {format_ranking(result)}"
    yield f"  length baseline:  {format_ranking(baselines['length'])}"
    yield "  level  precision  recall  ROC-AUC    predicted 0       1       2       3"
    for level, (metrics, row) in enumerate(zip(result["levels"], result["confusion"], strict=True)):
        precision = format_percentage(metrics["precision"])
        recall = format_percentage(metrics["recall"])
        counts = "".join(f"{count:8,}" for count in row)
        yield f"  {level:5}     {precision}  {recall}    {metrics['roc_auc']:.3f}       {counts}"
    losses = " ".join(f"{loss['validation']:.3f}" for loss in result["curves"]["by_epoch"][0])
    yield f"  validation loss by epoch, first fold: {losses}"
    for point in result["curves"]["by_size"][:-1]:
        scores = f"accuracy {point['accuracy']:.1%}, ROC-AUC {point['roc_auc']:.3f}"
        yield f"  with {point['share']:.1%} of the labels: {scores}"


@app.command("eval")
def evaluate_classifier(
    labels: LabelFiles,
    backend: Backend = None,
    encoder: Encoder = None,
    balance: Annotated[
        list[str] | None,
        typer.Option(metavar="METHOD", help="none, down, mean, up or all. May be repeated.", show_default="none"),
    ] = None,
    folds: Annotated[int, typer.Option(help="The number of folds. All labels of a page are in one fold.")] = 10,
    curve: Annotated[
        bool, typer.Option("--curve", help="Also train on an eighth, a quarter and half of the labels.")
    ] = False,
    epochs: Epochs = None,
    patience: Patience = None,
    language: Language = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    encoding: options.Encoding = None,
) -> None:
    """Cross-validate by page."""
    from kugiri.proofread.classifier.trainer import BALANCE_METHODS

    methods = balance or ["none"]
    results = kugiri.proofread.evaluate(
        labels,
        folds=folds,
        curve=curve,
        backend=backend,
        encoder=encoder,
        balance=BALANCE_METHODS if "all" in methods else methods,
        epochs=epochs,
        patience=patience,
        language=language,
        seed=seed,
        encoding=encoding,
        progress=options.print_message,
    )
    lines = map(json.dumps, results) if as_json else chain.from_iterable(map(format_result, results))
    outputs.write_lines(files.STANDARD_STREAM, lines)
