"""Comparing the facts of two sentences: their nouns, names, numbers, dates and negation."""

import re
import unicodedata
from functools import lru_cache

from kugiri.analyzer import Analyzer
from kugiri.text.kana import to_katakana
from kugiri.text.normalization import HAN, normalize_spelling
from kugiri.text.numerals import HAN_NUMERAL, NUMERAL, parse_numeral

# The fact that stands for an odd number of negations.
NEGATION = "(not)"
NEGATION_WORDS = frozenset(
    (
        "ない なく なかっ なけれ 無い 無く 無かっ ず ぬ ん ざる 不 没 没有 沒 沒有 未 无 無 非 别 勿 无法"
        " 不是 不能 不会 不要"
    ).split()
)
# Formal nouns, which have a grammatical function and state no fact.
FORMAL_NOUNS = frozenset(
    """
    こと 事 もの 物 ため 為 とき 時 際 ところ 所 よう 様 他 ほか 等 うち 内 中 上 方 後 のち あと 頃 ころ ごろ 場合
    わけ 訳 はず つもり まま とおり 通り 以下 以上 次 今 現在 ほう もと 元 間
    時候 时候 时 时间 东西 情况 方式 个 种 些 一 一个 一些 后 里 下 前
    """.split()
)
# A number in digits, or in Han numerals before a unit.
UNITS = (
    "か月|ヶ月|个月|週間|時間|小时|分钟|世紀|メートル|キロ|センチ|グラム|ドル|[kcm]?[mg](?![a-z])"
    "|[人つ日年月本個个回度円元歳岁名分秒%倍]"
)
QUANTITY = re.compile(
    rf"(\d{{1,18}}|{HAN_NUMERAL}{{1,18}}(?=[万億亿兆]|{UNITS}))([万億亿兆]*)\s?({UNITS})?(以[上下内]|未満)?"
)
SINGLE_HIRAGANA = re.compile("[ぁ-んー]")
AFFIX_AND_SYMBOL_TAGS = ("接頭辞", "接尾辞", "補助記号")


def normalize_fact(text: str) -> str:
    return normalize_spelling(unicodedata.normalize("NFKC", text), {}).lower()


def is_content_noun(word: str, pos: str, tag: str) -> bool:
    """Whether `word` is a noun that states a fact. Quantities are extracted separately."""
    if QUANTITY.fullmatch(word) or NUMERAL.fullmatch(word) or SINGLE_HIRAGANA.fullmatch(word):
        return False
    if word in FORMAL_NOUNS or "助数詞" in tag or tag.startswith(AFFIX_AND_SYMBOL_TAGS):
        return False
    return pos in ("NOUN", "PROPN", "X") or (tag.startswith("名詞") and pos != "NUM")


class FactExtractor:
    """Extracts and compares facts with the analyzer `nlp`."""

    def __init__(self, nlp: Analyzer) -> None:
        self.nlp = nlp
        self.get_reading = lru_cache(1 << 12)(lambda word: to_katakana("".join(nlp(word).column("reading") or word)))

    def extract_facts(self, text: str) -> dict[str, bool]:
        """Map each fact, in normalized spelling, to whether its spelling matters, as that of a name or number does."""
        doc = self.nlp(text)
        facts: dict[str, bool] = {}
        negation_count = 0
        tags = doc.column("tag") or [""] * len(doc)
        for word, pos, tag in zip(doc.words, doc.column("pos") or (), tags, strict=False):
            if word in NEGATION_WORDS and not tag.startswith("助詞"):
                negation_count += 1
            elif is_content_noun(word, pos, tag):
                facts[normalize_fact(word)] = pos == "PROPN"
        for number, magnitude, unit, bound in QUANTITY.findall(normalize_fact(text).replace(",", "")):
            # Outside dates, 一 is usually an article and not a count.
            if number != "一" or unit in "年月日":
                facts[f"{parse_numeral(number)}{magnitude}{unit}{bound}"] = True
        if negation_count % 2:
            facts[NEGATION] = True
        return facts

    def find_missing_facts(self, text: str, other_text: str) -> list[str]:
        """Return the facts of `text` that `other_text` does not have in any spelling."""
        facts = self.extract_facts(text)
        other_facts = self.extract_facts(other_text)
        normalized_other = normalize_fact(other_text)
        missing_facts = [
            fact for fact in facts if fact not in other_facts and (fact[0].isdecimal() or fact not in normalized_other)
        ]
        if all(facts[fact] for fact in missing_facts):
            return missing_facts
        # 子供 and 子ども are one fact, and so are a wrong homophone and its correction.
        new_readings = {self.get_reading(fact) for fact in other_facts if fact not in facts}

        def is_respelled(fact: str) -> bool:
            reading = self.get_reading(fact)
            return reading in new_readings or bool(HAN.search(fact) and reading in to_katakana(normalized_other))

        return [fact for fact in missing_facts if facts[fact] or not is_respelled(fact)]
