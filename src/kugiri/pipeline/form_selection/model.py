"""`FormSelector`: the base class of the linear `lemmas` and `readings` components."""

import zlib
from abc import abstractmethod
from array import array
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import ClassVar, NamedTuple, Self, TypedDict

from kugiri.errors import ModelError
from kugiri.ml.linear.model import LinearModel
from kugiri.pipeline.batch import DocBatch
from kugiri.pipeline.component import LINEAR_ARCHITECTURE, Columns, Component, build_config_entry
from kugiri.pipeline.features.candidate_ranker import MAX_CANDIDATES, CandidateRanker, build_ranker_feature_names
from kugiri.pipeline.form_selection.dictionary import DictionaryEntry, FormDictionary, normalize_key
from kugiri.serialization.model_file import DESERIALIZATION_ERRORS, ModelFile
from kugiri.util.hashing import hash_string

# Model files store these names in templates, and hash them.
CANDIDATE_FEATURE_NAMES = (
    "value",
    "kind",
    "family",  # the first two levels of the kind
    "form",  # the last level of the kind, which is often a conjugation form
    "rarity",
    "rank",
    "change",  # how the value differs from the word
)
CONTEXT_FEATURE_NAMES = build_ranker_feature_names(CANDIDATE_FEATURE_NAMES)
# The stored kind of an entry that comes only from the training corpus.
CORPUS_KIND = "corpus"
CANDIDATE_CACHE_SIZE = 1 << 16  # in words


class FormSelectorConfig(TypedDict, total=False):
    """The stored config. The lemmatizer has `edits`, and the reading predictor has `script`."""

    edits: dict[str, list[str]]
    script: str | None


class Candidates(NamedTuple):
    """A word's candidate values, and their features for `CandidateRanker`, which are None if there is only one."""

    values: tuple[str, ...]
    features: bytes | None


@lru_cache(4096)
def hash_kind(kind: str) -> tuple[int, int, int]:
    """Return the features "kind", "family" and "form"."""
    levels = kind.split("-")
    return hash_string(kind), hash_string("-".join(levels[:2])), hash_string(levels[-1])


class FormSelector(Component):
    """Generates candidate values for each word, and ranks them in context. It provides one column."""

    architecture: ClassVar[str] = LINEAR_ARCHITECTURE
    requires: ClassVar[tuple[str, ...]] = ("words", "tags")

    def __init__(self, config: FormSelectorConfig, dictionary: FormDictionary, model: LinearModel) -> None:
        self.config = config
        self.dictionary = dictionary
        self.model = model
        self.ranker = CandidateRanker(model.templates, model.table, len(CANDIDATE_FEATURE_NAMES))
        self.get_candidates = lru_cache(CANDIDATE_CACHE_SIZE)(self._build_candidates)

    @classmethod
    def from_arrays(cls, file: ModelFile) -> Self:
        model = LinearModel.from_file(file, f"{cls.name}.scorer", CONTEXT_FEATURE_NAMES)
        return cls(file.get_json(f"{cls.name}.config"), FormDictionary.from_arrays(file, cls.name), model)

    def to_arrays(self) -> dict[str, object]:
        return {
            **build_config_entry(self, self.config),
            **self.dictionary.to_arrays(self.name),
            **self.model.to_arrays(f"{self.name}.scorer"),
        }

    @property
    def labels(self) -> Mapping[str, tuple[str, ...]]:
        return {}

    def predict(self, batch: DocBatch) -> Columns:
        _, values = self._select_values(batch)
        return {self.provides[0]: self.apply_rules(batch, values)}

    def predict_proba(self, batch: DocBatch) -> Columns:
        """A value that is the only candidate, or that a rule has changed, has probability 1."""
        all_candidates, values = self._select_values(batch)
        final_values = self.apply_rules(batch, values)
        probabilities = [1.0] * len(values)
        for token, (candidates, value) in enumerate(zip(all_candidates, values, strict=True)):
            if candidates.features and value == final_values[token]:
                _, distribution = self.ranker.rank(batch.features.tokens, token, candidates.features)
                pairs = zip(candidates.values, distribution, strict=True)
                probabilities[token] = min(sum(share for candidate, share in pairs if candidate == value), 1.0)
        return {self.provides[0]: probabilities}

    @abstractmethod
    def generate_entries(self, word: str, key: str) -> list[DictionaryEntry]:
        """Return at least one candidate for `word`, whose dictionary key is `key`, the most probable first."""

    @abstractmethod
    def describe_change(self, key: str, value: str) -> str:
        """Return the "change" feature: how `value` differs from `key`, in a form that generalizes to other words."""

    @abstractmethod
    def needs_entries(self, key: str, entries: list[DictionaryEntry]) -> bool:
        """Return whether a lexicon's `entries` add anything to what `generate_entries` returns without them."""

    def apply_rules(self, batch: DocBatch, values: list[str]) -> list[str]:
        """Return `values` with those replaced that rules determine. `values` is not modified."""
        return values

    def fit_config(self, pairs: Sequence[tuple[str, str]]) -> FormSelectorConfig:
        """Return the config after training on these distinct (word, value) pairs."""
        return self.config

    def _select_values(self, batch: DocBatch) -> tuple[list[Candidates], list[str]]:
        all_candidates = list(map(self.get_candidates, batch.words))
        indices = self.ranker.predict(batch.features.tokens, [candidates.features for candidates in all_candidates])
        values = [candidates.values[index] for candidates, index in zip(all_candidates, indices, strict=True)]
        return all_candidates, values

    def _build_candidates(self, word: str) -> Candidates:
        key = normalize_key(word)
        try:
            entries = self.generate_entries(word, key)[:MAX_CANDIDATES]
        except (*DESERIALIZATION_ERRORS, zlib.error):
            raise ModelError(f"the model is damaged: its {self.name} cannot be read; copy or train it again") from None
        values = tuple(entry.value for entry in entries)
        if values.count(values[0]) == len(values):
            return Candidates(values[:1], None)
        hashes = {value: (hash_string(value), hash_string(self.describe_change(key, value))) for value in set(values)}
        features = array("I")
        for rank, (value, kind, rarity) in enumerate(entries):
            value_hash, change_hash = hashes[value]
            features.extend((value_hash, *hash_kind(kind), rarity % 64, min(rank, 4), change_hash))
        return Candidates(values, features.tobytes())
