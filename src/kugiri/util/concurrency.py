"""Caching and locking that stay usable in a process that was forked while other threads were running.

A forked child has only the thread that forked. A lock that another thread held at that moment is never released.
"""

import os
import sys
import threading
import time
import weakref
from collections.abc import Callable
from types import FrameType
from typing import TYPE_CHECKING, Any

# Seconds for which a fork waits for imports in other threads. One of them may itself be waiting for the fork.
IMPORT_TIMEOUT = 10.0
# Seconds between two checks for such imports.
IMPORT_POLL_INTERVAL = 0.002

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property:
        """`functools.cached_property` without its lock on Python 3.11.

        Threads may compute the value at the same time. All of them get the one that was stored first.
        """

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self.compute = compute
            self.__doc__ = compute.__doc__

        def __set_name__(self, owner: type, name: str) -> None:
            self.name = name

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            return instance.__dict__.setdefault(self.name, self.compute(instance))


class ForkSafeLock:
    """A reentrant lock that a forked child finds released, unless the forking thread held it.

    The state that it guards must be valid between any two statements, since the child may inherit it half updated.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self.was_orphaned = False
        _locks.add(self)

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def release_if_orphaned(self) -> None:
        if self._lock.acquire(blocking=False):
            self._lock.release()
        else:
            self._lock = threading.RLock()
            self.was_orphaned = True


_locks = weakref.WeakSet[ForkSafeLock]()


def release_orphaned_locks() -> None:
    for lock in _locks:
        lock.release_if_orphaned()


def is_in_lazy_import(frame: FrameType | None) -> bool:
    """Whether the stack that ends in `frame` is inside an import that this package started."""
    is_importing = False
    while frame is not None:
        if frame.f_code.co_filename == "<frozen importlib._bootstrap>":
            is_importing = True
        elif is_importing and str(frame.f_globals.get("__name__")).partition(".")[0] == "kugiri":
            return True
        frame = frame.f_back
    return False


def wait_for_lazy_imports() -> None:
    """Delay a fork, whose child would otherwise inherit a half-imported module and that module's import lock."""
    deadline = time.monotonic() + IMPORT_TIMEOUT
    current_thread = threading.get_ident()
    while time.monotonic() < deadline and any(
        is_in_lazy_import(frame) for thread, frame in sys._current_frames().items() if thread != current_thread
    ):
        time.sleep(IMPORT_POLL_INTERVAL)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=wait_for_lazy_imports, after_in_child=release_orphaned_locks)
