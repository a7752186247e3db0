"""Whether a value keeps to a tool's schema."""

from collections.abc import Iterator
from functools import cached_property
from threading import Lock
from typing import Any, NamedTuple

from toolkit.errors import ParamlabError
from toolkit.files import Json, copied
from toolkit.schema import drafts
from toolkit.schema.keywords import listed, referred, subschemas
from toolkit.schema.patterns import TooSlow
from toolkit.schema.soundness import faults
from toolkit.schema.tool import Parameter, Tool

_REFERENCES_AT_ONCE = 12  # each `$ref` that is followed takes some twenty frames of Python's stack


class Violation(NamedTuple):
    at: tuple[str | int, ...]  # the keys and indexes that lead to the value
    keyword: str
    message: str


class _TooDeep(Exception):
    """Holds a value and a schema to check first, from the foot of the stack."""


class Validator:
    """Checks values against one tool.

    It remembers its answers: a run sees the same values again and again, and so does each branch of a recursive union.
    """

    def __init__(self, tool: Tool) -> None:
        self.tool = tool
        self._modern_by_id: dict[int, tuple[Any, Any]] = {}  # holding the raw schema keeps its id from being reused
        self._known: dict[tuple[int, str], list[Violation]] = {}
        self._depth, self._lock = 0, Lock()

    def violations(self, value: Any, parameter: Parameter | None = None) -> list[Violation]:
        """How a value breaks one parameter's schema or, with no parameter, how arguments break the tool's."""
        return self._check(value, parameter.raw if parameter else self.tool.parameters)

    def accepts(self, value: Any, schema: Any) -> bool:
        """Whether a value keeps to a part of the tool's schema, such as one branch of a union."""
        return not self._check(value, schema)

    def _check(self, value: Any, schema: Any) -> list[Violation]:
        waiting = [(value, schema)]
        while True:
            try:
                with self._lock:
                    self._depth = 0
                    violations = self._remembered(*waiting[-1])
            except _TooDeep as deeper:
                if any(deeper.args[0] is held and deeper.args[1] is raw for held, raw in waiting):
                    raise self._broken() from None
                waiting.append(deeper.args)
                continue
            except TooSlow as error:
                return [Violation((), "pattern", str(error))]
            except Exception:  # jsonschema fails in many ways on a schema that is itself broken
                raise self._broken() from None
            waiting.pop()
            if not waiting:
                return violations

    def _remembered(self, value: Any, schema: Any) -> list[Violation]:
        key = (id(schema), repr(value))
        if key not in self._known:
            if self._depth > _REFERENCES_AT_ONCE:
                raise _TooDeep(value, schema)
            self._depth += 1
            errors = self._engine.descend(value, self._modern(schema))
            self._known[key] = list(dict.fromkeys(map(_violation, errors)))
            self._depth -= 1
        return self._known[key]

    def _broken(self) -> ParamlabError:
        cause = next((fault for _, fault in faults(self.tool)), "one of its keywords has a value of the wrong kind.")
        return ParamlabError(f"{self.tool.name}: its schema cannot be applied: {cause}")

    def _modern(self, schema: Any) -> Any:
        if id(schema) not in self._modern_by_id:
            self._modern_by_id[id(schema)] = (schema, drafts.modern(schema))
        return self._modern_by_id[id(schema)][1]

    @cached_property
    def _engine(self) -> Any:
        keywords = {"$ref": self._reference, "unevaluatedProperties": self._unevaluated_properties}
        return drafts.engine(self._modern(self.tool.parameters), keywords)

    def _reference(self, engine: Any, reference: str, value: Any, schema: Json) -> drafts.Errors:
        for at, keyword, message in self._remembered(value, referred(self.tool.parameters, schema)):
            yield drafts.ValidationError(message, validator=keyword, path=at)

    def _unevaluated_properties(self, engine: Any, allowed: Any, value: Any, schema: Json) -> drafts.Errors:
        applied = list(self._applied(value, schema))
        if not any("additionalProperties" in each for each in applied):
            yield from drafts.other_properties(engine, allowed, value, applied)

    def _applied(self, value: Any, schema: Any) -> Iterator[Json]:
        """A schema, and each of its parts and branches that holds for the value."""
        if not isinstance(schema, dict) or not isinstance(value, dict):
            return
        yield schema
        inner = [
            each for each in listed(schema, "anyOf") + listed(schema, "oneOf") if not self._remembered(value, each)
        ]
        inner += [each for name, each in schema.get("dependentSchemas", {}).items() if name in value]
        if "if" in schema:
            inner += map(schema.get, ["else"] if self._remembered(value, schema["if"]) else ["if", "then"])
        if "$ref" in schema:
            inner.append(self._modern(referred(self.tool.parameters, schema)))
        for each in inner + listed(schema, "allOf"):
            yield from self._applied(value, each)


def _violation(error: drafts.ValidationError) -> Violation:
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
