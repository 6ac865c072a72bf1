"""The formats that hold token attributes: CoNLL-U, IOB, JSON Lines, KNP, and the output-only formats."""

import json
import subprocess
import sys
from html.parser import HTMLParser

import pytest
from rich.cells import cell_len
from support.synthetic_corpus import EDGE_CASE_STRINGS

from kugiri import Doc, FormatError, read_corpus, write_corpus

KNP = """\
# S-ID:a-1
* 2D
+ 1D
京都 きょうと 京都 名詞 6 地名 4 * 0 * 0 NIL
+ 3D <NE:ORGANIZATION:京都大学>
大学 だいがく 大学 名詞 6 普通名詞 1 * 0 * 0 NIL
が が が 助詞 9 格助詞 1 * 0 * 0 NIL
　 　 　 特殊 1 空白 6 * 0 * 0 NIL
* 2D
+ 3D
+ ぷらす/たす + 特殊 1 記号 5 * 0 * 0 NIL
を を を 助詞 9 格助詞 1 * 0 * 0 NIL
* -1D
+ -1D <rel type="ガ" target="大学" sid="a-1" id="1"/><rel type="ヲ" target="+" sid="a-1" id="2"/>\
<rel type="ニ" target="人" sid="a-0" id="0"/><rel type="デ" target="不特定:物"/>
研究 けんきゅう 研究 名詞 6 サ変名詞 2 * 0 * 0 "代表表記:研究/けんきゅう"
した した する 動詞 2 * 0 サ変動詞 16 タ形 10 NIL
EOS
"""


def read_docs(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return list(read_corpus(tmp_path / name))


def format_docs(tmp_path, docs, format):
    write_corpus(docs, tmp_path / "out", format)
    return (tmp_path / "out").read_text("utf-8")


def make_conllu_sentence(*cells):
    """A CoNLL-U sentence from each word's head and MISC."""
    return (
        "".join(f"{number}\t字\t_\tX\t_\t_\t{head}\tdep\t_\t{misc}\n" for number, (head, misc) in enumerate(cells, 1))
        + "\n"
    )


def test_knp_phrases_are_converted_to_word_annotations(tmp_path):
    (doc,) = read_docs(tmp_path, "a.knp", KNP)
    assert doc.text == "京都大学が　+を研究した"
    assert doc.column("reading") == ["キョウト", "ダイガク", "ガ", "プラス", "ヲ", "ケンキュウ", "シタ"]
    assert doc.column("head") == [1, 5, 1, 5, 3, -1, 5]
    assert doc.column("dep") == ["compound", "nsubj", "case", "obj", "case", "root", "aux"]
    assert (doc[0].pos, doc[0].tag, doc[-1].lemma) == ("PROPN", "名詞-地名", "する")
    assert doc.column("entity") == ["B-ORGANIZATION", "I-ORGANIZATION", *"OOOOO"]
    (predicate,) = doc.predicates
    assert [(argument.role, argument.text, argument.head.text) for argument in predicate.arguments] == [
        ("ガ", "京都大学", "大学"),
        ("ヲ", "+", "+"),
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (
            "a.conllu",
            make_conllu_sentence((0, "_")) + make_conllu_sentence((0, "_"), (3, "_"), (2, "_")),
            "line 4: the heads make a cycle",
        ),
        ("a.conllu", make_conllu_sentence((0, "_"), (2, "_")), "line 2: the heads make a cycle"),
        ("a.conllu", make_conllu_sentence((0, "_"), (7, "_")), "line 2: the head '7'"),
        ("a.conllu", make_conllu_sentence((0, "NE=B-A"), (1, "NE=I-B")), "line 2: '字' is I-B"),
        (
            "a.conllu",
            make_conllu_sentence((0, "_"), (1, "NE=I-B")) + make_conllu_sentence((0, "_")),
            "line 2: '字' is I-B",
        ),
        ("a.conllu", make_conllu_sentence((0, "_")) + "1\t字\t_\n", "line 3: a CoNLL-U row has"),
        ("a.iob", "山 O\n\n山 O\n川 I-LOC\n海 O\n", "line 4: '川' is I-LOC"),
        ("a.iob", "山 O\n川 B\n海 I\n", "line 2: a bare B or I"),
        ("a.jsonl", '{"tokens": ["ab"], "entities": [{"start": 1, "end": 2, "label": "A"}]}', 'line 1: "entities"'),
        ("a.jsonl", '["a"]\n{"tokens": [{"text": "a", "head": 0}]}', "line 2: the heads make a cycle"),
        ("a.jsonl", '{"tokens": ["a"], "predicates": [{"token": 4, "arguments": []}]}', 'line 1: "predicates" lists'),
        ("a.knp", KNP.replace("+ 1D", "+ 9D"), "line 3: the head 9"),
        ("a.knp", KNP.replace("+ -1D", "+ 1D"), "line 5: the heads make a cycle"),
        ("a.knp", KNP.replace(" 地名 4 * 0 * 0 NIL", ""), "line 4: a KNP word has 11 cells"),
        ("a.knp", KNP.removesuffix("EOS\n"), "line 16: the last sentence has no EOS"),
        ("a.txt", KNP, "--input-format knp"),
    ],
    ids=range(16),
)
def test_annotation_errors_name_the_file_and_line(tmp_path, name, text, message):
    with pytest.raises(FormatError, match=f"{name}.*{message}"):
        read_docs(tmp_path, name, text)


def test_an_untagged_word_is_outside_unless_the_file_uses_o_tags(tmp_path):
    plain = make_conllu_sentence((0, "_")) + make_conllu_sentence((0, "NE=U-A"), (1, "_"))
    assert [doc.column("entity") for doc in read_docs(tmp_path, "a.conllu", plain)] == [["O"], ["B-A", "O"]]
    partial = read_docs(tmp_path, "a.conllu", plain + make_conllu_sentence((0, "NE=O")))
    assert [doc.column("entity") for doc in partial] == [None, ["B-A", None], ["O"]]


@pytest.mark.parametrize("format", ["jsonl", "conllu"])
def test_an_analysis_round_trips(tmp_path, ja, format):
    doc = ja("太郎が|と\\pを書いた本は東京で売られた。")
    (restored,) = read_docs(tmp_path, f"a.{format}", format_docs(tmp_path, doc, format))
    for name in ("lemma", "reading", "pos", "tag", "head", "dep", "entity"):
        assert restored.column(name) == doc.column(name)
    assert format == "conllu" or repr(restored.predicates) == repr(doc.predicates)


def test_json_offsets_slice_the_text(tmp_path, zh):
    record = json.loads(format_docs(tmp_path, zh(" 𠮷他在北京买了 一本书。好！"), "jsonl"))
    arguments = [argument for predicate in record["predicates"] for argument in predicate["arguments"]]
    for spans in (record["tokens"], record["sentences"], record["entities"], arguments):
        assert spans
        assert all(record["text"][span["start"] : span["end"]] == span["text"] for span in spans)


@pytest.mark.parametrize("language", ["ja", "zh", "en"])
def test_conllu_passes_the_validator_at_level_2(tmp_path, request, language):
    texts = [
        "姉は「寒いね。もう帰ろう」と言った。 外は　雨だ",
        "银行行长在行走|_#=",
        "I don't\tknow.  See か\u3099 \ufa19",
    ]
    texts += ["山".join(EDGE_CASE_STRINGS[start::5]) for start in range(5)]
    write_corpus(map(request.getfixturevalue(language), texts), tmp_path / "a.conllu")
    command = [sys.executable, "-m", "udtools.cli", "--lang", language, "--level", "2", tmp_path / "a.conllu"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "PASSED" in result.stderr + result.stdout, result.stderr


def test_mecab_output_has_ipadic_features(tmp_path):
    columns = {"tag": ["動詞-一般-五段-カ行", "補助記号-読点"], "lemma": ["書く", ","], "reading": ["カイ", None]}
    assert format_docs(tmp_path, Doc.from_words(["書い", ","], columns), "mecab") == (
        '書い\t動詞,一般,*,*,五段-カ行,*,書く,カイ,カイ\n,\t補助記号,読点,*,*,*,*,",",*,*\nEOS\n'
    )


def test_the_table_is_aligned_and_escapes_control_characters(tmp_path):
    doc = Doc.from_words(["図書館", "a", "\x1b[2J"], {"pos": ["NOUN", "X", "SYM"]})
    lines = format_docs(tmp_path, doc, "table").splitlines()[:4]
    assert len({cell_len(line.rpartition(" ")[0]) for line in lines}) == 1
    assert lines[3].split() == ["3", r"\x1b[2J", "SYM"]


def test_html_output_escapes_every_value(tmp_path):
    markup = '"><script>alert(1)</script>'
    columns = {name: [markup, markup[1:]] for name in ("lemma", "pos", "tag", "dep")} | {"reading": [markup * 2, None]}
    columns |= {"head": [1, -1], "entity": [f"B-{markup}", "O"], "arguments": [None, [(markup, 0, len(markup), 0)]]}
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    page = format_docs(tmp_path, Doc.from_words([markup, "山"], columns), "html")
    parser.feed(page)
    assert {"svg", "path", "ruby", "rt", "li"} <= tags
    assert "script" not in tags
    assert markup in texts
    assert "://" not in page


def make_conllu_row(number, form, head="_", misc="_"):
    return f"{number}\t{form}\t_\t_\t_\t_\t{head}\t_\t_\t{misc}\n"


@pytest.mark.parametrize("format", ["conllu", "jsonl"])
@pytest.mark.parametrize(
    "body",
    [
        "# text = Hi\n" + make_conllu_row(1, "Hi"),
        "# text = 好\n" + make_conllu_row(1, "好", misc="SpaceAfter=No"),
        "# text = au lit\n" + "".join(map(make_conllu_row, ["1-2", 1, 2, 3], ["au", "à", "le", "lit"])),
        "# text = can't!\n"
        + make_conllu_row("1-2", "can't", misc="Gloss=x|SpaceAfter=No")
        + "".join(map(make_conllu_row, [1, 2, 3], ["ca", "n't", "!"])),
    ],
    ids=["space", "no space", "contraction", "clitic"],
)
def test_conllu_keeps_final_spacing_and_multiword_tokens(tmp_path, format, body):
    text = f"# newpar\n# sent_id = 1\n{body}\n"
    docs = read_docs(tmp_path, f"b.{format}", format_docs(tmp_path, read_docs(tmp_path, "a.conllu", text), format))
    assert format_docs(tmp_path, docs, "conllu") == text


def test_words_that_do_not_spell_their_multiword_token_stay_apart(tmp_path):
    (doc,) = read_docs(tmp_path, "a.conllu", "".join(map(make_conllu_row, ["1-2", 1, 2, 3], ["au", "à", "le", "lit"])))
    assert doc.text == "à le lit"


def test_a_line_end_is_a_space_in_conllu(tmp_path):
    lines = format_docs(tmp_path, Doc.from_words(["好", "。", "走"]), "conllu").splitlines()
    assert [line.split("\t")[9] for line in lines if "\t" in line] == ["SpaceAfter=No", "SpaceAfter=No", "_"]


def test_predicted_boundaries_are_read_as_open_gaps(tmp_path):
    cells = [("他", "_", "Marked=Bx"), ("到", "_", "Marked=xB"), ("青岚", 4, "NE=B-LOC"), ("谷", "_", "_")]
    cells += [("来了", "_", "NE=O|Marked=Bxx"), ("吗", "_", "Marked=xB")]
    text = "".join(
        make_conllu_row(number, form, head, f"{misc}|SpaceAfter=No")
        for number, (form, head, misc) in enumerate(cells, 1)
    )
    (doc,) = read_docs(tmp_path, "a.conllu", text)
    assert (doc.words, doc.is_partial, doc[0].head.text) == (["青岚", "谷", "来了", "吗"], True, "谷")
    assert doc.column("entity") == ["B-LOC", None, "O", None]
    assert format_docs(tmp_path, doc, "kytea-partial") == "他 到|青-岚|谷|来 了 吗\n"


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("kytea", "　/空白/　 山/名詞/やま 　/空白/UNK 川/名詞/かわ"),
        ("kytea", "山/名詞/やま　川/名詞/かわ"),
        ("slash", "山/n 　/w 川/n"),
        ("underscore", "　_PU 山_NN 川_NN"),
        ("iob", "山 O\n　 B-LOC\n川 I-LOC"),
        ("iob", "山\tO\n \tO\n川\tO"),
        ("iob", "1\t山\tO\n2\t　\tO\n3\t川\tO"),
    ],
)
def test_white_space_is_not_a_token(tmp_path, format, text):
    (tmp_path / "a").write_text(text, encoding="utf-8")
    assert [doc.words for doc in read_corpus(tmp_path / "a", format)] == [["山", "川"]]


def test_a_dependent_of_white_space_takes_its_head(tmp_path):
    text = "".join(map(make_conllu_row, [1, 2, 3], "山　川", [2, 3, 0], ["SpaceAfter=No"] * 3))
    (doc,) = read_docs(tmp_path, "a.conllu", text)
    assert (doc.text, doc.words, doc.column("head")) == ("山　川", ["山", "川"], [1, -1])


@pytest.mark.parametrize(
    ("spellings", "text"),
    [
        ("(^ ^) (^ ^) (^ ^)", "(^ ^)"),
        (r"図\ 1 図\ 1 図\ 1", "図 1"),
        (r"\t \t \t", "\t"),
        (r"  \  \ ", " "),
        (r"\ \ \ "[:-1], "\\"),
    ],
)
def test_knp_words_with_white_space(tmp_path, spellings, text):
    (doc,) = read_docs(tmp_path, "a.knp", KNP.replace("+ ぷらす/たす +", spellings))
    assert doc.text == f"京都大学が　{text}を研究した"


def test_knp_keeps_an_argument_of_any_mode(tmp_path):
    (doc,) = read_docs(tmp_path, "a.knp", KNP.replace('type="ヲ"', 'type="ヲ" mode="？"'))
    assert [argument.role for argument in doc.predicates[0].arguments] == ["ガ", "ヲ"]


def test_rows_without_any_spacing_have_no_space_beside_chinese(tmp_path):
    (doc,) = read_docs(
        tmp_path, "a.conll", "".join(map(make_conllu_row, range(1, 6), ["他", "在", "New", "York", "。"]))
    )
    assert doc.text == "他在New York。"
