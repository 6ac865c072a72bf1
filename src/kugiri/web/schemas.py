"""The request bodies of the HTTP API, and their limits. docs/reference/http-api.md describes them."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictInt

from kugiri.annotation.records import Mark, Question, Spot
from kugiri.recipes.graph import MAX_NODES

MAX_ANALYZE_CHARACTERS = 50_000
MAX_PROOFREAD_CHARACTERS = 500_000
MAX_MARKS_PER_ANSWER = 20_000
MAX_SPOTS_PER_QUESTION = 20

# The published name of a class in /api/openapi.json, where it differs. Generated clients depend on these names.
OPENAPI_SCHEMA_NAMES = {
    "CutRequest": "Cutting",
    "AnalyzeRequest": "Analysis",
    "ProofreadRequest": "Draft",
    "RecipeRequest": "Cooking",
    "AnswerRequest": "AnswerData",
    "UndoRequest": "Undoing",
    "HoldOutRequest": "HoldingOut",
    "AddLabelRequest": "Label",
    "AddTextRequest": "Text",
}

QueryComponent = Literal["words", "tags", "entities", "trees"]


class StrictModel(BaseModel):
    """Rejects unknown keys."""

    model_config = ConfigDict(extra="forbid")


class CutRequest(StrictModel):
    texts: list[str]
    model: str | None = Field(None, description="One of models in /api/about; by default the first.")


class AnalyzeRequest(StrictModel):
    text: Annotated[str, Field(max_length=MAX_ANALYZE_CHARACTERS)]
    model: str | None = Field(None, description="One of models in /api/about; by default the first.")


class ProofreadRequest(StrictModel):
    text: Annotated[str, Field(max_length=MAX_PROOFREAD_CHARACTERS)]
    model: str | None = Field(None, description="One of proofreading_models in /api/about; by default the first.")
    markdown: bool = True


class EdgeData(StrictModel):
    source: StrictInt
    target: StrictInt
    label: Annotated[str, Field(pattern=r"^\S{1,40}$")]


class RecipeRequest(StrictModel):
    text: str
    model: str | None = Field(None, description="One of recipe_models in /api/about; by default the first.")
    edges: list[EdgeData] = Field(
        [], max_length=MAX_NODES, description="Corrected edges, which the graph must contain."
    )


class MarkData(StrictModel):
    sentence: StrictInt
    column: str
    start: StrictInt
    end: StrictInt
    value: str | tuple[StrictInt, StrictInt] | None

    def to_mark(self) -> Mark:
        return Mark(self.sentence, self.column, self.start, self.end, self.value)


class SpotData(StrictModel):
    sentence: StrictInt
    start: StrictInt
    end: StrictInt
    first: StrictInt
    last: StrictInt

    def to_spot(self) -> Spot:
        return Spot(self.sentence, self.start, self.end, self.first, self.last)


class QuestionData(BaseModel):
    """A question as the server returned it. Its other keys are ignored."""

    layer: QueryComponent
    key: str
    spots: Annotated[list[SpotData], Field(max_length=MAX_SPOTS_PER_QUESTION)]

    def to_question(self) -> Question:
        return Question(self.layer, self.key, tuple(spot.to_spot() for spot in self.spots))


class AnswerRequest(StrictModel):
    marks: list[MarkData] = Field([], max_length=MAX_MARKS_PER_ANSWER, description="An empty list skips the question.")
    question: QuestionData | None = None
    id: str | None = Field(None, description="An idempotency key: a repeated request with this id is stored once.")
    author: str | None = None
    seconds: float = 0


class UndoRequest(StrictModel):
    id: str


class HoldOutRequest(StrictModel):
    held_out: bool


class AddLabelRequest(StrictModel):
    name: str


class AddTextRequest(StrictModel):
    text: str
