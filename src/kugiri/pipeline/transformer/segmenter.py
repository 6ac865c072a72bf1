"""Word boundaries from the encoder. Rules, user words and annotation fix gaps first, as for the linear segmenter."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kugiri.pipeline.segmenter.component import BoundaryModel
from kugiri.pipeline.segmenter.segmenter import Segmenter
from kugiri.pipeline.transformer.runtime import get_runtime
from kugiri.pipeline.transformer.storage import CONFIG_KEY, StoredTransformerConfig
from kugiri.serialization.model_file import ModelFile
from kugiri.text.constants import BOUNDARY, GAP_MASK, JOINED, OPEN
from kugiri.text.sentence_splitter import find_sentence_ends


class OpenGaps(NamedTuple):
    """The offsets of the gaps that no constraint fixes, and the probability of a boundary at each."""

    offsets: NDArray[np.intp]
    probabilities: NDArray[np.float64]


def compute_constraints(segmenter: Segmenter, text: str, annotated_gaps: bytes | None) -> NDArray[np.uint8]:
    """Return OPEN, BOUNDARY or JOINED for each of the `len(text) + 1` gaps."""
    gaps = np.full(len(text) + 1, BOUNDARY, np.uint8)
    for _, start_bytes, line_gaps in segmenter.encode_lines(text, annotated_gaps):
        starts = np.frombuffer(start_bytes, np.intp)
        gaps[starts] = np.frombuffer(line_gaps, np.uint8)[:-1] & GAP_MASK
    return gaps


class TransformerBoundaryModel(BoundaryModel):
    """Classifies each open gap. The scores of gaps are independent, so the best labels are the best sequence."""

    def __init__(self, file: ModelFile) -> None:
        self.file = file

    def decide_gaps(
        self, segmenter: Segmenter, texts: Sequence[str], annotated_gaps: Sequence[bytes | None]
    ) -> list[bytes]:
        results = []
        predictions = self.predict_open_gaps(segmenter, texts, annotated_gaps)
        for text, annotated, (offsets, probabilities) in zip(texts, annotated_gaps, predictions, strict=True):
            gaps = np.frombuffer(annotated or bytes(len(text) + 1), np.uint8).copy()
            gaps[offsets] = np.where(probabilities > 0.5, BOUNDARY, JOINED)
            results.append(gaps.tobytes())
        return results

    def compute_gap_probabilities(self, segmenter: Segmenter, text: str, annotated_gaps: bytes | None) -> list[float]:
        probabilities = (np.frombuffer(segmenter.predict_gaps(text, annotated_gaps), np.uint8) == BOUNDARY).astype(
            float
        )
        (open_gaps,) = self.predict_open_gaps(segmenter, [text], [annotated_gaps])
        probabilities[open_gaps.offsets] = open_gaps.probabilities
        return list(probabilities.tolist())

    def predict_open_gaps(
        self, segmenter: Segmenter, texts: Sequence[str], annotated_gaps: Sequence[bytes | None]
    ) -> list[OpenGaps]:
        """Encode the sentences of all `texts` together. A sentence without an open gap is skipped."""
        open_offsets = []
        sentences = []
        destinations = []
        probabilities = [np.zeros(len(text)) for text in texts]
        for text, annotated, text_probabilities in zip(texts, annotated_gaps, probabilities, strict=True):
            gaps = compute_constraints(segmenter, text, annotated)
            open_offsets.append(np.flatnonzero(gaps == OPEN))
            for start, end in pairwise([0, *find_sentence_ends(text, gaps.tobytes())[:-1], len(text)]):
                if OPEN in gaps[start:end]:
                    # Without surrounding white space, this is the text that the other components find in the cache.
                    sentence = text[start:end].strip() or text[start:end]
                    sentence_start = text.index(sentence, start)
                    sentences.append(sentence)
                    destinations.append(text_probabilities[sentence_start : sentence_start + len(sentence)])
        if sentences:
            runtime = get_runtime(self.file, "words")
            for destination, characters in zip(destinations, runtime.iter_character_states(sentences), strict=True):
                destination[:] = runtime.network.boundary_head(characters).sigmoid().cpu().numpy()
        return [OpenGaps(offsets, values[offsets]) for offsets, values in zip(open_offsets, probabilities, strict=True)]


def read_boundary_model(file: ModelFile, standard: str) -> TransformerBoundaryModel | None:
    """Return the encoder's segmenter, or None if it was not trained on the words of `standard`."""
    config: StoredTransformerConfig = file.get_json(CONFIG_KEY)
    return (
        TransformerBoundaryModel(file) if "words" in config["components"] and config["standard"] == standard else None
    )
