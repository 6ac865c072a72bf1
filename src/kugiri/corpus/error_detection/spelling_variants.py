"""The words that a corpus spells in more than one way."""

from collections.abc import Callable, Iterator

from kugiri.analyzer import load
from kugiri.corpus.indexed_corpus import FIRST_WORD_ID, IndexedCorpus
from kugiri.pipeline.readings.model import ReadingPredictor
from kugiri.pipeline.segmenter.lexicon_lookup import ModelLexicon
from kugiri.text.normalization import find_spelling_variants


def load_reading_lookup() -> Callable[[str], str]:
    """A function that gives the most likely reading of a Japanese word."""
    predictor = load("ja").components.require_component(ReadingPredictor)
    return lambda word: predictor.get_candidates(word).values[0]


def find_variant_word_ids(corpus: IndexedCorpus) -> Iterator[tuple[int, int]]:
    """The word id of each less frequent spelling, with that of the most frequent one."""
    words = corpus.words[FIRST_WORD_ID:]
    id_by_word = {word: word_id for word_id, word in enumerate(words, FIRST_WORD_ID)}
    character_variants = ModelLexicon(load("zh").segmenter_model).variants if corpus.language == "zh" else {}
    get_reading = load_reading_lookup() if corpus.language == "ja" else None
    for preferred, variant in find_spelling_variants(words, character_variants, get_reading):
        yield id_by_word[variant], id_by_word[preferred]
