"""Imports that are optional or deferred."""

import importlib
from collections.abc import Callable, Collection, Mapping
from importlib.util import find_spec
from typing import Any

from kugiri.errors import KugiriError


def require_extra(extra: str, feature: str, *modules: str) -> None:
    """Raise `KugiriError` unless `modules`, which `feature` needs and `extra` provides, are installed."""
    missing = [name for name in modules if not find_spec(name)]
    if missing:
        raise KugiriError(
            f'{feature} needs {" and ".join(missing)}; in Kugiri\'s source directory, run: pip install ".[{extra}]"'
        )


def make_lazy_getattr(
    package: str, attributes: Mapping[str, str] | None = None, submodules: Collection[str] = ()
) -> Callable[[str], Any]:
    """Return a module-level `__getattr__` (PEP 562) that imports a name when it is first accessed.

    Args:
        package: The package's `__name__`.
        attributes: For each name, the module that defines it, relative to `package`.
        submodules: The submodules of `package` that are accessible as attributes.
    """

    def get_attribute(name: str) -> Any:
        if name in submodules:
            return importlib.import_module(f"{package}.{name}")
        if attributes and name in attributes:
            return getattr(importlib.import_module(f"{package}.{attributes[name]}"), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return get_attribute
