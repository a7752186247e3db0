"""The errors that users see. Each message names the cause and, where there is one, the fix."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class ParamlabError(Exception):
    """Something that the user can put right: bad input or set-up."""

    def __init__(self, message: str, *, quoting: str = "") -> None:
        """`quoting` ends the message with words that may come from a sample, such as a server's reason."""
        super().__init__(f"{message} {quoting}".strip())
        self.redacted = f"{message} Run without --redact to see why." if quoting else message

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback."""
        return [f"{type(self).__name__}: {printable(str(self))}"]


class ServiceError(ParamlabError):
    """A model cannot be used at all: a wrong key or name, no credit, no server."""


@contextmanager
def located(where: object) -> Iterator[None]:
    """Put a place, such as a file and line, before the message of any error inside."""
    try:
        yield
    except ParamlabError as error:
        raise type(error)(f"{where}: {error}" if where else str(error)) from None


def suggest(wrong: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists the first few."""
    names = list(known)
    by_folded = {name.casefold(): name for name in names}
    if close := get_close_matches(str(wrong).casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[close[0]]!r}?"
    return f"Known: {', '.join(names[:12]) or 'none'}{', ...' if len(names) > 12 else ''}."


def refuse_unknown(keys: Iterable[str], known: Iterable[str], noun: str = "key") -> None:
    allowed = list(known)
    for key in keys:
        if key not in allowed:
            raise ParamlabError(f"unknown {noun} {key!r}.", quoting=suggest(key, allowed))


def printable(text: str) -> str:
    """Text that is safe in a terminal: control codes are spelled out."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
