"""`Recipe`: a flow graph, and the information derived from it."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple, cast

from kugiri.recipes.document_structure import Step
from kugiri.recipes.graph import ACTION, ACTIONS, DURATION, FOOD, MODIFIER, QUANTITY, Edge, Node, sort_topologically
from kugiri.recipes.ingredients import Ingredient
from kugiri.recipes.quantities import amount_of
from kugiri.recipes.records import (
    AmountRecord,
    ArgumentRecord,
    EdgeRecord,
    IngredientRecord,
    NodeRecord,
    PredicateRecord,
    RecipeRecord,
    StepRecord,
)
from kugiri.text.doc import Doc
from kugiri.util.concurrency import cached_property

# The number of foods that an argument lists.
MAX_ARGUMENT_FOODS = 8
# A prohibition lasts to the end of its clause. In Japanese it follows its verb.
PROHIBITION = re.compile(
    r"(?i)(?:\b(?:not to|do not|don['’]t|never|without(?= \w+ing))\b|不要|不用|无需|無需|切勿"
    r"|(?<![分特区區个個类類])[别別](?!的))[^,.;:()，。；：！（）\n]*"
)
NEGATIVE_ENDING = re.compile(
    "(?:[あかがさざただなばまらわし]|させ|らせ|かせ)?(?:すぎ|過ぎ)?(?:ない|せず|ず(?![つら])|ません)"
)


class Argument(NamedTuple):
    """An argument of an action.

    Attributes:
        node: The id of its node.
        role: The label of its edge.
        marker: Its particle or preposition, if it has one.
        text: Its text and label, with those of its modifiers.
        unsaid: Whether it is implicit, that is, the result of another action.
        foods: The foods that have flowed into it.
    """

    node: int
    role: str
    marker: str | None
    text: str
    unsaid: bool
    foods: list[str]


class Predicate(NamedTuple):
    """An action with its arguments.

    Attributes:
        node: The id of the action's node.
        text: The whole structure, as in 煮立て/Ac(cook, を: 水/F 400cc/Q, で: 鍋/T).
        arguments: Its arguments, in text order.
    """

    node: int
    text: str
    arguments: list[Argument]


def serialize_amount(text: str | None, is_duration: bool = False) -> AmountRecord | None:
    amount = amount_of(text, is_duration) if text else None
    return cast(AmountRecord, amount._asdict()) if amount else None


def serialize_ingredient(ingredient: Ingredient, node_id: int | None) -> IngredientRecord:
    fields = ingredient._asdict() | {"quantity": serialize_amount(ingredient.amount), "node": node_id}
    return cast(IngredientRecord, fields)


def serialize_predicate(predicate: Predicate) -> PredicateRecord:
    arguments = [cast(ArgumentRecord, argument._asdict()) for argument in predicate.arguments]
    return {"node": predicate.node, "text": predicate.text, "arguments": arguments}


def get_set_bits(bits: int) -> list[int]:
    return [index for index in range(bits.bit_length()) if bits >> index & 1]


@dataclass(frozen=True)
class Recipe:
    """A parsed recipe with its flow graph. All offsets refer to `text`.

    Attributes:
        text: The recipe. JSON-LD input is converted to Markdown.
        language: The language of the model.
        title: The title, if there is one.
        steps: The steps, in order.
        ingredients: The entries of the ingredient list.
        listed: The node id of each of `ingredients`, or None if no step uses it.
        nodes: The entities, in text order.
        edges: The edges. Every node has a path to `root`.
        root: The id of the final action, whose result is the dish.
        markers: The particle or preposition of each node in the steps, by id.
        doc: The analysis of the steps.
    """

    text: str
    language: str | None
    title: str | None
    steps: list[Step]
    ingredients: list[Ingredient]
    listed: list[int | None]
    nodes: list[Node]
    edges: list[Edge]
    root: int
    markers: dict[int, str]
    doc: Doc = field(compare=False, repr=False)

    @cached_property
    def negated(self) -> set[int]:
        """The ids of the nodes within a prohibition, such as "do not boil"."""
        prohibited = {offset for match in PROHIBITION.finditer(self.doc.text) for offset in range(*match.span())}
        return {
            node.id
            for node in self.nodes
            if node.start in prohibited or (node.label in ACTIONS and NEGATIVE_ENDING.match(self.text, node.end))
        }

    def format_node_name(self, node: Node) -> str:
        """Return the name of a node in a diagram.

        Args:
            node: One of `nodes`.

        Returns:
            Its text, with a Japanese verb in dictionary form, and prefixed with ✕ if it is negated.
        """
        is_japanese_action = self.language == "ja" and node.label in ACTIONS
        name = self._get_dictionary_form(node) if is_japanese_action else node.text
        return f"✕ {name}" if node.id in self.negated else name

    def _get_dictionary_form(self, node: Node) -> str:
        tokens = list(self.doc.get_span(node.start, node.end))
        verb = tokens[-1] if tokens else None
        if not verb or not verb.lemma or (verb.pos not in ("VERB", "AUX") and verb.end <= node.end):
            return node.text
        if verb.lemma == "為る":
            return self.text[node.start : verb.start] + "する"
        # Only the lemma's ending is used, since its stem may be spelled differently, as 剥く is for むく.
        ending = verb.lemma[-1]
        return node.text.removesuffix(ending) + ending if "ぁ" <= ending <= "ん" else node.text

    @property
    def unused(self) -> list[str]:
        """The names of the ingredients that no step uses."""
        return [
            ingredient.name
            for ingredient, node_id in zip(self.ingredients, self.listed, strict=True)
            if node_id is None
        ]

    @cached_property
    def incoming_edges(self) -> dict[int, list[Edge]]:
        """The edges that enter each node, by node id."""
        edges: dict[int, list[Edge]] = {node.id: [] for node in self.nodes}
        for edge in sorted(self.edges):
            edges[edge.target].append(edge)
        return edges

    @cached_property
    def topological_order(self) -> list[int]:
        """The node ids, each after all that lead to it."""
        return sort_topologically(len(self.nodes), self.edges)

    @cached_property
    def predicates(self) -> list[Predicate]:
        """Each action with its arguments."""
        foods = self._propagate_foods()
        predicates = []
        for node in self.nodes:
            if node.label not in ACTIONS:
                continue
            edges = [edge for edge in self.incoming_edges[node.id] if not edge.label.endswith("-eq")]
            arguments = [self._create_argument(edge, foods[edge.source]) for edge in edges]
            parts = ["cook" if node.label == ACTION else "food"]
            for argument in arguments:
                text = f"<{argument.text}>" if argument.unsaid else argument.text
                parts.append(f"{argument.marker or argument.role}: {text}")
            predicates.append(Predicate(node.id, f"{node.text}/{node.label}({', '.join(parts)})", arguments))
        return predicates

    def _propagate_foods(self) -> dict[int, list[str]]:
        """Return the foods in each node: its own name if it names a food, and otherwise those of its sources."""
        foods: dict[int, list[str]] = {}
        for node_id in self.topological_order:
            node = self.nodes[node_id]
            # A reference such as ① or A is not a name.
            if node.label == FOOD and node.text[0].isalpha() and not node.text.isupper():
                foods[node_id] = [node.text]
            else:
                inherited = (food for edge in self.incoming_edges[node_id] for food in foods[edge.source])
                foods[node_id] = list(dict.fromkeys(inherited))[:MAX_ARGUMENT_FOODS]
        return foods

    def _create_argument(self, edge: Edge, foods: list[str]) -> Argument:
        node = self.nodes[edge.source]
        if node.label == ACTION:
            return Argument(node.id, edge.label, None, f"{node.text}/{node.label}", True, foods)
        modifiers = [self.nodes[source] for source, _, label in self.incoming_edges[node.id] if label == MODIFIER]
        text = " ".join(f"{part.text}/{part.label}" for part in sorted([node, *modifiers]))
        return Argument(node.id, edge.label, self.markers.get(node.id) or None, text, False, foods)

    @cached_property
    def parallel(self) -> list[list[list[int]]]:
        """For each node where branches without a common action merge: those branches, as lists of action ids."""
        upstream_actions: dict[int, int] = {}  # As bit sets.
        merges = []
        for node_id in self.topological_order:
            inputs = [upstream_actions[edge.source] for edge in self.incoming_edges[node_id]]
            branches = []
            all_actions = 0
            for actions in sorted(inputs, key=int.bit_count, reverse=True):
                if actions and not actions & all_actions:
                    branches.append(actions)
                all_actions |= actions
            if self.nodes[node_id].label == ACTION:
                all_actions |= 1 << node_id
            upstream_actions[node_id] = all_actions
            if len(branches) > 1:
                merges.append(sorted(map(get_set_bits, branches)))
        return sorted(merges, key=lambda merge: max(map(max, merge)))

    def as_dict(self) -> RecipeRecord:
        """Return the JSON object that `kugiri recipe` writes."""
        return {
            "title": self.title,
            "language": self.language,
            "text": self.text,
            "steps": [StepRecord(number=step.number, start=step.start, end=step.end) for step in self.steps],
            "ingredients": list(map(serialize_ingredient, self.ingredients, self.listed)),
            "nodes": [self._serialize_node(node) for node in self.nodes],
            "edges": [EdgeRecord(source=edge.source, target=edge.target, label=edge.label) for edge in self.edges],
            "root": self.root,
            "predicates": list(map(serialize_predicate, self.predicates)),
            "parallel": self.parallel,
            "unused": self.unused,
        }

    def _serialize_node(self, node: Node) -> NodeRecord:
        record = cast(NodeRecord, node._asdict())
        if node.id in self.negated:
            record["negated"] = True
        if node.label in (DURATION, QUANTITY):
            record["quantity"] = serialize_amount(node.text, node.label == DURATION)
        return record
