import json

import pytest
from support.domain_corpus import run_server

expect = pytest.importorskip("playwright.sync_api").expect


def test_hover_highlights_a_node_and_a_corrected_edge_persists(page, tmp_path):
    with run_server(tmp_path, "serve", "-m", "en") as (_, url):
        page.goto(url.replace("/analyze", "/recipe"))
        page.fill("#text", "Melt the butter <b>now</b>. Add the stock and simmer.")
        expect(page.locator(".recipe-text")).to_contain_text("<b>now</b>", timeout=60_000)
        page.locator("svg g[data-node]", has_text="stock").hover()
        expect(page.locator(".recipe-text .highlighted")).to_have_text("stock")
        page.locator("svg g[data-node]", has_text="stock").click()
        page.get_by_role("button", name="Change").click()
        page.locator(".recipe-text [data-node]", has_text="simmer").click()
        expect(page.locator(".edge b")).to_have_text("simmer")
        page.reload()
        with page.expect_download() as download:
            page.get_by_role("button", name="Save the graph").click()
        graph = json.loads(download.value.path().read_text("utf-8"))
    node_texts = [node["text"] for node in graph["nodes"]]
    assert ("stock", "simmer") in {(node_texts[edge["source"]], node_texts[edge["target"]]) for edge in graph["edges"]}
