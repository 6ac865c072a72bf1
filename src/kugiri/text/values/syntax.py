"""What all rules of the grammar share: the normalization of text, the syntax of numbers, and the `Rule` record."""

import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import NamedTuple, TypeVar

from kugiri.text.numerals import parse_number
from kugiri.text.values.records import Value

Item = TypeVar("Item")

# Traditional, Japanese and financial forms, each followed by the simplified form that the rules are written in.
CHARACTER_VARIANTS = """
    萬万 億亿 兩两 幾几 數数 餘余 負负 點点 時时 間间 鐘钟 頭头 週周 禮礼 個个 箇个 號号 後后 來来 紀纪 節节 財财 歲岁
    歳岁 農农 曆历 暦历 陰阴 舊旧 臘腊 閏闰 國国 塊块 錢钱 圓圆 幣币 歐欧 鎊镑 韓韩 臺台 盧卢 銖铢 噸吨 釐厘 裡里 畝亩
    頃顷 碼码 攝摄 華华 張张 條条 輛辆 隻只 雙双 項项 層层 場场 類类 種种 戶户 戸户 筆笔 單单 頁页 顆颗 冊册 約约 過过
    樂乐 統统 順顺 慶庆 啟启 禎祯 豐丰 緒绪 聰聪 昇升 晝昼 級级 樓楼 線线 橋桥 館馆 議议 見见 這这 從从 於于 開开 發发
    會会 壹一 贰二 貳二 弐二 壱一 叁三 參三 肆四 伍五 陆六 陸六 柒七 捌八 玖九 拾十 佰百 仟千 ○〇 ￥¥ ￡£ ￦₩ 〜~
    –- —- −- ∶:
""".split()
FULL_WIDTH_OFFSET = ord("！") - ord("!")
NORMALIZED_CODE_POINTS = {
    **{code + FULL_WIDTH_OFFSET: code for code in range(ord("!"), ord("~") + 1)},
    **{ord(pair[0]): ord(pair[1]) for pair in CHARACTER_VARIANTS},
    **dict.fromkeys(map(ord, "\u3000\u00a0"), ord(" ")),
    ord("，"): ord("，"),
}
# `str.translate` is several times as fast with a sequence as with a mapping that lacks most characters.
NORMALIZATION_TABLE = [NORMALIZED_CODE_POINTS.get(code, code) for code in range(0x10000)]
# A full-width comma is punctuation unless it separates thousands, and a middle dot in a number is a decimal point.
_NUMBER_SEPARATOR = re.compile("[，·・](?<=[0-9].)(?:(?<=，)(?<![0-9]{4}.)(?=[0-9]{3}(?![0-9]))|(?<!，)(?=[0-9]))")

# Every repetition is bounded, so a match takes constant time.
HAN_DIGIT = "[〇零一二两三四五六七八九]"
DIGITS = r"(?>(?:[0-9]{1,3}(?:,[0-9]{3}){1,5}(?![0-9])|[0-9]{1,16})(?:\.[0-9]{1,9})?)"
MULTIPLIERS = "(?:[多余]?[十百千万亿兆]){1,3}"
# In the first alternative, 千 and 兆 are prefixes of the unit.
NUMBER = (
    rf"(?:{DIGITS}(?= ?(?:千[克米瓦卡]|兆[瓦帕]))|{DIGITS}(?:{MULTIPLIERS}{DIGITS}){{0,4}}(?: ?{MULTIPLIERS})?[多余]?"
    rf"|[〇零一二两三四五六七八九十廿百千几数][〇零一二两三四五六七八九十百千万亿兆几数多余]{{0,24}}"
    rf"(?:点{HAN_DIGIT}{{1,6}}[万亿]{{0,2}})?)"
)
# A month, a day, an hour or a minute.
SMALL_INTEGER = (
    "(?:[0-9]{1,2}|[二三四五]?十[一二三四五六七八九]?|廿[一二三四五六七八九]?|[〇零]?[一二两三四五六七八九]|[〇零])"
)

_APPROXIMATION = re.compile("[多余]|(?<=十)[几数]")
_UNKNOWN_DIGIT = re.compile("[几数]")
# In a cardinal number, only zero is followed by another digit.
_ADJACENT_DIGITS = re.compile("[一二两三四五六七八九]{2}")


class NoMatchError(ValueError):
    """The text has the form of a rule but is not of its kind, as 13月 is no date."""


class UnknownValueError(ValueError):
    """The text is an entity without one definite value, as 数十亿元 and 2月30日 are."""


class Rule(NamedTuple):
    """One form of entity.

    Attributes:
        label: The entity label.
        pattern: It matches normalized text.
        build_value: Converts a match and a locale to a value, or raises `NoMatchError` or `UnknownValueError`.
    """

    label: str
    pattern: re.Pattern[str]
    build_value: Callable[[re.Match[str], str], Value]


def normalize_text(text: str) -> str:
    """Return `text` in half-width digits and simplified characters. The offsets do not change."""
    text = text.translate(NORMALIZATION_TABLE)
    return _NUMBER_SEPARATOR.sub(lambda match: "," if match[0] == "，" else ".", text)


def build_alternation(words: Iterable[str]) -> str:
    """Return a pattern that matches any of `words`, preferring the longest."""
    return f"(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True)))})"


def index_by_word(words_by_item: dict[Item, str]) -> dict[str, Item]:
    """Invert a table whose values are words separated by spaces."""
    return {word: item for item, words in words_by_item.items() for word in words.split()}


def parse_amount(number: str, locale: str) -> tuple[Decimal, bool]:
    """Return the value of a match of `NUMBER`, and whether it is approximate, as 20多万 and 十几 are."""
    exact_number = _APPROXIMATION.sub("", number).replace(" ", "")
    if exact_number.startswith("一数"):  # as in 这一数字
        raise NoMatchError(number)
    if _UNKNOWN_DIGIT.search(exact_number):
        raise UnknownValueError(number)
    if locale != "ja" and "〇" not in number and _ADJACENT_DIGITS.search(number.partition("点")[0]):
        raise NoMatchError(number)
    return parse_number(exact_number, allow_abbreviation=locale != "ja"), bool(_APPROXIMATION.search(number))
