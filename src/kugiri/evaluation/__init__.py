"""Evaluation metrics against gold corpora."""
