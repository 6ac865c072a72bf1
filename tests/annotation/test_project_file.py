import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from support.domain_corpus import NAME, TEXTS, make_name_marks

import kugiri
from kugiri import KugiriError, Mark, Project
from kugiri.annotation.text_input import MAX_CHUNK_LENGTH, split_sentences


def execute_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def test_text_is_split_into_sentences_and_deduplicated(project, tmp_path):
    path = tmp_path / "raw.txt"
    path.write_bytes(f"{TEXTS[0]}新的句子来了。\r\n\r\n　另一个新的句子也来了。".encode("gbk"))
    assert project.add_text(path) == 2
    assert project.add_text(path) == 0
    assert list(project.search("新的")) == [len(TEXTS), len(TEXTS) + 1]


def test_long_sentence_is_split_into_chunks_without_loss():
    sentence = "很长的话，" * 200 + "哈" * 700
    chunks = list(split_sentences([sentence]))
    assert "".join(chunks) == sentence
    assert max(map(len, chunks)) <= MAX_CHUNK_LENGTH + 1


def test_table_is_rejected_as_raw_text(project, tmp_path):
    (tmp_path / "posts.csv").write_text("id,text\n1,今天下雨\n2,明天放晴\n", "utf-8")
    with pytest.raises(KugiriError, match="is a table"):
        project.add_text(tmp_path / "posts.csv")


def test_reading_stops_at_the_size_limit(small_segmenter, monkeypatch):
    monkeypatch.setattr("kugiri.annotation.validation.MAX_PROJECT_SENTENCES", 50)
    with Project(None, small_segmenter) as project:
        lines = map(str, range(999))
        with pytest.raises(KugiriError, match="at most 50 sentences"):
            project.add_text(lines)
        docs = (kugiri.Doc.from_words([line]) for line in lines)
        with pytest.raises(KugiriError, match="at most 50 sentences"):
            project.add_corpus(kugiri.Corpus(docs))
        assert next(lines) == "102"
        assert project.add_text(["甲乙"] * 99) == 1


def test_concurrent_connections_lose_no_answer(project):
    def write_answers(author):
        with Project(project.path) as writer_project:
            return [writer_project.answer(make_name_marks(), author=author) for _ in range(15)]

    with ThreadPoolExecutor(4) as executor:
        expected_ids = [answer_id for answer_ids in executor.map(write_answers, "abcd") for answer_id in answer_ids]
    assert sorted(answer.id for answer in project.answers) == sorted(expected_ids)
    assert list(project.path.parent.iterdir()) == [project.path]


@pytest.mark.parametrize(
    ("marks", "expected_message"),
    [
        ([*make_name_marks(), Mark(999, "gaps", 0, 0, "|")], "no sentence 999"),
        (make_name_marks("entity", "TYPO"), "define it first"),
        (make_name_marks("pos", "noun"), "pos is one of"),
        ([], "needs marks"),
    ],
)
def test_invalid_answer_stores_nothing(project, marks, expected_message):
    with pytest.raises(KugiriError, match=expected_message):
        project.answer(marks)
    assert project.answers == []


def test_answer_with_repeated_id_is_stored_once(project):
    for _ in range(2):
        assert project.answer(make_name_marks(), id="same", author="李") == "same"
    assert [(answer.author, answer.source, answer.time[:2]) for answer in project.answers] == [("李", "person", "20")]


@pytest.mark.parametrize("sql", [None, "CREATE TABLE other (x)", "PRAGMA user_version = 7"])
def test_text_file_or_foreign_database_is_rejected_and_unchanged(small_segmenter, tmp_path, sql):
    path = tmp_path / "other"
    if sql:
        execute_sql(path, sql)
    else:
        path.write_text("原始文本，不是项目。" * 20, "utf-8")
    original_bytes = path.read_bytes()
    with pytest.raises(KugiriError, match="not a Kugiri project"):
        Project(path, small_segmenter)
    assert path.read_bytes() == original_bytes


@pytest.mark.parametrize(
    ("file_name", "content"), [("domain", b"\n"), ("domain-journal", b"notes\n"), ("domain-wal", b"x\n")]
)
def test_file_that_sqlite_would_destroy_is_rejected(small_segmenter, tmp_path, file_name, content):
    (tmp_path / file_name).write_bytes(content)
    with pytest.raises(KugiriError, match=file_name):
        Project(tmp_path / "domain", small_segmenter)
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [(file_name, content)]


def test_missing_project_requires_a_base_model(tmp_path):
    with pytest.raises(KugiriError, match="no project at"):
        Project(tmp_path / "missing")


def test_different_base_model_is_rejected(project):
    with pytest.raises(KugiriError, match="is based on zh"):
        Project(project.path, "ja")


def test_newer_schema_is_rejected(project):
    project.database.fetch_rows("PRAGMA user_version = 2")
    with pytest.raises(KugiriError, match="newer Kugiri"):
        Project(project.path)


def test_schema_1_project_opens(tmp_path):
    execute_sql(tmp_path / "old", Path(__file__).with_name("schema-1.sql").read_text("utf-8"))
    with Project(tmp_path / "old") as project:
        assert [answer.id for answer in project.answers] == ["words", "entity", "head", "skip"]
        doc = project.analysis(0)
        assert [(entity.text, entity.label) for entity in doc.entities] == [(NAME, "侠客")]
        assert (doc[0].text, doc[0].head.text) == (NAME, "走进")
        assert project.repository.get_snapshot().held_out == {1}


def test_fullfsync_is_enabled_for_macos(project):
    assert project.database.fetch_rows("PRAGMA fullfsync") == [(1,)]


def test_save_model_does_not_overwrite_the_project(project):
    with pytest.raises(KugiriError, match="also an input"):
        project.save_model(project.path)


def test_export_overwrites_neither_a_project_nor_a_model(project, small_segmenter, tmp_path):
    small_segmenter.save(tmp_path / "model")
    Project(tmp_path / "second", small_segmenter).close()
    for path in (project.path, tmp_path / "model", tmp_path / "second"):
        with pytest.raises(KugiriError, match="would be lost"):
            project.export(path)
