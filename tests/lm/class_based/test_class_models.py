import math
import pickle
import random
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.reference_lm import sum_next_word_probabilities, train_silently
from support.synthetic_corpus import generate_corpus

from kugiri import KugiriError, lm
from kugiri.lm.class_based.clustering import FIXED_CLASS_COUNT, run_exchange_pass

SENTENCES = st.lists(st.sampled_from([*"abcdefg", "xa", "<unk>"]), min_size=1, max_size=7)
CORPORA = st.builds(
    lambda text, repeat_count: text * repeat_count,
    st.lists(SENTENCES, min_size=1, max_size=25),
    st.sampled_from([1, 4]),
)
CONTEXTS = st.lists(st.sampled_from("abcdez"), max_size=4)
COMMON_OPTIONS = {
    "classes": st.integers(1, 9),
    "smoothing": st.sampled_from(["kneser-ney", "good-turing"]),
    "cutoffs": st.sampled_from([(), (0, 2), (1,), (99,)]),
}
CLASS_MODELS = st.builds(lm.train, CORPORA, kind=st.just("multi-class"), **COMMON_OPTIONS) | st.builds(
    lm.train,
    CORPORA,
    kind=st.just("composite"),
    order=st.integers(2, 5),
    sequence_count=st.integers(2, 4),
    **COMMON_OPTIONS,
)


@given(model=CLASS_MODELS, words=CONTEXTS, bos=st.booleans())
def test_probabilities_sum_to_1_in_every_context(model, words, bos):
    assert sum_next_word_probabilities(model, words, bos) == pytest.approx(1, abs=1e-5)


@given(first=CLASS_MODELS, text=CORPORA, words=CONTEXTS)
def test_mixture_with_class_model_is_exact_and_normalized(first, text, words):
    second = train_silently(text)
    mixed = lm.mix([lm.mix([first, second], weights=[1, 1]).model, second], weights=[1, 1]).model
    assert sum_next_word_probabilities(mixed, words) == pytest.approx(1, abs=1e-5)
    end_probabilities = [10 ** model.word_scores(words)[-1].log10 for model in (first, second, mixed)]
    assert end_probabilities[2] == pytest.approx(end_probabilities[0] / 4 + 3 * end_probabilities[1] / 4, rel=1e-4)


def compute_log_likelihood(classes, pairs):
    joint, totals = Counter(), Counter()
    for (word, context_class), count in pairs.items():
        joint[context_class, classes[word]] += count
        totals[classes[word]] += count
    return sum(n * math.log(n) for n in joint.values()) - sum(n * math.log(n) for n in totals.values())


@pytest.mark.parametrize("seed", range(5))
def test_exchange_pass_matches_exhaustive_search(seed):
    rng = random.Random(seed)
    class_count = FIXED_CLASS_COUNT + 4
    pairs = {
        (word, rng.randrange(class_count)): rng.choice([1, 1, 2, 9, 70_003 if seed == 0 else 3])
        for word in [*range(FIXED_CLASS_COUNT, 30)] * 4
    }
    classes = np.array([min(word, class_count - 1) for word in range(30)], np.uint32)
    expected = classes.tolist()
    for word in range(FIXED_CLASS_COUNT, 30):
        if expected.count(expected[word]) > 1:
            targets = (expected[word], *range(FIXED_CLASS_COUNT, class_count))
            assignments = [[*expected[:word], target, *expected[word + 1 :]] for target in targets]
            expected = max(assignments, key=lambda assignment: compute_log_likelihood(assignment, pairs))
    words, context_class = np.array(list(pairs), np.uint32).T
    run_exchange_pass(classes, words, context_class, np.array(list(pairs.values())), class_count)
    assert compute_log_likelihood(classes.tolist(), pairs) == pytest.approx(compute_log_likelihood(expected, pairs))


def test_to_and_from_classes_are_independent():
    text = [f"{a} {b}{n} {'了' if n % 2 else '吗'}" for a, b in ("吃饭", "喝茶") for n in range(6)] * 6
    model = lm.train(text, kind="multi-class", classes=7)
    to_classes, from_classes = np.frombuffer(model.file.get_buffer("lm.classes"), np.uint32).reshape(-1, 2).T
    get_id = model.words.index
    for a, b in product(range(6), repeat=2):
        assert to_classes[get_id(f"饭{a}")] != to_classes[get_id(f"茶{b}")]
        assert a % 2 == b % 2 or from_classes[get_id(f"饭{a}")] != from_classes[get_id(f"饭{b}")]
    assert model.score("吃 饭1 了") > model.score("吃 茶1 了") + 1


def test_composite_model_stores_frequent_sequences():
    text = ["甲 乙 丙", "丁 乙 戊"] * 20
    multi_class, composite = (lm.train(text, kind=kind, classes=3) for kind in ("multi-class", "composite"))
    assert multi_class.score("甲 乙 丙") == pytest.approx(multi_class.score("甲 乙 戊"))
    assert [score.length for score in composite.word_scores("甲 乙 丙")] == [2, 3, 4, 4]
    assert composite.score("甲 乙 丙") > composite.score("甲 乙 戊") + 1


@pytest.mark.parametrize("kind", ["multi-class", "composite", "mixture"])
def test_class_model_round_trips_but_rejects_arpa(tmp_path, kind):
    model = lm.train(generate_corpus(300), kind=kind.replace("mixture", "composite"), classes=8)
    if kind == "mixture":
        model = lm.mix([model, train_silently(generate_corpus(50, language=1))], dev=generate_corpus(20, 1)).model
    sentences = [doc.words for doc in generate_corpus(300, 2)]
    sentences.append([word for words in sentences for word in words])
    model.save(tmp_path / "lm")
    reloaded = pickle.loads(pickle.dumps(lm.load(tmp_path / "lm")))
    assert (reloaded.kind, reloaded.parameters) == (kind, model.parameters)
    assert reloaded.score_many(sentences) == pytest.approx(
        [sum(score.log10 for score in model.word_scores(words)) for words in sentences]
    )
    with pytest.raises(KugiriError, match="ARPA cannot represent"):
        model.save(tmp_path / "lm.arpa")


@pytest.mark.parametrize(
    "options",
    [
        {"kind": "neural"},
        {"classes": 5},
        {"kind": "multi-class", "order": 3},
        {"kind": "composite", "classes": 0},
        {"sequence_count": 3},
    ],
)
def test_options_of_another_kind_are_rejected(options):
    with pytest.raises(KugiriError, match=r"kind|class|composite"):
        lm.train(["a b"], **options)
