"""Word F1 of the bundled models on the test splits, beside their peers. Exits with 1 if a target is missed."""

import sys
from collections.abc import Iterator
from pathlib import Path

from common import SegmentFunction, load_peers, parse_corpora_directory, print_table

import kugiri
from kugiri import Doc
from kugiri.evaluation.segmentation import score_words

sys.path.append(str(Path(__file__).resolve().parent.parent / "scripts/build_models"))
import data_sources

TARGETS = {
    ("ja", "GSD"): 99.2,
    ("zh", "GCDT"): 95.5,
    ("zh", "PKU"): 90.0,
    ("zh", "MSR"): 85.0,
    ("zh", "UD Hong Kong"): 91.5,
    ("zh", "ZhuXian"): 86.0,
}
ADAPTATION_SENTENCE_COUNT = 200


def read_test_sets(data_directory: Path) -> dict[str, list[Doc]]:
    """Each test's text is the corpus's own if it keeps one, and otherwise its words with nothing between."""
    paths = {
        "GSD": ("open/ja/ud-gsd/ja_gsd-ud-test.ne.conllu.xz", None),
        "PKU": ("measure-only/sighan2005/pku_test_gold.utf8", None),
        "MSR": ("measure-only/sighan2005/msr_test_gold.utf8", None),
        "UD Hong Kong": ("open/zh/ud-hk/zh_hk-ud-test.conllu", None),
        "ZhuXian": ("measure-only/zhuxian/test.zhuxian.wordpos", "underscore"),
    }
    test_sets = {
        name: list(kugiri.read_corpus(data_directory / path, input_format))
        for name, (path, input_format) in paths.items()
    }
    for name in ("PKU", "MSR", "ZhuXian"):
        test_sets[name] = [Doc.from_words(doc.words) for doc in test_sets[name]]
    return test_sets | {"GCDT": [Doc.from_words(words) for words in data_sources.read_gcdt(data_directory, "test")]}


def compute_word_f1(segment: SegmentFunction, gold: list[Doc]) -> float:
    predicted = (
        Doc.from_words([word.strip() for word in segment(doc.text) if word.strip()], text=doc.text) for doc in gold
    )
    return 100 * score_words(zip(gold, predicted, strict=True)).f1


def score_bundled_models(
    corpora_directory: Path, gold: dict[str, list[Doc]], missed_targets: list[str]
) -> Iterator[list[object]]:
    # GSD splits numbers at "." and ",", so Japanese is scored with the patterns off.
    models = {"ja": kugiri.load("ja", patterns=False), "zh": kugiri.load("zh")}
    peers = {language: load_peers(corpora_directory, language) for language in models}
    # Vaporetto's wrapper escapes its output, which its timing does not pay to undo.
    peers["ja"]["Vaporetto"] = lambda text, segment=peers["ja"]["Vaporetto"]: [
        word.replace("\\", "") for word in segment(text)
    ]
    for (language, name), target in TARGETS.items():
        score = compute_word_f1(models[language].cut, gold[name])
        if score < target:
            missed_targets.append(name)
        peer_scores = ", ".join(
            f"{peer} {compute_word_f1(segment, gold[name]):.2f}" for peer, segment in peers[language].items()
        )
        yield [language, name, score, target, peer_scores]


def score_adapted_models(
    data_directory: Path, gold: dict[str, list[Doc]], missed_targets: list[str]
) -> Iterator[list[object]]:
    sentences = list(kugiri.read_corpus(data_directory / "measure-only/zhuxian/train.zhuxian.wordpos", "underscore"))
    base = kugiri.load("zh")
    domain_f1, general_f1 = compute_word_f1(base.cut, gold["ZhuXian"]), compute_word_f1(base.cut, gold["PKU"])
    sampled = sentences[:: len(sentences) // ADAPTATION_SENTENCE_COUNT]
    for name, selected in (("the first 200", sentences), ("200 evenly spread", sampled)):
        nlp = kugiri.train(selected[:ADAPTATION_SENTENCE_COUNT], base=base)
        adapted_f1 = compute_word_f1(nlp.cut, gold["ZhuXian"])
        error_reduction = 100 * (adapted_f1 - domain_f1) / (100 - domain_f1)
        f1_loss = general_f1 - compute_word_f1(nlp.cut, gold["PKU"])
        if error_reduction < 100 / 3 or f1_loss > 1:
            missed_targets.append(name)
        yield [name, adapted_f1, f"{error_reduction:.1f}%", f1_loss]


def main() -> None:
    corpora_directory = parse_corpora_directory(__doc__)
    gold, missed_targets = read_test_sets(corpora_directory / "data"), list[str]()
    print_table(
        "Bundled models",
        ["model", "test", "F1", "target", "peers"],
        score_bundled_models(corpora_directory, gold, missed_targets),
    )
    header = [
        "ZhuXian sentences",
        "F1 on ZhuXian",
        "fewer errors (target 33.3%)",
        "F1 lost on PKU (target 1)",
    ]
    print_table("Continuing from zh", header, score_adapted_models(corpora_directory / "data", gold, missed_targets))
    if missed_targets:
        sys.exit(f"missed: {', '.join(missed_targets)}")


if __name__ == "__main__":
    main()
