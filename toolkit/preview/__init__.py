"""What a call would do: trigger templates and parameterized search. Nothing is ever sent."""

from toolkit.preview.previews import Previews, preview_call

__all__ = ["Previews", "preview_call"]
