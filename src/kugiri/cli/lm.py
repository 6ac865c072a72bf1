"""`kugiri lm`: training, scoring, interpolating and converting language models."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

import kugiri
from kugiri.cli import options, recognition
from kugiri.cli.lm_options import ArpaUnitOption, LanguageModelArgument, SegmenterOption, parse_number_list
from kugiri.errors import AnnotationError, FormatError, KugiriError
from kugiri.text.doc import Doc
from kugiri.util import files, outputs

app = typer.Typer(no_args_is_help=True, help="Train language models, and score, decode and rescore with them.")

CorporaArgument = Annotated[
    list[str] | None,
    typer.Argument(metavar="CORPUS", help="Files with one sentence per line; by default standard input."),
]
LanguageModelOutput = Annotated[
    str, typer.Option("--output", "-o", metavar="LM", help="The file to write; ARPA if it ends in .arpa.")
]


def to_input_paths(paths: list[str] | None) -> list[Path]:
    return [Path(path) for path in paths or [files.STANDARD_STREAM]]


@app.command("train")
def train_model(
    corpora: CorporaArgument = None,
    *,
    output: LanguageModelOutput,
    kind: Annotated[
        str, typer.Option("--kind", metavar="KIND", help="The model type: back-off, multi-class or composite.")
    ] = "back-off",
    order: Annotated[int | None, typer.Option(help="The maximum n-gram length.", show_default="3; composite 4")] = None,
    classes: Annotated[
        int | None, typer.Option(help="The number of classes on each side of a class-based model.", show_default="2000")
    ] = None,
    sequence_count: Annotated[
        int | None, typer.Option(help="The minimum count of a word sequence in a composite model.", show_default="5")
    ] = None,
    smoothing: Annotated[str, typer.Option(metavar="NAME", help="kneser-ney or good-turing.")] = "kneser-ney",
    unit: Annotated[
        str,
        typer.Option(
            "--unit", metavar="UNIT", help="The token type: word, character, id (word/TAG) or reading (word/READING)."
        ),
    ] = "word",
    cutoffs: Annotated[
        str, typer.Option(metavar="N,N", help="For each order from 1, prune n-grams with at most this count.")
    ] = "",
    vocabulary_size: Annotated[int | None, typer.Option(help="Keep only this many of the most frequent words.")] = None,
    memory: Annotated[
        str, typer.Option(metavar="SIZE", help="The memory budget. Larger arrays are spilled to temporary files.")
    ] = "600M",
    model: SegmenterOption = None,
    input_format: options.InputFormat = None,
    encoding: options.Encoding = None,
    column: options.Column = None,
    ray: options.UseRay = False,
    ray_address: options.RayAddress = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only warnings.")] = False,
) -> None:
    """Train a back-off n-gram model or a class-based model."""
    with options.open_cluster(ray, ray_address) as cluster:
        lm = kugiri.lm.train(
            to_input_paths(corpora),
            output,
            kind=kind.lower(),
            order=order,
            classes=classes,
            sequence_count=sequence_count,
            smoothing=smoothing.lower(),
            unit=unit.lower(),
            cutoffs=parse_number_list("--cutoffs", cutoffs, int),
            vocabulary_size=vocabulary_size,
            model=model,
            memory=memory,
            input_format=input_format,
            encoding=encoding,
            column=column,
            cluster=cluster,
            warn=options.print_warning,
        )
    if not quiet:
        ngram_counts = " / ".join(f"{count:,}" for count in lm.counts)
        options.print_message(f"wrote {output}: {ngram_counts} n-grams, {lm.parameters:,} parameters")


def format_metric(name: str, value: float) -> str:
    formatted_value = f"{value:,}" if isinstance(value, int) else f"{value:,.3f}"
    return f"{name.replace('_', ' '):<18} {formatted_value}"


@app.command("eval")
def evaluate_model(
    path: LanguageModelArgument,
    corpora: CorporaArgument = None,
    as_json: options.AsJson = False,
    unit: ArpaUnitOption = None,
    model: SegmenterOption = None,
    input_format: options.InputFormat = None,
    encoding: options.Encoding = None,
    column: options.Column = None,
) -> None:
    """Print the perplexity of a text, with and without its unknown words, and its bits per sentence."""
    outputs.check_output(files.STANDARD_STREAM, inputs=corpora or [files.STANDARD_STREAM])
    lm = kugiri.lm.load(path, unit=unit)
    metrics = lm.evaluate(
        to_input_paths(corpora), model=model, input_format=input_format, encoding=encoding, column=column
    ).as_dict()
    lines = [json.dumps(metrics)] if as_json else [format_metric(name, value) for name, value in metrics.items()]
    outputs.write_lines(files.STANDARD_STREAM, lines)


@app.command("score")
def score_texts(
    path: LanguageModelArgument,
    texts: options.TextFiles = None,
    as_json: Annotated[
        bool, typer.Option("--json", "--words", help="Write JSON Lines, with each word's score.")
    ] = False,
    unit: ArpaUnitOption = None,
    model: SegmenterOption = None,
    input_format: options.InputFormat = None,
    encoding: options.Encoding = None,
    column: options.Column = None,
    output: options.Output = files.STANDARD_STREAM,
) -> None:
    """Write the log10 probability of each line, table row or corpus document."""
    from kugiri.lm.builder.corpus_reader import create_reader
    from kugiri.lm.result_writer import resolve_results_format, write_records

    texts = texts or [files.STANDARD_STREAM]
    output_format = resolve_results_format(output, [path, texts])
    if as_json:
        if output_format in ("csv", "tsv"):
            raise KugiriError(f"--json writes JSON Lines, not {output_format}; give {output} the extension .jsonl")
        output_format = "jsonl"
    lm = kugiri.lm.load(path, unit=unit)
    reader = create_reader(lm.unit, model, input_format, encoding, column, lm.is_raw_text)

    def score_record(record: str | Doc) -> dict[str, object]:
        sentences = reader.split_record(record)
        if output_format == "jsonl":
            scores = [score for sentence in sentences for score in lm.word_scores(sentence.split())]
            return {"log10": sum(score.log10 for score in scores), "words": [score._asdict() for score in scores]}
        text = record if isinstance(record, str) else record.text
        return {"text": text, "log10": sum(map(lm.score_units, sentences))}

    def score_files() -> Iterator[dict[str, object]]:
        for text_path in reader.expand_paths(texts):
            for record_number, record in enumerate(reader.read_records(text_path), 1):
                try:
                    yield score_record(record)
                except AnnotationError as error:
                    raise FormatError(f"{reader.format_location(text_path, record_number)}: {error}") from None

    write_records(output, score_files(), output_format, ["text", "log10"], plain_columns=["log10"], decimals=6)


@app.command("next")
def predict_next_words(
    path: LanguageModelArgument,
    context: Annotated[
        str, typer.Argument(help="The beginning of a sentence, with whitespace between its words.")
    ] = "",
    top: Annotated[int, typer.Option(min=1, help="The number of words to print.")] = 10,
    unit: ArpaUnitOption = None,
    model: SegmenterOption = None,
) -> None:
    """Print the most likely next words, with their probabilities."""
    from kugiri.lm.builder.corpus_reader import create_reader

    # Under an ASCII locale, Python decodes UTF-8 arguments as surrogates.
    context = context.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
    lm = kugiri.lm.load(path, unit=unit)
    last_sentence = create_reader(lm.unit, model).format_sentence(context).rpartition("\n")[2]
    scores = lm.word_scores(last_sentence, eos=False)
    if scores and scores[-1].unknown:
        advice = "" if model else "; for raw text, pass -m"
        options.print_warning(f"the model lacks the last word, {scores[-1].word}{advice}")
    predictions = lm.next_words(last_sentence, top)
    outputs.write_lines(files.STANDARD_STREAM, (f"{probability:.6f}\t{word}" for word, probability in predictions))


@app.command("mix")
def mix_models(
    paths: Annotated[list[str], typer.Argument(metavar="LM", help="Two or more language models.")],
    output: LanguageModelOutput,
    dev: Annotated[
        list[str] | None, typer.Option(metavar="CORPUS", help="Held-out text to tune the weights on.")
    ] = None,
    weights: Annotated[
        str | None, typer.Option(metavar="N,N", help="The weight of each model, instead of --dev.")
    ] = None,
    unit: ArpaUnitOption = None,
    model: SegmenterOption = None,
    input_format: options.InputFormat = None,
    encoding: options.Encoding = None,
    column: options.Column = None,
) -> None:
    """Interpolate language models into one, and print their weights."""
    mixture = kugiri.lm.mix(
        [kugiri.lm.load(path, unit=unit) for path in paths],
        output,
        dev=to_input_paths(dev) if dev else None,
        weights=None if weights is None else parse_number_list("--weights", weights, float),
        model=model,
        input_format=input_format,
        encoding=encoding,
        column=column,
    )
    lines = [f"{weight:.4f}\t{path}" for weight, path in zip(mixture.weights, paths, strict=True)]
    if output in (files.STANDARD_STREAM, "/dev/stdout"):
        options.print_message("\n".join(lines))
    else:
        outputs.write_lines(files.STANDARD_STREAM, lines)


@app.command("convert")
def convert_model(
    path: LanguageModelArgument,
    output: LanguageModelOutput,
    unit: ArpaUnitOption = None,
    encoding: options.Encoding = None,
) -> None:
    """Convert between an ARPA file and a binary model file, which loads faster."""
    from kugiri.lm.constants import BACK_OFF
    from kugiri.lm.model import check_lm_output

    check_lm_output(output, BACK_OFF, [path])
    kugiri.lm.load(path, unit=unit, encoding=encoding).save(output)


app.command("decode")(recognition.decode_texts)
app.command("rescore")(recognition.rescore_lists)
app.command("accuracy")(recognition.report_accuracy)
