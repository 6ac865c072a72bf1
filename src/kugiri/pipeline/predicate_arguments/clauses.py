"""A document's dependency trees, indexed for the rules that find predicates and arguments."""

from typing import NamedTuple

import cython

from kugiri.text.constants import ROOT
from kugiri.text.doc import Doc
from kugiri.text.punctuation import CLOSING_BRACKETS

# An argument's span extends at most this many tokens from its head.
MAX_SPAN_DISTANCE = 200
NON_PREDICATE_RELATIONS = frozenset("aux cop case mark fixed compound punct flat goeswith cc".split())
# The relations of the tokens that are trimmed from the ends of an argument's span.
TRIMMED_RELATIONS = frozenset({"case", "mark", "punct", "cc", "fixed"})
CLOSING_BY_OPENING = CLOSING_BRACKETS | {"(": ")", "[": "]", "{": "}"}
OPENING_BY_CLOSING = {closing: opening for opening, closing in CLOSING_BY_OPENING.items()}


class ArgumentCandidate(NamedTuple):
    """A token that may be the head of an argument.

    Attributes:
        token: Its index.
        role: The role that the rules give it, or None for no argument.
        marker: The evidence for that role: its particles or preposition, "relative", "shared" or "time".
        is_unambiguous: If true, the ranker may change the role but not drop the argument, and gives the role to no
            other candidate.
        is_required: If true, the ranker may not drop the argument. It is a subject or a time expression.
    """

    token: int
    role: str | None
    marker: str
    is_unambiguous: bool = False
    is_required: bool = False


@cython.final
@cython.cclass
class ClauseTree:
    """The columns of a parsed document, with each token's children and the first and last token of its subtree.

    `relations` are `deps` without their subtypes.
    """

    words = cython.declare(list, visibility="readonly")
    heads = cython.declare(list, visibility="readonly")
    deps = cython.declare(list, visibility="readonly")
    pos = cython.declare(list, visibility="readonly")
    tags = cython.declare(list, visibility="readonly")
    entities = cython.declare(list, visibility="readonly")
    relations = cython.declare(list, visibility="readonly")
    children = cython.declare(list, visibility="readonly")
    subtree_first = cython.declare(list, visibility="readonly")
    subtree_last = cython.declare(list, visibility="readonly")

    def __init__(self, doc: Doc) -> None:
        token: cython.Py_ssize_t
        self.words = doc.words
        token_count = len(self.words)
        self.heads = doc.column("head")
        self.deps = doc.column("dep")
        self.pos = doc.column("pos") or [None] * token_count
        self.tags = doc.column("tag") or [None] * token_count
        self.entities = doc.column("entity") or [None] * token_count
        self.relations = [dep.partition(":")[0] if ":" in dep else dep for dep in self.deps]
        self.children = [[] for _ in range(token_count + 1)]  # the last, at index ROOT, lists the roots
        for token, head in enumerate(self.heads):
            self.children[head].append(token)
        breadth_first_order = self.children[ROOT].copy()
        for token in breadth_first_order:
            breadth_first_order += self.children[token]
        first = self.subtree_first = list(range(token_count))
        last = self.subtree_last = list(range(token_count))
        for token in reversed(breadth_first_order):
            head = self.heads[token]
            if head != ROOT:
                if first[token] < first[head]:
                    first[head] = first[token]
                if last[token] > last[head]:
                    last[head] = last[token]

    def find_children(self, token: int, *relations: str) -> list[int]:
        return [child for child in self.children[token] if self.relations[child] in relations]

    def find_predicates(self) -> list[int]:
        """Return the verbs and adjectives that are not function words, and each head of a subject, object or copula."""
        token: cython.Py_ssize_t
        predicates = set()
        for token, relation in enumerate(self.relations):
            if relation in ("cop", "nsubj", "csubj", "obj"):
                predicates.add(self.heads[token])
            pos = self.pos[token]
            is_verbal = pos == "VERB" or (pos == "ADJ" and relation not in ("amod", "advmod"))
            if is_verbal and relation not in NON_PREDICATE_RELATIONS:
                predicates.add(token)
        return sorted(predicates - {ROOT})

    def find_argument_span(self, token: int, predicate: int) -> tuple[int, int]:
        """Return the first and last token of an argument: its subtree, trimmed, and extended to whole entities."""
        min_token = max(token - MAX_SPAN_DISTANCE, 0)
        first = max(self.subtree_first[token], min_token)
        last = min(self.subtree_last[token], token + MAX_SPAN_DISTANCE)
        if first <= predicate <= last:
            # `token` is the head of a relative clause, and the span excludes that clause.
            if predicate < token:
                first = min(self.subtree_last[predicate] + 1, token)
            else:
                last = max(self.subtree_first[predicate] - 1, token)
        if self.heads[predicate] == token and len(self.children[token]) < MAX_SPAN_DISTANCE:
            # It also excludes the clause of which `token` is itself the predicate.
            for child in self.children[token]:
                if token < child <= last and self.relations[child] in ("cop", "aux"):
                    last = child - 1
                elif first <= child < token and self.relations[child] == "cop":
                    first = child + 1
        while first < token and self.is_trimmed(first, token, first + 1, last + 1):
            first += 1
        while last > token and self.is_trimmed(last, token, first, last):
            last -= 1
        while first > min_token and first - 1 != predicate and self.continues_entity(first):
            first -= 1
        end_limit = min(len(self.words), token + MAX_SPAN_DISTANCE)
        while last + 1 < end_limit and last + 1 != predicate and self.continues_entity(last + 1):
            last += 1
        return first, last

    @cython.cfunc
    def is_trimmed(self, token: int, head: int, start: int, end: int) -> bool:
        """Return whether `token` is trimmed from the span of `head`, whose other tokens are [start, end)."""
        relation = self.relations[token]
        if relation == "punct":
            matching_bracket = (CLOSING_BY_OPENING if token < head else OPENING_BY_CLOSING).get(self.words[token])
            return not matching_bracket or matching_bracket not in self.words[start:end]
        if relation == "mark" and self.pos[token] == "PART" and token > head:
            return False  # a quoted sentence keeps its final particle, such as ね
        marker = self.heads[token] if relation == "fixed" else token
        return relation in TRIMMED_RELATIONS and self.heads[marker] == head

    @cython.cfunc
    def continues_entity(self, token: int) -> bool:
        return (self.entities[token] or "O")[0] == "I"
