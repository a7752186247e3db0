"""Whether a value keeps to a tool's schema."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from toolkit.errors import ParamlabError
from toolkit.files import Json, copied
from toolkit.imports import hidden
from toolkit.schema.keywords import JSON_TYPES, TYPE_ALIASES, subschemas
from toolkit.schema.patterns import matches
from toolkit.schema.tool import Parameter, Tool

with hidden("rfc3987_syntax"):  # it spends over a second building grammars, for the `iri` format alone
    import jsonschema
    from jsonschema import validators
    from referencing import Registry


class Violation(NamedTuple):
    at: tuple[str | int, ...]  # the keys and indexes that lead to the value
    keyword: str
    message: str


def _pattern(validator: Any, pattern: str, value: Any, schema: Json) -> Iterator[jsonschema.ValidationError]:
    if isinstance(value, str) and not matches(pattern, value):
        yield jsonschema.ValidationError(f"{value!r} does not match {pattern!r}")


def _multiple_of(validator: Any, step: float, value: Any, schema: Json) -> Iterator[jsonschema.ValidationError]:
    from fractions import Fraction

    # Decimal arithmetic: in binary, 19.99 is no multiple of 0.01.
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield jsonschema.ValidationError(f"{value!r} is not a multiple of {step}")


@cache
def _validator_class(draft: Any) -> Any:
    standard = jsonschema.Draft202012Validator.TYPE_CHECKER

    def check_type(validator: Any, names: Any, value: Any, schema: Json) -> Iterator[jsonschema.ValidationError]:
        kinds = [str(TYPE_ALIASES.get(name, name)) for name in (names if isinstance(names, list) else [names])]
        if not any(kind not in JSON_TYPES or standard.is_type(value, kind) for kind in kinds):
            yield jsonschema.ValidationError(f"{value!r} is not of type {' or '.join(kinds)}")

    keywords = {"pattern": _pattern, "multipleOf": _multiple_of, "type": check_type}
    return validators.extend(draft, keywords)  # type: ignore[no-untyped-call]


class Validator:
    """Checks values against one tool. It remembers its answers, since a run sees the same values again and again."""

    def __init__(self, tool: Tool) -> None:
        self.tool = tool
        draft = validators.validator_for(tool.parameters, default=jsonschema.Draft202012Validator)
        schema = {keyword: value for keyword, value in tool.parameters.items() if keyword != "$schema"}
        formats = jsonschema.Draft202012Validator.FORMAT_CHECKER
        # An empty registry means that a remote `$ref` is never fetched.
        self._whole = _validator_class(draft)(schema, format_checker=formats, registry=Registry())
        self._known: dict[tuple[int, str], tuple[Any, list[Violation]]] = {}

    def violations(self, value: Any, parameter: Parameter | None = None) -> list[Violation]:
        """How a value breaks one parameter's schema or, with no parameter, how arguments break the tool's."""
        return self._check(value, parameter.raw if parameter else self.tool.parameters)

    def accepts(self, value: Any, schema: Any) -> bool:
        """Whether a value keeps to a part of the tool's schema, such as one branch of a union."""
        return not self._check(value, schema)

    def _check(self, value: Any, schema: Any) -> list[Violation]:
        key = (id(schema), repr(value))
        if key not in self._known:
            whole = schema is self.tool.parameters
            errors = self._whole.iter_errors(value) if whole else self._whole.descend(value, schema)
            try:
                # Holding the schema keeps its id from being used again.
                self._known[key] = (schema, [_violation(error) for error in errors])
            except ParamlabError:
                raise
            except Exception as error:  # jsonschema fails in many ways on a schema that is itself broken
                raise ParamlabError(f"{self.tool.name}: its schema cannot be applied: {error}") from None
        return self._known[key][1]


def _violation(error: jsonschema.ValidationError) -> Violation:
    # Of a nullable union, the branch that is not null is the one worth reporting.
    inner = [each for each in error.context if each.validator_value != "null"]
    if inner and len({each.relative_schema_path[0] for each in inner}) == 1:
        return _violation(inner[0])
    return Violation(tuple(error.absolute_path), str(error.validator), error.message)


def rules_of(tool: Tool) -> str:
    """All of a schema that bears on whether a value is valid."""
    root = copied(tool.parameters)
    for schema in subschemas(root):
        schema.pop("description", None)
    return repr(root)
