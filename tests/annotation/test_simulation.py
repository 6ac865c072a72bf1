import pytest
from support.domain_corpus import GOLD_DOCS
from support.synthetic_corpus import generate_treebank

import kugiri
from kugiri import Mark
from kugiri.annotation.simulation import Oracle


def test_active_learning_is_at_least_as_accurate_as_random_sentences(zh):
    base_step, active_step = kugiri.simulate(zh, GOLD_DOCS[:18], GOLD_DOCS[18:], [40], chosen=True)
    random_base_step, random_step = kugiri.simulate(zh, GOLD_DOCS[:18], GOLD_DOCS[18:], [40], chosen=False)
    assert base_step.accuracy == random_base_step.accuracy < random_step.accuracy <= active_step.accuracy
    assert 30 < active_step.marked <= 40 <= random_step.marked


def test_cost_counts_every_annotated_inner_boundary(zh):
    marks = [Mark(0, "gaps", 0, 4, "|---|"), Mark(0, "gaps", 4, 6, "|-|"), Mark(1, "gaps", 1, 3, "-?|")]
    assert Oracle(GOLD_DOCS, "words", zh).compute_cost(marks) == 4 + 3 + 2


@pytest.mark.parametrize("chosen", [True, False])
@pytest.mark.parametrize("component", ["tags", "entities", "trees"])
def test_missing_component_is_trained_from_scratch(component, chosen):
    segmenter = kugiri.train(generate_treebank(100), layers=["words"])
    base_step, final_step = kugiri.simulate(
        segmenter, generate_treebank(150, 1), generate_treebank(30, 2), [150], layer=component, chosen=chosen
    )
    assert base_step.accuracy == 0
    assert final_step.accuracy > 0.7


def test_corpus_without_annotations_for_the_component_is_rejected(zh):
    with pytest.raises(kugiri.KugiriError, match="annotates no entities"):
        list(kugiri.simulate(zh, GOLD_DOCS[:9], GOLD_DOCS[9:], [10], layer="entities"))
