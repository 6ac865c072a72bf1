"""Word segmentation: a linear-chain model over character and lexicon features, constrained by rules."""
