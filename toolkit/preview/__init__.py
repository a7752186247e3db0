"""What a call would do: trigger templates and parameterized search. Nothing is ever sent."""

from toolkit.preview.previews import Previews, renamed_settings
from toolkit.preview.trigger import render

__all__ = ["Previews", "renamed_settings", "render"]
