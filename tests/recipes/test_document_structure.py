import json

import pytest

from kugiri import KugiriError
from kugiri.recipes.document_structure import parse_structure
from kugiri.recipes.json_ld import convert_to_markdown


def parse_recipe_parts(text):
    """Return the title, the ingredients and the step texts."""
    structure = parse_structure(convert_to_markdown(text) or text)
    steps = [" ".join(structure.step_text[step.start : step.end].split()) for step in structure.steps]
    return structure.title, [(ingredient.name, ingredient.amount) for ingredient in structure.ingredients], steps


@pytest.mark.parametrize(
    "text",
    [
        "卵焼き\n材料（2人分）\n卵 2個\n塩…少々\n作り方\n1. 卵を溶く。\n2. 焼く。\nポイント\n焦がさない。",
        "# 卵焼き\r\n\r\n## 材料\r\n- 卵：2個\r\n- 塩 少々\r\n\r\n## 手順\r\n①卵を溶く。\r\n②焼く。\r\n",
        "卵焼き\n\n・卵　2個\n・塩　少々\n\n(1) 卵を溶く。\n(2) 焼く。",
        "卵焼き\n【材料】卵 2個、塩 少々\n【作り方】\n卵を溶く。\n焼く。",
        "---\ntitle: 卵焼き\ningredients:\n  卵: 2個\n  塩: 少々\n---\n<!-- 下書き"
        " -->\n卵を溶く。\n\n![写真](a.png)\n焼く。",
    ],
)
def test_equivalent_layouts_give_the_same_structure(text):
    assert parse_recipe_parts(text) == ("卵焼き", [("卵", "2個"), ("塩", "少々")], ["卵を溶く。", "焼く。"])


def test_text_without_sections_is_steps_and_wrapped_lines_are_joined():
    assert parse_recipe_parts("洋葱切丁\n加入盐1勺\n翻炒") == (None, [], ["洋葱切丁", "加入盐1勺", "翻炒"])
    assert parse_recipe_parts("- Chop the onion and\n  fry it.\n- Serve.") == (
        None,
        [],
        ["Chop the onion and fry it.", "Serve."],
    )


def test_json_ld_is_read_alone_or_in_a_page():
    steps = [{"@type": "HowToSection", "itemListElement": [{"text": "<p>Beat &amp; salt.</p>"}]}, "Fry."]
    recipe = {
        "@type": ["Recipe"],
        "name": "Eggs",
        "recipeIngredient": ["2 large eggs, beaten"],
        "recipeInstructions": steps,
    }
    text = json.dumps({"@graph": [{"@type": "WebPage"}, recipe]})
    page = f'<!DOCTYPE html><script type="application/ld+json">{text}</script>'
    assert (
        parse_recipe_parts(text)
        == parse_recipe_parts(page)
        == ("Eggs", [("eggs", "2 large")], ["Beat & salt.", "Fry."])
    )
    for invalid_text, message in ((text[:-3], "not valid JSON"), ('{"@type": "Book"}', "no object whose")):
        with pytest.raises(KugiriError, match=message):
            convert_to_markdown(invalid_text)


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("作り方\n1. 切る。\nポイント\n薄く切ります。\n2. 炒める。", ["切る。", "炒める。"]),
        ("作り方\n1. 切る。\nポイント\n1. 薄く。\n2. 速く。", ["切る。"]),
        ("Equipment: frying pan\n1. Beat the eggs.\n2. Fry them.", ["Beat the eggs.", "Fry them."]),
        ("Preparation: 10 minutes\nIngredients\n2 eggs\n\n1. Beat them.\n2. Fry.", ["Beat them.", "Fry."]),
        ("①にらを切る。\n②とりを焼く。\n③②に①を加える。", ["にらを切る。", "とりを焼く。", "②に①を加える。"]),
        ("1.ねぎを切る。\n2.1を炒める。\n3.180℃で焼く。", ["ねぎを切る。", "1を炒める。", "180℃で焼く。"]),
        ("1.5 cups milk\n2.5 g salt\nBoil the milk.", ["Boil the milk."]),
        ("---\r\ntitle: Eggs\r\n---\r\n1. Fry.\r\n## Comments\r\nNice.", ["Fry."]),
        (
            '<!-- saved from url --><html><script type="application/ld+json">{,</script><script'
            ' type="application/ld+json">{"@type": "Recipe", "recipeInstructions": "Fry."}</script>',
            ["Fry."],
        ),
    ],
)
def test_steps_are_separated_from_notes_and_metadata(text, steps):
    assert parse_recipe_parts(text)[2] == steps


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("100 g sugar\nFor the icing:\n50 g sugar", [("sugar", "100 g"), ("sugar", "50 g")]),
        ("sugar\n50 g sugar", [("sugar", "50 g")]),
        ("4 boneless, skinless thighs", [("boneless, skinless thighs", "4")]),
        ("Juice of 1 lemon", [("lemon", "Juice of 1")]),
        ("醤油・みりん 各大さじ1", [("醤油", "大さじ1"), ("みりん", "各大さじ1")]),
    ],
)
def test_ingredient_names_and_amounts_are_split(lines, expected):
    assert parse_recipe_parts(f"Ingredients\n{lines}\nMethod\nMix.")[1] == expected


FULL_RECIPE = '{"@type": "Recipe", "name": "Toast", "recipeInstructions": ["Toast; http://a.b/c, ] &amp;amp; eat."]}'


@pytest.mark.parametrize(
    "scripts",
    [
        ['{"@type": "Recipe", "name": "Stub"}', FULL_RECIPE],
        [f'[{{"@type": "Recipe", "recipeInstructions": []}}, {FULL_RECIPE}]'],
        ['{"Recipe": broken', FULL_RECIPE],
        [f"// <![CDATA[\n{FULL_RECIPE}\n// ]]>"],
        [f"/*<![CDATA[*/{FULL_RECIPE}/*]]>*/"],
        [f"{FULL_RECIPE};"],
        [FULL_RECIPE.replace('"Recipe"', '["Thing", "recipe"]')],
        [FULL_RECIPE.replace("]}", ",],\n}")],
    ],
)
@pytest.mark.parametrize("prolog", ["", '<?xml version="1.0"?>\n<!-- a > b -->'])
def test_json_ld_with_common_syntax_errors_is_read(prolog, scripts):
    page = prolog + "<html>" + "".join(f'<script type="application/ld+json">{script}</script>' for script in scripts)
    assert convert_to_markdown(page) == "# Toast\n## Steps\n1. Toast; http://a.b/c, ] & eat.\n"


def test_truncated_json_ld_is_an_error():
    with pytest.raises(KugiriError, match="not valid JSON"):
        convert_to_markdown(FULL_RECIPE[:-9])


@pytest.mark.parametrize("repeated_text", ["一", "](", "(", " ", "*"])
def test_long_repetition_in_the_ingredients_does_not_affect_the_steps(repeated_text):
    text = f"材料\n塩 {repeated_text * 200_000}x\n材料{repeated_text * 200_000}x\n作り方\n塩を振る。"
    assert parse_structure(text).step_text.strip() == "塩を振る。"
