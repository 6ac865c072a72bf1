"""Writes the stored files and the expected outputs. See README.md before running it."""

import argparse
import contextlib
import json
import lzma
import pickle
import re
import tempfile
from pathlib import Path

from data.format_1 import corpora, json_outputs, outputs

import kugiri
import kugiri.jieba
from kugiri import Mark


def write_analyzers(directory, temporary_directory):
    treebank = corpora.write_japanese_treebank(temporary_directory / "ja.jsonl", 120)
    docs = list(kugiri.read_corpus(treebank))
    kugiri.train(
        [treebank, kugiri.Corpus(corpora.build_fine_grained_docs(docs), standard="fine")],
        directory / "ja.kugiri",
        language="ja",
        lexicons=kugiri.Lexicon(corpora.JA_LEXICON),
        clusters=corpora.JA_CLUSTERS,
        patterns=True,
        epochs=3,
    )
    kugiri.train(
        corpora.build_chinese_treebank(80),
        directory / "zh.kugiri",
        language="zh",
        variants=corpora.ZH_VARIANTS,
        tags=4,
        templates="ten",
        tag_templates=16,
        epochs=3,
    )
    kugiri.train(docs, directory / "pointwise.kugiri", layers=["words"], tags=2, templates="pointwise", epochs=3)


def write_recipe_and_proofreading_models(directory):
    base = kugiri.load(directory / "ja.kugiri")
    kugiri.recipes.train(corpora.build_recipe_graphs(12), directory / "recipe.kugiri", base=base)
    labels = corpora.build_proofreading_labels(400)
    kugiri.proofread.train(labels, directory / "proofread.kugiri")
    lines = [json.dumps(label, ensure_ascii=False) + "\n" for label in labels[:5]]
    (directory / "labels.jsonl").write_text("".join(lines), "utf-8")


def write_language_models(directory):
    docs = corpora.build_chinese_treebank(60)
    options_by_name = {
        "word.lm": {},
        "word.arpa": {},
        "character.lm": {"unit": "character", "order": 5},
        "character.arpa": {"unit": "character"},
        "id.lm": {"unit": "id"},
        "reading.lm": {"unit": "reading"},
        "good-turing.lm": {"smoothing": "good-turing", "cutoffs": [0, 0, 1], "vocabulary_size": 8},
        "multi-class.lm": {"kind": "multi-class", "classes": 4},
        "composite.lm": {"kind": "composite", "classes": 4, "sequence_count": 3},
    }
    for name, options in options_by_name.items():
        kugiri.lm.train(docs, directory / name, warn=lambda message: None, **options)
    other_model = kugiri.lm.train(["她 看 火星", "火星 很 远"], order=2, warn=lambda message: None)
    kugiri.lm.mix([directory / "word.lm", other_model], directory / "back-off-mixture.lm", weights=[3, 1])
    members = [directory / "composite.lm", directory / "multi-class.lm", other_model]
    kugiri.lm.mix(members, directory / "class-mixture.lm", weights=[3, 2, 1])


def write_project(path, model, temporary_directory):
    """Write a project with every kind of mark, question and source, a skip, an undo and held-out sentences."""
    with kugiri.Project(path, model) as project:
        project.add_text(corpora.build_project_texts())
        project.add_label("ARTIFACT")
        for layer in ("words", "tags", "entities", "trees"):
            project.update(layer)
            project.answer([], project.question(layer), author="李", seconds=1.5)
        project.update("words")
        question = project.question("words")
        sentence, start, end = question.spots[0][:3]
        boundary_marks = [Mark(sentence, "gaps", start, end, "|" + "?" * (end - start))]
        project.answer(boundary_marks, question, author="李", seconds=3.25)
        # Sentence 0 is 猫で玄霜鑑を見た。
        for marks in (
            [Mark(0, "gaps", 2, 5, "|--|"), Mark(1, "gaps", 2, 5, "|--|")],
            [Mark(0, "pos", 2, 5, "PROPN"), Mark(0, "tag", 2, 5, "名詞-固有名詞")],
            [Mark(0, "lemma", 6, 7, "見る"), Mark(0, "reading", 2, 5, "ゲンソウカン")],
            [Mark(0, "entity", 2, 5, "ARTIFACT"), Mark(0, "entity", 0, 2, "O")],
            [Mark(0, "head", 2, 5, (6, 7)), Mark(0, "dep", 2, 5, "obj"), Mark(0, "head", 6, 7, None)],
        ):
            project.answer(marks, author="佐藤", seconds=4)
        project.answer([Mark(2, "gaps", 0, 2, "|||")], author="simulation", source="simulated")
        project.undo(project.answer([Mark(0, "gaps", 2, 5, "||||")], author="李"))
        project.answer([Mark(4, "gaps", 4, 7, "|--|")], author="李")
        project.hold_out(4)
        for seed, held_out in ((5, False), (6, True), (7, False)):
            corpus = corpora.write_japanese_treebank(temporary_directory / f"import-{seed}.jsonl", 1, seed)
            project.add_corpus(corpus, held_out=held_out, author="importer")
        project.undo_import()


def write_review_project(directory):
    corpus = corpora.write_corpus_with_errors(directory / "errors.kytea")
    with kugiri.corpus.review(corpus.name, directory / "review.project", 3) as project:
        question = project.question("words")
        sentence, start, end = question.spots[0][:3]
        signs = "|||" if question.key.startswith("猫が") else "|" + "-" * (end - start - 1) + "|"
        project.answer([Mark(sentence, "gaps", start, end, signs)], question, author="李", seconds=2)


def add_user_words(nlp):
    nlp.add_word("Blue Fern咖啡", pos="PROPN", lemma="咖啡", reading="kā fēi")
    nlp.add_words(["玄霜鉴", "森の猫"])
    nlp.add_pattern(re.compile(r"#[^#]+#|blue", re.IGNORECASE))
    return nlp


def write_pickles(directory):
    from kugiri.integrations import spacy

    doc = kugiri.load("ja")("太郎が書いた本を京都で買った。魚が猫に食べられた。")
    doc.meta["source"] = "synthetic"
    tokenizer = kugiri.jieba.Tokenizer()
    tokenizer.add_word("玄霜鉴", 5, "nz")
    tokenizer.del_word("图书馆")
    tokenizer.suggest_freq(("天", "气"), True)
    custom_zh = add_user_words(kugiri.load(directory / "zh.kugiri"))
    objects = {
        "analyzer-bundled": add_user_words(kugiri.load("zh", patterns=False)),
        "analyzer-custom": add_user_words(kugiri.load(directory / "ja.kugiri", standard="fine")),
        "cut-method": add_user_words(kugiri.load(directory / "pointwise.kugiri", patterns=True)).cut,
        "doc": doc,
        "doc-partial": kugiri.Doc(
            "他在图书馆", [kugiri.BOUNDARY] * 2 + [kugiri.OPEN, kugiri.JOINED] + [kugiri.BOUNDARY] * 2
        ),
        "token": doc[2],
        "reader-bundled": kugiri.recipes.Reader("ja"),
        "reader-custom": kugiri.recipes.Reader(directory / "recipe.kugiri"),
        "checker-bundled": kugiri.proofread.Checker("ja", ["使われいる"]),
        "checker-custom": kugiri.proofread.Checker(directory / "proofread.kugiri"),
        "review": kugiri.proofread.Checker(directory / "proofread.kugiri")(outputs.DRAFT),
        "language-model": kugiri.lm.load(directory / "composite.lm"),
        "decoder": kugiri.lm.Decoder(directory / "word.lm", characters=directory / "character.lm"),
        "jieba-tokenizer": tokenizer,
    }
    for name, value in objects.items():
        (directory / f"{name}.pickle").write_bytes(pickle.dumps(value))
    spacy.load(custom_zh).tokenizer.to_disk(directory / "spacy-tokenizer.bin")


def write_stored_files(temporary_directory):
    directory = temporary_directory / "files"
    directory.mkdir()
    write_analyzers(directory, temporary_directory)
    write_recipe_and_proofreading_models(directory)
    write_language_models(directory)
    write_project(directory / "bundled.project", "ja", temporary_directory)
    write_project(
        directory / "custom.project", kugiri.load(directory / "ja.kugiri", standard="fine"), temporary_directory
    )
    with contextlib.chdir(directory):  # a review stores the path of its corpus
        write_review_project(directory)
    write_pickles(directory)
    output_directory = outputs.DATA_DIRECTORY / "files"
    output_directory.mkdir(exist_ok=True)
    for path in directory.iterdir():
        (output_directory / f"{path.name}.xz").write_bytes(lzma.compress(path.read_bytes()))


def write_json(path, value):
    """Write indented JSON in which each innermost list or object is on one line."""
    text = json.dumps(value, ensure_ascii=False, indent=1)
    text = re.sub(r"(?m)[\[{]\n(?:.*[^\[{\n]\n)+? *[\]}]", lambda match: re.sub(r"\n *", " ", match[0]), text)
    path.parent.mkdir(exist_ok=True)
    path.write_text(text + "\n", "utf-8")


def write_expected_outputs(group, temporary_directory):
    directory = outputs.extract_files(temporary_directory)
    expected = {case: outputs.compute_output(group, case, directory) for case in outputs.CASES[group]}
    write_json(outputs.DATA_DIRECTORY / "expected" / f"{group}.json", expected)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="+", choices=["files", *outputs.CASES, "keys"])
    for target in parser.parse_args().targets:
        with tempfile.TemporaryDirectory() as temporary_directory:
            if target == "files":
                write_stored_files(Path(temporary_directory))
            elif target == "keys":
                keys = json_outputs.collect_all_keys(Path(temporary_directory))
                write_json(outputs.DATA_DIRECTORY / "expected" / "keys.json", keys)
            else:
                write_expected_outputs(target, Path(temporary_directory))


if __name__ == "__main__":
    main()
