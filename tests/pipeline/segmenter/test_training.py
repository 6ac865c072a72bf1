import random
import re

import numpy as np
import pytest
from support.synthetic_corpus import generate_corpus, generate_words

import kugiri
from kugiri import BOUNDARY, JOINED, OPEN, Corpus, Doc, KugiriError, Lexicon

TEST_DOCS = generate_corpus(200, seed=1)


def compute_f1(nlp, gold=TEST_DOCS):
    return kugiri.score(nlp, gold).words.f1


@pytest.mark.parametrize(
    "options",
    [
        *({"tags": tags} for tags in (2, 3, 4, 6)),
        *({"templates": name} for name in ("five", "ten", "pointwise")),
    ],
    ids=str,
)
def test_every_configuration_trains_from_scratch_and_from_a_base(options):
    nlp = kugiri.train(generate_corpus(200), corpus_words=False, **options)
    assert compute_f1(nlp) > 0.95
    assert compute_f1(kugiri.train(generate_corpus(5, seed=2), base=nlp)) > 0.95


def test_the_seed_determines_the_model_file():
    first, repeated, other = (bytes(kugiri.train(generate_corpus(50), seed=seed).file.data) for seed in (3, 3, 4))
    assert first == repeated != other


def test_a_model_trains_from_partial_annotation():
    rng = random.Random(0)

    def drop_annotations(doc):
        return Doc(doc.text, [gap if rng.random() < 0.25 else OPEN for gap in doc.gaps])

    docs = [drop_annotations(doc) for doc in generate_corpus(800)]
    assert compute_f1(kugiri.train(docs)) > 0.95


def test_a_lexicon_finds_words_that_the_corpus_lacks():
    words = generate_words()
    corpus_words = words[::2]
    docs = []
    for doc in generate_corpus(150):
        docs.append(Doc.from_words([word for word in doc.words if word in corpus_words] or words[:1]))
    assert compute_f1(kugiri.train(docs, lexicons=Lexicon(words))) > compute_f1(kugiri.train(docs)) + 0.15


def test_one_run_trains_several_standards(tmp_path):
    def split_long_words(docs):
        return [Doc.from_words(re.findall("..?", "\n".join(doc.words))) for doc in docs]

    corpora = [Corpus(generate_corpus(200), "coarse"), Corpus(split_long_words(generate_corpus(200, seed=2)), "fine")]
    coarse = kugiri.train(corpora, tmp_path / "model")
    fine = kugiri.load(tmp_path / "model", standard="fine")
    assert min(compute_f1(coarse), compute_f1(fine, split_long_words(TEST_DOCS))) > 0.95 > 0.8 > compute_f1(fine)
    continued = kugiri.train(split_long_words(generate_corpus(5, seed=3)), base=fine)
    assert continued.standards == ["fine"]
    assert compute_f1(continued, split_long_words(TEST_DOCS)) > 0.95
    assert kugiri.train(corpora, all_standards=False).standards == ["coarse"]
    with pytest.raises(KugiriError, match="coarse, fine, not 'other'"):
        kugiri.load(tmp_path / "model", standard="other")


def test_fine_tuning_adapts_to_a_domain_without_forgetting(zh):
    domain_sentences = [
        "他 取出 玄霜鉴 。",
        "玄霜鉴 发出 红光 。",
        "众人 看 着 玄霜鉴 不 语 。",
        "师父 把 玄霜鉴 交给 他 。",
    ]
    nlp = kugiri.train([Doc.from_words(line.split()) for line in domain_sentences], base="zh")
    assert "玄霜鉴" in nlp.cut("她收起玄霜鉴走了")
    assert "玄霜鉴" not in zh.cut("她收起玄霜鉴走了")
    general_text = "科學家在圖書館查閱了4,508份資料，詳見https://example.org。"
    assert nlp.cut(general_text) == zh.cut(general_text)
    assert nlp.language == "zh"
    assert nlp.vocabulary > zh.vocabulary


def test_training_reports_progress_and_stops_on_development_data():
    messages = []
    kugiri.train(generate_corpus(300), dev=TEST_DOCS, epochs=200, progress=messages.append)
    assert messages[-1].startswith("kept epoch")
    assert 5 < sum("development gaps wrong" in message for message in messages) < 30


def test_the_final_model_is_also_trained_on_the_held_out_data():
    final_docs = generate_corpus(60, language=5)
    assert compute_f1(kugiri.train(generate_corpus(2500) + final_docs), final_docs) > 0.98


def test_duplicating_the_corpus_does_not_hurt_unknown_words():
    docs = generate_corpus(30)
    test_docs = generate_corpus(100, seed=3)
    assert compute_f1(kugiri.train(docs * 2), test_docs) == pytest.approx(
        compute_f1(kugiri.train(docs), test_docs), abs=0.03
    )


def test_probabilities_are_calibrated_on_development_data():
    rng = random.Random(0)

    def flip_randomly(gap):
        return {BOUNDARY: JOINED, JOINED: BOUNDARY}[gap] if rng.random() < 0.1 else gap

    def add_label_noise(docs):
        return [Doc(doc.text, list(map(flip_randomly, doc.gaps))) for doc in docs]

    nlp = kugiri.train(add_label_noise(generate_corpus(1500)), dev=add_label_noise(generate_corpus(300, seed=2)))
    gold = add_label_noise(TEST_DOCS)
    probabilities = np.concatenate([nlp(doc.text).gap_probabilities[1:-1] for doc in gold])
    is_boundary = np.concatenate([list(doc.gaps[1:-1]) for doc in gold]) == BOUNDARY
    for mask in (probabilities > 0.5, probabilities <= 0.5):
        assert probabilities[mask].mean() == pytest.approx(is_boundary[mask].mean(), abs=0.05)


def test_full_width_forms_and_variants_are_normalized():
    docs = [Doc.from_words(words.split()) for words in ("ＡＢ Ｃ 国家 １２", "国家 Ｃ ＡＢ", "１２ ＡＢ 国家 Ｃ")]
    assert kugiri.train(docs, variants={"國": "国"}).cut("ABC國家34") == ["AB", "C", "國家", "34"]


@pytest.mark.parametrize(
    ("corpora", "options", "message"),
    [
        ([], {}, "needs a corpus"),
        ([Doc(" ")], {}, "holds no sentences"),
        ([Doc("没有 标注")], {}, "nothing to learn"),
        (TEST_DOCS, {"dev": [Doc("没有")]}, "development corpus annotates no gap"),
        (TEST_DOCS, {"tags": 5}, "2, 3, 4 or 6"),
        (TEST_DOCS, {"templates": "pointwise", "tags": 6}, "pointwise"),
        (TEST_DOCS, {"variants": {"國家": "国"}}, "not '國家' to '国'"),
        (TEST_DOCS, {"epochs": 0}, "epochs must be at least 1, not 0"),
        (TEST_DOCS, {"rate": 11}, "rate must be .*, not 11"),
        (TEST_DOCS, {"base": "ja", "tags": 4}, "tags differs from that of the base model"),
        (TEST_DOCS, {"output": "no/such/directory/model"}, "cannot write"),
        (Corpus(TEST_DOCS, weight=0), {}, "weight"),
    ],
)
def test_invalid_arguments_are_rejected(corpora, options, message):
    with pytest.raises(KugiriError, match=message):
        kugiri.train(corpora, **options)


def test_the_output_replaces_only_an_analyzer_model(small_segmenter, tmp_path):
    corpus, dev, project, model = (tmp_path / name for name in ("corpus", "dev", "project", "model"))
    for path in (corpus, dev):
        kugiri.write_corpus(generate_corpus(9), path)
    kugiri.Project(project, small_segmenter).close()
    for output, message in ((corpus, "also an input"), (dev, "also an input"), (project, "annotation project")):
        original = output.read_bytes()
        with pytest.raises(KugiriError, match=message):
            kugiri.train(corpus, output, dev=dev, progress=pytest.fail)
        with pytest.raises(KugiriError, match="would be lost"):
            small_segmenter.save(output)
        assert output.read_bytes() == original
    small_segmenter.save(model)
    trained = kugiri.train(corpus, model, base=model)
    assert model.read_bytes() != bytes(small_segmenter.file.data)
    assert kugiri.load(model).vocabulary == trained.vocabulary


def test_confusing_a_component_with_a_column_suggests_the_valid_name(small_segmenter):
    with pytest.raises(KugiriError, match="for the layer 'tags', give 'pos' or 'tag'"):
        small_segmenter("甲").column("tags")
    with pytest.raises(KugiriError, match="for the column 'pos', give the layer 'tags'"):
        kugiri.train(generate_corpus(3), layers=["pos"])
    with (
        kugiri.Project(None, small_segmenter) as project,
        pytest.raises(KugiriError, match="give the layer 'entities'"),
    ):
        project.question("entity")
