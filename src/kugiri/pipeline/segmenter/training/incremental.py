"""Continued training of a large model, in time that depends only on the new documents.

Only the n-grams and lexicon words that occur in the documents can change. They are extracted as a small submodel,
which `train_segmenter` trains, and the result is merged back.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from kugiri.pipeline.segmenter.double_array import (
    FIELD_MASK,
    DoubleArray,
    find_children,
    get_ngram_ids,
    to_symbol_strings,
)
from kugiri.pipeline.segmenter.model import SegmenterModel
from kugiri.pipeline.segmenter.templates import NGRAM_OFFSETS, STATE_COUNT, WORD_CLASS_TYPES, FeatureType, WeightLayout
from kugiri.pipeline.segmenter.training.config import SegmenterConfig
from kugiri.pipeline.segmenter.training.dataset import SegmenterDataset
from kugiri.pipeline.segmenter.training.trainable_model import TrainableSegmenterModel
from kugiri.pipeline.segmenter.training.trainer import TrainingCorpus, train_segmenter
from kugiri.text.constants import MAX_LEXICON_WORD_LENGTH, SYMBOL_MASK
from kugiri.text.doc import Doc

# For each n-gram type, the id in the full model of each id of a submodel, starting with id 0.
NgramIdMap = dict[FeatureType, NDArray[np.intp]]


def map_rows(full_layout: WeightLayout, sub_layout: WeightLayout, id_map: NgramIdMap) -> NDArray[np.intp]:
    """Return the row in `full_layout` of each row of `sub_layout`. A type that `id_map` lacks keeps its ids."""
    rows = [np.zeros(1, np.intp)]
    for feature_type in FeatureType:
        stride = len(sub_layout.shifts[feature_type])
        ids = id_map.get(feature_type, np.arange(sub_layout.id_counts[feature_type]))
        rows.append((full_layout.sections[feature_type].start + stride * ids[:, None] + np.arange(stride)).ravel())
    return np.concatenate(rows)


class IncrementalTrainer:
    """Trains the selected standard of `model` further. Every call to `train` starts from `model`.

    `initial_accumulator` is added to the AdaGrad accumulators of the features that involve no specific characters,
    which slows their change.
    """

    def __init__(self, model: SegmenterModel, initial_accumulator: float = 0) -> None:
        base = TrainableSegmenterModel.from_model(model)
        for feature_type in (FeatureType.CLASS_TRIGRAM, FeatureType.COVERAGE, *WORD_CLASS_TYPES):
            base.accumulators[model.layout.sections[feature_type]] += initial_accumulator
        self._stored_model = model
        # The lexicon words stay in the stored trie.
        self._base = replace(base, words={}, standards=base.standards[:1], weights=base.weights[:, :1])

    def train(self, docs: Sequence[Doc], config: SegmenterConfig) -> dict[str, object]:
        """Return the model file entries of the `words` component after training on `docs`. No n-gram is pruned."""
        submodel, id_map = self._extract_submodel(docs)
        corpus = TrainingCorpus(docs, submodel.standards[0])
        trained = train_segmenter([corpus], [], [], submodel, replace(config, prune=0), lambda message: None)
        return self._merge_submodel(trained, id_map).to_arrays(self._stored_model)

    def _extract_submodel(self, docs: Sequence[Doc]) -> tuple[TrainableSegmenterModel, NgramIdMap]:
        """Return the part of the base model whose features occur in `docs`."""
        base = self._base
        roots, cells = DoubleArray.from_file(self._stored_model.file)
        symbols = SegmenterDataset(self._stored_model.alphabet, docs).padded_properties & SYMBOL_MASK
        starts = np.arange(len(symbols))
        symbols = np.pad(symbols, (0, MAX_LEXICON_WORD_LENGTH)).astype(np.int64)

        # Walk the trie from every position at once.
        skip_bases = roots[base.symbol_count + symbols[starts]]
        ngram_cells = {FeatureType.SKIP_BIGRAM: find_children(cells, skip_bases, symbols[starts + 2])}
        words: dict[str, int] = {}
        bases = roots[symbols[starts]]
        for length in range(2, MAX_LEXICON_WORD_LENGTH + 1):
            children = find_children(cells, bases, symbols[starts + length - 1])
            starts = starts[children > 0]
            children = children[children > 0]
            if length == 2:
                ngram_cells[FeatureType.BIGRAM] = children
            elif length == 3:
                ngram_cells[FeatureType.TRIGRAM] = children
            is_word = cells["word_class"][children] > 0
            word_cells, first_occurrences = np.unique(children[is_word], return_index=True)
            keys = symbols[starts[is_word][first_occurrences, None] + np.arange(length)]
            words.update(zip(to_symbol_strings(keys), cells["word_class"][word_cells].tolist(), strict=True))
            bases = cells["link"][children] & FIELD_MASK

        id_map = {}
        ngrams = {}
        for ngram_type in NGRAM_OFFSETS:
            ids = np.union1d(0, get_ngram_ids(cells[ngram_cells[ngram_type]]).astype(np.intp))
            id_map[ngram_type] = ids
            ngrams[ngram_type] = base.ngrams[ngram_type][ids[1:] - 1]
        submodel = replace(base, ngrams=ngrams, words=words, vocabulary=[])
        rows = map_rows(base.build_layout(), submodel.build_layout(), id_map)
        return replace(submodel, weights=base.weights[rows], accumulators=base.accumulators[rows]), id_map

    def _merge_submodel(self, submodel: TrainableSegmenterModel, id_map: NgramIdMap) -> TrainableSegmenterModel:
        """Return the base model updated by `submodel`. Its `words` are only those whose class is new."""
        base = self._base
        ngrams = {}
        extended_id_map = {}
        for ngram_type, base_keys in base.ngrams.items():
            new_keys = submodel.ngrams[ngram_type][len(id_map[ngram_type]) - 1 :]
            ngrams[ngram_type] = np.vstack([base_keys, new_keys])
            extended_id_map[ngram_type] = np.append(id_map[ngram_type], len(base_keys) + 1 + np.arange(len(new_keys)))
        words = {word: class_id for word, class_id in submodel.words.items() if class_id >= len(base.word_classes)}
        vocabulary = sorted({*base.vocabulary, *submodel.vocabulary})
        merged = replace(submodel, ngrams=ngrams, words=words, vocabulary=vocabulary)

        layout = merged.build_layout()
        merged.weights = np.zeros((layout.row_count, 1, STATE_COUNT), np.float32)
        merged.accumulators = np.ones(layout.row_count, np.float32)
        for source, source_id_map in ((base, {}), (submodel, extended_id_map)):
            rows = map_rows(layout, source.build_layout(), source_id_map)
            merged.weights[rows] = source.weights
            merged.accumulators[rows] = source.accumulators
        return merged


def compact_trie(model: SegmenterModel) -> dict[str, object]:
    """Return the model file entries of the trie, rebuilt without the unused cells that `extend_trie` leaves."""
    trie, _ = TrainableSegmenterModel.from_model(model).build_trie()
    return trie.to_arrays()
