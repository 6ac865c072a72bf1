"""Reviewing suspected errors, and writing the corrections."""
