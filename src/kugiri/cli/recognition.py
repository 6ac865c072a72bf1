"""`kugiri lm decode`, `rescore` and `accuracy`."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

import kugiri
from kugiri.cli import options
from kugiri.cli.lm_options import ArpaUnitOption, LanguageModelArgument, SegmenterOption
from kugiri.errors import FormatError, KugiriError
from kugiri.formats.base import escape_control_characters
from kugiri.util import files, outputs

if TYPE_CHECKING:
    from kugiri.lm import Accuracy

TranscriptFormatOption = Annotated[
    str | None,
    typer.Option(
        "--input-format",
        metavar="FORMAT",
        help="The format of transcripts: lines, ids, trn, csv or a corpus format. By default it is detected.",
    ),
]
# The maximum number of distinct unconverted inputs that `decode` warns about.
MAX_WARNINGS = 20


def decode_texts(
    path: LanguageModelArgument,
    texts: options.TextFiles = None,
    top: Annotated[
        int | None, typer.Option(help="Write this many results for each line, with its number and their scores.")
    ] = None,
    units: Annotated[bool, typer.Option("--units", help="Write the model's tokens, separated by spaces.")] = False,
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            "-m",
            metavar="MODEL",
            help="The analyzer that provides readings.",
            show_default="zh or ja, whichever matches LM",
        ),
    ] = None,
    characters: Annotated[
        str | None, typer.Option(metavar="LM", help="A character language model that also scores each result.")
    ] = None,
    words: options.WordLists = None,
    words_encoding: options.WordsEncoding = None,
    unit: ArpaUnitOption = None,
    input_format: options.InputFormat = None,
    encoding: options.Encoding = None,
    column: options.Column = None,
    output: options.Output = files.STANDARD_STREAM,
) -> None:
    """Convert each line of pinyin to Chinese, or of kana to Japanese."""
    from kugiri.lm.builder.corpus_reader import TokenReader
    from kugiri.lm.decoder import select_bundled_analyzer
    from kugiri.lm.result_writer import resolve_results_format, write_records

    texts = texts or [files.STANDARD_STREAM]
    output_format = resolve_results_format(output, [path, characters, texts, words])
    lm = kugiri.lm.load(path, unit=unit)
    nlp = options.load_analyzer(model or select_bundled_analyzer(lm), None, None, None, words, words_encoding)
    decoder = kugiri.lm.Decoder(lm, nlp, characters)
    reader = TokenReader(lm.unit, None, input_format, encoding, column)

    def decode_files() -> Iterator[dict[str, object]]:
        reported_inputs: set[str] = set()
        line_id = 0
        for text_path in reader.expand_paths(texts):
            for record_number, line in enumerate(reader.read_texts(text_path, nlp.language), 1):
                line_id += 1
                try:
                    conversions = decoder.decode(line, 1 if top is None else top)
                except KugiriError as error:
                    raise FormatError(f"{reader.format_location(text_path, record_number)}: {error}") from None
                for letters in conversions[0].unread:
                    if letters not in reported_inputs and len(reported_inputs) < MAX_WARNINGS:
                        reported_inputs.add(letters)
                        location = reader.format_location(text_path, record_number)
                        options.print_warning(f"{location}: no word has the reading {letters!r}, so it is copied")
                for conversion in conversions:
                    text = " ".join(conversion.words) if units else conversion.text
                    yield {"id": line_id, "score": conversion.score, "text": text}

    columns = ["id", "text"] if top is None else ["id", "score", "text"]
    write_records(output, decode_files(), output_format, columns, plain_columns=["text"] if top is None else None)


def rescore_lists(
    path: LanguageModelArgument,
    lists: Annotated[
        str, typer.Argument(metavar="[NBEST]", help="N-best lists: rows of id, score and text, or JSON Lines.")
    ] = "-",
    dev: Annotated[
        str | None, typer.Option(metavar="NBEST", help="N-best lists to tune the weight and the penalty on.")
    ] = None,
    references: Annotated[str | None, typer.Option(metavar="FILE", help="The reference transcript for --dev.")] = None,
    by: Annotated[str, typer.Option(metavar="UNIT", help="The errors to minimize: character or word.")] = "character",
    weight: Annotated[
        float | None, typer.Option(help="The weight of the language model's log10 probability, instead of --dev.")
    ] = None,
    penalty: Annotated[
        float | None, typer.Option(help="The penalty for each token, with --weight.", show_default="0")
    ] = None,
    top: Annotated[
        int | None, typer.Option(min=1, help="Write this many hypotheses of each list, with their scores.")
    ] = None,
    model: SegmenterOption = None,
    unit: ArpaUnitOption = None,
    input_format: TranscriptFormatOption = None,
    encoding: options.Encoding = None,
    output: options.Output = files.STANDARD_STREAM,
) -> None:
    """Rerank a speech recognizer's n-best lists. Kugiri does not process audio."""
    from kugiri.lm.result_writer import resolve_results_format, write_records

    is_tuning = dev is not None and references is not None and weight is None and penalty is None
    has_fixed_weight = weight is not None and dev is None and references is None
    if not (is_tuning or has_fixed_weight):
        raise KugiriError("pass either --dev with --references, or --weight with an optional --penalty")
    output_format = resolve_results_format(output, [path, lists, dev, references])
    rescorer = kugiri.lm.Rescorer(kugiri.lm.load(path, unit=unit), weight or 0, penalty or 0, model=model)
    if dev is not None and references is not None:
        result = rescorer.tune(dev, references, by=by.lower(), input_format=input_format, encoding=encoding)
        options.print_message(
            f"--weight {result.weight:.6g} --penalty {result.penalty:.6g} change the {by} error rate on {dev}"
            f" from {result.before:.2f}% to {result.after:.2f}%; the oracle error rate is {result.oracle:.2f}%"
        )
    records = (
        {"id": utterance_id, "score": score, "text": " ".join(text.replace("\t", " ").splitlines())}
        for utterance_id, hypotheses in rescorer.rescore_many(lists, encoding=encoding).items()
        for text, score in hypotheses[: top or 1]
    )
    write_records(output, records, output_format, ["id", "score", "text"] if top else ["id", "text"])


def format_accuracy_report(result: "Accuracy", top: int) -> Iterator[str]:
    headings = ("total", "correct", "substituted", "deleted", "inserted")
    yield f"{'':<11}{'accuracy':>9}" + "".join(f"{heading:>13}" for heading in headings)
    for name, counts in (("characters", result.characters), ("words", result.words), ("ids", result.ids)):
        if counts is not None:
            values = (counts.total, counts.correct, counts.substituted, counts.deleted, counts.inserted)
            yield f"{name:<11}{counts.accuracy:>9.2f}" + "".join(f"{value:>13,}" for value in values)
    yield f"\n{result.right_sentences:,} of {result.sentences:,} sentences have no character errors\n"
    for kind, count in result.errors.items():
        yield f"{count:>9,}  {kind}"
    confusions = result.confusions[:top]
    if confusions:
        yield ""
    for confusion in confusions:
        utterance_id, context = confusion.examples[0]
        edit = f"{confusion.reference or '∅'} → {confusion.hypothesis or '∅'}"
        yield escape_control_characters(f"{confusion.times:>9,}  {edit}  ({confusion.kind})  {utterance_id}: {context}")


def report_accuracy(
    references: Annotated[str, typer.Argument(help="The reference transcript, with one utterance per line.")],
    hypotheses: Annotated[str, typer.Argument(help="The recognized or decoded text.")] = "-",
    top: Annotated[int, typer.Option(min=0, help="The number of most frequent confusions to print.")] = 20,
    as_json: options.AsJson = False,
    case_sensitive: Annotated[
        bool, typer.Option("--case-sensitive", help="Count a difference in ASCII letter case as an error.")
    ] = False,
    model: SegmenterOption = None,
    language: Annotated[
        str | None,
        typer.Option(
            "--lang", metavar="zh|ja", help="The language whose readings identify homophones.", show_default="detected"
        ),
    ] = None,
    input_format: TranscriptFormatOption = None,
    encoding: options.Encoding = None,
) -> None:
    """Print character, word and word-id accuracy as sclite computes it, and classify the errors."""
    outputs.check_output(files.STANDARD_STREAM, inputs=[references, hypotheses])
    result = kugiri.lm.accuracy(
        references,
        hypotheses,
        model=model,
        language=language,
        case_sensitive=case_sensitive,
        input_format=input_format,
        encoding=encoding,
    )
    lines = [json.dumps(result.as_dict(top), ensure_ascii=False)] if as_json else format_accuracy_report(result, top)
    outputs.write_lines(files.STANDARD_STREAM, lines)
