"""Faults in a schema itself, which would keep it from being applied."""

from collections.abc import Iterator
from typing import Any

from toolkit.errors import ParamlabError
from toolkit.files import Json, to_json
from toolkit.schema.keywords import referred, subschemas
from toolkit.schema.patterns import compiled
from toolkit.schema.tool import Tool

SHAPES: dict[str, tuple[str, tuple[type, ...]]] = {
    keyword: (noun, kinds)
    for noun, kinds, keywords in [
        ("text", (str,), "description format pattern $ref"),
        ("a number", (int, float), "minimum maximum multipleOf minLength maxLength minItems maxItems"),
        ("a number", (int, float, bool), "exclusiveMinimum exclusiveMaximum"),
        ("a list", (list,), "enum required allOf anyOf oneOf prefixItems"),
        ("an object", (dict,), "properties $defs definitions dependentRequired"),
        ("a schema", (dict, bool), "additionalProperties not if then else"),
        ("a schema", (dict, bool, list), "items"),
        ("a type's name", (str, list), "type"),
        ("true or false", (bool,), "uniqueItems"),
    ]
    for keyword in keywords.split()
}
KEYWORDS = [*SHAPES, "default", "const", "example", "examples", "minProperties", "maxProperties"]


def faults(tool: Tool) -> Iterator[tuple[str, str]]:
    """Each fault, with the path of the parameter that it is in."""
    paths = {id(parameter.raw): path for path, parameter in tool.paths.items()}
    for schema in subschemas(tool.parameters):
        for message in _faults(tool.parameters, schema):
            yield paths.get(id(schema), tool.name), message


def _faults(root: Json, schema: Json) -> Iterator[str]:
    for keyword, value in schema.items():
        if keyword in SHAPES and type(value) not in SHAPES[keyword][1]:
            yield f"`{keyword}` must be {SHAPES[keyword][0]}, not {to_json(value)[:60]}."
        elif keyword == "$ref" and referred(root, schema) is None:
            yield f"`$ref` {value!r} is not in this schema, and nothing is fetched. Put the definition under `$defs`."
        elif keyword == "properties":
            yield from (_not_a_schema(name) for name, raw in value.items() if not isinstance(raw, dict | bool))
        elif keyword == "pattern":
            try:
                compiled(value)
            except ParamlabError as error:
                yield str(error)


def _not_a_schema(name: Any) -> str:
    return f'the property {name!r} must be a schema, such as {{"type": "string"}}.'
