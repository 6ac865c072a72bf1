"""The public functions `stats`, `mistakes`, `compare`, `report` and `report_comparison`."""

import os
from collections.abc import Iterable, Sequence
from typing import cast

from kugiri.analyzer import Analyzer
from kugiri.corpus import statistics
from kugiri.corpus.comparison.agreement import compare_annotations
from kugiri.corpus.comparison.inputs import Corpora, Model, broadcast_option, name_corpora, read_compared_corpora
from kugiri.corpus.comparison.parallel_text import compare_languages
from kugiri.corpus.comparison.standards import compare_standards
from kugiri.corpus.error_detection.detector import Mistake, find_mistakes
from kugiri.corpus.indexed_corpus import IndexedCorpus
from kugiri.corpus.lm_statistics import compute_ngram_statistics
from kugiri.corpus.results import Comparison, CorpusReport, CorpusStatistics
from kugiri.corpus.sources import CorpusInput, ReadOptions, list_sources, read_docs
from kugiri.errors import KugiriError
from kugiri.formats.registry import EXTENSIONS, CorpusReader
from kugiri.text.doc import Doc
from kugiri.util import files, outputs
from kugiri.util.files import FilePath

DEFAULT_MISTAKE_COUNT = 100


def read_test_set(test: CorpusInput, options: ReadOptions) -> IndexedCorpus:
    """Read `test` like the corpus, except that a file's extension overrides `options.input_format`."""
    sources = []
    for name, source in list_sources(test):
        has_format = isinstance(source, list) or files.get_extension(source) in EXTENSIONS
        sources.append((name, read_docs(source, options._replace(input_format=None) if has_format else options)))
    return IndexedCorpus(sources)


def compute_statistics(corpus: IndexedCorpus, test: CorpusInput | None, options: ReadOptions) -> CorpusStatistics:
    return {
        "test": None if test is None else statistics.compute_overlap_statistics(corpus, read_test_set(test, options)),
        **statistics.compute_size_statistics(corpus),
        "language": corpus.language,
        "tags": statistics.compute_tag_statistics(corpus),
        **compute_ngram_statistics(corpus),
        "positions": statistics.compute_position_statistics(corpus),
    }


def stats(
    corpus: CorpusInput,
    *,
    test: CorpusInput | None = None,
    model: Model = None,
    tags: str | None = None,
    input_format: str | None = None,
    encoding: str | None = None,
) -> CorpusStatistics:
    """Compute a corpus's sizes, lengths, tag counts, n-gram spectra and learning curve.

    Args:
        corpus: A file, or any number of files and `Doc`s.
        test: A test set, to count its unknown words and its sentences that `corpus` also has.
        model: An analyzer, or its name or path. If given, the corpus is raw text for it to analyze.
        tags: The tag attribute, "pos" or "tag". By default "pos" if the corpus has it.
        input_format: The corpus format. By default it follows from the extension.
        encoding: The text encoding. By default it is detected.

    Returns:
        A dictionary with the keys of `kugiri corpus stats --json`.

    Raises:
        KugiriError: The corpus is empty, unreadable, or unsegmented without `model`.
    """
    options = ReadOptions(model, tags, input_format, encoding)
    return compute_statistics(IndexedCorpus.read(corpus, options), test, options)


def mistakes(
    corpus: CorpusInput,
    top: int | None = DEFAULT_MISTAKE_COUNT,
    *,
    tags: str | None = None,
    input_format: str | None = None,
    encoding: str | None = None,
) -> list[Mistake]:
    """Find suspected annotation errors in segmentation, tags and spelling.

    Args:
        corpus: A file, or any number of files and `Doc`s.
        top: The maximum number of results, or None for all.
        tags: The tag attribute, "pos" or "tag". By default "pos" if the corpus has it.
        input_format: The corpus format. By default it follows from the extension.
        encoding: The text encoding. By default it is detected.

    Returns:
        The suspected errors, by descending score.

    Raises:
        KugiriError: `top` is negative, or the corpus is empty or unreadable.
    """
    if top is not None and top < 0:
        raise KugiriError(f"top must be 0 or more, not {top}")
    return find_mistakes(IndexedCorpus.read(corpus, ReadOptions(None, tags, input_format, encoding)), top)[:top]


def compare(
    corpora: Corpora,
    kind: str | None = None,
    *,
    columns: Sequence[int] = (),
    model: Model | Sequence[Model] = None,
    tags: str | None = None,
    input_format: str | Sequence[str] | None = None,
    encoding: str | None = None,
) -> Comparison:
    """Compare annotations of one text, the segmentation standards of several corpora, or translations.

    Args:
        corpora: A list of corpora, a mapping from names to corpora, or the path of one table of parallel text.
        kind: "annotations", "standards" or "parallel". By default it is inferred from the text.
        columns: The columns of a table of parallel text, from 1. By default those that hold sentences.
        model: The analyzer for raw text: one for all corpora, or a list with one for each.
        tags: The tag attribute, "pos" or "tag". By default "pos" if the corpus has it.
        input_format: The corpus format: one for all corpora, or a list with one for each.
        encoding: The text encoding. By default it is detected.

    Returns:
        A dictionary with the keys of `kugiri corpus compare --json`.

    Raises:
        KugiriError: The annotations are of different texts, the translations are not aligned, or a file is unreadable.
    """
    kind, indexed = read_compared_corpora(corpora, kind, columns, model, tags, input_format, encoding)
    if kind == "annotations":
        return compare_annotations(indexed)
    if kind == "standards":
        return compare_standards(indexed)
    return compare_languages(indexed)


def materialize_corpus(corpus: CorpusInput) -> CorpusInput:
    """`corpus` in a form that can be iterated twice. A `read_corpus` result is kept, since it names its file."""
    return corpus if isinstance(corpus, str | os.PathLike | Doc | CorpusReader) else list(corpus)


def check_report_output(output: FilePath, corpora: Iterable[CorpusInput | None], models: Iterable[Model]) -> None:
    """Raise unless `output` can be an HTML file that replaces none of the `corpora` and `models`."""
    inputs: list[object] = [corpus.path if isinstance(corpus, CorpusReader) else corpus for corpus in corpora]
    inputs += [[*model.word_lists] for model in models if isinstance(model, Analyzer)]
    outputs.check_output(output, inputs=inputs)
    if files.get_extension(output) in EXTENSIONS.keys() - {".html", ".htm"}:
        raise KugiriError(f"a report is HTML; give {os.fspath(output)} the extension .html")
    files.resolve_output_format(output, None, ["html"])


def report(
    corpus: CorpusInput,
    output: FilePath,
    *,
    test: CorpusInput | None = None,
    top: int = DEFAULT_MISTAKE_COUNT,
    model: Model = None,
    tags: str | None = None,
    input_format: str | None = None,
    encoding: str | None = None,
) -> CorpusReport:
    """Write a self-contained HTML report on a corpus. Needs the extra `report`.

    Args:
        corpus: A file, or any number of files and `Doc`s.
        output: The HTML file to write.
        test: As for `stats`.
        top: The number of suspected annotation errors to list. With 0, error detection is skipped.
        model: As for `stats`. Raw text has no annotation errors to list.
        tags: As for `stats`.
        input_format: As for `stats`.
        encoding: As for `stats`.

    Returns:
        The result of `stats`, with the keys `mistakes` and `top` if errors were looked for.

    Raises:
        KugiriError: As for `stats`, or `output` would replace an input.
    """
    from kugiri.corpus.reporting.html import write_corpus_report

    corpus = materialize_corpus(corpus)
    test = None if test is None else materialize_corpus(test)
    check_report_output(output, [corpus, test], [model])
    options = ReadOptions(model, tags, input_format, encoding)
    indexed = IndexedCorpus.read(corpus, options)
    result = cast(CorpusReport, compute_statistics(indexed, test, options))
    if top > 0 and model is None:
        result["mistakes"] = [mistake.to_record() for mistake in find_mistakes(indexed, top)]
        result["top"] = top
    write_corpus_report(result, output)
    return result


def report_comparison(
    corpora: Corpora,
    output: FilePath,
    kind: str | None = None,
    *,
    columns: Sequence[int] = (),
    model: Model | Sequence[Model] = None,
    tags: str | None = None,
    input_format: str | Sequence[str] | None = None,
    encoding: str | None = None,
) -> Comparison:
    """Write the result of `compare` as a self-contained HTML report. Needs the extra `report`.

    Args:
        corpora: As for `compare`.
        output: The HTML file to write.
        kind: As for `compare`.
        columns: As for `compare`.
        model: As for `compare`.
        tags: As for `compare`.
        input_format: As for `compare`.
        encoding: As for `compare`.

    Returns:
        The result of `compare`.

    Raises:
        KugiriError: As for `compare`, or `output` would replace an input.
    """
    from kugiri.corpus.reporting.html import write_comparison_report

    named = {name: materialize_corpus(corpus) for name, corpus in name_corpora(corpora).items()}
    check_report_output(output, named.values(), broadcast_option(model, None, "-m"))
    result = compare(named, kind, columns=columns, model=model, tags=tags, input_format=input_format, encoding=encoding)
    write_comparison_report(result, output)
    return result
