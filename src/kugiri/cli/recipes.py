"""`kugiri recipe`, and `kugiri recipes`."""

import json
from collections.abc import Iterator
from typing import Annotated

import typer

import kugiri
from kugiri.cli import options
from kugiri.cli.options import AsJson
from kugiri.errors import KugiriError
from kugiri.util import files, outputs

app = typer.Typer(no_args_is_help=True, help="Train a recipe model on your own flow graphs, or evaluate one.")

Model = Annotated[str, typer.Option("--model", "-m", metavar="MODEL", help="ja, zh, en or a recipe model's path.")]
GraphFiles = Annotated[
    list[str], typer.Argument(metavar="GRAPHS", help="JSON or JSON Lines, as kugiri recipe writes it.")
]


def parse_recipe(
    model: Model,
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FILE", help="Files with one recipe each, or directories of them; by default standard input."
        ),
    ] = None,
    output_format: Annotated[str | None, options.make_format_option("json, svg, dot or html", "json")] = None,
    output: options.Output = files.STANDARD_STREAM,
    encoding: options.Encoding = None,
) -> None:
    """Parse a recipe into a flow graph."""
    from kugiri.formats.documents import read_text
    from kugiri.recipes.reader import MAX_SOURCE_LENGTH
    from kugiri.recipes.writers import FORMATS

    paths = [path for path, _ in files.expand_directories(paths or [files.STANDARD_STREAM], skipped_prefixes=(".",))]
    resolved_format = files.resolve_output_format(output, output_format, FORMATS)
    if len(paths) > 1 and resolved_format != "json":
        raise KugiriError(f"--format {resolved_format} holds one recipe, not {len(paths)}; pass one file, or use json")
    outputs.check_output(output, inputs=paths)
    reader = kugiri.recipes.Reader(model)

    def generate_outputs() -> Iterator[str]:
        for path in paths:
            text = read_text(path, encoding, reader.language, max_length=MAX_SOURCE_LENGTH)
            try:
                yield kugiri.recipes.written(reader(text), resolved_format)
            except KugiriError as error:
                raise KugiriError(f"{files.get_display_name(path)}: {error}") from None

    outputs.write_lines(output, generate_outputs())


@app.command("train")
def train_model(
    graphs: GraphFiles,
    base: Annotated[
        str, typer.Option("--from", metavar="MODEL", help="ja, zh, en, a recipe model, or any analyzer's file.")
    ],
    output: options.ModelOutput,
    afresh: Annotated[
        bool, typer.Option("--afresh", help="Start from the general ja, zh or en model, not from its recipe model.")
    ] = False,
    entities: Annotated[
        bool, typer.Option(help="Also train the entity recognizer. This requires all entities to be annotated.")
    ] = True,
    encoding: options.Encoding = None,
) -> None:
    """Train a recipe model on fully or partially annotated flow graphs."""
    kugiri.recipes.train(
        graphs, output, base=kugiri.load(base) if afresh else base, entities=entities, encoding=encoding
    )
    options.print_message(f"wrote {output}")


@app.command("eval")
def evaluate_model(
    model: Model, graphs: GraphFiles, as_json: AsJson = False, encoding: options.Encoding = None
) -> None:
    """Score entities, predicate-argument pairs and edges against fully annotated graphs."""
    scores = kugiri.recipes.score(model, graphs, encoding=encoding)
    metrics = {
        name: {"precision": counts.precision, "recall": counts.recall, "f1": counts.f1}
        for name, counts in scores.items()
    }
    if as_json:
        lines = [json.dumps(metrics)]
    else:
        lines = [f"{name:<16}" + "".join(map(format_metric, values.items())) for name, values in metrics.items()]
    outputs.write_lines(files.STANDARD_STREAM, lines)


def format_metric(metric: tuple[str, float]) -> str:
    name, value = metric
    return f"  {name} {100 * value:6.2f}"
