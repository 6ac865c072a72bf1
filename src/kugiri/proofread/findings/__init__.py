"""Detectors of verifiable errors: typos, inconsistent spellings, and wrong dates."""
