"""Options that several commands share."""

import sys
from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from typing import Annotated, Any

import typer

from kugiri.analyzer import Analyzer, load
from kugiri.util import files
from kugiri.util.thread_pool import DistributedExecutor

CORPUS_FORMATS = "words, slash, underscore, kytea, kytea-partial, conllu, iob, jsonl or knp"

Model = Annotated[str, typer.Option("--model", "-m", metavar="MODEL", help="zh, ja, en or a model file's path.")]
TextFiles = Annotated[
    list[str] | None, typer.Argument(metavar="FILE", help="Text files or directories; by default standard input.")
]
Standard = Annotated[
    str | None, typer.Option(metavar="NAME", help="One of the model's segmentation standards; by default its first.")
]
WordLists = Annotated[
    list[str] | None,
    typer.Option("--words", "-w", metavar="FILE", help="A list of user words, each kept as one word. May be repeated."),
]
WordsEncoding = Annotated[str | None, typer.Option(metavar="NAME", help="The encoding of --words, if detection fails.")]
Patterns = Annotated[
    bool | None,
    typer.Option(
        "--patterns/--no-patterns",
        help="Keep Latin words, numbers, URLs and e-mail addresses whole. The bundled models do by default.",
        show_default=False,
    ),
]
UserPatterns = Annotated[
    list[str] | None,
    typer.Option("--pattern", metavar="REGEX", help="Keep each match as one word. May be repeated."),
]
Encoding = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The input's encoding. By default a file's is detected, and a pipe is UTF-8.",
    ),
]
Language = Annotated[
    str | None,
    typer.Option("--lang", metavar="zh|ja", help="The language, which narrows the encodings to detect."),
]
InputFormat = Annotated[
    str | None,
    typer.Option(metavar="FORMAT", help=f"{CORPUS_FORMATS}. By default it follows from the extension."),
]
Output = Annotated[
    str,
    typer.Option("--output", "-o", metavar="FILE", help="Write to a file.", show_default="standard output"),
]
ModelOutput = Annotated[str, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Column = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The files are CSV, JSON Lines or Parquet, with the text in this column."),
]
Into = Annotated[str, typer.Option(metavar="NAME", help="With --column: the new column for the results.")]
UseRay = Annotated[bool, typer.Option("--ray", help="Start Ray on this machine, and run there.")]
RayAddress = Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Run on this Ray cluster; auto finds one.")]


def make_format_option(formats: str, default: str, *names: str) -> Any:
    """The option --format, with `names` as further spellings."""
    return typer.Option(
        "--format",
        "-f",
        *names,
        metavar="FORMAT",
        help=f"{formats}.",
        show_default=f"by the output's extension, or {default}",
    )


def expand_inputs(paths: list[str] | None, extensions: Collection[str] | None = None) -> list[str]:
    """The input files, with directories expanded. Standard input if there are none."""
    return [path for path, _ in files.expand_directories(paths or [files.STANDARD_STREAM], extensions)]


def open_cluster(use_ray: bool, address: str | None) -> AbstractContextManager[DistributedExecutor | None]:
    """The Ray cluster that the options ask for, or None for local work."""
    if not (use_ray or address):
        return nullcontext()
    from kugiri.integrations import ray

    return ray.cluster(address)


def load_analyzer(
    model: str,
    standard: str | None,
    patterns: bool | None,
    user_patterns: list[str] | None,
    words: list[str] | None,
    words_encoding: str | None,
) -> Analyzer:
    """The analyzer that these options describe."""
    nlp = load(model, patterns=patterns, standard=standard)
    for pattern in user_patterns or ():
        nlp.add_pattern(pattern)
    for path in words or ():
        nlp.load_words(path, encoding=words_encoding)
    return nlp


def print_message(message: str) -> None:
    """Print a message that is not a result to standard error."""
    print(message, file=sys.stderr, flush=True)


def print_warning(message: str) -> None:
    print_message(f"kugiri: warning: {message}")
