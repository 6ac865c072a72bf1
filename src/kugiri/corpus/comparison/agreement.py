"""Inter-annotator agreement on segmentation and tags."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Prefix

from kugiri.corpus.indexed_corpus import IndexedCorpus
from kugiri.corpus.results import AnnotationComparison, Disagreement
from kugiri.errors import KugiriError

# An error message quotes this many characters, from EXCERPT_LEAD characters before the first difference.
EXCERPT_LENGTH = 15
EXCERPT_LEAD = 5


def strip_whitespace(corpus: IndexedCorpus) -> list[str]:
    """Each document's text without white space."""
    return ["".join(text.split()) for text in corpus.texts]


def check_same_text(first: IndexedCorpus, other: IndexedCorpus) -> None:
    for doc_index, (expected, actual) in enumerate(zip_longest(strip_whitespace(first), strip_whitespace(other))):
        if expected is None or actual is None:
            longer, shorter = (other, first) if expected is None else (first, other)
            raise KugiriError(f"{longer.format_doc_location(doc_index)}: {shorter.name} ends before this sentence")
        if expected != actual:
            start = max(Prefix.similarity(expected, actual) - EXCERPT_LEAD, 0)
            excerpt = slice(start, start + EXCERPT_LENGTH)
            raise KugiriError(
                f"{other.format_doc_location(doc_index)}: the text has {actual[excerpt]!r} where"
                f" {first.format_doc_location(doc_index)} has {expected[excerpt]!r}; annotations must be of one text"
            )


def compute_token_boundaries(corpus: IndexedCorpus) -> NDArray[np.int64]:
    """0, and then the end of each token, counted in characters other than white space."""
    word_lengths = np.array([len("".join(word.split())) for word in corpus.words])
    boundaries = np.append(0, np.cumsum(word_lengths[corpus.word_ids]))
    if boundaries[-1] != sum(map(len, strip_whitespace(corpus))):
        raise KugiriError(f"{corpus.name} is partially annotated; agreement needs a full segmentation")
    return boundaries


def get_token_tags(corpus: IndexedCorpus) -> NDArray[np.object_]:
    return np.array(corpus.tags, object)[corpus.tag_ids]


def compute_agreement(
    corpora: Sequence[IndexedCorpus], boundaries: Sequence[NDArray[np.int64]]
) -> tuple[NDArray[np.float64], NDArray[np.object_]]:
    """For each pair of corpora: the mean of word precision and recall, and the tag accuracy on shared words or None."""
    spans = [offsets[:-1] << 32 | offsets[1:] for offsets in boundaries]
    tags = list(map(get_token_tags, corpora))
    word_agreement = np.ones((len(corpora), len(corpora)))
    tag_agreement = np.full(word_agreement.shape, None)
    for row, column in np.ndindex(word_agreement.shape):
        shared, row_tokens, column_tokens = np.intersect1d(
            spans[row], spans[column], assume_unique=True, return_indices=True
        )
        word_agreement[row, column] = (len(shared) / len(spans[row]) + len(shared) / len(spans[column])) / 2
        both_tagged = (corpora[row].tag_ids[row_tokens] > 0) & (corpora[column].tag_ids[column_tokens] > 0)
        if both_tagged.any():
            is_equal = tags[row][row_tokens[both_tagged]] == tags[column][column_tokens[both_tagged]]
            tag_agreement[row, column] = float(is_equal.mean())
    return word_agreement, tag_agreement


def find_disagreements(
    corpora: Mapping[str, IndexedCorpus], boundaries: Sequence[NDArray[np.int64]]
) -> list[Disagreement]:
    """The distinct disagreements of each file, the most frequent first."""
    annotations = list(corpora.values())
    first = annotations[0]
    tags = list(map(get_token_tags, annotations))
    # A region lies between two neighboring boundaries that all annotations have.
    shared_boundaries = np.flatnonzero(np.bincount(np.concatenate(boundaries)) == len(annotations))
    region_starts = np.array([np.searchsorted(offsets, shared_boundaries) for offsets in boundaries])
    segmentation_differs = np.diff(region_starts).max(axis=0) > 1
    region_tags = [tags[row][region_starts[row, :-1]] for row, corpus in enumerate(annotations) if corpus.tag_column]
    tag_differs = np.zeros_like(segmentation_differs)
    for other_tags in region_tags[1:]:
        tag_differs |= other_tags != region_tags[0]

    disagreements: dict[tuple[str, ...], Disagreement] = {}
    for region in np.flatnonzero(segmentation_differs | tag_differs).tolist():
        token_ranges = region_starts[:, region : region + 2].tolist()
        versions = []
        for corpus, token_tags, (start, end) in zip(annotations, tags, token_ranges, strict=True):
            words = " ".join(corpus.get_words(start, end))
            versions.append(words if segmentation_differs[region] else f"{words}/{token_tags[start] or '?'}")
        location = first.locate_token(token_ranges[0][0])
        key = (*versions, location["file"])
        if key not in disagreements:
            disagreements[key] = {
                "kind": "cut" if segmentation_differs[region] else "tag",
                "ways": dict(zip(corpora, versions, strict=True)),
                "lines": [],
                "file": location["file"],
                **first.get_context(*token_ranges[0]),
            }
        disagreements[key]["lines"].append(location["line"])
    return sorted(disagreements.values(), key=lambda disagreement: -len(disagreement["lines"]))


def compare_annotations(corpora: Mapping[str, IndexedCorpus]) -> AnnotationComparison:
    annotations = list(corpora.values())
    for other in annotations[1:]:
        check_same_text(annotations[0], other)
    tag_columns = [corpus.tag_column for corpus in annotations if corpus.tag_column]
    if len(set(tag_columns)) > 1:
        raise KugiriError("one annotation has UPOS and another only language-specific tags; give --tags tag")
    boundaries = list(map(compute_token_boundaries, annotations))
    word_agreement, tag_agreement = compute_agreement(annotations, boundaries)
    disagreements = find_disagreements(corpora, boundaries)
    return {
        "kind": "annotations",
        "names": list(corpora),
        "language": annotations[0].language,
        "words": word_agreement.tolist(),
        "mean": float(word_agreement[np.triu_indices(len(annotations), 1)].mean()),
        "tags": tag_agreement.tolist() if len(tag_columns) > 1 else None,
        "disagreeing_spots": sum(len(disagreement["lines"]) for disagreement in disagreements),
        "disagreements": disagreements,
    }
