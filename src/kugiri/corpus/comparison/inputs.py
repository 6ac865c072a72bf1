"""Naming and reading the corpora of a comparison, and inferring its kind."""

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from kugiri.analyzer import Analyzer
from kugiri.corpus.comparison.agreement import strip_whitespace
from kugiri.corpus.comparison.parallel_table import read_parallel_table
from kugiri.corpus.indexed_corpus import IndexedCorpus
from kugiri.corpus.sources import CorpusInput, ReadOptions, is_unsegmented, list_sources
from kugiri.errors import KugiriError
from kugiri.formats.format_detection import SAMPLE_LINE_COUNT, check_not_other_format
from kugiri.formats.registry import resolve_format
from kugiri.text.language_detection import detect_language
from kugiri.util import files
from kugiri.util.files import FilePath

Model = Analyzer | FilePath | None
Corpora = FilePath | Sequence[CorpusInput] | Mapping[str, CorpusInput]
COMPARISON_KINDS = ("annotations", "standards", "parallel")
MAX_CORPUS_COUNT = 20
# Lines or documents that decide a corpus's language.
LANGUAGE_SAMPLE_SIZE = 1000
# A file with a smaller share of non-ASCII characters is neither Chinese nor Japanese.
MIN_NON_ASCII_SHARE = 0.01


def broadcast_option(value: object, corpus_count: int | None, option_name: str) -> list[Any]:
    """One value for each corpus, from one value for all or a list. With `corpus_count` None, any number is accepted."""
    values = (list(value) or [None]) if isinstance(value, list | tuple) else [value]
    if corpus_count is None or len(values) == corpus_count:
        return values
    if len(values) != 1:
        raise KugiriError(f"give {option_name} once, or once for each of the {corpus_count} corpora")
    return values * corpus_count


def name_corpora(corpora: Corpora) -> dict[str, CorpusInput]:
    """Each corpus under a distinct name: its file's base name where that suffices."""
    if isinstance(corpora, Mapping):
        return dict(corpora)
    items = [corpora] if isinstance(corpora, str | os.PathLike) else list(corpora)
    names = [
        os.fspath(item) if isinstance(item, str | os.PathLike) else f"corpus {number}"
        for number, item in enumerate(items, 1)
    ]
    base_names = [os.path.basename(name) for name in names]  # noqa: PTH119
    if len(set(base_names)) == len(base_names):
        names = base_names
    distinct_names = [f"{name} ({number})" if names.count(name) > 1 else name for number, name in enumerate(names, 1)]
    return dict(zip(distinct_names, items, strict=True))


def has_several_languages(corpora: Mapping[str, CorpusInput], options: Sequence[ReadOptions]) -> bool:
    languages = set()
    for corpus, corpus_options in zip(corpora.values(), options, strict=True):
        _, source = list_sources(corpus)[0]
        if isinstance(source, list):
            languages.add(detect_language(doc.text for doc in source[:LANGUAGE_SAMPLE_SIZE]))
        elif Path(source).is_file():
            sample = "".join(islice(files.read_lines(source, corpus_options.encoding), LANGUAGE_SAMPLE_SIZE))
            non_ascii = [char for char in sample if not char.isascii()]  # A format's syntax is ASCII.
            languages.add(detect_language(non_ascii) if len(non_ascii) > MIN_NON_ASCII_SHARE * len(sample) else None)
    return len(languages) > 1


def add_default_model(corpus: CorpusInput, options: ReadOptions) -> ReadOptions:
    """`options` with the bundled model of the corpus's language, if the corpus is raw text."""
    name, source = list_sources(corpus)[0]
    if options.model or options.input_format or isinstance(source, list) or resolve_format(source, None) != "words":
        return options
    if Path(source).exists() and not Path(source).is_file():
        raise KugiriError(f"{name} can be read only once; give -m or --input-format")
    sample = list(islice(filter(str.strip, files.read_lines(source, options.encoding)), SAMPLE_LINE_COUNT))
    check_not_other_format(sample, name, ("conllu", "jsonl", "knp", "iob", "slash", "underscore", "kytea"))
    language = detect_language(sample)
    if language and not is_unsegmented(" ".join(sample).split()):
        return options
    return options._replace(model=language or "en")


def has_one_text(corpora: Mapping[str, IndexedCorpus]) -> bool:
    """Whether the corpora share at least half of their documents, or each has only one."""
    first, *others = (set(strip_whitespace(corpus)) for corpus in corpora.values())
    if all(len(texts) == 1 for texts in (first, *others)):
        return True
    return all(2 * len(first & other) >= max(len(first), len(other)) for other in others)


def read_compared_corpora(
    corpora: Corpora,
    kind: str | None,
    columns: Sequence[int],
    model: Model | Sequence[Model],
    tag_column: str | None,
    input_format: str | Sequence[str] | None,
    encoding: str | None,
) -> tuple[str, dict[str, IndexedCorpus]]:
    """The kind of comparison, and each corpus by name. The parameters are those of `compare`."""
    if kind not in (None, *COMPARISON_KINDS):
        raise KugiriError(f"kind must be one of {', '.join(COMPARISON_KINDS)}, not {kind!r}")
    named = {
        name: list(corpus) if isinstance(corpus, Iterator) else corpus for name, corpus in name_corpora(corpora).items()
    }
    first = next(iter(named.values()), None)
    if len(named) == 1 and kind in (None, "parallel") and isinstance(first, str | os.PathLike):
        options = [ReadOptions(each, tag_column, None, encoding) for each in broadcast_option(model, None, "-m")]
        return "parallel", read_parallel_table(first, columns, options)
    if not 2 <= len(named) <= MAX_CORPUS_COUNT or columns:
        raise KugiriError(
            f"a comparison takes 2 to {MAX_CORPUS_COUNT} corpora, or one table with columns of parallel text"
        )

    models = broadcast_option(model, len(named), "-m")
    formats = broadcast_option(input_format, len(named), "--input-format")
    options = [
        ReadOptions(corpus_model, tag_column, corpus_format, encoding)
        for corpus_model, corpus_format in zip(models, formats, strict=True)
    ]
    if kind is None and has_several_languages(named, options):
        kind = "parallel"
    if kind == "parallel":
        options = list(map(add_default_model, named.values(), options))
    indexed = dict(zip(named, map(IndexedCorpus.read, named.values(), options), strict=True))
    if kind is None:
        kind = "annotations" if has_one_text(indexed) else "standards"
    return kind, indexed
