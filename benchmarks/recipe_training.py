"""Recipe models that are trained on the gold corpora, and Japanese before and after adapting. Takes about 8 minutes."""

from collections.abc import Iterator
from pathlib import Path

from common import parse_corpora_directory, print_table
from recipe_accuracy import METRICS, list_f1_scores, read_test_sets
from recipe_corpora import read_english_graphs

import kugiri
from kugiri import recipes
from kugiri.evaluation.metrics import MatchCounts
from kugiri.ml.cross_validation import split_folds
from kugiri.recipes.dataset import restrict_to_steps
from kugiri.recipes.entities import annotate_entities

FOLD_COUNT = 5


def compute_boundary_accuracy(nlp: kugiri.Analyzer, graphs: list[recipes.Graph]) -> float:
    """The percentage of entities whose edges are word boundaries."""
    pairs = list(map(restrict_to_steps, graphs))
    error_count = sum(annotate_entities(nlp, structure.step_text, graph.nodes)[1] for structure, graph in pairs)
    return 100 - 100 * error_count / sum(len(graph.nodes) for _, graph in pairs)


def score_adaptation(corpora_directory: Path) -> Iterator[list[object]]:
    from recipe_sources import read_open_graphs, read_project_graphs

    for language in ("ja", "zh"):
        test, base = read_test_sets(corpora_directory)[language], kugiri.load(language)
        sample = (read_project_graphs(language) + read_open_graphs(corpora_directory / "data", language, "train"))[::10]
        for name, reader in (("before", recipes.train(sample, base=base)), ("adapted", recipes.Reader(language))):
            yield [
                language,
                name,
                compute_boundary_accuracy(base if name == "before" else reader.nlp, test),
                *list_f1_scores(recipes.score(reader, test)),
            ]


def score_gold_training(corpora_directory: Path) -> Iterator[list[object]]:
    test, graphs = read_test_sets(corpora_directory)["en"], read_test_sets(corpora_directory)["zh"]
    yield [
        "en",
        *list_f1_scores(
            recipes.score(recipes.train(read_english_graphs(corpora_directory, "train"), base=kugiri.load("en")), test)
        ),
    ]
    totals = {name: MatchCounts() for name in METRICS}
    for training_indices, test_indices in split_folds(range(len(graphs)), FOLD_COUNT):
        reader = recipes.train([graphs[index] for index in training_indices], base=kugiri.load("zh"))
        scores = recipes.score(reader, [graphs[index] for index in test_indices])
        for name, total in totals.items():
            total.add(*scores[name].get_counts())
    yield ["zh", *list_f1_scores(totals)]


def main() -> None:
    corpora_directory = parse_corpora_directory(__doc__)
    print_table("Trained on the gold corpora", ["corpus", *METRICS], score_gold_training(corpora_directory))
    print_table("Adapting", ["language", "model", "words", *METRICS], score_adaptation(corpora_directory))


if __name__ == "__main__":
    main()
