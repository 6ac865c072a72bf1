"""The rules for arguments in Chinese, English and other languages, over Universal Dependencies relations.

A role is that of the active clause, or a preposition.
"""

from kugiri.pipeline.predicate_arguments.clauses import ArgumentCandidate, ClauseTree
from kugiri.text.constants import ROOT

SUBJECT = "subject"
OBJECT = "object"
TIME = "time"
ROLE_BY_RELATION = {
    "nsubj": SUBJECT,
    "csubj": SUBJECT,
    "obj": OBJECT,
    "dobj": OBJECT,
    "iobj": "indirect object",
    "ccomp": "clause",
    "obl": "oblique",
}
OBJECT_MARKERS = frozenset("把将將")
# The Chinese treebank tags many prepositions as verbs, with the phrase as their object.
COVERBS = frozenset("在 正在 给 給 用 对 對 从 從 向 跟 往 与 與 为 為 于 於 以 到 通过 通過".split())
# It attaches a preposition that follows a verb, as in 放在桌子上, to that verb.
POSTVERBAL_PREPOSITIONS = frozenset("在到给給成为為于於至向往作自")
PASSIVE_MARKER = "被"
# The most coordinated verbs across which a subject is shared.
MAX_VERB_CHAIN_LENGTH = 10
# The most children of another verb that are searched, which keeps the rules linear in time.
MAX_SEARCHED_CHILDREN = 50
RELATIVE_PRONOUNS = frozenset({"who", "whom", "which", "that"})


def get_preceding_marker(tree: ClauseTree, token: int, predicate: int) -> str:
    """Return the word that introduces a preverbal phrase. The parser may attach 把 or 被 to the verb or to the noun."""
    start = tree.subtree_first[token]
    if token > predicate or tree.pos[token] == "VERB":
        return ""
    if tree.heads[start] == token and tree.relations[start] in ("case", "aux"):
        return str(tree.words[start])
    is_attached_to_verb = start > 0 and tree.heads[start - 1] == predicate and tree.pos[start - 1] != "ADV"
    return tree.words[start - 1] if is_attached_to_verb else ""


def is_passive(tree: ClauseTree, predicate: int) -> bool:
    """In "was arrested and charged", both verbs are passive."""
    children = tree.children[predicate]
    is_coordinated_participle = tree.relations[predicate] == "conj" and tree.tags[predicate] == "VBN"
    if is_coordinated_participle and not tree.find_children(predicate, "aux", "nsubj"):
        children = tree.children[tree.heads[predicate]][:MAX_SEARCHED_CHILDREN]
    for child in children:
        if tree.deps[child].endswith("pass"):
            return True
        if child < predicate and PASSIVE_MARKER in (tree.words[child], get_preceding_marker(tree, child, predicate)):
            return True
    return False


def get_preposition(tree: ClauseTree, token: int) -> str:
    """Return the first adposition of `token` with those that follow it directly, as in "out of"."""
    adpositions = tree.find_children(token, "case")[:3]
    if not adpositions:
        return ""
    end = adpositions[0] + 1
    while end < token and (end in adpositions or tree.relations[end] == "fixed"):
        end += 1
    return " ".join(tree.words[adpositions[0] : end]).lower()


def is_coverb(tree: ClauseTree, token: int) -> bool:
    precedes_verb = tree.heads[token] > token and tree.deps[token] in ("advcl", "acl")
    return precedes_verb and tree.words[token] in COVERBS and not tree.find_children(token, "nsubj")


def find_predicates(tree: ClauseTree) -> list[int]:
    return [token for token in tree.find_predicates() if not is_coverb(tree, token)]


def find_dependent_candidates(tree: ClauseTree, predicate: int, subject_role: str) -> list[ArgumentCandidate]:
    """Return the arguments that depend on `predicate`. `subject_role` is the role of its syntactic subject."""
    candidates = []
    postverbal_preposition = ""
    for child in tree.children[predicate]:
        word = tree.words[child]
        relation = tree.relations[child]
        role = TIME if tree.deps[child].endswith(":tmod") else ROLE_BY_RELATION.get(relation)
        if is_coverb(tree, child):
            if objects := tree.find_children(child, "obj", "dobj"):
                candidates.append(ArgumentCandidate(objects[0], word.removeprefix("正"), word))
        elif child > predicate and word in POSTVERBAL_PREPOSITIONS and not role:
            postverbal_preposition = word
        if not role and not (relation == "nmod" and tree.pos[predicate] in ("VERB", "ADJ")):
            continue
        is_required = role in (SUBJECT, TIME)
        preposition = get_preposition(tree, child)
        preceding_marker = get_preceding_marker(tree, child, predicate)
        if role == TIME and not preposition and preceding_marker not in COVERBS:
            pass  # In 将明天出发, 将 is an auxiliary and marks no object.
        elif preceding_marker in OBJECT_MARKERS:
            role = OBJECT
        elif preceding_marker == PASSIVE_MARKER or tree.deps[child] == "obl:agent":
            role = SUBJECT
        elif postverbal_preposition and not preposition and role != "clause":
            role = postverbal_preposition
            postverbal_preposition = ""
        elif preceding_marker in COVERBS and not preposition:
            role = preceding_marker
        elif role == SUBJECT:
            role = subject_role
        elif preposition and role != "clause":
            role = preposition
        if role:
            candidates.append(ArgumentCandidate(child, role, preposition, is_required=is_required))
    return candidates


def find_shared_subject(tree: ClauseTree, predicate: int) -> int | None:
    """Return the subject of a verb that `predicate` is coordinated with, or the controller of an `xcomp`."""
    for _ in range(MAX_VERB_CHAIN_LENGTH):
        relation = tree.relations[predicate]
        predicate = tree.heads[predicate]
        if relation not in ("conj", "xcomp") or predicate == ROOT:
            break
        for controller_relation in ("obj", "nsubj") if relation == "xcomp" else ("nsubj",):
            for child in tree.children[predicate][:MAX_SEARCHED_CHILDREN]:
                if tree.relations[child] == controller_relation:
                    return int(child)
    return None


def find_candidates(tree: ClauseTree, predicate: int) -> list[ArgumentCandidate]:
    subject_role = SUBJECT
    if is_passive(tree, predicate):
        # In "he was given tea", the subject is the indirect object.
        retains_object = tree.words[predicate].isascii() and tree.find_children(predicate, "obj")
        subject_role = ROLE_BY_RELATION["iobj"] if retains_object else OBJECT
    candidates = find_dependent_candidates(tree, predicate, subject_role)
    roles = {candidate.role for candidate in candidates}
    head = tree.heads[predicate]
    is_verb = tree.pos[predicate] == "VERB"
    if tree.deps[predicate] == "acl:relcl" and head != ROOT:
        # The head of a relative clause replaces the relative pronoun, or fills the first missing role.
        for index, candidate in enumerate(candidates):
            if tree.words[candidate.token].lower() in RELATIVE_PRONOUNS:
                candidates[index] = ArgumentCandidate(head, candidate.role, "relative")
                return candidates
        missing_role = None
        if subject_role not in roles:
            missing_role = subject_role
        elif is_verb and OBJECT not in roles:
            missing_role = OBJECT
        candidates.append(ArgumentCandidate(head, missing_role, "relative"))
    elif is_verb and subject_role not in roles:
        subject = find_shared_subject(tree, predicate)
        if subject is not None and subject < predicate:
            candidates.append(ArgumentCandidate(subject, subject_role, "shared"))
    return candidates


def get_forbidden_roles(tree: ClauseTree, predicate: int) -> tuple[str, ...]:
    return ()


def get_active_roles(tree: ClauseTree, predicate: int, arguments: list[ArgumentCandidate]) -> list[str | None]:
    """The roles are already those of the active clause."""
    return [None] * len(arguments)
