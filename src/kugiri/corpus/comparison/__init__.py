"""Comparing corpora."""
