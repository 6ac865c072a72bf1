"""Accuracy of the other components on the test splits, from raw text. Exits with 1 if one is below its minimum."""

import re
import sys
from bisect import bisect
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import fugashi
import pypinyin
from common import parse_corpora_directory, print_table
from segmentation_accuracy import data_sources

import kugiri
from kugiri import Doc
from kugiri.evaluation.components import Scores, score_docs
from kugiri.evaluation.metrics import MatchCounts
from kugiri.text.constants import VALUE_LABELS

import chinese_treebank  # isort: skip

CONFIDENCE_BINS = (0, 0.7, 0.9, 0.99)
HAN = re.compile("[一-鿿]")
# A metric, its score, its target, and the minimum score that CI requires if that is below the target.
Row = tuple[str, float, float | None, float | None]


def get_f1(scores: Scores, name: str) -> float:
    return 100 * scores.layers[name].f1


def compute_core_case_f1(scores: Scores, name: str) -> float:
    total = MatchCounts()
    for counts in map(scores.labels[name].__getitem__, "ガヲニ"):
        total.add(counts.gold, counts.found, counts.right)
    return 100 * total.f1


def score_japanese(data_directory: Path) -> Iterator[Row]:
    gsd = kugiri.score(kugiri.load("ja", patterns=False), data_sources.read_japanese_treebank(data_directory, "test"))
    for name, target in (("upos", 97), ("lemmas", 97), ("las", 89.3), ("entities", 78)):
        yield f"ja, GSD: {name}", get_f1(gsd, name), target, None
    gold, tagger = data_sources.read_kyoto_corpus(data_directory, "wac", "test"), fugashi.Tagger()

    def read_with_mecab(text: str) -> Doc:
        words = [word for word in tagger(text) if word.surface.strip()]
        readings = [(word.feature.kana or "").strip("*") or word.surface for word in words]
        return Doc.from_words([word.surface.strip() for word in words], {"reading": readings}, text=text)

    wac, peer = kugiri.score("ja", gold), score_docs((doc, read_with_mecab(doc.text)) for doc in gold)
    reading_score, mecab_score = (100 * (1 - scores.reading_error_rate) for scores in (wac, peer))
    yield "ja, WAC: readings, 100 less the character error rate (target: MeCab)", reading_score, mecab_score, None
    yield "ja, WAC: ガ, ヲ and ニ by main word", compute_core_case_f1(wac, "arguments"), 75, None
    yield "ja, WAC: the same by both ends of the whole phrase", compute_core_case_f1(wac, "argument_spans"), None, None


def get_syllables(nlp: kugiri.Analyzer, text: str) -> list[str]:
    """A syllable for each character, and the character itself where it has none."""
    syllables = list(text)
    for token in nlp(text):
        offsets = [offset for offset in range(token.start, token.end) if HAN.match(text[offset])]
        token_syllables = [
            syllable for syllable in token.reading.split() if syllable not in token.text or HAN.match(syllable)
        ]
        for offset, syllable in zip(offsets, token_syllables, strict=False):
            syllables[offset] = syllable
    return syllables


def score_pinyin(gold: list[Doc]) -> Iterator[Row]:
    """The share of words in Han characters whose `Translit` is matched, tones included."""
    nlp = kugiri.load("zh")
    results = []  # Each word, and whether Kugiri and pypinyin read it correctly.
    for doc in gold:
        predictions = get_syllables(nlp, doc.text), pypinyin.lazy_pinyin(doc.text, pypinyin.Style.TONE, errors=list)
        for token, misc in zip(doc, doc.column("misc"), strict=True):
            if all(map(HAN.match, token.text)):
                expected = re.search("Translit=([^|]*)", misc)[1].replace("'", "").lower()
                readings = ("".join(prediction[token.start : token.end]) for prediction in predictions)
                results.append((token.text, *(reading == expected for reading in readings)))
    for name, excluded_word in (("pinyin", None), ("pinyin of all words but 为", "为")):
        selected = [result for result in results if result[0] != excluded_word]
        score = 100 * sum(result[1] for result in selected) / len(selected)
        peer_score = 100 * sum(result[2] for result in selected) / len(selected)
        yield f"zh, GSDSimp: {name} (target: pypinyin)", score, peer_score, peer_score - 1


def score_chinese(data_directory: Path) -> Iterator[Row]:
    nlp, units = kugiri.load("zh"), data_sources.read_chinese_treebank(data_directory, "test")
    natural = kugiri.score(nlp, data_sources.convert_to_natural_words(data_directory, units))
    affixes = kugiri.score(
        nlp, [chinese_treebank.project_annotations(doc, chinese_treebank.merge_natural_words(doc)) for doc in units]
    )
    for name, target in (("upos", 85), ("las", 60)):
        yield f"zh, GSDSimp in natural words: {name}", get_f1(natural, name), target, None
        yield f"zh, GSDSimp with only affixes and names joined: {name}", get_f1(affixes, name), None, None
    entity_scores = kugiri.score(nlp, data_directory / "open/zh/uner-gsdsimp/zh_gsdsimp-ud-test.iob2")
    yield "zh, UNER: entities", get_f1(entity_scores, "entities"), 76, None
    yield from score_pinyin(units)


def score_chinese_treebank_units(data_directory: Path) -> Iterator[Row]:
    """A model trained here with the defaults, on one treebank and the open word lists."""
    train, dev, test = (
        next(data_directory.glob(f"open/zh/ud-gsdsimp-v1/*-{split}.*")) for split in ("train", "dev", "test")
    )
    scores = kugiri.score(
        kugiri.train(train, dev=dev, lexicons=data_sources.read_chinese_gazetteers(data_directory), language="zh"), test
    )
    for name, target in (("upos", 90), ("las", 68)):
        yield f"trained on GSDSimp 1.4 in its own units: {name}", get_f1(scores, name), target, None


def score_english(data_directory: Path) -> Iterator[Row]:
    scores = kugiri.score("en", data_sources.read_english_treebank(data_directory, "test"))
    for name, target in (("upos", 94), ("lemmas", None), ("las", 80)):
        yield f"en, EWT: {name}", get_f1(scores, name), target, None


def measure_calibration(data_directory: Path) -> Iterator[list[object]]:
    """On gold words: the share of values that are correct, among those of about the same confidence."""
    test_sets = {
        "ja": data_sources.read_japanese_treebank(data_directory, "test"),
        "zh": data_sources.convert_to_natural_words(
            data_directory, data_sources.read_chinese_treebank(data_directory, "test")
        ),
    }
    for (language, gold), name in product(test_sets.items(), ("pos", "entity", "head")):
        nlp, bins = kugiri.load(language), [[] for _ in CONFIDENCE_BINS]
        for doc in gold:
            predicted = nlp(Doc(doc.text, doc.gaps, one_sentence=True))
            for probability, value, expected in zip(
                predicted.confidence(name), predicted.column(name), doc.column(name), strict=True
            ):
                # The Chinese treebank annotates no dates or amounts.
                if (language, name) != ("zh", "entity") or value[2:] not in VALUE_LABELS:
                    bins[bisect(CONFIDENCE_BINS, probability) - 1].append(value == expected)
        yield [language, name, *(f"{sum(results) / max(len(results), 1):.1%} of {len(results):,}" for results in bins)]


def main() -> None:
    data_directory = parse_corpora_directory(__doc__) / "data"
    rows = [
        row
        for score_language in (score_japanese, score_chinese, score_chinese_treebank_units, score_english)
        for row in score_language(data_directory)
    ]
    print_table(
        "Components", ["measure", "score", "target"], ((name, score, target or "") for name, score, target, _ in rows)
    )
    print_table(
        "Confidence",
        ["model", "column", *(f"from {lower_bound}" for lower_bound in CONFIDENCE_BINS)],
        measure_calibration(data_directory),
    )
    if failed := [name for name, score, target, min_score in rows if score < (min_score or target or 0)]:
        sys.exit(f"below the minimum score: {'; '.join(failed)}")


if __name__ == "__main__":
    main()
