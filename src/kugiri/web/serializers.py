"""Conversion of a project's state to the records of `web.responses`."""

from collections import Counter

import numpy as np

from kugiri.annotation.active_learning.query_queue import get_pending_review_queries
from kugiri.annotation.active_learning.token_queries import get_tag_column
from kugiri.annotation.learning_curve import Progress
from kugiri.annotation.prediction_diff import PredictionDiff, SpanChange
from kugiri.annotation.project import Project
from kugiri.annotation.records import QUERY_COMPONENTS, Answer, Mark, Question, Spot, format_boundary_labels
from kugiri.annotation.snapshot import ProjectSnapshot
from kugiri.text.doc import Doc
from kugiri.web import responses

MAX_RECENT_ANSWERS = 30


def _serialize_tokens(doc: Doc, tag_column: str) -> list[responses.TokenRecord]:
    column_by_key = {"tag": tag_column, "head": "head", "dep": "dep", "entity": "entity"}
    missing_values = [None] * len(doc)
    values = {key: doc.column(column) or missing_values for key, column in column_by_key.items()}
    annotations = {key: doc.annotations.get(column) or missing_values for key, column in column_by_key.items()}
    return [
        {
            "start": start,
            "end": end,
            "marked": [key for key in column_by_key if annotations[key][index] is not None],
            "tag": values["tag"][index],
            "head": values["head"][index],
            "dep": values["dep"][index],
            "entity": values["entity"][index],
        }
        for index, (start, end) in enumerate(doc.offsets)
    ]


def _find_editable_offsets(project: Project, text: str) -> list[int]:
    """Return the inner grapheme boundaries of `text` that do not follow white space."""
    start_bytes = project.base_model.segmenter_model.alphabet.encode_to_arrays(text)[1]
    grapheme_starts = np.frombuffer(start_bytes, np.intp).tolist()
    return [offset for offset in grapheme_starts[1:] if not text[offset - 1].isspace()]


def serialize_sentence(project: Project, sentence_index: int) -> responses.AnalyzedSentenceRecord:
    snapshot = project.repository.get_snapshot()
    doc = project.analysis(sentence_index)
    return {
        "id": sentence_index,
        "text": doc.text,
        "held_out": sentence_index in snapshot.held_out,
        "gaps": format_boundary_labels(doc.gaps),
        "marked": format_boundary_labels(snapshot.get_annotation(sentence_index).boundary_labels),
        "open": _find_editable_offsets(project, doc.text),
        "tokens": _serialize_tokens(doc, get_tag_column(project.base_model)),
        "entities": [{"start": entity.start, "end": entity.end, "label": entity.label} for entity in doc.entities],
    }


def serialize_snippet(project: Project, sentence_index: int) -> responses.SnippetRecord:
    """Return a sentence with only its segmentation, for a list of search results."""
    snapshot = project.repository.get_snapshot()
    doc = snapshot.get_annotation(sentence_index).segment(project.updater.snapshot.analyzer.get_pipeline())
    return {
        "id": sentence_index,
        "text": doc.text,
        "gaps": format_boundary_labels(doc.gaps),
        "held_out": sentence_index in snapshot.held_out,
    }


def _serialize_spot(spot: Spot) -> responses.SpotRecord:
    return {"sentence": spot.sentence, "start": spot.start, "end": spot.end, "first": spot.first, "last": spot.last}


def _serialize_mark(mark: Mark) -> responses.MarkRecord:
    return {"sentence": mark.sentence, "column": mark.column, "start": mark.start, "end": mark.end, "value": mark.value}


def _serialize_suggestion(snapshot: ProjectSnapshot, question: Question) -> dict[str, object] | None:
    item = snapshot.review_items.get((question.layer, question.key))
    if item is None:
        return None
    return {
        **item.details,
        "marks": [_serialize_mark(mark) for mark in item.suggested_marks],
        "left": len(get_pending_review_queries(question.layer, snapshot)),
    }


def serialize_question(project: Project, question: Question | None) -> responses.QuestionRecord | None:
    if question is None:
        return None
    snapshot = project.repository.get_snapshot()
    first_spot = question.spots[0]
    text = snapshot.get_text(first_spot.sentence)[first_spot.start : first_spot.end]
    return {
        "layer": question.layer,
        "key": question.key,
        "spots": [_serialize_spot(spot) for spot in question.spots],
        "suggestion": _serialize_suggestion(snapshot, question),
        "text": text,
        "count": project.updater.get_pool(snapshot).text.count(text),
        "sentences": [serialize_sentence(project, spot.sentence) for spot in question.spots],
    }


def _summarize_answer(answer: Answer) -> responses.AnswerSummaryRecord:
    return {
        "id": answer.id,
        "time": answer.time,
        "author": answer.author,
        "source": answer.source,
        "seconds": answer.seconds,
        "layer": answer.layer,
        "key": answer.question.key if answer.question else None,
        "marks": len(answer.marks),
    }


def _serialize_change(snapshot: ProjectSnapshot, change: SpanChange) -> responses.ChangeRecord:
    return {
        "sentence": change.sentence_index,
        "start": change.start,
        "end": change.end,
        "before": change.before,
        "after": change.after,
        "text": snapshot.texts[change.sentence_index],
    }


def _serialize_diff(snapshot: ProjectSnapshot, diff: PredictionDiff) -> responses.DiffRecord:
    return {
        "revision": diff.revision,
        "layer": diff.component,
        "changed": len(diff.changed_indices),
        "checked": diff.compared_count,
        "examples": [_serialize_change(snapshot, change) for change in diff.examples],
    }


def serialize_project(project: Project, training_error: str | None) -> responses.ProjectResponse:
    # Another thread may be retraining. This order of reads keeps diff revisions <= `learned` <= `revision`.
    diffs = project.updater.recent_diffs
    trained_revision = project.updater.snapshot.revision
    snapshot = project.repository.get_snapshot()
    answers = [answer for answer in snapshot.answers.values() if answer.source != "imported"]
    answer_counts = Counter(answer.layer for answer in answers if answer.marks)
    return {
        "name": project.name,
        "language": project.base_model.language,
        "sentences": len(snapshot.texts),
        "held_out": len(snapshot.held_out),
        "revision": snapshot.revision,
        "learned": trained_revision,
        "answers": {component: answer_counts[component] for component in QUERY_COMPONENTS},
        "minutes": sum(answer.seconds for answer in answers) / 60,
        "labels": project.labels,
        "tags": project.tags,
        "tag_column": get_tag_column(project.base_model),
        "recent": [_summarize_answer(answer) for answer in reversed(answers[-MAX_RECENT_ANSWERS:])],
        "updates": [_serialize_diff(snapshot, diff) for diff in reversed(diffs)],
        "error": training_error,
    }


def serialize_progress(progress: Progress) -> responses.ProgressResponse:
    return {
        "layer": progress.layer,
        "answers": progress.answers,
        "minutes": progress.minutes,
        "tested_on": progress.tested_on,
        "tested": progress.tested,
        "points": [
            {"answers": point.answers, "minutes": point.minutes, "accuracy": point.accuracy}
            for point in progress.points
        ],
        "gain": progress.gain,
        "gain_from": progress.gain_from,
    }
