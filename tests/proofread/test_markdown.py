import pytest

from kugiri.proofread.markdown import extract_markdown_blocks, extract_plain_blocks

FIRST, SECOND = "春天到了，河边的柳树发芽了。", "孩子们在桥上放风筝。"


def extract_sentences(text, parse=extract_markdown_blocks):
    return [sentence.text for block in parse(text) for _, sentence in block.split_sentences()]


@pytest.mark.parametrize("parse", [extract_markdown_blocks, extract_plain_blocks])
@pytest.mark.parametrize("indent", ["  ", "    ", "        ", "\t", "\t\t", "\u3000\u3000", "    \u3000", "\xa0" * 4])
@pytest.mark.parametrize("separator", ["\n", "\n\n", "\r\n\r\n", "\n\u3000\n", "\n\n\u3000\n"])
def test_indented_paragraphs_are_prose(parse, indent, separator):
    text = f"{indent}{FIRST}{separator}{indent}{SECOND}"
    spans = [
        block.map_to_source(offset, offset + len(sentence.text))
        for block in parse(text)
        for offset, sentence in block.split_sentences()
    ]
    assert [text[start:end] for start, end in spans] == [FIRST, SECOND]


@pytest.mark.parametrize(
    "template",
    [
        ">     {0}\n>\n>     {1}",
        ">\t\t{0}\n>\n>\t\t{1}",
        "- {0}\n\n        {1}",
        "1. {0}\n\n\t\t{1}",
        "-     {0}\n\n    {1}",
        "    # {0}\n\n    - {1}",
        "    {0}\n\n    x = 1\n    # 设置变量。\n\n    {1}",
        "```\n$$\n```\n{0}\n{1}\n```\n$$\n```",
    ],
)
def test_prose_in_containers_and_between_code(template):
    assert extract_sentences(template.format(FIRST, SECOND)) == [FIRST, SECOND]


@pytest.mark.parametrize(
    "code",
    [
        'print("你好。")',
        "total = 0  # 合计。",
        "// 初始化。",
        "name: 张三",
        "$ echo 你好",
        'git commit -m "修正"',
        "名前 = 1",
    ],
)
def test_indented_code_is_skipped(code):
    assert extract_sentences(f"{FIRST}\n\n    {code}\n") == [FIRST]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("!!! 注意: 扉は自動で閉まる。", ["注意: 扉は自動で閉まる。"]),
        ("=== は厳密な比較を表す。", ["=== は厳密な比較を表す。"]),
        ("!!! note\n    扉が閉まる。", ["扉が閉まる。"]),
        ("面積は5*6です。", ["面積は5*6です。"]),
        ("面積はa*bで、**幅**は2**3だ。", ["面積はa*bで、幅は2**3だ。"]),
        ("[手引]: 導入の手順.md", []),
        ("[注]: これは説明です。", ["[注]: これは説明です。"]),
        ("    駅前の古い店は、\n去年閉まった。", ["駅前の古い店は、去年閉まった。"]),
        ("駅前の古い店は、\r\n去年閉まった。", ["駅前の古い店は、去年閉まった。"]),
        ("駅前の古い店は、 \n去年閉まった。", ["駅前の古い店は、去年閉まった。"]),
        ("\ufeff---\r\ntitle: 題名\r\n---\r\n本文です。", ["本文です。"]),
    ],
)
def test_markup_is_distinguished_from_prose(text, expected):
    assert extract_sentences(text) == expected
