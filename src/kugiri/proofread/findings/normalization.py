"""Normalization for the typo models: each Latin phrase becomes one letter, and each number one digit."""

import re
import string
from collections.abc import Mapping

from kugiri.proofread.text_blocks import PLACEHOLDER

HALF_WIDTH_FORMS = {chr(ord(char) + 0xFEE0): char for char in string.ascii_letters + string.digits}
CHARACTER_REPLACEMENTS = HALF_WIDTH_FORMS | dict(zip(f"{PLACEHOLDER}，．()", "a、。（）", strict=True))
# Runs that are replaced as a whole. Variation selectors are removed, like white space.
COLLAPSED_RUN = re.compile(
    r"(?P<latin>[A-Za-z][ -~]*)|(?P<digit>\d[\d.,]*)|(?P<space>[\s\ufe00-\ufe0f\U000e0100-\U000e01ef]+)"
)
RUN_REPLACEMENTS = {"latin": "a", "digit": "0", "space": ""}
BMP_SIZE = 0x10000
# A sentence with this many traditional characters is written in traditional Chinese.
MIN_TRADITIONAL_CHARACTERS = 2


class TextNormalizer:
    """`simplified_forms` maps traditional characters to simplified ones."""

    def __init__(self, simplified_forms: Mapping[str, str]) -> None:
        self.simplified_forms = simplified_forms
        self.traditional_forms: dict[str, str] = {}
        for traditional, simplified in simplified_forms.items():
            self.traditional_forms[simplified] = self.traditional_forms.get(simplified, "") + traditional
        # `str.translate` is faster with a list than with a dict.
        self.translation_table = list(range(BMP_SIZE))
        for source, target in {**simplified_forms, **CHARACTER_REPLACEMENTS}.items():
            if ord(source) < BMP_SIZE:
                self.translation_table[ord(source)] = ord(target)

    def normalize(self, text: str) -> str:
        return COLLAPSED_RUN.sub(
            lambda run: RUN_REPLACEMENTS[run.lastgroup or ""], text.translate(self.translation_table)
        )

    def denormalize(self, replacement: str, sentence: str) -> str:
        """Return the normalized `replacement` in traditional characters if the original `sentence` uses them."""
        if sum(char in self.simplified_forms for char in sentence) < MIN_TRADITIONAL_CHARACTERS:
            return replacement
        return "".join(self.choose_traditional_form(char, sentence) for char in replacement)

    def choose_traditional_form(self, char: str, sentence: str) -> str:
        """Prefer a form of `char` that occurs in `sentence`, then `char` itself if it is valid in Big5."""
        forms = self.traditional_forms.get(char, "") + char
        for form in forms:
            if form in sentence:
                return form
        return char if char.encode("big5", "ignore") else forms[0]

    def compute_offsets(self, text: str) -> list[int]:
        """Return the offset in `text` of each normalized character, followed by the length of `text`."""
        offsets: list[int] = []
        previous_end = 0
        for run in COLLAPSED_RUN.finditer(text.translate(self.translation_table)):
            offsets += range(previous_end, run.start())
            if run.lastgroup != "space":
                offsets.append(run.start())
            previous_end = run.end()
        return [*offsets, *range(previous_end, len(text) + 1)]
