"""A report as one HTML file, with no script and no external resource."""

from collections.abc import Iterable, Sequence
from importlib import resources

from kugiri.corpus.reporting.comparison_sections import build_comparison_sections
from kugiri.corpus.reporting.corpus_sections import build_corpus_sections
from kugiri.corpus.reporting.sections import Concordance, Section, format_cell, is_numeric
from kugiri.corpus.results import Comparison, CorpusReport
from kugiri.formats.html import render_page
from kugiri.util import outputs
from kugiri.util.files import FilePath
from kugiri.util.optional_imports import require_extra

require_extra("report", "a report", "jinja2", "matplotlib")

# Rows of a table that are shown before it is expanded.
VISIBLE_ROW_COUNT = 15
MAX_ROW_COUNT = 10_000


def write_report(
    title: str, names: Sequence[str], language: str | None, sections: Iterable[Section], output: FilePath
) -> None:
    import jinja2

    from kugiri.corpus.reporting.plots import render_svg

    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"format_cell": format_cell, "render_svg": render_svg}
    environment.tests |= {"numeric": is_numeric, "context": lambda cell: isinstance(cell, Concordance)}
    package = resources.files("kugiri.corpus.reporting")
    body = environment.from_string(package.joinpath("report.html").read_text("utf-8")).render(
        title=title,
        names=names,
        language=language,
        sections=list(sections),
        visible_row_count=VISIBLE_ROW_COUNT,
        max_row_count=MAX_ROW_COUNT,
    )
    style = package.joinpath("report.css").read_text("utf-8")
    outputs.write_lines(output, render_page(f"{title}: {names[0]}", style, [body], "en"))


def write_corpus_report(report: CorpusReport, output: FilePath) -> None:
    sections = build_corpus_sections(report, report.get("mistakes"), report.get("top"))
    write_report("Corpus report", report["files"], report["language"], sections, output)


def write_comparison_report(comparison: Comparison, output: FilePath) -> None:
    title = f"Corpora compared: {comparison['kind']}"
    write_report(title, comparison["names"], comparison["language"], build_comparison_sections(comparison), output)
