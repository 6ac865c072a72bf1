"""Exceptions for invalid input. Each message states the cause, and where possible the location and the remedy."""


class KugiriError(ValueError):
    """The base class of errors caused by invalid input. The command line prints the message and exits."""


class ModelError(KugiriError):
    """A model file is missing, corrupt, of another kind, or written by a newer version."""


class AnnotationError(KugiriError):
    """A token attribute is invalid, such as a dependency tree with a cycle.

    Attributes:
        index: The index of the offending token.
    """

    def __init__(self, message: str, index: int = 0) -> None:
        super().__init__(message)
        self.index = index


class FormatError(KugiriError):
    """A corpus, word list or text file cannot be parsed, or a format cannot represent a `Doc`."""

    def with_location(self, name: str, line_number: int) -> "FormatError":
        """Return a copy of this error whose message begins with the file's `name` and the `line_number`."""
        return FormatError(f"{name}, line {line_number}: {self}")


class UnsegmentedTextError(FormatError):
    """Raw text was given where a segmented corpus is expected."""
