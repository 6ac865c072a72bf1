"""`kugiri corpus`."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import kugiri
from kugiri.cli import options
from kugiri.cli.lm_options import parse_number_list
from kugiri.cli.options import AsJson
from kugiri.cli.project import Author
from kugiri.cli.serve import AllowedHosts, Host, Port, Token, make_ready_callback
from kugiri.errors import KugiriError
from kugiri.util import files, outputs

if TYPE_CHECKING:
    from kugiri.corpus.reporting.sections import Section
    from kugiri.corpus.sources import CorpusInput

app = typer.Typer(no_args_is_help=True, help="Describe a corpus, find and correct its errors, or compare corpora.")

CorpusFiles = Annotated[
    list[str] | None, typer.Argument(metavar="CORPUS", help="One corpus's files; by default standard input.")
]
TestSet = Annotated[list[str] | None, typer.Option(metavar="CORPUS", help="A test set, for unknown words and leaks.")]
TagColumn = Annotated[
    str | None, typer.Option(metavar="pos|tag", help="The tag attribute.", show_default="pos, or else tag")
]
ComparisonKind = Annotated[
    str | None, typer.Option("--as", metavar="KIND", help="Compare as annotations, standards or parallel.")
]
ColumnNumbers = Annotated[str, typer.Option(metavar="N,N", help="The columns of a table of parallel text, from 1.")]
RawTextModel = Annotated[
    str | None, typer.Option("--model", "-m", metavar="MODEL", help="The text is raw: analyze it with this model.")
]
RawTextModels = Annotated[
    list[str] | None,
    typer.Option("--model", "-m", metavar="MODEL", help="The text is raw. Once, or once for each corpus."),
]
InputFormats = Annotated[
    list[str] | None,
    typer.Option("--input-format", metavar="FORMAT", help=f"{options.CORPUS_FORMATS}. Once, or once for each corpus."),
]
MaxRows = Annotated[int, typer.Option(min=1, help="The maximum number of rows to print for each table.")]
ProjectFile = Annotated[str, typer.Option("--project", metavar="PROJECT", help="The file that stores the answers.")]
# The CSV columns of `corpus mistakes` that are fields of `Mistake`.
MISTAKE_COLUMNS = ("kind", "score", "file", "line", "before", "text", "after", "found", "suggested")


def print_json(result: object) -> None:
    outputs.write_lines(files.STANDARD_STREAM, [json.dumps(result, ensure_ascii=False)])


def print_sections(sections: Iterable["Section"], max_row_count: int) -> None:
    from kugiri.corpus.reporting.terminal import format_sections

    outputs.write_lines(files.STANDARD_STREAM, format_sections(sections, max_row_count))


def parse_corpus_arguments(arguments: list[str]) -> dict[str, "CorpusInput"]:
    """Each corpus by name, from arguments that are a path or NAME=FILE,FILE."""
    from kugiri.corpus.comparison.inputs import name_corpora

    paths = [argument for argument in arguments if Path(argument).exists() or "=" not in argument]
    path_names = iter(name_corpora(paths))
    corpora: dict[str, CorpusInput] = {}
    for argument in arguments:
        if argument in paths:
            name, corpus = next(path_names), argument
        else:
            name, _, corpus = argument.partition("=")
        if name in corpora:
            raise KugiriError(f"two of the corpora have the name {name!r}")
        corpora[name] = corpus if argument in paths else corpus.split(",")
    return corpora


@app.command("stats")
def print_statistics(
    paths: CorpusFiles = None,
    test: TestSet = None,
    as_json: AsJson = False,
    rows: MaxRows = 12,
    model: RawTextModel = None,
    tags: TagColumn = None,
    input_format: options.InputFormat = None,
    encoding: options.Encoding = None,
) -> None:
    """Print a corpus's sizes, lengths, character positions, n-gram counts and learning curve."""
    from kugiri.corpus.reporting.corpus_sections import build_corpus_sections

    corpus = paths or [files.STANDARD_STREAM]
    outputs.check_output(files.STANDARD_STREAM, inputs=[corpus, test])
    statistics = kugiri.corpus.stats(
        corpus, test=test or None, model=model, tags=tags, input_format=input_format, encoding=encoding
    )
    if as_json:
        print_json(statistics)
    else:
        print_sections(build_corpus_sections(statistics), rows)


@app.command("mistakes")
def list_mistakes(
    paths: CorpusFiles = None,
    top: Annotated[int, typer.Option(min=1, help="The number of errors to list.")] = 100,
    as_json: AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    tags: TagColumn = None,
    input_format: options.InputFormat = None,
    encoding: options.Encoding = None,
) -> None:
    """List suspected annotation errors, the most likely first."""
    from kugiri.corpus.reporting.corpus_sections import build_mistake_section
    from kugiri.formats.delimited import write_table

    if as_json and as_csv:
        raise KugiriError("give --json or --csv, not both")
    corpus = paths or [files.STANDARD_STREAM]
    outputs.check_output(files.STANDARD_STREAM, inputs=corpus)
    mistakes = kugiri.corpus.mistakes(corpus, top, tags=tags, input_format=input_format, encoding=encoding)
    if as_csv:
        table: list[list[object]] = [[*MISTAKE_COLUMNS, "times_found", "times_suggested", "model"]]
        for mistake in mistakes:
            table.append([*(getattr(mistake, name) for name in MISTAKE_COLUMNS), *mistake.times, mistake.model])
        write_table(files.STANDARD_STREAM, table)
    elif as_json:
        print_json([mistake.to_record() for mistake in mistakes])
    else:
        print_sections([build_mistake_section([mistake.to_record() for mistake in mistakes])], top)


@app.command("compare")
def compare_corpora(
    arguments: Annotated[
        list[str], typer.Argument(metavar="CORPUS", help="Each a file, or NAME=FILE,FILE; or one table.")
    ],
    kind: ComparisonKind = None,
    as_json: AsJson = False,
    rows: MaxRows = 20,
    columns: ColumnNumbers = "",
    models: RawTextModels = None,
    tags: TagColumn = None,
    formats: InputFormats = None,
    encoding: options.Encoding = None,
) -> None:
    """Compare annotations of one text, the segmentation standards of several corpora, or translations."""
    from kugiri.corpus.reporting.comparison_sections import build_comparison_sections

    corpora = parse_corpus_arguments(arguments)
    outputs.check_output(files.STANDARD_STREAM, inputs=corpora.values())
    comparison = kugiri.corpus.compare(
        corpora,
        kind and kind.lower(),
        columns=parse_number_list("--columns", columns, int),
        model=models,
        tags=tags,
        input_format=formats,
        encoding=encoding,
    )
    if as_json:
        print_json(comparison)
    else:
        print_sections(build_comparison_sections(comparison), rows)


@app.command("report")
def write_report(
    paths: CorpusFiles = None,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="The HTML file to write.")
    ] = "report.html",
    test: TestSet = None,
    top: Annotated[int, typer.Option(min=0, help="The number of suspected errors to list. 0 is much faster.")] = 100,
    kind: ComparisonKind = None,
    columns: ColumnNumbers = "",
    models: RawTextModels = None,
    tags: TagColumn = None,
    formats: InputFormats = None,
    encoding: options.Encoding = None,
) -> None:
    """Write an HTML report with plots: on one corpus or, with --as, on a comparison."""
    from kugiri.corpus.comparison.inputs import broadcast_option

    paths = paths or [files.STANDARD_STREAM]
    if kind or columns:
        if test:
            raise KugiriError("--test is for a report on one corpus, without --as")
        kugiri.corpus.report_comparison(
            parse_corpus_arguments(paths),
            output,
            kind and kind.lower(),
            columns=parse_number_list("--columns", columns, int),
            model=models,
            tags=tags,
            input_format=formats,
            encoding=encoding,
        )
    else:
        kugiri.corpus.report(
            paths,
            output,
            test=test or None,
            top=top,
            model=broadcast_option(models, 1, "-m")[0],
            tags=tags,
            input_format=broadcast_option(formats, 1, "--input-format")[0],
            encoding=encoding,
        )
    if len(paths) > 1 and not kind:
        options.print_message(f"wrote {output} on the {len(paths)} files as one corpus; --as compares them")
    else:
        options.print_message(f"wrote {output}")


@app.command("review")
def review_mistakes(
    paths: Annotated[list[str], typer.Argument(metavar="CORPUS", help="One corpus's files.")],
    project_path: ProjectFile,
    top: Annotated[int, typer.Option(help="The number of suspected errors to ask about.")] = 200,
    browser: Annotated[bool, typer.Option(help="Open the annotation page.")] = True,
    author: Author = None,
    tags: TagColumn = None,
    input_format: options.InputFormat = None,
    encoding: options.Encoding = None,
    host: Host = "127.0.0.1",
    port: Port = None,
    token: Token = None,
    allowed_hosts: AllowedHosts = None,
) -> None:
    """Review the suspected errors on the annotation page."""
    serve = kugiri.serve  # Imported now, so that a missing extra is reported before the long error detection.
    project = kugiri.corpus.review(paths, project_path, top, tags=tags, input_format=input_format, encoding=encoding)
    with project:
        components = [component for component, _ in project.repository.get_snapshot().review_items]
        options.print_message(
            f"{components.count('words'):,} questions are under Words, and {components.count('tags'):,} under Tags"
        )
        serve(
            None,
            project,
            host=host,
            port=port,
            token=token,
            allowed_hosts=allowed_hosts or (),
            author=author,
            ready=make_ready_callback(browser),
        )
    options.print_message("the answers are saved; kugiri corpus correct writes them into a copy of the corpus")


@app.command("correct")
def apply_corrections(
    path: Annotated[str, typer.Argument(metavar="CORPUS", help="One of the files that were reviewed.")],
    project_path: ProjectFile,
    output: options.Output = files.STANDARD_STREAM,
    input_format: options.InputFormat = None,
    encoding: options.Encoding = None,
) -> None:
    """Write a corpus with the answers of its review applied, and every other line unchanged."""
    corrections = kugiri.corpus.correct(path, project_path, output, input_format=input_format, encoding=encoding)
    options.print_message(f"changed {len(corrections.changed):,} sentences")
    if corrections.left:
        lines = ", ".join(map(str, corrections.left))
        raise KugiriError(f"the sentences at line {lines} would lose annotation, and are left; correct them by hand")
