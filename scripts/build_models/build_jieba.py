"""Packs the dictionary and the inverse document frequencies of the installed jieba for `kugiri.jieba`."""

import zlib
from importlib.resources import files

import numpy as np

from kugiri.jieba.tables import TABLES_PATH
from kugiri.serialization.model_file import ModelFile

TABLES = {"dictionary": ("dict.txt", ("words", "counts", "flags")), "idf": ("analyse/idf.txt", ("words", "values"))}


def main() -> None:
    contents = {}
    for table, (path, names) in TABLES.items():
        rows = {row[0]: row for row in map(str.split, files("jieba").joinpath(path).read_text("utf-8").splitlines())}
        for name, cells in zip(names, zip(*sorted(rows.values()), strict=True), strict=True):
            contents[f"{table}.{name}"] = np.frombuffer(zlib.compress("\n".join(cells).encode(), 9), np.uint8)
    ModelFile.build(contents).save(TABLES_PATH)


if __name__ == "__main__":
    main()
