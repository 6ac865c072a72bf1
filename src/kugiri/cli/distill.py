"""`kugiri distill`."""

from typing import Annotated

import typer

import kugiri
from kugiri.cli import options


def distill_model(
    teacher: Annotated[str, typer.Argument(metavar="TEACHER", help="The model that labels: zh, ja, en or a file.")],
    raw: Annotated[list[str], typer.Argument(metavar="RAW", help="Text files or directories to label.")],
    *,
    output: options.ModelOutput,
    gold: Annotated[
        list[str] | None,
        typer.Option(metavar="CORPUS", help="An annotated corpus in the teacher's conventions. May be repeated."),
    ] = None,
    base: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="MODEL",
            help="The model that provides the segmenter, tagger, lemmas, readings and predicates.",
            show_default="the teacher",
        ),
    ] = None,
    work_directory: Annotated[
        str | None,
        typer.Option(metavar="DIRECTORY", help="For the label cache and the checkpoints.", show_default="MODEL.work"),
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(help="The network's number of epochs.", show_default="4 to 20, fewer for more text")
    ] = None,
    seed: Annotated[int, typer.Option(help="The random seed.")] = 0,
    input_format: options.InputFormat = None,
    encoding: options.Encoding = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")] = False,
) -> None:
    """Label raw text with a teacher, and train a small neural model."""
    kugiri.distill(
        teacher,
        raw,
        output,
        gold=gold or (),
        base=base,
        work_directory=work_directory,
        epochs=epochs,
        seed=seed,
        input_format=input_format,
        encoding=encoding,
        progress=None if quiet else options.print_message,
    )
    if not quiet:
        options.print_message(f"wrote {output}")
