"""Parallel map over threads or a cluster, with ordered results and bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from kugiri.errors import KugiriError

Item = TypeVar("Item")
Result = TypeVar("Result")
MAX_THREADS = 256
# Beyond this many threads, the part of segmentation that holds the GIL prevents any further speedup.
MAX_DEFAULT_THREADS = 8


class DistributedExecutor(NamedTuple):
    """A cluster of workers.

    Attributes:
        map: Applies a function to each item, and yields everything that the calls yield, in the order of the items.
            The function and the items must be picklable.
        worker_count: The number of workers.
    """

    map: Callable[[Callable[[Any], Iterable[Any]], Sequence[Any]], Iterator[Any]]
    worker_count: int


def resolve_thread_count(threads: int | None) -> int:
    """Validate `threads`. None means one thread for each available core, up to `MAX_DEFAULT_THREADS`."""
    if threads is None:
        core_count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return min(core_count or 1, MAX_DEFAULT_THREADS)
    if not 1 <= threads <= MAX_THREADS:
        raise KugiriError(f"the number of threads must be from 1 to {MAX_THREADS}, not {threads}")
    return threads


def map_ordered(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Yield `function(item)` for each of `items`, in order. At most `2 * threads` items are read ahead."""
    if threads <= 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(threads) as executor:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(executor.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
