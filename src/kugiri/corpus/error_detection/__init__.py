"""Detecting annotation errors."""
