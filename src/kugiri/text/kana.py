"""Conversion between hiragana and katakana."""

# Each katakana letter and iteration mark is this far above its hiragana in Unicode.
_KATAKANA_OFFSET = 0x60
_HIRAGANA_CODE_POINTS = (*range(0x3041, 0x3097), 0x309D, 0x309E)
_TO_KATAKANA = {code_point: code_point + _KATAKANA_OFFSET for code_point in _HIRAGANA_CODE_POINTS}
_TO_HIRAGANA = {katakana: hiragana for hiragana, katakana in _TO_KATAKANA.items()}


def to_katakana(text: str) -> str:
    return text.translate(_TO_KATAKANA)


def to_hiragana(text: str) -> str:
    return text.translate(_TO_HIRAGANA)
