"""Validated reads and writes of a project's sentences, labels and answers."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from kugiri.annotation import validation
from kugiri.annotation.database import DatabaseError, ProjectDatabase, encode_json
from kugiri.annotation.records import Answer, Mark, Question, ReviewItem, Spot
from kugiri.annotation.snapshot import ProjectSnapshot
from kugiri.errors import KugiriError
from kugiri.serialization.model_file import DESERIALIZATION_ERRORS

# A longer annotation time is clipped to this.
MAX_ANSWER_SECONDS = 3600
# Stored names. Marks, spots, questions and review items are stored as JSON arrays, so their field order is stored too.
ANSWER_COLUMNS = "id, time, author, source, seconds, layer, question, marks"
REVIEW_ITEMS_SETTING = "checks"


class StoredAnswer(NamedTuple):
    answer: Answer
    is_undone: bool


def get_timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def _decode_question(fields: Sequence[Any]) -> Question:
    component, key, spots = fields[:3]
    return Question(component, key, tuple(Spot(*spot) for spot in spots))


def _decode_marks(records: Iterable[Sequence[Any]]) -> tuple[Mark, ...]:
    marks = []
    for sentence_index, column, start, end, value in records:
        marks.append(Mark(sentence_index, column, start, end, tuple(value) if isinstance(value, list) else value))
    return tuple(marks)


def _decode_answer(row: Sequence[Any]) -> Answer:
    answer_id, time, author, source, seconds, component, question_json, marks_json = row
    question_fields = json.loads(question_json)
    question = _decode_question(question_fields) if question_fields else None
    marks = _decode_marks(json.loads(marks_json))
    return Answer(answer_id, time, author, source, seconds, component, question, marks)


def _encode_answer(answer: Answer) -> tuple[object, ...]:
    question = answer.question
    question_json = encode_json((question.layer, question.key, question.spots) if question else None)
    seconds = min(answer.seconds, MAX_ANSWER_SECONDS)
    marks_json = encode_json(answer.marks)
    return answer.id, answer.time, answer.author, answer.source, seconds, answer.layer, question_json, marks_json


@lru_cache(4)
def _decode_review_items(items_json: str) -> dict[tuple[str, str], ReviewItem]:
    items = {}
    for question_fields, marks, details in json.loads(items_json):
        question = _decode_question(question_fields)
        items[question.layer, question.key] = ReviewItem(question, _decode_marks(marks), details)
    return items


class AnnotationRepository:
    """Sentences and answers are append-only: undoing an answer sets its `undone` timestamp."""

    def __init__(self, database: ProjectDatabase) -> None:
        self.database = database
        self._snapshot = ProjectSnapshot()

    def get_snapshot(self) -> ProjectSnapshot:
        """Return the current state, including the writes of other processes."""
        with self.database.read_transaction():
            revision = self.database.get_setting("revision")
            if revision != self._snapshot.revision:
                try:
                    self._snapshot = self._read_changes(self._snapshot, revision)
                except KugiriError:
                    raise
                except DESERIALIZATION_ERRORS as error:
                    raise DatabaseError(f"{self.database.name} is damaged: cannot decode an answer ({error})") from None
            return self._snapshot

    def _read_changes(self, previous: ProjectSnapshot, revision: int) -> ProjectSnapshot:
        fetch_rows = self.database.fetch_rows
        sentence_rows = fetch_rows("SELECT text FROM sentences WHERE id >= ? ORDER BY id", len(previous.texts))
        new_texts = [text for (text,) in sentence_rows]
        answer_rows = fetch_rows(
            f"SELECT number, {ANSWER_COLUMNS} FROM answers WHERE number > ? ORDER BY number",
            previous.last_answer_number,
        )
        answers = dict(previous.answers)
        for number, *row in answer_rows:
            answers[number] = _decode_answer(row)
        for (number,) in fetch_rows("SELECT number FROM answers WHERE undone IS NOT NULL"):
            answers.pop(number, None)
        return replace(
            previous,
            revision=revision,
            texts=[*previous.texts, *new_texts] if new_texts else previous.texts,
            held_out=frozenset(index for (index,) in fetch_rows("SELECT id FROM sentences WHERE held_out")),
            labels=[name for (name,) in fetch_rows("SELECT name FROM labels ORDER BY rowid")],
            review_items=_decode_review_items(self.database.get_setting(REVIEW_ITEMS_SETTING) or "[]"),
            last_answer_number=answer_rows[-1][0] if answer_rows else previous.last_answer_number,
        ).with_answers(answers)

    def add_sentences(self, texts: Iterable[str]) -> list[int]:
        """Store the new ones among `texts`, and return the index of each text, new or not."""
        with self.database.write_transaction() as connection:
            index_by_text: dict[str, int] = dict(connection.execute("SELECT text, id FROM sentences"))
            character_count = sum(map(len, index_by_text))
            new_rows = []
            indices = []
            for text in texts:
                if text not in index_by_text:
                    validation.validate_sentence(text)
                    index_by_text[text] = len(index_by_text)
                    new_rows.append((text, index_by_text[text]))
                    character_count += len(text)
                    validation.validate_project_size(len(index_by_text), character_count)
                indices.append(index_by_text[text])
            connection.executemany("INSERT INTO sentences (text, id) VALUES (?, ?)", new_rows)
        return indices

    def set_held_out(self, sentence_indices: Iterable[int], is_held_out: bool) -> None:
        with self.database.write_transaction() as connection:
            connection.executemany(
                "UPDATE sentences SET held_out = ? WHERE id = ? AND held_out != ?",
                ((is_held_out, index, is_held_out) for index in sentence_indices),
            )

    def add_labels(self, labels: Iterable[str]) -> None:
        with self.database.write_transaction() as connection:
            for label in labels:
                validation.validate_entity_label(label)
                connection.execute("INSERT OR IGNORE INTO labels VALUES (?)", (label,))
            (label_count,) = connection.execute("SELECT count(*) FROM labels").fetchone()
            if label_count > validation.MAX_PROJECT_LABELS:
                raise KugiriError(
                    f"a project defines at most {validation.MAX_PROJECT_LABELS} labels, not {label_count}"
                )

    def set_review_items(self, items: Iterable[ReviewItem]) -> None:
        with self.database.write_transaction() as connection:
            row = REVIEW_ITEMS_SETTING, encode_json(list(items))
            connection.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", row)

    def fetch_text(self, sentence_index: Any) -> str:
        """Return a sentence from the database. Unlike a snapshot, it includes the open transaction's writes."""
        if type(sentence_index) is int and 0 <= sentence_index < validation.MAX_PROJECT_SENTENCES:
            rows = self.database.fetch_rows("SELECT text FROM sentences WHERE id = ?", sentence_index)
            if rows:
                return str(rows[0][0])
        raise KugiriError(f"the project has no sentence {sentence_index!r}")

    def add_answer(self, answer: Answer) -> bool:
        """Store `answer` and return True, or return False if its id exists already, which makes a retry idempotent."""
        validation.validate_answer_metadata(answer)
        spots = answer.question.spots if answer.question else ()
        sentence_indices = [mark.sentence for mark in answer.marks] + [spot.sentence for spot in spots]
        with self.database.write_transaction() as connection:
            texts = {index: self.fetch_text(index) for index in dict.fromkeys(sentence_indices)}
            marks = tuple(validation.validate_mark(mark, texts[mark.sentence]) for mark in answer.marks)
            for spot in spots:
                validation.validate_spot(spot, texts[spot.sentence])
            cursor = connection.execute(
                f"INSERT OR IGNORE INTO answers ({ANSWER_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                _encode_answer(answer._replace(marks=marks)),
            )
            return cursor.rowcount > 0

    def find_answer(self, answer_id: str) -> StoredAnswer | None:
        validation.validate_string("an answer's id", answer_id)
        rows = self.database.fetch_rows(f"SELECT {ANSWER_COLUMNS}, undone FROM answers WHERE id = ?", answer_id)
        if not rows:
            return None
        *row, undone_time = rows[0]
        return StoredAnswer(_decode_answer(row), is_undone=undone_time is not None)

    def undo_answer(self, answer_id: str) -> Answer:
        with self.database.write_transaction() as connection:
            stored = self.find_answer(answer_id)
            if stored is None:
                raise KugiriError(f"the project has no answer {answer_id!r}")
            connection.execute(
                "UPDATE answers SET undone = ? WHERE id = ? AND undone IS NULL", (get_timestamp(), answer_id)
            )
        return stored.answer
