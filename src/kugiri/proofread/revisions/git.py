"""The Markdown and text files of a git repository, along the first parents of its current branch."""

import os
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import IO, NamedTuple

from kugiri.errors import FormatError, KugiriError
from kugiri.proofread.revisions.pages import (
    MARKUP_BY_EXTENSION,
    MAX_REVISION_LENGTH,
    Page,
    Revision,
    check_page_size,
    create_sentence_splitter,
)
from kugiri.util import files
from kugiri.util.encoding import DECODE_ERRORS, check_encoding, detect_encoding
from kugiri.util.files import FilePath

# The user's configuration must not change the output. Settings are used where an older git lacks the option.
LOG_ARGUMENTS = (
    "-c log.showSignature=false -c log.diffMerges=first-parent -c log.follow=false -c diff.relative=false"
    " -c diff.renameLimit=10000 log --reverse --first-parent -m --root --raw -z -M --no-abbrev --no-color"
    " --encoding=UTF-8 --format=%x01%H%n%aI%n%s --"
).split() + [f":(top,icase)*{extension}" for extension in MARKUP_BY_EXTENSION]


class Commit(NamedTuple):
    hash: str = ""
    date: str = ""
    subject: str = ""


class FileVersion(NamedTuple):
    commit: Commit
    blob_hash: str


@dataclass
class FileHistory:
    """`name` is the file's last name in the directory being read. It had `version_count` versions by then."""

    versions: list[FileVersion] = field(default_factory=list)
    name: str = ""
    version_count: int = 0


def run_git(directory: FilePath, *arguments: str) -> str:
    try:
        result = subprocess.run(["git", "-C", os.fspath(directory), *arguments], capture_output=True, check=False)
    except FileNotFoundError:
        raise KugiriError(f"reading {os.fspath(directory)} needs git, which is not on PATH") from None
    if result.returncode:
        reason = result.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise KugiriError(f"cannot read the history of {os.fspath(directory)}: {reason}")
    return result.stdout.decode(errors="replace")


def read_file_versions(directory: FilePath) -> list[tuple[str, list[FileVersion]]]:
    """Return each file's last name and its versions.

    The whole repository is logged, so that a file moved into `directory` keeps its history.
    """
    prefix = run_git(directory, "rev-parse", "--show-prefix").removesuffix("\n")
    existing_files: dict[str, FileHistory] = {}
    deleted_files: list[FileHistory] = []
    commit = Commit()
    entries = iter(run_git(directory, *LOG_ARGUMENTS).split("\0"))
    for entry in entries:
        if entry.startswith("\1"):
            commit = Commit(*entry[1:].split("\n")[:3])
        elif entry.strip():
            _, mode, old_blob_hash, blob_hash, status = entry.split()
            name = next(entries)
            history = existing_files.setdefault(name, FileHistory())
            if status == "D":
                deleted_files.append(existing_files.pop(name))
                continue
            if status[0] == "R":
                del existing_files[name]
                name = next(entries)
                existing_files[name] = history
            if mode.startswith("100") and blob_hash != old_blob_hash:
                history.versions.append(FileVersion(commit, blob_hash))
            if name.startswith(prefix):
                history.name = name.removeprefix(prefix)
                history.version_count = len(history.versions)
    return [
        (history.name, history.versions[: history.version_count])
        for history in [*existing_files.values(), *deleted_files]
        if history.version_count and files.get_extension(history.name) in MARKUP_BY_EXTENSION
    ]


def read_blob(stream: IO[bytes], size: int) -> bytes | None:
    """Consume a blob of `size` bytes and its line feed. None if it exceeds `MAX_REVISION_LENGTH` bytes."""
    if size <= MAX_REVISION_LENGTH:
        return stream.read(size + 1)[:-1]
    for remaining in range(size + 1, 0, -files.BLOCK_SIZE):
        stream.read(min(remaining, files.BLOCK_SIZE))
    return None


def decode_blob(data: bytes | None, encoding: str | None, language: str | None) -> str | None:
    """Return the text of `data`, or None if it is missing or undecodable."""
    if data is None:
        return None
    try:
        text = data.decode(encoding or detect_encoding(data[: files.BLOCK_SIZE], language), DECODE_ERRORS)
    except UnicodeError:
        return None
    return text.removeprefix("\ufeff")


def read_repository(directory: FilePath, encoding: str | None, language: str | None) -> Iterator[Page]:
    """Yield a page for each Markdown or text file that was ever in `directory`."""
    path = os.fspath(directory)
    if run_git(directory, "rev-parse", "--is-shallow-repository").strip() == "true":
        raise KugiriError(f"{path} is a shallow clone, without its history; run: git fetch --unshallow")
    check_encoding(encoding or "utf-8")
    histories = read_file_versions(directory)
    changed_page_counts = Counter(version.commit.hash for _, versions in histories for version in versions)
    get_splitter = cache(create_sentence_splitter)
    command = ["git", "-C", path, "cat-file", "--batch"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        for name, versions in histories:
            split_sentences = get_splitter(MARKUP_BY_EXTENSION[files.get_extension(name)])
            revisions: list[Revision] = []
            sentence_count = 0
            for commit, blob_hash in versions:
                process.stdin.write(f"{blob_hash}\n".encode())
                process.stdin.flush()
                header = process.stdout.readline().split()  # hash, type and size
                if len(header) != 3:
                    raise KugiriError(f"{path} lacks {name} as of {commit.hash}; make a full clone")
                text = decode_blob(read_blob(process.stdout, int(header[2])), encoding, language)
                sentences = None if text is None else split_sentences(text)
                changed_page_count = changed_page_counts[commit.hash]
                revisions.append(Revision(commit.hash, commit.date, commit.subject, sentences, changed_page_count))
                sentence_count += len(sentences or ())
                try:
                    check_page_size(len(revisions), sentence_count)
                except FormatError as error:
                    raise FormatError(f"{path}, {name}: {error}") from None
            yield Page(name, revisions)
