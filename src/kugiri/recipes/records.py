"""The JSON object of a recipe. Each record has the fields of the named tuple of the same name."""

from typing import NotRequired, TypedDict


class AmountRecord(TypedDict):
    value: float
    maximum: float | None
    unit: str | None
    seconds: float | None


class StepRecord(TypedDict):
    number: int
    start: int
    end: int


class IngredientRecord(TypedDict):
    name: str
    start: int
    end: int
    amount: str | None
    group: str | None
    quantity: AmountRecord | None
    node: int | None


class NodeRecord(TypedDict):
    id: int
    text: str
    label: str
    start: int
    end: int
    negated: NotRequired[bool]
    quantity: NotRequired[AmountRecord | None]


class EdgeRecord(TypedDict):
    source: int
    target: int
    label: str


class ArgumentRecord(TypedDict):
    node: int
    role: str
    marker: str | None
    text: str
    unsaid: bool
    foods: list[str]


class PredicateRecord(TypedDict):
    node: int
    text: str
    arguments: list[ArgumentRecord]


class RecipeRecord(TypedDict):
    title: str | None
    language: str | None
    text: str
    steps: list[StepRecord]
    ingredients: list[IngredientRecord]
    nodes: list[NodeRecord]
    edges: list[EdgeRecord]
    root: int
    predicates: list[PredicateRecord]
    parallel: list[list[list[int]]]
    unused: list[str]
