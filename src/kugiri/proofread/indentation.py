"""Indented prose, which CommonMark parses as code. Chinese and Japanese documents often indent their paragraphs."""

import re
from collections.abc import Iterable

from markdown_it.token import Token

from kugiri.text.normalization import HAN, KANA

CODE_INDENT = 4
COMMENT = re.compile(r"(?:^|\s)(?:#|//|/\*|--|[$%;]|>>>)\s|^(?://|/\*|#!)")
# An assignment, a call with a string, a statement's end, a key with a value, or a command with an option.
CODE_SYNTAX = re.compile(r"""=|\(["']|[;{}]$|^["']?[\w.-]+["']?: |^(?:[a-z][\w.-]* ){1,3}[-"']""", re.ASCII)
SENTENCE_PUNCTUATION = re.compile("[。．！？，、；]")
SENTENCE_END = re.compile(r"[。．！？][」』）)”*]{0,5}$")


def is_prose_line(line: str) -> bool:
    """Whether a stripped `line` is Chinese or Japanese text, and not code that contains some."""
    if not (HAN.search(line) or KANA.search(line)):
        return False
    if comment := COMMENT.search(line):
        before_comment = line[: comment.start()]
        if before_comment.isascii() or CODE_SYNTAX.search(before_comment):
            return False
    if SENTENCE_END.search(line):
        return True
    if syntax := CODE_SYNTAX.search(line):
        return bool(SENTENCE_PUNCTUATION.search(line, 0, syntax.start()))
    return True


def dedent_prose(lines: list[str], tokens: Iterable[Token]) -> list[str]:
    """Return a copy of `lines` with each indented code block that has prose reduced to that prose, unindented."""
    lines = lines.copy()
    for token in tokens:
        if token.type != "code_block" or not token.map:
            continue
        contents = token.content.split("\n")[: token.map[1] - token.map[0]]
        texts = [content.strip() for content in contents]
        prose_flags = [is_prose_line(text) for text in texts]
        if not any(prose_flags):
            continue
        # In a block without code, a line that begins with # is a heading and not a comment.
        has_code = not all(flag or text[:1] in "#|" for flag, text in zip(prose_flags, texts, strict=True))
        for index, (content, text, is_prose) in enumerate(zip(contents, texts, prose_flags, strict=True), token.map[0]):
            # The markers and indentation of enclosing lists and quotes stay.
            # The parser replaces a partly consumed tab by spaces, so those are counted in columns.
            unindented = content.lstrip(" ")
            indent = CODE_INDENT + len(content) - len(unindented)
            prefix = lines[index].removesuffix(unindented).expandtabs(CODE_INDENT)[:-indent]
            lines[index] = prefix + text if is_prose or not has_code else prefix
    return lines
