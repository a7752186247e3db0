"""Checking labels against the tools, so that a slip in the answer key is never scored as the model's."""

from collections.abc import Iterator, Sequence
from typing import Any

from toolkit.errors import ParamlabError, located, refuse_unknown, suggest
from toolkit.files import to_json
from toolkit.schema.keywords import listed
from toolkit.schema.offer import HOLD_VALUES, Offer
from toolkit.schema.tool import Parameter, Tool, find
from toolkit.schema.validation import Validator
from toolkit.suite.matchers import MATCHERS, check_matcher, matcher_name
from toolkit.suite.sample import Expected, Sample


class AnswerKey:
    def __init__(self, tools: Sequence[Tool]) -> None:
        self.tools = {tool.name: tool for tool in tools}
        self._validators: dict[str, Validator] = {}
        self._sound: dict[str, Sample] = {}  # suites share their samples, so each is checked once

    def validator(self, tool: str) -> Validator:
        if tool not in self._validators:
            self._validators[tool] = Validator(self.tools[tool])
        return self._validators[tool]

    def check(self, sample: Sample) -> None:
        if self._sound.get(sample.id) is sample:
            return
        for path in sample.ask:
            if not find(list(self.tools.values()), path)[1].keys:
                raise ParamlabError(f"`ask` lists parameters, and {path!r} is a tool.")
        for call in sample.expect or ():
            self.check_call(call)
        self._sound[sample.id] = sample

    def check_call(self, call: Expected) -> None:
        refuse_unknown([call.tool], self.tools, "tool")
        validator = self.validator(call.tool)
        for parameter, value in expected_values(validator.tool.root, call.arguments, check=True):
            if broken := validator.violations(value, parameter):
                raise ParamlabError(f"{parameter.path}: {broken[0].message}. {_remedy(parameter, value)}")
        # What only the whole call can break: required parameters, conditions and lengths.
        for violation in validator.violations(example(call.arguments)):
            if violation.keyword == "required":
                raise ParamlabError(
                    f"{'.'.join(map(str, [call.tool, *violation.at]))}: {violation.message}, and the sample has none. "
                    'Give its value or {"$any": true}, or use `ask` if the user did not say it.'
                )
            if not has_matcher(call.arguments):
                raise ParamlabError(f"{'.'.join(map(str, [call.tool, *violation.at]))}: {violation.message}.")

    def check_variant(self, offer: Offer, samples: Sequence[Sample]) -> None:
        """Refuse a variant under which some expected value could not be sent."""
        edited = {
            old.name: Validator(new)
            for old, new in zip(self.tools.values(), offer.edited, strict=True)
            if any(set(edit) - {"description"} for path, edit in offer.variant.edits.items() if path in old.paths)
        }
        for sample in samples if edited else ():
            for call in (call for call in sample.expect or () if call.tool in edited):
                tool = self.tools[call.tool]
                allowed: dict[str, list[str]] = {}
                for parameter, value in expected_values(tool.root, call.arguments):
                    if sent := offer.counterpart(tool, parameter):
                        broken = edited[call.tool].violations(offer.translate(parameter, value), sent)
                        allowed.setdefault(parameter.path, []).append(broken[0].message if broken else "")
                has_choices = "$any_of" in repr(call.arguments)
                for path, faults in allowed.items():
                    if (all if has_choices else any)(faults):
                        raise ParamlabError(
                            f"it forbids a value that {sample.place} expects for {path}: {max(faults)}. "
                            "If it respells values, map them back with `values: {sent: baseline}`."
                        )


def expected_values(
    parameter: Parameter, expected: Any, *, check: bool = False, matchers: bool = False
) -> Iterator[tuple[Parameter, Any]]:
    """Each plain value that a label accepts, with its parameter.

    With `check`, a faulty label is an error. With `matchers`, those that name no value are given as they are.
    """
    if not isinstance(expected, dict | list):
        yield parameter, expected
    elif isinstance(expected, dict) and (name := matcher_name(expected)):
        if check:
            with located(parameter.path):
                check_matcher(expected, name, parameter)
        if name in HOLD_VALUES:
            for inner in expected[name] if name == "$any_of" else [expected[name]]:
                yield from expected_values(parameter, inner, check=check, matchers=matchers)
        elif matchers:
            yield parameter, expected
    elif isinstance(expected, list) and parameter.item and (parameter.children or has_matcher(expected)):
        for each in expected:
            yield from expected_values(parameter.item, each, check=check, matchers=matchers)
    elif isinstance(expected, dict) and not parameter.item and (parameter.children or not parameter.keys):
        if check:
            with located(parameter.path):
                refuse_unknown(
                    expected, [*parameter.children, *(MATCHERS if _like_matcher(expected) else ())], "parameter"
                )
        for key in (key for key in expected if key in parameter.children):
            yield from expected_values(parameter.children[key], expected[key], check=check, matchers=matchers)
    elif check and _like_matcher(expected) and parameter.type != "object":
        with located(parameter.path):
            refuse_unknown(expected, MATCHERS, "matcher")
    elif not has_matcher(expected):
        yield parameter, expected
    elif check:
        with located(parameter.path):
            _check_nested(expected)


def _like_matcher(expected: Any) -> bool:
    return isinstance(expected, dict) and any(key.startswith("$") for key in expected)


def _inside(value: Any) -> list[Any]:
    return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []


def has_matcher(expected: Any) -> bool:
    return bool(matcher_name(expected)) or any(map(has_matcher, _inside(expected)))


def _check_nested(expected: Any) -> None:
    if name := matcher_name(expected):
        check_matcher(expected, name, None)
    for inner in _inside(expected):
        _check_nested(inner)


def example(expected: Any) -> Any:
    """One value that a label accepts, or the nearest thing to it. None where a matcher names no value."""
    if name := matcher_name(expected):
        return (
            None if name in ("$any", "$regex") else example(expected[name][0] if name == "$any_of" else expected[name])
        )
    if isinstance(expected, dict):
        return {key: example(value) for key, value in expected.items()}
    return [example(each) for each in expected] if isinstance(expected, list) else expected


def _remedy(parameter: Parameter, value: Any) -> str:
    if value is None:
        return "Leave it out where no value is expected."
    if isinstance(value, str) and (
        choices := [each for each in listed(parameter.schema, "enum") if isinstance(each, str)]
    ):
        return suggest(value, choices)
    if parameter.type == "string" and not isinstance(value, str | list | dict):
        return f'Put it in quotes: "{to_json(value)}".'
    return "Correct the expected value, or the schema."


def unexpected_choices(leaf: Parameter, expected: list[Any]) -> list[Any]:
    """The enum values that none of these labels singles out. Leaving a parameter out tests its default."""
    seen = _named([expected, None, leaf.schema.get("default")])
    return [value for value in leaf.choices if value not in seen]


def _named(expected: Any) -> list[Any]:
    if isinstance(expected, list):
        return [value for each in expected for value in _named(each)]
    return [expected.get("$contains", expected) if isinstance(expected, dict) else expected]
