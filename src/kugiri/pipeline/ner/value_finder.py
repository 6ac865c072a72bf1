"""Finding the grammar's entities in a segmented document."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from kugiri.pipeline.ner.chinese_context import is_entity_in_context
from kugiri.text.doc import Doc
from kugiri.text.values import amounts, dates, times, units
from kugiri.text.values.grammar import MAX_ENTITY_LENGTH, NUMBER_RULES, WORD_RULES, Match, match_longest, match_value
from kugiri.text.values.records import Money
from kugiri.text.values.syntax import Rule, build_alternation, normalize_text

CURRENCY_SIGNS = [*units.CURRENCY_SIGNS, *units.LOCAL_CURRENCY_SIGNS]
_CHINESE_WORDS = [*dates.DATE_PREFIXES, *times.PERIODS, *CURRENCY_SIGNS]
_NUMBER_CHARACTERS = "0123456789〇零一二两三四五六七八九十廿百千几数半负"
_FIRST_CHARACTERS = re.escape("".join(sorted({word[0] for word in _CHINESE_WORDS} | {*_NUMBER_CHARACTERS, "-", "万"})))
# Where an entity may start. The lookahead lets the search skip most characters with one test.
CHINESE_START = re.compile(
    f"(?=[{_FIRST_CHARACTERS}])(?:(?P<number>[{_NUMBER_CHARACTERS}]|-(?=[0-9])|万(?=分之))"
    f"|(?={build_alternation(_CHINESE_WORDS)}).)"
)
# The Japanese model finds the forms that are written with words. Its training corpus lacks those with symbols.
JAPANESE_RULES = (amounts.MONEY_WITH_SIGN, dates.NUMERIC_DATE, times.NUMERIC_TIME)
JAPANESE_SYMBOL = re.compile("[0-9０-９][-/.:－／．：][0-9０-９]|(?:[¥￥$＄€£￡₩]|[A-Z]{3}) ?[0-9０-９]")
JAPANESE_START = re.compile(f"[0-9]|{build_alternation([*CURRENCY_SIGNS, '午前', '午后'])}")
# A number does not continue a code, an ordinal, a fraction or another number.
_INVALID_START = re.compile(
    "(?<=[第A-Za-z0-9_#〇零一二两三四五六七八九十百千])[-0-9〇零一二两三四五六七八九十百千几]|(?<=[0-9][.,/:])[0-9]"
    "|(?<=分之).|(?<=第 ).|(?<=[A-Za-z0-9]-)[0-9]"
)
_INVALID_END = re.compile("(?<=[0-9])(?:[0-9A-Za-z%]|[.,][0-9])")
_NUMBER_AND_NEXT_CHARACTER = re.compile(".[0-9〇零一二三四五六七八九十廿百千万亿, ]*+(.)")


@lru_cache(1 << 12)
def select_number_rules(next_character: str) -> Sequence[Rule]:
    """Return the rules that may match a number before `next_character`: those whose pattern contains it."""
    if next_character in "~至到":  # a range, whose unit follows its second number
        return NUMBER_RULES
    return [rule for rule in NUMBER_RULES if next_character in rule.pattern.pattern]


class FoundEntity(NamedTuple):
    """The token indices and the label of an entity."""

    indices: range
    label: str


class EntityFinder:
    """Finds entities that begin and end at token boundaries, from left to right, preferring the longest."""

    def __init__(self, doc: Doc, language: str) -> None:
        self.doc = doc
        self.is_japanese = language == "ja"
        self.text = normalize_text(doc.text)
        offsets = doc.token_offset_view
        self.token_starts: Sequence[int] = offsets[::2]
        self.token_ends: Sequence[int] = offsets[1::2]
        self.previous_end: int | None = None

    def iter_entities(self) -> Iterator[FoundEntity]:
        for candidate in (JAPANESE_START if self.is_japanese else CHINESE_START).finditer(self.text):
            start = candidate.start()
            if start < (self.previous_end or 0):
                continue
            first = bisect_left(self.token_starts, start)
            if first == len(self.token_starts) or self.token_starts[first] != start:
                continue
            if start == self.previous_end and self.text[start] == "-":
                continue  # a dash between two entities, and not a minus sign
            if self.previous_end not in (start - 1, start) and _INVALID_START.match(self.text, start):
                continue
            if match := self._match_tokens(start, is_number=bool(candidate.lastgroup)):
                self.previous_end = match.end
                yield FoundEntity(range(first, bisect_right(self.token_ends, match.end)), match.label)

    def _match_tokens(self, start: int, *, is_number: bool) -> Match | None:
        """Return the longest match at `start` that ends with a token and suits its context."""
        end = start + MAX_ENTITY_LENGTH
        while match := self._match_rules(start, end, is_number=is_number):
            stop = bisect_right(self.token_ends, match.end)
            if stop and self.token_ends[stop - 1] == match.end and not _INVALID_END.match(self.text, match.end):
                if self._counts_pieces(match, stop):
                    return None if self.text[start] == "一" else match._replace(label="QUANTITY")
                if is_entity_in_context(self.text, start, match, self.previous_end):
                    return match
            # Try again without the match's last token.
            stop = bisect_left(self.token_ends, match.end)
            if not stop or self.token_ends[stop - 1] <= start:
                break
            end = self.token_ends[stop - 1]
        return None

    def _match_rules(self, start: int, end: int, *, is_number: bool) -> Match | None:
        if self.is_japanese:
            return match_longest(JAPANESE_RULES, self.text, start, end, "ja")
        if is_number:
            number = _NUMBER_AND_NEXT_CHARACTER.match(self.text, start, end)
            if not number:
                return None
            return match_value(select_number_rules(number[1]), self.text, start, end, "zh-Hans")
        return match_longest(WORD_RULES, self.text, start, end, "zh-Hans")

    def _counts_pieces(self, match: Match, next_token: int) -> bool:
        """Return whether a final 块 is the counter of the noun after it, as in 两块蛋糕, and not money."""
        if self.text[match.end - 1] != "块" or next_token == len(self.doc):
            return False
        is_small = isinstance(match.value, Money) and match.value.amount < 10
        return is_small and self.doc[next_token].pos in ("NOUN", "PROPN", "ADJ")


def find_entities(doc: Doc, language: str) -> list[FoundEntity]:
    """Return the entities of `doc` by the grammar of `language`, "zh" or "ja", in time linear in its length."""
    if language == "ja" and not JAPANESE_SYMBOL.search(doc.text):
        return []
    return list(EntityFinder(doc, language).iter_entities())
