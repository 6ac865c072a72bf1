"""Opens each stored file through the public API, and serializes its outputs as JSON values."""

import json
import lzma
import pickle
from pathlib import Path

import pytest
from data.format_1 import corpora

import kugiri
import kugiri.jieba

DATA_DIRECTORY = Path(__file__).parent
JA_TEXTS = [
    "山田さんは図書館で手紙を書いた。風車は行った。",
    "中島さんが博物館で市場を読んだ。",
    "パンは森の猫で Blue 12.5個を行った。",
]
ZH_TEXTS = ["他去图书馆。她看銀行。", "行行書，老师喜欢A1。"]
USER_TEXTS = ["在Blue Fern咖啡转发#今天天气很好#给li@example.org", "玄霜鉴在图书馆"]
RECIPE_TEXTS = [
    "卵2個を割る。\n鍋で大根と5分煮る。",
    "豚汁\n\n材料\n豚肉 100g\n大根 1本\n\n作り方\n1. 大根を洗い、豚肉を切る。\n2. フライパンで(1)と玉ねぎを3分炒める。",
]
DRAFT = (
    "# 概要\n\nその町には静かな森がある。あの村にはとても古い言葉がある[^1]。山には新しい建物がある。\n\n"
    "- 川にはとてもとても確かな数字がある。\n- 締切は4月31日です。\n\n"
    "平成4年（1993年）に開業した。機械は今も使われいる。\n"
)
LM_SENTENCES = ["他 去 图书馆 。", "她 看 火星 书", "银行 喜欢 他 。", "他/NOUN 去/VERB", "他/tā 看/kàn"]
LM_FILES = [
    "word.lm",
    "character.lm",
    "id.lm",
    "reading.lm",
    "good-turing.lm",
    "multi-class.lm",
    "composite.lm",
    "back-off-mixture.lm",
    "class-mixture.lm",
    "word.arpa",
    "character.arpa",
]
COLUMNS = ("pos", "tag", "lemma", "reading", "head", "dep", "entity")


def extract_files(directory):
    """Decompress every stored file into `directory`."""
    for path in (DATA_DIRECTORY / "files").glob("*.xz"):
        (directory / path.stem).write_bytes(lzma.decompress(path.read_bytes()))
    return directory


def load_pickle(path):
    return pickle.loads(path.read_bytes())


def get_attributes(value, names):
    return {name: getattr(value, name) for name in names.split()}


def serialize_doc(doc):
    return {
        "words": doc.words,
        "offsets": [offset for span in doc.offsets for offset in span],
        "gaps": list(doc.gaps),
        "gap_probabilities": list(doc.gap_probabilities or ()),
        "sentences": [sentence.text for sentence in doc.sentences],
        "columns": {name: list(doc.column(name) or ()) for name in COLUMNS},
        "confidence": {name: list(doc.confidence(name) or ()) for name in (*COLUMNS, "arguments")},
        "entities": [[span.text, span.label] for span in doc.entities],
        "predicates": [
            [predicate.token.text]
            + [f"{span.role} {span.active_role} {span.text} {span.head.text}" for span in predicate.arguments]
            for predicate in doc.predicates
        ],
        "meta": dict(doc.meta),
    }


def serialize_analyzer(nlp, texts):
    return {
        "layers": nlp.layers,
        "user_words": {word: list(entry) for word, entry in nlp.user_words.items()},
        "search": nlp.cut_for_search(texts[0]),
        "docs": [serialize_doc(nlp(text)) for text in texts],
    }


def serialize_evaluation(nlp):
    """The OOV rate depends on the vocabulary that the model stores."""
    scores = kugiri.score(nlp, [kugiri.Doc.from_words(["猫", "が", "惑星", "を", "見", "た"])])
    return get_attributes(scores.words, "f1 oov_rate")


def serialize_recipes(reader):
    return [reader(text).as_dict() for text in RECIPE_TEXTS]


def serialize_review(review):
    return [
        get_attributes(sentence, "text start end level risk probabilities")
        | {
            "position": review.position(sentence.start),
            "highlights": [get_attributes(phrase, "start end weight") for phrase in sentence.highlights],
            "findings": [get_attributes(finding, "kind start end suggestion") for finding in sentence.findings],
        }
        for sentence in review.ranked
    ]


def serialize_language_model(lm):
    return get_attributes(lm, "kind order unit counts parameters words") | {
        "scores": lm.score_many([text.split() for text in LM_SENTENCES]),
        "word_scores": [
            [term.word, term.log10, term.length, term.unknown]
            for text in LM_SENTENCES
            for term in lm.word_scores(text.split())
        ],
        "next_words": dict(lm.next_words(["他"], top=1000)),
        "evaluation": get_attributes(
            lm.evaluate([text.split() for text in LM_SENTENCES]), "perplexity known_perplexity unknown_words"
        ),
    }


def serialize_question(question):
    return question and [question.layer, question.key, [list(spot) for spot in question.spots]]


def read_project(path):
    """Return the stored state of a project: no value depends on a model's predictions."""
    with kugiri.Project(path) as project:
        answers = [
            get_attributes(answer, "id time author source seconds layer")
            | {"question": serialize_question(answer.question), "marks": [list(mark) for mark in answer.marks]}
            for answer in project.answers
        ]
        exports = {}
        for name, held_out in (("training", False), ("held_out", True)):
            export_path = path.with_name(f"{path.stem}-{name}.part")
            project.export(export_path, held_out=held_out)
            exports[name] = export_path.read_text("utf-8").splitlines()
        return {
            "sentences": list(project.sentences),
            "answers": answers,
            "has_custom_label": "ARTIFACT" in project.labels,
            "exports": exports,
        }


def read_review_questions(path):
    """Return the open questions of a corpus review, which are stored in `settings.checks`."""
    with kugiri.Project(path) as project:
        project.update("words", "tags")
        return [serialize_question(project.question(layer)) for layer in ("words", "tags")]


def apply_review(path):
    original_path, corrected_path = path.with_name("errors.kytea"), path.with_name("corrected.kytea")
    kugiri.corpus.correct(original_path, path, corrected_path)
    line_pairs = zip(*(file.read_text("utf-8").splitlines() for file in (original_path, corrected_path)), strict=True)
    return [[before, after] for before, after in line_pairs if before != after]


def train_project(path):
    with kugiri.Project(path) as project:
        nlp = project.update()
        return {
            "labels": project.labels,
            "tags": project.tags,
            "analysis": serialize_doc(project.analysis(0)),
            "doc": serialize_doc(nlp("山田さんが図書館で玄霜鑑を探した。")),
        }


def continue_analyzer_training(path):
    corpus = corpora.write_japanese_treebank(path.with_name("more.jsonl"), 20, seed=1, entity_label="AUTHOR")
    lexicon = kugiri.Lexicon([kugiri.Entry("図書館", 5, None, "図書舘", "ズショカン")])
    return serialize_analyzer(kugiri.train(corpus, base=path, lexicons=lexicon), JA_TEXTS[:1])


def continue_recipe_training(path):
    return kugiri.recipes.train(corpora.build_recipe_graphs(3, seed=1), base=path)(RECIPE_TEXTS[0]).as_dict()


def read_labels(path):
    return [[label.text, label.level, label.page, list(label.context)] for label in kugiri.proofread.read_labels(path)]


def run_jieba_tokenizer(path):
    tokenizer = load_pickle(path)
    tagger = kugiri.jieba.posseg.POSTokenizer(tokenizer)
    return [[tokenizer.lcut(text), [list(pair) for pair in tagger.lcut(text)]] for text in USER_TEXTS]


def run_spacy_tokenizer(path):
    pytest.importorskip("spacy")
    from kugiri.integrations import spacy

    tokenizer = spacy.load("en").tokenizer.from_disk(path)
    return [[token.text, token.pos_] for text in ZH_TEXTS + USER_TEXTS for token in tokenizer(text)]


def run_decoder(path):
    return [get_attributes(item, "text words score") for item in load_pickle(path).decode("ta qu yinhang", top=3)]


# Each case maps "FILE" or "FILE VARIANT" to a function of the path of FILE. The groups differ in what, besides the
# stored file, determines the output.
CASES = {
    "stored": {
        "ja.kugiri": lambda path: serialize_analyzer(kugiri.load(path), JA_TEXTS),
        "ja.kugiri standard": lambda path: serialize_analyzer(kugiri.load(path, standard="fine"), JA_TEXTS[:1]),
        "ja.kugiri vocabulary": lambda path: serialize_evaluation(kugiri.load(path)),
        "zh.kugiri": lambda path: serialize_analyzer(kugiri.load(path), ZH_TEXTS),
        "pointwise.kugiri": lambda path: serialize_analyzer(kugiri.load(path), JA_TEXTS),
        "recipe.kugiri": lambda path: serialize_recipes(kugiri.recipes.Reader(path)),
        "recipe.kugiri analyzer": lambda path: serialize_analyzer(kugiri.load(path), RECIPE_TEXTS[:1]),
        **dict.fromkeys(LM_FILES, lambda path: serialize_language_model(kugiri.lm.load(path))),
        "labels.jsonl": read_labels,
        "bundled.project": read_project,
        "custom.project": read_project,
        "review.project": read_project,
        "review.project questions": read_review_questions,
        "review.project corrections": apply_review,
        "analyzer-custom.pickle": lambda path: serialize_analyzer(load_pickle(path), JA_TEXTS),
        "cut-method.pickle": lambda path: list(map(load_pickle(path), USER_TEXTS)),
        "doc.pickle": lambda path: serialize_doc(load_pickle(path)),
        "doc-partial.pickle": lambda path: serialize_doc(load_pickle(path)),
        "token.pickle": lambda path: get_attributes(load_pickle(path), "text start end pos lemma reading dep"),
        "reader-custom.pickle": lambda path: serialize_recipes(load_pickle(path)),
        "review.pickle": lambda path: serialize_review(load_pickle(path)),
        "language-model.pickle": lambda path: serialize_language_model(load_pickle(path)),
        "spacy-tokenizer.bin": run_spacy_tokenizer,
    },
    "trained": {
        "ja.kugiri": continue_analyzer_training,
        "recipe.kugiri": continue_recipe_training,
        "custom.project": train_project,
    },
    "bundled": {
        "proofread.kugiri": lambda path: serialize_review(kugiri.proofread.Checker(path)(DRAFT)),
        # DRAFT begins with a heading, which is not rated, so it does not test the feature of a first sentence.
        "proofread.kugiri first sentence": lambda path: serialize_review(
            kugiri.proofread.Checker(path)("山には新しい建物がある。川には古い言葉がある。")
        ),
        "bundled.project": train_project,
        "analyzer-bundled.pickle": lambda path: serialize_analyzer(load_pickle(path), USER_TEXTS),
        "reader-bundled.pickle": lambda path: serialize_recipes(load_pickle(path)),
        "checker-bundled.pickle": lambda path: serialize_review(load_pickle(path)(DRAFT)),
        "checker-custom.pickle": lambda path: serialize_review(load_pickle(path)(DRAFT)),
        "decoder.pickle": run_decoder,
        "jieba-tokenizer.pickle": run_jieba_tokenizer,
    },
}


def compute_output(group, case, directory):
    """Run one case on the files in `directory`, and return its output with floats rounded to 6 decimals."""
    output = CASES[group][case](directory / case.split()[0])
    return json.loads(json.dumps(output), parse_float=lambda number: round(float(number), 6))
