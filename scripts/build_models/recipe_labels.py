"""Reads the labelled recipes of recipes/, whose README gives the notation. Run it on files to check them."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

LABELS = {
    "t": "Targ", "d": "Dest", "a": "Agent", "tc": "T-comp", "fc": "F-comp", "fe": "F-eq", "fp": "F-part-of",
    "fs": "F-set", "te": "T-eq", "tp": "T-part-of", "ae": "A-eq", "v": "V-tm", "o": "other-mod",
}  # fmt: skip
ENTITY = re.compile(r"\[([^][|\n]+)\|(F|T|D|Q|Sf|St|Ac|Af)(\d*)((?:[<>](?:\d+|[+-])[a-z]*)*)\]")
EDGE = re.compile(r"([<>])(\d+|[+-])([a-z]*)")


def parse_labelled_recipe(labelled: str) -> dict[str, Any]:
    """One recipe, as the JSON of `kugiri recipe`."""
    matches, nodes, edges, shift = list(ENTITY.finditer(labelled)), [], {}, 0
    ids = {match[3]: node_id for node_id, match in enumerate(matches) if match[3]}
    for entity_id, count in Counter(match[3] for match in matches if match[3]).items():
        if count > 1:
            raise ValueError(f"the id {entity_id} is used {count} times")
    for node_id, match in enumerate(matches):
        start = match.start() - shift
        shift += len(match[0]) - len(match[1])
        nodes.append({"id": node_id, "text": match[1], "label": match[2], "start": start, "end": start + len(match[1])})
        for direction, name, code in EDGE.findall(match[4]):
            other = (ids | {"+": node_id + 1, "-": node_id - 1}).get(name, -1)
            code = code or ("o" if name in "+-" else "t")
            if not 0 <= other < len(matches) or other == node_id or code not in LABELS or match[1] != match[1].strip():
                raise ValueError(f"{match[0]} has an invalid edge, or white space at an end")
            edges[(node_id, other) if direction == ">" else (other, node_id)] = LABELS[code]
    text = ENTITY.sub(r"\1", labelled)
    if malformed := re.search(r".{0,12}\|(F|T|D|Q|Sf|St|Ac|Af).{0,12}", text):
        raise ValueError(f"{malformed[0]} is not an entity")
    try:
        TopologicalSorter(
            {node["id"]: [source for source, target in edges if target == node["id"]] for node in nodes}
        ).prepare()
    except CycleError as error:
        raise ValueError("there is a cycle: " + " ".join(matches[i][0] for i in error.args[1])) from None
    sinks = [match[0] for node_id, match in enumerate(matches) if all(source != node_id for source, _ in edges)]
    if len(sinks) != 1:
        raise ValueError("only the dish may have no outgoing edge, but these have none: " + " ".join(sinks))
    return {
        "text": text,
        "nodes": nodes,
        "edges": [{"source": source, "target": target, "label": edges[source, target]} for source, target in edges],
    }


def read_labelled_recipes(path: Path) -> Iterator[str]:
    return (recipe.strip() + "\n" for recipe in re.split(r"(?m)^(?=# )", path.read_text("utf-8")) if recipe.strip())


def main() -> None:
    count = error_count = 0
    for path in map(Path, sys.argv[1:]):
        for recipe in read_labelled_recipes(path):
            count += 1
            try:
                parse_labelled_recipe(recipe)
            except ValueError as error:
                error_count += 1
                print(f"{path.name}: {recipe.splitlines()[0]}: {error}")
    print(f"{count} recipes, {error_count} with errors")
    sys.exit(bool(error_count))


if __name__ == "__main__":
    main()
