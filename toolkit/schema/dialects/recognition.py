"""Finding the tools in a JSON or YAML document, and the dialect of each."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any

from toolkit.errors import ParamlabError
from toolkit.files import Json
from toolkit.schema.dialects import table
from toolkit.schema.dialects.example import Example
from toolkit.schema.dialects.forms import Bare, Form, Keyed, Named, Properties, dig
from toolkit.schema.dialects.spelling import FLAGS, OPENAPI, STANDARD, UPPER_CASE, has_required, has_upper_case
from toolkit.schema.keywords import JSON_TYPES, types
from toolkit.schema.tool import Tool

# The keys that lead to tools, and the dialect that each gives away.
CONTAINERS = {
    "actions": "cognipeer",
    "functionDeclarations": "gemini",
    "function_declarations": "gemini",
    "tools": "",
    "functions": "",
}
ENVELOPES = ("result", "toolConfig")
WRAPPERS = ("function", "toolSpec")
_JSON_SCHEMA_KEYS = ("parametersJsonSchema", "parameters_json_schema")
SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", *_JSON_SCHEMA_KEYS)
_BUILT_IN = ("cachePoint", "systemTool", "googleSearch", "google_search", "codeExecution", "urlContext")


@dataclass(frozen=True)
class Slot:
    """One tool's place in a document."""

    entry: Any = field(repr=False)
    holder: list[Any] | Json | None = field(repr=False)  # None where the tool is the whole document
    hint: str = ""  # the dialect that its surroundings give away
    toolset: Json | None = None
    keyed: bool = False

    def recognise(self) -> tuple[str, Form]:
        if self.keyed:
            [fields] = self.entry.values()
            if not _is_fields(fields):
                raise ParamlabError("under a tool's name go its `description` and `parameters`.")
            _refuse_stray_schema(fields or {})
            return "latitude", Keyed()
        if not isinstance(self.entry, dict):
            raise ParamlabError("expected a tool: an object with a `name`, a `description` and `parameters`.")
        return _named(self.entry, self.hint) if self.holder is not None or _is_tool(self.entry) else _bare(self.entry)

    def read(self, name: str) -> Tool:
        tool = self.recognise()[1].read(self.entry, name)
        return tool if self.toolset is None else replace(tool, extra=tool.extra | {table.TOOLSET: self.toolset})


def slots(value: Any, holder: list[Any] | None = None, hint: str = "", toolset: Json | None = None) -> Iterator[Slot]:
    if isinstance(value, list):
        for item in value:
            yield from slots(item, value, hint, toolset)
    elif key := _container(value):
        inner, hint = value[key], CONTAINERS.get(key, "")
        if key == "actions":
            toolset = {fact: value[fact] for fact in ("name", "label") if isinstance(value.get(fact), str)}
        if key == "tools" and isinstance(inner, dict) and not _container(inner):
            entries = [{name: fields} for name, fields in inner.items()]
            yield from (Slot(entry, inner, keyed=True) for entry in entries if not _is_provider_group(entry))
        elif isinstance(inner, list) or _container(inner):
            yield from slots(inner, None, hint, toolset)
        else:
            raise ParamlabError(f"`{key}` must be a list of tools.")
    elif holder is None or not _is_built_in(value):
        yield Slot(value, holder, hint, toolset, keyed=holder is not None and _is_keyed(value))


def _container(value: Any) -> str | None:
    if not isinstance(value, dict) or any(key in value for key in SCHEMA_KEYS):
        return None
    envelopes = [key for key in ENVELOPES if isinstance(value.get(key), dict) and "tools" in value[key]]
    return next((key for key in (*envelopes, *CONTAINERS) if key in value), None)


def _is_fields(value: Any) -> bool:
    return isinstance(value, dict | None)


def _is_keyed(value: Any) -> bool:
    if not isinstance(value, dict) or len(value) != 1:
        return False
    [(key, fields)] = value.items()
    return _is_fields(fields) and "name" not in (fields or {}) and key not in (*WRAPPERS, *SCHEMA_KEYS, "api")


def _is_built_in(value: Any) -> bool:
    """Whether this is a provider's own tool, such as web search, which has no schema to test."""
    if isinstance(value, str):
        return "/" in value
    if not isinstance(value, dict) or any(key in value for key in (*SCHEMA_KEYS, *WRAPPERS, "api")):
        return False
    if len(value) == 1 and (next(iter(value)) in _BUILT_IN or _is_provider_group(value)):
        return True
    kind = value.get("type")
    return isinstance(kind, str) and kind not in JSON_TYPES and not get_close_matches(kind, ["function"], cutoff=0.8)


def _is_provider_group(entry: Json) -> bool:
    """Latitude lists a provider's own tools under its name: `openai: [{type: web_search}]`."""
    [group] = entry.values()
    return isinstance(group, list) and all(isinstance(each, dict) and "type" in each for each in group)


def _is_tool(entry: Json) -> bool:
    """Whether a whole document is one tool, perhaps misshapen, and not a bare schema or an example."""
    if isinstance(entry.get("api"), dict) or entry.get("type") == "function":
        return not _is_schema(entry.get("api"))
    if any(isinstance(entry.get(key), dict) and "name" in entry[key] for key in WRAPPERS):
        return True
    if not isinstance(entry.get("name"), str):
        return len(entry) > 1 and any(_is_schema(entry.get(key)) for key in SCHEMA_KEYS) and not _is_properties(entry)
    described = "description" in entry and set(entry) <= {"name", "description", *table.MCP.facts}
    return described or any(key in SCHEMA_KEYS or _is_schema(each) for key, each in entry.items())


def _is_schema(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    structured = any(isinstance(value.get(key), dict | list) for key in ("anyOf", "oneOf", "allOf", "$defs"))
    typed = value.get("type") != "text" and any(name in JSON_TYPES for name in types(value))  # "text" is likelier data
    return typed or structured or "$ref" in value or "$schema" in value or _is_properties(value.get("properties"))


def _is_properties(value: Any) -> bool:
    inner = list(value.values()) if isinstance(value, dict) else []
    return all(isinstance(each, dict) for each in inner) and any(map(_is_schema, inner))


def _holds_action(value: Any) -> bool:
    if isinstance(value, dict):
        return isinstance(value.get("api"), dict) or _holds_action(list(value.values()))
    return isinstance(value, list) and any(map(_holds_action, value))


def _refuse_stray_schema(fields: Json) -> None:
    """A tool may have no parameters, but not because their key is misspelled."""
    if any(key in fields for key in SCHEMA_KEYS):
        return
    for key, value in fields.items():
        stray = _is_schema(value) or _is_properties(value) or get_close_matches(key.lower(), SCHEMA_KEYS, cutoff=0.7)
        if stray and key not in (*table.MCP.facts, *table.GEMINI.facts):
            raise ParamlabError(f"unknown key {key!r}. A tool's schema goes under `parameters`.")


def _named(entry: Json, hint: str) -> tuple[str, Named]:
    for dialect, form in (("openai", table.OPENAI), ("bedrock", table.BEDROCK)):
        if form.within[0] in entry:
            if isinstance(fields := dig(entry, form.within), dict):
                _refuse_stray_schema({k: v for k, v in fields.items() if k not in SCHEMA_KEYS or k in form.schema_at})
                if form.schema_at[0] not in fields and any(key in fields | entry for key in SCHEMA_KEYS):
                    raise ParamlabError(f"put the schema under `{'.'.join(form.within + form.schema_at)}`.")
            return dialect, form
    _refuse_stray_schema(entry)
    if key := next((key for key in _JSON_SCHEMA_KEYS if key in entry), None):
        return "gemini", replace(table.GEMINI, schema_at=(key,))
    if "input_schema" in entry:
        return "anthropic", table.ANTHROPIC
    if "inputSchema" in entry:
        return "mcp", table.MCP
    if entry.get("type") == "function":
        return "responses", table.RESPONSES
    schema = entry["parameters"] if isinstance(entry.get("parameters"), dict) else {}
    if hint == "cognipeer" or "api" in entry or "displayName" in entry:
        in_lists = has_required(schema, list) and not has_required(schema, bool)
        return "cognipeer", replace(table.COGNIPEER, spelling=STANDARD if in_lists else FLAGS)
    if hint == "gemini" or has_upper_case(schema):
        spelling = UPPER_CASE if has_upper_case(schema) else OPENAPI
        return "gemini", replace(table.GEMINI, schema_at=("parameters",), spelling=spelling)
    return "plain", replace(table.PLAIN, spelling=FLAGS if has_required(schema, bool) else STANDARD)


def _bare(entry: Json) -> tuple[str, Form]:
    at = tuple(key for key in SCHEMA_KEYS if list(entry) == [key] and _is_schema(entry[key]))
    if _is_schema(schema := dig(entry, at)):
        if types(schema) and "object" not in types(schema) and "properties" not in schema:
            raise ParamlabError(
                f"this is the schema of one {types(schema)[0]}, and a tool's arguments are an object. "
                "Give it a name under `properties`."
            )
        return "json-schema", Bare(at, FLAGS if has_required(schema, bool) else STANDARD)
    if _is_properties(entry):
        return "json-schema", Properties()
    if _holds_action(entry):
        raise ParamlabError("an action with an `api` block belongs in a list under `actions`.")
    return "example", Example()
