"""Reference decoders, which enumerate every structure."""

from itertools import product

# By whether a token continues a span, and whether the next token does.
PREFIXES = {(False, True): "B", (True, True): "I", (True, False): "L", (False, False): "U"}


def is_tree(heads):
    for node in range(len(heads)):
        for _ in heads:
            node = heads[node] if node >= 0 else node
        if node >= 0:
            return False
    return True


def rank_tree(heads, arc_scores):
    """Return a key that is greatest for the best tree: the fewest roots, and then the highest score."""
    return -list(heads).count(-1), sum(arc_scores[node][head] for node, head in enumerate(heads))


def find_best_tree(arc_scores):
    """`arc_scores` has, for each node, a dict from its possible heads to their scores."""
    return list(max(filter(is_tree, product(*arc_scores)), key=lambda heads: rank_tree(heads, arc_scores)))


def convert_to_bilou_states(tags, type_count):
    """Return the BILOU state of each BIO tag, or None if the sequence is illegal."""
    states = []
    for previous, tag, following in zip([0, *tags], tags, [*tags[1:], 0], strict=False):
        if tag == 0:
            states.append(4 * type_count)
            continue
        span_type, is_inside = divmod(tag - 1, 2)
        if is_inside and (previous - 1) // 2 != span_type:
            return None
        is_continued = following == 2 + 2 * span_type
        prefix = PREFIXES[bool(is_inside), is_continued]
        states.append(4 * span_type + "BILU".index(prefix))
    return states


def score_bilou_sequences(scores, constraints):
    """Return the score of every legal BIO sequence that satisfies `constraints`."""
    type_count = len(scores[0]) // 4
    choices = [[tag] if tag >= 0 else range(2 * type_count + 1) for tag in constraints]
    sequence_scores = {}
    for tags in product(*choices):
        if states := convert_to_bilou_states(tags, type_count):
            sequence_scores[tags] = sum(float(row[state]) for row, state in zip(scores, states, strict=True))
    return sequence_scores


def sample_bilou_constraints(rng, scores):
    """Return about a third of the tags of a random legal sequence, and -2 for the others."""
    tags = rng.choice(list(score_bilou_sequences(scores, [-2] * len(scores))))
    return [rng.choice([tag, -2, -2]) for tag in tags]
