"""Drafts from logs of real conversations. What is not understood is left unread, since it could hide a call."""

from toolkit.suite.logs.drafts import Log, Spot
from toolkit.suite.logs.readers import is_labelled, is_logged
from toolkit.suite.logs.unknown import format_of, not_read

__all__ = ["Log", "Spot", "format_of", "is_labelled", "is_logged", "not_read"]
