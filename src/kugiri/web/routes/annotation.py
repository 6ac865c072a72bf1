"""The routes of an annotation project."""

from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from kugiri.annotation.project import Project
from kugiri.formats.registry import FORMATS
from kugiri.web import responses, schemas, serializers
from kugiri.web.responses import make_download_response, make_json_response
from kugiri.web.training_worker import TrainingWorker

SEARCH_PAGE_SIZE = 20

ClientId = Annotated[
    str, Query(alias="holder", max_length=100, description="A client id. Concurrent clients get different questions.")
]
SearchString = Annotated[str, Query(alias="q", max_length=200, description="Only sentences that contain this string.")]
ChangedRevision = Annotated[
    int | None, Query(alias="changed", description="Only sentences that the update of this revision changed.")
]
SkipCount = Annotated[int, Query(alias="skip", ge=0, le=100_000)]
ExportFormat = Annotated[Literal["jsonl", "kytea-partial", "conllu"], Query(alias="format")]


def _find_changed_sentences(project: Project, revision: int, substring: str) -> list[int]:
    indices: set[int] = set()
    for diff in project.updater.recent_diffs:
        if diff.revision == revision:
            indices.update(diff.changed_indices)
    texts = project.sentences
    return [index for index in sorted(indices) if substring in texts[index]]


def create_router(project: Project, worker: TrainingWorker, default_author: str | None) -> APIRouter:
    router = APIRouter(prefix="/project")

    def finish_write() -> int:
        """Notify the training worker, and return the new revision."""
        worker.notify()
        return project.repository.get_snapshot().revision

    @router.get("", name="state")
    def get_state() -> Response:
        """Get the counts, labels, recent answers and updates. The model is current if `learned` equals `revision`."""
        return make_json_response(serializers.serialize_project(project, worker.error_message))

    @router.get("/question", name="question")
    def get_question(layer: schemas.QueryComponent = "words", client_id: ClientId = "") -> Response:
        """Get the best unanswered question, or null."""
        worker.set_active_component(layer)
        question = serializers.serialize_question(project, project.question(layer, holder=client_id))
        return make_json_response(responses.QuestionResponse(question=question))

    @router.post("/answers", name="answer")
    def add_answer(request: schemas.AnswerRequest) -> Response:
        """Store an answer. It is on the disk before the response is sent."""
        answer_id = project.answer(
            [mark.to_mark() for mark in request.marks],
            request.question.to_question() if request.question else None,
            author=request.author or default_author,
            seconds=request.seconds,
            id=request.id,
        )
        return make_json_response(responses.AnswerResponse(id=answer_id, revision=finish_write()))

    @router.post("/undo", name="undo")
    def undo_answer(request: schemas.UndoRequest) -> Response:
        """Undo an answer, and get its question and the first sentence that it annotated."""
        answer = project.repository.undo_answer(request.id)
        body = responses.UndoResponse(
            question=serializers.serialize_question(project, answer.question),
            layer=answer.layer,
            sentence=answer.marks[0].sentence if answer.marks else None,
            revision=finish_write(),
        )
        return make_json_response(body)

    @router.get("/sentences", name="sentences")
    def search_sentences(
        substring: SearchString = "", changed_revision: ChangedRevision = None, skip_count: SkipCount = 0
    ) -> Response:
        """Get up to 20 segmented sentences, and whether there are more."""
        if changed_revision is None:
            matches = project.search(substring)
        else:
            matches = _find_changed_sentences(project, changed_revision, substring)
        indices = list(islice(matches, skip_count, skip_count + SEARCH_PAGE_SIZE + 1))
        snippets = [serializers.serialize_snippet(project, index) for index in indices[:SEARCH_PAGE_SIZE]]
        return make_json_response(responses.SearchResponse(sentences=snippets, more=len(indices) > SEARCH_PAGE_SIZE))

    @router.get("/sentences/{number}", name="sentence")
    def get_sentence(number: int) -> Response:
        """Get a sentence with its annotations, and predictions for everything else."""
        return make_json_response(serializers.serialize_sentence(project, number))

    @router.post("/sentences/{number}", name="hold_out")
    def set_held_out(number: int, request: schemas.HoldOutRequest) -> Response:
        """Reserve a sentence for evaluation, or return it to the training data."""
        project.hold_out(number, request.held_out)
        return make_json_response(responses.WriteResponse(revision=finish_write()))

    @router.post("/text", name="add_text")
    def add_text(request: schemas.AddTextRequest) -> Response:
        """Add raw text."""
        added_count = project.add_text(request.text.splitlines())
        return make_json_response(responses.AddTextResponse(added=added_count, revision=finish_write()))

    @router.post("/labels", name="add_label")
    def add_label(request: schemas.AddLabelRequest) -> Response:
        """Define an entity label."""
        project.add_label(request.name)
        return make_json_response(responses.AddLabelResponse(labels=project.labels, revision=finish_write()))

    @router.get("/progress", name="progress")
    def get_progress(layer: schemas.QueryComponent = "words") -> Response:
        """Get the learning curve of a component. This may take several seconds."""
        return make_json_response(serializers.serialize_progress(project.progress(layer)))

    @router.get("/export", name="export")
    def export_corpus(format_name: ExportFormat = "jsonl", held_out: bool = False) -> Response:
        """Download the annotated sentences as a corpus."""
        format_lines = FORMATS[format_name].write
        assert format_lines is not None
        lines = format_lines(project.export_docs(format_name, held_out=held_out))
        return make_download_response("".join(f"{line}\n" for line in lines).encode())

    @router.get("/model", name="model")
    def download_model() -> Response:
        """Download the model that is fine-tuned on all answers."""
        return make_download_response(project.build_model().file.data)

    return router
