import pytest

from kugiri import KugiriError, lm


def test_csv_and_json_lines_are_read(tmp_path):
    (tmp_path / "a.csv").write_text("text;id\n甲 乙;u\n", "utf-8")
    (tmp_path / "a.jsonl").write_text('{"id": "u", "text": "甲 丙"}', "utf-8")
    assert lm.accuracy(tmp_path / "a.csv", tmp_path / "a.jsonl", language="").words.accuracy == 50


@pytest.mark.parametrize(
    ("reference", "hypothesis"),
    [
        ("甲 乙\r\n丙\r\n\r\n", "甲 丁\n\n"),
        ("录音1\t甲 乙\n录音2\t丙\n", ";; hypothesis\n甲 丁 (录音1)\n(录音2)\n"),
        ("wav/1.wav 甲 乙\nwav/2.wav 丙\n", "wav/1.wav 甲 丁\nwav/2.wav\n"),
        ("u1 甲 乙\nu2 丙\n", "u2\n\nu1\t甲 丁\n"),
        ("甲 乙 (a-1)\n丙 (a-2)\n", "a-2\t\na-1\t甲 丁\n"),
    ],
)
def test_transcripts_are_paired_by_line_or_id(tmp_path, reference, hypothesis):
    (tmp_path / "reference").write_bytes(reference.encode("utf-16"))
    (tmp_path / "hypothesis").write_bytes(hypothesis.encode())
    result = lm.accuracy(tmp_path / "reference", tmp_path / "hypothesis", language="").words
    assert (result.correct, result.substituted, result.deleted, result.inserted) == (1, 1, 1, 0)


@pytest.mark.parametrize(
    ("reference", "hypothesis", "message"),
    [
        (["甲", "乙"], ["甲"], "line 2 of the references has no match"),
        ({"a": "甲"}, {"a": "甲", "b": ""}, "the utterance b of the hypotheses"),
        ([""], ["甲"], "contains no words"),
        (["甲" * 10_001], ["甲"], "line 1: an utterance has at most"),
    ],
)
def test_unmatched_or_invalid_transcripts_raise(reference, hypothesis, message):
    with pytest.raises(KugiriError, match=message):
        lm.accuracy(reference, hypothesis)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", "id\ttext\nu1\t甲 乙\nu2\t丙\n"),
        ("a.txt", "Run 3\n\nUtt_ID\tspeaker\tTranscript\nu1\ts\t甲 乙\nu2\ts\t丙\n"),
        ("a.csv", "Run 3\nid,text\nu1,甲 乙\n,\nu2,丙\n"),
        ("a.csv", "Run 3,\n编号,文本\nu1,甲 乙\nu2,丙\n"),
        ("a.tsv", '"u1"\t"甲 乙"\n"u2"\t"丙"\n'),
        ("a.tsv", "client\tpath\tsentence\nx\tu1\t甲 乙\ny\tu2\t丙\n"),
        ("a.txt", "u1,甲 乙\nu2,丙\n"),
        ("a.trn", "甲 乙 (U1)\n丙 (U2)\n"),
        ("a.txt", '{"key": "u1", "txt": "甲 乙"}\n{"key": "u2", "txt": "丙"}\n'),
        ("a.json", '{"audio_filepath": "u1", "text": "甲 乙"}\n{"audio_filepath": "u2", "text": "丙"}\n'),
    ],
)
def test_transcript_variants_match_clean_file(tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8")
    result = lm.accuracy(tmp_path / name, {"u2": "丁", "u1": "甲 乙"}, language="")
    assert (result.sentences, result.characters.total, result.characters.correct) == (2, 3, 2)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tsv", "clip\twords\nu1\t甲\nu2\t乙\n", "title or a header"),
        ("a.txt", "id text\nu1 甲\nu2 乙\n", "title or a header"),
        ("a.txt", "结果\nu1 甲\nu2 乙\n", "title or a header"),
        ("a.jsonl", '{"id": "u1", "text": "甲"}\n{"text": "乙"}\n', "line 2: some utterances have an id"),
        ("a.tsv", "# Exported 2024\nu1\t甲\nu2\t乙\n", "title or a header"),
        ("a.ctm", "u1 A 0.0 0.5 甲\n", "not .ctm"),
        ("a.txt", "甲" * 30_000, "line 1: an utterance has at most"),
        ("a.trn", " (" * 100_000 + " " * 100_000 + "甲", "does not end in an id"),
    ],
    ids=lambda value: value[:12],
)
def test_ambiguous_transcripts_are_rejected(tmp_path, name, text, message):
    (tmp_path / name).write_text(text, "utf-8")
    with pytest.raises(KugiriError, match=message):
        lm.accuracy(tmp_path / name, tmp_path / name, language="")


def test_ids_that_differ_in_case_stay_distinct():
    assert lm.accuracy({"a": "甲", "A": "乙"}, {"A": "乙", "a": "甲"}, language="").right_sentences == 2


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.csv", "id,hyp,ref\nu1,甲 丙,甲 乙 丁\n"), ("a.jsonl", '{"text": "甲 乙 丁", "pred_text": "甲 丙"}')],
)
def test_one_table_may_have_both_sides(tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8")
    words = lm.accuracy(tmp_path / name, tmp_path / name, language="").words
    assert (words.total, words.correct) == (3, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("u1|他 来\nu2|她 走\n", "after its ids"),
        ("u1:他 来\nu2:她 走\n", "after its ids"),
        ("text\n他 来\n她 走\n", "a title or a header"),
    ],
)
def test_ids_and_headers_are_not_scored_as_text(tmp_path, text, message):
    path = tmp_path / "references.txt"
    path.write_text(text, "utf-8")
    with pytest.raises(KugiriError, match=message):
        lm.accuracy(path, path)
    assert lm.accuracy(path, path, input_format="lines").sentences == text.count("\n")
