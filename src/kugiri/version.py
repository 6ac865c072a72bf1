"""The package's version, which pyproject.toml also reads."""

__version__ = "0.1.0"
