import copy
import multiprocessing
import os
import pickle
import subprocess
import sys
import unicodedata
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
import regex
from hypothesis import given, settings
from support.synthetic_corpus import any_text

import kugiri
from kugiri import BOUNDARY, JOINED, OPEN, Doc, KugiriError
from kugiri.util.files import MAX_LINE_LENGTH

CHINESE = [
    "科学家 在 图书馆 研究 生命 的 起源 。",
    "科學家 在 圖書館 研究 生命 的 起源 。",
    "南京市 长江 大桥 今天 恢复 通车 。",
    "医生 建议 患者 定期 检查 血压 和 血糖 。",
    "本 发明 涉及 一 种 半导体 器件 及 其 制造 方法 。",
    "香港 政府 昨日 宣佈 新 的 房屋 政策 。",
    "我 用 YouTube 和 JavaScript 学习 。",
]
JAPANESE = [
    "新 幹線 で 東京 へ 帰り ます 。",
    "姉 は 図書 館 で 本 を 読ん で い た 。",
    "患者 に は 抗生 物質 を 投与 し た 。",
    "今日 は ほんと に 寒い です ね 。",
]


@pytest.mark.parametrize("words", CHINESE)
def test_chinese_is_cut_into_natural_words(zh, words):
    assert zh.cut(words.replace(" ", "")) == words.split()


@pytest.mark.parametrize("words", JAPANESE)
def test_japanese_is_cut_into_short_units(ja, words):
    assert ja.cut(words.replace(" ", "")) == words.split()


@settings(max_examples=400)
@given(text=any_text)
def test_tokens_cover_any_text_and_keep_grapheme_clusters_whole(zh, ja, small_segmenter, text):
    for nlp in (zh, ja, small_segmenter):
        doc = nlp(text)
        assert [text[token.start : token.end] for token in doc] == nlp.cut(text) == nlp.cut_many([text])[0]
        assert "".join(doc.words) == "".join(text.split())
        assert all(word.split() == [word] for word in doc.words)
        assert [token for sentence in doc.sentences for token in sentence] == list(doc)
    # The small model has the Unicode version of the installed `regex`.
    for token in doc:
        run_start = token.start - len((text[: token.start] + "x").split()[-1]) + 1
        assert token.start - run_start in {match.start() for match in regex.finditer(r"\X", text[run_start:])}


def test_offsets_are_exact_at_both_ends(ja):
    doc = ja(" 赤い\t花　と 空 \r\n")
    assert [(token.text, token.start, token.end) for token in doc] == [
        ("赤い", 1, 3),
        ("花", 4, 5),
        ("と", 6, 7),
        ("空", 8, 9),
    ]


@pytest.mark.parametrize(
    "text", ["えっと…㍿です", "あ゛ー(￣ω￣)ｶﾞｯ", "前\x00後ろ", "前\ud800後ろ", "a\uffff漢\uffff\uffff"]
)
def test_nothing_is_lost_or_invented(ja, text):
    words = ja.cut(text)
    assert all(words)
    assert "".join(words) == text
    assert not any(word.startswith("ﾞ") for word in words)


def test_empty_text_has_no_tokens(zh):
    assert zh.cut("") == zh.cut(" \n") == list(zh("")) == zh("").sentences == zh.cut_many([]) == []


@pytest.mark.parametrize(
    ("variant", "plain"),
    [
        ("型番ＡＢＣ１２３を買う", "型番ABC123を買う"),
        ("葛\U000e0100飾区に住む", "葛飾区に住む"),
        ("か\u3099っこうへ行く", "がっこうへ行く"),
        ("ｶﾞｽｺﾝﾛとﾊﾟﾝｹｰｷ", "ガスコンロとパンケーキ"),
        ("Pok" + "e\u0301monで遊ぶ", "Pokémonで遊ぶ"),
    ],
)
def test_spellings_have_the_same_boundaries(zh, ja, variant, plain):
    for nlp in (zh, ja):
        words = nlp.cut(variant)
        assert "".join(words) == variant
        assert [unicodedata.normalize("NFKC", word).replace("\U000e0100", "") for word in words] == nlp.cut(plain)


def test_each_emoji_is_a_token(zh):
    assert zh.cut("好棒👩🏽‍🚀🇯🇵🇨🇳1️⃣2️⃣")[-5:] == ["👩🏽‍🚀", "🇯🇵", "🇨🇳", "1️⃣", "2️⃣"]


@pytest.mark.parametrize(
    "text",
    ["雨が降る。" * 200_000, "哈" * 1_000_000, "1" * 500_000, "a." * 300_000, "「" * 200_000],
    ids=lambda text: text[:2],
)
def test_long_lines_are_covered(ja, text):
    assert "".join(ja.cut(text)) == text
    assert "".join(sentence.text for sentence in ja(text).sentences) == text


def test_a_long_line_is_cut_like_its_parts(ja):
    assert ja.cut("雨が降る。" * 5000) == ["雨", "が", "降る", "。"] * 5000


def test_a_line_past_the_limit_is_rejected(zh):
    with pytest.raises(KugiriError, match="shorter lines"):
        zh.cut("a" * (MAX_LINE_LENGTH + 2))


def test_lines_do_not_affect_each_other(zh):
    lines = [words.replace(" ", "")[:-2] for words in CHINESE]
    assert zh.cut("\n".join(lines)) == [word for line in lines for word in zh.cut(line)]


def test_only_strings_are_cut(zh):
    assert zh.cut(np.str_("图书馆")) == ["图书馆"]
    for bad in (None, b"abc", 3.5):
        with pytest.raises(TypeError, match="must be a str"):
            zh.cut(bad)
        with pytest.raises(TypeError, match="must be a str"):
            zh.cut_many(["好", bad])
    with pytest.raises(TypeError, match="use cut"):
        zh.cut_many("图书馆")
    with pytest.raises(KugiriError, match="threads"):
        zh.cut_many(["好"], threads=0)


def test_threads_give_the_serial_results(zh):
    texts = [f"{words.replace(' ', '')}{n}" * (401 if n % 97 == 0 else 1) for n in range(300) for words in CHINESE]
    serial = [zh.cut(text) for text in texts]
    snapshot = copy.deepcopy(serial)
    assert zh.cut_many(iter(texts), threads=3) == serial
    with ThreadPoolExecutor(8) as pool:
        assert all(result == serial for result in pool.map(lambda _: [zh.cut(text) for text in texts], range(8)))
    assert serial == snapshot


def test_a_word_added_after_a_batch_applies_to_the_next_and_to_no_earlier_doc(ja):
    nlp = kugiri.load("ja")
    earlier, cut = nlp("星屑珈琲で会う"), nlp.cut
    assert nlp.cut_many(["星屑珈琲で会う"] * 9000, threads=2)[-1][0] == "星屑"
    nlp.add_word("星屑珈琲", pos="PROPN")
    assert nlp.cut_many(["星屑珈琲で会う"] * 9000, threads=2)[-1][0] == cut("星屑珈琲で会う")[0] == "星屑珈琲"
    assert nlp("星屑珈琲で会う")[0].pos == "PROPN"
    assert earlier.words == ja.cut("星屑珈琲で会う") == ["星屑", "珈琲", "で", "会う"]


def test_pickles_carry_words_patterns_and_a_model_whose_file_is_gone(small_segmenter, tmp_path):
    small_segmenter.save(tmp_path / "small.kugiri")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for nlp in (kugiri.load("ja"), kugiri.load(tmp_path / "small.kugiri")):
            nlp.add_word("星屑珈琲")
            nlp.add_pattern(r"#\w+#")
            data = pickle.dumps(nlp.cut)
            assert pool.submit(nlp.cut, "星屑珈琲#今日の話#").result() == ["星屑珈琲", "#今日の話#"]
    (tmp_path / "small.kugiri").rename(tmp_path / "gone")
    assert pickle.loads(data)("星屑珈琲") == ["星屑珈琲"]


def test_a_doc_can_be_pickled(ja):
    assert pickle.loads(pickle.dumps(ja("本を読む"))).words == ["本", "を", "読む"]


def test_models_save_and_load_at_any_path(small_segmenter, tmp_path):
    path = tmp_path / "模型 置き場" / "試験.kugiri"
    path.parent.mkdir()
    for name in (path, str(path)):
        small_segmenter.save(name)
        assert bytes(kugiri.load(name).file.data) == bytes(small_segmenter.file.data)
    assert list(path.parent.iterdir()) == [path]


def test_cutting_is_silent_writes_nothing_and_needs_no_numpy(tmp_path):
    code = (
        "import sys\n"
        "sys.addaudithook(lambda event, args: event == 'open' and args[2] & 3 and sys.exit(f'wrote {args[0]}'))\n"
        "import kugiri\n"
        "assert kugiri.load('zh').cut('\\u56fe\\u4e66\\u9986')\n"
        "assert 'numpy' not in sys.modules"
    )
    missing = str(tmp_path / "missing")
    env = os.environ | {"HOME": missing, "TMPDIR": missing}
    process = subprocess.run([sys.executable, "-B", "-c", code], env=env, capture_output=True, check=False)
    assert (process.returncode, process.stdout, process.stderr) == (0, b"", b"")


def test_from_words_gives_exactly_those_tokens(ja):
    assert ja.from_words(["新幹線", "で", "帰る"]).words == ["新幹線", "で", "帰る"]


def test_annotated_gaps_are_kept_and_the_others_predicted(zh):
    gaps = [OPEN] * 8
    gaps[4], gaps[6] = BOUNDARY, JOINED
    assert zh(Doc("他在图书馆看书", gaps)).words == ["他", "在", "图书", "馆", "看书"]


def test_completing_a_doc_keeps_its_annotation(zh):
    doc = zh(Doc("他在图书馆", [BOUNDARY, OPEN, BOUNDARY, JOINED, JOINED, BOUNDARY], {"tag": ["n"]}))
    assert [(token.text, token.tag) for token in doc][::2] == [("他", "PRP"), ("图书馆", "n")]
