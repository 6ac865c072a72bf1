"""Proofreading: which sentences to check first, and what to check in them."""

from kugiri.proofread.checker import Checker
from kugiri.proofread.findings.finding import Finding
from kugiri.proofread.labels import Label, read_labels
from kugiri.proofread.phrases import Highlight
from kugiri.proofread.reports import report
from kugiri.proofread.results import Checked, Review
from kugiri.proofread.revisions.labeling import label
from kugiri.proofread.training import evaluate, train

__all__ = [
    "Checked",
    "Checker",
    "Finding",
    "Highlight",
    "Label",
    "Review",
    "evaluate",
    "label",
    "read_labels",
    "report",
    "train",
]
