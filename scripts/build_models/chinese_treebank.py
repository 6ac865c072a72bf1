"""UD Chinese GSD as the bundled model needs it: in version 2's labels, and on a different segmentation."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import kugiri
from kugiri import Doc, Token
from kugiri.text.alignment import find_overlapping_tokens
from kugiri.text.constants import ROOT

RELATIONS = {
    "dobj": "obj",
    "case:suff": "compound",
    "case:dec": "case",
    "case:pref": "case",
    "case:aspect": "aux",
    "auxpass": "aux:pass",
    "nsubjpass": "nsubj:pass",
    "csubjpass": "csubj:pass",
    "foreign": "flat:foreign",
    "neg": "advmod",
    "name": "flat:name",
    "mwe": "fixed",
    "remnant": "orphan",
}
# By a word's tag and its relation in version 1.
POS = {
    ("RB", "mark"): "SCONJ",
    ("DEC", "acl:relcl"): "SCONJ",
    ("DEV", "mark"): "SCONJ",
    ("VC", "cop"): "AUX",
    ("AS", "case:aspect"): "AUX",
    ("BB", "auxpass"): "AUX",
    ("BB", "aux:caus"): "ADP",
    ("UH", "discourse"): "PART",
    ("/", "punct"): "PUNCT",
}
NOMINALS = ("NOUN", "PROPN", "PRON", "PART", "NUM", "X")
MODIFIERS = {"ADP": "case", "ADJ": "amod", "NUM": "nummod"}
DATE = re.compile(r"\d{3,4}年代?|\d0年代|\d\d?[月日]|十?[一二三四五六七八九十]月")
SUFFIXES = {"SFN": ("NOUN", "NN"), "SFV": ("VERB", "VV"), "SFA": ("ADJ", "JJ")}


class MutableTree:
    """A sentence's tags and arcs as mutable lists."""

    def __init__(self, doc: Doc) -> None:
        self.words = doc.words
        self.pos, self.tags, self.heads, self.deps = (
            list(doc.annotations[name]) for name in ("pos", "tag", "head", "dep")
        )

    def find_children(self, head: int, *relations: str) -> list[int]:
        return [
            i
            for i, child_head in enumerate(self.heads)
            if child_head == head and (not relations or self.deps[i] in relations)
        ]

    def find_subtree_start(self, token: int) -> int:
        return min([token, *(self.find_subtree_start(child) for child in self.find_children(token) if child < token)])

    def promote(self, token: int, relation: str) -> int:
        """Swap a token with its head, with that head below it. Returns the old head."""
        head = self.heads[token]
        self.heads[token], self.deps[token] = self.heads[head], self.deps[head]
        self.heads[head], self.deps[head] = token, relation
        return head

    def convert_relation(self, i: int) -> str:
        dep, pos, head_pos = self.deps[i], self.pos[i], self.pos[self.heads[i]]
        verbal = head_pos == "VERB" or self.tags[self.heads[i]] == "SFV"
        if dep == "acl:relcl" and self.tags[i] == "DEC":
            return "mark:rel"
        if dep == "acl" and pos == "ADP" and self.heads[i] < i and not verbal:
            return "case"
        if dep == "det" and pos != "DET" and (pos != "PRON" or self.find_children(i)):
            return MODIFIERS.get(pos, "nmod" if pos in NOMINALS else dep)
        if (dep == "nmod" and verbal) or (dep == "advmod" and pos == "NOUN"):
            return "obl"
        return "advcl" if dep == "acl" and verbal else RELATIONS.get(dep, dep)

    def reattach_arcs(self, i: int) -> None:
        """Move the arcs that version 2 attaches elsewhere."""
        head, dep = self.heads[i], self.deps[i]
        if dep == "aux:caus":
            patient = next((child for child in self.find_children(head, "obj") if i < child < head), None)
            if patient is not None:
                self.heads[i], self.deps[i], self.deps[patient] = patient, "case", "obl:patient"
        elif dep == "nmod" and self.tags[i] == "NNB" and head > i:
            numbers = self.find_children(i, "nummod")
            date = self.words[i] in "年月日" and self.tags[head] != "NNB"
            if numbers == [i - 1] == self.find_children(i) and not date:
                self.heads[i - 1], self.heads[i], self.deps[i] = head, i - 1, "clf"
            elif not self.find_children(i):
                self.deps[i] = "clf"
        elif dep == "cop" and self.tags[i] == "VV" and head > i:
            for child in self.find_children(self.promote(i, "xcomp")):
                self.heads[child] = i if child < i or self.deps[child] in ("punct", "mark") else self.heads[child]
        elif dep == "appos" and head > i:
            for child in self.find_children(self.promote(i, "appos")):
                self.heads[child] = i if child < i or self.deps[child] == "case" else self.heads[child]

    def promote_first_clause(self) -> None:
        """Version 1 attaches loosely joined clauses to the last, and version 2 to the first."""
        root = self.heads.index(ROOT)
        clauses = [i for i in self.find_children(root, "dep") if i < root and {"，", "；"} & set(self.words[i:root])]
        if clauses:
            self.promote(clauses[0], "parataxis")
            for clause in clauses[1:]:
                self.heads[clause], self.deps[clause] = clauses[0], "parataxis"
            for punctuation in self.find_children(root, "punct"):
                self.heads[punctuation] = clauses[0] if punctuation == len(self.words) - 1 else root

    def reattach_conjunctions(self) -> None:
        """A conjunction or a comma between conjuncts belongs to the one that follows, and other commas to the left."""
        for i, dep in enumerate(self.deps):
            if dep in ("conj", "parataxis", "appos") and self.heads[i] < i:
                before = self.find_subtree_start(i) - 1
                while before > self.heads[i] and (self.deps[before] == "cc" or self.words[before] in "，、；,;/-"):
                    if self.find_children(before) or self.deps[before] not in ("cc", "punct"):
                        break
                    self.heads[before] = i
                    before -= 1
        for i, word in enumerate(self.words):
            if (
                word in "，,"
                and self.heads[i] > i > 0
                and self.deps[i] == "punct"
                and self.find_subtree_start(self.heads[i]) < i
            ):
                top = i - 1
                while self.heads[top] != ROOT and self.heads[top] < i and self.deps[top] != "parataxis":
                    top = self.heads[top]
                self.heads[i] = top


def convert_to_version_2(doc: Doc, entities: Doc | None = None) -> Doc:
    """A sentence of release 1.4 in the labels and attachments of version 2. `entities` show people's names."""
    tree = MutableTree(doc)
    tree.pos, tree.deps = (
        [POS.get((token.tag, token.dep), token.pos.replace("CONJ", "CCONJ")) for token in doc],
        [tree.convert_relation(i) for i in range(len(doc))],
    )
    for entity in entities.entities if entities and entities.words == doc.words else ():
        first, *rest = entity.indices
        if entity.label == "PER" and rest and tree.heads[first] == rest[-1] and tree.pos[rest[-1]] != "PART":
            for child in tree.find_children(tree.promote(first, "flat:name")):
                tree.heads[child] = first
                tree.deps[child] = "flat:name" if child in rest and tree.deps[child] != "punct" else tree.deps[child]
    for i in range(len(doc)):
        tree.reattach_arcs(i)
    tree.promote_first_clause()
    tree.reattach_conjunctions()
    columns = {"pos": tree.pos, "tag": tree.tags, "head": tree.heads, "dep": tree.deps}
    return Doc.from_words(doc.words, columns, text=doc.text, one_sentence=True)


def project_entity_tags(source: Doc, words: Doc) -> list[str]:
    """The entities of one document on another's words of the same text. Those that split a word are omitted."""
    tags = ["O"] * len(words)
    for name in source.entities:
        span = words.get_span(name.start, name.end)
        if len(span) and (span[0].start, span[-1].end) == (name.start, name.end):
            tags[span.indices.start : span.indices.stop] = [f"B-{name.label}", *[f"I-{name.label}"] * (len(span) - 1)]
    return tags


def add_entities(doc: Doc, entities: Doc | None) -> Doc:
    """With the entities of the same sentence in another corpus."""
    columns = {}
    if entities:
        columns["entity"] = project_entity_tags(
            Doc.from_words(entities.words, entities.annotations), Doc.from_words(doc.words)
        )
    return Doc(doc.text, doc.gaps, {**doc.annotations, **columns}, one_sentence=True)


class SegmentationStandard:
    """How often a corpus in natural words has a string as one word, and as two."""

    def __init__(self, sentences: Sequence[list[str]]) -> None:
        self.words = Counter(word for words in sentences for word in words)
        self.pairs = Counter(pair for words in sentences for pair in pairwise(words))

    def should_merge(self, first: Token, second: Token) -> bool:
        """Whether two units are a date, or are linked and one word in this standard."""
        if first.pos == "NUM" and DATE.fullmatch(first.text + second.text):
            return True
        linked = first.head == second or second.head == first
        bound = len(first.text) == 1 and first.pos == "VERB" and second.text == "于"
        return linked and (bound or self.words[first.text + second.text] > self.pairs[first.text, second.text])


def merge_natural_words(doc: Doc, standard: SegmentationStandard | None = None) -> Doc:
    """UD's Chinese units joined as GCDT joins them: affixes to their stems (科学家), and a person's names.

    With a `standard`, so are dates and the pairs that it joins, such as 成为.
    """
    gaps = bytearray(doc.gaps)
    for token in doc:
        if (token.tag or "").startswith("SF"):
            gaps[token.start] = kugiri.JOINED
        elif (token.tag or "").startswith("PF"):
            gaps[token.end] = kugiri.JOINED
    for first, second in pairwise(doc) if standard else ():
        if first.end == second.start and gaps[first.start] != kugiri.JOINED and standard.should_merge(first, second):
            gaps[first.end] = kugiri.JOINED
    for entity in doc.entities:
        if entity.label == "PER" and not entity.text.isascii() and (len(entity.text) <= 3 or "·" in entity.text):
            gaps[entity.start + 1 : entity.end] = [kugiri.JOINED] * (len(entity.text) - 1)
    return Doc(doc.text, gaps)


def project_annotations(doc: Doc, words: Doc) -> Doc:
    """A fully annotated sentence, projected onto another segmentation of the same text.

    A word that joins several is annotated as the highest of them. Of the parts of a split word, the last stands for it.
    """
    heads = doc.annotations["head"]
    new_index_by_old = [find_overlapping_tokens(words, token)[-1] for token in doc]

    def compute_depth(token: int) -> int:
        return 0 if heads[token] == ROOT else 1 + compute_depth(heads[token])

    columns: dict[str, list[Any]] = {name: [None] * len(words) for name in ("pos", "tag", "head", "dep")}
    for word in words:
        parts = [i for i in find_overlapping_tokens(doc, word) if new_index_by_old[i] == word.index]
        if parts:
            top = doc[min(reversed(parts), key=compute_depth)]
            pos, tag = top.pos, top.tag
            if len(parts) > 1 and tag in SUFFIXES:
                named = top.entity not in (None, "O") and doc[parts[0]].entity != "O"
                pos, tag = ("PROPN", "NNP") if named else SUFFIXES[tag]
            elif DATE.fullmatch(word.text):
                pos, tag = "NOUN", "NN"
            head = ROOT if heads[top.index] == ROOT else new_index_by_old[heads[top.index]]
            dep = "nmod" if top.dep == "nummod" and pos == "NOUN" else top.dep
            for name, value in (("pos", pos), ("tag", tag), ("head", head), ("dep", dep)):
                columns[name][word.index] = value
    if "entity" in doc.annotations:
        columns["entity"] = project_entity_tags(doc, words)
    return Doc(doc.text, words.gaps, columns, one_sentence=True)
