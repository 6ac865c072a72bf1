"""A segmenter model in the mutable form that training uses, and its conversion to and from the stored form."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from kugiri.ml.linear.training import LOG_ACCUMULATOR_SCALE
from kugiri.pipeline.segmenter import double_array
from kugiri.pipeline.segmenter.double_array import DoubleArray, Keys
from kugiri.pipeline.segmenter.model import SegmenterModel
from kugiri.pipeline.segmenter.schemas import (
    LexiconWordClass,
    StoredSegmenterConfig,
    StoredSegmenterSource,
    convert_deserialization_errors,
)
from kugiri.pipeline.segmenter.templates import (
    CLASS_TRIGRAM_ID_COUNT,
    COVERAGE_ID_COUNT,
    NGRAM_OFFSETS,
    ROW_SIZE,
    STATE_COUNT,
    TEMPLATE_SETS,
    TRANSITION_COUNT,
    WORD_CLASS_TYPES,
    FeatureType,
    WeightLayout,
)
from kugiri.text.characters import FIRST_SYMBOL, build_encoder_tables, to_code_points
from kugiri.text.graphemes import CharacterEncoder

# A stored row has the scaled logarithm of its AdaGrad accumulator in this otherwise unused column.
ACCUMULATOR_COLUMN = STATE_COUNT
# A larger stored logarithm is clipped, so that it cannot overflow float32.
MAX_LOG_ACCUMULATOR = 40
# The largest possible sum of stored weights, which leaves room for rounding errors in 16 bits.
MAX_STORED_SCORE = 32000


def _create_empty_ngrams() -> dict[FeatureType, Keys]:
    return {ngram_type: np.zeros((0, len(offsets)), np.int64) for ngram_type, offsets in NGRAM_OFFSETS.items()}


@dataclass
class TrainableSegmenterModel:
    """New features are only ever appended, so a model's ids stay valid in a model that is trained from it.

    Attributes:
        characters: The character of each symbol from `FIRST_SYMBOL` on.
        char_classes: The class of each of `characters`.
        ngrams: For each n-gram type, the symbols [ids, length] of its ids from 1 on.
        word_classes: The word class of each id. Id 0 means no word.
        words: The word class id of each lexicon word, in the form that `encode_words` returns.
        vocabulary: The words of the training corpora, in their original spelling.
        weights: [rows, standards, states].
        accumulators: [rows]. The AdaGrad accumulator of each row.
        transitions: [2, transitions]. The weights, then their accumulators.
    """

    tag_count: int
    template_set: str
    variants: dict[str, str]
    built_in_patterns: bool = False
    run_count: int = 0
    standards: list[str] = field(default_factory=list)
    characters: str = ""
    char_classes: list[int] = field(default_factory=list)
    ngrams: dict[FeatureType, Keys] = field(default_factory=_create_empty_ngrams)
    word_classes: list[LexiconWordClass] = field(default_factory=lambda: [LexiconWordClass(0)])
    words: dict[str, int] = field(default_factory=dict)
    vocabulary: list[str] = field(default_factory=list)
    weights: NDArray[np.float32] = field(default_factory=lambda: np.zeros((0, 0, STATE_COUNT), np.float32))
    accumulators: NDArray[np.float32] = field(default_factory=lambda: np.zeros(0, np.float32))
    transitions: NDArray[np.float64] = field(
        default_factory=lambda: np.array([np.zeros(TRANSITION_COUNT), np.ones(TRANSITION_COUNT)])
    )
    temperature: float = 1.0

    @classmethod
    def from_model(cls, model: SegmenterModel) -> "TrainableSegmenterModel":
        """Unpack a stored model. Its selected standard becomes the first."""
        with convert_deserialization_errors(model.file):
            source: StoredSegmenterSource = model.file.get_json("words.source")
            standards = model.reordered_standards
            buffers = [model.file.get_buffer(model.get_weights_key(standard)) for standard in standards]
            rows = np.stack([np.frombuffer(buffer, np.int16).reshape(-1, ROW_SIZE) for buffer in buffers], axis=1)
            log_accumulators = rows[:, 0, ACCUMULATOR_COLUMN].clip(0, MAX_LOG_ACCUMULATOR * LOG_ACCUMULATOR_SCALE)
            trainable = cls(
                tag_count=model.tag_count,
                template_set=model.template_set,
                variants=dict(source["variants"]),
                built_in_patterns=model.built_in_patterns,
                run_count=int(source["runs"]),
                standards=standards,
                characters=source["chars"],
                char_classes=source["char_classes"],
                word_classes=[LexiconWordClass(*fields) for fields in source["kinds"]],
                vocabulary=model.load_vocabulary(),
                weights=np.divide(rows[..., :STATE_COUNT], model.scale, dtype=np.float32),
                accumulators=np.exp(log_accumulators / np.float32(LOG_ACCUMULATOR_SCALE)),
                transitions=np.array([np.divide(model.transitions, model.scale), source["transition_evidence"]]),
                temperature=model.temperature,
            )
            trainable._load_trie(DoubleArray.from_file(model.file))
            id_counts = trainable.build_layout().id_counts
            if id_counts != model.layout.id_counts:
                raise ValueError(f"words.config has the id counts {model.layout.id_counts}; expected {id_counts}")
            char_count, class_count = len(trainable.characters), len(trainable.char_classes)
            if char_count != class_count:
                raise ValueError(f"words.source has {class_count} char_classes for {char_count} chars")
        return trainable

    @property
    def symbol_count(self) -> int:
        return FIRST_SYMBOL + len(self.characters)

    def build_layout(self) -> WeightLayout:
        id_counts = {
            FeatureType.UNIGRAM: self.symbol_count,
            FeatureType.CLASS_TRIGRAM: CLASS_TRIGRAM_ID_COUNT,
            FeatureType.COVERAGE: COVERAGE_ID_COUNT,
            **{ngram_type: len(keys) + 1 for ngram_type, keys in self.ngrams.items()},
            **dict.fromkeys(WORD_CLASS_TYPES, len(self.word_classes)),
        }
        return WeightLayout(TEMPLATE_SETS[self.template_set], [id_counts[feature_type] for feature_type in FeatureType])

    def build_encoder(self) -> CharacterEncoder:
        tables = build_encoder_tables(self.characters, self.char_classes, self.variants)
        return CharacterEncoder(
            tables["page_index"].data, tables["pages"].data, tables["cluster_rules"].data, self.symbol_count
        )

    def build_trie(self, base: SegmenterModel | None = None) -> tuple[DoubleArray, dict[str, int]]:
        """Return the trie of the n-grams and words, and the cell index of each word.

        With `base`, the trie of that model is extended, so the result also has the lexicon words of `base`.
        """
        key_groups = []
        first_new_ids = []
        for ngram_type, keys in self.ngrams.items():
            first_new_id = base.layout.id_counts[ngram_type] if base else 1
            new_keys = keys[first_new_id - 1 :].copy()
            if ngram_type == FeatureType.SKIP_BIGRAM:  # These use the second half of the roots.
                new_keys[:, 0] += self.symbol_count
            key_groups.append(new_keys)
            first_new_ids.append(first_new_id)
        words_by_length = defaultdict(list)
        for word in self.words:
            words_by_length[len(word)].append(word)
        for length, words in words_by_length.items():
            key_groups.append(to_code_points("".join(words)).astype(np.int64).reshape(-1, length))

        if base:
            trie, key_cells = double_array.extend_trie(DoubleArray.from_file(base.file), key_groups, self.symbol_count)
        else:
            trie, key_cells = double_array.build_trie(key_groups, self.symbol_count)

        for cell_indices, first_new_id in zip(key_cells[: len(self.ngrams)], first_new_ids, strict=True):
            ids = np.arange(len(cell_indices), dtype=np.uint64) + first_new_id
            trie.cells["link"][cell_indices] |= ids << double_array.FIELD_BITS
        cell_by_word: dict[str, int] = {}
        for cell_indices, words in zip(key_cells[len(self.ngrams) :], words_by_length.values(), strict=True):
            trie.cells["word_class"][cell_indices] = [self.words[word] for word in words]
            cell_by_word.update(zip(words, cell_indices.tolist(), strict=True))
        return trie, cell_by_word

    def prune_ngrams(self, threshold: float) -> "TrainableSegmenterModel":
        """Return a copy without the n-grams whose weights for any two states differ by at most `threshold`."""
        layout = self.build_layout()
        row_ranges = np.ptp(self.weights, axis=2).max(axis=1)
        keep_row = np.ones(layout.row_count, bool)
        ngrams = dict(self.ngrams)
        for ngram_type, keys in self.ngrams.items():
            if len(keys):
                section = layout.sections[ngram_type]
                keep_id = row_ranges[section].reshape(len(keys) + 1, -1).max(axis=1) > threshold
                keep_id[0] = True
                keep_row[section] = np.repeat(keep_id, len(layout.shifts[ngram_type]))
                ngrams[ngram_type] = keys[keep_id[1:]]
        return replace(self, ngrams=ngrams, weights=self.weights[keep_row], accumulators=self.accumulators[keep_row])

    def to_arrays(self, base: SegmenterModel | None = None) -> dict[str, object]:
        """Return the model file entries of the `words` component. `base` is as for `build_trie`."""
        layout = self.build_layout()
        scale = self._compute_scale(layout)
        trie, _ = self.build_trie(base)
        arrays: dict[str, object] = {
            "words.config": StoredSegmenterConfig(
                tags=self.tag_count,
                templates=self.template_set,
                patterns=self.built_in_patterns,
                standards=self.standards,
                counts=layout.id_counts,
                scale=scale,
                temperature=self.temperature,
                transitions=np.rint(self.transitions[0] * scale).astype(int).tolist(),
            ),
            "words.source": StoredSegmenterSource(
                runs=self.run_count,
                chars=self.characters,
                char_classes=self.char_classes,
                variants=self.variants,
                kinds=self.word_classes,
                transition_evidence=self.transitions[1].tolist(),
            ),
            "words.vocabulary": self.vocabulary,
            **trie.to_arrays(),
        }
        for name, table in build_encoder_tables(self.characters, self.char_classes, self.variants).items():
            arrays[f"words.{name}"] = table
        for standard_index in range(len(self.standards)):
            rows = np.zeros((layout.row_count, ROW_SIZE), np.int16)
            rows[:, :STATE_COUNT] = np.rint(self.weights[:, standard_index] * scale)
            rows[:, ACCUMULATOR_COLUMN] = np.rint(np.log(self.accumulators) * LOG_ACCUMULATOR_SCALE)
            arrays[f"words.weights.{standard_index}"] = rows
        return arrays

    def _compute_scale(self, layout: WeightLayout) -> float:
        """Return a quantization factor at which the sum of any one row per template fits in 16 bits."""
        row_maxima = np.abs(self.weights).max(axis=(1, 2))
        max_score = sum(float(row_maxima[layout.get_template_rows(template)].max()) for template in layout.templates)
        return float(MAX_STORED_SCORE / max(max_score, np.abs(self.transitions[0]).max(), 1.0))

    def _load_trie(self, trie: DoubleArray) -> None:
        """Fill `ngrams` and `words` from a stored trie."""
        levels = double_array.unpack_trie(trie)
        for ngram_type, offsets in NGRAM_OFFSETS.items():
            keys, cells = levels[len(offsets) - 2]
            ids = double_array.get_ngram_ids(cells)
            is_skip_bigram = keys[:, 0] >= self.symbol_count
            has_type = (ids > 0) & (is_skip_bigram == (ngram_type == FeatureType.SKIP_BIGRAM))
            self.ngrams[ngram_type] = keys[has_type][np.argsort(ids[has_type])] % self.symbol_count
        for keys, cells in levels:
            is_word = cells["word_class"] > 0
            words = double_array.to_symbol_strings(keys[is_word])
            self.words.update(zip(words, cells["word_class"][is_word].tolist(), strict=True))
