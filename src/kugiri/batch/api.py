"""The public functions `cut_files` and `analyze_files`."""

import os
from collections.abc import Iterable

from kugiri.analyzer import Analyzer, load
from kugiri.batch.jobs import AnalysisJob, SegmentationJob
from kugiri.batch.runner import has_format_extension, run_job
from kugiri.errors import KugiriError
from kugiri.formats import delimited
from kugiri.util import files
from kugiri.util.files import FilePath
from kugiri.util.thread_pool import DistributedExecutor, resolve_thread_count

# The extension of each file in an output directory, by format. Other formats get .txt.
EXTENSION_BY_FORMAT = {"conllu": ".conllu", "jsonl": ".jsonl", "html": ".html", "mecab": ".mecab", "iob": ".iob"}


def resolve_paths(inputs: FilePath | Iterable[FilePath], output: FilePath) -> tuple[list[FilePath], str | None]:
    """The inputs as a list, and the value of `Job.output`."""
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    return paths, None if files.is_output_directory(output, paths) else os.fspath(output)


def cut_files(
    model: Analyzer | FilePath,
    inputs: FilePath | Iterable[FilePath],
    output: FilePath,
    *,
    column: str | None = None,
    into: str = "words",
    delimiter: str = " ",
    search: bool = False,
    sentences: bool = False,
    input_format: str | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    cluster: DistributedExecutor | None = None,
) -> None:
    """Segment files line by line, or a column of tables, as `kugiri cut` does.

    Args:
        model: An analyzer, or its name or path.
        inputs: Files and directories. "-" is standard input.
        output: A file, a directory for one output per input, or "-" for standard output.
        column: The text column, if the inputs are CSV, JSON Lines or Parquet.
        into: With `column`, the name of the new column.
        delimiter: The string between words.
        search: Whether each word is preceded by the known words within it, for a search index.
        sentences: Whether the output has one line for each sentence, instead of one for each input line.
        input_format: With `column`: "csv", "jsonl" or "parquet". By default it follows from the extension.
        encoding: The inputs' text encoding. By default it is detected.
        threads: The number of threads. By default one for each core.
        cluster: The result of `kugiri.integrations.ray.cluster`, to run there.

    Raises:
        KugiriError: An input is unreadable, or `output` would replace an input or names another format.
    """
    if not delimiter or "\n" in delimiter or "\r" in delimiter:
        raise KugiriError(f"the delimiter cannot be empty or hold a line end, but is {delimiter!r}")
    if sentences and column is not None:
        raise KugiriError("--sentences cannot be combined with --column, which writes one cell for each row")
    if input_format and column is None:
        raise KugiriError("--input-format is for a table; name its column of text with --column")
    paths, single_output = resolve_paths(inputs, output)
    if column is None and single_output and not delimited.get_delimiter(output) and has_format_extension(output):
        raise KugiriError(
            f"cut writes plain lines, CSV or TSV; for a file like {os.fspath(output)}, use analyze, or give --column"
        )
    nlp = model if isinstance(model, Analyzer) else load(model)
    job = SegmentationJob(nlp, column, into, input_format, encoding, single_output, delimiter, search, sentences)
    run_job(job, paths, output, None, resolve_thread_count(threads), cluster)


def analyze_files(
    model: Analyzer | FilePath,
    inputs: FilePath | Iterable[FilePath],
    output: FilePath,
    *,
    output_format: str | None = None,
    confidence: bool = False,
    column: str | None = None,
    into: str = "analysis",
    input_format: str | None = None,
    encoding: str | None = None,
    cluster: DistributedExecutor | None = None,
) -> None:
    """Analyze files line by line, a corpus, or a column of tables, as `kugiri analyze` does.

    Args:
        model: An analyzer, or its name or path.
        inputs: Files and directories. "-" is standard input.
        output: A file, a directory for one output per input, or "-" for standard output.
        output_format: A corpus format. By default it follows from the extension of `output`, or is "conllu".
        confidence: Whether each value's confidence is added. The format must be "jsonl".
        column: The text column, if the inputs are CSV, JSON Lines or Parquet.
        into: With `column`, the name of the new column.
        input_format: The format of a corpus, whose annotation is kept, or with `column` that of the tables.
        encoding: The inputs' text encoding. By default it is detected.
        cluster: The result of `kugiri.integrations.ray.cluster`, to run there.

    Raises:
        KugiriError: An input is unreadable, or `output` would replace an input or names another format.
    """
    from kugiri.formats.registry import resolve_writable_format

    if output_format and column is not None:
        raise KugiriError("a table is written in its own format, so --column takes no --format")
    paths, single_output = resolve_paths(inputs, output)
    if column is None:
        format_name = resolve_writable_format(single_output or "", output_format, "conllu")
        output_extension = EXTENSION_BY_FORMAT.get(format_name, ".txt")
    else:
        format_name = "jsonl"
        output_extension = None
    if confidence and (format_name != "jsonl" or column is not None):
        raise KugiriError("only the format jsonl holds confidences; give --format jsonl, and no --column")
    nlp = model if isinstance(model, Analyzer) else load(model)
    job = AnalysisJob(nlp, column, into, input_format, encoding, single_output, format_name, confidence)
    run_job(job, paths, output, output_extension, 1, cluster)
