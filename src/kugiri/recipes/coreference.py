"""Rules that find foods the recognizer misses, and that resolve references to earlier steps."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence

from kugiri.recipes.document_structure import DocumentStructure, Step, parse_step_reference
from kugiri.recipes.graph import ACTION, FOOD, QUANTITY, SAME_FOOD, Edge, Node
from kugiri.recipes.ingredients import Ingredient
from kugiri.text.constants import JOINED
from kugiri.text.doc import Doc
from kugiri.text.normalization import ASCII_LOWERCASE_TABLE

BACK_REFERENCE = re.compile(
    r"(?i)[①-⑳❶-❿⑴-⒇]|[(（【]\d{1,2}[)）】]|(?:\bstep |步[骤驟] ?|手順|工程)(?:\d{1,2}"
    r"|[一二三四五六七八九十])|第 ?(?:\d{1,2}|[一二三四五六七八九十]) ?步"
    r"|(?:^|(?<=[\s、。にとをてら]))\d{1,2}(?=[のをにと](?!\d))"
)
METRIC_QUANTITY = re.compile(r"(?i)\d ?(?:cc|m?l|k?g)")
COMMON_NOUN_TAG = "名詞-普通名詞-一般"


def add_foods(nodes: list[Node], text: str, spans: Sequence[tuple[int, int]]) -> list[Node]:
    """Return `nodes` with a food at each of the disjoint `spans`, replacing the nodes that overlap one."""
    covered = {offset for span in spans for offset in range(*span)}
    kept = [node for node in nodes if covered.isdisjoint(range(node.start, node.end))]
    return [*kept, *(Node(0, text[start:end], FOOD, start, end) for start, end in spans)]


def find_measured_nouns(nodes: Sequence[Node], doc: Doc) -> Iterator[tuple[int, int]]:
    """Yield the span of each Japanese common noun that directly precedes a volume or a weight, as in 水400cc."""
    for node in nodes:
        if (
            node.label == QUANTITY
            and node.start
            and METRIC_QUANTITY.search(node.text)
            and doc.text[node.start - 1] > "ん"
        ):
            for token in doc.get_span(node.start - 1, node.start):
                if token.tag == COMMON_NOUN_TAG:
                    yield token.start, token.end


def find_ingredient_names(ingredients: Sequence[Ingredient], doc: Doc) -> Iterator[tuple[int, int]]:
    """Yield the span of each occurrence of an ingredient's name that begins and ends at word boundaries."""
    text = doc.text.translate(ASCII_LOWERCASE_TABLE)
    for name in dict.fromkeys(ingredient.name.translate(ASCII_LOWERCASE_TABLE) for ingredient in ingredients):
        end = 0
        while (start := text.find(name, end)) >= 0:
            end = start + len(name)
            if JOINED not in (doc.gaps[start], doc.gaps[end]):
                yield start, end


def find_step_references(text: str, steps: Sequence[Step]) -> list[tuple[int, int]]:
    """Return the span of each reference in `text` to an earlier one of `steps`."""
    step_starts = [step.start for step in steps]
    first_indices: dict[int | None, int] = {}
    for index, step in enumerate(steps):
        first_indices.setdefault(step.number, index)
    spans = []
    for match in BACK_REFERENCE.finditer(text):
        number = parse_step_reference(match[0])
        current_index = bisect_right(step_starts, match.start()) - 1
        if number and first_indices.get(number, len(steps)) < current_index:
            spans.append(match.span())
    return spans


def add_rule_based_foods(nodes: list[Node], doc: Doc, structure: DocumentStructure) -> list[Node]:
    """Return `nodes`, renumbered, with the foods that rules find.

    References to steps and to ingredient groups replace overlapping nodes. Measured nouns and ingredient names are
    added only where there is no node.
    """
    text = doc.text
    nodes = add_foods(nodes, text, find_step_references(text, structure.steps))
    for group in dict.fromkeys(ingredient.group for ingredient in structure.ingredients if ingredient.group):
        full_width = chr(ord(group) + 0xFEE0) if group.isascii() else ""
        matches = re.finditer(rf"(?<![A-Za-z])[{group}{full_width}](?![A-Za-z]| [a-z])", text)
        nodes = add_foods(nodes, text, [match.span() for match in matches])
    covered = {offset for node in nodes for offset in range(node.start, node.end)}
    for start, end in [*find_measured_nouns(nodes, doc), *find_ingredient_names(structure.ingredients, doc)]:
        if covered.isdisjoint(range(start, end)):
            nodes.append(Node(0, text[start:end], FOOD, start, end))
            covered.update(range(start, end))
    nodes.sort(key=lambda node: node.start)
    return [Node(index, *node[1:]) for index, node in enumerate(nodes)]


def resolve_step_references(nodes: Sequence[Node], edges: list[Edge], structure: DocumentStructure) -> Iterator[Edge]:
    """For each reference to a step that has no incoming edge, yield an edge from that step's last action."""
    targets = {edge.target for edge in edges}
    actions = [node for node in nodes if node.label == ACTION]
    steps_by_number = defaultdict(list)
    for step in structure.steps:
        steps_by_number[step.number].append(step)
    for node in nodes:
        if node.label == FOOD and node.id not in targets and (number := parse_step_reference(node.text)):
            steps = steps_by_number[number]
            if earlier_count := bisect_left(steps, node.start, key=lambda step: step.end):
                step = steps[earlier_count - 1]
                index = bisect_left(actions, step.end, key=lambda action: action.start) - 1
                if index >= 0 and actions[index].start >= step.start:
                    yield Edge(actions[index].id, node.id, SAME_FOOD)
