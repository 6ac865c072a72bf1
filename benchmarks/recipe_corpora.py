"""The English and the Chinese flow graph corpora, as graphs."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from kugiri.recipes import Edge, Graph, Node
from kugiri.util.files import read_lines

EXTRA_HEAD = re.compile(r"\((\d+), '([a-z-]+)'\)")
EDGE_LABELS = {"t": "Targ", "d": "Dest", "a": "Agent", "o": "other-mod", "T": "Targ", "I": "Dest", "O": "other-mod"}


def build_rooted_graph(text: str, nodes: list[Node], edges: list[Edge]) -> Graph:
    sinks = set(range(len(nodes))).difference(edge.source for edge in edges)
    return Graph(text, nodes, edges, max((sink for sink in sinks if nodes[sink].label == "Ac"), default=None))


def read_english_graphs(corpora_directory: Path, split: str) -> Iterator[Graph]:
    """Its ten tags and fifteen labels of edges all count."""
    blocks = (
        "\n".join(read_lines(corpora_directory / f"data/measure-only/recipes-en/{split}.conllu")).strip().split("\n\n")
    )
    for rows in ([line.split("\t") for line in block.strip().split("\n")] for block in blocks):
        text, starts = " ".join(row[1] for row in rows), [0, *accumulate(len(row[1]) + 1 for row in rows)]
        nodes, node_by_token = [], {}
        for row, start in zip(rows, starts, strict=False):
            if row[4][0] == "I":
                start = nodes.pop().start
            if row[4] != "O":
                end = starts[int(row[0])] - 1
                nodes.append(Node(len(nodes), text[start:end], row[4][2:], start, end))
                node_by_token[row[0]] = len(nodes) - 1
        arcs = ((row[0], *arc) for row in rows for arc in [(row[6], row[7]), *EXTRA_HEAD.findall(row[8])])
        edges = [
            Edge(node_by_token[source], node_by_token[target], EDGE_LABELS.get(label, label.capitalize()))
            for source, target, label in arcs
            if source in node_by_token and target in node_by_token
        ]
        yield build_rooted_graph(text, nodes, edges)


def read_chinese_graphs(corpora_directory: Path) -> Iterator[Graph]:
    """Its offsets count UTF-16 units. Of two entities that overlap, the first is kept."""
    for record in map(json.loads, read_lines(corpora_directory / "data/measure-only/recipes-zh/recipes.jsonl.xz")):
        text, nodes, node_by_entity = record["text"], [], {}
        offsets = []  # For each UTF-16 unit.
        for offset, char in enumerate(text + " "):
            offsets += [offset, offset] if char > "\uffff" else [offset]
        for entity in sorted(record["entities"], key=lambda entity: entity["start_offset"]):
            start, end = offsets[entity["start_offset"]], offsets[entity["end_offset"]]
            start, end = end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip())
            if start < end and not (nodes and start < nodes[-1].end):
                node_by_entity[entity["id"]] = len(nodes)
                nodes.append(Node(len(nodes), text[start:end], entity["label"], start, end))
        arcs = ((arc["from_id"], arc["to_id"], arc["type"]) for arc in record["relations"])
        yield build_rooted_graph(
            text,
            nodes,
            [
                Edge(node_by_entity[source], node_by_entity[target], EDGE_LABELS.get(label, label))
                for source, target, label in arcs
                if source in node_by_entity and target in node_by_entity and source != target
            ],
        )
