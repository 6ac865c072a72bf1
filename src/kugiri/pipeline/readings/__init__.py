"""The reading predictor."""
