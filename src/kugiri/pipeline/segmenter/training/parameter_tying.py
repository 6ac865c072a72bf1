"""Parameter tying: related feature ids share extra weights in training, which are then added to each id's row.

A rare word class thereby learns from all words with its tag, and a class trigram from its bigrams. Inference reads
only the sums, so tying costs it nothing.
"""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kugiri.pipeline.segmenter.schemas import LexiconWordClass
from kugiri.pipeline.segmenter.templates import CLASS_TRIGRAM_ID_COUNT, COVERAGE_ID_COUNT, WORD_CLASS_TYPES, FeatureType
from kugiri.pipeline.segmenter.training.trainable_model import TrainableSegmenterModel
from kugiri.text.constants import MAX_CHAR_CLASSES, CharClass

# [ids]. The group of each feature id, or 0 for none.
Grouping = NDArray[np.int64]


class FeatureColumn(NamedTuple):
    """One column of the CRF's feature matrix.

    Attributes:
        feature_type: The type of the id that the column reads.
        shift: The position of that id, relative to the position being scored.
        row_by_id: The CRF weight row of each id.
        template_rows: The model's rows for the template that the column belongs to.
        is_tied: Whether `row_by_id` points to shared rows, which are added to `template_rows` after training.
    """

    feature_type: FeatureType
    shift: int
    row_by_id: NDArray[np.int32]
    template_rows: slice
    is_tied: bool


def build_feature_columns(
    model: TrainableSegmenterModel, lexicon_words: dict[str, LexiconWordClass]
) -> tuple[list[FeatureColumn], int]:
    """Return a column for each template and for each of its groupings, and the total number of weight rows."""
    layout = model.build_layout()
    groupings = _build_groupings(model, lexicon_words)
    columns = []
    row_count = layout.row_count
    for template in layout.templates:
        rows = layout.get_template_rows(template)
        row_by_id = np.arange(rows.start, rows.stop, rows.step, dtype=np.int32)
        if template.feature_type >= FeatureType.BIGRAM:  # Id 0 is an absent feature, which is not trained.
            row_by_id[0] = 0
        columns.append(FeatureColumn(template.feature_type, template.shift, row_by_id, rows, is_tied=False))
        for grouping in groupings.get(template.feature_type, ()):
            row_by_id = np.where(grouping > 0, row_count + grouping - 1, 0).astype(np.int32)
            columns.append(FeatureColumn(template.feature_type, template.shift, row_by_id, rows, is_tied=True))
            row_count += int(grouping.max())
    return columns, row_count


def _build_groupings(
    model: TrainableSegmenterModel, lexicon_words: dict[str, LexiconWordClass]
) -> dict[FeatureType, list[Grouping]]:
    coverage_ids = np.arange(COVERAGE_ID_COUNT)
    groupings = {
        FeatureType.CLASS_TRIGRAM: _group_class_trigrams(model),
        # The bits of the words that start at, end at and span the position.
        FeatureType.COVERAGE: [coverage_ids & 15, coverage_ids >> 4 & 15, coverage_ids >> 8],
    }
    groupings |= dict.fromkeys(WORD_CLASS_TYPES, _group_word_classes(model.word_classes[1:]))
    single_char_words = _group_by_key(lexicon_words.get(chr(symbol)) for symbol in range(model.symbol_count))
    if single_char_words.any():
        groupings[FeatureType.UNIGRAM] = [single_char_words]
    return groupings


def _group_class_trigrams(model: TrainableSegmenterModel) -> list[Grouping]:
    trigrams = np.arange(CLASS_TRIGRAM_ID_COUNT)
    first_bigrams = trigrams // MAX_CHAR_CLASSES
    last_bigrams = trigrams % MAX_CHAR_CLASSES**2
    keys = [first_bigrams, last_bigrams]
    if max(model.char_classes, default=0) > CharClass.HAN:  # The trigram with all Han clusters merged.
        first, second, third = np.minimum(np.unravel_index(trigrams, [MAX_CHAR_CLASSES] * 3), CharClass.HAN)
        keys.append((first * MAX_CHAR_CLASSES + second) * MAX_CHAR_CLASSES + third)
    if model.template_set == "pointwise":  # The middle class alone.
        keys.append(first_bigrams % MAX_CHAR_CLASSES)
    return [key + 1 for key in keys]


def _group_word_classes(word_classes: list[LexiconWordClass]) -> list[Grouping]:
    """`word_classes` are those with ids from 1."""
    key_lists: list[list[Hashable]] = [[(item.length, item.corpus_run, item.lexicon_mask > 0) for item in word_classes]]
    if any(item.lexicon_mask for item in word_classes):
        key_lists.append([(item.length, item.frequency_band, item.lexicon_mask) for item in word_classes])
        key_lists.append([(item.length, item.tag) for item in word_classes])
        key_lists.append([(item.length, item.shape) for item in word_classes])
    return [_group_by_key([None, *keys]) for keys in key_lists]


def _group_by_key(keys: Iterable[Hashable]) -> Grouping:
    """Give equal keys equal group numbers, and None the number 0."""
    group_by_key: dict[Hashable, int] = {None: 0}
    return np.array([group_by_key.setdefault(key, len(group_by_key)) for key in keys], np.int64)
