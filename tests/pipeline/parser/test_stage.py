"""The parsing kernel against a slow reference implementation of arc scoring, pruning, decoding and labeling."""

import math
import random
from typing import NamedTuple

import numpy as np
import pytest
from support.reference_decoding import find_best_tree, is_tree, rank_tree
from support.reference_linear import compute_scores, create_random_features, create_random_model, softmax

from kugiri.pipeline.component import encode_constraints
from kugiri.pipeline.features.lexeme_table import get_feature_column
from kugiri.pipeline.parser.stage import ParserStage, ParserWorkspace
from kugiri.pipeline.parser.templates import ARC_CONTEXT_FEATURE_NAMES
from kugiri.util.hashing import hash_string

RELATIONS = ["nsubj", "obj", "obl"]
COARSE_TEMPLATES = ["d.word+h.word+side", "d.word_before+h.word_after+distance", "d.word_after+h.word_before+h.word"]
FINE_TEMPLATES = [*COARSE_TEMPLATES, "rank+belief", "chosen+d.relation", "h.parent_word+h.relation+d.word"]
FALLBACK_ARC_SCORE = -1e4


class Parse(NamedTuple):
    kept_heads: list  # for each token, a dict from head to probability, the most probable first
    heads: list
    relations: list
    head_probabilities: list
    relation_probabilities: list


def build_context(words, previous, dependent, head):
    """Return the atomic features that the templates above use. `previous` is the previous stage's `Parse`."""
    context = dict.fromkeys(ARC_CONTEXT_FEATURE_NAMES, 0)
    padded_words = [*words, 0]  # also at index -1
    for prefix, token in (("d", dependent), ("h", head)):
        if token >= 0:
            context[f"{prefix}.word"] = words[token]
            context[f"{prefix}.word_before"] = padded_words[token - 1]
            context[f"{prefix}.word_after"] = padded_words[token + 1]
            if previous and previous.heads[token] >= 0:
                relation = previous.relations[token]
                context[f"{prefix}.relation"] = hash_string(relation) >> 5 | RELATIONS.index(relation) << 27
                context[f"{prefix}.parent_word"] = words[previous.heads[token]]
    if head >= 0:
        context["side"] = 2 if head > dependent else 1
        context["distance"] = context["side"] + 4 * (abs(head - dependent) - 1)  # exact below 7 tokens
    if previous:
        context["chosen"] = int(previous.heads[dependent] == head)
    return context


def score_heads(model, words, previous, token):
    """Return the probability of each candidate head."""
    if previous:
        candidates = list(previous.kept_heads[token])
    else:
        candidates = [-1 if head == token else head for head in range(len(words))]
    scores = []
    for rank, head in enumerate(candidates):
        context = build_context(words, previous, token, head)
        if previous:
            probability = previous.kept_heads[token][head]
            context["rank"] = 1 + min(rank, 4)
            context["belief"] = int(10 + math.log((probability + 0.001) / (1.001 - probability)))
        scores.append(compute_scores(model, context, 1)[0])
    return dict(zip(candidates, softmax(np.array(scores)), strict=True))


def prune_heads(probabilities, threshold):
    best, *others = sorted(probabilities, key=lambda head: -probabilities[head])
    kept = [best, *(head for head in others if probabilities[head] >= max(threshold, 1e-6))]
    return {head: probabilities[head] for head in kept}


def build_arc_scores(kept_heads, fixed_heads):
    """Return the kept arcs, and fallback arcs into the top of each fixed subtree."""
    arc_scores = [{head: math.log(probability) for head, probability in heads.items()} for heads in kept_heads]
    tops = list(range(len(fixed_heads)))
    for _ in fixed_heads:
        tops = [top if fixed_heads[top] in (None, -1) else fixed_heads[top] for top in tops]
    for token, top in enumerate(tops):
        if fixed_heads[top] is None:
            arc_scores[top].setdefault(-1, 2 * FALLBACK_ARC_SCORE)
            for neighbor in (token - 1, token + 1):
                if 0 <= neighbor < len(tops) and tops[neighbor] != top:
                    arc_scores[top].setdefault(neighbor, FALLBACK_ARC_SCORE)
    return arc_scores


def parse_with_reference(stage, words, fixed_heads, previous, heads):
    """Run one stage. `heads` is the kernel's tree, which is taken if it is among the best, since trees can tie."""
    arc_model, relation_model, threshold = stage
    kept_heads = []
    for token, fixed_head in enumerate(fixed_heads):
        probabilities = score_heads(arc_model, words, previous, token) if fixed_head is None else {fixed_head: 1.0}
        kept_heads.append(prune_heads(probabilities, threshold))
    arc_scores = build_arc_scores(kept_heads, fixed_heads)
    assert is_tree(heads)
    assert rank_tree(heads, arc_scores) == pytest.approx(rank_tree(find_best_tree(arc_scores), arc_scores), abs=1e-3)

    parse = Parse(kept_heads, heads, [], [], [])
    for token, head in enumerate(heads):
        retained = sum(previous.kept_heads[token].values()) if previous and not threshold else 1
        parse.head_probabilities.append(retained * kept_heads[token].setdefault(head, 0))
        scores = compute_scores(relation_model, build_context(words, previous, token, head), len(RELATIONS))
        parse.relations.append(RELATIONS[scores.argmax()] if head >= 0 else "root")
        parse.relation_probabilities.append(softmax(scores).max() if head >= 0 and not threshold else 1)
    return parse


@pytest.mark.parametrize("seed", range(40))
def test_each_stage_matches_the_reference(seed):
    rng = random.Random(seed)
    token_count = rng.randint(1, 5)
    features = create_random_features(seed, token_count)
    words = get_feature_column(features, "word").tolist()
    fixed_heads = [None] * token_count
    if seed % 2:
        order = rng.sample(range(token_count), token_count)
        for rank, token in enumerate(order):
            if rng.random() < 0.4:
                fixed_heads[token] = rng.choice(order[:rank] or [-1])
    stages = []
    previous = None
    for index, threshold in enumerate((rng.choice([0.02, 0.3]), 0.1, 0)):
        templates = FINE_TEMPLATES if index else COARSE_TEMPLATES
        arc_model = create_random_model((seed, index, 0), templates, ARC_CONTEXT_FEATURE_NAMES)
        relation_model = create_random_model((seed, index, 1), templates, ARC_CONTEXT_FEATURE_NAMES)
        stages.append(ParserStage(arc_model, relation_model, RELATIONS, threshold))
        workspace = ParserWorkspace(features)
        workspace.set_annotations(encode_constraints(fixed_heads), None)
        workspace.parse(stages, [0, token_count])
        heads, relations = workspace.get_arcs([0, token_count], RELATIONS, "root")
        head_probabilities, relation_probabilities = workspace.get_probabilities()

        previous = parse_with_reference((arc_model, relation_model, threshold), words, fixed_heads, previous, heads)
        assert relations == previous.relations
        assert head_probabilities == pytest.approx(previous.head_probabilities, abs=1e-5)
        assert relation_probabilities == pytest.approx(previous.relation_probabilities, abs=1e-5)


def test_a_head_outside_its_sentence_is_rejected():
    workspace = ParserWorkspace(create_random_features(0, 4))
    workspace.set_annotations(encode_constraints([3, None, None, None]), None)
    with pytest.raises(ValueError, match=r"token 0 has the head 3; expected another token in \[0, 2\)"):
        workspace.parse([], [0, 2, 4])
