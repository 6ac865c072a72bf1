"""Labeling each sentence with an edit class (its level), according to what later edits did to it."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz, process

from kugiri.analyzer import load
from kugiri.errors import KugiriError
from kugiri.pipeline.form_selection import dictionary
from kugiri.proofread.labels import CORRECTED, EXTENDED, KEPT, REWORDED, Label
from kugiri.proofread.revisions.fact_diff import NEGATION, FactExtractor
from kugiri.proofread.revisions.history import read_history
from kugiri.proofread.revisions.pages import Page, Revision
from kugiri.proofread.revisions.sentence_matching import (
    MAX_COMPARED_LENGTH,
    MIN_SENTENCE_LENGTH,
    MIN_VERSION_SIMILARITY,
    REVERT_WINDOW,
    find_difference,
    match_sentence_versions,
    remove_reverts,
)
from kugiri.proofread.text_blocks import PLACEHOLDER, Context, Sentence, compute_contexts, is_complete_sentence
from kugiri.text.language_detection import detect_language
from kugiri.util.files import FilePath

# A sentence that survives this many revisions is stable, and gets level 0.
MIN_STABLE_REVISIONS = 10
# An edit that changes more pages, or removes more sentences, is a bulk edit and yields no labels.
MAX_CHANGED_PAGES = 10
MAX_REMOVED_SENTENCES = 20
# A replacement that one edit makes this many times is a search and replace.
MIN_BULK_REPLACEMENTS = 4
# An edit that deletes more sentences than this cuts or moves a passage, rather than rejecting each sentence.
MAX_DELETED_SENTENCES = 3
# Characters. Longer sentences are not labeled.
MAX_SENTENCE_LENGTH = 400


class EditClassification(NamedTuple):
    level: int
    lost_facts: list[str]
    gained_facts: list[str]


class SentenceOrigin(NamedTuple):
    """A sentence as it was first written."""

    revision_index: int
    sentence: Sentence
    context: Context


class RecordedLabel(NamedTuple):
    """A label that is withdrawn if its sentence is restored within `REVERT_WINDOW` of `revision_index`."""

    revision_index: int
    label: Label


@lru_cache(1 << 14)
def normalize_sentence(text: str) -> str:
    """Return a key that ignores differences of character width, spacing and punctuation style."""
    return "".join(dictionary.normalize_key(text).split()).replace("。", ".").replace("、", ",")


def is_prose(sentence: Sentence) -> bool:
    """Whether `sentence` is a complete Japanese or Chinese sentence of a length that is labeled."""
    return (
        MIN_SENTENCE_LENGTH <= len(sentence.text) <= MAX_SENTENCE_LENGTH
        and is_complete_sentence(sentence)
        and bool(detect_language([sentence.text]))
    )


def classify_edit(
    extractor: FactExtractor, before: str, after: str, removed: Sequence[str], added: Sequence[str]
) -> EditClassification | None:
    """Classify the change from `before` to `after`. Return None if facts only moved between sentences.

    `removed` and `added` are all the sentences that the same revision removed and added.
    """
    if after and before.count(PLACEHOLDER) != after.count(PLACEHOLDER):
        return None
    lost_facts = extractor.find_missing_facts(before, after)
    gained_facts = extractor.find_missing_facts(after, before)
    if after and NEGATION in (*lost_facts, *gained_facts):
        return EditClassification(CORRECTED, lost_facts, gained_facts)
    if lost_facts:
        other_added_text = "\n".join(text for text in added if text not in after)
        deleted_facts = [fact for fact in lost_facts if fact not in other_added_text]
        if 2 * len(deleted_facts) > len(lost_facts):
            return EditClassification(CORRECTED, deleted_facts, gained_facts)
        return None
    if gained_facts:
        other_removed_text = "\n".join(text for text in removed if text != before)
        if any(fact not in other_removed_text for fact in gained_facts):
            return EditClassification(EXTENDED, [], gained_facts)
        return None
    return EditClassification(REWORDED, [], []) if after else None


class PageLabeler:
    """Replays one page's revisions. Its dictionaries are keyed by `normalize_sentence`."""

    def __init__(self, page: Page, extractor: FactExtractor) -> None:
        self.title = page.title
        self.revisions = remove_reverts(page.revisions)
        self.extractor = extractor
        self.current_sentences: dict[str, Sentence] = {}
        self.origins: dict[str, SentenceOrigin] = {}
        self.recorded_labels: dict[str, RecordedLabel] = {}

    def generate_labels(self) -> Iterator[Label]:
        previous_sentences = None
        for index, revision in enumerate(self.revisions):
            if revision.sentences is not None and revision.sentences != previous_sentences:
                self.apply_revision(index, revision.sentences, previous_sentences is not None)
            previous_sentences = revision.sentences
        for key, recorded in self.recorded_labels.items():
            if key not in self.current_sentences:
                yield recorded.label
        for key in self.current_sentences:
            if stable_label := self.create_stable_label(key, len(self.revisions)):
                yield stable_label

    def apply_revision(self, index: int, sentences: Sequence[Sentence], has_known_parent: bool) -> None:
        """Advance to revision `index`. Its edits are labeled only if the previous revision's text is known."""
        previous = self.current_sentences
        current = {normalize_sentence(sentence.text): sentence for sentence in sentences}
        self.current_sentences = current
        removed_keys = [key for key in previous if key not in current]
        added_keys = [key for key in current if key not in previous]
        is_bulk_edit = self.revisions[index].changed_page_count > MAX_CHANGED_PAGES
        if is_bulk_edit:
            for key in removed_keys:
                if stable_label := self.create_stable_label(key, index):
                    # The negative index makes the label permanent.
                    self.recorded_labels[key] = RecordedLabel(-REVERT_WINDOW, stable_label)
        if added_keys:
            contexts = dict(zip(sentences, compute_contexts(sentences), strict=True))
            for key in added_keys:
                self.origins.setdefault(key, SentenceOrigin(index, current[key], contexts[current[key]]))
        restored = self.withdraw_restored_labels(index, added_keys)
        removed = [previous[key].text for key in removed_keys]
        if len(removed) <= MAX_REMOVED_SENTENCES + min(len(restored), MAX_REMOVED_SENTENCES):
            removed = [
                text
                for text in removed
                if not process.extractOne(text, restored, scorer=fuzz.ratio, score_cutoff=MIN_VERSION_SIMILARITY)
            ]
        if has_known_parent and not is_bulk_edit and len(removed) <= MAX_REMOVED_SENTENCES:
            self.label_edits(index, removed, [current[key].text for key in added_keys])

    def withdraw_restored_labels(self, index: int, added_keys: Iterable[str]) -> list[str]:
        """Drop the labels of edits that revision `index` undoes, and return the restored sentences."""
        restored = []
        for key in added_keys:
            recorded = self.recorded_labels.get(key)
            if recorded and index - recorded.revision_index <= REVERT_WINDOW:
                del self.recorded_labels[key]
                self.recorded_labels.pop(normalize_sentence(recorded.label.after or ""), None)
                restored.append(self.current_sentences[key].text[:MAX_COMPARED_LENGTH])
        return restored

    def label_edits(self, index: int, removed: Sequence[str], added: Sequence[str]) -> None:
        next_versions = match_sentence_versions(removed, added)
        replacements = {before: find_difference(before, after)[1:] for before, after in next_versions.items()}
        replacement_counts = Counter(replacements.values())
        deleted_count = len(removed) - sum(map(bool, next_versions.values()))
        for before, after in next_versions.items():
            key = normalize_sentence(before)
            origin = self.origins[key]
            is_bulk_replacement = replacement_counts[replacements[before]] >= MIN_BULK_REPLACEMENTS
            is_bulk_deletion = not after and deleted_count > MAX_DELETED_SENTENCES
            if is_bulk_replacement or is_bulk_deletion or not is_prose(origin.sentence):
                continue
            if edit := classify_edit(self.extractor, before, after, removed, added):
                edit_label = self.create_label(before, edit.level, self.revisions[index], origin.context)
                edit_label = edit_label._replace(after=after, lost=edit.lost_facts, gained=edit.gained_facts)
                self.recorded_labels[key] = RecordedLabel(index, edit_label)

    def create_stable_label(self, key: str, end_index: int) -> Label | None:
        """Return a level 0 label if the sentence survived long enough before revision `end_index`."""
        origin = self.origins[key]
        if end_index - 1 - origin.revision_index < MIN_STABLE_REVISIONS or not is_prose(origin.sentence):
            return None
        return self.create_label(origin.sentence.text, KEPT, self.revisions[origin.revision_index], origin.context)

    def create_label(self, text: str, level: int, revision: Revision, context: Context) -> Label:
        return Label(
            text,
            level,
            self.title,
            revision=revision.id,
            timestamp=revision.timestamp,
            comment=revision.comment,
            context=context,
        )


def label_page(page: Page, extractor: FactExtractor) -> Iterator[Label]:
    """Yield the labels of the edited sentences of `page`, and then those of its stable sentences."""
    return PageLabeler(page, extractor).generate_labels()


def check_history_counts(name: str, counts: Counter[str], warn: Callable[[str], object]) -> None:
    """Report why the history `name` yielded no labels, or fewer than it could."""
    if not counts["pages"]:
        raise KugiriError(f"{name} contains no articles, and no Markdown or text files")
    if not counts["readable_revisions"]:
        raise KugiriError(f"the text of every revision in {name} is deleted or omitted; export it with its text")
    if counts["hidden_revisions"]:
        warn(
            f"{name}: {counts['hidden_revisions']:,} revisions are deleted, hidden or unreadable; the adjacent edits"
            " yield no labels"
        )
    if not counts["edited_pages"]:
        raise KugiriError(f"{name} has no history: each page has one revision; export it with every revision")
    if not counts["labels"]:
        raise KugiriError(f"{name} yields no labels: no Japanese or Chinese sentence in it was edited or is stable")


def label(
    histories: FilePath | Iterable[FilePath],
    *,
    language: str | None = None,
    encoding: str | None = None,
    warn: Callable[[str], object] = warnings.warn,
) -> Iterator[Label]:
    """Label the sentences of revision histories by what later edits did to them.

    Args:
        histories: Paths of MediaWiki XML exports, git repositories, or JSON Lines files of revisions.
        language: "ja" or "zh". By default, each page's language is detected.
        encoding: The encoding of the files. By default, it is detected.
        warn: Called with a message when revisions are unreadable.

    Yields:
        The labels, one page at a time.

    Raises:
        KugiriError: If `language` is invalid, or a history is unreadable or yields no labels.
    """
    if language not in (None, "ja", "zh"):
        raise KugiriError(f"language must be ja or zh, not {language!r}")
    get_extractor = cache(lambda page_language: FactExtractor(load(page_language)))
    paths = [histories] if isinstance(histories, str | os.PathLike) else histories
    for path in paths:
        counts = Counter[str]()
        for page in read_history(path, encoding, language):
            documents = [revision.sentences for revision in page.revisions if revision.sentences is not None]
            counts.update(
                pages=1,
                edited_pages=int(len(documents) > 1),
                readable_revisions=len(documents),
                hidden_revisions=len(page.revisions) - len(documents),
            )
            longest_document = max(documents, key=len, default=())
            page_language = language or detect_language(sentence.text for sentence in longest_document)
            if page_language:
                for page_label in label_page(page, get_extractor(page_language)):
                    counts["labels"] += 1
                    yield page_label
        check_history_counts(os.fspath(path), counts, warn)
