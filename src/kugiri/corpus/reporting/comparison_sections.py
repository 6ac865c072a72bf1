"""The sections of a report on a comparison."""

from collections.abc import Iterator, Sequence

from kugiri.corpus.reporting.corpus_sections import build_distribution_sections
from kugiri.corpus.reporting.sections import Concordance, Plot, Section, format_percentage
from kugiri.corpus.results import (
    AnnotationComparison,
    Comparison,
    Disagreement,
    LanguageStatistics,
    ParallelComparison,
    StandardComparison,
    StandardDifference,
)

MAX_LISTED_LINES = 5


def build_matrix_section(
    title: str,
    description: str,
    names: Sequence[str],
    matrix: Sequence[Sequence[float | None]],
    axis_labels: tuple[str, str] = ("", ""),
) -> Section:
    rows = []
    series = {}
    for name, values in zip(names, matrix, strict=True):
        rows.append([name, *(None if value is None else f"{value:.3f}" for value in values)])
        series[name] = list(zip(names, values, strict=True))
    return Section(title, description, ["", *names], rows, Plot("matrix", *axis_labels, series))


def build_disagreement_row(disagreement: Disagreement) -> list[object]:
    lines = [str(line) for line in disagreement["lines"][:MAX_LISTED_LINES]]
    if len(disagreement["lines"]) > MAX_LISTED_LINES:
        lines.append("…")
    versions = list(disagreement["ways"].values())
    context = Concordance(disagreement["before"], versions[0], disagreement["after"])
    return [len(disagreement["lines"]), f"{disagreement['file']}:{', '.join(lines)}", context, *versions]


def build_annotation_sections(comparison: AnnotationComparison) -> Iterator[Section]:
    names = comparison["names"]
    yield build_matrix_section(
        "Agreement on words",
        "The mean of precision and recall of the words of each pair; 1 is full agreement. Native speakers without"
        f" a guideline reach about 0.76. Here the mean is {comparison['mean']:.3f}.",
        names,
        comparison["words"],
    )
    if comparison["tags"]:
        description = "Of the words that both have, the share with the same tag."
        yield build_matrix_section("Agreement on tags", description, names, comparison["tags"])
    yield Section(
        "Disagreements",
        f"The annotations disagree on {comparison['disagreeing_spots']:,} spans. Those that recur come first, and"
        " need a rule in the guideline.",
        ["count", "lines", "first context", *names],
        list(map(build_disagreement_row, comparison["disagreements"])),
    )


def build_difference_row(difference: StandardDifference, names: Sequence[str]) -> list[object]:
    cells = {name: "{cut} ({times:,})".format_map(counted) for name, counted in difference["ways"].items()}
    return [difference["string"], *map(cells.get, names)]


def build_standard_sections(comparison: StandardComparison) -> Iterator[Section]:
    names = comparison["names"]
    yield build_matrix_section(
        "Consistency",
        "The F1 of a model trained on the row's corpus and tested on the column's, divided by that of the"
        " column's own model. Near 1, the row's corpus could replace the column's. A small corpus or"
        " another domain lowers it too.",
        names,
        comparison["consistency"],
        ("tested on", "trained on"),
    )
    yield Section(
        "Word F1",
        "The scores behind that matrix, on the last tenth of each corpus.",
        ["trained on", "words", *names],
        [
            [name, word_count, *(100 * score for score in scores)]
            for name, word_count, scores in zip(names, comparison["words"], comparison["f1"], strict=True)
        ],
    )
    yield Section(
        "Words that they segment differently",
        f"{comparison['different_strings']:,} strings are consistently one word in one corpus and several in another."
        " Each cell has the segmentation and its count.",
        ["string", *names],
        [build_difference_row(difference, names) for difference in comparison["differences"]],
    )


def summarize_language(statistics: LanguageStatistics) -> dict[str, object]:
    """One column of the side-by-side table, by row title."""
    tags = statistics["tags"]
    bigrams = statistics["ngrams"][1]
    return {
        "sentences": statistics["sentences"],
        "words": statistics["words"],
        "words in a sentence": statistics["sentence_length"]["mean"],
        "vocabulary": statistics["vocabulary"],
        "words with several tags": format_percentage(tags["share_of_vocabulary"]) if tags else None,
        "distinct bigrams": bigrams["distinct"],
        "bigrams seen once": format_percentage(bigrams["seen"][0]),
        "perplexity": statistics["perplexity"],
        "entropy: bits per sentence": statistics["bits_per_sentence"],
    }


def build_parallel_sections(comparison: ParallelComparison) -> Iterator[Section]:
    languages = dict(zip(comparison["names"], comparison["languages"], strict=True))
    columns = list(map(summarize_language, languages.values()))
    yield Section(
        "Side by side",
        "Perplexity depends on the size of a word, so compare languages by the bits per sentence: the more"
        " it takes to predict the same content, the harder the language model's task.",
        ["", *languages],
        [[title, *(column[title] for column in columns)] for title in columns[0]],
    )
    yield from build_distribution_sections(languages)
    curves = {}
    for name, statistics in languages.items():
        curves[name] = [(point["classes"], point["perplexity"]) for point in statistics["class_curve"]]
    if all(curves.values()):
        yield Section(
            "Perplexity against classes",
            "Held-out perplexity under a multi-class bigram. The lowest point shows how many classes this"
            " much text can support.",
            plot=Plot("lines", "classes", "perplexity", curves, has_log_x_axis=True),
        )


def build_comparison_sections(comparison: Comparison) -> Iterator[Section]:
    if comparison["kind"] == "annotations":
        return build_annotation_sections(comparison)
    if comparison["kind"] == "standards":
        return build_standard_sections(comparison)
    return build_parallel_sections(comparison)
