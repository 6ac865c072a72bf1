"""Drawing a flow graph as SVG: a tidy tree with the dish at the bottom, and secondary edges dashed."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from rich.cells import cell_len

from kugiri.formats.html import escape_html
from kugiri.recipes.graph import ACTION, ACTIONS, FOOD, FOOD_ACTION, SAME_FOOD, TARGET, TOOL, Edge
from kugiri.recipes.recipe import Recipe

# Sizes in pixels. A character width is that of a half-width character.
NAME_CHARACTER_WIDTH = 7.6
CAPTION_CHARACTER_WIDTH = 6.2
CAPTION_LINE_HEIGHT = 14
MIN_TEXT_WIDTH = 30
BOX_PADDING = 16
NAME_HEIGHT = 26
HORIZONTAL_GAP = 12
VERTICAL_GAP = 30
# Characters. Longer text is truncated.
MAX_TEXT_LENGTH = 24
# The id of the box for the finished dish.
DISH_ID = -1
# The fill and the stroke of each node label.
NODE_COLORS = {
    FOOD: ("#e3f4dc", "#4d8f3a"),
    TOOL: ("#e2edfb", "#4a7fc1"),
    ACTION: ("#ffe9d1", "#d9822b"),
    FOOD_ACTION: ("#fdf6cf", "#b39b1e"),
}
DEFAULT_COLORS = ("#f1f1f1", "#999")
DISH_COLORS = ("#c93c20", "#c93c20")
ARROWHEAD_PATH = "m-3 -6l3 6l3 -6"


def truncate_text(text: str) -> str:
    text = " ".join(text.split()).translate({0xFFFE: None, 0xFFFF: None})
    return text if len(text) <= MAX_TEXT_LENGTH else text[: MAX_TEXT_LENGTH - 1] + "…"


@dataclass
class Box:
    """A node's rectangle. `captions` has the id and text of each node drawn inside it. `x` is its center."""

    name: str
    captions: list[tuple[int, str]] = field(default_factory=list)
    children: list[int] = field(default_factory=list)
    x: float = 0
    row: int = 0

    @property
    def width(self) -> float:
        caption_widths = [CAPTION_CHARACTER_WIDTH * cell_len(text) for _, text in self.captions]
        return BOX_PADDING + max(NAME_CHARACTER_WIDTH * cell_len(self.name), MIN_TEXT_WIDTH, *caption_widths)

    @property
    def height(self) -> int:
        return NAME_HEIGHT + CAPTION_LINE_HEIGHT * len(self.captions)


def build_boxes(recipe: Recipe) -> dict[int, Box]:
    """Return the boxes by node id, children before parents. A node's parent is the target of its first edge."""
    first_edges = {edge.source: edge for edge in reversed(recipe.edges)}
    amounts = {
        node_id: truncate_text(ingredient.amount or "")
        for ingredient, node_id in zip(recipe.ingredients, recipe.listed, strict=True)
    }
    boxes = {
        node_id: Box(truncate_text(recipe.format_node_name(recipe.nodes[node_id])))
        for node_id in recipe.topological_order
    }
    boxes[DISH_ID] = Box(truncate_text(recipe.title or "★"), children=[recipe.root])
    for node in recipe.nodes:
        edge = first_edges.get(node.id)
        if edge is None:
            continue
        box = boxes[node.id]
        amount = amounts.get(node.id, "")
        is_mentioned_ingredient = node.id in amounts and edge.label == SAME_FOOD
        is_modifier = node.label not in (FOOD, TOOL, *ACTIONS)
        if not recipe.incoming_edges[node.id] and (is_mentioned_ingredient or is_modifier):
            # Such a leaf becomes a caption of its parent.
            repeats_parent = is_mentioned_ingredient and box.name.lower() == recipe.nodes[edge.target].text.lower()
            parts = [part for part in ("" if repeats_parent else box.name, amount) if part]
            lines = parts if sum(map(len, parts)) >= MAX_TEXT_LENGTH else [" ".join(parts)]
            boxes[edge.target].captions += [(node.id, line) for line in lines if line]
            del boxes[node.id]
        else:
            if amount:
                box.captions.insert(0, (node.id, amount))
            boxes[edge.target].children.append(node.id)
    return boxes


@dataclass
class Contour:
    """The left and right edge of each row of a subtree, its root's row last. Add `offset` to every edge."""

    rows: list[tuple[float, float]] = field(default_factory=list)
    offset: float = 0

    def get_row(self, depth: int) -> tuple[float, float]:
        left, right = self.rows[-1 - depth]
        return left + self.offset, right + self.offset


def join_contours(left: Contour, right: Contour) -> tuple[Contour, float]:
    """Shift `right` next to `left`, and return their joint contour and the shift. Only shared rows are visited."""
    depths = range(min(len(left.rows), len(right.rows)))
    shift = max((left.get_row(depth)[1] - right.get_row(depth)[0] + HORIZONTAL_GAP for depth in depths), default=0)
    right.offset += shift
    joined = left if len(left.rows) >= len(right.rows) else right
    for depth in depths:
        joined.rows[-1 - depth] = left.get_row(depth)[0] - joined.offset, right.get_row(depth)[1] - joined.offset
    return joined, shift


def lay_out_boxes(boxes: dict[int, Box]) -> None:
    """Set each box's `x` and `row`. Subtrees are packed tightly, and a box is aligned with its deepest child."""
    contours: dict[int, Contour] = {}
    for node_id, box in boxes.items():
        contour = Contour()
        deepest_child = max(box.children, key=lambda child: len(contours[child].rows), default=0)
        for child in box.children:
            contour, boxes[child].x = join_contours(contour, contours.pop(child))
        center = 0.0
        if len(contour.rows) == 1:
            center = sum(contour.get_row(0)) / 2
        elif contour.rows:
            center = boxes[deepest_child].x
        for child in box.children:
            boxes[child].x -= center
        contour.offset -= center
        contour.rows.append((-box.width / 2 - contour.offset, box.width / 2 - contour.offset))
        contours[node_id] = contour
    boxes[DISH_ID].x = HORIZONTAL_GAP - min(left for left, _ in contours[DISH_ID].rows) - contours[DISH_ID].offset
    for box in reversed(boxes.values()):
        for child in box.children:
            boxes[child].x += box.x
            boxes[child].row = box.row + 1


def render_edge(edge: Edge, boxes: dict[int, Box], row_tops: list[int], row_heights: list[int]) -> Iterator[str]:
    source = boxes[edge.source]
    target = boxes[edge.target]
    is_tree_edge = edge.source in target.children
    start_y = row_tops[source.row] + source.height
    curve_y = row_tops[source.row] + row_heights[source.row]
    end_y = row_tops[target.row]
    curve = f"C{source.x:.0f} {curve_y + 18} {target.x:.0f} {end_y - 22} {target.x:.0f} {end_y}"
    path = f"M{source.x:.0f} {start_y}V{curve_y}{curve}{ARROWHEAD_PATH}"
    dashes = "" if is_tree_edge else ' stroke-dasharray="4 3"'
    label = escape_html(edge.label)
    yield f'<g data-source="{edge.source}"><title>{label}</title><path d="{path}" fill="none" stroke="#888"{dashes}/>'
    if is_tree_edge and edge.label != TARGET:
        position = f'x="{source.x + 3:.0f}" y="{start_y + 10}"'
        yield f'<text {position} font-size="9" text-anchor="start" fill="#777">{label}</text>'
    yield "</g>"


def render_box(node_id: int, label: str, box: Box, top: int) -> Iterator[str]:
    fill, stroke = DISH_COLORS if node_id == DISH_ID else NODE_COLORS.get(label, DEFAULT_COLORS)
    text_color = "#fff" if node_id == DISH_ID else "#222"
    corner_radius = 13 if label in ACTIONS else 3
    geometry = f'x="{box.x - box.width / 2:.0f}" y="{top}" width="{box.width:.0f}" height="{box.height}"'
    rectangle = f'<rect {geometry} rx="{corner_radius}" fill="{fill}" stroke="{stroke}"/>'
    yield f'<g data-node="{node_id}"><title>{escape_html(label)}</title>{rectangle}'
    yield f'<text x="{box.x:.0f}" y="{top + 18}" fill="{text_color}">{escape_html(box.name)}</text></g>'
    for index, (caption_id, text) in enumerate(box.captions):
        position = f'x="{box.x:.0f}" y="{top + 33 + CAPTION_LINE_HEIGHT * index}"'
        yield f'<text data-node="{caption_id}" {position} font-size="11" fill="#555">{escape_html(text)}</text>'


def render_svg(recipe: Recipe) -> Iterator[str]:
    """Yield the lines of an SVG image of the flow graph."""
    boxes = build_boxes(recipe)
    lay_out_boxes(boxes)
    # Row 0 is the dish, at the bottom.
    row_heights = [0] * (max(box.row for box in boxes.values()) + 1)
    for box in boxes.values():
        row_heights[box.row] = max(row_heights[box.row], box.height)
    row_tops = [HORIZONTAL_GAP] * len(row_heights)
    for row in reversed(range(len(row_heights) - 1)):
        row_tops[row] = row_tops[row + 1] + row_heights[row + 1] + VERTICAL_GAP
    width = round(max(box.x + box.width / 2 for box in boxes.values()) + 4 * HORIZONTAL_GAP)
    height = row_tops[0] + row_heights[0] + HORIZONTAL_GAP
    language = f' lang="{escape_html(recipe.language)}"' if recipe.language else ""
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
        f'{language} font-family="sans-serif" font-size="14" text-anchor="middle" fill="#222" role="img">'
        f'<title>{escape_html(boxes[DISH_ID].name)}</title><rect width="100%" height="100%" fill="#fff"/>'
    )
    for edge in [*recipe.edges, Edge(recipe.root, DISH_ID, TARGET)]:
        if edge.source in boxes and edge.target in boxes:
            yield from render_edge(edge, boxes, row_tops, row_heights)
    for node_id, box in boxes.items():
        label = "" if node_id == DISH_ID else recipe.nodes[node_id].label
        yield from render_box(node_id, label, box, row_tops[box.row])
    yield "</svg>"
