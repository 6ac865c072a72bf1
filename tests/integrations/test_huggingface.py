import pytest
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

import kugiri
from kugiri.integrations import huggingface

TEXT = " 太郎は  星屑珈琲で\n本を買った。雨が降る。 "


def test_a_hugging_face_tokenizer_trains_on_words_and_is_saved(custom_ja, tmp_path):
    tokenizer = Tokenizer(models.WordLevel(unk_token="?"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.NFKC(), huggingface.pre_tokenizer(custom_ja)
    tokenizer.train_from_iterator([TEXT] * 300, trainers.WordLevelTrainer(special_tokens=["?"], show_progress=False))
    huggingface.save(tokenizer, tmp_path / "t.json")
    for variant in (tokenizer, huggingface.load(tmp_path / "t.json", custom_ja)):
        encodings = variant.encode_batch([TEXT, "😀ｶﾞｽが"])
        assert (encodings[0].tokens, encodings[0].offsets) == (custom_ja.cut(TEXT), custom_ja(TEXT).offsets)
        assert encodings[1].offsets[-1] == (4, 5)


def test_saving_keeps_the_other_members_of_a_sequence(custom_ja, tmp_path):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [huggingface.pre_tokenizer(custom_ja), pre_tokenizers.ByteLevel()]
    )
    tokenizer.train_from_iterator([TEXT] * 9, trainers.BpeTrainer(show_progress=False))
    ids = tokenizer.encode(TEXT).ids
    huggingface.save(tokenizer, tmp_path / "t.json")
    assert len(ids) == len(custom_ja.cut(TEXT))
    assert tokenizer.encode(TEXT).ids == huggingface.load(tmp_path / "t.json", custom_ja).encode(TEXT).ids == ids


@pytest.fixture
def word_tokenizer(custom_ja):
    tokenizer = Tokenizer(models.WordLevel({"本": 0, "を": 1, "?": 2}, unk_token="?"))
    tokenizer.pre_tokenizer = huggingface.pre_tokenizer(custom_ja)
    return tokenizer


@pytest.mark.parametrize("name", ["tokenizer.json", "tokenizer.json.gz"])
def test_save_replaces_an_earlier_tokenizer(custom_ja, word_tokenizer, tmp_path, name):
    for _ in range(2):
        huggingface.save(word_tokenizer, tmp_path / name)
    assert huggingface.load(tmp_path / name, custom_ja).encode("本を買う").ids == [0, 1, 2]


def test_save_and_load_refuse_other_files(custom_ja, small_segmenter, word_tokenizer, tmp_path):
    small_segmenter.save(tmp_path / "small.kugiri")
    (tmp_path / "corpus.json").write_text('{"text": "本を買う"}\n', "utf-8")
    for path in (tmp_path / "small.kugiri", tmp_path / "corpus.json"):
        contents = path.read_bytes()
        with pytest.raises(kugiri.KugiriError, match="would be lost"):
            huggingface.save(word_tokenizer, path)
        assert path.read_bytes() == contents
    with pytest.raises(kugiri.KugiriError, match="csv"):
        huggingface.save(word_tokenizer, tmp_path / "tokenizer.csv")
    with pytest.raises(kugiri.KugiriError, match=r"corpus\.json is not a tokenizer's file"):
        huggingface.load(tmp_path / "corpus.json", custom_ja)
