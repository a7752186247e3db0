"""Libraries that are not installed, or that should seem not to be."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec


def absent(*modules: str) -> list[str]:
    """Those of these top-level modules that are not installed. None of them is imported."""
    return [module for module in modules if not find_spec(module)]


@contextmanager
def hidden(module: str) -> Iterator[None]:
    """Make a module unimportable for a while, unless it is loaded already."""
    if module in sys.modules:
        yield
        return
    sys.modules[module] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        sys.modules.pop(module, None)
