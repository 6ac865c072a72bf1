"""Tagging schemes against template sets, on the closed PKU track."""

from collections.abc import Iterator

from common import parse_corpora_directory, print_table, read_pku
from segmentation_accuracy import compute_word_f1

import kugiri
from kugiri import Doc

TEMPLATE_SETS = ("five", "six", "ten", "pointwise")


def train_and_score(training: list[Doc], test: list[Doc], **settings: object) -> str:
    """F1 on the last tenth when that is held out, and on the test when the whole corpus is learned."""
    split = len(training) * 9 // 10
    held_out = kugiri.train(training[:split], dev=training[split:], **settings)
    test_f1 = compute_word_f1(kugiri.train(training, **settings).cut, test)
    return f"{compute_word_f1(held_out.cut, training[split:]):.2f} / {test_f1:.2f}"


def score_schemes(training: list[Doc], test: list[Doc], corpus_words: bool) -> Iterator[list[object]]:
    for tags in (2, 3, 4, 6):
        usable = TEMPLATE_SETS if tags == 2 else TEMPLATE_SETS[:-1]
        cells = [
            train_and_score(training, test, tags=tags, templates=name, corpus_words=corpus_words) for name in usable
        ]
        yield [tags, *cells, *[""] * (len(TEMPLATE_SETS) - len(cells))]


def main() -> None:
    training, test = read_pku(parse_corpora_directory(__doc__))
    for title, corpus_words in (
        ("Characters only", False),
        ("With the corpus's own words as a lexicon", True),
    ):
        header = ["tags", *TEMPLATE_SETS]
        print_table(f"{title}: F1 on development / test", header, score_schemes(training, test, corpus_words))


if __name__ == "__main__":
    main()
