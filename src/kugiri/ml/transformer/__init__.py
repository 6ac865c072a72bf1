"""Hugging Face encoders, and the heads that score words, tags, entities and trees. It needs the `neural` extra."""
