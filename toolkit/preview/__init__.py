"""What a call would do: trigger templates and parameterized search. Nothing is ever sent."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["Previews", "preview_call"]

if TYPE_CHECKING:
    from toolkit.preview.previews import Previews, preview_call


def __getattr__(name: str) -> Any:
    # Imported when first used, so that linting a tools file does not wait for the suite package.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("toolkit.preview.previews"), name)
