"""Compiled feature extraction, scoring and decoding against reference implementations."""

from functools import cache
from itertools import combinations, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.synthetic_corpus import any_text, generate_corpus, generate_words, synthetic_text

import kugiri
from kugiri import BOUNDARY, JOINED, OPEN, Doc
from kugiri.pipeline.segmenter.tag_schemes import STATE_NAMES, TRANSITIONS
from kugiri.pipeline.segmenter.templates import NGRAM_OFFSETS, ROW_SIZE, STATE_COUNT, TEMPLATE_SETS, FeatureType
from kugiri.pipeline.segmenter.training.trainable_model import TrainableSegmenterModel
from kugiri.serialization.model_file import ModelFile
from kugiri.text.constants import PADDING


@cache
def train_model(templates):
    lexicon = kugiri.Lexicon(generate_words())
    nlp = kugiri.train(generate_corpus(40), lexicons=lexicon, templates=templates, margin=0, prune=0.05)
    return nlp, TrainableSegmenterModel.from_model(nlp.segmenter_model)


def compute_coverage(word_spans, index):
    coverage = 0
    for start, end in word_spans:
        length_bit = 1 << min(end - start - 2, 3)
        if index == start:
            coverage |= length_bit
        elif index == end - 1:
            coverage |= length_bit << 4
        elif start < index < end:
            coverage |= length_bit << 8
    return coverage


def compute_feature_id(trainable, properties, feature_type, index):
    symbols = [value & 0xFFFF for value in properties]
    if feature_type == FeatureType.UNIGRAM:
        return symbols[index]
    if feature_type == FeatureType.CLASS_TRIGRAM:
        first, second, third = (value >> 16 & 31 for value in properties[index : index + 3])
        return first << 10 | second << 5 | third
    if feature_type in NGRAM_OFFSETS:
        key = [symbols[index + offset] for offset in NGRAM_OFFSETS[feature_type]]
        keys = trainable.ngrams[feature_type].tolist()
        return keys.index(key) + 1 if key in keys else 0

    text = "".join(map(chr, symbols))
    spans = [(start, end) for start, end in combinations(range(len(text) + 1), 2) if text[start:end] in trainable.words]
    if feature_type == FeatureType.COVERAGE:
        return compute_coverage(spans, index)
    if feature_type == FeatureType.SHORT_WORD:
        matches = [text[start:end] for start, end in spans if end - start == 2 and start == index]
    elif feature_type == FeatureType.WORD_START:
        matches = [text[start:end] for start, end in spans if end - start > 2 and start == index]
    else:
        matches = [text[start:end] for start, end in spans if end - start > 2 and end - 1 == index]
    return trainable.words[max(matches, key=len)] if matches else 0


def compute_state_scores(model, trainable, text):
    """Return the scores [characters, states]."""
    properties = np.pad(np.frombuffer(model.alphabet.encode_to_arrays(text)[0], np.uint32), PADDING).tolist()
    weights = np.frombuffer(model.weights, np.int16).reshape(-1, ROW_SIZE)
    scores = np.zeros((len(text), STATE_COUNT), int)
    for index, template in product(range(len(text)), model.layout.templates):
        feature_id = compute_feature_id(trainable, properties, template.feature_type, PADDING + index + template.shift)
        scores[index] += weights[template.first_row + template.stride * feature_id, :STATE_COUNT]
    return scores


def compute_path_score(model, scores, gaps):
    state_names = []
    for length in np.diff([index for index, gap in enumerate(gaps) if gap == BOUNDARY]):
        if length == 1:
            state_names.append("S")
        else:
            state_names += [*["B", "B2", "B3", *("M" * length)][: length - 1], "E"]
    states = [STATE_NAMES.index(name) for name in state_names]
    transition_score = sum(model.transitions[TRANSITIONS.index(pair)] for pair in pairwise(states))
    return transition_score + sum(row[state] for row, state in zip(scores, states, strict=True))


@pytest.mark.parametrize("templates", TEMPLATE_SETS)
@given(text=synthetic_text.map(lambda text: text[:9]), data=st.data())
def test_decoding_marginals_and_explanations_match_exhaustive_search(templates, text, data):
    nlp, trainable = train_model(templates)
    model = nlp.segmenter_model
    gap_values = st.sampled_from([OPEN, OPEN, OPEN, BOUNDARY, JOINED])
    constraints = [BOUNDARY, *(data.draw(gap_values) for _ in text[1:]), BOUNDARY]
    scores = compute_state_scores(model, trainable, text)
    paths = list(product(*([BOUNDARY, JOINED] if gap == OPEN else [gap] for gap in constraints)))
    path_scores = np.array([compute_path_score(model, scores, gaps) for gaps in paths])
    doc = nlp(Doc(text, constraints))
    assert path_scores[paths.index(tuple(doc.gaps))] == path_scores.max()

    divisor = model.scale * model.temperature
    potentials = np.exp((path_scores - path_scores.max()) / divisor)
    expected = potentials @ (np.array(paths) == BOUNDARY) / potentials.sum()
    assert doc.gap_probabilities == pytest.approx(expected, abs=1e-4)

    best_path = list(nlp(text).gaps)
    for explanation in nlp.explain(text):
        flipped = best_path.copy()
        flipped[explanation.offset] = JOINED if explanation.cut else BOUNDARY
        margin = compute_path_score(model, scores, best_path) - compute_path_score(model, scores, flipped)
        assert sum(weight for _, weight in explanation.features) == pytest.approx(margin / divisor, abs=1e-6)


@given(lines=st.lists(any_text, min_size=2, max_size=4))
def test_the_probabilities_of_a_line_do_not_depend_on_other_lines(small_segmenter, lines):
    expected = [probability for line in lines for probability in small_segmenter(line).gap_probabilities]
    assert small_segmenter("\n".join(lines)).gap_probabilities == pytest.approx(expected)


@pytest.mark.parametrize("templates", TEMPLATE_SETS)
def test_a_model_round_trips_through_its_trainable_form(templates):
    nlp, trainable = train_model(templates)
    rebuilt = ModelFile.build(trainable.to_arrays())
    for key in ("words.cells", "words.roots", "words.pages", "words.vocabulary"):
        assert rebuilt.get_buffer(key) == nlp.file.get_buffer(key)
    difference = rebuilt.get_ndarray("words.weights.0").astype(int) - nlp.file.get_ndarray("words.weights.0")
    assert np.abs(difference).max() <= 2


def test_extreme_weights_do_not_overflow_on_a_long_line():
    trainable = TrainableSegmenterModel.from_model(train_model("six")[0].segmenter_model)
    trainable.weights[:] = [1, -1, -1, -1, -1, -1]
    nlp = kugiri.Analyzer(ModelFile.build(trainable.to_arrays()))
    assert len(nlp.cut("字" * 3_000_000)) == 3_000_000
