"""Training and scoring an analyzer from corpora."""
