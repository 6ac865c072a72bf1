"""Converting between recipe nodes and the entities of a `Doc`, and augmenting entity annotations."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from random import Random

from kugiri.analyzer import Analyzer
from kugiri.recipes.graph import ACTIONS, FOOD, TOOL, Node
from kugiri.text.constants import BOUNDARY, JOINED
from kugiri.text.doc import Doc
from kugiri.text.views import Span

# The probability that augmentation replaces an entity, and that a replaced food comes from the food list.
SUBSTITUTION_PROBABILITY = 0.5
FOOD_LIST_PROBABILITY = 0.5
HIRAGANA_ENDING = re.compile("[ぁ-ん]{1,3}")
# The inflectional ending of a verb, by the conjugation class in its tag. The empty key matches every tag.
VERB_ENDINGS = {
    "五段": re.compile("(?<=.)(?:[おこごそとのぼもろ]う|[ぁ-ん])$"),
    "サ行変格": re.compile("(?<=.)(?:する|し)$|(?<=^す)る"),
    "": re.compile("(?<=.)(?:る|よう)$"),
}


def extract_nodes(doc: Doc) -> Iterator[Node]:
    """Yield a node for each entity of `doc`.

    In Japanese, an action excludes its verb's inflectional ending, and a food or tool the particles at its ends.
    """
    words = doc.words
    offsets = doc.offsets
    tags = [tag or "" for tag in doc.column("tag") or [""] * len(doc)]
    iob_labels = [*(doc.column("entity") or ()), "O"]
    boundaries = [index for index, label in enumerate(iob_labels) if label[0] != "I"]
    entity_spans = [(start, end) for start, end in pairwise(boundaries) if iob_labels[start] != "O"]
    for node_id, (start_token, end_token) in enumerate(entity_spans):
        label = iob_labels[start_token][2:]
        first, last = start_token, end_token - 1
        ending_length = 0
        if label in ACTIONS:
            pattern = next(pattern for conjugation, pattern in VERB_ENDINGS.items() if conjugation in tags[last])
            if ending := pattern.search(words[last]):
                ending_length = len(ending[0])
        elif first < last and label in (FOOD, TOOL):
            content_tokens = [token for token in range(start_token, end_token) if not tags[token].startswith("助詞")]
            if content_tokens:
                first, last = content_tokens[0], content_tokens[-1]
        start = offsets[first][0]
        end = offsets[last][1] - ending_length
        yield Node(node_id, doc.text[start:end], label, start, end)


def extend_to_whole_words(nodes: Sequence[Node], doc: Doc) -> list[Node]:
    """Return `nodes`, with each action extended over the inflectional ending of its word in `doc`."""
    gaps = doc.gaps
    extended_nodes = []
    for index, node in enumerate(nodes):
        next_start = nodes[index + 1].start if index + 1 < len(nodes) else len(doc.text)
        word_end = gaps.index(BOUNDARY, node.end)
        if node.label in ACTIONS and word_end <= next_start and HIRAGANA_ENDING.fullmatch(doc.text, node.end, word_end):
            extended_nodes.append(node._replace(end=word_end))
        else:
            extended_nodes.append(node)
    return extended_nodes


def analyze_with_boundaries(nlp: Analyzer, text: str, nodes: Sequence[Node]) -> Doc:
    """Analyze `text` with a word boundary at each end of each of `nodes`."""
    gaps = bytearray(len(text) + 1)
    for node in nodes:
        gaps[node.start] = gaps[node.end] = BOUNDARY
    return nlp(Doc(text, gaps))


def annotate_entities(nlp: Analyzer, text: str, nodes: Sequence[Node]) -> tuple[Doc, int]:
    """Return `text` annotated with words and entities, and the number of `nodes` that `nlp` alone missegments."""
    unconstrained = nlp(text)
    nodes = extend_to_whole_words(nodes, unconstrained)
    doc = analyze_with_boundaries(nlp, text, nodes)
    iob_labels = ["O"] * len(doc)
    for node in nodes:
        for position, token in enumerate(doc.get_span(node.start, node.end).indices):
            iob_labels[token] = f"I-{node.label}" if position else f"B-{node.label}"
    gaps = unconstrained.gaps
    missegmented_count = sum(JOINED in (gaps[node.start], gaps[node.end]) for node in nodes)
    return Doc(text, doc.gaps, {"entity": iob_labels}), missegmented_count


def augment_by_substitution(docs: Sequence[Doc], food_docs: Sequence[Doc], rng: Random) -> Iterator[Doc]:
    """Yield a copy of each of `docs` with some entities replaced by others of their type, or by one of `food_docs`.

    This makes the recognizer rely on contexts, and not only on the words that it has seen.
    """
    distinct_entities = {(span.text, span.label): span for doc in docs for span in doc.entities}
    entities_by_label: dict[str | None, list[Span]] = {}
    for span in distinct_entities.values():
        entities_by_label.setdefault(span.label, []).append(span)

    def choose_replacement(span: Span) -> Span:
        if span.label in ACTIONS or rng.random() >= SUBSTITUTION_PROBABILITY:
            return span
        replacement = rng.choice(entities_by_label[span.label])
        if food_docs and span.label == FOOD and rng.random() < FOOD_LIST_PROBABILITY:
            food = rng.choice(food_docs)
            return food.get_span(0, len(food.text))
        return replacement

    for doc in docs:
        text_pieces: list[str] = []
        words: list[str] = []
        iob_labels: list[str] = []
        next_token = next_offset = 0
        for span in doc.entities:
            replacement = choose_replacement(span)
            text_pieces += [doc.text[next_offset : span.start], replacement.text]
            words += doc.words[next_token : span.indices.start]
            words += [token.text for token in replacement]
            iob_labels += ["O"] * (span.indices.start - next_token)
            iob_labels += [f"B-{span.label}"] + [f"I-{span.label}"] * (len(replacement) - 1)
            next_token = span.indices.stop
            next_offset = span.end
        text_pieces.append(doc.text[next_offset:])
        words += doc.words[next_token:]
        iob_labels += ["O"] * (len(doc) - next_token)
        yield Doc.from_words(words, {"entity": iob_labels}, text="".join(text_pieces))
