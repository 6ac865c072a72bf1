from kugiri.formats.html import escape_html, render_page


def test_markup_and_control_characters_are_escaped():
    assert escape_html('<a b="c">\x1b') == r"&lt;a b=&quot;c&quot;&gt;\x1b"


def test_a_page_escapes_its_title_and_forbids_scripts():
    page = "".join(render_page("</title>", "p { margin: 0 }", ["<p>雨</p>"], "ja"))
    assert "<title>&lt;/title&gt;</title>" in page
    assert '<html lang="ja">' in page
    assert "default-src 'none'" in page
    assert page.endswith("<body><p>雨</p></body></html>")
