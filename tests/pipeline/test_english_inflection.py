import pytest

from kugiri.pipeline.english_inflection import remove_inflection


@pytest.mark.parametrize(
    ("tag", "pairs"),
    [
        ("NNS", "viruses:virus excuses:excuse churches:church caches:cache heroes:hero movies:movie cities:city"),
        ("NNS", "loaves:loaf gloves:glove wives:wife hypotheses:hypothesis firemen:fireman fungi:fungus menus:menu"),
        ("VBZ", "leaves:leave fixes:fix tries:try ties:tie"),
        ("VBD", "hoped:hope hopped:hop tried:try died:die agreed:agree visited:visit invited:invite added:add"),
        ("VBN", "controlled:control installed:install panicked:panic overslept:oversleep undertaken:undertake"),
        ("VBG", "lying:lie singing:sing changing:change quitting:quit smiling:smile skiing:ski"),
        ("JJR", "nicer:nice bigger:big happier:happy simpler:simple younger:young"),
        ("NN", "wound:wound meeting:meeting geese:goose"),
    ],
)
def test_inflection_is_removed(tag, pairs):
    expected = dict(pair.split(":") for pair in pairs.split())
    assert {word: remove_inflection(word, tag) for word in expected} == expected


def test_the_english_model_lemmatizes_rare_words_by_rule(en):
    doc = en("She has wept, and they were vlogging about the cacti. Thanks to the Martians, he wiped it.")
    lemmas = {token.text: token.lemma for token in doc}
    expected = {"has": "have", "wept": "weep", "vlogging": "vlog", "cacti": "cactus", "wiped": "wipe"}
    assert {word: lemmas[word] for word in expected} == expected
    assert lemmas["Martians"] == "Martian"
