"""Simulated learning curves, active learning against random selection: PKU to ZhuXian, and WAC to KWDLC."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from annotation_accuracy import ANSWER_COUNT, read_zhuxian
from common import parse_corpora_directory, print_table, read_pku
from segmentation_accuracy import compute_word_f1, data_sources, read_test_sets

import kugiri
from kugiri import Analyzer, Doc, Mark
from kugiri.annotation.records import format_boundary_labels
from kugiri.annotation.simulation import BUDGET_UNITS, SimulationStep

SEEDS = range(3)
ACTIVE_BUDGETS = [500, 1000, 2000]
RANDOM_BUDGETS = [500, 1000, 2000, 4000, 6000, 8000, 12000, 16000]
BUDGETS_BY_COMPONENT = {"entities": [1000, 2000, 4000], "trees": [250, 500, 1000], "tags": [250, 500, 1000]}
DISCOVERED_WORD_COUNT = 300
CONTEXT_COUNT = 3


def simulate_with_seeds(
    nlp: Analyzer, docs: list[Doc], test: list[Doc], budgets: Sequence[int], **options: object
) -> list[list[SimulationStep]]:
    return [list(kugiri.simulate(nlp, docs, test, budgets, seed=seed, **options)) for seed in SEEDS]


def compare_curves(
    active_runs: list[list[SimulationStep]], random_runs: list[list[SimulationStep]]
) -> Iterator[list[object]]:
    """A row for each chosen budget. What random sentences need is interpolated on their mean curve."""
    random_costs, scores = np.mean(
        [[(step.marked, 100 * step.accuracy) for step in run] for run in random_runs], axis=0
    ).T
    for steps in islice(zip(*active_runs, strict=True), 1, None):
        accuracies, cost = [100 * step.accuracy for step in steps], np.mean([step.marked for step in steps])
        equivalent_cost = np.interp(np.mean(accuracies), np.maximum.accumulate(scores), random_costs)
        yield [
            f"{cost:,.0f}",
            f"{np.mean([step.answers for step in steps]):.0f}",
            float(scores[0]),
            f"{np.mean(accuracies):.2f} ({min(accuracies):.2f} to {max(accuracies):.2f})",
            *(float(np.interp(factor * cost, random_costs, scores)) for factor in (1, 3)),
            f"over {equivalent_cost / cost:.1f}x"
            if equivalent_cost == random_costs[-1]
            else f"{equivalent_cost / cost:.1f}x",
        ]


def replicate_published_comparison(
    nlp: Analyzer, general_docs: list[Doc], domain_docs: list[Doc], test: list[Doc]
) -> Iterator[list[object]]:
    """The gold words among those that `discover` lists, in the lexicon and then in their first contexts."""
    gold = {word for doc in domain_docs for word in doc.words}
    words = [
        discovery.word
        for discovery in kugiri.discover(nlp, [doc.text for doc in domain_docs], top=DISCOVERED_WORD_COUNT)
        if discovery.word in gold
    ]
    yield ["unadapted", compute_word_f1(nlp.cut, test)]
    with_lexicon = kugiri.train(general_docs[:200], base=nlp, lexicons=kugiri.Lexicon(words))
    yield [f"{len(words)} words added to the lexicon", compute_word_f1(with_lexicon.cut, test)]
    with_user_words = Analyzer(nlp.file)
    with_user_words.add_words(words)
    yield ["the same as user words", compute_word_f1(with_user_words.cut, test)]
    with kugiri.Project(None, nlp) as project:
        sentence_ids = project.repository.add_sentences(doc.text for doc in domain_docs)
        for word in words:
            occurrences = (
                (sentence_id, doc, token)
                for sentence_id, doc in zip(sentence_ids, domain_docs, strict=True)
                for token in doc
                if token.text == word
            )
            marks = [
                Mark(
                    sentence_id,
                    "gaps",
                    token.start,
                    token.end,
                    format_boundary_labels(doc.gaps[token.start : token.end + 1]),
                )
                for sentence_id, doc, token in islice(occurrences, CONTEXT_COUNT)
            ]
            project.answer(marks, source="simulated")
        yield [
            f"the same annotated in up to {CONTEXT_COUNT} contexts each",
            compute_word_f1(project.update().cut, test),
        ]


def score_same_standard(data_directory: Path, gold: dict[str, list[Doc]]) -> Iterator[list[object]]:
    """The development text is new to the model. In its training text, only annotation errors are left to ask about."""
    domains = [
        ("zh", "GCDT", split, [Doc.from_words(words) for words in data_sources.read_gcdt(data_directory, split)])
        for split in ("dev", "train")
    ]
    for language, name, split, domain_docs in [
        *domains,
        ("ja", "GSD", "dev", data_sources.read_japanese_treebank(data_directory, "dev")),
    ]:
        steps = list(kugiri.simulate(language, domain_docs, gold[name], [ANSWER_COUNT], count_answers=True))
        for test in (name, "PKU") if language == "zh" else (name,):
            before, after = (compute_word_f1(step.model.cut, gold[test]) for step in steps)
            yield [language, f"{name} {split}", test, before, after]


def read_kwdlc(data_directory: Path, split: str) -> list[Doc]:
    return list(kugiri.read_corpus(data_directory / f"measure-only/kwdlc/{split}.knp.xz"))


def main() -> None:
    corpora_directory = parse_corpora_directory(__doc__)
    data_directory, news = corpora_directory / "data", read_pku(corpora_directory)[0]
    chinese, novel = (
        kugiri.train(news, language="zh"),
        (read_zhuxian(data_directory, "train"), read_zhuxian(data_directory, "test")),
    )
    japanese = kugiri.train(
        data_sources.read_kyoto_corpus(data_directory, "wac", "train"),
        language="ja",
        layers=["words", *BUDGETS_BY_COMPONENT],
    )
    web = read_kwdlc(data_directory, "train"), read_kwdlc(data_directory, "test")
    header = ["answers", "F1 before", "chosen (the seeds' range)", "random", "random, 3 times as many", "random needs"]

    for title, nlp, docs in (("PKU to ZhuXian", chinese, novel), ("WAC to KWDLC", japanese, web)):
        active_runs = simulate_with_seeds(nlp, *docs, ACTIVE_BUDGETS)
        print_table(
            title,
            ["gaps", *header],
            compare_curves(active_runs, simulate_with_seeds(nlp, *docs, RANDOM_BUDGETS, chosen=False)),
        )
    general_docs = data_sources.read_kyoto_corpus(data_directory, "wac", "test")
    rows = [
        [
            compute_word_f1(japanese.cut, general_docs),
            float(np.mean([compute_word_f1(run[-1].model.cut, general_docs) for run in active_runs])),
        ]
    ]
    print_table("WAC's own test", ["F1 before", "after KWDLC's 2,000 gaps"], rows)
    print_table(
        "The published comparison, PKU to ZhuXian", ["", "F1"], replicate_published_comparison(chinese, news, *novel)
    )
    columns = ["model", "adapted on", "test", "F1 before", f"after {ANSWER_COUNT} simulated answers"]
    print_table(
        "Text of the model's own standard", columns, score_same_standard(data_directory, read_test_sets(data_directory))
    )

    # The words are learned first, so that each curve shows only its component.
    japanese = kugiri.train(web[0], base=japanese, layers=["words"])
    for component, budgets in BUDGETS_BY_COMPONENT.items():
        random_budgets = [*budgets, *(budgets[-1] * factor for factor in (2, 3, 4, 6, 8))]
        rows = compare_curves(
            simulate_with_seeds(japanese, *web, budgets, layer=component),
            simulate_with_seeds(japanese, *web, random_budgets, layer=component, chosen=False),
        )
        print_table(f"WAC to KWDLC: {component}", [BUDGET_UNITS[component], *header], rows)


if __name__ == "__main__":
    main()
