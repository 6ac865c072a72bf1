"""Rewriting the lines of a corrected document, so that whatever the correction does not touch stays as written."""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from kugiri.corpus.correction.retokenize import UNSPECIFIED_RELATION, RetokenizationError, TokenGroup, align_tokens
from kugiri.corpus.indexed_corpus import TAG_COLUMNS
from kugiri.errors import KugiriError
from kugiri.formats.base import LineReader, get_column_values
from kugiri.formats.conllu import CELL_INDICES, format_cell, format_heads
from kugiri.formats.iob import POSITION_TAG, is_comment, is_tag
from kugiri.formats.registry import FORMATS
from kugiri.text.doc import Doc

# The indices of a CoNLL-U row's cells.
ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)
# A token id within the cell ID or DEPS.
TOKEN_ID = re.compile(r"(?:^|(?<=[|-]))\d+")


class Patch(NamedTuple):
    """A correction of one document.

    Attributes:
        lines: The lines that `old` was read from.
        entity_end_prefixes: The file's prefixes for the last token of an entity and for its only token, as in "LU".
    """

    lines: list[str]
    old: Doc
    new: Doc
    entity_end_prefixes: str

    def format_entity_tag(self, token: int) -> str:
        """The entity tag of a new token, in the file's scheme."""
        tags: list[str | None] = [*get_column_values(self.new, "entity"), None]
        tag = tags[token] or "O"
        if tag == "O" or (tags[token + 1] or "O").startswith("I"):
            return tag
        last_prefix, unit_prefix = self.entity_end_prefixes[0], self.entity_end_prefixes[1]
        return (unit_prefix if tag.startswith("B") else last_prefix) + tag[1:]


def patch_segmented_line(tag_separator: str, patch: Patch) -> list[str]:
    """Patch a line of words, with tags after `tag_separator` if that is not empty. Brackets around words are kept."""

    def format_tokens(doc: Doc) -> list[str]:
        if not tag_separator:
            return list(doc.words)
        tags = get_column_values(doc, "tag")
        return [f"{word}{tag_separator}{tag or ''}" for word, tag in zip(doc.words, tags, strict=True)]

    # White space is at the even indices, and token `i` at `2 * i + 1`.
    parts = re.split(r"(\S+)", patch.lines[0])
    space = parts[-3] if len(parts) > 3 else " "
    old_tokens = format_tokens(patch.old)
    new_tokens = format_tokens(patch.new)
    for group in reversed(list(align_tokens(patch.old, patch.new))):
        replaced = old_tokens[group.old_tokens.start : group.old_tokens.stop]
        replacement = new_tokens[group.new_tokens.start : group.new_tokens.stop]
        if replaced != replacement:
            region = slice(2 * group.old_tokens.start + 1, 2 * group.old_tokens.stop)
            opening, _, closing = " ".join(parts[region][::2]).partition(" ".join(replaced))
            parts[region] = [opening + space.join(replacement) + closing]
    return ["".join(parts)]


def format_new_misc(patch: Patch, token: int, old_misc: str) -> str:
    """The CoNLL-U cell MISC of a token that resegmentation created."""
    items = []
    entity_tag = patch.format_entity_tag(token)
    if entity_tag != "O" or "NE=O" in old_misc:
        items.append(f"NE={entity_tag}")
    _, end = patch.new.offsets[token]
    is_last = token + 1 == len(patch.new)
    if not patch.new.text[end : end + 1].isspace() and (not is_last or "SpaceAfter=No" in old_misc):
        items.append("SpaceAfter=No")
    return "|".join(items) or "_"


def build_conllu_row(patch: Patch, group: TokenGroup, token: int, head: str, old_cells: list[str]) -> str:
    """The row of a new `token`, from the cells of its group's old head."""
    cells = old_cells.copy()
    cells[ID] = str(token + 1)
    cells[HEAD] = head
    if group.is_resegmented:
        cells[FORM] = patch.new.words[token]
        cells[LEMMA] = cells[FEATS] = "_"
        cells[MISC] = format_new_misc(patch, token, old_cells[MISC])
    if token != group.new_head:
        if cells[DEPREL] != "_":
            cells[DEPREL] = UNSPECIFIED_RELATION
        if cells[DEPS] != "_":
            cells[DEPS] = f"{head}:{UNSPECIFIED_RELATION}"
    for name in TAG_COLUMNS:
        cells[CELL_INDICES[name]] = format_cell(get_column_values(patch.new, name)[token])
    return "\t".join(cells)


def patch_conllu(patch: Patch) -> list[str]:
    """Patch a CoNLL-U sentence. Multi-word tokens, empty nodes and enhanced dependencies are renumbered."""
    heads = format_heads(get_column_values(patch.new, "head"), range(len(patch.new)))
    group_by_id = {}
    for group in align_tokens(patch.old, patch.new):
        group_by_id.update({str(token + 1): group for token in group.old_tokens})

    def renumber_id(match: re.Match[str]) -> str:
        return str(group_by_id[match[0]].new_head + 1) if match[0] in group_by_id else match[0]

    patched = []
    for line in patch.lines:
        if line.startswith("#"):
            patched.append(line)
            continue
        cells = line.split("\t")
        cells[DEPS] = TOKEN_ID.sub(renumber_id, cells[DEPS])
        if cells[ID].isdigit():
            group = group_by_id[cells[ID]]
            if int(cells[ID]) - 1 == group.old_head:
                patched += [build_conllu_row(patch, group, token, heads[token], cells) for token in group.new_tokens]
            continue
        if re.fullmatch(r"\d+-\d+", cells[ID]):
            groups = [group_by_id[token_id] for token_id in cells[ID].split("-") if token_id in group_by_id]
            if any(group.is_resegmented for group in groups):
                raise RetokenizationError(f"the correction changes the multi-word token {cells[FORM]!r}")
        cells[ID] = TOKEN_ID.sub(renumber_id, cells[ID])
        patched.append("\t".join(cells))
    return patched


def format_position_tags(words: list[str], scheme: str) -> str:
    """A tag for each character. `scheme` has the tags for a word's first, middle, last and only character."""
    begin, middle, end, single = list(scheme)
    return "".join(begin + middle * (len(word) - 2) + end if len(word) > 1 else single for word in words)


def patch_iob(patch: Patch) -> list[str]:
    """Patch IOB columns. A new word's other columns are those of the word that it replaces."""
    comments = [line for line in patch.lines if is_comment(line)]
    delimiter = "\t" if "\t" in patch.lines[-1] else " "
    rows = [line.split("\t" if delimiter == "\t" else None) for line in patch.lines if not is_comment(line)]
    is_numbered = all(len(row) > 2 and row[0] == str(number) for number, row in enumerate(rows, 1))
    word_column = 1 if is_numbered else 0
    tag_column = max(column for column, cell in enumerate(rows[0]) if column > word_column and is_tag(cell))
    if POSITION_TAG.fullmatch(rows[0][tag_column]):  # There is a row for each character.
        scheme = "BMES" if any(row[tag_column] in "MES" for row in rows) else "BIIB"
        for row, tag in zip(rows, format_position_tags(patch.new.words, scheme), strict=True):
            row[tag_column] = tag
        return comments + [delimiter.join(row) for row in rows]

    patched = []
    for group in align_tokens(patch.old, patch.new):
        for token in group.new_tokens:
            row = rows[group.old_head].copy()
            if is_numbered:
                row[0] = str(token + 1)
            row[word_column] = patch.new.words[token]
            if group.is_resegmented and row[tag_column] != "_":
                row[tag_column] = patch.format_entity_tag(token)
            patched.append(delimiter.join(row))
    return comments + patched


def build_json_token(patch: Patch, group: TokenGroup, token: int, old_token: Any) -> Any:
    """The JSON value of a new `token`, from that of its group's old head."""
    if isinstance(old_token, str):
        return patch.new.words[token]
    if not group.is_resegmented:
        fields = dict(old_token)
    else:
        fields = {"text": patch.new.words[token]}
        if "start" in old_token:
            fields["start"], fields["end"] = patch.new.offsets[token]
    for name, values in patch.new.annotations.items():
        if name != "arguments" and values[token] is not None:
            fields[name] = values[token]
    return fields


def patch_json(patch: Patch) -> list[str]:
    record = json.loads(patch.lines[0])
    fields = {"tokens": record} if isinstance(record, list) else record
    tokens_key = "tokens" if "tokens" in fields else "words"
    old_tokens = fields.get(tokens_key)
    if not old_tokens or "gaps" in record:
        return rewrite_document("jsonl", patch)
    has_per_token_list = any(
        isinstance(value, list) and len(value) == len(patch.old)
        for key, value in fields.items()
        if key not in (tokens_key, "entities", "sentences")
    )
    if patch.old.gaps != patch.new.gaps and (has_per_token_list or "arguments" in patch.old.annotations):
        raise RetokenizationError("the record has other values that are indexed by token")
    new_tokens = []
    for group in align_tokens(patch.old, patch.new):
        new_tokens += [build_json_token(patch, group, token, old_tokens[group.old_head]) for token in group.new_tokens]
    patched = new_tokens if isinstance(record, list) else record | {tokens_key: new_tokens}
    return [json.dumps(patched, ensure_ascii=False)]


def rewrite_document(format_name: str, patch: Patch) -> list[str]:
    """Write the new document with the format's writer, if that writer reproduces the old lines."""
    write = FORMATS[format_name].write
    if write is None or [line.split() for line in write([patch.old])] != [line.split() for line in patch.lines]:
        raise RetokenizationError(f"writing {format_name} would not reproduce the document's lines")
    return list(write([patch.new]))


PATCHER_BY_FORMAT: dict[str, Callable[[Patch], list[str]]] = {
    "words": partial(patch_segmented_line, ""),
    "slash": partial(patch_segmented_line, "/"),
    "underscore": partial(patch_segmented_line, "_"),
    "conllu": patch_conllu,
    "iob": patch_iob,
    "jsonl": patch_json,
}


def summarize_annotations(doc: Doc) -> list[object]:
    """The values that must survive writing `doc` and reading it back."""
    columns = [list(get_column_values(doc, name)) for name in (*TAG_COLUMNS, "head")]
    return [doc.words, [entity.text for entity in doc.entities], *columns]


def apply_patch(format_name: str, patch: Patch) -> list[str]:
    """The new lines, verified by reading them back. Raises `RetokenizationError` if they cannot be written."""
    read = FORMATS[format_name].read
    try:
        lines = PATCHER_BY_FORMAT.get(format_name, partial(rewrite_document, format_name))(patch)
        reread_docs = list(read(LineReader(lines))) if read else []
    except (KugiriError, ValueError, LookupError) as error:
        raise RetokenizationError(f"the document cannot be patched as {format_name}: {error}") from error
    if list(map(summarize_annotations, reread_docs)) != [summarize_annotations(patch.new)]:
        raise RetokenizationError(f"the patched lines do not read back from {format_name} as the corrected document")
    return lines
