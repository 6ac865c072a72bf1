"""Formatting a recipe as JSON, DOT, SVG or HTML."""

import json
from bisect import bisect_left
from collections.abc import Iterator

from kugiri.formats.base import escape_control_characters
from kugiri.formats.html import escape_html, render_page
from kugiri.recipes.graph import ACTIONS, Node
from kugiri.recipes.recipe import Recipe
from kugiri.recipes.svg import DEFAULT_COLORS, NODE_COLORS, render_svg
from kugiri.util import files

STYLE = """
body { margin: 1.5rem; font: 16px/1.7 system-ui, sans-serif; color: #222; background: #fff }
main { display: flex; flex-wrap: wrap; gap: 1rem 2.5rem; align-items: start }
article { flex: 1 1 22rem; max-width: 38rem; position: sticky; top: 0; max-height: 100vh; overflow: auto }
@media (max-width: 1000px) { article { position: static; max-height: none } }
figure { flex: 2 1 28rem; margin: 0; min-width: 0 }
svg { max-width: 100%; height: auto }
h2 { font-size: 1rem; margin: 1.2rem 0 .2rem }
p { margin: 0; white-space: pre-wrap; overflow-wrap: anywhere }
ul { margin: 0; padding-left: 1.2rem; font-size: .9rem }
span[data-node] { border-radius: 3px; padding: 0 1px }
"""
# A longer branch is abbreviated to its first and last two actions.
MAX_BRANCH_ACTIONS = 5
SECTION_TITLES = {
    "ja": ("同時に進められる作業", "どの手順にも出てこない材料", "述語と項"),
    "zh": ("可以同时进行的操作", "步骤中没有用到的材料", "谓词与论元"),
    "en": ("What can be done in parallel", "Ingredients that no step uses", "Predicates and arguments"),
}


def render_json(recipe: Recipe) -> Iterator[str]:
    yield json.dumps(recipe.as_dict(), ensure_ascii=False)


def get_fill_color(node: Node) -> str:
    return NODE_COLORS.get(node.label, DEFAULT_COLORS)[0]


def quote_dot_string(text: str) -> str:
    """Quote `text` for DOT. Graphviz interprets entities and backslashes even within quotes."""
    escaped = (
        escape_control_characters(" ".join(text.split()))
        .replace("\\", "\\\\")
        .replace('"', '\\"')
        .replace("&", "&amp;")
    )
    return f'"{escaped}"'


def render_dot(recipe: Recipe) -> Iterator[str]:
    yield f"digraph recipe {{\n  label={quote_dot_string(recipe.title or '')};\n  node [style=filled];"
    for node in recipe.nodes:
        label = quote_dot_string(f"{recipe.format_node_name(node)}/{node.label}")
        shape = "ellipse" if node.label in ACTIONS else "box"
        yield f'  n{node.id} [label={label}, shape={shape}, fillcolor="{get_fill_color(node)}"];'
    for edge in recipe.edges:
        yield f"  n{edge.source} -> n{edge.target} [label={quote_dot_string(edge.label)}];"
    yield "}"


def describe_branch(recipe: Recipe, action_ids: list[int]) -> str:
    """Return the first food of a branch, followed by its actions."""
    first_index = bisect_left(recipe.predicates, action_ids[0], key=lambda predicate: predicate.node)
    foods = [food for argument in recipe.predicates[first_index].arguments for food in argument.foods]
    names = [recipe.format_node_name(recipe.nodes[node_id]) for node_id in action_ids]
    if len(names) > MAX_BRANCH_ACTIONS:
        names = [*names[:2], "…", *names[-2:]]
    actions = " → ".join(names)
    return f"{foods[0]}: {actions}" if foods else actions


def describe_parallel_branches(recipe: Recipe) -> list[str]:
    """Return a line of text for each set of branches that can be done in parallel."""
    return ["  ‖  ".join(describe_branch(recipe, branch) for branch in branches) for branches in recipe.parallel]


def escape_multiline(text: str) -> str:
    return "\n".join(map(escape_html, text.replace("\t", " ").replace("\r", "").split("\n")))


def render_html_body(recipe: Recipe) -> Iterator[str]:
    yield "<main><article>"
    parts = []
    offset = 0
    for node in recipe.nodes:
        attributes = (
            f'data-node="{node.id}" title="{escape_html(node.label)}" style="background:{get_fill_color(node)}"'
        )
        parts.append(escape_multiline(recipe.text[offset : node.start]))
        parts.append(f"<span {attributes}>{escape_multiline(recipe.text[node.start : node.end])}</span>")
        offset = node.end
    parts.append(escape_multiline(recipe.text[offset:]).rstrip())
    yield f"<p>{''.join(parts)}</p>"
    titles = SECTION_TITLES.get(recipe.language or "", SECTION_TITLES["en"])
    sections = (describe_parallel_branches(recipe), recipe.unused, [predicate.text for predicate in recipe.predicates])
    for title, items in zip(titles, sections, strict=True):
        if items:
            list_items = "".join(f"<li>{escape_html(item)}</li>" for item in items)
            yield f"<h2>{title}</h2><ul>{list_items}</ul>"
    yield "</article><figure>"
    yield from render_svg(recipe)
    yield "</figure></main>"


def render_html(recipe: Recipe) -> Iterator[str]:
    """Yield a page on which hovering over a node or its words highlights both, with CSS only."""
    selectors = (f'[data-node="{node.id}"]' for node in recipe.nodes)
    hover_rules = "".join(
        f"main:has({selector}:hover) {selector} {{ outline: 2px solid #c93c20 }}\n" for selector in selectors
    )
    return render_page(recipe.title or "Recipe", STYLE + hover_rules, render_html_body(recipe), recipe.language)


RENDERERS = {"json": render_json, "dot": render_dot, "svg": render_svg, "html": render_html}
FORMATS = tuple(RENDERERS)


def written(recipe: Recipe, format: str) -> str:
    """Format a recipe.

    Args:
        recipe: The result of a `Reader`.
        format: "json", "dot", "svg" or "html".

    Returns:
        The document, without a final line ending.

    Raises:
        KugiriError: If `format` is unknown.
    """
    render = RENDERERS[files.resolve_output_format(files.STANDARD_STREAM, format, FORMATS)]
    return "\n".join(render(recipe))
