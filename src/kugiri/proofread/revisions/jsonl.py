"""Revisions as JSON records, in any order. A temporary SQLite database groups them by page."""

import json
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from itertools import groupby
from typing import Any

from kugiri.errors import FormatError
from kugiri.formats.documents import read_json_values
from kugiri.proofread.revisions.ordering import sort_revisions
from kugiri.proofread.revisions.pages import (
    Page,
    Revision,
    check_page_size,
    check_revision_length,
    create_sentence_splitter,
    detect_markup,
)
from kugiri.proofread.revisions.timestamps import FIELD_ORDERS, narrow_field_orders
from kugiri.util import files
from kugiri.util.files import FilePath

INVALID_REVISION_MESSAGE = (
    'a revision is an object with "page" and "text", and optionally "revision", "timestamp" and "comment"'
)
# The first of these keys that a record has gives its time.
TIMESTAMP_KEYS = ("timestamp", "datetime", "date", "updated_at", "created_at", "time")
# Pages in order of first appearance, each revision with the number of pages that its commit changed.
SELECT_REVISIONS = """
    SELECT page, changed_page_count, record FROM revisions
    JOIN (SELECT page, min(rowid) AS first_row FROM revisions GROUP BY page) USING (page)
    LEFT JOIN (SELECT commit_key, count(*) AS changed_page_count FROM revisions GROUP BY commit_key) USING (commit_key)
    ORDER BY first_row, revisions.rowid
"""


def read_objects(path: FilePath, encoding: str | None, max_length: int | None = None) -> Iterator[tuple[int, Any]]:
    """Yield the values of a JSON file with their line numbers. Keys are in lower case, and empty rows are skipped."""
    for line_number, value in read_json_values(path, encoding, max_length):
        if not isinstance(value, dict):
            yield line_number, value
        elif any(field not in (None, "") for field in value.values()):
            yield line_number, {key.strip().lower(): field for key, field in value.items()}


def format_field(value: object) -> str:
    """Return `value` as text, or "" for a null. pandas writes the integers of a column that has nulls as 3.0."""
    if isinstance(value, float) and not value % 1:
        return str(int(value))
    return "" if value is None else str(value).strip()


def read_rows(path: FilePath, encoding: str | None, field_orders: set[str]) -> Iterator[tuple[str, str | None, bytes]]:
    """Yield the rows of the table `revisions`. Remove from `field_orders` those that some timestamp rules out."""
    revision_counts = Counter[str]()
    for line_number, record in read_objects(path, encoding):
        try:
            if not (isinstance(record, dict) and "page" in record and isinstance(record.get("text", 0), str | None)):
                raise FormatError(INVALID_REVISION_MESSAGE)
            page, revision_id, comment = (format_field(record.get(key)) for key in ("page", "revision", "comment"))
            timestamp = format_field(next((record[key] for key in TIMESTAMP_KEYS if key in record), None))
            revision_counts[page] += 1
            check_page_size(revision_counts[page])
            check_revision_length(len(record["text"] or ""))
            if timestamp:
                narrow_field_orders(field_orders, timestamp)
        except FormatError as error:
            raise error.with_location(files.get_display_name(path), line_number) from None
        serialized = json.dumps([revision_id, timestamp, comment, record["text"]], ensure_ascii=False)
        # Revisions that are numbered within each page share their ids, but not their timestamps.
        identifies_commit = revision_id and (timestamp or not revision_id.isdigit())
        commit_key = json.dumps([revision_id, timestamp, comment]) if identifies_commit else None
        yield json.dumps(page), commit_key, zlib.compress(serialized.encode("utf-8", "surrogatepass"), 1)


def read_pages(path: FilePath, encoding: str | None) -> Iterator[Page]:
    """Yield the pages of the revision records at `path`."""
    get_splitter = cache(create_sentence_splitter)
    field_orders = set(FIELD_ORDERS)
    with closing(sqlite3.connect("")) as database:
        database.execute("CREATE TABLE revisions (page, commit_key, record)")
        database.executemany("INSERT INTO revisions VALUES (?, ?, ?)", read_rows(path, encoding, field_orders))
        for page, rows in groupby(database.execute(SELECT_REVISIONS), lambda row: row[0]):
            title = json.loads(page)
            revisions: list[Revision] = []
            sentence_count = 0
            try:
                for _, changed_page_count, record in rows:
                    revision_id, timestamp, comment, text = json.loads(zlib.decompress(record))
                    sentences = None if text is None else get_splitter(detect_markup(title, text))(text)
                    revisions.append(Revision(revision_id, timestamp, comment, sentences, changed_page_count or 1))
                    sentence_count += len(sentences or ())
                    check_page_size(len(revisions), sentence_count)
                revisions = sort_revisions(revisions, field_orders)
            except FormatError as error:
                raise FormatError(f"{files.get_display_name(path)}, page {title!r:.100}: {error}") from None
            yield Page(title, revisions)
