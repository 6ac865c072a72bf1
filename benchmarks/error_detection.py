"""Checks the published statistics of PKU, and that errors which are injected into a corpus rank highest."""

import random
import sys
from collections.abc import Iterator

from common import parse_corpora_directory, print_table

import kugiri
from kugiri import Doc

INJECTED_COUNT = 200
TOP_COUNT = 100
MIN_HIT_COUNT = 60
PUBLISHED_WEIGHTED_LENGTHS = [1.6421, 1.1693, 0.2694, 0.1208, 0.0386, 0.0106]
PUBLISHED_BOUND_COUNTS = {"B": 1593, "B2": 105, "B3": 37, "M": 9, "E": 1416, "S": 492}
PKU = "data/measure-only/sighan2005/pku_training.reconstructed.utf8.xz"
CORPORA = {
    "People's Daily": ("data/measure-only/peoples-daily-1998/199801.txt.xz", "slash"),
    "Japanese GSD": ("data/open/ja/ud-gsd/ja_gsd-ud-train.ne.conllu.xz", None),
    "ZhuXian": ("data/measure-only/zhuxian/train.zhuxian.wordpos", "underscore"),
}


def inject_errors(docs: list[Doc], seed: int) -> tuple[list[Doc], dict[int, range]]:
    """Half are tags, swapped for those of other words. The rest join two words, split one, or move a boundary."""
    rng, spans = random.Random(seed), dict[int, range]()
    rows = [list(zip(doc.words, doc.column("pos") or doc.column("tag"), strict=True)) for doc in docs]
    positions = [(doc_index, index) for doc_index, row in enumerate(rows) for index in range(len(row) - 1)]
    while len(spans) < INJECTED_COUNT:
        (doc_index, index), (other_doc_index, other_index) = rng.sample(positions, 2)
        if doc_index in spans or other_doc_index in spans:
            continue
        (word, tag), (next_word, next_tag) = old = rows[doc_index][index : index + 2]
        boundary = rng.randrange(1, len(word + next_word))
        changes = [[(word, rows[other_doc_index][other_index][1]), old[1]]] * 3 + [
            [(word + next_word, tag)],
            [(word[:boundary], tag), (word[boundary:], tag), old[1]] if boundary < len(word) else old,
            [((word + next_word)[:boundary], tag), ((word + next_word)[boundary:], next_tag)],
        ]
        new = changes[len(spans) % len(changes)]
        if new != old:
            start = sum(len(preceding_word) for preceding_word, _ in rows[doc_index][:index])
            spans[doc_index] = range(start, start + len(word if new[-1] == old[1] else word + next_word))
            rows[doc_index][index : index + 2] = new
    return [Doc.from_words([word for word, _ in row], {"tag": [tag for _, tag in row]}) for row in rows], spans


def score_detection(corpora_directory: object) -> Iterator[list[object]]:
    for name, (path, input_format) in CORPORA.items():
        docs, spans = inject_errors(list(kugiri.read_corpus(f"{corpora_directory}/{path}", input_format)), 1)
        mistakes = kugiri.corpus.mistakes(docs, 1000)
        hits = [
            not set(spans.get(mistake.document, ())).isdisjoint(range(mistake.start, mistake.end))
            for mistake in mistakes
        ]
        detected_docs = {mistake.document for mistake, hit in zip(mistakes, hits, strict=True) if hit}
        yield [name, f"{sum(map(len, docs)):,}", sum(hits[:TOP_COUNT]), len(detected_docs)]


def main() -> None:
    corpora_directory = parse_corpora_directory(__doc__)
    stats = kugiri.corpus.stats(corpora_directory / PKU)
    actual = [round(value, 4) for value in stats["weighted_length"]], stats["positions"]["bound_to"]
    print_table("PKU", ["weighted length", "bound characters"], [actual])
    rows = list(score_detection(corpora_directory))
    print_table(
        f"{INJECTED_COUNT} injected errors", ["corpus", "words", f"in the top {TOP_COUNT}", "in the top 1,000"], rows
    )
    if actual != (PUBLISHED_WEIGHTED_LENGTHS, PUBLISHED_BOUND_COUNTS) or any(row[2] < MIN_HIT_COUNT for row in rows):
        sys.exit("the corpus report is below its targets")


if __name__ == "__main__":
    main()
