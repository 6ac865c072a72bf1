import inspect
import io
import pickle
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import jieba as reference_jieba
import jieba.analyse
import jieba.posseg
import pytest
from hypothesis import given
from support.synthetic_corpus import any_text

from kugiri import FormatError
from kugiri import jieba as kugiri_jieba

# Both libraries segment this identically.
TEXT = "科学家 在图书馆研究生命的起源。\r\n工程师\t使用Python 3，科学家研究技术。"


@pytest.mark.parametrize(
    "path",
    """cut cut_for_search tokenize add_word del_word load_userdict suggest_freq initialize set_dictionary Tokenizer
    enable_parallel enable_paddle posseg.cut posseg.lcut posseg.POSTokenizer analyse.extract_tags analyse.textrank
    analyse.set_stop_words analyse.set_idf_path""".split(),
)
def test_signatures_equal_jiebas(path):
    def list_parameters(target):
        for name in path.split("."):
            target = getattr(target, name)
        return [(parameter.name, parameter.default) for parameter in inspect.signature(target).parameters.values()]

    assert list_parameters(kugiri_jieba) == list_parameters(reference_jieba)


@pytest.mark.parametrize(
    "call",
    [
        lambda module: module.lcut(TEXT),
        lambda module: (module.lcut(TEXT.encode()), module.lcut("图书馆".encode("gbk")), module.lcut("")),
        lambda module: (inspect.isgenerator(module.cut(TEXT)), list(module.cut_for_search(TEXT))),
        lambda module: [
            word for word in module.lcut(f"{TEXT}我来到北京清华大学，中华人民共和国", cut_all=True) if word
        ],
        lambda module: (list(module.tokenize(TEXT)), list(module.tokenize(TEXT, mode="search"))),
        lambda module: [
            (word, flag, str(pair), repr(pair))
            for pair in module.posseg.cut(TEXT)
            for word, flag in [pair]
            if word != "3"
        ],
        lambda module: [
            (word, round(weight, 9)) for word, weight in module.analyse.extract_tags(TEXT, withWeight=True)
        ],
        lambda module: list(map(str, module.analyse.extract_tags(TEXT, 3, allowPOS=("n",), withFlag=True))),
        lambda module: [(word, round(weight, 9)) for word, weight in module.analyse.textrank(TEXT, withWeight=True)],
        lambda module: (module.analyse.extract_tags(TEXT, allowPOS=None), module.analyse.TFIDF.STOP_WORDS),
        lambda module: (module.strdecode("图书".encode("gbk")), module.posseg.dt.word_tag_tab["图书馆"]),
        lambda module: (module.Tokenizer().initialized, module.initialize(), module.dt.initialized),
        lambda module: (module.analyse.textrank(""), module.analyse.extract_tags(""), module.get_FREQ("图书馆")),
    ],
)
def test_results_equal_jiebas_where_the_segmentation_does(call):
    assert call(kugiri_jieba) == call(reference_jieba)


@given(any_text)
def test_the_tokens_are_the_whole_text(text):
    assert "".join(kugiri_jieba.lcut(text)) == "".join(pair.word for pair in kugiri_jieba.posseg.cut(text)) == text
    assert all(text[start:end] == word for word, start, end in kugiri_jieba.tokenize(text, "search"))


def test_user_words_belong_to_their_tokenizer_and_are_pickled():
    tokenizer = kugiri_jieba.Tokenizer()
    tokenizer.load_userdict(io.BytesIO("\ufeff云计算 5\r\n\nEdu Trust认证 2000 nz\n的 9\n大学 n\n".encode()))
    tokenizer.del_word("图书馆")
    tokenizer.suggest_freq(("科学", "家"), True)
    tokenizer = pickle.loads(pickle.dumps(tokenizer))
    assert tokenizer.lcut("科学家在图书馆的目的是大学生") == [
        "科学",
        "家",
        "在",
        "图书",
        "馆",
        "的",
        "目的",
        "是",
        "大学生",
    ]
    assert kugiri_jieba.posseg.pair("Edu Trust认证", "nz") in kugiri_jieba.posseg.POSTokenizer(tokenizer).lcut(
        "通过Edu Trust认证了"
    )
    assert tokenizer.lcut("云计算", cut_all=True)[0] == "云计算" and kugiri_jieba.lcut("图书馆") == ["图书馆"]
    tokenizer.add_word("图书馆")
    assert tokenizer.lcut("图书馆") == ["图书馆"]


@pytest.mark.parametrize("path", ["dt", "posseg.dt", "analyse.default_tfidf", "analyse.default_textrank"])
def test_missing_attributes_are_documented(path):
    page = (Path(__file__).parents[2] / "docs/guides/migration.md").read_text("utf-8")
    actual, expected = map(attrgetter(path), (kugiri_jieba, reference_jieba))
    missing = [name for name in dir(expected) if not name.startswith("_") and not hasattr(actual, name)]
    assert [name for name in missing if f"`{name}`" not in page] == []


@pytest.mark.parametrize("word", [123, None, "长" * 300, "星云\n网盘"], ids=["int", "none", "long", "line feed"])
def test_a_rejected_word_leaves_the_tokenizer_unchanged(word):
    tokenizer = kugiri_jieba.Tokenizer()
    with pytest.raises((TypeError, FormatError), match="a word"):
        tokenizer.add_word(word, 5, "n")
    tokenizer.add_word("  ")
    assert (tokenizer.user_counts, tokenizer.user_word_tag_tab) == ({}, {})
    assert word not in tokenizer.FREQ


@pytest.mark.parametrize(
    ("contents", "encoding"),
    [
        ("星云网盘 5 nz\n\n蓝鲸快递  7  nt\n", "utf-8"),
        ("星云网盘,5,nz\r\n蓝鲸快递,7,nt\r\n", "utf-8-sig"),
        ("词语;词频;词性\n星云网盘;5;nz\n蓝鲸快递;7;nt\n", "gb18030"),
        ("星云网盘\t5\tnz\r\n蓝鲸快递\t7\tnt\r\n", "utf-16"),
    ],
)
def test_load_userdict_reads_spreadsheet_exports(tmp_path, contents, encoding):
    (tmp_path / "words.txt").write_bytes(contents.encode(encoding))
    tokenizer = kugiri_jieba.Tokenizer()
    tokenizer.load_userdict(tmp_path / "words.txt")
    assert tokenizer.user_counts == {"星云网盘": 5, "蓝鲸快递": 7}
    assert tokenizer.user_word_tag_tab == {"星云网盘": "nz", "蓝鲸快递": "nt"}


def test_load_userdict_names_the_line_of_an_overlong_word():
    tokenizer = kugiri_jieba.Tokenizer()
    with pytest.raises(FormatError, match="line 2: a word has at most 256 characters"):
        tokenizer.load_userdict(["星云网盘 5 NN", f"星{' ' * 500_000}云"])
    assert tokenizer.user_counts == {}


@pytest.mark.parametrize("arguments", [["text.txt"], ["-u", "text.txt"]])
def test_the_command_refuses_to_append_to_its_input(tmp_path, arguments):
    (path := tmp_path / "text.txt").write_text("图书馆\n", "utf-8")
    with path.open("ab") as output:
        command = [sys.executable, "-m", "kugiri.jieba", *arguments]
        result = subprocess.run(command, cwd=tmp_path, input=b"text", stdout=output, stderr=subprocess.PIPE)
    assert (result.returncode, path.read_text("utf-8")) == (1, "图书馆\n")
    assert b"also an input" in result.stderr


def test_tuning_a_common_word_leaves_its_neighbors_unchanged():
    tokenizer, text = kugiri_jieba.Tokenizer(), "其中将军在舞台中央看中国人民银行"
    before = tokenizer.lcut(text)
    tokenizer.suggest_freq(("中", "将"), True)
    tokenizer.suggest_freq("台中", True)
    tokenizer.add_word("一个")
    tokenizer.add_word("央看")
    assert "央看" in tokenizer.lcut(text)
    tokenizer.del_word("央看")
    assert (tokenizer.lcut(text), tokenizer.lcut("一个人")) == (before, ["一个", "人"])


def test_a_name_that_jieba_lacks_is_flagged_by_the_model():
    assert [pair.flag for pair in kugiri_jieba.posseg.lcut("记者采访了李梓萱。") if "萱" in pair.word] == ["nr"]


def test_custom_stop_words_and_frequencies(tmp_path):
    (tmp_path / "idf").write_text("起源 99\n\n技术 1\n生命 2\n", "utf-8")
    (tmp_path / "stop").write_text("科学家\n", "gb18030")
    extractor = kugiri_jieba.analyse.TFIDF(tmp_path / "idf")
    extractor.set_stop_words(tmp_path / "stop")
    assert extractor.extract_tags(TEXT)[0] == "起源" and "科学家" not in extractor.extract_tags(TEXT)


@pytest.mark.parametrize("flags", [[], ["-q", "-d", "|", "-p"]])
def test_the_command_prints_what_jiebas_does(flags):
    outputs = (
        subprocess.check_output([sys.executable, "-m", name, *flags], input=TEXT[:17].encode())
        for name in ("jieba", "kugiri.jieba")
    )
    assert next(outputs) == next(outputs)
