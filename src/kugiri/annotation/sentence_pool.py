"""The pool of active learning: a project's sentences, concatenated for segmentation, search and sampling."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from kugiri.analyzer import Analyzer
from kugiri.text.constants import BOUNDARY
from kugiri.text.packed_docs import PackedTexts
from kugiri.util.concurrency import cached_property


class SentencePool(PackedTexts):
    def predict_boundaries(self, analyzer: Analyzer) -> NDArray[np.bool_]:
        """Return whether each offset of `text` is a word boundary."""
        labels = analyzer.get_segmenter_component().segmenter.predict_gaps(self.text, None)
        return np.asarray(np.frombuffer(labels, np.uint8) == BOUNDARY)

    def find_sentences(self, substring: str) -> Iterator[int]:
        """Yield the indices of the sentences that contain `substring`, in ascending order."""
        offset = self.text.find(substring) if self.texts else -1
        while offset >= 0:
            sentence_index = int(self.find_text_indices(offset))
            if substring in self.texts[sentence_index]:
                yield sentence_index
            offset = self.text.find(substring, self.text_starts[sentence_index + 1])

    @cached_property
    def _permutation(self) -> NDArray[np.intp]:
        return np.random.default_rng(0).permutation(len(self.texts))

    def sample_sentences(self, character_count: int, sample_index: int) -> list[int]:
        """Return the indices of random sentences that total about `character_count` characters.

        Consecutive values of `sample_index` give consecutive slices of one fixed permutation, which wraps around.
        """
        sample_size = math.ceil(character_count * len(self.texts) / max(len(self.text), 1))
        sample_size = min(sample_size, len(self.texts))
        positions = np.arange(sample_index * sample_size, (sample_index + 1) * sample_size)
        return sorted(self._permutation.take(positions, mode="wrap").tolist())
