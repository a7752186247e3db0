"""Whether a value is the one expected: plain equality as the schema defines it, and the matchers."""

import unicodedata
from collections.abc import Callable, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from toolkit.errors import ParamlabError, refuse_unknown
from toolkit.files import is_number
from toolkit.schema import patterns
from toolkit.schema.tool import Parameter


def matches(expected: Any, actual: Any, parameter: Parameter | None, exact: bool = False) -> bool:
    if isinstance(expected, str):
        return isinstance(actual, str) and (expected == actual or (not exact and _same(expected, actual, parameter)))
    if name := matcher_name(expected):
        return MATCHERS[name].test(expected, actual, parameter, exact)
    if isinstance(expected, list):
        if parameter and parameter.schema.get("uniqueItems") and not exact:
            return _in_any_order(expected, actual, parameter, exact)
        item = parameter.item if parameter else None
        same_size = isinstance(actual, list) and len(actual) == len(expected)
        return same_size and all(matches(*pair, item, exact) for pair in zip(expected, actual, strict=True))
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(
            key in expected and matches(expected[key], actual[key], None, exact)
            if actual.get(key) is not None
            else expected.get(key) is None or may_be_left_out(expected[key])
            for key in expected.keys() | actual.keys()
        )
    return bool(expected == actual) and isinstance(expected, bool) == isinstance(actual, bool)


def matcher_name(expected: Any) -> str | None:
    return next((key for key in expected if key in MATCHERS), None) if isinstance(expected, dict) else None


def may_be_left_out(expected: Any) -> bool:
    name = matcher_name(expected)
    return name == "$optional" or (name == "$any_of" and any(map(may_be_left_out, expected[name])))


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold()).split())


def best_pairs(gains: Sequence[Sequence[float]]) -> list[tuple[int, int]]:
    """Pair rows with columns for the greatest total gain."""
    if not gains or not gains[0]:
        return []
    if len(gains) == 1:
        return [(0, max(range(len(gains[0])), key=gains[0].__getitem__))]
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(gains, maximize=True)
    return list(zip(rows.tolist(), columns.tolist(), strict=True))


def _is_literal(parameter: Parameter | None) -> bool:
    return bool(parameter and parameter.schema.keys() & {"enum", "const", "pattern"})


def _same(expected: str, actual: str, parameter: Parameter | None) -> bool:
    if parameter and parameter.schema.get("format") == "date-time":
        try:
            return datetime.fromisoformat(expected.upper()) == datetime.fromisoformat(actual.upper())
        except ValueError:
            return False
    return not _is_literal(parameter) and folded(expected) == folded(actual)


def _in_any_order(expected: list[Any], actual: Any, parameter: Parameter | None, exact: bool) -> bool:
    if not isinstance(actual, list) or len(actual) != len(expected):
        return False
    item = parameter.item if parameter else None
    fits = [[matches(wanted, given, item, exact) for given in actual] for wanted in expected]
    return all(fits[row][column] for row, column in best_pairs(fits))


def _contains(part: Any, actual: Any, parameter: Parameter | None, exact: bool) -> bool:
    if isinstance(actual, list):
        return any(matches(part, each, parameter.item if parameter else None, exact) for each in actual)
    if not (isinstance(actual, str) and isinstance(part, str)):
        return False
    return part in actual if exact or _is_literal(parameter) else folded(part) in folded(actual)


def _close(matcher: Any, actual: Any) -> bool:
    # In decimal, so that a value right on the edge is inside it.
    target, within = (Decimal(str(matcher[key])) for key in ("$approx", "$within"))
    return is_number(actual) and abs(Decimal(str(actual)) - target) <= within


class Matcher(NamedTuple):
    takes: str
    accepts: Callable[[Any], bool]
    types: tuple[str, ...]  # the parameter types that it can match; empty for all
    test: Callable[[Any, Any, Parameter | None, bool], bool]


MATCHERS: dict[str, Matcher] = {
    "$any_of": Matcher(
        "a list of values",
        lambda values: isinstance(values, list) and bool(values),
        (),
        lambda m, actual, *how: any(matches(each, actual, *how) for each in m["$any_of"]),
    ),
    "$exact": Matcher("a value", lambda _: True, (), lambda m, actual, at, _: matches(m["$exact"], actual, at, True)),
    "$contains": Matcher(
        "some text",
        lambda part: part not in ("", None),
        ("string", "array"),
        lambda m, *rest: _contains(m["$contains"], *rest),
    ),
    "$regex": Matcher(
        "a regular expression",
        lambda pattern: isinstance(pattern, str) and bool(patterns.compiled(pattern)),
        ("string",),
        lambda m, actual, *_: isinstance(actual, str) and patterns.matches(m["$regex"], actual, whole=True),
    ),
    "$approx": Matcher("a number", is_number, ("number", "integer"), lambda m, actual, *_: _close(m, actual)),
    "$unordered": Matcher(
        "a list",
        lambda values: isinstance(values, list),
        ("array",),
        lambda m, *rest: _in_any_order(m["$unordered"], *rest),
    ),
    "$optional": Matcher("a value", lambda _: True, (), lambda m, *rest: matches(m["$optional"], *rest)),
    "$any": Matcher("true", lambda flag: flag is True, (), lambda _, actual, *__: actual is not None),
}


def check_matcher(matcher: dict[str, Any], name: str, parameter: Parameter | None) -> None:
    refuse_unknown(matcher, [name, "$within"] if name == "$approx" else [name], f"key beside {name},")
    rule = MATCHERS[name]
    if not rule.accepts(matcher[name]):
        raise ParamlabError(f"{name} takes {rule.takes}.")
    if name == "$approx" and not (is_number(matcher.get("$within")) and matcher["$within"] >= 0):
        raise ParamlabError('$approx needs a distance, as in {"$approx": 3.1, "$within": 0.05}.')
    if parameter and parameter.type and rule.types and parameter.type not in rule.types:
        raise ParamlabError(f"{name} cannot match a value of type {parameter.type}.")
    if parameter and parameter.children and name == "$contains":
        raise ParamlabError("$contains cannot match a list of objects. List the objects, under $unordered if need be.")
