import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.reference_lm import train_silently
from support.synthetic_corpus import any_text

import kugiri
from kugiri import KugiriError, lm
from kugiri.lm.conversion.phonetic_input import PhoneticInputParser

CHINESE = ["我在西安买书。", "他在银行卖书。", "先生的女儿在看书。", "1998年，他们去了北京。", "我爱你。"] * 3
JAPANESE = ["今日は橋を渡る。", "箸でご飯を食べる。", "私は学校に行きます。"] * 3


def create_decoder(text, model, **options):
    return lm.Decoder(train_silently(text, model=model, **options))


@pytest.fixture(scope="module")
def zh_decoder():
    return create_decoder(CHINESE, "zh")


@pytest.fixture(scope="module")
def ja_decoder():
    return create_decoder(JAPANESE, "ja")


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("wo zai xi an mai shu", "我在西安买书"),
        ("wozaixi'anmaishu。", "我在西安买书。"),
        ("Wǒ zài Xī'ān mài shū", "我在西安卖书"),
        ("WO3 ZAI4 XI1 AN1 MAI4 SHU1", "我在西安卖书"),
        ("ta1zai4yin2hang2mai3shu1", "他在银行买书"),
        ("xian sheng de nv er", "先生的女儿"),
        ("xiansheng de0 nu:3 er2", "先生的女儿"),
        ("xia\u0304n sheng de nǚ ér", "先生的女儿"),
        ("１９９８ nian, ta men qu le 北京", "１９９８年,他们去了北京"),
        ("wo ai WTO 7 2.5", "我爱WTO 7 2.5"),
        ("wo ai xiong mao", "我爱熊猫"),
        ("  ", ""),
        ("wo kan shu: nar3", "我看书:哪儿"),
        ("AI 芯片", "AI芯片"),
        ("Привет мир xiānshenɡ", "Привет мир先生"),
    ],
)
def test_pinyin_input_variants(zh_decoder, typed, expected):
    (result,) = zh_decoder.decode(typed)
    assert (result.text, result.unread) == (expected, [])


def test_invalid_syllable_is_copied_and_reported(zh_decoder):
    result = zh_decoder.decode("wo ai xyz fiong2")[0]
    assert (result.text, result.unread) == ("我爱xyz fiong2", ["xyz", "fiong2"])


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("きょうははしをわたる。", "今日は橋を渡る。"),
        ("3ヶ月", "3ヶ月"),
        ("ハシデゴハンヲタベル", "箸でご飯を食べる"),
        ("ﾜﾀｼﾊ ｶﾞｯｺｳﾆ ｲｷﾏｽ", "私は学校に行きます"),
        ("ハシでか\u3099っこうにいきます", "ハシで学校に行きます"),
        ("わたしはびょういんにいきます", "私は病院に行きます"),
        ("きょうはすぱげってぃをたべる", "今日はスパゲッティを食べる"),
    ],
)
def test_kana_input_variants(ja_decoder, typed, expected):
    assert ja_decoder.decode(typed)[0].text == expected


@pytest.mark.parametrize(
    "options",
    [
        {"unit": "character"},
        {"unit": "id"},
        {"unit": "reading"},
        {"kind": "multi-class"},
        {"kind": "composite"},
        {"order": 1},
    ],
    ids=str,
)
def test_every_model_type_decodes(options):
    assert (
        create_decoder(CHINESE, "zh", **options).decode("xian sheng de nv er zai yin hang")[0].text
        == "先生的女儿在银行"
    )


def test_results_are_distinct_sorted_and_tokenized(zh_decoder):
    results = pickle.loads(pickle.dumps(zh_decoder)).decode("ta mai shu", 20)
    assert len({conversion.text for conversion in results}) == 20
    assert [conversion.score for conversion in results] == sorted(
        (conversion.score for conversion in results), reverse=True
    )
    assert {conversion.text for conversion in results[:2]} == {"他买书", "他卖书"}
    assert results[0].score == pytest.approx(zh_decoder.lm.score(results[0].words), abs=0.2)


@pytest.mark.parametrize("reading", ["Yue4 xi1", "yuexi", "Yuèxī"])
def test_user_word_is_a_candidate(zh_decoder, reading):
    nlp = kugiri.load("zh")
    nlp.add_word("乐曦", reading=reading)
    assert lm.Decoder(zh_decoder.lm, nlp).decode("wo ai yue xi")[0].text == "我爱乐曦"


@given(text=any_text | st.text("aeinxgu:' 12ǎあっーカﾞ", max_size=30))
def test_any_text_has_a_result(zh_decoder, ja_decoder, text):
    for decoder in (zh_decoder, ja_decoder):
        result = decoder.decode(text, 2)[0]
        assert bool(result.text) == bool(text.strip())


def test_character_model_selects_spelling_of_unknown_word(zh_decoder):
    characters = train_silently(["我爱珂玥。"] * 9, unit="character")
    assert zh_decoder.decode("wo ai ke yue")[0].text != "我爱珂玥"
    assert lm.Decoder(zh_decoder.lm, characters=characters).decode("wo ai ke yue")[0].text == "我爱珂玥"
    with pytest.raises(KugiriError, match="of characters"):
        lm.Decoder(zh_decoder.lm, characters=zh_decoder.lm)


def test_limits_and_unsuitable_models_raise(zh_decoder):
    with pytest.raises(KugiriError, match="at most 20,000"):
        zh_decoder.decode("a" * 20_001)
    with pytest.raises(KugiriError, match="no readings"):
        lm.Decoder(zh_decoder.lm, "en")
    with pytest.raises(KugiriError, match="no Chinese or Japanese"):
        lm.Decoder(train_silently(["a b"]))


def test_batch_keys_match_single_keys():
    parser = PhoneticInputParser("katakana")
    readings = ["トウキョー", "ABC", "ヴァ", "ア・イ", "ヶ"]
    assert parser.build_keys(readings) == [parser.parse_reading(reading)[0] for reading in readings]
