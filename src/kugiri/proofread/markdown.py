"""Extracting prose from Markdown and plain text, with the source offset of each character."""

import html
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.token import Token

from kugiri.proofread.indentation import dedent_prose
from kugiri.proofread.text_blocks import CELL, HEADING, ITEM, PLACEHOLDER, TEXT, Block

FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n(?=\s*(?:#.*\n\s*)*[\w\"'-]+ *[:=])(?s:.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|$)"
)
# Lines that documentation sites add to Markdown: a formula between $$, and the header of an admonition.
FORMULA = re.compile(r"(?m)^[ \t]*\$\$[ \t]*\n(?:(?![ \t]*(?:```|~~~)).+\n)*?[ \t]*\$\$[ \t]*$")
ADMONITION = re.compile(r'( *)(?:!!!|\?\?\?\+?|===) (?P<syntax>[ -!#-~]*+(?:"(?P<title>.*)")?$)?')
# MDX has no indented code, since its components' text is indented.
MDX_COMPONENT = re.compile(r"(?m)^<[A-Z][a-z]\w*[ >]")
# A link reference definition. CommonMark would also parse a footnote without spaces as one.
LINK_DEFINITION = re.compile(
    r"(?m)^ {0,3}\[(?!\^)[^][\n]+\]:[ \t]*+(?:[!-~]\S*+|[^\s、。，]{1,500}\.[A-Za-z]{1,8}(?:#\S{0,500}+)?)"
    r"(?: ++[\"'(].*+| *+)$"
)
ATTRIBUTES = r"""(?:\s+[\w:.@-]+(?:=(?:"[^"]{0,2000}"|'[^']{0,2000}'|\{[^<>]{0,2000}\}|[^\s<>]+))?){0,50}+\s*/?"""
BLOCK_TAGS = "br|p|div|li|t[dhr]|h[1-6]|d[dt]|summary|caption|figcaption|blockquote"
URL = r"(?:https?|ftp)://[!-~]+(?<![.,;:!?)\]*_])|\b[A-Za-z0-9_.+-]{1,64}@[A-Za-z0-9-]+\.[A-Za-z0-9.-]*[A-Za-z]"
LINK_TEXT = r"(?:[^\[\]]|\[[^\[\]]{0,200}\]){0,500}+"
LINK_TARGET = r"(?:\((?:[^()]|\([^()]{0,500}\)){0,2000}+\)|\[[^\[\]]{0,200}\])"
INLINE_MARKUP = re.compile(
    rf"""(?=[ -~\n])(?:
      (?P<opaque>(?P<ticks>`++)(?s:.{{1,2000}}?)(?<!`)(?P=ticks)(?!`) | \$\$[^$]{{1,2000}}\$\$
        | \$(?=\S)(?:\\text\{{[^{{}}]*\}}|[^$\n、。，ぁ-ん]){{1,500}}+(?<=\S)\$(?!\d) | <(?:{URL})> | {URL}
        | (?<=[^\s。])!\[{LINK_TEXT}\]{LINK_TARGET}(?=[^\n])
        | <(?P<tag>code|kbd|pre|samp)\b[^<>]*>(?s:.{{0,2000}}?)</(?P=tag)>)
    | (?P<footnote>\[\^[^\[\]\s]{{1,50}}\]:?)
    | (?P<multiplication>(?<=\d)\*++(?=\d) | (?<=[A-Za-z\d)])\*(?=[A-Za-z\d(]))
    | (?P<invisible>!\[{LINK_TEXT}\]{LINK_TARGET} | <!--(?s:.{{0,5000}}?)--> | <r[tp]>[^<]*</r[tp]>
        | \{{[\#:][^{{}}\n]{{0,200}}\}}
        | </?(?!(?:{BLOCK_TAGS})\b)[A-Za-z][\w.-]*{ATTRIBUTES}> | (?<!\ )\*++ | \*++(?!\ )
        | ~~ | __ | \\(?=[!-/:-@\[-`{{-~\n]))
    | \[(?P<link>{LINK_TEXT})\]{LINK_TARGET}
    | (?P<entity>&\#?\w{{1,30}};)
    | (?P<line_break></?(?:{BLOCK_TAGS}){ATTRIBUTES}> | \n)
    )""",
    re.VERBOSE | re.ASCII,
)
PLAIN_TEXT_MARKUP = re.compile(rf"(?P<opaque>{URL})", re.ASCII)
HIDDEN_HTML = re.compile(r"(?is)<!--.*?(?:-->|$)|<(script|style|pre)\b.*?(?:</\1>|$)")
# Characters. A shorter line without final punctuation is an unmarked heading or item; a longer one was wrapped.
MIN_WRAPPED_LINE_LENGTH = 20
# A line with one of these endings continues on the next line.
CONTINUATION_ENDINGS = tuple("、，,はがをにのとでてへも")
HARD_BREAK_ENDINGS = ("  ", "\\", ":", "：")
BLOCK_KIND_BY_OPENING_TOKEN = {"heading_open": HEADING, "td_open": CELL, "th_open": CELL}
ADMONITION_INDENT = 4


@cache
def get_block_parser(has_indented_code: bool) -> MarkdownIt:
    """Return a parser for block structure only, since markdown-it's inline tokens have no offsets."""
    disabled_rules = ["inline", "text_join", "reference"]
    if not has_indented_code:
        disabled_rules.append("code")
    return MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable(disabled_rules)


def flatten_admonitions(lines: list[str]) -> Iterator[str]:
    """Dedent each admonition's body. Its header becomes a heading with its title, or stays if it may be prose."""
    header_indents: list[int] = []
    for line in lines:
        indent = len(line) - len(line.lstrip(" "))
        while header_indents and line.strip() and indent < header_indents[-1] + ADMONITION_INDENT:
            header_indents.pop()
        line = line[ADMONITION_INDENT * len(header_indents) :]
        if header := ADMONITION.match(line):
            header_indents.append(indent)
            if header["syntax"] is not None:
                line = f"{header[1]}# {header['title']}" if header["title"] else ""
        yield line


def replace_with_spaces(match: re.Match[str]) -> str:
    return re.sub(".", " ", match[0])


def choose_line_separator(source: str, line_break: re.Match[str], next_start: int) -> str:
    """Return the prose that replaces `line_break`, given that the next line's content begins at `next_start`."""
    if line_break[0] != "\n":
        return "\n"
    line = source[source.rfind("\n", 0, line_break.start()) + 1 : line_break.start()]
    is_wrapped = (
        line.rstrip().endswith(CONTINUATION_ENDINGS)
        or len(line) >= MIN_WRAPPED_LINE_LENGTH
        or (line and source[next_start] in "（、。，")
    )
    starts_paragraph = "\u3000" in source[line_break.end() : next_start]
    if not is_wrapped or starts_paragraph or line.endswith(HARD_BREAK_ENDINGS):
        return "\n"
    adjacent_characters = line.rstrip()[-1:] + source[next_start]
    return " " if adjacent_characters.isascii() and adjacent_characters.isalpha() else ""


def append_inline(
    block: Block, source: str, offset: int, end: int, markup: re.Pattern[str], content_starts: dict[int, int]
) -> None:
    """Append the prose of `source[offset:end]` to `block`.

    `content_starts` maps the offset of each line feed to the offset of the next line's content.
    """
    while offset < end and (match := markup.search(source, offset, end)):
        prose = source[offset : match.start()]
        block.append(prose.rstrip() if match[0] == "\n" else prose, offset)
        offset = match.end()
        if match.lastgroup == "opaque":
            block.append(PLACEHOLDER, *match.span())
        elif match.lastgroup == "entity":
            block.append(html.unescape(match[0]), *match.span())
        elif match.lastgroup == "multiplication":
            block.append(match[0], match.start())
        elif match.lastgroup == "footnote":
            block.footnote_offsets.append(block.length)
        elif match.lastgroup == "link":
            link_start = block.length
            append_inline(block, source, *match.span("link"), markup, content_starts)
            block.link_spans.append(range(link_start, block.length))
        elif match.lastgroup == "line_break":
            offset = content_starts.get(match.start(), offset)
            block.append(choose_line_separator(source, match, offset), *match.span())
        elif match[0] == "\\" and source[offset] != "\n":
            block.append(source[offset], offset)
            offset += 1
    block.append(source[offset:end], offset)


def parse_with_line_feeds(text: str, parse: Callable[[str], Iterator[Block]]) -> Iterator[Block]:
    """Call `parse` with every line ending as a line feed, and map the blocks' offsets back to `text`."""
    # The offset of each CR LF, after the replacement.
    offsets = [match.start() - index for index, match in enumerate(re.finditer("\r\n", text))]
    source = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", " ")
    for block in parse(" " + source[1:] if source.startswith("\ufeff") else source):
        if offsets:
            block.source_spans = [
                (start + bisect_left(offsets, start), end + bisect_left(offsets, end))
                for start, end in block.source_spans
            ]
        yield block


def extract_plain_blocks(text: str) -> Iterator[Block]:
    """Yield a paragraph for each line of plain `text`."""
    return parse_with_line_feeds(text, parse_plain_text)


def extract_markdown_blocks(text: str) -> Iterator[Block]:
    """Yield the paragraphs, headings, list items and table cells of the Markdown `text`."""
    return parse_with_line_feeds(text, parse_markdown)


def parse_plain_text(source: str) -> Iterator[Block]:
    for line in re.finditer(".+", source):
        block = Block(TEXT)
        append_inline(block, source, *line.span(), PLAIN_TEXT_MARKUP, {})
        yield block


def tokenize_blocks(source: str) -> list[Token]:
    """Return the block tokens of `source`. Only their line numbers are guaranteed to agree with it."""
    # The parser strips a leading line of ideographic spaces from a paragraph without counting it.
    lines = [line.rstrip() for line in source.split("\n")]
    if re.search(r"!!! |\?\?\?|=== ", source):
        lines = list(flatten_admonitions(lines))
    parser = get_block_parser(not MDX_COMPONENT.search(source))
    tokens = parser.parse("\n".join(lines))
    dedented_lines = dedent_prose(lines, tokens)
    return tokens if dedented_lines == lines else parser.parse("\n".join(dedented_lines))


def parse_markdown(source: str) -> Iterator[Block]:
    source += "\n"
    if front_matter := FRONT_MATTER.match(source):
        source = replace_with_spaces(front_matter) + source[front_matter.end() :]
    source = LINK_DEFINITION.sub(replace_with_spaces, FORMULA.sub(replace_with_spaces, source))
    line_starts = [0, *accumulate(len(line) + 1 for line in source.split("\n"))]
    list_depth = content_end = 0
    previous_type = ""
    for token in tokenize_blocks(source):
        if token.type.startswith("list_item"):
            list_depth += token.nesting
        if token.type in ("inline", "html_block") and token.map:
            block = Block(BLOCK_KIND_BY_OPENING_TOKEN.get(previous_type, ITEM if list_depth else TEXT))
            content_starts = {}
            for line_index, line in enumerate(token.content.rstrip("\n").split("\n"), token.map[0]):
                content = line.strip().replace("|", "\\|") if block.kind == CELL else line.strip()
                start = source.find(content, max(line_starts[line_index], content_end), line_starts[line_index + 1])
                if start >= 0:
                    content_starts[line_starts[line_index] - 1] = start
                    content_end = start + len(content)
            if content_starts:
                start = min(content_starts.values())
                if token.type == "html_block":
                    for hidden in HIDDEN_HTML.finditer(source, start, content_end):
                        append_inline(block, source, start, hidden.start(), INLINE_MARKUP, content_starts)
                        start = hidden.end()
                append_inline(block, source, start, content_end, INLINE_MARKUP, content_starts)
                yield block
        previous_type = token.type
