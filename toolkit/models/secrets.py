"""Credentials among a model's settings, which are sent and never stored or shown."""

import re
from collections.abc import Callable
from typing import Any

from toolkit.files import Json

_NAME = re.compile(r"key|token(?!s|iz)|secret|pass(w|phrase|$)|credential|auth|signature|bearer|cookie|jwt", re.I)


def masked(settings: Json) -> Any:
    return _with_secrets_as(lambda _: "[hidden]", settings)


def secrets_in(settings: Json) -> list[str]:
    found: list[Any] = []
    _with_secrets_as(found.append, settings)
    return list(map(str, found))


def _with_secrets_as(replacement: Callable[[Any], Any], value: Any, name: str = "") -> Any:
    """A secret is whatever stands, at any depth, under a name such as `access_token`."""
    if isinstance(value, dict):
        return {key: _with_secrets_as(replacement, each, f"{name} {key}") for key, each in value.items()}
    if isinstance(value, list):
        return [_with_secrets_as(replacement, each, name) for each in value]
    return replacement(value) if any(map(_NAME.search, name.split())) else value
