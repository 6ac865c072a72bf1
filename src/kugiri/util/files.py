"""File input: path handling, decompression and decoding. All text files are read through this module."""

import codecs
import contextlib
import importlib
import io
import lzma
import os
import sys
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import cast

from kugiri.errors import FormatError, KugiriError
from kugiri.util.encoding import DECODE_ERRORS, SAMPLE_BYTES, check_encoding, detect_encoding
from kugiri.util.signatures import describe_binary_file

FilePath = str | os.PathLike[str]

STANDARD_STREAM = "-"
COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
# For an extension, the format that it also selects.
FORMAT_ALIASES = {"htm": "html", "json": "jsonl", "jsonl": "json", "ndjson": "jsonl", "gv": "dot"}
# An output with one of these extensions would mislead if it were in another format.
KNOWN_FORMATS = {
    *FORMAT_ALIASES,
    *"html svg dot png jpg jpeg gif pdf xml yaml yml toml md tex rtf doc docx".split(),
    *"csv tsv xls xlsx ods parquet pq arrow feather orc avro conll conllu arpa kugiri".split(),
    *"zip zst 7z tar db sqlite pkl npy npz".split(),
}
# Spark and Hadoop write metadata beside their data under such names, as in _SUCCESS and .part-0.crc.
DATA_SKIPPED_PREFIXES = (".", "_")
# Bytes that are read at a time.
BLOCK_SIZE = SAMPLE_BYTES
# In characters.
MAX_LINE_LENGTH = 50_000_000
# What reading a missing, truncated or wrongly compressed file raises.
READ_ERRORS = (OSError, EOFError, lzma.LZMAError, zlib.error)


def get_display_name(path: FilePath) -> str:
    """Return the name of `path` for use in messages."""
    return "standard input" if path == STANDARD_STREAM else os.fspath(path)


def get_extension(path: FilePath) -> str:
    """Return the last suffix of `path` in lower case, ignoring a compression suffix such as .gz."""
    lowercase = Path(os.fspath(path).lower())
    return (lowercase.with_suffix("") if lowercase.suffix in COMPRESSORS else lowercase).suffix


def replace_extension(path: Path, suffix: str) -> Path:
    """Return `path` with `suffix` as its extension, keeping any compression suffix."""
    compression_suffix = path.suffix if path.suffix.lower() in COMPRESSORS else ""
    uncompressed = path.with_suffix("") if compression_suffix else path
    return Path(f"{uncompressed.with_suffix(suffix)}{compression_suffix}")


def raise_unreadable(error: OSError) -> None:
    raise KugiriError(f"cannot read {error.filename}: {error.strerror}")


def list_files(directory: FilePath, skipped_prefixes: tuple[str, ...] = DATA_SKIPPED_PREFIXES) -> list[Path]:
    """Return the files under `directory`, sorted. Symbolic links are followed unless they lead to an ancestor."""
    paths = []
    for parent, subdirectories, names in os.walk(directory, onerror=raise_unreadable, followlinks=True):
        relative = Path(parent).relative_to(directory)
        ancestors = {Path(directory, ancestor).resolve() for ancestor in (relative, *relative.parents)}
        subdirectories[:] = [
            name
            for name in subdirectories
            if not name.startswith(skipped_prefixes) and Path(parent, name).resolve() not in ancestors
        ]
        paths += [Path(parent, name) for name in names if not name.startswith(skipped_prefixes)]
    return sorted(paths)


def expand_directories(
    paths: Iterable[FilePath],
    extensions: Collection[str] | None = None,
    skipped_prefixes: tuple[str, ...] = DATA_SKIPPED_PREFIXES,
) -> list[tuple[str, Path]]:
    """Return each input file, as its path and its name relative to the directory that was given.

    Args:
        paths: Files and directories.
        extensions: If given, a directory's files with other extensions are skipped.
        skipped_prefixes: A directory's files and subdirectories whose names begin with one of these are skipped.
    """
    expanded = []
    for path in paths:
        if not Path(path).is_dir():
            expanded.append((os.fspath(path), Path(Path(path).name)))
            continue
        members = [
            file for file in list_files(path, skipped_prefixes) if not extensions or get_extension(file) in extensions
        ]
        if not members:
            expected = " or ".join(sorted(extensions)) if extensions else "files"
            raise KugiriError(f"the directory {os.fspath(path)} holds no {expected}")
        expanded += [(os.fspath(file), file.relative_to(path)) for file in members]
    return expanded


def is_output_directory(output: FilePath, inputs: Iterable[FilePath]) -> bool:
    """Return whether `output` names a directory.

    It does if it is one, if it ends in a slash, or if it is new, has no extension, and one of `inputs` is a directory.
    """
    has_trailing_slash = os.fspath(output).endswith(("/", os.sep))
    if output != STANDARD_STREAM and not Path(output).exists():
        return has_trailing_slash or (not Path(output).suffix and any(Path(path).is_dir() for path in inputs))
    if has_trailing_slash and not Path(output).is_dir():
        raise KugiriError(f"cannot write into {os.fspath(output)}: it is a file")
    return output != STANDARD_STREAM and Path(output).is_dir()


def import_compressor(path: FilePath) -> ModuleType:
    """Return the module whose `open` handles the extension of `path`; `io` for an uncompressed file."""
    return importlib.import_module(COMPRESSORS.get(Path(path).suffix.lower(), "io"))


def open_binary(path: FilePath) -> io.BufferedIOBase:
    """Open a file for reading, through the decompressor that its extension names."""
    return cast(io.BufferedIOBase, import_compressor(path).open(path, "rb"))


def read_decoded_chunks(path: FilePath, encoding: str | None, language: str | None) -> Iterator[str]:
    """Yield the text of `path` in chunks of any size, with every line end converted to a line feed."""
    with contextlib.ExitStack() as stack:
        if path == STANDARD_STREAM:
            if sys.stdin is None:
                raise OSError("it is closed")
            stream = cast(io.BufferedIOBase, sys.stdin.buffer)
        else:
            stream = stack.enter_context(open_binary(path))
        is_pipe = path == STANDARD_STREAM and (stream.isatty() or not stream.seekable())
        # A pipe is processed line by line, so it has no sample to detect from. ISO-2022-JP would pass for UTF-8.
        data = stream.read1(BLOCK_SIZE) if is_pipe else stream.read(BLOCK_SIZE)
        if description := describe_binary_file(data):
            raise KugiriError(f"cannot read {get_display_name(path)} as text: it is {description}")
        if not encoding:
            encoding = "utf-8" if is_pipe and b"\x1b$" not in data else detect_encoding(data, language)
        check_encoding(encoding)
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(DECODE_ERRORS), translate=True)
        while True:
            yield decoder.decode(data, final=not data)
            if not data:
                return
            data = stream.read1(BLOCK_SIZE)


def read_blocks(path: FilePath, encoding: str | None = None, language: str | None = None) -> Iterator[str]:
    """Yield the text of a file in blocks of whole lines, each of which ends in a line feed.

    Args:
        path: The file, or "-" for standard input.
        encoding: The file's encoding. By default it is detected.
        language: Restricts detection to Unicode and the legacy encodings of this language.
    """
    name = get_display_name(path)
    line_number = 1
    pending: list[str] = []
    pending_length = 0
    try:
        for chunk in read_decoded_chunks(path, encoding, language):
            if line_number == 1 and not pending_length:
                chunk = chunk.removeprefix("\ufeff")
            end = chunk.rfind("\n") + 1
            if pending_length + (chunk.find("\n") if end else len(chunk)) > MAX_LINE_LENGTH:
                message = f"the line has more than {MAX_LINE_LENGTH:,} characters"
                raise FormatError(message).with_location(name, line_number)
            if end:
                yield "".join([*pending, chunk[:end]])
                line_number += chunk.count("\n")
                pending = []
                pending_length = 0
            pending.append(chunk[end:])
            pending_length += len(chunk) - end
    except UnicodeDecodeError as error:
        line_number += len((error.object[: error.start].decode(error.encoding, "replace") + "|").splitlines()) - 1
        message = f"the text is not valid {error.encoding}; name its encoding with --encoding"
        raise FormatError(message).with_location(name, line_number) from None
    except (*READ_ERRORS, UnicodeError) as error:
        raise KugiriError(f"cannot read {name}: {getattr(error, 'strerror', None) or error}") from None
    if pending_length:
        yield "".join(pending) + "\n"


def read_lines(path: FilePath, encoding: str | None = None, language: str | None = None) -> Iterator[str]:
    """Yield the lines of a file without line ends. The parameters are as for `read_blocks`."""
    for block in read_blocks(path, encoding, language):
        yield from block[:-1].split("\n")


def resolve_output_format(output: FilePath, format_name: str | None, formats: Sequence[str]) -> str:
    """Select one of `formats`: `format_name` if given, else the one for the extension of `output`, else the first."""
    name = format_name.lower() if format_name else get_extension(output)[1:]
    if name in formats:
        return name
    if FORMAT_ALIASES.get(name) in formats:
        return FORMAT_ALIASES[name]
    if format_name or name in KNOWN_FORMATS:
        remedy = "" if format_name else f"; give {os.fspath(output)} another extension, or name its format"
        raise KugiriError(f"the format is one of {', '.join(formats)}, not {name!r}{remedy}")
    return formats[0]
