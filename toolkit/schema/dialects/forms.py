"""The forms that one tool takes in JSON or YAML."""

import re
from dataclasses import dataclass, field
from typing import Any, Protocol

from toolkit.errors import ParamlabError
from toolkit.files import Json, to_json
from toolkit.schema.dialects.spelling import FLAGS, STANDARD, Spelling
from toolkit.schema.keywords import declared, subschemas
from toolkit.schema.tool import Tool

_CREDENTIAL = re.compile(r'"[^"]*(?:auth|header|token|secret|password|api.?key)[^"]*":', re.IGNORECASE)


class Form(Protocol):
    def read(self, entry: Json, name: str) -> Tool: ...

    def write(self, tool: Tool) -> Json: ...


def dig(value: Any, keys: tuple[str, ...]) -> Any:
    for key in keys:
        if value is not None and not isinstance(value, dict):
            raise ParamlabError(f"expected an object that holds `{key}`.")
        value = value and value.get(key)
    return value


def _nested(keys: tuple[str, ...], value: Json) -> Json:
    return {keys[0]: _nested(keys[1:], value)} if keys else value


def _checked(schema: Any) -> Json:
    if not isinstance(schema, dict):
        raise ParamlabError('its parameters must be a JSON Schema, such as {"type": "object", "properties": {}}.')
    for inner in subschemas(schema):  # one misplaced brace would send a token to the model
        if any(isinstance(inner.get(key), dict) for key in ("api", "headers")):
            raise ParamlabError("an `api` or `headers` block is inside the schema. Put it beside `parameters`.")
    return schema


@dataclass(frozen=True)
class Named:
    """A name, a description and a schema."""

    schema_at: tuple[str, ...] = ("parameters",)
    facts: tuple[str, ...] = ()  # the only other fields that ever leave the file
    within: tuple[str, ...] = ()
    fixed: Json = field(default_factory=dict)
    spelling: Spelling = STANDARD

    def read(self, entry: Json, name: str) -> Tool:
        fields = dig(entry, self.within)
        if not isinstance(fields, dict) or not isinstance(fields.get("name"), str) or not fields["name"].strip():
            raise ParamlabError("a tool needs a `name`, as text.")
        if not isinstance(fields.get("description"), str | None):
            raise ParamlabError("a tool's `description` must be text.")
        schema = dig(fields, self.schema_at)
        if schema is None and self.schema_at[1:] and fields.get(self.schema_at[0]):
            raise ParamlabError(f"put the schema under `{'.'.join(self.schema_at)}`.")
        parameters = Tool("").parameters if schema is None else self.spelling.read(_checked(schema))
        extra = {key: fields[key] for key in self.facts if key in fields}
        if _CREDENTIAL.search(to_json(extra.get("_meta"))):  # servers put anything there
            del extra["_meta"]
        return Tool(fields["name"], fields.get("description") or "", parameters, extra)

    def write(self, tool: Tool) -> Json:
        about = {"name": tool.name} | ({"description": tool.description} if tool.description else {})
        facts = {key: value for key, value in tool.extra.items() if key in self.facts}
        schema = _nested(self.schema_at, self.spelling.write(tool.parameters))
        return self.fixed | _nested(self.within, about | schema | facts)


class Keyed:
    """Latitude's form, in which the name is the key of the rest."""

    def read(self, entry: Json, name: str) -> Tool:
        [(name, fields)] = entry.items()
        return Named().read((fields or {}) | {"name": name}, name)

    def write(self, tool: Tool) -> Json:
        fields = Named().write(tool)
        return {fields.pop("name"): fields}


@dataclass(frozen=True)
class Bare:
    """A schema alone, whose description is the tool's."""

    schema_at: tuple[str, ...] = ()
    spelling: Spelling = STANDARD

    def read(self, entry: Json, name: str) -> Tool:
        schema = self.spelling.read(_checked(dig(entry, self.schema_at)))
        return Tool(name, schema.pop("description") if isinstance(schema.get("description"), str) else "", schema)

    def write(self, tool: Tool) -> Json:
        about = {"description": tool.description} if tool.description else {}
        schema = self.spelling.write(tool.parameters)
        return _nested(self.schema_at, about | {"type": "object"} | schema | about)


class Properties:
    """The inside of `properties`, as guides print it."""

    def read(self, entry: Json, name: str) -> Tool:
        return Tool(name, "", FLAGS.read(_checked({"type": "object", "properties": entry})))

    def write(self, tool: Tool) -> Json:
        return declared(FLAGS.write(tool.parameters))
