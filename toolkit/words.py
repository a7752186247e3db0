"""Names and sentences: reading them loosely, and writing them for people."""

import re
import unicodedata
from collections.abc import Container, Sequence
from itertools import chain, count

_FILLER = re.compile(
    r"an?|the|of|to|for|with|this|is|it|some|do|does|(value|parameter|param|field|string|tool|data|input|stuff|thing)s?"
)


def words(text: str) -> list[str]:
    """The words of a sentence or a name, in lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def gist(text: str) -> set[str]:
    """The words that carry meaning, so that "Gets a contact" and `get_contact` come to the same."""
    return {re.sub(r"(?<=..)(?:e?s|e)$", "", word) for word in words(text) if not _FILLER.fullmatch(word)}


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold()).split())


def extended(description: str, sentence: str) -> str:
    """A description with one more sentence."""
    before = description.rstrip()
    return f"{before}{'' if before[-1:] in '.!?' else '.'} {sentence}".lstrip()


def listing(items: list[str], most: int = 3) -> str:
    items = [*items[:most], *([f"{len(items) - most} more"] if len(items) > most else [])]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def first_lines(lines: Sequence[object], most: int = 10) -> str:
    more = [f"... and {len(lines) - most:,} more."] if len(lines) > most else []
    return "\n".join([*map(str, lines[:most]), *more])


def unused(wanted: str, taken: Container[str], joiner: str) -> str:
    """The name itself, or else the name with the lowest number from 2 that frees it."""
    numbered = (f"{wanted}{joiner}{number}" for number in count(2))
    return next(name for name in chain([wanted], numbered) if name not in taken)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def without_credentials(text: str) -> str:
    """The text, less the rest of each line that looks as if a key or a token follows."""
    return re.sub(r"(?i)(?<![a-z])(bearer |authorization\W+|api.?key\W+)[^\r\n]*", r"\1…", text)
