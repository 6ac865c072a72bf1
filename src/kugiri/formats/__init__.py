"""Readers and writers of corpora, word lists and tables."""
