import math
import random
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.reference_lm import build_kneser_ney, count_ngrams, sum_next_word_probabilities, train_silently
from support.synthetic_corpus import generate_corpus, generate_treebank

import kugiri
from kugiri import KugiriError, lm
from kugiri.lm.builder import ngram_counts
from kugiri.lm.builder.memory_budget import MemoryBudget
from kugiri.lm.builder.smoothing import estimate_good_turing_discounts

SENTENCES = st.lists(st.sampled_from("abcde"), min_size=1, max_size=7)
CORPORA = st.lists(SENTENCES, min_size=1, max_size=25)
CONTEXTS = st.lists(st.sampled_from("abcdez"), max_size=4)


BACKOFF_MODELS = st.builds(
    train_silently,
    CORPORA,
    order=st.integers(3, 5),
    smoothing=st.sampled_from(["kneser-ney", "good-turing"]),
    cutoffs=st.sampled_from([(), (0, 0, 1), (0, 1, 2), (1,), (9,)]),
    vocabulary_size=st.none() | st.integers(1, 4),
) | st.builds(
    train_silently, CORPORA, order=st.integers(1, 2), smoothing=st.sampled_from(["kneser-ney", "good-turing"])
)


@given(text=CORPORA, order=st.integers(1, 5), words=CONTEXTS)
def test_kneser_ney_matches_reference(text, order, words):
    model = train_silently(text, order=order)
    compute_probability = build_kneser_ney(text, order)
    tokens = ("<s>", *(word if word in model else "<unk>" for word in words), "</s>")
    expected = [
        math.log10(compute_probability(tokens[max(i - order + 1, 0) : i], tokens[i])) for i in range(1, len(tokens))
    ]
    assert [score.log10 for score in model.word_scores(words)] == pytest.approx(expected, abs=1e-5)
    assert model.score(words) == pytest.approx(sum(expected), abs=1e-4)


@given(model=BACKOFF_MODELS, words=CONTEXTS, bos=st.booleans())
def test_probabilities_sum_to_1_in_every_context(model, words, bos):
    assert sum_next_word_probabilities(model, words, bos) == pytest.approx(1, abs=1e-5)


@given(models=st.lists(BACKOFF_MODELS, min_size=2, max_size=3), words=CONTEXTS)
def test_mixture_sums_to_1_in_every_context(models, words):
    assert sum_next_word_probabilities(lm.mix(models, weights=range(1, len(models) + 1)).model, words) == pytest.approx(
        1, abs=1e-5
    )


def test_tuned_weights_favor_model_of_held_out_domain():
    in_domain, out_of_domain = (train_silently(generate_corpus(300, language=language)) for language in (0, 1))
    dev = generate_corpus(90, 1) + generate_corpus(10, 1, language=1)
    mixed, weights = lm.mix([in_domain, out_of_domain], dev=dev)
    assert weights == pytest.approx([0.9, 0.1], abs=0.05)
    assert (
        mixed.evaluate(dev).perplexity
        < lm.mix([in_domain, out_of_domain], weights=[1, 1]).model.evaluate(dev).perplexity
    )
    first_word = generate_corpus(1)[0].words[0]
    assert first_word not in out_of_domain
    assert 10 ** mixed.score([first_word], eos=False) == pytest.approx(
        weights[0] * 10 ** in_domain.score([first_word], eos=False)
    )


@given(keys=st.lists(st.integers(0, 2**64 - 1) | st.integers(0, 3).map(lambda n: n << 31)))
def test_sort_keys_handles_narrow_and_wide_keys(keys):
    key_array = np.array(keys, np.uint64)
    permutation = ngram_counts.sort_keys(key_array)
    assert key_array.tolist() == [keys[i] for i in permutation] == sorted(keys)


def test_good_turing_discounts_match_katz_formula():
    n = {1: 100, 2: 40, 3: 20, 4: 12, 5: 8, 6: 6, 7: 4, 8: 3}
    discounts = estimate_good_turing_discounts(np.repeat(list(n), list(n.values())))
    assert 1 - discounts[1] == pytest.approx((2 * 40 / 100 - 0.24) / 0.76)
    assert sum(discounts[count] * frequency for count, frequency in n.items()) == pytest.approx(n[1])


@pytest.mark.parametrize("smoothing", ["kneser-ney", "good-turing"])
def test_spilling_to_disk_gives_same_model(monkeypatch, smoothing):
    rng = random.Random(0)
    text = [[str(int(rng.paretovariate(0.7))) for _ in range(rng.randint(1, 20))] for _ in range(6000)]
    expected = train_silently(text, order=4, smoothing=smoothing)
    spilled_sizes = []
    map_temporary_file = MemoryBudget.map_temporary_file

    def record_spill(budget, size, data=b""):
        spilled_sizes.append(size)
        return map_temporary_file(budget, size, data)

    monkeypatch.setattr(MemoryBudget, "map_temporary_file", record_spill)
    monkeypatch.setattr(ngram_counts, "SLICE_LENGTH", 100)
    monkeypatch.setattr(ngram_counts, "MAX_MERGE_SIZE", 1600)
    assert bytes(train_silently(text, order=4, smoothing=smoothing, memory="1M").file.data) == bytes(expected.file.data)
    assert spilled_sizes


@given(text=CORPORA)
def test_cutoffs_prune_exactly_the_rare_ngrams(text):
    counts = count_ngrams(text, 3)
    expected = [sum(len(ngram) == n and count > n - 1 for ngram, count in counts.items()) for n in (2, 3)]
    assert train_silently(text, cutoffs=[0, 1, 2]).counts[1:] == expected


@pytest.mark.parametrize("repeat_count", [1, 1000])
def test_fallback_discounts_issue_one_warning(repeat_count):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = lm.train(["我 爱 你", "你 爱 我"] * repeat_count)
    assert ["discounts for order" in str(warning.message) for warning in caught] == [True]
    assert sum_next_word_probabilities(model, "我 爱") == pytest.approx(1)


def test_special_tokens_in_text(tmp_path):
    model = train_silently(["a b", "b <unk> a"])
    assert bytes(train_silently(["<s> a b </s>", "", "<s> b <unk> a"]).file.data) == bytes(model.file.data)
    assert model.score("b z a") == model.score("<s> b <unk> a </s>")
    assert model.word_scores("b z a")[1][::3] == ("z", True)
    (tmp_path / "text").write_text("a b\n\na <s> b\n")
    with pytest.raises(KugiriError, match="text, line 3: <s> or </s> is inside"):
        train_silently(tmp_path / "text")
    with pytest.raises(KugiriError, match="is inside"):
        model.score("a </s> b")


def test_corpus_is_never_overwritten_or_misread(tmp_path):
    path = tmp_path / "text"
    kugiri.write_corpus(generate_treebank(5), path, "conllu")
    for text in (str(path), [path]):
        with pytest.raises(KugiriError, match="would be lost"):
            lm.train(text, path)
    for unit in ("word", "character", "id"):
        with pytest.raises(KugiriError, match="looks like CoNLL-U"):
            lm.train(path, unit=unit)


def test_each_unit_produces_its_tokens(zh):
    assert (
        train_silently([zh("他在图书馆。他走了。")]).counts == train_silently(["他在图书馆。他走了。"], model=zh).counts
    )
    assert set(train_silently(["图书 馆"], unit="character").words[3:]) == set("图书馆")
    assert "が/particle" in train_silently(generate_treebank(5), unit="id")
    assert (
        train_silently(["他在图书馆。他走了。"], model=zh).evaluate(["他在图书馆。他走了。"], model=zh).sentences == 2
    )
    assert any(word.startswith("图书馆/") for word in train_silently(["他在图书馆"], model=zh, unit="id").words)
    assert "Blue_Fern" in train_silently([kugiri.Doc.from_words(["Blue Fern", "好"])])
    assert train_silently(["a a b c"], vocabulary_size=1).words == ["<unk>", "<s>", "</s>", "a"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ([], {}, "contains no sentences"),
        ([" ", ""], {}, "contains no sentences"),
        (["a"], {"order": 0}, "order must be"),
        (["a"], {"cutoffs": [2, 1]}, "below that of a lower"),
        (["a"], {"memory": "lots"}, "such as 500M"),
        (["a"], {"smoothing": "add-one"}, "kneser-ney or"),
        (generate_corpus(1), {"unit": "id"}, "lacks tags"),
    ],
)
def test_invalid_input_error_names_cause(text, options, message):
    with pytest.raises(KugiriError, match=message):
        lm.train(text, **options)
