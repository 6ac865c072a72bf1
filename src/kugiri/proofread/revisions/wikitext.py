"""Extracting prose from wikitext."""

import re
from collections.abc import Iterator

from kugiri.proofread.text_blocks import HEADING, ITEM, PLACEHOLDER, TEXT, Block
from kugiri.util.optional_imports import require_extra

require_extra("wiki", "reading wikitext", "mwparserfromhell")

import mwparserfromhell  # noqa: E402
from mwparserfromhell import nodes  # noqa: E402
from mwparserfromhell.wikicode import Wikicode  # noqa: E402

# A private-use character that temporarily stands for a footnote.
FOOTNOTE_MARKER = "\ue000"
# Comments, footnotes (group 1) and tags that contain no prose. They may span lines.
NON_PROSE_MARKUP = re.compile(
    r"(?is)<(?:!--.*?(?:-->|\Z)|(ref)\b(?:[^<>]*/>|(?:[^<]++|<(?!/ref)){0,200}+</ref\s*>)"
    r"|(gallery|pre|syntaxhighlight|source|table|timeline|references|imagemap)\b[^<>]*(?<!/)>.*?(?:</\2\s*>|\Z))"
)
# mwparserfromhell rescans a line for each unclosed tag, template or link. A line with more is skipped.
MAX_OPENING_DELIMITERS = 1000
BRACES = re.compile(r"\{\{|\}\}|\{\||\|\}(?!\})")
LINE_PREFIX = re.compile(r"(?P<heading>=+)|(?P<item>[*#:;]+)|")
BLOCK_KINDS: dict[str | None, str] = {"heading": HEADING, "item": ITEM}
NON_PROSE_LINE = re.compile(r"(?i)#(?:redirect|転送|重定向)|[ |!]")
# Links to files, categories and other languages.
INVISIBLE_LINK = re.compile(
    r"(?i)\s*(?:file|image|category|ファイル|画像|カテゴリ|文件|檔案|图像|分类|分類|(?-i:[a-z]{2,3}(?:-[a-z]+)*)|simple)\s*:"
)
# Templates that display one of their positional parameters, with its index.
DISPLAYED_PARAMETER_INDICES = {
    **dict.fromkeys(
        (
            "仮リンク ill ill2 link-en ruby ルビ 読み仮名 読み仮名_ruby不使用 nowrap small smaller 要出典範囲"
            " 要検証範囲"
        ).split(),
        0,
    ),
    **dict.fromkeys(["lang", "jis2004フォント", "補助漢字フォント", "拡張漢字", "color"], -1),
}
# Chinese Wikipedia gives a word for each region. The first is taken.
REGIONAL_VARIANTS = re.compile(r"-\{(?:[a-z-]+:)?([^;{}]*+)[^{}]*+\}-")
FOOTNOTE_TEMPLATE = re.compile(r"sfn|harv|cite|rp?$|#tag:ref")
# Templates that display nothing within a sentence.
INVISIBLE_TEMPLATE = re.compile(
    r"efn|refn|notetag|要|誰|いつ|fact|citation|cn$|anchor|信頼性|リンク切れ|出典|独自|疑問|-$|clear"
)


def split_logical_lines(text: str) -> Iterator[str]:
    """Yield the lines of `text`, with those of an inline template joined, and without tables and block templates."""
    text = NON_PROSE_MARKUP.sub(lambda match: FOOTNOTE_MARKER if match[1] else "", text)
    parts = []
    copied_end = template_start = depth = 0
    for brace in BRACES.finditer(text):
        if brace[0].startswith("{"):
            if not depth:
                template_start = brace.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth and "\n" in (template := text[template_start : brace.end()]):
                parts.append(text[copied_end:template_start])
                is_block = text[template_start - 1 : template_start] in "\n}"
                if not is_block:
                    parts.append(template.replace("\n", " "))
                copied_end = brace.end()
    parts.append(text[copied_end:])
    return filter(None, "".join(parts).split("\n"))


def render_template(template: nodes.Template) -> str:
    name = str(template.name).strip().lower()
    values = [parameter.value for parameter in template.params if not parameter.showkey]
    if values and (name in DISPLAYED_PARAMETER_INDICES or name.startswith("lang-")):
        return render_wikicode(values[DISPLAYED_PARAMETER_INDICES.get(name, 0)])
    if FOOTNOTE_TEMPLATE.match(name):
        return FOOTNOTE_MARKER
    return "" if INVISIBLE_TEMPLATE.match(name) else PLACEHOLDER


def render_node(node: nodes.Node) -> str:
    if isinstance(node, nodes.Text):
        return str(node.value)
    if isinstance(node, nodes.Wikilink):
        return "" if INVISIBLE_LINK.match(str(node.title)) else render_wikicode(node.text or node.title).lstrip(":")
    if isinstance(node, nodes.Template):
        return render_template(node)
    if isinstance(node, nodes.ExternalLink):
        if node.title:
            return render_wikicode(node.title)
        return FOOTNOTE_MARKER if node.brackets else PLACEHOLDER
    if isinstance(node, nodes.HTMLEntity):
        return str(node.normalize())
    if isinstance(node, nodes.Tag):
        tag = str(node.tag).lower()
        if tag == "br":
            return "\n"
        return PLACEHOLDER if tag in ("math", "code") else render_wikicode(node.contents)
    return ""


def render_wikicode(code: Wikicode) -> str:
    """Return the text that `code` displays, with markers for footnotes and for content that is not prose."""
    return "".join(map(render_node, code.nodes))


def parse_logical_line(line: str) -> Iterator[Block]:
    """Yield the block of a line from `split_logical_lines`, if it is prose. The block has no source offsets."""
    prefix = LINE_PREFIX.match(line)
    if not prefix or NON_PROSE_LINE.match(line) or sum(map(line.count, ("<", "{{", "["))) > MAX_OPENING_DELIMITERS:
        return
    block = Block(BLOCK_KINDS.get(prefix.lastgroup, TEXT))
    text = re.sub("'{2,}|__[A-Z]+__", "", line[prefix.end() :].rstrip("= "))
    text = REGIONAL_VARIANTS.sub(r"\1", text)
    for part in render_wikicode(mwparserfromhell.parse(text, skip_style_tags=True)).strip().split(FOOTNOTE_MARKER):
        block.append(part)
        block.footnote_offsets.append(block.length)
    block.footnote_offsets.pop()
    yield block
