"""The part-of-speech tagger, which predicts the UPOS and the corpus-specific tag as one joint label."""
