import json

import pytest

TEXT = "玉ねぎを切り、鍋で炒める。"
NODES = [("玉ねぎ", "F"), ("切", "Ac"), ("鍋", "T"), ("炒め", "Ac")]
EDGES = [("玉ねぎ", "切", "Targ"), ("切", "炒め", "Targ"), ("鍋", "炒め", "T-comp")]


def write_graph(path, nodes, edges):
    graph = {
        "text": TEXT,
        "nodes": [
            {"id": text, "label": label, "start": TEXT.index(text), "end": TEXT.index(text) + len(text)}
            for text, label in nodes
        ],
        "edges": [{"source": source, "target": target, "label": label} for source, target, label in edges],
    }
    path.write_text(json.dumps(graph), "utf-8")


def test_recipe_writes_the_flow_graph_of_a_shift_jis_file(run_command, tmp_path):
    (tmp_path / "a.txt").write_bytes(f"{TEXT}\r\n".encode("cp932"))
    run_command("recipe", "-m", "ja", "a.txt", "-o", "a.json")
    graph = json.loads((tmp_path / "a.json").read_text("utf-8"))
    texts = [node["text"] for node in graph["nodes"]]
    assert [(node["text"], node["label"]) for node in graph["nodes"]] == NODES
    assert [(texts[edge["source"]], texts[edge["target"]]) for edge in graph["edges"]] == [edge[:2] for edge in EDGES]


def test_recipe_writes_dot_from_standard_input(run_command):
    assert run_command("recipe", "-m", "ja", "--format", "dot", stdin="卵を焼く。").startswith("digraph")


def test_recipe_rejects_an_unknown_format_and_a_text_without_actions(run_command):
    assert "not 'png'" in run_command("recipe", "-m", "ja", "-o", "a.png", stdin=TEXT, fails=True)
    assert "no cooking actions" in run_command("recipe", "-m", "ja", fails=True)


def test_eval_counts_the_differences_from_the_annotation(run_command, tmp_path):
    # The annotation omits the tool and its edge, and gives the food's edge a label that the model does not have.
    nodes = [node for node in NODES if node[0] != "鍋"]
    write_graph(tmp_path / "gold.json", nodes, [("玉ねぎ", "切", "Unknown"), ("切", "炒め", "Targ")])
    scores = json.loads(run_command("recipes", "eval", "-m", "ja", "gold.json", "--json"))
    assert scores["entities"] == pytest.approx({"precision": 3 / 4, "recall": 1, "f1": 6 / 7})
    assert scores["pairs"] == pytest.approx({"precision": 1 / 2, "recall": 1, "f1": 2 / 3})
    assert scores["edges"] == pytest.approx({"precision": 1 / 3, "recall": 1 / 2, "f1": 2 / 5})
    assert scores["edges_from_gold"] == pytest.approx({"precision": 1 / 2, "recall": 1 / 2, "f1": 1 / 2})


def test_recipe_reads_files_with_an_underscore_prefix(run_command, tmp_path):
    (tmp_path / "recipes").mkdir()
    for name in ("_rice.txt", "soup.txt"):
        (tmp_path / "recipes" / name).write_text("Boil the water.", "utf-8")
    assert len(run_command("recipe", "-m", "en", "recipes").splitlines()) == 2
