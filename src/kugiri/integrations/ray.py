"""Ray Data: segmenting or analyzing a column of a dataset, and running Kugiri's jobs on a cluster."""

import logging
import os
import pickle
import socket
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

from kugiri.analyzer import Analyzer
from kugiri.errors import KugiriError
from kugiri.util.optional_imports import require_extra
from kugiri.util.thread_pool import DistributedExecutor

require_extra("ray", "running on Ray", "ray", "pyarrow", "pandas")

import pyarrow as pa  # noqa: E402
import ray  # noqa: E402
import ray.data  # noqa: E402
from ray._private import ray_constants  # noqa: E402
from ray._private.node import Node  # noqa: E402

from kugiri.integrations import arrow  # noqa: E402

# Ray buffers this much of a worker's results, while the driver waits for them in order.
MAX_BLOCK_BYTES = 1 << 24
# Ray itself would retry an unreachable address for minutes.
CONNECT_TIMEOUT_SECONDS = 10


class ColumnWorker:
    """A Ray actor that appends the result of `process(nlp, texts)` to each batch."""

    def __init__(self, nlp: Analyzer, process: Callable[[Analyzer, Any], Any], column: str, result_column: str) -> None:
        self.nlp = nlp
        self.process = process
        self.column = column
        self.result_column = result_column

    def __call__(self, batch: pa.Table) -> pa.Table:
        return batch.append_column(self.result_column, self.process(self.nlp, batch[self.column]))


def cut(nlp: Analyzer, dataset: ray.data.Dataset, column: str = "text", into: str = "words") -> ray.data.Dataset:
    """Segment a column of a Ray dataset. Each worker loads the model once, with its user words.

    Args:
        nlp: The analyzer.
        dataset: The dataset.
        column: The text column.
        into: The name of the new column, whose type is `arrow.WORDS`.

    Returns:
        The dataset with the new column.
    """
    arguments = nlp, partial(arrow.cut, threads=1), column, into
    return dataset.map_batches(ColumnWorker, fn_constructor_args=arguments, batch_format="pyarrow", batch_size=None)


def analyze(nlp: Analyzer, dataset: ray.data.Dataset, column: str = "text", into: str = "analysis") -> ray.data.Dataset:
    """Analyze a column of a Ray dataset. Each worker loads the model once, with its user words.

    Args:
        nlp: The analyzer.
        dataset: The dataset.
        column: The text column.
        into: The name of the new column, whose type is `arrow.ANALYSIS`.

    Returns:
        The dataset with the new column.
    """
    arguments = nlp, arrow.analyze, column, into
    return dataset.map_batches(ColumnWorker, fn_constructor_args=arguments, batch_format="pyarrow", batch_size=None)


class JobWorker:
    """A Ray actor that applies `process` to pickled items. It returns a `KugiriError`, so that Ray does not retry."""

    def __init__(self, process: Callable[[Any], Iterable[Any]]) -> None:
        self.process = process

    def __call__(self, batch: pa.Table) -> Iterator[pa.Table]:
        def build_row(result: object) -> pa.Table:
            return pa.table({"result": pa.array([pickle.dumps(result)], pa.large_binary())})

        try:
            for item in batch["item"].to_pylist():
                yield from map(build_row, self.process(pickle.loads(item)))
        except KugiriError as error:
            yield build_row(error)


def map_distributed(process: Callable[[Any], Iterable[Any]], items: Sequence[Any]) -> Iterator[Any]:
    """The results for each item, in order. The item of a worker that dies is retried."""
    context = ray.data.DataContext.get_current().copy()
    context.execution_options.preserve_order = True
    context.target_max_block_size = MAX_BLOCK_BYTES
    context.enable_progress_bars = context.print_on_execution_start = False
    workers = ray.data.ActorPoolStrategy(
        min_size=1,
        max_size=len(items),
        initial_size=min(len(items), count_cluster_cores()),
        max_tasks_in_flight_per_actor=2,
    )
    with ray.data.DataContext.current(context):
        item_dataset = ray.data.from_arrow([pa.table({"item": [pickle.dumps(item)]}) for item in items])
        options: dict[str, Any] = {"compute": workers, "num_cpus": 1, "batch_format": "pyarrow", "batch_size": None}
        dataset = item_dataset.map_batches(JobWorker, fn_constructor_args=(process,), **options)
    for batch in dataset.iter_batches(batch_format="pyarrow", batch_size=None, prefetch_batches=0):
        if not len(batch):
            continue
        for pickled in batch["result"]:
            result = pickle.loads(pickled.as_buffer())
            if isinstance(result, KugiriError):
                raise result
            yield result


def count_cluster_cores() -> int:
    return max(int(ray.cluster_resources().get("CPU", 1)), 1)


@contextmanager
def restrict_to_loopback() -> Iterator[None]:
    """A Ray that starts in this context reports no usage, and listens on loopback only: it runs any client's code."""
    settings = {ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0", "RAY_USAGE_STATS_ENABLED": "0"}
    with (
        mock.patch.dict(os.environ, settings),
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        # Without a dashboard this process runs only the usage module, which queries the cloud providers' metadata
        # services before it reads RAY_USAGE_STATS_ENABLED.
        mock.patch.object(Node, "start_api_server"),
    ):
        yield


def check_reachable(address: str) -> None:
    url = urlsplit(address if "//" in address else f"//{address}")
    if url.port:
        socket.create_connection((url.hostname, url.port), CONNECT_TIMEOUT_SECONDS).close()


@contextmanager
def cluster(address: str | None = None) -> Iterator[DistributedExecutor]:
    """Connect to Ray, as a context manager. If this program has joined a cluster already, that one is used.

    Args:
        address: A cluster's address, or "auto" to find one. By default Ray is started on this machine.

    Yields:
        The value for the `cluster` parameter of `cut_files`, `analyze_files` and `lm.train`.

    Raises:
        KugiriError: Ray cannot be started or reached.
    """
    with ExitStack() as stack:
        if not ray.is_initialized():
            try:
                if not address:
                    stack.enter_context(restrict_to_loopback())
                else:
                    check_reachable(address)
                ray.init(address or "local", include_dashboard=False, logging_level=logging.ERROR, log_to_driver=False)
            except (OSError, ValueError) as error:
                action = f"join Ray at {address}" if address else "start Ray"
                raise KugiriError(f"cannot {action}: {error}") from None
            stack.callback(ray.shutdown)
            logging.getLogger("ray.data").setLevel(logging.ERROR)
        yield DistributedExecutor(map_distributed, count_cluster_cores())
