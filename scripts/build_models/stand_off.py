"""Model-labelled annotation that is stored without its text. A sentence is identified by its hash."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from kugiri import Doc
from kugiri.text.constants import ROOT
from kugiri.util.files import read_lines

LABEL_DIRECTORY = Path(__file__).resolve().parent / "labels"


def hash_text(text: str) -> str:
    return hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=6).hexdigest()


def read_labels(language: str, texts: Iterable[str]) -> Iterator[Doc]:
    """The labelled documents, whose sentences must all be among `texts`. A head is stored as a distance."""
    text_by_hash = {hash_text(text): text for text in texts}
    for key, gaps, columns in map(json.loads, read_lines(LABEL_DIRECTORY / f"{language}.jsonl.xz", "utf-8")):
        if "head" in columns:
            columns["head"] = [i + distance if distance else ROOT for i, distance in enumerate(columns["head"])]
        yield Doc(text_by_hash[key], map(int, gaps), columns, one_sentence=True)
