"""File output: atomic writes, and checks that an output does not overwrite an input or a file of another kind."""

import contextlib
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import IO, Any, BinaryIO, cast

from kugiri.errors import KugiriError
from kugiri.util import files
from kugiri.util.files import STANDARD_STREAM, FilePath
from kugiri.util.signatures import PARQUET_SIGNATURE, SQLITE_SIGNATURE, describe_binary_file, is_safetensors

# Bytes that are read to identify a file. A model's header has at most this size.
SIGNATURE_BYTES = 1 << 20
FileIdentity = tuple[int, int]


class FileKind(StrEnum):
    """What a file holds. An output replaces only a file of its own kind. Each value is worded for a message."""

    TEXT = "a text file"
    PARQUET = "a Parquet table"
    ANALYZER = "an analyzer model"
    RECIPE_MODEL = "a recipe model"
    PROOFREADING_MODEL = "a proofreading model"
    LANGUAGE_MODEL = "a language model"
    PROJECT = "an annotation project or another SQLite database"
    OTHER = "a binary file"


# The array that marks each kind of model. The first match decides: a recipe model also holds an analyzer.
MODEL_KEYS = {
    "levels.config": FileKind.PROOFREADING_MODEL,
    "slips.config": FileKind.PROOFREADING_MODEL,
    "recipes.config": FileKind.RECIPE_MODEL,
    "lm.config": FileKind.LANGUAGE_MODEL,
}
# A path to an open file descriptor. Replacing its target would lose what `>>` was meant to keep.
DESCRIPTOR_PATH = re.compile(r"/dev/std(?:out|err)|/(?:dev|proc/self)/fd/\d+")


def get_model_kind(keys: Iterable[str]) -> FileKind:
    """Return the kind of a model file whose arrays have these `keys`."""
    keys = set(keys)
    return next((kind for key, kind in MODEL_KEYS.items() if key in keys), FileKind.ANALYZER)


def identify_kind(head: bytes) -> FileKind:
    """Return the kind of a file that begins with `head`."""
    if head.startswith(SQLITE_SIGNATURE):
        return FileKind.PROJECT
    if head.startswith(PARQUET_SIGNATURE):
        return FileKind.PARQUET
    if is_safetensors(head):
        header = head[8 : 8 + int.from_bytes(head[:4], "little")]
        if b'"kugiri"' not in header:
            return FileKind.OTHER
        return get_model_kind(key for key in MODEL_KEYS if f'"{key}"'.encode() in header)
    if b"\\data\\" in (line.strip() for line in head[:4096].splitlines()):
        return FileKind.LANGUAGE_MODEL
    # Text may hold a stray NUL, and UTF-16 many, but neither has a run of them.
    return FileKind.OTHER if describe_binary_file(head) or b"\0\0\0\0" in head else FileKind.TEXT


def read_kind(path: FilePath) -> FileKind:
    """Return the kind of an existing file. That of a compressed file is the kind of its contents."""
    try:
        with files.open_binary(path) as stream:
            return identify_kind(stream.read(SIGNATURE_BYTES))
    except files.READ_ERRORS:
        # A model is stored uncompressed under any name.
        with Path(path).open("rb") as stream:
            return identify_kind(stream.read(SIGNATURE_BYTES))


def stat_regular_file(path: FilePath, standard_stream: IO[Any] | None) -> os.stat_result | None:
    """Return the status of `path`, or for "-" of `standard_stream`. None unless that is a regular file."""
    try:
        if path != STANDARD_STREAM:
            status = Path(path).stat()
        elif standard_stream is not None:
            status = os.fstat(standard_stream.fileno())
        else:
            return None
    except (OSError, ValueError):
        return None
    return status if stat.S_ISREG(status.st_mode) else None


def collect_identities(inputs: Iterable[object]) -> set[FileIdentity]:
    """Return the device and inode of each input file, including those in an input directory."""
    identities = set()
    for source in inputs:
        if isinstance(source, list | tuple):
            identities |= collect_identities(source)
        elif isinstance(source, str | os.PathLike):
            status = stat_regular_file(source, sys.stdin)
            if status:
                identities.add((status.st_dev, status.st_ino))
            elif source and os.path.isdir(source):  # noqa: PTH112  # Path.is_dir raises on a name that is too long.
                identities |= collect_identities(files.list_files(source))
    return identities


def check_writable(path: FilePath) -> None:
    target = Path(os.path.realpath(path))
    if target.is_dir():
        raise KugiriError(f"cannot write {os.fspath(path)}: it is a directory")
    if Path(path).exists():
        if not os.access(path, os.W_OK):
            raise KugiriError(f"cannot write {os.fspath(path)}: it is read-only")
    elif not (target.parent.is_dir() and os.access(target.parent, os.W_OK)):
        raise KugiriError(f"cannot write {os.fspath(path)}: its directory is missing or read-only")


def check_output(
    output: FilePath | list[Path] | None, kind: FileKind = FileKind.TEXT, inputs: Iterable[object] = ()
) -> None:
    """Raise `KugiriError` if `output` cannot be written, or if writing it would destroy another file.

    Call it before long work. `open_atomic_writer` repeats it.

    Args:
        output: A path, "-" for standard output, or None for no output. In a list of paths, missing directories are
            accepted, since the caller creates them.
        kind: What will be written. An existing file of another kind is never replaced.
        inputs: What the job reads: files, directories, "-" for standard input, or lists of those. Other values, such
            as None or documents in memory, are ignored. Omit a model of another `kind`: it is protected anyway, and a
            name such as "ja" would be taken for a directory of inputs.
    """
    if output is None:
        return
    if not isinstance(output, list) and output != STANDARD_STREAM:
        check_writable(output)
    paths: list[FilePath] = [*output] if isinstance(output, list) else [output]
    statuses = [(path, stat_regular_file(path, sys.stdout)) for path in paths]
    existing = [(path, status) for path, status in statuses if status]
    identities = collect_identities(inputs) if existing else set()
    for path, status in existing:
        name = "the file that standard output is redirected to" if path == STANDARD_STREAM else os.fspath(path)
        if (status.st_dev, status.st_ino) in identities:
            raise KugiriError(f"{name} is also an input, and would be lost; write to another file")
        if not status.st_size:
            continue
        try:
            existing_kind = read_kind("/dev/stdout" if path == STANDARD_STREAM else path)
        except OSError as error:
            if path == STANDARD_STREAM:  # Not every platform can reopen it for reading.
                continue
            raise KugiriError(f"cannot check what {name} holds before replacing it: {error.strerror}") from None
        if existing_kind != kind:
            raise KugiriError(
                f"{name} is {existing_kind}, and would be lost to {kind}; write to another file, or delete it first"
            )


@contextlib.contextmanager
def open_atomic_writer(
    path: FilePath, kind: FileKind = FileKind.TEXT, inputs: Iterable[object] = (), *, compress: bool = True
) -> Iterator[BinaryIO]:
    """Open standard output ("-"), or a file that appears only if the block succeeds.

    Args:
        path: The output.
        kind: As for `check_output`.
        inputs: As for `check_output`.
        compress: Whether an extension such as .gz compresses the output.
    """
    if path in (STANDARD_STREAM, "/dev/stdout"):
        check_output(STANDARD_STREAM, kind, inputs)
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    check_output(path, kind, inputs)
    # A symbolic link goes on pointing at the result. A device or a pipe cannot be replaced.
    target = Path(os.path.realpath(path))
    in_place = DESCRIPTOR_PATH.fullmatch(os.fspath(path)) or (Path(path).exists() and not Path(path).is_file())
    # Not tempfile: its files are private to their owner, and on Windows they stay so after the rename.
    temporary_path = target.with_name(f".kugiri-{os.urandom(8).hex()}")
    with contextlib.ExitStack() as cleanup:
        try:
            if in_place:
                file = Path(path).open("ab")  # noqa: SIM115
            else:
                cleanup.callback(temporary_path.unlink, missing_ok=True)
                mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
                file = open(  # noqa: SIM115
                    temporary_path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if mode else 0o666)
                )
        except OSError as error:
            raise KugiriError(f"cannot write {os.fspath(path)}: {error.strerror}") from None
        with file, open_compressor(file, Path(path)) if compress else contextlib.nullcontext(file) as stream:
            yield stream
        if not in_place:
            if mode:
                temporary_path.chmod(mode)
            temporary_path.replace(target)


def open_compressor(file: BinaryIO, path: Path) -> contextlib.AbstractContextManager[BinaryIO]:
    """Wrap `file` in the compressor that the extension of `path` names. Equal contents give equal bytes."""
    suffix = path.suffix.lower()
    if suffix == ".gz":
        import gzip

        return cast(BinaryIO, gzip.GzipFile(path.name, "wb", fileobj=file, mtime=0))
    if suffix in files.COMPRESSORS:
        return cast(BinaryIO, files.import_compressor(path).open(file, "wb"))
    return contextlib.nullcontext(file)


def write_lines(
    path: FilePath, lines: Iterable[str], kind: FileKind = FileKind.TEXT, inputs: Iterable[object] = ()
) -> None:
    """Write `lines` atomically, in UTF-8. `kind` and `inputs` are as for `check_output`."""
    with open_atomic_writer(path, kind, inputs) as stream:
        for line in lines:
            stream.write(f"{line}\n".encode("utf-8", "backslashreplace"))
