"""Models: hosted endpoints and the local engine."""

from toolkit.models.model import Model

__all__ = ["Model"]
