"""The document skeleton and the escaping function of every HTML report."""

import html
from collections.abc import Iterable, Iterator

from kugiri.formats.base import escape_control_characters

# A report is one self-contained file: it runs no script and loads no resource.
CONTENT_SECURITY_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
PAGE_END = "</body></html>"


def escape_html(text: str) -> str:
    """Escape `text` for an element's content or a quoted attribute value, and make control characters visible."""
    return html.escape(escape_control_characters(text))


def format_page_start(title: str, style: str, language: str | None = None) -> str:
    """Return a document up to and including `<body>`.

    Args:
        title: The title, as plain text.
        style: The CSS, which is not escaped.
        language: The `lang` attribute of the document.
    """
    language_attribute = f' lang="{escape_html(language)}"' if language else ""
    return f"""<!DOCTYPE html>
<html{language_attribute}><head><meta charset="utf-8">\
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{CONTENT_SECURITY_POLICY}">
<title>{escape_html(title)}</title>
<style>
{style.strip()}
</style></head><body>"""


def render_page(title: str, style: str, body: Iterable[str], language: str | None = None) -> Iterator[str]:
    """Yield the lines of a document whose `body` is lines of HTML. See `format_page_start` for the rest."""
    yield format_page_start(title, style, language)
    yield from body
    yield PAGE_END
