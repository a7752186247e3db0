"""Every dialect: the form that one tool takes, and the file around the tools."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from toolkit.errors import ParamlabError, suggest
from toolkit.files import Json, copied, to_json, to_yaml
from toolkit.files.parse import same
from toolkit.files.rebase import former_keys, rebased
from toolkit.schema.dialects import ago
from toolkit.schema.dialects.spelling import FLAGS, MIXED, STANDARD, Spelling, drop_repeated_list
from toolkit.schema.keywords import declared, subschemas, types
from toolkit.schema.tool import Parameter, Tool

TOOLSET = "toolset"  # in `Tool.extra`: the name and label of the Cognipeer tool that holds an action

# One whole number does not show that fractions are forbidden, so every number in an example is a `number`.
_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}
_PLACEHOLDERS = {"string": "example", "boolean": True, "integer": 1, "number": 1, "array": [], "object": {}}
_CREDENTIAL = re.compile(r'"[^"]*(?:auth|header|token|secret|password|api.?key)[^"]*":', re.IGNORECASE)


class Form(ABC):
    schema_at: tuple[str, ...] = ()  # the keys that lead to the schema
    spelling = STANDARD

    @abstractmethod
    def read(self, entry: Json, name: str) -> Tool:
        """`name` is for a tool whose form gives it none."""

    @abstractmethod
    def write(self, tool: Tool) -> Json: ...

    def edited(self, entry: Json, old: Tool, new: Tool) -> Json:
        """The entry from which `old` was read, changed to hold `new`. All else in it stays."""
        edited: Json = rebased(entry, self.write(old), self.write(new))
        if self.spelling is MIXED and edited is not entry:
            edited = copied(edited)
            for schema in subschemas(dig(edited, self.schema_at)):
                drop_repeated_list(schema)
        return edited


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
class Named(Form):
    """A name, a description and a schema."""

    schema_at: tuple[str, ...] = ("parameters",)
    facts: tuple[str, ...] = ()  # the only other fields that ever leave the file
    within: tuple[str, ...] = ()  # the keys that lead to all three
    fixed: Json = field(default_factory=dict)  # written beside them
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
        parameters = Tool("").parameters if schema is None else _checked(self.spelling.read(schema))
        extra = {key: fields[key] for key in self.facts if key in fields}
        if _CREDENTIAL.search(to_json(extra.get("_meta"))):  # servers put anything there
            del extra["_meta"]
        return Tool(fields["name"], fields.get("description") or "", parameters, extra)

    def write(self, tool: Tool) -> Json:
        about = {"name": tool.name} | ({"description": tool.description} if tool.description else {})
        facts = {key: value for key, value in tool.extra.items() if key in self.facts}
        schema = _nested(self.schema_at, self.spelling.write(tool.parameters))
        return self.fixed | _nested(self.within, about | schema | facts)


class Keyed(Form):
    """Latitude's form, in which the name is the key of the rest."""

    def read(self, entry: Json, name: str) -> Tool:
        [(name, fields)] = entry.items()
        return Named().read((fields or {}) | {"name": name}, name)

    def write(self, tool: Tool) -> Json:
        fields = Named().write(tool)
        return {fields.pop("name"): fields}


@dataclass(frozen=True)
class Bare(Form):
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


class Properties(Form):
    """The inside of `properties`, as guides print it."""

    def read(self, entry: Json, name: str) -> Tool:
        return Tool(name, "", FLAGS.read(_checked({"type": "object", "properties": entry})))

    def write(self, tool: Tool) -> Json:
        return declared(FLAGS.write(tool.parameters))


class Example(Form):
    """An example of the arguments. Only its shape is read: the values may be anyone's real data."""

    def read(self, entry: Json, name: str) -> Tool:
        return Tool(name, "", _schema([entry]))

    def write(self, tool: Tool) -> Json:
        return {name: _example(child) for name, child in tool.root.children.items()}

    def edited(self, entry: Json, old: Tool, new: Tool) -> Json:
        edited: Json = _reshaped(entry, old.root, new.root)
        return edited


def _schema(values: list[Any]) -> Json:
    """A schema for all the values seen in one place."""
    names = list(dict.fromkeys(_TYPES[type(value)] for value in values if value is not None))
    schema: Json = {"type": names[0] if len(names) == 1 else names} if names else {}
    if names == ["array"]:
        schema["items"] = _schema([item for value in values for item in value or []])
    if names == ["object"] and any(values):
        objects = [value for value in values if value is not None]
        keys = dict.fromkeys(key for each in objects for key in each)
        schema["properties"] = {key: _schema([each[key] for each in objects if key in each]) for key in keys}
        if required := [key for key in keys if all(each.get(key) is not None for each in objects)]:
            schema["required"] = required
    return schema


def _example(parameter: Parameter) -> Any:
    if parameter.item:
        full = _example(parameter.item)
        if not isinstance(full, dict):
            return [] if full is None else [full]
        least = {name: value for name, value in full.items() if parameter.children[name].required}
        return [full] if least == full else [full, least]  # the second shows which properties may be left out
    if parameter.children:
        return {name: _example(child) for name, child in parameter.children.items()}
    return _PLACEHOLDERS.get(next(iter(types(parameter.schema)), ""))


def _reshaped(value: Any, old: Parameter, new: Parameter) -> Any:
    """An example of `old` as one of `new`, with as many of its own values as still fit."""
    if same(old.schema, new.schema):
        return value
    if isinstance(value, list) and old.item and new.item and value:
        return [_reshaped(each, old.item, new.item) for each in value]
    if not (isinstance(value, dict) and new.type == "object"):
        return value if old.type == new.type and not new.item else _example(new)
    was, reshaped = former_keys(old.children, new.children), {}
    for name, child in new.children.items():
        if name not in was:
            reshaped[name] = _example(child)
        elif was[name] in value:
            reshaped[name] = _reshaped(value[was[name]], old.children[was[name]], child)
    return reshaped


class Dialect(NamedTuple):
    form: Form | None
    under: str = ""  # the key of its list of tools, if that is not the whole file
    suffix: str = ".json"
    writer: Callable[[Sequence[Tool]], str] | None = None  # for a file that is more than a JSON list
    has_conditions: bool = True  # its platform knows `if`/`then`

    @property
    def holds_one(self) -> bool:
        """Whether a file is one tool, with no name."""
        return isinstance(self.form, Bare | Example)

    def write(self, tools: Sequence[Tool]) -> str:
        if self.writer:
            return self.writer(tools)
        assert self.form
        entries = [self.form.write(tool) for tool in tools]
        value = entries[0] if self.holds_one else entries
        return to_json({self.under: value} if self.under else value, indent=2) + "\n"


def _cognipeer(tools: Sequence[Tool]) -> str:
    toolsets: dict[str, Json] = {}
    for tool in tools:
        about = tool.extra.get(TOOLSET, {"name": "tools", "label": "Tools"})
        toolsets.setdefault(to_json(about), about | {"actions": []})["actions"].append(NAMED["cognipeer"].write(tool))
    found = list(toolsets.values())
    return to_json(found[0] if len(found) == 1 else found, indent=2) + "\n"


def _latitude(tools: Sequence[Tool]) -> str:
    by_name = {name: fields for tool in tools for name, fields in Keyed().write(tool).items()}
    return f"---\n{to_yaml({'tools': by_name})}---\n"


# A `Named` form with a key of its own, such as `input_schema`, is recognised by that key.
DIALECTS = {
    "plain": Dialect(Named(facts=("strict",))),
    "openai": Dialect(Named(facts=("strict",), within=("function",), fixed={"type": "function"})),
    # Responses requires `strict`. A tool's own takes the place of this one.
    "responses": Dialect(Named(facts=("strict", "defer_loading"), fixed={"type": "function", "strict": False})),
    "anthropic": Dialect(Named(("input_schema",), ("strict", "cache_control", "input_examples", "defer_loading"))),
    "gemini": Dialect(
        Named(("parametersJsonSchema",), ("behavior", "response", "responseJsonSchema")), under="functionDeclarations"
    ),
    "bedrock": Dialect(Named(("inputSchema", "json"), ("strict",), within=("toolSpec",)), under="tools"),
    "mcp": Dialect(
        Named(("inputSchema",), ("title", "outputSchema", "annotations", "icons", "execution", "_meta")), under="tools"
    ),
    "json-schema": Dialect(Bare()),
    "cognipeer": Dialect(Named(facts=("displayName",), spelling=FLAGS), writer=_cognipeer, has_conditions=False),
    "latitude": Dialect(Keyed(), suffix=".promptl", writer=_latitude),
    "ago": Dialect(None, suffix=".md", writer=ago.write, has_conditions=False),
    "example": Dialect(Example()),
}
NAMED = {name: dialect.form for name, dialect in DIALECTS.items() if isinstance(dialect.form, Named)}


def dialect_named(name: str) -> str:
    """The key in DIALECTS for a name as a user types it."""
    key = name.strip().lower().replace("octopus", "mcp")
    if key == "openapi":
        raise ParamlabError("OpenAPI is only read, since a tool has no method or path. For OpenAI's form, say openai.")
    if key not in DIALECTS:
        raise ParamlabError(f"unknown dialect {name!r}. {suggest(name, DIALECTS)}")
    return key


def dialect_for(tools: Sequence[Tool]) -> str:
    """The plainest dialect that holds any schema, and the most of these tools' other fields."""
    fields = {key for tool in tools for key in tool.extra}
    whole = [name for name in NAMED if DIALECTS[name].has_conditions]
    return max(whole, key=lambda name: len(fields.intersection(NAMED[name].facts)))


def file_name(dialect: str) -> str:
    return f"tools{DIALECTS[dialect_named(dialect)].suffix}"
