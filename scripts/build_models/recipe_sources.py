"""Loads the labelled recipes: the project's recipes, and open recipes whose labels are stored without the text."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path

from recipe_labels import parse_labelled_recipe, read_labelled_recipes

from kugiri.recipes import Graph
from kugiri.recipes.graph import parse_graph
from kugiri.util.files import read_lines

RECIPE_DIRECTORY = Path(__file__).with_name("recipes")


def read_open_texts(data_directory: Path) -> dict[str, str]:
    def read_records(name: str) -> Iterator[dict]:
        return map(json.loads, read_lines(data_directory / f"open/recipes/{name}/recipes.jsonl"))

    texts = {f"cc0:{record['path']}": record["text"] for record in read_records("ja-cc0-recipes")}
    texts |= {f"howtocook:{record['path']}": record["text"] for record in read_records("zh-howtocook")}
    for record in read_records("ja-edo-recipes"):
        for name, key in (("edo", "modern_steps"), ("edo-translated", "translated_steps")):
            steps = (f"{number}. {step}" for number, step in enumerate(record[key] or (), 1))
            ingredient_lines = (
                ["材料", *record["ingredients"]] if key == "modern_steps" and record["ingredients"] else []
            )
            texts[f"{name}:{record['id']}"] = "\n".join([record["name"], *ingredient_lines, "作り方", *steps, ""])
    return texts


def read_open_graphs(data_directory: Path, language: str, split: str) -> list[Graph]:
    """`split` is train, or test for the 30 Japanese recipes that were set aside before any training."""
    texts, graphs = read_open_texts(data_directory), []
    for record in map(json.loads, read_lines(RECIPE_DIRECTORY / "open.jsonl")):
        if (record["language"], record["split"]) == (language, split):
            nodes = [
                {"id": i, "start": start, "end": end, "label": label}
                for i, (start, end, label) in enumerate(record["nodes"])
            ]
            edges = [dict(zip(("source", "target", "label"), edge, strict=True)) for edge in record["edges"]]
            graphs.append(parse_graph({"text": texts[record["source"]], "nodes": nodes, "edges": edges}))
    return graphs


def read_project_graphs(language: str) -> list[Graph]:
    paths = sorted(RECIPE_DIRECTORY.glob(f"{language}-*.txt"))
    return [parse_graph(parse_labelled_recipe(recipe)) for path in paths for recipe in read_labelled_recipes(path)]


def read_food_names(data_directory: Path, language: str) -> list[str]:
    """Names of foods from open word lists."""
    if language == "ja":
        rows = (row.split("\t") for row in read_lines(data_directory / "open/recipes/ja-words-juman/cooking.tsv"))
        names = [row[0] for row in rows if "食べ物" in row[4] and row[1] == "名詞"]
        rows = (row.split("\t") for row in read_lines(data_directory / "open/recipes/ja-words-mext/foods.tsv"))
        names += (next((item for item in row[2].split() if item.isalpha()), "") for row in list(rows)[1:])
    elif language == "zh":
        names = []
    else:
        rows = csv.DictReader(
            f"{line}\n" for line in read_lines(data_directory / "open/recipes/en-tasteset/TASTEset.csv.xz")
        )
        names = [
            item["entity"] for row in rows for item in json.loads(row["ingredients_entities"]) if item["type"] == "FOOD"
        ]
    return sorted({name for name in names if name.replace(" ", "").isalpha()})
