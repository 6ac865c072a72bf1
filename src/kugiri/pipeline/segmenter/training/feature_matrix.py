"""The CRF's feature matrix for a dataset, extracted by the same kernel that inference uses."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kugiri.pipeline.segmenter.features import FeatureScorer
from kugiri.pipeline.segmenter.schemas import LexiconWordClass
from kugiri.pipeline.segmenter.training.dataset import SegmenterDataset
from kugiri.pipeline.segmenter.training.feature_index import WordClassIndex, build_word_class, get_symbol_scripts
from kugiri.pipeline.segmenter.training.parameter_tying import FeatureColumn
from kugiri.pipeline.segmenter.training.trainable_model import TrainableSegmenterModel
from kugiri.text.constants import MAX_LEXICON_WORD_LENGTH, PADDING

FOLD_COUNT = 10
# The number of graphemes whose features are extracted in one call.
BATCH_SIZE = 1 << 16
# A lexicon word that affects a grapheme's features lies within this distance of it.
CONTEXT_SIZE = MAX_LEXICON_WORD_LENGTH + PADDING


class JackknifedLexicon:
    """Adds `lexicon_words` and the words of `docs` to the lexicon of `model`.

    A model that found every training word in its lexicon would not learn to segment unknown words. So while the
    features of one fold are extracted, the words that occur only in that fold revert to their previous word class.

    Attributes:
        folds: Consecutive ranges of documents.
        masked_words: For each fold, the words that occur only in it, with their previous class (0 if none).
        previous_classes: For a word class that this corpus created, the class that its words had before.
    """

    def __init__(
        self,
        model: TrainableSegmenterModel,
        lexicon_words: dict[str, LexiconWordClass],
        dataset: SegmenterDataset,
        docs: range,
    ) -> None:
        class_index = WordClassIndex(model)
        for word, word_class in lexicon_words.items():
            if len(word) > 1 and word not in model.words:
                model.words[word] = class_index.get_or_add(word_class)

        fold_starts = np.linspace(docs.start, docs.stop, FOLD_COUNT + 1).astype(int).tolist()
        self.folds = [range(start, end) for start, end in itertools.pairwise(fold_starts)]
        only_fold_by_word: dict[str, int | None] = {}
        for fold, fold_docs in enumerate(self.folds):
            for word in dict.fromkeys(dataset.iter_encoded_words(fold_docs)):
                if 1 < len(word) <= MAX_LEXICON_WORD_LENGTH:
                    only_fold_by_word[word] = None if word in only_fold_by_word else fold

        self.masked_words: list[dict[str, int]] = [{} for _ in self.folds]
        self.previous_classes: dict[int, int] = {}
        scripts = get_symbol_scripts(model)
        for word, only_fold in only_fold_by_word.items():
            previous_class = model.words.get(word, 0)
            word_class = model.word_classes[previous_class] if previous_class else build_word_class(word, scripts)
            model.words[word] = class_index.get_or_add(word_class._replace(corpus_run=model.run_count))
            if previous_class:
                self.previous_classes[model.words[word]] = previous_class
            if only_fold is not None:
                self.masked_words[only_fold][word] = previous_class


def extract_feature_rows(
    model: TrainableSegmenterModel,
    dataset: SegmenterDataset,
    lexicon: JackknifedLexicon,
    columns: Sequence[FeatureColumn],
) -> NDArray[np.int32]:
    """Return `CrfDataset.feature_rows` [graphemes, columns]."""
    trie, cell_by_word = model.build_trie()
    # The scorer shares the memory of `trie`, so it sees the changes to `word_classes` below.
    scorer = FeatureScorer(model.build_layout(), trie.roots.data, trie.cells.view(np.uint32).data, None)
    word_classes = trie.cells["word_class"]
    feature_rows = np.empty((len(dataset.positions), len(columns)), np.int32)
    other_docs = range(lexicon.folds[-1].stop, len(dataset.doc_starts) - 1)
    for docs, masked_words in zip([*lexicon.folds, other_docs], [*lexicon.masked_words, {}], strict=True):
        masked_cells = np.array([cell_by_word[word] for word in masked_words], np.intp)
        unmasked_classes = word_classes[masked_cells]
        word_classes[masked_cells] = list(masked_words.values())
        end = dataset.doc_starts[docs.stop]
        for start in range(dataset.doc_starts[docs.start], end, BATCH_SIZE):
            batch = slice(start, min(start + BATCH_SIZE, end))
            feature_rows[batch] = _extract_batch(scorer, dataset.padded_properties, dataset.positions[batch], columns)
        word_classes[masked_cells] = unmasked_classes
    return feature_rows


def _extract_batch(
    scorer: FeatureScorer,
    padded_properties: NDArray[np.uint32],
    positions: NDArray[np.integer],
    columns: Sequence[FeatureColumn],
) -> NDArray[np.int32]:
    window_start = max(positions[0] - CONTEXT_SIZE, 0)
    id_bytes, stride = scorer.extract_feature_ids(padded_properties[window_start : positions[-1] + CONTEXT_SIZE].data)
    ids = np.frombuffer(id_bytes, np.uint32).reshape(-1, stride)
    window_positions = positions - window_start
    rows = [column.row_by_id.take(ids[column.feature_type].take(window_positions + column.shift)) for column in columns]
    return np.array(rows).T
