"""The operators that compare a document's field with an argument. Values of different kinds never match."""

import re
from collections.abc import Callable
from typing import Any

_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def _each(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _kind(value: Any) -> object:
    if isinstance(value, str) and _DAY.match(value):
        return "date"
    return float if type(value) is int else type(value)


def _shares(field: Any, wanted: Any) -> bool:
    return any(_kind(a) == _kind(b) and a == b for a in _each(field) for b in _each(wanted))


def _equals(field: Any, wanted: Any) -> bool:
    return bool(field == wanted) if isinstance(wanted, list) else _shares(field, wanted)


def _contains(field: Any, wanted: Any) -> bool:
    if isinstance(field, str):
        return all(isinstance(part, str) and part.casefold() in field.casefold() for part in _each(wanted))
    return all(_shares(field, part) for part in _each(wanted))


def _at_least(high: Any, low: Any) -> bool:
    kind = _kind(high)
    if kind != _kind(low) or kind not in ("date", str, float, bool):
        return False
    # A bare day takes in every time of that day.
    return bool(high[: len(low)] >= low[: len(high)] if kind == "date" else high >= low)


TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "=": _equals,
    "contains": _contains,
    ">=": _at_least,
    "<=": lambda field, wanted: _at_least(wanted, field),
    "in": _shares,
}
