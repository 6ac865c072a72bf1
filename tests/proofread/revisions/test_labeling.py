import bz2
import json
import subprocess
from xml.sax.saxutils import escape

import pytest

from kugiri import KugiriError
from kugiri.proofread import label, read_labels
from kugiri.proofread.revisions import pages
from kugiri.proofread.revisions.history import read_history
from kugiri.proofread.revisions.pages import create_sentence_splitter

STABLE_SENTENCE = "境内には大きな楠の木がある。"
EDITS = {
    "本殿は江戸時代に建てられた。": ("本殿は江戸時代に建てられている。", 1),
    "祭りは毎年秋に行われる。": ("祭りは毎年秋に氏子の手で行われる。", 2),
    "参道の長さは300メートルである。": ("参道の長さは450メートルである。", 3),
    "宝物館は一般に公開されている。": ("宝物館は一般に公開されていない。", 3),
    "三人の子供が舞を奉納する。": ("3人の子どもが舞を奉納する。", 1),
}
EXPECTED_LEVELS = {STABLE_SENTENCE: 0} | {text: level for text, (_, level) in EDITS.items()}


def generate_revisions():
    """Yield a revision for each edit, and then enough more for an unchanged sentence to become stable."""
    lines = [STABLE_SENTENCE, *EDITS]
    yield "\n\n".join(lines)
    for index, (after, _) in enumerate(EDITS.values(), 1):
        lines[index] = after
        yield "\n\n".join(lines)
    yield from ("\n\n".join([*lines, f"<!-- {index} -->"]) for index in range(5))


def build_export(texts, prolog=""):
    revisions = (
        f"<revision><id>{i}</id><timestamp>2020-01-{i + 1:02}T00:00:00Z</timestamp>"
        "<contributor><id>9</id></contributor>"
        + ('<text deleted="deleted"/>' if text is None else f"<text>{escape(text)}</text>")
        + "</revision>\n"
        for i, text in enumerate(texts)
    )
    return f"{prolog}<mediawiki><page><title>神社</title><ns>0</ns><id>7</id>{''.join(revisions)}</page></mediawiki>"


def label_levels(path, **options):
    return {item.text: item.level for item in label(path, **options)}


def label_revisions(tmp_path, texts, **options):
    (path := tmp_path / "history.xml").write_text(build_export(texts), "utf-8")
    return label_levels(path, **options)


def run_git(directory, *arguments):
    settings = ["-c", "user.name=Kugiri", "-c", "user.email=kugiri@example.org", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", "-C", directory, *settings, *arguments], check=True, capture_output=True)


def test_export_yields_each_level_with_its_edit(tmp_path):
    (path := tmp_path / "history.xml.bz2").write_bytes(bz2.compress(build_export(generate_revisions()).encode()))
    labels = {item.text: item for item in label(path)}
    assert {text: item.level for text, item in labels.items()} == EXPECTED_LEVELS
    corrected = labels["参道の長さは300メートルである。"]
    assert (corrected.page, corrected.revision, corrected.after) == ("神社", "3", "参道の長さは450メートルである。")
    assert (corrected.lost, corrected.gained) == (["300メートル"], ["450メートル"])
    (tmp_path / "labels.jsonl").write_text(corrected.to_json(), "utf-8")
    assert read_labels(tmp_path / "labels.jsonl") == [corrected]


@pytest.mark.parametrize("order", [1, -1])
def test_record_order_does_not_affect_labels(tmp_path, order):
    records = [
        {"page": page, "revision": i, "timestamp": f"2020-01-{i + 1:02}", "text": text if page == "a.md" else "x"}
        for i, text in enumerate(generate_revisions())
        for page in ("a.md", "b.md")
    ]
    (path := tmp_path / "revisions.jsonl").write_text("\n\n".join(map(json.dumps, records[::order])), "utf-8-sig")
    assert label_levels(path) == EXPECTED_LEVELS


def test_git_rename_is_followed_and_shallow_clone_is_rejected(tmp_path):
    run_git(tmp_path, "init", "whole")
    directory, name = tmp_path / "whole", "古い 名前.md"
    for index, text in enumerate(generate_revisions()):
        if index == 2:
            run_git(directory, "mv", name, "new.md")
            name = "new.md"
        (directory / name).write_bytes(text.replace("\n", "\r\n").encode("cp932"))
        run_git(directory, "add", "-A")
        run_git(directory, "commit", "-m", f"edit {index}")
    assert label_levels(directory) == EXPECTED_LEVELS
    assert {item.page for item in label(directory)} == {"new.md"}
    run_git(tmp_path, "clone", "--depth=1", directory.as_uri(), "shallow")
    with pytest.raises(KugiriError, match="shallow clone"):
        label_levels(tmp_path / "shallow")


def test_reverts_moves_markup_and_bulk_edits_yield_no_label(tmp_path):
    repetitive_text = "".join(f"第{index}の鳥居は町の中にある。" for index in range(9))
    first = f"{STABLE_SENTENCE}\n\n参道の長さは300メートルである。\n\n{repetitive_text}"
    moved = f"[[参道]]の長さは'''300'''メートルである。<ref>案内</ref>\n\n{STABLE_SENTENCE}\n\n{repetitive_text}"
    last = moved.replace("町", "村")
    texts = [first, first.replace("300", "999"), first, moved, last, last.replace("楠", "杉")]
    assert label_revisions(tmp_path, texts) == {STABLE_SENTENCE: 3}


@pytest.mark.parametrize(
    ("before", "after"), [("3万人", "3億人"), ("500円", "500ドル"), ("3月4日", "4月3日"), ("18歳以上", "18歳以下")]
)
def test_changed_quantity_is_a_correction(tmp_path, before, after):
    assert list(
        label_revisions(tmp_path, [f"案内には{quantity}と書かれている。" for quantity in (before, after)]).values()
    ) == [3]


def test_edits_adjacent_to_a_deleted_revision_are_not_labeled(tmp_path):
    texts = list(generate_revisions())
    warnings = []
    texts[1] = None
    assert label_revisions(tmp_path, texts, warn=warnings.append) == {
        key: EXPECTED_LEVELS[key] for key in [STABLE_SENTENCE, *list(EDITS)[2:]]
    }
    assert "1 revisions are deleted" in warnings[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (build_export(generate_revisions())[:-40], "truncated"),
        (build_export([STABLE_SENTENCE]), "has no history"),
        (build_export([None, None]), "deleted or omitted"),
        (
            build_export(generate_revisions(), '<!DOCTYPE a [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>'),
            "declares the entity a",
        ),
        ("<html></html>", "not a MediaWiki export"),
        ('{"page": "a"}', "line 1: a revision is an object"),
        ("page,text", "neither"),
        ("", "empty"),
    ],
)
def test_invalid_history_error_names_the_cause(tmp_path, text, message):
    (tmp_path / "history").write_text(text, "utf-8")
    with pytest.raises(KugiriError, match=message):
        label_levels(tmp_path / "history")


def test_prose_is_extracted_from_wikitext():
    source = (
        "{{神社\n|名称 = {{lang|ja|某}}\n}}'''某社'''は[[京都府|京都]]の{{仮リンク|宮|en|Palace}}。"
        "<ref name=a>本。\n頁。</ref>次。\n== 歴史 ==\n[[File:a.jpg|thumb|[[門]]の写真。]]\n{|\n| 表。\n|}\n"
        "* {{和暦|1600}}に建つ&amp;残る。<!-- 注。 -->\n[[Category:社]]"
    )
    assert [tuple(sentence) for sentence in create_sentence_splitter("wikitext")(source)] == [
        ("某社は京都の宮。", "text", 0, True),
        ("次。", "text", 1, False),
        ("歴史", "heading", 0, False),
        ("Ⓧに建つ&残る。", "item", 0, False),
    ]


@pytest.mark.parametrize(("attributes", "expected"), [('bytes="90" sha1="x"', None), ('bytes="0" id="4"', ())])
def test_text_that_failed_to_load_is_not_a_blanked_page(tmp_path, attributes, expected):
    (path := tmp_path / "history.xml").write_text(
        build_export([STABLE_SENTENCE, None]).replace('deleted="deleted"', attributes), "utf-8"
    )
    assert next(read_history(path)).revisions[-1].sentences == expected


def commit_text(path, text):
    path.write_text(text, "utf-8")
    run_git(path.parent, "add", "-A")
    run_git(path.parent, "commit", "-m", text)


@pytest.mark.parametrize("setting", ["log.diffMerges=combined", "log.diffMerges=off", "diff.relative=true"])
def test_merges_and_a_renamed_directory_are_followed_under_any_configuration(tmp_path, setting):
    run_git(tmp_path, "init", "-b", "main")
    run_git(tmp_path, "config", *setting.split("="))
    (tmp_path / "old").mkdir()
    commit_text(tmp_path / "outside.md", "outside")
    commit_text(tmp_path / "old/a.md", "first")
    run_git(tmp_path, "checkout", "-b", "topic")
    commit_text(tmp_path / "old/a.md", "second")
    run_git(tmp_path, "checkout", "main")
    run_git(tmp_path, "merge", "--no-ff", "-m", "merge", "topic")
    run_git(tmp_path, "mv", "old", "new")
    run_git(tmp_path, "commit", "-m", "rename")
    commit_text(tmp_path / "new/a.md", "last")
    (page,) = read_history(tmp_path / "new")
    assert (page.title, [revision.comment for revision in page.revisions]) == ("a.md", ["first", "merge", "last"])


@pytest.mark.parametrize(
    ("limit", "text", "message"),
    [
        ("MAX_REVISION_LENGTH", build_export([STABLE_SENTENCE]), "a revision exceeds"),
        ("MAX_REVISION_LENGTH", "<mediawiki><page><revision><text>never closed", "a revision exceeds"),
        ("MAX_REVISION_LENGTH", json.dumps({"page": "a", "text": STABLE_SENTENCE}), "line 1: a revision exceeds"),
        ("MAX_REVISIONS", build_export(generate_revisions()), "a page exceeds"),
        ("MAX_REVISIONS", '{"page": "a", "text": ""}\n' * 9, "line 6: a page exceeds"),
        ("MAX_PAGE_SENTENCES", build_export(generate_revisions()), "a page exceeds"),
        ("MAX_REVISIONS", "<mediawiki>" * 101, "100 nested elements"),
    ],
)
def test_history_over_a_limit_is_rejected(tmp_path, monkeypatch, limit, text, message):
    monkeypatch.setattr(pages, limit, 5)
    (tmp_path / "history").write_text(text, "utf-8")
    with pytest.raises(KugiriError, match=message):
        list(read_history(tmp_path / "history"))
