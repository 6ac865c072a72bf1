"""Synthetic proofreading labels, whose level is determined by one phrase."""

import random

from kugiri.proofread import Label

PHRASE_BY_LEVEL = ("静かな森", "古い言葉", "新しい建物", "確かな数字")


def generate_labels(count=300):
    rng = random.Random(0)
    levels = rng.choices(range(4), [5, 2, 1, 1], k=count)
    return [
        Label(f"第{index}の{rng.choice('町村山川')}には{PHRASE_BY_LEVEL[level]}がある。", level, f"page {index % 20}")
        for index, level in enumerate(levels)
    ]
