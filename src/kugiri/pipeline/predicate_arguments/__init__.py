"""Predicate-argument structure: rules find it in a dependency tree, and a trained ranker may correct each role."""
