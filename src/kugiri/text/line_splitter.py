"""The rules that find the sentence ends within one line."""

import re
from collections.abc import Iterator

from kugiri.text import sentence_cues as cues
from kugiri.text.abbreviations import ABBREVIATIONS, PREFIX_ABBREVIATIONS
from kugiri.text.constants import BOUNDARY, JOINED
from kugiri.text.punctuation import (
    CLOSING_BRACKETS,
    EMOTICON,
    MARK_RUN,
    MARK_START,
    OPENING_QUOTES,
    PERIODS,
    TERMINATORS,
    TO_FULL_WIDTH,
)

# A bracket that stays open for more characters than this is treated as unmatched.
MAX_BRACKET_SPAN = 1000
# The characters before a possible boundary that are searched for evidence.
CONTEXT_LENGTH = 12
MAX_UNLISTED_ABBREVIATION_LENGTH = 3

_CLOSING_CHARACTERS = re.escape("".join(CLOSING_BRACKETS.values()).replace('"', "") + ")]}")
_BRACKET_CHARACTERS = re.escape("".join(CLOSING_BRACKETS)) + _CLOSING_CHARACTERS
# An emoticon such as (笑) matches as a whole, so that it is no pair. The parentheses of :( and :) are excluded.
_BRACKET = re.compile(f"(?=[{_BRACKET_CHARACTERS}])(?:{EMOTICON}|(?!(?<=:)[()]).)")
# A possible end: terminators or a spaced ellipsis (group 1), or else emoji, emoticons or "…".
_CANDIDATE = re.compile(
    f"(?=[{TERMINATORS}{PERIODS}…⋯{MARK_START}])"
    rf"(?:(\.(?: \.){{2,}}+|[{TERMINATORS}{PERIODS}][{TERMINATORS}{PERIODS}…]*)|{MARK_RUN}[〜～]*|[…⋯]+)"
)
_TRAILING_BRACKETS = re.compile(rf"""(?:[{_CLOSING_CHARACTERS}]|["'](?!\S))*""")
_TRAILING_MARKS = re.compile(rf"(?:\s*+{MARK_RUN})++")
_TRAILING_SYMBOLS = re.compile(rf"(?:\s|{MARK_RUN})++$")
_FOOTNOTE_MARKS = re.compile(r"(?:[\[［]\d{1,3}[\]］])*")
_SPACES = re.compile(r"\s{0,100}")  # bounded, since adjacent pairs each read the whitespace after the last
_CONTINUING_PUNCTUATION = "，,、；;：:="
_HIRAGANA = re.compile("[ぁ-ん]")
_LATIN_WORD = re.compile(r"(?<![A-Za-z'’])[A-Za-z]+(?:\.[A-Za-z]+)*$")
_LATIN_PERIOD = re.compile("[A-ZＡ-Ｚ][.．]$")  # as in the title 「A.I.」
_DOTTED_ABBREVIATION = re.compile(r"(?:[A-Za-z]{1,2}\.)*[A-Za-z]")
_ITEM_NUMBER = re.compile(r"\s*(?:\d{1,3}|[一二三四五六七八九十]{1,3})")


def find_bracket_pairs(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """Return the start and the end of each outermost bracket pair in `text[start:end]`, in order."""
    pairs: list[tuple[int, int]] = []
    open_offsets: dict[str, list[int]] = {closer: [] for closer in CLOSING_BRACKETS.values()}
    has_closing_quote = text.find("”", start, end) >= 0
    for bracket in _BRACKET.finditer(text, start, end):
        character = bracket[0].translate(TO_FULL_WIDTH)
        offset = bracket.start()
        if character == "“" and not has_closing_quote and open_offsets["”"]:
            character = "”"  # Some writers type “ at both ends.
        stack = open_offsets.get(character)
        if stack and offset - stack[-1] <= MAX_BRACKET_SPAN:
            pair_start = stack.pop()
            while pairs and pairs[-1][1] > pair_start:
                pair_start = min(pair_start, pairs.pop()[0])
            pairs.append((pair_start, offset + 1))
        elif character in CLOSING_BRACKETS:
            is_inch_mark = character == '"' and text[offset - 1 : offset].isdigit()
            if not is_inch_mark:
                open_offsets[CLOSING_BRACKETS[character]].append(offset)
    return pairs


class LineSplitter:
    """Finds the sentence ends in `text[start:line_end]`, from left to right.

    Attributes:
        gaps: The label of each gap of `text`. They are all open if the text is not segmented.
        sentence_start: The offset at which the current sentence starts.
    """

    def __init__(self, text: str, gaps: bytes, start: int, line_end: int) -> None:
        self.text = text
        self.gaps = gaps
        self.sentence_start = start
        self.line_end = line_end

    def iter_ends(self) -> Iterator[int]:
        """Yield the end offset of each sentence that another one follows on the line."""
        pairs = find_bracket_pairs(self.text, self.sentence_start, self.line_end)
        # Adjacent pairs are continued together, as in 「はい。」「いいえ。」と答えた.
        group_ends: dict[int, int] = {}
        for pair_start, pair_end in reversed(pairs):
            group_ends[pair_start] = group_ends.get(pair_end, pair_end)
        offset = self.sentence_start
        # The empty pair at the end covers the text after the last bracket.
        for pair_start, pair_end in [*pairs, (self.line_end, self.line_end)]:
            while candidate := _CANDIDATE.search(self.text, offset, pair_start):
                offset = self.skip(_TRAILING_BRACKETS, candidate.end(), pair_start)
                is_final = self.is_final_terminator if candidate[1] else self.is_final_mark
                if offset < self.line_end and self.gaps[offset] != JOINED and is_final(candidate, offset):
                    self.sentence_start = offset = self.skip_trailing_marks(offset)
                    yield offset
            if offset > pair_start:  # The pair is a footnote mark.
                continue
            offset = pair_end
            is_boundary = pair_end < self.line_end and self.gaps[pair_end] != JOINED
            if is_boundary and self.is_final_bracket(pair_start, pair_end, group_ends[pair_start]):
                self.sentence_start = offset = self.skip_trailing_marks(offset)
                yield offset

    def skip(self, pattern: re.Pattern[str], offset: int, end: int) -> int:
        """Return the end of the match of `pattern` at `offset`, or `offset` if there is none."""
        match = pattern.match(self.text, offset, end)
        return match.end() if match else offset

    def skip_trailing_marks(self, offset: int) -> int:
        """Return the end of the footnote marks and emoji at `offset` that belong to the sentence before it."""
        footnotes_end = self.skip(_FOOTNOTE_MARKS, offset, self.line_end)
        if self.gaps[footnotes_end] != JOINED:
            offset = footnotes_end
        end = self.skip(_TRAILING_MARKS, offset, self.line_end)
        if end == offset or self.gaps[end] == JOINED or self.has_particle(end):
            return offset
        is_detached = end == self.line_end or self.text[end].isspace()
        return end if is_detached or cues.TONE_MARK.search(self.text, offset, end) else offset

    def get_preceding_text(self, offset: int) -> str:
        """Return the last `CONTEXT_LENGTH` characters of the current sentence before `offset`."""
        return self.text[max(self.sentence_start, offset - CONTEXT_LENGTH) : offset]

    def get_next_character(self, offset: int) -> tuple[int, str]:
        """Return the first character from `offset` that is not whitespace, after its offset. It may be empty."""
        offset = self.skip(_SPACES, offset, self.line_end)
        return offset, self.text[offset] if offset < self.line_end else ""

    def has_particle(self, offset: int) -> bool:
        """Return whether a Japanese particle, and not a longer word, starts at `offset`."""
        match = cues.PARTICLE.match(self.text, offset, self.line_end)
        return bool(match and not (match[1] and self.gaps[match.end()] == JOINED))

    def is_continued(self, offset: int) -> bool:
        """Return whether the text from `offset` makes the quotation or emoji before it a part of a phrase."""
        offset, character = self.get_next_character(offset)
        if character in _CONTINUING_PUNCTUATION + TERMINATORS + PERIODS or character.islower():
            return True
        suffix = cues.PHRASE_SUFFIX.match(self.text, offset, self.line_end)
        return bool(suffix and self.gaps[suffix.end()] != JOINED) or self.has_particle(offset)

    def is_final_terminator(self, terminator: re.Match[str], end: int) -> bool:
        """Return whether `terminator`, with closing brackets up to `end`, ends the current sentence."""
        next_offset, character = self.get_next_character(end)
        if not character:
            return False
        is_period = not terminator[0].strip(PERIODS + "… ")
        if self.gaps[terminator.start()] == JOINED and not is_period:
            return False
        if cues.CASE_PARTICLE.match(self.text, end, self.line_end) and self.gaps[end + 1] != JOINED:
            return False
        if "。" in terminator[0] or "｡" in terminator[0]:
            return True
        if character in _CONTINUING_PUNCTUATION or (character in "とっ" and self.has_particle(next_offset)):
            return False
        if not is_period:
            return not self.is_inside_name(terminator, end)
        offset = terminator.start()
        if offset - self.sentence_start < 8 and _ITEM_NUMBER.fullmatch(self.text, self.sentence_start, offset):
            return False
        if len(terminator[0]) > 1:
            return next_offset > end and character.isupper()
        return self.is_final_spaced_period(offset, next_offset) if next_offset > end else self.is_final_period(offset)

    def is_inside_name(self, terminator: re.Match[str], end: int) -> bool:
        """Return whether an exclamation or question mark is part of a name such as Yahoo!ニュース, or of a query."""
        before = self.get_preceding_text(terminator.start())
        if terminator[0] in "!！" and cues.EXCLAIMED_NAME.search(before):
            return not cues.SENTENCE_STARTER.match(self.text, self.get_next_character(end)[0], self.line_end)
        return terminator[0] in ("!", "?") and "a" <= self.text[end] <= "z" and bool(_LATIN_WORD.search(before))

    def is_final_spaced_period(self, offset: int, next_offset: int) -> bool:
        """Return whether the period at `offset`, which whitespace follows up to `next_offset`, ends the sentence."""
        match = _LATIN_WORD.search(self.get_preceding_text(offset))
        word = match[0] if match else ""
        if word in PREFIX_ABBREVIATIONS:
            return False
        is_inside_word = self.gaps[offset] == JOINED
        if word in ABBREVIATIONS or _DOTTED_ABBREVIATION.fullmatch(word) or (word and is_inside_word):
            return bool(cues.SENTENCE_STARTER.match(self.text, next_offset, self.line_end))
        # Before a lower-case letter, a short word may be an abbreviation that is not listed.
        is_full_word = len(word) > MAX_UNLISTED_ABBREVIATION_LENGTH or (word != "" and self.gaps[offset] == BOUNDARY)
        return is_full_word or not self.text[next_offset].islower()

    def is_final_period(self, offset: int) -> bool:
        """Without a space, a period ends only a Chinese or Japanese sentence: not 3.14, example.org or 約翰．甘迺迪."""
        before, period, after = self.text[offset - 1 : offset], self.text[offset], self.text[offset + 1]
        if before.isascii() or "０" <= before <= "ｚ" or self.gaps[offset] == JOINED:
            return False
        if period == ".":
            return not after.isascii()
        is_inside_katakana = "ァ" <= min(before, after) <= max(before, after) <= "ー"
        context_start = max(self.sentence_start, offset - 20)
        return bool(_HIRAGANA.search(self.text, context_start, offset + 20)) and not is_inside_katakana

    def is_final_mark(self, marks: re.Match[str], end: int) -> bool:
        """Return whether the emoji, emoticons or ellipsis `marks` end the current sentence."""
        character = self.get_next_character(end)[1]
        if not (character.isalnum() or character in OPENING_QUOTES) or self.is_continued(end):
            return False
        # In "♪ 😊 ♪", the last mark decides. The marks before it are not part of the preceding word.
        before = _TRAILING_SYMBOLS.sub("", self.get_preceding_text(marks.start()))
        if cues.FINAL_FORM.search(before) or cues.GREETING.search(before):
            return True
        is_tone = cues.TONE_MARK.search(self.text, marks.start(), marks.end())
        return bool(is_tone and any(map(str.isalpha, before)) and not cues.OPEN_PHRASE.search(before))

    def is_final_bracket(self, start: int, end: int, group_end: int) -> bool:
        """Return whether the pair [start, end) ends the current sentence. Adjacent pairs follow up to `group_end`."""
        content = self.text[max(start + 1, end - CONTEXT_LENGTH) : end - 1]
        before = self.get_preceding_text(start).rstrip()
        is_quotation = self.text[start] in OPENING_QUOTES
        if not content.endswith((*TERMINATORS, *PERIODS, "…")):
            # Japanese fiction omits the terminator of a line of dialogue.
            is_dialogue = self.text[start] == "「" and not before and content[-1:] <= "ー"
            is_reply = self.text[start - 1 : start] == "」"
            if not (is_dialogue and (is_reply or cues.FINAL_FORM.search(content))):
                return False
        next_offset, character = self.get_next_character(end)
        if not character or (self.get_next_character(group_end)[1] and self.is_continued(group_end)):
            return False
        if next_offset == end and not character.isascii() and _LATIN_PERIOD.search(content):
            return False
        if not is_quotation:
            return not before and self.text[start] in "（("
        if character in OPENING_QUOTES or before.endswith(("：", ":")):
            return True
        if cues.ATTRIBUTION.match(self.text, end, self.line_end) and not (content.isascii() and content[-1] == "."):
            return False
        return next_offset > end or not before or bool(cues.QUOTATION_INTRODUCER.search(before))
