"""MkDocs hook that generates the command reference from the command-line parser."""

from collections.abc import Iterator
from typing import Any

import typer

from kugiri.cli.main import app

PLACEHOLDER = "<!-- command reference -->"
HELP_WIDTH = 88  # characters per line of help text


def format_command_sections(command: Any, name: str, parent_context: Any = None) -> Iterator[str]:
    """Yield a Markdown section with the help text of `command`, then one for each of its subcommands."""
    context = command.context_class(
        command, info_name=name, parent=parent_context, terminal_width=HELP_WIDTH, **command.context_settings
    )
    heading_level = max(2, len(context.command_path.split()))
    help_text = command.get_help(context)
    yield f"{'#' * heading_level} {context.command_path}\n\n```text\n{help_text}\n```\n"
    for subcommand_name, subcommand in getattr(command, "commands", {}).items():
        yield from format_command_sections(subcommand, subcommand_name, context)


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Replace the placeholder in a page with the help text of every command."""
    if PLACEHOLDER not in markdown:
        return markdown
    sections = format_command_sections(typer.main.get_command(app), "kugiri")
    return markdown.replace(PLACEHOLDER, "\n".join(sections))
