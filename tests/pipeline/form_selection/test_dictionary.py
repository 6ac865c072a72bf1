from hypothesis import given
from hypothesis import strategies as st

from kugiri.pipeline.form_selection.dictionary import DictionaryEntry, FormDictionary

words = st.text("aあ𠮷\ud800 ", min_size=1, max_size=4)
entry_lists = st.lists(
    st.builds(DictionaryEntry, words, st.sampled_from(["x", "y"]), st.just(0)), min_size=1, max_size=3
)


@given(batches=st.lists(st.dictionaries(words, entry_lists, max_size=120), max_size=3), other_word=words)
def test_lookups_match_a_plain_dict(batches, other_word):
    dictionary = FormDictionary.create_empty()
    expected = {other_word: []}
    for batch in batches:
        dictionary = dictionary.with_entries(batch)
        for word, entries in batch.items():
            expected[word] = list(dict.fromkeys(expected.get(word, []) + entries))
    assert {word: dictionary.get_entries(word) for word in expected} == expected
