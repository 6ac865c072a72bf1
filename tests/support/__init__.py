"""Corpora, reference implementations and tools that several tests share."""
