"""Preparing annotated graphs for training and evaluation."""

import os
from collections.abc import Iterable, Mapping, Sequence

from kugiri.analyzer import Analyzer
from kugiri.errors import KugiriError
from kugiri.recipes.document_structure import DocumentStructure, Step, parse_structure
from kugiri.recipes.entities import analyze_with_boundaries, extend_to_whole_words
from kugiri.recipes.graph import ACTION, Edge, Graph, Node, parse_graph, read_graphs
from kugiri.recipes.recipe import Recipe
from kugiri.text.doc import Doc
from kugiri.util.files import FilePath

GraphSource = FilePath | Iterable[FilePath | Graph | Recipe | Mapping[str, object]]


def collect_graphs(graphs: GraphSource, encoding: str | None) -> list[Graph]:
    sources = [graphs] if isinstance(graphs, str | os.PathLike) else graphs
    collected: list[Graph] = []
    for source in sources:
        if isinstance(source, str | os.PathLike):
            collected += read_graphs(source, encoding)
        elif isinstance(source, Mapping):
            collected.append(parse_graph(source))
        else:
            collected.append(Graph(source.text, source.nodes, source.edges, source.root))
    if not any(graph.nodes for graph in collected):
        raise KugiriError("the graphs have no nodes")
    return collected


def restrict_to_steps(graph: Graph) -> tuple[DocumentStructure, Graph]:
    """Return the structure of the text, and `graph` without the nodes outside its steps.

    If an annotated action lies outside the detected steps, the whole text is treated as one step.
    """
    structure = parse_structure(graph.text)
    if any(node.label == ACTION and structure.step_text[node.start].isspace() for node in graph.nodes):
        structure = DocumentStructure(None, [], [Step(1, 0, len(graph.text))], graph.text)
    text = structure.step_text
    nodes = [node for node in graph.nodes if not text[node.start].isspace() and not text[node.end - 1].isspace()]
    new_ids: dict[int | None, int] = {node.id: index for index, node in enumerate(nodes)}
    edges = [
        Edge(new_ids[source], new_ids[target], label)
        for source, target, label in graph.edges
        if source in new_ids and target in new_ids
    ]
    nodes = [node._replace(id=new_ids[node.id]) for node in nodes]
    return structure, Graph(graph.text, nodes, edges, new_ids.get(graph.root))


def analyze_steps(nlp: Analyzer, structure: DocumentStructure, nodes: Sequence[Node]) -> Doc:
    """Analyze the steps with a segmentation that agrees with the annotated `nodes`."""
    text = structure.step_text
    return analyze_with_boundaries(nlp, text, extend_to_whole_words(nodes, nlp(text)))
