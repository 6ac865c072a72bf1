"""Rebuilds the bundled recipe models, on the bundled analyzers. Run it again whenever one of those changes."""

import argparse
from pathlib import Path

import numpy as np
from recipe_sources import read_food_names, read_open_graphs, read_project_graphs

import kugiri
from kugiri.analyzer import RECIPE_MODELS
from kugiri.serialization.model_file import ModelFile


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that holds open/")
    parser.add_argument("--only", choices=("ja", "zh", "en"), help="build one model")
    arguments = parser.parse_args()
    for language in [arguments.only] if arguments.only else ("ja", "zh", "en"):
        base, graphs = (
            kugiri.load(language),
            read_project_graphs(language) + read_open_graphs(arguments.data, language, "train"),
        )
        arrays = kugiri.recipes.train(
            graphs, base=base, foods=read_food_names(arguments.data, language)
        ).nlp.file.get_arrays()
        base_arrays = base.file.get_arrays()
        changed_arrays = {
            key: array
            for key, array in arrays.items()
            if key not in base_arrays or not np.array_equal(array.ravel(), base_arrays[key].ravel())
        }
        ModelFile.build(changed_arrays).save(RECIPE_MODELS[f"recipe-{language}"])


if __name__ == "__main__":
    main()
