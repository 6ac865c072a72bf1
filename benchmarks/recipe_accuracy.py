"""Checks the bundled recipe models on corpora that they never saw, and times them."""

import sys
from collections.abc import Iterator
from pathlib import Path

from common import PROJECT_ROOT, parse_corpora_directory, print_table, time_interleaved
from recipe_corpora import read_chinese_graphs, read_english_graphs

from kugiri import recipes

sys.path.insert(0, str(PROJECT_ROOT / "scripts/build_models"))
from recipe_sources import read_open_graphs

METRICS = ["entities", "pairs", "edges", "edges_from_gold"]
MIN_F1_SCORES = {"en": {"entities": 75}, "zh": {"entities": 70}, "ja": {"entities": 85, "pairs": 70}}


def read_test_sets(corpora_directory: Path) -> dict[str, list[recipes.Graph]]:
    return {
        "ja": read_open_graphs(corpora_directory / "data", "ja", "test"),
        "zh": list(read_chinese_graphs(corpora_directory)),
        "en": list(read_english_graphs(corpora_directory, "test")),
    }


def list_f1_scores(scores: dict) -> list[float]:
    return [100 * scores[name].f1 for name in METRICS]


def score_models(corpora_directory: Path) -> Iterator[list[object]]:
    for language, graphs in read_test_sets(corpora_directory).items():
        reader, texts = recipes.Reader(language), [graph.text for graph in graphs]
        scores = list_f1_scores(recipes.score(reader, graphs))
        seconds = time_interleaved(
            {"": lambda reader=reader, texts=texts: [reader(text).as_dict() for text in texts]}, 3
        )[""]
        yield [language, *scores, sum(map(len, texts)) // len(texts), round(len(texts) / seconds)]


def main() -> None:
    rows = list(score_models(parse_corpora_directory(__doc__)))
    print_table("Bundled recipe models", ["model", *METRICS, "characters", "recipes a second"], rows)
    failures = []
    for language, *scores in rows:
        for metric, min_f1 in MIN_F1_SCORES[language].items():
            f1 = scores[METRICS.index(metric)]
            if f1 < min_f1:
                failures.append(f"recipe-{language} has {metric} F1 {f1:.1f}; expected at least {min_f1}")
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
