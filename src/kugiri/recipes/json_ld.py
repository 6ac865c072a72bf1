"""Converting a schema.org Recipe in JSON-LD, alone or inside a saved web page, to Markdown."""

import html
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from kugiri.errors import FormatError

PAGE_START = re.compile(r"(?i)\s*+(?:<!--(?s:.*?)-->\s*+|<\?xml[^<>]*+>\s*+)*+<(?:!doctype|html|script|head|body|meta)")
JSON_START = re.compile(r'\s*+(?:\[\s*+)?\{\s*+["}]')
SCRIPT = re.compile(r"(?is)<script\b([^<>]*+)>(.*?)(?:</script|\Z)")
# A string, which is kept, or what sites add to JSON: a comment, a CDATA marker, a trailing comma or a semicolon.
NON_JSON = re.compile(
    r'(?s)("(?:[^"\\]++|\\.)*+"?)|//[^\n]*+|/\*.*?(?:\*/|\Z)|<!\[CDATA\[|\]\]>|<!--|-->|,(?=\s*+[\]}])|;'
)
RECIPE_TYPE = re.compile(r"(?i)\bRecipe\b")
# Sites escape text up to this many times, as in &amp;amp;.
MAX_ESCAPE_DEPTH = 3
BREAK_TAG = re.compile(r"(?i)<(?:br|/p|/li)\b[^<>]*>")
FORMATTING_TAG = re.compile(r"</?(?:a|b|i|p|em|strong|span|div|ol|ul|li|img)\b[^<>]*>")
NUMBERING = re.compile(r"^\d{1,2}[.)]\s+")


def iter_objects(root: object) -> Iterator[dict[str, Any]]:
    """Yield every JSON object within `root`, in document order."""
    stack = [root]
    while stack:
        value = stack.pop()
        if isinstance(value, dict):
            yield value
            stack += reversed(value.values())
        elif isinstance(value, list):
            stack += reversed(value)


def iter_text_lines(value: object) -> Iterator[str]:
    """Yield the lines of a text, a list, a HowToStep, a HowToSection or a PropertyValue."""
    if isinstance(value, list):
        for item in value:
            yield from iter_text_lines(item)
    elif isinstance(value, dict):
        property_text = " ".join(str(value[key]) for key in ("value", "unitText", "name") if key in value)
        yield from iter_text_lines(
            value.get("itemListElement")
            or value.get("text")
            or value.get("item")
            or value.get("@value")
            or property_text
        )
    elif isinstance(value, str):
        for _ in range(MAX_ESCAPE_DEPTH):
            value = html.unescape(FORMATTING_TAG.sub("", BREAK_TAG.sub("\n", value)))
        yield from filter(None, map(str.strip, value.splitlines()))


def find_recipe(sources: Iterable[str]) -> dict[str, Any] | None:
    """Return the first Recipe with instructions, else the first Recipe. Invalid JSON raises only without the former."""
    recipe_without_steps = None
    first_error = None
    for source in sources:
        try:
            value = json.loads(NON_JSON.sub(r"\1", source), strict=False)
        except ValueError as error:
            first_error = first_error or error
            continue
        for candidate in iter_objects(value):
            types = candidate.get("@type")
            names = types if isinstance(types, list) else [types]
            if any(isinstance(name, str) and RECIPE_TYPE.search(name) for name in names):
                if any(iter_text_lines(candidate.get("recipeInstructions"))):
                    return candidate
                recipe_without_steps = recipe_without_steps or candidate
    if first_error:
        raise FormatError(f"the recipe is not valid JSON: {first_error}")
    return recipe_without_steps


def convert_to_markdown(text: str) -> str | None:
    """Return the Recipe in `text` as Markdown, or None if `text` is neither JSON nor an HTML page."""
    is_page = bool(PAGE_START.match(text))
    if not (is_page or JSON_START.match(text)):
        return None
    scripts = (
        match[2]
        for match in SCRIPT.finditer(text)
        if "application/ld+json" in html.unescape(match[1]).lower() and RECIPE_TYPE.search(match[2])
    )
    try:
        recipe = find_recipe(scripts if is_page else [text])
        if recipe is None and is_page:
            raise FormatError("the page has no Recipe in JSON-LD; paste its text instead")
        if recipe is None:
            raise FormatError("the JSON-LD has no object whose @type is Recipe")
        steps = [NUMBERING.sub("", step) for step in iter_text_lines(recipe.get("recipeInstructions"))]
        foods = list(iter_text_lines(recipe.get("recipeIngredient") or recipe.get("ingredients")))
        lines = [f"# {name}" for name in iter_text_lines(recipe.get("name"))][:1]
    except RecursionError:
        raise FormatError("the recipe is not valid JSON: it is nested too deeply") from None
    if foods:
        lines += ["## Ingredients", *(f"- {food}" for food in foods)]
    return "\n".join([*lines, "## Steps", *(f"{number}. {step}" for number, step in enumerate(steps, 1)), ""])
