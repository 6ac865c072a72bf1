"""The text encodings that a file may have, and their detection."""

import codecs
import re

from kugiri.errors import KugiriError

# ISO-2022-JP announces itself by escape sequences, so it is a safe candidate in any language.
UNIVERSAL_ENCODINGS = [
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "iso2022_jp_2",
    "iso2022_jp_ext",
]
LEGACY_ENCODINGS = {"ja": ["cp932", "euc-jp"], "zh": ["gb18030", "big5"], "en": ["cp1252"]}
# Bytes from the start of a file that decide its encoding.
SAMPLE_BYTES = 1 << 18
# Below this confidence, detection has only found an encoding that accepts almost any bytes, as GB18030 does.
MIN_CONFIDENCE = 0.005
# A word or two has a low confidence in the right encoding too. MIN_CONFIDENCE applies above this many non-ASCII bytes.
SHORT_SAMPLE_BYTES = 40
# Without a language, a runner-up with this share of the best confidence makes the encoding ambiguous.
AMBIGUOUS_CONFIDENCE_RATIO = 0.35
# The name of the `codecs` error handler for all decoding. It is strict, apart from `decode_vendor_character`.
DECODE_ERRORS = "kugiri-vendor"


def decode_vendor_character(error: UnicodeError) -> tuple[str, int]:
    """Decode what Windows writes and Python's codec lacks: GBK's one-byte euro sign, and Hong Kong's Big5."""
    if isinstance(error, UnicodeDecodeError):
        pair = error.object[error.start : error.start + 2]
        if error.encoding in ("gb18030", "gbk") and pair.startswith(b"\x80"):
            return "€", error.start + 1
        if error.encoding == "cp950":
            character = pair.decode("big5hkscs", "replace")
            if "\ufffd" not in character:
                return character, error.start + 2
    raise error


codecs.register_error(DECODE_ERRORS, decode_vendor_character)


def detect_encoding(head: bytes, language: str | None) -> str:
    """Return the encoding of a file that begins with `head`, among Unicode and the legacy encodings of `language`.

    Raises:
        UnicodeError: No candidate fits, or several do.
    """
    import chardet

    if len(head) >= SAMPLE_BYTES and head[:-3].isascii():
        head = head[:-3]  # The sample may end inside its only non-ASCII character.
    legacy = LEGACY_ENCODINGS.get(language or "") or [name for names in LEGACY_ENCODINGS.values() for name in names]
    # chardet rules out Big5 and GBK at a Windows euro sign. The substitutes are valid wherever the originals are.
    sample = re.sub(rb"(?<![\x80-\xff])\x80", b"@", head.replace(b"\xa3\xe1", b"\xa4\xe1"))
    best, *others = chardet.detect_all(
        sample,
        ignore_threshold=True,
        max_bytes=len(sample) + 1,
        include_encodings=UNIVERSAL_ENCODINGS + legacy,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    if not head.isascii():
        if best["confidence"] < MIN_CONFIDENCE and sum(byte > 127 for byte in head) > SHORT_SAMPLE_BYTES:
            raise UnicodeError("its encoding is unclear; name it with --encoding")
        if not language and others and others[0]["confidence"] > AMBIGUOUS_CONFIDENCE_RATIO * best["confidence"]:
            raise UnicodeError(
                f"its encoding may be {best['encoding']} or {others[0]['encoding']}; name it with --encoding"
            )
    encoding = best["encoding"] or "utf-8"
    if head.isascii() and encoding not in UNIVERSAL_ENCODINGS:
        return "utf-8"  # An ASCII head fits every candidate. UTF-8 alone fails on any other that follows it.
    # Big5 files come from Windows, whose code page differs from the HKSCS table in 11 symbols, such as ‧ and ～.
    return "cp950" if encoding == "big5hkscs" else encoding


def check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
    except LookupError:
        raise KugiriError(f"there is no text encoding called {encoding!r}") from None
