import pytest
from support.synthetic_corpus import generate_corpus, generate_words

from kugiri import Doc, KugiriError, corpus

TRANSLATIONS = [("本を読む。", "I read a book.", "我看书。"), ("雨が降る。", "It rains, again.", "下雨了。")] * 3


def write_files(directory, **texts):
    for name, text in texts.items():
        (directory / name).write_text(text, "utf-8")
    return [directory / name for name in texts]


def test_annotations_agree_by_the_mean_of_precision_and_recall(tmp_path):
    paths = write_files(tmp_path, a="他/r 在/p 图书馆/n\n来/v\n", b="他/r 在/v 图书/n 馆/n\n\n来/v\n")
    comparison = corpus.compare(paths, input_format="slash")
    assert (comparison["kind"], comparison["names"]) == ("annotations", ["a", "b"])
    assert (comparison["words"][0][1], comparison["tags"][0][1]) == pytest.approx(((3 / 4 + 3 / 5) / 2, 2 / 3))
    assert [disagreement["ways"] for disagreement in comparison["disagreements"]] == [
        {"a": "在/p", "b": "在/v"},
        {"a": "图书馆", "b": "图书 馆"},
    ]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("甲 乙\n\n丙 戊\n己 庚\n", "b, line 3: the text has '丙戊' where .*a, line 2"),
        ("甲 乙\n丙丁\n", "a, line 3: .*b ends before"),
    ],
)
def test_annotations_of_another_text_name_the_first_line(tmp_path, other, message):
    with pytest.raises(KugiriError, match=message):
        corpus.compare(write_files(tmp_path, a="甲 乙\n丙 丁\n己 庚\n", b=other))


def test_a_finer_standard_is_less_consistent_and_its_words_are_listed():
    long_words = [word for word in generate_words() if len(word) == 4]
    finer = [
        Doc.from_words(part for word in doc.words for part in ([word[:2], word[2:]] if word in long_words else [word]))
        for doc in generate_corpus(400, 2)
    ]
    comparison = corpus.compare({"a": generate_corpus(400), "b": iter(generate_corpus(400, 1)), "fine": finer})
    assert comparison["kind"] == "standards"
    assert comparison["consistency"][0][0] == 1
    assert comparison["consistency"][0][1] > 0.97 > comparison["consistency"][0][2]
    assert {difference["string"] for difference in comparison["differences"]} == set(long_words)


@pytest.mark.parametrize("name", ["a.tsv", "a.csv"])
def test_columns_and_files_of_parallel_text_give_the_same(tmp_path, name):
    rows = [("Our corpus",), ("id", "ja-JP", "target", "中文"), *((str(i), *row) for i, row in enumerate(TRANSLATIONS))]
    lines = ("\t".join(row) if name == "a.tsv" else ",".join(f'"{cell}"' for cell in row) for row in rows)
    from_table = corpus.compare(write_files(tmp_path, **{name: "\n".join(lines)}))
    from_files = corpus.compare(
        write_files(
            tmp_path,
            **{f"{i}.txt": "\n".join(sentences) for i, sentences in enumerate(zip(*TRANSLATIONS, strict=True))},
        )
    )
    for comparison in (from_table, from_files):
        assert [
            (language["language"], language["sentences"], language["words"]) for language in comparison["languages"]
        ] == [
            ("ja", 6, 24),
            ("en", 6, 30),
            ("zh", 6, 18),
        ]
    assert [language["bits_per_sentence"] for language in from_table["languages"]] == [
        language["bits_per_sentence"] for language in from_files["languages"]
    ]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({"a": "雨だ。\n晴れた。\n", "b": "It rains.\n"}, "a, line 2 has no translation"),
        ({"a": "雨だ。\n晴れた。\n雪だ。\n", "b": "It rains.\n\nIt snows.\n"}, "a, line 2 has no translation"),
        ({"a": "雨だ。\tIt rains.\n晴れた。\tIt is fine.\n雪だ。\t\n"}, "line 3: column 2 is empty"),
        ({"a": "雨だ。\n\n雪だ。\n晴れ。\n", "b": "Rain.\nFog.\n\nSun.\n"}, "b, line 2 has no translation"),
        ({"a": "雨 だ\n"}, "lacks two columns"),
    ],
)
def test_parallel_text_that_is_not_aligned_names_the_line(tmp_path, texts, message):
    with pytest.raises(KugiriError, match=message):
        corpus.compare(write_files(tmp_path, **texts))


@pytest.mark.parametrize(
    ("name", "head", "row"),
    [
        ("a.tsv", '"ja"\t"zh"\n', '"{}"\t"{}"'),
        ("a.tsv", "日文原文\t中文（简体）\n", '"{}"\t"{}"'),
        ("a.tsv", "対訳表\n\n項番\tもとの文\t訳した文\n", "7\t{}\t{}"),
        ("a.csv", "sep=;\n作成;山田\nID;日付;日本語;中文;備考\n;;;;\n", "7;2024年1月5日;{};{};"),
        ("a.csv", "", ",{},{},2024-01-05 10:00"),
    ],
)
def test_parallel_tables_as_they_are_saved(tmp_path, name, head, row):
    pairs = [("雨が降る。", "下雨了。"), ("猫が鳴く。", "猫在叫。"), ("風が吹く。", "刮风了。")]
    expected = corpus.compare(write_files(tmp_path, clean="\n".join(map("\t".join, pairs))))["languages"]
    comparison = corpus.compare(write_files(tmp_path, **{name: head + "\n".join(row.format(*pair) for pair in pairs)}))
    for key in ("language", "sentences", "commonest_words"):
        assert [language[key] for language in comparison["languages"]] == [language[key] for language in expected]


def test_an_unquoted_comma_in_parallel_text_is_an_error(tmp_path):
    text = "en,ja\nIt rains.,雨だ。\nIt snows.,雪だ。\nWell, it is fine.,晴れだ。\n"
    with pytest.raises(KugiriError, match="line 4: the row has 3 cells"):
        corpus.compare(write_files(tmp_path, **{"a.csv": text}))


def test_a_report_replaces_no_input_and_is_named_as_html(tmp_path):
    first, second = write_files(tmp_path, a="他 来\n", b="他来\n")
    for output, message in ((first, "also an input"), (tmp_path / "r.pdf", "html"), (tmp_path / "r.iob", "html")):
        with pytest.raises(KugiriError, match=message):
            corpus.report(iter([first]), output)
        with pytest.raises(KugiriError, match=message):
            corpus.report_comparison({"a": {first}, "b": second}, output)
