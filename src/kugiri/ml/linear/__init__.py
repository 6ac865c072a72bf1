"""Sparse linear models and their optimizers."""
