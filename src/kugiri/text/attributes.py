"""The token attributes (columns) of a `Doc`, and the pipeline components that predict them."""

from collections.abc import Sequence

from kugiri.errors import KugiriError

# A head is a token's index, or ROOT; an entity is a BIO tag; and a predicate's arguments are a tuple of `Link`s.
COLUMNS = ("lemma", "reading", "pos", "tag", "features", "head", "dep", "entity", "arguments", "misc")
# The component that predicts each column. Options and messages call a component a layer.
COMPONENT_BY_COLUMN = {
    "pos": "tags",
    "tag": "tags",
    "lemma": "lemmas",
    "reading": "readings",
    "entity": "entities",
    "head": "trees",
    "dep": "trees",
    "arguments": "predicates",
}


def check_column_name(name: str) -> None:
    """Raise `KugiriError` unless `name` is a column. For a component's name, the message lists its columns."""
    if name in COLUMNS:
        return
    columns = " or ".join(repr(column) for column, component in COMPONENT_BY_COLUMN.items() if component == name)
    hint = f"for the layer {name!r}, give {columns}" if columns else f"the columns are {', '.join(COLUMNS)}"
    raise KugiriError(f"there is no column called {name!r}; {hint}")


def describe_component_choices(name: str, components: Sequence[str]) -> str:
    """Return the end of an error message for a `name` that is not one of `components`."""
    if COMPONENT_BY_COLUMN.get(name) in components:
        return f"for the column {name!r}, give the layer {COMPONENT_BY_COLUMN[name]!r}"
    return f"the layers are {', '.join(components)}"
