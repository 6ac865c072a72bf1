"""The open edit histories: which pages are held out, their labels and final text, and the small fixes in them."""

import re
import zlib
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import kugiri
from kugiri.proofread.labels import Label
from kugiri.proofread.revisions.fact_diff import FactExtractor
from kugiri.proofread.revisions.history import read_history
from kugiri.proofread.revisions.labeling import is_prose, label_page
from kugiri.proofread.revisions.sentence_matching import find_difference, match_sentence_versions, remove_reverts
from kugiri.proofread.text_blocks import Sentence
from kugiri.util.files import read_lines

HISTORIES = {"ja": ("ja-wikipedia", "ja-cpprefjp"), "zh": ("zh-wikipedia", "zh-oi-wiki", "zh-howtocook")}
HELD_OUT_FILE = "jawiki-history-04.xml.xz"
LETTERS = re.compile("[ぁ-ゖァ-ヺー々㐀-鿿]{0,3}")
# A revision that changes this many sentences is a rewrite.
MAX_CHANGED_SENTENCES = 100
TYPO_IDS_PATH = Path(__file__).with_name("labels") / "typos.txt"


class Fix(NamedTuple):
    """An edit that changed at most three letters of a sentence. `page_sentences` is the page before the edit."""

    before: str
    after: str
    page_sentences: tuple[Sentence, ...]

    @property
    def id(self) -> str:
        return f"{zlib.crc32(f'{self.before} {self.after}'.encode()):08x}"


class PageHistory(NamedTuple):
    """One page's labels and fixes, and the sentences of its last version."""

    source: str
    held_out: bool
    labels: list[Label]
    fixes: list[Fix]
    final_sentences: tuple[Sentence, ...]


def find_small_fixes(versions: list[tuple[Sentence, ...]]) -> Iterator[Fix]:
    """The fixes between successive versions of a page that were not undone."""
    fixes = {}
    final_texts = {sentence.text for sentence in versions[-1]}
    for before, after in pairwise(versions):
        old_texts = {sentence.text for sentence in before if is_prose(sentence)}
        new_texts = {sentence.text for sentence in after if is_prose(sentence)}
        if len(old_texts - new_texts) >= MAX_CHANGED_SENTENCES:
            continue
        for text, fixed in match_sentence_versions(
            sorted(old_texts - new_texts), sorted(new_texts - old_texts)
        ).items():
            if all(map(LETTERS.fullmatch, find_difference(text, fixed)[1:])) and text not in final_texts:
                fixes[text] = Fix(text, fixed, before)
    yield from fixes.values()


def read_histories(data_directory: Path, language: str, held_out: bool | None = None) -> Iterator[PageHistory]:
    """The pages that are held out, or the others, or all. Held out are one file, and every fifth page of the rest."""
    fact_extractor = FactExtractor(kugiri.load(language))
    for source in HISTORIES[language]:
        for path in sorted((data_directory / "open/history" / source).glob("*.xz")):
            for page_number, page in enumerate(read_history(path), 1):
                is_held_out = path.name == HELD_OUT_FILE or page_number % 5 == 0
                versions = [revision.sentences for revision in remove_reverts(page.revisions) if revision.sentences]
                if versions and held_out in (None, is_held_out):
                    yield PageHistory(
                        source,
                        is_held_out,
                        list(label_page(page, fact_extractor)),
                        list(find_small_fixes(versions)),
                        versions[-1],
                    )


def read_typo_ids() -> set[str]:
    """The ids of the fixes that are model-labelled as correcting a typo, and not as a change of style or of fact."""
    return {line for line in read_lines(TYPO_IDS_PATH) if not line.startswith("#")}
