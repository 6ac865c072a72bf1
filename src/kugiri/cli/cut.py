"""`kugiri cut`."""

from collections.abc import Iterator
from typing import Annotated

import typer

import kugiri
from kugiri.analyzer import Analyzer
from kugiri.cli import options
from kugiri.errors import KugiriError
from kugiri.util import files, outputs

# For --explain: the features listed for a boundary, and the characters shown on each side of it.
MAX_LISTED_FEATURES = 4
CONTEXT_LENGTH = 3


def segment_text(
    model: options.Model,
    paths: options.TextFiles = None,
    delimiter: Annotated[
        str,
        typer.Option("--delimiter", "-d", help=r"The string between words; \t is a tab.", show_default="a space"),
    ] = " ",
    words: options.WordLists = None,
    words_encoding: options.WordsEncoding = None,
    patterns: options.Patterns = None,
    user_patterns: options.UserPatterns = None,
    standard: options.Standard = None,
    search: Annotated[
        bool, typer.Option("--search", help="Search mode: precede each word by the known words within it.")
    ] = False,
    sentences: Annotated[bool, typer.Option("--sentences", help="Write one line for each sentence.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Show the decision at each character boundary.")] = False,
    threads: Annotated[
        int | None, typer.Option(help="The number of threads.", show_default="one for each core")
    ] = None,
    column: options.Column = None,
    into: options.Into = "words",
    input_format: Annotated[
        str | None, typer.Option(metavar="FORMAT", help="With --column: csv, jsonl or parquet.")
    ] = None,
    ray: options.UseRay = False,
    ray_address: options.RayAddress = None,
    encoding: options.Encoding = None,
    output: options.Output = files.STANDARD_STREAM,
) -> None:
    """Segment text into words: one output line for each input line."""
    delimiter = delimiter.replace(r"\t", "\t")
    paths = paths or [files.STANDARD_STREAM]
    nlp = options.load_analyzer(model, standard, patterns, user_patterns, words, words_encoding)
    if explain:
        if search or sentences or column is not None or ray or ray_address:
            raise KugiriError("--explain is for plain lines of text, without --search, --sentences, --column or Ray")
        from kugiri.batch.runner import has_format_extension

        if has_format_extension(output):
            raise KugiriError(f"--explain writes plain text; give {output} the extension .txt")
        explanations = explain_files(nlp, paths, encoding, delimiter)
        outputs.write_lines(output, explanations, inputs=[nlp.file.name, paths, words])
        return
    with options.open_cluster(ray, ray_address) as cluster:
        kugiri.cut_files(
            nlp,
            paths,
            output,
            column=column,
            into=into,
            delimiter=delimiter,
            search=search,
            sentences=sentences,
            input_format=input_format,
            encoding=encoding,
            threads=threads,
            cluster=cluster,
        )


def explain_files(nlp: Analyzer, paths: list[str], encoding: str | None, delimiter: str) -> Iterator[str]:
    for path in options.expand_inputs(paths):
        for line in files.read_lines(path, encoding, nlp.language):
            yield from explain_line(nlp, line, delimiter)


def explain_line(nlp: Analyzer, line: str, delimiter: str) -> Iterator[str]:
    """The words of `line`, and then a row for each character boundary."""
    from rich.cells import set_cell_size

    yield delimiter.join(nlp.cut(line))
    for gap in nlp.explain(line):
        before = line[max(gap.offset - CONTEXT_LENGTH, 0) : gap.offset]
        after = line[gap.offset : gap.offset + CONTEXT_LENGTH]
        context = set_cell_size(f"{before}{'|' if gap.cut else '-'}{after}".expandtabs(1), 4 * CONTEXT_LENGTH + 1)
        decision = "cut " if gap.cut else "join"
        features = ", ".join(f"{name} {weight:+.1f}" for name, weight in gap.features[:MAX_LISTED_FEATURES])
        yield f"  {gap.offset:>3}  {context}  {decision}  p(cut) {gap.probability:.3f}  {features or gap.reason}"
    yield ""
