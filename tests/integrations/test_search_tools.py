import pickle

from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer

TEXT = " 太郎は  星屑珈琲で\n本を買った。雨が降る。 "


def test_scikit_learn_clones_and_pickles_cut(custom_ja):
    vectorizer = clone(TfidfVectorizer(tokenizer=custom_ja.cut, lowercase=False, token_pattern=None)).fit([TEXT])
    assert pickle.loads(pickle.dumps(vectorizer)).transform(["星屑珈琲で本"]).nnz == 3


def test_search_mode_puts_known_subwords_before_each_word(custom_ja, zh):
    assert zh.cut_for_search("科学院的 图书馆") == ["科学", "学院", "科学院", "的", "图书", "书馆", "图书馆"]
    assert custom_ja.cut_for_search(text := "星屑珈琲で走り回りました") == [
        "星屑",
        "珈琲",
        "星屑珈琲",
        "で",
        "走り",
        "回り",
        "走り回り",
        "まし",
        "た",
    ]
    assert [text[start:end] for start, end in custom_ja.search_offsets(text)] == custom_ja.cut_for_search(text)
