"""The bundled models on simple sentences: each analysis is well formed, and each component reaches a minimum F1.

The references in tests/sentences/ are model-labelled, with known errors corrected, so a model need not match them all.
A sentence is its text and then one line for each kind of annotation. An arc is a word, its relation and its head.
"""

import re
from collections import Counter
from pathlib import Path

import pytest

SENTENCE_DIRECTORY = Path(__file__).with_name("sentences")
LANGUAGES = ["zh", "ja", "en"]
MIN_F1 = {"tags": 0.93, "lemmas": 0.93, "readings": 0.97, "entities": 0.9, "arcs": 0.85, "predicates": 0.9}


def read_references(language):
    """Return, by text, the items of each kind. A predicate gives one item for each argument."""
    references = {}
    for block in (SENTENCE_DIRECTORY / f"{language}.txt").read_text("utf-8").strip().split("\n\n"):
        text, *lines = block.splitlines()
        values_by_kind = dict(line.split(": ", 1) for line in lines)
        arguments = []
        for predicate, argument_list in re.findall(r"(\S+)\((.+?)\)", values_by_kind.pop("predicates")):
            arguments.extend(f"{predicate} {argument}" for argument in argument_list.split(", "))
        references[text] = {kind: values.split() for kind, values in values_by_kind.items()} | {"predicates": arguments}
    return references


def collect_items(doc):
    arguments = []
    for predicate in doc.predicates:
        arguments.extend(f"{predicate.token} {argument.role}: {argument}" for argument in predicate.arguments)
    return {
        "tags": [f"{token}/{token.pos}" for token in doc],
        "lemmas": [f"{token}/{token.lemma}" for token in doc if token.lemma != token.text],
        "readings": [token.reading.replace(" ", "-") for token in doc if token.reading],
        "entities": [f"{span}/{span.label}" for span in doc.entities],
        "arcs": [f"{token}/{token.dep}/{token.head}" for token in doc if token.head and token.dep != "punct"],
        "predicates": arguments,
    }


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_component_reaches_its_minimum_f1(request, language):
    references = read_references(language)
    expected, predicted = Counter(), Counter()
    for doc in request.getfixturevalue(language).analyze_many(references):
        for kind, items in collect_items(doc).items():
            predicted.update((kind, doc.text, item) for item in items)
            expected.update((kind, doc.text, item) for item in references[doc.text].get(kind, ()))
    correct_counts = Counter(kind for kind, _, _ in (expected & predicted).elements())
    total_counts = Counter(kind for kind, _, _ in (expected + predicted).elements())
    assert {"tags", "arcs", "predicates"} <= total_counts.keys()
    for kind, total_count in total_counts.items():
        errors = [item for item in predicted - expected if item[0] == kind]
        assert 2 * correct_counts[kind] / total_count >= MIN_F1[kind], errors


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_analysis_is_well_formed(request, language):
    for doc in request.getfixturevalue(language).analyze_many(read_references(language)):
        (root,) = (token for token in doc if token.head is None)
        assert [token for token in doc if token.dep == "root"] == [root]
        assert (doc[-1].pos, doc[-1].dep, doc[-1].head) == ("PUNCT", "punct", root)
        assert all(token.head is None or token.head.pos != "PUNCT" for token in doc)
        assert all(token.pos and token.lemma for token in doc)
        for predicate in doc.predicates:
            for argument in predicate.arguments:
                assert argument.head.index in argument.indices
                assert predicate.token.index not in argument.indices


@pytest.mark.parametrize(
    ("language", "text", "word", "column", "expected"),
    [
        ("zh", "这条河很长。", "长", "reading", "cháng"),
        ("zh", "他长大了。", "长大", "reading", "zhǎng dà"),
        ("zh", "她唱得很好。", "得", "reading", "de"),
        ("zh", "我有两只猫。", "只", "reading", "zhī"),
        ("zh", "我们将问题解决了。", "将", "pos", "ADP"),
        ("zh", "政府将制定新的政策。", "将", "pos", "ADV"),
        ("ja", "私は友達に会いに行った。", "行っ", "reading", "イッ"),
        ("ja", "政府は調査を行った。", "行っ", "reading", "オコナッ"),
        ("ja", "私は友達に会いに行った。", "行っ", "lemma", "行く"),
        ("ja", "政府は調査を行った。", "行っ", "lemma", "行う"),
        ("ja", "日本人の方が多い。", "方", "reading", "ホウ"),
        ("en", "She opened the door and left.", "left", "lemma", "leave"),
        ("en", "He said that she was right.", "that", "pos", "SCONJ"),
        ("en", "The book that I read was good.", "that", "pos", "PRON"),
    ],
)
def test_context_resolves_an_ambiguous_word(request, language, text, word, column, expected):
    doc = request.getfixturevalue(language)(text)
    assert doc.column(column)[doc.words.index(word)] == expected
