"""`correct`: a copy of a corpus file with a review's answers applied, and every other line unchanged."""

import codecs
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from kugiri.annotation.project import Project
from kugiri.annotation.records import Mark
from kugiri.corpus.correction.patch import Patch, apply_patch
from kugiri.corpus.correction.retokenize import MajorityTagLookup, RetokenizationError, apply_corrections
from kugiri.corpus.indexed_corpus import TAG_COLUMNS
from kugiri.errors import KugiriError
from kugiri.formats.registry import read_corpus, resolve_format, resolve_writable_format
from kugiri.text.doc import Doc
from kugiri.util import files, outputs
from kugiri.util.encoding import DECODE_ERRORS, SAMPLE_BYTES, detect_encoding
from kugiri.util.files import FilePath

LINE_END = re.compile(r"(\r\n?|\n)")
BYTE_ORDER_MARK = "\ufeff"


class Corrections(NamedTuple):
    """The result of `correct`.

    Attributes:
        changed: The first line number of each sentence that was corrected.
        left: The same for each sentence that was left unchanged, since correcting it would lose annotation.
    """

    changed: list[int]
    left: list[int]


def collect_marks(project: Project) -> dict[str, list[Mark]]:
    """The annotations of boundaries and tags that were made in the project, by sentence text."""
    marks_by_text = defaultdict(list)
    texts = project.sentences
    for answer in project.answers:
        if answer.source != "imported":
            for mark in answer.marks:
                if mark.column in ("gaps", *TAG_COLUMNS):
                    marks_by_text[texts[mark.sentence]].append(mark)
    return marks_by_text


def scan_corpus(docs: Iterable[Doc], reviewed_texts: set[str]) -> tuple[list[Doc], MajorityTagLookup]:
    """The documents whose text was reviewed, and the majority tags of the whole corpus."""
    tag_counts = Counter[tuple[str, str, str]]()
    reviewed_docs = []
    for doc in docs:
        for column in doc.annotations.keys() & TAG_COLUMNS:
            tag_counts.update(zip([column] * len(doc), doc.words, doc.annotations[column], strict=True))
        if doc.text in reviewed_texts:
            reviewed_docs.append(doc)
    majority_tags = {(column, word): tag for (column, word, tag), _ in reversed(tag_counts.most_common()) if tag}
    return reviewed_docs, lambda column, word: majority_tags.get((column, word))


def find_doc_lines(doc: Doc, lines: Sequence[str], format_name: str) -> slice:
    """The line of `doc` or, in a columnar format, all lines between the blank lines around it."""
    start = doc.line_numbers[0] - 1
    end = doc.line_numbers[-1]
    if format_name in ("conllu", "iob"):
        while start and lines[start - 1].strip():
            start -= 1
        while end < len(lines) and lines[end].strip():
            end += 1
    return slice(start, end)


def detect_entity_end_prefixes(text: str) -> str:
    """The value of `Patch.entity_end_prefixes` for a file with this `text`: BILOU, BIOES or plain BIO."""
    return next((prefixes for prefixes in ("LU", "ES") if re.search(rf"[\s=][{prefixes}]-[A-Z]", text)), "IB")


def patch_text(
    text: str, format_name: str, docs: list[Doc], project: Project, get_majority_tag: MajorityTagLookup
) -> tuple[str, Corrections]:
    """Apply the project's answers to the lines of `docs` within `text`, a whole corpus file."""
    parts = LINE_END.split(text)
    lines = parts[::2]
    line_ends = [*parts[1::2], ""]
    entity_end_prefixes = detect_entity_end_prefixes(text)
    marks_by_text = collect_marks(project)
    changed, left = [], []
    # From the end, so that the line numbers of the remaining documents stay valid.
    for doc in reversed(docs):
        region = find_doc_lines(doc, lines, format_name)
        try:
            corrected = apply_corrections(doc, marks_by_text.get(doc.text, ()), get_majority_tag)
            if corrected is None:
                continue
            new_lines = apply_patch(format_name, Patch(lines[region], doc, corrected, entity_end_prefixes))
        except RetokenizationError:
            left.append(doc.line_numbers[0])
            continue
        inner_line_ends = [line_ends[region.start] or "\n"] * (len(new_lines) - 1)
        line_ends[region] = [*inner_line_ends, line_ends[region.stop - 1]]
        lines[region] = new_lines
        changed.append(doc.line_numbers[0])
    patched = "".join(line + line_end for line, line_end in zip(lines, line_ends, strict=True))
    return patched, Corrections(changed[::-1], left[::-1])


def encode_like_original(text: str, original: bytes, encoding: str) -> bytes:
    """Encode `text`, reusing the bytes of each line that `original` has: a legacy code page may not round-trip."""
    name = codecs.lookup(encoding).name
    if name == "utf-16" and original.startswith(codecs.BOM_UTF16_BE):
        return codecs.BOM_UTF16_BE + text.encode("utf-16-be")
    if name.startswith(("utf", "iso2022")):
        return text.encode(encoding)
    bytes_by_line = {line.decode(encoding, DECODE_ERRORS): line for line in original.splitlines()}
    return b"".join(bytes_by_line.get(part) or part.encode(encoding) for part in LINE_END.split(text))


def correct(
    corpus: FilePath,
    project: Project | FilePath,
    output: FilePath,
    *,
    input_format: str | None = None,
    encoding: str | None = None,
) -> Corrections:
    """Write a copy of a corpus file with the answers of its review, in the same format, encoding and line ends.

    Args:
        corpus: One of the files that were reviewed.
        project: The project that `review` created, or its path.
        output: The file to write.
        input_format: The corpus format. By default it follows from the extension.
        encoding: The text encoding. By default it is detected.

    Returns:
        The line numbers of the sentences that were changed, and of those that could not be.

    Raises:
        KugiriError: The corpus has no sentence of the project, or `output` would replace an input.
    """
    if not isinstance(project, Project):
        with Project(project) as opened:
            return correct(corpus, opened, output, input_format=input_format, encoding=encoding)
    outputs.check_output(output, inputs=[corpus, project.path])
    corpus_name = files.get_display_name(corpus)
    if not Path(corpus).is_file():
        raise KugiriError(f"{corpus_name} is not a file, and a corpus to correct is read twice")
    format_name = resolve_format(corpus, input_format)
    if files.get_extension(output) not in ("", files.get_extension(corpus)):
        try:
            resolve_writable_format(output, format_name)
        except KugiriError as error:
            raise KugiriError(f"the corrected corpus is in its own format, {format_name}: {error}") from None
    docs, get_majority_tag = scan_corpus(read_corpus(corpus, input_format, encoding=encoding), set(project.sentences))
    if not docs:
        raise KugiriError(f"{corpus_name} has none of the sentences of {project.database.name}")

    with files.open_binary(corpus) as stream:
        original = stream.read()
    encoding = encoding or detect_encoding(original[:SAMPLE_BYTES], None)
    text = original.decode(encoding, DECODE_ERRORS)
    prefix = BYTE_ORDER_MARK if text.startswith(BYTE_ORDER_MARK) else ""
    patched, corrections = patch_text(text.removeprefix(prefix), format_name, docs, project, get_majority_tag)
    try:
        encoded = encode_like_original(prefix + patched, original, encoding)
    except UnicodeError:
        raise KugiriError(
            f"a corrected line cannot be written in {encoding}; convert the corpus to UTF-8 first"
        ) from None
    with outputs.open_atomic_writer(output) as writer:
        writer.write(encoded)
    return corrections
