"""Decoders, which turn score matrices into label sequences and trees. They do not depend on features."""
