"""Faults in a schema itself, which would keep it from being applied."""

from collections.abc import Iterator

from toolkit.errors import ParamlabError
from toolkit.files import Json, to_json
from toolkit.schema.keywords import listed, referred, subschemas
from toolkit.schema.patterns import compiled
from toolkit.schema.tool import Tool

SHAPES: dict[str, tuple[str, tuple[type, ...]]] = {
    keyword: (noun, kinds)
    for noun, kinds, keywords in [
        ("text", (str,), "description format pattern $ref"),
        ("a number", (int, float), "minimum maximum multipleOf minLength maxLength minItems maxItems"),
        ("a number", (int, float), "minProperties maxProperties minContains maxContains"),
        ("a number", (int, float, bool), "exclusiveMinimum exclusiveMaximum"),
        ("a list", (list,), "enum required allOf anyOf oneOf prefixItems"),
        ("an object", (dict,), "properties patternProperties $defs definitions"),
        ("an object", (dict,), "dependencies dependentRequired dependentSchemas"),
        ("a schema", (dict, bool), "additionalProperties additionalItems propertyNames contains not if then else"),
        ("a schema", (dict, bool), "unevaluatedProperties unevaluatedItems"),
        ("a schema", (dict, bool, list), "items"),
        ("a type's name", (str, list), "type"),
        ("true or false", (bool,), "uniqueItems"),
    ]
    for keyword in keywords.split()
}
_MEMBERS: dict[str, tuple[str, tuple[type, ...]]] = {  # of the keywords that hold several things
    **dict.fromkeys(
        ["properties", "patternProperties", "dependentSchemas", "allOf", "anyOf", "oneOf", "prefixItems", "items"],
        ('a schema, such as {"type": "string"}', (dict, bool)),
    ),
    "required": ("a name in quotes", (str, int)),
    "type": ("a type's name", (str, type(None))),
    "dependentRequired": ("a list of names", (list,)),
    "dependencies": ("a list of names, or a schema", (list, dict, bool)),
}
KEYWORDS = [*SHAPES, "default", "const", "example", "examples", "nullable"]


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
        elif keyword == "$ref" and not isinstance(referred(root, schema), dict | bool):
            yield f"`$ref` {value!r} is not in this schema, and nothing is fetched. Put the definition under `$defs`."
        elif keyword == "$ref" and _leads_to_itself(root, schema):
            yield f"`$ref` {value!r} goes round in a circle. Refer back only from inside a property or an item."
        elif keyword == "multipleOf" and value <= 0:
            yield "`multipleOf` must be more than 0."
        elif keyword in _MEMBERS and isinstance(value, list | dict) and (keyword, type(value)) != ("items", dict):
            noun, kinds = _MEMBERS[keyword]
            for name, member in value.items() if isinstance(value, dict) else enumerate(value):
                if not isinstance(member, kinds):
                    place = f"the property {name!r}" if keyword == "properties" else f"each entry of `{keyword}`"
                    yield f"{place} must be {noun}."
    for pattern in _patterns(schema):
        try:
            compiled(pattern, in_schema=True)
        except ParamlabError as error:
            yield str(error)


def _patterns(schema: Json) -> Iterator[str]:
    if isinstance(schema.get("pattern"), str):
        yield schema["pattern"]
    if isinstance(schema.get("patternProperties"), dict):
        yield from schema["patternProperties"]


def _leads_to_itself(root: Json, start: Json) -> bool:
    """Whether a `$ref` is reached again with no step into the value."""
    waiting, seen = [referred(root, start)], set()
    for schema in waiting:
        if isinstance(schema, dict) and id(schema) not in seen:
            seen.add(id(schema))
            waiting += [part for keyword in ("allOf", "anyOf", "oneOf") for part in listed(schema, keyword)]
            waiting += map(schema.get, ("not", "if", "then", "else"))
            waiting += [referred(root, schema)] if "$ref" in schema else []
    return id(start) in seen
