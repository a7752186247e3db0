"""The outcome of each leaf parameter of one call."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from toolkit.files import Json
from toolkit.schema.tool import Parameter
from toolkit.schema.validation import Validator
from toolkit.suite.matchers import best_pairs, matcher_name, matches, may_be_left_out


class _Absent:
    def __repr__(self) -> str:
        return "(not given)"


ABSENT: Any = _Absent()


class Mark(NamedTuple):
    outcome: str
    expected: Any
    actual: Any


Marks = dict[str, Mark]  # by the leaf's path
_WORST_FIRST = ("invalid", "wrong_value", "missing", "invented", "correct")


def right(marks: Marks) -> int:
    return sum(mark.outcome == "correct" for mark in marks.values())


class Ruler:
    """Measures arguments against a label, always by the baseline schema."""

    def __init__(self, validator: Validator, presence_only: frozenset[str]) -> None:
        self._validator, self._presence_only = validator, presence_only

    def marks(self, expected: Json, actual: Json) -> Marks:
        return self._marks(self._validator.tool.root, expected, actual, False)

    def _marks(self, parameter: Parameter, expected: Any, actual: Any, exact: bool, *, in_parent: bool = True) -> Marks:
        if parameter.keys and not parameter.children:
            return {
                parameter.path: Mark(self._outcome(parameter, expected, actual, exact, in_parent), expected, actual)
            }
        name = matcher_name(expected)
        if name == "$any_of":
            return max((self._marks(parameter, each, actual, exact) for each in expected[name]), key=right)
        if name == "$exact":
            return self._marks(parameter, expected[name], actual, True)
        if name == "$optional":
            return max((self._marks(parameter, each, actual, exact) for each in (expected[name], ABSENT)), key=right)
        if name == "$any" or expected is None:
            return _all(parameter, self._outcome(parameter, expected, actual, exact, in_parent), expected, actual)
        if (default := _default(parameter)) not in (ABSENT, None):
            expected = default if expected is ABSENT else expected
            actual = default if actual is ABSENT or actual is None else actual
        actual = ABSENT if actual is None else actual
        if actual is not ABSENT and not isinstance(actual, list if parameter.item else dict):
            marks = self._inner(parameter, expected, ABSENT, exact)
            marks = {
                path: Mark("invalid", m.expected, actual) if m.outcome == "missing" else m for path, m in marks.items()
            }
            failure = "invented" if expected is ABSENT else "invalid"
        else:
            marks = self._inner(parameter, expected, actual, exact)
            if (expected is ABSENT) == (actual is ABSENT) or (not parameter.required and {} in (expected, actual)):
                return marks
            failure = "invented" if expected is ABSENT else "missing"
        # The parent is wrong, which must show even if none of its leaves has a value.
        return marks if right(marks) < len(marks) else _all(parameter, failure, expected, actual)

    def _inner(self, parameter: Parameter, expected: Any, actual: Any, exact: bool) -> Marks:
        if parameter.item:
            return self._elements(parameter, parameter.item, expected, actual, exact)
        marks: Marks = {}
        for name, child in parameter.children.items():
            wanted = expected.get(name, ABSENT) if isinstance(expected, dict) else ABSENT
            given = ABSENT if actual is ABSENT else actual.get(name, ABSENT)
            if wanted is ABSENT and actual is ABSENT:
                marks |= _all(child, "correct", ABSENT, ABSENT)
            else:
                marks |= self._marks(
                    child, wanted, given, exact, in_parent=ABSENT is not expected and ABSENT is not actual
                )
        return marks

    def _elements(self, parameter: Parameter, item: Parameter, expected: Any, actual: Any, exact: bool) -> Marks:
        unordered = matcher_name(expected) == "$unordered"
        wanted = expected["$unordered"] if unordered else expected if isinstance(expected, list) else []
        given = [] if actual is ABSENT else actual
        if (unordered or (parameter.schema.get("uniqueItems") and not exact)) and len(wanted) == len(given):
            given = sorted(given, key=repr)
            gains = [[right(self._marks(item, one, other, exact)) for other in given] for one in wanted]
            given = [given[column] for _, column in best_pairs(gains)]
        size = max(len(wanted), len(given))
        each = [
            self._marks(item, one, other, exact)
            for one, other in zip([*wanted, *[ABSENT] * size], [*given, *[ABSENT] * size][:size], strict=False)
        ]
        uneven = expected is not ABSENT and actual is not ABSENT and len(wanted) != len(given)
        marks = {}
        for path in (leaf.path for leaf in parameter.leaves):
            column = [element[path] for element in each]
            outcomes = ["wrong_value" if uneven else "correct", *(mark.outcome for mark in column)]
            marks[path] = Mark(
                min(outcomes, key=_WORST_FIRST.index),
                _listed(mark.expected for mark in column[: len(wanted)]),
                _listed(mark.actual for mark in column[: len(given)]),
            )
        return marks

    def _outcome(self, leaf: Parameter, expected: Any, actual: Any, exact: bool, in_parent: bool) -> str:
        default = _default(leaf) if in_parent else ABSENT
        if actual is None or actual is ABSENT:
            if expected is ABSENT or may_be_left_out(expected):
                return "correct"
            meanings = [value for value in (actual, default) if value is not ABSENT]  # null may be the value wanted
            return "correct" if any(matches(expected, value, leaf, exact) for value in meanings) else "missing"
        is_default = default is not ABSENT and matches(default, actual, leaf)
        if expected is ABSENT:
            return "correct" if is_default and not self._validator.violations(actual, leaf) else "invented"
        if leaf.path in self._presence_only and expected is not None:
            return "correct"
        if self._validator.violations(actual, leaf):
            return "invalid"
        return (
            "correct"
            if matches(expected, actual, leaf, exact) or (is_default and may_be_left_out(expected))
            else "wrong_value"
        )


def _default(parameter: Parameter) -> Any:
    return ABSENT if parameter.required else parameter.schema.get("default", ABSENT)


def _all(parameter: Parameter, outcome: str, expected: Any, actual: Any) -> Marks:
    return dict.fromkeys((leaf.path for leaf in parameter.leaves), Mark(outcome, expected, actual))


def _listed(values: Iterable[Any]) -> Any:
    column = list(values)
    return ABSENT if all(value is ABSENT for value in column) else [None if v is ABSENT else v for v in column]
