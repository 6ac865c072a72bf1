"""`train`: the stages from text to a language model."""

import warnings
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kugiri.analyzer import Analyzer
from kugiri.errors import KugiriError
from kugiri.lm.builder.binarizer import build_backoff_model
from kugiri.lm.builder.corpus_reader import TextSource, TokenReader, create_reader, list_paths
from kugiri.lm.builder.distributed_counts import DistributedCounter
from kugiri.lm.builder.memory_budget import MemoryBudget, parse_memory_size
from kugiri.lm.builder.ngram_counts import IdArray, add_unigram_counts, count_ngrams, split_into_chunks
from kugiri.lm.builder.smoothing import estimate_probabilities
from kugiri.lm.class_based.model import DEFAULT_CLASS_COUNT, DEFAULT_SEQUENCE_COUNT, ClassModelConfig, build_class_model
from kugiri.lm.constants import BACK_OFF, COMPOSITE, MAX_ORDER, MULTI_CLASS, SPECIAL_TOKENS, UNKNOWN
from kugiri.lm.model import LanguageModel, check_lm_output
from kugiri.lm.validation import check_unit
from kugiri.lm.vocabulary import Vocabulary
from kugiri.util.files import FilePath
from kugiri.util.thread_pool import DistributedExecutor

KNESER_NEY = "kneser-ney"
GOOD_TURING = "good-turing"
DEFAULT_ORDERS = {BACK_OFF: 3, MULTI_CLASS: 2, COMPOSITE: 4}
MAX_CLASS_COUNT = 10_000


class VocabularySelection(NamedTuple):
    """The model's words in id order, their counts, and the new id of each word of the text."""

    words: list[str]
    counts: NDArray[np.int64]
    id_map: IdArray


def expand_cutoffs(cutoffs: Sequence[int], order: int) -> list[int]:
    """Validate `cutoffs`, and repeat the last one so that there is one for each order."""
    if len(cutoffs) > order:
        raise KugiriError(f"cutoffs has {len(cutoffs)} values for {order} orders")
    if any(higher < lower for lower, higher in pairwise([0, *cutoffs])):
        raise KugiriError(f"a cutoff cannot be negative or below that of a lower order, but cutoffs is {list(cutoffs)}")
    last_cutoff = cutoffs[-1] if cutoffs else 0
    return [*cutoffs, *[last_cutoff] * (order - len(cutoffs))]


def resolve_order(kind: str, order: int | None) -> int:
    """Validate `kind` and `order`, and return the order or its default."""
    if kind not in DEFAULT_ORDERS:
        raise KugiriError(f"kind must be one of {', '.join(DEFAULT_ORDERS)}, not {kind!r}")
    if order is None:
        return DEFAULT_ORDERS[kind]
    if (kind == MULTI_CLASS and order != 2) or (kind == COMPOSITE and order < 2):
        raise KugiriError(f"a multi-class model has order 2, and a composite one 2 or more, not {order}")
    if not 1 <= order <= MAX_ORDER:
        raise KugiriError(f"order must be from 1 to {MAX_ORDER}, not {order}")
    return order


def check_class_options(kind: str, classes: int | None, sequence_count: int | None) -> None:
    if classes is not None and kind == BACK_OFF:
        raise KugiriError("classes requires a class-based model; add --kind multi-class or --kind composite")
    if classes is not None and not 1 <= classes <= MAX_CLASS_COUNT:
        raise KugiriError(f"classes must be from 1 to {MAX_CLASS_COUNT:,}, not {classes}")
    if sequence_count is not None and kind != COMPOSITE:
        raise KugiriError(f"sequence_count requires kind composite, not {kind}")
    if sequence_count is not None and sequence_count < 2:
        raise KugiriError(f"sequence_count must be at least 2, not {sequence_count}")


def encode_corpus(
    text: TextSource, reader: TokenReader, budget: MemoryBudget
) -> tuple[list[str], NDArray[np.int64], list[IdArray]]:
    """Return the words of `text` in order of first occurrence, their counts, and the text as chunks of their ids."""
    vocabulary = Vocabulary(SPECIAL_TOKENS, reader.unit == "character")
    counts = np.zeros(0, np.int64)
    chunks = []
    for chunk in split_into_chunks(reader.read_ids(text, vocabulary, add_unknown=True), budget.chunk_size):
        counts = add_unigram_counts(counts, chunk, len(vocabulary))
        chunks.append(budget.retain(chunk))
    return vocabulary.words, counts, chunks


def select_vocabulary(
    words: list[str], counts: NDArray[np.int64], cutoff: int, max_size: int | None
) -> VocabularySelection:
    """Keep up to `max_size` words with counts above `cutoff`, and map the others to <unk>.

    Ids are in order of descending count, so that frequent words share cache lines.
    """
    special_count = len(SPECIAL_TOKENS)
    ranked_ids = np.argsort(-counts[special_count:], kind="stable")[:max_size] + special_count
    kept_ids = np.append(np.arange(special_count), ranked_ids[counts[ranked_ids] > cutoff])
    id_map = np.full(len(counts), UNKNOWN, np.uint32)
    id_map[kept_ids] = np.arange(len(kept_ids))
    kept_words = [words[word_id] for word_id in kept_ids.tolist()]
    return VocabularySelection(kept_words, np.bincount(id_map, counts).astype(np.int64), id_map)


def train(
    text: TextSource,
    output: FilePath | None = None,
    *,
    kind: str = "back-off",
    order: int | None = None,
    classes: int | None = None,
    sequence_count: int | None = None,
    smoothing: str = "kneser-ney",
    unit: str = "word",
    cutoffs: Sequence[int] = (),
    vocabulary_size: int | None = None,
    model: Analyzer | FilePath | None = None,
    memory: int | str = "600M",
    input_format: str | None = None,
    encoding: str | None = None,
    column: str | None = None,
    cluster: DistributedExecutor | None = None,
    warn: Callable[[str], object] | None = None,
) -> LanguageModel:
    """Train a language model.

    Args:
        text: A path, or an iterable of sentences and `Path` objects. A sentence is a string, a list of words or
            tokens, a `Doc` or a `Span`.
        output: A file to write the model to: ARPA if it ends in `.arpa`, and otherwise a binary model file.
        kind: "back-off", "multi-class" or "composite".
        order: The maximum n-gram length. By default 3, or 2 for a multi-class model and 4 for a composite one.
        classes: The number of classes on each side of a class-based model; by default 2,000.
        sequence_count: The minimum count of a word sequence that a composite model stores; by default 5.
        smoothing: "kneser-ney" or "good-turing".
        unit: The token type: "word", "character", "id" (word/TAG) or "reading" (word/READING).
        cutoffs: For each order from 1, n-grams with at most this count are pruned. The last applies to higher orders.
        vocabulary_size: The number of most frequent words to keep. The others count as `<unk>`.
        model: An analyzer, or its name or path, that splits raw text into sentences and words.
        memory: The memory budget, in bytes or as a string such as "2G". Larger arrays are spilled to temporary files.
        input_format: The format of the files. By default it is inferred from their extensions.
        encoding: The encoding of the files. By default it is detected.
        column: The text column, if the files are tables.
        cluster: An executor that counts the files on several machines.
        warn: Receives a message if discounts cannot be estimated. By default that is a Python warning.

    Returns:
        The model.

    Raises:
        KugiriError: An option is invalid, `text` is empty or unreadable, `text` looks unsegmented and `model` is None,
            or `output` would replace an input.
    """
    check_unit(unit)
    order = resolve_order(kind, order)
    check_class_options(kind, classes, sequence_count)
    if smoothing not in (KNESER_NEY, GOOD_TURING):
        raise KugiriError(f"smoothing must be {KNESER_NEY} or {GOOD_TURING}, not {smoothing!r}")
    if vocabulary_size is not None and vocabulary_size < 1:
        raise KugiriError(f"vocabulary_size must be at least 1, not {vocabulary_size}")
    cutoffs = expand_cutoffs(cutoffs or (), order)
    memory_bytes = parse_memory_size(memory)
    check_lm_output(output, kind, list_paths(text))

    budget = MemoryBudget(memory_bytes)
    reader = create_reader(unit, model, input_format, encoding, column)
    if cluster:
        counter = DistributedCounter(text, reader, cluster, memory_bytes)
        vocabulary = select_vocabulary(*counter.count_words(), cutoffs[0], vocabulary_size)
        ngram_counts = counter.count_ngrams(vocabulary.words, order, budget)
    else:
        words, word_counts, chunks = encode_corpus(text, reader, budget)
        vocabulary = select_vocabulary(words, word_counts, cutoffs[0], vocabulary_size)
        # Popping frees each chunk as soon as it is counted.
        remapped_chunks = (vocabulary.id_map.take(chunks.pop(0)) for _ in range(len(chunks)))
        ngram_counts = count_ngrams(remapped_chunks, order, budget)

    use_kneser_ney = smoothing == KNESER_NEY
    fallback_orders: list[int] = []
    if kind == BACK_OFF:
        orders = estimate_probabilities(
            vocabulary.counts, ngram_counts, use_kneser_ney, cutoffs, budget, fallback_orders.append
        )
        file = build_backoff_model(vocabulary.words, orders, unit, budget)
    else:
        min_sequence_count = (sequence_count or DEFAULT_SEQUENCE_COUNT) if kind == COMPOSITE else None
        class_count = classes or DEFAULT_CLASS_COUNT
        config = ClassModelConfig(unit, class_count, min_sequence_count, use_kneser_ney, cutoffs[1], budget)
        file = build_class_model(vocabulary.words, vocabulary.counts, ngram_counts, config)
    language_model = LanguageModel(file)

    if fallback_orders:
        message = (
            "the text is too small or too repetitive to estimate discounts for order"
            f" {', '.join(map(str, fallback_orders))}; fixed ones are used"
        )
        if warn:
            warn(message)
        else:
            warnings.warn(message, stacklevel=2)
    if output is not None:
        language_model.save(output)
    return language_model
