from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.reference_lm import train_silently
from support.synthetic_corpus import generate_corpus

from kugiri import lm
from kugiri.lm.constants import END
from kugiri.lm.conversion.beam_search import BeamSearch, CandidateList

# The candidate word ids at each position.
LATTICES = st.lists(st.sets(st.integers(3, 12), min_size=1, max_size=3), max_size=5)


@pytest.fixture(scope="module")
def models():
    backoff = train_silently(generate_corpus(200), order=4)
    composite = train_silently(generate_corpus(200), kind="composite", classes=5)
    return {"back-off": backoff, "composite": composite, "mixture": lm.mix([backoff, composite], weights=[1, 1]).model}


@given(kind=st.sampled_from(["back-off", "composite", "mixture"]), lattice=LATTICES)
def test_wide_beam_matches_exhaustive_search(models, kind, lattice):
    main_model = models[kind]
    second_model = models["back-off"]  # It scores each word twice, with weight 0.5.
    edges = []
    for position, word_ids in enumerate(lattice):
        candidates = [(f"{word_id} ", [[word_id], [word_id, word_id]], -word_id / 7) for word_id in word_ids]
        edges.append((position, position + 1, CandidateList(candidates)))
    edges.append((len(lattice), len(lattice) + 1, CandidateList([("", [[END], [END]], 0)])))

    def score_path(path):
        main_score = main_model.score([main_model.words[word_id] for word_id in path])
        second_score = second_model.score([second_model.words[word_id] for word_id in path for _ in range(2)])
        return main_score + second_score / 2 - sum(path) / 7

    search = BeamSearch([(main_model.table, 1), (second_model.table, 0.5)], top=4, beam_width=999, beam_threshold=99)
    scores = [score for score, _ in search.find_best_paths(edges, len(lattice) + 1)]
    expected = sorted(map(score_path, product(*lattice)), reverse=True)[:4]
    assert scores == pytest.approx(expected, abs=1e-4)
