"""`kugiri simulate`."""

import json
from typing import Annotated

import typer

import kugiri
from kugiri.cli import options
from kugiri.errors import KugiriError
from kugiri.util import files, outputs

MAX_BUDGET_DIGITS = 9


def parse_budgets(text: str) -> list[int]:
    numbers = text.replace(",", " ").split()
    if not numbers or not all(number.isdecimal() and len(number) <= MAX_BUDGET_DIGITS for number in numbers):
        raise KugiriError(f"--budgets takes comma-separated numbers, as in 500,1000, not {text!r}")
    return [int(number) for number in numbers]


def simulate_annotation(
    model: options.Model,
    corpora: Annotated[list[str], typer.Argument(metavar="CORPUS", help="The gold corpus that supplies the answers.")],
    test: Annotated[list[str], typer.Option(metavar="CORPUS", help="The gold corpus to evaluate on. May be repeated.")],
    layer: Annotated[
        str, typer.Option(metavar="NAME", help="The component to annotate: words, tags, entities or trees.")
    ] = "words",
    budgets: Annotated[
        str,
        typer.Option(
            metavar="N,N",
            help="The annotation costs to evaluate at: boundaries for words, characters for entities, otherwise words.",
        ),
    ] = "500,1000,2000",
    count_answers: Annotated[bool, typer.Option("--count-answers", help="Measure the budgets in answers.")] = False,
    seeds: Annotated[int, typer.Option(min=1, help="The number of runs of each strategy.")] = 1,
    as_json: Annotated[bool, typer.Option("--json", help="Write JSON Lines, with scores from 0 to 1.")] = False,
    input_format: options.InputFormat = None,
    encoding: options.Encoding = None,
) -> None:
    """Compare the learning curves of active learning and of random sentences, with answers from a gold corpus."""
    from kugiri.annotation.simulation import BUDGET_UNITS
    from kugiri.training.corpus_reader import CorpusReader

    budget_values = parse_budgets(budgets)
    component = layer.lower()
    outputs.check_output(files.STANDARD_STREAM, inputs=[corpora, test])
    analyzer = kugiri.load(model)
    reader = CorpusReader(input_format, encoding, analyzer.language)
    pool_docs = list(reader.read_corpora(corpora))
    test_docs = list(reader.read_corpora(test))
    for seed in range(seeds):
        for strategy in ("chosen", "random"):
            steps = kugiri.simulate(
                analyzer,
                pool_docs,
                test_docs,
                budget_values,
                layer=component,
                chosen=strategy == "chosen",
                count_answers=count_answers,
                seed=seed,
            )
            for answer_count, cost, f1, _ in steps:
                unit = BUDGET_UNITS[component]
                record = {"way": strategy, "seed": seed, "simulated_answers": answer_count, unit: cost, "f1": f1}
                line = (
                    f"{strategy}, seed {seed}: {answer_count:6,} simulated answers {cost:8,} {unit}   F1 {100 * f1:.2f}"
                )
                outputs.write_lines(files.STANDARD_STREAM, [json.dumps(record) if as_json else line])
