"""Platforms' own spellings of JSON Schema, to and from the standard one."""

import re
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

from toolkit.files import Json, copied
from toolkit.schema.keywords import JSON_TYPES, declared, listed, subschemas

UPPER_CASE_TYPES = [name.upper() for name in JSON_TYPES]
OPENAPI_KEYWORDS = {
    *("type", "format", "title", "description", "nullable", "enum", "default", "example", "anyOf", "pattern"),
    *("properties", "required", "propertyOrdering", "minProperties", "maxProperties", "items", "minItems", "maxItems"),
    *("minLength", "maxLength", "minimum", "maximum"),
}
_COUNTS = ("minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties")
_SNAKE_CASE = {  # as Gemini's Python SDK writes them
    keyword: re.sub("([A-Z])", r"_\1", keyword).lower()
    for keyword in (*_COUNTS, "anyOf", "propertyOrdering", "additionalProperties")
}
_CAMEL_CASE = {snake: keyword for keyword, snake in _SNAKE_CASE.items()}


class Spelling(NamedTuple):
    """The steps to the standard spelling, and from it. A step changes one schema in place."""

    reading: Sequence[Callable[[Json], None]] = ()
    writing: Sequence[Callable[[Json], None]] = ()
    is_openapi: bool = False  # it has only the keywords of Gemini's `parameters`

    def read(self, root: Json) -> Json:
        copy: Json = copied(root)
        for schema in subschemas(copy):  # a step may uncover more of them, as under `any_of`
            for step in self.reading:
                step(schema)
        return copy

    def write(self, root: Json) -> Json:
        copy: Json = copied(root)
        for schema, step in product(reversed(list(subschemas(copy))), self.writing):
            step(schema)
        return copy


def _flags_to_list(schema: Json) -> None:
    if isinstance(schema.get("required"), bool):  # the parent has read it by now
        del schema["required"]
    names = listed(schema, "required")
    flagged = [name for name, raw in declared(schema).items() if isinstance(raw, dict) and raw.get("required") is True]
    if flagged:
        schema["required"] = names + [name for name in flagged if name not in names]


def _add_flags(schema: Json) -> None:
    for name, raw in declared(schema).items():
        if name in listed(schema, "required") and isinstance(raw, dict) and not raw.get("required"):
            raw["required"] = True


def drop_repeated_list(schema: Json) -> None:
    raws = [declared(schema).get(str(name)) for name in listed(schema, "required")]
    if raws and all(isinstance(raw, dict) and raw.get("required") is True for raw in raws):
        del schema["required"]


def _rename(schema: Json, names: dict[str, str]) -> None:
    renamed = {names.get(keyword, keyword): value for keyword, value in schema.items()}
    schema.clear()
    schema.update(renamed)


def _from_snake_case(schema: Json) -> None:
    _rename(schema, _CAMEL_CASE)


def _to_snake_case(schema: Json) -> None:
    _rename(schema, _SNAKE_CASE)


def _counts_from_text(schema: Json) -> None:
    """Google's REST API writes a 64-bit integer as text. It takes a number too, so nothing is written that way."""
    for keyword in _COUNTS:
        if isinstance(count := schema.get(keyword), str) and re.fullmatch("[0-9]{1,19}", count):
            schema[keyword] = int(count)


def from_openapi(schema: Json) -> None:
    if schema.get("type") in UPPER_CASE_TYPES:
        schema["type"] = schema["type"].lower()
    if len(schema.keys() & {"type", "const", "$ref", "allOf", "anyOf", "oneOf"}) > 1:
        return  # null would have to pass each of them, so `nullable` stays as it is
    if isinstance(schema.get("type"), str) and isinstance(schema.get("nullable"), bool) and schema.pop("nullable"):
        schema["type"] = [schema["type"], "null"]
        if listed(schema, "enum") and None not in schema["enum"]:
            schema["enum"].append(None)
    elif listed(schema, "anyOf") and schema.pop("nullable", False) and {"type": "null"} not in schema["anyOf"]:
        schema["anyOf"].append({"type": "null"})


def _to_openapi(schema: Json) -> None:
    if len(names := listed(schema, "type")) == 2 and "null" in names:
        schema.update(type=names[1 - names.index("null")], nullable=True)
        if None in listed(schema, "enum"):
            schema["enum"].remove(None)


def _to_upper_case(schema: Json) -> None:
    if schema.get("type") in JSON_TYPES:
        schema["type"] = schema["type"].upper()


STANDARD = Spelling()
FLAGS = Spelling([_flags_to_list], [_add_flags, drop_repeated_list])  # `required: true` on each property
MIXED = Spelling([_flags_to_list], [_add_flags])  # it writes both, so that an edit reaches whichever a file has
OPENAPI = Spelling([_from_snake_case, _counts_from_text, from_openapi], [_to_openapi], is_openapi=True)


def spelling_of_gemini(root: Json) -> Spelling:
    """Every one of Gemini's spellings is read, and the one that this schema has is written."""
    writing = list(OPENAPI.writing)
    if root.get("type") in UPPER_CASE_TYPES:
        writing.append(_to_upper_case)
    if any(schema.keys() & _CAMEL_CASE for schema in subschemas(root)):
        writing.append(_to_snake_case)
    return OPENAPI._replace(writing=writing)


def spelling_of_required(root: Json, usual: Spelling = STANDARD) -> Spelling:
    kinds = {type(schema.get("required")) for schema in subschemas(root)}
    if bool in kinds:
        return MIXED if list in kinds else FLAGS
    return STANDARD if list in kinds else usual


def beyond_openapi(root: Json) -> set[str]:
    """The keywords in use that Gemini takes only under `parametersJsonSchema`."""
    schemas = list(subschemas(OPENAPI.write(root)))
    unions = {"type" for schema in schemas if listed(schema, "type")}
    return {keyword for schema in schemas for keyword in schema} - OPENAPI_KEYWORDS | unions
