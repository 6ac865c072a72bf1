from support.reference_linear import EMPTY_LEXEME_TABLE

from kugiri import Doc
from kugiri.pipeline.features.lexeme_table import get_feature_column


def test_a_word_has_one_hash_in_any_width_case_or_composition():
    hashes = EMPTY_LEXEME_TABLE.hash_words(["ＡＢＣ１", "ｶﾞｯ", "か\u3099", "葛\U000e0100飾"]).tolist()
    assert hashes == EMPTY_LEXEME_TABLE.hash_words(["abc7", "ガッ", "が", "葛飾"]).tolist()
    assert len(set(hashes)) == 4


def test_each_word_gets_its_own_value_and_an_unknown_word_gets_zero():
    words = [chr(0x4E00 + index) + chr(0x4E00 + index % 7) for index in range(3000)]
    table = EMPTY_LEXEME_TABLE.with_feature("cluster", EMPTY_LEXEME_TABLE.hash_words(words[:2000]), range(1, 2001))
    doc = Doc.from_words(words)
    features = table.create_extractor().extract_features(doc.text, doc.token_offset_bytes)
    assert get_feature_column(features, "cluster").tolist() == [*range(1, 2001), *[0] * 1000]
