"""The lookup tables of language models."""
