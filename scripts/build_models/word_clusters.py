"""Distributional word clusters, from raw text: PPMI of neighbors, reduced by SVD and grouped by k-means."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

MIN_WORD_COUNT = 3
CONTEXT_VOCABULARY_SIZE = 5000
OFFSETS = (-2, -1, 1, 2)
DIMENSIONS = 100
ITERATION_COUNT = 15


def cluster_words(sentences: Sequence[list[str]], cluster_count: int) -> dict[str, str]:
    counts = Counter(word for words in sentences for word in words)
    vocabulary = ["", *(word for word, count in counts.most_common() if count >= MIN_WORD_COUNT)]
    id_by_word = {word: word_id for word_id, word in enumerate(vocabulary)}
    word_ids = np.array([id_by_word.get(word, -1) for words in sentences for word in ("", "", *words)])
    blocks = []
    for offset in OFFSETS:
        neighbors = np.roll(word_ids, -offset)
        is_counted = (word_ids > 0) & (neighbors >= 0) & (neighbors < CONTEXT_VOCABULARY_SIZE)
        pairs = np.ones(is_counted.sum()), (word_ids[is_counted], neighbors[is_counted])
        blocks.append(sparse.coo_array(pairs, shape=(len(vocabulary), CONTEXT_VOCABULARY_SIZE)))
    matrix = sparse.hstack(blocks).tocsr().tocoo()
    row_sums, column_sums = matrix.sum(axis=1), matrix.sum(axis=0) ** 0.75
    matrix.data = np.log(matrix.data * column_sums.sum() / row_sums[matrix.row] / column_sums[matrix.col]).clip(0)
    matrix.data /= np.abs(OFFSETS)[matrix.col // CONTEXT_VOCABULARY_SIZE]
    matrix.data /= np.sqrt(np.bincount(matrix.row, matrix.data**2))[matrix.row] + 1e-9
    vectors, values, _ = svds(matrix.tocsr(), DIMENSIONS, random_state=0)
    vectors = (vectors * np.sqrt(values))[1:].astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    weights = np.log([counts[word] for word in vocabulary[1:]])[:, None]
    centers = vectors[
        np.random.default_rng(0).choice(min(len(vectors), 20 * cluster_count), cluster_count, replace=False)
    ]
    for _ in range(ITERATION_COUNT):
        nearest = (vectors @ centers.T).argmax(axis=1)
        centers = np.zeros_like(centers)
        np.add.at(centers, nearest, vectors * weights)
        centers /= np.linalg.norm(centers, axis=1, keepdims=True) + 1e-9
    # Of two spellings that a model reads alike, the later one stays, so the commonest come last.
    return dict(zip(vocabulary[:0:-1], map(str, nearest[::-1].tolist()), strict=True))
