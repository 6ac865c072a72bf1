"""`kugiri train`."""

from typing import Annotated

import typer

import kugiri
from kugiri.cli import options
from kugiri.errors import KugiriError
from kugiri.pipeline.loader import COMPONENT_NAMES
from kugiri.training.encoder_config import DEFAULT_ENCODER_RATE

TRAINING_PANEL = "Training"
ENCODER_PANEL = "Encoder (needs the neural extra)"


def train_model(
    corpora: Annotated[
        list[str] | None, typer.Argument(metavar="CORPUS", help="Corpora in the model's segmentation standard.")
    ] = None,
    *,
    output: options.ModelOutput,
    base: Annotated[
        str | None, typer.Option("--from", "-m", metavar="MODEL", help="The model to fine-tune: zh, ja, en or a file.")
    ] = None,
    layers: Annotated[
        str | None,
        typer.Option(
            metavar="NAMES",
            help=f"The components to train, separated by commas: {', '.join(COMPONENT_NAMES)}.",
            show_default="all that the corpora annotate",
        ),
    ] = None,
    lexicons: Annotated[
        list[str] | None,
        typer.Option("--lexicon", metavar="FILE", help="A word list that provides features. May be repeated."),
    ] = None,
    dev: Annotated[
        list[str] | None,
        typer.Option(metavar="CORPUS", help="The corpus for early stopping; by default, the last tenth of the first."),
    ] = None,
    standards: Annotated[
        list[str] | None,
        typer.Option(
            "--standard",
            metavar="NAME=CORPUS",
            help="Also train on a corpus in another segmentation standard. May be repeated.",
        ),
    ] = None,
    patterns: options.Patterns = None,
    language: options.Language = None,
    input_format: options.InputFormat = None,
    encoding: options.Encoding = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")] = False,
    tags: Annotated[
        int | None, typer.Option(help="The segmenter's tagging scheme: 2, 3, 4 or 6.", rich_help_panel=TRAINING_PANEL)
    ] = None,
    templates: Annotated[
        str | None,
        typer.Option(
            help="The segmenter's feature templates: five, six, ten or pointwise.", rich_help_panel=TRAINING_PANEL
        ),
    ] = None,
    corpus_words: Annotated[
        bool, typer.Option(help="Add the corpus's words to the segmenter's lexicon.", rich_help_panel=TRAINING_PANEL)
    ] = True,
    epochs: Annotated[
        int | None, typer.Option(help="The maximum number of epochs.", rich_help_panel=TRAINING_PANEL)
    ] = None,
    stop_early: Annotated[
        bool, typer.Option(help="Stop when the development score stops improving.", rich_help_panel=TRAINING_PANEL)
    ] = True,
    seed: Annotated[int, typer.Option(help="The random seed.", rich_help_panel=TRAINING_PANEL)] = 0,
    encoder: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The name or directory of a Hugging Face encoder to fine-tune for words, tags, entities and trees.",
            rich_help_panel=ENCODER_PANEL,
        ),
    ] = None,
    encoder_layers: Annotated[
        int | None,
        typer.Option(
            help="Keep only this many of its lowest layers.", show_default="all", rich_help_panel=ENCODER_PANEL
        ),
    ] = None,
    frozen_layers: Annotated[
        int, typer.Option(help="Do not train this many of its lowest layers.", rich_help_panel=ENCODER_PANEL)
    ] = 0,
    encoder_rate: Annotated[
        float, typer.Option(help="Its peak learning rate.", rich_help_panel=ENCODER_PANEL)
    ] = DEFAULT_ENCODER_RATE,
    checkpoint: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="The file from which the same command resumes an interrupted run.",
            show_default="MODEL.checkpoint",
            rich_help_panel=ENCODER_PANEL,
        ),
    ] = None,
) -> None:
    """Train a model from fully or partially annotated text."""
    sources = [kugiri.Corpus(path) for path in corpora or ()]
    for argument in standards or ():
        name, _, path = argument.partition("=")
        if not name or not path:
            raise KugiriError(f"--standard takes a name and a corpus, as in ud=train.conllu, not {argument!r}")
        sources.append(kugiri.Corpus(path, name))
    kugiri.train(
        sources,
        output,
        base=base,
        layers=None if layers is None else layers.lower().replace(",", " ").split(),
        lexicons=lexicons or (),
        dev=dev or (),
        language=language,
        input_format=input_format,
        encoding=encoding,
        progress=None if quiet else options.print_message,
        patterns=patterns,
        tags=tags,
        templates=templates,
        corpus_words=corpus_words,
        stop_early=stop_early,
        seed=seed,
        epochs=epochs,
        encoder=encoder,
        encoder_layers=encoder_layers,
        frozen_layers=frozen_layers,
        encoder_rate=encoder_rate,
        checkpoint=checkpoint,
    )
    if not quiet:
        options.print_message(f"wrote {output}")
