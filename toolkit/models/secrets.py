"""Credentials among a model's settings, which are sent and never stored or shown."""

import re
from collections.abc import Iterator
from typing import Any

HIDDEN = "[hidden]"
_NAME = re.compile(r"key|token(?!s|iz)|secret|pass(w|phrase|$)|credential|auth|signature|bearer|cookie|jwt", re.I)


def masked(value: Any, is_secret: bool = False) -> Any:
    """The settings, less whatever stands under a name such as `access_token`."""
    if isinstance(value, dict):
        return {name: masked(each, is_secret or bool(_NAME.search(name))) for name, each in value.items()}
    if isinstance(value, list):
        return [masked(each, is_secret) for each in value]
    return HIDDEN if is_secret else value


def secrets_in(value: Any, is_secret: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        for name, each in value.items():
            yield from secrets_in(each, is_secret or bool(_NAME.search(name)))
    elif isinstance(value, list):
        for each in value:
            yield from secrets_in(each, is_secret)
    elif is_secret:
        yield str(value)
