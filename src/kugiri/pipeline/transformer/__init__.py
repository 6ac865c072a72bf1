"""The components of a model that was trained with an encoder. They need the `neural` extra."""
