"""Rebuilds the bundled proofreading models. Run it again whenever the tags of `ja` or `zh` change."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import data_sources
import histories
import numpy as np
import typo_classifier
import typo_tables
from typo_classifier import TypoExample
from typo_tables import TokenizedSentence

import kugiri
from kugiri.ml.linear.model import LinearModel
from kugiri.pipeline.segmenter.lexicon_lookup import ModelLexicon
from kugiri.proofread.checker import BUNDLED_MODEL_PATHS
from kugiri.proofread.findings.normalization import TextNormalizer
from kugiri.proofread.findings.typo_detector import TypoDetector
from kugiri.proofread.findings.typo_features import FEATURE_NAMES, PREFILTER_FEATURE_NAMES
from kugiri.proofread.revisions.labeling import is_prose
from kugiri.proofread.text_blocks import Sentence
from kugiri.serialization.model_file import ModelFile

# Business and everyday writing, which the open corpora lack. A language model wrote it for this project.
PROSE_DIRECTORY = Path(__file__).with_name("prose")
FOLD_COUNT = 3
# The fold of text that is never held out.
NO_FOLD = -1
# The share of finished sentences that may get a false alarm, when their pages are held out.
FALSE_ALARM_RATE = 0.016
# Runs of this many sentences of raw encyclopedia text stand for documents.
SENTENCES_PER_DOCUMENT = 60
# One such document in this many belongs to a fold.
HELD_OUT_INTERVAL = 6
# A line that is not prose trains the language models if it has more characters than this.
MAX_SKIPPED_LENGTH = 15
# Chinese spelling variants that style guides require to be consistent.
CHINESE_SPELLINGS = (
    "账号/帐号 账户/帐户 其他/其它 部分/部份 成分/成份 身份/身分 模板/模版 想象/想像 唯一/惟一 交代/交待 按钮/按纽"
).split()


def read_raw_text(data_directory: Path, language: str) -> tuple[list[str], list[str]]:
    """Sentences of encyclopedias, and others."""
    if language == "zh":
        formal = data_sources.split_sentences(
            data_sources.read_chinese_passages(data_directory, "raw-cmrc2018", "raw-drcd")
        )
        gold = [doc.text for doc in data_sources.read_chinese_treebank(data_directory, "train")] + list(
            map("".join, data_sources.read_gcdt(data_directory, "train"))
        )
        others = [*gold, *data_sources.read_chinese_raw_text(data_directory)]
    else:
        formal = data_sources.split_sentences(data_sources.read_japanese_passages(data_directory))
        # More of the everyday text would make the models learn that particles may be left out.
        gold = [
            *data_sources.read_japanese_treebank(data_directory, "train"),
            *data_sources.read_kyoto_corpus(data_directory, "wac", "train"),
        ]
        others = [*(doc.text for doc in gold), *data_sources.read_japanese_raw_text(data_directory)[::10]]
    formal_texts = set(formal)
    return formal, [text for text in others if text not in formal_texts]


class TypoDataset:
    """The text that the typo detector is trained on, as documents that each have a fold."""

    def __init__(self, data_directory: Path, language: str, pages: list[histories.PageHistory]) -> None:
        self.nlp = kugiri.load(language)
        self.pages = pages
        variants = ModelLexicon(self.nlp.segmenter_model).variants if language == "zh" else {}
        self.variants = {char: other for char, other in variants.items() if "㐀" < char < "ꀀ"}
        self.normalize = TextNormalizer(self.variants).normalize
        encyclopedia, other_texts = read_raw_text(data_directory, language)
        project_prose = list(map(Sentence, data_sources.read_utf8_lines(PROSE_DIRECTORY / f"{language}.txt")))

        self.documents = [(index % FOLD_COUNT, page.final_sentences) for index, page in enumerate(pages)]
        for index, start in enumerate(range(0, len(encyclopedia), SENTENCES_PER_DOCUMENT)):
            sentences = tuple(map(Sentence, encyclopedia[start : start + SENTENCES_PER_DOCUMENT]))
            self.documents.append((index % (FOLD_COUNT * HELD_OUT_INTERVAL), sentences))
        for index in range(SENTENCES_PER_DOCUMENT):
            self.documents.append((index % FOLD_COUNT, tuple(project_prose[index::SENTENCES_PER_DOCUMENT])))

        fold_by_text = {}
        for fold, sentences in self.documents:
            for sentence in sentences:
                if is_prose(sentence) or len(sentence.text) > MAX_SKIPPED_LENGTH:
                    fold_by_text[self.normalize(sentence.text)] = fold
        fold_by_text.update(dict.fromkeys(map(self.normalize, other_texts), NO_FOLD))
        self.sentences = [
            (fold, typo_tables.tokenize_sentence(self.nlp, text)) for text, fold in fold_by_text.items() if text
        ]
        if language == "ja":
            self.spellings = typo_tables.find_japanese_spelling_variants(self.nlp, list(fold_by_text)[::2])
        else:
            self.spellings = {word: pair.split("/")[0] for pair in CHINESE_SPELLINGS for word in pair.split("/")}
        self.homophones = typo_tables.build_homophone_table(self.nlp, self.exclude_fold(None), self.spellings)

    def exclude_fold(self, excluded_fold: int | None) -> list[TokenizedSentence]:
        return [sentence for fold, sentence in self.sentences if fold != excluded_fold]

    def build_arrays(
        self, excluded_fold: int | None, prefilter: LinearModel, classifier: LinearModel, threshold: float
    ) -> dict[str, Any]:
        """The typo detector's part of a model file."""
        sentences = self.exclude_fold(excluded_fold)
        config = {
            "variants": self.variants,
            "sieve": typo_classifier.PREFILTER_THRESHOLD,
            "threshold": threshold,
            "orders": {name: len(cutoffs) for name, cutoffs in typo_tables.CUTOFFS.items()},
        }
        return {
            **typo_tables.build_language_models(sentences),
            **typo_tables.build_filler_table(sentences),
            "slips.config": config,
            "slips.homophones": self.homophones,
            "spellings.words": self.spellings,
            **prefilter.to_arrays("slips.sieve"),
            **classifier.to_arrays("slips.scorer"),
        }

    def build_examples(self, fold: int) -> Iterator[TypoExample]:
        """Examples from one fold's real typos and documents, with language models of the other text."""
        untrained = LinearModel.zeros(["bias"], [])
        detector = TypoDetector(ModelFile.build(self.build_arrays(fold, untrained, untrained, 1)), self.nlp)
        typo_ids = histories.read_typo_ids()
        fixes = [fix for page in self.pages[fold::FOLD_COUNT] for fix in page.fixes if fix.id in typo_ids]
        pairs = [(self.normalize(fix.before), self.normalize(fix.after)) for fix in fixes]
        typo_generator = typo_classifier.TypoGenerator(detector, pairs, fold)
        for (incorrect, correct), fix in zip(pairs, fixes, strict=True):
            if incorrect != correct:
                generator = detector.create_generator(
                    [self.normalize(sentence.text) for sentence in fix.page_sentences]
                )
                yield typo_classifier.build_example(detector, generator, incorrect, correct, is_real=True)
        for document_fold, sentences in self.documents:
            if document_fold == fold:
                prose_indices = [index for index, sentence in enumerate(sentences) if is_prose(sentence)]
                texts = [self.normalize(sentence.text) for sentence in sentences]
                yield from typo_classifier.build_document_examples(detector, texts, prose_indices, typo_generator)


def train_classifiers(folds: Sequence[list[TypoExample]]) -> list[LinearModel]:
    """The prefilter and the classifier."""
    examples = [example for fold in folds for example in fold]
    return [typo_classifier.train_classifier(examples, names) for names in (PREFILTER_FEATURE_NAMES, FEATURE_NAMES)]


def tune_threshold(folds: Sequence[list[TypoExample]]) -> float:
    """The threshold that gives FALSE_ALARM_RATE under cross-validation."""
    groups: dict[str, list[float]] = {"finished sentences": [], "real typos": [], "synthetic typos": []}
    for test_fold in folds:
        classifiers = train_classifiers([fold for fold in folds if fold is not test_fold])
        probabilities = typo_classifier.predict_typo_probabilities(*classifiers, test_fold)
        for example, probability in zip(test_fold, probabilities, strict=True):
            if example.text == example.correct_text:
                groups["finished sentences"].append(probability)
            else:
                groups["real typos" if example.is_real else "synthetic typos"].append(probability)
    threshold = float(np.quantile(groups["finished sentences"], 1 - FALSE_ALARM_RATE))
    for name, probabilities in groups.items():
        print(
            f"{len(probabilities):,} {name}: {np.mean(np.array(probabilities) > 0):.1%} pass the prefilter,"
            f" {np.mean(np.array(probabilities) >= threshold):.1%} are flagged"
        )
    return threshold


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory that holds open/")
    parser.add_argument("--only", choices=("ja", "zh"), help="build one model")
    arguments = parser.parse_args()
    for language in [arguments.only] if arguments.only else ("ja", "zh"):
        pages = list(histories.read_histories(arguments.data, language, held_out=False))
        dataset = TypoDataset(arguments.data, language, pages)
        folds = [list(dataset.build_examples(fold)) for fold in range(FOLD_COUNT)]
        labels = [label for page in pages for label in page.labels]
        arrays = kugiri.proofread.train(labels, language=language).file.get_arrays()
        arrays |= dataset.build_arrays(None, *train_classifiers(folds), tune_threshold(folds))
        ModelFile.build(arrays).save(BUNDLED_MODEL_PATHS[language])


if __name__ == "__main__":
    main()
