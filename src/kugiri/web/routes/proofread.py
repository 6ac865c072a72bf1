"""The route that proofreads a document."""

from fastapi import APIRouter, Response

from kugiri.proofread.checker import Checker
from kugiri.web.model_registry import ModelRegistry
from kugiri.web.responses import ProofreadResponse, make_json_response
from kugiri.web.schemas import ProofreadRequest


def create_router(checkers: ModelRegistry[Checker]) -> APIRouter:
    router = APIRouter()

    @router.post("/proofread", name="proofread")
    def proofread_document(request: ProofreadRequest) -> Response:
        """Get each sentence's level, highlights and findings, as in `kugiri proofread check --format jsonl`."""
        checker = checkers.get_model(request.model)
        review = checker(request.text, markdown=request.markdown)
        sentences = [review.serialize_sentence(sentence) for sentence in review.sentences]
        return make_json_response(
            ProofreadResponse(language=review.language, strength=review.strength, sentences=sentences)
        )

    return router
