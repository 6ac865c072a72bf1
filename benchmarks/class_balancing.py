"""The study's table of balancing methods, on a sample of its size: with a real encoder, and with the linear model."""

import random
import sys
from collections.abc import Mapping
from typing import Any

import torch
from common import parse_corpora_directory, print_table

import kugiri

ENCODER = "distilbert/distilbert-base-multilingual-cased"
SAMPLE_SIZE = 3638
FOLD_COUNT = 3
EARLY_STOPPING_PATIENCE = 2
# Accuracy, and recall of level 3.
PUBLISHED_SCORES = {"none": (0.724, 0.002), "down": (0.586, 0.425), "mean": (0.613, 0.387), "up": (0.668, 0.382)}


def format_metrics(metrics: Mapping[str, Any]) -> str:
    return f"{metrics['accuracy']:.3f} / {metrics['levels'][3]['recall']:.3f} / {metrics['roc_auc']:.3f}"


def main() -> None:
    exports = sorted((parse_corpora_directory(__doc__) / "data/open/history/ja-wikipedia").glob("*.xz"))
    sample = random.Random(0).sample(list(kugiri.proofread.label(exports)), SAMPLE_SIZE)
    options = {
        "balance": list(PUBLISHED_SCORES),
        "folds": FOLD_COUNT,
        "progress": lambda message: print(message, file=sys.stderr),
    }
    linear = kugiri.proofread.evaluate(sample, **options)
    # On a processor with bfloat16, this takes a third of the time. Any other would have to emulate it.
    with torch.autocast("cpu", torch.bfloat16, torch.ops.mkldnn._is_mkldnn_bf16_supported(), cache_enabled=False):
        neural = kugiri.proofread.evaluate(sample, encoder=ENCODER, patience=EARLY_STOPPING_PATIENCE, **options)
    rows = [
        (method, format_metrics(neural_metrics), format_metrics(linear_metrics), PUBLISHED_SCORES[method])
        for method, neural_metrics, linear_metrics in zip(PUBLISHED_SCORES, neural, linear, strict=True)
    ]
    print_table("Accuracy / recall of level 3 / its ROC-AUC", ["balance", "encoder", "linear", "the study"], rows)
    print(linear[0]["baselines"])


if __name__ == "__main__":
    main()
