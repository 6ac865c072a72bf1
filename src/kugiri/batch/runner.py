"""Running a job over files and directories, on threads or on a cluster, into one output or a directory of them."""

import os
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from kugiri.batch.jobs import ChunkResult, Job, Partition, SegmentationJob
from kugiri.errors import KugiriError
from kugiri.formats import parquet, tabular
from kugiri.util import files, outputs
from kugiri.util.files import FilePath
from kugiri.util.outputs import FileKind
from kugiri.util.thread_pool import DistributedExecutor, map_ordered

# The bytes of text in a worker's partition, by job. A worker must read a file up to the start of its partition.
SEGMENTATION_PARTITION_BYTES = 1 << 26
ANALYSIS_PARTITION_BYTES = 1 << 21
MAX_PARTITIONS_PER_WORKER = 4
# The assumed bytes of text for each byte of a compressed or Parquet file.
COMPRESSION_RATIO = 4


def partition_file(file_index: int, path: str, partition_bytes: int, worker_count: int) -> Iterator[Partition]:
    """The last partition has no end, so an estimate of the text's size is enough."""
    if not Path(path).is_file():
        raise KugiriError(
            f"the workers cannot read {files.get_display_name(path)}; give files that every machine can reach"
        )
    text_bytes = Path(path).stat().st_size
    if Path(path).suffix.lower() in (*files.COMPRESSORS, ".parquet"):
        text_bytes *= COMPRESSION_RATIO
    partition_count = min(text_bytes // partition_bytes + 1, MAX_PARTITIONS_PER_WORKER * worker_count)
    chunk_count = text_bytes // files.BLOCK_SIZE
    starts = [chunk_count * index // partition_count for index in range(partition_count)]
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        yield Partition(file_index, str(Path(path).resolve()), start, end)


def process_files(
    job: Job, paths: list[str], thread_count: int, cluster: DistributedExecutor | None
) -> Iterator[tuple[int, ChunkResult]]:
    """The result of each chunk, with the index of its file, in order."""
    if cluster:
        size = SEGMENTATION_PARTITION_BYTES if isinstance(job, SegmentationJob) else ANALYSIS_PARTITION_BYTES
        partitions: list[Partition] = []
        for file_index, path in enumerate(paths):
            partitions += partition_file(file_index, path, size, cluster.worker_count)
        return iter(cluster.map(job.process_partition, partitions))

    def process_indexed_chunk(indexed_chunk: tuple[int, Any]) -> tuple[int, ChunkResult]:
        file_index, chunk = indexed_chunk
        return file_index, job.process_chunk(chunk)

    chunks = ((file_index, chunk) for file_index, path in enumerate(paths) for chunk in job.read_chunks(path))
    # Threads read ahead, which would delay the answer to a line from a pipe.
    has_pipe = not all(Path(path).is_file() for path in paths)
    return map_ordered(process_indexed_chunk, chunks, 1 if has_pipe else thread_count)


def write_results(job: Job, results: Iterator[ChunkResult], output: FilePath, kind: FileKind) -> None:
    first = next(results, ChunkResult(b""))
    is_parquet = kind == FileKind.PARQUET

    def iter_bodies() -> Iterator[Any]:
        yield first.header
        for result in chain([first], results):
            if result.header != first.header or (is_parquet and result.body.schema != first.body.schema):
                raise KugiriError("the files have different columns, and cannot be joined; give -o a directory")
            yield result.body

    with outputs.open_atomic_writer(output, kind, compress=not is_parquet) as stream:
        if is_parquet:
            parquet.write_batches(filter(None, iter_bodies()), first.body.schema, stream, first.int96)
            return
        for body in job.join_bodies(iter_bodies()):
            stream.write(body)
            if output == files.STANDARD_STREAM:
                stream.flush()


def write_directory(
    job: Job, results: Iterator[tuple[int, ChunkResult]], output_paths: list[Path], kinds: list[FileKind]
) -> None:
    """Write each file's results to its own output. An empty input has no results, and gets an empty output."""
    groups = groupby(results, itemgetter(0))
    group = next(groups, None)
    for file_index, (path, kind) in enumerate(zip(output_paths, kinds, strict=True)):
        path.parent.mkdir(parents=True, exist_ok=True)
        if group and group[0] == file_index:
            write_results(job, map(itemgetter(1), group[1]), path, kind)
            group = next(groups, None)
        else:
            write_results(job, iter(()), path, kind)


def has_format_extension(output: FilePath) -> bool:
    """Whether the extension of `output` stands for anything but plain lines."""
    extension = files.get_extension(output)
    if extension in ("", ".txt", ".md"):  # This spares the usual case an import.
        return False
    from kugiri.formats.registry import EXTENSIONS

    return extension[1:] in files.KNOWN_FORMATS or extension in EXTENSIONS or extension in tabular.EXTENSIONS


def check_tables_can_join(output: FilePath, table_formats: set[str], relative_paths: Sequence[Path]) -> None:
    """Raise unless input tables of these formats can be concatenated into `output`."""
    extension = files.get_extension(output)
    output_format = tabular.EXTENSIONS.get(".jsonl" if extension == ".json" else extension)
    if output_format is None and has_format_extension(output):
        output_format = extension
    if any("=" in directory for path in relative_paths for directory in path.parts[:-1]):
        raise KugiriError(
            "joining a partitioned table would lose the columns in its directory names; give -o a directory"
        )
    if len(table_formats) > 1 or output_format not in (None, *table_formats):
        raise KugiriError(
            f"a table is written in its own format, here {' and '.join(sorted(table_formats))}; give -o such a"
            " file, or a directory"
        )
    if tabular.PARQUET in table_formats and output == files.STANDARD_STREAM:
        raise KugiriError("Parquet is written to a file; give -o")
    if tabular.PARQUET in table_formats and Path(output).suffix.lower() in files.COMPRESSORS:
        raise KugiriError(f"Parquet is compressed internally; remove {Path(output).suffix} from {os.fspath(output)}")


def check_outside_inputs(output: FilePath, output_paths: list[Path], inputs: list[FilePath]) -> None:
    """Raise if an output lies in an input directory, where the next run would read it."""
    input_directories = {Path(path).resolve() for path in inputs if Path(path).is_dir()}
    if any(not input_directories.isdisjoint(path.resolve().parents) for path in output_paths):
        raise KugiriError(f"the results in {os.fspath(output)} would mix with the inputs; write to another directory")


def run_job(
    job: Job,
    inputs: list[FilePath],
    output: FilePath,
    output_extension: str | None,
    thread_count: int,
    cluster: DistributedExecutor | None,
) -> None:
    """Run `job`. In an output directory, `output_extension` replaces each file's extension, unless it is None."""
    is_tabular = job.column is not None
    expanded = files.expand_directories(inputs, tabular.EXTENSIONS if is_tabular and not job.input_format else None)
    paths = [path for path, _ in expanded]
    relative_paths = [relative_path for _, relative_path in expanded]
    table_formats = [tabular.resolve_table_format(path, job.input_format) if is_tabular else "" for path in paths]
    kinds = [FileKind.PARQUET if name == tabular.PARQUET else FileKind.TEXT for name in table_formats]
    protected_paths = [*paths, job.nlp.file.name, *job.nlp.word_lists]

    if job.output is not None:
        if is_tabular and paths:
            check_tables_can_join(output, set(table_formats), relative_paths)
        kind = FileKind.PARQUET if FileKind.PARQUET in kinds else FileKind.TEXT
        outputs.check_output(output, kind, protected_paths)
        if output != files.STANDARD_STREAM:
            check_outside_inputs(output, [Path(output)], inputs)
        write_results(job, map(itemgetter(1), process_files(job, paths, thread_count, cluster)), output, kind)
        return

    if output_extension:
        relative_paths = [files.replace_extension(path, output_extension) for path in relative_paths]
    output_paths = [Path(output, path) for path in relative_paths]
    if len(set(output_paths)) < len(output_paths):
        raise KugiriError(f"two of the inputs would have one name in {os.fspath(output)}; give them one at a time")
    for kind in set(kinds):
        paths_of_kind = [path for path, path_kind in zip(output_paths, kinds, strict=True) if path_kind == kind]
        outputs.check_output(paths_of_kind, kind, protected_paths)
    check_outside_inputs(output, output_paths, inputs)
    write_directory(job, process_files(job, paths, thread_count, cluster), output_paths, kinds)
