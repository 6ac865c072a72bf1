"""Class-based language models."""
