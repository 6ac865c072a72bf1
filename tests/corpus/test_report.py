import warnings

import pytest
from support.domain_corpus import run_server
from support.synthetic_corpus import generate_treebank

import kugiri
from kugiri import Doc, corpus

expect = pytest.importorskip("playwright.sync_api").expect

HTML = "<img/src=x/onerror=alert(1)></text>$x^$"


def test_a_report_is_one_page_whose_text_stays_text(page, tmp_path):
    docs = [*generate_treebank(60), Doc.from_words([HTML, HTML], {"tag": ["名詞", HTML]})]
    with warnings.catch_warnings(action="error"):
        corpus.report(docs, tmp_path / "a.html", test=docs[-2:], tags="tag")
        corpus.report_comparison({"甲": docs, HTML: docs}, tmp_path / "b.html")
    requests = []
    page.on("request", requests.append)
    page.goto((tmp_path / "a.html").as_uri())
    expect(page.locator("svg text", has_text="名詞")).to_be_visible()
    expect(page.locator("td", has_text=HTML).first).to_be_attached()
    assert all(section.locator("p").inner_text().endswith(".") for section in page.locator("section").all())
    page.goto((tmp_path / "b.html").as_uri())
    expect(page.locator("svg text", has_text="<img/src").first).to_be_visible()
    assert (page.locator("img, script").count(), len(requests)) == (0, 2)


def test_a_suggestion_is_accepted_on_the_annotation_page(page, tmp_path):
    docs = [Doc.from_words(doc.words) for doc in generate_treebank(300)]
    kugiri.write_corpus([*docs, Doc.from_words(["草", "花", "が", "鳥", "を", "見る"])], tmp_path / "corpus")
    with run_server(tmp_path, "corpus", "review", "corpus", "--project", "p", "--top", "1", "--no-browser") as (_, url):
        page.goto(url)
        expect(page.locator(".suggestion")).to_contain_text("草花", timeout=60_000)
        expect(page.locator(".suggestion")).to_contain_text("corpus, line 301")
        page.keyboard.press("a")
        expect(page.locator(".empty")).to_be_visible(timeout=60_000)
    assert corpus.correct(tmp_path / "corpus", tmp_path / "p", tmp_path / "out").changed == [301]
