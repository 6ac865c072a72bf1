"""`kugiri convert`."""

from typing import Annotated

import typer

import kugiri
from kugiri.cli import options
from kugiri.util import files


def convert_corpora(
    corpora: Annotated[
        list[str] | None, typer.Argument(metavar="CORPUS", help="Input files; by default standard input.")
    ] = None,
    output: options.Output = files.STANDARD_STREAM,
    output_format: Annotated[
        str | None, options.make_format_option("Any input format but knp, or one of analyze's", "words")
    ] = None,
    input_format: options.InputFormat = None,
    language: options.Language = None,
    encoding: options.Encoding = None,
) -> None:
    """Convert corpora to another format."""
    paths = options.expand_inputs(corpora)
    docs = (
        doc for path in paths for doc in kugiri.read_corpus(path, input_format, encoding=encoding, language=language)
    )
    kugiri.write_corpus(docs, output, output_format, inputs=paths)
