"""The `kugiri` command."""

import signal
import sys
from types import FrameType
from typing import Annotated

import typer

import kugiri
from kugiri.cli import corpus, lm, options, project, proofread, recipes
from kugiri.cli.analyze import analyze_text
from kugiri.cli.convert import convert_corpora
from kugiri.cli.cut import segment_text
from kugiri.cli.discover import discover_words
from kugiri.cli.distill import distill_model
from kugiri.cli.evaluate import evaluate_model
from kugiri.cli.serve import run_annotation_server, run_server
from kugiri.cli.simulate import simulate_annotation
from kugiri.cli.train import train_model

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("analyze")(analyze_text)
app.command("cut")(segment_text)
app.command("train")(train_model)
app.command("distill")(distill_model)
app.command("eval")(evaluate_model)
app.command("convert")(convert_corpora)
app.command("discover")(discover_words)
app.command("annotate")(run_annotation_server)
app.command("serve")(run_server)
app.command("simulate")(simulate_annotation)
app.command("recipe")(recipes.parse_recipe)
app.add_typer(recipes.app, name="recipes")
app.add_typer(proofread.app, name="proofread")
app.add_typer(corpus.app, name="corpus")
app.add_typer(project.app, name="project")
app.add_typer(lm.app, name="lm")


def show_version(is_requested: bool) -> None:
    if is_requested:
        print(f"kugiri {kugiri.__version__}")
        raise typer.Exit


@app.callback()
def handle_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Fast, accurate and adaptable analysis of Chinese and Japanese text."""


def exit_on_signal(signal_number: int, frame: FrameType | None) -> None:
    """Unwind the stack as Ctrl+C does, so that temporary files are removed. The exit code is the shell's convention."""
    sys.exit(128 + signal_number)


def main() -> None:
    for name in ("SIGTERM", "SIGHUP"):
        # Windows has no SIGHUP, and under nohup it must stay ignored.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, exit_on_signal)
    try:
        app(prog_name="kugiri")
    except (kugiri.KugiriError, OSError) as error:
        options.print_message(f"kugiri: {error}")
        sys.exit(1)
    except MemoryError:
        options.print_message("kugiri: there is not enough memory for this input")
        sys.exit(1)
