"""Every name in data/format_1/public_names.txt still exists."""

import importlib
import inspect
import re
from collections import defaultdict

import pytest
from data.format_1 import corpora, json_outputs, outputs

import kugiri
import kugiri.integrations.mecab
import kugiri.jieba

EXTRA_MODULES = {
    "kugiri.integrations.arrow": ["pyarrow"],
    "kugiri.integrations.huggingface": ["tokenizers"],
    "kugiri.integrations.ray": ["pyarrow", "ray"],
    "kugiri.integrations.spacy": ["spacy"],
}
# A signature with **settings accepts any keyword, so these are checked by a call with each of these values.
TRAIN_SETTINGS = {
    "patterns": True,
    "tags": 4,
    "templates": "five",
    "corpus_words": False,
    "epochs": 1,
    "stop_early": False,
    "seed": 1,
    "variants": {"書": "书"},
    "all_standards": False,
    "rate": 0.2,
    "margin": 2,
    "prune": 0.1,
}
PROOFREAD_SETTINGS = {
    "backend": "linear",
    "encoder": None,
    "balance": "up",
    "epochs": 1,
    "patience": 1,
    "language": "ja",
    "seed": 1,
}
SETTINGS_BY_FUNCTION = {
    "kugiri.train": TRAIN_SETTINGS,
    "kugiri.proofread.train": PROOFREAD_SETTINGS,
    "kugiri.proofread.evaluate": PROOFREAD_SETTINGS,
}


def read_public_names():
    """Map each module, type or command to its names, and each name to its keywords."""
    names_by_owner = defaultdict(lambda: defaultdict(list))
    for line in (outputs.DATA_DIRECTORY / "public_names.txt").read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            owner, _, entries = line.partition(":")
            names = names_by_owner[owner]
            for name, keywords in re.findall(r"([\w-]+)(?:\((.*?)\))?", entries):
                names[name] += re.findall(r"\w+", keywords)
    return dict(names_by_owner)


PUBLIC_NAMES = read_public_names()


def find_missing_names(owner, value):
    missing_names = []
    for name, keywords in PUBLIC_NAMES[owner].items():
        if not hasattr(value, name):
            missing_names.append(name)
        elif keywords:
            parameters = inspect.signature(getattr(value, name)).parameters.values()
            accepted = {parameter.name for parameter in parameters if parameter.kind != parameter.POSITIONAL_ONLY}
            accepted.update(SETTINGS_BY_FUNCTION.get(f"{owner}.{name}", ()))
            missing_names += [f"{name}({keyword}=)" for keyword in keywords if keyword not in accepted]
    return missing_names


@pytest.fixture(scope="module")
def instances(tmp_path_factory):
    """An instance of each type, obtained as the user pages show."""
    directory = outputs.extract_files(tmp_path_factory.mktemp("public_names"))
    nlp = kugiri.load(directory / "ja.kugiri")
    doc = nlp(outputs.JA_TEXTS[0])
    gold = list(kugiri.read_corpus(corpora.write_japanese_treebank(directory / "gold.jsonl", 10)))
    scores = kugiri.score(nlp, gold)
    lm = kugiri.lm.load(directory / "word.lm")
    decoder, rescorer = kugiri.lm.Decoder(lm, kugiri.load(directory / "zh.kugiri")), kugiri.lm.Rescorer(lm)
    accuracy = kugiri.lm.accuracy(["她/r 做/v 研究/vn"], ["他/r 做/v 研究/v"])
    reader = kugiri.recipes.Reader(directory / "recipe.kugiri")
    recipe = reader(outputs.RECIPE_TEXTS[0])
    checker = kugiri.proofread.Checker(directory / "proofread.kugiri")
    review = checker(outputs.DRAFT)
    tagger = kugiri.integrations.mecab.Tagger()
    with kugiri.Project(directory / "custom.project") as project:
        question = project.question("words")
        yield {
            "Analyzer": nlp,
            "Explanation": nlp.explain("図書館")[0],
            "Doc": doc,
            "Token": doc[0],
            "Span": doc.entities[0],
            "Predicate": doc.predicates[0],
            "Argument": doc.predicates[0].arguments[0],
            "Scores": scores,
            "WordScores": scores.words,
            "Tally": scores.layers["upos"],
            "Project": project,
            "Mark": kugiri.Mark(0, "gaps", 0, 1, "||"),
            "Question": question,
            "Spot": question.spots[0],
            "Progress": project.progress("words"),
            "Discovery": kugiri.discover("zh", corpora.NEW_WORD_TEXTS)[0],
            "SimulationStep": next(iter(kugiri.simulate(nlp, gold[:5], gold[5:], [5]))),
            "LanguageModel": lm,
            "WordScore": lm.word_scores("他")[0],
            "Perplexity": lm.evaluate(["他 去"]),
            "Mixture": kugiri.lm.mix([lm, lm], dev=["他 去"]),
            "Decoder": decoder,
            "Conversion": decoder.decode("ta")[0],
            "Rescorer": rescorer,
            "Hypothesis": rescorer.rescore([("他 去", -1.0)])[0],
            "Accuracy": accuracy,
            "AccuracyCounts": accuracy.words,
            "Confusion": accuracy.confusions[0],
            "Mistake": kugiri.corpus.mistakes(directory / "errors.kytea")[0],
            "Reader": reader,
            "Recipe": recipe,
            "RecipePredicate": recipe.predicates[0],
            "Amount": kugiri.recipes.amount_of("大さじ1"),
            "Checker": checker,
            "Review": review,
            "Checked": review.ranked[0],
            "Finding": review.ranked[0].findings[0],
            "Highlight": next(phrase for sentence in review.sentences for phrase in sentence.highlights),
            "Label": kugiri.proofread.read_labels(directory / "labels.jsonl")[0],
            "JiebaTokenizer": kugiri.jieba.dt,
            "MecabTagger": tagger,
            "MecabNode": tagger.parseToNode("本").next,
        }


@pytest.mark.parametrize("module_name", [owner for owner in PUBLIC_NAMES if owner.startswith("kugiri")])
def test_module_has_public_names(module_name):
    for dependency in EXTRA_MODULES.get(module_name, ()):
        pytest.importorskip(dependency)
    assert find_missing_names(module_name, importlib.import_module(module_name)) == []


@pytest.mark.parametrize("owner", [owner for owner in PUBLIC_NAMES if owner.startswith("<")])
def test_instance_has_public_names(owner, instances):
    assert find_missing_names(owner, instances[owner.strip("<>")]) == []


@pytest.mark.parametrize("command", [owner for owner in PUBLIC_NAMES if owner.startswith("$ kugiri ")])
def test_command_has_public_options(command, tmp_path):
    # The parser rejects an unknown option before it handles --help. After a flag, "1" is a positional argument.
    arguments = [argument for option in PUBLIC_NAMES[command] for argument in (option, "1")]
    stdout = json_outputs.run_command([*command.split()[2:], *arguments, "--help"], tmp_path)
    assert command.removeprefix("$ ") in re.sub(r"\x1b\[[\d;]*m", "", stdout)


def test_version_option_prints_version(tmp_path):
    assert json_outputs.run_command(["--version"], tmp_path) == f"kugiri {kugiri.__version__}\n"


def test_train_accepts_documented_settings():
    assert kugiri.train(corpora.build_chinese_treebank(10), layers=["words"], **TRAIN_SETTINGS).layers == ["words"]


def test_proofreading_functions_accept_documented_settings():
    labels = corpora.build_proofreading_labels(100)
    assert isinstance(kugiri.proofread.train(labels, **PROOFREAD_SETTINGS), kugiri.proofread.Checker)
    assert len(kugiri.proofread.evaluate(labels, folds=2, **PROOFREAD_SETTINGS)) == 1
