"""Training the tagger."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kugiri.ml.linear.model import LinearModel
from kugiri.ml.linear.training import OptimizerConfig, TrainingState
from kugiri.ml.linear.weight_table import PADDING_BYTES
from kugiri.pipeline.dataset import ComponentTrainer, TrainingDataset, check_label_count
from kugiri.pipeline.features.feature_names import WINDOW_FEATURE_NAMES
from kugiri.pipeline.features.lexeme_table import LexemeTable, get_feature_column
from kugiri.pipeline.features.token_features import TokenFeatureMatrix
from kugiri.pipeline.tagger.model import JointLabel, Tagger
from kugiri.util.hashing import hash_string

TagPair = tuple[str | None, str | None]  # a UPOS and a corpus-specific tag


class TagDictionaryThresholds(NamedTuple):
    """A word with `min_count` occurrences is limited to the labels that have more than `min_share` of them."""

    min_count: int
    min_share: float


# A tagger uses the first 16, the first 24 or all of these.
TEMPLATES = """
    word0 first0 last0 senses0+shape0+length0 cluster0 word-1 word1 tag-1 usual1 word0+word1 pos-1+usual0 usual0+usual1
    listed0 senses0 coarse0+word1 shape-1+shape0+shape1
    ending0 listed1 cluster1 word2 word-1+word0 pos-1+word0 word0+usual1 pos-2+pos-1
    long_ending0 start0 shape0+length0 usual0 cluster-1 usual1+usual2 pos-1+long_ending0 word-2 word-1+usual0 ending-1
    ending1 tag-1+usual1 word-1+word1 cluster0+pos-1
""".split()
DEFAULT_TEMPLATE_COUNT = len(TEMPLATES)
THRESHOLDS_BY_TEMPLATE_COUNT = {
    16: TagDictionaryThresholds(min_count=15, min_share=0.02),
    24: TagDictionaryThresholds(min_count=30, min_share=0.01),
    DEFAULT_TEMPLATE_COUNT: TagDictionaryThresholds(min_count=50, min_share=0.003),
}
OPTIMIZER_CONFIG = OptimizerConfig(learning_rate=0.15, dropout=0.2, table_bytes_per_example=12, max_table_bits=21)
EPOCHS = 10
# A word has an ambiguity class if it is tagged at least this many times.
MIN_AMBIGUITY_CLASS_COUNT = 4
# The ambiguity class contains the labels that have at least this share of the word's occurrences.
MIN_AMBIGUITY_CLASS_SHARE = 0.1
TAG_DICTIONARY_SLOT_COUNT = 1 << 15


def get_tag_pairs(dataset: TrainingDataset) -> list[TagPair]:
    return list(zip(dataset.get_annotations("pos"), dataset.get_annotations("tag"), strict=True))


def add_ambiguity_classes(lexeme_table: LexemeTable, dataset: TrainingDataset) -> LexemeTable:
    """Return a table with the ambiguity class of each word that `dataset` tags often enough."""
    counts_by_word: dict[int, Counter[str]] = defaultdict(Counter)
    word_hashes = lexeme_table.hash_words(dataset.words).tolist()
    for word, (pos, tag) in zip(word_hashes, get_tag_pairs(dataset), strict=True):
        if pos or tag:
            counts_by_word[word][f"{pos or ''}/{tag or ''}"] += 1
    classes = {}
    for word, counts in counts_by_word.items():
        total = counts.total()
        if total >= MIN_AMBIGUITY_CLASS_COUNT:
            labels = [label for label, count in counts.items() if count >= MIN_AMBIGUITY_CLASS_SHARE * total]
            classes[word] = hash_string(" ".join(sorted(labels)))
    return lexeme_table.with_feature("usual", np.fromiter(classes, np.uint32), classes.values())


def count_masks_by_key(
    features: TokenFeatureMatrix, masks: Sequence[bytes | None], min_word_count: int
) -> dict[int, Counter[bytes]]:
    """Count each word's gold masks. A rare word also counts toward its lexicon tag set."""
    words = get_feature_column(features, "word").tolist()
    tag_sets = get_feature_column(features, "senses").tolist()
    word_counts = Counter(word for word, mask in zip(words, masks, strict=True) if mask)
    counts_by_key: dict[int, Counter[bytes]] = defaultdict(Counter)
    for word, tag_set, mask in zip(words, tag_sets, masks, strict=True):
        if mask:
            counts_by_key[word][mask] += 1
            if tag_set and word_counts[word] < min_word_count:
                counts_by_key[tag_set][mask] += 1
    return counts_by_key


def allows_any(mask: bytes, labels: Sequence[int]) -> bool:
    return any(mask[label] for label in labels)


def build_tag_dictionary(
    features: TokenFeatureMatrix,
    masks: Sequence[bytes | None],
    base_dictionary: memoryview | None,
    thresholds: TagDictionaryThresholds,
) -> memoryview:
    """Return the tag dictionary of `TagScorer`. An entry of `base_dictionary` stays if the corpus agrees with it."""
    counts_by_key = count_masks_by_key(features, masks, thresholds.min_count)
    slots = np.zeros((TAG_DICTIONARY_SLOT_COUNT, 2), np.uint32)
    if base_dictionary is not None:
        for key, packed in np.frombuffer(base_dictionary, np.uint32).reshape(-1, 2).tolist():
            labels = [packed >> shift & 1023 for shift in (0, 10, 20)]
            if packed and all(allows_any(mask, labels) for mask in counts_by_key.pop(key, ())):
                slots[key % TAG_DICTIONARY_SLOT_COUNT] = key, packed
    # In ascending frequency, so that the more frequent of two colliding keys keeps the slot.
    for key, counts in sorted(counts_by_key.items(), key=lambda item: item[1].total()):
        total = counts.total()
        if total < thresholds.min_count:
            continue
        labels = []
        for mask, count in counts.most_common():
            if count > thresholds.min_share * total:
                labels.extend(label for label, is_allowed in enumerate(mask) if is_allowed)
        labels = list(dict.fromkeys(labels))
        if 0 < len(labels) <= 3:
            first, second, third = [*labels, labels[0], labels[0]][:3]
            slots[key % TAG_DICTIONARY_SLOT_COUNT] = key, first | second << 10 | third << 20 | 1 << 30
    return slots.ravel().data


def build_joint_labels(pairs: Sequence[TagPair], features: TokenFeatureMatrix, base: Tagger | None) -> list[JointLabel]:
    """Return the labels of `base` and the new ones. A UPOS or a tag alone is a label only if no full pair has it.

    A new label takes its missing values from the label that `base` most often predicts for its tokens.
    """
    labels: dict[TagPair, JointLabel] = {}
    base_predictions: dict[TagPair, Counter[TagPair]] = defaultdict(Counter)
    if base:
        labels = {(label.pos, label.tag): label for label in base.joint_labels}
        predicted_pos, predicted_tags = base.decoder.decode(features, [base.get_mask(pos, None) for pos, _ in pairs])
        for pair, pos, tag in zip(pairs, predicted_pos, predicted_tags, strict=True):
            base_predictions[pair][pos, tag] += 1
    for pos, tag in sorted(dict.fromkeys(pairs), key=lambda pair: not all(pair)):
        is_covered = any(pos in (None, label.pos) and tag in (None, label.tag) for label in labels.values())
        if is_covered or not (pos or tag):
            continue
        nearest = labels[base_predictions[pos, tag].most_common(1)[0][0]] if base else None
        if nearest and pos in (None, nearest.pos):
            labels[nearest.pos, tag] = nearest._replace(tag=tag)
        else:
            labels[pos, tag] = JointLabel(pos, tag, pos, tag)
        check_label_count("tags", len(labels), PADDING_BYTES)
    return list(labels.values())


def train_tagger(
    dataset: TrainingDataset,
    features: TokenFeatureMatrix,
    base: Tagger | None,
    jackknife_sentences: NDArray[np.intp],
    template_count: int,
) -> Tagger:
    """Train a tagger, and leave its tags in `features`: out-of-fold tags for `jackknife_sentences`."""
    pairs = get_tag_pairs(dataset)
    labels = build_joint_labels(pairs, features, base)
    initial_model = base.model if base else LinearModel.zeros(TEMPLATES[:template_count], WINDOW_FEATURE_NAMES)
    initial = Tagger(labels, initial_model)
    masks = [initial.get_mask(pos, tag) for pos, tag in pairs]
    sentences = dataset.find_annotated_sentences(masks)
    dataset.options.progress(f"tags: {len(labels)} labels, {len(masks) - masks.count(None):,} words")

    def update(sentence: int, states: Sequence[TrainingState]) -> None:
        tokens = dataset.get_token_slice(sentence)
        sample_weight = dataset.sample_weights[sentence]
        initial.decoder.update(states[0].optimizer, features, tokens.start, masks[tokens], sample_weight)

    thresholds = THRESHOLDS_BY_TEMPLATE_COUNT.get(
        initial_model.templates.template_count, THRESHOLDS_BY_TEMPLATE_COUNT[template_count]
    )
    base_dictionary = base.tag_dictionary if base and len(base.joint_labels) == len(labels) else None
    tag_dictionary = build_tag_dictionary(features, masks, base_dictionary, thresholds)
    trainer = ComponentTrainer(dataset, [initial_model], [OPTIMIZER_CONFIG], update)
    (model,) = trainer.train(sentences, EPOCHS)
    tagger = Tagger(labels, model, tag_dictionary)

    # Training writes to `features`, so every fold trains before any tags are written.
    folds = list(trainer.jackknife(sentences, jackknife_sentences))
    tagger.decoder.decode(features)
    for (fold_model,), held_out in folds:
        decoder = Tagger(labels, fold_model).decoder
        for tokens in map(dataset.get_token_slice, held_out):
            decoder.decode_range(features, tokens.start, tokens.stop, None, None)
    return tagger
