"""Rescoring and scoring the output of a speech recognizer."""
