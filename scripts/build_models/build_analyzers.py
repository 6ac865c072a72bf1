"""Rebuilds the bundled analyzers from the public data. It needs the `training` extra."""

import argparse
import random
import sys
from functools import partial
from pathlib import Path

import chinese_treebank
import data_sources
import kyoto_readings
import pinyin
import stand_off
import unidic_lexicon
from word_clusters import cluster_words

import kugiri
from kugiri import Analyzer, Corpus, Doc
from kugiri.formats.base import build_doc_from_words
from kugiri.pipeline.readings.model import ReadingPredictor

MODEL_DIRECTORY = Path(__file__).resolve().parents[2] / "src/kugiri/models"
CLUSTER_COUNT = 400
train = partial(kugiri.train, progress=partial(print, file=sys.stderr))
train_segmenter = partial(train, layers=["words"], templates="five", rate=0.2, patterns=True, all_standards=False)


def train_chinese_segmenter(data_directory: Path) -> Analyzer:
    gcdt = [build_doc_from_words(words) for words in data_sources.read_gcdt(data_directory, "train")]
    learner_corpus = list(
        kugiri.read_corpus(data_directory / "open/zh/ud-cfl/zh_cfl-ud-test.conllu")
    )  # its only file; never scored on
    units = (
        Doc.from_words(doc.words, doc.annotations)
        for doc in data_sources.read_chinese_treebank(data_directory, "train")
    )
    merged = [build_doc_from_words(chinese_treebank.merge_natural_words(doc).words) for doc in units]
    lexicons = data_sources.read_chinese_lexicons(data_directory)
    variants = data_sources.build_simplified_forms(data_sources.read_cedict(data_directory))
    simplified = str.maketrans(variants)
    raw = (text.translate(simplified) for text in data_sources.read_chinese_raw_text(data_directory)[::2])
    partial_docs = data_sources.annotate_dictionary_words(raw, lexicons[0], lexicons[1], gcdt + learner_corpus + merged)
    return train_segmenter(
        [
            Corpus(gcdt + learner_corpus, "gcdt"),
            Corpus(merged, "ud"),
            Corpus(partial_docs, "gcdt", weight=0.06, gold=False),
        ],
        lexicons=lexicons,
        dev=[build_doc_from_words(words) for words in data_sources.read_gcdt(data_directory, "dev")],
        variants=variants,
        language="zh",
        margin=8,
        prune=0.4,
    )


def train_chinese_components(data_directory: Path, segmenter: Analyzer) -> Analyzer:
    gold = data_sources.convert_to_natural_words(
        data_directory, data_sources.read_chinese_treebank(data_directory, "train")
    )
    silver = list(stand_off.read_labels("zh", data_sources.read_chinese_silver_texts(data_directory)))
    simplified = data_sources.build_simplification_table(data_directory)
    raw = [text.translate(simplified) for text in data_sources.read_chinese_raw_text(data_directory)] + [
        doc.text for doc in gold
    ]
    gazetteers = data_sources.read_chinese_gazetteers(data_directory)
    nlp = train(
        [Corpus(gold, weight=2), Corpus(silver)],
        base=segmenter,
        layers=["tags", "entities", "trees"],
        lexicons=gazetteers,
        clusters=cluster_words(segmenter.cut_many(raw), CLUSTER_COUNT),
        tag_templates=16,
        epochs=5,
    )
    readings = pinyin.build_reading_lexicon(
        data_directory, gazetteers[1], data_sources.build_simplified_forms(data_sources.read_cedict(data_directory))
    )
    form_docs = [
        Doc(doc.text, doc.gaps, {"lemma": doc.words, "reading": pinyin.label_readings(doc, readings)})
        for doc in gold + silver
    ]
    return train(form_docs, base=nlp, layers=["lemmas", "readings"], lexicons=[readings], epochs=3)


def train_japanese_segmenter(data_directory: Path) -> Analyzer:
    return train_segmenter(
        [
            Corpus(data_sources.read_japanese_treebank(data_directory, "train"), "unidic", weight=2),
            Corpus(
                unidic_lexicon.segment_with_mecab(data_sources.read_japanese_raw_text(data_directory)), "model-labelled"
            ),
        ],
        lexicons=unidic_lexicon.build_segmenter_lexicon(),
        dev=data_sources.read_japanese_treebank(data_directory, "dev"),
        language="ja",
    )


def train_japanese_components(data_directory: Path, segmenter: Analyzer) -> Analyzer:
    gold = list(map(unidic_lexicon.drop_kana_lemmas, data_sources.read_japanese_treebank(data_directory, "train")))
    form_lexicons = unidic_lexicon.build_form_lexicons()
    silver = stand_off.read_labels("ja", data_sources.read_japanese_silver_texts(data_directory))
    annotated = data_sources.read_kyoto_corpus(data_directory, "wac", "train") + data_sources.read_kyoto_corpus(
        data_directory, "jcre3", "train"
    )
    raw = data_sources.read_japanese_raw_text(data_directory) + [doc.text for doc in annotated + gold]
    clusters = cluster_words(segmenter.cut_many(raw), CLUSTER_COUNT)
    nlp = train(
        gold,
        base=segmenter,
        layers=["tags", "lemmas", "trees"],
        lexicons=form_lexicons[:1],
        clusters=clusters,
        tag_templates=24,
    )
    nlp = train([Corpus(gold, weight=2), Corpus(silver)], base=nlp, layers=["entities"], epochs=5)
    # The dictionary goes in first, since the corpora's readings are divided among words by its candidates.
    everyday = list(
        unidic_lexicon.annotate_verb_readings(
            random.Random(0).sample(data_sources.read_tanaka(data_directory, "ja"), 40_000)
        )
    )
    nlp = train(everyday, base=nlp, layers=["readings"], lexicons=form_lexicons, epochs=1)
    get_candidates = nlp.components.require_component(ReadingPredictor).get_candidates
    reading_docs = kyoto_readings.project_readings(
        ((doc, nlp(doc.text)) for doc in annotated), lambda word: get_candidates(word).values
    )
    nlp = train([Corpus(reading_docs), Corpus(everyday, weight=0.3)], base=nlp, layers=["readings"])
    return train(annotated, base=nlp, layers=["predicates"])


def train_english_segmenter(data_directory: Path) -> Analyzer:
    gold, dev = (data_sources.read_english_treebank(data_directory, split) for split in ("train", "dev"))
    return train_segmenter(gold, dev=dev, language="en", templates="ten")


def train_english_components(data_directory: Path, segmenter: Analyzer) -> Analyzer:
    gold = data_sources.read_english_treebank(data_directory, "train")
    raw = [text.lower() for text in data_sources.read_tanaka(data_directory, "en") + [doc.text for doc in gold]]
    clusters = cluster_words(segmenter.cut_many(raw), CLUSTER_COUNT)
    return train(gold, base=segmenter, layers=["tags", "lemmas", "trees"], clusters=clusters)


def main() -> None:
    builders = {
        "zh": (train_chinese_segmenter, train_chinese_components),
        "ja": (train_japanese_segmenter, train_japanese_components),
        "en": (train_english_segmenter, train_english_components),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that holds open/")
    parser.add_argument("--only", choices=builders, help="build one model")
    parser.add_argument("--output", type=Path, default=MODEL_DIRECTORY, help="the directory to write to")
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else builders:
        build_segmenter, build_components = builders[name]
        build_components(arguments.data, build_segmenter(arguments.data)).save(arguments.output / f"{name}.kugiri")


if __name__ == "__main__":
    main()
