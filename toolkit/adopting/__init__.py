"""Writing a variant where the tools live: in a suite, a tools file or source code."""

from toolkit.adopting.adoption import Adoption, adoption

__all__ = ["Adoption", "adoption"]
