"""What the lemmatizer and the reading predictor share: ranking the candidate forms of each word in context."""
