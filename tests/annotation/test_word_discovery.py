import pytest
from hypothesis import given, settings
from support.synthetic_corpus import any_text

import kugiri
from kugiri.annotation import word_discovery
from kugiri.annotation.active_learning.boundary_predictions import BoundaryPredictions
from kugiri.annotation.active_learning.substring_index import SubstringIndex, get_whitespace_table
from kugiri.annotation.word_discovery import Discovery
from kugiri.cli.discover import discover_words
from kugiri.util.files import read_lines
from kugiri.util.outputs import write_lines

TEMPLATES = [
    "她取出{}走了。",
    "他把{}交给了师父",
    "这件{}很重",
    '="{}"\t，不见了',
    "没有人见过{}的样子",
    "“{}在哪里？”",
]
LINES = [template.format(word) for template in TEMPLATES for word in ("玄霜鉴", "图书馆", "iPhone15")]


def test_unknown_word_ranks_first_with_count_and_contexts(zh):
    discoveries = kugiri.discover(zh, LINES)
    assert (discoveries[0].word, discoveries[0].times) == ("玄霜鉴", 6)
    assert ("她取出", "走了。") in discoveries[0].contexts
    assert {discovery.word for discovery in discoveries}.isdisjoint({"玄霜", "霜鉴", "图书馆", "iPhone15"})


def test_user_dictionary_word_is_not_reported():
    analyzer = kugiri.load("zh")
    analyzer.add_word("玄霜鉴")
    assert "玄霜鉴" not in {discovery.word for discovery in kugiri.discover(analyzer, LINES)}


def test_counts_are_summed_over_batches(zh, monkeypatch):
    monkeypatch.setattr(word_discovery, "BATCH_CHARACTERS", len("\n".join(LINES)))
    best = kugiri.discover(zh, LINES * 3)[0]
    assert (best.word, best.times) == ("玄霜鉴", 18)


@pytest.mark.parametrize("parameter", ["top", "min_count"])
def test_invalid_limit_error_names_parameter_and_value(zh, parameter):
    with pytest.raises(kugiri.KugiriError, match=f"{parameter} must be above 0.* not -3"):
        kugiri.discover(zh, LINES, **{parameter: -3})


@pytest.mark.parametrize("separator", "\t,")
def test_word_list_round_trips_and_contains_no_spreadsheet_formula(tmp_path, separator):
    discoveries = [Discovery("玄霜鉴", 6, 0.9, [('="', '",\t'), ("@", "")]), Discovery("兽妖", 2, 0.5, [])]
    path = tmp_path / "words"
    write_lines(path, word_discovery.format_word_list(discoveries, separator))
    assert [entry[:2] for entry in kugiri.read_words(path).get_entries()] == [("玄霜鉴", 6), ("兽妖", 2)]
    assert f"{separator}@" not in path.read_text("utf-8")


@pytest.mark.parametrize("arguments", ["new.txt", "new.tsv", "new.csv", "new.jsonl.gz", "new.json", "new.txt --json"])
def test_command_output_is_a_word_list_in_every_format(tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    write_lines("raw.txt", LINES)
    output_name, *flags = arguments.split()
    discover_words("zh", ["raw.txt"], as_json=bool(flags), output=output_name)
    assert kugiri.read_words(output_name)["玄霜鉴"].frequency == 6
    assert next(read_lines(output_name)).startswith("{") == ("json" in arguments)


@pytest.mark.parametrize(("output_name", "as_json"), [("new.xlsx", False), ("new.csv", True), ("raw.txt", False)])
def test_command_rejects_mismatched_extension_or_input_as_output(tmp_path, output_name, as_json):
    write_lines(tmp_path / "raw.txt", LINES)
    with pytest.raises(kugiri.KugiriError, match=output_name):
        discover_words("zh", [str(tmp_path / "raw.txt")], as_json=as_json, output=str(tmp_path / output_name))


@settings(max_examples=50)
@given(fragment=any_text)
def test_substring_index_groups_occurrences_by_text(small_segmenter, fragment):
    text = f"{fragment}丐丑{fragment}丐丑丒"
    predictions = BoundaryPredictions(small_segmenter, text)
    is_candidate_boundary = predictions.is_boundary | predictions.is_unconstrained
    index = SubstringIndex(predictions, is_candidate_boundary, 3, 8, get_whitespace_table())
    substrings = [index.get_text(substring_id) for substring_id in range(len(index.counts))]
    assert len(set(substrings)) == len(substrings) > 0
    for substring_id, substring in enumerate(substrings):
        for occurrence in index.get_occurrences(substring_id):
            assert text[index.starts[occurrence] : index.ends[occurrence]] == substring
    assert all(discovery.word in text for discovery in kugiri.discover(small_segmenter, [text], min_count=1))
