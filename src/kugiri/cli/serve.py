"""`kugiri serve` and `kugiri annotate`."""

import shlex
import webbrowser
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from threading import Thread
from typing import Annotated

import typer

import kugiri
from kugiri.cli import options
from kugiri.cli.project import (
    Author,
    BaseModelPath,
    EntityLabels,
    GoldPaths,
    ImportPaths,
    ProjectPath,
    RawTextPaths,
    open_and_populate_project,
)
from kugiri.errors import KugiriError

SERVER_HELP_PANEL = "Server"
Host = Annotated[
    str,
    typer.Option(help="The address to listen on. Any but loopback needs a token.", rich_help_panel=SERVER_HELP_PANEL),
]
Port = Annotated[
    int | None,
    typer.Option(
        min=0,
        max=65535,
        help="The port to listen on; 0 selects a free one.",
        show_default="8470, or a free one",
        rich_help_panel=SERVER_HELP_PANEL,
    ),
]
Token = Annotated[
    str | None,
    typer.Option(
        envvar="KUGIRI_TOKEN",
        help="The bearer token that API requests need.",
        show_default="none on loopback, and otherwise a random one",
        rich_help_panel=SERVER_HELP_PANEL,
    ),
]
AllowedHosts = Annotated[
    list[str] | None,
    typer.Option(
        "--allow-host",
        metavar="NAME",
        help="An additional host name to accept. May be repeated.",
        rich_help_panel=SERVER_HELP_PANEL,
    ),
]


def make_ready_callback(open_browser: bool) -> Callable[[str], None]:
    def announce_url(url: str) -> None:
        options.print_message(f"Kugiri is at {url} (Ctrl+C stops it)")
        if open_browser:
            Thread(target=webbrowser.open, args=[url], daemon=True).start()

    return announce_url


def run_server(
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model", "-m", metavar="MODEL", help="A model to serve. May be repeated.", show_default="zh, ja and en"
        ),
    ] = None,
    project_path: Annotated[
        str | None, typer.Option("--project", metavar="PROJECT", help="An annotation project to serve too.")
    ] = None,
    host: Host = "127.0.0.1",
    port: Port = None,
    token: Token = None,
    allowed_hosts: AllowedHosts = None,
) -> None:
    """Run the web app and its HTTP API."""
    serve = kugiri.serve  # This lazy import fails first if the `web` extra is missing.
    with kugiri.Project(project_path) if project_path else nullcontext() as project:
        serve(
            models,
            project,
            host=host,
            port=port,
            token=token,
            allowed_hosts=allowed_hosts or (),
            ready=make_ready_callback(open_browser=False),
        )


def run_annotation_server(
    path: ProjectPath,
    model: BaseModelPath = None,
    text_paths: RawTextPaths = None,
    import_paths: ImportPaths = None,
    gold_paths: GoldPaths = None,
    labels: EntityLabels = None,
    author: Author = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="MODEL", help="Write the model here when the server stops.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the annotation page in a browser.")] = True,
    input_format: options.InputFormat = None,
    encoding: options.Encoding = None,
    host: Host = "127.0.0.1",
    port: Port = None,
    token: Token = None,
    allowed_hosts: AllowedHosts = None,
) -> None:
    """Adapt a model to your domain by answering short questions about your own text in the browser."""
    serve = kugiri.serve  # This lazy import fails before the project is changed if the `web` extra is missing.
    # The project file may not exist yet, so the paths are compared.
    if output and Path(output).resolve() == Path(path).resolve():
        raise KugiriError(f"{output} is the project itself, and would be lost; write to another file")
    with open_and_populate_project(
        path,
        model,
        text_paths=text_paths,
        import_paths=import_paths,
        gold_paths=gold_paths,
        labels=labels,
        author=author,
        input_format=input_format,
        encoding=encoding,
        model_output=output or None,
    ) as project:
        serve(
            None,
            project,
            host=host,
            port=port,
            token=token,
            allowed_hosts=allowed_hosts or (),
            author=author,
            ready=make_ready_callback(open_browser=browser),
        )
        if output:
            project.save_model(output)
    if output:
        options.print_message(f"wrote {output}")
    else:
        command = f"kugiri project model {shlex.quote(path)} -o my.kugiri"
        options.print_message(f"the answers are saved; for a model file, run: {command}")
