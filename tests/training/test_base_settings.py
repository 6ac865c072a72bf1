"""A model that is derived from an analyzer keeps the settings that the analyzer was loaded with."""

import copy

import pytest
from support.synthetic_corpus import generate_corpus

import kugiri
from kugiri import Corpus, Doc, KugiriError, Mark, Project

TEXT = "".join(doc.text for doc in generate_corpus(9, seed=5))
URL = "https://example.org/a"


def split_finer(docs):
    return [Doc.from_words(part for word in doc.words for part in (word[:2], word[2:]) if part) for doc in docs]


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "both.kugiri"
    corpora = [Corpus(generate_corpus(200), "whole"), Corpus(split_finer(generate_corpus(200, seed=2)), "fine")]
    kugiri.train(corpora, path, patterns=True)
    return path


def train_tags(base, path, **options):
    docs = [Doc.from_words(doc.words, {"pos": ["NOUN"] * len(doc)}) for doc in generate_corpus(5)]
    return kugiri.train(docs, path, base=base, layers=["tags"], **options)


def save_project_model(base, path, marks=()):
    with Project(path.with_name("project"), base) as project:
        project.add_text(["甲乙"])
        if marks:
            project.answer(marks)
    with Project(path.with_name("project")) as project:
        project.save_model(path)


@pytest.mark.parametrize(
    "derive",
    [
        train_tags,
        kugiri.Analyzer.save,
        save_project_model,
        lambda base, path: save_project_model(base, path, [Mark(0, "pos", 0, 2, "NOUN")]),
        lambda base, path: save_project_model(base, path, [Mark(0, "gaps", 0, 2, "|-|")]),
    ],
)
def test_the_standard_and_the_patterns_are_kept(model_path, tmp_path, derive):
    base = kugiri.load(model_path, standard="fine", patterns=False)
    derive(base, tmp_path / "derived.kugiri")
    derived = kugiri.load(tmp_path / "derived.kugiri")
    assert derived.cut(TEXT) == base.cut(TEXT) != kugiri.load(model_path).cut(TEXT)
    assert (derived.standards[0], derived.built_in_patterns) == ("fine", False)


def test_training_other_components_keeps_every_standard_and_takes_new_patterns(model_path):
    derived = train_tags(kugiri.load(model_path, standard="fine", patterns=False), None, patterns=True)
    assert derived.cut(URL) == [URL]
    assert kugiri.Analyzer(derived.file, standard="whole").cut(TEXT) == kugiri.load(model_path).cut(TEXT)


def test_a_project_on_a_bundled_model_keeps_patterns_off(tmp_path):
    base = kugiri.load("zh", patterns=False)
    with Project(tmp_path / "project", base) as project:
        assert project.base_model.bundled == "zh"
        assert project.build_model().cut(URL) == base.cut(URL) != [URL]
    with pytest.raises(KugiriError, match="patterns=False"):
        Project(tmp_path / "project", "zh")


@pytest.mark.parametrize("duplicate", [lambda nlp: nlp.without_words(["甲乙"]), copy.copy])
def test_a_copy_protects_the_word_lists(model_path, tmp_path, duplicate):
    for name in ("words.txt", "raw.txt"):
        (tmp_path / name).write_text("甲乙\n", "utf-8")
    nlp = kugiri.load(model_path)
    nlp.load_words(tmp_path / "words.txt")
    with pytest.raises(KugiriError, match="also an input"):
        kugiri.cut_files(duplicate(nlp), [tmp_path / "raw.txt"], tmp_path / "words.txt")
