"""Machine-learning core: linear models, their optimizers, structured decoders and cross-validation."""
