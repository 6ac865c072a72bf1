"""The annotation and analysis pages, driven by keyboard in headless Chromium."""

import pytest
from support.domain_corpus import GOLD_DOCS, NAME, NAMES, TEXTS, run_server

import kugiri
from kugiri.annotation.sentence_annotation import SentenceAnnotation

HTML_TEXT = "<img src=x onerror=alert(1)><b>𠮷村</b>说<script>alert(2)</script>"
expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)


@pytest.fixture
def project(tmp_path, page):
    """A project that a server also has open, with `page` showing its first question."""
    with kugiri.Project(tmp_path / "domain", "zh") as project:
        project.add_text([*TEXTS, HTML_TEXT])
        with run_server(tmp_path, "annotate", "domain", "--author", "tester", "--no-browser") as (server, url):
            project.server = server
            page.goto(url)
            page.wait_for_selector(".question .row")
            yield project


def press_keys(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        page.wait_for_selector("[aria-busy=true]", state="detached")


def get_query_text(page):
    return page.locator(".prompt h1 span").inner_text()


def describe_marks(project, answer):
    return {(mark.column, project.sentences[mark.sentence][mark.start : mark.end], mark.value) for mark in answer.marks}


def open_sentence_editor(page, query):
    """From the annotation page, search for `query` and open the top result."""
    press_keys(page, "/")
    expect(page.locator("#search")).to_be_focused()
    page.keyboard.insert_text(query)
    expect(page.locator(".results li").first).to_contain_text(query)
    press_keys(page, "Enter", "Enter")
    expect(page.locator(".sentence-editor .row")).to_be_visible()


def test_answers_for_every_component_persist_across_reload_and_change_the_model(page, project, tmp_path, zh):
    word = get_query_text(page)
    assert any(word in name for name in NAMES)
    assert page.locator(".question .row").count() >= 2
    press_keys(page, "w", "Enter")
    expect(page.locator(".update-list .change ins").first).to_contain_text(word)

    press_keys(page, ".")
    tag_query = get_query_text(page)
    press_keys(page, "e", "Enter", ".", "z")
    page.keyboard.insert_text("侠客")
    press_keys(page, "Enter")
    expect(page.locator(".palette")).to_contain_text("侠客")
    entity_query = get_query_text(page)
    press_keys(page, "Enter", ".")
    head_query = get_query_text(page)
    press_keys(page, "0", "Enter")

    page.reload()
    expect(page.locator(".tabs button")).to_have_text(["Words1", "Tags1", "Entities1", "Heads1"])
    expect(page.locator(".tabs [aria-pressed=true]")).to_contain_text("Heads")
    word_answer, tag_answer, entity_answer, head_answer = project.answers
    for mark in word_answer.marks:
        annotation = SentenceAnnotation(project.sentences[mark.sentence], [mark])
        assert word in kugiri.Doc(annotation.text, annotation.boundary_labels).words
    assert describe_marks(project, tag_answer) == {("pos", tag_query, "PROPN")}
    assert ("entity", entity_query, "侠客") in describe_marks(project, entity_answer)
    assert describe_marks(project, head_answer) == {("head", head_query, None)}
    assert {(answer.author, answer.seconds > 0) for answer in project.answers} == {("tester", True)}

    with page.expect_download() as download:
        page.locator("#download-model").press("Enter")
    download.value.save_as(tmp_path / "my.kugiri")
    unseen_text = f"大家都在等{word}回家。"
    assert word in kugiri.load(tmp_path / "my.kugiri").cut(unseen_text)
    assert word not in zh.cut(unseen_text)


def test_skip_and_undo_work_across_reload(page, project):
    first_query = get_query_text(page)
    press_keys(page, "s")
    second_query = get_query_text(page)
    press_keys(page, "Enter")
    assert [bool(answer.marks) for answer in project.answers] == [False, True]
    page.reload()
    page.wait_for_selector(".question .row")
    for expected in (second_query, first_query):
        press_keys(page, "u")
        assert get_query_text(page) == expected
    assert first_query != second_query
    assert project.answers == []


def test_one_row_can_be_edited_or_excluded(page, project):
    press_keys(page, "w", "ArrowDown", "1", "Enter", "ArrowDown", "x", "Enter")
    edited_answer, partial_answer = project.answers
    marks_and_spots = zip(edited_answer.marks, edited_answer.question.spots, strict=True)
    inner_labels = [mark.value[spot.start + 1 - mark.start] for mark, spot in marks_and_spots]
    assert inner_labels[:2] == ["|", "-"]
    included_spots = partial_answer.question.spots[1:]
    assert [mark.sentence for mark in partial_answer.marks] == [spot.sentence for spot in included_spots]


def test_a_key_moves_the_start_of_an_entity_selection(page, project):
    press_keys(page, ".", ".")
    selection = page.locator(".row").first.locator(".selected")
    press_keys(page, "ArrowRight")
    initial_length = selection.count()
    press_keys(page, "a")
    assert selection.count() == initial_length + 1


def test_searched_sentence_can_be_corrected_and_html_is_escaped(page, project):
    open_sentence_editor(page, "𠮷村")
    assert page.locator("main img, main b:text('𠮷村'), main script").count() == 0
    press_keys(page, ".", ".")
    page.locator(".sentence-editor .char", has_text="𠮷").click()
    while page.locator(".sentence-editor .selected").last.inner_text() != "村":
        press_keys(page, "Shift+ArrowRight")
    press_keys(page, "1", "Enter")
    assert "𠮷村" in [span.text for span in project.analysis(len(TEXTS)).entities]
    expect(page.locator(".sentence-editor .note")).to_have_text("Saved")
    press_keys(page, ".", "Shift+Enter", "Escape")
    assert None not in project.analysis(len(TEXTS)).annotations["head"]

    page.get_by_role("link", name="Analyze").click()
    page.fill("#text", HTML_TEXT)
    expect(page.locator("#results h2")).to_have_text([HTML_TEXT])
    assert page.locator("main img, main script").count() == 0


def test_edited_boundary_is_saved_with_adjacent_words(page, project, zh):
    open_sentence_editor(page, NAME + "走进")
    for offset in (1, 2, 3):
        if zh(TEXTS[0]).gaps[offset] == kugiri.BOUNDARY:
            press_keys(page, "Space")
        press_keys(page, "ArrowRight")
    press_keys(page, "Enter")
    assert [mark[1:] for mark in project.answers[0].marks] == [("gaps", 0, 4, "|---|")]


@pytest.mark.parametrize("leave_page", [lambda page: page.reload(), lambda page: page.click("nav a[href='/mark']")])
def test_correction_is_saved_on_navigation_and_displayed_on_undo(page, project, leave_page):
    open_sentence_editor(page, "朋友")
    press_keys(page, "Space")
    leave_page(page)
    expect(page.locator(".statistics b").first).to_have_text("1")
    page.click("nav a[href='/mark']")
    page.wait_for_selector(".question .row")
    press_keys(page, "u")
    expect(page.locator(".sentence-editor .note")).to_have_text("Undone")
    expect(page.locator(".sentence-editor .row")).to_contain_text("朋友")
    assert project.answers == []


def test_reverted_resize_or_head_move_preserves_other_annotations(page, project):
    project.answer(
        [
            kugiri.Mark(0, "entity", 0, 10, "O"),
            kugiri.Mark(0, "entity", 0, 4, "PER"),
            kugiri.Mark(0, "entity", 4, 6, "LOC"),
        ]
    )
    open_sentence_editor(page, NAME + "走进")
    press_keys(page, ",", ",", *["Shift+ArrowRight"] * 2, *["Shift+ArrowLeft"] * 2, ".")
    assert [(span.text, span.label) for span in project.analysis(0).entities] == [(NAME, "PER"), ("走进", "LOC")]
    press_keys(page, "ArrowRight", "ArrowRight", "0")
    expect(page.locator(".arc.root")).to_have_count(1)


def test_ime_composition_does_not_trigger_shortcuts(page, project):
    press_keys(page, ",", ",", "z")
    ime = page.context.new_cdp_session(page)
    ime.send("Input.imeSetComposition", {"text": "xiake", "selectionStart": 5, "selectionEnd": 5})
    for code in ("KeyS", "Digit1", "Enter", "Escape"):
        ime.send(
            "Input.dispatchKeyEvent",
            {"type": "rawKeyDown", "key": "Process", "code": code, "windowsVirtualKeyCode": 229},
        )
    ime.send("Input.insertText", {"text": "侠客"})
    expect(page.locator("#new-label")).to_have_value("侠客")
    expect(page.locator("#new-label")).to_be_focused()
    assert (project.answers, "侠客" in project.labels) == ([], False)
    # Outside a text field, a shortcut works although the IME replaces `event.key`.
    press_keys(page, "Escape")
    ime.send(
        "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Process", "code": "KeyS", "windowsVirtualKeyCode": 229}
    )
    page.wait_for_selector("[aria-busy=true]", state="detached")
    assert [answer.marks for answer in project.answers] == [()]


def test_second_tab_gets_a_different_question(page, project):
    other_page = page.context.new_page()
    other_page.goto(page.url)
    assert get_query_text(other_page) != get_query_text(page)
    for tab in (page, other_page):
        press_keys(tab, "Enter")
    assert len(project.answers) == 2


def test_unsaved_answer_stays_on_the_page_when_the_server_is_down(page, project):
    word = get_query_text(page)
    project.server.kill()
    project.server.wait()
    press_keys(page, "w", "Enter")
    expect(page.locator("#alert")).to_contain_text("does not answer")
    assert get_query_text(page) == word


def test_progress_page_plots_curves_in_three_languages(page, project):
    project.add_corpus(GOLD_DOCS[-6:], held_out=True)
    press_keys(page, "w", "Enter")
    page.get_by_role("link", name="Progress").click()
    expect(page.locator("[data-layer=words] .chart circle")).to_have_count(2)
    expect(page.locator(".recommendation h1")).to_contain_text("The next ten minutes")
    for language, title in (("ja", "次の 10 分"), ("zh", "接下来十分钟")):
        page.select_option("#language", language)
        expect(page.locator(".recommendation h1")).to_contain_text(title)
    with page.expect_download() as download:
        page.get_by_role("button", name="CoNLL-U").click()
    assert download.value.suggested_filename == "domain.conllu"


def test_analysis_page_works_with_a_token(page, tmp_path):
    with run_server(tmp_path, "serve", "-m", "ja", "--token", "0123456789abcdef") as (_, url):
        page.goto(url.partition("#")[0])
        expect(page.locator("#alert")).to_contain_text("token")
        page.goto(url)
        page.fill("#text", "太郎は本を買った。")
        expect(page.locator(".word .reading").nth(2)).to_have_text("ホン")
        expect(page.locator(".word.entity")).to_contain_text("太郎")
        expect(page.locator(".arc")).to_have_count(7)
        assert "token" not in page.url
