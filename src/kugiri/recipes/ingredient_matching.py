"""Matching the entries of the ingredient list to their mentions in the steps."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from kugiri.recipes.edge_features import stem_word
from kugiri.recipes.graph import FOOD, FOOD_SET, SAME_FOOD, Node
from kugiri.recipes.ingredients import Ingredient
from kugiri.text.kana import to_katakana

# Words that refer to every ingredient that no step names.
COLLECTIVE_NOUN = re.compile(
    r"(?i)ingredients?$|^everything|seasonings?$|^spices$|^vegetables$|^(?:全?材料|調味料|具材?|野菜|粉類|薬味|[调調佐配香原辅]味?料|食材|蔬菜)$"
)
STOP_WORDS = frozenset("fresh large small dried ground the and or of".split())
# Partial matches have a similarity of up to 2.
SAME_READING_SIMILARITY = 2
EXACT_SIMILARITY = 3


class Mention(NamedTuple):
    """The node that uses an ingredient, and the label of the edge from the ingredient to it."""

    node_id: int
    edge_label: str


def normalize_food_name(text: str) -> Sequence[str]:
    """Return the units that are compared: a list of stems in English, and otherwise a string of characters."""
    text = unicodedata.normalize("NFKC", text).lower()
    if text[0] < "\u3000":
        return [stem_word(word) for word in re.findall(r"\w+", text) if word not in STOP_WORDS]
    return to_katakana(text)


def compute_similarity(name: Sequence[str], mention: Sequence[str]) -> float:
    """Return a positive score if the two normalized names may denote the same food, and otherwise 0."""
    if name == mention:
        return EXACT_SIMILARITY
    shorter, longer = sorted((name, mention), key=len)
    if not shorter:
        return 0
    shared_count = sum(unit in longer for unit in shorter)
    is_subset = shared_count == len(shorter)
    has_same_head = name[-1] == mention[-1]
    if not is_subset and not (has_same_head and 2 * shared_count > len(shorter)):
        return 0
    # Words and Han characters have a meaning of their own, but kana match only as a contiguous string.
    if not (isinstance(longer, list) or str(shorter) in longer or all(char > "㐀" for char in shorter)):
        return 0
    return shared_count / len(longer) + (0.5 if has_same_head else 0) + (0.5 if is_subset else 0)


def match_ingredients(
    ingredients: Sequence[Ingredient], nodes: Sequence[Node], get_reading: Callable[[str], str] | None
) -> list[Mention | None]:
    """Return the first mention of each of `ingredients`: by its group, by its name, or by a collective noun."""
    foods = [node for node in nodes if node.label == FOOD]
    first_ids = {node.text: node.id for node in reversed(foods)}
    mention_names = {node_id: normalize_food_name(text) for text, node_id in first_ids.items()}
    names = [normalize_food_name(ingredient.name) for ingredient in ingredients]
    exact_match_ids = {node_id for node_id, mention_name in mention_names.items() if mention_name in names}
    collective_mention = next((Mention(node.id, FOOD_SET) for node in foods if COLLECTIVE_NOUN.search(node.text)), None)

    def find_by_group(group: str) -> Node | None:
        return next(
            (node for node in foods if unicodedata.normalize("NFKC", node.text).strip("()[]【】") == group), None
        )

    def find_by_name(text: str, name: Sequence[str]) -> Node | None:
        # A mention that is exactly another ingredient's name is excluded: 油 is not ごま油 if both are listed.
        candidates = [
            (compute_similarity(name, mention_name), node_id)
            for node_id, mention_name in mention_names.items()
            if mention_name == name or node_id not in exact_match_ids
        ]
        if get_reading and all(similarity < EXACT_SIMILARITY for similarity, _ in candidates):
            reading = get_reading(text)
            homophone_ids = [node_id for mention, node_id in first_ids.items() if get_reading(mention) == reading]
            candidates += [(SAME_READING_SIMILARITY, node_id) for node_id in homophone_ids]
        similarity, node_id = min(candidates, key=lambda candidate: (-candidate[0], candidate[1]), default=(0, 0))
        return nodes[node_id] if similarity else None

    mentions: list[Mention | None] = []
    match_counts = Counter[str]()
    for ingredient, name in zip(ingredients, names, strict=True):
        if ingredient.group and (group_node := find_by_group(ingredient.group)):
            mentions.append(Mention(group_node.id, FOOD_SET))
        elif first_node := find_by_name(ingredient.name, name):
            # An ingredient that is listed again is matched to the next occurrence.
            occurrences = [node.id for node in foods if node.text == first_node.text]
            mentions.append(Mention(occurrences[min(match_counts[ingredient.name], len(occurrences) - 1)], SAME_FOOD))
            match_counts[ingredient.name] += 1
        else:
            mentions.append(collective_mention)
    return mentions


def find_first_mentions(nodes: Sequence[Node], mentions: Sequence[Mention | None]) -> set[int]:
    """Return the ids of the nodes that introduce a listed ingredient, and so are not the result of an action."""
    first_mentions = set()
    seen_names: set[str] = set()
    for node in nodes:
        if node.label == FOOD:
            names = {stem_word(word) for word in node.text.split()} if node.text.isascii() else {node.text}
            if (node.id, SAME_FOOD) in mentions and seen_names.isdisjoint(names):
                first_mentions.add(node.id)
            seen_names |= names
    return first_mentions
