"""A streaming reader for MediaWiki XML exports."""

from collections.abc import Iterator
from xml.parsers import expat

from kugiri.errors import FormatError
from kugiri.proofread.revisions.ordering import sort_revisions
from kugiri.proofread.revisions.pages import (
    WIKITEXT,
    Page,
    Revision,
    check_page_size,
    check_revision_length,
    create_sentence_splitter,
)
from kugiri.proofread.revisions.timestamps import FIELD_ORDERS, narrow_field_orders
from kugiri.util import files
from kugiri.util.files import FilePath

# Users, files, messages, templates and categories. Talk namespaces, which have odd numbers, are skipped too.
NON_ARTICLE_NAMESPACES = ("2", "6", "8", "10", "14")
# The child elements whose text is collected, by parent element.
FIELDS_BY_ELEMENT = {"page": ("title", "ns"), "revision": ("id", "timestamp", "comment", "model", "text")}
MAX_ELEMENT_DEPTH = 100


def is_text_omitted(attributes: dict[str, str]) -> bool:
    """Whether the `attributes` of an empty <text> element mean that its content is missing, rather than blank."""
    if "deleted" in attributes:
        return True
    # A stub dump, or one whose content failed to load, has each text's size instead of the text.
    if size := attributes.get("bytes"):
        return size != "0"
    return "location" in attributes or "id" in attributes


class ExportHandler:
    """Expat handlers that append each completed page to `pages`."""

    def __init__(self) -> None:
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.buffer_size = files.BLOCK_SIZE
        self.parser.StartElementHandler = self.start_element
        self.parser.EndElementHandler = self.end_element
        self.parser.EntityDeclHandler = self.reject_entity
        self.split_sentences = create_sentence_splitter(WIKITEXT)
        self.pages: list[Page] = []
        self.revisions: list[Revision] = []
        self.open_elements: list[str] = []
        self.field_chunks: dict[str, list[str]] = {}
        self.text_omitted = False
        self.sentence_count = 0
        self.field_orders = set(FIELD_ORDERS)
        self.pending_length = 0  # Characters in the blocks since the last end tag.

    def reject_entity(self, name: str, *_: object) -> None:
        raise FormatError(f"the XML declares the entity {name}, which no MediaWiki export does")

    def start_element(self, name: str, attributes: dict[str, str]) -> None:
        if not self.open_elements and name != "mediawiki":
            raise FormatError(f"the XML is not a MediaWiki export: its root element is <{name}>")
        if len(self.open_elements) >= MAX_ELEMENT_DEPTH:
            raise FormatError(f"the XML exceeds the limit of {MAX_ELEMENT_DEPTH} nested elements")
        if name in FIELDS_BY_ELEMENT:
            self.field_chunks |= {field: [] for field in FIELDS_BY_ELEMENT[name]}
            self.text_omitted = True
        elif self.open_elements and name in FIELDS_BY_ELEMENT.get(self.open_elements[-1], ()):
            self.field_chunks[name] = []
            self.parser.CharacterDataHandler = self.field_chunks[name].append
            if name == "text":
                self.text_omitted = is_text_omitted(attributes)
        self.open_elements.append(name)

    def end_element(self, name: str) -> None:
        self.parser.CharacterDataHandler = None
        self.open_elements.pop()
        self.pending_length = 0
        if name == "revision" and self.is_article():
            self.add_revision()
        elif name == "page" and self.revisions:
            self.pages.append(Page(self.get_field("title"), sort_revisions(self.revisions, self.field_orders)))
            self.revisions = []
            self.sentence_count = 0

    def get_field(self, name: str) -> str:
        return "".join(self.field_chunks.get(name, ()))

    def is_article(self) -> bool:
        namespace = self.get_field("ns").strip() or "0"
        if namespace in NON_ARTICLE_NAMESPACES or namespace[-1] not in "02468":
            return False
        return self.get_field("model") in ("", "wikitext")

    def add_revision(self) -> None:
        text = self.get_field("text")
        check_revision_length(len(text))
        sentences = None if self.text_omitted and not text else self.split_sentences(text)
        if timestamp := self.get_field("timestamp").strip():
            narrow_field_orders(self.field_orders, timestamp)
        self.revisions.append(Revision(self.get_field("id").strip(), timestamp, self.get_field("comment"), sentences))
        self.sentence_count += len(sentences or ())
        check_page_size(len(self.revisions), self.sentence_count)


def read_export(path: FilePath, encoding: str | None) -> Iterator[Page]:
    """Yield the articles of the export at `path`."""
    handler = ExportHandler()
    name = files.get_display_name(path)
    for block in files.read_blocks(path, encoding):
        try:
            handler.pending_length += len(block)
            handler.parser.Parse(block)
            check_revision_length(handler.pending_length)
        except expat.ExpatError as error:
            message = f"the XML is malformed or truncated ({expat.ErrorString(error.code)}); export it again"
            raise FormatError(message).with_location(name, error.lineno) from None
        except FormatError as error:
            raise error.with_location(name, handler.parser.CurrentLineNumber) from None
        yield from handler.pages
        handler.pages.clear()
    if handler.open_elements:
        raise FormatError(f"{name} is truncated: it ends inside <{handler.open_elements[-1]}>; export or copy it again")
