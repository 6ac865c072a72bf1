import numpy as np
import regex
from hypothesis import given, settings
from support.synthetic_corpus import any_text

from kugiri.text.characters import CODE_POINT_COUNT, get_static_properties
from kugiri.text.constants import GRAPHEME_PROPERTY_SHIFT, GraphemeProperty


def test_the_space_property_matches_str_isspace():
    spaces = np.flatnonzero(get_static_properties() >> GRAPHEME_PROPERTY_SHIFT == GraphemeProperty.SPACE).tolist()
    assert spaces == [code_point for code_point in range(CODE_POINT_COUNT) if chr(code_point).isspace()]


@settings(max_examples=500)
@given(text=any_text.map(lambda text: "".join(text.split())))
def test_graphemes_match_unicode_grapheme_clusters(small_segmenter, text):
    starts = np.frombuffer(small_segmenter.segmenter_model.alphabet.encode_to_arrays(text)[1], np.intp).tolist()
    # A conjunct's linker joins the next consonant here even without one before it.
    clusters = regex.finditer(r"\X(?:(?<=\p{InCB=Linker}\p{InCB=Extend}*)(?=\p{InCB=Consonant})\X)*", text)
    assert starts == [cluster.start() for cluster in clusters]


def test_an_emoji_before_a_conjunct_is_one_cluster_with_it(small_segmenter):
    for text in ("😀\u17d2\u1780", "😀\u17d2\u200d\u1780", "😀\u17d2\u200d😀"):
        assert np.frombuffer(
            small_segmenter.segmenter_model.alphabet.encode_to_arrays(text + "a")[1], np.intp
        ).tolist() == [0, len(text)]
