import pytest
from hypothesis import given
from hypothesis import strategies as st

from kugiri import BOUNDARY, JOINED, OPEN, Doc, FormatError, KugiriError, read_corpus, write_corpus
from kugiri.formats.registry import FORMATS

CONLLU = """\
# sent_id = 1
# text = New York へ行く
1\tNew York\t_\tPROPN\t名詞\t_\t3\tobl\t_\tNE=B-GPE
2\tへ\tへ\tADP\t助詞\t_\t1\tcase\t_\tGloss=to|NE=O|SpaceAfter=No
3\t行く\t行く\tVERB\t動詞\tX=1\t0\troot\t_\tNE=O|Reading=イク|SpaceAfter=No

"""


def read_docs(tmp_path, text, name="corpus.txt", format=None):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return list(read_corpus(tmp_path / name, format))


@pytest.mark.parametrize(
    ("format", "text", "words", "column", "values"),
    [
        ("words", "\n他  在\t图书馆　 \n", "他 在 图书馆", "tag", None),
        ("slash", "1/2/m  //w 个/", "1/2 / 个", "tag", ["m", "w", None]),
        ("slash", "[/w [中央/n 电视台/n]nt ]/w", "[ 中央 电视台 ]", "tag", ["w", "n", "n", "w"]),
        ("underscore", "a_b_NN __PU", "a_b _", "tag", ["NN", "PU"]),
        ("kytea", "本/名詞/ほん&もと \\//記号 だ", "本 / だ", "reading", ["ほん", None, None]),
        ("kytea-partial", "こ の?本|を/助詞|読-む/動詞/よむ", "を 読む", "tag", ["助詞", "動詞"]),
        (
            "iob",
            "-DOCSTART- O\n\n北京 NR S-LOC\n# PU O\n大 NN B-ORG\n学 NN E-ORG",
            "北京 # 大 学",
            "entity",
            ["B-LOC", "O", "B-ORG", "I-ORG"],
        ),
        ("iob", "# text = 北京 好\n1\t北京\tB-LOC\t-\t-\n2\t好\tO\t-\t-", "北京 好", "entity", ["B-LOC", "O"]),
        ("iob", "图 B\n书 M\n馆 E\n好 S", "图书馆 好", "entity", None),
        ("jsonl", '{"words": ["他", "来"], "id": 3}', "他 来", "pos", None),
        ("jsonl", '{"text": "他 来", "tokens": [{"text": "他", "pos": "PRON"}, "来"]}', "他 来", "pos", ["PRON", None]),
        (
            "conllu",
            "1-2\tdon't" + "\t_" * 8 + "\n1\tdo\t_\tAUX" + "\t_" * 6 + "\n2\tn't" + "\t_" * 8,
            "do n't",
            "pos",
            ["AUX", None],
        ),
    ],
)
def test_each_format_gives_its_words_and_columns(tmp_path, format, text, words, column, values):
    (doc,) = read_docs(tmp_path, text, format=format)
    assert (doc.words, doc.column(column)) == (words.split(), values)


def test_latin_words_keep_a_space_between_them(tmp_path):
    assert read_docs(tmp_path, "他 在 New York 用 Windows 10 。")[0].text == "他在New York用Windows 10。"


def test_conllu_round_trips_through_json_lines(tmp_path):
    (doc,) = read_docs(tmp_path, CONLLU, "a.CONLLU")
    assert (doc.text, doc[0].head.reading, doc.entities[0].text) == ("New York へ行く", "イク", "New York")
    write_corpus([doc], tmp_path / "b.jsonl.gz")
    write_corpus(read_corpus(tmp_path / "b.jsonl.gz"), tmp_path / "c.conllu")
    assert (tmp_path / "c.conllu").read_text(encoding="utf-8") == CONLLU


@pytest.mark.parametrize("format", [name for name, format in FORMATS.items() if format.read and format.write])
@given(
    words=st.lists(st.text('字あ1OB/_\\&|-?#=[]"', min_size=1, max_size=4), min_size=1, max_size=5),
    tagged=st.booleans(),
)
def test_arbitrary_words_round_trip(tmp_path, format, words, tagged):
    doc = Doc.from_words(words, {"tag": ["N"] * len(words)} if tagged else None, one_sentence=True)
    write_corpus([doc, doc], tmp_path / "corpus", format)
    restored = list(read_corpus(tmp_path / "corpus", format, encoding="utf-8"))
    assert [restored_doc.words for restored_doc in restored] == [words, words]
    assert format in ("words", "iob") or restored[0].column("tag") == doc.column("tag")


@pytest.mark.parametrize("name", ["a.part", "a.jsonl.xz", "a.part.bz2"])
@given(data=st.data(), text=st.text("字/\\|-? &", min_size=1, max_size=8).filter(str.strip))
def test_partial_annotation_round_trips(tmp_path, name, data, text):
    doc = Doc(text, [data.draw(st.sampled_from([OPEN, BOUNDARY, JOINED])) for _ in range(len(text) + 1)])
    write_corpus([doc], tmp_path / name)
    assert [
        (restored_doc.text, restored_doc.gaps) for restored_doc in read_corpus(tmp_path / name, encoding="utf-8")
    ] == [(text, doc.gaps)]


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("slash", "他/r\n\n来/v 了", "line 3: '了' is not word/TAG"),
        ("kytea-partial", "本|を\n読む", "line 2: .* column 1"),
        ("kytea", "本 /名詞", "line 1: .* column 3"),
        ("conllu", CONLLU + "1\t本\t_\n", "line 7: .* 3 cells"),
        ("conllu", CONLLU.replace("\t1\tcase", "\t9\tcase"), "line 4: the head '9'"),
        ("conllu", CONLLU.strip() + "\n" + CONLLU, "line 8: .* blank line"),
        ("iob", "北京 B-LOC\n好\n\n", "line 2: an IOB row"),
        ("jsonl", '["a"]\n{"text": ', "line 2: the line is not JSON"),
        ("jsonl", "[" * 100_000, "line 1: the line is not JSON"),
        ("jsonl", '{"body": "只有文本"}', "line 1: a line is an object with"),
        ("jsonl", '{"text": "他在家", "tokens": ["他", "在家"], "gaps": "-|"}', "line 1: .* differs"),
        ("jsonl", '{"text": "甲", "tokens": ["乙"]}', "line 1: the text has"),
        ("jsonl", '{"tokens": [{"text": "甲", "head": 5}]}', "line 1: 5 cannot be"),
    ],
)
def test_errors_name_the_file_and_line(tmp_path, format, text, message):
    with pytest.raises(FormatError, match=f"corpus.txt, {message}"):
        read_docs(tmp_path, text, format=format)


@pytest.mark.parametrize(
    ("text", "expected_hint"),
    [
        (CONLLU, "conllu"),
        ("他/r 来/v 了/y\n", "slash"),
        ("他_PN 来_VV\n", "underscore"),
        ("本/名詞/ほん だ/助動詞/だ\n", "kytea"),
        ("こ の|本|を|読-む\n", "kytea-partial"),
        ('{"words": ["他"]}\n', "jsonl"),
        ("北京 B-LOC\n好 O\n", "iob"),
        ("今天天气很好。\n他在图书馆。\n我们走吧。\n", "unsegmented text"),
        ("他\tr\n来\tv\n", "column of words"),
        ("* 1D\n本 ほん 本 名詞 6 普通名詞 1 * 0 * 0\nEOS\n", "KNP"),
        ("这是一段完全没有切分过的很长很长的中文文本。\n", "unsegmented text"),
    ],
)
def test_a_file_in_another_format_is_rejected_with_a_hint(tmp_path, text, expected_hint):
    with pytest.raises(FormatError, match=expected_hint):
        read_docs(tmp_path, text)
    assert read_docs(tmp_path, text, format="words")


@pytest.mark.parametrize(
    "text", ["1/2 的 人\n", "他 来\n我 去\n", "A - B\n维生素 B 很 好\n", "好 a_b\n", "km/h\n每 小时\n"]
)
def test_plain_words_are_not_detected_as_another_format(tmp_path, text):
    assert [doc.words for doc in read_docs(tmp_path, text)] == [line.split() for line in text.splitlines()]


@pytest.mark.parametrize("doc", [Doc("没有标注"), Doc.from_words(["New York"])])
def test_an_unrepresentable_doc_leaves_the_existing_file(tmp_path, doc):
    (tmp_path / "out.txt").write_text("old")
    with pytest.raises(KugiriError, match="cannot hold"):
        write_corpus([Doc.from_words(["好"]), doc], tmp_path / "out.txt")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["a.conll", "a.CONLLX", "a.conll.gz"])
def test_a_conll_extension_keeps_the_tree(tmp_path, name):
    write_corpus(read_docs(tmp_path, CONLLU, "in.conllu"), tmp_path / name)
    assert [doc.column("head") for doc in read_corpus(tmp_path / name)] == [[2, 0, -1]]


def test_entity_columns_in_a_conll_file_name_their_format(tmp_path):
    with pytest.raises(FormatError, match="--input-format iob"):
        read_docs(tmp_path, "北京 B-LOC\n好 O\n", "a.conll")


@pytest.mark.parametrize(
    ("name", "format"),
    [("a.parquet", None), ("a.csv.gz", None), ("a.XLSX", None), ("a.xml", "conllu"), ("a.conllu", "words")],
)
def test_an_extension_of_another_format_is_refused(tmp_path, name, format):
    with pytest.raises(KugiriError, match=f"cannot write .*{name}"):
        write_corpus(Doc.from_words(["好"]), tmp_path / name, format)
    assert not list(tmp_path.iterdir())


def test_an_input_is_not_replaced(tmp_path):
    docs, path = read_docs(tmp_path, CONLLU, format="conllu"), tmp_path / "corpus.txt"
    with pytest.raises(KugiriError, match="also an input"):
        write_corpus(read_corpus(path, "conllu"), path)
    with pytest.raises(KugiriError, match="also an input"):
        write_corpus(docs, path, inputs=iter([path]))
    assert path.read_text(encoding="utf-8") == CONLLU


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "id,text\n1,他 来\n2,我 去"),
        ("a.tsv", "1\t他 来 了\n2\t我 去 了"),
        ("a.json", '[\n {\n  "words": ["他", "来"]\n }\n]'),
        ("a.xml", '<s n="1"> 他 来 </s>'),
    ],
)
def test_the_syntax_of_a_table_or_markup_is_not_read_as_words(tmp_path, name, text):
    with pytest.raises(FormatError, match=f"{name} is a .* not a corpus format"):
        read_docs(tmp_path, text, name)


def test_an_array_of_documents_is_not_read_as_tokens(tmp_path):
    docs = read_docs(tmp_path, '[{"text": "他来", "words": ["他", "来"]}, {"text": "好", "words": ["好"]}]', "a.jsonl")
    assert [doc.words for doc in docs] == [["他", "来"], ["好"]]
