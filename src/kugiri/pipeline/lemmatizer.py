"""The linear `lemmas` component. Candidates come from the dictionary, or from suffix edits learned from a corpus."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from os.path import commonprefix
from typing import ClassVar, Self

from kugiri.pipeline.batch import DocBatch
from kugiri.pipeline.features.lexeme_table import get_feature_column
from kugiri.pipeline.form_selection.dictionary import DictionaryEntry, normalize_key
from kugiri.pipeline.form_selection.model import CANDIDATE_CACHE_SIZE, CORPUS_KIND, FormSelector, FormSelectorConfig
from kugiri.serialization.model_file import ModelFile

# A suffix edit is learned if at least this many distinct (word, lemma) pairs have it.
MIN_EDIT_COUNT = 3
MAX_EDITED_SUFFIX_LENGTH = 5
# The English rules skip a longer token, which is not an inflected word.
MAX_INFLECTED_WORD_LENGTH = 40


def compute_suffix_edit(word: str, lemma: str) -> tuple[str, str, bool]:
    """Return the suffix of `word` to replace, its replacement, and whether `word` is first converted to lower case."""
    is_lowercased = word != word.lower() and lemma == lemma.lower()
    if is_lowercased:
        word = word.lower()
    stem_length = min(len(commonprefix([word, lemma])), len(word) - 1)  # noqa: RUF071
    return word[stem_length:], lemma[stem_length:], is_lowercased


@lru_cache(CANDIDATE_CACHE_SIZE)
def correct_english_lemma(word: str, tag: str | None, ranked_lemma: str, is_frequent: bool) -> str:
    """Return the lemma of a rare `word` by rule, in the letter case of `ranked_lemma`, or else `ranked_lemma`."""
    from kugiri.pipeline.english_inflection import PAST_TAGS, PENN_CONTENT_TAGS, remove_inflection

    key = word.lower()
    is_plain_word = key.isascii() and key.replace("-", "").isalpha() and len(key) <= MAX_INFLECTED_WORD_LENGTH
    if tag is None or tag not in PENN_CONTENT_TAGS or not is_plain_word:
        return ranked_lemma
    # A frequent word may be rare as a past form, as "rose" and "ground" are.
    if is_frequent and not (tag in PAST_TAGS and ranked_lemma.lower() == key):
        return ranked_lemma
    lemma = remove_inflection(key, tag)
    if lemma == ranked_lemma.lower():
        return ranked_lemma
    stem_length = 0 if ranked_lemma.islower() else len(commonprefix([key, lemma]))  # noqa: RUF071
    return word[:stem_length] + lemma[stem_length:]


class Lemmatizer(FormSelector):
    """`config["edits"]` maps a suffix to its possible replacements. Rules lemmatize rare English words."""

    name: ClassVar[str] = "lemmas"
    provides: ClassVar[tuple[str, ...]] = ("lemma",)
    is_english = False

    @classmethod
    def from_arrays(cls, file: ModelFile) -> Self:
        lemmatizer = super().from_arrays(file)
        lemmatizer.is_english = file.language == "en"
        return lemmatizer

    def apply_rules(self, batch: DocBatch, values: list[str]) -> list[str]:
        if not self.is_english:
            return values
        tags = [tag for doc in batch.docs for tag in doc.column("tag") or [None] * len(doc)]
        # Only a word that is frequent in the training corpus has an ambiguity class.
        is_frequent = (get_feature_column(batch.features.tokens, "usual") != 0).tolist()
        return list(map(correct_english_lemma, batch.words, tags, values, is_frequent))

    def generate_entries(self, word: str, key: str) -> list[DictionaryEntry]:
        # A lemma that equals the word keeps the word's own width.
        entries = [
            entry._replace(value=word) if entry.value == key else entry for entry in self.dictionary.get_entries(key)
        ]
        if any(entry.kind != CORPUS_KIND for entry in entries):
            return entries
        if key != key.lower():
            entries.extend(entry for entry in self.dictionary.get_entries(key.lower()) if entry.kind == CORPUS_KIND)
        return entries + self._apply_edits(word)

    def needs_entries(self, key: str, entries: list[DictionaryEntry]) -> bool:
        return any(entry.value != key for entry in (*entries, *self._apply_edits(key)))

    def describe_change(self, key: str, value: str) -> str:
        suffix, replacement, is_lowercased = compute_suffix_edit(key, normalize_key(value))
        if suffix[:1] == replacement[:1]:
            suffix, replacement = suffix[1:], replacement[1:]
        return f"{suffix}\t{replacement}\t{is_lowercased}"

    def fit_config(self, pairs: Sequence[tuple[str, str]]) -> FormSelectorConfig:
        edits = {suffix: list(replacements) for suffix, replacements in self.config.get("edits", {}).items()}
        edit_counts = Counter(compute_suffix_edit(word, lemma)[:2] for word, lemma in pairs)
        for (suffix, replacement), count in edit_counts.most_common():
            is_new = replacement != suffix and replacement not in edits.get(suffix, ())
            if is_new and count >= MIN_EDIT_COUNT and len(suffix) <= MAX_EDITED_SUFFIX_LENGTH:
                edits.setdefault(suffix, []).append(replacement)
        return {"edits": edits}

    def _apply_edits(self, word: str) -> list[DictionaryEntry]:
        """Return `word` and its lower-case form, each unchanged and with every matching edit. The kinds are hashed."""
        edits = self.config.get("edits", {})
        entries = []
        for form in dict.fromkeys((word, word.lower())):
            entries.append(DictionaryEntry(form, "same", 0))
            min_stem_length = 2 if form.isascii() else 1
            for stem_length in range(max(len(form) - MAX_EDITED_SUFFIX_LENGTH, min_stem_length), len(form)):
                for replacement in edits.get(form[stem_length:], ()):
                    entries.append(DictionaryEntry(form[:stem_length] + replacement, "edit", 0))
        return entries
