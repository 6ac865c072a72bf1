"""The `words` component: a segmenter model with a fixed user dictionary and fixed patterns."""

import re
import unicodedata
from collections import ChainMap, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

from kugiri.pipeline.segmenter.model import SegmenterModel
from kugiri.pipeline.segmenter.segmenter import Segmenter
from kugiri.pipeline.segmenter.user_dictionary import UserDictionary
from kugiri.text.lexicon import UPOS_TAGS, Entry
from kugiri.util.concurrency import cached_property

if TYPE_CHECKING:
    from kugiri.pipeline.segmenter.explain import Explanation


def normalize_user_word(word: str) -> str:
    """Return a key that is equal for all the spellings that one user word matches."""
    return " ".join(unicodedata.normalize("NFKC", word).split())


def iter_canonical_forms(words: Mapping[str, Entry]) -> Iterator[str]:
    """Yield each word as it is written, composed and decomposed."""
    for word in words:
        yield from {word, unicodedata.normalize("NFC", word), unicodedata.normalize("NFD", word)}


class UserEntryTable(dict[str, Entry]):
    """Some entries of the user dictionary. A table is not modified after it is created."""

    @cached_property
    def entries_with_attributes(self) -> dict[str, Entry]:
        """The entries that have a part of speech, a lemma or a reading, by normalized word."""
        return {
            normalize_user_word(word): entry
            for word, entry in self.items()
            if entry.pos or entry.lemma or entry.reading
        }


class BoundaryModel(Protocol):
    """A model that replaces the linear scorer at the gaps that a `Segmenter`'s rules and the annotation leave open."""

    def decide_gaps(
        self, segmenter: Segmenter, texts: Sequence[str], annotated_gaps: Sequence[bytes | None]
    ) -> list[bytes]:
        """Return the `annotated_gaps` of each text, with BOUNDARY or JOINED at every such gap."""

    def compute_gap_probabilities(self, segmenter: Segmenter, text: str, annotated_gaps: bytes | None) -> list[float]:
        """Return the probability of a boundary at each of the `len(text) + 1` gaps."""


class SegmenterComponent:
    """It is immutable, so a lazy `Doc` can keep a reference to it. `entry_tables` is ordered newest first."""

    def __init__(
        self,
        model: SegmenterModel,
        built_in_patterns: bool,
        patterns: Sequence[re.Pattern[str]] = (),
        entry_tables: Sequence[UserEntryTable] = (),
        user_dictionary: UserDictionary | None = None,
        boundary_model: BoundaryModel | None = None,
    ) -> None:
        self.model = model
        self.boundary_model = boundary_model
        self.built_in_patterns = built_in_patterns
        self.patterns = tuple(patterns)
        self._entry_tables = tuple(entry_tables)
        self._user_dictionary = user_dictionary
        self.segmenter = Segmenter(
            model.alphabet,
            model.scorer,
            model.transitions,
            built_in_patterns,
            patterns,
            user_dictionary,
            model.file.language,
        )
        self.segmenter.boundary_model = boundary_model

    @property
    def user_words(self) -> Mapping[str, Entry]:
        return ChainMap(*self._entry_tables)

    def with_additions(self, words: Mapping[str, Entry], patterns: Sequence[re.Pattern[str]]) -> "SegmenterComponent":
        """Return a component that also has the user dictionary entries `words` and the user `patterns`."""
        tables = list(self._entry_tables)
        user_dictionary = self._user_dictionary
        if words:
            user_dictionary = UserDictionary(self.model.alphabet, iter_canonical_forms(words), user_dictionary)
            # Merging tables of similar size keeps their number logarithmic, and rarely copies a large one.
            merged = dict(words)
            while tables and len(tables[0]) <= 2 * len(merged):
                merged = {**tables.pop(0), **merged}
            tables.insert(0, UserEntryTable(merged))
        all_patterns = [*self.patterns, *patterns]
        return SegmenterComponent(
            self.model, self.built_in_patterns, all_patterns, tables, user_dictionary, self.boundary_model
        )

    def compute_gap_probabilities(self, text: str, annotated_gaps: bytes | None) -> list[float]:
        """Return the probability of a boundary at each of the `len(text) + 1` gaps."""
        if self.boundary_model:
            return self.boundary_model.compute_gap_probabilities(self.segmenter, text, annotated_gaps)
        # This module is on the path to `cut`, which must not import NumPy.
        from kugiri.pipeline.segmenter.marginals import compute_gap_probabilities

        return list(compute_gap_probabilities(self.model, self.segmenter, text, annotated_gaps).tolist())

    def explain(self, text: str) -> Iterator["Explanation"]:
        from kugiri.pipeline.segmenter.explain import explain_gaps

        explanations = explain_gaps(self.model, self.segmenter, text)
        if not self.boundary_model:
            return explanations
        probabilities = self.compute_gap_probabilities(text, None)
        return (item._replace(probability=probabilities[item.offset], features=[]) for item in explanations)

    def get_user_attributes(self, words: Sequence[str]) -> dict[str, list[str | None]]:
        """Return the token attributes that the user dictionary specifies for `words`, by attribute name.

        A part of speech that is not a UPOS tag is returned as `tag`.
        """
        tables = [table.entries_with_attributes for table in self._entry_tables if table.entries_with_attributes]
        if not tables:
            return {}
        attributes: dict[str, list[str | None]] = defaultdict(lambda: [None] * len(words))
        for index, word in enumerate(words):
            key = normalize_user_word(word)
            for table in tables:
                if key in table:
                    # An entry with exactly this spelling takes precedence.
                    entry = self.user_words.get(word, table[key])
                    pos_attribute = "pos" if entry.pos in UPOS_TAGS else "tag"
                    for name, value in ((pos_attribute, entry.pos), ("lemma", entry.lemma), ("reading", entry.reading)):
                        if value:
                            attributes[name][index] = value
                    break
        return dict(attributes)
