import random

import pytest
from support.reference_lm import train_silently
from support.synthetic_corpus import generate_corpus, generate_words

from kugiri import KugiriError, lm


@pytest.fixture(scope="module")
def model():
    return train_silently([sorted(doc.words) for doc in generate_corpus(4000)])


def generate_noisy_lists(seed, scale):
    rng = random.Random(seed)
    lists = {}
    references = {}
    for key, doc in enumerate(generate_corpus(150, seed)):
        references[key] = sorted(doc.words)
        lists[key] = [(" ".join(sorted(doc.words)), scale * rng.gauss(1, 1))]
        for _ in range(5):
            words = sorted(doc.words)
            words[rng.randrange(len(words))] = rng.choice(generate_words())
            lists[key].append((" ".join(words), scale * rng.gauss(0, 1)))
        rng.shuffle(lists[key])
    return lists, references


def compute_word_accuracy(rescorer, lists, references):
    best_texts = {key: hypotheses[0].text for key, hypotheses in rescorer.rescore_many(lists).items()}
    return lm.accuracy(references, best_texts, language="").words.accuracy


@pytest.mark.parametrize("scale", [0.001, 1000])
def test_tuning_generalizes_at_any_score_scale(model, scale):
    rescorer = lm.Rescorer(model)
    tuning = rescorer.tune(*generate_noisy_lists(1, scale), by="word")
    assert tuning.oracle == 0 < tuning.after < tuning.before
    lists, references = generate_noisy_lists(2, scale)
    baseline = compute_word_accuracy(lm.Rescorer(model, 0), lists, references)
    assert compute_word_accuracy(rescorer, lists, references) > baseline + 1


def test_score_is_sum_of_three_terms(model):
    text = " ".join(generate_words()[:3])
    assert lm.Rescorer(model, 2, 0.5).rescore([(text, -7)]) == [(text, pytest.approx(-7 + 2 * model.score(text) - 1.5))]
    with pytest.raises(KugiriError, match="with -m"):
        lm.Rescorer(model).rescore([("".join(generate_words()[:9]), 0)])
