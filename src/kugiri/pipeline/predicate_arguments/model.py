"""The linear `predicates` component."""

from array import array
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import ClassVar, NamedTuple, Protocol, Self

from kugiri.ml.linear.model import LinearModel
from kugiri.pipeline.batch import DocBatch
from kugiri.pipeline.component import LINEAR_ARCHITECTURE, Columns, Component, build_config_entry, validate_labels
from kugiri.pipeline.features.candidate_ranker import MAX_CANDIDATES, CandidateRanker, build_ranker_feature_names
from kugiri.pipeline.features.token_features import TokenFeatureMatrix
from kugiri.pipeline.predicate_arguments import rules_ja, rules_ud
from kugiri.pipeline.predicate_arguments.clauses import ArgumentCandidate, ClauseTree
from kugiri.serialization.model_file import ModelFile
from kugiri.text.views import Link
from kugiri.util.hashing import hash_string

# Model files store the following names in templates, and hash them.
ROLE_FEATURE_NAMES = (
    "role",
    "ruled",  # whether the role is the one that the rules give
)
SHARED_FEATURE_NAMES = (
    "marker",
    "relation",  # the argument's dependency relation
    "others",  # the roles that the rules give the predicate's candidates
    "voice",  # the predicate's auxiliaries
    "entity",  # the argument's entity type
    "distance",
    "clause",  # the predicate's dependency relation
)
CONTEXT_FEATURE_NAMES = build_ranker_feature_names(ROLE_FEATURE_NAMES, SHARED_FEATURE_NAMES)
# An argument that the rules find is dropped only if "no argument" has at least this probability.
MIN_DROP_PROBABILITY = 0.6
CACHE_SIZE = 1 << 12

hash_feature = lru_cache(CACHE_SIZE)(hash_string)


class ArgumentRules(Protocol):
    """The functions of a module of rules, such as `rules_ja`."""

    def find_predicates(self, tree: ClauseTree) -> list[int]:
        """Return the predicates in order."""

    def find_candidates(self, tree: ClauseTree, predicate: int) -> list[ArgumentCandidate]:
        """Return the tokens that may be arguments of `predicate`."""

    def get_forbidden_roles(self, tree: ClauseTree, predicate: int) -> tuple[str, ...]:
        """Return the roles that the ranker may not assign."""

    def get_active_roles(
        self, tree: ClauseTree, predicate: int, arguments: list[ArgumentCandidate]
    ) -> list[str | None]:
        """Return each argument's role in the active clause, or None where that is its own role."""


class RoleInstance(NamedTuple):
    """One choice of role. `roles` starts with that of the rules; `shared_features` is empty if it is the only one."""

    candidate: ArgumentCandidate
    roles: tuple[str | None, ...]
    role_features: bytes
    shared_features: tuple[int, ...]


class PredicateArgumentLabeler(Component):
    """Finds predicates and arguments by rules, and ranks the roles of each argument.

    `roles_by_marker` has the roles that a training corpus gave each marker. The empty role means "no argument".
    """

    name: ClassVar[str] = "predicates"
    architecture: ClassVar[str] = LINEAR_ARCHITECTURE
    requires: ClassVar[tuple[str, ...]] = ("words", "tags", "entities", "trees")
    provides: ClassVar[tuple[str, ...]] = ("arguments",)

    def __init__(self, language: str | None, roles_by_marker: Mapping[str, list[str]], model: LinearModel) -> None:
        self.language = language
        self.roles_by_marker = roles_by_marker
        self.model = model
        self.rules: ArgumentRules = rules_ja if language == "ja" else rules_ud
        self.ranker = CandidateRanker(model.templates, model.table, len(ROLE_FEATURE_NAMES))
        self._get_roles = lru_cache(CACHE_SIZE)(self._build_roles)

    @classmethod
    def from_arrays(cls, file: ModelFile) -> Self:
        config = file.get_json("predicates.config")
        for roles in config["corrections"].values():
            validate_labels([role for role in roles if role])
        model = LinearModel.from_file(file, "predicates.scorer", CONTEXT_FEATURE_NAMES)
        return cls(config["language"], config["corrections"], model)

    def to_arrays(self) -> dict[str, object]:
        config = {"language": self.language, "corrections": self.roles_by_marker}
        return {**build_config_entry(self, config), **self.model.to_arrays("predicates.scorer")}

    @property
    def labels(self) -> Mapping[str, tuple[str, ...]]:
        """The set of roles is open, since a role may be any preposition."""
        return {}

    def predict(self, batch: DocBatch) -> Columns:
        features = batch.features.tokens
        column: list[tuple[Link, ...] | None] = [None] * len(features)
        for doc, doc_start in zip(batch.docs, batch.doc_starts, strict=False):
            tree = ClauseTree(doc)
            offsets = doc.token_offset_view
            for predicate in self.rules.find_predicates(tree):
                arguments = sorted(self._label_arguments(tree, predicate, features, doc_start)[0])
                active_roles = self.rules.get_active_roles(tree, predicate, arguments)
                links = []
                for (token, role, *_), active_role in zip(arguments, active_roles, strict=True):
                    first, last = tree.find_argument_span(token, predicate)
                    start, end, head = offsets[2 * first], offsets[2 * last + 1], offsets[2 * token]
                    links.append(Link(role or "", start, end, head, active_role))
                column[doc_start + predicate] = tuple(links)
        return {"arguments": column}

    def predict_proba(self, batch: DocBatch) -> Columns:
        """A predicate has the lowest probability among its arguments: that of the arc times that of the role."""
        features = batch.features.tokens
        column: list[float | None] = [None] * len(features)
        for doc, doc_start in zip(batch.docs, batch.doc_starts, strict=False):
            tree = ClauseTree(doc)
            head_probabilities = doc.confidence("head") or [1.0] * len(doc)
            for predicate in self.rules.find_predicates(tree):
                arguments, role_probabilities = self._label_arguments(tree, predicate, features, doc_start)
                min_probability = 1.0
                for argument, role_probability in zip(arguments, role_probabilities, strict=True):
                    dependent = predicate if argument.marker in ("relative", "shared") else argument.token
                    min_probability = min(min_probability, (head_probabilities[dependent] or 0) * role_probability)
                column[doc_start + predicate] = min_probability
        return {"arguments": column}

    def generate_instances(self, tree: ClauseTree, predicate: int) -> Iterator[RoleInstance]:
        candidates = self.rules.find_candidates(tree, predicate)
        filled_roles = [candidate.role for candidate in candidates if candidate.is_unambiguous and candidate.role]
        excluded_roles = (*filled_roles, *self.rules.get_forbidden_roles(tree, predicate))
        predicate_features = None
        for candidate in candidates:
            token, rule_role, marker, is_unambiguous, _ = candidate
            roles, role_features = self._get_roles(rule_role, marker, ("",) if is_unambiguous else excluded_roles)
            if len(roles) == 1:
                yield RoleInstance(candidate, roles, role_features, ())
                continue
            predicate_features = predicate_features or hash_predicate_features(tree, predicate, candidates)
            core_roles, auxiliaries, predicate_relation = predicate_features
            shared_features = (
                hash_feature(marker),
                hash_feature(tree.deps[token]),
                core_roles,
                auxiliaries,
                hash_feature((tree.entities[token] or "")[2:]),
                abs(predicate - token).bit_length(),
                predicate_relation,
            )
            yield RoleInstance(candidate, roles, role_features, shared_features)

    def _build_roles(
        self, rule_role: str | None, marker: str, excluded_roles: tuple[str, ...]
    ) -> tuple[tuple[str | None, ...], bytes]:
        """Return the possible roles, and their features for `CandidateRanker`."""
        corpus_roles = [role or None for role in self.roles_by_marker.get(marker, ()) if role not in excluded_roles]
        roles = tuple(dict.fromkeys([rule_role, *corpus_roles]))[:MAX_CANDIDATES]
        features = array("I")
        for role in roles:
            features.extend((hash_string(role or ""), role == rule_role))
        return roles, features.tobytes()

    def _label_arguments(
        self, tree: ClauseTree, predicate: int, features: TokenFeatureMatrix, doc_start: int
    ) -> tuple[list[ArgumentCandidate], list[float]]:
        """Return the candidates that get a role, and each role's probability. `doc_start` is the row of token 0."""
        arguments = []
        probabilities = []
        for candidate, roles, role_features, shared_features in self.generate_instances(tree, predicate):
            best, probability = 0, 1.0
            if shared_features:
                best, distribution = self.ranker.rank(
                    features, doc_start + predicate, role_features, doc_start + candidate.token, shared_features
                )
                is_kept = candidate.is_required or distribution[best] < MIN_DROP_PROBABILITY
                if not roles[best] and candidate.role and is_kept:
                    best = max((index for index, role in enumerate(roles) if role), key=distribution.__getitem__)
                probability = distribution[best]
            if roles[best]:
                arguments.append(candidate._replace(role=roles[best]) if best else candidate)
                probabilities.append(probability)
        return arguments, probabilities


def hash_predicate_features(
    tree: ClauseTree, predicate: int, candidates: list[ArgumentCandidate]
) -> tuple[int, int, int]:
    """Return the features "others", "voice" and "clause"."""
    core_roles = {f"{role}{marker == 'は'}" for _, role, marker, *_ in candidates if role in ("ガ", "ヲ", "ニ")}
    auxiliaries = [tree.words[child] for child in tree.find_children(predicate, "aux", "cop", "mark")[:2]]
    return (
        hash_feature("".join(sorted(core_roles))),
        hash_feature("".join(auxiliaries)),
        hash_feature(tree.deps[predicate]),
    )
