"""A corpus's sizes, lengths, vocabulary and tags, and the positions of its characters within words."""

import unicodedata
from collections import Counter, defaultdict

import numpy as np
from numpy.typing import NDArray

from kugiri.corpus.indexed_corpus import FIRST_WORD_ID, IndexedCorpus
from kugiri.corpus.results import (
    AmbiguousWord,
    CharacterPositions,
    Histogram,
    OverlapStatistics,
    PositionStatistics,
    SizeStatistics,
    TagStatistics,
    WordCount,
)
from kugiri.text.characters import to_code_points

POSITIONS = ("B", "B2", "B3", "M", "E", "S")
# For a tagging scheme of each size, the word length from which a tag repeats within a word.
REPEATING_LENGTH_BY_SCHEME = {2: 3, 4: 4}
# A tagging scheme suffices if words of that length or more hold less than this share of the characters.
MAX_LONG_WORD_SHARE = 0.02
# The weighted word length L(k) is given for these k.
WEIGHTED_LENGTHS = range(1, 7)
VOCABULARY_GROWTH_POINTS = 41
MAX_LISTED_WORDS = 50
MAX_EXAMPLES_PER_POSITION = 3
# Pairs of ids are packed as `first << 32 | second`.
LOW_32_BITS = 0xFFFFFFFF


def compute_histogram(values: NDArray[np.integer], weights: NDArray[np.integer] | None = None) -> Histogram:
    counts = np.bincount(values, weights).astype(np.int64)
    distinct = np.flatnonzero(counts)
    return {
        "mean": float(distinct @ counts[distinct] / counts.sum()),
        "median": int(np.searchsorted(np.cumsum(counts), counts.sum() / 2)),
        "longest": int(distinct[-1]),
        "counts": np.column_stack([distinct, counts[distinct]]).tolist(),
    }


def suggest_tagging_scheme(weighted_lengths: list[float]) -> int:
    """The number of position tags that a segmenter needs. `weighted_lengths[k - 1]` is L(k)."""
    for tag_count, length in REPEATING_LENGTH_BY_SCHEME.items():
        if weighted_lengths[length - 1] < MAX_LONG_WORD_SHARE * weighted_lengths[0]:
            return tag_count
    return len(POSITIONS)


def compute_size_statistics(corpus: IndexedCorpus) -> SizeStatistics:
    character_counts = corpus.word_lengths * corpus.word_counts
    character_count = int(character_counts.sum())
    non_space_count = sum(len("".join(text.split())) for text in corpus.texts)
    word_counts = corpus.word_counts[FIRST_WORD_ID:]
    frequent_words = corpus.words[FIRST_WORD_ID : FIRST_WORD_ID + MAX_LISTED_WORDS]
    weighted_lengths = [float(character_counts[corpus.word_lengths >= k].sum() / len(corpus)) for k in WEIGHTED_LENGTHS]
    first_occurrences = np.sort(np.unique(corpus.word_ids, return_index=True)[1])
    token_counts = np.unique(np.linspace(0, len(corpus), VOCABULARY_GROWTH_POINTS).astype(int))
    sentence_counts = Counter(corpus.sentence_texts)
    return {
        "files": [name for name, _ in corpus.files],
        "documents": len(corpus.texts),
        "sentences": len(corpus.sentence_lengths),
        "repeated_sentences": sentence_counts.total() - len(sentence_counts),
        "words": len(corpus),
        "characters": character_count,
        "characters_not_cut": max(non_space_count - character_count, 0),
        "vocabulary": len(word_counts),
        "words_seen_once": int(np.count_nonzero(word_counts == 1)),
        "commonest_words": list(zip(frequent_words, word_counts[:MAX_LISTED_WORDS].tolist(), strict=True)),
        "sentence_length": compute_histogram(corpus.sentence_lengths),
        "word_length": compute_histogram(corpus.word_lengths, corpus.word_counts),
        "weighted_length": weighted_lengths,
        "suggested_tag_set": suggest_tagging_scheme(weighted_lengths),
        "vocabulary_growth": np.column_stack([token_counts, np.searchsorted(first_occurrences, token_counts)]).tolist(),
    }


def compute_tag_statistics(corpus: IndexedCorpus) -> TagStatistics | None:
    """Tag counts, and the ambiguous words in order of how often they lack their most frequent tag."""
    if not corpus.tag_column:
        return None
    is_tagged = corpus.tag_ids > 0
    packed = corpus.word_ids[is_tagged].astype(np.int64) << 32 | corpus.tag_ids[is_tagged]
    pairs, pair_counts = np.unique(packed, return_counts=True)
    word_ids = pairs >> 32
    tag_ids = pairs & LOW_32_BITS
    is_ambiguous = np.bincount(word_ids, minlength=len(corpus.words)) > 1
    majority_counts = np.zeros(len(corpus.words), np.int64)
    np.maximum.at(majority_counts, word_ids, pair_counts)
    word_totals = np.bincount(word_ids, pair_counts, len(corpus.words))
    tag_totals = np.bincount(tag_ids, pair_counts, len(corpus.tags)).astype(np.int64)

    def rank_tags(ids: NDArray[np.integer], counts: NDArray[np.integer]) -> dict[str | None, int]:
        order = np.argsort(-counts, kind="stable")
        return {corpus.tags[ids[index]]: int(counts[index]) for index in order if counts[index]}

    examples: list[AmbiguousWord] = []
    for word_id in np.argsort(majority_counts - word_totals, kind="stable")[:MAX_LISTED_WORDS].tolist():
        if is_ambiguous[word_id]:
            selected = word_ids == word_id
            examples.append(
                {"word": corpus.words[word_id], "tags": rank_tags(tag_ids[selected], pair_counts[selected])}
            )
    return {
        "column": corpus.tag_column,
        "counts": rank_tags(np.arange(len(corpus.tags)), tag_totals),
        "words_with_several": int(is_ambiguous.sum()),
        "share_of_vocabulary": float(is_ambiguous.sum() / np.count_nonzero(word_totals)),
        "share_of_words": float(word_totals[is_ambiguous].sum() / word_totals.sum()),
        "examples": examples,
    }


def collect_position_examples(
    corpus: IndexedCorpus, cell_ids: NDArray[np.integer], word_ids: NDArray[np.integer]
) -> dict[int, dict[str, list[WordCount]]]:
    """For each character index and position, the most frequent words. A cell id encodes that index and position."""
    # Word ids ascend as counts descend, so sorting puts each cell's most frequent words first.
    pairs = np.unique(cell_ids << 32 | word_ids)
    ranks = np.arange(len(pairs)) - np.searchsorted(pairs, pairs >> 32 << 32)
    examples: dict[int, dict[str, list[WordCount]]] = defaultdict(dict)
    for pair in pairs[ranks < MAX_EXAMPLES_PER_POSITION].tolist():
        character_index, position_index = divmod(pair >> 32, len(POSITIONS))
        word_id = pair & LOW_32_BITS
        words = examples[character_index].setdefault(POSITIONS[position_index], [])
        words.append((corpus.words[word_id], int(corpus.word_counts[word_id])))
    return examples


def compute_position_statistics(corpus: IndexedCorpus) -> PositionStatistics:
    """A character is bound to a position that it takes more than half of the time, and is otherwise free."""
    # Each array has an element for each character of the vocabulary.
    vocabulary_lengths = corpus.word_lengths[FIRST_WORD_ID:]
    code_points = to_code_points("".join(corpus.words[FIRST_WORD_ID:]))
    word_ids = np.repeat(np.arange(len(vocabulary_lengths)) + FIRST_WORD_ID, vocabulary_lengths)
    word_starts = np.repeat(np.cumsum(vocabulary_lengths) - vocabulary_lengths, vocabulary_lengths)
    offsets = np.arange(len(code_points)) - word_starts
    lengths = corpus.word_lengths[word_ids]
    positions = np.select(
        [lengths == 1, offsets == lengths - 1],
        [POSITIONS.index("S"), POSITIONS.index("E")],
        np.minimum(offsets, POSITIONS.index("M")),
    )
    characters, character_indices = np.unique(code_points, return_inverse=True)
    cell_ids = character_indices * len(POSITIONS) + positions
    counts = np.bincount(cell_ids, corpus.word_counts[word_ids], len(characters) * len(POSITIONS))
    counts = counts.astype(np.int64).reshape(-1, len(POSITIONS))
    totals = counts.sum(axis=1)
    examples = collect_position_examples(corpus, cell_ids, word_ids)

    rows: list[CharacterPositions] = [
        {
            "character": chr(characters[index]),
            "count": int(totals[index]),
            "bound_to": POSITIONS[counts[index].argmax()] if 2 * counts[index].max() > totals[index] else None,
            "shares": dict(zip(POSITIONS, (counts[index] / totals[index]).round(4).tolist(), strict=True)),
            "examples": examples[index],
        }
        for index in np.argsort(-totals, kind="stable").tolist()
    ]
    bound_counts = Counter(row["bound_to"] for row in rows)
    return {
        "characters": len(rows),
        "bound": len(rows) - bound_counts[None],
        "free": bound_counts[None],
        "bound_to": {position: bound_counts[position] for position in POSITIONS},
        "table": rows,
    }


def normalize_sentence(sentence: str) -> str:
    return "".join(unicodedata.normalize("NFKC", sentence).split())


def list_sentences(corpus: IndexedCorpus) -> list[tuple[str, int]]:
    """Each sentence's text, with the index of its first token."""
    starts = np.cumsum(corpus.sentence_lengths) - corpus.sentence_lengths
    return list(zip(corpus.sentence_texts, starts.tolist(), strict=True))


def compute_overlap_statistics(corpus: IndexedCorpus, test: IndexedCorpus) -> OverlapStatistics:
    """The words of `test` that `corpus` lacks, and the sentences that both have, ignoring white space and width."""
    vocabulary = set(corpus.words[FIRST_WORD_ID:])
    test_counts = zip(test.words, test.word_counts.tolist(), strict=True)
    unknown_words = [(word, count) for word, count in test_counts if count and word not in vocabulary]
    start_by_sentence = {normalize_sentence(text): start for text, start in list_sentences(corpus)}
    leaks = [(text, start) for text, start in list_sentences(test) if normalize_sentence(text) in start_by_sentence]
    return {
        "files": [name for name, _ in test.files],
        "words": len(test),
        "sentences": len(test.sentence_texts),
        "unknown_word_rate": sum(count for _, count in unknown_words) / len(test),
        "unknown_vocabulary": len(unknown_words),
        "unknown_words": unknown_words[:MAX_LISTED_WORDS],
        "leaked_sentences": len(leaks),
        "leaks": [
            {
                "text": text,
                "test": test.locate_token(start),
                "corpus": corpus.locate_token(start_by_sentence[normalize_sentence(text)]),
            }
            for text, start in sorted(leaks, key=lambda leak: -len(leak[0]))
        ],
    }
