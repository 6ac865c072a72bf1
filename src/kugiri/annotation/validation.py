"""The limits of a project, and the validation of everything that is written to it."""

import math
import re
from typing import Any

from kugiri.annotation.records import (
    COMPONENT_BY_MARK_COLUMN,
    OUTSIDE_LABEL,
    QUERY_COMPONENTS,
    SURROGATE_PATTERN,
    Answer,
    Mark,
    Spot,
)
from kugiri.errors import KugiriError
from kugiri.text.attributes import describe_component_choices

MAX_PROJECT_SENTENCES = 2_000_000
MAX_PROJECT_CHARACTERS = 60_000_000
# Together with a bundled model's labels, this many fit into the entity recognizer.
MAX_PROJECT_LABELS = 150
# Lengths are in characters.
MAX_SENTENCE_LENGTH = 5000
MAX_STRING_LENGTH = 200
MAX_LABEL_LENGTH = 40
LABEL_PATTERN = re.compile(rf"[^\s\x00-\x1f\x7f\ud800-\udfff]{{1,{MAX_LABEL_LENGTH}}}")
ANSWER_SOURCES = ("person", "imported", "simulated")


def validate_query_component(component: str) -> None:
    if component not in QUERY_COMPONENTS:
        choices = describe_component_choices(component, QUERY_COMPONENTS)
        raise KugiriError(f"there are no questions about the layer {component!r}; {choices}")


def validate_string(description: str, value: object) -> None:
    if not isinstance(value, str) or not 0 < len(value) <= MAX_STRING_LENGTH or SURROGATE_PATTERN.search(value):
        raise KugiriError(f"{description} must be a string of 1 to {MAX_STRING_LENGTH} characters, not {value!a:.50}")


def validate_entity_label(label: object) -> None:
    if not isinstance(label, str) or not LABEL_PATTERN.fullmatch(label) or label == OUTSIDE_LABEL:
        raise KugiriError(
            f"a label has 1 to {MAX_LABEL_LENGTH} characters and no white space, and is not O: {label!r:.50}"
        )


def validate_sentence(text: str) -> None:
    if len(text) > MAX_SENTENCE_LENGTH:
        raise KugiriError(f"the sentence that begins {text[:20]!r} has over {MAX_SENTENCE_LENGTH:,} characters")
    if SURROGATE_PATTERN.search(text):
        raise KugiriError(f"the sentence that begins {text[:20]!r} has a lone surrogate")


def validate_project_size(sentence_count: int, character_count: int) -> None:
    if sentence_count > MAX_PROJECT_SENTENCES or character_count > MAX_PROJECT_CHARACTERS:
        limit = f"{MAX_PROJECT_SENTENCES:,} sentences and {MAX_PROJECT_CHARACTERS:,} characters"
        raise KugiriError(f"a project holds at most {limit}; add a sample of the text")


def validate_answer_metadata(answer: Answer) -> None:
    """Validate the parts of `answer` that do not depend on the text of its sentences."""
    validate_string("an answer's id", answer.id)
    validate_string("an answer's time", answer.time)
    validate_string("an answer's author", answer.author)
    validate_query_component(answer.layer)
    if answer.source not in ANSWER_SOURCES:
        raise KugiriError(f"an answer's source is one of {', '.join(ANSWER_SOURCES)}, not {answer.source!r}")
    if not (isinstance(answer.seconds, int | float) and math.isfinite(answer.seconds) and answer.seconds >= 0):
        raise KugiriError(f"an answer's seconds must be finite and not negative, not {answer.seconds!r}")
    if not answer.marks and not answer.question:
        raise KugiriError("an answer needs marks, or a question to skip")
    if answer.question:
        validate_string("a question's key", answer.question.key)
        if not answer.question.spots:
            raise KugiriError(f"the question {answer.question.key!r} has no spots")


def validate_spot(spot: Spot, text: str) -> None:
    if not (_is_span(text, spot.start, spot.end) and 0 <= spot.first <= spot.last <= len(text)):
        raise KugiriError(f"the question's {spot} lies outside its sentence of {len(text)} characters")


def validate_mark(mark: Mark, text: str) -> Mark:
    """Return `mark` in its stored form, or raise `KugiriError` if it is invalid for the sentence `text`."""
    _, column, start, end, value = mark
    if not isinstance(column, str) or column not in COMPONENT_BY_MARK_COLUMN:
        raise KugiriError(f"a mark's column is one of {', '.join(COMPONENT_BY_MARK_COLUMN)}, not {column!r}")
    if column == "gaps":
        _validate_boundary_mark(mark, text)
        return mark
    # Only a span that is annotated as outside any entity may begin or end with white space.
    is_valid_span = _is_span if (column, value) == ("entity", OUTSIDE_LABEL) else _is_trimmed_span
    if not is_valid_span(text, start, end):
        raise KugiriError(
            f"start={start} and end={end} must be a non-empty span of the sentence's {len(text)} characters,"
            " with no white space at either end"
        )
    if column != "head":
        validate_string(f"the value of {column}", value)
        return mark
    if value is None:
        return mark
    if not (isinstance(value, list | tuple) and len(value) == 2 and _is_trimmed_span(text, *value)):
        raise KugiriError(
            f"a head is the start and the end of a word in the sentence, or null for the root, not {value!r:.50}"
        )
    if value[0] < end and start < value[1]:
        raise KugiriError(f"the word at {start} to {end} overlaps its head at {value[0]} to {value[1]}")
    return mark._replace(value=tuple(value))


def _validate_boundary_mark(mark: Mark, text: str) -> None:
    _, _, start, end, labels = mark
    if not (type(start) is int and type(end) is int and 0 <= start <= end <= len(text)):
        raise KugiriError(f"the gaps {start} to {end} lie outside a sentence of {len(text)} characters")
    label_count = end - start + 1
    if not isinstance(labels, str) or len(labels) != label_count or labels.strip("|-?"):
        raise KugiriError(f"the gaps {start} to {end} need {label_count} of the labels |, - and ?, not {labels!r:.50}")
    if (start == 0 and labels[0] == "-") or (end == len(text) and labels[-1] == "-"):
        raise KugiriError(f"the ends of a sentence cannot be joined, but the gaps {start} to {end} are {labels!r:.50}")


def _is_span(text: str, start: Any, end: Any) -> bool:
    return type(start) is int and type(end) is int and 0 <= start < end <= len(text)


def _is_trimmed_span(text: str, start: Any, end: Any) -> bool:
    return _is_span(text, start, end) and not (text[start].isspace() or text[end - 1].isspace())
