"""Adding features to a model from corpora and word lists: characters, their classes, n-grams and word classes."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from kugiri.errors import KugiriError
from kugiri.pipeline.segmenter.schemas import LexiconWordClass
from kugiri.pipeline.segmenter.templates import NGRAM_OFFSETS, TEMPLATE_SETS
from kugiri.pipeline.segmenter.training.dataset import SegmenterDataset, encode_words
from kugiri.pipeline.segmenter.training.trainable_model import TrainableSegmenterModel
from kugiri.text import characters
from kugiri.text.characters import FIRST_SYMBOL, MAX_SYMBOLS
from kugiri.text.constants import MAX_CHAR_CLASSES, MAX_LEXICON_WORD_LENGTH, SYMBOL_MASK, CharClass
from kugiri.text.lexicon import Lexicon

# In a word class, longer words have this length.
MAX_CLASS_LENGTH = 5
# A trie cell stores a word class in 16 bits.
MAX_WORD_CLASSES = 1 << 16
# Word lists after this many share the last bit of `lexicon_mask`.
MAX_LEXICON_BITS = 6
# Only this many of the most frequent tags in the word lists are features.
MAX_TAGS = 60
FREQUENCY_LOG_BASE = 5
MAX_FREQUENCY_BAND = 9

HAN_CLUSTER_COUNT = 20
# Han characters are clustered only if the word lists have this many for each cluster.
MIN_CHARS_PER_CLUSTER = 50
# Clustering distinguishes this many of the most frequent tags, and ignores longer words than this.
CLUSTERING_TAG_COUNT = 12
MAX_CLUSTERING_WORD_LENGTH = 4
K_MEANS_ITERATIONS = 20

KANA = "".join(map(chr, range(0x3041, 0x30FB)))
COMBINING_VOICING_MARKS = slice(0x3099, 0x309B)


def add_characters(model: TrainableSegmenterModel, texts: Iterable[str]) -> None:
    """Assign symbols to the new characters, the most frequent first, so that their weights share cache lines."""
    normalization_table = characters.build_normalization_table(model.variants)
    counts = np.zeros(characters.CODE_POINT_COUNT, np.int64)
    for text in texts:
        counts += np.bincount(normalization_table[characters.to_code_points(text)], minlength=len(counts))
    if counts[COMBINING_VOICING_MARKS].any():  # They compose to kana that the text may not contain.
        counts[characters.to_code_points(KANA)] += 1
    counts[characters.to_code_points(model.characters)] = 0
    new_code_points = np.flatnonzero(counts)
    by_frequency = np.argsort(-counts[new_code_points], kind="stable")
    new_code_points = new_code_points[by_frequency][: MAX_SYMBOLS - model.symbol_count]
    model.characters += characters.from_code_points(new_code_points)
    model.char_classes += characters.get_char_classes()[new_code_points].tolist()


def add_ngrams(model: TrainableSegmenterModel, dataset: SegmenterDataset) -> None:
    """Add each n-gram of `dataset` that the model's templates use, the most frequent first."""
    symbols = (dataset.padded_properties & SYMBOL_MASK).astype(np.int64)
    for feature_type, offsets in NGRAM_OFFSETS.items():
        if not TEMPLATE_SETS[model.template_set][feature_type]:
            continue
        # Each n-gram is encoded as one integer, its flat index in an array of this shape.
        shape = [model.symbol_count] * len(offsets)
        ngram_count = len(symbols) - offsets[-1]
        columns = tuple(symbols[offset : offset + ngram_count] for offset in offsets)
        codes, counts = np.unique(np.ravel_multi_index(columns, shape), return_counts=True)
        existing_keys = model.ngrams[feature_type]
        is_new = ~np.isin(codes, np.ravel_multi_index(tuple(existing_keys.T), shape))
        new_codes = codes[is_new][np.argsort(-counts[is_new], kind="stable")]
        model.ngrams[feature_type] = np.vstack([existing_keys, np.column_stack(np.unravel_index(new_codes, shape))])


def get_symbol_scripts(model: TrainableSegmenterModel) -> list[int]:
    """Return each symbol's `CharClass`, with all Han clusters merged."""
    return [*range(FIRST_SYMBOL), *(min(char_class, CharClass.HAN) for char_class in model.char_classes)]


def compute_frequency_band(count: float | None) -> int:
    """Return `LexiconWordClass.frequency_band` for a word's count."""
    if count is not None and count >= 1:
        return 1 + int(min(math.log(count, FREQUENCY_LOG_BASE), MAX_FREQUENCY_BAND - 1))
    return 0


def classify_lexicon_words(model: TrainableSegmenterModel, lexicons: Sequence[Lexicon]) -> dict[str, LexiconWordClass]:
    """Return the class of each encoded word of `lexicons`. The first list that gives a frequency or a tag prevails."""
    encoder = model.build_encoder()
    tag_counts = Counter(entry.pos for lexicon in lexicons for entry in lexicon.get_entries() if entry.pos)
    frequent_tags = {tag for tag, _ in tag_counts.most_common(MAX_TAGS)}
    features_by_word: dict[str, tuple[int, str, int]] = {}
    for index, lexicon in enumerate(lexicons):
        lexicon_bit = 1 << min(index, MAX_LEXICON_BITS - 1)
        for word, entry in zip(encode_words(encoder, list(lexicon)), lexicon.get_entries(), strict=True):
            if len(word) > MAX_LEXICON_WORD_LENGTH:
                continue
            band = compute_frequency_band(entry.frequency)
            tag = entry.pos if entry.pos and entry.pos in frequent_tags else ""
            previous_band, previous_tag, lexicon_mask = features_by_word.get(word, (0, "", 0))
            if lexicon_mask == lexicon_bit and band > previous_band:  # A more frequent spelling in the same list.
                features_by_word[word] = band, tag, lexicon_mask
            else:
                features_by_word[word] = previous_band or band, previous_tag or tag, lexicon_mask | lexicon_bit
    scripts = get_symbol_scripts(model)
    return {word: build_word_class(word, scripts, *features) for word, features in features_by_word.items()}


def build_word_class(
    word: str, scripts: Sequence[int], frequency_band: int = 0, tag: str = "", lexicon_mask: int = 0
) -> LexiconWordClass:
    """Return the class of an encoded word that no corpus contains yet."""
    shape = scripts[ord(word[0])] * MAX_CHAR_CLASSES + scripts[ord(word[-1])]
    return LexiconWordClass(min(len(word), MAX_CLASS_LENGTH), frequency_band, tag, lexicon_mask, shape)


class WordClassIndex:
    """Maps word classes to their ids, and appends new ones to the model."""

    def __init__(self, model: TrainableSegmenterModel) -> None:
        self._word_classes = model.word_classes
        self._ids = {word_class: class_id for class_id, word_class in enumerate(model.word_classes)}

    def get_or_add(self, word_class: LexiconWordClass) -> int:
        if word_class not in self._ids:
            if len(self._word_classes) == MAX_WORD_CLASSES:
                raise KugiriError(
                    f"the word lists produce more than {MAX_WORD_CLASSES:,} word classes; use fewer lists or tags"
                )
            self._ids[word_class] = len(self._word_classes)
            self._word_classes.append(word_class)
        return self._ids[word_class]


def cluster_han_characters(
    model: TrainableSegmenterModel, lexicon_words: dict[str, LexiconWordClass], seed: int
) -> None:
    """Divide the Han characters into character classes, by their positions in the lexicon words of each tag.

    Surnames, transliteration characters and suffixes each form clusters, whose members then share features.
    """
    tag_counts = Counter(word_class.tag for word_class in lexicon_words.values())
    # Each tag has three columns: word-initial, non-initial and suffix. The last three are for all other tags.
    column_by_tag = {tag: 3 * index for index, (tag, _) in enumerate(tag_counts.most_common(CLUSTERING_TAG_COUNT))}
    column_count = 3 * len(column_by_tag) + 3
    occurrences = []  # Flat indices into [symbols, column_count].
    single_char_bands = np.zeros(model.symbol_count)
    for word, word_class in lexicon_words.items():
        if len(word) == 1:
            single_char_bands[ord(word)] = word_class.frequency_band
        elif len(word) <= MAX_CLUSTERING_WORD_LENGTH:
            initial_column = column_by_tag.get(word_class.tag, column_count - 3)
            ends_with_suffix = len(word) > 2 and word[:-1] in lexicon_words
            occurrences.append(ord(word[0]) * column_count + initial_column)
            for char in word[1:-1]:
                occurrences.append(ord(char) * column_count + initial_column + 1)
            occurrences.append(ord(word[-1]) * column_count + initial_column + (2 if ends_with_suffix else 1))
    counts = np.bincount(np.array(occurrences, int), minlength=model.symbol_count * column_count)
    counts = counts.reshape(-1, column_count)
    totals = counts.sum(axis=1, keepdims=True)
    han_symbols = np.flatnonzero((np.array(get_symbol_scripts(model)) == CharClass.HAN) & (totals[:, 0] > 0))
    if len(han_symbols) < MIN_CHARS_PER_CLUSTER * HAN_CLUSTER_COUNT:
        return
    # The square roots of smoothed relative frequencies (Hellinger distance), and the band scaled to a similar range.
    points = np.column_stack([np.sqrt(counts / (totals + 3)), single_char_bands / 7])[han_symbols]
    clusters = run_k_means(points, HAN_CLUSTER_COUNT, seed)
    for symbol, cluster in zip(han_symbols.tolist(), clusters.tolist(), strict=True):
        model.char_classes[symbol - FIRST_SYMBOL] = CharClass.HAN + 1 + cluster


def run_k_means(points: NDArray[np.float64], cluster_count: int, seed: int) -> NDArray[np.intp]:
    """Return the cluster of each point, by Lloyd's algorithm."""
    centroids = points[np.random.default_rng(seed).choice(len(points), cluster_count, replace=False)]
    for _ in range(K_MEANS_ITERATIONS):
        clusters: NDArray[np.intp] = ((centroids**2).sum(axis=1) - 2 * points @ centroids.T).argmin(axis=1)
        for cluster in np.unique(clusters):
            centroids[cluster] = points[clusters == cluster].mean(axis=0)
    return clusters
