"""What code says of its tools, when it is asked."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from toolkit.files import Json
from toolkit.schema.dialects.child import without_secrets

_T = TypeVar("_T")


class Listing(NamedTuple):
    entries: Sequence[Json]  # each is a tool, in any dialect
    system: str | None = None  # empty where it could have had a system prompt, and None where it has no say
    unread: Sequence[str] = ()  # a sentence for each thing that is sent to a model and is not here


def awaited(function: Callable[..., Awaitable[_T]], *arguments: Any) -> _T:
    """On a thread of its own, since a notebook's has a running loop. An interrupt cancels it, and waits for that."""
    from anyio.from_thread import start_blocking_portal

    with start_blocking_portal() as portal:
        return portal.call(function, *arguments)


def cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return " ".join(without_secrets(f"{type(error).__name__}: {error}").split())[:300].rstrip(":.")
