"""Reports: `file:line:column` lines, JSON Lines, or one HTML page without scripts."""

import json
from collections.abc import Iterable, Iterator
from itertools import pairwise

from kugiri.formats.base import escape_control_characters
from kugiri.formats.html import escape_html, render_page
from kugiri.proofread.labels import CORRECTED, KEPT, LEVELS
from kugiri.proofread.results import Checked, Review
from kugiri.util import files

FORMATS = ("lines", "jsonl", "html")
NamedReviews = Iterable[tuple[str, Review]]
LEVEL_NAMES = {
    "ja": ("そのままでよさそう", "言い回しが変わりそう", "補足が入りそう", "事実を確かめたい"),
    "zh": ("多半无需修改", "措辞可能调整", "可能需要补充", "建议核对事实"),
}
FINDINGS_TITLES = {"ja": "確認できる指摘", "zh": "可核实的问题"}
# A disclaimer about levels, and a template for the model's held-out recall.
DISCLAIMERS = {
    "ja": (
        "レベルは見直すきっかけであり、文が誤りだという判定ではありません。過去の編集から学んだ弱い手がかりです。",
        "未学習のページでは、リスク上位 20% を読むと、後に事実が直された文の {top_fifth:.0%}"
        " が見つかりました（当て推量では 20%）。一つの原稿の中では、これより弱くなります。",
    ),
    "zh": (
        "级别只是提示先看哪里，并不表示句子有误。这是从编辑历史中学到的微弱信号。",
        "在未学过的页面上，阅读风险最高的 20%，能找到事实后来被修改的句子的 {top_fifth:.0%}"
        "（随机阅读为 20%）。在单篇文稿内，信号更弱。",
    ),
}
STYLE = """
body { max-width: 56rem; margin: 1.5rem auto; padding: 0 1rem; font: 16px/1.9 system-ui, sans-serif }
html { color: #222; background: #fff; overflow-wrap: anywhere }
h1 { font-size: 1.2rem }
summary { margin-top: 1.2rem; font-weight: 600; cursor: pointer }
.note, small { color: #666; font-size: .85rem }
.row { display: grid; grid-template-columns: 6.5rem minmax(0, 1fr); padding: .4rem 0; border-top: 1px solid #eee }
.phrase { border-bottom: 2px solid #1f7a4d }
.finding { text-decoration: underline wavy #c93c20 }
.message { color: #c93c20; font-size: .9rem }
"""


def render_lines(reviews: NamedReviews, min_level: int) -> Iterator[str]:
    for name, review in reviews:
        for sentence in review.sentences:
            messages = [(finding.start, f"{finding.kind}: {finding.message}") for finding in sentence.findings]
            if sentence.level >= min_level:
                phrases = " / ".join(review.text[start:end] for start, end, _ in sentence.highlights) or sentence.text
                level_name = LEVEL_NAMES[review.language][sentence.level]
                offset = sentence.highlights[0].start if sentence.highlights else sentence.start
                messages.append((offset, f"level {sentence.level}: {level_name} ({sentence.risk:.0%}): {phrases}"))
            for offset, message in sorted(messages):
                line, column = review.position(offset)
                yield escape_control_characters(f"{name}:{line}:{column}: {' '.join(message.split())}")


def render_json_lines(reviews: NamedReviews) -> Iterator[str]:
    for name, review in reviews:
        for sentence in review.sentences:
            yield json.dumps({"file": name, **review.serialize_sentence(sentence)}, ensure_ascii=False)


def render_spans(review: Review, sentence: Checked) -> Iterator[str]:
    """Yield the text of `sentence` as HTML spans, whose background goes from white to green with saliency."""
    boundaries = {sentence.start, sentence.end}
    for highlight in (*sentence.shades, *sentence.highlights):
        boundaries.update((highlight.start, highlight.end))
    for finding in sentence.findings:
        boundaries.update((finding.start, finding.end))
    saliency = {offset: weight for start, end, weight in sentence.shades for offset in range(start, end)}
    for start, end in pairwise(sorted(boundaries)):
        classes = []
        if any(highlight.start <= start < highlight.end for highlight in sentence.highlights):
            classes.append("phrase")
        if any(finding.start <= start < finding.end for finding in sentence.findings):
            classes.append("finding")
        lightness = round(255 * (1 - saliency.get(start, 0)))
        style = f"background:rgb({lightness},255,{lightness})"
        yield f'<span class="{" ".join(classes)}" style="{style}">{escape_html(review.text[start:end])}</span>'


def render_group(review: Review, title: str, sentences: list[Checked], is_expanded: bool) -> Iterator[str]:
    if not sentences:
        return
    yield f"<details{' open' if is_expanded else ''}><summary>{title} ({len(sentences)})</summary>"
    for sentence in sentences:
        line, column = review.position(sentence.start)
        messages = (f'<div class="message">{escape_html(finding.message)}</div>' for finding in sentence.findings)
        body = "".join([*render_spans(review, sentence), *messages])
        yield f'<div class="row"><small>{line}:{column} · {sentence.risk:.0%}</small><div>{body}</div></div>'
    yield "</details>"


def render_sections(reviews: NamedReviews) -> Iterator[str]:
    """Yield an HTML section for each review: the sentences with findings, and then the others by level."""
    for name, review in reviews:
        disclaimer, recall_template = DISCLAIMERS[review.language]
        if review.strength:
            disclaimer += recall_template.format(**review.strength)
        yield f'<section lang="{review.language}"><h1>{escape_html(name)}</h1><p class="note">{disclaimer}</p>'
        ranked = review.ranked
        with_findings = [sentence for sentence in ranked if sentence.findings]
        yield from render_group(review, FINDINGS_TITLES[review.language], with_findings, True)
        for level in reversed(LEVELS):
            sentences = [sentence for sentence in ranked if sentence.level == level and not sentence.findings]
            yield from render_group(review, f"{level}: {LEVEL_NAMES[review.language][level]}", sentences, level != KEPT)
        yield "</section>"


def report(reviews: NamedReviews, output_format: str = "lines", level: int = CORRECTED) -> Iterator[str]:
    """Format reviews as a report.

    Args:
        reviews: Pairs of a document's name and its review.
        output_format: "lines", "jsonl" or "html".
        level: The lowest level that the format "lines" lists. It always lists findings.

    Returns:
        The lines of the report, without line endings.

    Raises:
        KugiriError: If `output_format` is unknown.
    """
    output_format = files.resolve_output_format(files.STANDARD_STREAM, output_format, FORMATS)
    if output_format == "jsonl":
        return render_json_lines(reviews)
    if output_format == "html":
        return render_page("Kugiri proofread", STYLE, render_sections(reviews))
    return render_lines(reviews, level)
