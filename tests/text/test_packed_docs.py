import numpy as np

from kugiri import Doc
from kugiri.text.packed_docs import PackedDocs, PackedTexts, compute_start_offsets


def test_start_offsets_end_with_the_total():
    assert compute_start_offsets([2, 0, 3]).tolist() == [0, 2, 2, 5]
    assert compute_start_offsets([]).tolist() == [0]


def test_each_offset_maps_to_its_text():
    packed = PackedTexts(["山川", "", "海"])
    assert packed.text == "山川\n\n海"
    assert packed.find_text_indices(np.arange(6)).tolist() == [0, 0, 0, 1, 2, 2]


def test_token_offsets_and_heads_refer_to_the_concatenation():
    docs = [Doc.from_words(["山", "川"], text=" 山 川"), Doc(" "), Doc.from_words(["图书馆", "好"], {"head": [1, -1]})]
    packed = PackedDocs(docs)
    offsets = np.frombuffer(packed.token_offset_bytes, np.intp).reshape(-1, 2)
    assert [packed.text[start:end] for start, end in offsets] == packed.words == ["山", "川", "图书馆", "好"]
    assert packed.get_annotations("head") == [None, None, 3, -1]
