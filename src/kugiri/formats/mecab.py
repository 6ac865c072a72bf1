"""MeCab's output formats: the default with IPADIC's nine features, wakati, yomi and chasen. Output only."""

import re
from collections.abc import Iterator
from functools import lru_cache

from kugiri.formats.base import CorpusFormat, get_column_values, get_writable_words, make_writer
from kugiri.text.doc import Doc

# UniDic's conjugation type, at the end of a tag.
CONJUGATION = re.compile("-((?:五段|上一段|下一段|.行変格|文語|助動詞|無変化型).*|形容詞)$")
COLUMNS = ("tag", "lemma", "reading")


def normalize_spaces(value: str | None) -> str:
    return " ".join(value.split()) if value else ""


def format_field(value: str | None) -> str:
    text = normalize_spaces(value) or "*"
    return '"' + text.replace('"', '""') + '"' if "," in text or '"' in text else text


def split_tag(tag: str | None) -> tuple[str, str | None]:
    """Split `tag` into the part of speech and the conjugation type."""
    name, conjugation, *_ = *CONJUGATION.split(tag or "*"), None
    return name or "*", conjugation


@lru_cache(1 << 14)
def format_feature_string(tag: str | None, lemma: str | None, reading: str | None) -> str:
    name, conjugation = split_tag(tag)
    levels = [*([name] if name.isascii() else name.split("-", 3)), None, None, None][:4]
    return ",".join(map(format_field, (*levels, conjugation, None, lemma, reading, reading)))


@lru_cache(1 << 14)
def format_chasen_row(word: str, tag: str | None, lemma: str | None, reading: str | None) -> str:
    return "\t".join(map(normalize_spaces, (word, reading or word, lemma or word, *split_tag(tag), None)))


def get_feature_columns(doc: Doc) -> list[list[str | None]]:
    return [list(get_column_values(doc, *names)) for names in (("tag", "pos"), ("lemma",), ("reading",))]


def format_token_features(doc: Doc) -> Iterator[str]:
    return map(format_feature_string, *get_feature_columns(doc))


def format_doc(doc: Doc) -> list[str]:
    return [
        *map("\t".join, zip(get_writable_words(doc, allow_spaces=True), format_token_features(doc), strict=True)),
        "EOS",
    ]


def format_chasen(doc: Doc) -> list[str]:
    return [*map(format_chasen_row, get_writable_words(doc, allow_spaces=True), *get_feature_columns(doc)), "EOS"]


def format_wakati(doc: Doc) -> list[str]:
    return [" ".join([*doc.words, ""])]


def format_yomi(doc: Doc) -> list[str]:
    return [
        "".join(reading or word for word, reading in zip(doc.words, get_column_values(doc, "reading"), strict=True))
    ]


MECAB = CorpusFormat(read=None, write=make_writer(format_doc), columns=COLUMNS)
CHASEN = CorpusFormat(read=None, write=make_writer(format_chasen), columns=COLUMNS)
WAKATI = CorpusFormat(read=None, write=make_writer(format_wakati), columns=())
YOMI = CorpusFormat(read=None, write=make_writer(format_yomi), columns=("reading",))
