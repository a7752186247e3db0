"""Filling in a payload template. Nothing in it is ever evaluated."""

import re
from typing import Any

from toolkit.files import Json, to_json
from toolkit.suite.trigger import INDEX, PLACEHOLDER, map_text, steps


def render(template: Any, arguments: Json) -> Any:
    """Fill a template. A placeholder that is a whole string keeps its value's type, and is null if there is none."""

    def in_text(placeholder: re.Match[str]) -> str:
        value = _value(arguments, placeholder)
        return "" if value is None else value if isinstance(value, str) else to_json(value)

    def fill(text: str) -> Any:
        whole = PLACEHOLDER.fullmatch(text)
        return _value(arguments, whole) if whole else PLACEHOLDER.sub(in_text, text)

    return map_text(template, fill)


def _value(value: Any, placeholder: re.Match[str]) -> Any:
    for step in steps(placeholder):
        if isinstance(value, list) and INDEX.fullmatch(step) and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value
