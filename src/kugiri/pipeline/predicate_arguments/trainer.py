"""Training the role ranker to correct the rules, on a model's own analysis of annotated text."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from kugiri.ml.linear.model import LinearModel
from kugiri.ml.linear.training import OptimizerConfig, TrainingState
from kugiri.pipeline.dataset import ComponentTrainer, TrainingDataset
from kugiri.pipeline.features.token_features import TokenFeatureMatrix
from kugiri.pipeline.predicate_arguments.clauses import ClauseTree
from kugiri.pipeline.predicate_arguments.model import CONTEXT_FEATURE_NAMES, PredicateArgumentLabeler
from kugiri.text.alignment import find_overlapping_tokens
from kugiri.text.doc import Doc

TEMPLATES = """
    ruled role+marker role+marker+relation role+marker+others role+marker+voice role+marker+entity
    role+marker+distance role+marker+clause role+marker+word0 role+marker+other.word role+marker+other.last
    role+marker+cluster0 role+marker+other.cluster role+marker+tag0 role+marker+other.tag role+marker+last0
    role+word0 role+other.word role+word0+others+marker role+word0+voice+marker role+others+voice+marker
    role+marker+pos0+others role+marker+other.cluster+others role+marker+word1+word2 role+word0+other.word
    role+marker+cluster0+others role+marker+word-1
""".split()
OPTIMIZER_CONFIG = OptimizerConfig(learning_rate=0.05, dropout=0.2, table_bytes_per_example=4, max_table_bits=20)
EPOCHS = 6
# A role is a candidate for a marker if it has at least this share of the marker's occurrences.
MIN_ROLE_SHARE = 0.01


class AnnotatedPredicate(NamedTuple):
    """A predicate that the rules find and the corpus annotates. `doc_start` is the dataset's index of token 0."""

    tree: ClauseTree
    doc_start: int
    token: int
    roles_by_token: Mapping[int, list[str]]

    def get_gold_roles(self, token: int) -> list[str]:
        """Return the roles of `token`, or the empty role if it is no argument."""
        return self.roles_by_token.get(token, [""])


class RoleExample(NamedTuple):
    gold_mask: bytes
    role_features: bytes
    argument_token: int
    shared_features: tuple[int, ...]


def create_untrained_labeler() -> PredicateArgumentLabeler:
    return PredicateArgumentLabeler(None, {}, LinearModel.zeros(TEMPLATES, CONTEXT_FEATURE_NAMES))


def align_gold_roles(gold: Doc, doc: Doc) -> Iterator[tuple[int, dict[int, list[str]]]]:
    """Yield each token of `doc` that overlaps a gold predicate, with the roles of those that overlap its arguments."""
    for predicate in gold.predicates:
        roles_by_token = defaultdict(list)
        for argument in predicate.arguments:
            for token in find_overlapping_tokens(doc, argument.head):
                roles_by_token[token].append(argument.role)
        for token in find_overlapping_tokens(doc, predicate.token):
            yield token, roles_by_token


def collect_roles_by_marker(
    predicates: Sequence[AnnotatedPredicate], base: PredicateArgumentLabeler
) -> dict[str, list[str]]:
    """Return the roles of `base`, and then each marker's frequent gold roles."""
    counts_by_marker: dict[str, Counter[str]] = defaultdict(Counter)
    for predicate in predicates:
        for token, rule_role, marker, *_ in base.rules.find_candidates(predicate.tree, predicate.token):
            gold_roles = predicate.get_gold_roles(token)
            counts_by_marker[marker][rule_role if rule_role in gold_roles else gold_roles[0]] += 1
    roles_by_marker = {marker: list(roles) for marker, roles in base.roles_by_marker.items()}
    for marker, counts in counts_by_marker.items():
        frequent_roles = [role for role, count in counts.most_common() if count >= MIN_ROLE_SHARE * counts.total()]
        roles_by_marker[marker] = list(dict.fromkeys([*roles_by_marker.get(marker, ()), *frequent_roles]))
    return roles_by_marker


def build_examples(predicate: AnnotatedPredicate, labeler: PredicateArgumentLabeler) -> list[RoleExample]:
    """Return an example for each candidate that has several possible roles, one of which is correct."""
    examples = []
    for candidate, roles, role_features, shared_features in labeler.generate_instances(predicate.tree, predicate.token):
        gold_mask = bytes((role or "") in predicate.get_gold_roles(candidate.token) for role in roles)
        if shared_features and any(gold_mask):
            argument_token = predicate.doc_start + candidate.token
            examples.append(RoleExample(gold_mask, role_features, argument_token, shared_features))
    return examples


def train_argument_labeler(
    dataset: TrainingDataset, features: TokenFeatureMatrix, gold_docs: Sequence[Doc], base: PredicateArgumentLabeler
) -> PredicateArgumentLabeler:
    """Train on `dataset`, which is a model's analysis of the text of each of `gold_docs`."""
    predicates = []
    for gold, doc, doc_start in zip(gold_docs, dataset.docs, dataset.doc_starts.tolist(), strict=False):
        tree = ClauseTree(doc)
        rule_predicates = set(base.rules.find_predicates(tree))
        for token, roles_by_token in align_gold_roles(gold, doc):
            if token in rule_predicates:
                predicates.append(AnnotatedPredicate(tree, doc_start, token, roles_by_token))
    labeler = PredicateArgumentLabeler(base.language, collect_roles_by_marker(predicates, base), base.model)
    dataset.options.progress(f"predicates: {len(predicates):,}")

    examples_by_token: list[list[RoleExample] | None] = [None] * len(features)
    for predicate in predicates:
        examples_by_token[predicate.doc_start + predicate.token] = build_examples(predicate, labeler)

    def update(sentence: int, states: Sequence[TrainingState]) -> None:
        tokens = dataset.get_token_slice(sentence)
        sample_weight = dataset.sample_weights[sentence]
        optimizer = states[0].optimizer
        for token, examples in enumerate(examples_by_token[tokens], tokens.start):
            for gold_mask, role_features, argument_token, shared_features in examples or ():
                labeler.ranker.update(
                    optimizer, gold_mask, sample_weight, features, token, role_features, argument_token, shared_features
                )

    trainer = ComponentTrainer(dataset, [base.model], [OPTIMIZER_CONFIG], update)
    (model,) = trainer.train(dataset.find_annotated_sentences(examples_by_token), EPOCHS)
    return PredicateArgumentLabeler(base.language, labeler.roles_by_marker, model)
