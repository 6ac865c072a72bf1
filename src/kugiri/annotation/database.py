"""The project file: one SQLite database. docs/reference/project-file.md describes the schema."""

import contextlib
import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from kugiri.errors import KugiriError
from kugiri.util.concurrency import ForkSafeLock
from kugiri.util.files import FilePath
from kugiri.util.outputs import FileKind, read_kind

SCHEMA_VERSION = 1
APPLICATION_ID = int.from_bytes(b"Kgri", "big")
# How long to wait for another process's write transaction.
BUSY_TIMEOUT_SECONDS = 60
# SQLite's smallest page size.
MIN_DATABASE_BYTES = 512
SCHEMA_STATEMENTS = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value NOT NULL)",
    """CREATE TABLE sentences (
        id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE, held_out INTEGER NOT NULL DEFAULT 0)""",
    "CREATE INDEX held_out ON sentences (id) WHERE held_out",
    "CREATE TABLE labels (name TEXT PRIMARY KEY)",
    """CREATE TABLE answers (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, time TEXT NOT NULL, author TEXT NOT NULL,
        source TEXT NOT NULL, seconds REAL NOT NULL, layer TEXT NOT NULL, question TEXT NOT NULL, marks TEXT NOT NULL,
        undone TEXT)""",
    "CREATE INDEX undone ON answers (number) WHERE undone IS NOT NULL",
    "INSERT INTO settings VALUES ('revision', 0)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)


class DatabaseError(KugiriError):
    """The project file cannot be read or written."""


def check_database_files(path: Path) -> None:
    """Reject files that SQLite would destroy: it treats a one-byte file as an empty database, and deletes journals.

    `path` is not opened here, because closing any of its file descriptors would release this process's locks on it.
    """
    if path.is_dir():
        raise DatabaseError(f"{path} is a directory, and a project is one file; give another name")
    if path.exists() and (not path.is_file() or 0 < path.stat().st_size < MIN_DATABASE_BYTES):
        raise DatabaseError(f"{path} is not a Kugiri project; give raw text with --text")
    for journal_path in (Path(f"{path}-journal"), Path(f"{path}-wal")):
        with contextlib.suppress(OSError):
            kind = read_kind(journal_path) if journal_path.stat().st_size else FileKind.OTHER
            if kind != FileKind.OTHER:
                raise DatabaseError(
                    f"{journal_path} is {kind}, and SQLite needs that name for {path}; rename one of them"
                )


class ProjectDatabase:
    """One connection that threads share under a lock. Other processes may have the same file open."""

    def __init__(self, path: FilePath | None, initial_settings: Mapping[str, object] | None) -> None:
        """Open `path`, or an in-memory database if it is None.

        With `initial_settings`, a missing or empty file is initialized as a new project.
        """
        self.name = "the project" if path is None else os.fspath(path)
        self._lock = ForkSafeLock()
        if initial_settings is None and (path is None or not Path(path).exists()):
            raise DatabaseError(f"there is no project at {self.name}; to create one, name its base model with -m")
        if path is not None:
            check_database_files(Path(path))
        with self._translate_errors():
            location = ":memory:" if path is None else Path(path).absolute()
            self._connection = sqlite3.connect(
                location, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            # The default rollback journal leaves no second file, and EXTRA makes a commit durable before it returns.
            self.fetch_rows("PRAGMA synchronous = EXTRA")
            self.fetch_rows("PRAGMA fullfsync = ON")  # On macOS, fsync alone leaves the data in the drive's cache.
            if initial_settings is not None and self._read_pragma("page_count") == 0:
                self._create_schema(initial_settings)
            self._validate_header()
        except KugiriError:
            self.close()
            raise

    def _read_pragma(self, name: str) -> int:
        return int(self.fetch_rows(f"PRAGMA {name}")[0][0])

    def _create_schema(self, settings: Mapping[str, object]) -> None:
        with self.write_transaction() as connection:
            if self.fetch_rows("SELECT 1 FROM sqlite_master"):
                return  # Another process has created it.
            for statement in SCHEMA_STATEMENTS:
                connection.execute(statement)
            connection.executemany("INSERT INTO settings VALUES (?, ?)", settings.items())

    def _validate_header(self) -> None:
        if self._read_pragma("application_id") != APPLICATION_ID:
            raise DatabaseError(f"{self.name} is not a Kugiri project")
        version = self._read_pragma("user_version")
        if version > SCHEMA_VERSION:
            raise DatabaseError(
                f"{self.name} is from a newer Kugiri: it has schema {version}, and this release reads up to"
                f" {SCHEMA_VERSION}; upgrade Kugiri"
            )

    @contextlib.contextmanager
    def _translate_errors(self) -> Iterator[None]:
        if self._lock.was_orphaned:  # The connection is inside a transaction that belongs to the parent process.
            raise DatabaseError(f"another thread was using {self.name} when this process was forked; open it again")
        try:
            yield
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", None) == "SQLITE_NOTADB":
                raise DatabaseError(f"{self.name} is not a Kugiri project; give raw text with --text") from None
            raise DatabaseError(f"cannot use {self.name}: {error}") from None

    @contextlib.contextmanager
    def _begin_transaction(self, mode: str) -> Iterator[sqlite3.Connection]:
        with self._lock, self._translate_errors():
            if self._connection.in_transaction:
                yield self._connection
                return
            self._connection.execute(f"BEGIN {mode}")
            with self._connection:
                yield self._connection

    def read_transaction(self) -> contextlib.AbstractContextManager[sqlite3.Connection]:
        """Return a context in which all reads see the same state."""
        return self._begin_transaction("DEFERRED")

    @contextlib.contextmanager
    def write_transaction(self) -> Iterator[sqlite3.Connection]:
        """Return a context whose writes are committed atomically when the outermost such context ends.

        Any change increments the `revision` setting.
        """
        with self._begin_transaction("IMMEDIATE") as connection:
            initial_change_count = connection.total_changes
            yield connection
            if connection.total_changes != initial_change_count:
                connection.execute("UPDATE settings SET value = value + 1 WHERE name = 'revision'")

    def fetch_rows(self, sql: str, *parameters: object) -> list[Any]:
        with self._lock, self._translate_errors():
            return self._connection.execute(sql, parameters).fetchall()

    def get_setting(self, name: str) -> Any:
        """Return a value from the `settings` table, or None if it is missing."""
        rows = self.fetch_rows("SELECT value FROM settings WHERE name = ?", name)
        return rows[0][0] if rows else None

    def close(self) -> None:
        with self._lock:
            if not self._lock.was_orphaned:
                self._connection.close()


def encode_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
