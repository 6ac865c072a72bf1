"""Corpus statistics, annotation error detection, and comparison of corpora."""

from kugiri.corpus.api import compare, mistakes, report, report_comparison, stats
from kugiri.corpus.correction.apply import Corrections, correct
from kugiri.corpus.correction.review import review
from kugiri.corpus.error_detection.detector import Mistake

__all__ = ["Corrections", "Mistake", "compare", "correct", "mistakes", "report", "report_comparison", "review", "stats"]
