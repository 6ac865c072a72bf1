import json
import pickle
import re
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.synthetic_corpus import any_text

import kugiri
from kugiri import KugiriError, recipes
from kugiri.recipes.graph import sort_topologically
from kugiri.recipes.svg import build_boxes, lay_out_boxes

NIKUJAGA = (Path(__file__).parents[2] / "examples/nikujaga.txt").read_text("utf-8")
SOUP = "Slice the leeks. Melt the butter in a pan and fry the leeks. Add the stock and simmer for 10-15 min."


@pytest.fixture(scope="module")
def readers():
    return {language: recipes.Reader(language) for language in ("ja", "zh", "en")}


def get_text_edges(recipe):
    return {(recipe.nodes[source].text, recipe.nodes[target].text, label) for source, target, label in recipe.edges}


def assert_valid_graph(recipe):
    assert len(sort_topologically(len(recipe.nodes), recipe.edges)) == len(recipe.nodes)
    assert {node.id for node in recipe.nodes} - {edge.source for edge in recipe.edges} == {recipe.root}
    assert all(recipe.text[node.start : node.end] == node.text for node in recipe.nodes)


def test_step_references_groups_implicit_arguments_and_unused_ingredients(readers):
    recipe = pickle.loads(pickle.dumps(readers["ja"]))(NIKUJAGA)
    assert_valid_graph(recipe)
    assert (recipe.title, recipe.nodes[recipe.root].text, recipe.unused) == ("肉じゃが", "盛", ["絹さや"])
    assert get_text_edges(recipe) >= {
        ("切", "(1)", "F-eq"),
        ("砂糖", "A", "F-set"),
        ("400cc", "水", "other-mod"),
        ("煮", "盛", "Targ"),
    }
    assert any(argument.unsaid and "牛肉" in argument.foods for argument in recipe.predicates[-1].arguments)
    assert [[recipe.nodes[action].text for action in branch] for branch in recipe.parallel[0]] == [
        ["む", "切"],
        ["熱", "炒め"],
    ]
    durations = [node["quantity"] for node in recipe.as_dict()["nodes"] if node["label"] == "D"]
    assert durations == [{"value": 15, "maximum": 20, "unit": "分", "seconds": 900}]


def test_predicates_list_their_agent_and_arguments(readers):
    predicates = [
        predicate.text for predicate in readers["ja"]("鍋で水400ccを煮立て、沸騰したら火を止める。").predicates
    ]
    assert predicates[0] == "煮立て/Ac(cook, で: 鍋/T, を: 水/F 400cc/Q)"
    assert predicates[1].startswith("沸騰/Af(food")


def test_renamed_food_is_linked_to_the_action_that_produced_it(readers):
    recipe = readers["zh"]("1. 鸡蛋打散。\n2. 锅中倒油，倒入蛋液炒熟。")
    assert ("打散", "蛋液", "F-eq") in get_text_edges(recipe)


TEXT_FRAGMENTS = (
    '切る 焼いて 卵を 鍋に (1)の A ① 1. 材料 作り方 \n \n- # 加入 盐， 翻炒 Add the salt stir 2 min < & " --- ** 。'
).split(" ")


@given(
    fragments=st.lists(st.sampled_from([*TEXT_FRAGMENTS, " "]) | any_text, max_size=40),
    language=st.sampled_from(["ja", "zh", "en"]),
)
def test_any_text_gives_a_valid_graph_or_a_kugiri_error(readers, fragments, language):
    recipe = None
    with suppress(KugiriError):
        recipe = readers[language]("".join(fragments))
    if recipe:
        assert_valid_graph(recipe)
        ElementTree.fromstring(recipes.written(recipe, "svg"))
        assert json.loads(recipes.written(recipe, "json"))["root"] == recipe.root
        boxes = build_boxes(recipe)
        lay_out_boxes(boxes)
        for left, right in pairwise(sorted(boxes.values(), key=lambda box: (box.row, box.x))):
            assert left.row < right.row or left.x + left.width / 2 < right.x - right.width / 2


def test_titles_are_escaped_in_every_format(readers):
    title = '"];<b>&amp;\\N'
    recipe = readers["en"](f"# {title}\n{SOUP}")
    assert 'label="\\"];<b>&amp;amp;\\\\N"' in recipes.written(recipe, "dot")
    assert title in [element.text for element in ElementTree.fromstring(recipes.written(recipe, "svg")).iter()]
    assert not re.search("<b>|<script", recipes.written(recipe, "html"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no cooking actions"),
        ("It is a fine day.", "no cooking actions"),
        (NIKUJAGA, "use -m ja"),
        ("a" * 50_001, "at most"),
    ],
)
def test_invalid_recipe_error_names_the_cause(readers, text, message):
    with pytest.raises(KugiriError, match=message):
        readers["en"](text)


@given(data=st.data())
def test_corrections_are_kept_and_the_graph_stays_valid(readers, data):
    count = len(readers["en"](SOUP).nodes)
    order = data.draw(st.permutations(range(count)))
    pairs = data.draw(
        st.sets(st.tuples(*[st.integers(0, count - 1)] * 2).filter(lambda pair: pair[0] < pair[1]), max_size=4)
    )
    edges = [(order[a], order[b], "Dest") for a, b in sorted(pairs)]
    recipe = readers["en"](SOUP, edges)
    assert_valid_graph(recipe)
    assert {source: target for source, target, _ in reversed(edges)}.items() <= {edge[:2] for edge in recipe.edges}


def test_fine_tuning_learns_a_new_label_from_a_partial_graph(readers, tmp_path):
    recipe = readers["en"](SOUP)
    ids = {node.text: node.id for node in recipe.nodes}
    graph = recipe.as_dict() | {"edges": [{"source": ids["stock"], "target": ids["simmer"], "label": "Medium"}]}
    (tmp_path / "a.json").write_text(json.dumps([graph] * 8, indent=1), "utf-8")
    recipes.train(tmp_path / "a.json", tmp_path / "model", base="en", entities=False)
    predicted_edges = get_text_edges(recipes.Reader(tmp_path / "model")(SOUP))
    assert predicted_edges >= {("stock", "simmer", "Medium"), ("butter", "Melt", "Targ")}
    assert kugiri.load(tmp_path / "model")(SOUP).entities[0].label == "Ac"


def test_new_model_fits_its_training_graphs(readers):
    graphs = [readers["en"](SOUP.replace("leeks", food)) for food in ("leeks", "onions", "carrots")]
    scores = recipes.score(recipes.train(graphs * 3, base=kugiri.load("en")), graphs)
    assert [counts.f1 for counts in scores.values()] == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("edges", "message"),
    [([(0, 1), (1, 0)], "line 2: the edges contain a cycle"), ([(0, 7)], "line 2: an edge names the node 7")],
)
def test_invalid_graph_error_names_its_line(tmp_path, edges, message):
    nodes = [{"id": i, "label": "F", "start": i, "end": i + 1} for i in range(2)]
    graph = {"text": "ab", "nodes": nodes, "edges": [{"source": a, "target": b, "label": "Targ"} for a, b in edges]}
    (tmp_path / "a").write_text("\n" + json.dumps(graph), "utf-8")
    with pytest.raises(KugiriError, match=message):
        list(recipes.read_graphs(tmp_path / "a"))


def test_node_names_use_dictionary_forms_and_mark_negation(readers):
    recipe = readers["ja"]("りんごの皮をむき、鍋で煮て、沸騰させないで冷ます。")
    assert {"むく", "煮る", "冷ます", "✕ 沸騰"} <= set(map(recipe.format_node_name, recipe.nodes))
    dot = recipes.written(readers["ja"]("沸騰させないで15分煮る。"), "dot")
    assert "✕ 沸騰/" in dot and "煮る/Ac" in dot
    nodes = readers["en"]("Boil the milk. Do not add salt.").as_dict()["nodes"]
    assert {node["text"]: node.get("negated") for node in nodes if node["label"] == "F"} == {"milk": None, "salt": True}


def test_ingredient_listed_twice_is_linked_to_both_mentions(readers):
    recipe = readers["en"]("Ingredients\n100 g sugar\n50 g sugar\nMethod\n1. Melt the sugar.\n2. Sprinkle with sugar.")
    assert len({edge.target for edge in recipe.edges if edge.source in recipe.listed}) == 2


def test_arguments_follow_text_order(readers):
    assert readers["ja"]("水400ccを鍋で煮立てる。").predicates[0].text == "煮立て/Ac(cook, を: 水/F 400cc/Q, で: 鍋/T)"


def test_training_does_not_overwrite_its_input(readers, tmp_path):
    path = tmp_path / "graphs.json"
    content = recipes.written(readers["en"](SOUP), "json")
    path.write_text(content, "utf-8")
    with pytest.raises(KugiriError, match="is also an input"):
        recipes.train(iter([path]), path, base="en")
    assert path.read_text("utf-8") == content


def test_step_references_count_towards_the_entity_limit(readers):
    with pytest.raises(KugiriError, match="at most 3,000 entities"):
        readers["ja"]("1. 水を煮る。\n2. " + "①" * 3500 + "をよくまぜる。")


def test_graph_over_the_length_limit_is_rejected():
    with pytest.raises(KugiriError, match="limit of 50,000 characters"):
        recipes.train([{"text": "a" * 50_001, "nodes": []}], base="en")
