"""Parsing recipes into flow graphs."""

from kugiri.recipes.evaluation import score
from kugiri.recipes.graph import Edge, Graph, Node, read_graphs
from kugiri.recipes.quantities import Amount, amount_of
from kugiri.recipes.reader import NoActions, Reader
from kugiri.recipes.recipe import Recipe
from kugiri.recipes.trainer import train
from kugiri.recipes.writers import written

__all__ = [
    "Amount",
    "Edge",
    "Graph",
    "NoActions",
    "Node",
    "Reader",
    "Recipe",
    "amount_of",
    "read_graphs",
    "score",
    "train",
    "written",
]
