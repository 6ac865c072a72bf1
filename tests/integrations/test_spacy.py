import pickle

import pytest
from hypothesis import given
from support.synthetic_corpus import any_text

import kugiri

spacy = pytest.importorskip("spacy")

from kugiri.integrations import spacy as kugiri_spacy

TEXT = " 太郎は  星屑珈琲で\n本を買った。雨が降る。 "


def extract_annotations(doc):
    tokens = [
        (
            token.text,
            token.idx,
            token.lemma_,
            token.pos_,
            token.tag_,
            token.morph.get("Reading"),
            token.head.idx,
            token.dep_,
        )
        for token in doc
        if not token.is_space
    ]
    return (
        tokens,
        [(span.text, span.label_) for span in doc.ents],
        [(span.text, span.label_) for span in doc.spans["arguments"]],
    )


def test_every_attribute_survives_saving_and_multiprocessing(custom_ja, tmp_path):
    doc, nlp = custom_ja(TEXT), kugiri_spacy.load(custom_ja)
    expected = (
        [
            (
                token.text,
                token.start,
                token.lemma,
                token.pos,
                token.tag,
                [token.reading],
                (token.head or token).start,
                token.dep if token.head else "ROOT",
            )
            for token in doc
        ],
        [(span.text, span.label) for span in doc.entities],
        [(argument.text, argument.role) for predicate in doc.predicates for argument in predicate.arguments],
    )
    assert all(expected) and extract_annotations(nlp(TEXT)) == expected
    assert [span.text.strip() for span in nlp(TEXT).sents] == [span.text for span in doc.sentences]
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    assert list(map(extract_annotations, loaded.pipe([TEXT] * 2, n_process=2, batch_size=1))) == [expected] * 2
    assert [token.text for token in pickle.loads(pickle.dumps(loaded))("AB-12は")] == ["AB-12", "は"]


def test_a_saved_spacy_pipeline_holds_its_model(small_segmenter, tmp_path):
    small_segmenter.save(tmp_path / "small.kugiri")
    kugiri_spacy.load(tmp_path / "small.kugiri").to_disk(tmp_path / "saved")
    (tmp_path / "small.kugiri").unlink()
    assert [token.text for token in spacy.load(tmp_path / "saved")("甲乙丙丁戊")] == small_segmenter.cut("甲乙丙丁戊")


@pytest.fixture(scope="module")
def registry_pipeline():
    return spacy.blank("zh", config={"nlp": {"tokenizer": {"@tokenizers": "kugiri.Tokenizer.v1", "model": "zh"}}})


@given(any_text.filter(lambda text: text.encode(errors="replace").decode() == text))
def test_spacy_keeps_any_text(registry_pipeline, text):
    assert registry_pipeline(text).text == text


@pytest.mark.parametrize("every_layer", [True, False])
def test_tokenizer_pipe_equals_single_calls(custom_ja, every_layer):
    tokenizer, texts = kugiri_spacy.load(custom_ja, every_layer=every_layer).tokenizer, [TEXT, "", "雨が降る。"]
    docs = tokenizer.pipe(iter(texts), batch_size=2)
    assert [doc.to_json() for doc in docs] == [tokenizer(text).to_json() for text in texts]


@pytest.mark.parametrize(
    ("model", "text", "expected"),
    [
        ("en", "  The big dog saw a cat in the garden.", ["The big dog", "a cat", "the garden"]),
        ("en", "She gave John's brother a red book and two pens.", ["She", "John's brother", "a red book", "two pens"]),
        ("en", "Mary Smith is a teacher at the school library.", ["Mary Smith", "a teacher", "the school library"]),
        ("ja", "太郎は京都の古い本屋で赤い本を買った。", ["太郎", "京都", "古い本屋", "赤い本"]),
        ("zh", "这位科学家研究生命的起源。", ["这位科学家", "生命", "起源"]),
    ],
)
def test_noun_chunks_follow_universal_dependencies(model, text, expected, tmp_path):
    nlp = kugiri_spacy.load(model)
    nlp.to_disk(tmp_path)
    for pipeline in (nlp, spacy.load(tmp_path)):
        assert [chunk.text for chunk in pipeline(text).noun_chunks] == expected


def test_to_disk_replaces_only_a_saved_tokenizer(custom_ja, small_segmenter, tmp_path):
    for analyzer in (custom_ja, small_segmenter, custom_ja):
        kugiri_spacy.load(analyzer).tokenizer.to_disk(tmp_path / "tokenizer")
    tokenizer = kugiri_spacy.load(small_segmenter).tokenizer.from_disk(tmp_path / "tokenizer")
    assert tokenizer("星屑珈琲で")[0].text == "星屑珈琲"
    small_segmenter.save(tmp_path / "small.kugiri")
    (tmp_path / "words.txt").write_text("星屑珈琲\n", "utf-8")
    for path in (tmp_path / "small.kugiri", tmp_path / "words.txt"):
        contents = path.read_bytes()
        with pytest.raises(kugiri.KugiriError, match="would be lost"):
            tokenizer.to_disk(path)
        assert path.read_bytes() == contents
    with pytest.raises(kugiri.ModelError, match="saved tokenizer is damaged"):
        tokenizer.from_disk(tmp_path / "words.txt")
