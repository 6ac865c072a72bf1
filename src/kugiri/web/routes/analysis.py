"""The routes that segment and analyze text."""

import json

from fastapi import APIRouter, Response

from kugiri.analyzer import Analyzer
from kugiri.formats import jsonl
from kugiri.web.model_registry import ModelRegistry
from kugiri.web.responses import make_json_response
from kugiri.web.schemas import AnalyzeRequest, CutRequest


def segment_to_json(analyzer: Analyzer, texts: list[str]) -> str:
    """Return the JSON of `analyzer.cut_many(texts)`, without creating a Python string for each word.

    No word contains a line break, so CR separates words and LF separates texts. Both become JSON syntax at the end.
    """
    if not texts:
        return "[]"
    input_lines = "".join([text.replace("\n", "\r") + "\n" for text in texts])
    segmenter = analyzer.get_segmenter_component().segmenter
    output_lines = segmenter.cut_lines(input_lines, b"\r").decode("utf-8", "surrogatepass")
    # A literal backslash is written as \u005c, so that it cannot form \r or \n with the next letter.
    json_string = json.dumps(output_lines[:-1], ensure_ascii=False).replace("\\\\", "\\u005c")
    json_lists = json_string.replace("\\r", '","').replace("\\n", '"],["')
    return f"[[{json_lists}]]".replace('[""]', "[]")


def create_router(analyzers: ModelRegistry[Analyzer]) -> APIRouter:
    router = APIRouter()

    @router.post("/cut", name="cut")
    def segment_texts(request: CutRequest) -> Response:
        """Segment each text into words."""
        words_json = segment_to_json(analyzers.get_model(request.model), request.texts)
        return make_json_response(f'{{"words":{words_json}}}')

    @router.post("/analyze", name="analyze")
    def analyze_text(request: AnalyzeRequest) -> Response:
        """Analyze a text with every component. The response is a record of `kugiri analyze --format jsonl`."""
        analyzer = analyzers.get_model(request.model)
        return make_json_response(jsonl.format_doc(analyzer(request.text))[0])

    return router
