"""The rules for arguments, on annotated trees. A word is word/UPOS/relation/head, with heads from 1."""

import pytest

from kugiri import Doc


def label_arguments(nlp, tree, active=False):
    words, pos, deps, heads = zip(*(word.split("/") for word in tree.split()), strict=True)
    columns = {"pos": pos, "dep": deps, "head": [int(head) - 1 for head in heads]}
    doc = nlp(Doc.from_words(words, columns, text=" ".join(words) if tree.isascii() else None))
    arguments_by_predicate = {}
    for predicate in doc.predicates:
        if predicate.arguments:
            arguments_by_predicate[predicate.token.text] = " ".join(
                f"{argument.active_role if active else argument.role}:{argument}" for argument in predicate.arguments
            )
    return arguments_by_predicate


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        ("他/PRON/nsubj/4 把/ADP/case/3 书/NOUN/obl:patient/4 卖/VERB/root/0", {"卖": "subject:他 object:书"}),
        ("他/PRON/nsubj/4 将/ADP/aux/4 书/NOUN/obj/4 卖/VERB/root/0", {"卖": "subject:他 object:书"}),
        ("将/ADV/advmod/3 明天/NOUN/obl/3 卖/VERB/root/0", {"卖": "oblique:明天"}),
        ("鱼/NOUN/nsubj:pass/4 被/AUX/aux:pass/4 猫/NOUN/nsubj/4 吃/VERB/root/0", {"吃": "object:鱼 subject:猫"}),
        ("鱼/NOUN/nsubj/4 被/ADP/case/3 猫/NOUN/obl/4 吃/VERB/root/0", {"吃": "object:鱼 subject:猫"}),
        ("被/AUX/aux:pass/2 抓/VERB/advcl/4 他/PRON/nsubj/4 哭/VERB/root/0", {"哭": "subject:他"}),
        (
            "把/ADP/case/2 书/NOUN/obl:patient/3 拿/VERB/acl:relcl/5 的/PART/mark/3 人/NOUN/nsubj/6 走/VERB/root/0",
            {"拿": "object:书 subject:人", "走": "subject:把书拿的人"},
        ),
        ("他/PRON/nsubj/4 在/VERB/advcl/4 家/NOUN/obj/2 玩/VERB/root/0", {"玩": "subject:他 在:家"}),
        ("我/PRON/nsubj/4 给/VERB/advcl/4 他/PRON/nsubj/4 写/VERB/root/0", {"写": "subject:我 给:他"}),
        ("他/PRON/nsubj/4 将/AUX/aux/4 明天/NOUN/nmod:tmod/4 走/VERB/root/0", {"走": "subject:他 time:明天"}),
        ("放/VERB/root/0 在/VERB/mark/1 家/NOUN/obj/1", {"放": "在:家"}),
        ("从/ADP/case/3 《/PUNCT/punct/3 家/NOUN/obl/5 》/PUNCT/punct/3 来/VERB/root/0", {"来": "从:《家》"}),
        ("“/PUNCT/punct/2 他/PRON/nsubj/3 来/VERB/root/0 ”/PUNCT/punct/3", {"来": "subject:他"}),
    ],
)
def test_chinese_roles(zh, tree, expected):
    assert label_arguments(zh, tree) == expected


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        (
            "He/PRON/nsubj:pass/3 was/AUX/aux:pass/3 given/VERB/root/0 tea/NOUN/obj/3",
            {"given": "indirect object:He object:tea"},
        ),
        (
            "He/PRON/nsubj:pass/3 was/AUX/aux:pass/3 taken/VERB/root/0 and/CCONJ/cc/5 beaten/VERB/conj/3",
            {"taken": "object:He", "beaten": "object:He"},
        ),
        (
            "He/PRON/nsubj/2 came/VERB/root/0 sat/VERB/conj/2 ate/VERB/conj/3",
            dict.fromkeys(("came", "sat", "ate"), "subject:He"),
        ),
        ("Run/VERB/root/0 out/ADP/case/4 of/ADP/case/4 it/PRON/obl/1", {"Run": "out of:it"}),
        ("men/NOUN/root/0 who/PRON/nsubj/3 sing/VERB/acl:relcl/1", {"sing": "subject:men"}),
    ],
)
def test_english_roles(en, tree, expected):
    assert label_arguments(en, tree) == expected


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        ("子供/NOUN/nsubj/4 まで/ADP/case/1 が/ADP/case/1 泣く/VERB/root/0", {"泣く": "ガ:子供"}),
        ("走る/VERB/advcl/4 の/SCONJ/mark/1 を/ADP/case/1 見る/VERB/root/0", {"見る": "ヲ:走る"}),
        ("寒い/ADJ/ccomp/4 ね/PART/mark/1 と/ADP/case/1 言う/VERB/root/0", {"言う": "ト:寒いね"}),
        ("昨日/NOUN/advmod/2 読ん/VERB/root/0 だ/AUX/aux/2", {"読ん": "時間:昨日"}),
        ("来週/NOUN/obl/3 は/ADP/case/1 休む/VERB/root/0", {"休む": "時間:来週"}),
        ("来る/VERB/root/0 よ/PART/mark/1 姉/NOUN/nsubj/1 が/ADP/case/3", {"来る": "ガ:姉"}),
        ("走る/VERB/advcl/3 が/SCONJ/mark/1 遅い/ADJ/root/0", {}),
        ("弟/NOUN/obj/5 も/ADP/case/1 本/NOUN/obj/5 を/ADP/case/3 読む/VERB/root/0", {"読む": "ガ:弟 ヲ:本"}),
        (
            "魚/NOUN/nsubj/5 が/ADP/case/1 猫/NOUN/obl/5 に/ADP/case/3 食べ/VERB/root/0 られる/AUX/aux/5",
            {"食べ": "ヲ:魚 ガ:猫"},
        ),
        (
            "本/NOUN/nsubj/5 が/ADP/case/1 椅子/NOUN/obl/5 に/ADP/case/3 置か/VERB/root/0 れる/AUX/aux/5",
            {"置か": "ヲ:本 ニ:椅子"},
        ),
    ],
)
def test_japanese_roles_in_the_active_voice(ja, tree, expected):
    assert label_arguments(ja, tree, active=True) == expected


@pytest.mark.parametrize("subject", ["時", "上", "目的", "場合", "結果", "私"])
def test_the_ranker_never_drops_a_subject(ja, subject):
    tree = f"{subject}/NOUN/nsubj/5 は/ADP/case/1 敵/NOUN/obj/5 を/ADP/case/3 捕らえる/VERB/root/0"
    assert f":{subject} " in label_arguments(ja, tree)["捕らえる"]
