"""Samples for someone who has none: the label is chosen first, and a writer model then says it as a user would."""

from toolkit.drafting.drafter import Drafter, draft

__all__ = ["Drafter", "draft"]
