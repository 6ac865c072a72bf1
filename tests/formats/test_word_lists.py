import pytest

from kugiri import Entry, FormatError, read_words


def read_entries(tmp_path, text, encoding="utf-8", language=None):
    (tmp_path / "words.txt").write_bytes(text.encode(encoding))
    return list(read_words(tmp_path / "words.txt", language=language).values())


@pytest.mark.parametrize(
    ("line", "entry"),
    [
        ("云计算", Entry("云计算")),
        ("云计算 5", Entry("云计算", 5)),
        ("云计算 nz", Entry("云计算", None, "nz")),
        ("云计算　5  brand", Entry("云计算", 5, "brand")),
        ("星屑珈琲 PROPN", Entry("星屑珈琲", None, "PROPN")),
        ("Blue Fern咖啡 3 nz", Entry("Blue Fern咖啡", 3, "nz")),
        ("machine learning", Entry("machine learning")),
        ("iPhone 13 Pro", Entry("iPhone 13 Pro")),
        ("iPhone 13\t1", Entry("iPhone 13", 1)),
        ('"iPhone 13"', Entry("iPhone 13")),
        ("7 天酒店 3", Entry("7 天酒店", 3)),
        ("玄霜鉴 5 名词", Entry("玄霜鉴", 5, "名词")),
        ("云计算，5，n", Entry("云计算", 5, "n")),
        (",云计算,5E+01", Entry("云计算", 50)),
        ("Model X", Entry("Model X")),
        ("vitamin c", Entry("vitamin c")),
        ("Windows 10 专业版", Entry("Windows 10 专业版")),
        ("1,3-丁二烯 5 n", Entry("1,3-丁二烯", 5, "n")),
        ("N,N-二甲基甲酰胺", Entry("N,N-二甲基甲酰胺")),
        ("Steins;Gate", Entry("Steins;Gate")),
        ("云计算 5 n extra", None),
        ("云计算 -1 n", None),
        ("4,508", Entry("4,508")),
        ("Hello, World", Entry("Hello, World")),
        ('"一不做,二不休",3,i', Entry("一不做,二不休", 3, "i")),
        ("#话题#", Entry("#话题#")),
        (
            "星屑,1288,1288,6000,名詞,固有名詞,*,*,*,*,星屑,ホシクズ,ホシクズ",
            Entry("星屑", 1024, "名詞-固有名詞", "星屑", "ホシクズ"),
        ),
        ("星屑,,,,名詞,一般", Entry("星屑", None, "名詞-一般")),
        ("1,3-丁二烯,5,n", Entry("1,3-丁二烯", 5, "n")),
        ("Apple,Banana,Cherry", None),
        ('云计算,"1,200"', Entry("云计算", 1200)),
        ("青岚谷 名词", Entry("青岚谷", None, "名词")),
        ("青岚谷\t地名", Entry("青岚谷", None, "地名")),
        ("青岚谷/ns", Entry("青岚谷", None, "ns")),
        ("青岚谷；5；地名", Entry("青岚谷", 5, "地名")),
        ("青岚谷 5  # 山谷, 第三章", Entry("青岚谷", 5)),
        ("C++/CLI", Entry("C++/CLI")),
        ("Mambo #5", Entry("Mambo #5")),
        ("2.5次元", Entry("2.5次元")),
        ("一不做，二不休 3 i", Entry("一不做，二不休", 3, "i")),
        ('"森 鴎外"', Entry("森 鴎外")),
        ("森 鴎外 3", Entry("森 鴎外", 3)),
        ("青岚谷 落雁峰", None),
        ("青岚谷 brand", None),
        ("青岚谷，落雁峰", None),
        ("1,青岚谷", None),
        ("1,さくら", None),
        ("1,1295,1295,900,名詞,数", Entry("1", 35120, "名詞-数")),
        ("月見坂,カスタム名詞,ツキミザカ", Entry("月見坂", None, "カスタム名詞", None, "ツキミザカ")),
        ("こもれび,カスタム名詞,コモレビ", Entry("こもれび", None, "カスタム名詞", None, "コモレビ")),
        ("月見坂,つきみざか", Entry("月見坂", None, None, None, "ツキミザカ")),
        ("月見坂,月見坂,ツキミザカ,カスタム名詞", Entry("月見坂", None, "カスタム名詞", None, "ツキミザカ")),
        ("月見坂,月見 坂,ツキミザカ,カスタム名詞", None),
        (
            "moon坂,4786,4786,-32768,Moon坂,名詞,固有名詞,地名,一般,*,*,ムーンザカ,Moon坂,*,A,*,*,*,*",
            Entry("Moon坂", None, "名詞-固有名詞-地名-一般", None, "ムーンザカ"),
        ),
    ],
)
def test_a_line_gives_its_entry_or_an_error(tmp_path, line, entry):
    if entry is None:
        with pytest.raises(FormatError, match="line 1"):
            read_entries(tmp_path, line)
    else:
        assert read_entries(tmp_path, line) == [entry]


@pytest.mark.parametrize(
    "line",
    [
        "天气 n 3",
        "3 天气",
        "3 天气 n",
        "n 天气 3",
        "n 3 天气",
        "n 天气",
        "天气,n,3",
        "3,天气,n",
        "3\t天气",
        "n\t3\t天气",
    ],
)
def test_columns_in_the_wrong_order_name_the_line(tmp_path, line):
    with pytest.raises(FormatError, match=r"words\.txt, line 3: .*wrong order"):
        read_entries(tmp_path, f"好词 1 n\n\n{line}\n")


@pytest.mark.parametrize("separator", [" ", "\t", ",", ", ", ";"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\n\n \n"])
@pytest.mark.parametrize(
    ("encoding", "language"), [("utf-8-sig", None), ("gbk", "zh"), ("shift_jis", "ja"), ("utf-16", None)]
)
def test_separators_line_ends_and_encodings_give_the_same_entries(tmp_path, separator, end, encoding, language):
    entries = [Entry("人工知能", 30, "n"), Entry("自然言語", 2, "nz"), Entry("北京大学", 7, "nt")]
    text = "".join(separator.join(map(str, entry[:3])) + end for entry in entries)
    assert read_entries(tmp_path, text, encoding, language) == entries


def test_header_detection_drops_no_entry(tmp_path):
    assert [entry.word for entry in read_entries(tmp_path, "云计算\nword count\n")] == ["云计算", "word count"]
    assert read_entries(tmp_path, "词语 词性\nBlue Fern咖啡 n\n") == [Entry("Blue Fern咖啡", None, "n")]


def test_a_spreadsheet_with_a_title_a_header_and_empty_rows(tmp_path):
    text = "我的词表,,\n,,\n词性,词语,Freq\nn,天气,3\n,,\n,云计算,\n"
    assert read_entries(tmp_path, text) == [Entry("天气", 3, "n"), Entry("云计算")]


@pytest.mark.parametrize(
    "tail", ["", ",トオッ,トオル,トオッ,トオル,*,*,1,C1,*", ",*,*,用,トオッ,トオル,トオッ,トオル,1,C1,*,1,2"]
)
def test_unidic_gives_the_kana_spelling_and_the_written_base(tmp_path, tail):
    row = "透っ,1,1,6000,動詞,一般,*,*,五段-ラ行,連用形-促音便,トオル,通る,透っ,トーッ,透る,トール,和,*,*,*,*"
    assert read_entries(tmp_path, row + tail) == [Entry("透っ", 1024, "動詞-一般", "透る", "トオッ")]


def test_a_dictionary_row_for_white_space_is_skipped(tmp_path):
    text = "　,9,9,1000,記号,空白,*,*,*,*,　,　,　\n、,10,10,6000,記号,読点,*,*,*,*,、,、,、\n"
    assert read_entries(tmp_path, text) == [Entry("、", 1024, "記号-読点", "、", "、")]


def test_a_kuromoji_row_gives_the_words_of_its_segmentation(tmp_path):
    entries = read_entries(tmp_path, "##\n## 地名\n月見坂公園,月見坂 公園,ツキミザカ コウエン,カスタム名詞\n")
    assert [(entry.word, entry.reading) for entry in entries] == [("月見坂", "ツキミザカ"), ("公園", "コウエン")]


@pytest.mark.parametrize(
    "text",
    [
        "!Microsoft IME Dictionary Tool\n!Format:WORDLIST\n\nつきみざか\t月見坂\t地名\t",
        "!!ATOK_TANGO_TEXT_HEADER_1\n!!一覧出力\nつきみざか\t月見坂\t地名*",
        "つきみざか\t月見坂\t地名\t第二章, 上\nつきみさか\t月見阪\t抑制単語",
        '"つきみざか","月見坂","地名"',
    ],
)
def test_japanese_input_method_exports(tmp_path, text):
    assert read_entries(tmp_path, text, "utf-16") == [Entry("月見坂", None, "地名", None, "ツキミザカ")]


@pytest.mark.parametrize(
    "text",
    [
        "青岚谷、落雁峰",
        "青岚谷、\n落雁峰、",
        "青岚谷，落雁峰，青岚谷",
        "青岚谷|落雁峰|青岚谷",
        "1. 青岚谷\n2、落雁峰",
        "# 地名\n#山谷, 山峰\n- 青岚谷\n// 旧名\n- 落雁峰 #北方",
        "青岚谷\u200b\n\ufeff落雁峰",
        "词语\n青岚谷\n落雁峰",
        "Word,,\n青岚谷,,\n落雁峰,,",
        "id,word\n1,青岚谷\n2,落雁峰\n3,",
        "```csv\nword,count\n青岚谷,NaN\n落雁峰,1 200",
        "id word\n1 青岚谷\n2 落雁峰",
        '地名表,\n名称,备注\n青岚谷,"两行\n的备注"\n落雁峰,',
        "sep=;\n序号;词语\n1;青岚谷\n2;落雁峰",
        '{"word": "青岚谷", "contexts": [["a", "b"]]}\n{"Word": "落雁峰", "count": null}',
        '["青岚谷", "落雁峰"]',
        '[\n  {\n    "词语": "青岚谷"\n  },\n  ["落雁峰", 3]\n]',
        '{"青岚谷": 5, "落雁峰": 3}',
        "'qing'lan'gu 青岚谷\nluo'yan'feng 落雁峰 5",
        "青岚谷\t5\tqing lan gu\n落雁峰\tluo'yan'feng'\t3",
        "# Rime\n---\nname: places\n...\n青岚谷\tqing lan gu\t5\n落雁峰",
        "# Gboard Dictionary version:1\nqlg\t青岚谷\tzh-CN\n\t落雁峰\t",
        ";; okuri-nasi entries.\nたに /青岚谷;注/落雁峰/",
    ],
)
def test_other_layouts_give_the_same_words(tmp_path, text):
    assert [entry.word for entry in read_entries(tmp_path, text)] == ["青岚谷", "落雁峰"]


def test_the_other_lines_disambiguate_a_line(tmp_path):
    words = ["[偷笑]", "iPhone 13", "一不做，二不休", "猫と、ねこ", "青岚谷"]
    assert read_entries(tmp_path, "\n".join(words)) == list(map(Entry, words))
    assert read_entries(tmp_path, "iPhone 13\n青岚谷 2\n落雁峰\n云计算")[0] == Entry("iPhone", 13)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"word": "青岚谷"}\n{"text": "他到了青岚谷"}', 'line 2: .*"word"'),
        ('{"word": "青岚谷"}\n{"word" 3}', "line 2: .*not JSON"),
        ("表\nword,count\n青岚谷,很多", "line 3: .*count"),
        ("灵兽,count,tag\n青岚兽,3,n", "line 1: .*no column of words"),
        ('<?xml version="1.0"?>\n<plist/>', "not a word list"),
    ],
)
def test_an_invalid_list_names_the_cause(tmp_path, text, message):
    with pytest.raises(FormatError, match=message):
        read_entries(tmp_path, text)


@pytest.mark.parametrize("text", ["青岚谷 1.200", "青岚谷;1.200", "青岚谷 1.200 n", "词语;词频\n青岚谷;1.200"])
def test_a_count_with_an_ambiguous_period_is_refused(tmp_path, text):
    with pytest.raises(FormatError, match=r"'1\.200' is ambiguous.*write 1 or 1200"):
        read_entries(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("青岚谷;1.200.000", 1_200_000),
        ("青岚谷 12.0", 12),
        ("青岚谷 0.125", 0),
        ('{"青岚谷": 1.125}', 1),
        ('{"word": "青岚谷", "count": 1.125}', 1),
    ],
)
def test_a_count_with_an_unambiguous_period_is_read(tmp_path, text, count):
    assert read_entries(tmp_path, text) == [Entry("青岚谷", count)]


@pytest.mark.parametrize(
    "text",
    [
        "word,count\n青岚谷,2\n落雁峰,3\nTotal,5\n,\n",
        "词语 词频\n青岚谷 2\n落雁峰 3\n合计 5",
        "単語\t頻度\t品詞\n青岚谷\t2\n落雁峰\t3\n合計：\t5",
        "序号,词语,词频\n1,青岚谷,2\n2,落雁峰,3\n合计,,5",
    ],
)
def test_a_trailing_totals_row_is_skipped(tmp_path, text):
    assert read_entries(tmp_path, text) == [Entry("青岚谷", 2), Entry("落雁峰", 3)]


@pytest.mark.parametrize(
    "text",
    [
        "词语,词频\n合计,9\n青岚谷,2",
        "词语,词频\n青岚谷,9\n合计,2",
        "词语,词频,词性\n青岚谷,2,n\n合计,9,v",
        "青岚谷 2\n合计 9",
    ],
)
def test_a_totals_label_is_otherwise_a_word(tmp_path, text):
    assert {entry.word for entry in read_entries(tmp_path, text)} == {"青岚谷", "合计"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("名称,词语,词频\n甲组,云计算,5\n", [Entry("云计算", 5)]),
        ("id,term,word\n1,2024春,云计算\n", [Entry("云计算")]),
        ('{"name": "甲组", "word": "云计算"}\n', [Entry("云计算")]),
        ("name,count\n云计算,5\n", [Entry("云计算", 5)]),
    ],
)
def test_the_most_specific_name_selects_the_word_column(tmp_path, text, expected):
    assert read_entries(tmp_path, text) == expected


def test_a_space_separated_line_may_follow_a_table(tmp_path):
    entries = read_entries(tmp_path, "word,count,tag\n小米 14,,\n云计算 5 n\nBlue Fern\n")
    assert entries == [Entry("小米 14"), Entry("云计算", 5, "n"), Entry("Blue Fern")]


def test_a_unit_after_a_slash_is_a_tag_only_in_a_tagged_list(tmp_path):
    assert read_entries(tmp_path, "千米/h\n米/s\n") == [Entry("千米/h"), Entry("米/s")]
    assert read_entries(tmp_path, "云计算/n\n门口/s\n") == [Entry("云计算", None, "n"), Entry("门口", None, "s")]


def test_an_unquoted_thousands_separator_is_not_read_as_a_tag(tmp_path):
    with pytest.raises(FormatError, match=r"line 2.*too many"):
        read_entries(tmp_path, "云计算,5\n区块链,1,200\n")
