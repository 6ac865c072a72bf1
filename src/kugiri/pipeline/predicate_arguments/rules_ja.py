"""The rules for Japanese arguments. A role is a surface case in katakana, as in the Kyoto corpora."""

import re

from kugiri.pipeline.predicate_arguments.clauses import ArgumentCandidate, ClauseTree
from kugiri.text.constants import ROOT

CASE_BY_PARTICLE = dict(
    pair.split(":")
    for pair in """
    が:ガ を:ヲ に:ニ で:デ と:ト へ:ヘ から:カラ より:ヨリ まで:マデ にて:デ として:トシテ によって:ニヨッテ
    により:ニヨッテ について:ニツイテ において:ニオイテ に対して:ニタイシテ に対し:ニタイシテ に関して:ニカンシテ
    にとって:ニトッテ までに:マデニ を通じて:ヲツウジテ を通して:ヲツウジテ
    """.split()
)
MAX_PARTICLE_LENGTH = max(map(len, CASE_BY_PARTICLE))
# に and と are ambiguous: they also form adverbs and coordinate nouns.
UNAMBIGUOUS_CASES = frozenset(CASE_BY_PARTICLE.values()) - {"ニ", "ト"}
TOPIC_PARTICLES = frozenset({"は", "も", "とは", "って", "こそ", "さえ", "しか", "だけ", "など"})
ROLE_BY_RELATION = {"nsubj": "ガ", "csubj": "ガ", "obj": "ヲ", "iobj": "ニ"}
OTHER_ARGUMENT_RELATIONS = frozenset({"obl", "nmod", "dislocated", "ccomp", "advcl", "dep"})
PASSIVE_AUXILIARIES = frozenset({"れ", "れる", "れれ", "られ", "られる", "られれ"})
# Words for people and animals, and the suffixes of other such words.
ANIMATE_WORDS = frozenset(
    "私 僕 俺 わたし あなた 彼 彼女 誰 皆 みんな 我々 警察 政府 軍 敵 男 女 客 鳥 虫 蚊 蜂 熊 蛇".split()
)
ANIMATE_SUFFIXES = (
    *"人者員師母父兄姉弟妹親王民官氏君犬猫",
    "たち",
    "さん",
    "ちゃん",
    "先生",
    "学生",
    "生徒",
    "友達",
    "子供",
    "社長",
    "上司",
)
TIME_ROLE = "時間"
# The head words of time expressions that need no particle.
TIME_WORD = re.compile(
    "(?:[今昨明翌前先来毎去本当近後]|一昨|明後|再来|先々)(?:日|週|月|年|朝|晩|夜|年度|期)|[月火水木金土日]曜日?|[週月年]末|今|いま"
    "|今度|今後|今回|前回|次回|現在|最近|近年|当時|以前|将来|昔|朝|昼|夜|晩|夕方|深夜|早朝|午前|午後|正午|先ほど|さっき"
    "|きょう|きのう|あした|あす|あさって|おととい|けさ|ゆうべ"
)
# The particles that may precede a case particle.
PRE_CASE_PARTICLES = ("", "の", "など", "だけ", "のみ", "ばかり", "か", "くらい", "ぐらい", "ほど")


def get_marker(tree: ClauseTree, token: int) -> str:
    """Return the particles that follow `token` and depend on it: its case particles, if it has any."""
    marker = ""
    for child in tree.find_children(token, "case") or tree.find_children(token, "mark"):
        if child > token:
            last = min(tree.subtree_last[child], child + MAX_PARTICLE_LENGTH)
            marker += "".join(tree.words[child : last + 1])
    return marker


def parse_case(marker: str) -> str | None:
    """Return the case that a sequence of particles marks, or None."""
    if marker[-1:] in ("が", "を"):
        return CASE_BY_PARTICLE[marker[-1]]
    for start in range(min(len(marker), MAX_PARTICLE_LENGTH)):
        for end in range(min(len(marker), start + MAX_PARTICLE_LENGTH), start, -1):
            if marker[start:end] in CASE_BY_PARTICLE and marker[:start] in PRE_CASE_PARTICLES:
                return CASE_BY_PARTICLE[marker[start:end]]
    return None


def is_passive(tree: ClauseTree, predicate: int) -> bool:
    return any(tree.words[child] in PASSIVE_AUXILIARIES for child in tree.find_children(predicate, "aux"))


def is_animate(tree: ClauseTree, token: int) -> bool:
    word = tree.words[token]
    entity_type = (tree.entities[token] or "")[2:]
    return word in ANIMATE_WORDS or word.endswith(ANIMATE_SUFFIXES) or entity_type in ("PERSON", "ORG", "ORGANIZATION")


def is_time_expression(tree: ClauseTree, token: int) -> bool:
    """Return whether `token` heads a date or a time, with no particle other than は or も."""
    is_time = (tree.entities[token] or "")[2:] in ("DATE", "TIME") or TIME_WORD.fullmatch(tree.words[token])
    return bool(is_time) and get_marker(tree, token) in ("", "は", "も")


def find_predicates(tree: ClauseTree) -> list[int]:
    return tree.find_predicates()


def find_dependent_candidates(tree: ClauseTree, predicate: int) -> list[ArgumentCandidate]:
    """Return the candidates that depend on `predicate`, with roles from their particles or else their relations."""
    candidates = []
    for child in tree.children[predicate]:
        relation = tree.relations[child]
        if relation in ("advmod", "obl") and is_time_expression(tree, child):
            candidates.append(ArgumentCandidate(child, TIME_ROLE, "time", is_required=True))
            continue
        is_subject = relation in ("nsubj", "csubj")
        is_argument = relation in ROLE_BY_RELATION or relation in OTHER_ARGUMENT_RELATIONS
        if not is_subject and (child > predicate or not is_argument):
            continue
        marker = get_marker(tree, child)
        case = None if marker == "とは" and relation == "nsubj" else parse_case(marker)
        if relation == "advcl" and not (case in ("ガ", "ヲ", "ト") and tree.find_children(child, "case")):
            case = None
        if case or relation in ROLE_BY_RELATION or (relation != "advcl" and marker != "の"):
            topic_role = "ガ" if marker in TOPIC_PARTICLES and relation in ("dep", "dislocated") else None
            role = case or ROLE_BY_RELATION.get(relation, topic_role)
            is_unambiguous = case in UNAMBIGUOUS_CASES or (case == "ト" and relation == "ccomp")
            candidates.append(ArgumentCandidate(child, role, marker, is_unambiguous, is_subject))
    return candidates


def find_candidates(tree: ClauseTree, predicate: int) -> list[ArgumentCandidate]:
    candidates = find_dependent_candidates(tree, predicate)
    # An ambiguous candidate gives up a role that an unambiguous one has.
    filled_roles = {candidate.role for candidate in candidates if candidate.is_unambiguous}
    for index, candidate in enumerate(candidates):
        if candidate.role not in filled_roles:
            continue
        if candidate.role == "ガ" and candidate.marker in TOPIC_PARTICLES:
            candidates[index] = candidate._replace(role="ガ２")
        elif candidate.role == "ヲ" and not candidate.is_unambiguous:
            candidates[index] = candidate._replace(role=None if "ガ" in filled_roles else "ガ")
    head = tree.heads[predicate]
    if head != ROOT and tree.relations[predicate] == "acl":
        # The head of a relative clause fills the first missing role.
        roles = {candidate.role for candidate in candidates}
        missing_role = None
        if "ガ" not in roles:
            missing_role = "ガ"
        elif "ヲ" not in roles and not is_passive(tree, predicate):
            missing_role = "ヲ"
        candidates.append(ArgumentCandidate(head, missing_role, "relative"))
    return candidates


def get_forbidden_roles(tree: ClauseTree, predicate: int) -> tuple[str, ...]:
    """An adjective has no object."""
    return ("ヲ",) if tree.pos[predicate] == "ADJ" else ()


def get_active_roles(tree: ClauseTree, predicate: int, arguments: list[ArgumentCandidate]) -> list[str | None]:
    if not is_passive(tree, predicate):
        return [None] * len(arguments)
    has_object = any(argument.role == "ヲ" for argument in arguments)
    active_roles: list[str | None] = []
    for argument in arguments:
        if argument.role == "ガ":
            active_roles.append("ニ" if has_object else "ヲ")
        elif argument.role == "ニヨッテ" or (argument.role in ("ニ", "カラ") and is_animate(tree, argument.token)):
            active_roles.append("ガ")
        else:
            active_roles.append(None)
    return active_roles
