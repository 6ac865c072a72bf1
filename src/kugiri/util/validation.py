"""Argument checks of the public API. The module is compiled, so that `cut` calls it as a C function."""

import cython


@cython.ccall
def ensure_str(text: object) -> str:
    """Return `text` as an exact `str`, converting a subclass such as `numpy.str_`. Raise `TypeError` otherwise."""
    if type(text) is str:
        return text
    if not isinstance(text, str):
        raise TypeError(f"the text must be a str, not {type(text).__name__}")
    return str.__str__(text)
