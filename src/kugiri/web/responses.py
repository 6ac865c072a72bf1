"""The response bodies of the HTTP API. docs/reference/http-api.md describes their keys."""

import json
from collections.abc import Mapping, Sequence
from typing import TypedDict

from fastapi import Response

from kugiri.proofread.results import SentenceRecord


class ErrorResponse(TypedDict):
    error: str


class AboutResponse(TypedDict):
    version: str
    models: list[str]
    recipe_models: list[str]
    proofreading_models: list[str]
    project: str | None
    author: str | None


class ProofreadResponse(TypedDict):
    language: str
    strength: Mapping[str, float] | None
    sentences: list[SentenceRecord]


class RecipeResponse(TypedDict):
    recipe: Mapping[str, object]
    svg: str
    lines: Sequence[str]
    labels: Sequence[str]


class TokenRecord(TypedDict):
    start: int
    end: int
    marked: list[str]  # the keys whose values are annotated, and not predicted
    tag: str | None
    head: int | None
    dep: str | None
    entity: str | None


class EntityRecord(TypedDict):
    start: int
    end: int
    label: str | None


class SnippetRecord(TypedDict):
    id: int
    text: str
    gaps: str  # a boundary label for each offset
    held_out: bool


class AnalyzedSentenceRecord(SnippetRecord):
    marked: str  # as `gaps`, with only the annotated labels
    open: list[int]  # the offsets whose labels can be edited
    tokens: list[TokenRecord]
    entities: list[EntityRecord]


class SearchResponse(TypedDict):
    sentences: list[SnippetRecord]
    more: bool


class SpotRecord(TypedDict):
    sentence: int
    start: int
    end: int
    first: int
    last: int


class MarkRecord(TypedDict):
    sentence: int
    column: str
    start: int
    end: int
    value: str | tuple[int, int] | None


class QuestionRecord(TypedDict):
    layer: str
    key: str
    spots: list[SpotRecord]
    suggestion: Mapping[str, object] | None  # a review item's details, its `marks`, and the number of items `left`
    text: str
    count: int
    sentences: list[AnalyzedSentenceRecord]


class QuestionResponse(TypedDict):
    question: QuestionRecord | None


class AnswerSummaryRecord(TypedDict):
    id: str
    time: str
    author: str
    source: str
    seconds: float
    layer: str
    key: str | None
    marks: int


class ChangeRecord(TypedDict):
    sentence: int
    start: int
    end: int
    before: Sequence[str]
    after: Sequence[str]
    text: str


class DiffRecord(TypedDict):
    revision: int
    layer: str
    changed: int
    checked: int
    examples: list[ChangeRecord]


class ProjectResponse(TypedDict):
    name: str
    language: str | None
    sentences: int
    held_out: int
    revision: int
    learned: int  # the revision that the model was trained on
    answers: dict[str, int]
    minutes: float
    labels: list[str]
    tags: list[str]
    tag_column: str
    recent: list[AnswerSummaryRecord]
    updates: list[DiffRecord]
    error: str | None


class CurvePointRecord(TypedDict):
    answers: int
    minutes: float
    accuracy: float


class ProgressResponse(TypedDict):
    layer: str
    answers: int
    minutes: float
    tested_on: str | None
    tested: int
    points: list[CurvePointRecord]
    gain: float
    gain_from: str


class WriteResponse(TypedDict):
    revision: int


class AnswerResponse(WriteResponse):
    id: str


class UndoResponse(WriteResponse):
    question: QuestionRecord | None
    layer: str
    sentence: int | None


class AddTextResponse(WriteResponse):
    added: int


class AddLabelResponse(WriteResponse):
    labels: list[str]


def make_json_response(body: Mapping[str, object] | str, status_code: int = 200) -> Response:
    """Return a record or JSON text as a response, bypassing FastAPI's encoder, which is slower than the analysis."""
    text = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False, separators=(",", ":"))
    # A lone surrogate becomes its JSON escape sequence.
    return Response(text.encode("utf-8", "backslashreplace"), status_code, media_type="application/json")


def make_download_response(data: bytes | memoryview) -> Response:
    return Response(data, media_type="application/octet-stream", headers={"content-disposition": "attachment"})
