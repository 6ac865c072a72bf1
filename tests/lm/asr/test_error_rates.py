import random
import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from kugiri import lm
from kugiri.evaluation.edit_alignment import align_sequences

WORD_LISTS = st.lists(st.sampled_from("abc"), max_size=9)


@given(reference=WORD_LISTS, hypothesis=WORD_LISTS)
def test_alignment_has_minimum_cost(reference, hypothesis):
    operations = align_sequences(reference, hypothesis)
    assert [a for a, operation in zip(reference, operations.replace("I", ""), strict=True) if operation == "C"] == [
        b for b, operation in zip(hypothesis, operations.replace("D", ""), strict=True) if operation == "C"
    ]
    cost = 4 * operations.count("S") + 3 * (operations.count("I") + operations.count("D"))
    assert cost == Levenshtein.distance(reference, hypothesis, weights=(3, 3, 4))


@pytest.mark.parametrize("by_character", [False, True])
def test_counts_match_sclite(tmp_path, by_character):
    if not shutil.which("sctk"):
        pytest.skip("needs Debian's sctk")
    rng = random.Random(0)
    paths = [tmp_path / "ref.trn", tmp_path / "hyp.trn"]
    for path in paths:
        rows = (rng.choices(["甲", "乙", "丙丁", "甲乙", "Ab", "aB", "丁"], k=rng.randrange(14)) for _ in range(2000))
        path.write_text("".join(f"{' '.join(row)} (s-{i})\n" for i, row in enumerate(rows)), "utf-8")
    command = ["sctk", "sclite", "-r", paths[0], "trn", "-h", paths[1], "trn", "-i", "rm", "-e", "utf-8"]
    report = subprocess.check_output(
        [*command, *(["-c"] if by_character else []), "-o", "pra", "stdout"], encoding="utf-8"
    )
    rows = re.findall(r"#I\) (\d+) (\d+) (\d+) (\d+)", report)
    result = lm.accuracy(*paths, language="")
    counts = result.characters if by_character else result.words
    assert len(rows) == 2000
    assert [counts.correct, counts.substituted, counts.deleted, counts.inserted] == [
        sum(map(int, column)) for column in zip(*rows, strict=True)
    ]


def test_errors_are_classified_and_counted_by_word_and_id():
    reference = ["他/r 在/p 图书馆/n 学习/v 了/u", "她/r 在/p 做/v 研究/vn 吗/y", "她/r 来/v"]
    hypothesis = ["他/r 在/p 图书/n 馆/n 学习/vn 了/u", "他/r 再/d 做/v 研究/vn", "他/r 来/v"]
    result = lm.accuracy(reference, hypothesis)
    assert (result.characters.total, result.characters.correct) == (16, 12)
    assert (result.words.accuracy, result.ids.accuracy) == pytest.approx((100 * 6 / 12, 100 * 5 / 12))
    assert result.errors == {"segmentation": 1, "part of speech": 1, "homophone or variant": 3, "other": 1}
    assert result.confusions[0] == (
        "homophone or variant",
        "她/r",
        "他/r",
        2,
        [("2", "[她] 在 做 研究"), ("3", "[她] 来")],
    )
    assert result.right_sentences == 1


def test_tags_are_not_text_and_fractions_are_not_tags():
    assert lm.accuracy(["他/r 看/v 书/n"], ["他/r 看/v 书"]).characters.accuracy == 100
    assert lm.accuracy(["他/r 看/v 书/n"], ["他看书"], model="zh").characters.accuracy == 100
    assert lm.accuracy(["1/2"], ["1/3"]).words.accuracy == 0


def test_japanese_spelling_variants_are_detected_in_raw_text():
    result = lm.accuracy(["子供に会って下さい。"], ["こどもに合ってください。"], model="ja")
    assert result.errors == {"segmentation": 0, "part of speech": 0, "homophone or variant": 3, "other": 0}
