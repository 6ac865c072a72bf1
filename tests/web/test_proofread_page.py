import pytest
from support.domain_corpus import run_server

expect = pytest.importorskip("playwright.sync_api").expect


def test_sentences_are_sorted_by_risk_and_a_suggestion_is_applied(page, tmp_path):
    with run_server(tmp_path, "serve", "-m", "ja") as (_, url):
        page.goto(url.replace("/analyze", "/proofread"))
        page.fill("#text", "😀これは<b>本</b>です。\n\n新しい店がが駅前に開業した。")
        expect(page.locator(".prose").first).to_have_text("😀これは<b>本</b>です。", timeout=60_000)
        expect(page.locator("main")).to_contain_text("never a claim that a sentence is false")
        page.click("#byRisk")
        expect(page.locator("li").first.locator(".finding")).to_have_text(["がが"])
        page.get_by_role("button", name="Use this").click()
        expect(page.locator("#text")).to_have_value("😀これは<b>本</b>です。\n\n新しい店が駅前に開業した。")
        expect(page.locator(".finding")).to_have_count(0)
