"""An HTML visualization of dependency arcs, entities and readings. Output only."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from kugiri.formats.base import CorpusFormat, get_arguments_by_token, get_column_values, make_writer
from kugiri.formats.html import escape_html, render_page
from kugiri.text.constants import ROOT
from kugiri.text.doc import Doc
from kugiri.text.kana import to_katakana
from kugiri.text.tokens import Token

STYLE = """
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { margin: 1.5rem }
section { border-top: 1px solid #8884; padding: .75rem 0; content-visibility: auto; contain-intrinsic-size: auto 16rem }
h2 { font-size: 1rem; margin: 0 0 .5rem; overflow-wrap: anywhere }
.tree { overflow-x: auto }
svg { display: block; font-size: 11px; text-anchor: middle; fill: currentColor }
path { fill: none; stroke: #888 }
g:hover path { stroke: #d33; stroke-width: 2 }
.words { display: flex; width: max-content }
.words > div { flex: none; text-align: center; white-space: nowrap; overflow: hidden; padding-bottom: .25rem }
.word { font-size: 20px; line-height: 24px; height: 40px; display: flex; justify-content: center; align-items: end }
rt, small { font-size: 11px }
small { display: block; height: 16px }
.entity { background: hsl(var(--hue) 70% 55% / .25) }
ul { margin: .5rem 0 0; padding-left: 1.25rem }
"""
# All sizes are in pixels. A wide character is two narrow ones.
WORD_CHARACTER_WIDTH = 11
LABEL_CHARACTER_WIDTH = 7
TOKEN_PADDING = 12
ARC_LEVEL_HEIGHT = 20
# An arc leaves its head this far from the center, so that it does not overlap the incoming arrow.
ARC_START_OFFSET = 5


def assign_arc_levels(heads: Sequence[int | None]) -> dict[int, int]:
    """Return the level of each dependent's arc, which is one above all the arcs that it spans."""
    levels = {}
    gap_levels = [0] * len(heads)
    arcs = [(abs(head - index), index, head) for index, head in enumerate(heads) if head is not None and head != ROOT]
    for length, dependent, head in sorted(arcs):
        left = min(dependent, head)
        levels[dependent] = max(gap_levels[left : left + length]) + 1
        gap_levels[left : left + length] = [levels[dependent]] * length
    return levels


def render_arcs(heads: Sequence[int | None], relations: Sequence[str | None], widths: Sequence[int]) -> Iterator[str]:
    """Yield the SVG of a dependency tree. `heads` are indices in the sentence, and `widths` those of its tokens."""
    centers = [end - width // 2 for end, width in zip(accumulate(widths), widths, strict=True)]
    levels = assign_arc_levels(heads)
    root_level = max(levels.values(), default=0) + 1
    height = ARC_LEVEL_HEIGHT * (root_level + 1)
    yield f'<svg width="{sum(widths)}" height="{height}" role="img" aria-label="dependency tree">'
    for index, head in enumerate(heads):
        if head is None:
            continue
        x = centers[index]
        y = height - ARC_LEVEL_HEIGHT * levels.get(index, root_level)
        start_x = x if head == ROOT else centers[head] + (ARC_START_OFFSET if head < index else -ARC_START_OFFSET)
        start_y = y if head == ROOT else height
        path = f"M{start_x} {start_y}V{y}H{x}V{height}m-3 -6l3 6l3 -6"
        label = escape_html(relations[index] or "")
        yield f'<g><path d="{path}"/><text x="{(x + start_x) // 2}" y="{y - 3}">{label}</text></g>'
    yield "</svg>"


def render_token(token: Token, pos: str) -> tuple[str, int]:
    """Return the HTML of `token`, labeled with `pos`, and its width."""
    from rich.cells import cell_len

    entity_tag = token.entity or ""
    entity_type = entity_tag[2:]
    entity_label = entity_type if entity_tag.startswith("B") else ""
    ruby = token.reading if token.reading and to_katakana(token.reading) != to_katakana(token.text) else ""
    label_length = max(map(cell_len, (ruby, pos, entity_label, token.dep or "")))
    width = TOKEN_PADDING + max(WORD_CHARACTER_WIDTH * cell_len(token.text), LABEL_CHARACTER_WIDTH * label_length)
    if entity_type:
        hue = zlib.crc32(ascii(entity_type).encode()) % 360
        attributes = f'style="width:{width}px;--hue:{hue}" class="entity"'
    else:
        attributes = f'style="width:{width}px"'
    word = escape_html(token.text)
    if ruby:
        word = f"<ruby>{word}<rt>{escape_html(ruby)}</rt></ruby>"
    tooltip = escape_html(" ".join(filter(None, (token.lemma, token.tag))))
    element = (
        f'<div {attributes} title="{tooltip}"><span class="word"><span>{word}</span></span>'
        f"<small>{escape_html(pos)}</small><small>{escape_html(entity_label)}</small></div>"
    )
    return element, width


def render_doc(doc: Doc) -> Iterator[str]:
    """Yield a `<section>` for each sentence."""
    arguments_by_token = get_arguments_by_token(doc)
    heads = doc.column("head")
    pos_tags = get_column_values(doc, "pos", "tag")
    for indices in doc.sentence_indices:
        tokens = doc[indices.start : indices.stop]
        elements, widths = zip(*(render_token(token, pos_tags[token.index] or "") for token in tokens), strict=True)
        text = doc.text[tokens[0].start : tokens[-1].end]
        language = ' lang="ja"' if any("ぁ" <= character <= "ヶ" for character in text) else ""
        yield f'<section{language}><h2>{escape_html(text)}</h2><div class="tree">'
        if heads:
            sentence_heads = heads[indices.start : indices.stop]
            relative_heads = [head if head in (None, ROOT) else head - indices.start for head in sentence_heads]
            yield from render_arcs(relative_heads, [token.dep for token in tokens], widths)
        yield f'<div class="words">{"".join(elements)}</div></div><ul>'
        for token in tokens:
            arguments = arguments_by_token.get(token.index)
            if arguments:
                description = "; ".join(f"{argument.role}: {argument.text}" for argument in arguments)
                yield f"<li><b>{escape_html(token.text)}</b> {escape_html(description)}</li>"
        yield "</ul></section>"


def join_parts(parts: Iterable[str]) -> Iterator[str]:
    return render_page("Kugiri analysis", STYLE, parts)


def format_docs(docs: Iterable[Doc]) -> Iterator[str]:
    return join_parts(make_writer(render_doc)(docs))


HTML = CorpusFormat(read=None, write=format_docs, write_part=make_writer(render_doc), join=join_parts)
