"""Each keyword as its authors mean it, where the jsonschema package would read it otherwise."""

from collections.abc import Iterator
from math import isfinite
from typing import Any

from toolkit.files import Json, copied
from toolkit.imports import hidden
from toolkit.schema.formats import FORMATS, conforms
from toolkit.schema.keywords import JSON_TYPES, TYPE_ALIASES, declared, listed, subschemas
from toolkit.schema.patterns import found
from toolkit.schema.references import discriminator

with hidden("rfc3987_syntax"):  # it spends over a second building grammars, for the `iri` format alone
    from jsonschema import Draft202012Validator, ValidationError, validators
    from referencing import Registry

__all__ = ["Errors", "ValidationError", "engine", "modern", "other_properties"]

Errors = Iterator[ValidationError]


def modern(raw: Any) -> Any:
    """A copy of a schema in draft 2020-12. No two drafts give one shape two meanings, so `$schema` is not needed."""
    copy = copied(raw)
    for schema in subschemas(copy):  # each is changed before the walk goes on into it
        for keyword in ("$schema", "$id"):
            schema.pop(keyword, None)
        if "$recursiveRef" in schema:
            schema["$ref"] = schema.pop("$recursiveRef")
        if isinstance(schema.get("items"), list):
            schema.update(prefixItems=schema["items"], items=schema.pop("additionalItems", True))
        for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
            if isinstance(schema.get(flag), bool) and schema.pop(flag) and bound in schema:
                schema[flag] = schema.pop(bound)
        dependencies = schema.pop("dependencies", None)
        for name, needs in dependencies.items() if isinstance(dependencies, dict) else ():
            schema.setdefault("dependentRequired" if isinstance(needs, list) else "dependentSchemas", {})[name] = needs
        # A tag must be given even if it has a default, or else the handler cannot choose a branch.
        if (tag := discriminator(schema).get("propertyName")) and tag not in listed(schema, "required"):
            schema["required"] = [*listed(schema, "required"), tag]
        if schema.pop("nullable", None) is True or {"nullable": True} in listed(schema, "allOf"):
            otherwise = {keyword: schema.pop(keyword) for keyword in list(schema)}
            otherwise["allOf"] = [part for part in listed(otherwise, "allOf") if part != {"nullable": True}]
            schema.update({"if": {"type": "null"}, "else": otherwise})
    return copy


def _type(validator: Any, names: Any, value: Any, schema: Json) -> Errors:
    kinds = [str(TYPE_ALIASES.get(name, name)) for name in (names if isinstance(names, list) else [names])]
    if not any(kind not in JSON_TYPES or validator.is_type(value, kind) for kind in kinds):
        yield ValidationError(f"{value!r} is not of type {' or '.join(kinds)}")


def _format(validator: Any, name: str, value: Any, schema: Json) -> Errors:
    check = conforms if name in FORMATS else Draft202012Validator.FORMAT_CHECKER.conforms
    if isinstance(value, str) and not check(value, name):
        yield ValidationError(f"{value!r} is not a {name!r}")


def _multiple_of(validator: Any, step: float, value: Any, schema: Json) -> Errors:
    from fractions import Fraction

    # Decimal arithmetic: in binary, 19.99 is no multiple of 0.01.
    is_infinite = isinstance(value, float) and not isfinite(value)
    if is_infinite or (validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step))):
        yield ValidationError(f"{value!r} is not a multiple of {step}")


def _pattern(validator: Any, pattern: str, value: Any, schema: Json) -> Errors:
    if isinstance(value, str) and not found(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, by_pattern: Json, value: Any, schema: Json) -> Errors:
    for name in value if isinstance(value, dict) else ():
        for pattern, inner in by_pattern.items():
            if found(pattern, name):
                yield from validator.descend(value[name], inner, path=name)


def _additional_properties(validator: Any, allowed: Any, value: Any, schema: Json) -> Errors:
    return other_properties(validator, allowed, value, [schema])


def other_properties(validator: Any, allowed: Any, value: Any, schemas: list[Json]) -> Errors:
    """Apply `allowed` to the properties that none of the schemas names."""
    others = list(value) if isinstance(value, dict) else []
    for schema in schemas:
        patterns = schema.get("patternProperties", ())
        others = [name for name in others if name not in declared(schema) and not any(found(p, name) for p in patterns)]
    if allowed is not False:
        for name in others:
            yield from validator.descend(value[name], allowed, path=name)
    elif others:
        names, verb = ", ".join(map(repr, sorted(others))), "were" if others[1:] else "was"
        yield ValidationError(f"Additional properties are not allowed ({names} {verb} unexpected)")


def engine(root: Json, own_keywords: Json) -> Any:
    """A jsonschema validator for `modern` schemas."""
    keywords = {
        "type": _type,
        "format": _format,
        "multipleOf": _multiple_of,
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional_properties,
    }
    extended = validators.extend(Draft202012Validator, keywords | own_keywords)  # type: ignore[no-untyped-call]
    return extended(root, registry=Registry())  # with an empty registry, nothing is ever fetched
