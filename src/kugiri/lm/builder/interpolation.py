"""Linear interpolation of language models, with weights that are given or tuned on held-out text."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kugiri.analyzer import Analyzer
from kugiri.errors import KugiriError
from kugiri.lm.builder.binarizer import NgramIndex, StoredConfig, build_backoff_model, build_model_file
from kugiri.lm.builder.corpus_reader import TextSource, create_reader, list_paths
from kugiri.lm.builder.memory_budget import UNLIMITED_MEMORY, MemoryBudget, iter_slices
from kugiri.lm.builder.ngram_counts import IdArray, KeyArray, iter_context_blocks, pack_keys, unpack_keys
from kugiri.lm.builder.smoothing import FloatArray, NgramProbabilities, compute_backoff_weights
from kugiri.lm.constants import BACK_OFF, BEGIN, MAX_MIXTURE_MEMBERS, MIXTURE, UNKNOWN
from kugiri.lm.model import LanguageModel, check_lm_output, resolve_language_model
from kugiri.lm.vocabulary import Vocabulary
from kugiri.serialization.model_file import ModelFile
from kugiri.util.files import FilePath

MAX_EM_ITERATIONS = 200
# Expectation maximization stops when no weight changes by this much.
EM_TOLERANCE = 1e-5
# The lower bound of a weight, so that every member's words keep a nonzero probability.
MIN_WEIGHT = 1e-6
# The lower bound of an n-gram's probability, because 0 would prune it.
MIN_PROBABILITY = 1e-99


class Mixture(NamedTuple):
    """The result of `mix`.

    Attributes:
        model: The interpolated model.
        weights: The weight of each input model. They sum to 1.
    """

    model: LanguageModel
    weights: list[float]


class MixtureMember:
    """A model over the union vocabulary. It gives zero probability to a word that only other members know."""

    def __init__(self, model: LanguageModel, union_vocabulary: Vocabulary) -> None:
        self.model = model
        self.to_union_ids = np.fromiter(map(union_vocabulary.get_id, model.words), np.uint32)
        self.to_member_ids = np.fromiter(map(model.vocabulary.get_id, union_vocabulary.words), np.uint32)

    def compute_token_probabilities(self, ids: IdArray) -> FloatArray:
        """Return the probability of each id of a text."""
        scores, _ = self.model.score_id_array(self.to_member_ids[ids])
        return self._mask_probabilities(scores.astype(float), ids)

    def compute_ngram_probabilities(self, ngrams: IdArray) -> FloatArray:
        """Return the probability of the last id of each row."""
        scores = self.model.score_ngrams(self.to_member_ids[ngrams])
        return self._mask_probabilities(scores.astype(float), ngrams[:, -1])

    def _mask_probabilities(self, scores: FloatArray, ids: IdArray) -> FloatArray:
        is_predictable = ((self.to_member_ids[ids] != UNKNOWN) | (ids == UNKNOWN)) & (ids != BEGIN)
        return np.asarray(10**scores * is_predictable)


def tune_weights(probabilities: FloatArray) -> FloatArray:
    """Return the maximum-likelihood weights for `probabilities` [words, models], by expectation maximization."""
    word_count, model_count = probabilities.shape
    weights = np.full(model_count, 1 / model_count)
    for _ in range(MAX_EM_ITERATIONS):
        previous_weights = weights
        weights = weights * ((1 / (probabilities @ weights)) @ probabilities) / word_count
        if np.abs(weights - previous_weights).max() < EM_TOLERANCE:
            break
    return weights


def find_suffixes(keys_by_order: Sequence[KeyArray]) -> list[IdArray] | None:
    """For each order from 2, return the index of each n-gram's suffix in the order below. None if one is missing."""
    suffixes: list[IdArray] = []
    for index, keys in enumerate(keys_by_order):
        contexts, words = unpack_keys(keys)
        if index == 0:
            suffixes.append(words)
            continue
        lower_keys = keys_by_order[index - 1]
        suffix_keys = pack_keys(suffixes[-1][contexts], words)
        positions = np.searchsorted(lower_keys, suffix_keys).clip(0, len(lower_keys) - 1).astype(np.uint32)
        if (lower_keys[positions] != suffix_keys).any():
            return None
        suffixes.append(positions)
    return suffixes


def collect_ngrams(members: Sequence[MixtureMember]) -> tuple[list[KeyArray], list[IdArray]]:
    """Return the keys and the suffix indices of the union of the members' n-grams, for each order from 2."""
    max_order = max(member.model.order for member in members)
    ngram_arrays = [
        member.to_union_ids[entries.words] for member in members for entries in member.model.iter_ngram_entries()
    ]
    while True:
        keys_by_order = NgramIndex(ngram_arrays, max_order).keys
        suffixes = find_suffixes(keys_by_order)
        if suffixes is not None:
            return keys_by_order, suffixes
        # A pruned model may lack the suffix of an n-gram, whose probability the back-off weight needs.
        ngram_arrays = [ngrams[:, start:] for ngrams in ngram_arrays for start in range(ngrams.shape[1])]


def interpolate_statically(
    members: Sequence[MixtureMember], weights: FloatArray, vocabulary_size: int
) -> Iterator[NgramProbabilities]:
    """Yield the orders of one back-off model, in which each n-gram of any member has its interpolated probability."""

    def interpolate(ngrams: IdArray) -> FloatArray:
        probabilities = np.zeros(len(ngrams))
        for block in iter_slices(len(ngrams)):
            probabilities[block] = weights @ [member.compute_ngram_probabilities(ngrams[block]) for member in members]
        return probabilities

    ngrams = np.arange(vocabulary_size, dtype=np.uint32)[:, None]
    lower_keys = None
    lower_probabilities = interpolate(ngrams)
    for keys, suffixes in zip(*collect_ngrams(members), strict=True):
        context_indices, words = unpack_keys(keys)
        ngrams = np.column_stack([ngrams[context_indices], words])
        probabilities = interpolate(ngrams).clip(MIN_PROBABILITY)
        backoffs = np.ones(len(lower_probabilities))
        for block, contexts, context_starts in iter_context_blocks(keys):
            suffix_probabilities = lower_probabilities[suffixes[block]]
            backoffs[contexts] = compute_backoff_weights(probabilities[block], suffix_probabilities, context_starts)
        yield NgramProbabilities(lower_keys, lower_probabilities, backoffs)
        lower_keys = keys
        lower_probabilities = probabilities
    yield NgramProbabilities(lower_keys, lower_probabilities, None)


def build_dynamic_mixture(models: Sequence[LanguageModel], weights: FloatArray, words: Sequence[str]) -> ModelFile:
    """Store `models` unchanged in one file, to be interpolated at query time. Nested mixtures are flattened."""
    members: list[tuple[ModelFile, str, float]] = []  # Each member's file, array prefix and weight.
    for model, weight in zip(models, weights.tolist(), strict=True):
        if model.kind == MIXTURE:
            for index, inner_weight in enumerate(model.file.get_json("lm.config")["weights"]):
                members.append((model.file, f"lm.members.{index}.", weight * inner_weight))
        else:
            members.append((model.file, "lm.", weight))
    if len(members) > MAX_MIXTURE_MEMBERS:
        raise KugiriError(f"a mixture with a class model has at most {MAX_MIXTURE_MEMBERS} members, not {len(members)}")
    arrays = {}
    for index, (file, prefix, _) in enumerate(members):
        for key, array in file.get_arrays(prefix).items():
            arrays[f"lm.members.{index}.{key.removeprefix(prefix)}"] = array
    config: StoredConfig = {
        "kind": MIXTURE,
        "unit": models[0].unit,
        "weights": [weight for _, _, weight in members],
        "counts": [len(words)],
        "parameters": sum(model.parameters for model in models),
    }
    return build_model_file(words, arrays, config)


def mix(
    models: Sequence[LanguageModel | FilePath],
    output: FilePath | None = None,
    *,
    dev: TextSource | None = None,
    weights: Sequence[float] | None = None,
    model: Analyzer | FilePath | None = None,
    input_format: str | None = None,
    encoding: str | None = None,
    column: str | None = None,
) -> Mixture:
    """Interpolate language models linearly.

    Back-off models are merged into one back-off model. If any model is class-based, all are stored and interpolated at
    query time.

    Args:
        models: Two or more models or paths, with the same token type.
        output: A file to write the result to.
        dev: Held-out text on which the weights are tuned, in any form that `train` accepts.
        weights: A positive weight for each model, instead of `dev`. They are normalized.
        model: An analyzer, or its name or path, that segments `dev`.
        input_format: The format of the `dev` files. By default it is inferred from their extensions.
        encoding: The encoding of the `dev` files. By default it is detected.
        column: The text column, if the `dev` files are tables.

    Returns:
        The interpolated model and the weights.

    Raises:
        KugiriError: The models differ in token type, not exactly one of `dev` and `weights` is given, or `output`
            would replace an input.
    """
    if isinstance(models, str) or len(models) < 2 or (dev is None) == (weights is None):
        raise KugiriError("mix requires two or more models, and either weights or held-out text (dev) to tune them on")
    if weights is not None and (len(weights) != len(models) or not all(0 < weight < np.inf for weight in weights)):
        raise KugiriError(f"{len(models)} models need {len(models)} weights above 0, not {list(weights)}")
    model_paths = [lm.path if isinstance(lm, LanguageModel) else lm for lm in models]
    check_lm_output(output, BACK_OFF, [list_paths(dev), model_paths])
    language_models = [resolve_language_model(lm) for lm in models]
    unit, *other_units = dict.fromkeys(lm.unit for lm in language_models)
    if other_units:
        raise KugiriError(f"models with different units cannot be mixed, but these have {unit} and {other_units[0]}")
    is_static = all(lm.kind == BACK_OFF for lm in language_models)
    if not is_static:
        check_lm_output(output, MIXTURE)

    vocabulary = Vocabulary(dict.fromkeys(word for lm in language_models for word in lm.words), unit == "character")
    members = [MixtureMember(lm, vocabulary) for lm in language_models]
    if dev is None:
        member_weights = np.array(weights, float)
    else:
        reader = create_reader(unit, model, input_format, encoding, column, language_models[0].is_raw_text)
        ids = np.concatenate(list(reader.read_ids(dev, vocabulary, add_unknown=False)))
        probabilities = np.column_stack([member.compute_token_probabilities(ids) for member in members])
        member_weights = tune_weights(probabilities[(ids != UNKNOWN) & (ids != BEGIN)])
    member_weights = (member_weights / member_weights.sum()).clip(MIN_WEIGHT)
    member_weights /= member_weights.sum()

    if is_static:
        orders = interpolate_statically(members, member_weights, len(vocabulary))
        file = build_backoff_model(vocabulary.words, orders, unit, MemoryBudget(UNLIMITED_MEMORY))
    else:
        file = build_dynamic_mixture(language_models, member_weights, vocabulary.words)
    mixed_model = LanguageModel(file)
    if output is not None:
        mixed_model.save(output)
    return Mixture(mixed_model, member_weights.tolist())
