"""Detection of whether a text is Chinese or Japanese."""

from collections.abc import Iterable

from kugiri.text.normalization import HAN, KANA

# Text with more than this many characters for each kana or Han character is in neither language.
MAX_CHARACTERS_PER_CJK = 50
# Japanese has fewer than this many Han characters for each kana.
MAX_HAN_PER_KANA = 50


def detect_language(words: Iterable[str]) -> str | None:
    """Return "ja" or "zh" by the proportion of kana in `words`, or None if they have almost no kana or Han."""
    text = "".join(words)
    kana_count = len(KANA.findall(text))
    han_count = len(HAN.findall(text))
    if MAX_CHARACTERS_PER_CJK * (kana_count + han_count) <= len(text):
        return None
    return "ja" if MAX_HAN_PER_KANA * kana_count > han_count else "zh"


def detect_locale(text: str, language: str | None) -> str:
    """Return "ja", "zh-Hans" or "zh-Hant". `text` decides the script, and the language unless it is zh or ja."""
    if language == "ja" or (language != "zh" and ("円" in text or detect_language([text]) == "ja")):
        return "ja"
    han_text = "".join(HAN.findall(text))
    # Each of these character sets lacks the characters that only the other script has.
    is_traditional = len(han_text.encode("big5", "ignore")) > len(han_text.encode("gb2312", "ignore"))
    return "zh-Hant" if is_traditional else "zh-Hans"
