import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kugiri.pipeline.segmenter.double_array import build_trie, extend_trie, unpack_trie

key_lists = st.lists(
    st.lists(st.integers(1, 19), min_size=2, max_size=5).map(tuple), min_size=1, max_size=40, unique=True
)


def group_by_length(keys):
    groups = []
    for length in range(2, 6):
        groups.append(np.array([key for key in keys if len(key) == length], np.int64).reshape(-1, length))
    return groups


def read_word_classes(trie):
    word_classes = {}
    for keys, cells in unpack_trie(trie):
        word_classes.update(zip(map(tuple, keys.tolist()), cells["word_class"], strict=True))
    return word_classes


@given(old_keys=key_lists, new_keys=key_lists)
def test_an_extended_trie_has_the_old_and_the_new_keys(old_keys, new_keys):
    new_keys = [*new_keys, (21, 22)]  # Symbols that the original trie lacks.
    trie, key_cells = build_trie(group_by_length(old_keys), symbol_count=20)
    trie.cells["word_class"][np.concatenate(key_cells)] = 1
    trie, key_cells = extend_trie(trie, group_by_length(new_keys), symbol_count=23)
    trie.cells["word_class"][np.concatenate(key_cells)] |= 2

    expected = {key[:length]: 0 for key in old_keys + new_keys for length in range(2, len(key) + 1)}
    for key in old_keys:
        expected[key] |= 1
    for key in new_keys:
        expected[key] |= 2
    assert read_word_classes(trie) == expected
