import gzip

import pytest

from kugiri import KugiriError
from kugiri.util import files

TEXT = {"zh": "科学家在图书馆研究生命的起源。", "ja": "姉は図書館で本を読んでいた。"}


@pytest.mark.parametrize(
    ("text", "encoding", "language"),
    [
        *((TEXT["zh"], encoding, "zh") for encoding in ("utf-8", "utf-8-sig", "utf-16", "gb18030")),
        ("科學家在圖書館研究生命的起源。", "big5", "zh"),
        ("陶喆和朱镕基€", "gb18030", "zh"),
        *((TEXT["ja"], encoding, "ja") for encoding in ("cp932", "euc-jp")),
        ("①番の髙橋さんは㈱にいる。", "cp932", None),
    ],
)
def test_encodings_and_line_ends_across_blocks(tmp_path, text, encoding, language):
    lines = [f"{n}{text}" for n in range(20_000)]
    (tmp_path / "a.txt").write_bytes("\r\n".join(lines).encode(encoding))
    assert list(files.read_lines(tmp_path / "a.txt", language=language)) == lines


def test_a_failed_decode_names_the_line_and_the_option(tmp_path):
    (tmp_path / "a.txt").write_bytes("好\n".encode() * 100_000 + b"\xff\n")
    with pytest.raises(KugiriError, match=r"a\.txt, line 100001: .*--encoding"):
        list(files.read_lines(tmp_path / "a.txt"))


@pytest.mark.parametrize("name", ["a.gz", "a.xz", "a.bz2", "missing"])
def test_an_unreadable_file_is_named_in_the_error(tmp_path, name):
    if name != "missing":
        (tmp_path / name).write_bytes(gzip.compress(b"text\n" * 99)[:-9])
    with pytest.raises(KugiriError, match=f"cannot read .*{name}"):
        list(files.read_lines(tmp_path / name))


def test_an_endless_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE_LENGTH", 1000)
    (tmp_path / "a.txt").write_text("a\n" + "b" * 2 * files.BLOCK_SIZE)
    with pytest.raises(KugiriError, match="line 2: the line has more than 1,000"):
        list(files.read_lines(tmp_path / "a.txt"))


TRADITIONAL = "瑪麗‧居禮說～這張票要12€，下週三以前都能在車站買到。\n"


@pytest.mark.parametrize("repeat_count", [1, 50, 20_000])
@pytest.mark.parametrize(
    ("text", "encoding", "language"),
    [
        (TRADITIONAL, "cp950", "zh"),
        (TRADITIONAL, "cp950", None),
        ("佢哋今日喺香港嘅圖書館睇書，然後去食飯。\n", "big5hkscs", "zh"),
        ("会議は午後三時に始まります。\n", "iso2022_jp", "ja"),
        ("会議は午後三時に始まります。\n", "iso2022_jp", "zh"),
        ("会議はﾎﾃﾙで始まります。\n", "iso2022_jp_ext", "ja"),
        ("会議は午後三時に始まります。\n", "utf-32", "ja"),
        ("It’s the dog’s dinner, isn’t it?\n", "cp1252", "en"),
        ('<?xml version="1.0" encoding="gb2312"?>\n图书\n', "utf-8", "zh"),
        ("\x1b[31m红色\x1b[0m\n", "utf-8", None),
        ("plain ASCII\n", "ascii", None),
    ],
)
def test_encodings_that_resemble_others(tmp_path, text, encoding, language, repeat_count):
    (tmp_path / "a.txt").write_bytes((text * repeat_count).encode(encoding))
    assert "".join(files.read_blocks(tmp_path / "a.txt", language=language)) == text * repeat_count


def test_the_windows_euro_sign_in_gbk(tmp_path):
    (tmp_path / "a.txt").write_bytes("这本书的价格是12".encode("gbk") + b"\x80" + "，很便宜。".encode("gbk"))
    assert list(files.read_lines(tmp_path / "a.txt", language="zh")) == ["这本书的价格是12€，很便宜。"]


def test_detection_reads_the_whole_first_block(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"ascii line\n" * 22_000 + (TEXT["ja"] * 9).encode("cp932"))
    assert list(files.read_lines(tmp_path / "a.txt", language="ja"))[-1] == TEXT["ja"] * 9


@pytest.mark.parametrize("language", [None, "en", "ja", "zh"])
@pytest.mark.parametrize("prefix", ["", "\x1b[1m"])
@pytest.mark.parametrize("ascii_size", [files.BLOCK_SIZE + offset for offset in (-4, -3, -2, -1, 0, 99)])
def test_utf8_after_a_long_ascii_head(tmp_path, language, prefix, ascii_size):
    text = (prefix + "ascii line\n" * 30_000)[:ascii_size] + "图书馆 entrée\n"
    (tmp_path / "a.txt").write_bytes(text.encode())
    assert "".join(files.read_blocks(tmp_path / "a.txt", language=language)).endswith("图书馆 entrée\n")


def test_an_ambiguous_encoding_is_refused_without_a_language(tmp_path):
    words = "東京 大阪 会社 電車 学校 新聞 時間 映画 料理 旅行 銀行 病院".split()
    (tmp_path / "a.txt").write_bytes("\n".join(words).encode("euc-jp"))
    assert list(files.read_lines(tmp_path / "a.txt", language="ja")) == words
    with pytest.raises(KugiriError, match=r"may be .* or .*--encoding"):
        list(files.read_lines(tmp_path / "a.txt"))


def test_text_that_fits_no_encoding_well_is_refused(tmp_path):
    (tmp_path / "a.txt").write_bytes(bytes(range(0x81, 0xA1)) * 20)
    with pytest.raises(KugiriError, match="--encoding"):
        list(files.read_lines(tmp_path / "a.txt", language="zh"))


def test_a_link_to_an_ancestor_directory_is_not_followed(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/a.txt").write_text("a")
    (tmp_path / "inner/loop").symlink_to(tmp_path)
    assert files.list_files(tmp_path) == [tmp_path / "inner/a.txt"]
