"""Presenting corpus statistics."""
