"""Selecting the reader for a revision history."""

import os
from collections.abc import Iterator
from pathlib import Path

from kugiri.errors import KugiriError
from kugiri.proofread.revisions import git, jsonl, mediawiki
from kugiri.proofread.revisions.pages import Page
from kugiri.util import files
from kugiri.util.files import FilePath


def read_history(path: FilePath, encoding: str | None = None, language: str | None = None) -> Iterator[Page]:
    """Read a directory as a git repository, and a file as a MediaWiki export or JSON Lines by its first character."""
    if Path(path).is_dir():
        return git.read_repository(path, encoding, language)
    name = os.fspath(path)
    if path == files.STANDARD_STREAM or (Path(path).exists() and not Path(path).is_file()):
        raise KugiriError(f"{name}: a history is read from a file, which may be compressed, or a directory, not a pipe")
    first_characters = (block.lstrip()[:1] for block in files.read_blocks(path, encoding))
    first_character = next(filter(None, first_characters), None)
    if first_character is None:
        raise KugiriError(f"{name} is empty")
    if first_character == "<":
        return mediawiki.read_export(path, encoding)
    if first_character in "{[":
        return jsonl.read_pages(path, encoding)
    raise KugiriError(f"{name} is neither a MediaWiki export nor JSON Lines")
