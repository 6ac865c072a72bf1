"""`score`: evaluating a recipe model against annotated graphs."""

from collections.abc import Set

from kugiri.evaluation.metrics import MatchCounts
from kugiri.recipes.dataset import GraphSource, analyze_steps, collect_graphs, restrict_to_steps
from kugiri.recipes.graph import ACTIONS, Graph
from kugiri.recipes.reader import ModelSource, NoActions, Reader
from kugiri.text.doc import Doc

# Nodes are compared by their offsets, since their ids differ between graphs.
Items = Set[tuple[int | str, ...]]


def get_entity_items(graph: Graph) -> Items:
    return {(node.start, node.end, node.label) for node in graph.nodes}


def get_edge_items(graph: Graph) -> Items:
    spans = [(node.start, node.end) for node in graph.nodes]
    return {(*spans[source], *spans[target], label) for source, target, label in graph.edges}


def get_pair_items(graph: Graph) -> Items:
    """Return the predicate-argument pairs: the unlabeled edges from a non-action to an action in the same sentence."""
    sentence_ends = [sentence.end for sentence in Doc(graph.text).sentences]
    items = set()
    for edge in graph.edges:
        argument = graph.nodes[edge.source]
        predicate = graph.nodes[edge.target]
        start, end = sorted((argument.start, predicate.start))
        crosses_sentences = any(start < sentence_end <= end for sentence_end in sentence_ends)
        if predicate.label in ACTIONS and argument.label not in ACTIONS and not crosses_sentences:
            items.add((argument.start, argument.end, predicate.start, predicate.end))
    return items


def predict_step_graph(reader: Reader, text: str) -> Graph:
    try:
        recipe = reader(text)
    except NoActions:
        return Graph(text, [], [])
    return restrict_to_steps(Graph(recipe.text, recipe.nodes, recipe.edges))[1]


def score(model: Reader | ModelSource, graphs: GraphSource, *, encoding: str | None = None) -> dict[str, MatchCounts]:
    """Evaluate a recipe model against fully annotated graphs. The ingredient list is not scored.

    Args:
        model: A `Reader`, or anything that `Reader` accepts.
        graphs: A file of graphs, or any number of files, `Graph` and `Recipe` objects, and JSON mappings.
        encoding: The encoding of the files. By default, it is detected.

    Returns:
        Counts with `precision`, `recall` and `f1`: for "entities", predicate-argument "pairs" and labeled "edges"
        from raw text, and for "edges_from_gold", the labeled edges given the gold entities.

    Raises:
        KugiriError: If the model or a graph is invalid, or the graphs have no nodes.
    """
    reader = model if isinstance(model, Reader) else Reader(model)
    counts = {name: MatchCounts() for name in ("entities", "pairs", "edges", "edges_from_gold")}

    def add_items(name: str, gold: Items, predicted: Items) -> None:
        counts[name].add(len(gold), len(predicted), len(gold & predicted))

    for structure, gold in map(restrict_to_steps, collect_graphs(graphs, encoding)):
        predicted = predict_step_graph(reader, gold.text)
        add_items("entities", get_entity_items(gold), get_entity_items(predicted))
        add_items("pairs", get_pair_items(gold), get_pair_items(predicted))
        add_items("edges", get_edge_items(gold), get_edge_items(predicted))
        if gold.nodes:
            doc = analyze_steps(reader.nlp, structure, gold.nodes)
            recipe = reader.link_nodes(gold.text, structure._replace(ingredients=[]), doc, gold.nodes)
            add_items("edges_from_gold", get_edge_items(gold), get_edge_items(gold._replace(edges=recipe.edges)))
    return counts
