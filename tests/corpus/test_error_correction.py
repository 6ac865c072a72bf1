import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.synthetic_corpus import any_text, generate_treebank

import kugiri
from kugiri import Doc, KugiriError, Mark, corpus
from kugiri.corpus.correction.apply import encode_like_original
from kugiri.corpus.correction.retokenize import apply_corrections
from kugiri.corpus.error_detection.spelling_variants import load_reading_lookup
from kugiri.text.normalization import find_spelling_variants


def build_corpus_with_errors():
    """Word/TAG lines with three annotation errors."""
    lines = ["  ".join(f"{token.text}/{token.tag}" for token in doc) for doc in generate_treebank(400)]
    lines[50] = "草/noun  花/noun  が/particle  [鳥/noun  を/particle]nt  見る/verb"
    lines[90] = "鳥が/noun  甲/noun  を/particle  見た/verb"
    lines[120] = "鳥/verb  が/particle  亀の子/noun  を/particle  寝た/verb"
    return ["", *lines]


def test_injected_errors_rank_first_and_the_answers_are_written_back(tmp_path):
    path, lines = tmp_path / "corpus", build_corpus_with_errors()
    path.write_bytes("\r\n".join(lines).encode("cp932"))
    mistakes = corpus.mistakes(path, input_format="slash")
    assert {(mistake.line, mistake.found, mistake.suggested) for mistake in mistakes[:3]} == {
        (52, "草 花", "草花"),
        (92, "鳥が", "鳥 が"),
        (122, "verb", "noun"),
    }
    with corpus.review(path, tmp_path / "review", 3, input_format="slash") as project:
        for component in ("words", "words", "tags"):
            question = project.question(component)
            project.answer(project.repository.get_snapshot().review_items[question[:2]].suggested_marks, question)
        assert project.question("words") is None
    with corpus.review(path, tmp_path / "review", input_format="slash") as reopened:
        assert len(reopened.answers) == 6
    assert corpus.correct(path, tmp_path / "review", tmp_path / "out", input_format="slash") == ([52, 92, 122], [])
    lines[51] = lines[51].replace("草/noun  花", "草花")
    lines[91] = lines[91].replace("鳥が/noun", "鳥/noun  が/particle")
    lines[121] = lines[121].replace("鳥/verb", "鳥/noun")
    assert (tmp_path / "out").read_bytes() == "\r\n".join(lines).encode("cp932")
    with pytest.raises(KugiriError, match="would be lost"):
        corpus.correct(path, tmp_path / "review", path, input_format="slash")
    with pytest.raises(KugiriError, match="not a review of"):
        corpus.review([Doc.from_words(["别", "的"])], tmp_path / "review")


TREEBANK = """# text = 草花が咲く
1\t草\t草\tNOUN\tn\t_\t2\tcompound\t_\tSpaceAfter=No
2\t花\t花\tNOUN\tn\t_\t4\tnsubj\t_\tSpaceAfter=No
3\tが\tが\tADP\tp\t_\t2\tcase\t_\tSpaceAfter=No
4\t咲く\t咲く\tVERB\tv\t_\t0\troot\t_\tSpaceAfter=No

# text = 草木だ
1\t草\t草\tVERB\tn\t_\t2\tcompound\t2:compound\tSpaceAfter=No
2\t木\t木\tNOUN\tn\t_\t0\troot\t0:root\tSpaceAfter=No
3\tだ\tだ\tAUX\tc\t_\t2\tcop\t2:cop\tSpaceAfter=No

"""


def test_a_treebank_keeps_its_trees(tmp_path):
    (path := tmp_path / "a.conllu").write_text(TREEBANK, "utf-8")
    project, output = kugiri.Project(None, "en"), tmp_path / "b.conllu"
    project.add_corpus(path)
    project.answer([Mark(0, "gaps", 0, 2, "|-|"), Mark(1, "pos", 0, 1, "NOUN")])
    assert corpus.correct(path, project, output) == ([2, 8], [])
    assert [(token.text, token.pos, token.head and token.head.text) for token in next(kugiri.read_corpus(output))] == [
        ("草花", "NOUN", "咲く"),
        ("が", "ADP", "草花"),
        ("咲く", "VERB", None),
    ]
    assert output.read_text("utf-8").endswith(
        TREEBANK[TREEBANK.index("# text = 草木") :].replace("草\tVERB", "草\tNOUN")
    )
    project.answer([Mark(1, "gaps", 0, 2, "|-|")])
    assert corpus.correct(path, project, output) == ([2, 8], [])
    assert output.read_text("utf-8").endswith(
        "1\t草木\t_\tNOUN\tn\t_\t0\troot\t0:root\tSpaceAfter=No\n2\tだ\tだ\tAUX\tc\t_\t1\tcop\t1:cop\tSpaceAfter=No\n\n"
    )
    with pytest.raises(KugiriError, match="its own format"):
        corpus.correct(path, project, tmp_path / "b.jsonl")


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.iob", "北 B-LOC\n京 E-LOC\n好 O", "北京 S-LOC\n好 O"),
        ("a.iob", "1\t北\tO\tx\n2\t京\tO\tx\n3\t好\tO\ty\n", "1\t北京\tO\tx\n2\t好\tO\ty\n"),
        ("a.iob", "北 O\n京 B-LOC\n好 O\n", None),
        ("a.bmes", "北 S\n京 S\n好 S\n", "北 B\n京 E\n好 S\n"),
        (
            "a.jsonl",
            '{"tokens": [{"text": "北"}, {"text": "京"}, {"text": "好", "x": 1}], "id": 7}',
            '{"tokens": [{"text": "北京"}, {"text": "好", "x": 1}], "id": 7}',
        ),
        ("a.jsonl", '{"words": ["北", "京", "好"], "notes": [1, 2, 3]}', None),
        ("a.kytea", "北/n 京/n 好/a&d\n", None),
        ("a.part", "北 京|好/a\n", "北-京|好/a\n"),
        ("a.txt", "\ufeff北\t京  好\n", "\ufeff北京  好\n"),
    ],
)
def test_only_the_corrected_words_change_or_else_nothing(tmp_path, name, before, after):
    (path := tmp_path / name).write_text(before, "utf-8")
    project = kugiri.Project(None, "en")
    project.add_text(["北京好"])
    project.answer([Mark(0, "gaps", 0, 2, "|-|")])
    assert corpus.correct(path, project, tmp_path / "out") == (([1], []) if after else ([], [1]))
    assert (tmp_path / "out").read_text("utf-8") == (after or before)


@given(
    doc=st.sampled_from(generate_treebank(20)),
    boundary_labels=st.text("|-?", min_size=4, max_size=4),
    start=st.integers(1, 2),
)
def test_any_resegmentation_leaves_one_tree(doc, boundary_labels, start):
    doc = Doc(doc.text, doc.gaps, {name: doc.annotations[name] for name in ("pos", "head", "dep")})
    new = apply_corrections(doc, [Mark(0, "gaps", start, start + 3, boundary_labels)], lambda *_: None)
    assert new is None or (new.column("head").count(-1) == 1 and None not in new.column("head") + new.column("pos"))


@settings(max_examples=15)
@given(texts=st.lists(any_text.filter(str.strip), min_size=1, max_size=6))
def test_offsets_of_mistakes_slice_their_documents(texts):
    for mistake in corpus.mistakes([Doc.from_words(text.split()) for text in texts]):
        assert "".join(texts[mistake.document].split())[mistake.start : mistake.end] == mistake.text


def test_spellings_of_one_word_are_paired_and_homophones_are_not():
    get_reading = load_reading_lookup()
    words = (
        "子供 子ども 行う 行なう コンピューター コンピュータ ＡＢ AB 要素 ヨウ素 機械 機会 ビール ビル 著 着 台湾 台灣"
    ).split()
    assert set(find_spelling_variants(words, {"著": "着", "灣": "湾"}, get_reading)) == {
        ("子供", "子ども"),
        ("行う", "行なう"),
        ("コンピューター", "コンピュータ"),
        ("ＡＢ", "AB"),
        ("台湾", "台灣"),
    }


@pytest.mark.parametrize(
    ("encoding", "line", "character"),
    [("cp932", b"\xfb\xfc", "髙"), ("gb18030", b"\x80", "€"), ("cp950", "嘅".encode("big5hkscs"), "嘅")],
)
def test_unchanged_lines_keep_their_bytes(encoding, line, character):
    assert encode_like_original(f"{character}\r\na b", line + b"\r\nab", encoding) == line + b"\r\na b"
