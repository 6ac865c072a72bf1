import pytest
from support.domain_corpus import NAMES, TEXTS

from kugiri import Project
from kugiri.annotation.records import QUERY_COMPONENTS


def test_segmentation_queries_are_distinct_and_start_with_a_frequent_unknown_word(project):
    project.update("words")
    queries = project.updater.query_queue.rankings["words"].queries
    assert any(queries[0].key in name for name in NAMES)
    assert len({spot.sentence for spot in queries[0].spots}) >= 2
    for query in queries:
        assert {TEXTS[spot.sentence][spot.start : spot.end] for spot in query.spots} == {query.key}
    assert len({query.key for query in queries}) == len(queries)


@pytest.mark.parametrize("component", QUERY_COMPONENTS)
def test_skipped_query_is_not_repeated_and_undo_returns_it(project, component):
    skipped_query = project.question(component)
    answer_id = project.answer([], skipped_query)
    assert project.question(component).key != skipped_query.key
    project.update(component)
    assert skipped_query.key not in {query.key for query in project.updater.query_queue.rankings[component].queries}
    assert project.undo(answer_id) == skipped_query._replace(gain=0.0)


def test_each_client_keeps_its_own_leased_query(project):
    first_query = project.question(holder="a")
    assert project.question(holder="b").key != first_query.key
    assert project.question(holder="a") == first_query


@pytest.mark.parametrize("component", QUERY_COMPONENTS)
@pytest.mark.parametrize("texts", [[], ["。"], ["a"], ["👩🏽‍🚀 🇯🇵"], ["前\x00後"], ["哈" * 1000]])
def test_edge_case_text_gives_a_valid_query_or_none(component, texts):
    with Project(None, "zh") as project:
        project.add_text(texts)
        query = project.question(component)
        assert query is None or project.answer([], query)
        assert project.progress(component).points == []
