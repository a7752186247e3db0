"""Reading and extending names and descriptions."""

import re

_FILLER = re.compile(
    r"an?|the|of|to|for|with|this|is|it|some|do|does|(value|parameter|param|field|string|tool|data|input|stuff|thing)s?"
)
SAYS_FORMAT = re.compile(r"yy|hh:|iso.?8601|\biso\b|rfc|unix|epoch|format|e\.g\.|example|such as|\d[-/:]\d|@", re.I)


def words(text: str) -> list[str]:
    """The words of a sentence or a name, in lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def gist(text: str) -> set[str]:
    """The words that carry meaning, so that "Gets a contact" and `get_contact` come to the same."""
    return {re.sub(r"(?<=..)(?:e?s|e)$", "", word) for word in words(text) if not _FILLER.fullmatch(word)}
