"""`Doc` and its views, character properties, sentence splitting and the lexicon."""
