"""`kugiri analyze`."""

import sys
from typing import Annotated

import typer

import kugiri
from kugiri.cli import options
from kugiri.util import files


def analyze_text(
    model: options.Model,
    paths: options.TextFiles = None,
    output_format: Annotated[
        str | None,
        options.make_format_option(
            "table, conllu, jsonl, html, sentences, mecab, wakati, yomi, chasen or another corpus format",
            "table on a terminal, or conllu",
            "-O",
        ),
    ] = None,
    confidence: Annotated[bool, typer.Option("--confidence", help="Add each value's confidence to jsonl.")] = False,
    words: options.WordLists = None,
    words_encoding: options.WordsEncoding = None,
    patterns: options.Patterns = None,
    user_patterns: options.UserPatterns = None,
    standard: options.Standard = None,
    input_format: Annotated[
        str | None,
        typer.Option(metavar="FORMAT", help="Read a corpus in this format, keep its annotation, and add the rest."),
    ] = None,
    column: options.Column = None,
    into: options.Into = "analysis",
    ray: options.UseRay = False,
    ray_address: options.RayAddress = None,
    encoding: options.Encoding = None,
    output: options.Output = files.STANDARD_STREAM,
) -> None:
    """Analyze text: words, tags, lemmas, readings, entities, dependency trees and predicates."""
    if output == files.STANDARD_STREAM and sys.stdout.isatty() and column is None:
        output_format = output_format or "table"
    nlp = options.load_analyzer(model, standard, patterns, user_patterns, words, words_encoding)
    with options.open_cluster(ray, ray_address) as cluster:
        kugiri.analyze_files(
            nlp,
            paths or [files.STANDARD_STREAM],
            output,
            output_format=output_format,
            confidence=confidence,
            column=column,
            into=into,
            input_format=input_format,
            encoding=encoding,
            cluster=cluster,
        )
