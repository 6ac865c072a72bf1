"""`Reader`: the parser from a recipe's text to its flow graph."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from kugiri.analyzer import RECIPE_MODELS, Analyzer, load
from kugiri.errors import KugiriError, ModelError
from kugiri.recipes import coreference
from kugiri.recipes.document_structure import DocumentStructure, parse_structure
from kugiri.recipes.edge_features import NodeFeatures
from kugiri.recipes.edge_model import EdgeModel
from kugiri.recipes.entities import extract_nodes
from kugiri.recipes.graph import (
    ACTION,
    FOOD,
    MAX_INGREDIENTS,
    MAX_NODES,
    MAX_TEXT_LENGTH,
    AcyclicEdges,
    Edge,
    Node,
    sort_topologically,
)
from kugiri.recipes.ingredient_matching import find_first_mentions, match_ingredients
from kugiri.recipes.json_ld import convert_to_markdown
from kugiri.recipes.recipe import Recipe
from kugiri.text.doc import Doc
from kugiri.text.language_detection import detect_language
from kugiri.util.files import FilePath
from kugiri.util.validation import ensure_str

# Characters of a saved page or of JSON-LD.
MAX_SOURCE_LENGTH = 20_000_000
# Characters. A text this short that has only Han characters may be Japanese or Chinese.
MAX_AMBIGUOUS_LANGUAGE_LENGTH = 40
ModelSource = Analyzer | FilePath


class NoActions(KugiriError):
    """Raised for a text without cooking actions, which has no flow graph."""


def check_language(language: str | None, words: Sequence[str]) -> None:
    """Raise `KugiriError` if `words` are clearly not in the model's `language`."""
    if language not in ("ja", "zh", "en") or not words:
        return
    detected = detect_language(words) or "en"
    is_ambiguous = (language, detected) == ("ja", "zh") and sum(map(len, words)) <= MAX_AMBIGUOUS_LANGUAGE_LENGTH
    if detected != language and not is_ambiguous:
        raise KugiriError(f"the recipe seems to be in {detected}, but the model is for {language}; use -m {detected}")


def check_size(node_count: int, ingredient_count: int) -> None:
    if ingredient_count > MAX_INGREDIENTS or node_count > MAX_NODES:
        raise KugiriError(
            f"a recipe has at most {MAX_NODES:,} entities and {MAX_INGREDIENTS} ingredients, not {node_count:,} and"
            f" {ingredient_count:,}; pass one at a time"
        )


def is_recipe_model(nlp: Analyzer) -> bool:
    return "recipes.config" in nlp.file.keys


def load_analyzer(model: ModelSource) -> Analyzer:
    """Load `model`. The names ja, zh and en select the bundled recipe models."""
    if isinstance(model, Analyzer):
        return model
    bundled_name = f"recipe-{model}"
    return load(bundled_name if bundled_name in RECIPE_MODELS else model)


def load_edge_model(nlp: Analyzer) -> EdgeModel:
    return nlp.components.deserialize("recipe edges", EdgeModel.from_arrays)


def convert_corrections(corrections: Sequence[Edge], all_nodes: Sequence[Node], step_node_count: int) -> list[Edge]:
    """Validate `corrections`, whose ends are indices into `all_nodes`, and convert those ends to the nodes' ids."""
    for source, target, _ in corrections:
        has_valid_ends = all(type(end) is int and 0 <= end < len(all_nodes) for end in (source, target))
        # No edge enters the ingredient list.
        if not has_valid_ends or all_nodes[target].id >= step_node_count:
            raise KugiriError(f"an edge cannot lead from node {source!r} to node {target!r}")
    if corrections:
        sort_topologically(len(all_nodes), corrections)  # Raises on a cycle.
    return [
        Edge(all_nodes[source].id, all_nodes[target].id, label) for source, target, label in dict.fromkeys(corrections)
    ]


class Reader:
    """Parses recipes into flow graphs. It is thread-safe.

    Args:
        model: "ja", "zh", "en", the path of a model from `train`, or an `Analyzer` loaded from one.

    Attributes:
        nlp: The underlying analyzer, whose entity types are those of recipes.
        language: The language of the model.

    Raises:
        ModelError: If `model` is not a recipe model.
    """

    def __init__(self, model: ModelSource) -> None:
        self.nlp = load_analyzer(model)
        if not is_recipe_model(self.nlp):
            raise ModelError(
                f"{self.nlp.bundled or self.nlp.file.name} is not a recipe model; use ja, zh, en, or a model from"
                " kugiri recipes train"
            )
        self.language = self.nlp.language
        self.edge_model = load_edge_model(self.nlp)
        has_readings = self.language == "ja" and "readings" in self.nlp.layers
        self._get_reading = lru_cache(1 << 14)(self._predict_reading) if has_readings else None

    def _predict_reading(self, text: str) -> str:
        return "".join(self.nlp(text).column("reading") or ())

    def __call__(self, text: str, edges: Iterable[Sequence[int | str]] = ()) -> Recipe:
        """Parse one recipe.

        Args:
            text: Plain text, Markdown, schema.org JSON-LD, or an HTML page that contains such JSON-LD.
            edges: Corrections as (source, target, label), with the node ids of an earlier result for the same text.

        Returns:
            The recipe with its flow graph.

        Raises:
            NoActions: If the text has no cooking actions.
            KugiriError: If the text exceeds a size limit or is in another language, or if `edges` are invalid.
        """
        text = ensure_str(text)
        if len(text) <= MAX_SOURCE_LENGTH:
            text = convert_to_markdown(text.removeprefix("\ufeff")) or text
        if len(text) > MAX_TEXT_LENGTH:
            raise KugiriError(
                f"a recipe has at most {MAX_TEXT_LENGTH:,} characters, not {len(text):,}; pass one at a time"
            )
        structure = parse_structure(text)
        doc = self.nlp(structure.step_text)
        nodes = list(extract_nodes(doc))
        check_size(len(nodes), len(structure.ingredients))
        nodes = coreference.add_rule_based_foods(nodes, doc, structure)
        check_size(len(nodes), len(structure.ingredients))
        check_language(self.language, doc.words)
        if not any(node.label == ACTION for node in nodes):
            missing = "no cooking actions" if structure.steps else "no cooking actions, and no steps"
            raise NoActions(f"the text has {missing}, so there is no graph")
        return self.link_nodes(text, structure, doc, nodes, [Edge._make(edge) for edge in edges])

    def link_nodes(
        self, text: str, structure: DocumentStructure, doc: Doc, nodes: list[Node], corrections: Sequence[Edge] = ()
    ) -> Recipe:
        """Build the graph over the `nodes` of the steps, and over the ingredients that those mention."""
        # Until they are renumbered in text order, the ingredients have the ids after those of `nodes`.
        ingredient_ids = range(len(nodes), len(nodes) + len(structure.ingredients))
        mentions = match_ingredients(structure.ingredients, nodes, self._get_reading)
        all_nodes = nodes.copy()
        ingredient_edges = []
        for node_id, ingredient, mention in zip(ingredient_ids, structure.ingredients, mentions, strict=True):
            if mention:
                all_nodes.append(Node(node_id, ingredient.name, FOOD, ingredient.start, ingredient.end))
                ingredient_edges.append(Edge(node_id, mention.node_id, mention.edge_label))
        all_nodes.sort(key=lambda node: node.start)
        fixed_edges = convert_corrections(corrections, all_nodes, len(nodes))
        corrected_sources = {edge.source for edge in fixed_edges}

        features = NodeFeatures(doc, nodes, structure.steps, self.language == "ja")
        fixed_step_edges = [edge for edge in fixed_edges if edge.source not in ingredient_ids]
        predicted_edges, root = self.edge_model.predict(
            features, fixed_step_edges, find_first_mentions(nodes, mentions)
        )
        graph = AcyclicEdges(predicted_edges)
        for edge in coreference.resolve_step_references(nodes, predicted_edges, structure):
            if edge.source != root and edge.source not in corrected_sources:
                graph.add_edge(edge)
        edges = graph.edges
        edges += [edge for edge in fixed_edges if edge.source in ingredient_ids]
        edges += [edge for edge in ingredient_edges if edge.source not in corrected_sources]

        final_ids = {node.id: index for index, node in enumerate(all_nodes)}
        edges = [Edge(final_ids[source], final_ids[target], label) for source, target, label in edges]
        return Recipe(
            text=text,
            language=self.language,
            title=structure.title,
            steps=structure.steps,
            ingredients=structure.ingredients,
            listed=[final_ids.get(node_id) for node_id in ingredient_ids],
            nodes=[Node(index, *node[1:]) for index, node in enumerate(all_nodes)],
            edges=sorted(edges, key=lambda edge: edge.source),
            root=final_ids[root],
            markers={final_ids[node_id]: marker for node_id, marker in enumerate(features.markers)},
            doc=doc,
        )

    def __reduce__(self) -> tuple[type["Reader"], tuple[Analyzer]]:
        return Reader, (self.nlp,)
