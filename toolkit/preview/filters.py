"""The operators that compare a document's field with an argument. Values of different kinds never match."""

import re
from collections.abc import Callable
from typing import Any
from unicodedata import normalize

from toolkit.suite.matchers import folded

_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_OTHER_DAY = re.compile(r"(\d\d?([/.-])\d\d?\2\d{4}|\d{4}[/.]\d\d?[/.]\d\d?|(\d\d? \w{3,}|\w{3,} \d\d?),? \d{4})\b")


def is_unorderable_date(value: Any) -> bool:
    return isinstance(value, str) and bool(_OTHER_DAY.match(value))


def _each(value: Any) -> list[Any]:
    """A list's elements, or a lone value. Text is evened out, apart from its letter case."""
    values = value if isinstance(value, list) else [value]
    return [" ".join(normalize("NFC", each).split()) if isinstance(each, str) else each for each in values]


def _kind(value: Any) -> object:
    if isinstance(value, str) and _DAY.match(value):
        return "date"
    return float if type(value) is int else type(value)


def _shares(field: Any, wanted: Any) -> bool:
    return any(_kind(a) == _kind(b) and a == b for a in _each(field) for b in _each(wanted))


def _equals(field: Any, wanted: Any) -> bool:
    return (
        isinstance(field, list) and _each(field) == _each(wanted)
        if isinstance(wanted, list)
        else _shares(field, wanted)
    )


def _contains(field: Any, wanted: Any) -> bool:
    if isinstance(field, str):
        return all(isinstance(part, str) and folded(part) in folded(field) for part in _each(wanted))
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
