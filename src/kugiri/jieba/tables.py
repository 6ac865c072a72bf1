"""jieba's word counts, part-of-speech flags and inverse document frequencies. Each table is loaded on first use."""

import sys
import zlib
from functools import cache
from pathlib import Path

from kugiri.serialization.model_file import ModelFile

TABLES_PATH = Path(__file__).parents[1] / "models/jieba.kugiri"


def read_column(key: str) -> list[str]:
    return zlib.decompress(ModelFile.open(TABLES_PATH).get_buffer(key)).decode().split("\n")


@cache
def load_counts() -> dict[str, int]:
    return dict(zip(read_column("dictionary.words"), map(int, read_column("dictionary.counts")), strict=True))


@cache
def load_flags() -> dict[str, str]:
    return dict(zip(load_counts(), map(sys.intern, read_column("dictionary.flags")), strict=True))


@cache
def load_idf() -> dict[str, float]:
    return dict(zip(read_column("idf.words"), map(float, read_column("idf.values")), strict=True))
