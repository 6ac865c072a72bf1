"""`Finding`, and its messages in Japanese and Chinese."""

from typing import NamedTuple

# The Japanese and the Chinese template of each kind of finding.
MESSAGE_TEMPLATES = {
    "homophone": ("「{old}」は「{new}」の変換ミスかもしれません", "“{old}”可能是“{new}”的同音错字"),
    "dropped": ("「{old}」は「{new}」の脱字かもしれません", "“{old}”可能漏字，或应为“{new}”"),
    "doubled": ("「{old}」は文字が重なっています。「{new}」かもしれません", "“{old}”有重复的字，或应为“{new}”"),
    "typo": ("「{old}」は「{new}」の打ち間違いかもしれません", "“{old}”可能是“{new}”的笔误"),
    "spelling": ("「{old}」と「{new}」の表記が混在しています", "文中“{old}”与“{new}”两种写法混用"),
    "date": ("「{old}」という日付はありません", "不存在“{old}”这个日期"),
    "weekday": ("{date}は{day}です", "{date}是{day}"),
    "era": ("{era}は{year}年です", "{era}是{year}年"),
}


class Finding(NamedTuple):
    """A likely error in a document, which the author can verify.

    Attributes:
        kind: "homophone", "dropped", "doubled", "typo", "spelling", "date", "weekday" or "era".
        start: The offset of the first character concerned.
        end: The offset after the last character concerned.
        message: An explanation in the language of the document.
        suggestion: A replacement for the text from `start` to `end`, if there is one.
    """

    kind: str
    start: int
    end: int
    message: str
    suggestion: str | None = None


def create_finding(
    kind: str, language: str, text: str, start: int, end: int, suggestion: str | None = None, **fields: object
) -> Finding:
    """Create a finding about `text[start:end]`. `fields` fill the remaining placeholders of the message template."""
    japanese_template, chinese_template = MESSAGE_TEMPLATES[kind]
    template = chinese_template if language == "zh" else japanese_template
    return Finding(kind, start, end, template.format(old=text[start:end], new=suggestion, **fields), suggestion)
