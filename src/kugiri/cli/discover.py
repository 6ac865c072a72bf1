"""`kugiri discover`."""

from typing import Annotated

import typer

import kugiri
from kugiri.cli import options
from kugiri.errors import KugiriError
from kugiri.util import files, outputs


def discover_words(
    model: options.Model,
    paths: options.TextFiles = None,
    top: Annotated[int, typer.Option(min=0, help="The maximum number of words; 0 lists all.")] = 200,
    min_count: Annotated[int, typer.Option(min=1, help="The minimum number of occurrences of a word.")] = 2,
    as_json: Annotated[bool, typer.Option("--json", help="Write JSON Lines instead of a table.")] = False,
    words: options.WordLists = None,
    words_encoding: options.WordsEncoding = None,
    standard: options.Standard = None,
    encoding: options.Encoding = None,
    output: options.Output = files.STANDARD_STREAM,
) -> None:
    """Find likely out-of-vocabulary words in raw text, and write them as a word list."""
    from kugiri.annotation.text_input import read_text_lines
    from kugiri.annotation.word_discovery import format_json_lines, format_word_list

    paths = options.expand_inputs(paths)
    input_paths = [*paths, *(words or ())]
    outputs.check_output(output, inputs=input_paths)
    format_names = ["jsonl", "tsv", "csv"] if as_json else ["tsv", "csv", "jsonl"]  # The first is the default.
    output_format = files.resolve_output_format(output, None, format_names)
    if as_json and output_format != "jsonl":
        raise KugiriError(f"--json writes JSON Lines, but the extension of {output} stands for {output_format}")

    analyzer = options.load_analyzer(model, standard, None, None, words, words_encoding)
    lines = (line for path in paths for line in read_text_lines(path, encoding, analyzer.language))
    discoveries = kugiri.discover(analyzer, lines, top=top or None, min_count=min_count)
    if output_format == "jsonl":
        output_lines = format_json_lines(discoveries)
    else:
        output_lines = format_word_list(discoveries, "," if output_format == "csv" else "\t")
    outputs.write_lines(output, output_lines, inputs=[*input_paths, analyzer.file.name])
    if not discoveries:
        options.print_message(f"found no unknown word that occurs {min_count} times or more")
