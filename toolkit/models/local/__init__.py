"""A model that runs on this computer's CPU."""

from toolkit.models.local.backend import LocalBackend

__all__ = ["LocalBackend"]
