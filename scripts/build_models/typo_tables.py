"""The typo detector's tables: three language models, likely insertions, homophones and spelling variants."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import kugiri
from kugiri import Analyzer
from kugiri.lm.conversion.pronunciation_lexicon import PronunciationLexicon
from kugiri.lm.storage.quantized_table import quantize_ngrams
from kugiri.proofread.findings.typo_candidates import FILLER_HASH_BITS, FILLERS_PER_CONTEXT, hash_pair
from kugiri.proofread.findings.typo_features import get_grammar_tokens
from kugiri.text.kana import to_katakana
from kugiri.text.normalization import HAN, find_spelling_variants, is_kana_variant

# Each model's cut-offs, which keep the file under 50 MB.
CUTOFFS = {"characters": (0, 0, 0, 0), "words": (0, 0, 1), "grammar": (0, 0, 0, 1, 1)}
MAX_HOMOPHONES = 8
MIN_COUNT = 3
# Sounds that typists of pinyin confuse.
FUZZY = re.compile(r"(?<=[zcs])h|(?<=[ei]n)g")


class TokenizedSentence(NamedTuple):
    """A normalized sentence, as each language model reads it."""

    characters: str
    words: str
    grammar: str


def tokenize_sentence(nlp: Analyzer, text: str) -> TokenizedSentence:
    doc = nlp(text)
    return TokenizedSentence(text, " ".join(doc.words), " ".join(get_grammar_tokens(doc)))


def build_language_models(sentences: Sequence[TokenizedSentence]) -> dict[str, Any]:
    contents = {}
    for name, cutoffs in CUTOFFS.items():
        unit, text = (
            "character" if name == "characters" else "word",
            (getattr(sentence, name) for sentence in sentences),
        )
        model = kugiri.lm.train(text, order=len(cutoffs), unit=unit, cutoffs=cutoffs, memory="2G", warn=print)
        arrays = model.file.get_arrays()["lm.words"], *quantize_ngrams(model.iter_ngram_entries())
        contents |= {
            f"slips.{name}.{part}": array for part, array in zip(("words", "unigrams", "buckets"), arrays, strict=True)
        }
    return contents


def build_filler_table(sentences: Sequence[TokenizedSentence]) -> dict[str, Any]:
    code_points = np.frombuffer(
        "\0".join(sentence.characters for sentence in sentences).encode("utf-32-le"), np.uint32
    ).astype(np.uint64)
    code_points[code_points > 0xFFFF] = 0
    letters = (code_points[1:-1] > 0x3040) & (code_points[1:-1] < 0xA000)
    trigrams, counts = np.unique(
        (code_points[:-2] << 32 | code_points[2:] << 16 | code_points[1:-1])[letters], return_counts=True
    )
    table, row_lengths = (
        np.zeros((1 << FILLER_HASH_BITS, FILLERS_PER_CONTEXT), np.uint16),
        [0] * (1 << FILLER_HASH_BITS),
    )
    for key in trigrams[np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= MIN_COUNT)]].tolist():
        row = hash_pair(key >> 32, key >> 16 & 0xFFFF) >> 32 - FILLER_HASH_BITS
        if row_lengths[row] < FILLERS_PER_CONTEXT:
            table[row, row_lengths[row]] = key & 0xFFFF
            row_lengths[row] += 1
    return {"slips.fillers": table}


def find_japanese_spelling_variants(nlp: Analyzer, texts: Sequence[str]) -> dict[str, str]:
    """Japanese words that have other spellings, each with the commonest. Names and ambiguous words are left out."""
    analysis_counts: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for doc in map(nlp, texts):
        for word, pos, reading in zip(doc.words, doc.column("pos"), doc.column("reading"), strict=True):
            analysis_counts[word][pos, reading] += 1
    majority_analysis = {}
    for word, counts in sorted(analysis_counts.items(), key=lambda pair: -pair[1].total()):
        ((pos, reading), count), *_ = counts.most_common()
        if pos in ("NOUN", "VERB", "ADJ", "ADV", "CCONJ") and count >= 0.8 * counts.total():
            majority_analysis[word] = pos + reading
    preferred_by_word: dict[str, str] = {}
    for preferred, word in find_spelling_variants(majority_analysis, {}, majority_analysis.get):
        preferred_by_word[word] = preferred_by_word.setdefault(preferred, preferred)
    return preferred_by_word


def build_homophone_table(
    nlp: Analyzer, sentences: Sequence[TokenizedSentence], preferred_by_word: dict[str, str]
) -> dict[str, str]:
    """For each word or character of the text, the commonest others with the same pronunciation."""
    counts, lexicon = (
        Counter(word for sentence in sentences for word in sentence.words.split()),
        PronunciationLexicon(nlp),
    )
    counts |= Counter(char for sentence in sentences[::4] for char in HAN.findall(sentence.characters))
    words = [word for word, _ in counts.most_common() if len(word) <= 4 and HAN.match(word)]

    def get_sound_keys(word: str) -> set[str]:
        keys = {FUZZY.sub("", entry.key) for entry in lexicon.get_pronunciations(word) if entry.weight > -1}
        bound = (entry.value for entry in lexicon.dictionary.get_entries(word) if entry.kind == "bound")
        return keys | {FUZZY.sub("", lexicon.parser.parse_reading(to_katakana(entry))[0]) for entry in bound}

    keys_by_word, words_by_key = {word: get_sound_keys(word) for word in words}, defaultdict(list)
    for word in words:
        for key in keys_by_word[word] if counts[word] >= MIN_COUNT else ():
            words_by_key[key].append(word)
    homophones = {}
    for word in words:
        others = {other for key in keys_by_word[word] for other in words_by_key[key][: MAX_HOMOPHONES + 1]}
        others = {
            other
            for other in others
            if preferred_by_word.get(other, other) != preferred_by_word.get(word, word)
            and not is_kana_variant(other, word)
        }
        if others:
            homophones[word] = " ".join(sorted(others, key=lambda other: (-counts[other], other))[:MAX_HOMOPHONES])
    return homophones
