"""`Graph`: a recipe's entities, and the edges that lead from them towards the dish."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from kugiri.errors import FormatError, KugiriError
from kugiri.formats.documents import read_json_values
from kugiri.util import files
from kugiri.util.files import FilePath

# Node labels.
FOOD = "F"
TOOL = "T"
DURATION = "D"
QUANTITY = "Q"
ACTION = "Ac"  # by the cook
FOOD_ACTION = "Af"  # by a food, such as boiling or melting
ACTIONS = (ACTION, FOOD_ACTION)
# Edge labels.
TARGET = "Targ"
SAME_FOOD = "F-eq"
FOOD_SET = "F-set"
MODIFIER = "other-mod"
# The limits of one recipe. Lengths are in characters.
MAX_TEXT_LENGTH = 50_000
MAX_NODES = 3000
MAX_INGREDIENTS = 500
# Training holds a file of graphs in memory.
MAX_FILE_LENGTH = 100_000_000
INVALID_GRAPH_MESSAGE = (
    'a graph is an object with "text", "nodes" (id, label, start, end) and "edges" (source, target, label)'
)


class Node(NamedTuple):
    """An entity of a recipe.

    Attributes:
        id: Its index among the nodes, which are in text order.
        text: Its text.
        label: Its entity type, such as "F" (food), "T" (tool) or "Ac" (action).
        start: The offset of its first character.
        end: The offset after its last character.
    """

    id: int
    text: str
    label: str
    start: int
    end: int


class Edge(NamedTuple):
    """A directed edge, which points towards the finished dish.

    Attributes:
        source: The id of the node that it leaves.
        target: The id of the node that it enters.
        label: Its relation, such as "Targ" (direct object) or "F-eq" (the same food).
    """

    source: int
    target: int
    label: str


class Graph(NamedTuple):
    """An annotated flow graph. It may be partial: a node without outgoing edges is unannotated, unless it is the root.

    Attributes:
        text: The recipe.
        nodes: The entities, in text order.
        edges: The edges between them.
        root: The id of the final action, if it is known.
    """

    text: str
    nodes: list[Node]
    edges: list[Edge]
    root: int | None = None


def sort_topologically(node_count: int, edges: Iterable[Edge]) -> list[int]:
    """Return the node ids, each after all its sources. Raise `KugiriError` if `edges` contain a cycle."""
    targets: list[list[int]] = [[] for _ in range(node_count)]
    in_degrees = [0] * node_count
    for source, target, _ in edges:
        targets[source].append(target)
        in_degrees[target] += 1
    order = [node for node in range(node_count) if not in_degrees[node]]
    for node in order:  # The list grows, as a queue.
        for target in targets[node]:
            in_degrees[target] -= 1
            if not in_degrees[target]:
                order.append(target)
    if len(order) < node_count:
        raise KugiriError("the edges contain a cycle")
    return order


class AcyclicEdges:
    """A growing list of `edges` that rejects any edge that would close a cycle."""

    def __init__(self, edges: Iterable[Edge]) -> None:
        self.edges = list(edges)
        self.targets = defaultdict[int, list[int]](list)
        for source, target, _ in self.edges:
            self.targets[source].append(target)

    def add_edge(self, edge: Edge) -> None:
        """Append `edge` unless its target already leads to its source."""
        reachable = {edge.target}
        pending = [edge.target]
        while pending:
            for target in self.targets[pending.pop()]:
                if target not in reachable:
                    reachable.add(target)
                    pending.append(target)
        if edge.source not in reachable:
            self.edges.append(edge)
            self.targets[edge.source].append(edge.target)


def parse_node(index: int, record: Mapping[str, Any], text: str) -> Node:
    start, end = record["start"], record["end"]
    node = Node(index, text[start:end], record["label"], start, end)
    if not 0 <= start < end <= len(text) or record.get("text", node.text) != node.text:
        raise FormatError(f"the text from {start} to {end} is not that of the node {record['id']!r}")
    return node


def parse_edge(record: Mapping[str, Any], node_indices: Mapping[object, int]) -> Edge:
    for node_id in (record["source"], record["target"]):
        if node_id not in node_indices:
            raise FormatError(f"an edge names the node {node_id!r}, which the graph lacks")
    return Edge(node_indices[record["source"]], node_indices[record["target"]], record["label"])


def parse_graph(record: Mapping[str, Any]) -> Graph:
    """Validate and convert a JSON object in the format of `kugiri recipe`. Node ids may be any values."""
    try:
        text = record["text"]
        node_records = sorted(record["nodes"], key=lambda node: node["start"])
        if len(text) > MAX_TEXT_LENGTH or len(node_records) > MAX_NODES + MAX_INGREDIENTS:
            raise FormatError(
                f"a graph exceeds the limit of {MAX_TEXT_LENGTH:,} characters or {MAX_NODES + MAX_INGREDIENTS:,} nodes"
            )
        node_indices = {node["id"]: index for index, node in enumerate(node_records)}
        edges = [parse_edge(edge, node_indices) for edge in record.get("edges", ())]
        nodes = [parse_node(index, node, text) for index, node in enumerate(node_records)]
        root = node_indices.get(record.get("root"))
    except KugiriError:
        raise
    except (LookupError, TypeError, AttributeError):
        raise FormatError(INVALID_GRAPH_MESSAGE) from None
    labels = [node.label for node in nodes] + [edge.label for edge in edges]
    if not isinstance(text, str) or any(str(label).split() != [label] for label in labels):
        raise FormatError(INVALID_GRAPH_MESSAGE)
    if len(node_indices) < len(nodes) or any(left.end > right.start for left, right in pairwise(nodes)):
        raise FormatError("two nodes overlap, or have the same id")
    sort_topologically(len(nodes), edges)  # Raises on a cycle.
    sinks = set(range(len(nodes))).difference(edge.source for edge in edges)
    if len(sinks) == 1:
        root = sinks.pop()
    elif root not in sinks:
        root = None
    return Graph(text, nodes, edges, root)


def read_graphs(path: FilePath, encoding: str | None = None) -> Iterator[Graph]:
    """Read flow graphs in the format of `kugiri recipe`.

    Args:
        path: A JSON or JSON Lines file. Each value in it is a graph or a list of graphs.
        encoding: The encoding of the file. By default, it is detected.

    Yields:
        The graphs, with their nodes renumbered in text order.

    Raises:
        FormatError: If a value is not a valid graph.
        KugiriError: If the file has no graphs.
    """
    is_empty = True
    for line_number, record in read_json_values(path, encoding, MAX_FILE_LENGTH):
        is_empty = False
        try:
            yield parse_graph(record)
        except KugiriError as error:
            raise FormatError(str(error)).with_location(files.get_display_name(path), line_number) from None
    if is_empty:
        raise KugiriError(f"{files.get_display_name(path)} holds no graphs")
