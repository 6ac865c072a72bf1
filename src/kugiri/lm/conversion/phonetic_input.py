"""Parsing pinyin and kana, both as typed and as dictionaries give them.

A *phonetic unit* is a toneless syllable, a hiragana, or a *literal*: a number, a Latin word or any other character,
which stands for itself. A *key* is a sequence of phonetic units, each followed by a space.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from kugiri.text.kana import to_hiragana, to_katakana
from kugiri.text.normalization import HAN

# The scripts of readings, as model files name them.
PINYIN = "pinyin"
KANA = "katakana"
# Tones are the digits 1 to 4, and these two.
ANY_TONE = "0"
NEUTRAL_TONE = "5"
TONE_BY_DIACRITIC = {"\u0304": "1", "\u0301": "2", "\u030c": "3", "\u0306": "3", "\u0300": "4"}
# In letters.
MAX_SYLLABLE_LENGTH = 6
# The maximum number of partial parses of a user's reading that are extended at each offset.
MAX_PARSES = 16
# These are accepted only as a whole run of letters, because otherwise almost any letters could be split into syllables.
SYLLABIC_NASALS = frozenset(("m", "n", "ng", "hm", "hng"))
LITERAL = re.compile(r"[A-Za-zＡ-Ｚａ-ｚ]+|\d+(?:[.．·]\d+)?[%％]?|\S")
LETTERS = "A-Za-zÀ-ÖØ-öø-ǜǸǹḾḿ"
# A run of letters (group 1) with an optional tone digit (group 2) and separator, or a literal.
PINYIN_TOKEN = re.compile(
    rf"((?:(?<=[lnLN])[uU]:(?![^\dEe\s]|\s*\d\d)|[{LETTERS}])+)"
    r"([0-5](?![\d.]\d|\d))?"
    rf"(?:['’-](?=[{LETTERS}]))?"
    rf"|{LITERAL.pattern}"
)
HIRAGANA = re.compile("[ぁ-ゖ]")
HALF_WIDTH_KATAKANA = re.compile("[ｦ-ﾟ]+")
# This excludes small ヵ and ヶ and the iteration marks, which are not pronounced as written.
PHONETIC_KATAKANA = re.compile("[ァ-ヴ]+")
KATAKANA_WORD = re.compile("[ァ-ヶー]+")
# Textbooks print single-story forms of a and g.
SINGLE_STORY_TABLE = str.maketrans("ɑɡ", "ag")
# Pinyin from an input method in full-width mode. A digit is a tone only after a full-width letter.
FULL_WIDTH_PINYIN = re.compile("(?:[Ａ-Ｚａ-ｚ](?:[０-９]+|[＇：－])?)+")
NON_SPACE = re.compile(r"\S")


class PhoneticUnit(NamedTuple):
    """One edge of a `PhoneticLattice`.

    Attributes:
        end: The offset after the unit and any whitespace that follows it.
        key: The unit, followed by a space.
        tone: Its tone in pinyin, and "" in kana.
        literal: The text as typed if the unit is a literal, and otherwise "".
        ends_word: Whether no word may continue past it.
    """

    end: int
    key: str
    tone: str = ""
    literal: str = ""
    ends_word: bool = False


class PhoneticLattice(NamedTuple):
    """The normalized `text`, the `units` that start at each offset, and the letter runs that are not valid pinyin."""

    text: str
    units: dict[int, list[PhoneticUnit]]
    unparsed: list[str]


class Syllable(NamedTuple):
    start: int
    end: int
    key: str
    tone: str


@lru_cache(1 << 16)
def normalize_literal(literal: str) -> str:
    return "".join(unicodedata.normalize("NFKC", literal).upper().split()) or literal


@lru_cache(1 << 12)
def split_tone(syllable: str) -> tuple[str, str]:
    """Return `syllable` in lower case without diacritics and with v for ü, and the tone of its diacritic or ""."""
    decomposed = unicodedata.normalize("NFD", syllable.lower()).replace("u:", "v")
    tone = next((TONE_BY_DIACRITIC[char] for char in decomposed if char in TONE_BY_DIACRITIC), "")
    letters = "".join(char for char in decomposed if char not in TONE_BY_DIACRITIC)
    letters = letters.replace("u\u0308", "v").replace("\u0302", "")
    letters = re.sub("(?<=^[ln])ue", "ve", letters)
    return re.sub("(?<=^[jqxy])v", "u", letters), tone


def build_literal_key(text: str) -> str:
    return "".join([f"{normalize_literal(literal)} " for literal in LITERAL.findall(text)])


def normalize_match(match: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", match[0])


def skip_whitespace(text: str, offset: int) -> int:
    match = NON_SPACE.search(text, offset)
    return match.start() if match else len(text)


class PhoneticInputParser:
    """Converts readings and typed input in one `script` to keys. `syllables` are the valid toneless pinyin."""

    def __init__(self, script: str, syllables: Collection[str] = ()) -> None:
        self.script = script
        self.syllables = syllables
        self._parse_syllable = lru_cache(1 << 13)(self._parse_syllable_uncached)

    def _parse_syllable_uncached(self, syllable: str) -> tuple[str, str]:
        letters, tone = split_tone(syllable)
        if letters in self.syllables and syllable.islower():
            return f"{letters} ", tone or NEUTRAL_TONE
        if syllable[:-1].isalpha() and syllable[-1] in "12345":
            letters, _ = split_tone(syllable[:-1])
            if letters in self.syllables:
                return f"{letters} ", syllable[-1]
        key = build_literal_key(syllable)
        return key, ANY_TONE * key.count(" ")

    def parse_reading(self, reading: str) -> tuple[str, str]:
        """Return the key of a dictionary `reading`, and its tones if it is pinyin."""
        if self.script == KANA:
            kana = to_hiragana(reading)
            is_all_kana = kana.isalpha() and min(kana) >= "ぁ" and max(kana) < "ｦ"
            key = " ".join(kana) + " " if is_all_kana else build_literal_key(kana)
            return key, ""
        keys, tones = zip(*map(self._parse_syllable, reading.split() or [""]), strict=True)
        return "".join(keys), "".join(tones)

    def build_keys(self, readings: Collection[str]) -> list[str]:
        """Return the key of each of `readings`. Katakana readings are converted in one batch, for speed."""
        if self.script != KANA:
            return [self.parse_reading(reading)[0] for reading in readings]
        kana_keys = " ".join(to_hiragana("\n".join([*readings, ""]))).split("\n ")
        kana_keys[-1] = kana_keys[-1].removesuffix("\n")
        return [
            key if KATAKANA_WORD.fullmatch(reading) else self.parse_reading(reading)[0]
            for reading, key in zip(readings, kana_keys, strict=False)
        ]

    def parse_user_reading(self, reading: str) -> list[tuple[str, str]]:
        """Return the key and the tones of each parse of a `reading` whose pinyin may lack spaces."""
        lattice = self.parse_input(to_katakana(reading) if self.script == KANA else reading)
        parses_by_end: dict[int, list[tuple[str, str]]] = {0: [("", "")]}
        for start in sorted(lattice.units):
            prefixes = parses_by_end.get(start, [])[:MAX_PARSES]
            for unit in lattice.units[start]:
                parses = parses_by_end.setdefault(unit.end, [])
                parses.extend((key + unit.key, tones + unit.tone) for key, tones in prefixes)
        return parses_by_end[len(lattice.text)]

    def parse_input(self, text: str) -> PhoneticLattice:
        text = unicodedata.normalize("NFC", text.strip().translate(SINGLE_STORY_TABLE))
        return self._parse_kana(text) if self.script == KANA else self._parse_pinyin(text)

    def _parse_kana(self, text: str) -> PhoneticLattice:
        """Katakana is phonetic input only in a line without hiragana or kanji. Whitespace separates words."""
        text = HALF_WIDTH_KATAKANA.sub(normalize_match, text).replace("う゛", "ゔ")
        if not (HIRAGANA.search(text) or HAN.search(text)):
            text = PHONETIC_KATAKANA.sub(lambda match: to_hiragana(match[0]), text)
        units = {}
        for match in LITERAL.finditer(text):
            token = match[0]
            end = skip_whitespace(text, match.end())
            literal = "" if HIRAGANA.match(token) or token == "ー" else token
            units[match.start()] = [PhoneticUnit(end, f"{normalize_literal(token)} ", "", literal, end > match.end())]
        return PhoneticLattice(text, units, [])

    def _parse_pinyin(self, text: str) -> PhoneticLattice:
        """Capitals are an abbreviation if the line also has lower-case letters or Han."""
        lattice = PhoneticLattice(text, {}, [])
        is_all_capitals = text.isupper() and not HAN.search(text)
        half_width_text = FULL_WIDTH_PINYIN.sub(normalize_match, text)  # It has the same offsets as `text`.
        for match in PINYIN_TOKEN.finditer(half_width_text):
            start = match.start()
            letters, tone_digit = match.groups()
            is_phonetic = letters and (is_all_capitals or not (letters.isupper() and letters.isascii()))
            syllables = list(self._split_syllables(letters, tone_digit)) if is_phonetic else []
            for syllable in syllables:
                is_last = syllable.end == len(letters)
                end = skip_whitespace(text, match.end()) if is_last else start + syllable.end
                unit = PhoneticUnit(end, syllable.key, syllable.tone)
                lattice.units.setdefault(start + syllable.start, []).append(unit)
            if syllables:
                continue
            if is_phonetic:
                lattice.unparsed.append(text[start : match.end()])
            for literal in LITERAL.finditer(text, start, match.end()):
                key = f"{normalize_literal(literal[0])} "
                end = skip_whitespace(text, literal.end())
                lattice.units[literal.start()] = [PhoneticUnit(end, key, ANY_TONE, literal[0])]
        return lattice

    def _split_syllables(self, letters: str, tone_digit: str | None) -> Iterator[Syllable]:
        """Yield the syllables of every complete segmentation of `letters`. A run that is one syllable is not split."""
        is_one_syllable = len(letters) <= MAX_SYLLABLE_LENGTH and split_tone(letters)[0] in self.syllables
        # A backward pass finds the syllables from which the end can be reached.
        completable_offsets = {len(letters)}
        syllables = []
        for start in [0] if is_one_syllable else reversed(range(len(letters))):
            for end in range(start + 1, min(start + MAX_SYLLABLE_LENGTH, len(letters)) + 1):
                if end not in completable_offsets:
                    continue
                toneless, tone = split_tone(letters[start:end])
                if toneless not in self.syllables or (toneless in SYLLABIC_NASALS and not is_one_syllable):
                    continue
                # The digit belongs to the last syllable, not counting the erhua suffix r.
                if tone_digit and toneless != "r" and letters[end:].lower() in ("", "r"):
                    tone = NEUTRAL_TONE if tone_digit == "0" else tone_digit
                completable_offsets.add(start)
                syllables.append(Syllable(start, end, f"{toneless} ", tone or ANY_TONE))
        # A forward pass keeps those that can be reached from the start.
        reachable_offsets = {0}
        for syllable in reversed(syllables):
            if syllable.start in reachable_offsets:
                reachable_offsets.add(syllable.end)
                yield syllable
